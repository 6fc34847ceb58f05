//! A permute or a reshape, and where it takes each dimension.

use super::opaque::is_opaque;
use crate::attributes::has_unknown;
use crate::build::{element, permuted, reshaped, shaped};
use crate::caches::is_written;
use crate::shape::{Cut, are_distinct, inverse, shape, volume};
use crate::{elementwise, permute, reduction, reshape, tm};
use opsmith_builder::{Builder, Op, Result, Value};

/// A reshape that lowers a rank as high as this stays, so that other ops need not work in that rank.
const HIGH_RANK: usize = 6;

/// No more TMs than this cross an op one by one. Those that alternate do not merge, so a pile of
/// them would grow with each op, and leave a copy of itself on each other operand.
pub const FEW: usize = 16;

/// A permute or a reshape that may be moved.
pub struct Tm {
    /// The permutation, unless it is a reshape.
    pub order: Option<Vec<usize>>,
    pub from: Vec<usize>,
    pub to: Vec<usize>,
}

impl Tm {
    pub fn of(op: Op) -> Option<Self> {
        let order = op.fields::<permute>().map(|it| it.permutation);
        if order.is_none() && !op.is::<reshape>() {
            return None;
        }
        let (input, result) = (op.operand(0)?, op.result().ok()?);
        let (from, to) = (shape(input), shape(result));
        let stays = from.len() >= HIGH_RANK && to.len() < from.len() || volume(&to) == 0;
        let is_plain = element(input) == element(result) && !has_unknown(op);
        (!stays && is_plain).then_some(Self { order, from, to })
    }

    /// That which gives `x`, if `x` has one use and it ends no pile.
    pub fn of_lone(x: Value) -> Option<Self> {
        let op = x.definition().filter(|_| x.has_one_use())?;
        Self::of(op).filter(|_| !is_opaque(op) && !is_pile(op, |op| op.operand(0)?.definition()))
    }

    /// That which each user of `op` is, if it starts no pile.
    pub fn of_users(op: Op) -> Option<Self> {
        let result = op.result().ok()?;
        let first = result.first_user()?;
        let own =
            Self::of(first).filter(|_| !is_pile(first, |op| op.result().ok()?.only_user()))?;
        let is_same = |user: Op| {
            user.result()
                .is_ok_and(|x| own.gives(x).is_some() && !is_written(x))
        };
        let keeps_element = op.is::<elementwise>()
            || op.is::<reduction>()
            || element(op.operand(0)?) == element(result);
        (keeps_element && result.all_users(is_same)).then_some(own)
    }

    /// The input of the TM that gives `x`, if that is the same op with the same attribute.
    pub fn gives<'f>(&self, x: Value<'f>) -> Option<Value<'f>> {
        let other = Self::of(x.definition()?)?;
        let is_same = other.order == self.order && (self.order.is_some() || other.to == self.to);
        x.definition()?.operand(0).filter(|_| is_same)
    }

    pub fn apply<'f>(&self, f: &Builder<'f>, x: Value<'f>) -> Result<Value<'f>> {
        match &self.order {
            Some(order) => permuted(f, x, order),
            None => reshaped(f, x, &self.to),
        }
    }

    pub fn undo<'f>(&self, f: &Builder<'f>, x: Value<'f>) -> Result<Value<'f>> {
        match (&self.order, self.gives(x)) {
            (Some(_), Some(input)) => Ok(input),
            (Some(order), None) => permuted(f, x, &inverse(order)),
            (None, input) => shaped(f, input.unwrap_or(x), &self.from),
        }
    }

    /// The dimensions of the result that can stand for `axis` of the input, from the left.
    pub fn axes_after(&self, axis: usize) -> impl Iterator<Item = usize> {
        (0..self.to.len()).filter(move |&new| match &self.order {
            Some(order) => order[new] == axis,
            None => is_match(&self.from, axis, &self.to, new),
        })
    }

    /// Whether it is a reshape that leaves the last `count` extents as they are.
    pub fn keeps_last(&self, count: usize) -> bool {
        let pairs = self.from.iter().rev().zip(self.to.iter().rev());
        self.order.is_none() && pairs.take_while(|(from, to)| from == to).count() >= count
    }

    /// The cuts of `slice` from the first real one on, if it is a reshape that leaves those dimensions.
    pub fn last_cuts(&self, slice: Op) -> Option<Vec<Cut>> {
        let mut cuts = Cut::all(slice);
        let is_real = |(cut, extent): (&Cut, usize)| cut.count() != extent;
        let first = cuts
            .iter()
            .zip(shape(slice.operand(0)?))
            .position(is_real)?;
        (self.from != self.to && self.keeps_last(cuts.len() - first)).then(|| cuts.split_off(first))
    }
}

/// Whether more than a few TMs follow one another from `first` on.
fn is_pile<'f>(first: Op<'f>, next: impl FnMut(&Op<'f>) -> Option<Op<'f>>) -> bool {
    let tms = std::iter::successors(Some(first), next).take_while(|op| op.is::<tm>());
    tms.take(FEW + 1).count() > FEW
}

/// Whether two dimensions have the same extent, and the same number of elements behind them.
fn is_match(from: &[usize], old: usize, to: &[usize], new: usize) -> bool {
    from[old] == to[new] && volume(&from[old + 1..]) == volume(&to[new + 1..])
}

/// Where each of `axes` lands when `from` is reshaped to `to`, if each does on its own.
pub fn matches(from: &[usize], to: &[usize], axes: &[usize]) -> Option<Vec<usize>> {
    let find = |&old: &usize| (0..to.len()).rfind(|&new| is_match(from, old, to, new));
    let found: Vec<_> = axes.iter().map(find).collect::<Option<_>>()?;
    are_distinct(&found, to.len()).then_some(found)
}

/// The shape that broadcasts to `to`, if `to` has no extent that is partly real and partly repeated
/// in a broadcast by `factors` to `from`.
pub fn unrepeated(from: &[usize], factors: &[usize], to: &[usize]) -> Option<Vec<usize>> {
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
        if left > *extent {
            runs.push((is_repeated, left / *extent));
        }
        *extent = if is_repeated { 1 } else { *extent };
    }
    Some(small)
}

/// For each extent of `to`, the `names` of the dimensions of `from` that a reshape merges into it.
pub fn groups<'n>(from: &[usize], names: &'n [usize], to: &[usize]) -> Option<Vec<&'n [usize]>> {
    if from.len() != to.len() {
        return None;
    }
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
    to.iter().map(group).collect()
}
