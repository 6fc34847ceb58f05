//! The patterns that only `canonicalize` applies.

use super::evaluate::order;
use super::folds::is_boolean;
use crate::ttir::build::*;
use crate::ttir::constants::{converted, fill_value, filled, float, splat};
use crate::ttir::shape::*;
use crate::ttir::*;
use opsmith_builder::model::Constant::{self, Float, Integer};
use opsmith_builder::model::Element;
use opsmith_builder::rewrite::{erase, rounded};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_macros::rewrite;
use std::cmp::Ordering::{self, Greater, Less};

/// Gives TTIR ops their canonical form.
#[rewrite]
pub fn patterns(op: Op, f: &Builder) -> Value {
    match op {
        le(a, b) => ge(b, a),
        lt(a, b) => gt(b, a),
        constant() if let Some(fill) = as_fill(op) => full(result_shape(op), fill),
        transpose { input, dim0, dim1 } => {
            let rank = rank(input);
            permute(input, exchange(rank, axis(dim0, rank), axis(dim1, rank)))
        }
        typecast {
            input:
                middle @ typecast {
                    input,
                    conservative_folding: first,
                },
            conservative_folding: second,
        } if !(first || second) || is_safe(input, middle, op) == Some(true) => {
            typecast(input).conservative_folding(first && second)
        }

        clamp_scalar {
            input:
                inner @ clamp_scalar {
                    input,
                    min: low,
                    max: high,
                },
            min,
            max,
        } if inner.has_one_use()
            && let Some(min) = tighter(min, low, Greater)
            && let Some(max) = tighter(max, high, Less)
            && order(min, max).is_some_and(Ordering::is_le) =>
        {
            clamp_scalar(input, min, max)
        }
        clamp_scalar { input, min, max } if float(min) == 0.0 && float(max) == 6.0 => relu6(input),
        clamp_tensor(x, min, max) if let Some((min, max)) = bound(op, min).zip(bound(op, max)) => {
            clamp_scalar(x, min, max)
        }
        clamp_tensor(x, min, max)
            if [min, max].iter().any(|&bound| shape(bound) != shape(x))
                && let Some((low, high)) = trailing(min, x).zip(trailing(max, x)) =>
        {
            let min = stretched(f, shaped(f, min, &low)?, &shape(x))?;
            clamp_tensor(x, min, stretched(f, shaped(f, max, &high)?, &shape(x))?)
        }

        reshape(
            middle @ permute {
                input: inner @ reshape(x),
                permutation,
            },
        ) if middle.has_one_use()
            && let Some(ones) = shape(middle).strip_suffix(&result_shape(op)[..])
            && let count @ 1.. = ones.len()
            && all_are(ones, 1)
            && permutation[..count].iter().all(|&axis| axis < count) =>
        {
            let rest = Vec::from_iter(permutation[count..].iter().map(|axis| axis - count));
            permute(reshaped(f, x, &shape(inner)[count..])?, rest)
        }
        embedding(indices @ reshape(_), table)
            if let Some(short) = squeezed(indices)
                && op.result()?.all_users(|user| user.is::<reshape>()) =>
        {
            let rows = [&short[..], &[extent(table, -1)]].concat();
            let found = remade(f, op, &[reshaped(f, indices, &short)?, table], &rows)?;
            reshaped(f, found.build()?.result()?, &result_shape(op))
        }
        linear {
            a,
            b,
            bias: None,
            transpose_a,
            transpose_b,
        } => matmul(a, b)
            .transpose_a(transpose_a)
            .transpose_b(transpose_b),
        reshape(
            product @ matmul {
                a: a @ reshape(x),
                b: b @ reshape(y),
                transpose_a,
                transpose_b,
            },
        ) if product.has_one_use()
            && let Some(batch) = merged_batch(op.result()?, product)
            && [(x, a), (y, b)].iter().all(|&(split, joined)| {
                rank(joined) == rank(product)
                    && merged_batch(split, joined).as_ref() == Some(&batch)
            }) =>
        {
            matmul(x, y)
                .transpose_a(transpose_a)
                .transpose_b(transpose_b)
        }
        conv3d {
            input,
            weight,
            bias,
            stride,
            padding,
            groups: 1,
            ..
        } if layout(op).is_sorted()
            && all_are(&shape(weight)[2..], 1)
            && all_are(&stride, 1)
            && all_are(&padding, 0) =>
        {
            pointwise(f, op, input, weight, bias)
        }

        reverse {
            input: reverse {
                input,
                dimensions: first,
            },
            dimensions: second,
        } => {
            let axes = (0..rank(input)).filter(|it| first.contains(it) != second.contains(it));
            reverse(input, axes.collect::<Vec<_>>())
        }
        reverse {
            input,
            dimensions: [],
        } => kept(op, input),
        prod(x) if is_boolean(x) => renamed(f, op, "ttir.min"),
        topk {
            input, k: 1, dim, ..
        } if extent(input, dim) == 1 => (kept(op, input), filled(0)),
        update_cache(cache, input, index) => {
            let (users, heads) = (extent(cache, 0), extent(cache, 1));
            let input = match shape(input)[1..3] == [heads, users] {
                true => permuted(f, input, &[0, 2, 1, 3])?,
                false => input,
            };
            let index = match shape(index)[..] {
                [1] => f.emit(repeat(index, [users]).result(resized(f, index, &[users])?))?,
                _ => index,
            };
            f.emit(paged_update_cache(cache, input, index))
                .map(|()| erase())
        }

        to_layout(x, _) if op.result().is_ok() && x.definition().is_some_and(Op::is::<empty>) => {
            empty()
        }
        to_layout(to_layout(x, _), output) if op.result().is_ok() => reading(f, op, &[x, output]),
        ttnn_metal_layout_cast(middle @ ttnn_metal_layout_cast(x))
            if middle.type_ref().is_tensor()
                && [Some(op), middle.definition()]
                    .iter()
                    .flatten()
                    .all(|cast| cast.attribute("virtual_grid_inverse_mapping").is_none()) =>
        {
            kept(op, x)
        }
    }
}

