//! Decides one change: with the solver, and then on compiled code.

use crate::claim::{Change, Claim};
use crate::counterexample::Counterexample;
use crate::replay::{Replay, solve};
use crate::solver::{Answer, Floats, Solver};
use opsmith_builder::Result;
use opsmith_builder::model::Constant;
use std::time::{Duration, Instant};

pub enum Finding {
    Holds(Floats),
    Fails(Counterexample),
    TimedOut,
    Unknown(String),
}

pub fn settle(solver: &mut Solver, change: &Change, claim: &Claim, limit: Duration) -> Finding {
    decide(solver, change, claim, limit)
        .unwrap_or_else(|error| Finding::Unknown(error.message().to_owned()))
}

fn decide(solver: &mut Solver, change: &Change, claim: &Claim, limit: Duration) -> Result<Finding> {
    let deadline = Instant::now() + limit;
    let may_relax = claim.floats == Floats::Ieee && claim.may_round_otherwise();
    let answer = solve(solver, claim, if may_relax { limit / 4 } else { limit })?;
    let finding = match answer {
        Answer::Never => Finding::Holds(claim.floats),
        _ if may_relax => decide_relaxed(solver, change, claim, deadline)?,
        Answer::When(values) => replay(solver, change, claim, Some(&values))?,
        Answer::TimedOut => replay(solver, change, claim, None)?,
    };
    Ok(match (finding, claim.new_licence()) {
        (Finding::Holds(_), Some(reason)) => Finding::Unknown(reason),
        (finding, _) => finding,
    })
}

/// Decides a change whose ops may round in another way. `strict` is its claim for IEEE's floats.
fn decide_relaxed(
    solver: &mut Solver,
    change: &Change,
    strict: &Claim,
    deadline: Instant,
) -> Result<Finding> {
    let time_left = || deadline.saturating_duration_since(Instant::now());
    let relaxed = Claim::new(strict.logic, change, Floats::Relaxed)?;
    let doubt = match solve(solver, &relaxed, time_left())? {
        Answer::Never => {
            match solver.check(strict.loses_special_value(), &[], Floats::Ieee, time_left())? {
                Answer::Never => return Ok(Finding::Holds(Floats::Relaxed)),
                Answer::TimedOut => return Ok(Finding::TimedOut),
                Answer::When(_) => {
                    "it changes a NaN, an infinity or the sign of a zero, which takes `nnan`, `ninf` or `nsz`"
                }
            }
        }
        _ => match decide(
            solver,
            change,
            &Claim::new(strict.logic, change, Floats::Real)?,
            time_left(),
        )? {
            Finding::Holds(_) => "it also changes an op whose fast-math flags do not allow that",
            finding => return Ok(finding),
        },
    };
    Ok(Finding::Unknown(format!(
        "it holds for real numbers, but {doubt}"
    )))
}

/// Looks for a counterexample on compiled code. There is no `model` if the solver ran out of time.
fn replay(
    solver: &mut Solver,
    change: &Change,
    claim: &Claim,
    model: Option<&[Constant]>,
) -> Result<Finding> {
    let replay = match Replay::new(change, claim) {
        Ok(replay) => replay,
        Err(_) if model.is_none() => return Ok(Finding::TimedOut),
        Err(error) => {
            return Err(error.prefixed("the solver has a counterexample, which cannot be run"));
        }
    };
    Ok(match replay.refute(solver, model)? {
        Some(counterexample) => Finding::Fails(counterexample),
        None if model.is_none() => Finding::TimedOut,
        None => Finding::Unknown(
            "the solver has a counterexample, which does not replay on compiled code".into(),
        ),
    })
}
