//! LLVM takes quadratic time on a long function, so this cuts code into small ones.

mod words;

use crate::abi::frame::{RawMemory, UNCHANGING, pointer_of};
use crate::kernel::ROUNDS_PREFIX;
use opsmith_builder::ir::Block;
use opsmith_builder::outline::Outlining;
use opsmith_builder::{Builder, Module, Op, Result, Value};
use opsmith_transforms::aliasing::overlap::is_view;
use opsmith_transforms::outline::{OutlineEach, Outliner};
use opsmith_transforms::stock::ops::{is_defined_function, ops_named};
use rustc_hash::FxHashSet;

/// The ops of one part, without those inside them.
const PART: usize = 3_000;

/// Fewer ops are not worth a call.
const SHORTEST: usize = 100;

/// Gives each generic that stays plain loops a function, unless it is in the kernel of a loop.
pub fn outline_loops(module: &mut Module) -> Result<()> {
    // A check reports its own place, so only ops without one share a function.
    for can_fail in [true, false] {
        let outlining = Outlining::new("opsmith_loops").merge_identical(!can_fail);
        module.outline_each(outlining, |op| {
            op.name() == "linalg.generic"
                && !is_in_rounds(op)
                && op.walk().iter().any(|inner| inner.name() == "cf.assert") == can_fail
        })?;
    }
    Ok(())
}

/// The border of one row is a few points, which cost less than a call.
fn is_in_rounds(op: Op) -> bool {
    let mut names = op.ancestors().filter_map(|it| it.symbol());
    names.any(|name| name.starts_with(ROUNDS_PREFIX))
}

/// Takes each address straight from the pointer that its memref was made of. Most memrefs are then unused,
/// and one word passes between two parts, in place of all the sizes and strides.
pub fn bypass_descriptors(module: &Builder) -> Result<()> {
    for op in ops_named(module, "memref.extract_aligned_pointer_as_index")? {
        // A `memref.view` moves the pointer itself, where other views have an offset.
        let keeps_pointer = |&view: &Op| is_view(view) && view.name() != "memref.view";
        let mut memref = op.operands()[0];
        while let Some(view) = memref.definition().filter(keeps_pointer) {
            memref = view.operands()[0];
        }
        if let Some(pointer) = pointer_of(memref) {
            module.replace(op, &[module.at(op).address_of(pointer)?])?;
        }
    }
    Ok(())
}

/// Turns the long blocks of functions, such as a model's, into calls of their parts.
pub fn outline_long_blocks(builder: &Builder) -> Result<()> {
    let functions = builder.block()?.ops().filter(is_defined_function);
    let is_long = |block: &Block| block.ops().nth(2 * PART).is_some();
    let long: Vec<_> = functions.flat_map(Op::blocks).filter(is_long).collect();
    let mut outliner = Outliner::new(builder, "opsmith_part");
    for block in long {
        words::merge_stack(builder, block)?;
        sink(builder, block)?;
        let ops: Vec<_> = block.ops().collect();
        // Stack memory must outlive the part.
        let stays = |op: &Op| {
            op.is_terminator() || op.walk().iter().any(|op| op.name().ends_with(".alloca"))
        };
        let parts = ops.split(stays).flat_map(|run| run.chunks(PART));
        let mut parts = Vec::from_iter(parts.filter(|part| part.len() > SHORTEST).map(Vec::from));
        words::pass_through_memory(builder, &mut parts)?;
        // From the last, each part gets copies of the constants, and no call has to return them.
        for mut part in parts.into_iter().rev() {
            part.retain(|&op| !builder.is_erased(op));
            // What is refused is left as it was, which costs only time.
            drop(outliner.group(&part));
        }
    }
    Ok(())
}

/// Moves each op whose place does not matter to its first use, so that few values pass between parts.
fn sink<'f>(builder: &Builder<'f>, block: Block<'f>) -> Result<()> {
    let ops = Vec::from_iter(block.ops());
    let mut waiting = FxHashSet::default();
    for &op in &ops {
        let is_unchanging = op.name() == "llvm.load" && op.attribute(UNCHANGING).is_some();
        if !op.is_terminator() && op.region_count() == 0 && (op.is_effect_free() || is_unchanging) {
            waiting.insert(op);
            continue;
        }
        // An op moves once its own operands have.
        let mut pending = vec![(op, op.used_values().into_iter())];
        while let Some((user, operands)) = pending.last_mut() {
            let mut sources = operands.filter_map(Value::definition);
            if let Some(source) = sources.find(|source| waiting.remove(source)) {
                pending.push((source, source.used_values().into_iter()));
                continue;
            }
            if *user != op {
                builder.before(op).move_here(*user)?;
            }
            pending.pop();
        }
    }
    // What is still waiting has no use in this block, and follows its operands.
    let end = builder.before(ops[ops.len() - 1]);
    let left: Vec<_> = ops.into_iter().filter(|op| waiting.contains(op)).collect();
    for &op in &left {
        end.move_here(op)?;
    }
    for op in left.into_iter().rev() {
        if op.is_dead() {
            builder.erase(op)?;
        }
    }
    Ok(())
}
