//! The folds that need no evaluation. Every pass but the second to fourth applies them.

use super::concats::{concat_of, covered, without_empty};
use super::truth::{as_boolean, is_boolean};
use crate::build::*;
use crate::constants::{filled, float, numbers, order, splat};
use crate::shape::*;
use crate::*;
use opsmith_builder::dialect::Property;
use opsmith_builder::{Builder, Op, Value};
use opsmith_macros::rewrite;

/// Removes ops that change nothing, and merges pairs.
#[rewrite]
pub fn identities(op: Op, f: &Builder) -> Value {
    match op {
        involution(inner @ involution(x)) if repeats(op, inner, x) => x,
        idempotent(inner @ idempotent(x)) if repeats(op, inner, x) => inner,
        logical_and(x, x) | logical_or(x, x) if kept(op, x).is_some() => as_boolean(f, x),
        bitwise_and(x, x) | bitwise_or(x, x) => kept(op, x),
        minimum(x, x) | typecast(x) | requantize(x) | concat([x]) => kept(op, x),
        bitwise_xor(x, x) => filled(0),
        ne(x, x) if has_no_nan(x) => filled(0),
        eq(x, x) if has_no_nan(x) => filled(1),
        eq(a @ literal(), b @ literal()) => are_equal(a, b).map(filled),
        ne(a @ literal(), b @ literal()) => are_equal(a, b).map(|equal| filled(!equal)),
        logical_and(c, _) if truth(c) == Some(false) => filled(0),
        logical_and(c, x) if truth(c) == Some(true) && is_boolean(x) => kept(op, x),
        logical_or(c, _) if truth(c) == Some(true) => filled(1),
        logical_or(c, x) if truth(c) == Some(false) && is_boolean(x) => kept(op, x),
        r#where(c, a, b) if let Some(holds) = truth(c) => kept(op, if holds { a } else { b }),
        logical_right_shift(x, amount @ literal()) if shifts_out(x, amount) => filled(0),

        permute { input, permutation } if moves_nothing(input, &permutation) => kept(op, input),
        permute {
            input: permute {
                input,
                permutation: p,
            },
            permutation: q,
        } if op.attribute("decomposed").is_none() => {
            let both = pick(&p, &q).write(f)?;
            let new = remade(f, op, &[input], &result_shape(op))?;
            new.attribute("permutation", both).build()
        }
        broadcast(x) | repeat(x) | repeat_interleave(x) if kept(op, x).is_some() => x,
        repeat {
            input:
                inner @ repeat {
                    input,
                    repeat_dimensions: p,
                },
            repeat_dimensions: q,
        } if inner.has_one_use() => repeat(
            input,
            Vec::from_iter(p.iter().zip(q).map(|(p, q)| p.saturating_mul(q))),
        ),
        concat { inputs, dim } if let Some(rest) = without_empty(&inputs, dim) => concat(rest, dim),
        slice_static(inner @ slice_static(x)) if inner.has_one_use() => {
            composed(inner, op).map(|cuts| sliced(f, x, &cuts))
        }
        slice_static {
            input,
            begins,
            ends,
            ..
        } if let Some(joined) = concat_of(input)
            && begins.iter().chain(&ends).all(|&bound| bound >= 0) =>
        {
            covered(f, op, joined)
        }

        pooling {
            input,
            kernel,
            stride,
            dilation,
            padding,
        } if [&kernel, &stride, &dilation]
            .iter()
            .all(|items| all_are(items, 1))
            && all_are(&padding, 0) =>
        {
            kept(op, input)
        }
        scatter(x, index, source) if volume(&shape(index)).min(volume(&shape(source))) == 0 => {
            kept(op, x)
        }
        cumsum {
            input,
            dim: dim @ ..0,
        }
        | cumprod {
            input,
            dim: dim @ ..0,
        } => {
            let dim = axis(dim, rank(input).max(1)).write(f)?;
            remade(f, op, &[input], &shape(input))?
                .attribute("dim", dim)
                .build()
        }
        get_dimension_size { input, dimension } => filled(extent(input, dimension) as u64),
        mesh_shard {
            input,
            shard_type,
            shard_shape,
            ..
        } if all_are(&shard_shape, 1) && !shard_type.to_string().contains("replicate") => {
            kept(op, input)
        }
        collective_broadcast {
            input,
            replica_groups,
        } if let Some(sizes) = replica_groups.tensor_type().and_then(|of| of.sizes())
            && matches!(sizes[..], [0, ..] | [_, 0 | 1]) =>
        {
            kept(op, input)
        }
        to_layout(x, _) => kept(op, x),
    }
}

/// Leaves no reshape that keeps its type, or that reads another.
#[rewrite]
pub fn merged_reshapes(op: Op, f: &Builder) -> Value {
    match op {
        reshape(x) if kept(op, x).is_some() => x,
        reshape(reshape(x)) => reading(f, op, &[x]),
    }
}

/// Whether `op` is `f(f(x))`, all in one type.
fn repeats<'f>(op: Op<'f>, inner: Value<'f>, x: Value<'f>) -> bool {
    let is_same = inner.definition().is_some_and(|it| it.name() == op.name());
    is_same && kept(op, inner).and(kept(op, x)).is_some()
}

/// Whether a splat is not zero.
fn truth(value: Value) -> Option<bool> {
    splat(value).map(|number| float(number) != 0.0)
}

fn has_no_nan(value: Value) -> bool {
    number(value).is_some_and(|element| !element.is_float()) || is_boolean(value)
}

fn are_equal<'f>(a: Value<'f>, b: Value<'f>) -> Option<bool> {
    let order = order(splat(a)?, splat(b)?);
    (element(a) == element(b)).then_some(order.is_some_and(|order| order.is_eq()))
}

fn shifts_out(x: Value, amount: Value) -> bool {
    let width = x.type_ref().number().map(|it| f64::from(it.bits()));
    width
        .zip(numbers(amount))
        .is_some_and(|(width, amounts)| amounts.numbers().iter().all(|&each| float(each) >= width))
}

fn moves_nothing(x: Value, order: &[usize]) -> bool {
    let (shape, mut moves) = (shape(x), order.iter().enumerate());
    moves.all(|(to, &from)| to == from || shape[to] == 1)
}

/// The one slice that does what the slice `outer` of the slice `inner` does, if it can be written.
fn composed(inner: Value, outer: Op) -> Option<Vec<Cut>> {
    let compose = |(first, second): (Cut, Cut)| {
        let (last, step) = (
            second.at(second.count().checked_sub(1)?),
            first.step * second.step,
        );
        let end = if first.step > 0 && second.step > 0 {
            first.at(second.end as usize - 1) + 1
        } else {
            first.at(last as usize) + step.signum()
        };
        let begin = first.at(second.begin as usize);
        let fits = [begin, end, step]
            .iter()
            .all(|&it| i32::try_from(it).is_ok());
        (fits && end >= 0).then_some(Cut { begin, end, step })
    };
    let pairs = Cut::all(inner.definition()?)
        .into_iter()
        .zip(Cut::all(outer));
    pairs.map(compose).collect()
}
