//! The scalar functions: their spelling, their domain and the MLIR op that computes each.

use super::{Constant, Element, Elements, Limit};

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

struct Row {
    spelling: &'static str,
    arity: usize,
    domain: Elements,
    /// The op for floats, signed integers, unsigned integers and complex numbers. Where there
    /// is none, `plan::scalar` composes the function from others.
    ops: [&'static str; 4],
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

const COMPOSED: [&str; 4] = [""; 4];

const fn float(op: &'static str) -> [&'static str; 4] {
    [op, "", "", ""]
}

const fn field(real: &'static str, complex: &'static str) -> [&'static str; 4] {
    [real, "", "", complex]
}

const fn integer(op: &'static str) -> [&'static str; 4] {
    ["", op, op, ""]
}

functions! {
    Add "+" 2 NUMBER, ["arith.addf", "arith.addi", "arith.addi", "complex.add"];
    Sub "-" 2 NUMBER, ["arith.subf", "arith.subi", "arith.subi", "complex.sub"];
    Mul "*" 2 NUMBER, ["arith.mulf", "arith.muli", "arith.muli", "complex.mul"];
    Div "/" 2 NUMBER, ["arith.divf", "arith.divsi", "arith.divui", "complex.div"];
    Rem "%" 2 ORDERED, ["arith.remf", "arith.remsi", "arith.remui", ""];
    Neg "-" 1 SIGNED, field("arith.negf", "complex.neg");
    Not "!" 1 BITS, COMPOSED;
    And "&" 2 BITS, integer("arith.andi");
    Or "|" 2 BITS, integer("arith.ori");
    Xor "^" 2 BITS, integer("arith.xori");
    Shl "<<" 2 WHOLE, integer("arith.shli");
    Shr ">>" 2 WHOLE, ["", "arith.shrsi", "arith.shrui", ""];
    Eq "==" 2 ALL, field("", "complex.eq");
    Ne "!=" 2 ALL, field("", "complex.neq");
    Lt "<" 2 ORDERED, COMPOSED;
    Le "<=" 2 ORDERED, COMPOSED;
    Gt ">" 2 ORDERED, COMPOSED;
    Ge ">=" 2 ORDERED, COMPOSED;
    Max "max" 2 ORDERED, ["arith.maximumf", "arith.maxsi", "arith.maxui", ""];
    Min "min" 2 ORDERED, ["arith.minimumf", "arith.minsi", "arith.minui", ""];
    MaxNum "max_num" 2 FLOAT, float("arith.maxnumf");
    MinNum "min_num" 2 FLOAT, float("arith.minnumf");
    MaxUnsigned "max_unsigned" 2 Elements::REAL, ["arith.maximumf", "arith.maxui", "arith.maxui", ""];
    MinUnsigned "min_unsigned" 2 Elements::REAL, ["arith.minimumf", "arith.minui", "arith.minui", ""];
    DivUnsigned "div_unsigned" 2 INTEGER, integer("arith.divui");
    DivFloor "div_floor" 2 WHOLE, ["", "arith.floordivsi", "arith.divui", ""];
    DivCeil "div_ceil" 2 WHOLE, ["", "arith.ceildivsi", "arith.ceildivui", ""];
    RemEuclid "rem_euclid" 2 ORDERED, ["", "", "arith.remui", ""];
    Clamp "clamp" 3 ORDERED, COMPOSED;
    Select "select" 3 ALL, ["arith.select"; 4];
    Abs "abs" 1 Elements::NUM.or(Elements::INDEX), ["math.absf", "math.absi", "", ""];
    Signum "signum" 1 Elements::NUM, COMPOSED;
    Copysign "copysign" 2 FLOAT, float("math.copysign");
    Square "square" 1 NUMBER, COMPOSED;
    Recip "recip" 1 FIELD, COMPOSED;
    MulAdd "mul_add" 3 FLOAT, float("math.fma");
    Floor "floor" 1 FLOAT, float("math.floor");
    Ceil "ceil" 1 FLOAT, float("math.ceil");
    Round "round" 1 FLOAT, float("math.round");
    RoundTiesEven "round_ties_even" 1 FLOAT, float("math.roundeven");
    Trunc "trunc" 1 FLOAT, float("math.trunc");
    Sqrt "sqrt" 1 FIELD, field("math.sqrt", "complex.sqrt");
    Rsqrt "rsqrt" 1 FIELD, field("math.rsqrt", "complex.rsqrt");
    Cbrt "cbrt" 1 FLOAT, float("math.cbrt");
    Exp "exp" 1 FIELD, field("math.exp", "complex.exp");
    Exp2 "exp2" 1 FLOAT, float("math.exp2");
    ExpM1 "exp_m1" 1 FIELD, field("math.expm1", "complex.expm1");
    Ln "ln" 1 FIELD, field("math.log", "complex.log");
    Ln1p "ln_1p" 1 FIELD, field("math.log1p", "complex.log1p");
    Log2 "log2" 1 FLOAT, float("math.log2");
    Log10 "log10" 1 FLOAT, float("math.log10");
    Powf "powf" 2 FIELD, field("math.powf", "complex.pow");
    Powi "powi" 2 FLOAT, float("math.fpowi");
    Pow "pow" 2 Elements::INT, integer("math.ipowi");
    Sin "sin" 1 FIELD, field("math.sin", "complex.sin");
    Cos "cos" 1 FIELD, field("math.cos", "complex.cos");
    Tan "tan" 1 FIELD, field("math.tan", "complex.tan");
    Asin "asin" 1 FLOAT, float("math.asin");
    Acos "acos" 1 FLOAT, float("math.acos");
    Atan "atan" 1 FLOAT, float("math.atan");
    Atan2 "atan2" 2 FLOAT, float("math.atan2");
    Sinh "sinh" 1 FLOAT, float("math.sinh");
    Cosh "cosh" 1 FLOAT, float("math.cosh");
    Tanh "tanh" 1 FIELD, field("math.tanh", "complex.tanh");
    Asinh "asinh" 1 FLOAT, float("math.asinh");
    Acosh "acosh" 1 FLOAT, float("math.acosh");
    Atanh "atanh" 1 FLOAT, float("math.atanh");
    Erf "erf" 1 FLOAT, float("math.erf");
    Erfc "erfc" 1 FLOAT, float("math.erfc");
    IsNan "is_nan" 1 FLOAT, COMPOSED;
    IsInfinite "is_infinite" 1 FLOAT, COMPOSED;
    IsFinite "is_finite" 1 FLOAT, COMPOSED;
    IsNormal "is_normal" 1 FLOAT, COMPOSED;
    CountOnes "count_ones" 1 INTEGER, integer("math.ctpop");
    LeadingZeros "leading_zeros" 1 INTEGER, integer("math.ctlz");
    TrailingZeros "trailing_zeros" 1 INTEGER, integer("math.cttz");
    Complex "complex" 2 FLOAT, COMPOSED;
    Re "re" 1 COMPLEX, field("", "complex.re");
    Im "im" 1 COMPLEX, field("", "complex.im");
    Norm "norm" 1 COMPLEX, field("", "complex.abs");
    Arg "arg" 1 COMPLEX, field("", "complex.angle");
    Conj "conj" 1 COMPLEX, field("", "complex.conj");
    Cast "as" 1 ALL, COMPOSED;
    RawCastSigned "raw_cast_signed" 1 ALL, COMPOSED;
    RawCastUnsigned "raw_cast_unsigned" 1 ALL, COMPOSED;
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
    #[doc(hidden)]
    pub fn spelling(self) -> &'static str {
        self.row().spelling
    }

    /// How many arguments it takes, a method's receiver included.
    pub fn arity(self) -> usize {
        self.row().arity
    }

    /// Whether it converts to a type that the formula names.
    #[doc(hidden)]
    pub fn is_cast(self) -> bool {
        matches!(
            self,
            Self::Cast | Self::RawCastSigned | Self::RawCastUnsigned | Self::Bitcast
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
    pub(crate) fn op(self, element: Element) -> Option<&'static str> {
        let column = match element {
            _ if element.is_float() => 0,
            _ if element.is_unsigned() => 2,
            _ if element.is_complex() => 3,
            _ => 1,
        };
        Some(self.row().ops[column]).filter(|op| !op.is_empty())
    }

    /// What a reduction with it starts from. Only associative, commutative functions have one.
    pub fn identity(self, element: Element) -> Option<Constant> {
        let float = element.is_float();
        Some(match self {
            Self::Max | Self::MaxUnsigned if float => Limit::NegInfinity.value(element),
            Self::Min | Self::MinUnsigned if float => Limit::Infinity.value(element),
            Self::MaxNum | Self::MinNum => Constant::Float(f64::NAN),
            Self::Max => Limit::Min.value(element),
            Self::Min => Limit::Max.value(element),
            Self::Add | Self::Or | Self::Xor | Self::MaxUnsigned => Constant::of(0, element),
            Self::Mul => Constant::of(1, element),
            Self::And | Self::MinUnsigned => Constant::of(-1, element),
            _ => return None,
        })
    }

    /// The function that the MLIR op `name` computes on `element`.
    #[doc(hidden)]
    pub fn from_op(name: &str, element: Element) -> Option<Self> {
        Self::all().find(|function| function.op(element) == Some(name))
    }

    /// Whether the MLIR op `name` is associative and commutative on `element`.
    #[doc(hidden)]
    pub fn is_commutative_op(name: &str, element: Element) -> bool {
        Self::from_op(name, element).is_some_and(|function| function.identity(element).is_some())
    }
}
