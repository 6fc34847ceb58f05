//! The resolved form of an op: typed expressions over numbered tensors, sizes and indices.
//!
//! Calls are inlined, `let` is sharing, and a compound assignment is a plain one that reads its
//! target. Element types, the rank of each `[B]` and attribute values are still open.

mod requirement;

pub use requirement::{Relation, Requirement};

use crate::declaration::Role;
use crate::interface::Assumption;
use crate::quantity::{Quantity, Variable};
use crate::{AttributeValue, Constant, Element, Function, Limit, Origin};
use std::collections::BTreeSet;

pub type NodeId = usize;
pub type TensorId = usize;
pub type IndexId = usize;

#[derive(Debug, Default)]
pub struct Formula {
    /// The operands in declared order, then the temporaries.
    pub tensors: Vec<Tensor>,
    pub sizes: Vec<Size>,
    /// The name of each `[B]`.
    pub batches: Vec<String>,
    pub indices: Vec<Index>,
    pub nodes: Vec<Node>,
    pub actions: Vec<Action>,
    /// The items of each temporary that is a table, in row-major order.
    pub tables: Vec<(TensorId, Vec<NodeId>)>,
    pub requirements: Vec<Requirement>,
    /// What each type slot of a tensor or a node stands for.
    pub types: Vec<ElementType>,
    /// What the calls that could not be inlined assume: the call, the token, and the claim.
    pub assumptions: Vec<(Origin, Origin, Assumption<String>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementType {
    Fixed(Element),
    Generic(usize),
    /// The real type beneath a complex type variable.
    PartOf(usize),
    /// `T::Wide` of a type variable.
    WideOf(usize),
}

/// A position in [`Formula::types`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeSlot(pub usize);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dimension {
    Size(Quantity),
    /// Any number of dimensions.
    Batch(usize),
}

#[derive(Debug)]
pub struct Tensor {
    pub name: String,
    /// `None` for a temporary.
    pub role: Option<Role>,
    pub element: TypeSlot,
    pub shape: Vec<Dimension>,
    pub contents: Contents,
}

/// What the formula needs an output to hold beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Ignored,
    /// The caller's values if it passes some, or else the identity of this function.
    Accumulated(Function),
    /// The caller's values if it passes some, or else zeros. A statement writes only a part.
    Kept,
    Required,
}

#[derive(Debug)]
pub struct Size {
    pub name: String,
    /// Its value where no operand gives one: the largest that keeps each read in range.
    pub inferred: Option<Quantity>,
}

#[derive(Debug)]
pub struct Index {
    pub name: String,
    /// It runs from zero up to this.
    pub extent: Dimension,
    /// Whether its reduction has its length instead, which depends on an index or on data.
    pub is_dependent: bool,
}

/// A function that is named, or that an attribute picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Fixed(Function),
    Attribute(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subscript {
    Affine(Quantity),
    /// An index whose extent is a batch.
    Batch(IndexId),
    /// A value of type `index`.
    Computed(NodeId),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub element: TypeSlot,
    /// The indices that its value depends on.
    pub indices: BTreeSet<IndexId>,
    /// The folds, by their first index, whose accumulator it depends on.
    pub accumulators: BTreeSet<IndexId>,
    pub depth: usize,
    /// Whether its type was `usize` from the start.
    pub is_index: bool,
}

#[derive(Clone, Debug)]
pub enum NodeKind {
    Literal(Constant),
    Limit(Limit),
    /// A float or `bool` attribute.
    Attribute(usize),
    /// An item of an attribute whose type is an integer of fixed width.
    Integer(Variable),
    Quantity(Quantity),
    Read(Read),
    Apply(Operator, Vec<NodeId>),
    If(NodeId, NodeId, NodeId),
    Reduce(Reduce),
    /// Of the fold that has this first index, the accumulator at this position.
    Accumulator(IndexId, usize),
}

#[derive(Clone, Debug)]
pub struct Read {
    pub tensor: TensorId,
    pub subscripts: Vec<Subscript>,
    pub guard: Guard,
    /// The place of each subscript.
    pub origins: Vec<Origin>,
}

/// What keeps a read in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// A requirement on sizes for each affine subscript, and a check of each computed one.
    Sizes,
    /// An enclosing `if`.
    Branch,
    /// Its computed subscripts are brought into range, so no such dimension may be empty.
    Border,
}

