//! Machine code has one element type and one rank for each operand. An export settles those, and defines the functions of one op.

use crate::jit::direct::borrowed::{Borrowed, MOST_DIMENSIONS};
use crate::jit::direct::function::{Function, Job};
use crate::jit::direct::request::{Outputs, Request, Setting};
use crate::target::unfit;
use opsmith_builder::model::declaration::{DeclaredOperand, Role, Syntax};
use opsmith_builder::model::{AttributeValue, Declaration, Definition, Element};
use opsmith_builder::{Builder, Error, Native, Result};
use std::collections::BTreeMap;

/// One op of a [`Library`](crate::Library), at one choice of types.
#[derive(Clone, Debug)]
#[must_use = "an export does nothing until a library has it"]
pub struct Export {
    definition: Definition,
    name: String,
    summary: Option<String>,
    elements: BTreeMap<String, Element>,
    batches: BTreeMap<String, usize>,
    attributes: BTreeMap<String, AttributeValue>,
    sizes: Vec<String>,
    has_run: bool,
    has_into: bool,
    has_gradient: bool,
}

/// Which function of an `#[op]` one stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Run,
    RunInto,
    Vjp,
}

/// How an argument reaches its port.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Operand(Role),
    Size,
}

pub struct Parameter {
    pub name: String,
    pub passing: Passing,
    /// The names of its sizes.
    pub shape: String,
}

/// One function of a library.
pub struct Exported {
    pub name: String,
    pub form: Form,
    pub summary: String,
    pub function: Function,
    /// One for each port.
    pub parameters: Vec<Parameter>,
    /// What each result is.
    pub results: Vec<String>,
}

/// An operand with its type.
struct Settled<'a> {
    declared: &'a DeclaredOperand,
    element: Element,
    rank: usize,
}

impl Export {
    /// The function `NAME`, which has the parameters and the results of the op's `run`.
    pub fn new(definition: Definition) -> Self {
        Self {
            name: definition.name().into(),
            definition,
            summary: None,
            elements: BTreeMap::new(),
            batches: BTreeMap::new(),
            attributes: BTreeMap::new(),
            sizes: Vec::new(),
            has_run: true,
            has_into: false,
            has_gradient: false,
        }
    }

