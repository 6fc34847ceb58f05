//! A solver knows nothing of functions such as `exp`, so its inputs count only once compiled code has shown the difference.

use crate::claim::{Change, Claim, Lemmas};
use crate::corners;
use crate::counterexample::{Counterexample, Input};
use crate::execute::{Array, Reason};
use crate::solver::{Answer, Floats, Solver};
use fastrand::Rng;
use opsmith_builder::half::{bf16, f16};
use opsmith_builder::model::logic::{Operator, Sort, Term};
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::num_complex::Complex64;
use opsmith_builder::{Module, Result};
use opsmith_check::values::{Data, Number, from_output};
use opsmith_codegen::{Output, Program};
use rustc_hash::FxHashSet;
use std::time::{Duration, Instant};

/// How many more inputs are run if those of the solver show nothing, and how many differences it is asked to confirm.
const TRIALS: usize = 400;
const MOST_CONFIRMATIONS: usize = 12;

/// The time for all its queries, each of which has all inputs fixed.
const LIMIT: Duration = Duration::from_secs(10);

/// Real numbers differ only if floats differ by more than this share, which rounding does not explain.
const ROUNDING: f64 = 0.05;

pub struct Replay<'a, 'l> {
    claim: &'a Claim<'l>,
    function: &'a str,
    programs: [Program; 2],
    deadline: Instant,
}

/// The terms whose values make up the arguments: each part of each element, and whether a scalar is poison.
pub fn unknowns<'l>(claim: &Claim<'l>) -> Vec<Term<'l>> {
    let elements = claim.arguments.iter().flat_map(|it| it.elements.iter());
    elements
        .flat_map(|it| {
            it.parts()
                .chain(Some(it.poison).filter(|it| it.as_truth().is_none()))
        })
        .collect()
}

impl<'a, 'l> Replay<'a, 'l> {
    pub fn new(change: &'a Change, claim: &'a Claim<'l>) -> Result<Self> {
        let compile =
            |module: &Module| opsmith_check::compile_plainly(module.clone(), change.function);
        Ok(Self {
            claim,
            function: change.function,
            programs: [compile(&change.before)?, compile(&change.after)?],
            deadline: Instant::now() + LIMIT,
        })
    }

    /// Tries the solver's values of the [`unknowns`], if it has any, and then corners.
    pub fn refute(
        &self,
        solver: &mut Solver,
        model: Option<&[Constant]>,
    ) -> Result<Option<Counterexample>> {
        let (mut source, mut confirmations) = (Rng::with_seed(0), 0);
        let drawn = (0..TRIALS).map(|trial| (self.drawn(&mut source, trial), false));
        for (values, is_solved) in model.map(|it| (it.to_vec(), true)).into_iter().chain(drawn) {
            let inputs = self.inputs(&values);
            let Ok(before) = self.run(0, &inputs) else {
                continue;
            };
            let after = self.run(1, &inputs);
            let changes = after
                .as_ref()
                .map_or(Vec::new(), |after| self.changes(&before, after));
            if !is_solved && after.is_ok() && changes.is_empty() {
                continue;
            }
            if let Some(difference) =
                self.confirm(solver, &inputs, &before, after.as_deref().ok(), &changes)?
            {
                return Ok(Some(Counterexample {
                    module: String::new(),
                    inputs,
                    difference,
                }));
            }
            confirmations += 1;
            if confirmations == MOST_CONFIRMATIONS || Instant::now() > self.deadline {
                break;
            }
        }
        Ok(None)
    }

    /// Every other trial has only ordinary numbers, since one NaN hides all else in a sum.
    fn drawn(&self, source: &mut Rng, trial: usize) -> Vec<Constant> {
        let is_ordinary = trial % 2 == 1 || self.claim.floats != Floats::Ieee;
        let draw = |term: Term| match term.sort() {
            Sort::Truth => Constant::Integer(0),
            Sort::Float(_) if is_ordinary => Constant::Float(source.f64() * 6.0 - 3.0),
            Sort::Bits(_) if is_ordinary => {
                Constant::Integer(source.i128(..) >> source.u32(..i128::BITS))
            }
            sort => source
                .choice(corners::of(sort, &[]).first)
                .unwrap_or(Constant::Integer(0)),
        };
        unknowns(self.claim).into_iter().map(draw).collect()
    }

