//! Runs a pipeline.

use super::{Pass, Pipeline, PipelineStep, blame, canonical, stock};
use crate::ir::{Diagnostic, IrPrinting, Manager, Severity, Verified};
use crate::rewrite::{Report, RuleSet};
use crate::{Context, Error, Module, Result};
use std::sync::mpsc;

/// How often `canonicalize` goes from MLIR's patterns to declared rules. MLIR gives up as soon.
const MOST_TURNS: usize = 10;

/// Watches a pipeline run. An error that it returns ends the run.
#[allow(unused_variables, reason = "the names are documentation")]
pub trait Observer<'c> {
    /// Whether it needs [`before`](Self::before) and [`after`](Self::after) for stock passes too.
    /// Otherwise those that follow one another run together, which is faster.
    fn watches_stock_passes(&self) -> bool {
        true
    }

    /// Whether the IR is verified between stock passes that run together, and not only after them.
    fn verifies_each_stock_pass(&self) -> bool {
        true
    }

    /// Around which passes the IR is printed.
    fn printing(&self) -> Option<&IrPrinting> {
        None
    }

    /// `step` is about to run.
    ///
    /// # Errors
    ///
    /// To end the run.
    fn before(&mut self, step: &PipelineStep, module: &Module<'c>) -> Result<()> {
        Ok(())
    }

    /// `step` has run, and the module verifies.
    ///
    /// # Errors
    ///
    /// To end the run.
    fn after(&mut self, step: &PipelineStep, module: &Module<'c>) -> Result<()> {
        Ok(())
    }

    /// A rule set has been applied.
    fn rewrote(&mut self, report: Report) {}

    /// MLIR has reported an error, a warning or a remark.
    fn diagnostic(&mut self, diagnostic: Diagnostic) {}
}

struct Nobody;

impl Observer<'_> for Nobody {
    fn watches_stock_passes(&self) -> bool {
        false
    }
}

impl<'c> Verified<'c> {
    /// [`Pipeline::run`], while `observer` watches.
    ///
    /// # Errors
    ///
    /// If a pass fails or panics, or the observer ends the run.
    pub fn run(mut self, pipeline: &Pipeline, observer: &mut dyn Observer<'c>) -> Result<Self> {
        pipeline.run_steps(&mut self.0, observer)?;
        Ok(self)
    }
}

impl Pipeline {
    /// Finds the mistakes in its stock passes, without running any.
    ///
    /// # Errors
    ///
    /// If a name, an option or an anchor is wrong.
    pub fn check(&self, context: &Context) -> Result<()> {
        let is_stock = |step: &PipelineStep| matches!(step, PipelineStep::Stock(_));
        // Registering the stock passes takes a while.
        if self.steps().iter().any(is_stock) {
            manager(context, self.steps())?;
        }
        Ok(())
    }

    /// Runs the passes.
    ///
    /// # Errors
    ///
    /// If the module does not verify, or a pass fails or panics. The error names the pass.
    pub fn run(&self, module: &mut Module) -> Result<()> {
        module.verify()?;
        self.run_steps(module, &mut Nobody)
    }

