//! Pairs the `cf.assert`s of the IR with those of the plan. Any other would be lost with its op.

use super::{Goal, Search, State};
use crate::ir::{Block, Op, Value};
use crate::recognize::terms::{IrPoint, PlanPoint, Seen, Wanted};
use opsmith_model::plan::{self, InstructionKind};
use std::rc::Rc;

/// The condition that is asserted, then that of each branch around it, with the value it must have.
type Check<T> = Vec<(T, bool)>;

fn inside<T: Copy>(mut checks: Vec<Check<T>>, condition: T, side: bool) -> Vec<Check<T>> {
    for check in &mut checks {
        check.push((condition, side));
    }
    checks
}

fn wanted_checks(body: &plan::Body, block: &plan::Block) -> Vec<Check<usize>> {
    let of = |&slot: &usize| match (
        &body.instructions[slot].kind,
        &body.instructions[slot].operands[..],
    ) {
        (InstructionKind::Assert(_), &[condition]) => vec![vec![(condition, true)]],
        (InstructionKind::If(then, otherwise), &[condition]) => [(then, true), (otherwise, false)]
            .into_iter()
            .flat_map(|(block, side)| inside(wanted_checks(body, block), condition, side))
            .collect(),
        _ => Vec::new(),
    };
    block.order.iter().flat_map(of).collect()
}

fn seen_checks<'f>(block: Block<'f>) -> Vec<Check<Value<'f>>> {
    let of = |op: Op<'f>| match (op.name(), op.operand(0)) {
        ("cf.assert", Some(condition)) => vec![vec![(condition, true)]],
        ("scf.if", Some(condition)) => op
            .blocks()
            .zip([true, false])
            .flat_map(|(block, side)| inside(seen_checks(block), condition, side))
            .collect(),
        _ => Vec::new(),
    };
    block.ops().flat_map(of).collect()
}

impl<'p> Search<'p> {
    /// What must hold for the checks of `point` to be those of `stage`, if they can be.
    pub(super) fn pair_checks<'f>(
        &self,
        state: &mut State<'f>,
        stage: &Rc<PlanPoint<'p>>,
        point: &Rc<IrPoint<'f>>,
    ) -> Vec<Goal<'p, 'f>> {
        if !self.is_exact || state.checked.contains(&point.generic.op) {
            return Vec::new();
        }
        let body = &stage.generic.body;
        let wanted = wanted_checks(body, &body.block);
        let seen = seen_checks(point.generic.body);
        let is_alike = |(wanted, seen): (&Check<usize>, &Check<Value>)| {
            wanted.iter().map(|it| it.1).eq(seen.iter().map(|it| it.1))
        };
        if wanted.len() != seen.len() || !wanted.iter().zip(&seen).all(is_alike) {
            return Vec::new();
        }
        state.checked.push(point.generic.op);
        let goal = |((slot, _), (value, _))| {
            let wanted = Wanted::slot(self.plan, stage, slot);
            (wanted, Seen::scalar(value, Some(point)))
        };
        std::iter::zip(wanted.concat(), seen.concat())
            .map(goal)
            .collect()
    }

    pub(super) fn checks_are_paired(&self, state: &State) -> bool {
        let has_none = |op: Op| op.blocks().all(|block| seen_checks(block).is_empty());
        !self.is_exact
            || state
                .ops
                .iter()
                .all(|op| state.checked.contains(op) || has_none(*op))
    }
}
