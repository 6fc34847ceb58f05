//! Takes gradients through a structured op. Each read gets one generic, which computes the body again.
//! So nothing is stored for each point of a sum, a product or an extreme. Any other fold is taken as loops.

use super::calls::Callees;
use super::folds::{Fold, folds};
use super::guards;
use super::points::{as_loops, instantiate, load};
use super::reads::accumulate;
use super::reverse::{Adjoint, Reverse};
use super::statement::Statement;
use super::values::{is_float, look_up, mapped, number, prune_block, refuse, zeros, zeros_like};
use crate::stock::control::is_in_loop;
use crate::stock::ops::cast;
use crate::stock::structured::{Access, Generic, elementwise, extent, instructions};
use opsmith_builder::ir::Mapping;
use opsmith_builder::loops::nest;
use opsmith_builder::model::Element;
use opsmith_builder::model::ScalarOp::{self, AddF, DivF, MaximumF, MulF, Select, SubF};
use opsmith_builder::model::plan::FloatPredicate::{self, Oeq};
use opsmith_builder::{Builder, Op, Result, Size, Value};

pub fn reverse<'f>(
    outer: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    cotangents: &[Option<Value<'f>>],
) -> Result<()> {
    let extents = (0..generic.reduces.len()).map(|index| extent(builder, generic, index));
    let (extents, folds) = (extents.collect::<Result<Vec<_>>>()?, folds(generic));
    let mut wanted = folds
        .iter()
        .zip(cotangents)
        .filter(|(_, cotangent)| cotangent.is_some());
    if wanted.any(|(fold, _)| fold.is_none()) {
        let is_guarded = outer.is_guarded
            || generic
                .op
                .results()
                .any(|it| guards::is_guarded(generic, it));
        let was_guarded = std::mem::replace(&mut outer.is_guarded, is_guarded);
        outer.through(builder, cotangents, || as_loops(builder, generic, &extents))?;
        outer.is_guarded = was_guarded;
        return Ok(());
    }
    let mut pass = Pass::new(outer.callees, generic, extents, &folds);
    for (output, (fold, cotangent)) in folds.iter().zip(cotangents).enumerate() {
        if let (&Some(fold), &Some(cotangent)) = (fold, cotangent) {
            pass.seed(outer, builder, output, fold, cotangent)?;
        }
    }
    let (gathered, mut scalars): (Vec<_>, Vec<_>) = outer
        .active_captures(generic.op)
        .into_iter()
        .partition(|it| it.type_ref().is_tensor());
    let positions = pass.read_positions();
    scalars.retain(|&scalar| {
        positions
            .iter()
            .all(|&it| pass.statement.inputs[it].value != scalar)
    });
    let reads = positions
        .into_iter()
        .map(|position| (pass.statement.inputs[position].clone(), Some(position)));
    for (read, position) in reads.chain(scalars.into_iter().map(|it| (Access::whole(it), None))) {
        if !outer.is_active(read.value) {
            continue;
        }
        let share = |inside: &Builder<'f>, elements: &[Value<'f>]| {
            let mut sources = Vec::from_iter(position.map(|position| elements[position]));
            sources.extend(Some(read.value).filter(|it| !it.type_ref().is_tensor()));
            let shares = pass.point(inside, elements, None, &sources, &[])?;
            let mut shares = shares.into_iter().flatten();
            shares
                .next()
                .map(|first| shares.try_fold(first, |sum, it| inside.apply(AddF, &[sum, it])))
                .transpose()
        };
        let old = outer.take(builder, read.value)?;
        if let Some(new) = accumulate(builder, generic, &pass.statement, &read, old, &share)? {
            outer.add(builder, read.value, new)?;
        }
    }
    pass.scatter(outer, builder, &gathered)
}

/// What the backward generics of one op share.
struct Pass<'a, 'f> {
    callees: &'a Callees,
    generic: &'a Generic<'f>,
    /// Its inputs are all that a point may need.
    statement: Statement<'f>,
    /// For each argument of the body, the input that gives it. An accumulator of a fold has none.
    arguments: Vec<Option<usize>>,
    /// Costly values of the body that a result holds, each with the input that reads that.
    stored: Vec<(Value<'f>, usize)>,
    seeds: Vec<Seed<'f>>,
    is_guarded: bool,
}

/// Where the gradient of an output enters the body.
struct Seed<'f> {
    fold: Fold<'f>,
    next: Value<'f>,
    /// The inputs that [`share`] takes.
    inputs: Vec<usize>,
}

