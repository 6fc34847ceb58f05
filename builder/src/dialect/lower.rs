//! Replaces declared ops with what they mean.

use super::Description;
use crate::emit::fit_results;
use crate::error::catch_panic;
use crate::{Builder, ErrorKind, Module, Op, Result, Value};

/// How many ops may be nested in one another's lowerings, so that one that gives itself ends.
const DEEPEST_LOWERING: usize = 64;

/// Replaces each declared op that has a formula or a `lower` function with what it means.
///
/// Tensors of `si32`, `ui8` and their kin become signless in the types of functions, where
/// `opsmith.signed` and `opsmith.unsigned` then tell their signs.
///
/// # Errors
///
/// If the module does not verify, or a lowering fails.
pub fn lower_to_linalg(module: &mut Module) -> Result<()> {
    module.verify()?;
    // What a formula gives is right by construction, but a `lower` function can build anything.
    let needs_check =
        module.has_any(|op| op.description().and_then(Description::lowering).is_some());
    module.edit(|builder| {
        for op in builder.block()?.ops() {
            lower_op(builder, op)?;
        }
        super::signs::remove(builder)
    })?;
    if needs_check && let Err(error) = module.verify() {
        return Err(error.prefixed("a `lower` function built invalid IR"));
    }
    Ok(())
}

/// Lowers `op` and the ops inside it as [`lower_to_linalg`] does, and changes no function's type.
///
/// # Errors
///
/// If a lowering fails. `op` should verify.
pub fn lower_op<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    lower_op_except(builder, op, |_| false)
}

/// [`lower_op`], which leaves each op that `is_kept`.
///
/// # Errors
///
/// As that.
pub fn lower_op_except<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    is_kept: fn(Op) -> bool,
) -> Result<()> {
    lower(builder, op, is_kept, 0)
}

/// Erases the stock ops that made `tensors`, if a lowering has read past them. Once they had checks, they would stay.
fn erase_bypassed<'f>(builder: &Builder<'f>, mut tensors: Vec<Value<'f>>) -> Result<()> {
    while let Some(tensor) = tensors.pop() {
        if tensor.type_ref().is_tensor()
            && let Some(op) = tensor.definition()
            && !builder.is_erased(op)
            && op.walk().iter().all(|op| op.description().is_none())
            && op.is_dead()
        {
            tensors.extend(op.operands());
            builder.erase(op)?;
        }
    }
    Ok(())
}

fn lower<'f>(
    builder: &Builder<'f>,
    root: Op<'f>,
    is_kept: fn(Op) -> bool,
    depth: usize,
) -> Result<()> {
    // Inner ops go first, so that a lowering copies only what is lowered already.
    let described = |op: Op<'f>| Some((op, op.description()?));
    let mut declared = Vec::from_iter(root.walk().into_iter().filter_map(described));
    declared.sort_by_cached_key(|(op, _)| std::cmp::Reverse(op.ancestors().count()));
    for (op, description) in declared {
        let (builder, mark) = (builder.at(op), op.previous());
        if description.lowering().is_none() && description.formula.is_none() || is_kept(op) {
            continue;
        }
        if depth == DEEPEST_LOWERING {
            return Err(op.error(ErrorKind::Rewrite, "is lowered to itself without end"));
        }
        let build =
            |builder: &_| fit_results(builder, op, meaning(builder, description, op)?.into());
        let values = builder
            .transaction(build)
            .map_err(|error| error.at(op.location().place()))?;
        let added = Vec::from_iter(op.back_to(mark));
        let operands = op.operands();
        builder.replace(op, &values)?;
        if description.lowering().is_some() {
            for new in added {
                lower(&builder, new, is_kept, depth + 1)?;
            }
            erase_bypassed(&builder, operands.to_vec())?;
        }
    }
    Ok(())
}

fn meaning<'f>(
    builder: &Builder<'f>,
    description: &Description,
    op: Op<'f>,
) -> Result<Vec<Value<'f>>> {
    match (description.lowering(), description.formula) {
        (Some(lower), _) => catch_panic(|| lower(builder, op)).unwrap_or_else(|panic| {
            let problem = format_args!("has a lowering that panicked: {panic}");
            Err(op.error(ErrorKind::Rewrite, problem))
        }),
        (None, Some(formula)) => {
            let outputs = formula.call(op)?.emit_as(builder, &[], false)?;
            Ok(outputs.into_iter().take(op.results().len()).collect())
        }
        (None, None) => Err(op.error(ErrorKind::Rewrite, "has no lowering")),
    }
}
