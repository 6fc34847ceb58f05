//! Compares what a plan wants with what the IR computes, trying each choice in turn.

mod checks;
mod scalar;

use super::terms::{Point, Seen, Stage, Wanted, at, is_plain, loops_at, rounded};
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
        let (mut state, written) = (
            State {
                bound,
                ops: vec![root.op],
                ..State::default()
            },
            &root.outputs[from],
        );
        let subscripts: Vec<_> = written
            .value
            .shape()
            .into_iter()
            .map(|size| state.variable(size))
            .collect();
        for (axis, (size, subscript)) in self.plan.arrays[array]
            .shape
            .iter()
            .zip(&written.subscripts)
            .enumerate()
        {
            let sources = subscript.as_index().map_or_else(
                || vec![(written.value, axis)],
                |index| root.extent_sources(index).collect(),
            );
            state.extents.push((size.clone(), sources));
        }
        let mut pending =
            match Wanted::element(self.plan, array, self.plan.steps.len(), subscripts.clone()) {
                Wanted::Reduction(step, generic, output, wanted)
                    if root.reduces.contains(&true) =>
                {
                    self.reduction(
                        state,
                        (step, generic, output, &wanted),
                        (root.clone(), from, &subscripts),
                    )
                }
                wanted => Seen::yielded(root.clone(), from, &subscripts)
                    .map(|seen| (state, vec![(wanted, seen)]))
                    .into_iter()
                    .collect(),
            };
        pending.reverse();
        let (mut found, mut steps) = (Vec::new(), 0);
        while let Some((state, mut goals)) = pending.pop().filter(|_| steps < MOST_STEPS) {
            steps += 1;
            let Some((wanted, seen)) = goals.pop() else {
                found.extend(self.checks_are_paired(&state).then_some(state));
                continue;
            };
            // The first choice goes on top, so that operands match as written before they are swapped.
            pending.extend(self.choices(state, wanted, seen).into_iter().rev().map(
                |(state, more)| {
                    (
                        state,
                        goals
                            .iter()
                            .cloned()
                            .chain(more.into_iter().rev())
                            .collect(),
                    )
                },
            ));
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
        let role = self
            .declaration
            .operands
            .get(array)
            .map(|operand| operand.role);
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
                let numbers = |subscript: &Quantity| {
                    let steps = wanted.indices().into_iter().map(|index| {
                        subscript
                            .split(Variable::Index(index))
                            .and_then(|(step, _)| step.as_constant())
                    });
                    steps
                        .chain([
                            subscript.evaluate(|_| Some(0)),
                            subscript
                                .divisors()
                                .first()
                                .and_then(|divisor| divisor.as_constant()),
                        ])
                        .collect::<Vec<_>>()
                };
                let pairs = numbers(wanted)
                    .into_iter()
                    .zip(numbers(found))
                    .filter_map(|(wanted, found)| wanted.zip(found));
                state.seen.extend(pairs.map(|(wanted, found)| {
                    (
                        Constant::Integer(wanted),
                        Constant::Integer(found),
                        Element::Index,
                    )
                }));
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
        found_reduced
            .iter()
            .for_each(|&index| loops[index] = state.variable(found.static_extent(index)));
        let point = Rc::new(Point {
            generic: found,
            loops,
            accumulates: true,
        });
        let choice = |order: Vec<usize>| {
            let (mut state, mut loops) = (state.clone(), loops_at(generic, subscripts));
            for (&index, found) in reduced.iter().zip(order) {
                loops[index] = point.loops[found].clone();
                let extent = &generic.loops[index].extent;
                state.extents.push((
                    extent.clone(),
                    point.generic.extent_sources(found).collect(),
                ));
                state.seen.extend(
                    extent
                        .as_constant()
                        .zip(point.generic.static_extent(found))
                        .map(|(wanted, found)| {
                            (
                                Constant::Integer(wanted),
                                Constant::Integer(found as i128),
                                Element::Index,
                            )
                        }),
                );
            }
            for lender in generic.inputs.iter().filter(|input| {
                self.declaration
                    .operands
                    .get(input.array)
                    .is_some_and(|operand| operand.role == Role::Shape)
            }) {
                let wanted = at(&lender.subscripts, &loops);
                let found = point
                    .generic
                    .inputs
                    .iter()
                    .find(|input| at(&input.subscripts, &point.loops) == wanted)?;
                self.bind(
                    &mut state,
                    lender.array,
                    &wanted,
                    &Seen::Element(found.value, wanted.clone()),
                )
                .then_some(())?;
            }
            self.pair(
                state,
                &Rc::new(Stage {
                    step,
                    generic,
                    loops,
                }),
                output,
                &point,
                from,
            )
        };
        let count = found_reduced.len();
        found_reduced
            .into_iter()
            .permutations(count)
            .take(
                if count <= MOST_REORDERED && is_reorderable(&generic.body, output) {
                    usize::MAX
                } else {
                    1
                },
            )
            .filter_map(choice)
            .collect()
    }

    /// Takes two accumulators for the same, which they are if they start and go on the same.
    fn pair<'f>(
        &self,
        mut state: State<'f>,
        stage: &Rc<Stage<'p>>,
        output: usize,
        point: &Rc<Point<'f>>,
        found: usize,
    ) -> Option<(State<'f>, Vec<Goal<'p, 'f>>)> {
        let variable =
            stage.loops[stage.generic.loops.iter().position(|each| each.reduces)?].clone();
        point.loops.contains(&variable).then_some(())?;
        if let Some(&(_, known, known_found)) =
            state.paired.iter().find(|(other, known, known_found)| {
                *other == variable && (*known == output || *known_found == found)
            })
        {
            return ((known, known_found) == (output, found)).then_some((state, Vec::new()));
        }
        state.paired.push((variable, output, found));
        let (written, found_written) = (
            &stage.generic.outputs[output],
            &point.generic.outputs[found],
        );
        let next = (
            Wanted::slot(self.plan, stage, stage.generic.body.block.yields[output]),
            Seen::scalar(*point.generic.yields().get(found)?, Some(point)),
        );
        let start = Wanted::element(
            self.plan,
            written.array,
            stage.step,
            at(&written.subscripts, &stage.loops),
        );
        Some((
            state,
            vec![
                next,
                (
                    start,
                    Seen::Element(
                        found_written.value,
                        at(&found_written.subscripts, &point.loops),
                    ),
                ),
            ],
        ))
    }
}
