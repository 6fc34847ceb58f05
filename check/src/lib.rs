//! A wrong rewrite still verifies. This crate runs a module to find the pass, and the rule in it, that
//! changes what it computes.

mod agreement;
mod edges;
mod flow;
mod inputs;
pub mod memory;
mod plain;
mod planting;
mod promises;
mod subject;
mod survey;
mod units;
pub mod values;

use inputs::Inputs;
use opsmith_builder::ir::Verified;
use opsmith_builder::pass::{Observer, Pipeline, PipelineStep};
use opsmith_builder::rewrite::{Rule, RuleSet};
use opsmith_builder::{Error, ErrorKind, Module, Result};
use opsmith_codegen::{Program, Target};
use opsmith_transforms::stock::ops::keep_only;
use plain::Plain;
use promises::assert_no_overflow;
use std::rc::Rc;
use std::sync::Arc;
use subject::{Compiled, Subject, Trial};
use survey::Survey;
use values::Data;

/// Runs a module's public functions on seeded inputs, before and after each pass of a pipeline.
///
/// Beside ordinary numbers it tries edges: the least and greatest values, both zeros, infinities, NaN,
/// equal arguments, and the module's constants with their neighbours. A pass may regroup sums and products.
#[derive(Clone, Debug)]
pub struct ValueCheck {
    seed: u64,
    trials: usize,
    tolerance: Option<f64>,
}

impl Default for ValueCheck {
    fn default() -> Self {
        Self::new()
    }
}

impl ValueCheck {
    /// How many ordinary inputs each function gets by default.
    pub const TRIALS: usize = inputs::TRIALS;

    /// A check with seed 0, twelve ordinary inputs for each function, and a tolerance that suits the
    /// coarsest float type of the module.
    pub fn new() -> Self {
        Self {
            seed: 0,
            trials: Self::TRIALS,
            tolerance: None,
        }
    }

    /// Picks other inputs.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets how many ordinary inputs each function gets. It is at least one, and the inputs with
    /// edges grow and shrink with it.
    #[must_use]
    pub fn trials(self, trials: usize) -> Self {
        Self {
            trials: trials.max(1),
            ..self
        }
    }

    /// Sets the relative difference that floats may have. Integers must be equal.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self {
            tolerance: Some(tolerance),
            ..self
        }
    }

    /// Runs `pipeline` on a copy of `module`, and gives that copy.
    ///
    /// # Errors
    ///
    /// If a pass changes a result: the error names the first such pass, its rule and the inputs.
    /// Also if a pass fails, or the module cannot be run before or after one.
    pub fn run<'c>(&self, pipeline: &Pipeline, module: &Module<'c>) -> Result<Module<'c>> {
        let module = Verified::new(module.clone())?;
        let mut checker = self.start(&module)?;
        module.run(pipeline, &mut checker).map(Verified::into_inner)
    }

    /// Picks the inputs, and notes what `module` makes of them.
    pub fn start<'c>(&self, module: &Module<'c>) -> Result<Checker<'c>> {
        let unchecked = |error: Error| error.prefixed("cannot check values");
        let mut subjects = Vec::new();
        for (unit, mut module) in units::of(module)?.into_iter().enumerate() {
            module.edit(assert_no_overflow).map_err(unchecked)?;
            let plain = Plain::new(module).map_err(unchecked)?;
            let original = Rc::new(Compiled::new(&plain).map_err(unchecked)?);
            let survey = Survey::of(&plain.module);
            for signature in original.program.signatures() {
                let inputs = Inputs {
                    signature,
                    survey: &survey,
                    own: &survey.functions[&signature.name],
                    widths: &plain.widths,
                    steering: original.summaries[&signature.name].steering,
                };
                subjects.push(Subject::new(self, unit, &original, &inputs).map_err(unchecked)?);
            }
        }
        if subjects.is_empty() {
            let problem = "there is no public function to run";
            return Err(unchecked(Error::new(ErrorKind::Unsupported, problem)));
        }
        Ok(Checker {
            subjects,
            earlier: None,
            culprits: Vec::new(),
        })
    }
}

