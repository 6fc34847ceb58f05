//! Asks z3, which runs as a process of its own.

mod reals;
mod text;

use easy_smt::{Context, ContextBuilder, SExpr};
use opsmith_builder::model::Constant;
use opsmith_builder::model::logic::{Sort, Term};
use opsmith_builder::{Error, ErrorKind, Result};
use std::ffi::OsString;
use std::io;
use std::time::Duration;
use text::Query;

/// The variable that names the solver's program.
const PROGRAM: &str = "OPSMITH_Z3";

/// A session keeps the text of its queries, so it starts anew after this many bytes of them.
const MOST_BYTES: usize = 32 << 20;

/// Whether a condition can hold.
#[derive(PartialEq)]
pub enum Answer {
    Never,
    /// With a value for each term that was asked for.
    When(Vec<Constant>),
    TimedOut,
}

/// What floats stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floats {
    Ieee,
    Real,
    /// Real numbers, but only ops whose fast-math flags let them round in another way are known to compute on them.
    Relaxed,
}

pub struct Solver {
    session: Context,
    sent: usize,
}

impl Solver {
    pub fn start() -> Result<Self> {
        let program = std::env::var_os(PROGRAM).unwrap_or_else(|| OsString::from("z3"));
        let session = ContextBuilder::new()
            .solver(&program)
            .solver_args(["-smt2", "-in", "-v:0", "-memory:4096"])
            .build();
        let session = session.map_err(|error| {
            let message = format!(
                "cannot start the solver `{}`: {error}; install z3 with `apt-get install z3`, `brew install z3` or `pip install z3-solver`, or set {PROGRAM} to its path",
                program.display()
            );
            Error::new(ErrorKind::Io, message).with_source(error)
        })?;
        Ok(Self { session, sent: 0 })
    }

    /// Whether `condition` can hold, and for which values of `wanted`. Those are variables, or floats made of one.
    pub fn check(
        &mut self,
        condition: Term,
        wanted: &[Term],
        floats: Floats,
        limit: Duration,
    ) -> Result<Answer> {
        if condition.as_truth() == Some(false) {
            return Ok(Answer::Never);
        }
        let query = Query::new(condition, wanted, floats);
        let answer = self.ask(&query, wanted, floats, limit);
        self.sent += query.assertion.len();
        // A solver that runs out of memory ends.
        if answer.is_err() || self.sent > MOST_BYTES {
            *self = Self::start()?;
        }
        answer.map_err(|error| {
            Error::new(
                ErrorKind::Unsupported,
                format!("the solver failed: {error}"),
            )
        })
    }

    /// Whether it is certain that `condition` cannot hold.
    pub fn rules_out(&mut self, condition: Term, floats: Floats, limit: Duration) -> Result<bool> {
        Ok(self.check(condition, &[], floats, limit)? == Answer::Never)
    }

    fn ask(
        &mut self,
        query: &Query,
        wanted: &[Term],
        floats: Floats,
        limit: Duration,
    ) -> io::Result<Answer> {
        self.session.push()?;
        for command in query.declarations.iter().chain([&query.assertion]) {
            self.expect(command, &["success"])?;
        }
        let milliseconds = limit.as_millis().clamp(1, u32::MAX.into());
        let check = format!(
            "(check-sat-using (try-for {} {milliseconds}))",
            query.tactic
        );
        let answer = match self.expect(&check, &["unsat", "sat", "unknown"])? {
            0 => Answer::Never,
            1 => {
                let names = wanted
                    .iter()
                    .map(|&term| self.session.atom(text::input_name(term, floats)))
                    .collect();
                let values = self.session.get_value(names)?;
                Answer::When(
                    values
                        .into_iter()
                        .zip(wanted)
                        .map(|((_, value), term)| self.number(value, term.sort(), floats))
                        .collect(),
                )
            }
            _ => Answer::TimedOut,
        };
        self.session.pop()?;
        Ok(answer)
    }

    /// Sends `command`, and gives the position of its reply among `replies`.
    fn expect(&mut self, command: &str, replies: &[&str]) -> io::Result<usize> {
        self.session.raw_send(self.session.atom(command))?;
        let reply = self.session.raw_recv()?;
        let position = replies
            .iter()
            .position(|&it| Some(it) == self.session.get_atom(reply));
        position.ok_or_else(|| io::Error::other(self.session.display(reply).to_string()))
    }

    /// An IEEE float comes as its bits. A real number that is no fraction comes as 1, and may then not replay.
    fn number(&self, value: SExpr, sort: Sort, floats: Floats) -> Constant {
        match sort {
            Sort::Truth => Constant::Integer((value == self.session.true_()).into()),
            Sort::Float(_) if floats != Floats::Ieee => {
                Constant::Float(self.session.get_f64(value).unwrap_or(1.0))
            }
            _ => Constant::Integer(self.session.get_u128(value).unwrap_or(0) as i128),
        }
    }
}
