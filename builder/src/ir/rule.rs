//! The builder on the right side of a rule: what it may add, and which of its ops are known to verify.

use super::session::{Replacing, Rights};
use super::{Builder, Op, TypeRef, ffi};
use std::cell::Cell;

impl Op<'_> {
    /// What tells it from every other live op.
    pub(crate) fn address(self) -> usize {
        self.raw.ptr.addr()
    }

    /// Whether each of `ops` of its context verifies, apart from the ops inside it. Those must verify or
    /// come earlier, and the number and the arguments of its blocks must be as when it last verified.
    pub(crate) fn all_verify_alone(self, ops: impl IntoIterator<Item = Self>) -> bool {
        let mut ops = ops.into_iter().peekable();
        // SAFETY: The ops are live, and what their verifiers assume of their regions holds.
        let (context, verifies) = unsafe {
            (mlir_sys::mlirOperationGetContext(self.raw), |op: Self| {
                ffi::opsmithVerifyInvariants(op.raw)
            })
        };
        ops.peek().is_none()
            || super::diagnostics::diagnose(context, String::new, || {
                ops.all(verifies).then_some(())
            })
            .is_ok()
    }
}

impl<'f> Builder<'f> {
    /// Fails if this builds a right side, and that has not made `op`.
    pub(crate) fn check_own(&self, op: Op<'f>) -> crate::Result<()> {
        if self.is_in_rule() {
            self.session.check_change(op)
        } else {
            Ok(())
        }
    }

    /// Runs the right side of a rule, which may only add ops before `root`. Returns its result and
    /// the ops that it added, the last first.
    pub(crate) fn adding_before<T>(
        &self,
        root: Op<'f>,
        build: impl FnOnce(&Self) -> T,
    ) -> (T, smallvec::SmallVec<[Op<'f>; 4]>) {
        let mark = root.previous();
        let rights = self.session.rights.replace(Rights::Add {
            root: root.raw,
            mark: mark.map_or(ffi::NO_OP, |mark| mark.raw),
        });
        self.session.sound_op.set(std::ptr::null_mut());
        self.session.replacing.set(Replacing::Results);
        self.session.taken.borrow_mut().clear();
        let result = build(&self.before(root));
        self.session.rights.set(rights);
        (result, root.back_to(mark).collect())
    }

    /// Runs `work` while builders can make only types and attributes.
    pub(crate) fn reading_only<T>(&self, work: impl FnOnce() -> T) -> T {
        let rights = self.session.rights.replace(Rights::None);
        let result = work();
        self.session.rights.set(rights);
        result
    }

    /// What the right side of a rule replaces.
    pub(crate) fn replacing(&self) -> &Cell<Replacing> {
        &self.session.replacing
    }

    /// The op that the present right side replaces.
    pub(crate) fn rule_root(&self) -> Option<Op<'f>> {
        match self.session.rights.get() {
            Rights::Add { root, .. } => Some(Op::wrap(root)),
            _ => None,
        }
    }

    /// Whether the last right side has accounted for the region `position` of its root.
    pub(crate) fn has_taken(&self, position: usize) -> bool {
        self.session.taken.borrow().contains(&position)
    }

    /// Notes that it has. Returns whether that is news.
    pub(crate) fn note_taken(&self, position: usize) -> bool {
        let is_new = !self.has_taken(position);
        self.session.taken.borrow_mut().push(position);
        is_new
    }

    /// Whether it builds the right side of a rule.
    pub(crate) fn is_in_rule(&self) -> bool {
        matches!(self.session.rights.get(), Rights::Add { .. })
    }

    /// Verifies the new `op` unless one of its kind has verified. It is an op `name` of arith or math
    /// with no attributes, whose operands and result all have the type `of`.
    pub(crate) fn verify_kind(&self, op: Op<'f>, name: &'static str, of: TypeRef<'f>) {
        let kind = (name as *const str, op.operand_count(), of.raw.ptr);
        let is_known = self.session.sound_kinds.borrow().contains(&kind);
        if is_known || op.verify().is_ok() && self.session.sound_kinds.borrow_mut().insert(kind) {
            self.session.sound_op.set(op.raw.ptr);
        }
    }

    /// Whether [`verify_kind`](Self::verify_kind) has just passed `op`.
    pub(crate) fn is_known_sound(&self, op: Op<'f>) -> bool {
        self.session.sound_op.get() == op.raw.ptr
    }
}
