//! To run one op should take no context, module or program. This compiles an op when it is first
//! called, and keeps the code for later calls of the same kind.

pub mod batched;
pub mod borrowed;
pub mod bounds;
mod compile;
pub(crate) mod function;
pub mod request;
mod variants;

use super::argument::{Argument, Arguments};
use super::output::{Results, mismatch};
use crate::target::Target;
use borrowed::Borrowed;
use compile::Variant;
use function::Job;
use opsmith_builder::model::{AttributeValue, Definition};
use opsmith_builder::{Error, Place, Result};
use request::{Outputs, Request, Words, optional};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::panic::Location;
use std::sync::{Arc, OnceLock};
use variants::Variants;

/// Runs one op on arrays, as the functions `run` and `run_into` of an `#[op]` do, but checks their
/// types only when it is called. It serves the ops of the library, and those declared at run time.
///
/// The first call with given element types, ranks, layouts and attributes compiles the op, with
/// dynamic sizes. Any number of threads may call a runner at once, and they share its code.
pub struct Runner {
    definition: Definition,
    target: Target,
    variants: Variants<Variant>,
    /// Those that also give gradients.
    derived: Variants<Variant>,
}

impl Runner {
    /// A runner of `definition` for [`Target::host`]. It compiles nothing yet.
    pub fn new(definition: &Definition) -> Self {
        Self::for_target(definition, Target::host())
    }

    /// [`new`](Self::new), for a target such as plain loops or a single thread.
    pub fn for_target(definition: &Definition, target: Target) -> Self {
        Self {
            definition: definition.clone(),
            target,
            variants: Variants::default(),
            derived: Variants::default(),
        }
    }

    /// Starts a call that has attributes or sizes.
    pub fn with(&self) -> Settings<'_> {
        let count = self.definition.declaration().attributes.len();
        Settings {
            runner: self,
            attributes: smallvec::smallvec![None; count],
            sizes: SmallVec::new(),
            unknown: None,
        }
    }

    /// Returns the outputs for `inputs`, which are the operands that are not outputs. No view is copied.
    ///
    /// `R` decides an element type that only an output has.
    ///
    /// # Errors
    ///
    /// If the inputs or `R` do not fit the op, or a check fails while it runs.
    #[track_caller]
    pub fn run<'a, R: Results>(&self, inputs: impl Arguments<'a>) -> Result<R> {
        self.with().run(inputs)
    }

    /// Writes the outputs in place. An op that accumulates, or writes only some elements, starts from
    /// what they hold.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run). After a check has failed, an output may be partly written.
    #[track_caller]
    pub fn run_into<'a>(
        &self,
        inputs: impl Arguments<'a>,
        outputs: impl Arguments<'a>,
    ) -> Result<()> {
        self.with().run_into(inputs, outputs)
    }

    /// Returns the outputs, and then the gradient of each input that is a float. `arguments` are the inputs, and then
    /// a cotangent for each output that is a float.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run), and if the op cannot be differentiated.
    #[track_caller]
    pub fn vjp<'a, R: Results>(&self, arguments: impl Arguments<'a>) -> Result<R> {
        self.with().vjp(arguments)
    }

    fn give<R: Results>(&self, request: &Request, job: Job) -> Result<R> {
        let mut words = Words::default();
        let mut elements = SmallVec::<[_; 4]>::new();
        R::elements(&mut elements);
        let variant = self.prepare(request, job, Outputs::Returned(&elements), &mut words)?;
        // SAFETY: `prepare` has filled the frame for this variant, from arrays that are still borrowed.
        unsafe { variant.call(&mut words.frame) }
    }

    fn write(&self, request: &Request, outputs: &mut [Borrowed]) -> Result<()> {
        let mut words = Words::default();
        let variant = self.prepare(request, Job::Run, Outputs::Passed(outputs), &mut words)?;
        // SAFETY: As in `give`, and nothing else has the outputs.
        unsafe { variant.enter(&mut words.frame, &mut []) }
    }

    /// Finds or compiles the code for a call, and fills the frame that it takes.
    fn prepare(
        &self,
        request: &Request,
        job: Job,
        outputs: Outputs,
        words: &mut Words,
    ) -> Result<Cow<'_, Arc<Variant>>> {
        words.describe(request, outputs);
        let compile = || Variant::compile(&self.definition, &self.target, request, job, outputs);
        let variants = match job {
            Job::Run => &self.variants,
            Job::Vjp => &self.derived,
        };
        let variant = variants.find_or_add(&words.key, compile)?;
        variant.check_sizes(request, &words.frame)?;
        Ok(variant)
    }
}

impl std::fmt::Debug for Runner {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Runner")
            .field("op", &self.definition.name())
            .finish_non_exhaustive()
    }
}

