//! Decides one change: with the solver, and then on compiled code.

use crate::claim::{Change, Claim};
use crate::counterexample::Counterexample;
use crate::execute::may_round_otherwise;
use crate::replay::{Replay, solve};
use crate::solver::{Answer, Floats, Solver};
use opsmith_builder::Result;
use std::time::Duration;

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
    let model = match solve(solver, claim, limit)? {
        Answer::Never => return Ok(Finding::Holds(claim.floats)),
        Answer::When(values) => Some(values),
        Answer::TimedOut => None,
    };
    if claim.floats == Floats::Ieee && change.before.has_any(may_round_otherwise) {
        return decide(
            solver,
            change,
            &Claim::new(claim.logic, change, Floats::Real)?,
            limit,
        );
    }
    let replay = match Replay::new(change, claim) {
        Ok(replay) => replay,
        Err(_) if model.is_none() => return Ok(Finding::TimedOut),
        Err(error) => {
            return Err(error.prefixed("the solver has a counterexample, which cannot be run"));
        }
    };
    Ok(match replay.refute(solver, model.as_deref())? {
        Some(counterexample) => Finding::Fails(counterexample),
        None if model.is_none() => Finding::TimedOut,
        None => Finding::Unknown(
            "the solver has a counterexample, which does not replay on compiled code".into(),
        ),
    })
}
