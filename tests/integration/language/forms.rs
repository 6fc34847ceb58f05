//! An op must compute the same however it is emitted and compiled. This runs one on tensors and
//! memrefs, with static and dynamic sizes, on both paths, after outlining, as affine loops and from an
//! object. An op of a `#[dialect]` also runs in its named form, after that is printed and parsed.

mod data;
mod paths;
mod trial;

pub use data::{Data, random};

use data::Form;
use opsmith::dialect::Description;
use opsmith::model::declaration::Role;
use opsmith::model::{AttributeValue, Definition};
use opsmith::prelude::*;
use opsmith::rewrite::Pattern;
use opsmith::{Call, ErrorKind};
use std::collections::HashMap;
use std::panic::Location;
use trial::{Function, Trial};

/// The trials of one op.
pub struct Trials<'c> {
    definition: Definition,
    module: Module<'c>,
    /// The op, if a dialect declares it.
    in_dialect: Option<&'static Description>,
    /// The same functions with that op in its named form.
    named: Module<'c>,
    /// The functions of the module, by what tells each from the others.
    functions: HashMap<String, Function>,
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

    /// The function that emits the op on arguments of `types`.
    fn function(&mut self, types: &[Type], results: &[Type], is_memref: bool) -> Result<Function> {
        let key = format!("{types:?} {results:?} {:?}", self.attributes);
        if let Some(known) = self.functions.get(&key) {
            return Ok(known.clone());
        }
        let (name, definition) = (format!("form{}", self.functions.len()), &self.definition);
        let define = |module: &mut Module, named: Option<&'static Description>| {
            let mut returned = Vec::new();
            module.variadic_func(&name, types, |f, values| {
                let (inputs, outputs) = values.split_at(definition.declaration().inputs().count());
                let mut call = Call::new(definition, inputs.iter().copied());
                if let Some(op) = named {
                    // The op's constructor does just this, for operands whose number rustc knows.
                    call = opsmith::__private::declared_form(call, op);
                }
                for (name, value) in &self.attributes {
                    call = call.attribute(name, value.clone());
                }
                call = outputs.iter().fold(call, |call, &output| call.into(output));
                let results = f.emit(results.iter().cloned().fold(call, Call::result))?;
                let results = if is_memref { Vec::new() } else { results };
                returned.extend(results.iter().map(|result| result.r#type().unwrap()));
                Ok(results)
            })?;
            Result::<_>::Ok(returned)
        };
        let results = define(&mut self.module, None)?;
        if self.in_dialect.is_some() {
            assert_eq!(define(&mut self.named, self.in_dialect).unwrap(), results);
        }
        let function = Function { name, results };
        self.functions.insert(key, function.clone());
        Ok(function)
    }
}

/// What goes wrong in the trials that `describe` adds.
pub fn faults(
    definition: Definition,
    in_dialect: Option<&'static Description>,
    describe: impl FnOnce(&mut Trials),
) -> Vec<String> {
    let context = Context::new();
    let mut op = Trials {
        definition,
        module: Module::new(&context),
        in_dialect,
        named: Module::new(&context),
        functions: HashMap::new(),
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
    op.faults()
}

fn faults_of<'f, P: Pattern<'f>>(describe: impl FnOnce(&mut Trials)) -> Vec<String> {
    let op = P::DESCRIPTION;
    let definition = (op.formula.unwrap().definition)().unwrap();
    faults(definition, op.dialect.and(Some(op)), describe)
}

/// Runs the trials that `describe` adds, and reports all that fail.
#[track_caller]
pub fn in_every_form<'f, P: Pattern<'f>>(describe: impl FnOnce(&mut Trials)) {
    let faults = faults_of::<P>(describe);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Runs `describe` on each of `sizes`. Only the first two are also tried as static sizes.
#[track_caller]
pub fn at_sizes<'f, P: Pattern<'f>, S: Copy>(sizes: &[S], describe: impl Fn(&mut Trials, S)) {
    in_every_form::<P>(|op| {
        for (position, &size) in sizes.iter().enumerate() {
            op.is_static = position < 2;
            describe(op, size);
        }
    });
}

#[test]
fn a_wrong_number_is_noticed_in_every_form() {
    let (x, wrong) = (
        opsmith::ndarray::array![1, 2],
        opsmith::ndarray::array![1, 1, 2, 3],
    );
    let found =
        faults_of::<super::scatters::scattering::interleave>(|op| op.gives(&[&x, &x], &[&wrong]));
    assert_eq!(found.len(), 24, "{found:?}");
}
