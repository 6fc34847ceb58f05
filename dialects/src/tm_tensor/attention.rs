//! Lowers attention to linalg.

use super::loops::results;
use opsmith_builder::model::{Container, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_macros::op;

/// With `is_normalized`, the scale is `1 / sqrt(D)`.
#[op]
fn compare<Q: Float, K: Float, U: Float>(
    query: Tensor<Q, [B], M, D>,
    key: Tensor<K, [B], S, D>,
    score: Out<U, [B], M, S>,
    scale: f64,
    is_normalized: bool,
) {
    score[[.., i, j]] = sum(|d| query[[.., i, d]] as U * key[[.., j, d]] as U)
        * if is_normalized {
            1.0 / (D as U).sqrt()
        } else {
            scale as U
        };
}

#[op]
fn hide<U: Float>(score: Tensor<U, [B]>, visible: Tensor<bool, [B]>, masked: Out<U, [B]>) {
    masked[[..]] = visible[[..]].select(score[[..]], U::NEG_INFINITY);
}

#[op]
fn add_bias<U: Float, T: Float>(score: Tensor<U, [B]>, bias: Tensor<T, [B]>, masked: Out<U, [B]>) {
    masked[[..]] = score[[..]] + bias[[..]] as U;
}

/// A row's weights sum to at least one, unless all its scores are -inf. The two `max`es change only
/// such a row, which then gives zeros and not NaN.
#[op]
fn average<U: Float, V: Float, R: Float>(
    score: Tensor<U, [B], M, S>,
    value: Tensor<V, [B], S, N>,
    output: Out<R, [B], M, N>,
) {
    top[[.., i]] = max(|j| score[[.., i, j]]);
    weight[[.., i, j]] = (score[[.., i, j]] - top[[.., i]].max(U::MIN)).exp();
    total[[.., i]] = sum(|j| weight[[.., i, j]]);
    output[[.., i, n]] =
        (sum(|j| weight[[.., i, j]] * value[[.., j, n]] as U) / total[[.., i]].max(1.0)) as R;
}

pub fn lower<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let (inputs, output) = (op.operand_group("inputs"), op.operand_group("outputs")[0]);
    let (query, key, value) = (inputs[0], inputs[1], inputs[2]);
    let is_wide = |operand: &Value| operand.element() == Some(Element::F64);
    let element = if op.operands().iter().any(is_wide) {
        Element::F64
    } else {
        Element::F32
    };
    let container = if output.type_ref().is_memref() {
        Container::MemRef
    } else {
        Container::Tensor
    };
    let rank = query.shape().len();
    let sizes = (0..rank - 1)
        .map(|axis| f.dimension(query, axis))
        .chain([f.dimension(key, rank - 2)])
        .collect::<Result<Vec<_>>>()?;
    let scores = || f.allocate(container, element, &sizes);

    let scale = op.property::<f64>("scale");
    let score =
        f.emit(compare(query, key, scale.unwrap_or(1.0), scale.is_none()).into(scores()?))?;
    let masked = match inputs.get(3) {
        None => score,
        Some(&mask) if mask.element() == Some(Element::Bool) => {
            f.emit(hide(score, mask).into(scores()?))?
        }
        Some(&mask) => f.emit(add_bias(score, mask).into(scores()?))?,
    };
    Ok(results(vec![f.emit(average(masked, value).into(output))?]))
}
