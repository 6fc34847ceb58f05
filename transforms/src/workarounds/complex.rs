//! The ops of `complex` as real arithmetic.
//!
//! Stock MLIR's formulas cancel near zero and overflow early. It also folds `log(exp(z))`, `z * 1`
//! and `a + b - b`, which are no identities. Functions are computed in `f64` here, whatever their type.

mod functions;

use crate::arithmetic::number::{Number, Scope};
use functions::Complex;
use opsmith_builder::model::Element::F64;
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::{Builder, Op, Result};

/// Replaces `op`, if it is one that stock MLIR gets wrong.
pub fn expand<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (Some(scalar), Some(input), Some(old)) = (op.scalar(), op.operand(0), op.results().next())
    else {
        return Ok(());
    };
    if scalar == Atan2 && old.element().is_some() {
        return avoid_origin(builder, op);
    }
    let part = input.type_ref().complex_part().and_then(|of| of.element());
    let Some(part) = part.filter(|part| part.is_float()) else {
        return Ok(());
    };
    let new = Scope::build(builder, |scope| {
        let operand = |position: usize| scope.number(op.operands()[position]);
        let parts =
            |position| [ComplexRe, ComplexIm].map(|name| operand(position).convert(name, part));
        let wide = |position| {
            let [re, im] = parts(position).map(|part| part.convert(ExtF, F64));
            Complex { re, im }
        };
        let narrow = |number| Number::convert(number, TruncF, part);
        let result = match scalar {
            ComplexAbs => return narrow(wide(0).abs()),
            ComplexAngle => return narrow(wide(0).angle()),
            ComplexAdd | ComplexMul | ComplexSub => {
                let ([a, b], [c, d]) = (parts(0), parts(1));
                let [re, im] = match scalar {
                    ComplexAdd => [a + c, b + d],
                    ComplexMul => [a * c - b * d, a * d + b * c],
                    _ => [a - c, b - d],
                };
                Complex { re, im }
            }
            ComplexAtan2 => wide(0).atan2(wide(1)),
            ComplexCos => wide(0).cos(),
            ComplexDiv => wide(0).divide(wide(1)),
            ComplexExp => wide(0).exp(),
            ComplexExpM1 => wide(0).expm1(),
            ComplexLog => wide(0).log(),
            ComplexLog1p => wide(0).log1p(),
            ComplexPow => wide(0).pow(wide(1)),
            ComplexPowI => {
                let re = operand(1).convert(SIToFP, F64);
                let im = re.like(0.0);
                wide(0).pow(Complex { re, im })
            }
            ComplexRsqrt => wide(0).rsqrt(),
            ComplexSign => wide(0).sign(),
            ComplexSin => wide(0).sin(),
            ComplexSqrt => wide(0).sqrt(),
            ComplexTan => wide(0).tan(),
            ComplexTanh => wide(0).tanh(),
            _ => return scope.number(old),
        };
        let parts = [result.re, result.im].map(|number| narrow(number).value);
        let create = builder.op(ComplexCreate).operands(&parts);
        operand(0).make(|_| create.value(old.type_ref()))
    })?;
    if new != old {
        builder.replace(op, &[new])?;
    }
    Ok(())
}

/// MLIR folds the `math.atan2` of two zeros to NaN.
fn avoid_origin<'f>(builder: &Builder<'f>, atan2: Op<'f>) -> Result<()> {
    let moved = Scope::build(builder, |scope| {
        let [im, re] = [0, 1].map(|position| scope.number(atan2.operands()[position]));
        Complex { re, im }.off_origin()
    })?;
    builder.set_operand(atan2, 1, moved)
}
