//! Small things that the passes over structured ops share.

use opsmith_builder::ir::{Attribute, Mapping, TypeRef};
use opsmith_builder::model::Function;
pub use opsmith_builder::{Access, Generic};
use opsmith_builder::{Builder, Op, Result, Size, Value};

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

/// Replaces `op` with a copy for each use of its result, which `finish` may build on.
///
/// Exports share one `tensor.empty` among many ops, which costs bufferization quadratic time, and copies.
pub fn copy_for_each_use<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    finish: impl Fn(&Builder<'f>, Value<'f>, (Op<'f>, usize)) -> Result<Value<'f>>,
) -> Result<()> {
    for (user, position) in op.result()?.uses() {
        // A use inside a linalg body keeps the tensor outside it.
        let anchor = user
            .ancestors()
            .take_while(|holder| holder.block() != op.block())
            .filter_map(Op::parent)
            .filter(|holder| holder.name().starts_with("linalg."))
            .last();
        let builder = builder.at(anchor.unwrap_or(user));
        let own = builder.copy(op, &mut Mapping::default())?.result()?;
        builder.set_operand(user, position, finish(&builder, own, (user, position))?)?;
    }
    builder.erase(op)
}

/// Whether `op` computes a scalar from scalars, with no effect.
pub fn is_arithmetic(op: Op) -> bool {
    matches!(
        op.name().split_once('.'),
        Some(("arith" | "math" | "complex", _) | ("llvm", "freeze") | ("linalg", "index"))
    )
}

/// Roughly the instructions that a scalar op takes.
pub fn instructions(op: Op) -> usize {
    match op.name() {
        "math.absf" | "math.fma" => 1,
        name if name.starts_with("math.") || name.contains("div") || name.contains("rem") => 12,
        _ => 1,
    }
}

/// Every op in the module that `builder` appends to.
pub fn all_ops<'f>(builder: &Builder<'f>) -> Result<Vec<Op<'f>>> {
    Ok(builder.block()?.ops().flat_map(Op::walk).collect())
}

/// The sizes of `of`, with the next of `dynamic` for each that is not static.
pub fn result_sizes<'f>(of: TypeRef<'f>, dynamic: &[Value<'f>]) -> Vec<Size<'f>> {
    fill_in(of.shape(), dynamic)
}

fn fill_in<'f>(
    sizes: impl IntoIterator<Item = Option<usize>>,
    dynamic: &[Value<'f>],
) -> Vec<Size<'f>> {
    let mut dynamic = dynamic.iter().copied().map(Size::Dynamic);
    let size = |size: Option<usize>| size.map(Size::Static).or_else(|| dynamic.next());
    sizes.into_iter().filter_map(size).collect()
}

/// The sizes that an `expand_shape` gives its result.
pub fn expanded_sizes(op: Op<'_>) -> Option<Vec<Size<'_>>> {
    let listed = op.attribute("static_output_shape")?.as_integers()?;
    Some(fill_in(
        listed.into_iter().map(|size| size.try_into().ok()),
        &op.operands()[1..],
    ))
}

/// For each dimension on the short side of a reshape, those that it is on the long side.
pub fn reassociation(op: Op) -> Vec<Vec<usize>> {
    let groups = op
        .attribute("reassociation")
        .and_then(|groups| groups.as_list())
        .unwrap_or_default();
    let axes = |group: Attribute| {
        group
            .as_integers()
            .into_iter()
            .flatten()
            .map(|axis| axis as usize)
            .collect()
    };
    groups.into_iter().map(axes).collect()
}

/// The op that folds each value into an output, if the order of folding is free.
pub fn combiner<'f>(generic: &Generic<'f>, output: usize) -> Option<(Op<'f>, Function)> {
    let (accumulator, next) = (generic.accumulators()[output], generic.yields()[output]);
    let (op, element) = (next.definition()?, next.type_ref().element()?);
    let function = Function::from_op(op.name(), element)
        .filter(|function| function.identity(element).is_some())?;
    (accumulator.has_one_use() && next.has_one_use() && op.operands().contains(&accumulator))
        .then_some((op, function))
}

/// Lets the products that a reduction sums become multiply-adds. Elsewhere that could break an exact
/// cancellation, such as that of a softmax's maximum.
pub fn allow_multiply_adds<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    for (position, output) in generic.outputs.iter().enumerate() {
        let is_reduced = (0..generic.reduces.len()).any(|index| !output.has_loop(index));
        if let Some((sum, _)) = combiner(generic, position).filter(|_| is_reduced)
            && sum.name() == "arith.addf"
        {
            let terms = sum.operands().into_iter().filter_map(Value::definition);
            let products =
                terms.filter(|op| op.name() == "arith.mulf" && op.block() == sum.block());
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

/// The loop of the last dimension that has more than one element.
pub fn innermost_loop(access: &Access) -> Option<usize> {
    let mut dimensions = access.subscripts.iter().zip(access.value.shape()).rev();
    dimensions.find(|(_, size)| *size != Some(1))?.0.as_index()
}

/// Calls the intrinsic `name` of LLVM.
pub fn intrinsic<'f>(
    builder: &Builder<'f>,
    name: &str,
    operands: &[Value<'f>],
    of: TypeRef<'f>,
) -> Result<Value<'f>> {
    builder
        .op("llvm.call_intrinsic")
        .attribute("intrin", builder.string_attribute(name))
        .attribute("op_bundle_sizes", builder.i32_array_attribute(&[]))
        .operands(operands)
        .segments(&[operands.len(), 0])
        .value(of)
}
