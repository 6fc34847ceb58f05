//! The reshapes and generics whose sizes MLIR gets wrong.

use crate::stock::ops::all_ops;
use crate::stock::shapes::{dynamic_sizes, expanded_sizes, reassociation};
use crate::stock::slices::Amount;
use crate::stock::structured::{Access, Generic};
use crate::stock::symbols::{Symbols, product};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use rustc_hash::FxHashMap;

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

/// Has each `tensor.dim` ask the first tensor of a chain of generics. MLIR would go back there one op at a
/// time, and again for each query.
pub fn shorten_size_queries<'f>(module: &Builder<'f>) -> Result<()> {
    let mut sources = FxHashMap::<Dimension<'f>, Dimension<'f>>::default();
    for op in all_ops(module)? {
        if op.name() == "tensor.dim"
            && let [tensor, axis] = op.operands()[..]
            && let Some(axis) = axis.as_integer().and_then(|axis| axis.try_into().ok())
            && let Some(&(source, axis)) = sources.get(&(tensor, axis))
        {
            module.set_operand(op, 0, source)?;
            module.set_operand(op, 1, module.at(op).index(axis as i128)?)?;
        } else if op.results().any(|result| result.shape().contains(&None))
            && let Some(generic) = Generic::read(op)
        {
            for (result, output) in op.results().zip(&generic.outputs) {
                for (axis, size) in result.shape().into_iter().enumerate() {
                    if let (None, Some(index)) = (size, output.subscripts[axis].as_index())
                        && let Some(source) = first_along(&generic, index)
                    {
                        sources.insert((result, axis), *sources.get(&source).unwrap_or(&source));
                    }
                }
            }
        }
    }
    Ok(())
}

/// A tensor, and one of its axes.
type Dimension<'f> = (Value<'f>, usize);

/// What gives the loop `index` its extent, if that is a tensor.
fn first_along<'f>(generic: &Generic<'f>, index: usize) -> Option<Dimension<'f>> {
    let along = |access: &Access<'f>| {
        let mut subscripts = access.subscripts.iter();
        Some((
            access.value,
            subscripts.position(|each| each.as_index() == Some(index))?,
        ))
    };
    generic
        .accesses()
        .find_map(along)
        .filter(|(value, _)| value.type_ref().is_tensor())
}
