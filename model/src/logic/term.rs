//! A handle on one term, with the operators that make others of it.

use super::{Logic, Node, Operator, Sign, Sort, fold};
use rustc_hash::FxHashSet;
use std::hash::{Hash, Hasher};
use std::ops;

/// A term of a [`Logic`]. It comes after its operands in the order of [`id`](Self::id).
#[derive(Clone, Copy)]
pub struct Term<'l> {
    pub(super) logic: &'l Logic,
    pub(super) id: u32,
}

#[allow(
    missing_docs,
    reason = "each is the operator or the part of the same name"
)]
impl<'l> Term<'l> {
    fn node(self) -> Node {
        self.logic.nodes.borrow()[self.id as usize]
    }

    pub fn logic(self) -> &'l Logic {
        self.logic
    }

    pub fn id(self) -> usize {
        self.id as usize
    }

    pub fn operator(self) -> Operator {
        self.node().operator
    }

    pub fn sort(self) -> Sort {
        self.node().sort
    }

    pub fn bits(self) -> u32 {
        self.sort().bits()
    }

    pub fn operands(self) -> impl Iterator<Item = Self> {
        let Node {
            operands, count, ..
        } = self.node();
        operands
            .into_iter()
            .take(count.into())
            .map(move |id| Self { id, ..self })
    }

    /// The one operand of `operator`, if that is what it is.
    pub fn under(self, operator: Operator) -> Option<Self> {
        self.operands()
            .next()
            .filter(|_| self.operator() == operator)
    }

    /// Its bits, if it is a constant truth or integer.
    pub fn as_unsigned(self) -> Option<u128> {
        match self.node() {
            Node {
                operator: Operator::Constant(bits),
                sort: Sort::Truth | Sort::Bits(_),
                ..
            } => Some(bits),
            _ => None,
        }
    }

    pub fn as_signed(self) -> Option<i128> {
        Some(fold::signed(self.as_unsigned()?, self.bits()))
    }

    pub fn as_truth(self) -> Option<bool> {
        self.as_unsigned().map(|bits| bits != 0)
    }

    pub fn as_float(self) -> Option<f64> {
        match self.node() {
            Node {
                operator: Operator::Constant(bits),
                sort: Sort::Float(_),
                ..
            } => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }

    /// The constant `value` of its sort.
    pub fn like(self, value: i128) -> Self {
        match self.sort() {
            Sort::Truth => self.logic.truth(value != 0),
            Sort::Bits(bits) => self.logic.integer(value, bits),
            Sort::Float(element) => self.logic.float(value as f64, element),
        }
    }

    /// `operator` on it and `others`, with a result of its sort.
    pub fn apply(self, operator: Operator, others: &[Self]) -> Self {
        self.logic
            .make(operator, &[&[self], others].concat(), self.sort())
    }

    /// `operator` on it, with a result of `sort`.
    pub fn to(self, operator: Operator, sort: Sort) -> Self {
        self.logic.make(operator, &[self], sort)
    }

    pub fn test(self, operator: Operator) -> Self {
        self.to(operator, Sort::Truth)
    }

    pub fn relate(self, operator: Operator, other: Self) -> Self {
        self.logic.make(operator, &[self, other], Sort::Truth)
    }

    pub fn same(self, other: Self) -> Self {
        self.relate(Operator::Same, other)
    }

    /// Whether it equals `value`. Both zeros of a float equal 0.
    pub fn is(self, value: i128) -> Self {
        match self.sort() {
            Sort::Float(_) => self.relate(Operator::FloatEqual, self.like(value)),
            _ => self.same(self.like(value)),
        }
    }

    pub fn less(self, other: Self, sign: Sign) -> Self {
        self.relate(Operator::Less(sign), other)
    }

    pub fn resize(self, bits: u32, sign: Sign) -> Self {
        self.to(Operator::Resize(sign), Sort::Bits(bits))
    }

    /// `then` if this truth holds, and else `otherwise`.
    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        self.logic
            .make(Operator::If, &[self, then, otherwise], then.sort())
    }

    /// This truth as an `i1`.
    pub fn to_bit(self) -> Self {
        self.choose(self.logic.integer(1, 1), self.logic.integer(0, 1))
    }

    /// The terms that it is made of, itself too, each after its operands. It looks only into those that `is_open`.
    pub fn parts(self, is_open: impl Fn(Self) -> bool) -> Vec<Self> {
        let (mut seen, mut pending) = (FxHashSet::from_iter([self]), vec![self]);
        while let Some(term) = pending.pop() {
            if is_open(term) {
                pending.extend(term.operands().filter(|&it| seen.insert(it)));
            }
        }
        let mut parts = Vec::from_iter(seen);
        parts.sort_unstable_by_key(|it| it.id);
        parts
    }

    /// The truths of which this one says that any holds.
    pub fn alternatives(self) -> Vec<Self> {
        let is_or = |term: Self| term.operator() == Operator::Or;
        let mut parts = self.parts(is_or);
        parts.retain(|&it| !is_or(it) && it.as_truth() != Some(false));
        parts
    }
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Term<'_> {}

impl Hash for Term<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operator:ident),*) => {$(
        impl ops::$name for Term<'_> {
            type Output = Self;

            fn $method(self, right: Self) -> Self {
                self.logic.make(Operator::$operator, &[self, right], self.sort())
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.to(Operator::Not, self.sort())
    }
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        match self.sort() {
            Sort::Float(_) => self.to(Operator::Neg, self.sort()),
            _ => self.like(0) - self,
        }
    }
}
