//! Takes gradients through a structured op. The generics that it adds compute the body again, so nothing is stored for each
//! point of a sum, a product or an extreme. Any other fold is taken as loops.

use super::body::Body;
use super::calls::Callees;
use super::folds::{Fold, folds};
use super::guards;
use super::points::{as_loops, load};
use super::reverse::Reverse;
use super::rows::Rows;
use super::seeds::{Seed, seeds, share};
use super::shares::{Draft, Share};
use super::values::{captured, look_up, mapped, prune_block, unless_void, zeros};
use crate::stock::control::is_in_loop;
use crate::stock::ops::cast;
use crate::stock::structured::{Access, Generic, extent};
use opsmith_builder::ir::Mapping;
use opsmith_builder::loops::nest;
use opsmith_builder::model::Element;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Result, Value};
use rustc_hash::FxHashSet;

pub fn reverse<'f>(
    outer: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    cotangents: &[Option<Value<'f>>],
) -> Result<()> {
    let extents = (0..generic.reduces.len()).map(|index| extent(builder, generic, index));
    let (extents, folds) = (extents.collect::<Result<Vec<_>>>()?, folds(generic));
    if let (Some(rows), &[Some(cotangent)]) = (Rows::of(generic), cotangents) {
        return rows.reverse(outer, builder, &extents, cotangent);
    }
    let wanted = (cotangents.iter().enumerate()).filter_map(|(output, it)| Some((output, (*it)?)));
    let wanted = wanted.map(|(output, cotangent)| Some((output, folds[output]?, cotangent)));
    let mut results = generic.op.results().zip(&folds);
    let is_guarded = results.any(|(result, fold)| {
        !matches!(fold, Some(Fold::Once)) && outer.guards.cover(generic, result)
    });
    let Some(wanted) = wanted.collect::<Option<Vec<_>>>() else {
        // Loops give only tensors, so what holds inside them says nothing of the ops before.
        let was_guarded = outer.is_guarded;
        outer.is_guarded |= is_guarded;
        outer.through(builder, generic.op, cotangents, || {
            as_loops(builder, generic, &extents)
        })?;
        outer.is_guarded = was_guarded;
        return Ok(());
    };
    let mut body = Body::new(generic, extents, &folds);
    let positions = body.read_positions().into_iter();
    let mut reads =
        Vec::from_iter(positions.map(|it| (body.statement.inputs[it].clone(), Some(it))));
    reads.retain(|(read, _)| outer.is_active(read.value));
    let mut pass = Pass {
        seeds: seeds(outer, builder, &mut body, &wanted)?,
        callees: outer.callees,
        body,
        is_guarded,
        finite: Mapping::default(),
    };
    if is_guarded && matches!(wanted[..], [(_, Fold::Sum, _)]) && guards::is_matrix_product(generic)
    {
        pass.guard_factors(builder)?;
    }
    let captures = outer.active_captures(generic.op).into_iter();
    let (gathered, scalars): (Vec<_>, Vec<_>) = captures.partition(|it| it.type_ref().is_tensor());
    reads.extend(scalars.into_iter().map(|it| (Access::whole(it), None)));
    pass.give_shares(outer, builder, reads)?;
    pass.scatter(outer, builder, &gathered)
}

/// What the backward generics of one op share.
struct Pass<'a, 'f> {
    callees: &'a Callees,
    body: Body<'a, 'f>,
    seeds: Vec<Seed<'f>>,
    /// Whether each product must pass a cotangent of zero as zero.
    is_guarded: bool,
    /// What stands for each factor that the body captures.
    finite: Mapping<'f>,
}

