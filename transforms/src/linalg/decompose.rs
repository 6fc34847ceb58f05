//! Some ops have no loops and no stock lowering. They are rewritten as ops that the safe entry can check.

mod packing;
mod scalars;
mod softmax;

use crate::stock::layouts::row_major_copy;
use crate::stock::ops::{all_ops, is_plain};
use crate::stock::shapes::{collapse, expand};
use opsmith_builder::model::plan::IntegerPredicate::Eq;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Size, Value};

pub fn decompose(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        let rewrite = match (op.scalar(), op.name()) {
            (Some(ScalarOp::SinCos), _) => scalars::sine_and_cosine,
            (Some(ScalarOp::ClampF), _) => scalars::clamp,
            (Some(ScalarOp::IPowI | ScalarOp::FPowI), _) => scalars::index_power,
            (Some(ScalarOp::IsInf | ScalarOp::IsNormal), _) => scalars::classify,
            (_, "linalg.softmax") => softmax::softmax,
            (_, "linalg.pack") => packing::pack,
            (_, "linalg.unpack") => packing::unpack,
            (_, "tensor.reshape") => reshape,
            (_, "bufferization.clone") => clone,
            _ => continue,
        };
        let builder = module.at(op);
        if op.operands().into_iter().chain(op.results()).all(is_plain)
            && let Some(results) = rewrite(&builder, op)?
        {
            builder.replace(op, &results)?;
        }
    }
    Ok(())
}

/// The values that replace an op, or `None` if it stays.
type Rewritten<'f> = Result<Option<Vec<Value<'f>>>>;

fn clone<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let (source, of) = (op.operands()[0], op.result()?.type_ref());
    let copy = row_major_copy(builder, source)?;
    let cast = builder.op("memref.cast").operands(&[copy]);
    Ok(Some(vec![cast.value(of)?]))
}

/// Flattens the source and expands that. The casts let either side have static sizes.
fn reshape<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let (source, shape, of) = (op.operands()[0], op.operands()[1], op.result()?.type_ref());
    let (from, to) = (source.shape().len(), of.shape().len());
    if from == 0 || to == 0 {
        return Ok(None);
    }
    let dynamic = |rank| builder.tensor_type(vec![None; rank], of.element_type(), None);
    let group = |rank| [Vec::from_iter(0..rank)];
    let cast = |value, of| builder.op("tensor.cast").operands(&[value]).value(of);
    let source = cast(source, dynamic(from)?)?;
    let flat = collapse(builder, source, &group(from), dynamic(1)?)?;
    let size = |axis: usize| {
        let size = builder.load(shape, &[builder.index(axis as i128)?])?;
        builder.index_cast(size, Element::Index)
    };
    if to == 1 {
        // There is then no expansion to be checked.
        let count = builder.size(builder.dimension(flat, 0)?)?;
        let fits = builder.compare_integers(Eq, size(0)?, count)?;
        builder.assert(
            fits,
            "`tensor.reshape`: the new sizes do not multiply to the number of elements",
        )?;
    }
    let sizes = (0..to)
        .map(|axis| size(axis).map(Size::Dynamic))
        .collect::<Result<Vec<_>>>()?;
    let expanded = expand(builder, flat, &group(to), &sizes)?;
    Ok(Some(vec![cast(expanded, of)?]))
}
