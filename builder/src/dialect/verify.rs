//! Checks a declared op against its description.

use super::{Description, Implied, Port, Traits};
use crate::ir::{Builder, Op, OpHooks, TypeRef, Value};

/// The error follows the op's name.
pub fn verify<'f>(
    builder: &Builder<'f>,
    description: &Description,
    op: Op<'f>,
) -> Result<(), String> {
    let (operands, results): (_, Vec<_>) = (op.operands(), op.results().collect());
    check_group(
        "operand",
        description.operands,
        description.operand_ranges(op),
        &operands,
    )?;
    check_group(
        "result",
        description.results,
        description.result_ranges(op),
        &results,
    )?;
    if op.region_count() != description.regions.len() || op.successors().next().is_some() {
        return Err(format!(
            "needs {} region(s) and no successors",
            description.regions.len()
        ));
    }
    if description.traits.has(Traits::TERMINATOR) && op.next().is_some() {
        return Err("must be the last op of its block".into());
    }
    check_attributes(builder, description, op)?;
    let mut types = operands
        .iter()
        .chain(&results)
        .map(|value| value.type_ref());
    if let Some(first) = types
        .next()
        .filter(|_| description.traits.has(Traits::SAME_TYPE))
        && let Some(other) = types.find(|&other| other != first)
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
    check_implied(builder, description, op)?;
    let types: Vec<_> = operands.iter().map(|operand| operand.type_ref()).collect();
    if let Some(expected) = description.infer(builder, &types, || op.attributes()) {
        let expected = expected.map_err(|error| error.message().to_owned())?;
        if !expected
            .iter()
            .copied()
            .eq(results.iter().map(|result| result.type_ref()))
        {
            return Err(format!(
                "must have the result types ({})",
                listed(&expected)
            ));
        }
    }
    let classes = description.classes.iter().map(|class| class.verify);
    let mut verifiers = classes.chain([description.verify]).flatten();
    verifiers.try_for_each(|verify| verify(op))
}

fn listed(types: &[TypeRef]) -> String {
    let texts: Vec<_> = types.iter().map(|of| format!("`{of}`")).collect();
    texts.join(", ")
}

/// Custom syntax may leave out a type that follows from the operands, so it must be that type.
fn check_implied<'f>(
    builder: &Builder<'f>,
    description: &Description,
    op: Op<'f>,
) -> Result<(), String> {
    let ports = description.operands.iter().chain(description.results);
    if ports.clone().all(|port| port.implied == Implied::No) {
        return Ok(());
    }
    let divide = |values: &[Value<'f>], ranges: Option<super::Ranges>| -> Vec<Vec<_>> {
        let types = |range: std::ops::Range<usize>| {
            values[range].iter().map(|value| value.type_ref()).collect()
        };
        ranges.into_iter().flatten().map(types).collect()
    };
    let operands = divide(&op.operands(), description.operand_ranges(op));
    let results = divide(
        &op.results().collect::<Vec<_>>(),
        description.result_ranges(op),
    );
    for (port, found) in ports.zip(operands.iter().chain(&results)) {
        let expected = match (port.implied, Description::implied(builder, port, &operands)) {
            (_, None) => continue,
            (Implied::Tensors(_) | Implied::Each(_), Some(all)) => all,
            (_, Some(one)) => one.repeat(found.len()),
        };
        if expected != *found {
            return Err(format!(
                "needs ({}) for `{}`, but has ({})",
                listed(&expected),
                port.name,
                listed(found)
            ));
        }
    }
    Ok(())
}

fn check_group(
    kind: &str,
    ports: &[Port],
    ranges: Option<super::Ranges>,
    values: &[Value],
) -> Result<(), String> {
    let Some(ranges) = ranges else {
        let show = |port: &Port| format!("{}{}", port.name, ["", "?", ".."][port.count as usize]);
        return Err(format!(
            "has {} {kind}(s), which do not fit ({})",
            values.len(),
            ports.iter().map(show).collect::<Vec<_>>().join(", ")
        ));
    };
    for (port, range) in ports.iter().zip(ranges) {
        for of in values[range].iter().map(|value| value.type_ref()) {
            if let Some(constraint) = port
                .constraints
                .iter()
                .find(|constraint| !constraint.admits(of))
            {
                return Err(format!(
                    "needs {constraint} for the {kind} `{}`, but it is `{of}`",
                    port.name
                ));
            }
        }
    }
    Ok(())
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
