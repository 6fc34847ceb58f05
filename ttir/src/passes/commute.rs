//! The rules that move a permute or a reshape across one op.

use super::broadcasts::{broadcasts, is_foldable};
use super::opaque::is_opaque;
use super::tm::{Tm, groups, matches, unrepeated};
use super::weights::{is_weight, off_weight_paths};
use crate::build::*;
use crate::shape::*;
use crate::stored::{List32, Si32};
use crate::*;
use opsmith_builder::dialect::Property;
use opsmith_builder::rewrite::{decline, replace_users};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_macros::rewrite;

/// Moves a permute or a reshape above a broadcast, and fuses one with those around it.
#[rewrite]
pub fn in_both_phases(op: Op, f: &Builder) -> Value {
    match op {
        broadcast {
            input,
            broadcast_dimensions: factors,
        } if is_foldable(&factors)
            && let Some(tm) = Tm::of_users(op) =>
        {
            let moved = match tm.order {
                Some(order) => Some(permuted(f, input, &order)),
                None => unrepeated(&tm.from, &factors, &tm.to).map(|to| reshaped(f, input, &to)),
            };
            replace_users(stretched(f, moved.unwrap_or_else(decline)?, &tm.to)?)
        }
        permute {
            input:
                middle @ reshape(
                    inner @ permute {
                        input,
                        permutation: p,
                    },
                ),
            permutation: q,
        } if [inner, middle, op.result()?]
            .iter()
            .any(|x| x.has_one_use())
            && let Some(groups) = groups(&shape(inner), &p, &shape(middle))
            && q.iter()
                .flat_map(|&axis| groups[axis])
                .zip(0..)
                .all(|(&found, wanted)| found == wanted) =>
        {
            reshape(input, signed(&result_shape(op)))
        }
    }
}

/// `TM(op(x))` becomes `op(TM(x))`, if all users of `op` are the same TM.
#[rewrite]
pub fn upwards(op: Op, f: &Builder) -> Value {
    match op {
        elementwise(operands)
            if let Some(tm) = Tm::of_users(op)
                && !broadcasts(op) =>
        {
            replace_users(remade(f, op, &each(&operands, |x| tm.apply(f, x))?, &tm.to)?.build())
        }
        concat { inputs, dim } if let Some(tm) = Tm::of_users(op) => {
            let old = axis(dim, tm.from.len());
            let Some(new) = tm.axes_after(old).next() else {
                return decline();
            };
            let inputs = each(&inputs, |x| match &tm.order {
                Some(order) => permuted(f, x, order),
                None => reshaped(f, x, &with(&tm.to, new, shape(x)[old])),
            })?;
            replace_users(concat(inputs, new as i64).result(resized(f, op.result()?, &tm.to)?))
        }
        slice_static(x)
            if let Some(Tm {
                order: Some(order), ..
            }) = Tm::of_users(op) =>
        {
            replace_users(sliced(
                f,
                permuted(f, x, &order)?,
                &pick(&Cut::all(op), &order),
            ))
        }
        slice_static(x)
            if let Some(tm) = Tm::of_users(op)
                && let Some(cuts) = tm.last_cuts(op) =>
        {
            let leading = &tm.to[..tm.to.len() - cuts.len()];
            let x = reshaped(f, x, &[leading, &shape(x)[rank(x) - cuts.len()..]].concat())?;
            replace_users(sliced_at_end(f, x, &cuts))
        }
        reduction {
            input, keep_dim, ..
        } if let Some(Tm {
            order: Some(order), ..
        }) = Tm::of_users(op) =>
        {
            let axes = reduced_axes(op);
            let rest = others(rank(input), if keep_dim { &[] } else { &axes });
            let mut wide = others(rank(input), &[]);
            rest.iter()
                .zip(order)
                .for_each(|(&to, from)| wide[to] = rest[from]);
            replace_users(reduced(
                f,
                op,
                permuted(f, input, &wide)?,
                pick(&inverse(&wide), &axes),
            ))
        }
        reduction {
            input,
            keep_dim: true,
            ..
        } if let Some(tm) = Tm::of_users(op)
            && shape(input) == tm.from
            && let Some(axes) = matches(&tm.from, &tm.to, &reduced_axes(op)) =>
        {
            replace_users(reduced(f, op, tm.apply(f, input)?, axes))
        }
        softmax {
            input, dimension, ..
        } if let Some(tm @ Tm { order: None, .. }) = Tm::of_users(op) => {
            replace_users(softmax_on(f, op, tm.apply(f, input)?, dimension))
        }
        rms_norm {
            input,
            normalized_shape,
            ..
        } if let Some(tm) = Tm::of_users(op)
            && tm.keeps_last(normalized_shape.len().max(1)) =>
        {
            let operands = with(&op.operands(), 0, tm.apply(f, input)?);
            replace_users(remade(f, op, &operands, &tm.to)?.build())
        }
        distributed_rms_norm {
            input,
            weight,
            residual,
            ..
        } if let Some(tm) = Tm::of_users(op)
            && tm.keeps_last(1)
            && residual.is_none_or(|residual| shape(residual) == tm.from) =>
        {
            let input = tm.apply(f, input)?;
            let residual = residual.map(|residual| tm.apply(f, residual)).transpose()?;
            let operands = Vec::from_iter([Some(input), weight, residual].into_iter().flatten());
            replace_users(remade(f, op, &operands, &tm.to)?.build())
        }
    }
}