/// A [`ValueCheck`] under way.
pub struct Checker<'c> {
    subjects: Vec<Subject>,
    /// The module before the rule set that is running.
    earlier: Option<Module<'c>>,
    /// The inputs that showed a change.
    pub culprits: Vec<Data>,
}

struct Change<'a> {
    subject: &'a Subject,
    trial: &'a Trial,
    what: String,
}

impl Checker<'_> {
    /// The first way in which `module` differs from the original.
    fn change(&self, module: &Module) -> Result<Option<Change<'_>>> {
        let compile = |unit| Compiled::new(&Plain::new(unit)?);
        let units = units::of(module)?.into_iter().map(compile);
        let units = units.collect::<Result<Vec<_>>>()?;
        for subject in &self.subjects {
            for trial in &subject.trials {
                if let Some(what) = subject.difference(&units, trial)? {
                    return Ok(Some(Change {
                        subject,
                        trial,
                        what,
                    }));
                }
            }
        }
        Ok(None)
    }
}

/// Finds, by bisection, a rewrite before which `earlier` is right and after which it is wrong. `test` says what is wrong
/// with a module, or gives `None` if it cannot tell.
pub fn first_wrong_rewrite<'c, T>(
    rules: &RuleSet,
    earlier: &Module<'c>,
    mut test: impl FnMut(&Module<'c>) -> Option<Option<T>>,
) -> Option<(Arc<Rule>, T)> {
    let rewrites = rules.apply(&mut earlier.clone()).ok()?.total();
    let (mut right, mut wrong) = (0, rewrites + 1);
    let mut blamed = None;
    while right + 1 < wrong {
        let middle = usize::midpoint(right, wrong);
        let mut module = earlier.clone();
        let rule = rules.apply_at_most(&mut module, middle).ok()?.last?;
        match test(&module)? {
            Some(change) => (wrong, blamed) = (middle, Some((rule, change))),
            None => right = middle,
        }
    }
    blamed
}

/// Compiles the function `name` of `module` as plain loops, with vectors as tensors and odd integers widened.
pub fn compile_plainly(mut module: Module, name: &str) -> Result<Program> {
    keep_only(&mut module, name)?;
    Program::compile(&Plain::new(module)?.module, &Target::host().plain_loops())
}

impl<'c> Observer<'c> for Checker<'c> {
    fn before(&mut self, step: &PipelineStep, module: &Module<'c>) -> Result<()> {
        self.earlier = step.rules().map(|_| module.clone());
        Ok(())
    }

    fn after(&mut self, step: &PipelineStep, module: &Module<'c>) -> Result<()> {
        let name = step.name();
        let unchecked =
            |error: Error| error.prefixed(&format!("cannot check values after the pass `{name}`"));
        let Some(mut change) = self.change(module).map_err(unchecked)? else {
            return Ok(());
        };
        let mut rule = None;
        if let (Some(rules), Some(earlier)) = (step.rules(), &self.earlier)
            && let Some((blamed, first)) =
                first_wrong_rewrite(rules, earlier, |it| self.change(it).ok())
        {
            rule = Some(blamed);
            change = first;
        }
        let (function, what) = (&change.subject.name, &change.what);
        let message = format!("the pass `{name}` changes what `{function}` computes: {what}");
        let mut error = Error::new(ErrorKind::Rewrite, message).at(change.subject.place.clone());
        if let Some(rule) = rule {
            let (pattern, set) = (&rule.pattern, &rule.set);
            let note = format!("the rule `{pattern}` of `{set}` makes the change");
            error = error.with_note(Some(rule.place()), note);
        }
        for (position, input) in change.trial.inputs.iter().enumerate() {
            error = error.with_note(None, format!("argument {position} is {input}"));
        }
        // The change is worth reporting even if there is no room for them.
        self.culprits = values::duplicates(&change.trial.inputs).unwrap_or_default();
        Err(error)
    }
}
