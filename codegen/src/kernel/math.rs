//! Vector forms of the float functions that LLVM would call libm for lane by lane, or lower poorly.
//!
//! Each is within 4 units in the last place, with or without fused multiply-adds, and gives the same
//! bits for any number of lanes.
//!
//! Most polynomials minimise the greatest relative error of the function that uses them. They were
//! fitted by Lawson's reweighted least squares on 600 Chebyshev points of 40-digit values. The
//! coefficients were rounded from the lowest power up, and the rest were fitted again after each.

mod angle;
mod avx512;
mod composed;
mod erf;
mod exact;
mod exponential;
mod logarithm;
mod real;
mod sine;

use crate::target::Target;
use opsmith_builder::model::Element::{BF16, F16, F32, F64};
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::cast;
use real::Real;

/// Whether a kernel may give `op` on `f64` other bits than libm does.
pub fn is_approximated(op: Op) -> bool {
    use ScalarOp::{Atan, Atan2, Exp, Exp2, ExpM1, Log, Log1p, Log2, Tanh};
    matches!(
        op.scalar(),
        Some(Exp | Exp2 | ExpM1 | Tanh | Log | Log2 | Log1p | Atan | Atan2)
    )
}

/// The exponent of a power, if it is one that needs no logarithm.
fn simple_exponent(power: Op) -> Option<f64> {
    match power.operand(1)?.as_constant()? {
        Constant::Float(exponent @ (-1.0 | -0.5 | 0.5 | 1.0 | 2.0 | 3.0 | 4.0)) => Some(exponent),
        _ => None,
    }
}

/// Whether a kernel calls libm for `op` in each lane, whatever the operands are.
pub fn calls_libm(op: Op, target: &Target) -> bool {
    use ScalarOp::*;
    let is_double = op.results().any(|it| it.type_ref().element() == Some(F64));
    match op.scalar() {
        Some(Erfc) => true,
        Some(RemF) => !target.has("fma") && !target.has("neon"),
        Some(PowF) => is_double && simple_exponent(op).is_none(),
        Some(Log10 | Erf | Cbrt | Sin | Cos | Tan | Asin | Acos) => is_double,
        Some(Sinh | Cosh | Asinh | Acosh | Atanh) => is_double,
        _ => false,
    }
}

/// `op` on `operands`, which are scalars or vectors, as plain arithmetic, if it has such a form.
pub fn expand<'f>(
    builder: &Builder<'f>,
    target: &Target,
    op: Op<'f>,
    operands: &[Value<'f>],
) -> Result<Option<Value<'f>>> {
    let (Some(scalar), Some(first)) = (op.scalar(), operands.first()) else {
        return Ok(None);
    };
    let of = first.type_ref();
    let (element, wide) = match of.element() {
        Some(F64) => (F64, F64),
        Some(element @ (F16 | BF16 | F32)) => (element, F32),
        _ => return Ok(None),
    };
    let real = Real::new(builder, target, builder.lanes_like(of, wide)?);
    let convert = |name, value, to| cast(builder, name, value, builder.lanes_like(of, to)?);
    let operand = |position: usize| convert(ScalarOp::ExtF, operands[position], wide);
    let constant = |position| op.operand(position)?.as_constant();
    let result = match scalar {
        _ if calls_libm(op, target) => return Ok(None),
        ScalarOp::Exp => real.exp(operand(0)?),
        ScalarOp::Exp2 => real.exp2(operand(0)?),
        ScalarOp::ExpM1 => real.expm1(operand(0)?),
        ScalarOp::Tanh => real.tanh(operand(0)?),
        ScalarOp::Log => real.log(operand(0)?),
        ScalarOp::Log2 => real.log2(operand(0)?),
        ScalarOp::Log1p => real.log1p(operand(0)?),
        ScalarOp::Log10 => real.log10(operand(0)?),
        ScalarOp::Atan => real.atan(operand(0)?),
        ScalarOp::Atan2 => real.atan2(operand(0)?, operand(1)?),
        ScalarOp::Erf => real.erf(operand(0)?),
        ScalarOp::Sin => real.sin(operand(0)?),
        ScalarOp::Cos => real.cos(operand(0)?),
        ScalarOp::PowF if let Some(exponent) = simple_exponent(op) => {
            real.simple_power(operand(0)?, exponent)
        }
        ScalarOp::PowF => real.pow(operand(0)?, operand(1)?),
        ScalarOp::Tan => real.tan(operand(0)?),
        ScalarOp::Asin => real.asin(operand(0)?),
        ScalarOp::Acos => real.acos(operand(0)?),
        ScalarOp::Sinh => real.sinh(operand(0)?),
        ScalarOp::Cosh => real.cosh(operand(0)?),
        ScalarOp::Asinh => real.asinh(operand(0)?),
        ScalarOp::Acosh => real.acosh(operand(0)?),
        ScalarOp::Atanh => real.atanh(operand(0)?),
        ScalarOp::Cbrt => real.cbrt(operand(0)?),
        ScalarOp::RemF => real.modulo(operand(0)?, operand(1)?),
        ScalarOp::FPowI if let Some(Constant::Integer(exponent @ -1024..=1024)) = constant(1) => {
            real.power(operand(0)?, exponent)
        }
        // Other CPUs have an instruction for each.
        ScalarOp::MinimumF | ScalarOp::MaximumF if target.has("sse2") => {
            let is_maximum = scalar == ScalarOp::MaximumF;
            match [constant(0), constant(1)] {
                [_, Some(Constant::Float(bound))] => real.bound(is_maximum, operand(0)?, bound),
                [Some(Constant::Float(bound)), _] => real.bound(is_maximum, operand(1)?, bound),
                _ => real.extreme(is_maximum, operand(0)?, operand(1)?),
            }
        }
        _ => return Ok(None),
    };
    convert(ScalarOp::TruncF, result?, element).map(Some)
}
