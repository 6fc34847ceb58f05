//! An op must compute the same however it is emitted and compiled. This runs one on tensors and
//! memrefs, with static and dynamic sizes, on both paths, after outlining and as affine loops.

use super::number::{Exact, Number};
use crate::support::stock;
use opsmith::model::declaration::Role;
use opsmith::model::{AttributeValue, Definition};
use opsmith::ndarray::{Array, ArrayD, Dimension, IntoDimension, IxDyn};
use opsmith::prelude::*;
use opsmith::{Argument, Call, ErrorKind, Output};
use std::ops::Range;
use std::panic::Location;

/// An array of any type and rank. One of no dimensions also stands for a scalar operand.
pub trait Data: Send + Sync {
    fn r#type(&self, role: Role, form: Form) -> Type;
    fn argument(&mut self, role: Role, form: Form) -> Argument<'_>;
    fn boxed(&self) -> Box<dyn Data>;
    fn filled(&self, value: f64) -> Box<dyn Data>;
    fn numbers(&self) -> ArrayD<Exact>;
    /// The numbers of `output`, which has this element type.
    fn numbers_of(&self, output: Output) -> Result<ArrayD<Exact>>;
}

impl<T: Number, D: Dimension + 'static> Data for Array<T, D> {
    fn r#type(&self, role: Role, form: Form) -> Type {
        let size = |&size: &usize| if form.is_dynamic { DYNAMIC } else { size };
        match role {
            Role::Scalar => scalar::<T>(),
            _ if form.is_memref => memref::<T>(self.shape().iter().map(size)),
            _ => tensor::<T>(self.shape().iter().map(size)),
        }
    }

    fn argument(&mut self, role: Role, form: Form) -> Argument<'_> {
        match role {
            Role::Output if form.is_memref => self.into(),
            _ => (&*self).into(),
        }
    }

    fn boxed(&self) -> Box<dyn Data> {
        Box::new(self.clone())
    }

    fn filled(&self, value: f64) -> Box<dyn Data> {
        Box::new(self.mapv(|_| T::of(value)))
    }

    fn numbers(&self) -> ArrayD<Exact> {
        self.mapv(T::exact).into_dyn()
    }

    fn numbers_of(&self, output: Output) -> Result<ArrayD<Exact>> {
        Ok(output.into_array::<T, IxDyn>()?.numbers())
    }
}

