//! Makes affine ops of the loops, loads and stores whose indices allow it.

use super::forms::Forms;
use crate::stock::control::move_body;
use crate::stock::maps::expand_map;
use crate::stock::ops::is_defined_function;
use crate::stock::shapes::asked_size;
use opsmith_builder::ir::Block;
use opsmith_builder::model::Constant;
use opsmith_builder::{Builder, Op, Result, Value};

pub fn raise(module: &Builder) -> Result<()> {
    for function in module.block()?.ops().filter(is_defined_function) {
        let mut forms = Forms::default();
        let mut pending = Vec::from_iter(function.blocks().flat_map(Block::ops));
        pending.reverse();
        while let Some(op) = pending.pop() {
            let builder = module.at(op);
            if let Some(size) = asked_size(op) {
                builder.replace(op, &[builder.size(size)?])?;
                continue;
            }
            forms.visit(op);
            let op = match op.name() {
                // Inside an affine loop with no rounds, MLIR's folder leaves a `min` with no bounds.
                "scf.for" if op.results().len() == 0 && has_no_rounds(op) => {
                    builder.erase(op)?;
                    continue;
                }
                "scf.for" => raise_loop(&builder, op, &mut forms)?,
                "memref.load" => raise_access(&builder, op, 0, "affine.load", &mut forms)?,
                "memref.store" => raise_access(&builder, op, 1, "affine.store", &mut forms)?,
                _ => op,
            };
            if op.name() == "affine.for"
                && let Some(index) = op.body(0).and_then(|body| body.arguments().next())
            {
                forms.add_loop(index);
            }
            let first = pending.len();
            pending.extend(op.blocks().flat_map(Block::ops));
            pending[first..].reverse();
        }
        // The index of a loop that has become affine can no longer be a symbol.
        for op in function.walk() {
            if matches!(op.name(), "affine.apply" | "affine.min" | "affine.max")
                && op.verify().is_err()
            {
                expand_map(&module.at(op), op)?;
            }
        }
    }
    Ok(())
}

fn has_no_rounds(op: Op) -> bool {
    let [start, end] = [0, 1].map(|position| op.operands()[position].as_integer());
    start.zip(end).is_some_and(|(start, end)| start >= end)
}

/// Returns the op that stands for the loop.
fn raise_loop<'f>(builder: &Builder<'f>, op: Op<'f>, forms: &mut Forms<'f>) -> Result<Op<'f>> {
    let (&[start, end, step], Some(body), None) =
        (&op.operands()[..], op.body(0), op.attribute("unsignedCmp"))
    else {
        return Ok(op);
    };
    let (lower, upper) = (
        forms.bound(start, "affine.max"),
        forms.bound(end, "affine.min"),
    );
    let (Some(lower), Some(upper), Some(stride @ 1..)) = (lower, upper, step.as_integer()) else {
        return Ok(op);
    };
    let (lower, lower_operands) = forms.map(builder, &lower)?;
    let (upper, upper_operands) = forms.map(builder, &upper)?;
    let stride = builder.number_attribute(Constant::Integer(stride), builder.index_type())?;
    let raised = builder
        .op("affine.for")
        .operands(&lower_operands)
        .operands(&upper_operands)
        .segments(&[lower_operands.len(), upper_operands.len(), 0])
        .attribute("lowerBoundMap", lower)
        .attribute("upperBoundMap", upper)
        .attribute("step", stride)
        .regions(1)
        .build()?;
    let block = builder.add_block(raised, 0, &[step.type_ref()])?;
    let inside = builder.at_end(block);
    move_body(&inside, body, &Vec::from_iter(block.arguments()))?;
    inside.op("affine.yield").build()?;
    builder.erase(op)?;
    Ok(raised)
}

/// The memref of `op` is its operand `memref`, and the indices follow.
fn raise_access<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    memref: usize,
    name: &str,
    forms: &mut Forms<'f>,
) -> Result<Op<'f>> {
    let operands = op.operands();
    let Some((buffer, subscripts)) = forms.element(operands[memref], &operands[memref + 1..])
    else {
        return Ok(op);
    };
    let (map, indices) = forms.map(builder, &subscripts)?;
    let raised = builder
        .op(name)
        .operands(&[&operands[..memref], &[buffer], &indices].concat())
        .attribute("map", map)
        .results(&Vec::from_iter(op.results().map(Value::type_ref)))
        .build()?;
    builder.replace(op, &Vec::from_iter(raised.results()))?;
    Ok(raised)
}
