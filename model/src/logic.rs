//! Formulas over truths, bit vectors and floats, in which [the meaning of each scalar op](crate::meaning) is stated.
//!
//! Equal terms are one term, and integer constants fold. All other reasoning is left to a solver.

mod fold;
mod term;

pub use term::Term;

use crate::{Element, ScalarOp};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// What a term stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    /// True or false.
    Truth,
    /// An integer of this width.
    Bits(u32),
    /// A float of this format. All NaNs are one.
    Float(Element),
}

impl Sort {
    /// Its width.
    pub fn bits(self) -> u32 {
        match self {
            Self::Truth => 1,
            Self::Bits(bits) => bits,
            Self::Float(element) => element.bits(),
        }
    }
}

/// How an op reads an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Sign {
    Signed,
    Unsigned,
}

/// The rounding modes of `arith`, with MLIR's numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Rounding {
    #[default]
    NearestEven,
    Downward,
    Upward,
    TowardZero,
    NearestAway,
}

/// The kinds of term. One that takes integers or floats acts as the sort of its operands says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Operator {
    /// An input, by its number.
    Variable(usize),
    /// A truth that an op is free to choose, by the term that it belongs to.
    Choice(usize),
    /// The bits of a truth or of an integer, or those of the `f64` that a float equals.
    Constant(u128),
    /// Whether two terms are the same, so a NaN is a NaN, and the zeros differ.
    Same,
    If,
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    Quotient(Sign),
    Remainder(Sign),
    ShiftLeft,
    ShiftRight(Sign),
    Less(Sign),
    Resize(Sign),
    Neg,
    Abs,
    Div,
    Fma,
    Sqrt,
    ToIntegral(Rounding),
    Convert(Rounding),
    FromInteger(Sign),
    ToInteger(Sign),
    FromBits,
    ToBits,
    FloatLess,
    FloatEqual,
    IsNan,
    IsInfinite,
    IsNormal,
    HasSignBit,
    /// This part of the result of an op, of which nothing is known but that it is a function.
    Function(ScalarOp, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    operator: Operator,
    sort: Sort,
    operands: [u32; 4],
    count: u8,
}

/// Holds terms.
#[derive(Default)]
pub struct Logic {
    nodes: RefCell<Vec<Node>>,
    known: RefCell<FxHashMap<Node, u32>>,
}

impl Logic {
    /// How many terms it holds.
    pub fn size(&self) -> usize {
        self.nodes.borrow().len()
    }

    /// The input `number`.
    pub fn variable(&self, number: usize, sort: Sort) -> Term<'_> {
        self.make(Operator::Variable(number), &[], sort)
    }

    /// A constant truth.
    pub fn truth(&self, value: bool) -> Term<'_> {
        self.make(Operator::Constant(value.into()), &[], Sort::Truth)
    }

    /// `value`, wrapped to `bits` bits.
    pub fn integer(&self, value: i128, bits: u32) -> Term<'_> {
        if bits > u128::BITS {
            return self.integer(value, u128::BITS).resize(bits, Sign::Signed);
        }
        self.make(
            Operator::Constant(fold::wrap(value as u128, bits)),
            &[],
            Sort::Bits(bits),
        )
    }

    /// The float of the format `element` that is nearest to `value`.
    pub fn float(&self, value: f64, element: Element) -> Term<'_> {
        self.make(
            Operator::Constant(value.to_bits().into()),
            &[],
            Sort::Float(element),
        )
    }

    /// Whether any of `truths` holds.
    pub fn any<'l>(&'l self, truths: impl IntoIterator<Item = Term<'l>>) -> Term<'l> {
        truths
            .into_iter()
            .fold(self.truth(false), |any, it| any | it)
    }

    /// Whether each of `truths` holds.
    pub fn all<'l>(&'l self, truths: impl IntoIterator<Item = Term<'l>>) -> Term<'l> {
        truths
            .into_iter()
            .fold(self.truth(true), |all, it| all & it)
    }

    /// `operator` on at most four `operands`.
    pub fn make<'l>(&'l self, operator: Operator, operands: &[Term<'l>], sort: Sort) -> Term<'l> {
        if let Some(simpler) = fold::fold(operator, operands, sort) {
            return simpler;
        }
        let mut node = Node {
            operator,
            sort,
            operands: [0; 4],
            count: operands.len() as u8,
        };
        for (slot, operand) in node.operands.iter_mut().zip(operands) {
            *slot = operand.id;
        }
        use Operator::{Add, And, FloatEqual, Fma, Mul, Or, Same, Xor};
        if matches!(
            operator,
            Add | Mul | And | Or | Xor | Same | FloatEqual | Fma
        ) {
            node.operands[..2].sort_unstable();
        }
        let id = *self.known.borrow_mut().entry(node).or_insert_with(|| {
            let mut nodes = self.nodes.borrow_mut();
            nodes.push(node);
            nodes.len() as u32 - 1
        });
        Term { logic: self, id }
    }
}
