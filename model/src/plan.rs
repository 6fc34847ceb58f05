//! An op at given element types, ranks and attributes, as a list of fills and `linalg.generic`s.
//!
//! A plan holds every decision about the IR. Sizes stay symbolic, in terms of
//! [`extents`](Plan::extents), so whoever knows them first can check the requirements.

mod bind;
mod body;
mod body_builder;
mod cast;
mod scalar;
mod stage;
mod statement;

pub use crate::formula::{Relation, Requirement};
pub use body::{Block, Body, FloatPredicate, Instruction, InstructionKind, IntegerPredicate};

use crate::error::{Result, fail};
use crate::formula::{Formula, NodeKind, Subscript};
use crate::quantity::{self, Quantity, Variable};
use crate::{AttributeValue, Constant, Declaration, Element};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// What a call gives an op, apart from the values themselves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// One for each operand, in declared order.
    pub operands: Vec<Given>,
    /// One for each attribute. `None` takes the default.
    pub attributes: Vec<Option<AttributeValue>>,
}

/// What a call says of one operand. For an output that may be nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Given {
    /// Its element type.
    pub element: Option<Element>,
    /// Whether the declaration decides its sign, as in parsed IR.
    pub signless: bool,
    /// Its dimensions.
    pub shape: Option<Vec<Axis>>,
    /// Whether there is a value, and not only a type.
    pub passed: bool,
}

/// What a call says of one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// It has this size.
    Static(usize),
    /// It has a size, which the plan does not need to know.
    Symbolic,
    /// It is a `?` in a result type, so its size must be inferred.
    Inferred,
}

/// The IR of one op, as data.
#[derive(Debug, Default)]
pub struct Plan {
    /// What each `Variable::Size` in the plan stands for.
    pub extents: Vec<Extent>,
    /// What the extents must satisfy, in the order to check it.
    pub requirements: Vec<Requirement>,
    /// The operands in declared order, then the temporaries.
    pub arrays: Vec<Array>,
    /// The ops.
    pub steps: Vec<PlannedOp>,
    /// The value of each attribute.
    pub attributes: Vec<AttributeValue>,
    /// Why the stock op differs from the formula, or nothing, once the two have been compared.
    pub stock_difference: OnceLock<Option<String>>,
}

/// A size that operands give.
#[derive(Debug, Default)]
pub struct Extent {
    /// Its name in the declaration.
    pub name: String,
    /// Each operand and dimension that has it. They must agree.
    pub sources: Vec<(usize, usize)>,
}

/// An operand or a temporary.
#[derive(Debug)]
pub struct Array {
    /// Its element type.
    pub element: Element,
    /// Its sizes.
    pub shape: Vec<Quantity>,
}

/// One op of a plan.
#[derive(Debug)]
pub enum PlannedOp {
    /// `linalg.fill` of an array.
    Fill(usize, Constant),
    /// `linalg.generic`
    Generic(Generic),
}

/// A `linalg.generic`.
#[derive(Debug)]
pub struct Generic {
    /// Its loops, outermost first.
    pub loops: Vec<Loop>,
    /// Its `ins`.
    pub inputs: Vec<Access>,
    /// Its `outs`.
    pub outputs: Vec<Access>,
    /// Its region.
    pub body: Body,
    /// Tells it from every other, so that what is made of it can be kept.
    pub id: GenericId,
}

/// A name for one [`Generic`] that is never used again, even after its plan is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GenericId(u64);

impl GenericId {
    fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// One loop of a [`Generic`].
#[derive(Clone, Debug)]
pub struct Loop {
    /// How many times it runs.
    pub extent: Quantity,
    /// Whether it is a reduction, and not parallel.
    pub reduces: bool,
}

/// An operand of a [`Generic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// Which array.
    pub array: usize,
    /// Its indexing map, in terms of the loops.
    pub subscripts: Vec<Quantity>,
    /// The sizes to slice the array to. linalg takes a loop's extent from any dimension that the
    /// loop indexes alone, so such a dimension must not be longer.
    pub window: Option<Vec<Quantity>>,
}

impl Plan {
    pub(crate) fn new(
        declaration: &Declaration,
        formula: &Formula,
        signature: &Signature,
    ) -> Result<Self> {
        if declaration.returns.is_some() {
            fail!("a scalar helper can be used only in a formula");
        }
        if !formula.assumptions.is_empty() {
            fail!("the formula has a call with no callee");
        }
        let mut planner = bind::bind(declaration, formula, signature)?;
        planner.start_outputs(signature)?;
        for assignment in &formula.assignments {
            planner.assignment(assignment)?;
        }
        planner.plan.check_subscripts()?;
        Ok(planner.plan)
    }

    /// Whether `other`, a plan of the same call at other signs, gives the same IR.
    pub fn has_same_code(&self, other: &Self) -> bool {
        let is_same = |steps: (&PlannedOp, &PlannedOp)| match steps {
            (PlannedOp::Fill(array, left), PlannedOp::Fill(other, right)) => {
                let element = self.arrays[*array].element;
                array == other && left.signless(element) == right.signless(element)
            }
            (PlannedOp::Generic(left), PlannedOp::Generic(right)) => {
                (&left.inputs, &left.outputs) == (&right.inputs, &right.outputs)
                    && left.body.has_same_code(&right.body)
            }
            _ => false,
        };
        self.steps.len() == other.steps.len() && self.steps.iter().zip(&other.steps).all(is_same)
    }

    /// MLIR reads the magnitude of a number in a map as an `i64`, and then its sign.
    fn check_subscripts(&self) -> Result<()> {
        let largest = |subscript: &Quantity| {
            subscript.fold(&mut |step: quantity::Step<u128>| match step {
                quantity::Step::Constant(value) => value.unsigned_abs(),
                quantity::Step::Variable(_) => 0,
                quantity::Step::Apply(_, left, right) => left.max(right),
            })
        };
        for step in &self.steps {
            if let PlannedOp::Generic(generic) = step
                && let subscripts = generic.inputs.iter().flat_map(|input| &input.subscripts)
                && let Some(number) = subscripts.map(largest).max()
                && i64::try_from(number).is_err()
            {
                fail!("a subscript has the number {number}, which is too large for an index");
            }
        }
        Ok(())
    }

    /// Whether a size is used in a subscript or as a value.
    pub(crate) fn needs_sizes(formula: &Formula) -> bool {
        let has_size = |quantity: &Quantity| {
            quantity
                .variables()
                .iter()
                .any(|variable| matches!(variable, Variable::Size(_)))
        };
        let mut nodes = formula
            .assignments
            .iter()
            .flat_map(|assignment| formula.descendants(assignment.value));
        nodes.any(|node| match &formula.nodes[node].kind {
            NodeKind::Quantity(quantity) => has_size(quantity),
            NodeKind::Read(read) => read.subscripts.iter().any(
                |subscript| matches!(subscript, Subscript::Affine(quantity) if has_size(quantity)),
            ),
            _ => false,
        })
    }
}

#[cfg(test)]
mod tests;
