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
    pub assignments: Vec<Assignment>,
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
    Accumulator(IndexId),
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
}

#[derive(Clone, Debug)]
pub struct Reduce {
    pub combiner: Combiner,
    pub indices: Vec<IndexId>,
    pub body: NodeId,
}

#[derive(Clone, Copy, Debug)]
pub enum Combiner {
    With(Operator),
    /// The place of the first value that beats all others under this comparison.
    Best(Function),
    /// The body gives the next accumulator, which starts as this node.
    Fold(NodeId),
}

#[derive(Debug)]
pub struct Assignment {
    pub target: TensorId,
    /// One index for each dimension of the target.
    pub indices: Vec<IndexId>,
    pub value: NodeId,
}

impl Node {
    pub fn children(&self) -> Vec<NodeId> {
        self.kind.children()
    }
}

impl NodeKind {
    pub fn children(&self) -> Vec<NodeId> {
        match self {
            Self::Read(read) => {
                let computed = |subscript: &Subscript| match subscript {
                    Subscript::Computed(node) => Some(*node),
                    _ => None,
                };
                read.subscripts.iter().filter_map(computed).collect()
            }
            Self::Apply(_, arguments) => arguments.clone(),
            Self::If(condition, then, otherwise) => vec![*condition, *then, *otherwise],
            Self::Reduce(Reduce {
                combiner: Combiner::Fold(start),
                body,
                ..
            }) => vec![*start, *body],
            Self::Reduce(reduce) => vec![reduce.body],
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

    /// Whether `subscripts` name the element that `indices` do.
    pub fn is_same_element(&self, subscripts: &[Subscript], indices: &[IndexId]) -> bool {
        subscripts.iter().zip(indices).all(|(subscript, &index)| {
            *subscript == self.plain(index)
                || self.indices[index].extent == Dimension::Size(1.into())
        })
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
