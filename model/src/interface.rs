//! What one op can know of another at compile time.
//!
//! A macro sees only its own item. So each op publishes an [`Interface`] as a constant, and each
//! call in a formula becomes `const` assertions against it, which rustc checks.

use crate::declaration::{DeclaredOperand, Syntax};
use crate::{Declaration, Element, Elements};

/// What is known of one operand.
#[derive(Clone, Copy, Debug)]
pub struct OperandType {
    /// The element types that it can have.
    pub elements: Elements,
    /// Its rank, not counting `[B]`.
    pub rank: usize,
    /// Whether it has `[B]`, so that its rank can be greater.
    pub batched: bool,
}

impl OperandType {
    /// The types and ranks that `operand` of `declaration` takes.
    pub fn of(declaration: &Declaration, operand: &DeclaredOperand) -> Self {
        let mut sizes = operand.shape.iter();
        let batched = sizes.any(|size| matches!(*size.syntax, Syntax::Batch(_)));
        let elements = match &operand.element {
            Some(name) => declaration.elements(&name.text),
            None => Elements::ANY.or(Elements::INDEX),
        };
        Self {
            elements,
            rank: operand.shape.len() - usize::from(batched),
            batched,
        }
    }

    /// What it takes the signless `element` for: signed, unless it is marked `unsigned` or has no
    /// signed reading.
    pub fn reading(self, element: Element, unsigned: bool) -> Element {
        element.with_sign(!unsigned && self.elements.contains(element.with_sign(true)))
    }

    /// Whether a tensor can have the rank of both.
    pub(crate) const fn shares_rank(&self, other: &Self) -> bool {
        (self.rank >= other.rank || self.batched) && (other.rank >= self.rank || other.batched)
    }
}

/// The signature of an op or a helper.
#[derive(Clone, Copy, Debug)]
pub struct Interface {
    /// Its operands.
    pub inputs: &'static [OperandType],
    /// Its outputs, or what a helper returns.
    pub outputs: &'static [OperandType],
    /// Each attribute's name and, for an array, its length. Those with no default come first.
    pub attributes: &'static [(&'static str, Option<usize>)],
    /// How many arguments a call gives.
    pub arity: usize,
}

/// Something that a call in a formula assumes of its callee.
#[derive(Clone, Copy, Debug)]
pub enum Assumption<Text = &'static str> {
    /// It takes this many arguments.
    Arity(usize),
    /// This argument may have any of these types.
    Elements(usize, Elements),
    /// This argument may have this rank.
    Rank(usize, OperandType),
    /// This argument may be an array of this length.
    Length(usize, usize),
    /// It has an attribute of this name, which takes an array of this length if one is given.
    Chained(Text, Option<usize>),
    /// It has this output, or just one.
    Output(Option<usize>),
    /// This output may have this rank.
    OutputRank(usize, OperandType),
}

impl Interface {
    /// Whether `assumption` holds. So that one mistake gives one error, it does hold of a callee
    /// that has no interface, and where another assumption is the one that fails.
    pub const fn admits(interface: Option<Self>, assumption: Assumption) -> bool {
        match interface {
            Some(interface) => interface.holds(assumption),
            None => true,
        }
    }

    const fn holds(&self, assumption: Assumption) -> bool {
        let inputs = self.inputs.len();
        match assumption {
            Assumption::Arity(arity) => arity == self.arity,
            Assumption::Elements(position, elements) => {
                position >= inputs || self.inputs[position].elements.includes(elements)
            }
            Assumption::Rank(position, port) => {
                position >= inputs || self.inputs[position].shares_rank(&port)
            }
            Assumption::Length(position, length) => {
                position >= self.arity
                    || position >= inputs
                        && has_length(self.attributes[position - inputs].1, length)
            }
            Assumption::Chained(name, length) => {
                let mut position = self.arity - inputs;
                while position < self.attributes.len() {
                    let (candidate, declared) = self.attributes[position];
                    if is_same(candidate.as_bytes(), name.as_bytes()) {
                        return match length {
                            Some(length) => has_length(declared, length),
                            None => true,
                        };
                    }
                    position += 1;
                }
                false
            }
            Assumption::Output(Some(output)) => output < self.outputs.len(),
            Assumption::Output(None) => self.outputs.len() == 1,
            Assumption::OutputRank(output, port) => {
                output >= self.outputs.len() || self.outputs[output].shares_rank(&port)
            }
        }
    }
}

const fn has_length(declared: Option<usize>, length: usize) -> bool {
    matches!(declared, Some(declared) if declared == length)
}

/// `==`, which constants cannot call.
const fn is_same(left: &[u8], right: &[u8]) -> bool {
    match (left, right) {
        ([first, left @ ..], [second, right @ ..]) => *first == *second && is_same(left, right),
        _ => left.is_empty() && right.is_empty(),
    }
}
