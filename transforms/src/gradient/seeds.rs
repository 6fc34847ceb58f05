//! What each point of a generic needs to know of a fold, to get its part of the cotangent.

use super::body::Body;
use super::folds::Fold;
use super::reverse::Reverse;
use super::tallies::{self, Tally, Wanted};
use super::values::{is_float, mapped, number, refuse, zeros};
use crate::stock::ops::cast;
use crate::stock::shapes::empty;
use crate::stock::structured::Access;
use opsmith_builder::model::Element;
use opsmith_builder::model::ScalarOp::{DivF, ExtF, MaximumF, MulF, Select, SubF, TruncF};
use opsmith_builder::model::plan::FloatPredicate::Oeq;
use opsmith_builder::{Builder, Result, Value};

/// An output that has a cotangent, its fold, and that cotangent.
pub type Given<'f> = (usize, Fold<'f>, Value<'f>);

/// Where the gradient of an output enters the body.
pub struct Seed<'f> {
    pub fold: Fold<'f>,
    pub next: Value<'f>,
    /// The inputs that [`share`] takes.
    pub inputs: Vec<usize>,
}

/// Adds to the inputs of `body` what each point needs to know of each output, and gives the first values their gradients.
pub fn seeds<'f>(
    outer: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    body: &mut Body<'_, 'f>,
    given: &[Given<'f>],
) -> Result<Vec<Seed<'f>>> {
    let mut wanted = Vec::new();
    for &(output, fold, _) in given {
        if !is_float(body.yields[output].type_ref()) {
            return refuse(
                body.generic.op,
                "it has a result that is complex, or has no rank",
            );
        }
        wanted.extend(tallies_of(outer, builder, body, output, fold)?);
    }
    let (mut counted, mut seeds) = (
        tallies::count(builder, body, &wanted)?.into_iter(),
        Vec::new(),
    );
    for &(output, fold, cotangent) in given {
        let (written, result) = (&body.generic.outputs[output], body.results[output]);
        let tensors = match fold {
            Fold::Once | Fold::Sum => vec![cotangent],
            Fold::Extreme(..) => {
                let pair = Vec::from_iter([cotangent].into_iter().chain(counted.next()));
                vec![mapped(builder, &pair, among_ties)?, result]
            }
            Fold::Product(_) => [cotangent, result]
                .into_iter()
                .chain(counted.by_ref().take(3))
                .collect(),
        };
        if outer.is_active(written.value) && !matches!(fold, Fold::Once) {
            let all = [&[written.value], &tensors[..]].concat();
            let own = match fold {
                Fold::Sum => cotangent,
                _ => mapped(builder, &all, |inside, all| {
                    share(inside, fold, all[0], &all[1..])
                })?,
            };
            outer.add(builder, written.value, own)?;
        }
        let input = |value| {
            body.statement.input(Access {
                value,
                ..written.clone()
            })
        };
        let inputs = tensors.into_iter().map(input).collect();
        seeds.push(Seed {
            fold,
            next: body.yields[output],
            inputs,
        });
    }
    Ok(seeds)
}

fn tallies_of<'f>(
    outer: &Reverse<'_, 'f>,
    builder: &Builder<'f>,
    body: &Body<'_, 'f>,
    output: usize,
    fold: Fold<'f>,
) -> Result<Vec<Wanted<'f>>> {
    let (term, tallies) = match fold {
        Fold::Once | Fold::Sum => return Ok(Vec::new()),
        Fold::Extreme(term, attains) => (term, vec![Tally::Ties(attains)]),
        // A term of zero cannot be divided out, so the others are multiplied apart.
        Fold::Product(term) => (term, vec![Tally::Nonzero, Tally::ZeroCount, Tally::ZeroSum]),
    };
    let (first, result) = (body.generic.outputs[output].value, body.results[output]);
    let (is_extreme, sizes) = (
        matches!(fold, Fold::Extreme(..)),
        builder.dimensions(result)?,
    );
    // A narrow float cannot count far.
    let of = match term.type_ref() {
        own if is_extreme && own.float_bits() < Some(32) => builder.element_type(Element::F32),
        own => own,
    };
    let wanted = |tally: Tally| {
        // The first value is among the ties only if it gets a gradient.
        let start = match is_extreme && !outer.is_active(first) {
            true => zeros(builder, of, &sizes)?,
            false => tally.of_start(builder, [first, result], empty(builder, of, &sizes)?)?,
        };
        Ok(Wanted {
            tally,
            output,
            term,
            start,
        })
    };
    tallies.into_iter().map(wanted).collect()
}

/// A cotangent, divided by a number of ties.
fn among_ties<'f>(builder: &Builder<'f>, pair: &[Value<'f>]) -> Result<Value<'f>> {
    let [own, wide] = [0, 1].map(|it| pair[it].type_ref());
    let ties = builder.apply(MaximumF, &[pair[1], number(builder, 1.0, wide)?])?;
    let each = builder.apply(DivF, &[cast(builder, ExtF, pair[0], wide)?, ties])?;
    cast(builder, TruncF, each, own)
}

/// The gradient of one `term` of a fold, from the elements of the tensors that [`seeds`] has made.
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
