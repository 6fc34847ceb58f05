//! The builder on the right side of a rule: what it may add, and which of its ops are known to verify.

use super::session::{Replacing, Rights};
use super::{Builder, Op, TypeRef, ffi};
use std::cell::Cell;

impl<'f> Builder<'f> {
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
        let result = build(&self.before(root));
        self.session.rights.set(rights);
        (result, root.back_to(mark).collect())
    }

    /// What the right side of a rule replaces.
    pub(crate) fn replacing(&self) -> &Cell<Replacing> {
        &self.session.replacing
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
