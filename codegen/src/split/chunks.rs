//! A reduction to one element has no loop that threads could share. So it is cut into chunks, whose
//! results are then combined. The sizes alone fix the chunks, and so the rounding.

use super::is_parallel;
use super::piece::{Cutter, Piece, can_shift};
use super::sizes::Sizes;
use crate::kernel::has_kernel;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::plan::IntegerPredicate::Sge;
use opsmith_builder::model::quantity::Operator::{FloorDiv, Min, Mod};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, Container};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::numerics::sums::widen_long;
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::structured::{Access, Generic, assign, combiner};
use opsmith_transforms::stock::symbols::product;

/// Each accumulator then takes as few terms as in a part of any long sum.
const CHUNK_POINTS: i128 = 1 << 12;
const FEWEST_CHUNKS: i128 = 64;

/// Rows of a dynamic length are each a chunk, if they prove to be this long.
const NARROWEST_CHUNK: i128 = 512;

pub fn split<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    let mut long = Vec::from_iter(0..generic.reduces.len());
    long.retain(|&index| generic.static_extent(index) != Some(1));
    let (Some(&outer), [_]) = (long.first(), &generic.outputs[..]) else {
        return Ok(());
    };
    let is_fit = !long.iter().any(|&index| is_parallel(generic, index))
        && generic.accesses().all(|access| can_shift(access, outer))
        && generic.scalar_ops().all(|op| op.scalar().is_some())
        && !is_in_loop(generic.op);
    let (builder, Some(combiner)) = (
        module.at(generic.op),
        combiner(generic, 0).filter(|_| is_fit),
    ) else {
        return Ok(());
    };
    let Some(sizes) = Sizes::new(module, generic)? else {
        return Ok(());
    };
    let inner = product(long[1..].iter().map(|&index| sizes.extents[index].clone()));
    let width = inner
        .as_constant()
        .map_or(1, |inner| (CHUNK_POINTS / inner.max(1)).max(1));
    let is_wide = (inner.clone() * width.into()).apply(FloorDiv, NARROWEST_CHUNK.into());
    let points = sizes.extents[outer].clone() * inner * is_wide.apply(Min, 1.into());
    let least = CHUNK_POINTS * FEWEST_CHUNKS;
    if points.is_at_most(&least.into()) || !has_kernel(&builder, generic)? {
        return Ok(());
    }
    let mut chunks = Chunks {
        generic,
        combiner,
        outer,
        cutter: Cutter::new(sizes, generic)?,
    };
    if points.as_constant().is_some() {
        chunks.build(&builder, width.into())?;
        return builder.erase(generic.op);
    }
    let points = chunks.cutter.sizes.symbols.compute(&builder, &points)?;
    let is_long = builder.compare_integers(Sge, points, builder.index(least)?)?;
    builder.if_else(is_long, &[], |builder, is_long| {
        if is_long {
            chunks.build(builder, width.into())?;
        } else {
            builder.copy(generic.op, &mut Mapping::default())?;
        }
        Ok(Vec::new())
    })?;
    builder.erase(generic.op)
}

struct Chunks<'a, 'f> {
    generic: &'a Generic<'f>,
    combiner: (Op<'f>, Constant),
    /// The loop that is cut.
    outer: usize,
    cutter: Cutter<'f>,
}

impl<'f> Chunks<'_, 'f> {
    /// Builds chunks of `width` iterations, and then what is left over.
    fn build(&mut self, builder: &Builder<'f>, width: Quantity) -> Result<()> {
        let (generic, (combine, identity), outer) = (self.generic, self.combiner, self.outer);
        let (cutter, output) = (&mut self.cutter, &generic.outputs[0]);
        let whole = Piece::whole(&cutter.sizes.extents);
        let extent = whole.extents[outer].clone();
        let start = builder.constant(identity, combine.result()?.type_ref())?;
        let step = |inside: &Builder<'f>, arguments: &[Value<'f>]| {
            Ok(generic.inline_body(inside, &[], arguments.iter().copied())?[0])
        };
        let ChunkResults {
            results: partial,
            count,
        } = reduce_chunks(
            builder,
            cutter,
            (outer, &width),
            &generic.inputs,
            start,
            step,
        )?;

        let total = [output.at(&vec![Quantity::default(); generic.reduces.len()])];
        let last = Generic::build(
            builder,
            &[true],
            &[Access::whole(partial)],
            &total,
            |inside, both| Ok(vec![inside.apply(combine.name(), both)?]),
        )?;
        widen_long(&builder.at(last.op), &last)?;
        let rest = whole.with(outer, count * width.clone(), extent.apply(Mod, width));
        if !rest.is_empty() {
            let accesses = [&generic.inputs[..], &generic.outputs];
            let body = |inside: &_, _: &[_], arguments: &[_]| Ok(vec![step(inside, arguments)?]);
            cutter.build(builder, &rest, &generic.reduces, accesses, body)?;
        }
        Ok(())
    }
}

/// One result for each whole chunk, and how many those are.
pub struct ChunkResults<'f> {
    pub results: Value<'f>,
    pub count: Quantity,
}

/// Reduces each chunk of `width` iterations of the loop `outer`, from `start`. `step` takes an element
/// of each of `inputs`, and then the accumulator.
pub fn reduce_chunks<'f>(
    builder: &Builder<'f>,
    cutter: &mut Cutter<'f>,
    (outer, width): (usize, &Quantity),
    inputs: &[Access<'f>],
    start: Value<'f>,
    step: impl FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<Value<'f>>,
) -> Result<ChunkResults<'f>> {
    let whole = Piece::whole(&cutter.sizes.extents);
    let count = whole.extents[outer].clone().apply(FloorDiv, width.clone());
    let count = cutter.sizes.settle(builder, &count)?;
    let element = start.type_ref().element().expect("it is a number");
    let length = cutter.sizes_of(builder, std::slice::from_ref(&count))?;
    let results = builder.allocate(Container::MemRef, element, &length)?;
    assign(builder, start, results)?;

    // The loop over the chunks comes last, so that the others keep their numbers.
    let (chunk, mut all) = (
        whole.extents.len(),
        whole.with(outer, 0.into(), width.clone()),
    );
    all.starts.push(0.into());
    all.extents.push(count.clone());
    let mut places = Vec::from_iter((0..chunk).map(Quantity::index));
    places[outer] = Quantity::index(outer) + Quantity::index(chunk) * width.clone();
    let inputs = Vec::from_iter(inputs.iter().map(|input| input.at(&places)));
    let outputs = [Access::whole(results).at(&[Quantity::index(chunk)])];
    let reduces = Vec::from_iter((0..=chunk).map(|index| index != chunk));
    let body = |inside: &_, _: &[_], arguments: &[_]| Ok(vec![step(inside, arguments)?]);
    cutter.build(builder, &all, &reduces, [&inputs, &outputs], body)?;
    Ok(ChunkResults { results, count })
}
