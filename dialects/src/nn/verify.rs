//! What `nn.attention` accepts, and the type that it gives.

use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::{Element, Type, shapes_can_be_equal, sizes_can_be_equal};
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result, Value};

/// The shape of `like` with `last` as its last size.
fn with_last(like: TypeRef, last: Option<usize>) -> Vec<Option<usize>> {
    let shape = like.shape();
    [&shape[..shape.len().saturating_sub(1)], &[last]].concat()
}

pub fn result_types<'f>(
    builder: &Builder<'f>,
    operands: &[TypeRef<'f>],
    _: Attribute<'f>,
) -> Result<Vec<TypeRef<'f>>> {
    let query = operands.first().and_then(|query| query.to_type());
    let last = operands.get(2).and_then(|it| it.shape().last().copied());
    let (Some(query), Some(last)) = (query, last) else {
        let problem = "`nn.attention` needs ranked tensors of two or more dimensions";
        return Err(Error::new(ErrorKind::Ir, problem));
    };
    let shape = with_last(operands[0], last).into_iter().collect();
    Ok(vec![builder.type_ref(&Type { shape, ..query })?])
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
        let (left, right) = (left.type_ref(), right.type_ref());
        Err(format!("{what}: `{left}` and `{right}`"))
    };
    for (name, other) in [("key", key), ("value", value), ("result", result)] {
        if rank < 2 || other.shape().len() != rank || other.element() != query.element() {
            let need = "need one element type, and one rank of at least 2";
            return mismatch(&format!("the query and the {name} {need}"), query, other);
        }
    }
    for (name, shared) in [("key", key), ("value", value)] {
        let batch = rank.saturating_sub(3);
        if !shapes_can_be_equal(&query.shape()[..batch], &shared.shape()[..batch]) {
            let what = format!("the query and the {name} differ in their batch sizes");
            return mismatch(&what, query, shared);
        }
        if group_size(query, shared).is_none() {
            let what = format!("the query's heads are not a multiple of the {name}'s");
            return mismatch(&what, query, shared);
        }
    }
    if !sizes_can_be_equal(query.shape()[rank - 1], key.shape()[rank - 1]) {
        let what = "the query and the key differ in their last size";
        return mismatch(what, query, key);
    }
    if !sizes_can_be_equal(key.shape()[rank - 2], value.shape()[rank - 2]) {
        return mismatch("the key and the value differ in length", key, value);
    }
    let expected = with_last(query.type_ref(), value.shape()[rank - 1]);
    if !shapes_can_be_equal(&expected, &result.shape()) {
        let what = "the result needs the query's sizes, but the value's last";
        return mismatch(what, query, result);
    }
    let &[mask] = mask else { return Ok(()) };
    let scores = with_last(query.type_ref(), key.shape()[rank - 2]);
    let mut sizes = mask.shape().into_iter().rev().zip(scores.into_iter().rev());
    let broadcasts =
        sizes.all(|(size, wanted)| size == Some(1) || sizes_can_be_equal(size, wanted));
    let [mask, query, key] = [mask, query, key].map(Value::type_ref);
    match mask.to_type() {
        Some(of) if !of.element.is_float() && of.element != Element::Bool => {
            Err(format!("the mask needs floats or `i1`, but is `{mask}`"))
        }
        Some(of) if of.shape.len() <= rank && broadcasts => Ok(()),
        _ => Err(format!(
            "the mask `{mask}` does not broadcast to the scores of `{query}` and `{key}`"
        )),
    }
}
