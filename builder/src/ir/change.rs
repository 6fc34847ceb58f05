//! Changing IR that exists: replacement, moves, copies, and erasure that leaves no dangling handle.

use super::block::new_block;
use super::builder::{Point, outermost};
use super::facts::Change;
use super::session::Rights;
use super::{Attribute, Block, Builder, Location, Op, TypeRef, Value, ffi};
use crate::{Error, ErrorKind, Result};
use mlir_sys::*;

/// Maps the values of some IR to those of its copy.
pub type Mapping<'f> = rustc_hash::FxHashMap<Value<'f>, Value<'f>>;

/// The ops inside `op`, and itself if there may be any. Most ops have no regions, and need no list.
fn inner_ops(op: Op) -> Vec<Op> {
    if op.region_count() == 0 {
        return Vec::new();
    }
    op.walk()
}

impl<'f> Builder<'f> {
    /// Fails unless `op` may be taken out of its block.
    fn check_removal(&self, op: Op<'f>) -> Result<()> {
        op.block().ok_or_else(outermost)?;
        self.session.check_rights(op)
    }

    /// Fails unless `block` may be changed.
    pub(super) fn check_block(&self, block: Block<'f>) -> Result<()> {
        let holder = block.parent().ok_or_else(outermost)?;
        self.session.check_change(holder)
    }