#[derive(Clone, Debug)]
pub struct Reduce {
    pub combiner: Combiner,
    pub indices: Vec<IndexId>,
    pub body: NodeId,
    /// The end less the start of each dependent range. It may be negative.
    pub lengths: Vec<(IndexId, NodeId)>,
}

#[derive(Clone, Debug)]
pub enum Combiner {
    With(Operator),
    /// The place of the first value that beats all others under this comparison.
    Best(Function),
    /// Each accumulator's start and next value, and the position of the one that the node is. A
    /// tuple has a node for each, one after another.
    Fold(Vec<[NodeId; 2]>, usize),
}

/// What a statement, or a part of one, does.
#[derive(Debug)]
pub enum Action {
    Assign(Assignment),
    /// Puts `keys` in order along a dimension, and writes as many of the first as `values` holds.
    Sort {
        keys: TensorId,
        values: TensorId,
        positions: TensorId,
        dimension: usize,
        descending: bool,
    },
}

#[derive(Debug)]
pub struct Assignment {
    pub target: TensorId,
    /// The indices that it runs over.
    pub indices: Vec<IndexId>,
    /// The element that it writes at each point.
    pub subscripts: Vec<Subscript>,
    pub value: NodeId,
    pub order: Order,
}

/// How a recurrence must run, so that each element is written before it is read.
#[derive(Debug, Default)]
pub struct Order {
    /// The indices that must run in sequence, outermost first.
    pub loops: Vec<(IndexId, Direction)>,
    /// The reads that wait for the last of those, each with how many steps back it looks. There are
    /// none unless each looks back a fixed distance along that index alone.
    pub recent: Vec<(NodeId, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    Down,
}

impl Subscript {
    pub fn node(&self) -> Option<NodeId> {
        match self {
            Self::Computed(node) => Some(*node),
            _ => None,
        }
    }
}

impl Reduce {
    /// Which of its accumulators its node is.
    pub fn slot(&self) -> usize {
        match self.combiner {
            Combiner::Fold(_, slot) => slot,
            _ => 0,
        }
    }

