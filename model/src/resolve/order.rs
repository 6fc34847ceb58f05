//! A statement may read the elements of its target that it has already written. This finds an order
//! of its indices, each up or down, in which every such read comes after the write.
//!
//! The element that a read names is written at some other point. Along each index, the *lag* is how
//! far that point is behind the one that reads. An index can be outermost if no lag along it is
//! negative, and it settles each read whose lag is positive. The other reads wait for the next index.

use super::Resolver;
use crate::error::Result;
use crate::formula::*;
use crate::quantity::Quantity;
use crate::{Constant, Error, Function, Origin};
use std::collections::{BTreeMap, BTreeSet};

/// The most steps back that are worth keeping in accumulators.
const FARTHEST_RECENT: i128 = 4;

/// What the ranges and the branches around a read say of its indices.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Facts {
    not_negative: BTreeSet<Quantity>,
    not_zero: BTreeSet<Quantity>,
    is_in_reduction: bool,
}

/// A read of the target at another element than the one that is written.
struct Dependence {
    node: NodeId,
    origin: Origin,
    /// For each index that has a dimension to itself, unless the subscript there comes from data.
    lags: BTreeMap<IndexId, Quantity>,
    facts: Facts,
}

impl Facts {
    fn prove_not_negative(&self, quantity: &Quantity) -> bool {
        let mut facts = self.not_negative.iter();
        Quantity::default().is_at_most(quantity)
            || facts.any(|first| {
                let mut others = self.not_negative.iter();
                first.is_at_most(quantity)
                    || others.any(|second| (first.clone() + second.clone()).is_at_most(quantity))
            })
    }

    fn prove_positive(&self, quantity: &Quantity) -> bool {
        let is_nonzero =
            self.not_zero.contains(quantity) || self.not_zero.contains(&-quantity.clone());
        self.prove_not_negative(&(quantity.clone() - 1.into()))
            || is_nonzero && self.prove_not_negative(quantity)
    }

    /// Adds what follows if `condition` has the value `holds`.
    fn assume(&mut self, formula: &Formula, condition: NodeId, holds: bool) {
        use Function::{And, Eq, Ge, Gt, Le, Lt, Ne, Not, Or};
        let is = |node: NodeId, truth: bool| matches!(formula.nodes[node].kind, NodeKind::Literal(value) if value == Constant::Integer(truth.into()));
        match &formula.nodes[condition].kind {
            // These are `a && b` where it holds, and `a || b` where it does not.
            &NodeKind::If(left, then, otherwise)
                if is(if holds { otherwise } else { then }, !holds) =>
            {
                self.assume(formula, left, holds);
                self.assume(formula, if holds { then } else { otherwise }, holds);
            }
            NodeKind::Apply(Operator::Fixed(function), parts) => match (function, &parts[..]) {
                (Not, &[inner]) => self.assume(formula, inner, !holds),
                (And, &[left, right]) if is(left, true) => self.assume(formula, right, holds),
                (And | Or, &[left, right]) if holds == (*function == And) => {
                    self.assume(formula, left, holds);
                    self.assume(formula, right, holds);
                }
                (Eq | Ne | Lt | Le | Gt | Ge, &[left, right]) => {
                    let (Some(left), Some(right)) =
                        (formula.as_quantity(left), formula.as_quantity(right))
                    else {
                        return;
                    };
                    let gap = right - left;
                    match (function, holds) {
                        (Lt, true) | (Ge, false) => self.not_negative.extend([gap - 1.into()]),
                        (Le, true) | (Gt, false) => self.not_negative.extend([gap]),
                        (Gt, true) | (Le, false) => self.not_negative.extend([-gap - 1.into()]),
                        (Ge, true) | (Lt, false) => self.not_negative.extend([-gap]),
                        (Eq, true) | (Ne, false) => self.not_negative.extend([gap.clone(), -gap]),
                        _ => self.not_zero.extend([gap]),
                    }
                }
                _ => {}
            },
            _ => {}
        }
    }
}

impl Dependence {
    fn lag(&self, (index, direction): (IndexId, Direction)) -> Option<Quantity> {
        let lag = self.lags.get(&index)?.clone();
        Some(if direction == Direction::Up {
            lag
        } else {
            -lag
        })
    }

    fn allows(&self, way: (IndexId, Direction)) -> bool {
        self.lag(way)
            .is_some_and(|lag| self.facts.prove_not_negative(&lag))
    }

    /// A lag that only sizes and attributes give, as in `y[[i - delay]]`, must then be positive.
    fn is_settled_by(&self, way: (IndexId, Direction)) -> bool {
        let is_fixed = |lag: &Quantity| lag.indices().is_empty() && lag.as_constant().is_none();
        self.lag(way)
            .is_some_and(|lag| self.facts.prove_positive(&lag) || is_fixed(&lag))
    }

    /// How many steps back it looks, if that is all that it does.
    fn distance(&self, assignment: &Assignment, index: IndexId) -> Option<usize> {
        let is_level = |other: &IndexId| *other == index || self.lags.get(other) == Some(&0.into());
        let distance = self.lags.get(&index)?.as_constant()?;
        let is_recent = (1..=FARTHEST_RECENT).contains(&distance) && !self.facts.is_in_reduction;
        (is_recent && assignment.indices.iter().all(is_level)).then_some(distance as usize)
    }
}

