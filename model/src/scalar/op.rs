//! Plans, matching, fusion and kernels all ask the same things about a scalar op. This table is the one
//! place that answers, so that none of them guesses from a name.

use super::{Constant, Element, Elements, Limit};
use Identity::*;
use Law::*;
use Sign::*;
use std::fmt;

const BOOL: Elements = Elements::BOOL;
const INT: Elements = Elements::INTEGER.or(Elements::INDEX).or(BOOL);
const FLOAT: Elements = Elements::FLOAT;
const COMPLEX: Elements = Elements::COMPLEX;
const REAL: Elements = INT.or(FLOAT);
const ANY: Elements = REAL.or(COMPLEX);

/// How an op reads or writes its integers.
#[derive(Clone, Copy)]
enum Sign {
    Either,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy)]
enum Law {
    Ordered,
    Commutes,
    /// It also associates, for floats up to rounding.
    Monoid(Identity),
}

#[derive(Clone, Copy)]
enum Identity {
    Zero,
    NegativeZero,
    One,
    AllOnes,
    Least,
    Greatest,
    Nan,
}

struct Row {
    name: &'static str,
    operands: &'static [Elements],
    results: &'static [Elements],
    sign: Sign,
    cost: usize,
    law: Law,
}

macro_rules! scalar_ops {
    ($($op:ident $name:literal $operands:tt -> $results:tt $sign:ident $cost:literal $law:expr;)*) => {
        /// An op of MLIR's `arith`, `math` or `complex`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ScalarOp {
            $(#[doc = concat!("`", $name, "`")] $op,)*
        }

        const ROWS: &[Row] = &[$(
            Row { name: $name, operands: &$operands, results: &$results, sign: $sign, cost: $cost, law: $law },
        )*];

        impl ScalarOp {
            /// Every op.
            pub const ALL: &[Self] = &[$(Self::$op,)*];

            /// The op that MLIR calls `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$op),)*
                    _ => None,
                }
            }
        }
    };
}

