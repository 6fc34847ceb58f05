//! Tidies a module with a short list of MLIR's canonicalization patterns.
//!
//! `canonicalize` itself is not run: several of its patterns change values in MLIR 22. A pattern is
//! listed only if fusion or the kernels need it.

use super::sizes::{misleads_about_size, restate_expansion, shorten_size_queries};
use crate::stock::control::drop_unchanged;
use crate::stock::ops::all_ops;
use crate::stock::slices::Slice;
use crate::stock::structured::{Access, Generic};
use opsmith_builder::ir::StockPattern;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Module, Op, Result, Value};

const fn always(root: &'static str, class: &'static str) -> StockPattern {
    only(root, class, |_| true)
}

const fn only(root: &'static str, class: &'static str, condition: fn(Op) -> bool) -> StockPattern {
    StockPattern {
        root,
        class,
        condition,
    }
}

const CONSTANT_SLICE: &str = "OpWithOffsetSizesAndStridesConstantArgumentFolder";

const VETTED: &[StockPattern] = &[
    // What is known to be unused or decided.
    always("", "EraseDeadLinalgOp"),
    only("linalg.generic", "EraseIdentityLinalgOp", writes_all),
    always("cf.assert", ""),
    always("cf.cond_br", "SimplifyConstCondBranchPred"),
    always("scf.if", "RemoveStaticCondition"),
    always("scf.if", "ConvertTrivialIfToSelect"),
    always("scf.execute_region", "SingleBlockExecuteInliner"),
    only(
        ScalarOp::IndexCast.name(),
        "IndexCastOfIndexCast",
        casts_back_whole,
    ),
    // Sizes that are static or known.
    always("", "FoldTensorCastProducerOp"),
    always("", "InferStaticShapeOfOperands"),
    always("tensor.cast", "ChainedTensorCast"),
    always("tensor.cast", "FoldEmptyTensorWithCastOp"),
    always("tensor.cast", "FoldTensorCastConsumerOp"),
    always("tensor.empty", "ReplaceEmptyTensorStaticShapeDims"),
    always("tensor.dim", "DimOfCastOp"),
    always("tensor.dim", "DimOfDestStyleOp"),
    always("tensor.dim", "FoldEmptyTensorWithDimOp"),
    always("tensor.extract", "ExtractFromTensorCast"),
    only("tensor.extract_slice", CONSTANT_SLICE, keeps_rank),
    only(
        "tensor.extract_slice",
        "ExtractSliceOpCastFolder",
        keeps_rank,
    ),
    // Reshapes, which would otherwise stand between generics.
    always("tensor.collapse_shape", "FoldCollapseOfCastOp"),
    always("tensor.collapse_shape", "ComposeReassociativeReshapeOps"),
    always("tensor.collapse_shape", "ComposeCollapseOfExpandOp"),
    always("tensor.collapse_shape", "FoldReshapeWithConstant"),
    always("tensor.expand_shape", "ConvertToStaticExpandShape"),
    always("tensor.expand_shape", "ComposeReassociativeReshapeOps"),
    always("tensor.expand_shape", "ComposeExpandOfCollapseOp"),
    always("tensor.expand_shape", "FoldReshapeWithConstant"),
];

/// MLIR also takes the copy of a diagonal, or of one row, for a copy of the whole.
fn writes_all(op: Op) -> bool {
    Generic::read(op).is_some_and(|generic| {
        let is_whole =
            |input: &Access| !input.value.type_ref().is_tensor() || input.is_projection();
        (0..generic.outputs.len()).all(|output| generic.covers(output))
            && generic.inputs.iter().all(is_whole)
    })
}

/// MLIR also drops a cast to a narrow type and back.
fn casts_back_whole(cast: Op) -> bool {
    let bits = |value: Value| value.type_ref().integer_bits();
    cast.operand(0).and_then(bits) >= cast.results().next().and_then(bits)
}

/// Where a size becomes one, MLIR loses track of which unit dimensions a slice drops.
fn keeps_rank(slice: Op) -> bool {
    let rank = |value: Value| value.shape().len();
    slice.operand(0).map(rank) == slice.results().next().map(rank)
}

/// Applies the vetted patterns, and mends the slices and expansions that they leave.
pub fn simplify(module: &mut Module) -> Result<()> {
    module.apply_stock_patterns(VETTED)?;
    module.edit(|builder| {
        for op in all_ops(builder)?.into_iter().rev() {
            match op.name() {
                "scf.for" => drop_unchanged(builder, op)?,
                "tensor.extract_slice" | "tensor.insert_slice" => keep_valid(&builder.at(op), op)?,
                "tensor.expand_shape" => restate_expansion(&builder.at(op), op)?,
                _ => {}
            }
        }
        Ok(())
    })
}

/// Asks the operands of each op for the sizes of its result, so that the op itself may go.
///
/// Where that could go wrong, [`simplify`] is left to ask the output of each generic.
pub fn resolve_sizes(module: &mut Module) -> Result<()> {
    if module.has_any(misleads_about_size) {
        return Ok(());
    }
    module.edit(shorten_size_queries)?;
    module.apply_passes("resolve-shaped-type-result-dims")
}

/// A size that has become static may put a slice where the verifier refuses it.
fn keep_valid<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let Some(slice) = Slice::read(op).filter(|slice| slice.axes_out_of_range().next().is_some())
    else {
        return Ok(());
    };
    let mut leading = op.operands();
    leading.retain(|operand| operand.type_ref().is_tensor());
    let new = slice.build(builder, op.name(), &leading, op.result()?.type_ref())?;
    builder.replace(op, &[new])
}

#[cfg(test)]
mod tests {
    use opsmith_builder::{Context, Module};

    #[test]
    fn mlir_has_each_pattern() {
        let context = Context::new();
        let text = "func.func @f(%c: i1, %x: tensor<f32>) {
            cf.assert %c, \"\"
            scf.if %c { %y = linalg.abs ins(%x : tensor<f32>) outs(%x : tensor<f32>) -> tensor<f32> }
            return }";
        let mut module = Module::parse(&context, text).unwrap();
        let missing = module.apply_stock_patterns(super::VETTED).unwrap();
        let names: Vec<_> = missing.iter().map(|each| (each.root, each.class)).collect();
        assert_eq!(names, []);
    }
}
