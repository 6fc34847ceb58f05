//! What the passes over structured ops ask of their maps and bodies.

use crate::stock::ops::all_ops;
use opsmith_builder::model::{Constant, ScalarOp};
pub use opsmith_builder::{Access, Generic};
use opsmith_builder::{Builder, Op, Result, Value};

/// Builds a generic that copies `source`, a scalar or a shaped value, to each element of `target`.
pub fn assign<'f>(
    builder: &Builder<'f>,
    source: Value<'f>,
    target: Value<'f>,
) -> Result<Value<'f>> {
    let output = Access::whole(target);
    let copy = Generic::build(
        builder,
        &vec![false; output.subscripts.len()],
        &[Access::whole(source)],
        &[output],
        |_, arguments| Ok(vec![arguments[0]]),
    )?;
    Ok(copy.op.results().next().unwrap_or(target))
}

/// How many operands of a `linalg.generic` are inputs. It costs less than to read the maps.
pub fn input_count(generic: Op) -> Option<usize> {
    let counts = generic.attribute("operandSegmentSizes")?.as_integers()?;
    usize::try_from(*counts.first()?).ok()
}

/// Whether `op` computes a scalar from scalars, with no effect.
pub fn is_arithmetic(op: Op) -> bool {
    op.scalar().is_some() || matches!(op.name(), "llvm.freeze" | "linalg.index")
}

/// Roughly the instructions that an op of a body takes.
pub fn instructions(op: Op) -> usize {
    op.scalar().map_or(1, ScalarOp::cost)
}

/// The op that folds each value into an output, and its identity, if the order of folding is free.
pub fn combiner<'f>(generic: &Generic<'f>, output: usize) -> Option<(Op<'f>, Constant)> {
    let (accumulator, next) = (generic.accumulators()[output], generic.yields()[output]);
    let (op, element) = (next.definition()?, next.type_ref().element()?);
    let identity = op.scalar()?.identity(element)?;
    (accumulator.has_one_use() && next.has_one_use() && op.operands().contains(&accumulator))
        .then_some((op, identity))
}

/// Lets the products that a reduction sums become multiply-adds. Elsewhere that could break an exact
/// cancellation, such as that of a softmax's maximum.
pub fn allow_multiply_adds<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    for (position, output) in generic.outputs.iter().enumerate() {
        let is_reduced = (0..generic.reduces.len()).any(|index| !output.has_loop(index));
        if let Some((sum, _)) = combiner(generic, position).filter(|_| is_reduced)
            && sum.scalar() == Some(ScalarOp::AddF)
        {
            let terms = sum.operands().into_iter().filter_map(Value::definition);
            let products =
                terms.filter(|op| op.scalar() == Some(ScalarOp::MulF) && op.block() == sum.block());
            for op in products.chain([sum]) {
                builder.set_attribute(
                    op,
                    "fastmath",
                    builder.parse_attribute("#arith.fastmath<contract>")?,
                )?;
            }
        }
    }
    Ok(())
}

/// Whether `moved`, which is `original` in the loops of another op, leaves that op's extents alone.
/// linalg takes a loop's extent from any dimension that it indexes by itself.
pub fn keeps_extents(moved: &Access, original: &Access) -> bool {
    let mut pairs = moved.subscripts.iter().zip(&original.subscripts);
    pairs.all(|(moved, original)| moved.as_index().is_none() || original.as_index().is_some())
}

/// The loop of the last dimension that has more than one element.
pub fn innermost_loop(access: &Access) -> Option<usize> {
    let mut dimensions = access.subscripts.iter().zip(access.value.shape()).rev();
    dimensions.find(|(_, size)| *size != Some(1))?.0.as_index()
}

/// Makes a `linalg.generic` of each named op. MLIR's pass for this also folds, and so hides what is
/// yet to be checked.
pub fn generalize_named_ops(module: &Builder) -> Result<()> {
    let is_named = |op: &Op| op.name().starts_with("linalg.") && op.name() != "linalg.generic";
    for named in all_ops(module)?
        .into_iter()
        .filter(is_named)
        .filter_map(Generic::read)
    {
        let (inputs, outputs) = (&named.inputs, &named.outputs);
        let generic = Generic::build(
            &module.at(named.op),
            &named.reduces,
            inputs,
            outputs,
            |inside, arguments| named.inline_body(inside, &[], arguments.iter().copied()),
        )?;
        module.replace(named.op, &Vec::from_iter(generic.op.results()))?;
    }
    Ok(())
}
