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
use crate::stock::control::{BOUNDS, count_rounds};
use crate::stock::shapes::result_sizes;
use opsmith_builder::ir::{Block, Mapping};
use opsmith_builder::model::ScalarOp::{AddI, CeilDivSI, MaxSI, MulI, SubI};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use rustc_hash::FxHashSet;

const PLACEHOLDER: &str = "builtin.unrealized_conversion_cast";

/// A tape has a dimension for each loop around its value, and each loop saves the sizes of the tapes inside it.
/// So the cost grows with a power of their rank.
const MOST_DIMENSIONS: usize = 18;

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
    if op.operands()[0].type_ref() != builder.index_type() || op.attribute("unsignedCmp").is_some()
    {
        count_rounds(&builder.before(op), op)?;
    }
    let (operands, captures) = (op.operands(), outer.active_captures(op));
    let is_odd = |value: &Value<'f>| outer.is_active(*value) && !is_float(value.type_ref());
    if captures
        .iter()
        .copied()
        .chain(op.results())
        .any(|value| is_odd(&value))
    {
        return refuse(op, "it uses a value that is complex, or has no rank");
    }
    let carried = Vec::from_iter(
        (0..cotangents.len()).filter(|&it| is_float(operands[BOUNDS + it].type_ref())),
    );
    let (results, mut starts) = (Vec::from_iter(op.results()), Vec::new());
    for &position in &carried {
        starts
            .push(cotangents[position].map_or_else(|| zeros_like(builder, results[position]), Ok)?);
    }
    for &capture in &captures {
        starts.push(outer.take_or_zeros(builder, capture)?);
    }
    let copy = builder.copy(op, &mut Mapping::default())?;
    let draft = Draft::new(outer, builder, [op, copy], &carried, &captures)?;
    let Needs {
        saved,
        undone,
        recomputed,
    } = draft.needs(builder)?;
    if saved
        .iter()
        .any(|it| it.value.shape().len() >= MOST_DIMENSIONS)
    {
        let why =
            format!("what its nest of loops saves would have over {MOST_DIMENSIONS} dimensions");
        return refuse(op, &why);
    }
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
                let sizes = Vec::from_iter(kept.sizes.iter().map(|&size| look_up(&mapping, size)));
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
        .map(|&position| operands[BOUNDS + position])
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
    /// Its dynamic sizes. Those that the body computes are saved before it.
    sizes: Vec<Value<'f>>,
}

/// How a backward round gets the values of its forward round.
struct Needs<'f> {
    saved: Vec<Saved<'f>>,
    undone: Vec<Undo<'f>>,
    recomputed: Vec<Op<'f>>,
}

