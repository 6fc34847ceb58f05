//! The backward pass of an `scf.for` runs its rounds from the last to the first.
//!
//! The body is differentiated once, in a draft. What the backward part of that needs of the forward part is computed again
//! if it depends only on the index. Otherwise a twin of the loop saves it on a tape: the scalars and slices that a round
//! takes from the tensors that it carries, and not those tensors.

use super::reverse::Reverse;
use super::tapes;
use super::undo::Undo;
use super::values::{
    captured, contents, is_float, look_up, prune, prune_block, refuse, zeros_like,
};
use crate::stock::shapes::result_sizes;
use opsmith_builder::ir::{Block, Mapping};
use opsmith_builder::model::ScalarOp::{AddI, CeilDivSI, MaxSI, MulI, SubI};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use rustc_hash::FxHashSet;

const PLACEHOLDER: &str = "builtin.unrealized_conversion_cast";

/// A loop's body, followed by its backward pass.
struct Draft<'f> {
    body: Block<'f>,
    /// It starts the backward part. Its results are the gradients that the backward loop carries into a round.
    first: Op<'f>,
    /// It ends that part. Its operands are those gradients after the round.
    last: Op<'f>,
}

pub fn reverse<'f>(
    outer: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    cotangents: &[Option<Value<'f>>],
) -> Result<()> {
    let (operands, captures) = (op.operands(), outer.active_captures(op));
    let is_odd = |value: &Value<'f>| outer.is_active(*value) && !is_float(value.type_ref());
    if operands[0].type_ref() != builder.index_type() || op.attribute("unsignedCmp").is_some() {
        return refuse(op, "it must count with a signed `index`");
    } else if captures
        .iter()
        .copied()
        .chain(op.results())
        .any(|value| is_odd(&value))
    {
        return refuse(op, "it uses a value that is complex, or has no rank");
    }
    let carried =
        Vec::from_iter((0..cotangents.len()).filter(|&it| is_float(operands[3 + it].type_ref())));
    let (results, mut starts) = (Vec::from_iter(op.results()), Vec::new());
    for &position in &carried {
        starts
            .push(cotangents[position].map_or_else(|| zeros_like(builder, results[position]), Ok)?);
    }
    for &capture in &captures {
        starts.push(outer.take_or_zeros(builder, capture)?);
    }
    let copy = builder.copy(op, &mut Mapping::default())?;
    let draft = Draft::new(outer, builder, copy, &carried, &captures)?;
    let Needs {
        saved,
        undone,
        recomputed,
    } = draft.needs(builder)?;
    let gradient_count = starts.len();
    starts.extend(undone.iter().map(|undo| results[undo.position]));
    let counter = Counter::new(&builder.before(op), op)?;
    let mut tapes = Vec::new();
    if !saved.is_empty() {
        let mut twin = draft.save(&builder.before(op), op, &counter, &saved)?;
        tapes = twin.split_off(results.len());
        outer.replace_later(op, twin);
    }
    let gradients = builder.for_loop(
        counter.rounds(builder)?,
        &starts,
        |inside, step, carried| {
            let (adjoints, tensors) = carried.split_at(gradient_count);
            let last = inside.apply_with(SubI, inside.size(counter.count)?, 1)?;
            let round = inside.apply(SubI, &[last, step])?;
            let mut mapping = draft.start(inside, &counter, round, &[])?;
            mapping.extend(draft.first.results().zip(adjoints.iter().copied()));
            for (kept, &tape) in saved.iter().zip(&tapes) {
                let sizes = Vec::from_iter(kept.sizes.iter().map(|&size| mapping[&size]));
                let of = kept.value.type_ref();
                mapping.insert(
                    kept.value,
                    tapes::read(inside, tape, round, of, &result_sizes(of, &sizes))?,
                );
            }
            for (undo, &after) in undone.iter().zip(tensors) {
                mapping.insert(undo.argument, undo.restore(inside, &mapping, after)?);
            }
            for &op in recomputed.iter().chain(&draft.backward()) {
                inside.copy(op, &mut mapping)?;
            }
            let next = draft
                .last
                .operands()
                .into_iter()
                .chain(undone.iter().map(|undo| undo.argument));
            Ok(next.map(|value| look_up(&mapping, value)).collect())
        },
    )?;
    if let Some(body) = gradients.first().and_then(|it| it.definition()?.body(0)) {
        prune_block(builder, body)?;
    }
    builder.erase(copy)?;
    let sources = carried
        .iter()
        .map(|&position| operands[3 + position])
        .chain(captures);
    sources
        .zip(gradients)
        .try_for_each(|(source, gradient)| outer.add(builder, source, gradient))
}

/// The rounds of a loop.
struct Counter<'f> {
    start: Value<'f>,
    step: Value<'f>,
    count: Size<'f>,
}

