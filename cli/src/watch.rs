//! What the command line can do around each pass: time it, dump it, explain it and check it.

use crate::report::{plain, tell};
use crate::{arguments, npy};
use opsmith_builder::ir::{Diagnostic, IrPrinting, Severity, Verified};
use opsmith_builder::pass::{Observer, Pipeline, PipelineStep};
use opsmith_builder::rewrite::{Report, RuleSet};
use opsmith_builder::{Error, ErrorKind, Module, Op, Result};
use opsmith_check::Checker;
use opsmith_check::ValueCheck;
use opsmith_prove::{Counterexample, PassProver, Prover};
use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Watch {
    /// Verify the IR between stock passes. It is always verified around a Rust pass, and at the end
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(default_value = "true", value_parser = arguments::boolean, action = clap::ArgAction::Set)]
    verify_each: bool,
    /// Print the time of each pass, to standard error
    #[arg(long)]
    mlir_timing: bool,
    /// Write the input and the IR after each pass into this folder
    #[arg(long, value_name = "DIR")]
    dump_passes: Option<PathBuf>,
    /// Print how often each rule fired, to standard error
    #[arg(long)]
    rule_statistics: bool,
    /// Say of each rule why it applies, or does not, to the ops on this line of the input
    #[arg(long, value_name = "LINE")]
    explain_rules: Option<u32>,
    /// Run the public functions after each pass, and name the first pass and rule that changes a result
    #[arg(long)]
    check_values: bool,
    /// The seed of the inputs of --check-values
    #[arg(long, value_name = "N", default_value_t = 0, requires = "check_values")]
    check_seed: u64,
    /// How many ordinary inputs each function gets, beside those with edge values [default: 12]
    #[arg(long, value_name = "N", requires = "check_values")]
    check_trials: Option<NonZeroUsize>,
    /// The relative difference that floats may have [default: by the coarsest float type]
    #[arg(long, value_name = "X", requires = "check_values", value_parser = tolerance)]
    check_tolerance: Option<f64>,
    /// Prove with z3 that each pass keeps the meaning of the public functions, and name the first pass and rule that does not
    #[arg(long)]
    prove: bool,
    /// The seconds that --prove has for each pass and function [default: 30]
    #[arg(long, value_name = "SECONDS", requires = "prove", value_parser = crate::prove::seconds)]
    prove_time_limit: Option<Duration>,
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    match text.parse() {
        Ok(number) if (0.0..f64::INFINITY).contains(&number) => Ok(number),
        _ => Err("expected a number that is not negative"),
    }
}

impl Watch {
    /// Refuses what would silently do nothing with `pipeline`.
    pub fn check(&self, pipeline: &Pipeline) -> Result<(), &'static str> {
        let has_rules = pipeline.steps().iter().any(|step| step.rules().is_some());
        if self.explain_rules.is_some() && !has_rules {
            return Err("--explain-rules needs a rule set among the passes");
        } else if self.prove && pipeline.steps().is_empty() {
            return Err(
                "--prove needs a pass; to prove rules with no file, use the command `prove`",
            );
        }
        Ok(())
    }

    fn value_check(&self) -> ValueCheck {
        let mut check = ValueCheck::new().seed(self.check_seed);
        if let Some(trials) = self.check_trials {
            check = check.trials(trials.get());
        }
        if let Some(tolerance) = self.check_tolerance {
            check = check.tolerance(tolerance);
        }
        check
    }
}

/// Watches one run of a pipeline.
pub struct Watcher<'a, 'c> {
    options: &'a Watch,
    printing: IrPrinting,
    file: &'a str,
    /// How many modules have been dumped, those of earlier parts of the file included.
    dumped: &'a mut usize,
    checker: Option<Checker<'c>>,
    prover: Option<PassProver<'c>>,
    start: Instant,
    times: Vec<(Duration, String)>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a, 'c> Watcher<'a, 'c> {
    pub fn new(
        options: &'a Watch,
        printing: IrPrinting,
        file: &'a str,
        dumped: &'a mut usize,
    ) -> Self {
        Self {
            options,
            printing,
            file,
            dumped,
            checker: None,
            prover: None,
            start: Instant::now(),
            times: Vec::new(),
            diagnostics: Vec::new(),
        }
    }