    /// Gives the function another name than the op's, as a second export of one op needs.
    pub fn named(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    /// Starts the documentation of each function.
    pub fn summary(mut self, text: &str) -> Self {
        self.summary = Some(text.into());
        self
    }

    /// Gives the type variable `variable` the type `T`. Each variable needs one.
    pub fn element<T: Native>(mut self, variable: &str) -> Self {
        self.elements.insert(variable.into(), T::ELEMENT);
        self
    }

    /// Says how many dimensions `[NAME]` stands for. The default is one.
    pub fn batch(mut self, name: &str, rank: usize) -> Self {
        self.batches.insert(name.into(), rank);
        self
    }

    /// Sets an attribute. Its value is compiled in, so it is no parameter.
    pub fn attribute(mut self, name: &str, value: impl Into<AttributeValue>) -> Self {
        self.attributes.insert(name.into(), value.into());
        self
    }

    /// Makes a size that only outputs have the next parameter, after all others.
    pub fn size(mut self, name: &str) -> Self {
        self.sizes.retain(|other| other != name);
        self.sizes.push(name.into());
        self
    }

    /// Adds the function `NAME_into`, which is like `run_into`.
    pub fn with_into(self) -> Self {
        Self {
            has_into: true,
            ..self
        }
    }

    /// Has `NAME_into` in place of `NAME`, as an op that reads its output needs.
    pub fn only_into(self) -> Self {
        Self {
            has_run: false,
            ..self.with_into()
        }
    }

    /// Adds the function `NAME_vjp`, which is like `vjp`.
    pub fn with_gradient(self) -> Self {
        Self {
            has_gradient: true,
            ..self
        }
    }

    fn mistake(&self, problem: String) -> Error {
        unfit(format!("`{}`: {problem}", self.name))
    }

    /// Defines its functions in the module of `builder`, and adds them to `functions`.
    pub(super) fn define(&self, builder: &Builder, functions: &mut Vec<Exported>) -> Result<()> {
        self.check_names()?;
        let operands = self
            .definition
            .declaration()
            .operands
            .iter()
            .map(|it| self.settled(it));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let forms = [
            (Form::Run, "", self.has_run),
            (Form::RunInto, "_into", self.has_into),
            (Form::Vjp, "_vjp", self.has_gradient),
        ];
        for (form, suffix, _) in forms.into_iter().filter(|it| it.2) {
            let name = format!("{}{suffix}", self.name.trim_start_matches("r#"));
            if functions.iter().any(|it| it.name == name) {
                return Err(self.mistake(format!(
                    "the library has a function `{name}` already; choose another name with `named`"
                )));
            }
            functions.push(self.function(builder, name, form, &operands)?);
        }
        Ok(())
    }

    fn check_names(&self) -> Result<()> {
        let declaration = self.definition.declaration();
        let operands = declaration.operands.iter().map(|it| it.name.text.as_str());
        if let Some(name) = operands
            .chain([self.name.as_str()])
            .find(|it| !super::bindings::is_identifier(it))
        {
            return Err(self.mistake(format!("{name:?} is no Rust identifier")));
        }
        let has_variable =
            |name: &&String| declaration.generics.iter().any(|it| it.0.text == **name);
        let has_batch = |name: &&String| {
            declaration
                .operands
                .iter()
                .any(|it| it.batch() == Some(name))
        };
        let has_attribute = |name: &&String| {
            declaration
                .attributes
                .iter()
                .any(|it| it.name.text == **name)
        };
        let unknown = [
            (
                "type variable",
                self.elements.keys().find(|it| !has_variable(it)),
            ),
            ("batch", self.batches.keys().find(|it| !has_batch(it))),
            (
                "attribute",
                self.attributes.keys().find(|it| !has_attribute(it)),
            ),
        ];
        match unknown
            .into_iter()
            .find_map(|(kind, name)| Some((kind, name?)))
        {
            Some((kind, name)) => Err(self.mistake(format!("it has no {kind} `{name}`"))),
            None => Ok(()),
        }
    }

    fn settled<'a>(&self, declared: &'a DeclaredOperand) -> Result<Settled<'a>> {
        let element = match &declared.element {
            Some(name) => {
                let element = self
                    .elements
                    .get(&name.text)
                    .copied()
                    .or(Element::from_name(&name.text));
                element.ok_or_else(|| {
                    self.mistake(format!(
                        "give `{name}` a type, as with `element::<f32>(\"{name}\")`"
                    ))
                })?
            }
            None => Element::U8,
        };
        let rank = match declared.batch() {
            Some(name) => self
                .batches
                .get(name)
                .unwrap_or(&1)
                .saturating_add(declared.shape.len() - 1),
            None => declared.shape.len(),
        };
        if rank > MOST_DIMENSIONS {
            return Err(self.mistake(format!(
                "`{}` has more than {MOST_DIMENSIONS} dimensions",
                declared.name
            )));
        }
        Ok(Settled {
            declared,
            element,
            rank,
        })
    }

    fn function(
        &self,
        builder: &Builder,
        name: String,
        form: Form,
        operands: &[Settled],
    ) -> Result<Exported> {
        let (outputs, inputs): (Vec<_>, Vec<_>) = operands
            .iter()
            .partition(|it| it.declared.role == Role::Output);
        let has_gradient = |it: &&Settled| form == Form::Vjp && it.element.is_float();
        let cotangents = Vec::from_iter(outputs.iter().copied().filter(has_gradient));
        let varying = Vec::from_iter(inputs.iter().copied().filter(has_gradient));
        if form == Form::Vjp && (cotangents.is_empty() || varying.is_empty()) {
            return Err(self.mistake(
                "it has no gradient, since it does not both take and give floats".into(),
            ));
        }
        let sizes = if form == Form::RunInto {
            &[][..]
        } else {
            &self.sizes
        };

        let mut parameters = Vec::from_iter(inputs.iter().map(|it| it.parameter()));
        parameters.extend(cotangents.iter().map(|it| Parameter {
            name: format!("{}_cotangent", it.name()),
            passing: Passing::Operand(Role::Input),
            ..it.parameter()
        }));
        parameters.extend(sizes.iter().map(|size| Parameter {
            name: Declaration::size_method(size),
            passing: Passing::Size,
            shape: size.clone(),
        }));
        let mut results = Vec::new();
        if form == Form::RunInto {
            parameters.extend(outputs.iter().map(|it| it.parameter()));
        } else {
            results.extend(
                outputs
                    .iter()
                    .map(|it| format!("`{}`, with the shape `{}`", it.name(), it.shape())),
            );
            results.extend(
                varying
                    .iter()
                    .map(|it| format!("The gradient of `{}`", it.name())),
            );
        }

        let mut given = Vec::from_iter(inputs.iter().map(|it| it.standing_as(it.declared.role)));
        given.extend(cotangents.iter().map(|it| it.standing_as(Role::Input)));
        let attributes = self.definition.declaration().attributes.iter();
        let request = Request {
            inputs: &given,
            attributes: &Vec::from_iter(attributes.map(|it| {
                self.attributes
                    .get(&it.name.text)
                    .map(|value| value as &dyn Setting)
            })),
            sizes: &Vec::from_iter(sizes.iter().map(|size| (size.as_str(), Some(0)))),
        };
        let elements = Vec::from_iter(outputs.iter().map(|it| Some(it.element)));
        let passed = Vec::from_iter(outputs.iter().map(|it| it.standing_as(Role::Output)));
        let (job, outputs) = match form {
            Form::Run => (Job::Run, Outputs::Returned(&elements)),
            Form::RunInto => (Job::Run, Outputs::Passed(&passed)),
            Form::Vjp => (Job::Vjp, Outputs::Returned(&elements)),
        };
        // The prefix keeps it apart from the functions of the C library.
        let function = Function::define(
            builder,
            &format!("op.{name}"),
            &self.definition,
            &request,
            job,
            outputs,
        );
        let function = function.map_err(|error| self.reworded(error))?;
        let summary = self
            .summary
            .clone()
            .unwrap_or_else(|| format!("Runs the op `{}`.", self.definition.name()));
        Ok(Exported {
            name,
            form,
            summary,
            function,
            parameters,
            results,
        })
    }

    /// The remedies for a direct call name methods that an export does not have.
    fn reworded(&self, error: Error) -> Error {
        let mut sizes = self.definition.declaration().output_sizes().into_iter();
        match sizes.find(|size| error.message().contains(&format!("with().size(\"{size}\""))) {
            Some(size) => self.mistake(format!("its inputs do not give the size `{size}`; make it a parameter with `size(\"{size}\")`")),
            None if error.message().ends_with("to `run_into`") => {
                error.with_note(None, "export it with `only_into()`")
            }
            None => error,
        }
    }
}

impl Settled<'_> {
    fn name(&self) -> &str {
        self.declared.name.text.trim_start_matches("r#")
    }

    fn shape(&self) -> String {
        let size = |size: &opsmith_builder::model::declaration::Expression| match &*size.syntax {
            Syntax::Name(name) => name.clone(),
            Syntax::Batch(name) => format!("{name}.."),
            Syntax::Integer(number) => number.to_string(),
            _ => "_".into(),
        };
        format!(
            "[{}]",
            Vec::from_iter(self.declared.shape.iter().map(size)).join(", ")
        )
    }

    fn parameter(&self) -> Parameter {
        Parameter {
            name: self.name().into(),
            passing: Passing::Operand(self.declared.role),
            shape: self.shape(),
        }
    }

    fn standing_as(&self, role: Role) -> Borrowed<'static> {
        Borrowed::standing_for(role, self.element, self.rank)
    }
}
