//! What lasts for one closure that edits IR: the erased ops, and what the closure may change.

use super::block::{OwnedBlock, new_block};
use super::facts::Change;
use super::{Block, Context, Op, Value, ffi};
use crate::{Error, Result};
use mlir_sys::*;
use std::cell::{Cell, RefCell};

pub(super) struct Session<'c> {
    pub context: &'c Context,
    /// Holds the erased ops until no handle on them can exist. Nothing outside it uses them: `erase`
    /// checks that, and no change takes an erased value.
    pub graveyard: OwnedBlock,
    pub has_erased: Cell<bool>,
    pub rights: Cell<Rights>,
    /// During a sweep: the next op to visit, and the op that is swept.
    pub cursor: Cell<Option<(MlirOperation, MlirOperation)>>,
    /// The kinds of plain arithmetic that have verified: an op's name, its operand count and its one type.
    pub sound_kinds: RefCell<rustc_hash::FxHashSet<(*const str, usize, *const std::ffi::c_void)>>,
    /// The op of the present right side that is last known to be of such a kind.
    pub sound_op: Cell<*mut std::ffi::c_void>,
    /// What the present right side replaces.
    pub replacing: Cell<Replacing>,
    /// The regions of the root that the present right side has accounted for.
    pub taken: RefCell<Vec<usize>>,
    pub facts: RefCell<super::facts::Facts>,
}

/// What the values of a rule's right side take the place of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Replacing {
    /// The results of the root, which have their types.
    Results,
    /// The results of the root, whatever their types.
    Retyped,
    /// The results of each user of the root.
    Users,
}

#[derive(Clone, Copy)]
pub(super) enum Rights {
    /// It may change anything.
    All,
    /// MLIR is at work on the IR, so it may make only types and attributes.
    None,
    /// It is a rule's right side, so it may add ops before `root` and change only those. They
    /// follow `mark`, which is null at the start of a block.
    Add {
        root: MlirOperation,
        mark: MlirOperation,
    },
}

impl<'c> Session<'c> {
    pub fn new(context: &'c Context) -> Self {
        Self {
            context,
            graveyard: OwnedBlock(new_block()),
            has_erased: Cell::new(false),
            rights: Cell::new(Rights::All),
            cursor: Cell::new(None),
            sound_kinds: RefCell::default(),
            sound_op: Cell::new(std::ptr::null_mut()),
            replacing: Cell::new(Replacing::Results),
            taken: RefCell::default(),
            facts: RefCell::default(),
        }
    }

    pub fn read_only(context: &'c Context) -> Self {
        let session = Self::new(context);
        session.rights.set(Rights::None);
        session
    }

    pub fn is_erased(&self, block: Block) -> bool {
        // SAFETY: The block is live.
        self.has_erased.get()
            && unsafe { ffi::opsmithOutermostBlock(block.raw) }.ptr == self.graveyard.0.ptr
    }

    pub fn has_erased_op(&self, op: Op) -> bool {
        op.block().is_some_and(|block| self.is_erased(block))
    }

    /// Fails unless each of `values` can be given to an op.
    pub fn check_values(&self, values: &[Value]) -> Result<()> {
        let is_erased = |value: &Value| value.block().is_some_and(|block| self.is_erased(block));
        if self.has_erased.get() && values.iter().any(is_erased) {
            return Err(Error::ir("this value has been erased"));
        }
        Ok(())
    }

    /// Fails unless `op` may be changed. The analyses then take it to have changed in any way.
    pub fn check_change(&self, op: Op) -> Result<()> {
        self.check_rights(op)?;
        self.note(op, Change::Other);
        Ok(())
    }

    /// [`check_change`](Self::check_change), for a caller that tells the analyses what they need to know.
    pub fn check_rights<'f>(&self, op: Op<'f>) -> Result<()> {
        if self.has_erased_op(op) {
            return Err(Error::ir("this op has been erased").at(op.location().place()));
        }
        let (root, mark) = match self.rights.get() {
            Rights::All => return Ok(()),
            Rights::None => return Err(Error::ir("only types and attributes can be made here")),
            Rights::Add { root, mark } => (Op::<'f>::wrap(root), Op::optional(mark)),
        };
        // It may no longer be of the kind that has verified.
        self.sound_op.set(std::ptr::null_mut());
        if root.back_to(mark).any(|new| new.holds(op)) {
            return Ok(());
        }
        Err(Error::ir(
            "a rule can only add ops; it replaces the matched op by returning what takes its place",
        ))
    }
}