    /// The node of its first accumulator, given its own.
    pub fn first_node(&self, node: NodeId) -> NodeId {
        node - self.slot()
    }
}

impl Assignment {
    /// All that it computes: its value, and its subscripts.
    pub fn roots(&self) -> Vec<NodeId> {
        let subscripts = self.subscripts.iter().filter_map(Subscript::node);
        subscripts.chain([self.value]).collect()
    }
}

impl Node {
    pub fn children(&self) -> Vec<NodeId> {
        self.kind.children()
    }
}

impl NodeKind {
    pub fn children(&self) -> Vec<NodeId> {
        match self {
            Self::Read(read) => read.subscripts.iter().filter_map(Subscript::node).collect(),
            Self::Apply(_, arguments) => arguments.clone(),
            Self::If(condition, then, otherwise) => vec![*condition, *then, *otherwise],
            Self::Reduce(reduce) => {
                let lengths = reduce.lengths.iter().map(|&(_, length)| length);
                match &reduce.combiner {
                    Combiner::Fold(parts, _) => lengths.chain(parts.concat()).collect(),
                    _ => lengths.chain([reduce.body]).collect(),
                }
            }
            _ => Vec::new(),
        }
    }
}

impl Formula {
    /// `root` and all that it is computed from, each once, in order of first use.
    pub fn descendants(&self, root: NodeId) -> Vec<NodeId> {
        let (mut seen, mut order, mut pending) = (BTreeSet::new(), Vec::new(), vec![root]);
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                order.push(node);
                pending.extend(self.nodes[node].children().into_iter().rev());
            }
        }
        order
    }

    /// The reads among [`descendants`](Self::descendants).
    pub fn reads(&self, root: NodeId) -> impl Iterator<Item = (NodeId, &Read)> {
        self.descendants(root)
            .into_iter()
            .filter_map(|node| match &self.nodes[node].kind {
                NodeKind::Read(read) => Some((node, read)),
                _ => None,
            })
    }

    /// The subscript that is just `index`.
    pub fn plain(&self, index: IndexId) -> Subscript {
        match self.indices[index].extent {
            Dimension::Batch(_) => Subscript::Batch(index),
            Dimension::Size(_) => Subscript::Affine(Quantity::index(index)),
        }
    }

    /// A subscript as a symbolic integer, unless it comes from data.
    pub fn symbolic(&self, subscript: &Subscript) -> Option<Quantity> {
        match subscript {
            Subscript::Affine(quantity) => Some(quantity.clone()),
            Subscript::Batch(index) => Some(Quantity::index(*index)),
            Subscript::Computed(node) => self.as_quantity(*node),
        }
    }

    pub fn as_quantity(&self, node: NodeId) -> Option<Quantity> {
        match &self.nodes[node].kind {
            NodeKind::Quantity(quantity) => Some(quantity.clone()),
            NodeKind::Literal(Constant::Integer(number)) => Some((*number).into()),
            _ => None,
        }
    }

    pub fn assignments(&self) -> impl Iterator<Item = &Assignment> {
        self.actions.iter().filter_map(|action| match action {
            Action::Assign(assignment) => Some(assignment),
            Action::Sort { .. } => None,
        })
    }

    /// The reads of `tensor` in `assignment`.
    pub fn reads_of(&self, assignment: &Assignment, tensor: TensorId) -> Vec<(NodeId, &Read)> {
        let reads = assignment
            .roots()
            .into_iter()
            .flat_map(|root| self.reads(root));
        reads.filter(|(_, read)| read.tensor == tensor).collect()
    }

    /// Whether `action` reads or writes `tensor`.
    pub fn touches(&self, action: &Action, tensor: TensorId) -> bool {
        match action {
            Action::Assign(assignment) => {
                assignment.target == tensor || !self.reads_of(assignment, tensor).is_empty()
            }
            Action::Sort {
                keys,
                values,
                positions,
                ..
            } => [*keys, *values, *positions].contains(&tensor),
        }
    }

    /// Whether `subscripts` are just `indices`, so that they reach each element once.
    pub fn is_plain(&self, indices: &[IndexId], subscripts: &[Subscript]) -> bool {
        let plain = indices.iter().map(|&index| self.plain(index));
        plain.eq(subscripts.iter().cloned())
    }

    /// Whether two lists of subscripts are written alike.
    pub fn are_alike(&self, left: &[Subscript], right: &[Subscript]) -> bool {
        left.iter().zip(right).all(|pair| match pair {
            (Subscript::Computed(left), Subscript::Computed(right)) => self.is_alike(*left, *right),
            (left, right) => left == right,
        })
    }

    fn is_alike(&self, left: NodeId, right: NodeId) -> bool {
        let (ours, theirs) = (&self.nodes[left], &self.nodes[right]);
        let is_same_kind = match (&ours.kind, &theirs.kind) {
            _ if left == right => return true,
            (NodeKind::Quantity(ours), NodeKind::Quantity(theirs)) => return ours == theirs,
            (NodeKind::Read(ours), NodeKind::Read(theirs)) => {
                return ours.tensor == theirs.tensor
                    && self.are_alike(&ours.subscripts, &theirs.subscripts);
            }
            // Types are not settled yet, and so only arithmetic on indices can be compared.
            (NodeKind::Apply(ours, _), NodeKind::Apply(theirs, _)) => ours == theirs,
            _ => false,
        };
        let mut children = ours.children().into_iter().zip(theirs.children());
        is_same_kind
            && ours.is_index
            && theirs.is_index
            && children.all(|(left, right)| self.is_alike(left, right))
    }
}

impl AttributeValue {
    /// The integer that `variable` stands for among `values`.
    pub(crate) fn item(values: &[Self], variable: Variable) -> Option<i128> {
        let Variable::Attribute {
            attribute, item, ..
        } = variable
        else {
            return None;
        };
        match values.get(attribute)? {
            Self::Scalar(Constant::Integer(value)) => Some(*value),
            Self::Array(items) => items.get(item).copied(),
            _ => None,
        }
    }
}
