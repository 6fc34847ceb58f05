//! Emits a structured op: picks its plan, checks its sizes, and builds the plan's ops.

mod arguments;
mod body;
mod call;
mod declared;
mod operand;
mod parts;
mod repeat;
mod shared;
mod signs;
mod sizes;
mod sort;
mod steps;
mod stock;
mod values;

pub use call::{Call, declared_form};
pub use declared::NamedOp;
pub use operand::{Operand, Operands};
pub(crate) use values::fit_results;
pub use values::{Group, IntoValues, decline};

use crate::ir::{Builder, Value};
use crate::{Error, ErrorKind, Result};
use arguments::{Argument, container, expect, gather, given};
use call::Form;
use opsmith_model::declaration::Role;
use opsmith_model::plan::{Plan, Signature};
use opsmith_model::{Constant, Container, Declaration, Definition, Element, Planning};
use smallvec::SmallVec;

/// An op with its operands, ready for [`Builder::emit`].
pub trait Emit<'f> {
    /// Its result, or its results.
    type Output;

    /// Builds it. [`Builder::emit`] calls this, and undoes it if it fails.
    ///
    /// # Errors
    ///
    /// If the operands do not fit.
    fn emit(self, builder: &Builder<'f>) -> Result<Self::Output>;
}

/// An op or a scalar helper that `#[op]` declared.
pub trait Declared {
    /// Its resolved form, made on first use.
    ///
    /// # Errors
    ///
    /// If its formula misuses another op in a way that could not be seen at compile time.
    fn definition() -> Result<Definition>;
}

/// What the expansion of a formula asks rustc about each op that it calls. The facade does not export it.
pub trait Callee {
    /// What the formulas that call it are checked against. It has none if it has a mistake.
    const INTERFACE: Option<opsmith_model::interface::Interface>;

    /// Names the same constant of each callee, so that rustc refuses formulas that call each other.
    const CALLEES: ();

    /// False only for [`NoOp`](crate::NoOp).
    const IS_OP: bool = true;
}

impl<'f> Builder<'f> {
    /// Emits `op`, after any ops that are its operands.
    ///
    /// # Errors
    ///
    /// If an op does not fit its operands or attributes. The block is then as it was.
    pub fn emit<E: Emit<'f>>(&self, op: E) -> Result<E::Output> {
        self.transaction(|builder| op.emit(builder))
    }
}

/// A call gives a value for each output: the new tensor, or the memref itself.
impl<'f> Emit<'f> for Call<'f> {
    type Output = Vec<Value<'f>>;

    fn emit(self, builder: &Builder<'f>) -> Result<Self::Output> {
        self.emit_as(builder, &[], true)
    }
}

impl<'f> Call<'f> {
    /// `expected` has the types for the outputs that cannot be inferred. `is_located` puts the op
    /// at its Rust call site, and not where the builder is.
    pub(crate) fn emit_as(
        self,
        builder: &Builder<'f>,
        expected: &[crate::ir::TypeRef<'f>],
        is_located: bool,
    ) -> Result<Vec<Value<'f>>> {
        let builder = if is_located {
            builder.called_from(self.site)
        } else {
            *builder
        };
        let place = || builder.location().place();
        let definition = self.definition.map_err(|error| error.at(place()))?;
        let (declaration, form) = (definition.declaration(), self.form);
        let emitted = gather(&builder, declaration, self.inputs, self.outputs).and_then(|given| {
            let emitter =
                Emitter::new(builder, &definition, given, self.attributes, expected, form)?;
            emitter.run(form, &definition)
        });
        emitted.map_err(|error| {
            // An error of an op that is an operand already has its own name and place.
            if error.place().is_some() {
                return error;
            }
            let name = format!("`{}`", definition.name());
            error.reworded(ErrorKind::Emission, &name).at(place())
        })
    }
}

fn mistake<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Emission, message))
}

