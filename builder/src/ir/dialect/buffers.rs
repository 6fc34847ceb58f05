//! What stock bufferization asks of a declared op. It asks only about ops that have verified.

use super::OpHooks;
use super::callbacks::report;
use crate::error::catch_panic;
use crate::ir::session::Session;
use crate::ir::{Builder, Context, Op};
use mlir_sys::*;
use std::ffi::c_void;

unsafe extern "C" {
    fn opsmithAddSize(sizes: *mut c_void, size: MlirValue);
}

/// The buffer of a result.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Output {
    /// Among the operands on tensors if it is passed, and else among those on memrefs.
    pub position: usize,
    /// Whether it is that of an operand, and not a new one.
    pub is_passed: bool,
}

/// The buffers of all results, if they are ranked tensors and each position exists.
fn outputs(hooks: &dyn OpHooks, op: Op) -> Option<Vec<Output>> {
    let (outputs, mut count) = (catch_panic(|| hooks.outputs(op)).ok()??, op.operand_count());
    let fits = |(output, result): (&Output, crate::ir::Value)| {
        count += usize::from(!output.is_passed);
        match output.is_passed {
            true => op
                .operand(output.position)
                .is_some_and(|it| it.type_ref().is_any_tensor()),
            false => output.position < count && result.type_ref().is_tensor(),
        }
    };
    let is_sound =
        outputs.len() == op.results().len() && outputs.iter().zip(op.results()).all(fits);
    is_sound.then_some(outputs)
}

/// If the op has no such buffers, the answer has no effect, since [`opsmithSizesHook`] then fails.
#[unsafe(no_mangle)]
extern "C" fn opsmithOutputsHook(hooks: &&dyn OpHooks, op: Op, list: *mut Output) {
    let unknown = Output {
        position: usize::MAX,
        is_passed: true,
    };
    let all = outputs(*hooks, op).unwrap_or_else(|| vec![unknown; op.results().len()]);
    // SAFETY: MLIR lends a list with an item for each result, and `all` has as many.
    unsafe { list.copy_from_nonoverlapping(all.as_ptr(), all.len()) }
}

/// Builds, before `op`, the dynamic sizes of each new buffer.
#[unsafe(no_mangle)]
extern "C" fn opsmithSizesHook(hooks: &&dyn OpHooks, op: Op, sizes: *mut c_void) -> bool {
    let build = || {
        let outputs = outputs(*hooks, op).ok_or("has results that cannot become buffers")?;
        let new = op
            .results()
            .zip(outputs)
            .filter(|(_, output)| !output.is_passed);
        let needed = new
            .flat_map(|(result, _)| result.shape())
            .filter(Option::is_none)
            .count();
        if needed == 0 {
            return Ok(());
        }
        // SAFETY: The op is live.
        let context = Context::shared(unsafe { mlirOperationGetContext(op.raw) });
        let (session, op) = (Session::new(&context), Op::wrap(op.raw));
        let built = hooks.output_sizes(&Builder::detached(&session).at(op), op);
        let built = built.map_err(|error| format!("cannot be bufferized: {}", error.message()))?;
        if built.len() != needed {
            return Err("has sizes that cannot be computed".into());
        }
        for size in built {
            // SAFETY: MLIR lends the list for this call, and the value is live.
            unsafe { opsmithAddSize(sizes, size.raw) };
        }
        Ok(())
    };
    report(op, catch_panic(build))
}
