//! Rewrites the ops that no stock pass lowers rightly, as ops that the safe entry can check.

mod control;
mod packing;
mod padding;
mod scalars;
mod softmax;

use crate::shared::ops::{all_ops, is_plain};
use crate::shared::shapes::{asked_size, collapse, collapse_empty, expand, restate_expansion};
use crate::shared::structured::assign;
use opsmith_builder::model::plan::IntegerPredicate::Eq;
use opsmith_builder::model::{Container, Element, Type};
use opsmith_builder::{Builder, ErrorKind, Op, Result, Size, Value};

pub use padding::crop_all;

pub fn decompose(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        let rewrite = match op.name() {
            "linalg.softmax" => softmax::softmax,
            "linalg.pack" => packing::pack,
            "linalg.unpack" => packing::unpack,
            "tensor.reshape" => reshape,
            "tensor.collapse_shape" => empty_collapse,
            "bufferization.clone" => clone,
            "scf.for" => {
                control::count_with_index(&module.at(op), op)?;
                continue;
            }
            "tensor.expand_shape" | "memref.expand_shape" => {
                restate_expansion(&module.at(op), op)?;
                continue;
            }
            "func.call_indirect" => {
                control::call_directly(&module.at(op), op)?;
                continue;
            }
            // MLIR folds a pair of them away, and its lowering does not round.
            "quant.qcast" => {
                return Err(op.error(ErrorKind::Compilation, "cannot be lowered to machine code"));
            }
            "scf.index_switch" => control::switch,
            "memref.dim" => view_size,
            name if name.starts_with("index.") => scalars::index_arithmetic,
            "ub.poison" => scalars::zero,
            "math.sincos" => scalars::sine_and_cosine,
            "math.clampf" => scalars::clamp,
            "math.ipowi" | "math.fpowi" => scalars::index_power,
            "math.isinf" | "math.isnormal" => scalars::classify,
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

fn empty_collapse<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    Ok(collapse_empty(builder, op)?.map(|empty| vec![empty]))
}

fn clone<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let (source, of) = (op.operands()[0], op.result()?.type_ref());
    let copy = builder.allocate_like(source, &builder.dimensions(source)?)?;
    let cast = builder
        .op("memref.cast")
        .operands(&[assign(builder, source, copy)?]);
    Ok(Some(vec![cast.value(of)?]))
}

/// Flattens the source and expands that. The casts let either side have static sizes.
fn reshape<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let (source, shape, of) = (op.operands()[0], op.operands()[1], op.result()?.type_ref());
    let (from, to, Some(element)) = (
        source.type_ref().shape().len(),
        of.shape().len(),
        of.element(),
    ) else {
        return Ok(None);
    };
    if from == 0 || to == 0 {
        return Ok(None);
    }
    let dynamic = |rank| {
        builder.type_ref(&Type {
            container: Container::Tensor,
            element,
            shape: vec![None; rank],
        })
    };
    let group = |rank| [Vec::from_iter(0..rank)];
    let cast = |value, of| builder.op("tensor.cast").operands(&[value]).value(of);
    let flat = collapse(
        builder,
        cast(source, dynamic(from)?)?,
        &group(from),
        dynamic(1)?,
    )?;
    let size = |axis| {
        builder.index_cast(
            builder.load(shape, &[builder.size(Size::Static(axis))?])?,
            Element::Index,
        )
    };
    if to == 1 {
        // There is then no expansion to be checked.
        let fits =
            builder.compare_integers(Eq, size(0)?, builder.size(builder.dimension(flat, 0)?)?)?;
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

/// MLIR's folder may lose track of the dimensions that a view drops (llvm-project issue 183995).
fn view_size<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let size = asked_size(op);
    size.map(|size| Ok(vec![builder.size(size)?])).transpose()
}