    /// Gives `new` to `op` and the ops inside it, where they have the location `old`.
    pub(crate) fn relocate(&self, op: Op<'f>, old: Location<'f>, new: Location<'f>) -> Result<()> {
        self.session.check_rights(op)?;
        for each in inner_ops(op).into_iter().chain([op]) {
            if each.location() == old {
                // SAFETY: The op and the location are live.
                unsafe { mlirOperationSetLocation(each.raw, new.raw) }
            }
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
        let inner = inner_ops(op);
        let is_needed = |value: Value<'f>| {
            !value.is_unused() && value.uses().iter().any(|&(user, _)| !op.holds(user))
        };
        let defines_needed = |inner: &Op<'f>| {
            let arguments = inner.blocks().flat_map(Block::arguments);
            inner.results().chain(arguments).any(is_needed)
        };
        if op.results().any(is_needed) || inner.iter().any(defines_needed) {
            return Err(op.error(ErrorKind::Ir, "cannot be erased, since it is still used"));
        }
        self.leave_unvisited(op);
        // SAFETY: The ops are live, and `op` is in a block. With no operands, and with its branches led to
        // the graveyard, they use nothing that could be freed before the graveyard is.
        unsafe {
            for successor in 0..mlirOperationGetNumSuccessors(op.raw) {
                mlirOperationSetSuccessor(op.raw, successor, self.session.graveyard.0);
            }
            for each in inner.iter().chain([&op]) {
                if each.operand_count() > 0 {
                    mlirOperationSetOperands(each.raw, 0, std::ptr::null());
                }
            }
            mlirOperationRemoveFromParent(op.raw);
            mlirBlockAppendOwnedOperation(self.session.graveyard.0, op.raw);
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
            for (user, _) in old.uses() {
                self.session.check_rights(user)?;
            }
        }
        if self.session.is_watched() {
            for (user, position) in old.uses() {
                self.session.note_operand(user, position, old, new);
            }
        }
        if old != new {
            // SAFETY: Both values are live, and they differ.
            unsafe { mlirValueReplaceAllUsesOfWith(old.raw, new.raw) }
        }
        Ok(())
    }

    /// Makes the users that `old` has now use what `make` builds, which may itself use `old`.
    ///
    /// # Errors
    ///
    /// If `make` fails, or a user may not be changed.
    pub fn interpose(
        &self,
        old: Value<'f>,
        make: impl FnOnce() -> Result<Value<'f>>,
    ) -> Result<()> {
        let uses = old.uses();
        let new = make()?;
        for (user, position) in uses {
            self.set_operand(user, position, new)?;
        }
        Ok(())
    }

    /// Replaces the results of `op` with `values`, and erases it.
    ///
    /// # Errors
    ///
    /// If the counts differ, or either is erased.
    pub fn replace(&self, op: Op<'f>, values: &[Value<'f>]) -> Result<()> {
        op.check_replaced_by(values.len())?;
        self.check_values(values)?;
        for (old, &new) in op.results().zip(values) {
            self.replace_uses(old, new)?;
        }
        self.erase(op)
    }

    /// Changes one operand of `op`.
    ///
    /// # Errors
    ///
    /// If it has no such operand, or `value` is erased.
    pub fn set_operand(&self, op: Op<'f>, position: usize, value: Value<'f>) -> Result<()> {
        self.session.check_rights(op)?;
        self.check_values(&[value])?;
        let Some(old) = op.operand(position) else {
            return Err(op.error(ErrorKind::Ir, format_args!("has no operand {position}")));
        };
        self.session.note_operand(op, position, old, value);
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
            return Err(op.error(ErrorKind::Ir, "cannot take the attribute ``"));
        }
        let value = value.into();
        if let Some(value) = value {
            super::assumptions::check_attribute(op.name(), name, value)
                .map_err(|error| error.at(op.location().place()))?;
        }
        let name = ffi::string(name);
        let value = value.map_or(ffi::NO_ATTRIBUTE, |value| value.raw);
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
        let holder = value.definition().or_else(|| value.block()?.parent());
        self.session.check_change(holder.ok_or_else(outermost)?)?;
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
        if block.parent().is_some_and(|parent| op.holds(parent)) {
            return Err(op.error(ErrorKind::Ir, "cannot move into itself"));
        }
        if !matches!(self.point, Point::Before(next) if next == op) {
            self.session.note(op, Change::Other);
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
        if self.is_in_rule() && !self.is_erased(op) && !op.is_effect_free() {
            let problem = "has effects, which a copy would repeat";
            return Err(op.error(ErrorKind::Rewrite, problem).declining());
        }
        self.copy_with_effects(op, mapping)
    }

    /// [`copy`](Self::copy), which a rule too may do of any op.
    pub(crate) fn copy_with_effects(
        &self,
        op: Op<'f>,
        mapping: &mut Mapping<'f>,
    ) -> Result<Op<'f>> {
        if self.is_erased(op) {
            return Err(op.error(ErrorKind::Ir, "has been erased"));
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
        let Some(region) = op.region(region) else {
            return Err(op.error(ErrorKind::Ir, format_args!("has no region {region}")));
        };
        let locations = smallvec::SmallVec::<[_; 8]>::from_elem(self.location().raw, types.len());
        let (count, types) = (types.len() as isize, types.as_ptr().cast());
        // SAFETY: A `TypeRef` is a transparent, live `MlirType`, there is a location for each, and
        // the region is live.
        unsafe {
            let block = mlirBlockCreate(count, types, locations.as_ptr());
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
        self.check_block(block)?;
        // SAFETY: The block, the type and the location are live.
        let raw = unsafe { mlirBlockAddArgument(block.raw, of.raw, self.location().raw) };
        Ok(Value::wrap(raw))
    }

    /// Inserts an empty block after `block`.
    ///
    /// # Errors
    ///
    /// If `block` is erased or in no region.
    pub fn add_block_after(&self, block: Block<'f>) -> Result<Block<'f>> {
        self.check_block(block)?;
        let Some(region) = block.region() else {
            return Err(Error::ir("the block is in no region"));
        };
        let new = new_block();
        // SAFETY: The region is live and holds `block`, and the new block has no other owner.
        unsafe { mlirRegionInsertOwnedBlockAfter(region, block.raw, new) };
        Ok(Block::wrap(new))
    }
}

impl Op<'_> {
    /// Fails unless it has `count` results.
    pub(crate) fn check_replaced_by(self, count: usize) -> Result<()> {
        let own = self.results().len();
        if own != count {
            let problem = format_args!("has {own} result(s), but {count} would replace them");
            return Err(self.error(ErrorKind::Ir, problem));
        }
        Ok(())
    }
}
