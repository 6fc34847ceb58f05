//! The handle on an SSA value. It also carries the sign that MLIR's integer types leave out.

use super::ffi::{Brand, identity};
use super::{Block, Op, TypeRef};
use mlir_sys::*;
use std::marker::PhantomData;

/// The result of an op or the argument of a block.
///
/// MLIR's integers have no sign. A value from a builder remembers the sign that it was declared
/// with. For one that is found by reading IR, [`is_signed`](Self::is_signed) works it out.
#[derive(Clone, Copy)]
pub struct Value<'f> {
    pub(super) raw: MlirValue,
    signed: Option<bool>,
    brand: Brand<'f>,
}

identity!(Value, mlirValuePrint);

/// A short list of values.
pub type Values<'f> = smallvec::SmallVec<[Value<'f>; 4]>;

impl<'f> Value<'f> {
    /// Wraps `raw`, which must be live for the lifetime that the caller picks.
    #[inline]
    pub(super) fn wrap(raw: MlirValue) -> Self {
        Self {
            raw,
            signed: None,
            brand: PhantomData,
        }
    }

    /// Its MLIR type.
    #[inline]
    pub fn type_ref(self) -> TypeRef<'f> {
        // SAFETY: The value is live.
        TypeRef::wrap(unsafe { mlirValueGetType(self.raw) })
    }

    /// The sizes of a tensor, a memref or a vector. `None` is dynamic.
    pub fn shape(self) -> opsmith_model::Shape {
        self.type_ref().shape()
    }

    /// How many times it is used.
    pub fn use_count(self) -> usize {
        self.raw_uses().count()
    }

    /// The sign that this handle was given.
    pub(crate) fn given_sign(self) -> Option<bool> {
        self.signed
    }

    /// What tells it from every other live value.
    pub(crate) fn address(self) -> usize {
        self.raw.ptr.addr()
    }

    /// The same bits, read with the given sign.
    pub fn with_sign(self, signed: bool) -> Self {
        Self {
            signed: Some(signed),
            ..self
        }
    }

    /// It with `sign`, if that is known.
    pub(crate) fn with_known_sign(self, sign: Option<bool>) -> Self {
        sign.map_or(self, |signed| self.with_sign(signed))
    }

    /// The op that it is a result of.
    #[inline]
    pub fn definition(self) -> Option<Op<'f>> {
        // SAFETY: The value is live, and the accessor follows the test for its kind.
        unsafe { mlirValueIsAOpResult(self.raw).then(|| Op::wrap(mlirOpResultGetOwner(self.raw))) }
    }

    /// Its position among the results of its op or the arguments of its block.
    #[inline]
    pub fn position(self) -> usize {
        // SAFETY: The value is live, and each accessor follows the test for its kind.
        unsafe {
            match self.definition() {
                Some(_) => mlirOpResultGetResultNumber(self.raw) as usize,
                None => mlirBlockArgumentGetArgNumber(self.raw) as usize,
            }
        }
    }

    /// The block in which it is defined.
    #[inline]
    pub fn block(self) -> Option<Block<'f>> {
        match self.definition() {
            Some(op) => op.block(),
            // SAFETY: The value is live, and it is a block argument.
            None => Block::optional(unsafe { mlirBlockArgumentGetOwner(self.raw) }),
        }
    }

    #[inline]
    fn raw_uses(self) -> impl Iterator<Item = MlirOpOperand> {
        let present = |operand: MlirOpOperand| (!operand.ptr.is_null()).then_some(operand);
        // SAFETY: The value is live, and each caller finishes the walk before any use can change.
        unsafe {
            std::iter::successors(present(mlirValueGetFirstUse(self.raw)), move |&operand| {
                present(mlirOpOperandGetNextUse(operand))
            })
        }
    }

    /// Each op that uses it, with the position of the operand.
    pub fn uses(self) -> Vec<(Op<'f>, usize)> {
        // SAFETY: Each use belongs to a live op.
        let read = |operand| unsafe {
            let position = mlirOpOperandGetOperandNumber(operand) as usize;
            (Op::wrap(mlirOpOperandGetOwner(operand)), position)
        };
        self.raw_uses().map(read).collect()
    }

    /// The op of each use. Nothing may change the uses meanwhile.
    pub(crate) fn users(self) -> impl Iterator<Item = Op<'f>> {
        // SAFETY: Each use belongs to a live op.
        self.raw_uses()
            .map(|operand| Op::wrap(unsafe { mlirOpOperandGetOwner(operand) }))
    }

    /// Whether it has uses, and `test` holds for the op of each.
    pub fn all_users(self, mut test: impl FnMut(Op<'f>) -> bool) -> bool {
        // `test` may change the uses, so they are listed first.
        !self.is_unused() && self.uses().into_iter().all(|(user, _)| test(user))
    }

    /// Whether nothing uses it.
    #[inline]
    pub fn is_unused(self) -> bool {
        self.raw_uses().next().is_none()
    }

    /// The op that uses it, if it is used exactly once.
    #[inline]
    pub fn only_user(self) -> Option<Op<'f>> {
        self.first_user().filter(|_| self.has_one_use())
    }

    /// One of the ops that use it.
    #[inline]
    pub fn first_user(self) -> Option<Op<'f>> {
        self.users().next()
    }

    /// Whether it is used exactly once.
    #[inline]
    pub fn has_one_use(self) -> bool {
        self.raw_uses().take(2).count() == 1
    }
}
