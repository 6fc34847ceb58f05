//! Which values can flow into which. The graph only grows, so after a change of the IR it holds the
//! old flows and the new, and what is true of it is true of the IR.

use crate::ir::{Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub type Id = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node<'f> {
    Value(Value<'f>),
    /// An operand that its op only passes on.
    Operand(Op<'f>, usize),
    /// A result of a function, between all its returns and all its calls.
    Returned(Op<'f>, usize),
    /// An op that computes its results from its operands.
    Compute(Op<'f>),
    /// An op that makes up some arguments of its blocks.
    Enter(Op<'f>),
}

/// What the graph has gained.
#[derive(Clone, Copy)]
pub enum News {
    Edge(Id, Id),
    /// The value may come from anywhere.
    Source(Id),
    /// The value may be used in any way.
    Sink(Id),
    /// An op may compute something else now.
    Changed(Id),
}

pub type Ids = SmallVec<[Id; 2]>;

#[derive(Default)]
pub struct Graph<'f> {
    pub nodes: Vec<Node<'f>>,
    pub outputs: Vec<Ids>,
    pub inputs: Vec<Ids>,
    pub news: Vec<News>,
    ids: FxHashMap<Node<'f>, Id>,
    edges: FxHashSet<(Id, Id)>,
}

impl<'f> Graph<'f> {
    pub fn find(&self, node: Node<'f>) -> Option<Id> {
        self.ids.get(&node).copied()
    }

    pub fn add(&mut self, node: Node<'f>) -> Id {
        *self.ids.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.outputs.push(Ids::new());
            self.inputs.push(Ids::new());
            self.nodes.len() - 1
        })
    }

    pub fn link(&mut self, from: Node<'f>, to: Node<'f>) {
        let (from, to) = (self.add(from), self.add(to));
        if self.edges.insert((from, to)) {
            self.outputs[from].push(to);
            self.inputs[to].push(from);
            self.news.push(News::Edge(from, to));
        }
    }

    pub fn note(&mut self, news: fn(Id) -> News, node: Node<'f>) {
        let id = self.add(node);
        self.news.push(news(id));
    }
}

/// When a node is visited. Each cycle settles before anything that follows from it is looked at.
#[derive(Clone, Copy, Default)]
pub struct Turn {
    /// Its strongly connected component, in topological order.
    pub component: usize,
    /// Its place in reverse postorder.
    pub place: usize,
    pub may_cycle: bool,
}

/// The turn of each node, by Kosaraju's algorithm. `previous` has the edges of `next` reversed.
pub fn turns(next: &[Ids], previous: &[Ids]) -> Vec<Turn> {
    let (mut is_seen, mut finished) = (vec![false; next.len()], Vec::new());
    // A chain can be far longer than the stack is deep.
    let mut path = Vec::new();
    for start in 0..next.len() {
        if !std::mem::replace(&mut is_seen[start], true) {
            path.push((start, next[start].iter()));
        }
        while let Some((node, rest)) = path.last_mut() {
            if let Some(&other) = rest.find(|&&other| !is_seen[other]) {
                is_seen[other] = true;
                path.push((other, next[other].iter()));
            } else {
                finished.push(*node);
                path.pop();
            }
        }
    }
    let (mut turns, mut is_open) = (vec![Turn::default(); next.len()], is_seen);
    let mut pending = Vec::new();
    for (place, &first) in finished.iter().rev().enumerate() {
        turns[first].place = place;
        pending.push(first);
        while let Some(node) = pending.pop() {
            if std::mem::take(&mut is_open[node]) {
                turns[node].component = place;
                turns[node].may_cycle = node != first;
                turns[first].may_cycle |= node != first;
                pending.extend(&previous[node]);
            }
        }
    }
    turns
}
