//! Finds structured ops in linalg, and gives them their named form back.

use opsmith_builder::dialect::Description;
use opsmith_builder::model::Definition;
use opsmith_builder::recognize::emit_named;
use opsmith_builder::{Builder, Error, ErrorKind, Module, Op, Result, Value};

/// Replaces the linalg that computes any of `ops` with that op.
///
/// A structured op is found by its formula, as in [`raise_from_linalg`]. `nn.attention` and
/// `nn.layer_norm` are found as torch-mlir expands them.
///
/// # Errors
///
/// If one of `ops` is neither a structured op of a dialect nor `nn.attention`.
pub fn raise(module: &mut Module, ops: &[&'static Description]) -> Result<()> {
    let mut by_formula = ops.to_vec();
    for (raised, rules) in opsmith_dialects::exported_ops() {
        if ops.iter().any(|op| op.name == raised.name) {
            rules.apply(module)?;
            by_formula.retain(|op| op.name != raised.name || op.formula.is_some());
        }
    }
    raise_from_linalg(module, &by_formula)?;
    Ok(())
}

/// Replaces the linalg that computes any of `ops` with that op. Returns how many it replaced.
///
/// The last ops of a block are tried first, so a formula is found before any that is a part of it.
///
/// # Errors
///
/// If one of `ops` is not a structured op of a dialect.
pub fn raise_from_linalg(module: &mut Module, ops: &[&'static Description]) -> Result<usize> {
    let mut formulas = Vec::new();
    for &description in ops {
        let (Some(formula), Some(_)) = (description.formula, description.dialect) else {
            let name = description.name;
            let message =
                format!("`{name}` is not a structured op of a dialect, so it cannot be raised");
            return Err(Error::new(ErrorKind::Setting, message));
        };
        formulas.push((description, (formula.definition)()?));
    }
    module.edit(|builder| {
        let mut raised = 0;
        let mut ops: Vec<_> = builder.block()?.ops().flat_map(Op::walk).collect();
        ops.retain(|op| op.name().starts_with("linalg.") && op.region_count() == 1);
        for op in ops.into_iter().rev() {
            let used = op.results().filter(|result| !result.is_unused());
            let mut results: Vec<_> = used.map(Some).collect();
            if op.results().len() == 0 {
                results.push(None);
            }
            for result in results {
                for (description, definition) in &formulas {
                    let is_left =
                        !builder.is_erased(op) && result.is_none_or(|result| !result.is_unused());
                    if is_left && raise_result(builder, op, result, description, definition)? {
                        raised += 1;
                    }
                }
            }
        }
        Ok(raised)
    })
}

fn raise_result<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    result: Option<Value<'f>>,
    description: &'static Description,
    definition: &Definition,
) -> Result<bool> {
    let Some((output, chain)) = emit_named(builder, op, result, description, definition) else {
        return Ok(false);
    };
    if let Some(result) = result {
        let mut new = output;
        if new.type_ref() != result.type_ref() {
            let place = builder.at(output.definition().unwrap_or(op)).before(op);
            new = place
                .op("tensor.cast")
                .operands(&[new])
                .value(result.type_ref())?;
        }
        builder.replace_uses(result, new)?;
        if let Some(named) = output.definition() {
            merge_with_twin(builder, named)?;
        }
    }
    let mut unused = chain.clone();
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
    let Some(first) = op.operand(0).filter(|_| op.results().len() > 1) else {
        return Ok(());
    };
    match first.uses().into_iter().map(|(user, _)| user).find(is_twin) {
        Some(twin) => builder.replace(twin, &Vec::from_iter(op.results())),
        None => Ok(()),
    }
}
