//! Arithmetic on constants. They have no width, so it waits for the type that it is needed at.

use super::Constant;
use std::ops;

/// What can be computed of two numbers. `Neg` and `Not` ignore the second. The builder's C++ has the same list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(
    missing_docs,
    reason = "each is Rust's operator, or arith's op with a sign"
)]
#[repr(u8)]
pub enum Step {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Not,
    And,
    Or,
    Xor,
    Shl,
    ShrS,
    ShrU,
    DivS,
    DivU,
    RemS,
    RemU,
}

/// What Rust's operators make of [`Constant`]s. It is worked out at the type of the constant that is built
/// of it, so that each step wraps or rounds as an op of that type does.
///
/// `/` is for floats, and `&`, `|`, `^`, `<<` and `!` are for integers.
#[derive(Clone, Debug)]
pub struct Calculation(Tree);

#[derive(Clone, Debug)]
enum Tree {
    Constant(Constant),
    Step(Step, Box<[Calculation; 2]>),
}

impl Calculation {
    fn step(self, step: Step, other: Self) -> Self {
        Self(Tree::Step(step, Box::new([self, other])))
    }

    /// Works it out, with `start` for each constant and `apply` for each step.
    #[doc(hidden)]
    pub fn fold<T>(&self, start: &impl Fn(Constant) -> T, apply: &impl Fn(T, Step, T) -> T) -> T {
        match &self.0 {
            Tree::Constant(constant) => start(*constant),
            Tree::Step(step, parts) => apply(
                parts[0].fold(start, apply),
                *step,
                parts[1].fold(start, apply),
            ),
        }
    }
}

impl From<Constant> for Calculation {
    fn from(constant: Constant) -> Self {
        Self(Tree::Constant(constant))
    }
}

impl From<i64> for Calculation {
    fn from(whole: i64) -> Self {
        Constant::Integer(whole.into()).into()
    }
}

impl From<f64> for Calculation {
    fn from(float: f64) -> Self {
        Constant::Float(float).into()
    }
}

macro_rules! operators {
    ($left:ty) => {
        operators!($left: Add add Add, Sub sub Sub, Mul mul Mul, Div div Div);
        operators!($left: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl);
        operators!($left: unary Neg neg, Not not);
    };
    ($left:ty: unary $($name:ident $method:ident),*) => {$(
        impl ops::$name for $left {
            type Output = Calculation;

            fn $method(self) -> Calculation {
                Calculation::from(self).step(Step::$name, 1.into())
            }
        }
    )*};
    ($left:ty: $($name:ident $method:ident $step:ident),*) => {$(
        impl<Right: Into<Calculation>> ops::$name<Right> for $left {
            type Output = Calculation;

            fn $method(self, right: Right) -> Calculation {
                Calculation::from(self).step(Step::$step, right.into())
            }
        }
    )*};
}
operators!(Constant);
operators!(Calculation);
