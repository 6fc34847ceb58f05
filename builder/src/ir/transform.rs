//! Changes to whole regions: moving their blocks, and scripts of the transform dialect.

use super::{Block, Builder, Module, Op};
use crate::{Error, ErrorKind, Result};
use mlir_sys::*;

/// A block in no region, which frees whatever a script leaves in it.
struct Holder(MlirBlock);

impl Drop for Holder {
    fn drop(&mut self) {
        // SAFETY: It owns the block, whose ops have no handles and no users outside it.
        unsafe { mlirBlockDestroy(self.0) }
    }
}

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
        let sequence = script.read(|body| {
            let first = body
                .first()
                .filter(|op| op.name() == "transform.named_sequence");
            let takes_one = |op: &Op| op.body(0).is_some_and(|body| body.arguments().len() == 1);
            first.filter(takes_one).map(|op| op.raw)
        });
        let sequence = sequence.ok_or_else(|| {
            Error::ir("a script must be a `transform.named_sequence` of one argument")
        })?;
        // SAFETY: A block with no arguments needs no types or locations.
        let holder = Holder(unsafe { mlirBlockCreate(0, std::ptr::null(), std::ptr::null()) });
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
        let left = Block::wrap(holder.0)
            .first()
            .filter(|op| op.next().is_none());
        let result = left.ok_or_else(|| Error::ir("the script did not leave one op"))?;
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
    #[doc(hidden)]
    pub fn move_blocks(&self, from: (Op<'f>, usize), to: (Op<'f>, usize)) -> Result<()> {
        let ((from, source), (to, target)) = (from, to);
        self.session.check_change(from)?;
        self.session.check_change(to)?;
        let is_apart = to.ancestors().all(|holder| holder != from);
        match (from.region(source), to.region(target), to.body(target)) {
            (Some(source), Some(target), None) if is_apart && from.name() != "builtin.module" => {
                // SAFETY: Both regions are live. The target is empty, so no block is freed.
                unsafe { mlirRegionTakeBody(target, source) };
                Ok(())
            }
            _ => Err(from.error(ErrorKind::Ir, "has no region that can move")),
        }
    }

    /// Keeps a sweep from following `op`, which is about to move.
    pub(crate) fn leave_unvisited(&self, op: Op<'f>) {
        if let Some((upcoming, root)) = self.session.cursor.get()
            && Op::wrap(upcoming).ancestors().any(|holder| holder == op)
        {
            let next = op.following(Op::wrap(root));
            self.session.cursor.set(next.map(|next| (next.raw, root)));
        }
    }
}
