//! Changing IR: insertion points, replacement, and erasure that leaves no dangling handle.

use super::{Attribute, Block, Context, Location, Op, TypeRef, Value, ffi};
use crate::{Error, ErrorKind, Result};
use mlir_sys::*;
use std::cell::Cell;

/// Maps the values of some IR to those of its copy.
pub type Mapping<'f> = rustc_hash::FxHashMap<Value<'f>, Value<'f>>;

/// What lasts for one closure that edits IR.
pub(super) struct Session<'c> {
    context: &'c Context,
    /// Holds the erased ops until no handle on them can exist.
    graveyard: MlirBlock,
    has_erased: Cell<bool>,
}

impl<'c> Session<'c> {
    pub(super) fn new(context: &'c Context) -> Self {
        // SAFETY: A block with no arguments needs no types or locations.
        let graveyard = unsafe { mlirBlockCreate(0, std::ptr::null(), std::ptr::null()) };
        Self {
            context,
            graveyard,
            has_erased: Cell::new(false),
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        // SAFETY: The session owns the block, every handle has ended, and nothing outside the block
        // uses its ops: `erase` checks that, and no change takes an erased value.
        unsafe { mlirBlockDestroy(self.graveyard) }
    }
}

#[derive(Clone, Copy)]
enum Point<'f> {
    End(Block<'f>),
    Before(Op<'f>),
}

/// Makes and changes ops. It has an insertion point and a location, and is cheap to copy.
#[derive(Clone, Copy)]
pub struct Builder<'f> {
    session: &'f Session<'f>,
    point: Point<'f>,
    location: Location<'f>,
}

impl<'f> Builder<'f> {
    pub(super) fn new(session: &'f Session<'f>, block: Block<'f>) -> Self {
        // SAFETY: The context is live.
        let location = Location::wrap(unsafe { mlirLocationUnknownGet(session.context.raw) });
        Self {
            session,
            point: Point::End(block),
            location,
        }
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
            Point::End(block) => Some(block),
            Point::Before(op) => op.block(),
        };
        self.check_block(block)
    }

