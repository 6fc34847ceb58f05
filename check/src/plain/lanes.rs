//! Each op on vectors becomes loops over a static shape. Here a scalar has one lane and no dimensions.

use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::ops::integer;

/// What a loop does at one position with the value that it carries.
type Body<'a, 'f> = dyn Fn(&Builder<'f>, &[Value<'f>], Value<'f>) -> Result<Value<'f>> + 'a;

fn is_shaped(of: TypeRef) -> bool {
    of.is_tensor() || of.is_memref()
}

pub fn sizes(value: Value) -> Vec<usize> {
    value.shape().into_iter().flatten().collect()
}

pub fn read<'f>(builder: &Builder<'f>, from: Value<'f>, at: &[Value<'f>]) -> Result<Value<'f>> {
    if !is_shaped(from.type_ref()) {
        return Ok(from);
    }
    builder.load(from, at)
}

/// Gives `target` with `element` in it. A memref is changed in place.
pub fn write<'f>(
    builder: &Builder<'f>,
    element: Value<'f>,
    target: Value<'f>,
    at: &[Value<'f>],
) -> Result<Value<'f>> {
    if !is_shaped(target.type_ref()) {
        return Ok(element);
    }
    builder.store(element, target, at)
}

/// Carries `start` through `body` at each position of `shape`, in row-major order.
pub fn fold<'f>(
    builder: &Builder<'f>,
    shape: &[usize],
    start: Value<'f>,
    body: &Body<'_, 'f>,
) -> Result<Value<'f>> {
    let Some((&size, inner)) = shape.split_first() else {
        return body(builder, &[], start);
    };
    let (zero, end) = (builder.index(0)?, builder.index(size as i128)?);
    let bounds = [zero, end, builder.index(1)?];
    let ends = builder.for_loop(bounds, carried(&start), |builder, index, before| {
        let before = before.first().copied().unwrap_or(start);
        let after = fold(builder, inner, before, &|builder, rest, value| {
            body(builder, &[&[index], rest].concat(), value)
        })?;
        Ok(carried(&after).into())
    })?;
    Ok(ends.first().copied().unwrap_or(start))
}

/// A memref stays the same value, so no loop or branch needs to yield it.
fn carried<'a, 'f>(value: &'a Value<'f>) -> &'a [Value<'f>] {
    if value.type_ref().is_memref() {
        return &[];
    }
    std::slice::from_ref(value)
}

/// What `build` gives if all `conditions` hold, and else `otherwise`.
pub fn only_if<'f>(
    builder: &Builder<'f>,
    conditions: &[Value<'f>],
    otherwise: Value<'f>,
    build: impl Fn(&Builder<'f>) -> Result<Value<'f>>,
) -> Result<Value<'f>> {
    if conditions.is_empty() {
        return build(builder);
    }
    let types = Vec::from_iter(carried(&otherwise).iter().map(|value| value.type_ref()));
    let chosen = builder.if_else(all(builder, conditions)?, &types, |builder, holds| {
        Ok(carried(&if holds { build(builder)? } else { otherwise }).into())
    })?;
    Ok(chosen.first().copied().unwrap_or(otherwise))
}

pub fn all<'f>(builder: &Builder<'f>, conditions: &[Value<'f>]) -> Result<Value<'f>> {
    let mut all = builder.truth(true)?;
    for &condition in conditions {
        all = builder.apply(ScalarOp::AndI, &[all, condition])?;
    }
    Ok(all)
}

/// A tensor or a scalar of the type `of`, with what `element` gives for each position.
pub fn generate<'f>(
    builder: &Builder<'f>,
    of: TypeRef<'f>,
    element: impl Fn(&Builder<'f>, &[Value<'f>]) -> Result<Value<'f>>,
) -> Result<Value<'f>> {
    if !of.is_tensor() {
        return element(builder, &[]);
    }
    let empty = builder.op("tensor.empty").value(of)?;
    fold(builder, &sizes(empty), empty, &|builder, at, tensor| {
        write(builder, element(builder, at)?, tensor, at)
    })
}

/// `at`, with `offsets` added to its last indices.
pub fn shifted<'f>(
    builder: &Builder<'f>,
    at: &[Value<'f>],
    offsets: &[Value<'f>],
) -> Result<Vec<Value<'f>>> {
    let mut at = at.to_vec();
    for (index, &offset) in at.iter_mut().rev().zip(offsets.iter().rev()) {
        *index = builder.apply(ScalarOp::AddI, &[*index, offset])?;
    }
    Ok(at)
}

/// Zeros of the type `of`, whose integers may have any width.
pub fn zeros<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
    generate(builder, of, |builder, _| {
        let of = of.element_type();
        if of.element().is_some() || of.integer_bits().is_some() {
            return integer(builder, 0, of);
        }
        // Only MLIR's parser makes a float of a type that is no element of ours.
        let zero = builder.parse_attribute(&format!("0.0 : {of}"))?;
        let constant = builder.op(ScalarOp::Constant);
        constant.attribute("value", zero).value(of)
    })
}
