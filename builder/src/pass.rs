//! Passes that are written in Rust, and pipelines that mix them with stock ones.

mod canonical;
mod func;
mod options;
mod pipeline;
mod printing;
mod run;
mod stock;
mod syntax;

pub use canonical::Canonicalization;
pub use func::Func;
pub use options::{OptionValue, Options, PassOption};
pub use pipeline::{Pipeline, PipelineStep};
pub use run::Observer;
pub use stock::{StockPass, stock_passes};

use crate::error::guarded;
use crate::ir::{Context, ExternalPass};
use crate::rewrite::RuleSet;
use crate::{Error, ErrorKind, Module, Result};
use std::sync::Arc;

type OnModule = dyn Fn(&mut Module, &Options) -> Result<()> + Send + Sync;
type OnFunction = dyn Fn(&mut Func, &Options) -> Result<()> + Send + Sync;

/// A pass, with the values of its options. It is cheap to clone.
#[derive(Clone)]
pub struct Pass {
    name: String,
    doc: &'static str,
    options: Options,
    action: Action,
}

#[derive(Clone)]
enum Action {
    Module(Arc<OnModule>),
    Function(Arc<OnFunction>),
    Rules(RuleSet),
}

/// A pass, a rule set, or the function that `#[pass]` or `#[rewrite]` makes of either.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pass",
    note = "declare it with `#[pass]` or `#[rewrite]`"
)]
pub trait IntoPass {
    /// The pass.
    fn into_pass(self) -> Pass;
}

impl IntoPass for Pass {
    fn into_pass(self) -> Pass {
        self
    }
}

impl IntoPass for RuleSet {
    fn into_pass(self) -> Pass {
        Pass::new(self.name(), self.doc(), Action::Rules(self.clone()))
    }
}

impl<P: IntoPass, F: FnOnce() -> P> IntoPass for F {
    fn into_pass(self) -> Pass {
        self().into_pass()
    }
}

/// What the function of a `#[pass]` may return.
#[diagnostic::on_unimplemented(
    message = "a pass cannot return `{Self}`",
    label = "return nothing, or `Result<()>`"
)]
pub trait Outcome {
    /// Whether the pass failed.
    ///
    /// # Errors
    ///
    /// The error of the pass.
    fn into_result(self) -> Result<()>;
}

impl Outcome for () {
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

impl Outcome for Result<()> {
    fn into_result(self) -> Result<()> {
        self
    }
}

impl Pass {
    fn new(name: &str, doc: &'static str, action: Action) -> Self {
        Self {
            name: name.replace('_', "-"),
            doc,
            options: Options::default(),
            action,
        }
    }

    /// A pass over the whole module. It may add, rename and erase symbols.
    pub fn module(
        name: &str,
        doc: &'static str,
        run: impl Fn(&mut Module, &Options) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, doc, Action::Module(Arc::new(run)))
    }

    /// A pass over each function that has a body. It runs on several at once, and sees nothing else.
    pub fn function(
        name: &str,
        doc: &'static str,
        run: impl Fn(&mut Func, &Options) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, doc, Action::Function(Arc::new(run)))
    }

    /// Declares its options.
    #[must_use]
    pub fn with_options(self, declared: &'static [PassOption]) -> Self {
        Self {
            options: Options::new(declared),
            ..self
        }
    }

    /// Sets an option, as the command line does.
    ///
    /// # Errors
    ///
    /// If it has no such option, or the value is not of its type.
    pub fn option(mut self, name: &str, value: impl std::fmt::Display) -> Result<Self> {
        match self.options.set(name, value.to_string()) {
            Ok(()) => Ok(self),
            Err(problem) => Err(syntax::mistake(format!("`{}`: {problem}", self.name))),
        }
    }

    /// Its name on the command line, where each `_` is a `-`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its documentation.
    pub fn doc(&self) -> &'static str {
        self.doc
    }

    /// Its options.
    pub fn options(&self) -> &'static [PassOption] {
        self.options.declared()
    }

    /// Its rules, if it is a rule set.
    pub fn rules(&self) -> Option<&RuleSet> {
        match &self.action {
            Action::Rules(rules) => Some(rules),
            _ => None,
        }
    }

    /// Whether it runs on each function, and not on the module.
    pub fn is_function_pass(&self) -> bool {
        matches!(self.action, Action::Function(_))
    }

    /// Verifies the module, runs the pass, and verifies it again.
    ///
    /// # Errors
    ///
    /// If the module does not verify, or the pass fails or panics. The error names the pass.
    pub fn run(&self, module: &mut Module) -> Result<()> {
        Pipeline::new().pass(self.clone()).run(module)
    }

    /// Adds it to the end of a melior pass manager that runs on modules of `context`.
    ///
    /// Its error goes to the context's diagnostic handlers, and leaves the module as it was.
    pub fn add_to(&self, context: &Context, manager: &melior::pass::PassManager) {
        let (name, doc, pass) = (self.name.clone(), self.doc, self.clone());
        let run = Arc::new(move |module: &mut Module| pass.run(module));
        ExternalPass { name, doc, run }.add_to(context, manager);
    }

    /// Runs it on a module that verifies. The result is still to be verified.
    fn run_unverified(&self, module: &mut Module, threads: bool) -> Result<()> {
        let outcome = match &self.action {
            Action::Module(run) => guarded(|| run(module, &self.options)),
            Action::Function(run) => {
                let callees = module.callees();
                module.each_function(threads, &|builder, op| {
                    let name = op.symbol().unwrap_or_default();
                    let func = &mut Func::new(builder, op, callees.contains(&*name));
                    guarded(|| run(func, &self.options)).map_err(|error| {
                        let note = format!("in the function `{}`", op.symbol().unwrap_or_default());
                        error.at(op.location().place()).with_note(None, note)
                    })
                })
            }
            Action::Rules(rules) => rules.apply(module).map(drop),
        };
        outcome.map_err(|error| blame(error, &self.name))
    }
}

/// Names the pass that gave `error`.
fn blame(error: Error, pass: &str) -> Error {
    let failure = format!("the pass `{pass}` failed");
    match error.kind() {
        ErrorKind::Unsupported => error.with_note(None, failure),
        kind => {
            let place = error.place().cloned();
            error.wrapped(kind, &failure).at(place)
        }
    }
}

impl std::fmt::Debug for Pass {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// Ends an error message with the one of `known` that `given` is most like, if any is near.
pub fn suggestion<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let scored = known
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(given, name), name));
    scored
        .filter(|(distance, _)| *distance <= given.len() / 3 + 1)
        .min()
        .map(|(_, name)| format!("; did you mean `{name}`?"))
        .unwrap_or_default()
}
