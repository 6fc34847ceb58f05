//! Stages share a load only if its row is one value. So the positions of rows leave the bodies, and each
//! is computed once.

use super::reach::distance;
use crate::kernel::asked_axis;
use crate::scalars::linear::{is_linear, is_word, linear};
use crate::split::sizes::Sizes;
use opsmith_builder::model::Element;
use opsmith_builder::model::ScalarOp::{AddI, MaxSI, MinSI};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashMap;

/// Those of one block.
pub struct Positions<'f> {
    first: Value<'f>,
    /// How many rows the block computes, and how many the image has. The block's all exist.
    count: i128,
    height: Quantity,
    /// The rows at some distance from the first, in each type that is asked for.
    rows: FxHashMap<(i128, Element), Value<'f>>,
    /// The values that are linear in sizes and in the first row, which is the index 0 here.
    numbers: FxHashMap<Value<'f>, Quantity>,
    /// The other ops that have left the bodies.
    others: Vec<Op<'f>>,
}

impl<'f> Positions<'f> {
    pub fn new(first: Value<'f>, count: i128, height: Quantity) -> Self {
        Self {
            first,
            count,
            height,
            rows: FxHashMap::from_iter([((0, Element::Index), first)]),
            numbers: FxHashMap::from_iter([(first, Quantity::index(0))]),
            others: Vec::new(),
        }
    }

    /// The row at `distance` from the first.
    pub fn row(
        &mut self,
        builder: &Builder<'f>,
        distance: i128,
        element: Element,
    ) -> Result<Value<'f>> {
        if let Some(&known) = self.rows.get(&(distance, element)) {
            return Ok(known);
        }
        let row = match element {
            Element::Index => builder.apply_with(AddI, self.first, distance)?,
            _ => builder.index_cast(self.row(builder, distance, Element::Index)?, element)?,
        };
        self.rows.insert((distance, element), row);
        self.numbers
            .insert(row, Quantity::index(0) + distance.into());
        Ok(row)
    }

    fn number(&self, value: Value<'f>, sizes: &mut Sizes<'f>) -> Result<Option<Quantity>> {
        let is_own = value
            .definition()
            .is_some_and(|op| self.others.contains(&op));
        match self
            .numbers
            .get(&value)
            .cloned()
            .or(value.as_integer().map(Quantity::from))
        {
            None if !is_own && is_word(value) => sizes.number(value).map(Some),
            known => Ok(known),
        }
    }

    fn distance(&self, value: Value<'f>) -> Option<i128> {
        distance(self.numbers.get(&value)?, 0)
    }

    /// Whether `value` is a row of the block or before it, which may have been raised to zero.
    fn is_at_most_last(&self, value: Value<'f>) -> bool {
        let is_low = |side: Value<'f>| side.as_integer() == Some(0) || self.is_at_most_last(side);
        match value
            .definition()
            .filter(|op| op.scalar() == Some(MaxSI) && self.others.contains(op))
        {
            Some(op) => op.operands().into_iter().all(is_low),
            None => self.distance(value).is_some_and(|it| it < self.count),
        }
    }

    /// The operand that `op` gives, if it clamps a row that needs no clamp.
    fn unclamped(&self, op: Op<'f>, numbers: &[Option<Quantity>]) -> Option<Value<'f>> {
        let is_idle = |&(row, limit): &(Value<'f>, &Option<Quantity>)| match op.scalar() {
            Some(MaxSI) => *limit == Some(0.into()) && self.distance(row) >= Some(0),
            Some(MinSI) => {
                *limit == Some(self.height.clone() - 1.into()) && self.is_at_most_last(row)
            }
            _ => false,
        };
        let mut pairs = op.operands().into_iter().zip(numbers.iter().rev());
        pairs.find(is_idle).map(|(row, _)| row)
    }

    /// Moves `op` out of `generic` to `builder`, unless its like is there.
    pub fn hoist(
        &mut self,
        builder: &Builder<'f>,
        op: Op<'f>,
        generic: Op<'f>,
        sizes: &mut Sizes<'f>,
    ) -> Result<()> {
        let (result, mut operands) = (op.result()?, Vec::new());
        for operand in op.operands() {
            operands.push(self.number(operand, sizes)?);
        }
        if let Some(row) = self.unclamped(op, &operands) {
            return builder.replace(op, &[row]);
        }
        let operands = Option::<Vec<_>>::from_iter(operands).filter(|_| is_linear(op));
        let number = sizes
            .asked_size(op, generic)?
            .or(operands.and_then(|it| linear(op, &it)));
        self.numbers.extend(number.map(|it| (result, it)));
        if let Some((distance, element)) = self.distance(result).zip(result.type_ref().element()) {
            return builder.replace(op, &[self.row(builder, distance, element)?]);
        }
        for &earlier in &self.others {
            let known = earlier.result()?;
            if earlier.name() == op.name()
                && earlier.operands() == op.operands()
                && (known.type_ref(), known.as_integer())
                    == (result.type_ref(), result.as_integer())
            {
                return builder.replace(op, &[known]);
            }
        }
        self.others.push(op);
        builder.move_here(op)
    }
}

/// Whether `op` may be a part of a clamped position. It cannot fail, so it may leave its branch.
pub fn is_position(op: Op) -> bool {
    let is_simple = matches!(op.scalar(), Some(MinSI | MaxSI))
        || op.results().any(|result| result.as_integer().is_some());
    is_linear(op) || asked_axis(op).is_some() || is_simple && op.results().all(is_word)
}
