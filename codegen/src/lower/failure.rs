//! Stock MLIR aborts the process where a `cf.assert` fails. This lowers it to an early return.

use crate::abi::fault::{Evidence, Fault, to_word};
use crate::abi::services::Service;
use opsmith_builder::ir::{Block, TypeRef};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::{callee, function_type, is_defined_function, poison};
use rustc_hash::FxHashSet;

/// How often a check holds and fails. Knowing that, LLVM tests an excuse only once the check has failed.
const ODDS: [i32; 2] = [1 << 20, 1];

/// Returns the error of each failure code.
pub fn lower_assertions(builder: &Builder) -> Result<Vec<Fault>> {
    let functions: Vec<_> = builder.block()?.ops().filter(is_defined_function).collect();
    let may_fail = |op: &Op| matches!(op.name(), "cf.assert" | "func.call" | "func.call_indirect");
    let fallible: FxHashSet<_> = functions
        .iter()
        .filter(|function| function.walk().iter().any(may_fail))
        .filter_map(|function| function.symbol())
        .filter(|name| name.starts_with("opsmith_"))
        .collect();
    let calls_ours = |op: &Op| {
        op.name() == "func.call_indirect"
            || callee(*op).is_some_and(|callee| fallible.contains(&callee))
    };
    let mut failures = Vec::new();
    for function in functions {
        for call in function.walk().into_iter().filter(calls_ours) {
            let after = builder.after(call).located(call.location());
            Service::Running.require(&after, &[], "a callee failed")?;
        }
        let mut assertions = Vec::from_iter(function.blocks().flat_map(Block::ops));
        assertions.retain(|op| op.name() == "cf.assert");
        let Some(&last) = assertions.last() else {
            continue;
        };
        let exit = exit_of(&builder.at(last), function)?;
        // From the last to the first, each op moves to a new block only once.
        for assertion in assertions.into_iter().rev() {
            let (builder, code) = (builder.at(assertion), failures.len());
            failures.push(branch_on(&builder, function, assertion, exit, code)?);
        }
    }
    Ok(failures)
}

/// A new block that returns from `function` with results that do not matter.
fn exit_of<'f>(builder: &Builder<'f>, function: Op<'f>) -> Result<Block<'f>> {
    let block = builder.add_block(function, 0, &[])?;
    let exit = builder.at_end(block);
    let mut results = Vec::new();
    for of in function_type(function).1 {
        results.push(placeholder(&exit, of)?);
    }
    exit.op("func.return").operands(&results).build()?;
    Ok(block)
}

/// Returning an unranked memref copies its descriptor, so there must be one.
fn placeholder<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
    // No constructor keeps the memory space, so the ranked type is made as text.
    let text = of.to_string();
    let Some(rest) = text.strip_prefix("memref<*x") else {
        return poison(builder, of);
    };
    let ranked = poison(builder, builder.parse_type(&format!("memref<{rest}"))?)?;
    builder.op("memref.cast").operands(&[ranked]).value(of)
}

fn branch_on<'f>(
    builder: &Builder<'f>,
    function: Op<'f>,
    assertion: Op<'f>,
    exit: Block<'f>,
    code: usize,
) -> Result<Fault> {
    let passed = builder.add_block_after(builder.block()?)?;
    while let Some(next) = assertion.next() {
        builder.at_end(passed).move_here(next)?;
    }
    let failed = builder.add_block(function, 0, &[])?;
    let failing = builder.at_end(failed);
    let evidence = Evidence::of(assertion);
    let [left, right] = match &evidence {
        Some(evidence) => evidence.sides(&failing, |side| to_word(&failing, side))?,
        None => [failing.index(0)?; 2],
    };
    Service::Fail.call(&failing, &[failing.index(code as i128)?, left, right])?;
    failing.op("cf.br").successors(&[exit]).build()?;
    builder
        .op("cf.cond_br")
        .operands(&assertion.operands())
        .segments(&[1, 0, 0])
        .attribute("branch_weights", builder.i32_array_attribute(&ODDS))
        .successors(&[passed, failed])
        .build()?;
    let fault = Fault::new(assertion, evidence.as_ref());
    builder.erase(assertion)?;
    Ok(fault)
}