    fn inputs(&self, values: &[Constant]) -> Vec<Input> {
        let mut values = values.iter().copied();
        let mut next = || values.next().unwrap_or(Constant::Integer(0));
        let parameters = self.programs[0]
            .signatures()
            .filter(|it| it.name == self.function)
            .flat_map(|it| &it.arguments);
        let input = |(array, element): (&Array, Element)| {
            let mut input = Input {
                element,
                shape: array.shape.clone(),
                numbers: Vec::new(),
                is_poison: false,
            };
            for scalar in array.elements.iter() {
                input.numbers.push(match (scalar.value.sort(), next()) {
                    (Sort::Float(format), real) => {
                        let imaginary = scalar.imaginary.map_or(0.0, |_| float(next(), format));
                        Number::Float(Complex64::new(float(real, format), imaginary))
                    }
                    (sort, Constant::Integer(bits)) => {
                        Number::Integer(corners::wrapped(bits, sort.bits()) as i64)
                    }
                    (_, Constant::Float(value)) => Number::Integer(value as i64),
                });
                input.is_poison |=
                    scalar.poison.as_truth().is_none() && next() == Constant::Integer(1);
            }
            input
        };
        self.claim
            .arguments
            .iter()
            .zip(parameters.map(|it| it.r#type.element))
            .map(input)
            .collect()
    }

    fn run(&self, side: usize, inputs: &[Input]) -> Result<Vec<Data>> {
        let mut arrays = inputs.iter().map(Input::data).collect::<Result<Vec<_>>>()?;
        let arguments = Vec::from_iter(arrays.iter_mut().map(|it| it.argument()));
        let results: Vec<Output> = self.programs[side].call(self.function, arguments)?;
        results.into_iter().map(from_output).collect()
    }

    /// Each result and element that differs.
    fn changes(&self, before: &[Data], after: &[Data]) -> Vec<(usize, usize)> {
        let agree = |a: f64, b: f64| match self.claim.floats {
            Floats::Ieee => a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan(),
            Floats::Real | Floats::Relaxed => {
                !a.is_finite()
                    || b.is_finite()
                        && (a - b).abs() <= ROUNDING * a.abs().max(b.abs()).max(ROUNDING)
            }
        };
        let differs = |pair| match pair {
            (Number::Float(a), Number::Float(b)) => !(agree(a.re, b.re) && agree(a.im, b.im)),
            (a, b) => a != b,
        };
        let mut changes = Vec::new();
        for (result, (old, new)) in before.iter().zip(after).enumerate() {
            match old.sizes() == new.sizes() {
                true => changes.extend(
                    old.numbers()
                        .zip(new.numbers())
                        .enumerate()
                        .filter(|it| differs(it.1))
                        .map(|it| (result, it.0)),
                ),
                false => changes.push((result, 0)),
            }
        }
        changes
    }

    /// That the arguments are `inputs`.
    fn pins(&self, inputs: &[Input]) -> Term<'l> {
        let (logic, mut pins) = (self.claim.logic, Vec::new());
        for (array, input) in self.claim.arguments.iter().zip(inputs) {
            for (scalar, &number) in array.elements.iter().zip(&input.numbers) {
                pins.push(scalar.poison.same(logic.truth(input.is_poison)));
                match number {
                    Number::Integer(whole) => pins.push(scalar.value.is(whole.into())),
                    Number::Float(float) => pins.extend(
                        scalar
                            .parts()
                            .zip([float.re, float.im])
                            .map(|(part, value)| self.pin(part, value)),
                    ),
                }
            }
        }
        logic.all(pins)
    }

    fn pin(&self, part: Term<'l>, value: f64) -> Term<'l> {
        match (part.sort(), part.under(Operator::FromBits)) {
            (Sort::Float(format), _) if self.claim.floats != Floats::Ieee => {
                part.same(self.claim.logic.float(value, format))
            }
            (Sort::Float(format), Some(bits)) => bits.is(bits_of(value, format).into()),
            _ => self.claim.logic.truth(false),
        }
    }

    /// What is wrong on `inputs`, if the solver agrees that they are fair, whatever the unknown functions are.
    fn confirm(
        &self,
        solver: &mut Solver,
        inputs: &[Input],
        before: &[Data],
        after: Option<&[Data]>,
        changes: &[(usize, usize)],
    ) -> Result<Option<String>> {
        let changes = FxHashSet::from_iter(changes);
        let (claim, pins) = (self.claim, self.pins(inputs));
        let mut is_sure =
            |condition: Term<'l>| match self.deadline.checked_duration_since(Instant::now()) {
                Some(left) if condition.as_truth() != Some(false) => {
                    solver.rules_out(pins & !condition, claim.floats, left)
                }
                _ => Ok(false),
            };
        if !is_sure(claim.is_valid & !claim.is_free())? {
            return Ok(None);
        } else if is_sure(claim.fails)? {
            let why = blame(&claim.after.faults, claim.fails, &mut is_sure)?;
            return Ok(Some(format!("it is defined before, but not after{why}")));
        }
        let (is_worse, poisoned) = (
            is_sure(claim.is_worse())?,
            inputs.iter().position(|it| it.is_poison),
        );
        let elements = claim
            .comparisons
            .iter()
            .enumerate()
            .flat_map(|(result, all)| {
                all.iter()
                    .enumerate()
                    .map(move |(at, it)| ((result, at), it))
            });
        for (place @ (result, at), element) in elements.filter(|it| {
            is_worse && it.1.is_poison.as_truth() != Some(false) || changes.contains(&it.0)
        }) {
            let Some(after) = after.filter(|_| element.was_poison.as_truth() != Some(true)) else {
                continue;
            };
            if before[result].sizes() != after[result].sizes() {
                return Ok(Some(format!(
                    "result {result} has the shape {:?} before, and {:?} after",
                    before[result].sizes(),
                    after[result].sizes()
                )));
            }
            let [(index, old), (_, new)] =
                [before, after].map(|all| all[result].show(at).unwrap_or_default());
            let name = if index.is_empty() {
                format!("result {result}")
            } else {
                format!("result {result} at {index:?}")
            };
            if is_worse && is_sure(!element.was_poison & element.is_poison)? {
                let mut why = blame(&claim.after.poisons, element.is_poison, &mut is_sure)?;
                why.extend(
                    poisoned
                        .filter(|_| why.is_empty())
                        .map(|it| format!(": the poison of argument {it} now reaches it")),
                );
                return Ok(Some(format!(
                    "{name} is {old} before, and poison after{why}"
                )));
            } else if changes.contains(&place)
                && is_sure(!element.was_poison)?
                && !is_sure(!element.differs)?
            {
                return Ok(Some(format!("{name} is {old} before, and {new} after")));
            }
        }
        let may_fail = after.is_none() && !is_sure(!claim.fails)?;
        Ok(may_fail.then(|| "it is defined before, but fails after".into()))
    }
}

/// The first of `reasons` that holds and is a part of `effect`, as the end of a sentence.
fn blame<'l>(
    reasons: &[Reason<'l>],
    effect: Term<'l>,
    is_sure: &mut impl FnMut(Term<'l>) -> Result<bool>,
) -> Result<String> {
    let parts = effect.parts(|_| true);
    for (reason, holds) in reasons.iter().filter(|it| parts.contains(&it.1)) {
        if is_sure(*holds)? {
            return Ok(format!(": {reason}"));
        }
    }
    Ok(String::new())
}

/// The float of `format` that has these bits, or is nearest to this number.
fn float(value: Constant, format: Element) -> f64 {
    let bits = match value {
        Constant::Integer(bits) => bits as u64,
        Constant::Float(value) => bits_of(value, format),
    };
    match format {
        Element::F16 => f16::from_bits(bits as u16).into(),
        Element::BF16 => bf16::from_bits(bits as u16).into(),
        Element::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn bits_of(value: f64, format: Element) -> u64 {
    match format {
        Element::F16 => f16::from_f64(value).to_bits().into(),
        Element::BF16 => bf16::from_f64(value).to_bits().into(),
        Element::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Values of the [`unknowns`] that break `claim`. It prefers those that `run` can be given.
pub fn solve(solver: &mut Solver, claim: &Claim, limit: Duration) -> Result<Answer> {
    let (unknowns, broken) = (unknowns(claim), claim.is_broken(&Lemmas::default()));
    let deadline = Instant::now() + limit;
    let first = solver.check(broken, &unknowns, claim.floats, limit)?;
    let is_plain = !claim.logic.any(
        unknowns
            .iter()
            .copied()
            .filter(|it| it.sort() == Sort::Truth),
    );
    let is_firm = broken & !claim.is_free();
    for narrower in [is_firm & is_plain, is_firm]
        .into_iter()
        .filter(|&it| it != broken && matches!(first, Answer::When(_)))
    {
        let left = deadline.saturating_duration_since(Instant::now());
        if let found @ Answer::When(_) = solver.check(narrower, &unknowns, claim.floats, left)? {
            return Ok(found);
        }
    }
    Ok(first)
}
