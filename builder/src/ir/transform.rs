//! Changes to whole regions: moving their blocks, and scripts of the transform dialect.

use super::block::{OwnedBlock, new_block};
use super::{Block, Builder, Module, Op};
use crate::{Error, ErrorKind, Result};
use itertools::Itertools;
use mlir_sys::*;

impl<'f> Builder<'f> {
    /// Inserts what a script of the transform dialect makes of a copy of `function`. The script is
    /// the text of one `transform.named_sequence`.
    ///
    /// MLIR frees ops as it goes and cannot undo a script that fails, so it gets only the copy.
    ///
    /// # Errors
    ///
    /// If `function` is not an isolated op that verifies, or the script does not parse, fails or
    /// gives invalid IR. Nothing is then inserted.
    pub fn transformed(&self, function: Op<'f>, script: &str) -> Result<Op<'f>> {
        if self.is_erased(function) || !function.is_isolated() || function.operand_count() > 0 {
            return Err(function.error(ErrorKind::Ir, "is not a function that can be transformed"));
        }
        let block = self.block_for(function.successors())?;
        let script = format!("module attributes {{transform.with_named_sequence}} {{ {script} }}");
        let script = Module::parse_named(self.context(), &script, "script")?;
        let is_sequence = |op: &Op| {
            op.name() == "transform.named_sequence"
                && op.body(0).is_some_and(|body| body.arguments().len() == 1)
        };
        let Some(sequence) = script.read(|body| Some(body.first().filter(is_sequence)?.raw)) else {
            let problem = "a script must be a `transform.named_sequence` of one argument";
            return Err(Error::ir(problem));
        };
        let holder = OwnedBlock(new_block());
        // SAFETY: The function is live, and its clone is in no block.
        let copy = unsafe {
            let copy = mlirOperationClone(function.raw);
            mlirBlockAppendOwnedOperation(holder.0, copy);
            copy
        };
        Op::wrap(copy).verify()?;
        // SAFETY: The copy and the script are live and verify. The copy is isolated and has no
        // parent op, so the script reaches no op that has a handle.
        let apply = || unsafe {
            let options = mlirTransformOptionsCreate();
            let library = mlirModuleGetOperation(script.inner.to_raw());
            let outcome = mlirTransformApplyNamedSequence(copy, sequence, library, options);
            mlirTransformOptionsDestroy(options);
            (outcome.value != 0).then_some(())
        };
        self.context()
            .diagnose(|| "the script failed".into(), apply)?;
        let Ok(result) = Block::wrap(holder.0).ops().exactly_one() else {
            return Err(Error::ir("the script did not leave one op"));
        };
        result.verify()?;
        // SAFETY: The op is live and in the holder, and `block` comes from `block_for`.
        unsafe {
            mlirOperationRemoveFromParent(result.raw);
            Ok(self.insert(block, result.raw))
        }
    }

    /// Moves the blocks of a region of `from` to an empty region of `to`.
    ///
    /// # Errors
    ///
    /// If either region is missing, `to` has blocks there, or it lies in `from`.
    pub fn move_blocks(&self, from: (Op<'f>, usize), to: (Op<'f>, usize)) -> Result<()> {
        let ((from, source), (to, target)) = (from, to);
        self.session.check_change(from)?;
        self.session.check_change(to)?;
        let is_apart = !from.holds(to);
        match (from.region(source), to.region(target), to.body(target)) {
            (Some(source), Some(target), None) if is_apart && from.name() != "builtin.module" => {
                // SAFETY: Both regions are live. The target is empty, so no block is freed.
                unsafe { mlirRegionTakeBody(target, source) };
                Ok(())
            }
            _ => Err(from.error(ErrorKind::Ir, "has no region that can move")),
        }
    }
}
