//! Changing IR that exists: replacement, moves, copies, and erasure that leaves no dangling handle.

use super::builder::{Point, outermost};
use super::session::Rights;
use super::{Attribute, Block, Builder, Location, Op, TypeRef, Value, ffi};
use crate::{Error, ErrorKind, Result};
use mlir_sys::*;

/// Maps the values of some IR to those of its copy.
pub type Mapping<'f> = rustc_hash::FxHashMap<Value<'f>, Value<'f>>;

impl<'f> Builder<'f> {
    /// Fails unless `op` may be taken out of its block.
    fn check_removal(&self, op: Op<'f>) -> Result<()> {
        op.block().ok_or_else(outermost)?;
        self.session.check_change(op)
    }

    /// Gives `new` to `op` and the ops inside it, where they have the location `old`.
    pub(crate) fn relocate(&self, op: Op<'f>, old: Location<'f>, new: Location<'f>) -> Result<()> {
        self.session.check_change(op)?;
        let inner = if op.region_count() == 0 {
            Vec::new()
        } else {
            op.walk()
        };
        for each in inner
            .iter()
            .chain([&op])
            .filter(|each| each.location() == old)
        {
            // SAFETY: The op and the location are live.
            unsafe { mlirOperationSetLocation(each.raw, new.raw) }
        }
        Ok(())
    }

    /// Erases `op`. Its handles can still be read, but no change accepts them.
    ///
    /// # Errors
    ///
    /// If it is already erased, or if something outside it uses a value that it defines.
    pub fn erase(&self, op: Op<'f>) -> Result<()> {
        self.check_removal(op)?;
        let inner = if op.region_count() == 0 {
            Vec::new()
        } else {
            op.walk()
        };
        let is_needed = |value: Value<'f>| {
            !value.is_unused()
                && value
                    .uses()
                    .iter()
                    .any(|(user, _)| user.ancestors().all(|holder| holder != op))
        };
        let defines_needed = |inner: &Op<'f>| {
            inner
                .results()
                .chain(inner.blocks().flat_map(Block::arguments))
                .any(is_needed)
        };
        if op.results().any(is_needed) || inner.iter().any(defines_needed) {
            return Err(op.error(ErrorKind::Ir, "cannot be erased, since it is still used"));
        }
        if let Some((upcoming, root)) = self.session.cursor.get()
            && (upcoming.ptr == op.raw.ptr || inner.contains(&Op::wrap(upcoming)))
        {
            self.session
                .cursor
                .set(op.following(Op::wrap(root)).map(|next| (next.raw, root)));
        }
        // SAFETY: The ops are live, and `op` is in a block. With no operands they use nothing that
        // could be freed before the graveyard is.
        unsafe {
            let release = |each: &Op| {
                (each.operand_count() > 0)
                    .then(|| mlirOperationSetOperands(each.raw, 0, std::ptr::null()))
            };
            release(&op);
            inner.iter().for_each(|each| _ = release(each));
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
        if !matches!(self.session.rights.get(), Rights::All) {
            old.uses()
                .into_iter()
                .try_for_each(|(user, _)| self.session.check_change(user))?;
        }
        if old != new {
            // SAFETY: Both values are live, and they differ.
            unsafe { mlirValueReplaceAllUsesOfWith(old.raw, new.raw) }
        }
        Ok(())
    }

    /// Makes the users that `old` has now use what `make` builds, which may itself use `old`.
    #[doc(hidden)]
    pub fn interpose(
        &self,
        old: Value<'f>,
        make: impl FnOnce() -> Result<Value<'f>>,
    ) -> Result<()> {
        let uses = old.uses();
        let new = make()?;
        uses.into_iter()
            .try_for_each(|(user, position)| self.set_operand(user, position, new))
    }

    /// Replaces the results of `op` with `values`, and erases it.
    ///
    /// # Errors
    ///
    /// If the counts differ, or either is erased.
    pub fn replace(&self, op: Op<'f>, values: &[Value<'f>]) -> Result<()> {
        op.check_replaced_by(values.len())?;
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
        self.session.check_change(op)?;
        self.check_values(&[value])?;
        if position >= op.operand_count() {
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
        self.session.check_change(op)?;
        if name.is_empty() {
            return Err(op.error(
                ErrorKind::Ir,
                format_args!("cannot take the attribute `{name}`"),
            ));
        }
        let value = value.into();
        if let Some(value) = value {
            super::assumptions::check_attribute(op.name(), name, value)
                .map_err(|error| error.at(op.location().place()))?;
        }
        let (name, value) = (
            ffi::string(name),
            value.map_or(ffi::NO_ATTRIBUTE, |value| value.raw),
        );
        // SAFETY: The op and the value are live, and a property may be null.
        unsafe {
            // An op with no properties takes each attribute for inherent, and would list the null.
            if value.ptr.is_null() && mlirOperationRemoveDiscardableAttributeByName(op.raw, name) {
                return Ok(());
            }
            if mlirOperationHasInherentAttributeByName(op.raw, name) {
                mlirOperationSetInherentAttributeByName(op.raw, name, value);
            } else if !value.ptr.is_null() {
                mlirOperationSetDiscardableAttributeByName(op.raw, name, value);
            }
        }
        Ok(())
    }

    /// Changes the type of a result or a block argument.
    ///
    /// # Errors
    ///
    /// If it is erased.
    pub fn set_type(&self, value: Value<'f>, of: TypeRef<'f>) -> Result<()> {
        self.session.check_change(
            value
                .definition()
                .or_else(|| value.block()?.parent())
                .ok_or_else(outermost)?,
        )?;
        // SAFETY: The value and the type are live.
        unsafe { mlirValueSetType(value.raw, of.raw) };
        Ok(())
    }

    /// Moves `op` to the insertion point.
    ///
    /// # Errors
    ///
    /// If it is erased, holds the insertion point, or would leave the blocks that it branches to.
    pub fn move_here(&self, op: Op<'f>) -> Result<()> {
        self.check_removal(op)?;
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
        if self.is_erased(op) {
            return Err(op.error(ErrorKind::Ir, "has been erased"));
        }
        if self.is_in_rule() && !op.is_effect_free() {
            let problem = "has effects, which a copy would repeat";
            return Err(op.error(ErrorKind::Rewrite, problem).declining());
        }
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
        self.session.check_change(op)?;
        let region = op
            .region(region)
            .ok_or_else(|| op.error(ErrorKind::Ir, format_args!("has no region {region}")))?;
        let locations: smallvec::SmallVec<[_; 8]> =
            types.iter().map(|_| self.location().raw).collect();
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
    ///
    /// # Errors
    ///
    /// If it is erased.
    pub fn add_argument(&self, block: Block<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
        self.session
            .check_change(block.parent().ok_or_else(outermost)?)?;
        // SAFETY: The block, the type and the location are live.
        Ok(Value::wrap(unsafe {
            mlirBlockAddArgument(block.raw, of.raw, self.location().raw)
        }))
    }

    /// Inserts an empty block after `block`.
    ///
    /// # Errors
    ///
    /// If `block` is erased or in no region.
    pub fn add_block_after(&self, block: Block<'f>) -> Result<Block<'f>> {
        self.session
            .check_change(block.parent().ok_or_else(outermost)?)?;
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

impl Op<'_> {
    /// Fails unless it has `count` results.
    pub(crate) fn check_replaced_by(self, count: usize) -> Result<()> {
        match self.results().len() {
            own if own == count => Ok(()),
            own => Err(self.error(
                ErrorKind::Ir,
                format_args!("has {own} result(s), but {count} would replace them"),
            )),
        }
    }
}
