//! No op may escape its rule, so these walks apply the table to all of a module.

use super::checker::{Checker, Trust};
use super::rules::{Rule, rule};
use crate::abi::signature::passable_type;
use opsmith_builder::ir::Block;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::aliasing::aliases::Aliases;
use opsmith_transforms::stock::control::callees_first;
use opsmith_transforms::stock::ops::all_ops;

/// Refuses a module that could do harm, unless it is trusted.
pub fn admit_all(builder: &Builder, trust: Trust) -> Result<()> {
    let module = builder.block()?;
    let aliases = Aliases::new(module);
    let ops = all_ops(builder)?;
    for &op in &ops {
        admit(&Checker::new(builder, op, trust), &aliases)?;
    }
    if let Some(&function) = callees_first(module).1.first() {
        Checker::new(builder, function, trust)
            .doubt("leads to recursion, which could overflow the stack")?;
    }
    for op in ops.iter().copied().chain(module.parent()) {
        drop_steering(builder, op, trust)?;
    }
    Ok(())
}

/// Adds the checks that an admitted module needs.
pub fn guard(builder: &Builder, trust: Trust) -> Result<()> {
    for op in all_ops(builder)? {
        let mut checker = Checker::new(builder, op, trust);
        checker.drop_promises()?;
        if let Some(Rule::Values(check) | Rule::Sizes(check)) = rule(op)
            && is_ranked(op)
        {
            check(&mut checker)?;
        }
    }
    Ok(())
}

/// Checks sizes again after a simplification, which hands the static size that an op expects to the
/// ops that make its operands. Those run before its check does.
pub fn guard_shapes(builder: &Builder) -> Result<()> {
    for op in all_ops(builder)? {
        guard_shape(builder, op)?;
    }
    Ok(())
}

/// Checks the sizes of one op.
pub fn guard_shape<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    match rule(op) {
        Some(Rule::Sizes(check)) if is_ranked(op) => {
            check(&mut Checker::new(builder, op, Trust::Vouched))
        }
        _ => Ok(()),
    }
}

/// What holds of the module as it came: the op has a rule, a place and types that can be checked.
fn admit<'f>(checker: &Checker<'f>, aliases: &Aliases<'f>) -> Result<()> {
    let op = checker.op;
    let Some(rule) = rule(op) else {
        return checker.doubt("is not an op that the safe entry can check");
    };
    if op.ancestors().count() == 2 && !matches!(op.name(), "func.func" | "memref.global") {
        return checker.doubt("is outside every function");
    }
    let values = op.results().chain(op.blocks().flat_map(Block::arguments));
    for of in values.map(Value::type_ref) {
        if passable_type(of).is_none() {
            let reason = format!("uses `{of}`, which is not a type that the safe entry can check");
            return checker.doubt(&reason);
        }
    }
    if let Rule::Admission(objection) = rule
        && let Some(reason) = objection(op, aliases)
    {
        return checker.doubt(reason);
    }
    Ok(())
}

/// Unranked types come only from a caller who vouches for them.
fn is_ranked(op: Op) -> bool {
    let mut values = op.operands().into_iter().chain(op.results());
    !values.any(|value| value.type_ref().is_unranked())
}

/// Removes the attributes that could steer the lowering of `op`.
fn drop_steering<'f>(builder: &Builder<'f>, op: Op<'f>, trust: Trust) -> Result<()> {
    let is_kept = |name: &str| match op.name() {
        // Later stages believe their own marks.
        _ if trust != Trust::Checked => !name.starts_with("opsmith."),
        "func.func" => matches!(name, "sym_name" | "sym_visibility" | "function_type"),
        // An alignment is a promise about an address, which nothing checks.
        _ => !name.contains('.') && name != "alignment",
    };
    for (name, _) in op.attributes() {
        if !is_kept(name) {
            builder.set_attribute(op, name, None)?;
        }
    }
    Ok(())
}
