//! Runs both sides of each branch and merges what they give. Loops are unrolled.

use super::{Array, Machine, entry, meaningless, unsupported};
use opsmith_builder::ir::Block;
use opsmith_builder::model::logic::{Sign, Term};
use opsmith_builder::model::meaning::Scalar;
use opsmith_builder::{Op, Result};
use opsmith_transforms::stock::ops::{callee, integer_list};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// How deep calls and regions may nest, so that a recursion ends.
const DEEPEST: usize = 64;

/// Some values, and whether they are the ones.
type Case<'l> = (Term<'l>, Vec<Array<'l>>);

fn merge<'l>(old: Option<Case<'l>>, (test, values): Case<'l>) -> Result<Case<'l>> {
    let Some((other, others)) = old else {
        return Ok((test, values));
    };
    let merged = values
        .iter()
        .zip(&others)
        .map(|(own, other)| own.or_else(test, other));
    Ok((test | other, merged.collect::<Result<_>>()?))
}

/// The blocks that `entry` leads to. Each comes before those that it branches to, except at the end of a loop.
fn ordered(entry: Block<'_>) -> Vec<Block<'_>> {
    let (mut seen, mut order, mut pending) =
        (FxHashSet::default(), Vec::new(), vec![(entry, false)]);
    while let Some((block, is_done)) = pending.pop() {
        if is_done {
            order.push(block);
        } else if seen.insert(block) {
            pending.push((block, true));
            pending.extend(
                block
                    .last()
                    .into_iter()
                    .flat_map(Op::successors)
                    .map(|it| (it, false)),
            );
        }
    }
    order.reverse();
    order
}

impl<'l, 'f> Machine<'l, 'f> {
    /// What the region that starts with `entry` gives.
    pub(super) fn region(
        &mut self,
        entry: Block<'f>,
        arguments: Vec<Array<'l>>,
    ) -> Result<Vec<Array<'l>>> {
        if self.depth == DEEPEST {
            return unsupported(format!("calls and regions nest more than {DEEPEST} deep"));
        }
        self.depth += 1;
        let results = match entry.next() {
            Some(_) => self.graph(entry, arguments)?,
            None => self
                .block(entry, arguments)
                .and_then(|end| self.operands(end))?,
        };
        self.depth -= 1;
        Ok(results)
    }

    fn graph(&mut self, entry: Block<'f>, arguments: Vec<Array<'l>>) -> Result<Vec<Array<'l>>> {
        let (outer, order, mut returned) = (self.reach, ordered(entry), None);
        let ranks = FxHashMap::from_iter(order.iter().copied().zip(0..));
        let mut pending = BTreeMap::from([(0, (outer, arguments))]);
        while let Some((rank, (reach, arguments))) = pending.pop_first() {
            self.reach = reach;
            let end = self.block(order[rank], arguments)?;
            let operands = self.operands(end)?;
            let tests = match end.name() {
                "func.return" | "scf.yield" => {
                    returned = Some(merge(returned, (reach, operands))?);
                    continue;
                }
                "ub.unreachable" => {
                    self.fault(end, "is reached", reach);
                    continue;
                }
                "cf.br" => vec![self.logic.truth(true)],
                "cf.cond_br" => self.cases(end, &operands[0], &[0]),
                "cf.switch" => self.cases(end, &operands[0], &integer_list(end, "case_values")),
                _ => return meaningless(end),
            };
            if tests.len() != end.successors().count() {
                return meaningless(end);
            }
            let mut passed = operands
                .into_iter()
                .skip(usize::from(end.name() != "cf.br"));
            for (target, test) in end.successors().zip(tests) {
                let (arguments, to) = (
                    Vec::from_iter(passed.by_ref().take(target.arguments().len())),
                    ranks[&target],
                );
                if test.as_truth() == Some(false) {
                    continue;
                } else if to <= rank && !(pending.is_empty() && test.as_truth() == Some(true)) {
                    return unsupported("the end of a loop depends on the arguments");
                }
                let merged = merge(pending.remove(&to), (reach & test, arguments))?;
                pending.insert(to, merged);
            }
        }
        self.reach = outer;
        returned.map_or_else(|| unsupported("a region never returns"), |it| Ok(it.1))
    }

    /// Whether `selector` is none of `numbers`, and then whether it is each.
    fn cases(&mut self, op: Op, selector: &Array<'l>, numbers: &[i64]) -> Vec<Term<'l>> {
        let Scalar { value, poison, .. } = selector.only();
        self.fault(op, "branches on poison", poison);
        let mut tests = Vec::from_iter(numbers.iter().map(|&number| value.is(number.into())));
        tests.insert(0, !self.logic.any(tests.iter().copied()));
        tests
    }

    pub(super) fn control(&mut self, op: Op<'f>) -> Result<Vec<Array<'l>>> {
        let operands = self.operands(op)?;
        match (op.name(), op.body(0), op.body(1)) {
            ("cf.assert", ..) => {
                let fails = self.cases(op, &operands[0], &[0])[1];
                self.fault(op, "fails", fails);
                Ok(Vec::new())
            }
            ("func.call", ..) => {
                let (body, outer) = (
                    entry(self.module, &callee(op).unwrap_or_default())?,
                    std::mem::take(&mut self.values),
                );
                let results = self.region(body, operands);
                self.values = outer;
                results
            }
            ("scf.if", ..) => self.branches(op, &operands[0], &[0]),
            ("scf.index_switch", ..) => self.branches(op, &operands[0], &integer_list(op, "cases")),
            ("scf.execute_region", Some(body), _) => self.region(body, Vec::new()),
            ("scf.for", Some(body), _) => self.counted_loop(op, body, operands),
            ("scf.while", Some(before), Some(after)) => {
                let mut carried = operands;
                loop {
                    carried = self.region(before, carried)?;
                    if carried.remove(0).known()? == 0 {
                        return Ok(carried);
                    }
                    carried = self.region(after, carried)?;
                }
            }
            _ => meaningless(op),
        }
    }

    fn branches(
        &mut self,
        op: Op<'f>,
        selector: &Array<'l>,
        numbers: &[i64],
    ) -> Result<Vec<Array<'l>>> {
        let (outer, mut merged) = (self.reach, None);
        for (region, test) in self.cases(op, selector, numbers).into_iter().enumerate() {
            if let Some(body) = op.body(region).filter(|_| test.as_truth() != Some(false)) {
                self.reach = outer & test;
                merged = Some(merge(merged, (test, self.region(body, Vec::new())?))?);
            }
        }
        self.reach = outer;
        Ok(merged.map_or(Vec::new(), |it| it.1))
    }

    fn counted_loop(
        &mut self,
        op: Op<'f>,
        body: Block<'f>,
        mut operands: Vec<Array<'l>>,
    ) -> Result<Vec<Array<'l>>> {
        let mut carried = operands.split_off(3);
        operands
            .iter()
            .try_for_each(|bound| bound.known().map(drop))?;
        let [start, end, step] = [0, 1, 2].map(|position| operands[position].only().value);
        let sign = if op.attribute("unsignedCmp").is_some() {
            Sign::Unsigned
        } else {
            Sign::Signed
        };
        if step.like(0).less(step, sign).as_truth() != Some(true) {
            return unsupported("the step of a loop is not positive");
        }
        let mut next = Some(start);
        while let Some(index) = next.filter(|index| index.less(end, sign).as_truth() == Some(true))
        {
            carried.insert(0, Array::scalar(Scalar::new(index)));
            carried = self.region(body, carried)?;
            next =
                Some(index + step).filter(|&next| index.less(next, sign).as_truth() == Some(true));
        }
        Ok(carried)
    }
}