/// One emission of one op.
struct Emitter<'a, 'f> {
    builder: Builder<'f>,
    declaration: &'a Declaration,
    plan: std::sync::Arc<Plan>,
    arguments: Vec<Argument<'f>>,
    container: Container,
    /// The operands whose sign is unknown, and changes nothing.
    signless: Vec<usize>,
    /// What each array of the plan holds so far.
    arrays: SmallVec<[Option<Value<'f>>; 8]>,
    /// Each extent, if it is static.
    extents: SmallVec<[Option<usize>; 8]>,
    /// The value of each scalar of the plan that has one so far.
    scalars: Vec<Option<Value<'f>>>,
    /// The constants and sizes that have been emitted.
    shared: Vec<(shared::Key<'f>, Value<'f>)>,
}

impl<'a, 'f> Emitter<'a, 'f> {
    fn new(
        builder: Builder<'f>,
        definition: &'a Definition,
        mut arguments: Vec<Argument<'f>>,
        attributes: Vec<Option<opsmith_model::AttributeValue>>,
        expected: &[crate::ir::TypeRef<'f>],
        form: Form,
    ) -> Result<Self> {
        let declaration = definition.declaration();
        let container = container(declaration, &arguments)?;
        let signature = |arguments: &[Argument]| Signature {
            operands: (0..arguments.len())
                .map(|position| given(definition, arguments, position))
                .collect(),
            attributes: attributes.clone(),
        };
        let mut plan = definition.plan(signature(&arguments));
        if plan.is_err() && !expected.is_empty() {
            expect(&builder, declaration, &mut arguments, expected);
            plan = definition.plan(signature(&arguments));
        }
        let (plan, mut open) = (plan?, Vec::new());
        if arguments.iter().any(|argument| argument.signless) {
            let signature = signature(&arguments);
            open = signs::open_variables(declaration, &signature, &plan);
            // Outside a rule, a named op would record the default as if it were known.
            let is_recorded = matches!(form, Form::Declared(_)) && !builder.is_in_rule();
            if is_recorded || signs::changes_code(definition, &signature, &plan, &open) {
                signs::check_default(&builder, declaration, &arguments, &open)?;
                open.clear();
            }
        }
        let mut arrays: SmallVec<_> = arguments.iter().map(|argument| argument.value).collect();
        arrays.resize(plan.arrays.len(), None);
        Ok(Self {
            builder,
            declaration,
            scalars: vec![None; plan.scalars],
            plan,
            arguments,
            container,
            signless: open.concat(),
            arrays,
            extents: SmallVec::new(),
            shared: Vec::new(),
        })
    }

    fn run(mut self, form: Form, definition: &Definition) -> Result<Vec<Value<'f>>> {
        let plan = self.plan.clone();
        self.check_sizes(&plan, matches!(form, Form::Generic | Form::Stock))?;
        self.emit_numbers(&plan)?;
        match form {
            Form::Unbuilt => return Ok(Vec::new()),
            Form::Outputs => {}
            Form::Declared(named) => self.emit_declared(&plan, definition, named)?,
            Form::Generic | Form::Stock => self.emit_plan(&plan, matches!(form, Form::Stock))?,
        }
        let mut results = Vec::new();
        for (array, operand) in self.declaration.operands.iter().enumerate() {
            if operand.role != Role::Output {
                continue;
            }
            let (value, element) = (self.array(&plan, array)?, plan.arrays[array].element);
            let sign = (!self.signless.contains(&array)).then_some(!element.is_unsigned());
            if element.is_integer() && self.builder.is_in_rule() {
                crate::sign::note_result(value, sign);
            }
            results.push(value.with_known_sign(sign));
        }
        Ok(results)
    }

    fn emit_numbers(&mut self, plan: &Plan) -> Result<()> {
        for position in 0..self.arguments.len() {
            let Some((number, native)) = self.arguments[position].number else {
                continue;
            };
            let element = plan.arrays[position].element;
            let fits = match number {
                _ if (native == Element::Bool) != (element == Element::Bool) => false,
                Constant::Integer(value) => {
                    element.part().is_float() || Constant::of(value, element) == number
                }
                Constant::Float(_) => element.part().is_float(),
            };
            if !fits {
                return mistake(format!(
                    "`{}` has the type `{element}`, which cannot hold the `{native}` that it is given",
                    self.declaration.operands[position].name
                ));
            }
            self.arrays[position] = Some(self.constant(number, element)?);
        }
        Ok(())
    }
}
