//! Ops that compute each element from the elements at the same place.

use super::formula::{apply, element, float, literal, read, stretched, whole};
use super::mixed::{self, Wide};
use super::site::Site;
use crate::constants::saturated;
use crate::precision::{common, mixes_signs};
use crate::shape::{common_shape, shape};
use opsmith_builder::model::declaration::{Expression, Syntax};
use opsmith_builder::model::{Constant, Definition, Element, Function};
use opsmith_builder::{Declared, Result, Value};
use opsmith_macros::op;

const SELU_SCALE: f64 = 1.050_700_987_355_480_5;
const SELU_ALPHA: f64 = 1.673_263_242_354_377_2;

#[op]
fn sigmoid<T: Float>(x: T) -> T {
    1.0 / (1.0 + (-x).exp())
}

#[op]
fn hardsigmoid<T: Float>(x: T) -> T {
    (x / 6.0 + 0.5).clamp(0.0, 1.0)
}

#[op]
fn softsign<T: Float>(x: T) -> T {
    x / (1.0 + x.abs())
}

#[op]
fn mish<T: Float>(x: T) -> T {
    x * x.exp().ln_1p().tanh()
}

#[op]
fn elu<T: Float>(x: T, alpha: T) -> T {
    (x > 0.0).select(x, alpha * x.exp_m1())
}

#[op]
fn gelu_tanh<T: Float>(x: T) -> T {
    0.5 * x * (1.0 + (0.797_884_560_802_865_4 * (x + 0.044715 * x * x * x)).tanh())
}

#[op]
fn normal_distribution<T: Float>(x: T) -> T {
    0.5 * (1.0 + (x / std::f64::consts::SQRT_2).erf())
}

#[op]
fn gelu_slope<T: Float>(x: T) -> T {
    normal_distribution(x) + x * (-0.5 * x * x).exp() * 0.398_942_280_401_432_7
}

#[op]
fn gelu_tanh_slope<T: Float>(x: T) -> T {
    let curve = (0.797_884_560_802_865_4 * (x + 0.044715 * x * x * x)).tanh();
    let inner_slope = 0.797_884_560_802_865_4 * (1.0 + 0.134145 * x * x);
    0.5 * (1.0 + curve) + 0.5 * x * (1.0 - curve * curve) * inner_slope
}

#[op]
fn sign<T: Real>(x: T) -> T {
    (x == x).select((x > 0) as T - (x < 0) as T, x)
}

#[op]
fn remainder<T: Real>(a: T, b: T) -> T {
    let rest = a % b;
    (rest != 0 && (rest < 0) != (b < 0)).select(rest + b, rest)
}

/// The one function that an op is, at the type that it is computed in.
fn plain(name: &str, working: Element) -> Option<(Function, Element)> {
    let (is_float, real) = (working.is_float(), float(working));
    Some(match name {
        "add" => (Function::Add, working),
        "subtract" => (Function::Sub, working),
        "multiply" => (Function::Mul, working),
        "div" => (Function::Div, working),
        "maximum" => (Function::Max, working),
        "minimum" => (Function::Min, working),
        "square" => (Function::Square, working),
        "neg" => (Function::Neg, working.with_sign(true)),
        "abs" if !working.is_unsigned() => (Function::Abs, working),
        "pow" if is_float => (Function::Powf, working),
        "pow" => (Function::Pow, Element::I64),
        "bitwise_and" if !is_float => (Function::And, working),
        "bitwise_or" if !is_float => (Function::Or, working),
        "bitwise_xor" if !is_float => (Function::Xor, working),
        "logical_and" => (Function::And, Element::Bool),
        "logical_or" => (Function::Or, Element::Bool),
        "logical_xor" => (Function::Xor, Element::Bool),
        "logical_not" => (Function::Not, Element::Bool),
        "expm1" => (Function::ExpM1, real),
        "log1p" => (Function::Ln1p, real),
        "isfinite" => (Function::IsFinite, real),
        "reciprocal" => (Function::Recip, real),
        "ceil" | "floor" | "trunc" if is_float => (Function::from_name(name)?, working),
        "acos" | "asin" | "asinh" | "atan" | "atan2" | "cbrt" | "cos" | "erf" | "erfc" | "exp"
        | "exp2" | "log" | "rsqrt" | "sin" | "sqrt" | "tan" | "tanh" => {
            (Function::from_name(name)?, real)
        }
        _ => return None,
    })
}

fn comparison(name: &str) -> Option<Function> {
    Some(match name {
        "eq" => Function::Eq,
        "ne" => Function::Ne,
        "ge" => Function::Ge,
        "gt" => Function::Gt,
        "le" => Function::Le,
        "lt" => Function::Lt,
        _ => return None,
    })
}

