//! The handle on an op. It only reads, so it can be copied freely and outlive changes around it.

use super::ffi::{self, handle};
use super::{Attribute, Block, Location, Value, Values};
use crate::{Error, ErrorKind, Result};
use mlir_sys::*;
use opsmith_model::ScalarOp;

handle! {
    /// An op. It can only be read; a [`Builder`](super::Builder) changes it.
    Op(MlirOperation), mlirOperationPrint
}

impl<'f> Op<'f> {
    /// Its full name, such as `arith.addf`.
    #[inline]
    pub fn name(self) -> &'f str {
        // SAFETY: The op is live, and the context owns its name.
        let name = unsafe { ffi::bytes(mlirIdentifierStr(mlirOperationGetName(self.raw))) };
        if name.is_ascii() {
            // SAFETY: ASCII is UTF-8. Rules ask for names all the time, and this test is much faster.
            unsafe { str::from_utf8_unchecked(name) }
        } else {
            str::from_utf8(name).unwrap_or_default()
        }
    }

    /// Which op of `arith`, `math` or `complex` it is, if any. It may work on vectors or tensors too.
    pub fn scalar(self) -> Option<ScalarOp> {
        ScalarOp::from_name(self.name())
    }

    /// Where it came from.
    #[inline]
    pub fn location(self) -> Location<'f> {
        // SAFETY: The op is live.
        Location::wrap(unsafe { mlirOperationGetLocation(self.raw) })
    }

    /// Its operands as they are now. An erased op has none.
    #[inline]
    pub fn operands(self) -> Values<'f> {
        let mut operands = Values::new();
        for position in 0..self.operand_count() {
            // SAFETY: The op is live, and the position is below the count.
            operands.push(Value::wrap(unsafe {
                mlirOperationGetOperand(self.raw, position as isize)
            }));
        }
        operands
    }

    /// Its operands, and those of the ops inside it.
    #[inline]
    pub fn used_values(self) -> Values<'f> {
        if self.region_count() == 0 {
            self.operands()
        } else {
            self.walk().into_iter().flat_map(Self::operands).collect()
        }
    }

    /// How many operands it has.
    #[inline]
    pub fn operand_count(self) -> usize {
        // SAFETY: The op is live.
        unsafe { mlirOperationGetNumOperands(self.raw) as usize }
    }

    /// The operand at `position`.
    #[inline]
    pub fn operand(self, position: usize) -> Option<Value<'f>> {
        // SAFETY: The op is live, and the position is below the count.
        (position < self.operand_count())
            .then(|| Value::wrap(unsafe { mlirOperationGetOperand(self.raw, position as isize) }))
    }

    /// Its results.
    #[inline]
    pub fn results(self) -> impl ExactSizeIterator<Item = Value<'f>> + Clone {
        // SAFETY: The op is live, and its number of results never changes.
        unsafe {
            (0..mlirOperationGetNumResults(self.raw))
                .map(move |position| Value::wrap(mlirOperationGetResult(self.raw, position)))
        }
    }

    /// Its first result.
    ///
    /// # Errors
    ///
    /// If it has none.
    pub fn result(self) -> Result<Value<'f>> {
        let first = self.results().next();
        first.ok_or_else(|| self.error(ErrorKind::Ir, "has no result"))
    }

    /// The attribute or property `name`.
    pub fn attribute(self, name: &str) -> Option<Attribute<'f>> {
        // SAFETY: The op is live.
        Attribute::optional(unsafe { mlirOperationGetAttributeByName(self.raw, ffi::string(name)) })
    }

    /// Its attributes and properties, by name.
    pub fn attributes(self) -> Vec<(&'f str, Attribute<'f>)> {
        // SAFETY: The op is live, and each position is below the count.
        unsafe {
            let entry = |position| Attribute::named(mlirOperationGetAttribute(self.raw, position));
            (0..mlirOperationGetNumAttributes(self.raw))
                .filter_map(entry)
                .collect()
        }
    }

    /// The attributes that are not part of its meaning.
    pub fn discardable_attributes(self) -> Vec<(&'f str, Attribute<'f>)> {
        // SAFETY: The op is live, and each position is below the count.
        unsafe {
            let positions = 0..mlirOperationGetNumDiscardableAttributes(self.raw);
            let entries = positions.map(|at| mlirOperationGetDiscardableAttribute(self.raw, at));
            entries.filter_map(Attribute::named).collect()
        }
    }

    /// What the generic form has in `<{..}>`. Unlike [`attributes`](Self::attributes), it also
    /// serves for an op that no dialect declares.
    pub fn properties(self) -> Option<Attribute<'f>> {
        // SAFETY: The op is live.
        Attribute::optional(unsafe { ffi::opsmithProperties(self.raw) })
    }

    /// How many regions it has.
    #[inline]
    pub fn region_count(self) -> usize {
        // SAFETY: The op is live.
        unsafe { mlirOperationGetNumRegions(self.raw) as usize }
    }

    pub(super) fn region(self, region: usize) -> Option<MlirRegion> {
        // SAFETY: The op is live, and the position is below the count.
        (region < self.region_count())
            .then(|| unsafe { mlirOperationGetRegion(self.raw, region as isize) })
    }

    /// The first block of a region.
    pub fn body(self, region: usize) -> Option<Block<'f>> {
        // SAFETY: The region belongs to a live op.
        Block::optional(unsafe { mlirRegionGetFirstBlock(self.region(region)?) })
    }

    /// The blocks of all its regions.
    pub fn blocks(self) -> impl Iterator<Item = Block<'f>> {
        (0..self.region_count())
            .flat_map(move |region| std::iter::successors(self.body(region), |block| block.next()))
    }

    /// The blocks that it can branch to.
    pub fn successors(self) -> impl Iterator<Item = Block<'f>> {
        // SAFETY: The op is live, and its number of successors never changes.
        unsafe {
            (0..mlirOperationGetNumSuccessors(self.raw))
                .map(move |position| Block::wrap(mlirOperationGetSuccessor(self.raw, position)))
        }
    }

    /// The block that holds it.
    #[inline]
    pub fn block(self) -> Option<Block<'f>> {
        // SAFETY: The op is live.
        Block::optional(unsafe { mlirOperationGetBlock(self.raw) })
    }

    /// The op that holds it.
    pub fn parent(self) -> Option<Self> {
        self.block()?.parent()
    }

    /// Itself, then each op that holds it.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |op| op.parent())
    }

    /// Whether `other` is itself, or is inside it.
    pub(crate) fn holds(self, other: Self) -> bool {
        other.ancestors().any(|holder| holder == self)
    }

    /// The ops before it that follow `mark`, the nearest first.
    pub(crate) fn back_to(self, mark: Option<Self>) -> impl Iterator<Item = Self> {
        std::iter::successors(self.previous(), |op| op.previous())
            .take_while(move |&op| Some(op) != mark)
    }

    /// The op after it in its block.
    #[inline]
    pub fn next(self) -> Option<Self> {
        self.block()?;
        // SAFETY: The op is live, and it is in a block.
        Self::optional(unsafe { mlirOperationGetNextInBlock(self.raw) })
    }

    /// The op before it in its block.
    #[inline]
    pub fn previous(self) -> Option<Self> {
        self.block()?;
        // SAFETY: The op is live, and it is in a block.
        Self::optional(unsafe { ffi::opsmithPreviousOp(self.raw) })
    }

    /// Whether it comes before `other` in the same block.
    pub fn is_before(self, other: Self) -> bool {
        // SAFETY: Both ops are live, and they share a block.
        self.block().is_some()
            && self.block() == other.block()
            && unsafe { mlirOperationIsBeforeInBlock(self.raw, other.raw) }
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        // SAFETY: The op is live.
        unsafe { ffi::opsmithIsTerminator(self.raw) }
    }

    /// Whether it applies one scalar function to each element, as the ops of `arith` do.
    pub fn is_elementwise(self) -> bool {
        // SAFETY: The op is live.
        unsafe { ffi::opsmithIsElementwise(self.raw) }
    }

    /// Whether its regions use no value from outside it.
    pub fn is_isolated(self) -> bool {
        // SAFETY: The op is live.
        unsafe { ffi::opsmithIsIsolated(self.raw) }
    }

    /// Whether it does nothing but compute its results. An unknown op is not, nor is a malformed one.
    pub fn is_effect_free(self) -> bool {
        // SAFETY: The op is live, and it has the operands and regions that its effects are read from.
        self.only_computes()
            || self.is_well_formed() && unsafe { ffi::opsmithIsEffectFree(self.raw) }
    }

    /// Whether nothing uses its results, and removing it would change nothing.
    pub fn is_dead(self) -> bool {
        // SAFETY: As in `is_effect_free`.
        self.results().all(Value::is_unused)
            && (self.only_computes()
                || self.is_well_formed() && unsafe { ffi::opsmithWouldBeDead(self.raw) })
    }

    /// Whether it is an op that `arith` or `math` has. None of those has effects, and asking MLIR is slow.
    fn only_computes(self) -> bool {
        is_arithmetic(self.name()) && self.is_registered()
    }

    /// Whether a dialect declares it.
    #[inline]
    pub(super) fn is_registered(self) -> bool {
        // SAFETY: The op is live. Only a registered one has a type id.
        !unsafe { mlirOperationGetTypeID(self.raw) }.ptr.is_null()
    }

    /// Whether MLIR's interfaces can be asked about it. They trust an op to verify.
    pub(super) fn is_well_formed(self) -> bool {
        self.hooks().is_some() && self.region_count() == 0 || self.has_sound_parts()
    }

    /// Runs MLIR's verifier on it alone.
    ///
    /// # Errors
    ///
    /// MLIR's message and its place.
    pub fn verify(self) -> Result<()> {
        self.verify_each([self])
    }

    /// Runs MLIR's verifier on each of `ops`, which are it or inside it.
    pub(super) fn verify_each(self, ops: impl IntoIterator<Item = Self>) -> Result<()> {
        // SAFETY: The op is live.
        let context = unsafe { mlirOperationGetContext(self.raw) };
        // SAFETY: As above.
        let verifies = |op: Self| unsafe {
            // The whole verifier sets up a dominance analysis, which only regions need.
            if op.region_count() == 0 {
                ffi::opsmithVerifyInvariants(op.raw)
            } else {
                mlirOperationVerify(op.raw)
            }
        };
        let fallback = || format!("`{}` does not verify", self.name());
        let all_verify = || ops.into_iter().all(verifies).then_some(());
        super::diagnostics::diagnose(context, fallback, all_verify)
    }

    /// Itself and every op inside it, each before those that it holds.
    pub fn walk(self) -> Vec<Self> {
        let (mut ops, mut pending) = (Vec::new(), vec![self]);
        while let Some(op) = pending.pop() {
            ops.push(op);
            let first = pending.len();
            pending.extend(op.blocks().flat_map(Block::ops));
            pending[first..].reverse();
        }
        ops
    }

    /// An error that blames this op, in the words of MLIR's own, and not the pass or the rule that
    /// returns it.
    pub fn unsupported(self, problem: impl std::fmt::Display) -> Error {
        let message = format!("'{}' op {problem}", self.name());
        Error::new(ErrorKind::Unsupported, message).at(self.location().place())
    }

    /// An error at this op. `problem` follows the op's name.
    pub fn error(self, kind: ErrorKind, problem: impl std::fmt::Display) -> Error {
        Error::new(kind, format!("`{}` {problem}", self.name())).at(self.location().place())
    }
}

/// Whether the op `name` is one of `arith` or `math`, which have no effects and no regions. Each
/// rewrite asks this several times, and a prefix is quicker to test than a [`ScalarOp`] is to find.
#[inline]
pub fn is_arithmetic(name: &str) -> bool {
    name.starts_with("arith.") || name.starts_with("math.")
}
