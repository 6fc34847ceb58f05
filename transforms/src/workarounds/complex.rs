//! The ops of `complex` as real arithmetic.
//!
//! Stock MLIR's formulas cancel near zero and overflow early. It also folds `log(exp(z))`, `z * 1`
//! and `a + b - b`, which are no identities. Functions are computed in `f64` here, whatever their type.

mod functions;

use crate::arithmetic::format::Format;
use crate::arithmetic::number::{Number, Scope};
use functions::Complex;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Element::F64;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Op, Result};

const EXPANDED: [&str; 20] = [
    "abs", "add", "angle", "atan2", "cos", "div", "exp", "expm1", "log", "log1p", "mul", "pow",
    "powi", "rsqrt", "sign", "sin", "sqrt", "sub", "tan", "tanh",
];

pub fn expand<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let Some(name) = (op.name().strip_prefix("complex.")).filter(|name| EXPANDED.contains(name))
    else {
        return Ok(());
    };
    let (operands, of) = (op.operands(), op.result()?.type_ref());
    let part = part_type(builder, operands[0].type_ref())?;
    if Format::of(part).is_none() || part.element().is_none() {
        return Ok(());
    }
    let new = Scope::build(builder, |scope| {
        let first = scope.number(operands[0]);
        let parts = |position: usize| {
            [ScalarOp::ComplexRe, ScalarOp::ComplexIm].map(|name| {
                first.make(|builder| builder.op(name).operands(&[operands[position]]).value(part))
            })
        };
        let wide = |position| {
            let [re, im] = parts(position).map(|part| part.convert(ScalarOp::ExtF, F64));
            Complex { re, im }
        };
        let result = match name {
            "abs" => return narrow(wide(0).abs(), part),
            "angle" => return narrow(wide(0).angle(), part),
            "add" | "mul" | "sub" => {
                let ([a, b], [c, d]) = (parts(0), parts(1));
                let [re, im] = match name {
                    "add" => [a + c, b + d],
                    "mul" => [a * c - b * d, a * d + b * c],
                    _ => [a - c, b - d],
                };
                Complex { re, im }
            }
            "atan2" => wide(0).atan2(wide(1)),
            "cos" => wide(0).cos(),
            "div" => wide(0).divide(wide(1)),
            "exp" => wide(0).exp(),
            "expm1" => wide(0).expm1(),
            "log" => wide(0).log(),
            "log1p" => wide(0).log1p(),
            "pow" => wide(0).pow(wide(1)),
            "powi" => {
                let re = scope.number(operands[1]).convert(ScalarOp::SIToFP, F64);
                let im = re.like(0.0);
                wide(0).pow(Complex { re, im })
            }
            "rsqrt" => wide(0).rsqrt(),
            "sign" => wide(0).sign(),
            "sin" => wide(0).sin(),
            "sqrt" => wide(0).sqrt(),
            "tan" => wide(0).tan(),
            _ => wide(0).tanh(),
        };
        let parts = [result.re, result.im].map(|number| narrow(number, part).value);
        first.make(|builder| {
            builder
                .op(ScalarOp::ComplexCreate)
                .operands(&parts)
                .value(of)
        })
    })?;
    builder.replace(op, &[new])
}

/// MLIR folds the `math.atan2` of two zeros to NaN.
pub fn avoid_origin<'f>(builder: &Builder<'f>, atan2: Op<'f>) -> Result<()> {
    let moved = Scope::build(builder, |scope| {
        let [im, re] = [0, 1].map(|position| scope.number(atan2.operands()[position]));
        Complex { re, im }.off_origin()
    })?;
    builder.set_operand(atan2, 1, moved)
}

fn narrow<'a, 'f>(number: Number<'a, 'f>, to: TypeRef<'f>) -> Number<'a, 'f> {
    number.convert(ScalarOp::TruncF, to.element().unwrap_or(F64))
}

fn part_type<'f>(builder: &Builder<'f>, complex: TypeRef<'f>) -> Result<TypeRef<'f>> {
    match complex.element() {
        Some(element) => Ok(builder.element_type(element.part())),
        None => {
            let text = complex.to_string();
            builder.parse_type(text.trim_start_matches("complex<").trim_end_matches('>'))
        }
    }
}
