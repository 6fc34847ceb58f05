//! The derivative of each scalar op. At kinks and ties they are PyTorch's.

use super::ScalarOp::{self, *};
use Relation::{Equal, Less};
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};
use std::ops;

/// A float that is computed from one use of an op. It has the type of the op's result, unless it says otherwise.
#[derive(Clone, Debug)]
pub enum Term {
    /// The gradient of the op's result.
    Cotangent,
    /// An operand, as it is.
    Operand(usize),
    /// The op's result.
    Result,
    /// A number.
    Number(f64),
    /// An op on terms.
    Apply(ScalarOp, Vec<Term>),
    /// The third term if the first two are so related, and else the fourth. No NaN is related to anything.
    If(Relation, Box<[Term; 4]>),
    /// A float or a signed integer, as the type of the operand whose gradient this is a part of.
    Converted(Box<Term>),
}

/// How two floats compare.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Relation {
    Less,
    Equal,
}

/// What a gradient does at an op.
#[derive(Clone, Debug)]
pub enum Derivative {
    /// It ends, since the result is constant between its jumps.
    Flat,
    /// It goes to the operand that is chosen.
    Choice,
    /// Each operand gets its term, if it has one.
    Terms(Vec<Option<Term>>),
    /// The same, and a term may be infinite or NaN where the operands are finite. A cotangent of zero must then give zero.
    Singular(Vec<Option<Term>>),
}

/// Steers a gradient inside a body. It is a unit attribute of a `math.copysign` whose result equals its second operand.
/// Any tool can compile that op, and no stock pass folds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// On `copysign(y, y)`: no gradient passes.
    Stop,
    /// On `copysign(copysign(y, copysign(x, slope)), y)`: `y` gets the gradient, and `x` gets it times `slope`.
    Slope,
}

impl Mark {
    /// Every mark.
    pub const ALL: [Self; 2] = [Self::Stop, Self::Slope];

    /// The name of its attribute.
    pub fn attribute(self) -> &'static str {
        match self {
            Self::Stop => "opsmith.stop_gradient",
            Self::Slope => "opsmith.with_derivative",
        }
    }
}

