//! Inputs on which a change is wrong.

use opsmith_builder::model::Element;
use opsmith_builder::{Result, with_native};
use opsmith_check::memory::collect;
use opsmith_check::values::{Data, Number, Sample};
use std::fmt;

/// One argument of a counterexample.
#[derive(Clone)]
pub(crate) struct Input {
    pub element: Element,
    pub shape: Vec<usize>,
    pub numbers: Vec<Number>,
    pub is_poison: bool,
}

impl Input {
    pub fn data(&self) -> Result<Data> {
        with_native!(self.element, T => {
            let element = |number: &Number| match *number {
                Number::Integer(integer) => <T as Sample>::new(integer, 0.0.into()),
                Number::Float(float) => <T as Sample>::new(0, float),
            };
            Ok(Box::new(collect(&self.shape, self.numbers.iter().map(element))?))
        })
    }
}

/// A small function before and after a rule, and arguments on which the two differ.
#[derive(Clone)]
pub struct Counterexample {
    pub(crate) module: String,
    pub(crate) inputs: Vec<Input>,
    pub(crate) difference: String,
}

impl Counterexample {
    /// The text of a module that has the functions `@before` and `@after`.
    pub fn module(&self) -> &str {
        &self.module
    }

    /// What goes wrong. For poison, that names the op and the flag.
    pub fn difference(&self) -> &str {
        &self.difference
    }

    /// Each argument, as text.
    pub fn arguments(&self) -> Vec<String> {
        let text = |input: &Input| match input.data() {
            _ if input.is_poison => "poison".into(),
            Ok(data) => format!("{data:#}").replace('\n', ""),
            Err(error) => error.to_string(),
        };
        self.inputs.iter().map(text).collect()
    }

    /// Each argument, as an array.
    #[doc(hidden)]
    pub fn arrays(&self) -> Result<Vec<Data>> {
        self.inputs.iter().map(Input::data).collect()
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.module)?;
        for (position, argument) in self.arguments().iter().enumerate() {
            writeln!(formatter, "// argument {position} is {argument}")?;
        }
        write!(formatter, "// {}", self.difference)
    }
}

impl fmt::Debug for Counterexample {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