scalar_ops! {
    Constant "arith.constant" [] -> [REAL] Either 1 Ordered;
    Select "arith.select" [BOOL, ANY, ANY] -> [ANY] Either 1 Ordered;
    AddF "arith.addf" [FLOAT, FLOAT] -> [FLOAT] Either 1 Monoid(NegativeZero);
    MulF "arith.mulf" [FLOAT, FLOAT] -> [FLOAT] Either 1 Monoid(One);
    SubF "arith.subf" [FLOAT, FLOAT] -> [FLOAT] Either 1 Ordered;
    DivF "arith.divf" [FLOAT, FLOAT] -> [FLOAT] Either 12 Ordered;
    RemF "arith.remf" [FLOAT, FLOAT] -> [FLOAT] Either 12 Ordered;
    NegF "arith.negf" [FLOAT] -> [FLOAT] Either 1 Ordered;
    MaximumF "arith.maximumf" [FLOAT, FLOAT] -> [FLOAT] Either 1 Monoid(Least);
    MinimumF "arith.minimumf" [FLOAT, FLOAT] -> [FLOAT] Either 1 Monoid(Greatest);
    MaxNumF "arith.maxnumf" [FLOAT, FLOAT] -> [FLOAT] Either 1 Monoid(Nan);
    MinNumF "arith.minnumf" [FLOAT, FLOAT] -> [FLOAT] Either 1 Monoid(Nan);
    CmpF "arith.cmpf" [FLOAT, FLOAT] -> [BOOL] Either 1 Ordered;
    AddI "arith.addi" [INT, INT] -> [INT] Either 1 Monoid(Zero);
    OrI "arith.ori" [INT, INT] -> [INT] Either 1 Monoid(Zero);
    XorI "arith.xori" [INT, INT] -> [INT] Either 1 Monoid(Zero);
    MulI "arith.muli" [INT, INT] -> [INT] Either 1 Monoid(One);
    AndI "arith.andi" [INT, INT] -> [INT] Either 1 Monoid(AllOnes);
    SubI "arith.subi" [INT, INT] -> [INT] Either 1 Ordered;
    ShlI "arith.shli" [INT, INT] -> [INT] Either 1 Ordered;
    CmpI "arith.cmpi" [INT, INT] -> [BOOL] Either 1 Ordered;
    DivSI "arith.divsi" [INT, INT] -> [INT] Signed 12 Ordered;
    RemSI "arith.remsi" [INT, INT] -> [INT] Signed 12 Ordered;
    FloorDivSI "arith.floordivsi" [INT, INT] -> [INT] Signed 12 Ordered;
    CeilDivSI "arith.ceildivsi" [INT, INT] -> [INT] Signed 12 Ordered;
    ShrSI "arith.shrsi" [INT, INT] -> [INT] Signed 1 Ordered;
    MaxSI "arith.maxsi" [INT, INT] -> [INT] Signed 1 Monoid(Least);
    MinSI "arith.minsi" [INT, INT] -> [INT] Signed 1 Monoid(Greatest);
    MulSIExtended "arith.mulsi_extended" [INT, INT] -> [INT, INT] Signed 1 Commutes;
    DivUI "arith.divui" [INT, INT] -> [INT] Unsigned 12 Ordered;
    RemUI "arith.remui" [INT, INT] -> [INT] Unsigned 12 Ordered;
    CeilDivUI "arith.ceildivui" [INT, INT] -> [INT] Unsigned 12 Ordered;
    ShrUI "arith.shrui" [INT, INT] -> [INT] Unsigned 1 Ordered;
    MaxUI "arith.maxui" [INT, INT] -> [INT] Unsigned 1 Monoid(Zero);
    MinUI "arith.minui" [INT, INT] -> [INT] Unsigned 1 Monoid(AllOnes);
    MulUIExtended "arith.mului_extended" [INT, INT] -> [INT, INT] Unsigned 1 Commutes;
    AddUIExtended "arith.addui_extended" [INT, INT] -> [INT, BOOL] Unsigned 1 Commutes;
    ExtSI "arith.extsi" [INT] -> [INT] Signed 1 Ordered;
    IndexCast "arith.index_cast" [INT] -> [INT] Signed 1 Ordered;
    ExtUI "arith.extui" [INT] -> [INT] Unsigned 1 Ordered;
    IndexCastUI "arith.index_castui" [INT] -> [INT] Unsigned 1 Ordered;
    TruncI "arith.trunci" [INT] -> [INT] Either 1 Ordered;
    ExtF "arith.extf" [FLOAT] -> [FLOAT] Either 1 Ordered;
    TruncF "arith.truncf" [FLOAT] -> [FLOAT] Either 1 Ordered;
    ScalingExtF "arith.scaling_extf" [FLOAT, FLOAT] -> [FLOAT] Either 1 Ordered;
    ScalingTruncF "arith.scaling_truncf" [FLOAT, FLOAT] -> [FLOAT] Either 1 Ordered;
    SIToFP "arith.sitofp" [INT] -> [FLOAT] Signed 1 Ordered;
    UIToFP "arith.uitofp" [INT] -> [FLOAT] Unsigned 1 Ordered;
    FPToSI "arith.fptosi" [FLOAT] -> [INT] Signed 1 Ordered;
    FPToUI "arith.fptoui" [FLOAT] -> [INT] Unsigned 1 Ordered;
    Bitcast "arith.bitcast" [REAL] -> [REAL] Either 1 Ordered;
    AbsF "math.absf" [FLOAT] -> [FLOAT] Either 1 Ordered;
    Floor "math.floor" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Ceil "math.ceil" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Round "math.round" [FLOAT] -> [FLOAT] Either 12 Ordered;
    RoundEven "math.roundeven" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Trunc "math.trunc" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Sqrt "math.sqrt" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Rsqrt "math.rsqrt" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Cbrt "math.cbrt" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Exp "math.exp" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Exp2 "math.exp2" [FLOAT] -> [FLOAT] Either 12 Ordered;
    ExpM1 "math.expm1" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Log "math.log" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Log1p "math.log1p" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Log2 "math.log2" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Log10 "math.log10" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Sin "math.sin" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Cos "math.cos" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Tan "math.tan" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Asin "math.asin" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Acos "math.acos" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Atan "math.atan" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Sinh "math.sinh" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Cosh "math.cosh" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Tanh "math.tanh" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Asinh "math.asinh" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Acosh "math.acosh" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Atanh "math.atanh" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Erf "math.erf" [FLOAT] -> [FLOAT] Either 12 Ordered;
    Erfc "math.erfc" [FLOAT] -> [FLOAT] Either 12 Ordered;
    SinCos "math.sincos" [FLOAT] -> [FLOAT, FLOAT] Either 12 Ordered;
    Atan2 "math.atan2" [FLOAT, FLOAT] -> [FLOAT] Either 12 Ordered;
    CopySign "math.copysign" [FLOAT, FLOAT] -> [FLOAT] Either 12 Ordered;
    PowF "math.powf" [FLOAT, FLOAT] -> [FLOAT] Either 12 Ordered;
    Fma "math.fma" [FLOAT, FLOAT, FLOAT] -> [FLOAT] Either 1 Ordered;
    ClampF "math.clampf" [FLOAT, FLOAT, FLOAT] -> [FLOAT] Either 12 Ordered;
    FPowI "math.fpowi" [FLOAT, INT] -> [FLOAT] Signed 12 Ordered;
    IsFinite "math.isfinite" [FLOAT] -> [BOOL] Either 12 Ordered;
    IsInf "math.isinf" [FLOAT] -> [BOOL] Either 12 Ordered;
    IsNan "math.isnan" [FLOAT] -> [BOOL] Either 12 Ordered;
    IsNormal "math.isnormal" [FLOAT] -> [BOOL] Either 12 Ordered;
    AbsI "math.absi" [INT] -> [INT] Signed 12 Ordered;
    IPowI "math.ipowi" [INT, INT] -> [INT] Signed 12 Ordered;
    CtPop "math.ctpop" [INT] -> [INT] Either 12 Ordered;
    CtLz "math.ctlz" [INT] -> [INT] Either 12 Ordered;
    CtTz "math.cttz" [INT] -> [INT] Either 12 Ordered;
    ComplexConstant "complex.constant" [] -> [COMPLEX] Either 1 Ordered;
    ComplexCreate "complex.create" [FLOAT, FLOAT] -> [COMPLEX] Either 1 Ordered;
    ComplexRe "complex.re" [COMPLEX] -> [FLOAT] Either 1 Ordered;
    ComplexIm "complex.im" [COMPLEX] -> [FLOAT] Either 1 Ordered;
    ComplexAbs "complex.abs" [COMPLEX] -> [FLOAT] Either 1 Ordered;
    ComplexAngle "complex.angle" [COMPLEX] -> [FLOAT] Either 1 Ordered;
    ComplexAdd "complex.add" [COMPLEX, COMPLEX] -> [COMPLEX] Either 1 Monoid(Zero);
    ComplexMul "complex.mul" [COMPLEX, COMPLEX] -> [COMPLEX] Either 1 Monoid(One);
    ComplexSub "complex.sub" [COMPLEX, COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexDiv "complex.div" [COMPLEX, COMPLEX] -> [COMPLEX] Either 12 Ordered;
    ComplexPow "complex.pow" [COMPLEX, COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexAtan2 "complex.atan2" [COMPLEX, COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexPowI "complex.powi" [COMPLEX, INT] -> [COMPLEX] Signed 1 Ordered;
    ComplexEq "complex.eq" [COMPLEX, COMPLEX] -> [BOOL] Either 1 Commutes;
    ComplexNeq "complex.neq" [COMPLEX, COMPLEX] -> [BOOL] Either 1 Commutes;
    ComplexNeg "complex.neg" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexConj "complex.conj" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexSign "complex.sign" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexSqrt "complex.sqrt" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexRsqrt "complex.rsqrt" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexExp "complex.exp" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexExpM1 "complex.expm1" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexLog "complex.log" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexLog1p "complex.log1p" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexSin "complex.sin" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexCos "complex.cos" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexTan "complex.tan" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexTanh "complex.tanh" [COMPLEX] -> [COMPLEX] Either 1 Ordered;
    ComplexBitcast "complex.bitcast" [ANY] -> [ANY] Either 1 Ordered;
}

impl ScalarOp {
    const fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Its name in MLIR, such as `arith.addf`.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// The element types that each of its operands can have.
    pub fn operands(self) -> &'static [Elements] {
        self.row().operands
    }

    /// The element types that each of its results can have.
    pub fn results(self) -> &'static [Elements] {
        self.row().results
    }

    /// Whether it takes its integers to be signed. That is `None` if the sign makes no difference.
    pub fn is_signed(self) -> Option<bool> {
        match self.row().sign {
            Either => None,
            Signed => Some(true),
            Unsigned => Some(false),
        }
    }

    /// Whether it is of the `math` dialect, whose ops are functions rather than operators.
    pub fn is_math(self) -> bool {
        self.name().starts_with("math.")
    }

    /// Whether it divides integers, and so may trap.
    pub fn is_division(self) -> bool {
        use ScalarOp::*;
        matches!(
            self,
            DivSI | DivUI | RemSI | RemUI | FloorDivSI | CeilDivSI | CeilDivUI
        )
    }

    /// Roughly how many instructions it takes.
    pub fn cost(self) -> usize {
        self.row().cost
    }

    /// Whether its two operands can change places.
    pub fn is_commutative(self) -> bool {
        !matches!(self.row().law, Ordered)
    }

    /// Whether it can combine many values in any order, for floats up to rounding.
    pub fn is_associative(self) -> bool {
        matches!(self.row().law, Monoid(_))
    }

    /// The `element` that leaves the other operand as it is. Only an associative op has one.
    pub fn identity(self, element: Element) -> Option<Constant> {
        let Monoid(identity) = self.row().law else {
            return None;
        };
        let signed = element.with_sign(true);
        Some(match identity {
            Zero => Constant::of(0, element),
            NegativeZero => Constant::Float(-0.0),
            One => Constant::of(1, element),
            AllOnes => Constant::of(-1, element),
            Nan => Constant::Float(f64::NAN),
            Least if element.is_float() => Limit::NegInfinity.value(element),
            Greatest if element.is_float() => Limit::Infinity.value(element),
            // With a sign, `true` is -1.
            Least if element == Element::Bool => Constant::Integer(1),
            Greatest if element == Element::Bool => Constant::Integer(0),
            Least => Limit::Min.value(signed),
            Greatest => Limit::Max.value(signed),
        })
    }
}

impl fmt::Display for ScalarOp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
