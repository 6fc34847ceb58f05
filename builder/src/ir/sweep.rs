//! Visits each op while the IR changes, in one pass over memory.
//!
//! A large module does not fit the cache, so a list of its ops made beforehand, or a heap of erased
//! ones freed afterwards, costs as much again as the visit itself.

use super::builder::outermost;
use super::session::Session;
use super::{Block, Builder, Module, Op};
use crate::Result;
use mlir_sys::*;

/// What runs at each op. It may add and erase ops, but must not move any.
pub(crate) type Visitor<'v> = dyn for<'f> FnMut(&Builder<'f>, Op<'f>) -> Result<()> + 'v;

impl<'f> Op<'f> {
    /// The next op inside `root`, in the order of [`walk`](Self::walk), that is not inside this one.
    pub(super) fn following(self, root: Self) -> Option<Self> {
        let in_later_block = |op: Self| {
            let blocks = op.parent()?.blocks();
            let later = blocks.skip_while(|&block| Some(block) != op.block());
            later.skip(1).find_map(Block::first)
        };
        let mut holders = self.ancestors().take_while(|&op| op != root);
        holders.find_map(|op| {
            op.next()
                .or_else(|| op.block()?.next()?.first())
                .or_else(|| in_later_block(op))
        })
    }
}

impl<'f> Builder<'f> {
    /// Visits the ops inside `root` from the top down. Ops that are added before the one being
    /// visited are not visited.
    pub(crate) fn sweep(&self, root: Op<'f>, visit: &mut Visitor) -> Result<()> {
        self.sweep_then(root, visit, || {})
    }

    /// Keeps a sweep from following `op`, which is about to move or be erased.
    pub(crate) fn leave_unvisited(&self, op: Op<'f>) {
        if let Some((upcoming, root)) = self.session.cursor.get()
            && (upcoming.ptr == op.raw.ptr || op.region_count() > 0 && op.holds(Op::wrap(upcoming)))
        {
            let next = op.following(Op::wrap(root));
            self.session.cursor.set(next.map(|next| (next.raw, root)));
        }
    }

    fn sweep_then(&self, root: Op<'f>, visit: &mut Visitor, after_each: impl Fn()) -> Result<()> {
        let cursor = &self.session.cursor;
        let first_inside = |op: Op<'f>| op.blocks().find_map(Block::first);
        let (mut next, outer) = (first_inside(root), cursor.take());
        let mut outcome = Ok(());
        self.forget_facts();
        while let (Some(op), Ok(())) = (next, &outcome) {
            // Erasing the op at the cursor moves the cursor on.
            let upcoming = first_inside(op)
                .or_else(|| op.next())
                .or_else(|| op.following(root));
            cursor.set(upcoming.map(|upcoming| (upcoming.raw, root.raw)));
            outcome = visit(self, op);
            next = cursor.get().map(|(upcoming, _)| Op::wrap(upcoming));
            after_each();
        }
        cursor.set(outer);
        outcome
    }
}

impl Module<'_> {
    /// [`Builder::sweep`] over the module. No handle outlives a visit, so erased ops are freed at once.
    pub(crate) fn sweep(&mut self, visit: &mut Visitor) -> Result<()> {
        self.edit(|builder| {
            let root = builder.block()?.parent().ok_or_else(outermost)?;
            builder.sweep_then(root, visit, || free_erased(builder.session))
        })
    }
}

fn free_erased(session: &Session) {
    // A fact about a freed value would pass to the next one at its address.
    if session.facts.borrow().is_empty() && session.has_erased.replace(false) {
        // SAFETY: The visit that could hold handles on these ops has ended, the cursor is not among
        // them, they have no operands, and nothing outside them uses their values.
        unsafe {
            while let Some(op) = Block::wrap(session.graveyard.0).first() {
                mlirOperationDestroy(op.raw);
            }
        }
    }
}
