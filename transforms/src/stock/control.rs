//! How values pass through loops, branches and calls, and ways to pass more or fewer.

pub mod blocks;

use crate::stock::ops::{callee, cast, integer};
use opsmith_builder::ir::{Block, TypeRef};
use opsmith_builder::model::plan::IntegerPredicate::{Ne, Sgt, Slt, Ult};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The operands of `scf.for` before those that it carries.
pub const BOUNDS: usize = 3;

/// Whether an `scf.for` or an `scf.while` holds `op`.
pub fn is_in_loop(op: Op) -> bool {
    let mut holders = op.ancestors().skip(1);
    holders.any(|holder| matches!(holder.name(), "scf.for" | "scf.while"))
}

/// Whether `op` is an `scf.for` that counts from zero in a signed `index`, as [`count_rounds`] leaves it.
pub fn counts_rounds(op: Op) -> bool {
    let is_index = |end: Value| end.type_ref().element() == Some(Element::Index);
    op.name() == "scf.for"
        && op.attribute("unsignedCmp").is_none()
        && [0, 2].map(|bound| op.operands()[bound].as_integer()) == [Some(0), Some(1)]
        && is_index(op.operands()[1])
}

/// For a branch of `cf`, each block that it may go to, and the operands that it gives that block.
pub fn edges(branch: Op<'_>) -> Option<Vec<(Block<'_>, Range<usize>)>> {
    let mut start = match branch.name() {
        "cf.br" => 0,
        "cf.cond_br" | "cf.switch" => 1,
        _ => return None,
    };
    let edge = |block: Block<'_>| {
        let first = start;
        start += block.arguments().len();
        first..start
    };
    let operands = branch.successors().map(edge);
    Some(branch.successors().zip(operands).collect())
}

/// What an operand of a loop, a branch or the end of a region may become. `None` for any other op.
pub fn destinations(user: Op<'_>, position: usize) -> Option<Vec<Value<'_>>> {
    let argument = |op, region, position| Op::body(op, region)?.arguments().nth(position);
    let result = |op, position| Op::results(op).nth(position);
    let parent = user.parent()?;
    let found = match (user.name(), parent.name()) {
        ("scf.for", _) => {
            let carried = position.checked_sub(BOUNDS)?;
            [argument(user, 0, carried + 1), result(user, carried)]
        }
        ("scf.while", _) => [argument(user, 0, position), None],
        ("scf.yield", "scf.for") => [argument(parent, 0, position + 1), result(parent, position)],
        ("scf.yield", "scf.while") => [argument(parent, 0, position), None],
        ("scf.yield", "scf.if" | "scf.index_switch" | "scf.execute_region") => {
            [result(parent, position), None]
        }
        ("scf.condition", _) => {
            let carried = position.checked_sub(1)?;
            [argument(parent, 1, carried), result(parent, carried)]
        }
        _ => {
            let mut edges = edges(user)?.into_iter();
            let (block, operands) = edges.find(|(_, operands)| operands.contains(&position))?;
            [block.arguments().nth(position - operands.start), None]
        }
    };
    Some(found.into_iter().flatten().collect())
}

/// The ops of a module, each after the functions that it calls, and then those that lead to recursion.
pub fn callees_first(module: Block<'_>) -> (Vec<Op<'_>>, Vec<Op<'_>>) {
    let (mut callers, mut waiting) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
    for function in module.ops() {
        let callees: FxHashSet<_> = function.walk().into_iter().filter_map(callee).collect();
        waiting.insert(function, callees.len());
        for callee in callees {
            callers.entry(callee).or_default().push(function);
        }
    }
    let mut ordered: Vec<_> = module.ops().filter(|op| waiting[op] == 0).collect();
    let mut next = 0;
    while let Some(function) = ordered.get(next) {
        let own = function.symbol().and_then(|name| callers.remove(&name));
        for caller in own.unwrap_or_default() {
            waiting.entry(caller).and_modify(|callees| *callees -= 1);
            if waiting[&caller] == 0 {
                ordered.push(caller);
            }
        }
        next += 1;
    }
    (ordered, module.ops().filter(|op| waiting[op] > 0).collect())
}

/// Replaces `op` with one that has more operands and results after its own.
pub fn extend<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    operands: &[Value<'f>],
    results: &[TypeRef<'f>],
) -> Result<Op<'f>> {
    if operands.is_empty() && results.is_empty() {
        return Ok(op);
    }
    let own: Vec<_> = op.results().map(Value::type_ref).collect();
    let new = (builder.at(op).remake(op))
        .operands(&op.operands())
        .operands(operands)
        .results(&own)
        .results(results)
        .successors(&Vec::from_iter(op.successors()))
        .regions(op.region_count())
        .build()?;
    for region in 0..op.region_count() {
        builder.move_blocks((op, region), (new, region))?;
    }
    builder.replace(op, &Vec::from_iter(new.results().take(own.len())))?;
    Ok(new)
}

/// Moves the ops of `old`, but for its terminator, to `builder`. `arguments` stand for its own.
pub fn move_body<'f>(builder: &Builder<'f>, old: Block<'f>, arguments: &[Value<'f>]) -> Result<()> {
    for (old, &new) in old.arguments().zip(arguments) {
        builder.replace_uses(old, new)?;
    }
    for op in Vec::from_iter(old.ops().filter(|op| !op.is_terminator())) {
        builder.move_here(op)?;
    }
    Ok(())
}

