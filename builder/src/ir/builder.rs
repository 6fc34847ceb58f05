//! Where new ops go, and the location that they get.

use super::facts::Change;
use super::session::{Rights, Session};
use super::{Block, Context, Location, Op, Value};
use crate::{Error, Result};
use mlir_sys::*;

#[derive(Clone, Copy)]
pub(super) enum Point<'f> {
    End(Block<'f>),
    Before(Op<'f>),
}

/// Makes and changes ops. It has an insertion point and a location, and is cheap to copy.
#[derive(Clone, Copy)]
pub struct Builder<'f> {
    pub(super) session: &'f Session<'f>,
    pub(super) point: Point<'f>,
    location: Location<'f>,
    /// Whether constructors use its location in place of their caller's.
    pub(super) keeps_location: bool,
    /// Whether it builds the operand of an op, and not what a rule returns.
    pub(crate) builds_operand: bool,
}

impl<'f> Builder<'f> {
    pub(super) fn new(session: &'f Session<'f>, block: Block<'f>) -> Self {
        // SAFETY: The context is live.
        let location = Location::wrap(unsafe { mlirLocationUnknownGet(session.context.raw) });
        Self {
            session,
            point: Point::End(block),
            location,
            keeps_location: false,
            builds_operand: false,
        }
    }

    /// A builder with nowhere to insert.
    pub(super) fn detached(session: &'f Session<'f>) -> Self {
        Self::new(session, Block::wrap(session.graveyard.0))
    }

    /// The context that it works in.
    pub fn context(&self) -> &'f Context {
        self.session.context
    }

    /// The location that its ops get.
    pub fn location(&self) -> Location<'f> {
        self.location
    }

    /// A builder whose ops get `location`.
    pub fn located(&self, location: Location<'f>) -> Self {
        Self { location, ..*self }
    }

    /// A builder for an op that is the operand of another.
    pub(crate) fn for_operand(&self) -> Self {
        Self {
            builds_operand: true,
            ..*self
        }
    }

    /// A builder that inserts before `op`.
    pub fn before(&self, op: Op<'f>) -> Self {
        Self {
            point: Point::Before(op),
            ..*self
        }
    }

    /// A builder that inserts before `op`, with the location of `op`.
    pub fn at(&self, op: Op<'f>) -> Self {
        self.before(op).located(op.location())
    }

    /// A builder that inserts after `op`.
    pub fn after(&self, op: Op<'f>) -> Self {
        match (op.next(), op.block()) {
            (None, Some(block)) => self.at_end(block),
            (next, _) => self.before(next.unwrap_or(op)),
        }
    }

    /// A builder that inserts at the start of `block`.
    pub fn at_start(&self, block: Block<'f>) -> Self {
        block
            .first()
            .map_or(self.at_end(block), |first| self.before(first))
    }

    /// A builder that appends to `block`.
    pub fn at_end(&self, block: Block<'f>) -> Self {
        Self {
            point: Point::End(block),
            ..*self
        }
    }

    /// The block that it inserts into.
    ///
    /// # Errors
    ///
    /// If the insertion point was erased, or is outside every block.
    pub fn block(&self) -> Result<Block<'f>> {
        let block = match self.point {
            Point::End(block) => block,
            Point::Before(op) => op.block().ok_or_else(outermost)?,
        };
        if self.session.is_erased(block) {
            return Err(Error::ir("the insertion point has been erased").at(self.location.place()));
        }
        Ok(block)
    }

    /// Whether `op`, or an op that holds it, has been erased.
    pub fn is_erased(&self, op: Op<'f>) -> bool {
        self.session.has_erased_op(op)
    }

    pub(super) fn check_values(&self, values: &[Value<'f>]) -> Result<()> {
        let checked = self.session.check_values(values);
        checked.map_err(|error| error.at(self.location.place()))
    }

    /// The block to insert into, if an op that branches to `successors` may go there.
    pub(super) fn block_for(
        &self,
        mut successors: impl Iterator<Item = Block<'f>>,
    ) -> Result<Block<'f>> {
        let block = self.block()?;
        match (self.session.rights.get(), self.point) {
            (Rights::All, _) => {}
            (Rights::Add { root, .. }, Point::Before(op)) if op.raw.ptr == root.ptr => {}
            (_, Point::Before(op)) => self.session.check_change(op)?,
            (_, Point::End(block)) => self.check_block(block)?,
        }
        let region = |block: Block| block.region().map(|region| region.ptr);
        if successors.any(|successor| region(block).is_none() || region(successor) != region(block))
        {
            return Err(Error::ir("an op can branch only within its region"));
        }
        Ok(block)
    }

    /// # Safety
    ///
    /// `op` must be live and in no block, and `block` must come from [`block_for`](Self::block_for).
    pub(super) unsafe fn insert(&self, block: Block<'f>, op: MlirOperation) -> Op<'f> {
        // SAFETY: The block is live, and it holds the op of the insertion point.
        unsafe {
            match self.point {
                Point::End(_) => mlirBlockAppendOwnedOperation(block.raw, op),
                Point::Before(next) => mlirBlockInsertOwnedOperationBefore(block.raw, next.raw, op),
            }
        }
        self.session.note(Op::wrap(op), Change::Inserted);
        Op::wrap(op)
    }

    /// The op just before the insertion point.
    pub(crate) fn last_inserted(&self) -> Option<Op<'f>> {
        match self.point {
            Point::End(block) => block.last(),
            Point::Before(op) => op.previous(),
        }
    }

    /// Runs `build`. If it fails, the ops that it put at the insertion point are erased.
    ///
    /// # Errors
    ///
    /// That of `build`.
    pub fn transaction<T>(&self, build: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let mark = self.last_inserted();
        let outcome = build(self);
        if outcome.is_err() && mark.is_none_or(|mark| mark.block() == self.block().ok()) {
            while let Some(op) = self.last_inserted().filter(|&op| Some(op) != mark)
                && self.erase(op).is_ok()
            {}
        }
        outcome
    }
}

pub(super) fn outermost() -> Error {
    Error::ir("the outermost op cannot be moved or have ops beside it")
}