pub fn lower<'f>(site: &Site<'f>, name: &str) -> Result<Value<'f>> {
    let (indices, count) = (site.indices(), site.operands.len());
    if common_shape(site.operands.iter().copied().map(shape)).as_ref() != Some(&site.shape) {
        return Err(site.mistake("has an operand that does not broadcast to its result"));
    }
    if name == "typecast" {
        site.accept(&["conservative_folding"]);
    }
    let operand = |position: usize, of: Element| {
        let subscripts = stretched(&shape(site.operands[position]), &indices);
        read(position, subscripts).cast(of.name())
    };
    let all = |of| (0..count).map(move |position| operand(position, of));
    let call =
        |helper: Result<Definition>, of| helper.map(|helper| Expression::call(&helper, all(of)));
    let (own, working) = (element(site.operands[0]), site.working_type());
    let real = float(working);
    let (x, real_x) = (operand(0, working), operand(0, real));
    let clamp = |low, high| {
        apply(
            Function::Min,
            [apply(Function::Max, [x.clone(), low]), high],
        )
    };
    let is_negative = |value| apply(Function::Lt, [value, whole(0)]);

    if let Some(value) = with_mixed_signs(site, name, operand) {
        return site.compute(&site.operands, value);
    }
    let compared = common(site.operands.iter().copied().map(element));
    let function = comparison(name).map(|function| (function, compared));
    if let Some((function, of)) = function.or_else(|| plain(name, working)) {
        return site.compute(&site.operands, Expression::apply(function, all(of)));
    }
    let value = match name {
        // The last four get here only at the types that they do not change.
        "typecast" | "abs" | "ceil" | "floor" | "trunc" => operand(0, own),
        "bitcast_convert" => {
            let to = Some(site.element.name().into());
            Syntax::Apply(Function::Bitcast, to, vec![operand(0, own)]).into()
        }
        "bitwise_not" if !own.is_float() => apply(Function::Not, [operand(0, own)]),
        "frac" => real_x.clone() - apply(Function::Trunc, [real_x]),
        "signbit" => is_negative(apply(Function::Copysign, [1.0.into(), real_x])),
        "sign" => call(sign::definition(), working)?,
        "remainder" => call(remainder::definition(), working)?,
        "sigmoid" => call(sigmoid::definition(), real)?,
        "hardsigmoid" => call(hardsigmoid::definition(), real)?,
        "softsign" => call(softsign::definition(), real)?,
        "mish" => call(mish::definition(), real)?,
        "selu" => {
            let factor = |name, usual| match site.op.attribute(name) {
                Some(_) => site.number(name).map(|number| literal(number, real)),
                None => Ok(literal(Constant::Float(usual), real)),
            };
            let unscaled =
                Expression::call(&elu::definition()?, [real_x, factor("alpha", SELU_ALPHA)?]);
            factor("scale", SELU_SCALE)? * unscaled
        }
        "silu" => real_x * call(sigmoid::definition(), real)?,
        "gelu" if is_approximate(site)? => call(gelu_tanh::definition(), real)?,
        "gelu" => real_x * call(normal_distribution::definition(), real)?,
        "gelu_bw" => {
            let slope = if is_approximate(site)? {
                gelu_tanh_slope::definition()?
            } else {
                gelu_slope::definition()?
            };
            real_x * Expression::call(&slope, [operand(1, real)])
        }
        "relu" => apply(Function::Max, [x, whole(0)]),
        "relu6" => clamp(whole(0), whole(6)),
        "leaky_relu" => {
            let scaled = real_x.clone() * literal(site.number("parameter")?, real);
            apply(
                Function::Select,
                [is_negative(real_x.clone()), scaled, real_x],
            )
        }
        "clamp_scalar" => {
            let bound = |name| {
                site.number(name)
                    .map(|number| literal(saturated(number, working), working))
            };
            clamp(bound("min")?, bound("max")?)
        }
        "clamp_tensor" => clamp(operand(1, working), operand(2, working)),
        "where" => {
            let [yes, no] = [1, 2].map(|position| operand(position, site.element));
            apply(Function::Select, [operand(0, Element::Bool), yes, no])
        }
        "logical_left_shift" | "logical_right_shift" | "right_shift" if !working.is_float() => {
            let of = match name {
                "logical_right_shift" => common([own]).with_sign(false),
                _ => common([own]),
            };
            let function = match name {
                "logical_left_shift" => Function::Shl,
                _ => Function::Shr,
            };
            shift(function, operand(0, of), operand(1, Element::U64), of)
        }
        _ => return Err(site.mistake(format_args!("has no formula for `{working}`"))),
    };
    site.compute(&site.operands, value)
}

/// The formula of an op that `i64` would get wrong, since it has a `ui64` and a signed operand.
fn with_mixed_signs(
    site: &Site,
    name: &str,
    operand: impl Fn(usize, Element) -> Expression,
) -> Option<Expression> {
    let types = Vec::from_iter(site.operands.iter().copied().map(element));
    if !mixes_signs(&types) {
        return None;
    }
    let wide = |(position, &of): (usize, &Element)| Wide::new(operand(position, of), of);
    let operands = Vec::from_iter(types.iter().enumerate().map(wide));
    match comparison(name) {
        Some(function) => Some(operands[0].compare(function, &operands[1])),
        None if site.element.is_float() => None,
        None => mixed::result(name, &operands),
    }
}

fn is_approximate(site: &Site) -> Result<bool> {
    match site.optional::<String>("approximate")?.as_deref() {
        None | Some("none") => Ok(false),
        Some("tanh") => Ok(true),
        _ => Err(site.mistake("needs `none` or `tanh` in `approximate`")),
    }
}

/// A formula's shift counts wrap, so one of the width or more is made of two that do not.
fn shift(function: Function, value: Expression, amount: Expression, of: Element) -> Expression {
    let last = || whole(of.bits() as usize - 1);
    let first = apply(Function::Min, [amount.clone(), last()]).cast(of.name());
    let second = apply(Function::Gt, [amount, last()]).cast(of.name());
    apply(function, [apply(function, [value, first]), second])
}