impl<'f> Draft<'f> {
    /// Differentiates the body of `copy`, a copy of `op`, for the values at the positions `carried`, and for `captures`.
    fn new(
        outer: &Reverse<'_, 'f>,
        builder: &Builder<'f>,
        [op, copy]: [Op<'f>; 2],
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
        inner.guards.inherit(outer.guards.of(op), &yields);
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
                builder.replace(
                    op,
                    &[at_end.size(tapes::size(at_end, whole, axis as usize)?)?],
                )?;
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
        let (mut saved, mut seen) = (Vec::new(), FxHashSet::default());
        for value in values {
            let sizes = (0..value.shape().len()).map(|axis| tapes::size(at_end, value, axis));
            let sizes = Size::dynamic(&sizes.collect::<Result<Vec<_>>>()?);
            let own = sizes.iter().filter(|size| size.block() == Some(self.body));
            let own = own.map(|&value| Saved {
                value,
                sizes: Vec::new(),
            });
            let all = Vec::from_iter(own)
                .into_iter()
                .chain([Saved { value, sizes }]);
            saved.extend(all.filter(|kept| seen.insert(kept.value)));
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

    /// Runs `ops` of the forward part for each round. It carries `starts`, which stand for none or all of the values
    /// that the loop carries, and then `extras`, which `update` takes from round to round.
    fn run_forward(
        &self,
        builder: &Builder<'f>,
        counter: &Counter<'f>,
        (ops, starts): (&[Op<'f>], &[Value<'f>]),
        extras: &[Value<'f>],
        update: impl Fn(&Builder<'f>, &Mapping<'f>, Value<'f>, usize, Value<'f>) -> Result<Value<'f>>,
    ) -> Result<Vec<Value<'f>>> {
        builder.for_loop(
            counter.rounds(builder)?,
            &[starts, extras].concat(),
            |inside, round, carried| {
                let (carried, extras) = carried.split_at(starts.len());
                let mut mapping = self.start(inside, counter, round, carried)?;
                for &op in ops {
                    inside.copy(op, &mut mapping)?;
                }
                let yields = contents(self.body).1.into_iter().take(starts.len());
                let yields = yields.map(|value| Ok(look_up(&mapping, value)));
                let extras = extras
                    .iter()
                    .enumerate()
                    .map(|(position, &extra)| update(inside, &mapping, round, position, extra));
                yields.chain(extras).collect()
            },
        )
    }

    /// The ops of the forward part that give `values`, and the checks that use none of `absent`.
    fn ops_for(&self, values: &[Value<'f>], absent: &FxHashSet<Value<'f>>) -> Vec<Op<'f>> {
        let (mut needed, mut ops) = (FxHashSet::from_iter(values.iter().copied()), Vec::new());
        for op in self.forward().into_iter().rev() {
            let used = op.used_values();
            let is_check = op.results().len() == 0 && !used.iter().any(|it| absent.contains(it));
            if is_check || op.results().any(|it| needed.contains(&it)) {
                needed.extend(used);
                ops.push(op);
            }
        }
        ops.reverse();
        ops
    }

    /// A size may differ from round to round, so a first run finds the greatest of each. It carries the loop's values only
    /// if some size depends on them, and then gives their results too.
    fn measure(
        &self,
        builder: &Builder<'f>,
        counter: &Counter<'f>,
        starts: &[Value<'f>],
        sizes: &[Value<'f>],
    ) -> Result<(Vec<Value<'f>>, Mapping<'f>)> {
        let stateful = self.stateful();
        let (ops, starts) = match sizes.iter().any(|size| stateful.contains(size)) {
            true => {
                let values = [sizes, &contents(self.body).1].concat();
                (self.ops_for(&values, &FxHashSet::default()), starts)
            }
            false if sizes.is_empty() => return Ok(Default::default()),
            false => (self.ops_for(sizes, &stateful), &[][..]),
        };
        let grow = |inside: &Builder<'f>, mapping: &_, _, position: usize, old| {
            inside.apply(MaxSI, &[old, look_up(mapping, sizes[position])])
        };
        let zeros = vec![builder.index(0)?; sizes.len()];
        let mut results = self.run_forward(builder, counter, (&ops, starts), &zeros, grow)?;
        let greatest = results.split_off(starts.len());
        Ok((results, sizes.iter().copied().zip(greatest).collect()))
    }

    /// Gives the results of `op`, and then a tape for each of `saved`.
    fn save(
        &self,
        builder: &Builder<'f>,
        op: Op<'f>,
        counter: &Counter<'f>,
        saved: &[Saved<'f>],
    ) -> Result<Vec<Value<'f>>> {
        let (starts, mut seen) = (&op.operands()[BOUNDS..], FxHashSet::default());
        let mut sizes = Vec::from_iter(saved.iter().flat_map(|kept| kept.sizes.iter().copied()));
        sizes.retain(|&size| seen.insert(size));
        let (own, fixed): (Vec<Value>, _) = sizes
            .iter()
            .partition(|size| size.block() == Some(self.body));
        let (results, mut greatest) = self.measure(builder, counter, starts, &own)?;
        for size in fixed {
            // With no rounds, it may be negative.
            greatest.insert(size, builder.apply_with(MaxSI, size, 0)?);
        }
        let mut empty = Vec::new();
        for Saved { value, sizes } in saved {
            let sizes = Vec::from_iter(sizes.iter().map(|&size| greatest[&size]));
            let of = value.type_ref();
            empty.push(tapes::allocate(
                builder,
                counter.count,
                of,
                &result_sizes(of, &sizes),
            )?);
        }
        let write = |inside: &Builder<'f>, mapping: &_, round, position: usize, tape| {
            tapes::write(inside, tape, round, look_up(mapping, saved[position].value))
        };
        let mut twin =
            self.run_forward(builder, counter, (&self.forward(), starts), &empty, write)?;
        // So the first run of a loop around this one needs only the first run of this one.
        twin[..results.len()].copy_from_slice(&results);
        Ok(twin)
    }
}
