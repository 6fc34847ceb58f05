//! The named form of a structured op: how it is read back and verified.
//!
//! Its operands are the inputs, then the outputs that it accumulates into, or else all outputs.

use super::{Description, Property};
use crate::emit::NamedOp;
use crate::ir::{Attribute, Builder, NewOp, Op, Value};
use crate::sign::Readings;
use crate::{Call, Error, Result};
use itertools::Itertools;
use opsmith_model::declaration::{self, Role};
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
    Err(Error::ir(problem))
}

/// The value that `op` has for the attribute `declared`, or else its default.
fn read_attribute(declared: &declaration::Attribute, op: Op) -> Option<AttributeValue> {
    let Some(found) = op.attribute(&declared.name.text) else {
        return declared.default.clone();
    };
    Some(match (declared.kind, found.as_constant()) {
        (AttributeKind::Array(..), _) => {
            AttributeValue::Array(found.as_integers()?.into_iter().map(i128::from).collect())
        }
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
        match value {
            AttributeValue::Scalar(number) => {
                let element = match kind {
                    AttributeKind::Scalar(element) if element != Element::Index => element,
                    _ => Element::I64,
                };
                builder.number_attribute(*number, builder.element_type(element))
            }
            AttributeValue::Array(items) => {
                Vec::from_iter(items.iter().map(|&item| item as i64)).write(builder)
            }
            AttributeValue::Function(function) => function.write(builder),
        }
    }

    /// The default of the attribute at `position`, for [`AttributeSlot`](super::AttributeSlot).
    ///
    /// # Errors
    ///
    /// If it has none.
    pub fn default<'f>(self, builder: &Builder<'f>, position: usize) -> Result<Attribute<'f>> {
        let definition = (self.definition)()?;
        if let Some(declared) = definition.declaration().attributes.get(position)
            && let Some(default) = &declared.default
        {
            return Self::attribute(builder, declared.kind, default);
        }
        let name = definition.name();
        malformed(format!("attribute {position} of `{name}` has no default"))
    }

    /// The operands and attributes of the named op `op`, and the type of each result.
    pub(crate) fn read<'f>(
        definition: &Definition,
        op: Op<'f>,
    ) -> Result<(Binding<'f>, Vec<Type>)> {
        let declaration = definition.declaration();
        let declared = &declaration.operands;
        let (outputs, inputs): (Vec<_>, Vec<_>) =
            (0..declared.len()).partition(|&operand| declared[operand].role == Role::Output);
        let mut passed = outputs.clone();
        if inputs.len() + outputs.len() != op.operand_count() {
            passed.retain(|&output| definition.reads(output));
        }
        let (needed, found) = (inputs.len() + passed.len(), op.operand_count());
        if needed != found {
            return malformed(format!("it needs {needed} operand(s), but has {found}"));
        }
        let unsigned = op.attribute(UNSIGNED).map_or(Some(Vec::new()), Vec::read);
        let are_operands = |list: &Vec<usize>| list.iter().all(|&each| each < declared.len());
        let Some(unsigned) = unsigned.filter(are_operands) else {
            return malformed(format!(
                "`{UNSIGNED}` must list positions of its parameters"
            ));
        };
        // A type that fits with neither sign is left as it is written, for the message.
        let reading = |operand: usize, element| {
            let of = OperandType::of(declaration, &declared[operand]);
            let is_marked = unsigned.contains(&operand);
            let read = of.reading(element, is_marked);
            let fits = is_marked || of.elements.contains(read);
            if fits { read } else { element }
        };
        let mut operands = vec![None; declared.len()];
        for (&operand, value) in inputs.iter().chain(&passed).zip(op.operands()) {
            let has_sign =
                |element: &Element| element.is_integer() && declared[operand].role != Role::Shape;
            let element = value.type_ref().element().filter(has_sign);
            let sign = element.map(|element| !reading(operand, element).is_unsigned());
            operands[operand] = Some(value.with_known_sign(sign));
        }
        let on_memrefs = op.operands().iter().any(|each| each.type_ref().is_memref());
        if op.results().len() != if on_memrefs { 0 } else { outputs.len() } {
            return malformed("it needs one result for each output that is a tensor".into());
        }
        let mut results = Vec::new();
        for (&output, of) in outputs.iter().zip(op.results().map(Value::type_ref)) {
            let fits =
                of.is_tensor() && operands[output].is_none_or(|passed| passed.type_ref() == of);
            let Some(mut plain) = of.to_type().filter(|_| fits) else {
                let name = &declared[output].name;
                return malformed(format!("`{name}` cannot have the result type `{of}`"));
            };
            plain.element = reading(output, plain.element);
            results.push(plain);
        }
        let attributes = declaration
            .attributes
            .iter()
            .map(|declared| read_attribute(declared, op));
        let Some(attributes) = attributes.collect() else {
            return malformed("an attribute is missing, or of the wrong type".into());
        };
        Ok((
            Binding {
                operands,
                attributes,
            },
            results,
        ))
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
        let inputs = inputs.into_iter().filter_map(|(_, value)| value);
        let mut call = Call::new(definition, inputs);
        for (position, (_, passed)) in outputs.into_iter().enumerate() {
            call = match (passed, results.next().flatten()) {
                (Some(passed), _) => call.into_output(position, passed),
                (None, Some(of)) => call.result_of_output(position, of),
                (None, None) => call,
            };
        }
        for (declared, value) in declaration.attributes.iter().zip(self.attributes) {
            call = call.attribute(&declared.name.text, value);
        }
        call
    }
}
