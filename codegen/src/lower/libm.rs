//! Calls libm for the functions that stock MLIR lacks, or lowers to formulas that lose precision.

use opsmith_builder::model::Element::F32;
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::ops::all_ops;
use rustc_hash::FxHashSet;

const IN_LIBM: [&str; 8] = [
    "expm1", "log1p", "erf", "erfc", "cbrt", "asinh", "acosh", "atanh",
];

pub fn call_libm(module: &Builder) -> Result<()> {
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
