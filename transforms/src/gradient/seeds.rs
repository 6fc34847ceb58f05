//! What each point of a generic needs to know of a fold, to get its part of the cotangent.

use super::body::Body;
use super::folds::Fold;
use super::reverse::Reverse;
use super::values::{is_float, look_up, mapped, number, refuse, zeros};
use crate::stock::ops::cast;
use crate::stock::structured::{Access, elementwise};
use opsmith_builder::model::Element;
use opsmith_builder::model::ScalarOp::{self, AddF, DivF, MaximumF, MulF, Select, SubF};
use opsmith_builder::model::plan::FloatPredicate::{self, Oeq};
use opsmith_builder::{Builder, Result, Value};

/// Where the gradient of an output enters the body.
pub struct Seed<'f> {
    pub fold: Fold<'f>,
    pub next: Value<'f>,
    /// The inputs that [`share`] takes.
    pub inputs: Vec<usize>,
}

impl<'f> Body<'_, 'f> {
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
        self.statement.build(builder, total, |inside, elements| {
            let value = look_up(&self.recompute(inside, elements, None)?.1, value);
            let pair = [
                elements[self.statement.inputs.len()],
                term(inside, value, elements)?,
            ];
            inside.apply(combine, &pair)
        })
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
    pub fn seed(
        &mut self,
        outer: &mut Reverse<'_, 'f>,
        builder: &Builder<'f>,
        output: usize,
        fold: Fold<'f>,
        cotangent: Value<'f>,
    ) -> Result<Seed<'f>> {
        let (written, next) = (&self.generic.outputs[output], self.yields[output]);
        let (start, result, of) = (written.value, self.results[output], next.type_ref());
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
        Ok(Seed { fold, next, inputs })
    }
}

/// The gradient of one `term` of a fold, from the elements of the tensors that [`Body::seed`] has made.
pub fn share<'f>(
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
