//! The named form of a structured op: how it is read back and verified.
//!
//! Its operands are the inputs, then the outputs that it accumulates into, or else all outputs.

use super::{Description, Property};
use crate::emit::NamedOp;
use crate::ir::{Attribute, Builder, NewOp, Op, Value};
use crate::sign::Readings;
use crate::{Call, Error, ErrorKind, Result};
use itertools::Itertools;
use opsmith_model::declaration::Role;
use opsmith_model::interface::OperandType;
use opsmith_model::plan::Plan;
use opsmith_model::{
    AttributeKind, AttributeValue, Constant, Declaration, Definition, Element, Function, Type,
};

/// Lists the operands, by declared position, that are unsigned although they could be signed.
pub(super) const UNSIGNED: &str = "unsigned_operands";

/// What makes an op a structured one.
#[derive(Clone, Copy, Debug)]
pub struct Formula {
    /// Its resolved form.
    pub definition: fn() -> Result<Definition>,
}

/// A structured op's operands, in declared order, and its attributes.
#[derive(Clone, PartialEq)]
pub(crate) struct Binding<'f> {
    pub operands: Vec<Option<Value<'f>>>,
    pub attributes: Vec<AttributeValue>,
}

impl<'f> Property<'f> for Function {
    fn read(attribute: Attribute<'f>) -> Option<Self> {
        let name = attribute.as_text()?;
        Self::all().find(|function| format!("{function:?}") == name)
    }

