//! The formulas that attention is lowered to.

use super::verify::group_size;
use crate::nn;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, Container, Element, ScalarOp, Type};
use opsmith_builder::{Access, Builder, ErrorKind, Generic, Op, Result, Value};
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

/// How `value` is read when it is broadcast to `rank` dimensions.
pub(super) fn broadcast(value: Value, rank: usize) -> Access {
    let shape = value.shape();
    let subscript = |(axis, size)| match size {
        Some(1) => Quantity::default(),
        _ => Quantity::index(axis),
    };
    let axes = rank.saturating_sub(shape.len())..;
    let subscripts = axes.zip(shape).map(subscript).collect();
    Access { value, subscripts }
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
                        inside.apply(ScalarOp::Select, &[mask, score, hidden])?,
                    ]);
                }
                Some(element) if element.bits() < wide.bits() => {
                    inside.convert(ScalarOp::ExtF, mask, wide)?
                }
                Some(element) if element.bits() > wide.bits() => {
                    inside.convert(ScalarOp::TruncF, mask, wide)?
                }
                _ => mask,
            };
            Ok(vec![inside.apply(ScalarOp::AddF, &[score, bias])?])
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
    let mut floats = inputs[..3].iter().chain(&output);
    let is_double = floats.any(|operand| operand.element() == Some(Element::F64));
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

    let (has_scale, scale) = (options.scale.is_some(), options.scale.unwrap_or(1.0));
    let call = scores(query, key, has_scale, scale, options.causal);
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
