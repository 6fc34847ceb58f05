//! Rewrites the float ops that LLVM would get wrong, or would need a missing library for.
//!
//! LLVM's conversions to `bf16` flush subnormals on some CPUs and call a helper that libgcc lacks on
//! others, and stock MLIR lowers `expm1` and `log1p` to formulas that lose their precision.

use crate::structured::{all_ops, is_arithmetic};
use opsmith_builder::model::Constant;
use opsmith_builder::model::Element::{self, BF16, F16, F32, F64, I16, I32, I64};
use opsmith_builder::model::plan::{FloatPredicate, IntegerPredicate};
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashSet;

const IN_LIBM: [&str; 8] = [
    "expm1", "log1p", "erf", "erfc", "cbrt", "asinh", "acosh", "atanh",
];

pub fn legalize(module: &Builder) -> Result<()> {
    for op in all_ops(module)?.into_iter().filter(|&op| is_arithmetic(op)) {
        widen(&module.at(op), op)?;
    }
    let mut declared: FxHashSet<_> = module
        .block()?
        .ops()
        .filter_map(|op| Some(op.symbol()?.into_owned()))
        .collect();
    for op in all_ops(module)? {
        let Some(name) = op
            .name()
            .strip_prefix("math.")
            .filter(|name| IN_LIBM.contains(name))
        else {
            continue;
        };
        let (builder, value) = (module.at(op), op.operands()[0]);
        let scalar = value.type_ref().element_type();
        let name = if scalar.element() == Some(F32) {
            format!("{name}f")
        } else {
            name.to_owned()
        };
        if declared.insert(name.clone()) {
            module.declare_function(&name, &[scalar], &[scalar])?;
        }
        let result = each_lane(&builder, value, |lane| {
            builder.call(&name, &[lane], &[scalar])?.result()
        })?;
        builder.replace(op, &[result])?;
    }
    Ok(())
}

fn each_lane<'f>(
    builder: &Builder<'f>,
    value: Value<'f>,
    function: impl Fn(Value<'f>) -> Result<Value<'f>>,
) -> Result<Value<'f>> {
    let of = value.type_ref();
    if !of.is_vector() {
        return function(value);
    }
    let count = of.shape().into_iter().flatten().product();
    let lanes = builder
        .op("vector.to_elements")
        .operands(&[value])
        .results(&vec![of.element_type(); count])
        .build()?;
    builder
        .op("vector.from_elements")
        .operands(&lanes.results().map(function).collect::<Result<Vec<_>>>()?)
        .value(of)
}

fn element(value: Value) -> Option<Element> {
    value.type_ref().element()
}

/// Computes an op on half-precision floats in `f32`, and rounds once.
fn widen<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (operands, Some(result)) = (op.operands(), op.results().next()) else {
        return Ok(());
    };
    let is_half = |value: Value| {
        element(value) == Some(BF16)
            || element(value) == Some(F16) && op.name().starts_with("math.")
    };
    let (from, to) = (
        operands.first().copied().and_then(element),
        element(result).unwrap_or(F32),
    );
    let new = match op.name() {
        "arith.constant" | "arith.select" | "arith.bitcast" | "llvm.freeze" => return Ok(()),
        "arith.truncf" if from == Some(F64) && to.bits() == 16 => {
            narrow(builder, round_to_odd(builder, operands[0])?, to)?
        }
        _ if !is_half(result) && !operands.iter().copied().any(is_half) => return Ok(()),
        "arith.truncf" => narrow(builder, operands[0], to)?,
        "arith.extf" if to == F32 => extend(builder, operands[0])?,
        name @ ("arith.sitofp" | "arith.uitofp") => narrow(
            builder,
            round_to_odd(builder, exact_double(builder, name, operands[0])?)?,
            to,
        )?,
        name => {
            let wide = operands.iter().map(|&operand| {
                if is_half(operand) {
                    extend(builder, operand)
                } else {
                    Ok(operand)
                }
            });
            let new = builder
                .op(name)
                .operands(&wide.collect::<Result<Vec<_>>>()?);
            let new = op
                .attributes()
                .into_iter()
                .fold(new, |new, (name, value)| new.attribute(name, value));
            match is_half(result) {
                true => narrow(
                    builder,
                    new.value(builder.lanes_like(result.type_ref(), F32)?)?,
                    to,
                )?,
                false => new.value(result.type_ref())?,
            }
        }
    };
    builder.replace(op, &[new])
}

