//! Proves that each pass of a pipeline keeps the meaning of the functions of one module.

use crate::claim::{Change, Claim};
use crate::counterexample::Counterexample;
use crate::settle::{Finding, settle};
use crate::solver::{Floats, Solver};
use opsmith_builder::model::logic::Logic;
use opsmith_builder::pass::{Observer, PipelineStep};
use opsmith_builder::{Error, ErrorKind, Module, Op, Place, Result};
use opsmith_check::first_wrong_rewrite;
use std::time::Duration;

/// Watches a pipeline, and ends it at the first pass that is refuted.
pub struct PassProver<'c> {
    solver: Solver,
    limit: Duration,
    earlier: Option<Module<'c>>,
    /// One line for each pass and function that is proved.
    pub proved: Vec<String>,
    /// One for each that is unknown.
    pub unknown: Vec<String>,
    /// The inputs that have refuted a pass.
    pub counterexample: Option<Counterexample>,
}

/// A public function.
struct Function {
    name: String,
    place: Option<Place>,
    /// Whether it is in a module inside the module, where its name may be another's too.
    is_nested: bool,
    /// Its text, unless it calls something or is nested.
    text: Option<String>,
}

fn functions(module: &Module) -> Vec<Function> {
    let is_closed = |function: Op| {
        function
            .walk()
            .iter()
            .all(|op| op.attributes().iter().all(|it| !it.1.is_symbol()))
    };
    let function = |op: Op| {
        let is_nested = op.parent().and_then(Op::parent).is_some();
        let text = (!is_nested && is_closed(op)).then(|| op.to_string());
        Some(Function {
            name: op.symbol()?.into_owned(),
            place: op.location().place(),
            is_nested,
            text,
        })
    };
    module.read(|body| {
        body.walk()
            .filter(|op| op.is_public_function())
            .filter_map(function)
            .collect()
    })
}

impl<'c> PassProver<'c> {
    pub(crate) fn new(limit: Duration) -> Result<Self> {
        Ok(Self {
            solver: Solver::start()?,
            limit,
            earlier: None,
            proved: Vec::new(),
            unknown: Vec::new(),
            counterexample: None,
        })
    }

    /// What `change` does to `function`. The functions of a module share one, since a copy for each would take quadratic time.
    fn decide<'a>(&mut self, change: &mut Result<Change<'a, 'c>>, function: &'a str) -> Finding {
        let logic = Logic::default();
        let found = change
            .as_mut()
            .map_err(|error| error.clone())
            .and_then(|change| {
                change.function = function;
                let claim = Claim::new(&logic, change, Floats::Ieee)?;
                Ok(settle(&mut self.solver, change, &claim, self.limit))
            });
        found.unwrap_or_else(|error| Finding::Unknown(error.message().to_owned()))
    }

    fn refuted(
        &mut self,
        step: &PipelineStep,
        earlier: &Module<'c>,
        function: &Function,
        mut found: Counterexample,
    ) -> Error {
        let (pass, name, mut rule) = (step.name(), &function.name, None);
        let mut wrong =
            |module: &Module<'c>| match self.decide(&mut change(name, earlier, module), name) {
                Finding::Fails(counterexample) => Some(Some(counterexample)),
                _ => Some(None),
            };
        if let Some((blamed, first)) = step
            .rules()
            .and_then(|rules| first_wrong_rewrite(rules, earlier, &mut wrong))
        {
            (rule, found) = (Some(blamed), first);
        }
        let message = format!(
            "refuted: the pass `{pass}` changes what `{name}` computes: {}",
            found.difference
        );
        let mut error = Error::new(ErrorKind::Rewrite, message).at(function.place.clone());
        if let Some(rule) = rule {
            error = error.with_note(
                Some(rule.place()),
                format!(
                    "the rule `{}` of `{}` makes the change",
                    rule.pattern, rule.set
                ),
            );
        }
        for (position, argument) in found.arguments().iter().enumerate() {
            error = error.with_note(None, format!("argument {position} is {argument}"));
        }
        self.counterexample = Some(found);
        error
    }
}

fn change<'a, 'c>(
    function: &'a str,
    before: &Module<'c>,
    after: &Module<'c>,
) -> Result<Change<'a, 'c>> {
    Change {
        function,
        before: before.clone(),
        after: after.clone(),
        assumptions: &[],
    }
    .lowered()
}

impl<'c> Observer<'c> for PassProver<'c> {
    fn before(&mut self, _: &PipelineStep, module: &Module<'c>) -> Result<()> {
        self.earlier = Some(module.clone());
        Ok(())
    }

    fn after(&mut self, step: &PipelineStep, module: &Module<'c>) -> Result<()> {
        let Some(earlier) = self.earlier.take() else {
            return Ok(());
        };
        let (old, new, pass) = (functions(&earlier), functions(module), step.name());
        if old.is_empty() {
            self.unknown
                .push(format!("unknown `{pass}`: there is no public function"));
        }
        let texts =
            rustc_hash::FxHashSet::from_iter(new.iter().filter_map(|it| it.text.as_deref()));
        let mut shared = None;
        for function in &old {
            let finding = match &function.text {
                _ if function.is_nested => Finding::Unknown("it is in a nested module".into()),
                Some(text) if texts.contains(text.as_str()) => Finding::Holds(Floats::Ieee),
                _ => self.decide(
                    shared.get_or_insert_with(|| change(&function.name, &earlier, module)),
                    &function.name,
                ),
            };
            let subject = format!("`{pass}` on `{}`", function.name);
            match finding {
                Finding::Holds(Floats::Ieee) => self.proved.push(format!("proved {subject}")),
                Finding::Holds(Floats::Real | Floats::Relaxed) => self.proved.push(format!(
                    "proved {subject}, only for real numbers, as its fast-math flags allow"
                )),
                Finding::TimedOut => self
                    .unknown
                    .push(format!("unknown {subject}: the solver ran out of time")),
                Finding::Unknown(reason) => {
                    self.unknown.push(format!("unknown {subject}: {reason}"))
                }
                Finding::Fails(found) => return Err(self.refuted(step, &earlier, function, found)),
            }
        }
        Ok(())
    }
}
