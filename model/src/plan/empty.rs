//! A statement with no points must not fail, and nor must the terms of an empty reduction. But a part
//! that does not use some index is computed apart from it: before the generic, or as a slice that lacks
//! that dimension. If such a part can fail, the steps run only if that index has values.

use super::bind::Planner;
use super::{PlannedOp, Repeat, repeat::Rounds};
use crate::error::Result;
use crate::formula::IndexId;
use crate::quantity::{Operator::Min, Quantity};

/// Something that can fail, or be out of range, whenever none of these extents is zero.
pub struct Risk(Vec<Quantity>);

impl<'a> Planner<'a> {
    /// Notes a risk in the current round, for each point of `extents`.
    pub fn note_risk(&mut self, extents: impl IntoIterator<Item = Quantity>) {
        let rounds = self.scope.rounds.iter().cloned();
        self.risks.push(Risk(rounds.chain(extents).collect()));
    }

    /// Plans `body`, which changes nothing if one of `indices` has no values, so that it cannot fail then.
    pub fn unless_empty(&mut self, indices: &[IndexId], body: Rounds<'_, 'a>) -> Result<()> {
        let open = indices.iter().filter(|&&index| !self.is_fixed(index));
        let mut extents = Vec::from_iter(open.flat_map(|&index| self.extents_of(index)));
        let (outer, first_risk) = (self.scope.clone(), self.risks.len());
        let (first_step, arrays) = (self.plan.steps.len(), self.plan.arrays.len());
        body(self)?;
        let risks = &mut self.risks[first_risk..];
        extents.retain(|extent| {
            extent.as_constant() <= Some(0) && risks.iter().any(|risk| !risk.0.contains(extent))
        });
        // Rules and fusion need plain generics more than an empty statement needs this.
        let is_plain = outer.fixed.is_empty()
            && outer.lengths.is_empty()
            && (self.plan.steps[first_step..].iter()).all(PlannedOp::is_structured);
        if extents.is_empty() || is_plain {
            return Ok(());
        }
        for risk in risks {
            risk.0.extend(extents.iter().cloned());
        }
        let least = |rounds: Quantity, extent| rounds.apply(Min, extent);
        let rounds = extents.into_iter().fold(1.into(), least);
        let steps = self.plan.steps.split_off(first_step);
        let once = Repeat::new(None, rounds, steps, arrays);
        self.plan.steps.push(PlannedOp::Repeat(once));
        self.scope = outer;
        Ok(())
    }
}