    fn run_steps<'c>(
        &self,
        module: &mut Module<'c>,
        observer: &mut dyn Observer<'c>,
    ) -> Result<()> {
        self.check(module.context())?;
        let is_watched = observer.watches_stock_passes();
        let together = |left: &PipelineStep, right: &PipelineStep| {
            !is_watched
                && matches!(
                    (left, right),
                    (PipelineStep::Stock(_), PipelineStep::Stock(_))
                )
        };
        for steps in self.steps().chunk_by(together) {
            let step = &steps[0];
            let is_shown = is_watched || !matches!(step, PipelineStep::Stock(_));
            if is_shown {
                observer.before(step, module)?;
            }
            match step {
                PipelineStep::Rust(pass) => self.run_rust(pass, false, module, observer)?,
                PipelineStep::InFunctions(pass) => self.run_rust(pass, true, module, observer)?,
                PipelineStep::Stock(_) => self.run_stock(steps, module, observer)?,
            }
            if is_shown {
                observer.after(step, module)?;
            }
        }
        Ok(())
    }

    /// Runs stock passes. In `canonicalize`, MLIR and the rules of declared dialects take turns.
    fn run_stock<'c>(
        &self,
        steps: &[PipelineStep],
        module: &mut Module<'c>,
        observer: &mut dyn Observer<'c>,
    ) -> Result<()> {
        let first = steps.iter().find_map(canonical::anchors);
        let Some(rules) = first.and_then(|_| canonical::rules(module)) else {
            return self.run_manager(steps, module, observer);
        };
        for step in steps {
            for _ in 0..MOST_TURNS {
                self.run_manager(std::slice::from_ref(step), module, observer)?;
                let Some(anchors) = canonical::anchors(step) else {
                    break;
                };
                let has_fired = canonical::apply(&rules, &anchors, module);
                if !has_fired.map_err(|error| blame(error, step.name()))? {
                    break;
                }
                // The next turn of MLIR's does not know of this change.
                if let Some(printing) = observer.printing().filter(|it| it.only_on_change) {
                    printing.after_success(step.name(), module);
                }
            }
        }
        Ok(())
    }

    fn run_manager<'c>(
        &self,
        steps: &[PipelineStep],
        module: &mut Module<'c>,
        observer: &mut dyn Observer<'c>,
    ) -> Result<()> {
        let context = module.context();
        let mut manager = manager(context, steps)?;
        let verifies_each = observer.verifies_each_stock_pass();
        manager.verify_each(verifies_each);
        let mut threads = self.threads;
        if let Some(printing) = observer.printing() {
            manager.print_ir(printing);
            // Another thread would change the module while it is printed.
            threads &= !printing.whole_module;
        }
        let (outcome, mut diagnostics) =
            context.capture(|| context.with_threading(threads, || manager.run(module)));
        let names = || Vec::from_iter(steps.iter().map(PipelineStep::name)).join(",");
        let outcome = outcome.map_err(|name| {
            let blame = format!("the pass `{}` failed", name.unwrap_or_else(names));
            if let Some(first) = diagnostics
                .iter_mut()
                .find(|each| each.severity == Severity::Error)
            {
                first.message = format!("{blame}: {}", first.message);
            }
            Diagnostic::error_of(&diagnostics, || blame)
        });
        for diagnostic in diagnostics {
            observer.diagnostic(diagnostic);
        }
        outcome?;
        if !verifies_each {
            let blame = |error: Error| error.prefixed(&format!("`{}` left invalid IR", names()));
            module.verify().map_err(blame)?;
        }
        Ok(())
    }

    fn run_rust<'c>(
        &self,
        pass: &Pass,
        in_functions: bool,
        module: &mut Module<'c>,
        observer: &mut dyn Observer<'c>,
    ) -> Result<()> {
        let (sender, reports) = mpsc::channel();
        let send = move |report| drop(sender.send(report));
        let (name, doc) = (pass.name(), pass.doc());
        let reporting = pass
            .rules()
            .cloned()
            .map(RuleSet::noting_changes)
            .map(|rules| {
                if in_functions {
                    Pass::function(name, doc, move |func, _| func.apply(&rules).map(&send))
                } else {
                    Pass::module(name, doc, move |module, _| rules.apply(module).map(&send))
                }
            });
        let pass = reporting.as_ref().unwrap_or(pass);
        let mut report = None;
        let mut run = |module: &mut Module<'c>| {
            pass.run_unverified(module, self.threads)?;
            report = reports.try_iter().reduce(Report::merge);
            let verdict = match &report {
                Some(report) => report.verify(module),
                None => module.verify(),
            };
            verdict.map_err(|error| error.prefixed(&format!("the pass `{name}` left invalid IR")))
        };
        let (outcome, diagnostics) = module.context().capture(|| match observer.printing() {
            Some(printing) => printing.around(name, module, run),
            None => run(module),
        });
        for diagnostic in diagnostics {
            observer.diagnostic(diagnostic);
        }
        outcome?;
        if let Some(report) = report {
            observer.rewrote(report);
        }
        Ok(())
    }
}

/// A manager with the stock passes among `steps`.
fn manager<'c>(context: &'c Context, steps: &[PipelineStep]) -> Result<Manager<'c>> {
    let mut manager = Manager::new(context);
    for step in steps {
        if let PipelineStep::Stock(text) = step {
            stock::add(&mut manager, context, text)?;
        }
    }
    Ok(manager)
}