    fn check_block(&self, block: Option<Block<'f>>) -> Result<Block<'f>> {
        let block = block
            .ok_or_else(|| Error::ir("the outermost op cannot be changed or have ops beside it"))?;
        let mut enclosing = std::iter::successors(Some(block), |block| block.parent()?.block());
        if self.session.has_erased.get()
            && enclosing.any(|block| block.raw.ptr == self.session.graveyard.ptr)
        {
            return Err(Error::ir("this op or value has been erased").at(self.location.place()));
        }
        Ok(block)
    }

    /// Whether `op`, or an op that holds it, has been erased.
    pub fn is_erased(&self, op: Op<'f>) -> bool {
        op.block().is_some() && self.check_block(op.block()).is_err()
    }

    pub(super) fn check_values(&self, values: &[Value<'f>]) -> Result<()> {
        if !self.session.has_erased.get() {
            return Ok(());
        }
        values
            .iter()
            .filter_map(|value| value.block())
            .try_for_each(|block| self.check_block(Some(block)).map(drop))
    }

    /// The block to insert into, if an op that branches to `successors` may go there.
    pub(super) fn block_for(
        &self,
        mut successors: impl Iterator<Item = Block<'f>>,
    ) -> Result<Block<'f>> {
        let block = self.block()?;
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
        Op::wrap(op)
    }

    /// Runs `build`. If it fails, the ops that it put at the insertion point are erased.
    ///
    /// # Errors
    ///
    /// That of `build`.
    pub fn transaction<T>(&self, build: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let last = || match self.point {
            Point::End(block) => block.last(),
            Point::Before(op) => op.previous(),
        };
        let mark = last();
        build(self).inspect_err(|_| {
            let marked = mark.is_none_or(|mark| mark.block() == self.block().ok());
            while marked && last() != mark && last().is_some_and(|op| self.erase(op).is_ok()) {}
        })
    }

    /// Erases `op`. Its handles can still be read, but no change accepts them.
    ///
    /// # Errors
    ///
    /// If it is already erased, or if something outside it uses a value that it defines.
    pub fn erase(&self, op: Op<'f>) -> Result<()> {
        self.check_block(op.block())?;
        let ops = op.walk();
        let mut defined = ops.iter().flat_map(|inner| {
            inner
                .results()
                .chain(inner.blocks().flat_map(Block::arguments))
        });
        if defined.any(|value| {
            value
                .uses()
                .iter()
                .any(|(user, _)| user.ancestors().all(|holder| holder != op))
        }) {
            return Err(op.error(ErrorKind::Ir, "cannot be erased, since it is still used"));
        }
        // SAFETY: The ops are live, and `op` is in a block. With no operands they use nothing that
        // could be freed before the graveyard is.
        unsafe {
            for inner in ops
                .iter()
                .filter(|inner| mlirOperationGetNumOperands(inner.raw) > 0)
            {
                mlirOperationSetOperands(inner.raw, 0, std::ptr::null());
            }
            mlirOperationRemoveFromParent(op.raw);
            mlirBlockAppendOwnedOperation(self.session.graveyard, op.raw);
        }
        self.session.has_erased.set(true);
        Ok(())
    }

    /// Makes every user of `old` use `new`.
    ///
    /// # Errors
    ///
    /// If `new` is erased.
    pub fn replace_uses(&self, old: Value<'f>, new: Value<'f>) -> Result<()> {
        self.check_values(&[new])?;
        if old != new {
            // SAFETY: Both values are live, and they differ.
            unsafe { mlirValueReplaceAllUsesOfWith(old.raw, new.raw) }
        }
        Ok(())
    }

    /// Replaces the results of `op` with `values`, and erases it.
    ///
    /// # Errors
    ///
    /// If the counts differ, or either is erased.
    pub fn replace(&self, op: Op<'f>, values: &[Value<'f>]) -> Result<()> {
        if op.results().len() != values.len() {
            return Err(op.error(
                ErrorKind::Ir,
                format_args!(
                    "has {} results, but {} would replace them",
                    op.results().len(),
                    values.len()
                ),
            ));
        }
        self.check_values(values)?;
        op.results()
            .zip(values)
            .try_for_each(|(old, &new)| self.replace_uses(old, new))?;
        self.erase(op)
    }

    /// Changes one operand of `op`.
    ///
    /// # Errors
    ///
    /// If it has no such operand, or `value` is erased.
    pub fn set_operand(&self, op: Op<'f>, position: usize, value: Value<'f>) -> Result<()> {
        self.check_values(&[value])?;
        if position >= op.operands().len() {
            return Err(op.error(ErrorKind::Ir, format_args!("has no operand {position}")));
        }
        // SAFETY: The op and the value are live, and the position is below the count.
        unsafe { mlirOperationSetOperand(op.raw, position as isize, value.raw) };
        Ok(())
    }

    /// Sets an attribute or a property of `op`, or removes it.
    ///
    /// # Errors
    ///
    /// If `op` is erased, or `name` is empty.
    pub fn set_attribute(
        &self,
        op: Op<'f>,
        name: &str,
        value: impl Into<Option<Attribute<'f>>>,
    ) -> Result<()> {
        if self.is_erased(op) || name.is_empty() {
            return Err(op.error(
                ErrorKind::Ir,
                format_args!("cannot take the attribute `{name}`"),
            ));
        }
        let (name, value) = (
            ffi::string(name),
            value.into().map_or(
                MlirAttribute {
                    ptr: std::ptr::null(),
                },
                |value| value.raw,
            ),
        );
        // SAFETY: The op and the value are live, and a property may be null.
        unsafe {
            if mlirOperationHasInherentAttributeByName(op.raw, name) {
                mlirOperationSetInherentAttributeByName(op.raw, name, value);
            } else if value.ptr.is_null() {
                mlirOperationRemoveDiscardableAttributeByName(op.raw, name);
            } else {
                mlirOperationSetDiscardableAttributeByName(op.raw, name, value);
            }
        }
        Ok(())
    }

