//! Decides whether some linalg computes a structured op, and on which operands and attributes.
//!
//! It compares an element of the op's plan with an element of the IR, as expressions, looking
//! through whatever stages either is cut into. A plan needs its attributes, which only the IR can
//! tell, so there are two rounds: a loose one against a plan with marker values, which shows what
//! stands where the markers do, and an exact one against the plan with those values.

mod compare;
mod sizes;
mod terms;
mod ties;

use crate::Generic;
use crate::dialect::Binding;
use crate::ir::{Op, Value};
use compare::{Search, State};
use opsmith_model::declaration::{Attribute, Role};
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

/// One way in which some linalg computes a structured op.
pub(crate) struct Recognized<'f> {
    pub binding: Binding<'f>,
    /// The ops that take part, the root first.
    pub ops: Vec<Op<'f>>,
    /// The element type of the output, with the sign that the IR's type lacks.
    pub element: Element,
}

/// Each way in which `op` computes `definition`. `result` says which
/// value must be which output; without it, `op` as a whole must be the op's one output.
pub(crate) fn recognize<'f>(
    definition: &Definition,
    op: Op<'f>,
    result: Option<(Value<'f>, usize)>,
) -> Vec<Recognized<'f>> {
    let (declaration, mut ways) = (definition.declaration(), Vec::<Recognized>::new());
    let Some(root) = Generic::read(op) else {
        return ways;
    };
    let (from, output) = result.map_or((0, 0), |(value, output)| (value.position(), output));
    let outputs: Vec<_> = (0..declaration.operands.len())
        .filter(|&operand| declaration.operands[operand].role == Role::Output)
        .collect();
    let is_whole = result.is_some() || outputs.len() == 1 && root.outputs.len() == 1;
    let (Some(&array), true) = (
        outputs.get(output),
        is_whole
            && root
                .outputs
                .get(from)
                .is_some_and(|output| output.is_projection()),
    ) else {
        return ways;
    };
    let target = root.outputs[from].value;
    for loose in loose_signatures(definition, &root, array, target) {
        let Ok(plan) = definition.plan(loose.clone()) else {
            continue;
        };
        let search = Search {
            declaration,
            plan: &plan,
            is_exact: false,
        };
        for state in search.run(&root, from, array, vec![None; declaration.operands.len()]) {
            let way = confirm(definition, &root, from, array, &loose, state);
            ways.extend(way.filter(|way| {
                ways.iter()
                    .all(|other| other.binding.operands != way.binding.operands)
            }));
        }
    }
    ways
}

/// The exact round.
fn confirm<'f>(
    definition: &Definition,
    root: &Generic<'f>,
    from: usize,
    array: usize,
    loose: &Signature,
    mut state: State<'f>,
) -> Option<Recognized<'f>> {
    let (declaration, target) = (definition.declaration(), root.outputs[from].value);
    let attributes = declaration
        .attributes
        .iter()
        .zip(&loose.attributes)
        .map(|(declared, marked)| harvest(declared, marked.as_ref()?, &state.seen));
    let attributes: Vec<_> = attributes.collect::<Option<_>>()?;
    if target.type_ref().is_memref() {
        state.bound[array] = Some(target);
    }
    let axes = |value: Value, dynamic| {
        value
            .shape()
            .into_iter()
            .map(|size| size.map_or(dynamic, Axis::Static))
            .collect()
    };
    let given = |(bound, loose): (&Option<Value>, &Given)| Given {
        shape: bound.map(|value| axes(value, Axis::Symbolic)),
        passed: bound.is_some(),
        ..loose.clone()
    };
    let mut signature = Signature {
        operands: state.bound.iter().zip(&loose.operands).map(given).collect(),
        attributes: attributes.iter().cloned().map(Some).collect(),
    };
    let plan = definition.plan(signature.clone()).or_else(|_| {
        signature.operands[array].shape = Some(axes(target, Axis::Inferred));
        definition.plan(signature)
    });
    let plan = plan.ok()?;
    let search = Search {
        declaration,
        plan: &plan,
        is_exact: true,
    };
    let state = search
        .run(root, from, array, state.bound)
        .into_iter()
        .find(|state| sizes::agree(&plan, state, array, target))?;
    let signed = |(bound, array): (Option<Value<'f>>, &opsmith_model::plan::Array)| {
        bound.map(|value| value.with_sign(!array.element.is_unsigned()))
    };
    Some(Recognized {
        binding: Binding {
            operands: state
                .bound
                .into_iter()
                .zip(&plan.arrays)
                .map(signed)
                .collect(),
            attributes,
        },
        ops: state.ops,
        element: plan.arrays[array].element,
    })
}