impl<'f> Counter<'f> {
    fn new(builder: &Builder<'f>, op: Op<'f>) -> Result<Self> {
        let [start, end, step] = [0, 1, 2].map(|position| op.operands()[position]);
        let count = match [start, end, step].map(Value::as_integer) {
            [Some(start), Some(end), Some(step @ 1..)] => {
                Size::Static(((end - start).max(0) as usize).div_ceil(step as usize))
            }
            _ => {
                let span = builder.apply_with(MaxSI, builder.apply(SubI, &[end, start])?, 0)?;
                Size::Dynamic(builder.apply(CeilDivSI, &[span, step])?)
            }
        };
        Ok(Self { start, step, count })
    }

    fn rounds(&self, builder: &Builder<'f>) -> Result<[Value<'f>; 3]> {
        Ok([
            builder.index(0)?,
            builder.size(self.count)?,
            builder.index(1)?,
        ])
    }
}

/// A value that goes on a tape.
struct Saved<'f> {
    value: Value<'f>,
    /// Its dynamic sizes, which are saved before it.
    sizes: Vec<Value<'f>>,
}

/// How a backward round gets the values of its forward round.
struct Needs<'f> {
    saved: Vec<Saved<'f>>,
    undone: Vec<Undo<'f>>,
    recomputed: Vec<Op<'f>>,
}

impl<'f> Draft<'f> {
    /// Differentiates the body of `copy` for the values at the positions `carried`, and for `captures`.
    fn new(
        outer: &Reverse<'_, 'f>,
        builder: &Builder<'f>,
        copy: Op<'f>,
        carried: &[usize],
        captures: &[Value<'f>],
    ) -> Result<Self> {
        let Some((body, end)) = copy.body(0).and_then(|body| Some((body, body.last()?))) else {
            return refuse(copy, "it has no body");
        };
        let ((ops, yields), arguments) = (contents(body), Vec::from_iter(body.arguments()));
        let sources = Vec::from_iter(
            carried
                .iter()
                .map(|&it| arguments[1 + it])
                .chain(captures.iter().copied()),
        );
        let (inside, types) = (
            &builder.before(end),
            Vec::from_iter(sources.iter().map(|it| it.type_ref())),
        );
        let first = inside.op(PLACEHOLDER).results(&types).build()?;
        let before = Vec::from_iter(first.results());
        let mut inner = Reverse::new(outer.callees, &sources, &ops, &yields)?;
        inner.is_guarded = outer.is_guarded;
        let seeded = carried
            .iter()
            .map(|&position| yields[position])
            .chain(captures.iter().copied());
        seeded
            .zip(&before)
            .try_for_each(|(value, &adjoint)| inner.add(inside, value, adjoint))?;
        inner.run(inside, &ops)?;
        let after = inner.finish_with_zeros(inside, &sources)?.0;
        let last = inside.op(PLACEHOLDER).operands(&after).build()?;
        let draft = Self { body, first, last };
        prune(builder, &draft.backward())?;
        Ok(draft)
    }

    fn forward(&self) -> Vec<Op<'f>> {
        self.body.ops().take_while(|&op| op != self.first).collect()
    }