/// The attributes and sizes for calls of a [`Runner`]. A mistake in them is reported by the call.
#[derive(Clone, Debug)]
#[must_use = "settings do nothing until they are run"]
pub struct Settings<'r> {
    runner: &'r Runner,
    attributes: SmallVec<[Option<AttributeValue>; 2]>,
    sizes: SmallVec<[(&'r str, Option<usize>); 2]>,
    /// A name that no attribute has.
    unknown: Option<&'r str>,
}

impl<'r> Settings<'r> {
    /// Sets the attribute `name`. The op is compiled again for each new value.
    pub fn attribute(mut self, name: &'r str, value: impl Into<AttributeValue>) -> Self {
        let mut declared = self.runner.definition.declaration().attributes.iter();
        match declared.position(|attribute| attribute.name.text == name) {
            Some(position) => self.attributes[position] = Some(value.into()),
            None => self.unknown = Some(name),
        }
        self
    }

    /// Gives the size `name`, which only outputs have. The same code serves every value.
    pub fn size(mut self, name: &'r str, value: usize) -> Self {
        self.sizes.retain(|(other, _)| *other != name);
        self.sizes.push((name, Some(value)));
        self
    }

    /// [`Runner::run`], with these settings.
    ///
    /// # Errors
    ///
    /// As that, and if a setting does not fit the op.
    #[track_caller]
    pub fn run<'a, R: Results>(&self, inputs: impl Arguments<'a>) -> Result<R> {
        self.request(&inputs.into_list(), |request| {
            self.runner.give(request, Job::Run)
        })
    }

    /// [`Runner::vjp`], with these settings.
    ///
    /// # Errors
    ///
    /// As that, and if a setting does not fit the op.
    #[track_caller]
    pub fn vjp<'a, R: Results>(&self, arguments: impl Arguments<'a>) -> Result<R> {
        self.request(&arguments.into_list(), |request| {
            self.runner.give(request, Job::Vjp)
        })
    }

    /// [`Runner::run_into`], with these settings.
    ///
    /// # Errors
    ///
    /// As that, and if a setting does not fit the op.
    #[track_caller]
    pub fn run_into<'a>(
        &self,
        inputs: impl Arguments<'a>,
        outputs: impl Arguments<'a>,
    ) -> Result<()> {
        let outputs = outputs.into_list();
        let mut outputs: SmallVec<[_; 2]> = outputs.iter().map(Argument::borrowed).collect();
        let write = |request: &Request| self.runner.write(request, &mut outputs);
        self.request(&inputs.into_list(), write)
    }

    #[track_caller]
    fn request<R>(
        &self,
        inputs: &[Argument],
        call: impl FnOnce(&Request) -> Result<R>,
    ) -> Result<R> {
        if let Some(unknown) = self.unknown {
            let name = self.runner.definition.name();
            let problem = format!("`{name}`: it has no attribute `{unknown}`");
            return at_caller(Err(mismatch(problem)));
        }
        let inputs: SmallVec<[_; 4]> = inputs.iter().map(Argument::borrowed).collect();
        let attributes: SmallVec<[_; 4]> = self.attributes.iter().map(optional).collect();
        at_caller(call(&Request {
            inputs: &inputs,
            attributes: &attributes,
            sizes: &self.sizes,
        }))
    }
}

/// The runner that `#[op]` keeps in a static. The facade does not export it.
pub struct LazyRunner {
    definition: fn() -> Result<Definition>,
    runner: OnceLock<Result<Box<Runner>>>,
}

impl LazyRunner {
    /// A runner of what `definition` returns.
    pub const fn new(definition: fn() -> Result<Definition>) -> Self {
        Self {
            definition,
            runner: OnceLock::new(),
        }
    }

    #[inline]
    fn runner(&self) -> Result<&Runner> {
        let new = || Ok(Box::new(Runner::new(&(self.definition)()?)));
        self.runner
            .get_or_init(new)
            .as_deref()
            .map_err(Error::clone)
    }

    /// [`Runner::run`]
    #[track_caller]
    pub fn run<R: Results>(&self, request: &Request) -> Result<R> {
        at_caller(
            self.runner()
                .and_then(|runner| runner.give(request, Job::Run)),
        )
    }

    /// [`Runner::vjp`]
    #[track_caller]
    pub fn vjp<R: Results>(&self, request: &Request) -> Result<R> {
        at_caller(
            self.runner()
                .and_then(|runner| runner.give(request, Job::Vjp)),
        )
    }

    /// [`Runner::run_into`]
    #[track_caller]
    pub fn run_into(&self, request: &Request, outputs: &mut [Borrowed]) -> Result<()> {
        at_caller(
            self.runner()
                .and_then(|runner| runner.write(request, outputs)),
        )
    }
}

/// Callers share the code, so it has no place of its own, and an error gets that of the call.
#[track_caller]
fn at_caller<R>(outcome: Result<R>) -> Result<R> {
    let caller = Location::caller();
    outcome.map_err(|error| error.at(Place::from(caller)))
}
