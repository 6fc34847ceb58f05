//! Which way does a comparison go at most points, and in which range of each loop is that certain?
//!
//! A condition is a linear quantity that must not be negative. Which conditions are chosen is a guess,
//! on which only speed depends. The ranges in which they hold are exact.

use super::is_parallel;
use super::piece::{Piece, can_shift};
use super::sizes::Sizes;
use crate::scalars::linear::LARGEST;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::{Sge, Ule};
use opsmith_builder::model::quantity::Operator::{FloorDiv, Max, Min};
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Result, Size};
use opsmith_transforms::stock::structured::Generic;
use std::collections::{BTreeMap, BTreeSet};

/// The guesses for what is known only at run time: a size, the extent of a reduction, and an index that
/// is far from both ends of its loop.
const TYPICAL_SIZE: i128 = 1 << 20;
const TYPICAL_WINDOW: i128 = 3;
const TYPICAL_INDEX: i128 = 100;

/// A parallel loop this short may be a window, which another loop's range has to leave room for.
const LONGEST_WINDOW: i128 = 16;

/// What some fact about a body rests on.
#[derive(Clone, Default)]
pub struct Conditions {
    all: BTreeSet<Quantity>,
    /// Whether something could wrap, unless every symbol is within [`LARGEST`].
    may_wrap: bool,
}

/// The loops of a generic.
pub struct Loops {
    extents: Vec<Quantity>,
    parallel: Vec<bool>,
    /// Whether each operand lets the loop start later.
    can_cut: Vec<bool>,
    row: Option<(Quantity, Option<i128>)>,
}

/// The range of each loop that is cut, and the conditions that have no such loop.
pub struct Interior {
    ranges: BTreeMap<usize, [Quantity; 2]>,
    others: Vec<Quantity>,
}

impl Conditions {
    pub fn and(mut self, other: &Self) -> Self {
        self.all.extend(other.all.iter().cloned());
        self.may_wrap |= other.may_wrap;
        self
    }

    /// Those that hold in any [`Interior`].
    pub fn of_any_interior() -> Self {
        Self {
            all: BTreeSet::new(),
            may_wrap: true,
        }
    }

    pub fn imply(&self, other: &Self) -> bool {
        let is_implied = |wanted| self.all.iter().any(|given| given.is_at_most(wanted));
        (self.may_wrap || !other.may_wrap) && other.all.iter().all(is_implied)
    }
}

impl Loops {
    pub fn new(generic: &Generic, sizes: &Sizes) -> Self {
        let loops = 0..generic.reduces.len();
        let can_cut = |index| generic.accesses().all(|access| can_shift(access, index));
        Self {
            extents: sizes.extents.clone(),
            parallel: Vec::from_iter(loops.clone().map(|index| is_parallel(generic, index))),
            can_cut: loops.map(can_cut).collect(),
            row: sizes.row.clone(),
        }
    }

    fn bounds(&self, quantity: &Quantity) -> (Quantity, Quantity) {
        quantity.bounds(|index| self.extents[index].clone())
    }

    /// The remainder of the two, if the dividend is never negative and stays within one period.
    pub fn remainder(&self, dividend: &Quantity, divisor: &Quantity) -> Option<Quantity> {
        let (divisor, (low, high)) = (divisor.as_constant()?, self.bounds(dividend));
        let (low, high) = (low.as_constant()?, high.as_constant()?);
        (divisor > 0 && low >= 0 && high <= LARGEST && low / divisor == high / divisor)
            .then(|| dividend.clone() - (low / divisor * divisor).into())
    }

    /// What it takes for `low <= high`, if that is likely to hold at most points.
    pub fn at_most(&self, low: &Quantity, high: &Quantity) -> Option<Conditions> {
        let mut conditions = Conditions {
            all: BTreeSet::new(),
            may_wrap: self.may_wrap(low) || self.may_wrap(high),
        };
        let gap = high.clone() - low.clone();
        if Quantity::from(0).is_at_most(&self.bounds(&gap).0) {
            return Some(conditions);
        }
        let cut = self.loop_to_cut(&gap);
        let is_apart = |index| Some(index) == cut || !self.is_long(index);
        let typical = self
            .least(&gap, cut)
            .evaluate(|it| Some(self.typical(it)))?;
        let is_likely = typical >= 0
            && cut.is_none_or(|cut| self.can_cut[cut])
            && gap.indices().into_iter().all(is_apart);
        conditions.all.insert(gap);
        is_likely.then_some(conditions)
    }

    /// Any size fits in an index, and so does what lies between it and a small negative number.
    fn may_wrap(&self, quantity: &Quantity) -> bool {
        let (low, high) = self.bounds(quantity);
        let is_limit = |size| matches!(size, Variable::Size(_)) && high.is_at_most(&size.into());
        let fits = high.is_at_most(&LARGEST.into()) || high.variables().into_iter().any(is_limit);
        !(fits && Quantity::from(-LARGEST).is_at_most(&low))
    }

    fn is_long(&self, index: usize) -> bool {
        let extent = self.extents[index].as_constant();
        self.parallel[index] && extent.is_none_or(|extent| extent > LONGEST_WINDOW)
    }

    /// The longest parallel loop of `condition`.
    fn loop_to_cut(&self, condition: &Quantity) -> Option<usize> {
        let indices = condition.indices().into_iter();
        let parallel = indices.filter(|&index| self.parallel[index]);
        parallel.max_by_key(|&index| self.extents[index].as_constant().unwrap_or(i128::MAX))
    }

