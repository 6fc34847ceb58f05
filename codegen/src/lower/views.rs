//! Lowers the `memref.expand_shape` that MLIR's own pass crashes on: one with several dynamic sizes.

use crate::ops::all_ops;
use crate::shapes::{expanded_sizes, reassociation};
use opsmith_builder::{Builder, Op, Result, Value};

pub fn lower_expansions(module: &Builder) -> Result<()> {
    all_ops(module)?
        .into_iter()
        .filter(|op| op.name() == "memref.expand_shape" && op.operands().len() > 2)
        .try_for_each(|op| expand(&module.at(op), op))
}

/// The base, the offset, each size and each stride of a memref.
pub fn metadata<'f>(builder: &Builder<'f>, memref: Value<'f>) -> Result<Vec<Value<'f>>> {
    let (of, word) = (memref.type_ref(), builder.parse_type("index")?);
    let op = builder
        .op("memref.extract_strided_metadata")
        .operands(&[memref])
        .results(&[builder.parse_type(&format!("memref<{}>", of.element_type()))?])
        .results(&vec![word; 1 + 2 * of.shape().len()])
        .build()?;
    Ok(op.results().collect())
}

fn expand<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (operands, of) = (op.operands(), op.result()?.type_ref());
    let (Some(sizes), Some(layout)) = (expanded_sizes(op), of.strides()) else {
        return Ok(());
    };
    let groups = reassociation(op);
    let sizes = sizes
        .into_iter()
        .map(|size| builder.size(size))
        .collect::<Result<Vec<_>>>()?;
    let (source, mut steps) = (metadata(builder, operands[0])?, sizes.clone());
    for (group, &innermost) in groups.iter().zip(&source[2 + groups.len()..]) {
        let mut step = innermost;
        for &axis in group.iter().rev() {
            steps[axis] = step;
            step = builder.apply("arith.muli", &[step, sizes[axis]])?;
        }
    }
    let shape = of
        .shape()
        .into_iter()
        .map(|size| size.map(|size| size as i64))
        .collect();
    let (mut cast, mut segments) = (
        builder.op("memref.reinterpret_cast").operands(&source[..1]),
        vec![1],
    );
    for (name, stated, values) in [
        ("static_offsets", vec![layout.offset], vec![source[1]]),
        ("static_sizes", shape, sizes),
        ("static_strides", layout.steps, steps),
    ] {
        let dynamic: Vec<_> = values
            .into_iter()
            .zip(&stated)
            .filter_map(|(value, stated)| stated.is_none().then_some(value))
            .collect();
        let stated: Vec<_> = stated
            .into_iter()
            .map(|stated| stated.unwrap_or(i64::MIN))
            .collect();
        segments.push(dynamic.len());
        cast = cast
            .operands(&dynamic)
            .attribute(name, builder.i64_array_attribute(&stated));
    }
    builder.replace(op, &[cast.segments(&segments).value(of)?])
}
