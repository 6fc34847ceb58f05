//! The backward pass of a branch takes the same way, and computes that way again.

use super::flat;
use super::reverse::Reverse;
use super::values::{contents, is_float, look_up, prune_block, recompute, refuse};
use opsmith_builder::{Builder, Op, Result, Value};

pub fn reverse<'f>(
    outer: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    cotangents: &[Option<Value<'f>>],
) -> Result<()> {
    if flat::is_large(op) {
        return outer.through(builder, op, cotangents, || flat::as_row(builder, op));
    }
    let sources = outer.active_captures(op);
    if sources.iter().any(|source| !is_float(source.type_ref())) {
        return refuse(op, "it uses a value that is complex, or has no rank");
    }
    // Gradients of tensors are updated inside, so that a gather stays as cheap as it was.
    let mut starts = Vec::new();
    for &source in &sources {
        starts.push(outer.take(builder, source)?);
    }
    let types = Vec::from_iter(sources.iter().map(|source| source.type_ref()));
    let back = builder
        .remake(op)
        .operands(&op.operands())
        .results(&types)
        .regions(op.region_count())
        .build()?;
    for region in 0..op.region_count() {
        let Some(block) = op.body(region).filter(|block| block.next().is_none()) else {
            return refuse(op, "a region has several blocks");
        };
        let new = builder.add_block(back, region, &[])?;
        let inside = &builder.at_end(new);
        let (ops, mapping) = recompute(inside, block, &[])?;
        let yields = Vec::from_iter(
            contents(block)
                .1
                .into_iter()
                .map(|it| look_up(&mapping, it)),
        );
        let mut inner = Reverse::new(outer.callees, &sources, &ops, &yields)?;
        inner.is_guarded = outer.is_guarded;
        inner.guards.inherit(outer.guards.of(op), &yields);
        inner.seed(inside, &sources, &starts)?;
        inner.seed(inside, &yields, cotangents)?;
        inner.run(inside, &ops)?;
        inside
            .op("scf.yield")
            .operands(&inner.finish_with_zeros(inside, &sources)?.0)
            .build()?;
        prune_block(builder, new)?;
    }
    sources
        .iter()
        .zip(back.results())
        .try_for_each(|(&source, gradient)| outer.add(builder, source, gradient))
}