    fn backward(&self) -> Vec<Op<'f>> {
        let later = std::iter::successors(self.first.next(), |op| op.next());
        later.take_while(|&op| op != self.last).collect()
    }

    /// The values of the forward part that depend on what the loop carries.
    fn stateful(&self) -> FxHashSet<Value<'f>> {
        let mut stateful: FxHashSet<_> = self.body.arguments().skip(1).collect();
        for op in self.forward() {
            if op
                .used_values()
                .iter()
                .any(|value| stateful.contains(value))
            {
                stateful.extend(op.results());
            }
        }
        stateful
    }

    fn needs(&self, builder: &Builder<'f>) -> Result<Needs<'f>> {
        let (at_end, stateful) = (&builder.before(self.first), self.stateful());
        // The size of a tensor takes less room than the tensor.
        for op in self.backward().into_iter().flat_map(Op::walk) {
            if let ("tensor.dim", &[whole, axis]) = (op.name(), &op.operands()[..])
                && let Some(axis) = axis.as_integer().filter(|_| stateful.contains(&whole))
            {
                builder.replace(op, &[at_end.size(at_end.dimension(whole, axis as usize)?)?])?;
            }
        }
        let stateful = self.stateful();
        // An inner loop runs again if that takes only scalars, so that its tapes need no tape.
        let takes_tensors = |op: Op<'f>| {
            let mut inputs = op.operands().into_iter().chain(captured(op));
            inputs.any(|it| it.type_ref().is_tensor() && stateful.contains(&it))
        };
        let is_saved = |op: Op<'f>, value: Value<'f>| {
            let is_small = !value.type_ref().is_tensor()
                || op.name() == "tensor.extract_slice"
                || op.name() == "scf.for" && takes_tensors(op);
            stateful.contains(&value) && is_small
        };
        let mut needed: FxHashSet<_> = self
            .backward()
            .into_iter()
            .flat_map(Op::used_values)
            .collect();
        let (mut values, mut recomputed) = (Vec::new(), Vec::new());
        for op in self.forward().into_iter().rev() {
            let results = Vec::from_iter(op.results().filter(|result| needed.contains(result)));
            if results.iter().all(|&it| is_saved(op, it)) {
                values.extend(results);
            } else {
                needed.extend(op.used_values());
                recomputed.push(op);
            }
        }
        let (arguments, mut undone) = (self.body.arguments().skip(1).enumerate(), Vec::new());
        for (position, argument) in arguments.filter(|(_, it)| needed.contains(it)) {
            match Undo::new(builder, self.body, position, argument)? {
                Some(undo) => {
                    values.extend(undo.needs());
                    undone.push(undo);
                }
                None => values.push(argument),
            }
        }
        recomputed.reverse();
        let mut saved = Vec::new();
        for value in values {
            let sizes = Size::dynamic(&at_end.dimensions(value)?);
            saved.extend(sizes.iter().map(|&value| Saved {
                value,
                sizes: Vec::new(),
            }));
            saved.push(Saved { value, sizes });
        }
        Ok(Needs {
            saved,
            undone,
            recomputed,
        })
    }

    /// Maps the arguments of the body for a round.
    fn start(
        &self,
        builder: &Builder<'f>,
        counter: &Counter<'f>,
        round: Value<'f>,
        carried: &[Value<'f>],
    ) -> Result<Mapping<'f>> {
        let index = builder.apply(
            AddI,
            &[counter.start, builder.apply(MulI, &[round, counter.step])?],
        )?;
        Ok(self
            .body
            .arguments()
            .zip([index].into_iter().chain(carried.iter().copied()))
            .collect())
    }

    /// Runs the forward part in place of `op`. It also carries `extras`, which `update` takes from round to round.
    fn run_forward(
        &self,
        builder: &Builder<'f>,
        op: Op<'f>,
        counter: &Counter<'f>,
        extras: &[Value<'f>],
        update: impl Fn(&Builder<'f>, &Mapping<'f>, Value<'f>, usize, Value<'f>) -> Result<Value<'f>>,
    ) -> Result<Vec<Value<'f>>> {
        let starts = [&op.operands()[3..], extras].concat();
        builder.for_loop(
            counter.rounds(builder)?,
            &starts,
            |inside, round, carried| {
                let (carried, extras) = carried.split_at(op.results().len());
                let mut mapping = self.start(inside, counter, round, carried)?;
                for op in self.forward() {
                    inside.copy(op, &mut mapping)?;
                }
                let yields = contents(self.body)
                    .1
                    .into_iter()
                    .map(|value| Ok(look_up(&mapping, value)));
                let extras = extras
                    .iter()
                    .enumerate()
                    .map(|(position, &extra)| update(inside, &mapping, round, position, extra));
                yields.chain(extras).collect()
            },
        )
    }

    /// Gives the results of `op`, and then a tape for each of `saved`.
    fn save(
        &self,
        builder: &Builder<'f>,
        op: Op<'f>,
        counter: &Counter<'f>,
        saved: &[Saved<'f>],
    ) -> Result<Vec<Value<'f>>> {
        // A size may differ from round to round, so a first run finds the greatest.
        let sizes = Vec::from_iter(saved.iter().flat_map(|kept| kept.sizes.iter().copied()));
        let mut greatest = vec![builder.index(0)?; sizes.len()];
        if !sizes.is_empty() {
            let grow = |inside: &Builder<'f>, mapping: &_, _, position: usize, old| {
                inside.apply(MaxSI, &[old, look_up(mapping, sizes[position])])
            };
            greatest = self
                .run_forward(builder, op, counter, &greatest, grow)?
                .split_off(op.results().len());
        }
        let (mut greatest, mut empty) = (&greatest[..], Vec::new());
        for Saved { value, sizes } in saved {
            let (of, own) = (
                value.type_ref(),
                greatest.split_off(..sizes.len()).unwrap_or_default(),
            );
            empty.push(tapes::allocate(
                builder,
                counter.count,
                of,
                &result_sizes(of, own),
            )?);
        }
        self.run_forward(
            builder,
            op,
            counter,
            &empty,
            |inside, mapping, round, position, tape| {
                tapes::write(inside, tape, round, look_up(mapping, saved[position].value))
            },
        )
    }
}