/// Whole numbers from `range`. Each call has its own, which are the same in each run of a test.
pub fn random<T: Number, S: IntoDimension>(shape: S, range: Range<i64>) -> Array<T, S::Dim> {
    thread_local!(static SOURCE: std::cell::RefCell<fastrand::Rng> = fastrand::Rng::with_seed(15).into());
    SOURCE.with_borrow_mut(|source| {
        Array::from_shape_simple_fn(shape.into_dimension(), || {
            T::from_exact(Exact::Integer(source.i64(range.clone()).into()))
        })
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Form {
    is_memref: bool,
    is_dynamic: bool,
}

/// One call of one function.
struct Trial {
    label: String,
    function: String,
    form: Form,
    arguments: Vec<(Role, Box<dyn Data>)>,
    expected: std::result::Result<Vec<Box<dyn Data>>, String>,
}

/// The trials of one op.
pub struct Trials<'c> {
    definition: Definition,
    module: Module<'c>,
    /// What tells each function of the module from the others.
    functions: Vec<String>,
    trials: Vec<Trial>,
    /// The relative error that floats may have.
    pub tolerance: f64,
    /// What an output that the op accumulates into starts from, if it is not passed.
    pub identity: f64,
    /// Whether later trials give the type of each output that they do not pass.
    pub gives_types: bool,
    /// Whether later trials are also built with static sizes, which takes a compilation for each.
    pub is_static: bool,
    /// Whether the module is compiled in every way, and not only as plain loops.
    pub takes_every_path: bool,
    /// The attributes of later trials.
    pub attributes: Vec<(&'static str, AttributeValue)>,
}

type List<'a> = &'a [&'a dyn Data];

impl Trials<'_> {
    /// On `inputs`, the op gives `expected`.
    #[track_caller]
    pub fn gives(&mut self, inputs: List, expected: List) {
        self.add(inputs, expected, false, Ok(expected));
    }

    /// On `inputs`, the op turns the outputs `before` into `after`.
    #[track_caller]
    pub fn updates(&mut self, inputs: List, before: List, after: List) {
        self.add(inputs, before, true, Ok(after));
    }

    /// On `inputs` and `outputs`, the code fails with an error that holds `message`.
    #[track_caller]
    pub fn fails(&mut self, inputs: List, outputs: List, message: &str) {
        self.add(inputs, outputs, true, Err(message));
    }

    #[track_caller]
    fn add(
        &mut self,
        inputs: List,
        outputs: List,
        are_passed: bool,
        expected: std::result::Result<List, &str>,
    ) {
        let (definition, place) = (self.definition.clone(), Location::caller());
        let declaration = definition.declaration();
        let operands = declaration.operands.iter().enumerate();
        let written = operands.filter(|(_, operand)| operand.role == Role::Output);
        for (is_memref, is_dynamic) in [(false, true), (true, true), (false, false), (true, false)]
        {
            if !is_dynamic && !self.is_static {
                continue;
            }
            let (form, passes) = (
                Form {
                    is_memref,
                    is_dynamic,
                },
                are_passed || is_memref,
            );
            let roles = declaration.inputs().map(|input| input.role);
            let mut arguments = Vec::from_iter(roles.zip(inputs.iter().map(|input| input.boxed())));
            for ((position, _), output) in written.clone().zip(outputs).filter(|_| passes) {
                arguments.push(match (are_passed, definition.reads(position)) {
                    (true, _) => (Role::Output, output.boxed()),
                    (false, true) => (Role::Output, output.filled(self.identity)),
                    (false, false) => (Role::Output, output.filled(99.0)),
                });
            }
            let types = Vec::from_iter(
                arguments
                    .iter()
                    .map(|(role, data)| data.r#type(*role, form)),
            );
            let fixed = Form {
                is_dynamic: false,
                ..form
            };
            let typed = outputs.iter().filter(|_| self.gives_types && !passes);
            let results = Vec::from_iter(typed.map(|output| output.r#type(Role::Output, fixed)));
            let names = Vec::from_iter(types.iter().map(Type::to_string)).join(", ");
            let label = format!("{place} ({names})");
            let function = match self.function(&types, &results, is_memref) {
                Ok(function) => function,
                // With static sizes, the mistake may be known before the code runs.
                Err(error)
                    if !is_dynamic && expected.is_err() && error.kind() == ErrorKind::Emission =>
                {
                    continue;
                }
                Err(error) => panic!("{label}: {error}"),
            };
            let expected = expected.map(|all| all.iter().map(|each| each.boxed()).collect());
            let expected = expected.map_err(str::to_owned);
            self.trials.push(Trial {
                label,
                function,
                form,
                arguments,
                expected,
            });
        }
    }

    /// The name of the function that emits the op on arguments of `types`.
    fn function(&mut self, types: &[Type], results: &[Type], is_memref: bool) -> Result<String> {
        let key = format!("{types:?} {results:?} {:?}", self.attributes);
        if let Some(known) = self.functions.iter().position(|other| *other == key) {
            return Ok(format!("form{known}"));
        }
        let (name, definition) = (format!("form{}", self.functions.len()), &self.definition);
        self.module.variadic_func(&name, types, |f, values| {
            let (inputs, outputs) = values.split_at(definition.declaration().inputs().count());
            let mut call = Call::new(definition, inputs.iter().copied());
            for (name, value) in &self.attributes {
                call = call.attribute(name, value.clone());
            }
            call = outputs.iter().fold(call, |call, &output| call.into(output));
            let results = f.emit(results.iter().cloned().fold(call, Call::result))?;
            Ok(if is_memref { Vec::new() } else { results })
        })?;
        self.functions.push(key);
        Ok(name)
    }

    /// The module, compiled in each way.
    fn programs(&self) -> Vec<(&'static str, Result<Program>)> {
        let text = self.module.to_string();
        let plain = Target::host().plain_loops().quick_to_compile();
        let mut programs = vec![("plain loops", Program::compile(&self.module, &plain))];
        if !self.takes_every_path {
            return programs;
        }
        stock("mlir-opt", &[], &text);
        let changed = |change: &dyn Fn(&mut Module) -> Result<()>| {
            let mut module = Module::parse(self.module.context(), &text)?;
            change(&mut module)?;
            Program::compile(&module, &plain)
        };
        let is_structured = |op: Op| op.name().starts_with("linalg.") && op.region_count() > 0;
        let outline = |module: &mut Module| module.outline_each("part", is_structured).map(drop);
        programs.extend([
            (
                "the default path",
                Program::compile(&self.module, &Target::host()),
            ),
            (
                "affine loops",
                changed(&|module| opsmith::lower_to_affine(module)),
            ),
            ("outlined functions", changed(&outline)),
        ]);
        programs
    }
}

impl Trial {
    fn outputs(&self, program: &Program) -> Result<Vec<ArrayD<Exact>>> {
        let mut copies = Vec::from_iter(
            self.arguments
                .iter()
                .map(|(role, data)| (*role, data.boxed())),
        );
        let arguments = copies
            .iter_mut()
            .map(|(role, data)| data.argument(*role, self.form));
        let results: Vec<Output> = program.call(&self.function, Vec::from_iter(arguments))?;
        if self.form.is_memref {
            copies.retain(|(role, _)| *role == Role::Output);
            return Ok(copies.iter().map(|(_, data)| data.numbers()).collect());
        }
        let pairs = self.expected.iter().flatten().zip(results);
        pairs
            .map(|(like, result)| like.numbers_of(result))
            .collect()
    }

    fn fault(
        &self,
        program: &Program,
        pools: &[rayon::ThreadPool; 2],
        tolerance: f64,
    ) -> Option<String> {
        let [alone, shared] = pools
            .each_ref()
            .map(|pool| pool.install(|| self.outputs(program)));
        match (alone, shared, &self.expected) {
            (Ok(alone), Ok(shared), Ok(expected)) => {
                let expected = Vec::from_iter(expected.iter().map(|each| each.numbers()));
                let by_threads = difference(&shared, &alone, 0.0);
                difference(&alone, &expected, tolerance)
                    .or(by_threads.map(|fault| format!("with two threads, {fault}")))
            }
            (Err(error), Err(_), Err(message))
                if error.kind() == ErrorKind::Runtime && error.message().contains(message) =>
            {
                None
            }
            (Err(error), _, Ok(_)) | (_, Err(error), Ok(_)) | (Err(error), Err(_), _) => {
                Some(error.to_string())
            }
            (.., Err(message)) => Some(format!("no error {message:?}")),
        }
    }
}

fn difference(
    found: &[ArrayD<Exact>],
    expected: &[ArrayD<Exact>],
    tolerance: f64,
) -> Option<String> {
    assert_eq!(found.len(), expected.len());
    for (output, (found, expected)) in found.iter().zip(expected).enumerate() {
        if found.shape() != expected.shape() {
            return Some(format!(
                "output {output} has the shape {:?}, not {:?}",
                found.shape(),
                expected.shape()
            ));
        }
        for (position, (found, expected)) in found.iter().zip(expected).enumerate() {
            if !found.matches(*expected, tolerance) {
                return Some(format!(
                    "element {position} of output {output} is {found:?}, not {expected:?}"
                ));
            }
        }
    }
    None
}

/// What goes wrong in the trials that `describe` adds.
pub fn faults(definition: Definition, describe: impl FnOnce(&mut Trials)) -> Vec<String> {
    let context = Context::new();
    let mut op = Trials {
        definition,
        module: Module::new(&context),
        functions: Vec::new(),
        trials: Vec::new(),
        tolerance: 1e-9,
        identity: 0.0,
        gives_types: false,
        is_static: true,
        takes_every_path: true,
        attributes: Vec::new(),
    };
    describe(&mut op);
    assert!(!op.trials.is_empty());
    let pools = [1, 2].map(|threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
    });
    let mut faults = Vec::new();
    for (path, program) in op.programs() {
        match program {
            Ok(program) => faults.extend(op.trials.iter().filter_map(|trial| {
                let fault = trial.fault(&program, &pools, op.tolerance)?;
                Some(format!("{} on {path}: {fault}", trial.label))
            })),
            Err(error) => faults.push(format!("on {path}: {error}")),
        }
    }
    faults
}

/// Runs the trials that `describe` adds, and reports all that fail.
#[track_caller]
pub fn in_every_form(definition: Result<Definition>, describe: impl FnOnce(&mut Trials)) {
    let faults = faults(definition.unwrap(), describe);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Runs `describe` on each of `sizes`. Only the first two are also tried as static sizes.
#[track_caller]
pub fn at_sizes<S: Copy>(
    definition: Result<Definition>,
    sizes: &[S],
    describe: impl Fn(&mut Trials, S),
) {
    in_every_form(definition, |op| {
        for (position, &size) in sizes.iter().enumerate() {
            op.is_static = position < 2;
            describe(op, size);
        }
    });
}

#[test]
fn a_wrong_number_is_noticed_in_every_form() -> Result<()> {
    let (x, wrong) = (
        opsmith::ndarray::array![1, 2],
        opsmith::ndarray::array![1, 1, 2, 3],
    );
    let found = faults(super::scatters::interleave::definition()?, |op| {
        op.gives(&[&x, &x], &[&wrong])
    });
    assert_eq!(found.len(), 16, "{found:?}");
    Ok(())
}
