//! This table lists the ops that the safe entry takes, and says what makes each safe.
//!
//! An op that is not here is refused, and so is one whose rule cannot decide. Named linalg ops, the
//! affine dialect and whatever else has a lowering are already rewritten to these.

mod admission;
mod layouts;
mod maps;
mod reads;
mod sizes;
mod values;

use super::checker::Checker;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Op, Result};
use opsmith_transforms::aliasing::aliases::Aliases;

type Check = for<'f> fn(&mut Checker<'f>) -> Result<()>;

pub enum Rule {
    /// It is defined on all operands.
    Total,
    /// It is safe unless this gives a reason.
    Admission(for<'f> fn(Op<'f>, &Aliases<'f>) -> Option<&'static str>),
    /// This checks its operands, or gives it a meaning for all of them.
    Values(Check),
    /// This checks its sizes. MLIR's verifier compares only static ones.
    Sizes(Check),
}

pub fn rule(op: Op) -> Option<Rule> {
    use Rule::{Admission, Sizes, Total, Values};
    if let Some(scalar) = op.scalar() {
        return scalar_rule(scalar);
    }
    Some(match op.name().split_once('.')? {
        ("func", "func") => Admission(admission::function),
        ("func", "call" | "return") => Total,

        ("cf", "assert" | "br" | "cond_br" | "switch") => Total,
        ("scf", "for") => Values(values::rounds),
        ("scf", "while" | "condition" | "if" | "execute_region" | "yield") => Total,

        ("linalg", "generic") => Sizes(maps::generic),
        ("linalg", "index" | "yield") => Total,

        ("tensor", "from_elements" | "yield") => Total,
        ("tensor", "empty" | "generate" | "splat") => Sizes(sizes::new_tensor),
        ("tensor", "insert_slice") => Sizes(sizes::insert_slice),
        ("tensor", "extract_slice") | ("memref", "subview") => Sizes(sizes::slice),
        ("tensor", "cast") => Sizes(sizes::cast),
        ("tensor" | "memref", "expand_shape") => Sizes(sizes::expand),
        ("tensor", "collapse_shape") => Sizes(sizes::collapse),
        ("tensor", "concat") => Sizes(sizes::concat),
        ("tensor", "pad") => Sizes(sizes::pad),
        ("tensor" | "memref", "dim") => Values(reads::dimension),
        ("tensor", "extract") | ("memref", "load") => Values(reads::read),
        ("tensor", "insert") | ("memref", "store") => Values(reads::write),

        ("memref", "global") => Admission(admission::global),
        ("memref", "get_global") => Admission(admission::constant_memref),
        ("memref", "extract_strided_metadata") => Admission(admission::metadata),
        ("memref", "extract_aligned_pointer_as_index") => Total,
        ("memref", "alloc" | "alloca") => Sizes(layouts::allocate),
        ("memref", "dealloc") => Values(layouts::free),
        ("memref", "cast") => Sizes(layouts::cast),
        ("memref", "collapse_shape") => Sizes(layouts::collapse),
        ("memref", "copy") => Sizes(sizes::copy),
        _ => return None,
    })
}

fn scalar_rule(op: ScalarOp) -> Option<Rule> {
    use Rule::{Admission, Sizes, Total, Values};
    use ScalarOp::*;
    Some(match op {
        Constant => Sizes(sizes::constant),
        Bitcast | IndexCast | IndexCastUI => Admission(admission::scalar_cast),
        DivSI | FloorDivSI | CeilDivSI => Values(values::signed_quotient),
        RemSI => Values(values::signed_remainder),
        DivUI | RemUI | CeilDivUI => Values(values::division),
        ShlI | ShrUI | ShrSI => Values(values::shift),
        FPToSI | FPToUI => Values(values::freeze),
        AddI | SubI | MulI | AddUIExtended | MulSIExtended | MulUIExtended | AndI | OrI | XorI
        | MaxSI | MaxUI | MinSI | MinUI | CmpI | Select | ExtSI | ExtUI | TruncI | SIToFP
        | UIToFP | ExtF | TruncF | AddF | SubF | MulF | DivF | RemF | NegF | MaximumF | MaxNumF
        | MinimumF | MinNumF | CmpF => Total,

        IPowI => Values(values::power),
        AbsF | AbsI | CtLz | CtTz | CtPop | CopySign | Fma | Ceil | Floor | Round | RoundEven
        | Trunc | IsFinite | IsNan | Sqrt | Rsqrt | Cbrt | PowF | FPowI | Exp | Exp2 | ExpM1
        | Log | Log2 | Log10 | Log1p | Erf | Erfc | Sin | Cos | Tan | Asin | Acos | Atan
        | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh => Total,

        ComplexConstant | ComplexCreate | ComplexRe | ComplexIm | ComplexConj | ComplexNeg
        | ComplexAdd | ComplexSub | ComplexMul | ComplexDiv | ComplexEq | ComplexNeq
        | ComplexAbs | ComplexAngle | ComplexSign | ComplexSqrt | ComplexRsqrt | ComplexPow
        | ComplexPowI | ComplexExp | ComplexExpM1 | ComplexLog | ComplexLog1p | ComplexSin
        | ComplexCos | ComplexTan | ComplexTanh | ComplexAtan2 => Total,
        _ => return None,
    })
}
