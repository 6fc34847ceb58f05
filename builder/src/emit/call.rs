//! An op with its operands and attributes, before it is emitted.

use super::{NamedOp, Operand, mistake};
use crate::Result;
use crate::ir::Value;
use opsmith_model::{AttributeValue, Definition, Type};
use std::panic::Location;

/// What a call says of one output.
pub(super) enum Destination<'f> {
    Inferred,
    Typed(Type),
    Passed(Operand<'f>),
}

/// What a call is emitted as.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Generic,
    Stock,
    /// The op of its dialect.
    Declared(&'static dyn NamedOp),
    /// Nothing: it is only checked.
    Unbuilt,
    /// Only its outputs, with no contents.
    Outputs,
}

/// A use of an op. `#[op]` wraps one in a typed constructor; a program that declares ops at run
/// time makes one itself. A mistake in building it is reported when it is emitted.
#[must_use = "an op does nothing until it is emitted"]
pub struct Call<'f> {
    pub(super) definition: Result<Definition>,
    pub(super) inputs: Vec<Operand<'f>>,
    pub(super) outputs: Vec<Destination<'f>>,
    pub(super) attributes: Vec<Option<AttributeValue>>,
    pub(super) form: Form,
    pub(super) site: &'static Location<'static>,
}

/// `call`, which is emitted as the op `named` of a dialect. The facade does not export this.
pub fn declared_form<'f>(call: Call<'f>, named: &'static dyn NamedOp) -> Call<'f> {
    call.with_form(Form::Declared(named))
}

impl<'f> Call<'f> {
    /// A use of `definition` on `inputs`: its operands that are not outputs, in declared order.
    #[track_caller]
    pub fn new(
        definition: &Definition,
        inputs: impl IntoIterator<Item: Into<Operand<'f>>>,
    ) -> Self {
        Self::try_new(Ok(definition.clone()), inputs)
    }

    /// [`new`](Self::new), for a definition that may have failed to resolve.
    #[track_caller]
    pub fn try_new(
        definition: Result<Definition>,
        inputs: impl IntoIterator<Item: Into<Operand<'f>>>,
    ) -> Self {
        let inputs: Vec<_> = inputs.into_iter().map(Into::into).collect();
        let (attributes, expected) = match &definition {
            Ok(definition) => (
                definition.declaration().attributes.len(),
                definition.declaration().inputs().count(),
            ),
            Err(_) => (0, inputs.len()),
        };
        let found = inputs.len();
        let call = Self {
            definition,
            inputs,
            outputs: Vec::new(),
            attributes: vec![None; attributes],
            form: Form::Generic,
            site: Location::caller(),
        };
        if found != expected {
            return call.fail(format!(
                "it takes {expected} operands, but it is given {found}"
            ));
        }
        call
    }

    fn fail(mut self, problem: String) -> Self {
        if let Ok(definition) = &self.definition {
            self.definition = mistake(format!("`{}`: {problem}", definition.name()));
        }
        self
    }

    /// Sets the attribute `name`.
    pub fn attribute(mut self, name: &str, value: impl Into<AttributeValue>) -> Self {
        let mut declared = self
            .definition
            .iter()
            .flat_map(|definition| &definition.declaration().attributes);
        match declared.position(|attribute| attribute.name.text == name) {
            Some(position) => self.attributes[position] = Some(value.into()),
            None => return self.fail(format!("it has no attribute `{name}`")),
        }
        self
    }

    /// Passes the next output: the tensor to start from, or the memref to write.
    pub fn into(self, destination: impl Into<Operand<'f>>) -> Self {
        let next = self.next_output();
        self.into_output(next, destination)
    }

    /// Gives the type of the next output. A dynamic size in it is inferred, and a scalar type
    /// gives only the element type.
    pub fn result(self, of: Type) -> Self {
        let next = self.next_output();
        self.result_of_output(next, of)
    }

    /// [`into`](Self::into), for the output at `position` among the outputs.
    pub fn into_output(self, position: usize, destination: impl Into<Operand<'f>>) -> Self {
        self.set_output(position, Destination::Passed(destination.into()))
    }

    /// [`result`](Self::result), for the output at `position` among the outputs.
    pub fn result_of_output(self, position: usize, of: Type) -> Self {
        self.set_output(position, Destination::Typed(of))
    }

    /// Emits it, if it has `N` outputs.
    ///
    /// # Errors
    ///
    /// As [`Builder::emit`](crate::Builder::emit).
    pub fn emit_array<const N: usize>(
        self,
        builder: &crate::Builder<'f>,
    ) -> Result<[Value<'f>; N]> {
        match crate::Emit::emit(self, builder)?.try_into() {
            Ok(outputs) => Ok(outputs),
            Err(found) => mistake(format!("the op has {} outputs, not {N}", Vec::len(&found))),
        }
    }

    /// Emits it at the builder's location, and not at its place in Rust, as a lowering should.
    ///
    /// # Errors
    ///
    /// As [`Builder::emit`](crate::Builder::emit).
    pub fn emit_here(self, builder: &crate::Builder<'f>) -> Result<Vec<Value<'f>>> {
        builder.transaction(|builder| self.emit_as(builder, &[], false))
    }

    /// Emits the stock op that the formula is attached to, in place of a `linalg.generic`.
    pub fn named(self) -> Self {
        self.with_form(Form::Stock)
    }

    /// Emits linalg, and not the op of its dialect.
    pub fn generic(self) -> Self {
        self.with_form(Form::Generic)
    }

    /// Checks all that is static, and builds nothing.
    pub(crate) fn check(self, builder: &crate::Builder<'f>) -> Result<()> {
        self.with_form(Form::Unbuilt).emit_as(builder, &[], false)?;
        Ok(())
    }

    /// Gives each output that is passed, and builds a `tensor.empty` for each other.
    pub(crate) fn emit_outputs(self, builder: &crate::Builder<'f>) -> Result<Vec<Value<'f>>> {
        self.with_form(Form::Outputs).emit_here(builder)
    }

    fn with_form(self, form: Form) -> Self {
        Self { form, ..self }
    }

    fn next_output(&self) -> usize {
        self.outputs
            .iter()
            .take_while(|output| !matches!(output, Destination::Inferred))
            .count()
    }

    fn set_output(mut self, position: usize, destination: Destination<'f>) -> Self {
        let outputs = self
            .definition
            .as_ref()
            .map_or(0, |definition| definition.declaration().outputs().count());
        if position >= outputs {
            return self.fail(format!(
                "it is given more outputs than the {outputs} that it has"
            ));
        }
        self.outputs.resize_with(outputs, || Destination::Inferred);
        self.outputs[position] = destination;
        self
    }
}
