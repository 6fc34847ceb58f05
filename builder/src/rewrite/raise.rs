//! Finds structured ops in linalg, and gives them their named form back.

use crate::dialect::Description;
use crate::ir::{Builder, Op};
use crate::recognize::Recognized;
use crate::{Error, ErrorKind, Module, Result, Value, recognize};
use opsmith_model::Definition;

/// Replaces the linalg that computes any of `ops` with that op. Returns how many it replaced.
///
/// The last ops of a block are tried first, so a formula is found before any that is a part of it.
///
/// # Errors
///
/// If one of `ops` is not a structured op of a dialect.
pub fn raise_from_linalg(module: &mut Module, ops: &[&'static Description]) -> Result<usize> {
    let formula = |&description: &&'static Description| match description
        .formula
        .filter(|_| description.dialect.is_some())
    {
        Some(formula) => Ok((description, (formula.definition)()?)),
        None => Err(Error::new(
            ErrorKind::Setting,
            format!(
                "`{}` is not a structured op of a dialect, so it cannot be raised",
                description.name
            ),
        )),
    };
    let formulas = ops.iter().map(formula).collect::<Result<Vec<_>>>()?;
    module.edit(|builder| {
        let mut raised = 0;
        let ops: Vec<_> = builder
            .block()?
            .ops()
            .flat_map(Op::walk)
            .filter(|op| op.name().starts_with("linalg.") && op.region_count() == 1)
            .collect();
        for op in ops.into_iter().rev() {
            let mut results: Vec<_> = op
                .results()
                .filter(|result| !result.is_unused())
                .map(Some)
                .collect();
            results.extend((op.results().len() == 0).then_some(None));
            for (result, (description, definition)) in results
                .into_iter()
                .flat_map(|result| formulas.iter().map(move |formula| (result, formula)))
            {
                let is_left =
                    !builder.is_erased(op) && result.is_none_or(|result| !result.is_unused());
                raised +=
                    usize::from(is_left && raise(builder, op, result, description, definition)?);
            }
        }
        Ok(raised)
    })
}

fn raise<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    result: Option<Value<'f>>,
    description: &'static Description,
    definition: &Definition,
) -> Result<bool> {
    let outputs = definition.declaration().outputs().count();
    let found = (0..outputs).find_map(|output| {
        Some((
            output,
            recognize::recognize(definition, op, result.map(|result| (result, output)))
                .into_iter()
                .next()?,
        ))
    });
    let Some((
        output,
        Recognized {
            mut binding,
            ops: chain,
            mut readings,
        },
    )) = found
    else {
        return Ok(false);
    };
    readings.settle();
    readings.label(definition, &mut binding.operands);
    let builder = builder
        .before(op)
        .located(builder.fused_location(&chain.iter().map(|op| op.location()).collect::<Vec<_>>()));
    let expected: Vec<_> = result
        .iter()
        .filter(|_| outputs == 1)
        .map(|result| result.type_ref())
        .collect();
    // Only a type that is asked for can say that an output is unsigned.
    let unsigned = |position| {
        let result = result.filter(|_| position == output)?;
        let is_unsigned = readings.signs().any(|found| found == (result, Some(false)));
        is_unsigned.then(|| result.with_sign(false).r#type())?
    };
    let call = binding
        .call(definition, (0..outputs).map(unsigned))
        .declared(description);
    // The other outputs may need what this one does not show.
    let Ok(values) = builder.transaction(|builder| call.emit_as(builder, &expected, false)) else {
        return Ok(false);
    };
    let mut unused = chain.clone();
    if let Some(result) = result {
        let new = values[output];
        let cast = || {
            builder
                .op("tensor.cast")
                .operands(&[new])
                .value(result.type_ref())
        };
        builder.replace_uses(
            result,
            if new.type_ref() == result.type_ref() {
                new
            } else {
                cast()?
            },
        )?;
        new.definition()
            .map_or(Ok(()), |named| merge_with_twin(&builder, named))?;
    }
    while let Some(op) = unused.pop() {
        if !builder.is_erased(op)
            && (op.is_dead() || chain.contains(&op) && op.results().all(Value::is_unused))
        {
            unused.extend(op.used_values().into_iter().filter_map(Value::definition));
            builder.erase(op)?;
        }
    }
    Ok(true)
}

/// Each output of an op is found on its own, so a later op may be the same as this one.
fn merge_with_twin<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let types = |op: Op<'f>| op.results().map(Value::type_ref).collect::<Vec<_>>();
    let is_twin = |other: &Op<'f>| {
        op.is_before(*other)
            && other.name() == op.name()
            && other.operands() == op.operands()
            && other.attributes() == op.attributes()
            && types(*other) == types(op)
    };
    let users = op
        .operand(0)
        .filter(|_| op.results().len() > 1)
        .map(Value::uses)
        .unwrap_or_default();
    users
        .into_iter()
        .map(|(user, _)| user)
        .find(is_twin)
        .map_or(Ok(()), |twin| {
            builder.replace(twin, &op.results().collect::<Vec<_>>())
        })
}
