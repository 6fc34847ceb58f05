//! Turns a [`Declaration`] into a [`Formula`], stopping at the first mistake.
//!
//! A call is inlined by resolving the callee's declaration in a new [`Frame`], so one set of rules
//! covers an op on its own and an op inside another.

mod assign;
mod border;
mod call;
mod expression;
mod inside;
mod moved;
mod order;
mod phases;
mod ranges;
mod read;
mod reduction;
mod signature;
mod sort;
mod statement;
mod table;
mod tuple;
mod types;
mod unseen;
mod weave;

use crate::declaration::{Expression, Name};
use crate::error::{Result, fail};
use crate::formula::*;
use crate::quantity::{Quantity, Variable};
use crate::{AttributeKind, Declaration, Element, Elements, Function, Origin};
use std::collections::{BTreeMap, BTreeSet};
use types::Types;

/// Later stages recurse over expressions, so their depth is bounded here.
const DEEPEST: usize = 256;

pub(crate) fn resolve(declaration: &Declaration) -> Result<Formula> {
    let mut resolver = Resolver {
        top: declaration,
        formula: Formula::default(),
        types: Types::new(&declaration.generics),
        frame: Frame {
            on_scalars: declaration.returns.is_some(),
            ..Frame::default()
        },
        open_sizes: BTreeSet::new(),
        unseen_sizes: BTreeSet::new(),
        unseen_batch: false,
        written: BTreeSet::new(),
        read: BTreeSet::new(),
        implied: BTreeMap::new(),
        lenders: Vec::new(),
        unbordered: BTreeMap::new(),
        depth: 0,
    };
    resolver.signature(declaration)?;
    resolver.body(declaration)?;
    resolver.weave();
    resolver.split_phases();
    resolver.check_loop_order(declaration)?;
    resolver.formula.types = resolver.types.finish()?;
    Ok(resolver.formula)
}

struct Resolver<'d> {
    top: &'d Declaration,
    formula: Formula,
    types: Types<'d>,
    frame: Frame,
    /// The sizes that no input fixes and that are not yet inferred.
    open_sizes: BTreeSet<usize>,
    /// The sizes of results of callees that cannot be seen.
    unseen_sizes: BTreeSet<usize>,
    /// Whether a `..` took its meaning from such a result.
    unseen_batch: bool,
    written: BTreeSet<TensorId>,
    read: BTreeSet<TensorId>,
    /// The bounds that range inference has made true: always, or if this size is inferred.
    implied: BTreeMap<ranges::Side, Option<usize>>,
    /// The subscripts that may leave their dimensions, each with the size of that.
    lenders: Vec<(Quantity, Quantity)>,
    /// For each subscript that a border brings inside, what it was before, and the size of its dimension.
    unbordered: BTreeMap<NodeId, (NodeId, Quantity)>,
    depth: usize,
}

/// The names in scope in one op.
#[derive(Default)]
struct Frame {
    bindings: Vec<(String, Binding)>,
    generics: Vec<(String, TypeSlot)>,
    /// The outputs and temporaries that this op may assign.
    writable: Vec<(Name, TensorId)>,
    /// What the current statement writes.
    target: Option<TensorId>,
    /// The dimensions of each `[B]`.
    batches: BTreeMap<String, Vec<Dimension>>,
    rest: Rest,
    inlined: bool,
    /// Whether every operand is a scalar, so that a statement only names a value.
    on_scalars: bool,
}

/// What `..` stands for.
#[derive(Clone, Default)]
enum Rest {
    #[default]
    Absent,
    /// Whatever the first read that uses it needs.
    Open,
    Indices(Vec<IndexId>),
}

/// What a name or an argument stands for.
#[derive(Clone)]
enum Binding {
    Tensor(TensorId),
    Value(NodeId),
    Array(Vec<NodeId>),
    /// An array of arrays: its sizes, and its items in row-major order.
    Table(Vec<usize>, Vec<NodeId>),
    Tuple(Vec<Binding>),
    Function(Operator, AttributeKind),
    Unseen(Unseen),
}

/// The result of a call whose callee cannot be seen.
#[derive(Clone)]
struct Unseen {
    call: Origin,
    output: usize,
    /// The scalar arguments, whose indices and reads the result depends on.
    scalars: Vec<NodeId>,
}

impl Frame {
    fn bind(&mut self, name: &str, binding: Binding) {
        self.bindings.push((name.to_owned(), binding));
    }

    /// An index may share its name with a tensor, as `k` does in attention, so each use prefers
    /// the kind that it can take.
    fn lookup(&self, name: &str, tensor: bool) -> Option<&Binding> {
        let mut found = self
            .bindings
            .iter()
            .rev()
            .filter(|(bound, _)| bound == name)
            .map(|(_, binding)| binding);
        let is_tensor =
            |binding: &&Binding| matches!(binding, Binding::Tensor(_) | Binding::Unseen(..));
        found
            .clone()
            .find(|binding| tensor && is_tensor(binding))
            .or_else(|| found.next())
    }
}

