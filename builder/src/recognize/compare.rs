//! Compares what a plan wants with what the IR computes, trying each choice in turn.

mod checks;
mod scalar;

use super::terms::{IrPoint, PlanPoint, Seen, Wanted, at, is_plain, loops_at, rounded};
use crate::Generic;
use crate::ir::{Op, Value};
use itertools::Itertools;
use opsmith_model::declaration::Role;
use opsmith_model::plan::{self, Plan};
use opsmith_model::quantity::{Quantity, Variable};
use opsmith_model::{Constant, Declaration, Element};
use scalar::{is_invariant, is_reorderable};
use std::rc::Rc;

/// Commuted operands make the search exponential at worst, so it gives up after this many steps.
const MOST_STEPS: usize = 50_000;

/// A reduction over more loops than this is tried only in the order that it has.
const MOST_REORDERED: usize = 6;

/// What one line of choices has found.
#[derive(Clone, Default)]
pub struct State<'f> {
    /// The value of each operand.
    pub bound: Vec<Option<Value<'f>>>,
    /// The ops that take part, the root first.
    pub ops: Vec<Op<'f>>,
    /// In the loose round: each constant of the plan, what the IR has in its place, and their type.
    pub seen: Vec<(Constant, Constant, Element)>,
    /// Each size of the plan, with the dimensions of the IR, one of which must be shown to equal it.
    pub extents: Vec<(Quantity, Vec<(Value<'f>, usize)>)>,
    /// Each size that the plan uses as a value, and that value in the IR.
    pub sizes: Vec<(Quantity, Value<'f>)>,
    /// The ops whose checks are paired with those of the plan.
    checked: Vec<Op<'f>>,
    /// For each loop variable, whether it is always zero.
    is_unit: Vec<bool>,
    /// The accumulators that are paired: the stage's first variable, its output, and the IR's.
    paired: Vec<(Quantity, usize, usize)>,
}

type Goal<'p, 'f> = (Wanted<'p>, Seen<'f>);

/// The ways to go on: each with its state and the goals that it adds.
type Choices<'p, 'f> = Vec<(State<'f>, Vec<Goal<'p, 'f>>)>;

pub struct Search<'p> {
    pub declaration: &'p Declaration,
    pub plan: &'p Plan,
    pub is_exact: bool,
}

impl<'f> State<'f> {
    fn variable(&mut self, extent: Option<usize>) -> Quantity {
        self.is_unit.push(extent == Some(1));
        Quantity::index(self.is_unit.len() - 1)
    }

    fn plain(&self, subscript: &Quantity) -> Quantity {
        subscript.substitute(|variable| {
            matches!(variable, Variable::Index(index) if self.is_unit[index])
                .then(Quantity::default)
        })
    }

    /// Notes that the IR has the index `found` where the plan has `wanted`.
    fn meet(&mut self, wanted: Option<i128>, found: Option<i128>) {
        if let (Some(wanted), Some(found)) = (wanted, found) {
            let [wanted, found] = [wanted, found].map(Constant::Integer);
            self.seen.push((wanted, found, Element::Index));
        }
    }

    fn involve(&mut self, op: Op<'f>) {
        if !self.ops.contains(&op) && op.name().starts_with("linalg.") {
            self.ops.push(op);
        }
    }
}

impl<'p> Search<'p> {
    /// The states in which the output `from` of `root` is the plan's `array`.
    pub fn run<'f>(
        &self,
        root: &Generic<'f>,
        from: usize,
        array: usize,
        bound: Vec<Option<Value<'f>>>,
    ) -> Vec<State<'f>> {
        let mut state = State {
            bound,
            ops: vec![root.op],
            ..State::default()
        };
        let (written, wanted_shape) = (&root.outputs[from], &self.plan.arrays[array].shape);
        let sizes = written.value.shape().into_iter();
        let subscripts: Vec<_> = sizes.map(|size| state.variable(size)).collect();
        for (axis, (size, subscript)) in wanted_shape.iter().zip(&written.subscripts).enumerate() {
            let sources = match subscript.as_index() {
                Some(index) => root.extent_sources(index).collect(),
                None => vec![(written.value, axis)],
            };
            state.extents.push((size.clone(), sources));
        }
        let wanted = Wanted::element(self.plan, array, self.plan.steps.len(), subscripts.clone());
        let mut pending = if let Wanted::Reduction(step, generic, output, at) = &wanted
            && root.reduces.contains(&true)
        {
            let seen = (root.clone(), from, &subscripts[..]);
            self.reduction(state, (*step, generic, *output, at), seen)
        } else if let Some(seen) = Seen::yielded(root.clone(), from, &subscripts) {
            vec![(state, vec![(wanted, seen)])]
        } else {
            Vec::new()
        };
        pending.reverse();
        let (mut found, mut steps) = (Vec::new(), 0);
        while let Some((state, mut goals)) = pending.pop().filter(|_| steps < MOST_STEPS) {
            steps += 1;
            let Some((wanted, seen)) = goals.pop() else {
                if self.checks_are_paired(&state) {
                    found.push(state);
                }
                continue;
            };
            // The first choice goes on top, so that operands match as written before they are swapped.
            for (state, more) in self.choices(state, wanted, seen).into_iter().rev() {
                let all = goals.iter().cloned().chain(more.into_iter().rev());
                pending.push((state, all.collect()));
            }
        }
        found
    }

    fn choices<'f>(
        &self,
        mut state: State<'f>,
        wanted: Wanted<'p>,
        seen: Seen<'f>,
    ) -> Choices<'p, 'f> {
        let done = |state, holds: bool| {
            if holds {
                vec![(state, Vec::new())]
            } else {
                Vec::new()
            }
        };
        match (&wanted, &seen) {
            (Wanted::Operand(array, subscripts), _) => {
                let mut bound = state.clone();
                let holds = self.bind(&mut bound, *array, subscripts, &seen);
                let mut choices = done(bound, holds);
                // Only what moves elements is looked through, so an operand is never half an op.
                if let Some((source, op)) = seen
                    .unfold()
                    .filter(|(source, _)| !matches!(source, Seen::Scalar(_, Some(_))))
                {
                    state.involve(op);
                    choices.push((state, vec![(wanted, source)]));
                }
                choices
            }
            (_, Seen::Element(..)) if let Some((source, op)) = seen.unfold() => {
                state.involve(op);
                vec![(state, vec![(wanted, source)])]
            }
            (&Wanted::Constant(value, element), Seen::Scalar(found, point)) => {
                let has_type = found.type_ref().element() == Some(element.with_sign(true));
                match seen.constant() {
                    Some(found) if self.is_exact => {
                        done(state, has_type && found == rounded(value, element))
                    }
                    Some(found) => {
                        state.seen.push((value, found, element));
                        done(state, has_type)
                    }
                    None => done(
                        state,
                        !self.is_exact && has_type && is_invariant(*found, point.as_ref()),
                    ),
                }
            }
            (
                Wanted::Reduction(step, generic, output, wanted),
                Seen::Element(value, subscripts),
            ) => match value.definition().and_then(Generic::read) {
                Some(found) => self.reduction(
                    state,
                    (*step, generic, *output, wanted),
                    (found, value.position(), subscripts),
                ),
                None => Vec::new(),
            },
            (Wanted::Accumulator(stage, output), Seen::Accumulator(point, found)) => self
                .pair(state, stage, *output, point, *found)
                .into_iter()
                .collect(),
            (Wanted::Instruction(stage, slot), Seen::Scalar(value, point)) => {
                let checks = point
                    .as_ref()
                    .map(|point| self.pair_checks(&mut state, stage, point));
                let mut choices = self
                    .instruction(state, stage, *slot, *value, point.as_ref())
                    .unwrap_or_default();
                for (_, goals) in &mut choices {
                    goals.extend(checks.iter().flatten().cloned());
                }
                choices
            }
            _ => Vec::new(),
        }
    }

    fn bind<'f>(
        &self,
        state: &mut State<'f>,
        array: usize,
        subscripts: &[Quantity],
        seen: &Seen<'f>,
    ) -> bool {
        let role = self.role(array);
        let value = match (seen, role) {
            (Seen::Scalar(value, None), Some(Role::Scalar))
                if value.type_ref().element_type() == value.type_ref() =>
            {
                *value
            }
            (Seen::Element(value, found), Some(Role::Input | Role::Output | Role::Shape))
                if self.subscripts_agree(state, subscripts, found) =>
            {
                *value
            }
            _ => return false,
        };
        (role == Some(Role::Shape)
            || value.type_ref().element() == Some(self.plan.arrays[array].element.with_sign(true)))
            && *state.bound[array].get_or_insert(value) == value
    }

    fn subscripts_agree(&self, state: &mut State, wanted: &[Quantity], found: &[Quantity]) -> bool {
        wanted.len() == found.len()
            && wanted.iter().zip(found).all(|(wanted, found)| {
                if self.is_exact {
                    return state.plain(wanted) == state.plain(found);
                }
                for index in wanted.indices() {
                    let step = |of: &Quantity| of.split(Variable::Index(index))?.0.as_constant();
                    state.meet(step(wanted), step(found));
                }
                state.meet(wanted.evaluate(|_| Some(0)), found.evaluate(|_| Some(0)));
                let divisor = |of: &Quantity| of.divisors().first()?.as_constant();
                state.meet(divisor(wanted), divisor(found));
                state.plain(found).indices().is_subset(&wanted.indices())
            })
    }

    fn reduction<'f>(
        &self,
        mut state: State<'f>,
        wanted: (usize, &'p plan::Generic, usize, &[Quantity]),
        seen: (Generic<'f>, usize, &[Quantity]),
    ) -> Choices<'p, 'f> {
        let ((step, generic, output, subscripts), (found, from, found_subscripts)) = (wanted, seen);
        let reduced: Vec<_> = (0..generic.loops.len())
            .filter(|&index| generic.loops[index].reduces)
            .collect();
        let found_reduced: Vec<_> = (0..found.reduces.len())
            .filter(|&index| found.reduces[index])
            .collect();
        if reduced.len() != found_reduced.len() || !is_plain(&found) {
            return Vec::new();
        }
        state.involve(found.op);
        let mut loops = found.loops_at(from, found_subscripts);
        for &index in &found_reduced {
            loops[index] = state.variable(found.static_extent(index));
        }
        let point = Rc::new(IrPoint {
            generic: found,
            loops,
            accumulates: true,
        });
        let choice = |order: Vec<usize>| {
            let (mut state, mut loops) = (state.clone(), loops_at(generic, subscripts));
            for (&index, found) in reduced.iter().zip(order) {
                loops[index] = point.loops[found].clone();
                let extent = &generic.loops[index].extent;
                let sources = point.generic.extent_sources(found).collect();
                state.extents.push((extent.clone(), sources));
                let size = point.generic.static_extent(found);
                state.meet(extent.as_constant(), size.map(|size| size as i128));
            }
            for lender in &generic.inputs {
                if self.role(lender.array) != Some(Role::Shape) {
                    continue;
                }
                let wanted = at(&lender.subscripts, &loops);
                let mut inputs = point.generic.inputs.iter();
                let found = inputs.find(|input| at(&input.subscripts, &point.loops) == wanted)?;
                let seen = Seen::Element(found.value, wanted.clone());
                if !self.bind(&mut state, lender.array, &wanted, &seen) {
                    return None;
                }
            }
            let stage = Rc::new(PlanPoint {
                step,
                generic,
                loops,
            });
            self.pair(state, &stage, output, &point, from)
        };
        let count = found_reduced.len();
        if count > MOST_REORDERED || !is_reorderable(&generic.body, output) {
            return Vec::from_iter(choice(found_reduced));
        }
        let orders = found_reduced.into_iter().permutations(count);
        orders.filter_map(choice).collect()
    }

    fn role(&self, array: usize) -> Option<Role> {
        Some(self.declaration.operands.get(array)?.role)
    }

    /// Takes two accumulators for the same, which they are if they start and go on the same.
    fn pair<'f>(
        &self,
        mut state: State<'f>,
        stage: &Rc<PlanPoint<'p>>,
        output: usize,
        point: &Rc<IrPoint<'f>>,
        found: usize,
    ) -> Option<(State<'f>, Vec<Goal<'p, 'f>>)> {
        let variable =
            stage.loops[stage.generic.loops.iter().position(|each| each.reduces)?].clone();
        if !point.loops.contains(&variable) {
            return None;
        }
        if let Some(&(_, known, known_found)) =
            state.paired.iter().find(|(other, known, known_found)| {
                *other == variable && (*known == output || *known_found == found)
            })
        {
            return ((known, known_found) == (output, found)).then_some((state, Vec::new()));
        }
        state.paired.push((variable, output, found));
        let next = (
            Wanted::slot(self.plan, stage, stage.generic.body.block.yields[output]),
            Seen::scalar(*point.generic.yields().get(found)?, Some(point)),
        );
        let (wanted, seen) = (
            &stage.generic.outputs[output],
            &point.generic.outputs[found],
        );
        let place = at(&wanted.subscripts, &stage.loops);
        let start = (
            Wanted::element(self.plan, wanted.array, stage.step, place),
            Seen::Element(seen.value, at(&seen.subscripts, &point.loops)),
        );
        Some((state, vec![next, start]))
    }
}
