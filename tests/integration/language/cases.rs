//! Gathers many small functions in one module, since each compilation is slow, and checks them
//! with stock `mlir-opt` and on both paths.

use super::number::Number;
use crate::support::{both_paths, stock};
use opsmith::ndarray::{Array, Dimension, IntoDimension, IxDyn};
use opsmith::prelude::*;
use opsmith::{Argument, ErrorKind, Output};
use std::panic::Location;

/// An array of any type and rank.
pub trait Sample {
    fn r#type(&self, dynamic: bool) -> Type;
    fn argument(&self) -> Argument<'_>;
    fn boxed(&self) -> Box<dyn Sample>;
    fn difference(&self, found: Output, tolerance: f64) -> Option<String>;
}

impl<T: Number, D: Dimension + 'static> Sample for Array<T, D> {
    fn r#type(&self, dynamic: bool) -> Type {
        tensor::<T>(
            self.shape()
                .iter()
                .map(|&size| if dynamic { DYNAMIC } else { size }),
        )
    }

    fn argument(&self) -> Argument<'_> {
        self.into()
    }

    fn boxed(&self) -> Box<dyn Sample> {
        Box::new(self.clone())
    }

    fn difference(&self, found: Output, tolerance: f64) -> Option<String> {
        let found = match found.into_array::<T, IxDyn>() {
            Ok(found) if found.shape() == self.shape() => found,
            Ok(found) => return Some(format!("shape {:?}, not {:?}", found.shape(), self.shape())),
            Err(error) => return Some(error.to_string()),
        };
        let mut pairs = found.iter().zip(self).enumerate();
        let (position, (found, expected)) = pairs
            .find(|(_, (found, expected))| !found.exact().matches(expected.exact(), tolerance))?;
        Some(format!("element {position} is {found:?}, not {expected:?}"))
    }
}

/// Small whole numbers in no order, whose sums and products are exact.
pub fn sample<T: Number, S: IntoDimension>(shape: S) -> Array<T, S::Dim> {
    let shape = shape.into_dimension();
    let mut state = shape.size() as u32;
    Array::from_shape_simple_fn(shape, || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        T::of(f64::from((state >> 16) % 17) - 8.0)
    })
}

enum Outcome {
    Results(Vec<Box<dyn Sample>>, f64),
    Failure(String),
}

struct Case {
    label: String,
    inputs: Vec<Box<dyn Sample>>,
    outcome: Outcome,
}

pub struct Cases<'c> {
    module: Module<'c>,
    cases: Vec<Case>,
    /// The relative error that later cases may have.
    pub tolerance: f64,
    /// Whether later cases are also built with dynamic sizes.
    pub dynamic: bool,
    /// Names later cases in failures.
    pub label: String,
}

pub trait Body<const N: usize, const M: usize>:
    for<'f> Fn(&Builder<'f>, [Value<'f>; N]) -> Result<[Value<'f>; M]>
{
}

impl<F, const N: usize, const M: usize> Body<N, M> for F where
    F: for<'f> Fn(&Builder<'f>, [Value<'f>; N]) -> Result<[Value<'f>; M]>
{
}

impl Cases<'_> {
    #[track_caller]
    fn add<const N: usize, const M: usize>(
        &mut self,
        inputs: [&dyn Sample; N],
        dynamic: bool,
        body: &impl Body<N, M>,
        outcome: Outcome,
    ) {
        let types = inputs.map(|input| input.r#type(dynamic));
        let names = types.each_ref().map(Type::to_string).join(", ");
        let label = format!("{} {} ({names})", Location::caller(), self.label);
        if let Err(error) = self
            .module
            .func(&format!("case{}", self.cases.len()), types, body)
        {
            panic!("{label}: {error}");
        }
        let inputs = inputs.map(Sample::boxed).into();
        self.cases.push(Case {
            label,
            inputs,
            outcome,
        });
    }

    /// `body` gives `expected`.
    #[track_caller]
    pub fn expect<const N: usize, const M: usize>(
        &mut self,
        inputs: [&dyn Sample; N],
        body: impl Body<N, M>,
        expected: [&dyn Sample; M],
    ) {
        for dynamic in [false, true]
            .into_iter()
            .take(1 + usize::from(self.dynamic))
        {
            let outcome = Outcome::Results(expected.map(Sample::boxed).into(), self.tolerance);
            self.add(inputs, dynamic, &body, outcome);
        }
    }

    /// With dynamic sizes, the call fails with an error that holds `message`.
    #[track_caller]
    pub fn fails<const N: usize, const M: usize>(
        &mut self,
        inputs: [&dyn Sample; N],
        body: impl Body<N, M>,
        message: &str,
    ) {
        self.add(inputs, true, &body, Outcome::Failure(message.into()));
    }

    /// Emission fails if the sizes are static, and the call if they are not.
    #[track_caller]
    pub fn refuses<const N: usize, const M: usize>(
        &mut self,
        inputs: [&dyn Sample; N],
        body: impl Body<N, M>,
        message: &'static str,
    ) {
        let types = inputs.map(|input| input.r#type(false));
        let error = self.module.func("refused", types, &body).unwrap_err();
        assert!(error.message().contains(message), "{error}");
        self.fails(inputs, body, message);
    }
}

impl Case {
    fn fault(&self, program: &Program, name: &str) -> Option<String> {
        let arguments: Vec<_> = self.inputs.iter().map(|input| input.argument()).collect();
        match (program.call::<Vec<Output>>(name, arguments), &self.outcome) {
            (Ok(found), Outcome::Results(expected, tolerance)) => {
                let mut pairs = expected.iter().zip(found).enumerate();
                pairs.find_map(|(position, (expected, found))| {
                    Some(format!(
                        "result {position}: {}",
                        expected.difference(found, *tolerance)?
                    ))
                })
            }
            (Ok(_), Outcome::Failure(message)) => Some(format!("no error {message:?}")),
            (Err(error), Outcome::Failure(message))
                if error.kind() == ErrorKind::Runtime && error.message().contains(message) =>
            {
                None
            }
            (Err(error), _) => Some(error.to_string()),
        }
    }
}

/// Runs the cases that `describe` adds, and reports all that fail.
pub fn check(describe: impl FnOnce(&mut Cases)) {
    let context = Context::new();
    let mut cases = Cases {
        module: Module::new(&context),
        cases: Vec::new(),
        tolerance: 0.0,
        dynamic: true,
        label: String::new(),
    };
    describe(&mut cases);
    assert!(!cases.cases.is_empty());
    stock("mlir-opt", &[], &cases.module.to_string());
    let mut faults = Vec::new();
    for (program, path) in both_paths(&cases.module).iter().zip(["plain", "default"]) {
        for (position, case) in cases.cases.iter().enumerate() {
            let fault = case.fault(program, &format!("case{position}"));
            faults.extend(fault.map(|fault| format!("{} on the {path} path: {fault}", case.label)));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