    pub fn run(&mut self, pipeline: &Pipeline, module: Verified<'c>) -> Result<Verified<'c>> {
        self.dump("input", &module)?;
        if self.options.check_values {
            self.checker = Some(self.options.value_check().start(&module)?);
        }
        if self.options.prove {
            let limit = self.options.prove_time_limit;
            self.prover = Some(
                limit
                    .into_iter()
                    .fold(Prover::new(), Prover::time_limit)
                    .start()?,
            );
        }
        let outcome = module.run(pipeline, self);
        let total: Duration = self.times.iter().map(|(time, _)| time).sum();
        for (time, name) in self.times.iter().filter(|_| self.options.mlir_timing) {
            let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
            tell(&format!("{:.6} ({share:.1}%) {name}\n", time.as_secs_f64()));
        }
        let refutation = self
            .prover
            .as_ref()
            .and_then(|prover| prover.counterexample.as_ref());
        let refutation = refutation.map(Counterexample::arrays).transpose()?;
        let culprits = self.checker.iter().flat_map(|checker| &checker.culprits);
        for (position, input) in culprits.chain(refutation.iter().flatten()).enumerate() {
            let name = format!("argument-{position}.npy");
            self.save(&name, |stream| npy::save(input, stream))?;
        }
        outcome
    }

    fn dump(&mut self, name: &str, module: &Module) -> Result<()> {
        let name = format!("{:03}-{name}.mlir", self.dumped);
        *self.dumped += 1;
        self.save(&name, |stream| module.write(stream, self.printing.style))
    }

    /// Writes a file into the folder of `--dump-passes`, if there is one.
    fn save(
        &self,
        name: &str,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let Some(folder) = &self.options.dump_passes else {
            return Ok(());
        };
        let path = folder.join(name);
        let written = fs::create_dir_all(folder).and_then(|()| crate::output::save(&path, content));
        written.map_err(|error| {
            let message = format!("cannot write {}: {error}", path.display());
            Error::new(ErrorKind::Io, message).with_source(error)
        })
    }

    fn explain(&mut self, rules: &RuleSet, module: &Module, line: u32) {
        let is_chosen = |op: Op| {
            let place = op.location().place();
            place.is_some_and(|place| place.line == line && place.file == self.file)
        };
        let explanations = rules.explain(module, is_chosen);
        if explanations.is_empty() {
            let message = format!("no op is on line {line} when `{}` starts", rules.name());
            self.diagnostic(plain(Severity::Warning, None, message));
        }
        for mut explanation in explanations {
            let place = explanation.place.take();
            self.diagnostic(plain(Severity::Remark, place, explanation.to_string()));
        }
    }
}

impl<'c> Observer<'c> for Watcher<'_, 'c> {
    fn watches_stock_passes(&self) -> bool {
        self.options.mlir_timing
            || self.options.check_values
            || self.options.prove
            || self.options.dump_passes.is_some()
    }

    fn verifies_each_stock_pass(&self) -> bool {
        self.options.verify_each
    }

    fn printing(&self) -> Option<&IrPrinting> {
        Some(&self.printing)
    }

    fn before(&mut self, step: &PipelineStep, module: &Module<'c>) -> Result<()> {
        if let Some((rules, line)) = step.rules().zip(self.options.explain_rules) {
            self.explain(rules, module, line);
        }
        if let Some(checker) = &mut self.checker {
            checker.before(step, module)?;
        }
        if let Some(prover) = &mut self.prover {
            prover.before(step, module)?;
        }
        self.start = Instant::now();
        Ok(())
    }

    fn after(&mut self, step: &PipelineStep, module: &Module<'c>) -> Result<()> {
        self.times
            .push((self.start.elapsed(), step.name().to_owned()));
        self.dump(step.name(), module)?;
        if let Some(checker) = &mut self.checker {
            checker.after(step, module)?;
        }
        if let Some(prover) = &mut self.prover {
            let outcome = prover.after(step, module);
            for line in prover.proved.drain(..).chain(prover.unknown.drain(..)) {
                tell(&format!("{line}\n"));
            }
            outcome?;
        }
        Ok(())
    }

    fn rewrote(&mut self, report: Report) {
        if self.options.rule_statistics {
            tell(&report.to_string());
        }
    }

    fn diagnostic(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }
}
