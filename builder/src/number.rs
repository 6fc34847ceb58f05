//! Rust's operators on numbers of any type, and the constants that rules read and build with them.

use crate::ir::{Builder, Number, TypeRef, Value};
use crate::{Error, ErrorKind, Operand, Result};
use opsmith_model::{Calculation, Constant, ScalarOp, Step};
use std::ops;

impl<'f> Value<'f> {
    /// The number that it is, at any type, if an `arith.constant` makes it a scalar or a splat.
    pub fn as_number(self) -> Option<Number<'f>> {
        self.definition()
            .filter(|op| op.scalar() == Some(ScalarOp::Constant))?
            .attribute("value")?
            .as_number()
    }

    /// The constant that a pattern sees, if its user reads it with `sign`. It has none if that would
    /// lose some of its digits.
    pub(crate) fn matched_constant(self, sign: Option<bool>) -> Option<Constant> {
        if self.type_ref().element().is_some() {
            return match sign {
                Some(signed) => self.with_sign(signed).as_constant(),
                None => self.stored_constant(),
            };
        }
        let number = self.as_number()?;
        let whole = number.whole(sign.unwrap_or(true)).map(Constant::Integer);
        whole.or_else(|| number.as_float().map(Constant::Float))
    }
}

impl Number<'_> {
    /// `step`, with `constant` at its own type. The count of a shift must not wrap first.
    fn step_by(self, step: Step, constant: Constant) -> Self {
        let Some(of) = self.type_ref() else {
            return self;
        };
        match (step, constant, of.integer_bits()) {
            (Step::Shl, Constant::Integer(count), Some(bits))
                if !(0..bits.into()).contains(&count) =>
            {
                Self::UNDEFINED
            }
            _ => self.step(step, Self::new(constant, of)),
        }
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $method:ident $step:ident)*) => {
        impl Number<'_> {$(
            $(#[$doc])*
            #[must_use]
            pub fn $method(self, other: Self) -> Self {
                self.step(Step::$step, other)
            }
        )*}
    };
}

methods! {
    /// As `arith.divsi`.
    div_signed DivS
    /// As `arith.divui`.
    div_unsigned DivU
    /// As `arith.remsi`.
    rem_signed RemS
    /// As `arith.remui`.
    rem_unsigned RemU
    /// As `arith.shrsi`.
    shr_signed ShrS
    /// As `arith.shrui`.
    shr_unsigned ShrU
}

macro_rules! operators {
    (unary $($name:ident $method:ident),*) => {$(
        impl ops::$name for Number<'_> {
            type Output = Self;

            fn $method(self) -> Self {
                self.step(Step::$name, self)
            }
        }
    )*};
    ($($name:ident $method:ident $step:ident),*) => {$(
        impl ops::$name for Number<'_> {
            type Output = Self;

            fn $method(self, right: Self) -> Self {
                self.step(Step::$step, right)
            }
        }

        impl ops::$name<i64> for Number<'_> {
            type Output = Self;

            fn $method(self, right: i64) -> Self {
                self.step_by(Step::$step, Constant::Integer(right.into()))
            }
        }

        impl ops::$name<f64> for Number<'_> {
            type Output = Self;

            fn $method(self, right: f64) -> Self {
                self.step_by(Step::$step, Constant::Float(right))
            }
        }
    )*};
}
operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div);
operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl);
operators!(unary Neg neg, Not not);

/// A constant of the type `of`, which is that of `number` or repeats it.
fn constant<'f>(
    builder: &Builder<'f>,
    number: Number<'f>,
    of: Option<TypeRef<'f>>,
) -> Result<Value<'f>> {
    let of = of.or(number.type_ref());
    let made = of
        .filter(|of| of.is_signed().is_none())
        .and_then(|of| Some((of, number.to_attribute(of)?)));
    let Some((of, value)) = made else {
        let problem = match of.filter(|_| number.type_ref().is_some()) {
            Some(of) => format!("`{of}` has no constant `{number}`"),
            None => "its arithmetic on constants has no answer at this type".to_owned(),
        };
        let error = Error::new(ErrorKind::Emission, problem).declining();
        return Err(error.at(builder.location().place()));
    };
    builder
        .op(ScalarOp::Constant)
        .attribute("value", value)
        .value(of)
}

impl<'f> From<Number<'f>> for Operand<'f> {
    fn from(number: Number<'f>) -> Self {
        Self::Op(Box::new(move |builder, expected| {
            Ok(smallvec::smallvec![constant(
                builder,
                number,
                expected.first().copied()
            )?])
        }))
    }
}

impl From<Calculation> for Operand<'_> {
    fn from(calculation: Calculation) -> Self {
        Self::Op(Box::new(move |builder, expected| {
            let Some(&of) = expected.first() else {
                let problem = "nothing implies the type of this arithmetic on constants; give it with `arith::constant(..).result(..)`";
                return Err(Error::new(ErrorKind::Emission, problem));
            };
            let start = |constant| (Number::new(constant, of), Some(constant));
            let (number, _) =
                calculation.fold(
                    &start,
                    &|(left, _), step, (right, constant)| match constant {
                        Some(constant) => (left.step_by(step, constant), None),
                        None => (left.step(step, right), None),
                    },
                );
            Ok(smallvec::smallvec![constant(builder, number, Some(of))?])
        }))
    }
}
