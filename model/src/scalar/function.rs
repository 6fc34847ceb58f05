//! The scalar functions: their spelling, their domain and the MLIR op that computes each.

use super::{Constant, Element, Elements, ScalarOp as Op};

const FLOAT: Elements = Elements::FLOAT;
const COMPLEX: Elements = Elements::COMPLEX;
const FIELD: Elements = FLOAT.or(COMPLEX);
const INTEGER: Elements = Elements::INTEGER;
const WHOLE: Elements = INTEGER.or(Elements::INDEX);
const BITS: Elements = WHOLE.or(Elements::BOOL);
const ORDERED: Elements = Elements::REAL.or(Elements::INDEX);
const NUMBER: Elements = ORDERED.or(COMPLEX);
const SIGNED: Elements = Elements::NUM.or(COMPLEX).or(Elements::INDEX);
const ALL: Elements = NUMBER.or(Elements::BOOL);

/// The op for floats, signed integers, unsigned integers and complex numbers. Where there is none,
/// `plan::scalar` composes the function from others.
type Ops = [Option<Op>; 4];

struct Row {
    spelling: &'static str,
    arity: usize,
    domain: Elements,
    ops: Ops,
}

macro_rules! functions {
    ($($name:ident $spelling:literal $arity:literal $domain:expr, $ops:expr;)*) => {
        /// A function of scalars. Most are the Rust operator or method of the same name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $(#[doc = concat!("`", $spelling, "`")] $name,)*
        }

        const FUNCTIONS: &[(Function, Row)] = &[$((
            Function::$name,
            Row { spelling: $spelling, arity: $arity, domain: $domain, ops: $ops },
        ),)*];
    };
}

const COMPOSED: Ops = [None; 4];

const fn float(op: Op) -> Ops {
    [Some(op), None, None, None]
}

const fn complex(op: Op) -> Ops {
    [None, None, None, Some(op)]
}

const fn field(real: Op, complex: Op) -> Ops {
    [Some(real), None, None, Some(complex)]
}

const fn integer(op: Op) -> Ops {
    [None, Some(op), Some(op), None]
}