/// Has an `scf.for` no longer carry what it never changes.
pub fn drop_unchanged<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let Some((body, end)) = op.body(0).and_then(|body| Some((body, body.last()?))) else {
        return Ok(());
    };
    let (operands, carried) = (op.operands(), Vec::from_iter(body.arguments().skip(1)));
    let starts = &operands[BOUNDS..];
    let changes = |&at: &usize| ![carried[at], starts[at]].contains(&end.operands()[at]);
    let kept: Vec<_> = (0..carried.len()).filter(changes).collect();
    if kept.len() == carried.len() || op.attribute("unsignedCmp").is_some() {
        return Ok(());
    }
    let among_starts = |values: &[Value<'f>]| {
        let mut all = starts.to_vec();
        for (&at, &value) in kept.iter().zip(values) {
            all[at] = value;
        }
        all
    };
    let bounds = [operands[0], operands[1], operands[2]];
    let changing: Vec<_> = kept.iter().map(|&at| starts[at]).collect();
    let results = (builder.at(op)).for_loop(bounds, &changing, |inside, index, carried| {
        move_body(inside, body, &[vec![index], among_starts(carried)].concat())?;
        Ok(kept.iter().map(|&at| end.operands()[at]).collect())
    })?;
    builder.replace(op, &among_starts(&results))
}

/// Makes an `scf.for` count its rounds from zero, in a signed `index` that cannot overflow.
pub fn count_rounds<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (&[start, end, step, ..], Some(body)) = (&op.operands()[..], op.body(0)) else {
        return Ok(());
    };
    let (of, word) = (start.type_ref(), builder.index_type());
    let [zero, one] = [integer(builder, 0, of)?, integer(builder, 1, of)?];
    let (positive, less) = match op.attribute("unsignedCmp") {
        Some(_) => (Ne, Ult),
        None => (Sgt, Slt),
    };
    let advances = builder.compare_integers(positive, step, zero)?;
    builder.assert(advances, "`scf.for`: the step is not positive")?;
    let span = builder.apply(ScalarOp::SubI, &[end, start])?;
    let span = builder.apply(ScalarOp::SubI, &[span, one])?;
    let rounds = builder.apply(ScalarOp::DivUI, &[span, step])?;
    let rounds = builder.apply(ScalarOp::AddI, &[rounds, one])?;
    let runs = builder.compare_integers(less, start, end)?;
    let rounds = builder.apply(ScalarOp::Select, &[runs, rounds, zero])?;
    let rounds = cast(builder, ScalarOp::IndexCastUI, rounds, word)?;
    let rounds = builder.apply_with(ScalarOp::MinUI, rounds, i64::MAX.into())?;
    let bounds = [builder.index(0)?, rounds, builder.index(1)?];
    for (position, bound) in bounds.into_iter().enumerate() {
        builder.set_operand(op, position, bound)?;
    }
    builder.set_attribute(op, "unsignedCmp", None)?;
    if let Some(round) = body.arguments().next() {
        let inside = builder.at_start(body);
        builder.set_type(round, word)?;
        builder.interpose(round, || {
            let round = cast(&inside, ScalarOp::IndexCastUI, round, of)?;
            let distance = inside.apply(ScalarOp::MulI, &[round, step])?;
            inside.apply(ScalarOp::AddI, &[start, distance])
        })?;
    }
    Ok(())
}
