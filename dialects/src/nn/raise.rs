//! Finds `nn` ops in what PyTorch's exporter expands them to.
//!
//! The formulas here are patterns: they say what the exporter writes, where that is not the op's own formula.

use super::attend::broadcast;
use crate::nn;
use crate::tensor;
use opsmith_builder::dialect::Description;
use opsmith_builder::model::{Constant, Container, ScalarOp, Type};
use opsmith_builder::rewrite::{Pattern, RuleSet, decline};
use opsmith_builder::{Access, Builder, Generic, Op, Result, Size, Value};
use opsmith_macros::{op, rewrite};

/// The ops that the exporter expands in a way of its own, each with the rules that find it.
pub fn exported_ops() -> [(&'static Description, RuleSet); 2] {
    [
        (nn::attention::DESCRIPTION, raise_attention()),
        (nn::layer_norm::DESCRIPTION, raise_layer_norm()),
    ]
}

/// Raises layer normalisation.
#[rewrite]
fn raise_layer_norm(op: Op) -> Value {
    match op {
        #[assume(real)]
        exported_layer_norm {
            x,
            weight,
            bias,
            eps,
        } => nn::layer_norm(x, weight, bias).eps(eps),
    }
}

/// Raises attention.
#[rewrite]
fn raise_attention(op: Op, f: &Builder) -> Value {
    match op {
        #[assume(real)]
        product(
            safe_softmax(scores)
            | tensor::collapse_shape {
                src: safe_softmax(scores),
                ..
            },
            value,
        ) => attention(f, op, scores, value, true)?,
        #[assume(real)]
        product(
            nn::softmax(scores)
            | tensor::collapse_shape {
                src: nn::softmax(scores),
                ..
            },
            value,
        ) => attention(f, op, scores, value, false)?,
        tensor::expand_shape {
            src:
                tensor::collapse_shape {
                    src: whole @ nn::attention { .. },
                    ..
                },
            ..
        } if op.results().all(|result| has_shape_of(result, whole)) => whole,
    }
}

#[op]
fn exported_layer_norm<T: Float>(
    x: Tensor<T, [B], N>,
    weight: Tensor<T, N>,
    bias: Tensor<T, N>,
    y: Out<T, [B], N>,
    #[default(1e-5)] eps: f64,
) {
    exact_mean[[..]] = sum(|n| x[[.., n]] as f64) / N as f64;
    variance[[..]] = sum(|n| (x[[.., n]] as f64 - exact_mean[[..]]).square()) / N as f64;
    mean[[..]] = sum(|n| x[[.., n]] as T::Wide) / N as T::Wide;
    scale[[..]] = (variance[[..]] as T::Wide + eps as T::Wide).rsqrt();
    y[[.., n]] = ((x[[.., n]] as T::Wide - mean[[..]]) * scale[[..]] * weight[[n]] as T::Wide
        + bias[[n]] as T::Wide) as T;
}

#[op]
fn safe_softmax<T: Float>(x: Tensor<T, [B], N>, y: Out<T, [B], N>) {
    is_masked[[..]] = all(|n| x[[.., n]] as f64 == f64::NEG_INFINITY);
    y[[.., n]] = is_masked[[..]].select(0.0, nn::softmax(x)[[.., n]]);
}

#[op]
fn product<T: Float>(
    left: Tensor<T, [B], M, K>,
    right: Tensor<T, [B], K, N>,
    y: Out<T, [B], M, N>,
) {
    y[[.., m, n]] = sum(|k| left[[.., m, k]] * right[[.., k, n]]);
}

#[op]
fn swapped<T: Float>(x: Tensor<T, [B], M, N>, y: Out<T, [B], N, M>) {
    y[[.., n, m]] = x[[.., m, n]];
}

#[op]
fn multiplied<T: Float>(x: Tensor<T, [B]>, y: Out<T, [B]>, factor: f64) {
    y[[..]] = x[[..]] * factor as T;
}

#[op]
fn divided<T: Float>(x: Tensor<T, [B]>, y: Out<T, [B]>, divisor: f64) {
    y[[..]] = x[[..]] / divisor as T;
}

#[op]
fn negated(x: Tensor<bool, [B]>, y: Out<bool, [B]>) {
    y[[..]] = !x[[..]];
}

/// Whether the two are known to have one shape, given that they have as many elements.
fn has_shape_of<'f>(value: Value<'f>, other: Value<'f>) -> bool {
    value.type_ref() == other.type_ref()
        && value.shape().iter().filter(|size| size.is_none()).count() <= 1
}

