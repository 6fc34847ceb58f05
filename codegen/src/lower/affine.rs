//! The pipeline from a user's module to affine loops on memrefs.

use super::to_linalg;
use crate::structured::{all_ops, assign, copy_for_each_use};

use opsmith_builder::{Builder, Module, Op, Result, Value};

const WRITABLE: &str = "bufferization.writable";
const BUFFERIZE: &str = "one-shot-bufferize{bufferize-function-boundaries \
    allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map}, canonicalize";
// Affine analysis takes two views of one buffer for two buffers, so accesses go to the buffer itself.
// MLIR cannot read back a subscript that is one result of `affine.delinearize_index`, so that is expanded.
const TO_AFFINE: &str = "convert-linalg-to-affine-loops, canonicalize, \
    func.func(affine-raise-from-memref), affine-fold-memref-alias-ops, fold-memref-alias-ops, \
    affine-expand-index-ops-as-affine, canonicalize, cse";

/// Lowers declared ops, tensors and linalg to affine loops on memrefs.
///
/// Functions take and return row-major memrefs, and write no argument that was a tensor. What depends
/// on data, such as the branch around a gather, stays in `scf`. Buffers are not freed:
/// [`Program`](crate::Program) does that, as does MLIR's `--buffer-deallocation-pipeline`.
///
/// # Errors
///
/// If the module does not verify, or has an op on tensors that cannot be bufferized.
pub fn lower_to_affine(module: &mut Module) -> Result<()> {
    to_linalg(module)?;
    module.run_passes("canonicalize, cse")?;
    module.edit(|builder| {
        for name in ["linalg.fill", "tensor.empty"] {
            let is_shared =
                |op: &Op| op.name() == name && op.results().any(|result| result.use_count() > 1);
            all_ops(builder)?
                .into_iter()
                .filter(is_shared)
                .try_for_each(|op| copy_for_each_use(builder, op, |_, own, _| Ok(own)))?;
        }
        mark_arguments(builder, true)
    })?;
    module.run_passes(BUFFERIZE)?;
    module.edit(|builder| {
        mark_arguments(builder, false)?;
        all_ops(builder)?
            .into_iter()
            .try_for_each(|op| match op.name() {
                "memref.copy" => assign(&builder.at(op), op.operands()[0], op.operands()[1])
                    .and_then(|_| builder.erase(op)),
                "scf.for" => raise_loop(&builder.at(op), op),
                _ => Ok(()),
            })
    })?;
    module.run_passes(TO_AFFINE)
}

/// Marks the tensor arguments of public functions as read-only, or takes the marks off again.
fn mark_arguments<'f>(builder: &Builder<'f>, is_marked: bool) -> Result<()> {
    let read_only = builder.parse_attribute("false")?;
    let functions = all_ops(builder)?
        .into_iter()
        .filter(|op| op.name() == "func.func");
    for (function, body) in functions.filter_map(|function| Some((function, function.body(0)?))) {
        let present = function
            .attribute("arg_attrs")
            .and_then(|list| list.as_list());
        let mark = |argument: Value<'f>| {
            let entries = present
                .as_ref()
                .map(|list| list[argument.position()].entries());
            let mut entries = entries.unwrap_or_default();
            entries.retain(|(name, _)| *name != WRITABLE);
            entries.extend(
                (is_marked && argument.type_ref().is_tensor()).then_some((WRITABLE, read_only)),
            );
            builder.dictionary_attribute(&entries)
        };
        let marks: Vec<_> = body.arguments().map(mark).collect();
        let is_needed = marks.iter().any(|mark| !mark.entries().is_empty());
        builder.set_attribute(
            function,
            "arg_attrs",
            is_needed.then(|| builder.list_attribute(&marks)),
        )?;
    }
    Ok(())
}

/// Makes an `affine.for` of an `scf.for` whose step is constant and whose bounds affine allows.
fn raise_loop<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (&[start, end, step], Some(body), None) =
        (&op.operands()[..], op.body(0), op.attribute("unsignedCmp"))
    else {
        return Ok(());
    };
    let Some(stride @ 1..) = step.as_integer() else {
        return Ok(());
    };
    let identity = builder.parse_attribute("affine_map<(d0) -> (d0)>")?;
    let raised = builder
        .op("affine.for")
        .operands(&[start, end])
        .segments(&[1, 1, 0])
        .attribute("lowerBoundMap", identity)
        .attribute("upperBoundMap", identity)
        .attribute(
            "step",
            builder.parse_attribute(&format!("{} : index", stride as i64))?,
        )
        .regions(1)
        .build()?;
    let block = builder.add_block(raised, 0, &[step.type_ref()])?;
    let end = builder.at_end(block).op("affine.yield").build()?;
    if raised.verify().is_err() {
        return builder.erase(raised);
    }
    for inner in body
        .ops()
        .filter(|inner| !inner.is_terminator())
        .collect::<Vec<_>>()
    {
        builder.before(end).move_here(inner)?;
    }
    body.arguments()
        .zip(block.arguments())
        .try_for_each(|(old, new)| builder.replace_uses(old, new))?;
    builder.erase(op)
}
