//! The signatures of the loose round, and the attributes that their markers stand for.

use super::terms::rounded;
use crate::Generic;
use crate::ir::{Op, Value};
use itertools::Itertools;
use opsmith_model::declaration::{Attribute, DeclaredOperand, Syntax};
use opsmith_model::interface::OperandType;
use opsmith_model::plan::{Axis, Given, Signature};
use opsmith_model::{AttributeKind, AttributeValue, Constant, Definition, Element, Function};

/// In the loose round, the size of every dimension.
const SOME_SIZE: usize = 997;

/// The most dimensions that are tried for a `[B]` that the output does not have.
const MOST_BATCH_DIMENSIONS: usize = 6;

/// Values that no formula is likely to hold, and that every element type keeps exactly.
fn marker(number: usize, element: Element) -> Constant {
    if element.is_float() {
        Constant::Float((141 + 2 * number) as f64 / 512.0)
    } else {
        Constant::Integer(83 + 2 * number as i128)
    }
}

fn whole(number: Constant) -> Option<i128> {
    match number {
        Constant::Integer(whole) => Some(whole),
        Constant::Float(_) => None,
    }
}

/// The value of an attribute that was `marked`, from the pairs of constants that met.
pub fn harvest(
    declared: &Attribute,
    marked: &AttributeValue,
    seen: &[(Constant, Constant, Element)],
) -> Option<AttributeValue> {
    let is_marker = |value: Constant| {
        (0..20).any(|number| {
            value == marker(number, Element::I64) || value == marker(number, Element::F64)
        })
    };
    let item = |marked: Constant, default: Option<Constant>| {
        if !is_marker(marked) {
            return Some(marked);
        }
        let number = |constant| match constant {
            Constant::Integer(whole) => whole as f64,
            Constant::Float(float) => float,
        };
        let met = seen
            .iter()
            .find(|(wanted, ..)| number(*wanted).abs() == number(marked));
        let Some(&(wanted, found, element)) = met else {
            return default;
        };
        let sign = number(wanted).signum();
        Some(match (marked, found) {
            (Constant::Integer(_), Constant::Integer(whole)) => {
                Constant::Integer(whole * sign as i128)
            }
            (Constant::Integer(_), _) => Constant::Integer((number(found) * sign) as i128),
            _ if default.is_some_and(|default| rounded(default, element) == found) => default?,
            // The shortest decimal that rounds to the constant is what the user wrote.
            _ if element.bits() < 64 => {
                Constant::Float(((number(found) * sign) as f32).to_string().parse().ok()?)
            }
            _ => Constant::Float(number(found) * sign),
        })
    };
    match (marked, &declared.default) {
        (AttributeValue::Scalar(marked), Some(AttributeValue::Scalar(default))) => {
            item(*marked, Some(*default)).map(AttributeValue::Scalar)
        }
        (AttributeValue::Scalar(marked), _) => item(*marked, None).map(AttributeValue::Scalar),
        (AttributeValue::Array(items), default) => {
            let default = |position: usize| match default {
                Some(AttributeValue::Array(all)) => Some(Constant::Integer(all[position])),
                _ => None,
            };
            let found =
                |(position, &marked)| whole(item(Constant::Integer(marked), default(position))?);
            let items = items.iter().enumerate().map(found);
            Some(AttributeValue::Array(items.collect::<Option<_>>()?))
        }
        (function, _) => Some(function.clone()),
    }
}