    /// Moves `op` to the insertion point.
    ///
    /// # Errors
    ///
    /// If it is erased, holds the insertion point, or would leave the blocks that it branches to.
    pub fn move_here(&self, op: Op<'f>) -> Result<()> {
        self.check_block(op.block())?;
        let block = self.block_for(op.successors())?;
        if block
            .parent()
            .is_some_and(|parent| parent.ancestors().any(|holder| holder == op))
        {
            return Err(op.error(ErrorKind::Ir, "cannot move into itself"));
        }
        if !matches!(self.point, Point::Before(next) if next == op) {
            // SAFETY: The op is live and in a block, and the insertion point stays where it is.
            unsafe {
                mlirOperationRemoveFromParent(op.raw);
                self.insert(block, op.raw);
            }
        }
        Ok(())
    }

    /// Inserts a copy of `op` that uses what `mapping` gives for each value, and maps its results.
    ///
    /// # Errors
    ///
    /// If it or a mapped value is erased.
    pub fn copy(&self, op: Op<'f>, mapping: &mut Mapping<'f>) -> Result<Op<'f>> {
        self.check_block(op.block())?;
        let block = self.block_for(op.successors())?;
        // SAFETY: The op is live, and its clone is in no block.
        let copy = unsafe { self.insert(block, mlirOperationClone(op.raw)) };
        for inner in copy.walk() {
            for (position, operand) in inner.operands().into_iter().enumerate() {
                if let Some(&mapped) = mapping.get(&operand) {
                    self.set_operand(inner, position, mapped)?;
                }
            }
        }
        mapping.extend(op.results().zip(copy.results()));
        Ok(copy)
    }

    /// Appends a block with arguments of `types` to a region of `op`.
    ///
    /// # Errors
    ///
    /// If `op` is erased or has no such region.
    pub fn add_block(&self, op: Op<'f>, region: usize, types: &[TypeRef<'f>]) -> Result<Block<'f>> {
        self.check_block(op.block())?;
        let region = op
            .region(region)
            .ok_or_else(|| op.error(ErrorKind::Ir, format_args!("has no region {region}")))?;
        let locations: smallvec::SmallVec<[_; 8]> =
            types.iter().map(|_| self.location.raw).collect();
        // SAFETY: A `TypeRef` is a transparent, live `MlirType`, there is a location for each, and
        // the region is live.
        unsafe {
            let block = mlirBlockCreate(
                types.len() as isize,
                types.as_ptr().cast(),
                locations.as_ptr(),
            );
            mlirRegionAppendOwnedBlock(region, block);
            Ok(Block::wrap(block))
        }
    }

    /// Appends an argument to `block`.
    pub fn add_argument(&self, block: Block<'f>, of: TypeRef<'f>) -> Value<'f> {
        // SAFETY: The block, the type and the location are live.
        Value::wrap(unsafe { mlirBlockAddArgument(block.raw, of.raw, self.location.raw) })
    }

    /// Inserts an empty block after `block`.
    ///
    /// # Errors
    ///
    /// If `block` is erased or in no region.
    pub fn add_block_after(&self, block: Block<'f>) -> Result<Block<'f>> {
        self.check_block(block.parent().and_then(Op::block))?;
        let region = block
            .region()
            .ok_or_else(|| Error::ir("the block is in no region"))?;
        // SAFETY: The region is live and holds `block`, and the new block has no other owner.
        unsafe {
            let new = mlirBlockCreate(0, std::ptr::null(), std::ptr::null());
            mlirRegionInsertOwnedBlockAfter(region, block.raw, new);
            Ok(Block::wrap(new))
        }
    }
}