functions! {
    Add "+" 2 NUMBER, [Some(Op::AddF), Some(Op::AddI), Some(Op::AddI), Some(Op::ComplexAdd)];
    Sub "-" 2 NUMBER, [Some(Op::SubF), Some(Op::SubI), Some(Op::SubI), Some(Op::ComplexSub)];
    Mul "*" 2 NUMBER, [Some(Op::MulF), Some(Op::MulI), Some(Op::MulI), Some(Op::ComplexMul)];
    Div "/" 2 NUMBER, [Some(Op::DivF), Some(Op::DivSI), Some(Op::DivUI), Some(Op::ComplexDiv)];
    Rem "%" 2 ORDERED, [Some(Op::RemF), Some(Op::RemSI), Some(Op::RemUI), None];
    Neg "-" 1 SIGNED, field(Op::NegF, Op::ComplexNeg);
    Not "!" 1 BITS, COMPOSED;
    And "&" 2 BITS, integer(Op::AndI);
    Or "|" 2 BITS, integer(Op::OrI);
    Xor "^" 2 BITS, integer(Op::XorI);
    Shl "<<" 2 WHOLE, integer(Op::ShlI);
    Shr ">>" 2 WHOLE, [None, Some(Op::ShrSI), Some(Op::ShrUI), None];
    Eq "==" 2 ALL, complex(Op::ComplexEq);
    Ne "!=" 2 ALL, complex(Op::ComplexNeq);
    Lt "<" 2 ORDERED, COMPOSED;
    Le "<=" 2 ORDERED, COMPOSED;
    Gt ">" 2 ORDERED, COMPOSED;
    Ge ">=" 2 ORDERED, COMPOSED;
    Max "max" 2 ORDERED, [Some(Op::MaximumF), Some(Op::MaxSI), Some(Op::MaxUI), None];
    Min "min" 2 ORDERED, [Some(Op::MinimumF), Some(Op::MinSI), Some(Op::MinUI), None];
    MaxNum "max_num" 2 FLOAT, float(Op::MaxNumF);
    MinNum "min_num" 2 FLOAT, float(Op::MinNumF);
    MaxUnsigned "max_unsigned" 2 Elements::REAL, [Some(Op::MaximumF), Some(Op::MaxUI), Some(Op::MaxUI), None];
    MinUnsigned "min_unsigned" 2 Elements::REAL, [Some(Op::MinimumF), Some(Op::MinUI), Some(Op::MinUI), None];
    DivUnsigned "div_unsigned" 2 INTEGER, integer(Op::DivUI);
    DivFloor "div_floor" 2 WHOLE, [None, Some(Op::FloorDivSI), Some(Op::DivUI), None];
    DivCeil "div_ceil" 2 WHOLE, [None, Some(Op::CeilDivSI), Some(Op::CeilDivUI), None];
    RemEuclid "rem_euclid" 2 ORDERED, [None, None, Some(Op::RemUI), None];
    SaturatingAdd "saturating_add" 2 INTEGER, COMPOSED;
    SaturatingSub "saturating_sub" 2 INTEGER, COMPOSED;
    SaturatingMul "saturating_mul" 2 INTEGER, COMPOSED;
    SaturatingNeg "saturating_neg" 1 Elements::INT, COMPOSED;
    SaturatingAbs "saturating_abs" 1 Elements::INT, COMPOSED;
    Clamp "clamp" 3 ORDERED, COMPOSED;
    Select "select" 3 ALL, [Some(Op::Select); 4];
    Abs "abs" 1 Elements::NUM.or(Elements::INDEX), [Some(Op::AbsF), Some(Op::AbsI), None, None];
    Signum "signum" 1 Elements::NUM, COMPOSED;
    Copysign "copysign" 2 FLOAT, float(Op::CopySign);
    Square "square" 1 NUMBER, COMPOSED;
    Recip "recip" 1 FIELD, COMPOSED;
    MulAdd "mul_add" 3 FLOAT, float(Op::Fma);
    Floor "floor" 1 FLOAT, float(Op::Floor);
    Ceil "ceil" 1 FLOAT, float(Op::Ceil);
    Round "round" 1 FLOAT, float(Op::Round);
    RoundTiesEven "round_ties_even" 1 FLOAT, float(Op::RoundEven);
    Trunc "trunc" 1 FLOAT, float(Op::Trunc);
    Sqrt "sqrt" 1 FIELD, field(Op::Sqrt, Op::ComplexSqrt);
    Rsqrt "rsqrt" 1 FIELD, field(Op::Rsqrt, Op::ComplexRsqrt);
    Cbrt "cbrt" 1 FLOAT, float(Op::Cbrt);
    Exp "exp" 1 FIELD, field(Op::Exp, Op::ComplexExp);
    Exp2 "exp2" 1 FLOAT, float(Op::Exp2);
    ExpM1 "exp_m1" 1 FIELD, field(Op::ExpM1, Op::ComplexExpM1);
    Ln "ln" 1 FIELD, field(Op::Log, Op::ComplexLog);
    Ln1p "ln_1p" 1 FIELD, field(Op::Log1p, Op::ComplexLog1p);
    Log2 "log2" 1 FLOAT, float(Op::Log2);
    Log10 "log10" 1 FLOAT, float(Op::Log10);
    Powf "powf" 2 FIELD, field(Op::PowF, Op::ComplexPow);
    Powi "powi" 2 FLOAT, float(Op::FPowI);
    Pow "pow" 2 Elements::INT, integer(Op::IPowI);
    Sin "sin" 1 FIELD, field(Op::Sin, Op::ComplexSin);
    Cos "cos" 1 FIELD, field(Op::Cos, Op::ComplexCos);
    Tan "tan" 1 FIELD, field(Op::Tan, Op::ComplexTan);
    Asin "asin" 1 FLOAT, float(Op::Asin);
    Acos "acos" 1 FLOAT, float(Op::Acos);
    Atan "atan" 1 FLOAT, float(Op::Atan);
    Atan2 "atan2" 2 FLOAT, float(Op::Atan2);
    Sinh "sinh" 1 FLOAT, float(Op::Sinh);
    Cosh "cosh" 1 FLOAT, float(Op::Cosh);
    Tanh "tanh" 1 FIELD, field(Op::Tanh, Op::ComplexTanh);
    Asinh "asinh" 1 FLOAT, float(Op::Asinh);
    Acosh "acosh" 1 FLOAT, float(Op::Acosh);
    Atanh "atanh" 1 FLOAT, float(Op::Atanh);
    Erf "erf" 1 FLOAT, float(Op::Erf);
    Erfc "erfc" 1 FLOAT, float(Op::Erfc);
    IsNan "is_nan" 1 FLOAT, COMPOSED;
    IsInfinite "is_infinite" 1 FLOAT, COMPOSED;
    IsFinite "is_finite" 1 FLOAT, COMPOSED;
    IsNormal "is_normal" 1 FLOAT, COMPOSED;
    CountOnes "count_ones" 1 INTEGER, integer(Op::CtPop);
    LeadingZeros "leading_zeros" 1 INTEGER, integer(Op::CtLz);
    TrailingZeros "trailing_zeros" 1 INTEGER, integer(Op::CtTz);
    StopGradient "stop_gradient" 1 FLOAT, COMPOSED;
    WithDerivative "with_derivative" 3 FLOAT, COMPOSED;
    Complex "complex" 2 FLOAT, COMPOSED;
    Re "re" 1 COMPLEX, complex(Op::ComplexRe);
    Im "im" 1 COMPLEX, complex(Op::ComplexIm);
    Norm "norm" 1 COMPLEX, complex(Op::ComplexAbs);
    Arg "arg" 1 COMPLEX, complex(Op::ComplexAngle);
    Conj "conj" 1 COMPLEX, complex(Op::ComplexConj);
    Cast "as" 1 ALL, COMPOSED;
    RawCastSigned "raw_cast_signed" 1 ALL, COMPOSED;
    RawCastUnsigned "raw_cast_unsigned" 1 ALL, COMPOSED;
    SaturatingCast "saturating_cast" 1 ORDERED, COMPOSED;
    Bitcast "bitcast" 1 Elements::REAL, COMPOSED;
}

