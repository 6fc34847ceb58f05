//! The gradient of an extreme needs the number of its ties, and that of a product what its zeros are. One more generic
//! folds all that the outputs of an op need.

use super::body::Body;
use super::values::{look_up, number};
use crate::stock::structured::{Access, elementwise};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::ScalarOp::{AddF, MulF, Select};
use opsmith_builder::model::plan::FloatPredicate::{self, Oeq};
use opsmith_builder::{Builder, Result, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Tally {
    /// How many terms attain the result.
    Ties(FloatPredicate),
    /// The product of the terms that are not zero.
    Nonzero,
    /// How many are zero.
    ZeroCount,
    /// The sum of those, which is a zero that has a derivative.
    ZeroSum,
}

/// One tally of the terms of one output.
pub struct Wanted<'f> {
    pub tally: Tally,
    pub output: usize,
    pub term: Value<'f>,
    /// What it holds before the first point.
    pub start: Value<'f>,
}

impl Tally {
    /// What `term` adds to it, or multiplies it by, as the type `of`.
    fn part<'f>(
        self,
        builder: &Builder<'f>,
        [term, result]: [Value<'f>; 2],
        of: TypeRef<'f>,
    ) -> Result<Value<'f>> {
        let (zero, one) = (number(builder, 0.0, of)?, number(builder, 1.0, of)?);
        let test = match self {
            Self::Ties(attains) => builder.compare_floats(attains, term, result)?,
            _ => builder.compare_floats(Oeq, term, zero)?,
        };
        let [then, otherwise] = match self {
            Self::Ties(_) | Self::ZeroCount => [one, zero],
            Self::Nonzero => [one, term],
            Self::ZeroSum => [term, zero],
        };
        builder.apply(Select, &[test, then, otherwise])
    }

    /// The tally of just the first value of a fold, written to `target`.
    pub fn of_start<'f>(
        self,
        builder: &Builder<'f>,
        [start, result]: [Value<'f>; 2],
        target: Value<'f>,
    ) -> Result<Value<'f>> {
        let part = |inside: &Builder<'f>, own: &[Value<'f>]| {
            self.part(inside, [own[0], own[1]], own[2].type_ref())
        };
        elementwise(builder, &[start, result], target, part)?.result()
    }
}

pub fn count<'f>(
    builder: &Builder<'f>,
    body: &Body<'_, 'f>,
    wanted: &[Wanted<'f>],
) -> Result<Vec<Value<'f>>> {
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let at = |each: &Wanted<'f>, value| Access {
        value,
        ..body.generic.outputs[each.output].clone()
    };
    let mut statement = body.statement.clone();
    let result = |each| statement.input(at(each, body.results[each.output]));
    let results = Vec::from_iter(wanted.iter().map(result));
    let totals = Vec::from_iter(wanted.iter().map(|each| at(each, each.start)));
    statement.build_all(builder, &totals, |inside, elements, totals| {
        let (mapping, mut next) = (body.recompute(inside, elements, None)?.1, Vec::new());
        for ((each, &result), &total) in wanted.iter().zip(&results).zip(totals) {
            let pair = [look_up(&mapping, each.term), elements[result]];
            let part = each.tally.part(inside, pair, total.type_ref())?;
            let combine = if each.tally == Tally::Nonzero {
                MulF
            } else {
                AddF
            };
            next.push(inside.apply(combine, &[total, part])?);
        }
        Ok(next)
    })
}