impl<'a, 'f> Pass<'a, 'f> {
    fn new(
        callees: &'a Callees,
        generic: &'a Generic<'f>,
        extents: Vec<Size<'f>>,
        folds: &[Option<Fold<'f>>],
    ) -> Self {
        let mut statement = Statement {
            extents,
            inputs: Vec::new(),
        };
        let mut arguments = Vec::from_iter(
            generic
                .inputs
                .iter()
                .map(|input| Some(statement.input(input.clone()))),
        );
        let mut stored = Vec::new();
        for (output, result) in generic.op.results().enumerate() {
            let (written, next) = (&generic.outputs[output], generic.yields()[output]);
            let is_once = matches!(folds[output], Some(Fold::Once));
            let is_read = is_once && !generic.accumulators()[output].is_unused();
            arguments.push(is_read.then(|| statement.input(written.clone())));
            if is_once
                && next
                    .definition()
                    .is_some_and(|op| op.block() == Some(generic.body) && instructions(op) > 1)
            {
                stored.push((
                    next,
                    statement.input(Access {
                        value: result,
                        ..written.clone()
                    }),
                ));
            }
        }
        Self {
            callees,
            generic,
            statement,
            arguments,
            stored,
            seeds: Vec::new(),
            is_guarded: false,
        }
    }

    /// The inputs that the body reads, each once.
    fn read_positions(&self) -> Vec<usize> {
        let used = self
            .generic
            .body
            .arguments()
            .zip(&self.arguments)
            .filter(|(argument, _)| !argument.is_unused());
        Vec::from_iter(std::collections::BTreeSet::from_iter(
            used.filter_map(|(_, &position)| position),
        ))
    }

    /// Copies the body, for the `elements` of the inputs.
    fn recompute(
        &self,
        builder: &Builder<'f>,
        elements: &[Value<'f>],
        indices: Option<&[Value<'f>]>,
    ) -> Result<(Vec<Op<'f>>, Mapping<'f>)> {
        let argument = |(old, position): (Value<'f>, &Option<usize>)| {
            position.map_or_else(|| zeros_like(builder, old), |it| Ok(elements[it]))
        };
        let arguments = self
            .generic
            .body
            .arguments()
            .zip(&self.arguments)
            .map(argument);
        instantiate(
            builder,
            self.generic,
            &arguments.collect::<Result<Vec<_>>>()?,
            indices,
        )
    }

    /// Folds what `term` gives of the body's `value` and the inputs at each point into `start`, as `output` is folded.
    fn fold_again(
        &self,
        builder: &Builder<'f>,
        (output, value): (usize, Value<'f>),
        (start, combine): (Value<'f>, ScalarOp),
        term: impl Fn(&Builder<'f>, Value<'f>, &[Value<'f>]) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        let total = Access {
            value: start,
            ..self.generic.outputs[output].clone()
        };
        let folded = self.statement.build(builder, total, |inside, elements| {
            let value = look_up(&self.recompute(inside, elements, None)?.1, value);
            let pair = [
                elements[self.statement.inputs.len()],
                term(inside, value, elements)?,
            ];
            inside.apply(combine, &pair).map(Some)
        })?;
        Ok(folded.unwrap_or(start))
    }

    /// `cotangent`, divided by the number of the terms that attain `result`. That includes `start`, if it gets a gradient.
    fn share_among_ties(
        &mut self,
        builder: &Builder<'f>,
        (output, term): (usize, Value<'f>),
        attains: FloatPredicate,
        start: Option<Value<'f>>,
        [result, cotangent]: [Value<'f>; 2],
    ) -> Result<Value<'f>> {
        // A narrow float cannot count far.
        let own = term.type_ref();
        let wide = if own.float_bits() < Some(32) {
            builder.element_type(Element::F32)
        } else {
            own
        };
        let extreme = self.statement.input(Access {
            value: result,
            ..self.generic.outputs[output].clone()
        });
        let is_tied = |inside: &Builder<'f>, pair: &[Value<'f>]| {
            let test = inside.compare_floats(attains, pair[0], pair[1])?;
            inside.apply(
                Select,
                &[test, number(inside, 1.0, wide)?, number(inside, 0.0, wide)?],
            )
        };
        let mut first = zeros(builder, wide, &builder.dimensions(result)?)?;
        if let Some(start) = start {
            first = elementwise(builder, &[start, result], first, is_tied)?.result()?;
        }
        let count = |inside: &Builder<'f>, term, elements: &[Value<'f>]| {
            is_tied(inside, &[term, elements[extreme]])
        };
        let ties = self.fold_again(builder, (output, term), (first, AddF), count)?;
        mapped(builder, &[cotangent, ties], |inside, pair| {
            let ties = inside.apply(MaximumF, &[pair[1], number(inside, 1.0, wide)?])?;
            let each = inside.apply(DivF, &[cast(inside, ScalarOp::ExtF, pair[0], wide)?, ties])?;
            cast(inside, ScalarOp::TruncF, each, own)
        })
    }

    /// Prepares what each point needs to know of `output`, and gives its first value a gradient.
    fn seed(
        &mut self,
        outer: &mut Reverse<'_, 'f>,
        builder: &Builder<'f>,
        output: usize,
        fold: Fold<'f>,
        cotangent: Value<'f>,
    ) -> Result<()> {
        let (written, next) = (&self.generic.outputs[output], self.generic.yields()[output]);
        let (start, result, of) = (
            written.value,
            Vec::from_iter(self.generic.op.results())[output],
            next.type_ref(),
        );
        let at = |value| Access {
            value,
            ..written.clone()
        };
        let tensors = match fold {
            _ if !is_float(of) => {
                return refuse(
                    self.generic.op,
                    "it has a result that is complex, or has no rank",
                );
            }
            Fold::Once | Fold::Sum => vec![cotangent],
            Fold::Extreme(term, attains) => {
                let start = outer.is_active(start).then_some(start);
                vec![
                    self.share_among_ties(
                        builder,
                        (output, term),
                        attains,
                        start,
                        [result, cotangent],
                    )?,
                    result,
                ]
            }
            // A term of zero cannot be divided out, so the others are multiplied apart.
            Fold::Product(term) => {
                let mut tensors = vec![cotangent, result];
                for (combine, for_zero, for_other) in [
                    (MulF, Some(1.0), None),
                    (AddF, Some(1.0), Some(0.0)),
                    (AddF, None, Some(0.0)),
                ] {
                    let part = |inside: &Builder<'f>, term: Value<'f>| {
                        let [then, otherwise] = [for_zero, for_other]
                            .map(|it| it.map_or(Ok(term), |it| number(inside, it, of)));
                        inside.apply(
                            Select,
                            &[
                                inside.compare_floats(Oeq, term, number(inside, 0.0, of)?)?,
                                then?,
                                otherwise?,
                            ],
                        )
                    };
                    let first = mapped(builder, &[start], |inside, own| part(inside, own[0]))?;
                    tensors.push(self.fold_again(
                        builder,
                        (output, term),
                        (first, combine),
                        |inside, term, _| part(inside, term),
                    )?);
                }
                tensors
            }
        };
        if outer.is_active(start) && !matches!(fold, Fold::Once) {
            let own = match fold {
                Fold::Sum => cotangent,
                _ => mapped(
                    builder,
                    &[&[start], &tensors[..]].concat(),
                    |inside, all| share(inside, fold, all[0], &all[1..]),
                )?,
            };
            outer.add(builder, start, own)?;
        }
        let inputs = tensors
            .into_iter()
            .map(|tensor| self.statement.input(at(tensor)))
            .collect();
        self.is_guarded |= !matches!(fold, Fold::Once) && guards::is_guarded(self.generic, result);
        self.seeds.push(Seed { fold, next, inputs });
        Ok(())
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
        let (ops, mapping) = self.recompute(builder, elements, indices)?;
        let mut inner = Reverse::new(self.callees, sources, &ops, &[])?;
        inner.seed(builder, sources, starts)?;
        inner.is_guarded = self.is_guarded;
        for Seed { fold, next, inputs } in &self.seeds {
            let value = match *fold {
                Fold::Once | Fold::Sum => look_up(&mapping, *next),
                Fold::Extreme(term, _) | Fold::Product(term) => look_up(&mapping, term),
            };
            let known = Vec::from_iter(inputs.iter().map(|&input| elements[input]));
            let mut gradient = Adjoint {
                value: share(builder, *fold, value, &known)?,
                guard: None,
            };
            if self.is_guarded && matches!(fold, Fold::Product(_)) {
                gradient = Adjoint {
                    value: known[0],
                    guard: None,
                }
                .passed(builder, gradient.value)?;
            }
            inner.add_guarded(builder, value, gradient)?;
        }
        inner.run(builder, &ops)?;
        let (gradients, replaced) = inner.finish(builder, sources)?;
        for &(value, input) in &self.stored {
            builder.replace_uses(
                look_up(&replaced, look_up(&mapping, value)),
                elements[input],
            )?;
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
        let start = |&tensor: &Value<'f>| match self.sums_widely(tensor) {
            true => zeros(
                builder,
                builder.element_type(Element::F32),
                &builder.dimensions(tensor)?,
            ),
            false => outer.take_or_zeros(builder, tensor),
        };
        let mut totals = gathered.iter().map(start).collect::<Result<Vec<_>>>()?;
        let (ranges, mut innermost) = (
            Vec::from_iter(self.statement.extents.iter().map(|&extent| (0, extent))),
            None,
        );
        nest(
            builder,
            &ranges,
            &mut totals,
            &mut |inside, indices, totals| {
                let elements = self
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
            if self.sums_widely(tensor) {
                let narrow = |inside: &Builder<'f>, pair: &[Value<'f>]| {
                    cast(inside, ScalarOp::TruncF, pair[1], pair[0].type_ref())
                };
                total = mapped(builder, &[tensor, total], narrow)?;
            }
            outer.add(builder, tensor, total)?;
        }
        Ok(())
    }

    /// Whether the gradient of a gathered `tensor` is summed in `f32`. A narrow sum stops growing after some hundred terms.
    /// The rules of loops, branches and calls keep a gradient's type, so the body must only read elements, outside those.
    /// In a loop, a wide copy of the whole tensor would cost too much for each round.
    fn sums_widely(&self, tensor: Value<'f>) -> bool {
        let body = self.generic.body;
        let is_plain = |op: &Op<'f>| {
            op.name() == "tensor.dim" || op.name() == "tensor.extract" && op.block() == Some(body)
        };
        tensor
            .type_ref()
            .element_type()
            .float_bits()
            .is_some_and(|bits| bits < 32)
            && !is_in_loop(self.generic.op)
            && body
                .walk()
                .filter(|op| op.operands().contains(&tensor))
                .all(|op| is_plain(&op))
    }
}

/// The gradient of one `term` of a fold, from the elements of the tensors that [`Pass::seed`] has made.
fn share<'f>(
    builder: &Builder<'f>,
    fold: Fold<'f>,
    term: Value<'f>,
    known: &[Value<'f>],
) -> Result<Value<'f>> {
    let constant = |value| number(builder, value, term.type_ref());
    let when = |value, wanted, then, otherwise| {
        builder.apply(
            Select,
            &[
                builder.compare_floats(Oeq, value, constant(wanted)?)?,
                then,
                otherwise,
            ],
        )
    };
    match (fold, known) {
        (Fold::Extreme(_, attains), &[each, extreme]) => builder.apply(
            Select,
            &[
                builder.compare_floats(attains, term, extreme)?,
                each,
                constant(0.0)?,
            ],
        ),
        (Fold::Product(_), &[cotangent, product, nonzero, zero_count, zero_sum]) => {
            // The other zero is a zero that still has a derivative.
            let other_zero = when(
                zero_count,
                2.0,
                builder.apply(SubF, &[zero_sum, term])?,
                constant(0.0)?,
            )?;
            let of_zero = builder.apply(
                MulF,
                &[nonzero, when(zero_count, 1.0, constant(1.0)?, other_zero)?],
            )?;
            let others = when(term, 0.0, of_zero, builder.apply(DivF, &[product, term])?)?;
            builder.apply(MulF, &[cotangent, others])
        }
        _ => Ok(known[0]),
    }
}
