//! An op at given element types, ranks and attributes, as a list of fills and `linalg.generic`s, with
//! loops around them where linalg alone cannot say it.
//!
//! A plan holds every decision about the IR. Sizes stay symbolic, in terms of
//! [`extents`](Plan::extents), so whoever knows them first can check the requirements.

mod access;
mod bind;
mod body;
mod body_builder;
mod cast;
mod empty;
mod lockstep;
mod reduce;
mod repeat;
mod saturate;
mod scalar;
mod scatter;
mod stage;
mod statement;
mod step;
mod triangle;

pub use crate::formula::{Relation, Requirement};
pub use body::{Block, Body, FloatPredicate, Instruction, InstructionKind, IntegerPredicate};
pub use step::{Access, Check, Generic, GenericId, Loop, PlannedOp, Repeat, Sort, Span};

use crate::error::{Result, fail};
use crate::formula::{Assignment, Formula, NodeKind, Subscript};
use crate::quantity::{self, Quantity, Variable};
use crate::{AttributeValue, Declaration, Element};
use std::sync::OnceLock;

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
    /// How many `Variable::Scalar`s the ops define.
    pub scalars: usize,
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
        planner.actions()?;
        planner.plan.check_subscripts()?;
        Ok(planner.plan)
    }

    /// Every op, those inside loops too, in order.
    pub fn all_steps(&self) -> Vec<&PlannedOp> {
        let (mut all, mut pending) = (Vec::new(), Vec::from_iter(self.steps.iter().rev()));
        while let Some(step) = pending.pop() {
            all.push(step);
            if let PlannedOp::Repeat(repeat) = step {
                pending.extend(repeat.steps.iter().rev());
            }
        }
        all
    }

    /// Whether it is only fills, and generics that write each of their outputs whole and alike.
    pub fn is_structured(&self) -> bool {
        self.steps.iter().all(PlannedOp::is_structured)
    }

    /// Whether `other`, a plan of the same call at other signs, gives the same IR.
    pub fn has_same_code(&self, other: &Self) -> bool {
        let is_same = |(left, right): (&PlannedOp, &PlannedOp)| match (left, right) {
            (PlannedOp::Fill(array, left), PlannedOp::Fill(other, right)) => {
                let element = self.arrays[*array].element;
                array == other && left.signless(element) == right.signless(element)
            }
            (PlannedOp::Sort(left), PlannedOp::Sort(right)) => {
                left == right && self.arrays[left.keys].element == other.arrays[right.keys].element
            }
            _ if let (Some(left), Some(right)) = (left.generic(), right.generic()) => {
                (&left.inputs, &left.outputs) == (&right.inputs, &right.outputs)
                    && left.body.has_same_code(&right.body)
            }
            // Signs have no part in these.
            (PlannedOp::Check(_), PlannedOp::Check(_))
            | (PlannedOp::Repeat(_), PlannedOp::Repeat(_)) => true,
            _ => false,
        };
        let (ours, theirs) = (self.all_steps(), other.all_steps());
        ours.len() == theirs.len() && ours.into_iter().zip(theirs).all(is_same)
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
        for generic in self.all_steps().into_iter().filter_map(PlannedOp::generic) {
            let subscripts = generic.inputs.iter().flat_map(|input| &input.subscripts);
            let accesses = generic.inputs.iter().chain(&generic.outputs);
            let spans = accesses.flat_map(|access| access.window.iter().flatten());
            let amounts = spans.map(|span| largest(&span.offset).max(span.step.unsigned_abs()));
            if let Some(number) = subscripts.map(largest).chain(amounts).max()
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
        let roots = formula.assignments().flat_map(Assignment::roots);
        let mut nodes = roots.flat_map(|root| formula.descendants(root));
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