impl Resolver<'_> {
    /// Gives `assignment` its order. Returns whether it reads what the element `place` held before,
    /// other than as a compound assignment does.
    pub(super) fn order(&mut self, assignment: &mut Assignment, place: NodeId) -> Result<bool> {
        let (mut waiting, mut reads_old) = (Vec::new(), false);
        for (node, read, facts) in self.reads_of_target(assignment) {
            if node == place {
                continue;
            }
            if self.is_same_element(assignment, &read) {
                // From here on, the plan can tell the two by their subscripts.
                if let NodeKind::Read(read) = &mut self.formula.nodes[node].kind {
                    for (read, written) in read.subscripts.iter_mut().zip(&assignment.subscripts) {
                        if read.node().is_some() && written.node().is_some() {
                            *read = written.clone();
                        }
                    }
                }
                reads_old = true;
            } else if let Some(lags) = self.lags(assignment, &read, &facts)
                // With no lag at all, only the point that reads the element could write it.
                && assignment.indices.iter().any(|index| lags.get(index) != Some(&0.into()))
            {
                waiting.push(Dependence {
                    node,
                    origin: read.origins[0],
                    lags,
                    facts,
                });
            }
        }
        let mut free = assignment.indices.clone();
        free.retain(|&index| matches!(self.formula.indices[index].extent, Dimension::Size(_)));
        while !waiting.is_empty() {
            let all = Vec::from_iter(&waiting);
            let Some(way) = next_way(&all, &free) else {
                return Err(self.conflict(assignment, &waiting, &free));
            };
            free.retain(|&index| index != way.0);
            assignment.order.loops.push(way);
            let settled = Vec::from_iter(waiting.extract_if(.., |each| each.is_settled_by(way)));
            for dependence in &settled {
                self.require_lag(assignment, dependence, way)?;
            }
            let recent = settled
                .iter()
                .map(|each| Some((each.node, each.distance(assignment, way.0)?)));
            assignment.order.recent = recent.collect::<Option<_>>().unwrap_or_default();
        }
        Ok(reads_old)
    }

    /// Each read of the target, once for each set of facts under which it runs.
    fn reads_of_target(&self, assignment: &Assignment) -> Vec<(NodeId, Read, Facts)> {
        let (formula, mut found) = (&self.formula, Vec::new());
        let mut leading = BTreeSet::from_iter(
            formula
                .reads_of(assignment, assignment.target)
                .iter()
                .map(|(node, _)| *node),
        );
        let Some(&first) = leading.first() else {
            return found;
        };
        for node in first..formula.nodes.len() {
            if formula.nodes[node]
                .children()
                .iter()
                .any(|child| leading.contains(child))
            {
                leading.insert(node);
            }
        }
        let mut outermost = Facts::default();
        outermost
            .not_negative
            .extend(self.ranges(&assignment.indices));
        let mut pending = Vec::from_iter(
            assignment
                .roots()
                .into_iter()
                .map(|root| (root, outermost.clone())),
        );
        let mut seen = BTreeSet::new();
        while let Some((node, mut facts)) = pending.pop() {
            if !leading.contains(&node) || !seen.insert((node, facts.clone())) {
                continue;
            }
            let mut children = formula.nodes[node].children();
            match &formula.nodes[node].kind {
                NodeKind::Read(read) if read.tensor == assignment.target => {
                    found.push((node, read.clone(), facts.clone()))
                }
                &NodeKind::If(condition, then, otherwise) => {
                    for (branch, holds) in [(otherwise, false), (then, true)] {
                        let mut facts = facts.clone();
                        facts.assume(formula, condition, holds);
                        pending.push((branch, facts));
                    }
                    children = vec![condition];
                }
                NodeKind::Reduce(reduce) => {
                    facts.is_in_reduction = true;
                    // Its ranges and its starts are computed even if it is empty.
                    let mut before =
                        Vec::from_iter(reduce.lengths.iter().map(|&(_, length)| length));
                    children = vec![reduce.body];
                    if let Combiner::Fold(parts, _) = &reduce.combiner {
                        before.extend(parts.iter().map(|[start, _]| start));
                        children = parts.iter().map(|&[_, next]| next).collect();
                    }
                    pending.extend(before.into_iter().map(|node| (node, facts.clone())));
                    facts.not_negative.extend(self.ranges(&reduce.indices));
                    for &(index, length) in &reduce.lengths {
                        let left = |length| length - Quantity::index(index) - 1.into();
                        facts
                            .not_negative
                            .extend(formula.as_quantity(length).map(left));
                    }
                }
                _ => {}
            }
            pending.extend(
                children
                    .into_iter()
                    .rev()
                    .map(|child| (child, facts.clone())),
            );
        }
        found
    }

    /// How many steps each of `indices` has left, if its extent says.
    fn ranges(&self, indices: &[IndexId]) -> Vec<Quantity> {
        let mut left = Vec::new();
        for &index in indices {
            if let Index {
                extent: Dimension::Size(extent),
                is_dependent: false,
                ..
            } = &self.formula.indices[index]
            {
                left.push(extent.clone() - Quantity::index(index) - 1.into());
            }
        }
        left
    }

    fn is_same_element(&self, assignment: &Assignment, read: &Read) -> bool {
        let shape = &self.formula.tensors[assignment.target].shape;
        let mut axes = read
            .subscripts
            .chunks(1)
            .zip(assignment.subscripts.chunks(1))
            .zip(shape);
        axes.all(|((read, written), size)| {
            let is_only = *size == Dimension::Size(1.into())
                && self.formula.symbolic(&read[0]) == Some(0.into());
            is_only || self.formula.are_alike(read, written)
        })
    }

    /// `subscript` as a quantity. At a border, that needs `facts` to keep it inside its dimension.
    fn position(&self, subscript: &Subscript, facts: &Facts) -> Option<Quantity> {
        let Some((position, size)) = subscript.node().and_then(|node| self.unbordered.get(&node))
        else {
            return self.formula.symbolic(subscript);
        };
        let position = self.formula.as_quantity(*position)?;
        let is_inside = facts.prove_positive(&(position.clone() + 1.into()))
            && facts.prove_positive(&(size.clone() - position.clone()));
        is_inside.then_some(position)
    }

    /// `None` if the statement never writes the element that `read` names.
    fn lags(
        &self,
        assignment: &Assignment,
        read: &Read,
        facts: &Facts,
    ) -> Option<BTreeMap<IndexId, Quantity>> {
        let mut lags = BTreeMap::new();
        for (written, read) in assignment.subscripts.iter().zip(&read.subscripts) {
            let (Some(written), Some(read)) =
                (self.formula.symbolic(written), self.position(read, facts))
            else {
                continue;
            };
            let (gap, line) = (written.clone() - read, written.as_line());
            match (line, gap.as_constant()) {
                (None, Some(gap)) if gap != 0 && written.indices().is_empty() => return None,
                (Some((_, step, _)), Some(gap)) if gap % step != 0 => return None,
                (Some((index, step, _)), _) => {
                    lags.entry(index).or_insert(gap * step.signum().into());
                }
                (None, _) => {}
            }
        }
        Some(lags)
    }

    fn require_lag(
        &mut self,
        assignment: &Assignment,
        read: &Dependence,
        way: (IndexId, Direction),
    ) -> Result<()> {
        let Some(lag) = read.lag(way).filter(|lag| !read.facts.prove_positive(lag)) else {
            return Ok(());
        };
        let (name, text) = (
            &self.formula.tensors[assignment.target].name,
            self.show(&lag),
        );
        let message = format!("`{name}` is read `{text}` steps back, which must be at least one");
        let requirement = Requirement::new(1.into(), Relation::AtMost, lag, message);
        self.require(
            requirement,
            &assignment.indices.iter().copied().collect(),
            read.origin,
        )
    }

    /// Blames one read that no order suits, or else two that no order suits together.
    fn conflict(&self, assignment: &Assignment, waiting: &[Dependence], free: &[IndexId]) -> Error {
        let name = &self.formula.tensors[assignment.target].name;
        if let Some(read) = waiting
            .iter()
            .find(|&read| !can_order(vec![read], free.to_vec()))
        {
            let message = format!(
                "this may read an element of `{name}` that is not written yet, in any order of the indices; a recurrence reads only earlier elements, as in `{name}.get([i - 1])`"
            );
            return Error {
                origin: read.origin,
                message,
                other: None,
            };
        }
        let pairs = waiting
            .iter()
            .flat_map(|first| waiting.iter().map(move |second| [first, second]));
        let mut clashing = pairs.filter(|pair| !can_order(pair.to_vec(), free.to_vec()));
        let ([first, second], reads, other) = match clashing.next() {
            Some(pair) => (pair, "both this read and another", "the other"),
            None => (
                [&waiting[0], &waiting[waiting.len() - 1]],
                "all of its reads",
                "another",
            ),
        };
        Error {
            origin: first.origin,
            message: format!(
                "no order of the indices writes `{name}` before {reads}; to read the values from before the statement, copy them to a temporary"
            ),
            other: Some((second.origin, format!("this is {other} read of `{name}`"))),
        }
    }
}

/// The first of the `free` indices that can run outside the others, and that some read needs to.
fn next_way(reads: &[&Dependence], free: &[IndexId]) -> Option<(IndexId, Direction)> {
    let mut ways = free
        .iter()
        .flat_map(|&index| [(index, Direction::Up), (index, Direction::Down)]);
    ways.find(|&way| {
        reads.iter().all(|read| read.allows(way))
            && reads.iter().any(|read| read.lag(way) != Some(0.into()))
    })
}

fn can_order(mut reads: Vec<&Dependence>, mut free: Vec<IndexId>) -> bool {
    while let Some(way) = next_way(&reads, &free) {
        reads.retain(|read| !read.is_settled_by(way));
        free.retain(|&index| index != way.0);
    }
    reads.is_empty()
}
