//! linalg gives its points no order and its loops fixed extents. An index that needs more becomes a
//! loop around the generics. Inside, it is *fixed*: a scalar, like a size.

use super::access::Place;
use super::bind::Planner;
use super::body_builder::Scalar;
use super::stage::Stage;
use super::triangle::Tie;
use super::{PlannedOp, Repeat};
use crate::error::Result;
use crate::formula::*;
use crate::quantity::Quantity;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub struct Scope {
    /// The value of each fixed index: one, or any number for `..`.
    pub fixed: BTreeMap<IndexId, Vec<Quantity>>,
    /// The rounds of the open loops, none of which is zero here.
    pub rounds: Vec<Quantity>,
    /// The extent of each dependent index.
    pub lengths: BTreeMap<IndexId, Quantity>,
    /// The dependent indices that are not just their own loops.
    pub ties: BTreeMap<IndexId, Tie>,
    /// The computed subscripts that are known to be in range.
    pub inside: BTreeSet<NodeId>,
    /// The parts of subscripts that have been computed.
    pub scalars: BTreeMap<NodeId, Quantity>,
    /// The reductions that have been computed, each with a place for each accumulator.
    pub hoisted: BTreeMap<NodeId, Vec<Place>>,
}

pub type Rounds<'r, 'a> = &'r mut dyn FnMut(&mut Planner<'a>) -> Result<()>;

impl<'a> Planner<'a> {
    pub fn is_fixed(&self, index: IndexId) -> bool {
        self.scope.fixed.contains_key(&index)
    }

    /// Whether `node` has one value throughout the current round.
    pub fn is_settled(&self, node: NodeId) -> bool {
        let node = &self.formula.nodes[node];
        node.accumulators.is_empty() && node.indices.iter().all(|&index| self.is_fixed(index))
    }

    /// The extent of each loop that `index` stands for.
    pub fn extents_of(&self, index: IndexId) -> Vec<Quantity> {
        match self.scope.lengths.get(&index) {
            Some(length) => vec![length.clone()],
            None => self.sizes_of(&self.formula.indices[index].extent),
        }
    }

    /// Plans `body` for each point of the indices `ways`, the first outermost, in a scope of its own.
    pub fn repeat(&mut self, ways: &[(IndexId, Direction)], body: Rounds<'_, 'a>) -> Result<()> {
        let (outer, mut loops) = (self.scope.clone(), Vec::new());
        for &(index, direction) in ways {
            if self.is_fixed(index) {
                continue;
            }
            let mut values = Vec::new();
            for rounds in self.extents_of(index) {
                let counter = self.new_scalar();
                values.push(match direction {
                    Direction::Up => Quantity::scalar(counter),
                    Direction::Down => rounds.clone() - Quantity::scalar(counter) - 1.into(),
                });
                self.scope.rounds.push(rounds.clone());
                loops.push((counter, rounds));
            }
            self.scope.fixed.insert(index, values);
        }
        self.in_loops(loops, body)?;
        self.scope = outer;
        Ok(())
    }

    /// Puts the steps of `body` inside `loops`, each a counter and its rounds.
    fn in_loops(&mut self, loops: Vec<(usize, Quantity)>, body: Rounds<'_, 'a>) -> Result<()> {
        let (first_step, arrays) = (self.plan.steps.len(), self.plan.arrays.len());
        body(self)?;
        for (counter, rounds) in loops.into_iter().rev() {
            let steps = self.plan.steps.split_off(first_step);
            let repeat = Repeat::new(Some(counter), rounds, steps, arrays);
            self.plan.steps.push(PlannedOp::Repeat(repeat));
        }
        Ok(())
    }

    fn new_scalar(&mut self) -> usize {
        self.plan.scalars += 1;
        self.plan.scalars - 1
    }

    /// Computes an index here, outside any generic.
    pub fn let_scalar(
        &mut self,
        compute: impl FnOnce(&mut Stage<'_, 'a>) -> Result<Scalar>,
    ) -> Result<Quantity> {
        let mut stage = Stage::new(self, &[], &[])?;
        let value = compute(&mut stage)?;
        if let Some(known) = stage.body.known_integer(value)
            && !stage.body.can_fail()
        {
            return Ok(known.into());
        }
        let (generic, scalar) = (stage.into_generic(&[value]), self.new_scalar());
        self.plan.steps.push(PlannedOp::Let(scalar, generic));
        Ok(Quantity::scalar(scalar))
    }

    /// The value of a settled node.
    pub fn scalar(&mut self, node: NodeId) -> Result<Quantity> {
        if let Some(known) = self.scope.scalars.get(&node) {
            return Ok(known.clone());
        }
        let value = self.let_scalar(|stage| stage.value(node))?;
        self.scope.scalars.insert(node, value.clone());
        Ok(value)
    }

    /// Computes the reductions under `root` that loops about to open would only repeat or cut up. Those
    /// for which `stays` holds are left. `is_certain` says that `root` is computed if there is any point.
    pub fn hoist_invariants(
        &mut self,
        root: NodeId,
        is_certain: bool,
        stays: &dyn Fn(NodeId) -> bool,
    ) -> Result<()> {
        let (formula, mut seen, mut pending) =
            (self.formula, BTreeSet::new(), vec![(root, is_certain)]);
        while let Some((id, is_certain)) = pending.pop() {
            if !seen.insert((id, is_certain)) {
                continue;
            }
            let node = &formula.nodes[id];
            let has_extent = |index: &IndexId| {
                !formula.indices[*index].is_dependent || self.scope.lengths.contains_key(index)
            };
            match &node.kind {
                NodeKind::Reduce(reduce)
                    if node.accumulators.is_empty()
                        && node.indices.iter().all(has_extent)
                        && (is_certain || !self.can_fail(id))
                        && !stays(id) =>
                {
                    if !self.scope.hoisted.contains_key(&reduce.first_node(id)) {
                        let places = self.reduce_apart(
                            reduce,
                            id,
                            &Vec::from_iter(node.indices.clone()),
                            &[],
                        )?;
                        self.scope.hoisted.insert(reduce.first_node(id), places);
                    }
                }
                &NodeKind::If(condition, then, otherwise) => {
                    pending.extend([(otherwise, false), (then, false), (condition, is_certain)]);
                }
                kind => {
                    let is_certain = is_certain && !matches!(kind, NodeKind::Reduce(_));
                    pending.extend(
                        node.children()
                            .into_iter()
                            .rev()
                            .map(|child| (child, is_certain)),
                    );
                }
            }
        }
        Ok(())
    }
}
