//! Stock MLIR lacks some functions, and lowers others to formulas that lose precision. Those call libm.

use opsmith_builder::model::Element::F32;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::ops::all_ops;
use rustc_hash::FxHashSet;

/// The function on doubles that is called for `op`, if any is.
fn name_in_libm(op: ScalarOp) -> Option<&'static str> {
    Some(match op {
        ScalarOp::ExpM1 => "expm1",
        ScalarOp::Log1p => "log1p",
        ScalarOp::Erf => "erf",
        ScalarOp::Erfc => "erfc",
        ScalarOp::Cbrt => "cbrt",
        ScalarOp::Asinh => "asinh",
        ScalarOp::Acosh => "acosh",
        ScalarOp::Atanh => "atanh",
        _ => return None,
    })
}

pub fn call_libm(module: &Builder) -> Result<()> {
    let symbols = module.block()?.ops().filter_map(|op| op.symbol());
    let mut declared = FxHashSet::from_iter(symbols.map(String::from));
    for op in all_ops(module)? {
        let Some(mut name) = op.scalar().and_then(name_in_libm).map(String::from) else {
            continue;
        };
        let builder = module.at(op);
        let value = op.operands()[0];
        let scalar = value.type_ref().element_type();
        if scalar.element() == Some(F32) {
            name.push('f');
        }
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
    let results = lanes.results().map(function).collect::<Result<Vec<_>>>()?;
    let vector = builder.op("vector.from_elements");
    vector.operands(&results).value(of)
}
