//! Running a rule on samples cannot show that it is right. This crate runs it on small functions, and asks a solver
//! whether any input tells one from what the rule makes of it. Depend on `opsmith`, which re-exports it.

mod campaign;
mod claim;
mod corners;
mod counterexample;
mod execute;
mod passes;
mod proof;
mod replay;
mod search;
mod settle;
mod solver;
#[cfg(test)]
mod tests;

pub use counterexample::Counterexample;
pub use passes::PassProver;
pub use proof::{Coverage, Proof, Verdict};

use opsmith_builder::ir::Verified;
use opsmith_builder::pass::Pipeline;
use opsmith_builder::rewrite::RuleSet;
use opsmith_builder::{Error, ErrorKind, Module, Result};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::sync::Arc;
use std::time::Duration;

/// No limit is longer, so that a deadline can always be stated.
const LONGEST: Duration = Duration::from_secs(1 << 24);

/// Proves rules and passes with z3, which must be installed.
#[derive(Clone, Debug)]
pub struct Prover {
    time_limit: Duration,
    extra_time: Duration,
}

impl Default for Prover {
    fn default() -> Self {
        Self::new()
    }
}

impl Prover {
    /// A prover that gives each rule 30 seconds, and one more for constants that are no corners.
    pub fn new() -> Self {
        Self {
            time_limit: Duration::from_secs(30),
            extra_time: Duration::from_secs(1),
        }
    }

    /// Sets the time after which a rule, or a pass on one function, is unknown.
    #[must_use]
    pub fn time_limit(self, limit: Duration) -> Self {
        Self {
            time_limit: limit.min(LONGEST),
            ..self
        }
    }

    /// Sets how long a rule that holds at the corners is tried on other constants.
    #[must_use]
    pub fn extra_time(self, time: Duration) -> Self {
        Self {
            extra_time: time.min(LONGEST),
            ..self
        }
    }

    /// Proves or refutes each of `rules`, several at once. The proofs are in their order.
    ///
    /// # Errors
    ///
    /// If the solver cannot be started. The error says how to get it.
    pub fn prove(&self, rules: &RuleSet) -> Result<Vec<Proof>> {
        self.prove_sets(std::slice::from_ref(rules), |_| {})
    }

    /// [`prove`](Self::prove), for several sets. A rule that they share is proved once. `on_proof` hears of each as it
    /// is done, with how many there are in all.
    ///
    /// # Errors
    ///
    /// As that.
    pub fn prove_sets(
        &self,
        sets: &[RuleSet],
        on_proof: impl Fn(usize) + Sync,
    ) -> Result<Vec<Proof>> {
        solver::Solver::start()?;
        let mut seen = FxHashSet::default();
        let rules = sets
            .iter()
            .flat_map(|set| (0..set.rules().len()).map(move |position| (set, position)));
        let rules = Vec::from_iter(
            rules.filter(|&(set, position)| seen.insert(Arc::as_ptr(&set.rules()[position]))),
        );
        let prove = |&(set, position): &(&RuleSet, usize)| {
            campaign::prove(self, set, position).inspect(|_| on_proof(rules.len()))
        };
        rules.par_iter().with_max_len(1).map(prove).collect()
    }

    /// Runs `pipeline` on a copy of `module`, proves that each pass keeps the meaning of each public function, and gives that copy.
    ///
    /// # Errors
    ///
    /// If a pass fails, is refuted or is unknown, or the solver cannot be started.
    pub fn run<'c>(&self, pipeline: &Pipeline, module: &Module<'c>) -> Result<Module<'c>> {
        let mut prover = self.start()?;
        let result = Verified::new(module.clone())?.run(pipeline, &mut prover)?;
        match prover.unknown.into_iter().next() {
            Some(line) => Err(Error::new(ErrorKind::Unsupported, line)),
            None => Ok(result.into_inner()),
        }
    }

    /// What watches a pipeline.
    #[doc(hidden)]
    pub fn start<'c>(&self) -> Result<PassProver<'c>> {
        PassProver::new(self.time_limit)
    }
}

/// Proves each of `rules`, as a test does.
///
/// # Panics
///
/// If any is refuted or unknown, or the solver cannot be started. The message has each counterexample and reason.
#[track_caller]
pub fn assert_proved(rules: RuleSet) {
    let problems = match Prover::new().prove(&rules) {
        Ok(proofs) => proofs
            .iter()
            .filter(|it| !it.is_proved())
            .map(|it| format!("\n{it}"))
            .collect(),
        Err(error) => format!("\n{error}"),
    };
    assert!(
        problems.is_empty(),
        "`{}` is not proved:{problems}",
        rules.name()
    );
}