/// `op(TM(x))` becomes `TM(op(x))`, if nothing else uses the TM and it is on no weight path.
#[rewrite]
pub fn downwards(op: Op, f: &Builder) -> Value {
    match op {
        elementwise(operands)
            if operands.iter().any(|&x| Tm::of_lone(x).is_some()) && !broadcasts(op) =>
        {
            let tm = sinking(f, &operands, |_| true, is_literal)?;
            let new = remade(f, op, &each(&operands, |x| tm.undo(f, x))?, &tm.from)?;
            tm.apply(f, new.build()?.result()?)
        }
        concat { inputs, dim } => {
            let tm = sinking(f, &inputs, |tm| tm.order.is_some(), |_| false)?;
            let order = tm.order.clone().unwrap_or_default();
            let of = resized(f, op.result()?, &pick(&result_shape(op), &inverse(&order)))?;
            let joined = concat(
                each(&inputs, |x| tm.undo(f, x))?,
                order[axis(dim, order.len())] as i64,
            );
            tm.apply(f, f.emit(joined.result(of))?)
        }
        slice_static(moved @ tm(x)) if let Some(tm) = Tm::of_lone(moved) => {
            off_weight_paths(f, x)?;
            match (&tm.order, tm.last_cuts(op)) {
                (Some(order), _) => {
                    tm.apply(f, sliced(f, x, &pick(&Cut::all(op), &inverse(order)))?)
                }
                (None, Some(cuts)) => reshaped(f, sliced_at_end(f, x, &cuts)?, &result_shape(op)),
                (None, None) => decline(),
            }
        }
        reduction {
            input: moved @ permute { input, permutation },
            keep_dim,
            ..
        } if Tm::of_lone(moved).is_some() => {
            off_weight_paths(f, input)?;
            let axes = pick(&permutation, &reduced_axes(op));
            let rest = others(rank(input), if keep_dim { &[] } else { &axes });
            let order = permutation
                .iter()
                .filter_map(|axis| rest.binary_search(axis).ok());
            permuted(f, reduced(f, op, input, axes)?, &order.collect::<Vec<_>>())
        }
        reduction {
            input: moved @ reshape(x),
            dim_arg,
            ..
        } if let Some(tm) = Tm::of_lone(moved)
            && let Some(axes) = match dim_arg {
                Some(_) => matches(&tm.to, &tm.from, &reduced_axes(op)),
                None => Some(others(rank(x), &[])),
            } =>
        {
            off_weight_paths(f, x)?;
            reshaped(f, reduced(f, op, x, axes)?, &result_shape(op))
        }
        softmax {
            input: moved @ reshape(x),
            dimension,
            ..
        } if let Some(tm) = Tm::of_lone(moved) => {
            off_weight_paths(f, x)?;
            tm.apply(f, softmax_on(f, op, x, dimension)?)
        }
    }
}

fn is_literal(x: Value) -> bool {
    x.fields::<literal>().is_some()
}

/// The first TM among `operands` that may move down. Each other operand must be the same TM, on a
/// weight path, or `free`.
fn sinking<'f>(
    f: &Builder<'f>,
    operands: &[Value<'f>],
    is_wanted: fn(&Tm) -> bool,
    is_free: fn(Value) -> bool,
) -> Result<Tm> {
    let movable = |&x: &Value<'f>| {
        let tm = Tm::of_lone(x).filter(|tm| is_wanted(tm) && !is_weight(f, x))?;
        Some((tm, x.definition()?.operand(0)?))
    };
    let can_sink = |(tm, input): &(Tm, Value<'f>)| {
        // Between two constants that do not fold, it would change sides for ever.
        let is_free = |y| !is_literal(*input) && is_free(y);
        let is_plain = |y: Value| !y.definition().is_some_and(is_opaque);
        let follows = |&y: &Value<'f>| match tm.gives(y) {
            Some(_) => is_plain(y),
            None => is_weight(f, y) || is_free(y),
        };
        operands.iter().all(follows)
    };
    // Only in a binary op can a later one succeed where the first has failed.
    let found = operands.iter().filter_map(movable).take(2).find(can_sink);
    found.map_or_else(decline, |(tm, _)| Ok(tm))
}

fn sliced_at_end<'f>(f: &Builder<'f>, x: Value<'f>, last: &[Cut]) -> Result<Value<'f>> {
    let leading = shape(x)
        .into_iter()
        .take(rank(x) - last.len())
        .map(Cut::whole);
    sliced(f, x, &Vec::from_iter(leading.chain(last.iter().copied())))
}

/// The reduction `op` of `x`, over other `axes`.
fn reduced<'f>(f: &Builder<'f>, op: Op<'f>, x: Value<'f>, axes: Vec<usize>) -> Result<Value<'f>> {
    let to = reduced_shape(&shape(x), &axes, op.property("keep_dim") == Some(true));
    let ranking = |axes: &[usize]| {
        Vec::from_iter(
            axes.iter()
                .map(|it| axes.iter().filter(|&other| other < it).count()),
        )
    };
    // The position that `argmax` gives counts through its dimensions in their order.
    let is_reordered = op.is::<argmax>() && ranking(&axes) != ranking(&reduced_axes(op));
    if is_reordered
        || op.property("keep_dim") == Some(false)
            && reduced_axes(op).len() + result_shape(op).len() != op.operand(0).map_or(0, rank)
    {
        return decline();
    }
    let new = remade(f, op, &[x], &to)?.attribute("dim_arg", List32::from(signed(&axes)).write(f)?);
    new.build()?.result()
}

/// The softmax `op` along `dimension`, of its input in the shape of `x`.
fn softmax_on<'f>(f: &Builder<'f>, op: Op<'f>, x: Value<'f>, dimension: i64) -> Result<Value<'f>> {
    let from = result_shape(op);
    let Some(found) = matches(&from, &shape(x), &[axis(dimension, from.len())]) else {
        return decline();
    };
    let new = remade(f, op, &[x], &shape(x))?;
    new.attribute("dimension", Si32::from(found[0] as i64).write(f)?)
        .build()?
        .result()
}
