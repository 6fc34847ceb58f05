//! Decides whether some linalg computes a structured op, and on which operands and attributes.
//!
//! It compares an element of the op's plan with an element of the IR, as expressions, looking
//! through whatever stages either is cut into. A plan needs its attributes, which only the IR can
//! tell, so there are two rounds: a loose one against a plan with marker values, which shows what
//! stands where the markers do, and an exact one against the plan with those values.

mod compare;
mod loose;
mod sizes;
mod terms;
mod ties;

use crate::Generic;
use crate::dialect::{Binding, Description};
use crate::ir::{Builder, Op, Value};
use crate::sign::Readings;
use compare::{Search, State};
use loose::{harvest, loose_signatures};
use opsmith_model::Definition;
use opsmith_model::Planning;
use opsmith_model::declaration::Role;
use opsmith_model::plan::{Axis, Given, Signature};

/// One way in which some linalg computes a structured op.
pub(crate) struct Recognized<'f> {
    pub binding: Binding<'f>,
    /// The ops that take part, the root first.
    pub ops: Vec<Op<'f>>,
    /// The signs with which it does. Those of `binding` are not set.
    pub readings: Readings<'f>,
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
    let (Some(&array), Some(written)) = (outputs.get(output), root.outputs.get(from)) else {
        return ways;
    };
    if !is_whole || !written.is_projection() {
        return ways;
    }
    for loose in loose_signatures(definition, &root, array, written.value) {
        let Ok(plan) = definition.plan(loose.clone()) else {
            continue;
        };
        if !plan.is_structured() {
            break;
        }
        let search = Search {
            declaration,
            plan: &plan,
            is_exact: false,
        };
        for state in search.run(&root, from, array, vec![None; declaration.operands.len()]) {
            if let Some((way, signs)) = confirm(definition, &root, from, array, &loose, state) {
                add(&mut ways, way, signs);
            }
        }
    }
    ways
}

/// If `op` computes `definition`, emits its named form before it. Returns the output that stands for
/// `result`, and the ops that took part. Without `result`, `op` as a whole must be the one output.
pub fn emit_named<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    result: Option<Value<'f>>,
    description: &'static Description,
    definition: &Definition,
) -> Option<(Value<'f>, Vec<Op<'f>>)> {
    let outputs = definition.declaration().outputs().count();
    let (output, mut way) = (0..outputs).find_map(|output| {
        let ways = recognize(definition, op, result.map(|result| (result, output)));
        Some((output, ways.into_iter().next()?))
    })?;
    way.readings.settle();
    way.readings.label(definition, &mut way.binding.operands);
    let locations = Vec::from_iter(way.ops.iter().map(|op| op.location()));
    let builder = builder.located(builder.fused_location(&locations));
    let expected = result.filter(|_| outputs == 1).map(Value::type_ref);
    // Only a type that is asked for can say that an output is unsigned.
    let is_unsigned = |&result: &Value<'f>| {
        way.readings
            .signs()
            .any(|found| found == (result, Some(false)))
    };
    let asked = |position| {
        let result = result.filter(|result| position == output && is_unsigned(result));
        result?.with_sign(false).r#type()
    };
    let call = way.binding.call(definition, (0..outputs).map(asked));
    // It can fail, since the other outputs may need what this one does not show.
    let emit = |builder: &_| {
        crate::declared_form(call, description).emit_as(builder, expected.as_slice(), false)
    };
    let values = builder.before(op).transaction(emit).ok()?;
    Some((values[output], way.ops))
}

/// Adds `way` with these `signs`, unless its operands are found with them already.
fn add<'f>(ways: &mut Vec<Recognized<'f>>, mut way: Recognized<'f>, signs: Vec<bool>) {
    let covers = |other: &Recognized<'f>| {
        other.binding.operands == way.binding.operands && other.readings.has(&signs)
    };
    if ways.iter().any(covers) {
        return;
    }
    match ways.iter_mut().find(|other| other.binding == way.binding) {
        Some(same) => same.readings.add(signs),
        None => {
            way.readings.add(signs);
            ways.push(way);
        }
    }
}

/// The exact round. It also gives whether each operand is signed.
fn confirm<'f>(
    definition: &Definition,
    root: &Generic<'f>,
    from: usize,
    array: usize,
    loose: &Signature,
    mut state: State<'f>,
) -> Option<(Recognized<'f>, Vec<bool>)> {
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
        let axis = |size: Option<usize>| size.map_or(dynamic, Axis::Static);
        value.shape().into_iter().map(axis).collect()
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
    let mut plan = definition.plan(signature.clone());
    if plan.is_err() {
        signature.operands[array].shape = Some(axes(target, Axis::Inferred));
        plan = definition.plan(signature.clone());
    }
    // A dynamic size that no input gives, as that of a fill, is lent by the destination.
    if plan.is_err() && state.bound[array].is_none() {
        state.bound[array] = Some(target);
        signature.operands[array] = given((&Some(target), &loose.operands[array]));
        plan = definition.plan(signature);
    }
    let plan = plan.ok().filter(|plan| plan.is_structured())?;
    let search = Search {
        declaration,
        plan: &plan,
        is_exact: true,
    };
    let state = search
        .run(root, from, array, state.bound)
        .into_iter()
        .find(|state| sizes::agree(&plan, state, array, target))?;
    let result = root.op.results().nth(from).map(|result| (result, array));
    let operands = plan.arrays.iter().take(declaration.operands.len());
    let way = Recognized {
        readings: Readings::new(definition, &state.bound, result),
        binding: Binding {
            operands: state.bound,
            attributes,
        },
        ops: state.ops,
    };
    let signs = operands.map(|array| !array.element.is_unsigned());
    Some((way, signs.collect()))
}
