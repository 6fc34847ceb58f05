//! Finds the pass, and the rule in it, that changes what a module computes.

mod inputs;
mod values;

use crate::ir::Verified;
use crate::pass::{Observer, Pipeline, Step};
use crate::rewrite::{Rule, RuleSet};
use crate::{Error, ErrorKind, Module, Output, Place, Program, Result, Signature, Target};
use inputs::Survey;
use values::{Data, Tolerance};

/// How many inputs are tried for each that is wanted, since the function may fail on most.
const ATTEMPTS_FOR_EACH_TRIAL: usize = 16;

/// Runs a module's public functions on seeded inputs, before and after each pass of a pipeline.
///
/// ```
/// use opsmith::dialects::math;
/// use opsmith::prelude::*;
///
/// #[rewrite]
/// fn cancel(op: Op) -> Value {
///     match op {
///         math::exp(math::log(x)) => x,
///     }
/// }
///
/// let context = Context::new();
/// let source = "func.func @f(%x: f32) -> f32 {
///     %log = math.log %x : f32
///     %y = math.exp %log : f32
///     return %y : f32
/// }";
/// let module = Module::parse(&context, source)?;
/// let error = ValueCheck::new().run(&Pipeline::new().pass(cancel), &module).unwrap_err();
/// assert!(error.message().contains("the pass `cancel` changes"));
/// # Ok::<(), opsmith::Error>(())
/// ```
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
    pub(crate) const TRIALS: usize = 12;

    /// A check with seed 0, twelve inputs for each function, and a tolerance that suits the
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

    /// Sets how many inputs each function gets. It is at least one.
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
        pipeline
            .run_observed(module, &mut checker)
            .map(Verified::into_inner)
    }

    /// Picks the inputs, and notes what `module` makes of them.
    pub(crate) fn start<'c>(&self, module: &Module<'c>) -> Result<Checker<'c>> {
        let unchecked = |error: Error| error.prefixed("cannot check values");
        let program = compile(module).map_err(unchecked)?;
        let survey = Survey::of(module);
        let subjects = program
            .signatures()
            .map(|signature| self.subject(&program, signature, &survey));
        let subjects = subjects.collect::<Result<Vec<_>>>().map_err(unchecked)?;
        if subjects.is_empty() {
            return Err(unchecked(Error::new(
                ErrorKind::Compilation,
                "there is no public function to run",
            )));
        }
        Ok(Checker {
            subjects,
            earlier: None,
            culprits: Vec::new(),
        })
    }

    fn subject(
        &self,
        program: &Program,
        signature: &Signature,
        survey: &Survey,
    ) -> Result<Subject> {
        let mut random = fastrand::Rng::with_seed(self.seed);
        let mut subject = Subject {
            name: signature.name.clone(),
            place: survey.places.get(&signature.name).cloned(),
            buffers: (0..signature.arguments.len())
                .filter(|&position| {
                    signature.arguments[position].r#type.container
                        == crate::model::Container::MemRef
                })
                .collect(),
            trials: Vec::new(),
            tolerances: Vec::new(),
        };
        let wanted = if signature.arguments.is_empty() {
            1
        } else {
            self.trials
        };
        let mut failure = None;
        for attempt in 0..wanted.saturating_mul(ATTEMPTS_FOR_EACH_TRIAL) {
            let inputs = survey.inputs(signature, attempt, &mut random)?;
            // Inputs on which the original fails prove nothing.
            match subject.call(program, &inputs) {
                Ok(expected) => subject.trials.push(Trial { inputs, expected }),
                Err(error) => failure = failure.or(Some(error)),
            }
            if subject.trials.len() == wanted {
                break;
            }
        }
        if let Some(error) = failure.filter(|_| subject.trials.is_empty()) {
            return Err(error.prefixed(&format!(
                "`{}` fails on every input that was tried",
                subject.name
            )));
        }
        let relative = self.tolerance.unwrap_or(survey.tolerance);
        let tolerance = |output| {
            Tolerance::new(
                relative,
                subject.trials.iter().map(|trial| &trial.expected[output]),
            )
        };
        subject.tolerances = (0..subject.trials[0].expected.len())
            .map(tolerance)
            .collect();
        Ok(subject)
    }
}

fn compile(module: &Module) -> Result<Program> {
    Program::compile(module, &Target::host().plain_loops())
}

/// A public function of the original module.
struct Subject {
    name: String,
    place: Option<Place>,
    /// The positions of its memref arguments. Its outputs are those, and then its results.
    buffers: Vec<usize>,
    trials: Vec<Trial>,
    /// One for each output.
    tolerances: Vec<Tolerance>,
}