    fn write(self, builder: &Builder<'f>) -> Result<Attribute<'f>> {
        Ok(builder.string_attribute(&format!("{self:?}")))
    }
}

fn malformed<T>(problem: String) -> Result<T> {
    Err(Error::new(ErrorKind::Ir, problem))
}

impl NamedOp for Description {
    fn start<'a, 'f>(
        &self,
        builder: &'a Builder<'f>,
        declaration: &'a Declaration,
        plan: &Plan,
    ) -> Result<NewOp<'a, 'f>> {
        self.ensure_registered(builder)?;
        let mut op = builder.op(self.name);
        for (declared, value) in declaration.attributes.iter().zip(&plan.attributes) {
            let value = Formula::attribute(builder, declared.kind, value)?;
            op = op.attribute(&declared.name.text, value);
        }
        let is_marked = |&operand: &usize| {
            let element = plan.arrays[operand].element;
            OperandType::of(declaration, &declaration.operands[operand]).reading(element, false)
                != element
        };
        let unsigned: Vec<usize> = (0..declaration.operands.len()).filter(is_marked).collect();
        if !unsigned.is_empty() {
            op = op.attribute(UNSIGNED, unsigned.write(builder)?);
        }
        Ok(op)
    }
}

impl Formula {
    fn attribute<'f>(
        builder: &Builder<'f>,
        kind: AttributeKind,
        value: &AttributeValue,
    ) -> Result<Attribute<'f>> {
        match (value, kind) {
            (AttributeValue::Scalar(number), AttributeKind::Scalar(element))
                if element != Element::Index =>
            {
                builder.number_attribute(*number, builder.element_type(element))
            }
            (AttributeValue::Scalar(number), _) => {
                builder.number_attribute(*number, builder.element_type(Element::I64))
            }
            (AttributeValue::Array(items), _) => items
                .iter()
                .map(|&item| item as i64)
                .collect::<Vec<_>>()
                .write(builder),
            (AttributeValue::Function(function), _) => function.write(builder),
        }
    }

    /// The default of the attribute at `position`, for [`AttributeSlot`](super::AttributeSlot).
    ///
    /// # Errors
    ///
    /// If it has none.
    pub fn default<'f>(self, builder: &Builder<'f>, position: usize) -> Result<Attribute<'f>> {
        let definition = (self.definition)()?;
        match definition
            .declaration()
            .attributes
            .get(position)
            .and_then(|declared| Some((declared.kind, declared.default.as_ref()?)))
        {
            Some((kind, default)) => Self::attribute(builder, kind, default),
            None => malformed(format!(
                "attribute {position} of `{}` has no default",
                definition.name()
            )),
        }
    }

    /// The operands and attributes of the named op `op`, and the type of each result.
    pub(crate) fn read<'f>(
        definition: &Definition,
        op: Op<'f>,
    ) -> Result<(Binding<'f>, Vec<Type>)> {
        let declaration = definition.declaration();
        let positions = |chosen: &dyn Fn(usize, Role) -> bool| -> Vec<usize> {
            declaration
                .operands
                .iter()
                .enumerate()
                .filter(|(position, operand)| chosen(*position, operand.role))
                .map(|(position, _)| position)
                .collect()
        };
        let (inputs, outputs) = (
            positions(&|_, role| role != Role::Output),
            positions(&|_, role| role == Role::Output),
        );
        let accumulated =
            positions(&|position, role| role == Role::Output && definition.reads(position));
        let Some(passed) = [&accumulated, &outputs]
            .into_iter()
            .find(|passed| inputs.len() + passed.len() == op.operand_count())
        else {
            return malformed(format!(
                "it needs {} operand(s), but has {}",
                inputs.len() + accumulated.len(),
                op.operand_count()
            ));
        };
        let Some(unsigned) = op
            .attribute(UNSIGNED)
            .map_or(Some(Vec::new()), Vec::<usize>::read)
            .filter(|listed| {
                listed
                    .iter()
                    .all(|&operand| operand < declaration.operands.len())
            })
        else {
            return malformed(format!(
                "`{UNSIGNED}` must list positions of its parameters"
            ));
        };
        // A type that fits with neither sign is left as it is written, for the message.
        let reading = |operand: usize, element| {
            let declared = &declaration.operands[operand];
            Some(
                OperandType::of(declaration, declared)
                    .reading(element, unsigned.contains(&operand)),
            )
            .filter(|&read| {
                unsigned.contains(&operand)
                    || OperandType::of(declaration, declared)
                        .elements
                        .contains(read)
            })
            .unwrap_or(element)
        };
        let mut operands = vec![None; declaration.operands.len()];
        for (&operand, value) in inputs.iter().chain(passed).zip(op.operands()) {
            let has_sign = |element: &Element| {
                element.is_integer() && declaration.operands[operand].role != Role::Shape
            };
            let element = value.type_ref().element().filter(has_sign);
            let sign = element.map(|element| !reading(operand, element).is_unsigned());
            operands[operand] = Some(value.with_known_sign(sign));
        }
        let on_memrefs = op
            .operands()
            .iter()
            .any(|operand| operand.type_ref().is_memref());
        if op.results().len() != if on_memrefs { 0 } else { outputs.len() } {
            return malformed("it needs one result for each output that is a tensor".into());
        }
        let result = |(&output, result): (&usize, Value<'f>)| match (
            result.type_ref().to_type(),
            operands[output],
        ) {
            (Some(of), passed)
                if result.type_ref().is_tensor()
                    && passed.is_none_or(|passed| passed.type_ref() == result.type_ref()) =>
            {
                Ok(Type {
                    element: reading(output, of.element),
                    ..of
                })
            }
            _ => malformed(format!(
                "`{}` cannot have the result type `{}`",
                declaration.operands[output].name,
                result.type_ref()
            )),
        };
        let results = outputs
            .iter()
            .zip(op.results())
            .map(result)
            .collect::<Result<_>>()?;
        let attribute = |declared: &opsmith_model::declaration::Attribute| {
            let Some(found) = op.attribute(&declared.name.text) else {
                return declared.default.clone();
            };
            Some(match (declared.kind, found.as_constant()) {
                (AttributeKind::Array(..), _) => AttributeValue::Array(
                    found.as_integers()?.into_iter().map(i128::from).collect(),
                ),
                (AttributeKind::Function(_) | AttributeKind::Cast, _) => {
                    AttributeValue::Function(Function::read(found)?)
                }
                (AttributeKind::Scalar(element), Some(Constant::Integer(whole)))
                    if element.is_unsigned() =>
                {
                    AttributeValue::Scalar(Constant::of(whole, element))
                }
                (_, number) => AttributeValue::Scalar(number?),
            })
        };
        match declaration.attributes.iter().map(attribute).collect() {
            Some(attributes) => Ok((
                Binding {
                    operands,
                    attributes,
                },
                results,
            )),
            None => malformed("an attribute is missing, or of the wrong type".into()),
        }
    }

    /// The operands and attributes of the named op `op`, and the one reading that it records.
    pub(crate) fn read_with_signs<'f>(
        definition: &Definition,
        op: Op<'f>,
    ) -> Result<(Binding<'f>, Readings<'f>)> {
        let (binding, types) = Self::read(definition, op)?;
        let is_signed =
            |operand: &Option<Value>| operand.and_then(Value::given_sign) != Some(false);
        let mut signs: Vec<_> = binding.operands.iter().map(is_signed).collect();
        let declared = &definition.declaration().operands;
        let outputs = (0..declared.len()).filter(|&operand| declared[operand].role == Role::Output);
        for (output, of) in outputs.clone().zip(types) {
            signs[output] = !of.element.is_unsigned();
        }
        let mut readings = Readings::new(definition, &binding.operands, op.results().zip(outputs));
        readings.add(signs);
        Ok((binding, readings))
    }

    /// The sign that the named op `op` records for `value`, which is its result or its operand.
    pub(super) fn sign<'f>(self, op: Op<'f>, value: Value<'f>) -> Option<bool> {
        let (binding, results) = Self::read(&(self.definition)().ok()?, op).ok()?;
        if value.definition() == Some(op) {
            return Some(!results.get(value.position())?.element.is_unsigned());
        }
        let operands = binding.operands.into_iter().flatten();
        let uses = operands.filter(|&operand| operand == value);
        uses.filter_map(Value::given_sign).all_equal_value().ok()
    }

    /// The call that the named op `op` stands for.
    pub(super) fn call(self, op: Op<'_>) -> Result<Call<'_>> {
        let definition = (self.definition)()?;
        let (binding, results) = Self::read(&definition, op)?;
        Ok(binding.call(&definition, results.into_iter().map(Some)))
    }

    pub(super) fn verify<'f>(self, builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
        self.call(op)?.check(builder)
    }
}

impl<'f> Binding<'f> {
    /// `results` has the type to ask of each output that is not passed.
    pub fn call(
        self,
        definition: &Definition,
        mut results: impl Iterator<Item = Option<Type>>,
    ) -> Call<'f> {
        let declaration = definition.declaration();
        let (outputs, inputs): (Vec<_>, Vec<_>) = declaration
            .operands
            .iter()
            .zip(self.operands)
            .partition(|(operand, _)| operand.role == Role::Output);
        let mut call = Call::new(
            definition,
            inputs.into_iter().filter_map(|(_, value)| value),
        );
        for (position, (_, passed)) in outputs.into_iter().enumerate() {
            call = match (passed, results.next().flatten()) {
                (Some(passed), _) => call.into_output(position, passed),
                (None, Some(of)) => call.result_of_output(position, of),
                (None, None) => call,
            };
        }
        declaration
            .attributes
            .iter()
            .zip(self.attributes)
            .fold(call, |call, (declared, value)| {
                call.attribute(&declared.name.text, value)
            })
    }
}