impl<'f> Pass<'_, 'f> {
    /// Guards a product of matrices before its loops, and not in them.
    fn guard_factors(&mut self, builder: &Builder<'f>) -> Result<()> {
        let (generic, cotangent) = (self.body.generic, self.seeds[0].inputs[0]);
        for (position, input) in self.body.statement.inputs.iter_mut().enumerate() {
            input.value = match position == cotangent {
                true => guards::spoiled(builder, generic, input.value)?,
                false => guards::finite(builder, input.value)?,
            };
        }
        for factor in captured(generic.op) {
            self.finite.insert(factor, guards::finite(builder, factor)?);
        }
        self.is_guarded = false;
        Ok(())
    }

    /// Gives their gradients to `reads`. Each is an input at its position, or a scalar that the body captures.
    fn give_shares(
        &self,
        outer: &mut Reverse<'_, 'f>,
        builder: &Builder<'f>,
        reads: Vec<(Access<'f>, Option<usize>)>,
    ) -> Result<()> {
        let (generic, statement) = (self.body.generic, &self.body.statement);
        let mut shares = Vec::<Share>::new();
        let differentiate = |inside: &Builder<'f>, elements: &[Value<'f>]| {
            let source = |(read, position): &(Access<'f>, Option<usize>)| {
                position.map_or(read.value, |position| elements[position])
            };
            let sources = Vec::from_iter(reads.iter().map(source));
            let found = self.point(inside, elements, None, &sources, &[])?;
            let given = reads.into_iter().zip(found);
            shares.extend(given.filter_map(|((read, _), share)| Some((read, share?))));
            Ok(Vec::new())
        };
        let draft = Generic::build(
            builder,
            &generic.reduces,
            &statement.inputs,
            &[],
            differentiate,
        )?;
        for op in draft.scalar_ops().filter(|_| !self.finite.is_empty()) {
            for (position, operand) in op.operands().into_iter().enumerate() {
                builder.set_operand(op, position, look_up(&self.finite, operand))?;
            }
        }
        Draft::new(generic, statement, &draft).give(outer, builder, &shares)?;
        builder.erase(draft.op)
    }

    /// Differentiates one point. Each of `sources` gets what it gives, plus its item of `starts`.
    fn point(
        &self,
        builder: &Builder<'f>,
        elements: &[Value<'f>],
        indices: Option<&[Value<'f>]>,
        sources: &[Value<'f>],
        starts: &[Option<Value<'f>>],
    ) -> Result<Vec<Option<Value<'f>>>> {
        let (ops, mapping) = self.body.recompute(builder, elements, indices)?;
        let mut inner = Reverse::new(self.callees, sources, &ops, &[])?;
        inner.seed(builder, sources, starts)?;
        inner.is_guarded = self.is_guarded;
        for Seed { fold, next, inputs } in &self.seeds {
            let value = match *fold {
                Fold::Once | Fold::Sum => look_up(&mapping, *next),
                Fold::Extreme(term, _) | Fold::Product(term) => look_up(&mapping, term),
            };
            let known = Vec::from_iter(inputs.iter().map(|&input| elements[input]));
            let mut gradient = share(builder, *fold, value, &known)?;
            if self.is_guarded && matches!(fold, Fold::Product(_)) {
                gradient = unless_void(builder, &known[..1], gradient)?;
            }
            inner.add(builder, value, gradient)?;
        }
        inner.run(builder, &ops)?;
        let (gradients, replaced) = inner.finish(builder, sources)?;
        for &(value, input) in &self.body.stored {
            let value = look_up(&replaced, look_up(&mapping, value));
            builder.replace_uses(value, elements[input])?;
        }
        Ok(gradients)
    }

    /// Gives their gradients to the tensors that the body indexes by itself. Points may meet, so they take turns.
    fn scatter(
        &self,
        outer: &mut Reverse<'_, 'f>,
        builder: &Builder<'f>,
        gathered: &[Value<'f>],
    ) -> Result<()> {
        if gathered.is_empty() {
            return Ok(());
        }
        let wide = self.summed_widely(gathered);
        let start = |&tensor: &Value<'f>| match wide.contains(&tensor) {
            true => zeros(
                builder,
                builder.element_type(Element::F32),
                &builder.dimensions(tensor)?,
            ),
            false => outer.take_or_zeros(builder, tensor),
        };
        let mut totals = gathered.iter().map(start).collect::<Result<Vec<_>>>()?;
        let (ranges, mut innermost) = (
            Vec::from_iter(
                self.body
                    .statement
                    .extents
                    .iter()
                    .map(|&extent| (0, extent)),
            ),
            None,
        );
        nest(
            builder,
            &ranges,
            &mut totals,
            &mut |inside, indices, totals| {
                let elements = self
                    .body
                    .statement
                    .inputs
                    .iter()
                    .map(|input| load(inside, input, indices));
                let starts = Vec::from_iter(totals.iter().copied().map(Some));
                let next = self.point(
                    inside,
                    &elements.collect::<Result<Vec<_>>>()?,
                    Some(indices),
                    gathered,
                    &starts,
                )?;
                totals
                    .iter_mut()
                    .zip(next)
                    .for_each(|(total, next)| *total = next.unwrap_or(*total));
                innermost = Some(inside.block()?).filter(|_| !indices.is_empty());
                Ok(())
            },
        )?;
        innermost.map_or(Ok(()), |block| prune_block(builder, block))?;
        for (&tensor, mut total) in gathered.iter().zip(totals) {
            if wide.contains(&tensor) {
                let narrow = |inside: &Builder<'f>, pair: &[Value<'f>]| {
                    cast(inside, ScalarOp::TruncF, pair[1], pair[0].type_ref())
                };
                total = mapped(builder, &[tensor, total], narrow)?;
            }
            outer.add(builder, tensor, total)?;
        }
        Ok(())
    }

    /// Those of `gathered` whose gradient is summed in `f32`. A narrow sum stops growing after some hundred terms.
    /// The rules of loops, branches and calls keep a gradient's type, so the body must only read elements, outside those.
    /// In a loop, a wide copy of the whole tensor would cost too much for each round.
    fn summed_widely(&self, gathered: &[Value<'f>]) -> FxHashSet<Value<'f>> {
        let generic = self.body.generic;
        let is_narrow = |tensor: &Value| {
            let bits = tensor.type_ref().element_type().float_bits();
            bits.is_some_and(|bits| bits < 32) && !is_in_loop(generic.op)
        };
        let mut wide: FxHashSet<_> = gathered.iter().copied().filter(is_narrow).collect();
        for op in generic.body.walk() {
            let is_read = op.name() == "tensor.extract" && op.block() == Some(generic.body);
            if !is_read && op.name() != "tensor.dim" {
                op.operands().iter().for_each(|it| _ = wide.remove(it));
            }
        }
        wide
    }
}
