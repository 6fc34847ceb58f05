//! Builds an op that has a formula, and the ops of linalg whose attributes are their maps.

use super::grow::Grower;
use super::pattern::{Form, Node, part};
use crate::corners;
use opsmith_builder::dialect::Description;
use opsmith_builder::model::declaration::{Attribute, DeclaredOperand, Role, Syntax};
use opsmith_builder::model::logic::Sort;
use opsmith_builder::model::{
    AttributeKind, AttributeValue, Constant, Container, Declaration, Element, Function, ScalarOp,
    Type,
};
use opsmith_builder::rewrite::Slot;
use opsmith_builder::{Call, Value, declared_form};
use opsmith_dialects::linalg;
use opsmith_transforms::stock::structured::elementwise;
use rustc_hash::FxHashMap;

/// What the names in a signature stand for.
#[derive(Default)]
struct Bindings {
    elements: FxHashMap<String, Element>,
    /// One size for a name, and any number for a `[B]`.
    sizes: FxHashMap<String, Vec<usize>>,
}

impl Bindings {
    /// Takes what the type of `value` says.
    fn learn(&mut self, operand: &DeclaredOperand, value: Value) -> Option<()> {
        let (element, sizes) = (
            value.type_ref().element()?,
            value.type_ref().sizes().unwrap_or_default(),
        );
        let mut rest = &sizes[..];
        if let Some(name) = &operand.element {
            self.elements
                .entry(name.text.clone())
                .or_insert(if value.is_signed() == Some(false) {
                    element.with_sign(false)
                } else {
                    element
                });
        }
        for size in &operand.shape {
            let count = if matches!(*size.syntax, Syntax::Batch(_)) {
                (sizes.len() + 1).checked_sub(operand.shape.len())?
            } else {
                1
            };
            let (own, others) = rest.split_at_checked(count)?;
            if let Syntax::Name(name) | Syntax::Batch(name) = &*size.syntax {
                self.sizes.entry(name.clone()).or_insert(own.to_vec());
            }
            rest = others;
        }
        Some(())
    }
}

