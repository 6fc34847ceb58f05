//! Checks a declared op against its description.

use super::{Control, Description, Implied, Port, Ranges, Traits};
use crate::ir::{Builder, Op, OpHooks, TypeRef, Value};
use itertools::Itertools;
use smallvec::SmallVec;

/// The error follows the op's name.
pub fn verify<'f>(
    builder: &Builder<'f>,
    description: &Description,
    op: Op<'f>,
) -> Result<(), String> {
    let inputs = Vec::from_iter(op.operands().into_iter().map(Value::type_ref));
    let outputs = Vec::from_iter(op.results().map(Value::type_ref));
    let ranges = description.operand_ranges(op);
    let operands = check_groups("operand", description.operands, ranges, &inputs)?;
    let ranges = description.result_ranges(op);
    let results = check_groups("result", description.results, ranges, &outputs)?;
    let (regions, successors) = (description.regions.len(), description.successors.len());
    if op.region_count() != regions || op.successors().count() != successors {
        let successors = if successors == 0 {
            "no successors".into()
        } else {
            format!("{successors} successor(s)")
        };
        return Err(format!("needs {regions} region(s) and {successors}"));
    }
    if description.control == Some(Control::Return)
        && let Some((_, returned)) = op
            .parent()
            .filter(|it| it.is_function())
            .and_then(Op::signature)
    {
        check_passed(description, "result", &inputs, &returned)?;
    }
    if description.traits.has(Traits::TERMINATOR) && op.next().is_some() {
        return Err("must be the last op of its block".into());
    }
    check_attributes(builder, description, op)?;
    if description.traits.has(Traits::SAME_TYPE)
        && let Err(Some((first, other))) = inputs.iter().chain(&outputs).all_equal_value()
    {
        return Err(format!(
            "needs one type for all operands and results, but has `{first}` and `{other}`"
        ));
    }
    if let Some(formula) = &description.formula {
        formula
            .verify(builder, op)
            .map_err(|error| format!("does not fit its declaration: {}", error.message()))?;
    }
    check_implied(builder, description, &operands, &results)?;
    if let Some(expected) = description.infer(builder, &inputs, || op.attributes()) {
        let expected = expected.map_err(|error| error.message().to_owned())?;
        if outputs != expected {
            return Err(format!(
                "must have the result types ({})",
                listed(&expected)
            ));
        }
    }
    let classes = description.classes.iter().map(|class| class.verify);
    for verify in classes.chain([description.verify]).flatten() {
        verify(op)?;
    }
    Ok(())
}

/// Checks a call against the op that its symbol leads to.
pub fn verify_call<'f>(
    description: &Description,
    op: Op<'f>,
    callee: Option<Op<'f>>,
) -> Result<(), String> {
    let Some((inputs, results)) = callee.filter(|it| it.is_function()).and_then(Op::signature)
    else {
        return Err("calls a symbol that is no function".into());
    };
    let given = Vec::from_iter(op.operands().into_iter().map(Value::type_ref));
    check_passed(description, "argument", &given, &inputs)?;
    check_passed(
        description,
        "result",
        &Vec::from_iter(op.results().map(Value::type_ref)),
        &results,
    )
}

/// Stock analyses carry a value across a call with no cast, so the types may differ only where none looks closely.
fn may_differ<'f>(one: TypeRef<'f>, other: TypeRef<'f>) -> bool {
    let fits = |(a, b): (&Option<usize>, &Option<usize>)| a == b || a.is_none() || b.is_none();
    let (shape, other_shape) = (one.shape(), other.shape());
    let shapes_fit = one.is_unranked()
        || other.is_unranked()
        || shape.len() == other_shape.len() && shape.iter().zip(&other_shape).all(fits);
    let are_tensors = one.is_any_tensor() && other.is_any_tensor();
    are_tensors && one.element_type() == other.element_type() && shapes_fit
        || one.is_declared() && other.is_declared()
}

/// Some types may differ in a dialect that has a cast, which the inliner then adds.
fn check_passed<'f>(
    description: &Description,
    kind: &str,
    found: &[TypeRef<'f>],
    declared: &[TypeRef<'f>],
) -> Result<(), String> {
    let ops = description.dialect.map_or(&[][..], |dialect| dialect().ops);
    let has_cast = || ops.iter().any(|op| op.traits.has(Traits::CAST));
    let fits = |(&found, &declared)| found == declared || may_differ(found, declared) && has_cast();
    if found.len() == declared.len() && found.iter().zip(declared).all(fits) {
        return Ok(());
    }
    Err(format!(
        "has ({}) where the function has the {kind}(s) ({})",
        listed(found),
        listed(declared)
    ))
}

fn listed(types: &[TypeRef]) -> String {
    types.iter().map(|of| format!("`{of}`")).join(", ")
}

/// Custom syntax may leave out a type that follows from the operands, so it must be that type.
fn check_implied<'f>(
    builder: &Builder<'f>,
    description: &Description,
    operands: &[&[TypeRef<'f>]],
    results: &[&[TypeRef<'f>]],
) -> Result<(), String> {
    let ports = description.operands.iter().chain(description.results);
    for (port, found) in ports.zip(operands.iter().chain(results)) {
        let expected = match (port.implied, Description::implied(builder, port, operands)) {
            (_, None) => continue,
            (Implied::Tensors(_) | Implied::Each(_), Some(all)) => all,
            (_, Some(one)) => one.repeat(found.len()),
        };
        if expected != *found {
            let (name, expected, found) = (port.name, listed(&expected), listed(found));
            return Err(format!(
                "needs ({expected}) for `{name}`, but has ({found})"
            ));
        }
    }
    Ok(())
}

/// The types in each group, if `types` fit `ports`.
fn check_groups<'a, 'f>(
    kind: &str,
    ports: &[Port],
    ranges: Option<Ranges>,
    types: &'a [TypeRef<'f>],
) -> Result<SmallVec<[&'a [TypeRef<'f>]; 4]>, String> {
    let Some(ranges) = ranges else {
        let show = |port: &Port| format!("{}{}", port.name, ["", "?", ".."][port.count as usize]);
        let (count, ports) = (types.len(), ports.iter().map(show).join(", "));
        return Err(format!("has {count} {kind}(s), which do not fit ({ports})"));
    };
    let mut groups = SmallVec::new();
    for (port, range) in ports.iter().zip(ranges) {
        let types = &types[range];
        for (&of, constraint) in types.iter().cartesian_product(port.constraints) {
            if !constraint.admits(of) {
                return Err(format!(
                    "needs {constraint} for the {kind} `{}`, but it is `{of}`",
                    port.name
                ));
            }
        }
        groups.push(types);
    }
    Ok(groups)
}

fn check_attributes<'f>(
    builder: &Builder<'f>,
    description: &Description,
    op: Op<'f>,
) -> Result<(), String> {
    for slot in description.attributes {
        match op.attribute(slot.name) {
            None if slot.required => return Err(format!("needs the attribute `{}`", slot.name)),
            Some(found) if (slot.normalize)(builder, found).is_none() => {
                return Err(format!(
                    "needs a `{}` for the attribute `{}`, but it is `{found}`",
                    slot.type_name, slot.name
                ));
            }
            _ => {}
        }
    }
    if description.dialect.is_some_and(|dialect| dialect().open) {
        return Ok(());
    }
    let (discardable, known) = (op.discardable_attributes(), description.property_names());
    for entry @ (name, _) in op.attributes() {
        if !discardable.contains(&entry) && !known.contains(&name) {
            return Err(format!("has no property `{name}`"));
        }
    }
    Ok(())
}
