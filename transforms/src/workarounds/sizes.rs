//! The reshapes and generics whose sizes MLIR gets wrong.

use crate::stock::shapes::{dynamic_sizes, expanded_sizes, reassociation};
use crate::stock::slices::Amount;
use crate::stock::structured::{Access, Generic};
use crate::stock::symbols::{Symbols, product};
use opsmith_builder::{Builder, Op, Result, Size, Value};

/// Makes an operand of each size that an expansion states and its type leaves open. MLIR verifies
/// such an op, but crashes on it.
pub fn restate_expansion<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let of = op.result()?.type_ref();
    let sizes = expanded_sizes(op).unwrap_or_default();
    if sizes.iter().map(|size| size.known()).eq(of.shape()) {
        return Ok(());
    }
    let amount = |(size, stated): (Size<'f>, Option<usize>)| match stated {
        Some(_) => Ok(size.into()),
        None => builder.size(size).map(Amount::Dynamic),
    };
    let amounts = sizes.into_iter().zip(of.shape()).map(amount);
    let (listed, operands) = Amount::split(&amounts.collect::<Result<Vec<_>>>()?);
    let new = builder.remake(op).operands(&op.operands()[..1]);
    let listed = builder.i64_array_attribute(&listed);
    let new = new
        .operands(&operands)
        .attribute("static_output_shape", listed);
    builder.replace(op, &[new.value(of)?])
}

/// A new tensor for the collapse of one that has a static size of zero. Bufferization takes zero times a
/// dynamic size to be static, and a folder takes an expansion of that to have the old sizes.
pub fn collapse_empty<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Option<Value<'f>>> {
    let (source, of) = (op.operands()[0], op.result()?.type_ref());
    if !source.shape().contains(&Some(0)) {
        return Ok(None);
    }
    let mut symbols = Symbols::default();
    let long = symbols.shape(builder, source)?;
    let joined = |group: Vec<usize>| product(group.into_iter().map(|axis| long[axis].clone()));
    let sizes: Vec<_> = reassociation(op).into_iter().map(joined).collect();
    let sizes = dynamic_sizes(builder, &symbols, of, &sizes)?;
    Ok(Some(builder.op("tensor.empty").operands(&sizes).value(of)?))
}

/// Whether MLIR may get a size of a result of `op` wrong. It takes that of a generic to end at the last
/// element that is written.
pub fn misleads_about_size(op: Op) -> bool {
    let may_mislead = |output: &Access| {
        let mut dimensions = output.subscripts.iter().zip(output.value.shape());
        dimensions.any(|(subscript, size)| size.is_none() && subscript.as_index().is_none())
    };
    op.results().any(|result| result.shape().contains(&None))
        && Generic::read(op).is_some_and(|generic| generic.outputs.iter().any(may_mislead))
}
