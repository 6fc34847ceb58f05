//! What `nn.attention` accepts, and the formulas that it is lowered to.

use super::nn;
use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, Container, Element, Type, sizes_can_be_equal};
use opsmith_builder::{Access, Builder, Error, ErrorKind, Generic, Op, Result, Value};
use opsmith_macros::op;

#[op]
fn scores<Q: Float, K: Float, W: Float>(
    query: Tensor<Q, [B], M, D>,
    key: Tensor<K, [B], N, D>,
    score: Out<W, [B], M, N>,
    has_scale: bool,
    scale: f64,
    causal: bool,
) {
    dot[[.., m, n]] = sum(|d| query[[.., m, d]] as W * key[[.., n, d]] as W);
    score[[.., m, n]] = {
        let factor = if has_scale {
            scale as W
        } else {
            (D as W).sqrt().recip()
        };
        if causal && n > m {
            W::NEG_INFINITY
        } else {
            dot[[.., m, n]] * factor
        }
    };
}

#[op]
fn weighted_mean<W: Float, V: Float, T: Float>(
    score: Tensor<W, [B], M, N>,
    value: Tensor<V, [B], N, E>,
    mean: Out<T, [B], M, E>,
    zero_masked_rows: bool,
) {
    best[[.., m]] = max(|n| score[[.., m, n]]);
    top[[.., m]] = if zero_masked_rows {
        best[[.., m]].max(W::MIN)
    } else {
        best[[.., m]]
    };
    weight[[.., m, n]] = (score[[.., m, n]] - top[[.., m]]).exp();
    // The largest weight is 1, so only a row with no weight at all has a smaller sum.
    share[[.., m]] = sum(|n| weight[[.., m, n]]).max(1.0).recip();
    mean[[.., m, e]] = (sum(|n| weight[[.., m, n]] * value[[.., n, e]] as W) * share[[.., m]]) as T;
}

#[op]
fn repeat_heads<T: Float>(
    x: Tensor<T, [B], G, N, D>,
    y: Out<T, [B], { G * times }, N, D>,
    times: usize,
) {
    y[[.., h, n, d]] = x[[.., h / times, n, d]];
}

/// The shape of `like` with `last` as its last size.
fn with_last(like: TypeRef, last: Option<usize>) -> Vec<Option<usize>> {
    let shape = like.shape();
    shape[..shape.len().saturating_sub(1)]
        .iter()
        .copied()
        .chain([last])
        .collect()
}

pub(super) fn result_types<'f>(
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
fn group_size(query: Value, shared: Value) -> Option<usize> {
    let heads = |value: Value| value.shape().into_iter().rev().nth(2).flatten();
    match (heads(query), heads(shared)) {
        (Some(many), Some(few)) if many != few => {
            (few > 0 && many > 0 && many % few == 0).then(|| many / few)
        }
        _ => Some(1),
    }
}

pub(super) fn verify(op: Op) -> Result<(), String> {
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

/// How `value` is read when it is broadcast to `rank` dimensions.
pub(super) fn broadcast(value: Value, rank: usize) -> Access {
    let shape = value.shape();
    let subscript = |(axis, size)| {
        if size == Some(1) {
            Quantity::default()
        } else {
            Quantity::index(axis)
        }
    };
    Access {
        value,
        subscripts: (rank.saturating_sub(shape.len())..)
            .zip(shape)
            .map(subscript)
            .collect(),
    }
}

fn apply_mask<'f>(
    builder: &Builder<'f>,
    [scores, mask, empty]: [Value<'f>; 3],
    wide: Element,
) -> Result<Value<'f>> {
    let rank = scores.shape().len();

    let inputs = [Access::whole(scores), broadcast(mask, rank)];
    let masked = Generic::build(
        builder,
        &vec![false; rank],
        &inputs,
        &[Access::whole(empty)],
        |inside, arguments| {
            let (score, mask) = (arguments[0], arguments[1]);
            let bias = match mask.element() {
                Some(Element::Bool) => {
                    let hidden =
                        inside.constant(Constant::Float(f64::NEG_INFINITY), score.type_ref())?;
                    return Ok(vec![
                        inside
                            .op("arith.select")
                            .operands(&[mask, score, hidden])
                            .value(score.type_ref())?,
                    ]);
                }
                Some(element) if element.bits() < wide.bits() => {
                    inside.convert("arith.extf", mask, wide)?
                }
                Some(element) if element.bits() > wide.bits() => {
                    inside.convert("arith.truncf", mask, wide)?
                }
                _ => mask,
            };
            Ok(vec![inside.apply("arith.addf", &[score, bias])?])
        },
    )?;
    Ok(masked.op.results().next().unwrap_or(empty))
}

/// The options of attention.
pub(crate) struct Options {
    pub scale: Option<f64>,
    pub causal: bool,
    pub zero_masked_rows: bool,
}

/// Emits attention on the query, key, value and perhaps mask in `inputs`, which are tensors or memrefs.
pub(crate) fn attend<'f>(
    builder: &Builder<'f>,
    inputs: &[Value<'f>],
    output: Option<Value<'f>>,
    options: &Options,
) -> Result<Value<'f>> {
    let (query, rank) = (inputs[0], inputs[0].shape().len());
    let is_double = inputs[..3]
        .iter()
        .chain(&output)
        .any(|operand| operand.element() == Some(Element::F64));
    let wide = if is_double {
        Element::F64
    } else {
        Element::F32
    };
    let for_each_head = |shared| match group_size(query, shared) {
        Some(times @ 2..) => builder.emit(repeat_heads(shared, times)),
        _ => Ok(shared),
    };
    let (key, value) = (for_each_head(inputs[1])?, for_each_head(inputs[2])?);
    let mut sizes = builder.dimensions(query)?;
    sizes[rank - 1] = builder.dimension(key, rank - 2)?;
    let container = if query.type_ref().is_memref() {
        Container::MemRef
    } else {
        Container::Tensor
    };
    let empty = || builder.allocate(container, wide, &sizes);

    let call = scores(
        query,
        key,
        options.scale.is_some(),
        options.scale.unwrap_or(1.0),
        options.causal,
    );
    let mut scored = builder.emit(call.into(empty()?))?;
    if let Some(&mask) = inputs.get(3) {
        scored = apply_mask(builder, [scored, mask, empty()?], wide)?;
    }
    let call = weighted_mean(scored, value, options.zero_masked_rows);
    builder.emit(match output {
        Some(output) => call.into(output),
        None => call.result(Type {
            container: Container::Scalar,
            element: query.element().unwrap_or(wide),
            shape: Default::default(),
        }),
    })
}

pub(super) fn lower<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let Some(parts) = op.fields::<nn::attention>() else {
        return Err(op.error(ErrorKind::Ir, "is malformed"));
    };
    let options = Options {
        scale: parts.scale,
        causal: parts.causal,
        zero_masked_rows: parts.zero_masked_rows,
    };
    Ok(vec![attend(builder, &op.operands(), None, &options)?])
}
