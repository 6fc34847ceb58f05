//! The ways from a program's text to its results. Programs share a module, as that is faster.

mod arrays;
mod linked;
mod transforms;

pub use arrays::Array;

use super::interpret::{Outcome, interpret};
use super::text::text;
use super::tree::Program;
use opsmith::{Context, Error, Module, Object, Output, Target};
use transforms::Transform::{self, *};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Backend {
    Default,
    PlainLoops,
    Object,
    PlainObject,
}

#[derive(Clone, Copy, Debug)]
pub struct Path {
    pub name: &'static str,
    transforms: &'static [Transform],
    backend: Backend,
}

const fn path(name: &'static str, transforms: &'static [Transform], backend: Backend) -> Path {
    Path {
        name,
        transforms,
        backend,
    }
}

/// Every program takes each of these, which between them have every transform and back end.
pub const PATHS: [Path; 5] = [
    path("plain", &[], Backend::PlainLoops),
    path("default", &[], Backend::Default),
    path("outline-object", &[Outline], Backend::PlainObject),
    path("tile-affine", &[Tile, Affine], Backend::PlainLoops),
    path("vectorize", &[Vectorize], Backend::PlainLoops),
];

/// Batches take turns at these.
pub const OTHER_PATHS: [Path; 9] = [
    path("object", &[], Backend::Object),
    path("affine", &[Affine], Backend::PlainLoops),
    path("tile", &[Tile], Backend::PlainLoops),
    path("tile-default", &[Tile], Backend::Default),
    path("outline-default", &[Outline], Backend::Default),
    path("outline-affine", &[Outline, Affine], Backend::PlainLoops),
    path("vectorize-default", &[Vectorize], Backend::Default),
    path(
        "vectorize-affine",
        &[Vectorize, Affine],
        Backend::PlainLoops,
    ),
    path("affine-default", &[Affine], Backend::Default),
];

fn message(error: Error) -> String {
    error.to_string()
}

impl Path {
    pub fn named(name: &str) -> Self {
        let found = PATHS
            .into_iter()
            .chain(OTHER_PATHS)
            .find(|path| path.name == name);
        found.unwrap_or_else(|| panic!("there is no path `{name}`"))
    }

    /// Whether it would do anything to `program` that a path with no transforms does not.
    pub fn changes(self, program: &Program) -> bool {
        !matches!(self.transforms, [Tile | Vectorize]) || text(program).contains("linalg.")
    }

    /// The module that it compiles.
    pub fn module<'c>(
        self,
        context: &'c Context,
        programs: &[&Program],
    ) -> Result<Module<'c>, String> {
        let source = String::from_iter(programs.iter().copied().map(text));
        let mut module = Module::parse(context, &source).map_err(message)?;
        for transform in self.transforms {
            let failed = |error| format!("{transform:?} failed: {error}");
            transform.apply(&mut module).map_err(failed)?;
        }
        Ok(module)
    }

    /// Each program that is refused or gives a wrong answer, with what went wrong.
    pub fn failures<'p>(
        self,
        context: &Context,
        programs: &[&'p Program],
    ) -> Vec<(&'p Program, String)> {
        let problem = match self.outcomes(context, programs) {
            Ok(outcomes) => {
                let judge = |(&program, outcome)| Some((program, fault(program, outcome)?));
                return programs.iter().zip(outcomes).filter_map(judge).collect();
            }
            Err(problem) if programs.len() == 1 => return vec![(programs[0], problem)],
            Err(problem) => problem,
        };
        let parts = programs.chunks(programs.len().div_ceil(5));
        let failures: Vec<_> = parts
            .flat_map(|part| self.failures(context, part))
            .collect();
        match failures.is_empty() {
            true => vec![(
                programs[0],
                format!(
                    "only with the next {} programs: {problem}",
                    programs.len() - 1
                ),
            )],
            false => failures,
        }
    }

    fn outcomes(
        self,
        context: &Context,
        programs: &[&Program],
    ) -> Result<Vec<Result<Outcome, String>>, String> {
        let module = self.module(context, programs)?;
        let target = match self.backend {
            Backend::PlainLoops | Backend::PlainObject => Target::host().threads(1).plain_loops(),
            Backend::Default | Backend::Object => Target::host().threads(1),
        };
        // LLVM takes half the time, so it optimises only what users most often run.
        let target = match self.transforms.is_empty() && self.backend != Backend::PlainLoops {
            true => target,
            false => target.quick_to_compile(),
        };
        if matches!(self.backend, Backend::Object | Backend::PlainObject) {
            let object = Object::compile(&module, &target, crate::linked::NAME).map_err(message)?;
            return linked::call_all(&object, programs);
        }
        let compiled = self.compile(&module, &target).map_err(message)?;
        Ok(programs
            .iter()
            .map(|program| call(&compiled, program).map_err(message))
            .collect())
    }

    #[allow(unsafe_code)]
    fn compile(self, module: &Module, target: &Target) -> opsmith::Result<opsmith::Program> {
        if self.transforms.contains(&Vectorize) || self.transforms.contains(&Affine) {
            // SAFETY: The interpreter has found no undefined behaviour for the arguments of the one
            // call, and these transforms add none unless they have the fault that is sought.
            return unsafe { opsmith::Program::compile_trusted(module, target, &[]) };
        }
        opsmith::Program::compile(module, target)
    }
}

fn call(compiled: &opsmith::Program, program: &Program) -> opsmith::Result<Outcome> {
    let inputs = program.body.arguments.iter().zip(&program.inputs);
    let mut arrays =
        Vec::from_iter(inputs.map(|(argument, input)| Array::new(argument.of.element, input)));
    let arguments = Vec::from_iter(arrays.iter_mut().map(Array::argument));
    let outputs: Vec<Output> = compiled.call(&program.name(), arguments)?;
    let results = program.body.results.iter().zip(outputs);
    let results =
        results.map(|(result, output)| Ok(Array::of_output(result.of.element, output)?.data()));
    Ok(Outcome {
        results: results.collect::<opsmith::Result<_>>()?,
        arguments: arrays.iter().map(Array::data).collect(),
    })
}

fn fault(program: &Program, found: Result<Outcome, String>) -> Option<String> {
    let (expected, found) = match found {
        Ok(found) => (interpret(program).unwrap(), found),
        Err(error) => return Some(format!("the call failed: {error}")),
    };
    let lists = [
        ("result", expected.results, found.results),
        ("argument", expected.arguments, found.arguments),
    ];
    lists.into_iter().find_map(|(what, expected, found)| {
        let position =
            (0..expected.len()).find(|&position| expected.get(position) != found.get(position))?;
        let (expected, found) = (&expected[position], found.get(position));
        Some(format!(
            "wrong {what}\n{what} {position} should be {expected:?}\nbut is {found:?}"
        ))
    })
}