    /// The least that `condition` is over all loops but `cut`.
    fn least(&self, condition: &Quantity, cut: Option<usize>) -> Quantity {
        let parts = cut.and_then(|cut| Some((cut, condition.split(Variable::Index(cut))?)));
        match parts {
            Some((cut, (slope, rest))) => slope * Quantity::index(cut) + self.bounds(&rest).0,
            None => self.bounds(condition).0,
        }
    }

    fn typical(&self, variable: Variable) -> i128 {
        let is_extent = |parallel| {
            let mut loops = self.extents.iter().zip(&self.parallel);
            loops.any(|(extent, &own)| own == parallel && extent.as_variable() == Some(variable))
        };
        match variable {
            _ if let Some((row, middle)) = &self.row
                && row.as_variable() == Some(variable) =>
            {
                middle.unwrap_or(TYPICAL_INDEX)
            }
            Variable::Index(index) => {
                let extent = self.extents[index].as_constant();
                extent.map_or(TYPICAL_INDEX, |extent| extent / 2)
            }
            Variable::Size(_) if is_extent(false) && !is_extent(true) => TYPICAL_WINDOW,
            Variable::Size(_) => TYPICAL_SIZE,
            Variable::Attribute { .. } | Variable::Scalar(_) => 0,
        }
    }

    /// The points at which `conditions` hold, whatever the loops that are not cut are at.
    pub fn interior(&self, conditions: &Conditions) -> Interior {
        let (mut ranges, mut others) = (BTreeMap::new(), Vec::new());
        for condition in &conditions.all {
            let is_stronger = |other: &Quantity| other != condition && other.is_at_most(condition);
            if conditions.all.iter().any(is_stronger) {
                continue;
            }
            let cut = self.loop_to_cut(condition);
            let least = self.least(condition, cut);
            let Some((cut, (slope, rest))) =
                cut.and_then(|cut| Some((cut, least.split(Variable::Index(cut))?)))
            else {
                others.push(least);
                continue;
            };
            let whole = || [Quantity::default(), self.extents[cut].clone()];
            let [start, end] = ranges.entry(cut).or_insert_with(whole);
            if slope.as_constant() > Some(0) {
                *start = start.clone().apply(Max, -rest.apply(FloorDiv, slope));
            } else {
                let last = rest.apply(FloorDiv, -slope);
                *end = end.clone().apply(Min, last + 1.into());
            }
        }
        for (&cut, [start, end]) in &mut ranges {
            *start = start.clone().apply(Min, self.extents[cut].clone());
            *end = end.clone().apply(Max, start.clone());
        }
        Interior { ranges, others }
    }
}

impl Interior {
    /// Lets it be all of the loops, where the other conditions hold.
    pub fn allow_whole(&mut self, loops: &Loops) {
        let mut all = 0..loops.extents.len();
        // Loops inside one that is cut can still merge with it.
        let outermost = all.find(|&index| loops.can_cut[index] && loops.is_long(index));
        if let Some(index) = outermost.filter(|_| self.ranges.is_empty()) {
            self.ranges
                .insert(index, [0.into(), loops.extents[index].clone()]);
        }
    }

    /// Whether it is not all of the loops, but over half as far as static sizes tell.
    pub fn is_most(&self, sizes: &Sizes) -> bool {
        let mut share = 1.0;
        for (&index, [start, end]) in &self.ranges {
            let kept = (end.clone() - start.clone()).as_constant();
            if let Some((kept, all)) = kept.zip(sizes.static_extent(index)) {
                share *= kept as f64 / all as f64;
            }
        }
        !self.ranges.is_empty() && share > 0.5
    }

    /// The interior, and the borders that make up the rest, each with the loop whose end it is.
    pub fn pieces(&self, sizes: &mut Sizes) -> Result<(Piece, Vec<(usize, Piece)>)> {
        let (builder, exists) = (sizes.builder, self.exists(sizes)?);
        let (mut inner, mut borders) = (Piece::whole(&sizes.extents), Vec::new());
        for (number, (&index, range)) in self.ranges.iter().enumerate() {
            // One empty range is enough, but one that was computed from huge numbers may be anything.
            let is_static = range.iter().all(|end| end.as_constant().is_some());
            let [mut start, mut end] = range.clone();
            if number == 0 || !is_static {
                start = sizes.settle(&builder, &(start * exists.clone()))?;
                end = sizes.settle(&builder, &(end * exists.clone()))?;
            }
            let rest = sizes.extents[index].clone() - end.clone();
            borders.push((index, inner.with(index, 0.into(), start.clone())));
            borders.push((index, inner.with(index, end.clone(), rest)));
            inner = inner.with(index, start.clone(), end - start);
        }
        borders.retain(|(_, border)| !border.is_empty());
        Ok((inner, borders))
    }

    /// One if no symbol is huge and the conditions that cut no loop hold, and zero if not.
    fn exists(&self, sizes: &mut Sizes) -> Result<Quantity> {
        let (builder, mut tests) = (sizes.builder, Vec::new());
        for &symbol in &sizes.symbols.values {
            let shifted = builder.apply_with(ScalarOp::AddI, symbol, LARGEST)?;
            tests.push(builder.compare_integers(Ule, shifted, builder.index(2 * LARGEST)?)?);
        }
        if tests.is_empty() && self.others.is_empty() {
            return Ok(1.into());
        }
        let (zero, mut exists) = (builder.index(0)?, builder.index(1)?);
        for condition in &self.others {
            let least = sizes.symbols.compute(&builder, condition)?;
            tests.push(builder.compare_integers(Sge, least, zero)?);
        }
        for test in tests {
            exists = builder.apply(ScalarOp::Select, &[test, exists, zero])?;
        }
        Ok(sizes.symbols.size(Size::Dynamic(exists)))
    }
}