impl ScalarOp {
    /// Its derivative, if it has one.
    pub fn derivative(self) -> Option<Derivative> {
        let (g, y) = (|| Term::Cotangent, || Term::Result);
        let [a, b, c] = [0, 1, 2].map(|position| move || Term::Operand(position));
        let of = |op, term| Term::Apply(op, vec![term]);
        let square = |term: Term| term.clone() * term;
        let sign = |x: Term| {
            Equal.choose(
                x.clone(),
                0.0,
                0.0,
                Term::Apply(CopySign, vec![1.0.into(), x]),
            )
        };
        let power = |n: Term| {
            Equal.choose(
                n.clone(),
                0.0,
                0.0,
                n.clone() * Term::Apply(PowF, vec![a(), n - 1.0]),
            )
        };
        let regular = |terms: Vec<Term>| Derivative::Terms(terms.into_iter().map(Some).collect());
        let singular =
            |terms: Vec<Term>| Derivative::Singular(terms.into_iter().map(Some).collect());
        let tied = |[for_a, for_b]: [Term; 2]| {
            regular(vec![
                Equal.choose(a(), b(), g() * 0.5, for_a),
                Equal.choose(a(), b(), g() * 0.5, for_b),
            ])
        };
        Some(match self {
            Floor | Ceil | Round | RoundEven | Trunc => Derivative::Flat,
            Select => Derivative::Choice,
            AddF => regular(vec![g(), g()]),
            SubF => regular(vec![g(), -g()]),
            NegF => regular(vec![-g()]),
            MulF => regular(vec![g() * b(), g() * a()]),
            Fma => regular(vec![g() * b(), g() * a(), g()]),
            ExtF | TruncF => regular(vec![Term::Converted(g().into())]),
            AbsF => regular(vec![g() * sign(a())]),
            CopySign => Derivative::Terms(vec![Some(g() * sign(a()) * sign(y())), None]),
            MaximumF => tied([
                Less.choose(a(), b(), 0.0, g()),
                Less.choose(b(), a(), 0.0, g()),
            ]),
            MinimumF => tied([
                Less.choose(b(), a(), 0.0, g()),
                Less.choose(a(), b(), 0.0, g()),
            ]),
            MaxNumF | MinNumF => tied([
                Equal.choose(a(), y(), g(), 0.0),
                Equal.choose(b(), y(), g(), 0.0),
            ]),
            ClampF => regular(vec![
                Less.choose(a(), b(), 0.0, Less.choose(c(), a(), 0.0, g())),
                Less.choose(a(), b(), g(), 0.0),
                Less.choose(a(), b(), 0.0, Less.choose(c(), a(), g(), 0.0)),
            ]),
            DivF => singular(vec![g() / b(), -(g() * y()) / b()]),
            RemF => singular(vec![g(), -g() * of(Trunc, a() / b())]),
            Sqrt => singular(vec![g() * 0.5 / y()]),
            Rsqrt => singular(vec![g() * -0.5 * square(y()) * y()]),
            Cbrt => singular(vec![g() / (square(y()) * 3.0)]),
            Exp => singular(vec![g() * y()]),
            Exp2 => singular(vec![g() * y() * LN_2]),
            ExpM1 => singular(vec![g() * of(Exp, a())]),
            Log => singular(vec![g() / a()]),
            Log1p => singular(vec![g() / (a() + 1.0)]),
            Log2 => singular(vec![g() / (a() * LN_2)]),
            Log10 => singular(vec![g() / (a() * LN_10)]),
            Sin => singular(vec![g() * of(Cos, a())]),
            Cos => singular(vec![-g() * of(Sin, a())]),
            Tan => singular(vec![g() * (square(y()) + 1.0)]),
            Asin => singular(vec![g() * of(Rsqrt, -square(a()) + 1.0)]),
            Acos => singular(vec![-g() * of(Rsqrt, -square(a()) + 1.0)]),
            Atan => singular(vec![g() / (square(a()) + 1.0)]),
            Sinh => singular(vec![g() * of(Cosh, a())]),
            Cosh => singular(vec![g() * of(Sinh, a())]),
            Tanh => singular(vec![g() * (-square(y()) + 1.0)]),
            Asinh => singular(vec![g() * of(Rsqrt, square(a()) + 1.0)]),
            Acosh => singular(vec![g() * of(Rsqrt, square(a()) - 1.0)]),
            Atanh => singular(vec![g() / (-square(a()) + 1.0)]),
            Erf => singular(vec![g() * FRAC_2_SQRT_PI * of(Exp, -square(a()))]),
            Erfc => singular(vec![g() * -FRAC_2_SQRT_PI * of(Exp, -square(a()))]),
            Atan2 => singular(
                [b(), -a()]
                    .map(|it| g() * it / (square(a()) + square(b())))
                    .into(),
            ),
            PowF => {
                let slope = || y() * of(Log, a());
                singular(vec![
                    g() * power(b()),
                    g() * Equal.choose(a(), 0.0, Less.choose(b(), 0.0, slope(), 0.0), slope()),
                ])
            }
            FPowI => {
                Derivative::Singular(vec![Some(g() * power(Term::Converted(b().into()))), None])
            }
            _ => return None,
        })
    }
}

impl Relation {
    fn choose(
        self,
        left: impl Into<Term>,
        right: impl Into<Term>,
        then: impl Into<Term>,
        otherwise: impl Into<Term>,
    ) -> Term {
        let terms = [left.into(), right.into(), then.into(), otherwise.into()];
        Term::If(self, Box::new(terms))
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl ops::Neg for Term {
    type Output = Self;

    fn neg(self) -> Self {
        Self::Apply(NegF, vec![self])
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<Right: Into<Term>> ops::$name<Right> for Term {
            type Output = Self;

            fn $method(self, right: Right) -> Self {
                Self::Apply($op, vec![self, right.into()])
            }
        }
    )*};
}
operators!(Add add AddF, Sub sub SubF, Mul mul MulF, Div div DivF);