/// The signatures to try in the loose round, if `target` is the output `array`.
pub fn loose_signatures<'f>(
    definition: &Definition,
    root: &Generic<'f>,
    array: usize,
    target: Value<'f>,
) -> Vec<Signature> {
    let declaration = definition.declaration();
    let output = &declaration.operands[array];
    let batch = |operand: &DeclaredOperand| {
        operand.shape.iter().find_map(|size| match &*size.syntax {
            Syntax::Batch(name) => Some(name.clone()),
            _ => None,
        })
    };
    let port = OperandType::of(declaration, output);
    let extra = target.shape().len().checked_sub(port.rank);
    let Some(extra) = extra.filter(|&extra| extra == 0 || port.batched) else {
        return Vec::new();
    };
    let mut batches: Vec<_> = declaration.operands.iter().filter_map(batch).collect();
    batches.sort();
    batches.dedup();
    let ranks = batches.iter().map(|name| {
        if Some(name) == batch(output).as_ref() {
            vec![extra]
        } else {
            (0..=MOST_BATCH_DIMENSIONS).collect()
        }
    });
    let elements = declaration.generics.iter().map(|(name, bound)| {
        let is_output = output
            .element
            .as_ref()
            .is_some_and(|element| element.text == name.text);
        let seen = if is_output {
            target.type_ref().element().into_iter().collect()
        } else {
            nearby_elements(root)
        };
        bound
            .iter()
            .filter(|element| seen.contains(&element.with_sign(true)))
            .collect_vec()
    });
    let mut markers = 0..;
    let attributes = declaration.attributes.iter().map(|declared| {
        let mut mark = |element| marker(markers.next().unwrap_or_default(), element);
        let mut values: Vec<_> = match declared.kind {
            AttributeKind::Scalar(Element::Bool) => vec![false.into(), true.into()],
            // An enum is an `i64`, and shows only in which branch is taken.
            AttributeKind::Scalar(Element::I64) => [AttributeValue::Scalar(mark(Element::I64))]
                .into_iter()
                .chain((0..8i64).map(Into::into))
                .collect(),
            AttributeKind::Scalar(element) => vec![AttributeValue::Scalar(mark(element))],
            AttributeKind::Offset => vec![AttributeValue::Scalar(mark(Element::I64))],
            AttributeKind::Array(_, length) => {
                let items = (0..length).filter_map(|_| whole(mark(Element::I64)));
                vec![AttributeValue::Array(items.collect())]
            }
            kind => Function::all()
                .map(AttributeValue::Function)
                .filter(|function| kind.admits(function))
                .collect(),
        };
        values.sort_by_key(|value| Some(value) != declared.default.as_ref());
        values.into_iter().map(Some).collect::<Vec<_>>()
    });
    let attributes: Vec<_> = attributes.multi_cartesian_product().collect();
    let mut signatures = Vec::new();
    for (elements, ranks) in elements
        .multi_cartesian_product()
        .cartesian_product(ranks.multi_cartesian_product())
    {
        let given = |(position, operand): (usize, &DeclaredOperand)| {
            let generic = |name: &str| {
                let mut generics = declaration.generics.iter();
                Some(elements[generics.position(|(each, _)| each.text == name)?])
            };
            let extra = batches
                .iter()
                .position(|name| Some(name) == batch(operand).as_ref())
                .map_or(0, |batch| ranks[batch]);
            let shape = Some(vec![
                Axis::Static(SOME_SIZE);
                OperandType::of(declaration, operand).rank + extra
            ]);
            Given {
                element: operand
                    .element
                    .as_ref()
                    .and_then(|name| generic(&name.text)),
                signless: false,
                shape,
                passed: definition.reads(position),
            }
        };
        let operands: Vec<_> = declaration.operands.iter().enumerate().map(given).collect();
        signatures.extend(attributes.iter().map(|attributes| Signature {
            operands: operands.clone(),
            attributes: attributes.clone(),
        }));
    }
    signatures
}

/// The element types of the values that `root` is computed from, as far back as a formula may reach.
fn nearby_elements(root: &Generic) -> Vec<Element> {
    let (mut values, mut next) = (root.op.operands().to_vec(), 0);
    values.extend(root.body.ops().flat_map(Op::walk).flat_map(Op::operands));
    while let Some(value) = values.get(next).filter(|_| next < 200).copied() {
        values.extend(value.definition().into_iter().flat_map(Op::operands));
        next += 1;
    }
    values
        .into_iter()
        .filter_map(|value| value.type_ref().element())
        .unique()
        .collect()
}
