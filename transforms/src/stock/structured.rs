//! What the passes over structured ops ask of their maps and bodies.

use crate::stock::ops::all_ops;
use crate::stock::shapes::stated_size;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::model::{Constant, ScalarOp};
pub use opsmith_builder::{Access, Generic};
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result, Size, Value};

/// Builds a generic that copies `source`, a scalar or a shaped value, to each element of `target`.
pub fn assign<'f>(
    builder: &Builder<'f>,
    source: Value<'f>,
    target: Value<'f>,
) -> Result<Value<'f>> {
    let copy = elementwise(builder, &[source], target, |_, elements| Ok(elements[0]))?;
    Ok(copy.results().next().unwrap_or(target))
}

/// Builds a generic that sets each element of `target` to what `body` makes of those of `sources`,
/// and of the old one.
pub fn elementwise<'f>(
    builder: &Builder<'f>,
    sources: &[Value<'f>],
    target: Value<'f>,
    body: impl FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<Value<'f>>,
) -> Result<Op<'f>> {
    let reduces = vec![false; target.shape().len()];
    let inputs = Vec::from_iter(sources.iter().copied().map(Access::whole));
    let body = |inside: &Builder<'f>, elements: &[Value<'f>]| Ok(vec![body(inside, elements)?]);
    Ok(Generic::build(builder, &reduces, &inputs, &[Access::whole(target)], body)?.op)
}

/// The element that `access` takes when the loops are at `indices`.
pub fn position<'f>(
    builder: &Builder<'f>,
    access: &Access<'f>,
    indices: &[Value<'f>],
) -> Result<Vec<Value<'f>>> {
    let compute = |subscript| at_indices(builder, subscript, indices);
    access.subscripts.iter().map(compute).collect()
}

/// The value of `subscript` when the loops are at `indices`.
pub fn at_indices<'f>(
    builder: &Builder<'f>,
    subscript: &Quantity,
    indices: &[Value<'f>],
) -> Result<Value<'f>> {
    builder.quantity(subscript, |variable| match variable {
        Variable::Index(index) => Ok(indices[index]),
        _ => Err(Error::new(
            ErrorKind::Compilation,
            "an indexing map has a symbol",
        )),
    })
}

/// How many times the loop `index` runs. It asks an operand only if no op states the size.
pub fn extent<'f>(builder: &Builder<'f>, generic: &Generic<'f>, index: usize) -> Result<Size<'f>> {
    let sources = || generic.extent_sources(index);
    let stated = sources().filter_map(|(shaped, axis)| stated_size(shaped, axis));
    if let Some(size) = stated.min_by_key(|size| size.known().is_none()) {
        return Ok(size);
    }
    let Some((shaped, axis)) = sources().next() else {
        let problem = "has a loop with no extent";
        return Err(generic.op.error(ErrorKind::Compilation, problem));
    };
    builder.dimension(shaped, axis)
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
            // A kernel may know which way a choice goes, and a multiply-add can negate.
            let chosen = |op: Op<'f>| match op.scalar() {
                Some(ScalarOp::Select | ScalarOp::NegF) => op
                    .operands()
                    .into_iter()
                    .filter_map(Value::definition)
                    .collect(),
                _ => vec![op],
            };
            let terms = terms.flat_map(chosen);
            let products =
                terms.filter(|op| op.scalar() == Some(ScalarOp::MulF) && op.block() == sum.block());
            let contract = builder.parse_attribute("#arith.fastmath<contract>")?;
            for op in products.chain([sum]) {
                builder.set_attribute(op, "fastmath", contract)?;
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
    let innermost_first = all_ops(module)?.into_iter().rev();
    for named in innermost_first.filter(is_named).filter_map(Generic::read) {
        let (builder, inputs, outputs) = (&module.at(named.op), &named.inputs, &named.outputs);
        let generic = Generic::build(
            builder,
            &named.reduces,
            inputs,
            outputs,
            |inside, elements| named.inline_body(inside, &[], elements.iter().copied()),
        )?;
        module.replace(named.op, &Vec::from_iter(generic.op.results()))?;
    }
    Ok(())
}