fn extend<'f>(builder: &Builder<'f>, half: Value<'f>) -> Result<Value<'f>> {
    if element(half) == Some(F16) {
        return builder.convert("arith.extf", half, F32);
    }
    let bits = builder.convert(
        "arith.extui",
        builder.convert("arith.bitcast", half, I16)?,
        I32,
    )?;
    builder.convert(
        "arith.bitcast",
        builder.apply_with("arith.shli", bits, 16)?,
        F32,
    )
}

/// Rounds an `f32` to the nearest half-precision float, ties to even.
fn narrow<'f>(builder: &Builder<'f>, single: Value<'f>, to: Element) -> Result<Value<'f>> {
    if to == F16 {
        return builder.convert("arith.truncf", single, F16);
    }
    let bits = builder.convert("arith.bitcast", single, I32)?;
    let odd = builder.apply_with(
        "arith.andi",
        builder.apply_with("arith.shrui", bits, 16)?,
        1,
    )?;
    let rounded = builder.apply(
        "arith.addi",
        &[builder.apply_with("arith.addi", bits, 0x7fff)?, odd],
    )?;
    let quiet = builder.apply_with("arith.ori", bits, 0x40_0000)?;
    let bits = builder.apply(
        "arith.select",
        &[
            builder.compare_floats(FloatPredicate::Uno, single, single)?,
            quiet,
            rounded,
        ],
    )?;
    builder.convert(
        "arith.bitcast",
        builder.convert(
            "arith.trunci",
            builder.apply_with("arith.shrui", bits, 16)?,
            I16,
        )?,
        BF16,
    )
}

/// An `f64` as an `f32` whose last bit says whether any was lost, so that rounding that again gives
/// what rounding once would.
fn round_to_odd<'f>(builder: &Builder<'f>, double: Value<'f>) -> Result<Value<'f>> {
    let nearest = builder.convert("arith.truncf", double, F32)?;
    let [back, exact] = [builder.convert("arith.extf", nearest, F64)?, double]
        .map(|value| builder.apply("math.absf", &[value]));
    let (back, exact) = (back?, exact?);
    let flag = |predicate| {
        builder.convert(
            "arith.extui",
            builder.compare_floats(predicate, back, exact)?,
            I32,
        )
    };
    let towards_zero = builder.apply(
        "arith.subi",
        &[
            builder.convert("arith.bitcast", nearest, I32)?,
            flag(FloatPredicate::Ogt)?,
        ],
    )?;
    builder.convert(
        "arith.bitcast",
        builder.apply("arith.ori", &[towards_zero, flag(FloatPredicate::One)?])?,
        F32,
    )
}

/// An integer as an `f64`, rounded to odd if it has more than 53 bits.
fn exact_double<'f>(
    builder: &Builder<'f>,
    conversion: &str,
    mut integer: Value<'f>,
) -> Result<Value<'f>> {
    if element(integer) == Some(I64) {
        let sticky = builder.apply_with(
            "arith.addi",
            builder.apply_with("arith.andi", integer, 0x7ff)?,
            0x7ff,
        )?;
        let odd = builder.apply_with(
            "arith.andi",
            builder.apply("arith.ori", &[integer, sticky])?,
            !0x7ff,
        )?;
        let shifted = if conversion == "arith.sitofp" {
            builder.apply_with("arith.addi", integer, 1 << 52)?
        } else {
            integer
        };
        let limit = builder.constant(Constant::Integer(1 << 53), integer.type_ref())?;
        integer = builder.apply(
            "arith.select",
            &[
                builder.compare_integers(IntegerPredicate::Ult, shifted, limit)?,
                integer,
                odd,
            ],
        )?;
    }
    builder.convert(conversion, integer, F64)
}