fn as_fill(op: Op) -> Option<Constant> {
    let result = op.result().ok()?;
    fill_value(splat(result)?, result.type_ref())
}

/// Whether a conservative cast from `input` by way of `middle` may be made in one step.
fn is_safe<'f>(input: Value<'f>, middle: Value<'f>, op: Op<'f>) -> Option<bool> {
    let on_device = |value: Value| {
        Some(match value.type_ref().number()? {
            Element::F64 => Element::F32,
            Element::I64 => Element::I32,
            Element::U64 | Element::Index => Element::U32,
            short if short.bits() < 32 => short.with_sign(false),
            other => other,
        })
    };
    let [first, second, third] = [input, middle, op.result().ok()?].map(on_device);
    let (first, second, third) = (first?, second?, third?);
    let truncates = first.is_float() && !second.is_float() && third.is_float();
    Some(!truncates && (!narrows(first, second) || narrows(second, third)))
}

fn narrows(from: Element, to: Element) -> bool {
    // The bits of the exponent, and those that hold the magnitude.
    let bits = |element| match element {
        Element::F32 => (8, 23),
        Element::F16 => (5, 10),
        Element::BF16 => (8, 7),
        Element::I32 => (0, 31),
        unsigned => (0, unsigned.bits()),
    };
    let loses_sign = from == Element::I32 && !to.is_float() && to != from;
    loses_sign || bits(to).0 < bits(from).0 || bits(to).1 < bits(from).1
}

/// `other` if it is on that `side` of `own`, and else `own`, in the type of `own` if that is exact.
fn tighter(own: Constant, other: Constant, side: Ordering) -> Option<Constant> {
    let chosen = if order(other, own)? == side {
        other
    } else {
        own
    };
    let new = rounded(
        chosen,
        if let Float(_) = own {
            Element::F32
        } else {
            Element::I32
        },
    );
    order(new, chosen)?.is_eq().then_some(new)
}

/// A splat as a bound of `clamp_scalar`, for the result of `op`.
fn bound(op: Op, tensor: Value) -> Option<Constant> {
    let (number, element) = (splat(tensor)?, op.result().ok()?.type_ref().number()?);
    match if element.is_float() {
        Float(float(number))
    } else {
        converted(Float(float(number)), element)
    } {
        Integer(whole) => i32::try_from(whole).is_ok().then_some(Integer(whole)),
        float => Some(float),
    }
}

/// The shape of `bound` with 1s at its end, if that broadcasts to the shape of `x`.
fn trailing(bound: Value, x: Value) -> Option<Vec<usize>> {
    let own = [shape(bound), vec![1; rank(x).checked_sub(rank(bound))?]].concat();
    (common_shape([own.clone(), shape(x)])? == shape(x)).then_some(own)
}

/// The shape of `indices` without its 1s, if that has a lower rank. One extent is always left.
fn squeezed(indices: Value) -> Option<Vec<usize>> {
    let rest = Vec::from_iter(shape(indices).into_iter().filter(|&extent| extent != 1));
    Some(raised(&rest, 1)).filter(|short| short.len() < rank(indices))
}

/// The two or more leading extents of `split` that are the first batch dimension of `joined`.
fn merged_batch(split: Value, joined: Value) -> Option<Vec<usize>> {
    let (split, joined) = (shape(split), shape(joined));
    let batch = split.strip_suffix(joined.get(1..).filter(|rest| rest.len() >= 2)?)?;
    (batch.len() >= 2).then(|| batch.to_vec())
}

/// A convolution over single elements, as a product of matrices.
fn pointwise<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    input: Value<'f>,
    weight: Value<'f>,
    bias: Option<Value<'f>>,
) -> Result<Value<'f>> {
    let (rows, outputs) = (volume(&shape(input)[..4]), extent(weight, 0));
    let input = reshaped(f, input, &[rows, extent(input, 4)])?;
    let weight = reshaped(f, weight, &shape(weight)[..2])?;
    let of = resized(f, op.result()?, &[rows, outputs])?;
    let product = match bias.map(|bias| reshaped(f, bias, &[outputs])) {
        Some(bias) => f.emit(
            linear(input, weight)
                .bias(bias?)
                .transpose_b(true)
                .result(of),
        ),
        None => f.emit(matmul(input, weight).transpose_b(true).result(of)),
    };
    reshaped(f, product?, &result_shape(op))
}
