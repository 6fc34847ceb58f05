//! Loops and switches in the forms that stock MLIR gets right.

use crate::stock::control::{count_rounds, move_body};
use crate::stock::ops::{function_type, integer_list, ops_named, placeholder};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::plan::IntegerPredicate::{Eq, Ult};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use std::ops::Range;

/// MLIR miscounts the rounds of any other loop than a signed one on `index`.
pub fn count_with_index<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    match (op.attribute("unsignedCmp"), op.operands()[0].element()) {
        (None, Some(Element::Index)) => Ok(()),
        _ => count_rounds(builder, op),
    }
}

/// `scf.index_switch` as a tree of `scf.if`. Stock lowering compares only the low 32 bits, and
/// bufferization does not know that a result is what a case yields.
pub fn switch_as_branches<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    // The first region is the default.
    let mut chosen = builder.index(0)?;
    for (region, case) in (1..).zip(integer_list(op, "cases")) {
        let matches =
            builder.compare_integers(Eq, op.operands()[0], builder.index(case.into())?)?;
        chosen = builder.apply(ScalarOp::Select, &[matches, builder.index(region)?, chosen])?;
    }
    let types: Vec<_> = op.results().map(Value::type_ref).collect();
    let results = choose(builder, op, chosen, 0..op.region_count(), &types)?;
    builder.replace(op, &results)
}

fn choose<'f>(
    builder: &Builder<'f>,
    switch: Op<'f>,
    chosen: Value<'f>,
    regions: Range<usize>,
    types: &[TypeRef<'f>],
) -> Result<Vec<Value<'f>>> {
    if let (1, Some(body)) = (regions.len(), switch.body(regions.start)) {
        move_body(builder, body, &[])?;
        return Ok(body.last().into_iter().flat_map(Op::operands).collect());
    }
    let middle = regions.start.midpoint(regions.end);
    let is_early = builder.compare_integers(Ult, chosen, builder.index(middle as i128)?)?;
    builder.if_else(is_early, types, |inside, is_early| {
        let half = if is_early {
            regions.start..middle
        } else {
            middle..regions.end
        };
        choose(inside, switch, chosen, half, types)
    })
}

/// Bufferization changes the type of a function, and not that of a value that names it.
pub fn call_directly<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let operands = op.operands();
    if let Some(constant) = operands[0].definition()
        && constant.name() == "func.constant"
        && let Some(name) = constant.attribute("value").and_then(|name| name.as_text())
    {
        let types: Vec<_> = op.results().map(Value::type_ref).collect();
        let call = builder.call(&name, &operands[1..], &types)?;
        builder.replace(op, &Vec::from_iter(call.results()))?;
        if constant.is_dead() {
            builder.erase(constant)?;
        }
    }
    Ok(())
}

/// Makes an error of a `ub.unreachable`. Bufferization and `lift-cf-to-scf` need each exit of a region to give its results.
pub fn fail_if_reached<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (name, types) = match op.parent().map(|parent| (parent.name(), parent)) {
        Some(("func.func", function)) => ("func.return", function_type(function).1),
        Some(("scf.execute_region", holder)) => {
            ("scf.yield", holder.results().map(Value::type_ref).collect())
        }
        _ => return Ok(()),
    };
    builder.assert(builder.truth(false)?, "`ub.unreachable` is reached")?;
    let results = types.into_iter().map(|of| placeholder(builder, of));
    builder
        .op(name)
        .operands(&results.collect::<Result<Vec<_>>>()?)
        .build()?;
    builder.erase(op)
}

/// A `select` by one `i1` chooses a whole tensor, so the sizes of the two may differ. MLIR would choose element by element.
pub fn select_as_branch(module: &Builder) -> Result<()> {
    for op in ops_named(module, ScalarOp::Select.name())? {
        if let &[test, then, otherwise] = &op.operands()[..]
            && !test.type_ref().is_tensor()
            && then.type_ref().is_tensor()
            && then.shape().contains(&None)
        {
            let choose = |_: &_, is_taken| Ok(vec![if is_taken { then } else { otherwise }]);
            module.replace(
                op,
                &module.at(op).if_else(test, &[then.type_ref()], choose)?,
            )?;
        }
    }
    Ok(())
}
