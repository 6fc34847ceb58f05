//! The rules that move a permute or a reshape across one op.

use super::broadcasts::{broadcasts, is_foldable};
use crate::ttir::build::*;
use crate::ttir::shape::*;
use crate::ttir::stored::{List32, Si32};
use crate::ttir::*;
use opsmith_builder::dialect::Property;
use opsmith_builder::ir::Fact;
use opsmith_builder::rewrite::{decline, replace_users};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_macros::rewrite;

/// A reshape that lowers a rank as high as this stays, so that other ops need not work in that rank.
const HIGH_RANK: usize = 6;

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
        reduction(moved @ reshape(x))
            if let Some(tm) = Tm::of_lone(moved)
                && let Some(axes) = matches(&tm.to, &tm.from, &reduced_axes(op)) =>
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

/// What a value is computed from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// No argument.
    Literals,
    /// Only arguments that are the same in each call.
    Weights,
    Activations,
}

impl Fact for Origin {
    fn of(value: Value, operands: &[Self]) -> Self {
        let kind = || {
            let function = value
                .block()?
                .parent()
                .filter(|it| it.body(0) == value.block())?;
            let attributes = function.attribute("arg_attrs")?.item(value.position())?;
            Some(attributes.entry("ttcore.argument_type")?.to_string())
        };
        match value.definition() {
            Some(_) => operands.iter().copied().max().unwrap_or(Self::Literals),
            None if kind()
                .is_some_and(|it| it.ends_with("<parameter>") || it.ends_with("<constant>")) =>
            {
                Self::Weights
            }
            None => Self::Activations,
        }
    }
}

fn off_weight_paths<'f>(f: &Builder<'f>, x: Value<'f>) -> Result<()> {
    match f.fact(x) {
        Origin::Weights => decline(),
        _ => Ok(()),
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
    let is_weight = |x| f.fact::<Origin>(x) == Origin::Weights;
    let can_sink = |&x: &Value<'f>| {
        let tm = Tm::of_lone(x).filter(|tm| is_wanted(tm) && !is_weight(x))?;
        // Between two constants that do not fold, it would change sides for ever.
        let may_be_free = !is_literal(x.definition()?.operand(0)?);
        let follows = |y| tm.gives(y).is_some() || is_weight(y) || may_be_free && is_free(y);
        operands.iter().copied().all(follows).then_some(tm)
    };
    operands.iter().find_map(can_sink).map_or_else(decline, Ok)
}

/// A permute or a reshape that may be moved.
struct Tm {
    /// The permutation, unless it is a reshape.
    order: Option<Vec<usize>>,
    from: Vec<usize>,
    to: Vec<usize>,
}

impl Tm {
    fn of(op: Op) -> Option<Self> {
        let order = op.fields::<permute>().map(|it| it.permutation);
        (order.is_some() || op.is::<reshape>()).then_some(())?;
        let (input, result) = (op.operand(0)?, op.result().ok()?);
        let (from, to) = (shape(input), shape(result));
        let stays = from.len() >= HIGH_RANK && to.len() < from.len() || volume(&to) == 0;
        (!stays && element(input) == element(result)).then_some(Self { order, from, to })
    }

    /// That which gives `x`, if `x` has one use.
    fn of_lone(x: Value) -> Option<Self> {
        Self::of(x.definition().filter(|_| x.has_one_use())?)
    }

    /// That which each user of `op` is.
    fn of_users(op: Op) -> Option<Self> {
        let result = op.result().ok()?;
        let tm = Self::of(result.first_user()?)?;
        let is_same = |user: Op| user.result().is_ok_and(|x| tm.gives(x).is_some());
        let keeps_element = op.is::<elementwise>()
            || op.is::<reduction>()
            || element(op.operand(0)?) == element(result);
        (keeps_element && result.all_users(is_same)).then_some(tm)
    }

