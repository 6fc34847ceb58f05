//! Raises the facts on a graph of flows until nothing changes.
//!
//! A fact rises a bounded number of times, and each rise visits the edges of its node once. So the work
//! is proportional to the graph, however many changes of the IR have added to it.

use super::graph::{Graph, Id, Ids, News, Node, Turn, turns};
use super::reader::Reader;
use super::{Analysis, Change, Lattice, interfaces};
use crate::ir::session::Session;
use crate::ir::{Op, Value};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// A fact on a cycle is widened once it has risen this often.
const RISES_BEFORE_WIDENING: u16 = 4;

/// A fact that rises more often is given up as unknown.
const MOST_RISES: u16 = 300;

/// How many ops are computed afresh after each op that a change has touched.
const SHARPENED_FOR_EACH_CHANGE: usize = 32;

/// [`Backward::of_use`](super::Backward::of_use).
pub type OfUse<F> = for<'f> fn(Op<'f>, usize, &[F]) -> F;

struct State<F> {
    /// `None` until something flows there.
    fact: Option<F>,
    rises: u16,
    turn: Turn,
    is_queued: bool,
}

struct Solution<F> {
    /// `None` for a fact that flows forward.
    of_use: Option<OfUse<F>>,
    states: Vec<State<F>>,
    /// By component, then by round within it, then by place.
    queue: BinaryHeap<Reverse<(usize, usize, usize, Id)>>,
    /// The first three of those for the node that is being visited.
    now: (usize, usize, usize),
}

pub struct Solver<F> {
    root: Op<'static>,
    reader: Reader<'static>,
    solution: Solution<F>,
}

impl<F: Lattice> Solver<F> {
    pub fn new(session: &Session, root: Op<'static>, of_use: Option<OfUse<F>>) -> Self {
        let mut reader = Reader::new(root);
        let mut solution = Solution {
            of_use,
            states: Vec::new(),
            queue: BinaryHeap::new(),
            now: (0, 0, 0),
        };
        let Graph {
            inputs, outputs, ..
        } = &reader.graph;
        let turns = match of_use {
            None => turns(outputs, inputs),
            Some(_) => turns(inputs, outputs),
        };
        let news = std::mem::take(&mut reader.graph.news);
        solution.solve(session, &reader.graph, &turns, &news);
        Self {
            root,
            reader,
            solution,
        }
    }
}

impl<F: Lattice> Analysis<F> for Solver<F> {
    fn update(&mut self, session: &Session, changes: &[Change<'static>]) {
        if !changes
            .iter()
            .all(|&change| self.reader.update(session, change).is_some())
        {
            *self = Self::new(session, self.root, self.solution.of_use);
            return;
        }
        let news = std::mem::take(&mut self.reader.graph.news);
        self.solution.solve(session, &self.reader.graph, &[], &news);
        if self.solution.of_use.is_none() {
            self.solution.sharpen(session, &self.reader.graph, &news);
        }
    }

    fn get(&self, value: Value<'static>) -> Option<F> {
        self.solution.get(&self.reader.graph, value)
    }
}

/// Whether flows meet at `value`. Each cycle of valid control flow has such a value.
fn is_meeting(value: Value) -> bool {
    value.definition().is_none_or(interfaces::is_call)
}

impl<F: Lattice> Solution<F> {
    fn get<'f>(&self, graph: &Graph<'f>, value: Value<'f>) -> Option<F> {
        self.states[graph.find(Node::Value(value))?].fact.clone()
    }