impl Function {
    fn row(self) -> &'static Row {
        &FUNCTIONS[self as usize].1
    }

    /// Every function.
    pub fn all() -> impl Iterator<Item = Self> {
        FUNCTIONS.iter().map(|(function, _)| *function)
    }

    /// The function that a formula calls `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = if name == "log" { "ln" } else { name };
        let found = FUNCTIONS.iter().find(|(_, row)| row.spelling == name);
        found.map(|(function, _)| *function)
    }

    /// Its operator or method name.
    pub fn spelling(self) -> &'static str {
        self.row().spelling
    }

    /// How many arguments it takes, a method's receiver included.
    pub fn arity(self) -> usize {
        self.row().arity
    }

    /// Whether it converts to a type that the formula names.
    pub fn is_cast(self) -> bool {
        matches!(
            self,
            Self::Cast
                | Self::RawCastSigned
                | Self::RawCastUnsigned
                | Self::SaturatingCast
                | Self::Bitcast
        )
    }

    pub(crate) fn domain(self) -> Elements {
        self.row().domain
    }

    pub(crate) fn is_comparison(self) -> bool {
        matches!(
            self,
            Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge
        )
    }

    /// The one MLIR op that computes it on `element`, if there is one.
    pub fn op(self, element: Element) -> Option<Op> {
        let column = match element {
            _ if element.is_float() => 0,
            _ if element.is_unsigned() => 2,
            _ if element.is_complex() => 3,
            _ => 1,
        };
        self.row().ops[column]
    }

    /// What a reduction with it starts from. Only associative, commutative functions have one.
    pub fn identity(self, element: Element) -> Option<Constant> {
        match (self, element) {
            // An empty sum is the positive zero, and as a number `true` is the greater.
            (Self::Add, _) | (Self::Max, Element::Bool) => Some(Constant::of(0, element)),
            (Self::Min, Element::Bool) => Some(Constant::Integer(1)),
            _ => self.op(element)?.identity(element),
        }
    }

    /// The function that `op` computes on `element`.
    pub fn from_op(op: Op, element: Element) -> Option<Self> {
        Self::all().find(|function| function.op(element) == Some(op))
    }
}
