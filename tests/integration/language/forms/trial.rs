//! One call of one function, and whether it gives what it should.

use super::data::{Data, Form};
use crate::language::number::Exact;
use crate::linked::{Call, Returned};
use opsmith::model::declaration::Role;
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::{ErrorKind, Output};

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub results: Vec<Type>,
}

pub struct Trial {
    pub label: String,
    pub function: Function,
    pub form: Form,
    pub arguments: Vec<(Role, Box<dyn Data>)>,
    pub expected: Result<Vec<Box<dyn Data>>, String>,
}

impl Trial {
    /// Those of `arguments` that stand for outputs.
    fn written(&self, arguments: impl IntoIterator<Item = ArrayD<Exact>>) -> Vec<ArrayD<Exact>> {
        let pairs = self.arguments.iter().zip(arguments);
        let outputs = pairs.filter(|((role, _), _)| *role == Role::Output);
        outputs.map(|(_, array)| array).collect()
    }

    fn outputs(&self, program: &Program) -> Result<Vec<ArrayD<Exact>>> {
        let mut copies = Vec::from_iter(
            self.arguments
                .iter()
                .map(|(role, data)| (*role, data.boxed())),
        );
        let arguments = copies
            .iter_mut()
            .map(|(role, data)| data.argument(*role, self.form));
        let results: Vec<Output> = program.call(&self.function.name, Vec::from_iter(arguments))?;
        if self.form.is_memref {
            return Ok(self.written(copies.iter().map(|(_, data)| data.numbers())));
        }
        let pairs = self.expected.iter().flatten().zip(results);
        pairs
            .map(|(like, result)| like.numbers_of(result))
            .collect()
    }

    fn fault(&self, found: Result<Vec<ArrayD<Exact>>, String>, tolerance: f64) -> Option<String> {
        match (found, &self.expected) {
            (Ok(found), Ok(expected)) => {
                let expected = Vec::from_iter(expected.iter().map(|each| each.numbers()));
                difference(&found, &expected, tolerance)
            }
            (Err(error), Err(message)) if error.contains(message) => None,
            (Err(error), _) => Some(error),
            (Ok(_), Err(message)) => Some(format!("no error {message:?}")),
        }
    }

    pub fn fault_in_program(
        &self,
        program: &Program,
        pools: &[rayon::ThreadPool; 2],
        tolerance: f64,
    ) -> Option<String> {
        let [alone, shared] = pools
            .each_ref()
            .map(|pool| pool.install(|| self.outputs(program)));
        match (alone, shared) {
            (Ok(alone), Ok(shared)) => {
                let by_threads = difference(&shared, &alone, 0.0);
                self.fault(Ok(alone), tolerance)
                    .or(by_threads.map(|fault| format!("with two threads, {fault}")))
            }
            (Err(error), Err(_)) if error.kind() == ErrorKind::Runtime => {
                self.fault(Err(error.message().into()), tolerance)
            }
            (Err(error), _) | (_, Err(error)) => Some(error.to_string()),
        }
    }

    pub fn call_from_c(&self) -> Call {
        let typed =
            |(role, data): &(Role, Box<dyn Data>)| (data.r#type(*role, self.form), data.numbers());
        Call {
            function: self.function.name.clone(),
            arguments: self.arguments.iter().map(typed).collect(),
            results: self.function.results.clone(),
        }
    }

    pub fn fault_in_object(
        &self,
        returned: Result<Returned, String>,
        tolerance: f64,
    ) -> Option<String> {
        let outputs = |returned: Returned| match self.form.is_memref {
            true => self.written(returned.arguments),
            false => returned.results,
        };
        self.fault(returned.map(outputs), tolerance)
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