    fn next<'g>(&self, graph: &'g Graph, id: Id) -> &'g Ids {
        match self.of_use {
            None => &graph.outputs[id],
            Some(_) => &graph.inputs[id],
        }
    }

    /// Takes in the new nodes and `news`. A node that has none of `turns` comes after all others.
    fn solve(&mut self, session: &Session, graph: &Graph, turns: &[Turn], news: &[News]) {
        let added = self.states.len()..graph.nodes.len();
        for id in added.clone() {
            let last = Turn {
                component: id,
                place: id,
                may_cycle: true,
            };
            let fact = match graph.nodes[id] {
                Node::Value(value) if self.of_use.is_some() => Some(F::of(value, &[])),
                _ => None,
            };
            let turn = turns.get(id).copied().unwrap_or(last);
            self.states.push(State {
                fact,
                rises: 0,
                turn,
                is_queued: false,
            });
        }
        for &news in news {
            match (news, self.of_use) {
                // All nodes of a new graph get their turn anyway.
                (News::Edge(..), _) if added.start == 0 => {}
                (News::Edge(from, to), None) | (News::Edge(to, from), Some(_)) => {
                    self.pass(graph, from, to);
                }
                (News::Source(id), None) | (News::Sink(id), Some(_)) => self.give_up(graph, id),
                (News::Changed(id), _) => self.enqueue(id),
                _ => {}
            }
        }
        added.clone().for_each(|id| self.enqueue(id));
        self.settle(session, graph);
        // Nothing reaches these, as in a block that never runs. Yet their users need a fact.
        for id in added {
            if self.states[id].fact.is_none() {
                self.give_up(graph, id);
                self.settle(session, graph);
            }
        }
    }

    fn enqueue(&mut self, id: Id) {
        let state = &mut self.states[id];
        if !std::mem::replace(&mut state.is_queued, true) {
            let (
                Turn {
                    component, place, ..
                },
                now,
            ) = (state.turn, self.now);
            let round = match component == now.0 {
                true => now.1 + usize::from(place < now.2),
                false => 0,
            };
            self.queue.push(Reverse((component, round, place, id)));
        }
    }

    fn settle(&mut self, session: &Session, graph: &Graph) {
        while let Some(Reverse((component, round, place, id))) = self.queue.pop() {
            (self.now, self.states[id].is_queued) = ((component, round, place), false);
            for (to, fact) in self.transfer(session, graph, id).unwrap_or_default() {
                self.raise(graph, to, &fact);
            }
            if self.states[id].fact.is_some() {
                self.next(graph, id)
                    .iter()
                    .for_each(|&to| self.pass(graph, id, to));
            }
        }
    }

    fn pass(&mut self, graph: &Graph, from: Id, to: Id) {
        let is_op = |id: Id| matches!(graph.nodes[id], Node::Compute(_) | Node::Enter(_));
        if let Some(op) = [from, to].into_iter().find(|&id| is_op(id)) {
            self.enqueue(op);
        } else if let Some(fact) = self.states[from].fact.clone() {
            self.raise(graph, to, &fact);
        }
    }

    /// What the op `id` makes of the facts that flow into it, once there are all of them.
    fn transfer(&self, session: &Session, graph: &Graph, id: Id) -> Option<Vec<(Id, F)>> {
        let (op, is_computed) = match graph.nodes[id] {
            Node::Compute(op) => (op, true),
            Node::Enter(op) if self.of_use.is_none() => (op, false),
            _ => return None,
        };
        if session.has_erased_op(op) {
            return None;
        }
        let (operands, fact) = (op.operands().into_iter(), |value| self.get(graph, value));
        if let Some(of_use) = self.of_use {
            let results = op.results().map(fact).collect::<Option<Vec<_>>>()?;
            let demand = |(position, operand)| {
                Some((
                    graph.find(Node::Value(operand))?,
                    of_use(op, position, &results),
                ))
            };
            return operands.enumerate().map(demand).collect();
        }
        let operands = operands.map(fact).collect::<Option<Vec<_>>>()?;
        let made = |&to: &Id| match graph.nodes[to] {
            Node::Value(value) if is_computed => Some((to, F::of(value, &operands))),
            Node::Value(value) => Some((to, F::of_argument(value, &operands))),
            _ => None,
        };
        graph.outputs[id].iter().map(made).collect()
    }

    fn raise(&mut self, graph: &Graph, id: Id, fact: &F) {
        let state = &mut self.states[id];
        let Some(old) = &state.fact else {
            state.fact = Some(fact.clone());
            return self.enqueue(id);
        };
        let mut new = old.join(fact);
        if new == *old || state.rises > MOST_RISES {
            return;
        }
        // Many flows may arrive before a node has its turn, and together they are one rise.
        if let Node::Value(value) = graph.nodes[id] {
            if state.rises == MOST_RISES {
                return self.give_up(graph, id);
            }
            if state.rises >= RISES_BEFORE_WIDENING && state.turn.may_cycle && is_meeting(value) {
                new = old.widen(&new);
            }
            state.rises += u16::from(!state.is_queued);
        }
        state.fact = Some(new);
        self.enqueue(id);
    }

    fn give_up(&mut self, graph: &Graph, id: Id) {
        let state = &mut self.states[id];
        if let (Node::Value(value), ..=MOST_RISES) = (graph.nodes[id], state.rises) {
            (state.fact, state.rises) = (Some(F::unknown(value)), MOST_RISES + 1);
            self.enqueue(id);
        }
    }

    /// Lets the ops near a change forget their old operands, so that one rewrite can enable the next.
    /// What an op makes of true facts is true, so this may stop anywhere.
    fn sharpen(&mut self, session: &Session, graph: &Graph, news: &[News]) {
        let changed = |news: &News| match *news {
            News::Changed(id) => Some(id),
            _ => None,
        };
        let mut pending = VecDeque::from_iter(news.iter().filter_map(changed));
        let most = pending.len() * SHARPENED_FOR_EACH_CHANGE;
        for _ in 0..most {
            let Some(id) = pending.pop_front() else { break };
            if !matches!(graph.nodes[id], Node::Compute(_)) {
                continue;
            }
            for (to, new) in self.transfer(session, graph, id).unwrap_or_default() {
                let state = &mut self.states[to];
                let is_sharper = |old: &F| *old != new && old.join(&new) == *old;
                if state.rises <= MOST_RISES && state.fact.as_ref().is_some_and(is_sharper) {
                    state.fact = Some(new);
                    pending.extend(graph.outputs[to].iter().take(SHARPENED_FOR_EACH_CHANGE));
                }
            }
        }
    }
}
