//! What each op needs of its operands and region. A dynamic size agrees with any other.

use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::{Element, shapes_can_be_equal};
use opsmith_builder::{Op, Value};
use std::ops::RangeInclusive;

type Verdict<T = ()> = Result<T, String>;

fn require(holds: bool, need: &str) -> Verdict {
    if !holds {
        return Err(format!("needs {need}"));
    }
    Ok(())
}

/// The inputs and the outputs, if their numbers are in range.
fn operands<'f>(
    op: Op<'f>,
    counts: [RangeInclusive<usize>; 2],
    need: &str,
) -> Verdict<[Vec<Value<'f>>; 2]> {
    let groups = ["inputs", "outputs"].map(|name| op.operand_group(name));
    let fits = |group: usize| counts[group].contains(&groups[group].len());
    require(fits(0) && fits(1), need)?;
    let types = || op.operands().into_iter().map(Value::type_ref);
    let is_uniform = types().all(TypeRef::is_tensor) || types().all(TypeRef::is_memref);
    require(is_uniform, "all ranked tensors or all ranked memrefs")?;
    Ok(groups)
}

fn has_shape(name: &str, value: Value, expected: &[Option<usize>]) -> Verdict {
    let found = value.shape();
    if shapes_can_be_equal(&found, expected) {
        return Ok(());
    }
    let show = |size: &Option<usize>| size.map_or("?".into(), |size| size.to_string());
    let sizes = Vec::from_iter(expected.iter().map(show)).join(", ");
    let of = value.type_ref();
    Err(format!(
        "needs the shape [{sizes}] for {name}, but it is `{of}`"
    ))
}

fn element(value: Value) -> TypeRef {
    value.type_ref().element_type()
}

fn dimension(op: Op, of: Value) -> Verdict<usize> {
    let rank = of.shape().len();
    let axis = op.property("dimension").filter(|&axis: &usize| axis < rank);
    axis.ok_or_else(|| format!("needs a `dimension` below the rank {rank}"))
}

/// The region takes two elements of each of `arrays`, and yields one, or else an `i1`.
fn region<'f>(op: Op<'f>, arrays: &[Value<'f>], yields_element: bool) -> Verdict {
    let blocks: Vec<_> = op.blocks().collect();
    let [block] = blocks[..] else {
        return Err("needs a region of one block".into());
    };
    let expected = arrays.iter().flat_map(|&array| [element(array); 2]);
    let names: Vec<_> = expected.clone().map(|of| of.to_string()).collect();
    let fits = block.arguments().map(Value::type_ref).eq(expected);
    require(fits, &format!("a region that takes ({})", names.join(", ")))?;
    let wanted = if yields_element { &names[0] } else { "i1" };
    let end = block.last().filter(|end| end.name() == "tm_tensor.yield");
    let only = end
        .filter(|end| end.operand_count() == 1)
        .and_then(|end| end.operand(0));
    let need = format!("a region that ends in a `tm_tensor.yield` of one `{wanted}`");
    require(
        only.is_some_and(|it| it.type_ref().to_string() == wanted),
        &need,
    )
}

pub fn attention(op: Op) -> Verdict {
    let need = "a query, a key, a value, at most one mask, and one output";
    let [inputs, outputs] = operands(op, [3..=4, 1..=1], need)?;
    let is_float = |value: &Value| value.element().is_some_and(Element::is_float);
    let are_floats = inputs[..3].iter().chain(&outputs).all(is_float);
    require(are_floats, "floats for the query, key, value and output")?;
    let query = inputs[0].shape();
    let [ref batch @ .., queries, depth] = query[..] else {
        return Err("needs a query of at least two dimensions".into());
    };
    let shape = |rows, columns| [batch, &[rows, columns]].concat();
    let size = |value: Value, axis: usize| value.shape().get(batch.len() + axis).copied().flatten();
    let keys = size(inputs[1], 0).or(size(inputs[2], 0));
    let width = size(inputs[2], 1);
    has_shape("the key", inputs[1], &shape(keys, depth))?;
    has_shape("the value", inputs[2], &shape(keys, width))?;
    if let Some(mask) = inputs.get(3) {
        let is_bits = mask.element() == Some(Element::Bool);
        require(is_bits || is_float(mask), "a mask of `i1` or floats")?;
        has_shape("the mask", *mask, &shape(queries, keys))?;
    }
    has_shape("the output", outputs[0], &shape(queries, width))
}

