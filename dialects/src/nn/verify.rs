//! What `nn.attention` accepts, and the type that it gives.

use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::{Element, Type, sizes_can_be_equal};
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result, Value};

/// The shape of `like` with `last` as its last size.
fn with_last(like: TypeRef, last: Option<usize>) -> Vec<Option<usize>> {
    let shape = like.shape();
    shape[..shape.len().saturating_sub(1)]
        .iter()
        .copied()
        .chain([last])
        .collect()
}

pub fn result_types<'f>(
    builder: &Builder<'f>,
    operands: &[TypeRef<'f>],
    _: Attribute<'f>,
) -> Result<Vec<TypeRef<'f>>> {
    match (
        operands.first().and_then(|query| query.to_type()),
        operands
            .get(2)
            .and_then(|value| value.shape().last().copied()),
    ) {
        (Some(query), Some(last)) => Ok(vec![builder.type_ref(&Type {
            shape: with_last(operands[0], last).into_iter().collect(),
            ..query
        })?]),
        _ => Err(Error::new(
            ErrorKind::Ir,
            "`nn.attention` needs ranked tensors of two or more dimensions",
        )),
    }
}

/// How many heads of `query` share each of `shared`.
pub fn group_size(query: Value, shared: Value) -> Option<usize> {
    let heads = |value: Value| value.shape().into_iter().rev().nth(2).flatten();
    match (heads(query), heads(shared)) {
        (Some(many), Some(few)) if many != few => {
            (few > 0 && many > 0 && many % few == 0).then(|| many / few)
        }
        _ => Some(1),
    }
}

pub fn attention(op: Op) -> Result<(), String> {
    let (&[query, key, value, ref mask @ ..], Ok(result)) = (&op.operands()[..], op.result())
    else {
        return Err("it needs a query, a key, a value and one result".into());
    };
    let rank = query.shape().len();
    let mismatch = |what: &str, left: Value, right: Value| {
        Err(format!(
            "{what}: `{}` and `{}`",
            left.type_ref(),
            right.type_ref()
        ))
    };
    for (name, other) in [("key", key), ("value", value), ("result", result)] {
        if rank < 2 || other.shape().len() != rank || other.element() != query.element() {
            return mismatch(
                &format!(
                    "the query and the {name} need one element type, and one rank of at least 2"
                ),
                query,
                other,
            );
        }
    }
    for (name, shared) in [("key", key), ("value", value)] {
        if !(0..rank.saturating_sub(3))
            .all(|axis| sizes_can_be_equal(query.shape()[axis], shared.shape()[axis]))
        {
            return mismatch(
                &format!("the query and the {name} differ in their batch sizes"),
                query,
                shared,
            );
        }
        if group_size(query, shared).is_none() {
            return mismatch(
                &format!("the query's heads are not a multiple of the {name}'s"),
                query,
                shared,
            );
        }
    }
    if !sizes_can_be_equal(query.shape()[rank - 1], key.shape()[rank - 1]) {
        return mismatch(
            "the query and the key differ in their last size",
            query,
            key,
        );
    }
    if !sizes_can_be_equal(key.shape()[rank - 2], value.shape()[rank - 2]) {
        return mismatch("the key and the value differ in length", key, value);
    }
    if !with_last(query.type_ref(), value.shape()[rank - 1])
        .into_iter()
        .zip(result.shape())
        .all(|(left, right)| sizes_can_be_equal(left, right))
    {
        return mismatch(
            "the result needs the query's sizes, but the value's last",
            query,
            result,
        );
    }
    let &[mask] = mask else { return Ok(()) };
    let mut sizes = mask.shape().into_iter().rev().zip(
        with_last(query.type_ref(), key.shape()[rank - 2])
            .into_iter()
            .rev(),
    );
    match mask.type_ref().to_type() {
        Some(of) if !of.element.is_float() && of.element != Element::Bool => Err(format!(
            "the mask needs floats or `i1`, but is `{}`",
            mask.type_ref()
        )),
        Some(of)
            if of.shape.len() <= rank
                && sizes
                    .all(|(size, wanted)| size == Some(1) || sizes_can_be_equal(size, wanted)) =>
        {
            Ok(())
        }
        _ => Err(format!(
            "the mask `{}` does not broadcast to the scores of `{}` and `{}`",
            mask.type_ref(),
            query.type_ref(),
            key.type_ref()
        )),
    }
}
