//! To ask the runtime for memory may take longer than a round of a loop.

use crate::abi::memory::{fits_stack, is_allocation, move_to_stack};
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::Sgt;
use opsmith_builder::{Builder, Op, Result};
use opsmith_transforms::stock::control::{counts_rounds, is_in_loop};
use opsmith_transforms::stock::ops::{all_ops, is_outside, ops_named};

/// A round with more temporaries is long, and they had better take turns in the same memory.
const MOST_KEPT: usize = 4;

/// Has all rounds of each loop use the same memory: the stack, or else what is allocated before the loop.
pub fn keep_between_rounds(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        if !module.is_erased(op) && fits_stack(op) && is_in_loop(op) {
            move_to_stack(module, op)?;
        }
    }
    for op in ops_named(module, "scf.for")? {
        let ops = op.blocks().flat_map(|body| body.ops());
        let temporaries = Vec::from_iter(ops.filter_map(|inner| lasting(inner, op)));
        if !counts_rounds(op) || temporaries.len() > MOST_KEPT {
            continue;
        }
        for [allocation, release] in temporaries {
            // A loop with no rounds must not fail for want of memory.
            let (before, sizes) = (module.at(op), allocation.operands());
            let zero = before.index(0)?;
            let runs = before.compare_integers(Sgt, op.operands()[1], zero)?;
            let size = before.apply(ScalarOp::Select, &[runs, sizes[0], zero])?;
            module.set_operand(allocation, 0, size)?;
            before.move_here(allocation)?;
            module.after(op).move_here(release)?;
        }
    }
    Ok(())
}

/// `op` and its release, if it allocates the same dynamic size for each round of `holder`.
fn lasting<'f>(op: Op<'f>, holder: Op<'f>) -> Option<[Op<'f>; 2]> {
    let sizes = op.operands();
    if !is_allocation(op) || sizes.is_empty() || !sizes.iter().all(|&size| is_outside(size, holder))
    {
        return None;
    }
    let mut users = op.result().ok()?.uses().into_iter().map(|(user, _)| user);
    let release =
        users.find(|user| user.name() == "memref.dealloc" && user.block() == op.block())?;
    Some([op, release])
}
