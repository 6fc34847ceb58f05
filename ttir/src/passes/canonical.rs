//! The patterns that only `canonicalize` applies.

use super::truth::is_boolean;
use crate::build::*;
use crate::caches::has_users_first;
use crate::constants::{fill_value, filled, splat};
use crate::shape::*;
use crate::*;
use opsmith_builder::model::Constant;
use opsmith_builder::rewrite::erase;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_macros::rewrite;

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
        prod(x) if is_boolean(x) && volume(&shape(x)) > 0 => renamed(f, op, "ttir.min", x),
        topk {
            input, k: 1, dim, ..
        } if extent(input, dim) == 1 => (kept(op, input), filled(0)),
        update_cache {
            cache,
            input,
            index,
            batch_offset: 0,
        } if has_users_first(cache, input)
            || shape(input)[1..3] == pick(&shape(cache), &[1, 0]) =>
        {
            let users = extent(cache, 0);
            let input = if has_users_first(cache, input) {
                input
            } else {
                permuted(f, input, &[0, 2, 1, 3])?
            };
            let index = match shape(index)[..] {
                [1] => f.emit(repeat(index, [users]).result(resized(f, index, &[users])?))?,
                _ => index,
            };
            f.emit(paged_update_cache(cache, input, index))?;
            erase()
        }

        to_layout(x, _) if op.result().is_ok() && x.definition().is_some_and(Op::is::<empty>) => {
            empty()
        }
        ttnn_metal_layout_cast(middle @ ttnn_metal_layout_cast(x))
            if middle.type_ref().is_tensor() =>
        {
            kept(op, x)
        }
    }
}

fn as_fill(op: Op) -> Option<Constant> {
    let result = op.result().ok()?;
    fill_value(splat(result)?, result.type_ref())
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