    /// The input of the TM that gives `x`, if that is the same op with the same attribute.
    fn gives<'f>(&self, x: Value<'f>) -> Option<Value<'f>> {
        let other = Self::of(x.definition()?)?;
        let is_same = other.order == self.order && (self.order.is_some() || other.to == self.to);
        x.definition()?.operand(0).filter(|_| is_same)
    }

    fn apply<'f>(&self, f: &Builder<'f>, x: Value<'f>) -> Result<Value<'f>> {
        match &self.order {
            Some(order) => permuted(f, x, order),
            None => reshaped(f, x, &self.to),
        }
    }

    fn undo<'f>(&self, f: &Builder<'f>, x: Value<'f>) -> Result<Value<'f>> {
        match (&self.order, self.gives(x)) {
            (Some(_), Some(input)) => Ok(input),
            (Some(order), None) => permuted(f, x, &inverse(order)),
            (None, input) => shaped(f, input.unwrap_or(x), &self.from),
        }
    }

    /// The dimensions of the result that can stand for `axis` of the input, from the left.
    fn axes_after(&self, axis: usize) -> impl Iterator<Item = usize> {
        (0..self.to.len()).filter(move |&new| match &self.order {
            Some(order) => order[new] == axis,
            None => is_match(&self.from, axis, &self.to, new),
        })
    }

    /// Whether it is a reshape that leaves the last `count` extents as they are.
    fn keeps_last(&self, count: usize) -> bool {
        let pairs = self.from.iter().rev().zip(self.to.iter().rev());
        self.order.is_none() && pairs.take_while(|(from, to)| from == to).count() >= count
    }

    /// The cuts of `slice` from the first real one on, if it is a reshape that leaves those dimensions.
    fn last_cuts(&self, slice: Op) -> Option<Vec<Cut>> {
        let mut cuts = Cut::all(slice);
        let is_real = |(cut, extent): (&Cut, usize)| cut.count() != extent;
        let first = cuts
            .iter()
            .zip(shape(slice.operand(0)?))
            .position(is_real)?;
        (self.from != self.to && self.keeps_last(cuts.len() - first)).then(|| cuts.split_off(first))
    }
}

/// Whether two dimensions have the same extent, and the same number of elements behind them.
fn is_match(from: &[usize], old: usize, to: &[usize], new: usize) -> bool {
    from[old] == to[new] && volume(&from[old + 1..]) == volume(&to[new + 1..])
}

/// Where each of `axes` lands when `from` is reshaped to `to`, if each does on its own.
fn matches(from: &[usize], to: &[usize], axes: &[usize]) -> Option<Vec<usize>> {
    let find = |&old: &usize| (0..to.len()).rfind(|&new| is_match(from, old, to, new));
    let found: Vec<_> = axes.iter().map(find).collect::<Option<_>>()?;
    are_distinct(&found, to.len()).then_some(found)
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
            && axes.len() + result_shape(op).len() != op.operand(0).map_or(0, rank)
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

/// The shape that broadcasts to `to`, if `to` has no extent that is partly real and partly repeated
/// in a broadcast by `factors` to `from`.
fn unrepeated(from: &[usize], factors: &[usize], to: &[usize]) -> Option<Vec<usize>> {
    let mut runs = Vec::<(bool, usize)>::new();
    for (&extent, &factor) in from.iter().zip(factors).filter(|(extent, _)| **extent != 1) {
        match runs.last_mut() {
            Some((is_repeated, volume)) if *is_repeated == (factor != 1) => *volume *= extent,
            _ => runs.push((factor != 1, extent)),
        }
    }
    let mut small = to.to_vec();
    for extent in small.iter_mut().rev().filter(|extent| **extent != 1) {
        let (is_repeated, left) = runs.pop().filter(|(_, left)| left % *extent == 0)?;
        runs.extend((left > *extent).then_some((is_repeated, left / *extent)));
        *extent = if is_repeated { 1 } else { *extent };
    }
    Some(small)
}

/// For each extent of `to`, the `names` of the dimensions of `from` that a reshape merges into it.
fn groups<'n>(from: &[usize], names: &'n [usize], to: &[usize]) -> Option<Vec<&'n [usize]>> {
    let mut next = 0;
    let group = |&extent: &usize| {
        let (start, mut product) = (next, 1);
        if from.get(next) == Some(&extent) {
            (next, product) = (next + 1, extent);
        } else if extent != 1 {
            while from
                .get(next)
                .is_some_and(|own| extent.checked_rem(product * own) == Some(0))
            {
                (next, product) = (next + 1, product * from[next]);
            }
        }
        (product == extent).then(|| &names[start..next])
    };
    (from.len() == to.len()).then(|| to.iter().map(group).collect())?
}