struct Trial {
    inputs: Vec<Data>,
    expected: Vec<Data>,
}

impl Subject {
    fn call(&self, program: &Program, inputs: &[Data]) -> Result<Vec<Data>> {
        let mut inputs: Vec<_> = inputs.iter().map(|input| input.duplicate()).collect();
        let arguments: Vec<_> = inputs.iter_mut().map(|input| input.argument()).collect();
        let results: Vec<Output> = program.call(&self.name, arguments)?;
        let buffers = self
            .buffers
            .iter()
            .map(|&position| Ok(inputs[position].duplicate()));
        buffers
            .chain(results.into_iter().map(values::from_output))
            .collect()
    }

    /// What `program` does differently in `trial`.
    fn difference(&self, program: &Program, trial: &Trial) -> Option<String> {
        let found = match self.call(program, &trial.inputs) {
            Ok(found) => found,
            Err(error) => return Some(format!("the call now fails: {}", error.message())),
        };
        if found.len() != trial.expected.len() {
            return Some("it has another number of results".into());
        }
        (0..found.len()).find_map(|output| {
            let difference =
                self.tolerances[output].difference(&trial.expected[output], &found[output])?;
            Some(match self.buffers.get(output) {
                Some(position) => format!("argument {position}{difference}"),
                None => format!("result {}{difference}", output - self.buffers.len()),
            })
        })
    }
}

/// A [`ValueCheck`] under way.
pub(crate) struct Checker<'c> {
    subjects: Vec<Subject>,
    /// The module before the rule set that is running.
    earlier: Option<Module<'c>>,
    /// The inputs that showed a change.
    #[cfg_attr(
        not(feature = "cli"),
        allow(dead_code, reason = "the command line saves inputs")
    )]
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
        let program = compile(module)?;
        let mut trials = self
            .subjects
            .iter()
            .flat_map(|subject| subject.trials.iter().map(move |trial| (subject, trial)));
        Ok(trials.find_map(|(subject, trial)| {
            Some(Change {
                subject,
                trial,
                what: subject.difference(&program, trial)?,
            })
        }))
    }

    /// Finds, by bisection, a rewrite before which `earlier` is right and after which it is wrong.
    fn blame(&self, rules: &RuleSet, earlier: &Module) -> Option<(&'static Rule, Change<'_>)> {
        let (mut right, mut wrong) = (0, rules.apply(&mut earlier.clone()).ok()?.total() + 1);
        let mut blamed = None;
        while right + 1 < wrong {
            let (middle, mut module) = (usize::midpoint(right, wrong), earlier.clone());
            let rule = rules.apply_at_most(&mut module, middle).ok()?.last?;
            match self.change(&module).ok()? {
                Some(change) => (wrong, blamed) = (middle, Some((rule, change))),
                None => right = middle,
            }
        }
        blamed
    }
}

impl<'c> Observer<'c> for Checker<'c> {
    fn before(&mut self, step: &Step, module: &Module<'c>) -> Result<()> {
        self.earlier = step.rules().map(|_| module.clone());
        Ok(())
    }

    fn after(&mut self, step: &Step, module: &Module<'c>) -> Result<()> {
        let name = step.name();
        let unchecked =
            |error: Error| error.prefixed(&format!("cannot check values after the pass `{name}`"));
        let Some(change) = self.change(module).map_err(unchecked)? else {
            return Ok(());
        };
        let blamed = step
            .rules()
            .zip(self.earlier.as_ref())
            .and_then(|(rules, earlier)| self.blame(rules, earlier));
        let (
            rule,
            Change {
                subject,
                trial,
                what,
            },
        ) = blamed.map_or((None, change), |(rule, change)| (Some(rule), change));
        let message = format!(
            "the pass `{name}` changes what `{}` computes: {what}",
            subject.name
        );
        let mut error = Error::new(ErrorKind::Rewrite, message).at(subject.place.clone());
        if let Some(rule) = rule {
            let note = format!(
                "the rule `{}` of `{}` makes the change",
                rule.pattern, rule.set
            );
            error = error.with_note(Some(rule.place()), note);
        }
        for (position, input) in trial.inputs.iter().enumerate() {
            error = error.with_note(None, format!("argument {position} is {input}"));
        }
        self.culprits = trial.inputs.iter().map(|input| input.duplicate()).collect();
        Err(error)
    }
}