/// `value` without the constant factors that go into `scale`.
fn unscaled<'f>(mut value: Value<'f>, scale: &mut f64) -> Value<'f> {
    loop {
        let product = value.fields::<multiplied>().map(|it| (it.x, it.factor));
        let quotient = || {
            value
                .fields::<divided>()
                .map(|it| (it.x, it.divisor.recip()))
        };
        match product.or_else(quotient) {
            Some((inner, factor)) if inner.type_ref() == value.type_ref() => {
                (value, *scale) = (inner, *scale * factor)
            }
            _ => return value,
        }
    }
}

enum Mask<'f> {
    /// It is added, or it says what may be seen.
    Plain(Value<'f>),
    /// It says what may not be seen.
    Hiding(Value<'f>),
}

/// Each way to read `scores` as other scores and a mask that is broadcast to them.
fn unmasked(scores: Value<'_>) -> Option<Vec<(Value<'_>, Mask<'_>)>> {
    let generic = Generic::read(scores.definition()?)?;
    let operations: Vec<_> = generic.scalar_ops().collect();
    let rank = scores.shape().len();
    let (&[operation], [output]) = (&operations[..], &generic.outputs[..]) else {
        return None;
    };
    let is_elementwise = generic.reduces.len() == rank && *output == Access::whole(output.value);
    if !is_elementwise || generic.yields() != [operation.result().ok()?] {
        return None;
    }
    // Where a loop runs once, its index is 0.
    let once = |access: &Access| -> Vec<_> {
        access
            .subscripts
            .iter()
            .map(|subscript| {
                subscript
                    .as_index()
                    .filter(|&index| generic.static_extent(index) != Some(1))
                    .ok_or(subscript.as_index().is_some() || subscript.as_constant() == Some(0))
            })
            .collect()
    };
    let input = |scalar| {
        let position = generic.body.arguments().position(|it| it == scalar)?;
        let access = generic.inputs.get(position)?;
        let is_broadcast = access.value.type_ref().is_tensor()
            && access.subscripts.len() <= rank
            && once(access) == once(&broadcast(access.value, rank));
        is_broadcast.then_some(access.value)
    };
    let whole = |scalar| input(scalar).filter(|value| value.type_ref() == scores.type_ref());
    let is_hidden = |scalar| {
        input(scalar).unwrap_or(scalar).as_constant() == Some(Constant::Float(f64::NEG_INFINITY))
    };
    let ways = match (operation.scalar()?, &operation.operands()[..]) {
        (ScalarOp::AddF, &[left, right]) => vec![
            whole(left).zip(input(right).map(Mask::Plain)),
            whole(right).zip(input(left).map(Mask::Plain)),
        ],
        (ScalarOp::Select, &[mask, seen, hidden]) if is_hidden(hidden) => {
            vec![whole(seen).zip(input(mask).map(Mask::Plain))]
        }
        (ScalarOp::Select, &[mask, hidden, seen]) if is_hidden(hidden) => {
            vec![whole(seen).zip(input(mask).map(Mask::Hiding))]
        }
        _ => return None,
    };
    Some(ways.into_iter().flatten().collect())
}

/// The groups of a reshape that joins all but the last two of `rank` dimensions.
fn joining_batch(rank: usize) -> Vec<Vec<i64>> {
    let rows = rank as i64 - 2;
    vec![(0..rows).collect(), vec![rows], vec![rows + 1]]
}

/// `matrices`, whose one batch dimension is split as `like` splits it.
fn split_batch<'f>(f: &Builder<'f>, matrices: Value<'f>, like: Op<'f>) -> Result<Value<'f>> {
    let (split, Some(element)) = (like.result()?.shape(), matrices.element()) else {
        return decline();
    };
    let batch = &split[..split.len() - 2];
    let shape = batch
        .iter()
        .chain(&matrices.shape()[1..])
        .copied()
        .collect();
    let of = f.type_ref(&Type {
        container: Container::Tensor,
        element,
        shape,
    })?;
    let dynamic = batch.iter().filter(|size| size.is_none()).count();
    if let Some(joined) = matrices.fields::<tensor::collapse_shape>()
        && joined.src.type_ref() == of
        && dynamic <= 1
        && joined.reassociation == joining_batch(split.len())
    {
        return Ok(joined.src);
    }
    let mut sizes = like.operands()[1..][..dynamic].to_vec();
    sizes.extend(Size::dynamic(&f.dimensions(matrices)?[1..]));
    let written = |size: &Option<usize>| size.map_or(i64::MIN, |size| size as i64);
    let known: Vec<_> = of.shape().iter().map(written).collect();
    f.emit(tensor::expand_shape(matrices, sizes, joining_batch(split.len()), known).result(of))
}