impl<'f> Grower<'_, 'f> {
    pub fn formula(
        &mut self,
        description: &'static Description,
        parts: &[(Slot, Node)],
    ) -> Option<Vec<Value<'f>>> {
        let definition = (description.formula.filter(|_| self.is_drawn())?.definition)().ok()?;
        let declaration = definition.declaration();
        let is_passed = |(position, operand): &(usize, &DeclaredOperand)| {
            operand.role == Role::Output && definition.reads(*position)
        };
        let passed = declaration
            .operands
            .iter()
            .enumerate()
            .filter(is_passed)
            .map(|it| it.1);
        let (listed, mut bindings) = (
            Vec::from_iter(declaration.inputs().chain(passed)),
            Bindings::default(),
        );
        let node = |position: usize| {
            part(
                parts,
                &listed[position].name.text,
                Some([position, listed.len()]),
            )
            .cloned()
            .unwrap_or_default()
        };
        let mut values = vec![None; listed.len()];
        // Other ops go first, and the leaves then take the sizes that those have.
        let mut order = Vec::from_iter(0..listed.len());
        order.sort_by_key(|&position| !self.is_settled(&node(position)));
        for position in order {
            let (node, operand) = (node(position), listed[position]);
            let is_constant =
                matches!(node.form, Form::Op(op, _) if op.name == ScalarOp::Constant.name());
            let value = if self.is_settled(&node) && !is_constant {
                self.value(&node, None)?
            } else {
                let of = self.declared_type(declaration, operand, &mut bindings)?;
                let value = self.value(&node, Some(self.builder.type_ref(&of).ok()?))?;
                if of.element.is_integer() {
                    value.with_sign(!of.element.is_unsigned())
                } else {
                    value
                }
            };
            bindings.learn(operand, value)?;
            values[position] = Some(value);
        }
        let mut values = values.into_iter().flatten();
        let mut call = Call::new(
            &definition,
            values.by_ref().take(declaration.inputs().count()),
        );
        let states_sizes = self.choices.once_in(4);
        for (position, output) in declaration.outputs().enumerate() {
            let of = self.declared_type(declaration, output, &mut bindings)?;
            call = match listed.iter().any(|it| it.name.text == output.name.text) {
                true => call.into_output(position, values.next()?),
                false if states_sizes => call.result_of_output(position, of),
                false => call.result_of_output(
                    position,
                    Type {
                        container: Container::Scalar,
                        shape: Default::default(),
                        ..of
                    },
                ),
            };
        }
        for attribute in &declaration.attributes {
            call = call.attribute(
                &attribute.name.text,
                self.formula_attribute(attribute, part(parts, &attribute.name.text, None))?,
            );
        }
        let is_named = description.dialect.is_some() && !self.choices.once_in(4);
        let results = if is_named {
            declared_form(call, description)
        } else {
            call
        }
        .emit_here(&self.builder)
        .ok()?;
        for slot in description.attributes.iter().filter(|_| is_named) {
            let (op, knob) = (
                results.first()?.definition()?,
                self.plan
                    .knobs
                    .of(&self.builder, slot, part(parts, slot.name, None)),
            );
            self.knobs
                .extend(knob.map(|knob| (op, knob.starting_as(op))));
        }
        Some(results)
    }

    fn declared_type(
        &mut self,
        declaration: &Declaration,
        operand: &DeclaredOperand,
        bindings: &mut Bindings,
    ) -> Option<Type> {
        let name = operand.element.as_ref().map_or("f32", |it| &it.text);
        let (bound, usual) = (
            declaration.elements(name),
            self.element_like(self.element)?.number(),
        );
        let element = usual
            .filter(|&it| bound.contains(it))
            .or(self.choices.pick(&Vec::from_iter(bound.iter())))?;
        let (element, mut shape) = (
            *bindings.elements.entry(name.into()).or_insert(element),
            Vec::new(),
        );
        let source = &mut self.choices.source;
        for size in &operand.shape {
            match &*size.syntax {
                Syntax::Name(name) if let Some(&fixed) = declaration.fixed_sizes.get(name) => {
                    shape.push(usize::try_from(fixed).ok()?)
                }
                Syntax::Name(name) => shape.extend(
                    &*bindings
                        .sizes
                        .entry(name.clone())
                        .or_insert(vec![[1, 2, 2, 3, 3, 4][source.usize(..6)]]),
                ),
                Syntax::Batch(name) => shape.extend(
                    &*bindings
                        .sizes
                        .entry(name.clone())
                        .or_insert((0..source.usize(..3)).map(|_| source.usize(1..4)).collect()),
                ),
                &Syntax::Integer(size) => shape.push(usize::try_from(size).ok()?),
                _ => shape.push(source.usize(1..=6)),
            }
        }
        let container = if operand.role == Role::Scalar {
            Container::Scalar
        } else {
            Container::Tensor
        };
        Some(Type {
            container,
            element,
            shape: shape.into_iter().map(Some).collect(),
        })
    }

    fn formula_attribute(
        &mut self,
        attribute: &Attribute,
        pattern: Option<&Node>,
    ) -> Option<AttributeValue> {
        let (source, written) = (&mut self.choices.source, self.plan.premises.numbers);
        let value = match (attribute.kind, pattern.map(|it| &it.form)) {
            (AttributeKind::Scalar(element), Some(&Form::Number(number))) if element.is_float() => {
                AttributeValue::Scalar(Constant::Float(number))
            }
            (_, Some(&Form::Number(number))) => {
                AttributeValue::Scalar(Constant::Integer(number as i128))
            }
            _ if attribute.default.is_some() && source.usize(..3) == 0 => {
                attribute.default.clone()?
            }
            (AttributeKind::Scalar(element), _) if element.is_float() => AttributeValue::Scalar(
                source.choice(corners::of(Sort::Float(element), written).first)?,
            ),
            (AttributeKind::Scalar(Element::Bool), _) => source.bool().into(),
            (AttributeKind::Scalar(element), _) if element != Element::Index && source.bool() => {
                AttributeValue::Scalar(
                    match source.choice(corners::of(Sort::Bits(element.bits()), written).first)? {
                        Constant::Integer(whole) => Constant::of(whole, element),
                        other => other,
                    },
                )
            }
            (AttributeKind::Scalar(_), _) => {
                AttributeValue::Scalar(Constant::Integer(source.i128(0..=3)))
            }
            (AttributeKind::Offset, _) => {
                AttributeValue::Scalar(Constant::Integer(source.i128(-2..=2)))
            }
            (AttributeKind::Array(_, length), _) => {
                AttributeValue::Array((0..length).map(|_| source.i128(1..=2)).collect())
            }
            (kind, _) => source.choice(Vec::from_iter(
                Function::all()
                    .map(AttributeValue::Function)
                    .filter(|it| kind.admits(it)),
            ))?,
        };
        Some(value).filter(|it| attribute.kind.admits(it))
    }

    pub fn linalg(
        &mut self,
        description: &Description,
        parts: &[(Slot, Node)],
    ) -> Option<Value<'f>> {
        let node = part(parts, "input", Some([0, 1]))
            .filter(|it| !matches!(it.form, Form::List(..)))
            .cloned()
            .unwrap_or_default();
        let input = self.is_drawn().then(|| self.value(&node, None))??;
        let (builder, source, mut of) = (
            &self.builder,
            &mut self.choices.source,
            input.type_ref().to_type()?,
        );
        let result = match description.name {
            "linalg.transpose" => {
                let mut axes = Vec::from_iter(0..of.shape.len() as i64);
                source.shuffle(&mut axes);
                builder.emit(linalg::transpose(input, axes))
            }
            "linalg.broadcast" => {
                let axis = source.usize(..=of.shape.len());
                of.shape.insert(axis, Some(source.usize(1..=3)));
                builder.emit(linalg::broadcast(input, [axis as i64]).result(of))
            }
            _ => {
                let ops = if of.element.is_float() {
                    [ScalarOp::AddF, ScalarOp::MulF]
                } else {
                    [ScalarOp::AddI, ScalarOp::MulI]
                };
                let (op, target) = (
                    source.choice(ops)?,
                    builder
                        .allocate_like(input, &builder.dimensions(input).ok()?)
                        .ok()?,
                );
                let other = self.value(&Node::default(), Some(input.type_ref()))?;
                elementwise(
                    &self.builder,
                    &[input, other],
                    target,
                    |inside, elements| inside.apply(op, &elements[..2]),
                )
                .ok()?
                .result()
            }
        };
        result
            .ok()
            .filter(|it| it.definition().is_some_and(|op| op.verify().is_ok()))
    }
}
