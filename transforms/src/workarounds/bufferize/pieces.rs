//! Spells out the tensors that bufferization would put together from invalid views.
//!
//! It makes a view for each part of a pad or a concat, and the verifier refuses one that is empty and
//! at the end. It also crashes on some slices that drop one unit dimension and keep another.

use crate::stock::ops::is_plain;
use crate::stock::shapes::{collapse, dynamic_sizes, expand};
use crate::stock::slices::{Amount, Slice, padding};
use crate::stock::symbols::Symbols;
use crate::workarounds::sizes::collapse_empty;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Op, Result, Value};

pub fn assemble<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let may_be_empty = |part: &Value| {
        part.shape()
            .iter()
            .any(|size| matches!(size, None | Some(0)))
    };
    let whole = match op.name() {
        _ if !op.name().starts_with("tensor.") || !op.results().all(is_plain) => return Ok(()),
        "tensor.pad" if may_be_empty(&op.operands()[0]) => pad(builder, op)?,
        "tensor.concat" if op.operands().iter().any(may_be_empty) => concat(builder, op)?,
        "tensor.collapse_shape" if let Some(empty) = collapse_empty(builder, op)? => empty,
        "tensor.extract_slice" if let Some((slice, groups)) = ambiguous(op, op.result()?) => {
            let part = slice.extract(builder)?;
            collapse(builder, part, &groups, op.result()?.type_ref())?
        }
        "tensor.insert_slice" if let Some((slice, groups)) = ambiguous(op, op.operands()[0]) => {
            let sizes: Vec<_> = slice.sizes.iter().map(|size| size.as_size()).collect();
            slice.insert(builder, expand(builder, op.operands()[0], &groups, &sizes)?)?
        }
        _ => return Ok(()),
    };
    builder.replace(op, &[whole])
}

/// A slice whose `part` lacks some unit dimensions and has others, and the dimensions of the whole
/// that each of the part's stands for.
fn ambiguous<'f>(op: Op<'f>, part: Value<'f>) -> Option<(Slice<'f>, Vec<Vec<usize>>)> {
    let slice = Slice::read(op).filter(|slice| slice.is_ambiguous(part))?;
    let (mut starts, rank) = (slice.kept_axes(part), slice.sizes.len());
    starts[0] = 0;
    starts.push(rank);
    let groups = starts.windows(2).map(|ends| (ends[0]..ends[1]).collect());
    Some((slice, groups.collect()))
}

fn insert<'f>(
    builder: &Builder<'f>,
    part: Value<'f>,
    whole: Value<'f>,
    offsets: Vec<Amount<'f>>,
) -> Result<Value<'f>> {
    let sizes = builder.dimensions(part)?.into_iter().map(Amount::from);
    Slice::dense(whole, offsets, sizes.collect()).insert(builder, part)
}

fn pad<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Value<'f>> {
    let (source, of, [low, high]) = (op.operands()[0], op.result()?.type_ref(), padding(op));
    let mut symbols = Symbols::default();
    let mut sizes = symbols.shape(builder, source)?;
    for (axis, size) in sizes.iter_mut().enumerate() {
        *size = size.clone() + symbols.amount(low[axis]) + symbols.amount(high[axis]);
    }
    let sizes = dynamic_sizes(builder, &symbols, of, &sizes)?;
    let generate = builder.op("tensor.generate").operands(&sizes);
    let filled = generate.results(&[of]).regions(1).build()?;
    builder.move_blocks((op, 0), (filled, 0))?;
    insert(builder, source, filled.result()?, low)
}

fn concat<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Value<'f>> {
    let joined = op.attribute("dim").and_then(|axis| axis.as_integer());
    let joined = joined.unwrap_or(0) as usize;
    let (parts, of, mut symbols) = (op.operands(), op.result()?.type_ref(), Symbols::default());
    let mut starts = vec![builder.index(0)?];
    for &part in &parts {
        let length = builder.size(builder.dimension(part, joined)?)?;
        starts.push(builder.apply(ScalarOp::AddI, &[starts[starts.len() - 1], length])?);
    }
    let mut sizes = symbols.shape(builder, parts[0])?;
    sizes[joined] = symbols.signed(starts[parts.len()]);
    let sizes = dynamic_sizes(builder, &symbols, of, &sizes)?;
    let mut whole = builder.op("tensor.empty").operands(&sizes).value(of)?;
    for (&part, start) in parts.iter().zip(starts) {
        let mut offsets = vec![Amount::Static(0); of.shape().len()];
        offsets[joined] = Amount::Dynamic(start);
        whole = insert(builder, part, whole, offsets)?;
    }
    Ok(whole)
}
