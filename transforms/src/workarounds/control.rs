//! Loops and switches in the forms that stock MLIR gets right.

use crate::stock::control::{count_rounds, move_body};
use crate::stock::ops::integer_list;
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
