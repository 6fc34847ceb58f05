//! Frees each buffer after its last use.
//!
//! The runtime knows what a call holds, so it frees whatever is left when the call ends or fails.

use super::memory::is_allocation;
use crate::ops::{all_ops, function_of};
use crate::safety::Aliases;
use opsmith_builder::{Module, Result};

const MANUAL: &str = "bufferization.manual_deallocation";

pub fn free_buffers(module: &mut Module) -> Result<()> {
    let needs_ownership = module.edit(|builder| -> Result<bool> {
        let (aliases, ops) = (Aliases::new(builder.block()?), all_ops(builder)?);
        let (mut last_uses, mut escapes) = (Vec::new(), false);
        for &allocation in ops.iter().filter(|&&op| is_allocation(op)) {
            let uses = aliases.uses(allocation.result()?);
            let beside = uses
                .users
                .iter()
                .filter_map(|user| user.ancestors().find(|op| op.block() == allocation.block()));
            let last = beside.fold(
                allocation,
                |last, op| if last.is_before(op) { op } else { last },
            );
            // A use in a callee is covered by the call. One in another block may come at any time.

            let is_local = uses.users.iter().all(|&user| {
                function_of(user) != function_of(allocation)
                    || user.ancestors().any(|op| op.block() == allocation.block())
            });
            escapes |= uses.escapes;
            last_uses.extend(
                (!uses.escapes && is_local && !last.is_terminator()).then_some((allocation, last)),
            );
        }
        let manual = builder.parse_attribute("unit")?;
        for (allocation, last) in last_uses {
            let free = builder
                .after(last)
                .located(allocation.location())
                .op("memref.dealloc")
                .operands(&[allocation.result()?])
                .build()?;
            [allocation, free]
                .into_iter()
                .try_for_each(|op| builder.set_attribute(op, MANUAL, manual))?;
        }
        // A buffer that leaves a loop must be freed as the loop goes. MLIR's pass tracks that, but
        // it is slow, and it takes neither branches nor memory that is freed by hand.
        let has = |names: &[&str]| ops.iter().any(|op| names.contains(&op.name()));
        Ok(escapes
            && has(&["scf.for", "scf.while"])
            && !has(&["memref.dealloc", "cf.br", "cf.cond_br", "cf.switch"]))
    })?;
    match needs_ownership {
        true => module.run_passes("ownership-based-buffer-deallocation, buffer-deallocation-simplification, bufferization-lower-deallocations, convert-bufferization-to-memref"),
        false => Ok(()),
    }
}