impl Resolver<'_> {
    fn node(&mut self, kind: NodeKind, element: TypeSlot) -> NodeId {
        let mut node = Node {
            element,
            indices: BTreeSet::new(),
            accumulators: BTreeSet::new(),
            depth: 0,
            is_index: self.types.elements(element) == Some(Elements::INDEX),
            kind,
        };
        for child in node.children() {
            let child = &self.formula.nodes[child];
            node.indices.extend(&child.indices);
            node.accumulators.extend(&child.accumulators);
            node.depth = node.depth.max(child.depth + 1);
        }
        match &node.kind {
            NodeKind::Quantity(quantity) => node.indices = quantity.indices(),
            NodeKind::Accumulator(fold, _) => node.accumulators = [*fold].into(),
            NodeKind::Read(read) => {
                for subscript in &read.subscripts {
                    match subscript {
                        Subscript::Affine(quantity) => node.indices.extend(quantity.indices()),
                        Subscript::Batch(index) => node.indices.extend([*index]),
                        Subscript::Computed(_) => {}
                    }
                }
            }
            NodeKind::Reduce(reduce) => {
                node.indices.retain(|index| !reduce.indices.contains(index));
                node.accumulators
                    .retain(|fold| !reduce.indices.contains(fold));
            }
            _ => {}
        }
        self.formula.nodes.push(node);
        self.formula.nodes.len() - 1
    }

    fn typed(&mut self, kind: NodeKind, element: Element) -> NodeId {
        let element = self.types.fixed(element);
        self.node(kind, element)
    }

    fn quantity(&mut self, quantity: Quantity) -> NodeId {
        self.typed(NodeKind::Quantity(quantity), Element::Index)
    }

    /// Applies a function to values whose types are known to suit it.
    fn compute(&mut self, function: Function, arguments: &[NodeId]) -> NodeId {
        let placed = Vec::from_iter(arguments.iter().map(|&node| (node, Origin::default())));
        if let Some(quantity) = self.index_arithmetic(function, &placed) {
            return self.quantity(quantity);
        }
        let kind = NodeKind::Apply(Operator::Fixed(function), arguments.to_vec());
        if function.is_comparison() {
            return self.typed(kind, Element::Bool);
        }
        self.node(kind, self.type_of(arguments[0]))
    }

    fn type_of(&self, node: NodeId) -> TypeSlot {
        self.formula.nodes[node].element
    }

    /// A new size that nothing fixes yet.
    fn open_size(&mut self, name: &str) -> usize {
        self.formula.sizes.push(Size {
            name: name.to_owned(),
            inferred: None,
        });
        self.open_sizes.insert(self.formula.sizes.len() - 1);
        self.formula.sizes.len() - 1
    }

    fn index(&mut self, name: &str, extent: Dimension) -> IndexId {
        self.formula.indices.push(Index {
            name: name.to_owned(),
            extent,
            is_dependent: false,
        });
        self.formula.indices.len() - 1
    }

    /// A new index whose range is still to be inferred.
    fn open_index(&mut self, name: &str) -> IndexId {
        let size = self.open_size(name);
        self.index(name, Dimension::Size(Quantity::size(size)))
    }

    fn temporary(&mut self, name: &str, element: TypeSlot, shape: Vec<Dimension>) -> TensorId {
        let tensor = Tensor {
            name: name.to_owned(),
            role: None,
            element,
            shape,
            contents: Contents::Ignored,
        };
        self.formula.tensors.push(tensor);
        self.formula.tensors.len() - 1
    }

    /// Runs `work` one level deeper, in a scope of its own.
    fn nested<T>(
        &mut self,
        origin: Origin,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let too_deep = |resolver: &Self| {
            resolver.depth > DEEPEST / 2
                || resolver
                    .formula
                    .nodes
                    .last()
                    .is_some_and(|node| node.depth > DEEPEST)
        };
        if too_deep(self) {
            fail!(
                origin,
                "this expression is nested too deeply; move part of it to a temporary"
            );
        }
        let scope = self.frame.bindings.len();
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        self.frame.bindings.truncate(scope);
        result
    }

    /// The type that `name` stands for.
    fn element(&mut self, name: &Name) -> Result<TypeSlot> {
        if let Some(text) = name.text.strip_suffix("::Wide") {
            let narrow = self.element(&Name {
                text: text.into(),
                origin: name.origin,
            })?;
            return match self.types.wide(narrow) {
                Some(wide) => Ok(wide),
                None => fail!(
                    name.origin,
                    "`{name}` needs an argument that decides `{text}`; give a literal its type with `as`"
                ),
            };
        }
        if let Some((_, slot)) = self
            .frame
            .generics
            .iter()
            .find(|(generic, _)| *generic == name.text)
        {
            return Ok(*slot);
        }
        match Element::from_name(&name.text) {
            Some(element) => Ok(self.types.fixed(element)),
            None => fail!(
                name.origin,
                "unknown element type `{name}`; name a type such as `f32`, or declare `<{name}: Num>`"
            ),
        }
    }

    /// A size: an integer that holds no index and no tensor's element.
    fn size(&mut self, expression: &Expression) -> Result<Quantity> {
        let node = self.subscript(expression)?;
        match &self.formula.nodes[node].kind {
            NodeKind::Quantity(quantity) if quantity.indices().is_empty() => Ok(quantity.clone()),
            _ => fail!(
                expression.origin,
                "a size can use only sizes, integer attributes and literals"
            ),
        }
    }

    fn show(&self, quantity: &Quantity) -> String {
        self.formula.show(self.top, quantity)
    }
}

impl Formula {
    /// `quantity` in the names of the declaration.
    pub fn show(&self, declaration: &Declaration, quantity: &Quantity) -> String {
        quantity.to_rust(|variable| match variable {
            Variable::Index(index) => self.indices[index].name.clone(),
            Variable::Size(size) => self.sizes[size].name.clone(),
            Variable::Scalar(_) => unreachable!("only a plan has run-time integers"),
            Variable::Attribute {
                attribute, item, ..
            } => match &declaration.attributes[attribute] {
                array if matches!(array.kind, AttributeKind::Array(..)) => {
                    format!("{}[{item}]", array.name)
                }
                scalar => scalar.name.text.clone(),
            },
        })
    }
}
