//! The checks in a short round of a loop can cost more than its work.
//!
//! Most compare the counter with a size, and so hold in every round if they hold in the first and the
//! last. Those are made before the loop. If one fails, a plain copy of the loop runs with all its
//! checks, and stops at the same place with the same error. It also runs if a size is zero that excuses
//! one of the other checks, so that the usual copy need not ask.

use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::model::plan::IntegerPredicate::{Eq, Sge, Sle, Ult};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::stock::control::{counts_rounds, is_in_loop};
use opsmith_transforms::stock::ops::{integer, is_outside, ops_named};
use rustc_hash::FxHashSet;

pub fn check_ahead(module: &Builder) -> Result<()> {
    let mut loops = ops_named(module, "scf.for")?;
    loops.retain(|&op| !is_in_loop(op));
    for op in loops {
        let mut nest = LoopNest {
            whole: op,
            invariant: FxHashSet::default(),
        };
        let (mut checks, mut excused) = (Vec::new(), Vec::new());
        for inner in op.walk() {
            nest.note(inner);
            if inner.name() == "cf.assert" && nest.can_check_ahead(inner) {
                checks.push(inner);
            } else if inner.name() == "cf.assert" && nest.excuse(inner).is_some() {
                excused.push(inner);
            }
        }
        if !checks.is_empty() {
            nest.split(&module.at(op), &checks, &excused)?;
        }
    }
    Ok(())
}

struct LoopNest<'f> {
    whole: Op<'f>,
    /// The values inside it that could as well be computed before it.
    invariant: FxHashSet<Value<'f>>,
}

/// Whether `op` has a result for any operands, and no effect.
fn cannot_fail(op: Op) -> bool {
    match op.scalar() {
        Some(scalar) => matches!(
            scalar,
            Constant
                | AddI
                | SubI
                | MulI
                | AndI
                | OrI
                | XorI
                | CmpI
                | Select
                | MinSI
                | MaxSI
                | IndexCast
                | ExtSI
        ),
        None => op.name() == "memref.dim" && op.operands()[1].as_integer().is_some(),
    }
}

impl<'f> LoopNest<'f> {
    fn note(&mut self, op: Op<'f>) {
        if cannot_fail(op)
            && op
                .operands()
                .into_iter()
                .all(|value| self.is_invariant(value))
        {
            self.invariant.extend(op.results());
        }
    }

    fn is_invariant(&self, value: Value<'f>) -> bool {
        self.invariant.contains(&value) || is_outside(value, self.whole)
    }