/// Attention in place of `root`, which multiplies the softmax of `scores` by `value`.
fn attention<'f>(
    f: &Builder<'f>,
    root: Op<'f>,
    scores: Value<'f>,
    value: Value<'f>,
    zero_masked_rows: bool,
) -> Result<Value<'f>> {
    let (result, rank) = (root.result()?, scores.shape().len());
    let ways = unmasked(scores).unwrap_or_default().into_iter();
    let masked = ways.map(|(scores, mask)| (scores, Some(mask)));
    let found = masked.chain([(scores, None)]).find_map(|(scores, mask)| {
        let mut scale = 1.0;
        let scores = unscaled(scores, &mut scale);
        let split = scores
            .fields::<tensor::expand_shape>()
            .filter(|split| rank > 3 && split.reassociation == joining_batch(rank));
        let joined = split.as_ref().map_or(scores, |split| split.src);
        let (factors, split) = (joined.fields::<product>()?, split.and(scores.definition()));
        Some((factors.left, factors.right, split, mask, scale))
    });
    let Some((query, key, split, mask, mut scale)) = found else {
        return decline();
    };
    let weights = root
        .operand(0)
        .and_then(Value::fields::<tensor::collapse_shape>);
    let is_joined =
        weights.is_some_and(|weights| rank > 3 && weights.reassociation == joining_batch(rank));
    if split.is_some() != is_joined || !is_joined && result.shape().len() != rank {
        return decline();
    }
    let batched = |matrices| split.map_or(Ok(matrices), |split| split_batch(f, matrices, split));
    let query = unscaled(batched(query)?, &mut scale);
    let key = unscaled(batched(key)?, &mut scale);
    let key = match key.fields::<swapped>() {
        Some(found) => unscaled(found.x, &mut scale),
        None => f.emit(swapped(key))?,
    };
    // A factor that overflows or vanishes alone could act otherwise among the others.
    if !(scale as f32).is_normal() {
        return decline();
    }
    let call = nn::attention(query, key, batched(value)?)
        .scale(scale)
        .zero_masked_rows(zero_masked_rows);
    let whole = f.emit(match mask {
        Some(Mask::Plain(mask)) => call.mask(mask),
        Some(Mask::Hiding(mask)) => call.mask(negated(mask)),
        None => call,
    })?;
    if is_joined {
        f.emit(tensor::collapse_shape(whole, joining_batch(rank)).result(result.type_ref()))
    } else {
        Ok(whole)
    }
}