pub fn scan(op: Op) -> Verdict {
    let need = "one input, an output and an accumulator";
    let [inputs, outputs] = operands(op, [1..=1, 2..=2], need)?;
    let (mut shape, axis) = (inputs[0].shape(), dimension(op, inputs[0])?);
    has_shape("the output", outputs[0], &shape)?;
    shape.remove(axis);
    has_shape("the accumulator", outputs[1], &shape)?;
    let is_like_input = |&output| element(output) == element(inputs[0]);
    require(outputs.iter().all(is_like_input), "one element type")?;
    region(op, &inputs, true)
}

pub fn scatter(op: Op) -> Verdict {
    let [inputs, outputs] = operands(op, [2..=2, 1..=1], "updates, indices and one output")?;
    let (updates, base) = (inputs[0].shape(), outputs[0].shape());
    let most = base.len() + 1;
    if !(1..=most).contains(&updates.len()) {
        return Err(format!("needs updates of 1 to {most} dimensions"));
    }
    let (rows, slice, leading) = (updates[0], &updates[1..], most - updates.len());
    let axes: Vec<usize> = op.property("dimension_map").unwrap_or_default();
    has_shape("the indices", inputs[1], &[rows, Some(axes.len())])?;
    let is_whole = |element: Element| element.is_integer() || element == Element::Index;
    let has_integers = inputs[1].element().is_some_and(is_whole);
    require(has_integers, "integers for the indices")?;
    let is_new =
        |(column, axis): (usize, &usize)| *axis < base.len() && !axes[..column].contains(axis);
    require(
        axes.iter().enumerate().all(is_new),
        "distinct dimensions of the output in `dimension_map`",
    )?;
    require(
        (0..leading).all(|axis| axes.contains(&axis)),
        "each dimension that the updates lack in `dimension_map`",
    )?;
    let fits = |(part, all): (&Option<usize>, &Option<usize>)| {
        part.zip(*all).is_none_or(|(part, all)| part <= all)
    };
    require(
        slice.iter().zip(&base[leading..]).all(fits),
        "updates that fit in the output",
    )?;
    require(
        element(inputs[0]) == element(outputs[0]),
        "one element type for the updates and the output",
    )?;
    region(op, &outputs, true)
}

pub fn sort(op: Op) -> Verdict {
    let need = "no inputs, and at least one output";
    let [_, outputs] = operands(op, [0..=0, 1..=usize::MAX], need)?;
    dimension(op, outputs[0])?;
    for &output in &outputs {
        has_shape("each output", output, &outputs[0].shape())?;
    }
    region(op, &outputs, false)
}

pub fn topk(op: Op) -> Verdict {
    let need = "values, at most one input of indices, and two outputs";
    let [inputs, outputs] = operands(op, [1..=2, 2..=2], need)?;
    let (mut shape, axis) = (inputs[0].shape(), dimension(op, inputs[0])?);
    if let Some(&indices) = inputs.get(1) {
        has_shape("the indices", indices, &shape)?;
    }
    shape[axis] = outputs[0].shape().get(axis).copied().flatten();
    has_shape("the kept values", outputs[0], &shape)?;
    has_shape("the kept indices", outputs[1], &shape)?;
    let has_integers = outputs[1].element().is_some_and(Element::is_integer);
    require(has_integers, "integers for the indices")?;
    let agree = (0..inputs.len()).all(|each| element(inputs[each]) == element(outputs[each]));
    require(agree, "the element type of each input for its output")?;
    region(op, &inputs[..1], false)
}

pub fn r#yield(op: Op) -> Verdict {
    let parent = op.parent().map_or("", Op::name);
    require(
        parent.starts_with("tm_tensor."),
        "a `tm_tensor` op around it",
    )
}
