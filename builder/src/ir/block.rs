//! The handle on a block, and the owner of a block that is outside every module.

use super::ffi::{self, handle};
use super::{Op, Value};
use mlir_sys::*;

handle! {
    /// A list of ops, with arguments.
    Block(MlirBlock), print
}

/// MLIR's printer needs a block to have a parent op.
unsafe fn print(block: MlirBlock, write: MlirStringCallback, data: *mut std::ffi::c_void) {
    for op in Block::wrap(block).ops() {
        // SAFETY: The block is live, so its ops are, and the callback takes any text.
        unsafe {
            mlirOperationPrint(op.raw, write, data);
            write.inspect(|write| write(ffi::string("\n"), data));
        }
    }
}

/// An empty block with no arguments. Nothing owns it yet.
pub(super) fn new_block() -> MlirBlock {
    // SAFETY: A block with no arguments needs no types or locations.
    unsafe { mlirBlockCreate(0, std::ptr::null(), std::ptr::null()) }
}

/// A block in no region, which frees its ops. Whoever has one must see to it that by then they have
/// no handles, and no users outside it.
pub(super) struct OwnedBlock(pub MlirBlock);

impl Drop for OwnedBlock {
    fn drop(&mut self) {
        // SAFETY: It owns the block, and nothing else leads to its ops.
        unsafe { mlirBlockDestroy(self.0) }
    }
}

impl<'f> Block<'f> {
    /// Its arguments.
    pub fn arguments(self) -> impl ExactSizeIterator<Item = Value<'f>> + Clone {
        // SAFETY: The block is live, and no builder removes an argument.
        unsafe {
            (0..mlirBlockGetNumArguments(self.raw))
                .map(move |position| Value::wrap(mlirBlockGetArgument(self.raw, position)))
        }
    }

    /// Its first op.
    #[inline]
    pub fn first(self) -> Option<Op<'f>> {
        // SAFETY: The block is live.
        Op::optional(unsafe { mlirBlockGetFirstOperation(self.raw) })
    }

    /// Its last op, which is its terminator if it has one.
    pub fn last(self) -> Option<Op<'f>> {
        // SAFETY: The block is live.
        Op::optional(unsafe { ffi::opsmithLastOp(self.raw) })
    }

    /// Its ops. The op that was last given may be erased or moved meanwhile.
    pub fn ops(self) -> impl Iterator<Item = Op<'f>> {
        std::iter::successors(self.first(), |op| op.next())
    }

    /// Its ops and those inside them, each before those that it holds.
    pub fn walk(self) -> impl Iterator<Item = Op<'f>> {
        self.ops().flat_map(Op::walk)
    }

    /// The op that holds it.
    pub fn parent(self) -> Option<Op<'f>> {
        // SAFETY: The block is live.
        Op::optional(unsafe { mlirBlockGetParentOperation(self.raw) })
    }

    pub(super) fn region(self) -> Option<MlirRegion> {
        // SAFETY: The block is live.
        Some(unsafe { mlirBlockGetParentRegion(self.raw) }).filter(|region| !region.ptr.is_null())
    }

    /// The block after it in its region.
    #[inline]
    pub fn next(self) -> Option<Self> {
        self.region()?;
        // SAFETY: The block is live, and it is in a region.
        Self::optional(unsafe { mlirBlockGetNextInRegion(self.raw) })
    }
}
