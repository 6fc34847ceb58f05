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
    let has_function = |op: Op| {
        op.description()
            .is_some_and(|found| found.lowering().is_some())
    };
    let needs_check = module.read(|block| block.ops().flat_map(Op::walk).any(has_function));
    module.edit(|builder| {
        builder
            .block()?
            .ops()
            .try_for_each(|op| lower_op(builder, op))?;
        super::signs::remove(builder)
    })?;
    if needs_check {
        module
            .verify()
            .map_err(|error| error.prefixed("a `lower` function built invalid IR"))?;
    }
    Ok(())
}

/// Lowers `op` and the ops inside it as [`lower_to_linalg`] does, and changes no function's type.
///
/// # Errors
///
/// If a lowering fails. `op` should verify.
pub fn lower_op<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    lower(builder, op, 0)
}

fn lower<'f>(builder: &Builder<'f>, root: Op<'f>, depth: usize) -> Result<()> {
    // Inner ops go first, so that a lowering copies only what is lowered already.
    let declared = root
        .walk()
        .into_iter()
        .filter_map(|op| Some((op, op.description()?)));
    let mut declared: Vec<_> = declared.collect();
    declared.sort_by_cached_key(|(op, _)| std::cmp::Reverse(op.ancestors().count()));
    for (op, description) in declared {
        let (builder, mark) = (builder.at(op), op.previous());
        if description.lowering().is_none() && description.formula.is_none() {
            continue;
        }
        if depth == DEEPEST_LOWERING {
            return Err(op.error(ErrorKind::Rewrite, "is lowered to itself without end"));
        }
        let values = builder
            .transaction(|builder| {
                fit_results(builder, op, meaning(builder, description, op)?.into())
            })
            .map_err(|error| error.at(op.location().place()))?;
        let new: Vec<_> = std::iter::successors(op.previous(), |op| op.previous())
            .take_while(|&new| Some(new) != mark)
            .collect();
        builder.replace(op, &values)?;
        new.into_iter()
            .filter(|_| description.lowering().is_some())
            .try_for_each(|new| lower(&builder, new, depth + 1))?;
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
            Err(op.error(
                ErrorKind::Rewrite,
                format_args!("has a lowering that panicked: {panic}"),
            ))
        }),
        (None, Some(formula)) => {
            let outputs = formula.call(op)?.emit_as(builder, &[], false)?;
            Ok(outputs.into_iter().take(op.results().len()).collect())
        }
        (None, None) => Err(op.error(ErrorKind::Rewrite, "has no lowering")),
    }
}