    /// The ops around `check`, up to the whole.
    fn holders(&self, check: Op<'f>) -> impl Iterator<Item = Op<'f>> {
        let outside = self.whole.parent();
        check
            .ancestors()
            .skip(1)
            .take_while(move |&op| Some(op) != outside)
    }

    fn can_check_ahead(&self, check: Op<'f>) -> bool {
        let counts = |op: Op<'f>| counts_rounds(op) && self.is_invariant(op.operands()[1]);
        let condition = check.operands()[0];
        condition.as_integer().is_none()
            && self.holders(check).all(counts)
            && (self.is_invariant(condition) || self.limit(condition).is_some())
    }

    /// The test for an empty size, if `check` passes whenever that holds.
    fn excuse(&self, check: Op<'f>) -> Option<Value<'f>> {
        let either = check.operand(0)?.definition()?;
        let excuse = either.operand(1).filter(|&it| self.is_invariant(it))?;
        let test = excuse.definition()?;
        let is_empty = test.scalar() == Some(CmpI)
            && test.attribute("predicate")?.as_integer() == Some(Eq as i64)
            && test.operand(1)?.as_integer() == Some(0);
        (either.scalar() == Some(OrI) && is_empty).then_some(excuse)
    }

    /// The size, if `condition` says that a shifted counter is below it, or else something invariant.
    fn limit(&self, condition: Value<'f>) -> Option<Value<'f>> {
        let op = condition.definition()?;
        let (left, right) = (
            op.operand(0)?,
            op.operand(1).filter(|&it| self.is_invariant(it))?,
        );
        match op.scalar()? {
            OrI => self.limit(left),
            CmpI if op.attribute("predicate")?.as_integer() == Some(Ult as i64) => {
                self.is_shifted_counter(left).then_some(right)
            }
            _ => None,
        }
    }

    /// Whether `value` moves by one in each round of one loop. It then cannot leave a range and come back.
    fn is_shifted_counter(&self, mut value: Value<'f>) -> bool {
        while let Some(op) = value.definition() {
            let mut moving = op
                .operands()
                .into_iter()
                .filter(|&it| !self.is_invariant(it));
            let is_wide = op
                .result()
                .is_ok_and(|it| it.type_ref().element().is_none_or(|of| of.bytes() >= 8));
            match (op.scalar(), moving.next(), moving.next()) {
                (Some(AddI | SubI | IndexCast | ExtSI), Some(only), None) if is_wide => {
                    value = only
                }
                _ => return false,
            }
        }
        let holder = value.block().and_then(|block| block.parent());
        value.position() == 0 && holder.is_some_and(|holder| holder.name() == "scf.for")
    }

    /// Computes `value` before the loops, in the round that `mapping` gives the counters of.
    fn compute(
        &self,
        builder: &Builder<'f>,
        value: Value<'f>,
        mapping: &mut Mapping<'f>,
    ) -> Result<Value<'f>> {
        let is_missing = |value: Value<'f>, mapping: &Mapping<'f>| {
            !is_outside(value, self.whole) && !mapping.contains_key(&value)
        };
        let mut pending = Vec::from_iter(value.definition().filter(|_| is_missing(value, mapping)));
        while let Some(&op) = pending.last() {
            let missing = op
                .operands()
                .into_iter()
                .find(|&it| is_missing(it, mapping));
            match missing.and_then(Value::definition) {
                Some(source) => pending.push(source),
                None => {
                    builder.copy(op, mapping)?;
                    pending.pop();
                }
            }
        }
        Ok(mapping.get(&value).copied().unwrap_or(value))
    }

    fn split(&self, builder: &Builder<'f>, checks: &[Op<'f>], excused: &[Op<'f>]) -> Result<()> {
        let (mut all_hold, zero) = (builder.truth(true)?, builder.index(0)?);
        let (mut first, mut last, mut seen) =
            (Mapping::default(), Mapping::default(), FxHashSet::default());
        for &check in checks
            .iter()
            .filter(|check| seen.insert((check.operands()[0], check.parent())))
        {
            let (condition, mut is_skipped) = (check.operands()[0], builder.truth(false)?);
            for holder in self.holders(check) {
                let rounds = self.compute(builder, holder.operands()[1], &mut first)?;
                is_skipped = builder.apply(
                    OrI,
                    &[is_skipped, builder.compare_integers(Sle, rounds, zero)?],
                )?;
                if let Some(counter) = holder.body(0).and_then(|body| body.arguments().next()) {
                    first.insert(counter, zero);
                    last.insert(counter, builder.apply_with(SubI, rounds, 1)?);
                }
            }
            let ends = [
                self.compute(builder, condition, &mut first)?,
                self.compute(builder, condition, &mut last)?,
            ];
            let mut holds = builder.apply(AndI, &ends)?;
            if let Some(limit) = self.limit(condition) {
                let limit = self.compute(builder, limit, &mut first)?;
                let is_size =
                    builder.compare_integers(Sge, limit, integer(builder, 0, limit.type_ref())?)?;
                holds = builder.apply(AndI, &[holds, is_size])?;
            }
            all_hold =
                builder.apply(AndI, &[all_hold, builder.apply(OrI, &[holds, is_skipped])?])?;
        }
        for excuse in excused.iter().filter_map(|&check| self.excuse(check)) {
            let is_empty = self.compute(builder, excuse, &mut first)?;
            all_hold = builder.apply(Select, &[is_empty, builder.truth(false)?, all_hold])?;
        }
        let [checks, excused] = [checks, excused].map(FxHashSet::from_iter);
        let types = Vec::from_iter(self.whole.results().map(Value::type_ref));
        let results = builder.if_else(all_hold, &types, |builder, holds| {
            let copy = builder.copy(self.whole, &mut Mapping::default())?;
            for (old, new) in self.whole.walk().into_iter().zip(copy.walk()) {
                if holds && checks.contains(&old) {
                    builder.erase(new)?;
                } else if holds
                    && excused.contains(&old)
                    && let Some(either) = new.operands()[0].definition()
                {
                    builder.set_operand(new, 0, either.operands()[0])?;
                } else if !holds && (new == copy || new.name() == "linalg.generic") {
                    builder.set_attribute(new, IN_ORDER, builder.unit_attribute())?;
                }
            }
            Ok(copy.results().collect())
        })?;
        builder.replace(self.whole, &results)
    }
}
