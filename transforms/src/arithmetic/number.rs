//! Rust's operators on scalars and vectors of the IR, so that a formula reads as one.

use opsmith_builder::model::plan::{FloatPredicate, IntegerPredicate};
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Error, Result, Value};
use std::cell::OnceCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

/// Where numbers are built. An operator cannot fail, so this keeps the first error for the end.
pub struct Scope<'f> {
    builder: Builder<'f>,
    error: OnceCell<Error>,
}

impl<'f> Scope<'f> {
    /// The value that `formula` builds.
    pub fn build(
        builder: &Builder<'f>,
        formula: impl for<'a> FnOnce(&'a Self) -> Number<'a, 'f>,
    ) -> Result<Value<'f>> {
        let scope = Self {
            builder: *builder,
            error: OnceCell::new(),
        };
        let value = formula(&scope).value;
        scope.error.into_inner().map_or(Ok(value), Err)
    }

    pub fn number(&self, value: Value<'f>) -> Number<'_, 'f> {
        Number { scope: self, value }
    }
}

/// A float, a truth value or a signed integer. Only `>>` takes an integer as unsigned.
#[derive(Clone, Copy)]
pub struct Number<'a, 'f> {
    scope: &'a Scope<'f>,
    pub value: Value<'f>,
}

/// A number, or a literal that takes the type of the number beside it.
pub trait Term<'a, 'f>: Copy {
    fn beside(self, other: Number<'a, 'f>) -> Number<'a, 'f>;
}

impl<'a, 'f> Term<'a, 'f> for Number<'a, 'f> {
    fn beside(self, _: Self) -> Self {
        self
    }
}

impl<'a, 'f> Term<'a, 'f> for f64 {
    fn beside(self, other: Number<'a, 'f>) -> Number<'a, 'f> {
        other.make(|builder| builder.constant(Constant::Float(self), other.value.type_ref()))
    }
}

impl<'a, 'f> Term<'a, 'f> for i64 {
    fn beside(self, other: Number<'a, 'f>) -> Number<'a, 'f> {
        let constant = Constant::Integer(self.into());
        other.make(|builder| builder.constant(constant, other.value.type_ref()))
    }
}

impl<'a, 'f> Number<'a, 'f> {
    /// Another number of the same scope.
    pub fn make(self, build: impl FnOnce(&Builder<'f>) -> Result<Value<'f>>) -> Self {
        let value = build(&self.scope.builder).unwrap_or_else(|error| {
            self.scope.error.get_or_init(|| error);
            self.value
        });
        Self { value, ..self }
    }

    /// `term` in the type of this number.
    pub fn like(self, term: impl Term<'a, 'f>) -> Self {
        term.beside(self)
    }

    pub fn element(self) -> Option<Element> {
        self.value.type_ref().element()
    }

    fn is_float(self) -> bool {
        self.element().is_some_and(Element::is_float)
    }

    pub fn apply(self, name: ScalarOp) -> Self {
        self.make(|builder| builder.apply(name, &[self.value]))
    }

    pub fn apply_with(self, name: ScalarOp, other: impl Term<'a, 'f>) -> Self {
        let other = self.like(other);
        self.make(|builder| builder.apply(name, &[self.value, other.value]))
    }

    fn by_kind(self, [float, integer]: [ScalarOp; 2], other: impl Term<'a, 'f>) -> Self {
        self.apply_with(if self.is_float() { float } else { integer }, other)
    }

    /// The conversion `name`, unless the number has the element `to` already.
    pub fn convert(self, name: ScalarOp, to: Element) -> Self {
        if self.element() == Some(to) {
            return self;
        }
        self.make(|builder| builder.convert(name, self.value, to))
    }

    fn compare(
        self,
        float: FloatPredicate,
        integer: IntegerPredicate,
        other: impl Term<'a, 'f>,
    ) -> Self {
        let other = self.like(other).value;
        if self.is_float() {
            self.make(|builder| builder.compare_floats(float, self.value, other))
        } else {
            self.make(|builder| builder.compare_integers(integer, self.value, other))
        }
    }

    pub fn equals(self, other: impl Term<'a, 'f>) -> Self {
        self.compare(FloatPredicate::Oeq, IntegerPredicate::Eq, other)
    }

    pub fn below(self, other: impl Term<'a, 'f>) -> Self {
        self.compare(FloatPredicate::Olt, IntegerPredicate::Slt, other)
    }

    pub fn above(self, other: impl Term<'a, 'f>) -> Self {
        self.compare(FloatPredicate::Ogt, IntegerPredicate::Sgt, other)
    }

    /// This number, but `other` where `condition` holds.
    pub fn unless(self, condition: Self, other: impl Term<'a, 'f>) -> Self {
        let operands = [condition.value, self.like(other).value, self.value];
        self.make(|builder| builder.apply(ScalarOp::Select, &operands))
    }

    pub fn max(self, other: impl Term<'a, 'f>) -> Self {
        self.by_kind([ScalarOp::MaximumF, ScalarOp::MaxSI], other)
    }

    pub fn min(self, other: impl Term<'a, 'f>) -> Self {
        self.by_kind([ScalarOp::MinimumF, ScalarOp::MinSI], other)
    }

    pub fn abs(self) -> Self {
        self.apply(ScalarOp::AbsF)
    }

    pub fn with_sign_of(self, other: Self) -> Self {
        self.apply_with(ScalarOp::CopySign, other)
    }

    pub fn is_infinite(self) -> Self {
        self.abs().equals(f64::INFINITY)
    }

    pub fn is_finite(self) -> Self {
        self.abs().below(f64::INFINITY)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $names:expr;)*) => {$(
        impl<'a, 'f, T: Term<'a, 'f>> $operator<T> for Number<'a, 'f> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.by_kind($names, other)
            }
        }
    )*};
}

operators! {
    Add add [ScalarOp::AddF, ScalarOp::AddI];
    Sub sub [ScalarOp::SubF, ScalarOp::SubI];
    Mul mul [ScalarOp::MulF, ScalarOp::MulI];
    Div div [ScalarOp::DivF, ScalarOp::DivSI];
    BitAnd bitand [ScalarOp::AndI; 2];
    BitOr bitor [ScalarOp::OrI; 2];
    BitXor bitxor [ScalarOp::XorI; 2];
    Shl shl [ScalarOp::ShlI; 2];
    Shr shr [ScalarOp::ShrUI; 2];
}

impl Neg for Number<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(ScalarOp::NegF)
    }
}

impl Not for Number<'_, '_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ -1
    }
}