/// The value of an attribute that was `marked`, from the pairs of constants that met.
fn harvest(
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
        let number = |constant| match constant {
            Constant::Integer(whole) => whole as f64,
            Constant::Float(float) => float,
        };
        let met = seen
            .iter()
            .find(|(wanted, ..)| number(*wanted).abs() == number(marked));
        let Some(&(wanted, found, element)) = met.filter(|_| is_marker(marked)) else {
            return if is_marker(marked) {
                default
            } else {
                Some(marked)
            };
        };
        let sign = number(wanted).signum();
        Some(match (marked, found) {
            (Constant::Integer(_), Constant::Integer(whole)) => {
                Constant::Integer(whole * sign as i128)
            }
            (Constant::Integer(_), _) => Constant::Integer((number(found) * sign) as i128),
            _ if default.is_some_and(|default| terms::rounded(default, element) == found) => {
                default?
            }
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
            let default = |position: usize| {
                if let Some(AttributeValue::Array(defaults)) = default {
                    Some(Constant::Integer(defaults[position]))
                } else {
                    None
                }
            };
            let whole = |(position, &marked)| {
                if let Constant::Integer(whole) =
                    item(Constant::Integer(marked), default(position))?
                {
                    Some(whole)
                } else {
                    None
                }
            };
            items
                .iter()
                .enumerate()
                .map(whole)
                .collect::<Option<_>>()
                .map(AttributeValue::Array)
        }
        (function, _) => Some(function.clone()),
    }
}

/// Every combination of one item from each list.
fn combinations<T: Clone>(lists: impl IntoIterator<Item = Vec<T>>) -> Vec<Vec<T>> {
    let extend = |done: Vec<Vec<T>>, list: Vec<T>| {
        done.iter()
            .flat_map(|before| {
                list.iter()
                    .map(move |item| [&before[..], std::slice::from_ref(item)].concat())
            })
            .collect()
    };
    lists.into_iter().fold(vec![Vec::new()], extend)
}

/// The signatures to try in the loose round, if `target` is the output `array`.
fn loose_signatures<'f>(
    definition: &Definition,
    root: &Generic<'f>,
    array: usize,
    target: Value<'f>,
) -> Vec<Signature> {
    let (declaration, output) = (
        definition.declaration(),
        &definition.declaration().operands[array],
    );
    let batch = |operand: &opsmith_model::declaration::Operand| {
        operand.shape.iter().find_map(|size| {
            if let opsmith_model::declaration::Syntax::Batch(name) = &*size.syntax {
                Some(name.clone())
            } else {
                None
            }
        })
    };
    let port = declaration.port(output);
    let Some(extra) = target
        .shape()
        .len()
        .checked_sub(port.rank)
        .filter(|&extra| extra == 0 || port.batched)
    else {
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
            target.element().into_iter().collect()
        } else {
            nearby_elements(root)
        };
        bound
            .iter()
            .filter(|element| seen.contains(&element.with_sign(true)))
            .collect()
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
            AttributeKind::Array(_, length) => vec![AttributeValue::Array(
                (0..length)
                    .filter_map(|_| {
                        if let Constant::Integer(whole) = mark(Element::I64) {
                            Some(whole)
                        } else {
                            None
                        }
                    })
                    .collect(),
            )],
            kind => Function::all()
                .map(AttributeValue::Function)
                .filter(|function| kind.admits(function))
                .collect(),
        };
        values.sort_by_key(|value| Some(value) != declared.default.as_ref());
        values.into_iter().map(Some).collect::<Vec<_>>()
    });
    let (attributes, ranks, mut signatures) =
        (combinations(attributes), combinations(ranks), Vec::new());
    for (elements, ranks) in combinations(elements)
        .iter()
        .flat_map(|elements| ranks.iter().map(move |ranks| (elements, ranks)))
    {
        let given = |(position, operand): (usize, &opsmith_model::declaration::Operand)| {
            let generic = |name: &str| {
                declaration
                    .generics
                    .iter()
                    .position(|(generic, _)| generic.text == name)
                    .map(|generic| elements[generic])
            };
            let extra = batches
                .iter()
                .position(|name| Some(name) == batch(operand).as_ref())
                .map_or(0, |batch| ranks[batch]);
            let shape = Some(vec![
                Axis::Static(SOME_SIZE);
                declaration.port(operand).rank + extra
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
    let mut elements = Vec::new();
    values
        .into_iter()
        .filter_map(Value::element)
        .for_each(|element| elements.extend((!elements.contains(&element)).then_some(element)));
    elements
}
