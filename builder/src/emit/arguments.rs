//! What a call gives for each operand, checked against the declaration.

use super::call::Destination;
use super::signs::siblings;
use super::{Operand, mistake};
use crate::Result;
use crate::ir::{Builder, TypeRef, Value};
use crate::sign::expected_sign;
use opsmith_model::declaration::Role;
use opsmith_model::interface::OperandType;
use opsmith_model::plan::{Axis, Given};
use opsmith_model::{Constant, Container, Declaration, Definition, Element, Planning, Type};

/// What a call gives for one operand.
#[derive(Default)]
pub struct Argument<'f> {
    pub value: Option<Value<'f>>,
    /// The type of the value, or the type that the result should have.
    pub r#type: Option<Type>,
    /// Whether the sign in that type is only a default.
    pub signless: bool,
    /// A Rust number, which becomes a constant once the plan has decided its type.
    pub number: Option<(Constant, Element)>,
}

/// Emits the ops that are operands, and lists the arguments in declared order.
pub fn gather<'f>(
    builder: &Builder<'f>,
    declaration: &Declaration,
    inputs: Vec<Operand<'f>>,
    outputs: Vec<Destination<'f>>,
) -> Result<Vec<Argument<'f>>> {
    let (mut inputs, mut outputs) = (inputs.into_iter(), outputs.into_iter());
    let mut arguments = Vec::with_capacity(declaration.operands.len());
    for declared in &declaration.operands {
        let given = match declared.role {
            Role::Output => outputs.next(),
            _ => inputs.next().map(Destination::Passed),
        };
        let (name, is_scalar) = (&declared.name, declared.role == Role::Scalar);
        let mut argument = Argument::default();
        match given {
            None | Some(Destination::Inferred) => {}
            Some(Destination::Typed(of)) => argument.r#type = Some(of),
            Some(Destination::Passed(Operand::Number(value, element))) => {
                if !is_scalar && !declared.broadcasts() {
                    return mistake(format!("`{name}` needs a tensor or a memref, not a number"));
                }
                argument.number = Some((value, element));
            }
            Some(Destination::Passed(operand)) => {
                let value = operand.emit(builder, None)?;
                let fits = |of: &Type| {
                    (of.container == Container::Scalar) == is_scalar || declared.broadcasts()
                };
                let Some(of) = value.r#type().filter(fits) else {
                    let needed = if is_scalar {
                        "a scalar"
                    } else {
                        "a ranked tensor or memref"
                    };
                    let found = value.type_ref();
                    return mistake(format!(
                        "`{name}` needs {needed} of a known element type, but it is `{found}`"
                    ));
                };
                argument.signless = of.element.is_integer() && value.is_signed().is_none();
                (argument.value, argument.r#type) = (Some(value), Some(of));
            }
        }
        arguments.push(argument);
    }
    Ok(arguments)
}

/// Whether the op works on tensors or on memrefs.
pub fn container<'f>(declaration: &Declaration, arguments: &[Argument<'f>]) -> Result<Container> {
    let named = || declaration.operands.iter().zip(arguments);
    let mut shaped = named()
        .filter_map(|(operand, argument)| Some((operand, argument.r#type.as_ref()?)))
        .filter(|(_, of)| of.container != Container::Scalar);
    let Some((first, of)) = shaped.next() else {
        return Ok(Container::Tensor);
    };
    if let Some((other, other_type)) = shaped.find(|(_, other)| other.container != of.container) {
        return mistake(format!(
            "`{}` is `{of}` but `{}` is `{other_type}`; use all tensors or all memrefs",
            first.name, other.name
        ));
    }
    for (position, (output, argument)) in named().enumerate() {
        if of.container != Container::MemRef || output.role != Role::Output {
            continue;
        }
        let name = &output.name;
        if argument.value.is_none() {
            return mistake(format!(
                "the memref `{name}` must be passed with `.into(..)`"
            ));
        }
        for (index, (other, given)) in named().enumerate() {
            if index != position && other.role != Role::Shape && given.value == argument.value {
                return mistake(format!(
                    "the output `{name}` is the same memref as `{}`; an output must not overlap another operand",
                    other.name
                ));
            }
        }
    }
    Ok(of.container)
}

/// Gives the `expected` types to the outputs that have none.
pub fn expect(
    builder: &Builder,
    declaration: &Declaration,
    arguments: &mut [Argument],
    expected: &[TypeRef],
) {
    let declared = &declaration.operands;
    let outputs = (0..declared.len()).filter(|&operand| declared[operand].role == Role::Output);
    for (output, of) in outputs.zip(expected) {
        let (None, Some(of)) = (&arguments[output].r#type, of.to_type()) else {
            continue;
        };
        let has_sign =
            |other: usize| arguments[other].r#type.is_some() && !arguments[other].signless;
        let allowed = OperandType::of(declaration, &declared[output]).elements;
        let mut sign = None;
        if of.element.is_integer() && !siblings(declaration, output).into_iter().any(has_sign) {
            sign = expected_sign(of.element, builder.builds_operand)
                .filter(|&signed| allowed.contains(of.element.with_sign(signed)));
        }
        arguments[output].signless = of.element.is_integer() && sign.is_none();
        arguments[output].r#type = Some(Type {
            element: of.element.with_sign(sign.unwrap_or(true)),
            ..of
        });
    }
}

/// What the plan may know of one argument.
pub fn given(definition: &Definition, arguments: &[Argument], position: usize) -> Given {
    let (argument, declaration) = (&arguments[position], definition.declaration());
    if let Some((_, native)) = argument.number {
        // A number takes the type that the declaration or another operand gives it, as a literal does.
        let element_name =
            |position: usize| Some(&declaration.operands[position].element.as_ref()?.text);
        let is_decided = element_name(position)
            .is_some_and(|name| Element::from_name(name).is_some())
            || (0..arguments.len()).any(|other| {
                arguments[other].r#type.is_some() && element_name(other) == element_name(position)
            });
        return Given {
            element: (!is_decided).then_some(native),
            signless: false,
            shape: Some(Vec::new()),
            passed: true,
        };
    }
    let Some(of) = &argument.r#type else {
        return Given::default();
    };
    let passed = argument.value.is_some();
    let axis = |size: &Option<usize>| match *size {
        Some(size) if definition.needs_sizes() => Axis::Static(size),
        None if !passed => Axis::Inferred,
        _ => Axis::Symbolic,
    };
    Given {
        element: Some(of.element),
        signless: argument.signless,
        // A scalar type for a result gives only the element type.
        shape: (passed || of.container != Container::Scalar)
            .then(|| of.shape.iter().map(axis).collect()),
        passed,
    }
}
