//! A list of Rust and stock passes.

use super::{IntoPass, Pass};
use crate::{Module, Result};

/// One pass of a pipeline.
#[derive(Clone, Debug)]
pub enum Step {
    /// A pass that is written in Rust.
    Rust(Pass),
    /// Stock passes in MLIR's pipeline syntax, such as `cse` or `func.func(canonicalize{top-down})`.
    Stock(String),
}

/// Passes in order. The IR is verified before the first and after each.
#[derive(Clone, Debug)]
pub struct Pipeline {
    steps: Vec<Step>,
    threads: bool,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::new()
    }
}

impl Pipeline {
    /// A pipeline with no passes.
    pub fn new() -> Self {
        Self {
            steps: Vec::new(),
            threads: true,
        }
    }

    /// Adds a pass or a rule set.
    #[must_use]
    pub fn pass(mut self, pass: impl IntoPass) -> Self {
        self.steps.push(Step::Rust(pass.into_pass()));
        self
    }

    /// Adds stock passes.
    #[must_use]
    pub fn stock(mut self, passes: &str) -> Self {
        self.steps.push(Step::Stock(passes.to_owned()));
        self
    }

    /// Says whether passes may run on several functions at once, as they do by default.
    #[must_use]
    pub fn threads(self, threads: bool) -> Self {
        Self { threads, ..self }
    }

    /// Its passes.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Runs the passes.
    ///
    /// # Errors
    ///
    /// If the module does not verify, or a pass fails or panics. The error names the pass.
    pub fn run(&self, module: &mut Module) -> Result<()> {
        module.verify()?;
        self.steps
            .iter()
            .try_for_each(|step| self.run_step(step, module))
    }

    /// Runs one pass on a module that verifies.
    pub(crate) fn run_step(&self, step: &Step, module: &mut Module) -> Result<()> {
        match step {
            Step::Rust(pass) => pass.run_verified(module, self.threads),
            Step::Stock(passes) => module
                .run_passes(passes)
                .map_err(|error| error.prefixed(&format!("`{passes}` failed"))),
        }
    }
}
