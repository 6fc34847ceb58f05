//! Splits, merges and erases blocks, and copies regions.
//!
//! A block that goes moves to the graveyard whole, with its arguments, so that no handle dangles.

use super::{Block, Builder, Op, TypeRef, Value};
use crate::{Error, ErrorKind, Result};
use mlir_sys::*;

unsafe extern "C" {
    fn opsmithIsFunction(op: MlirOperation) -> bool;
    fn opsmithIsCallable(op: MlirOperation) -> bool;
    fn opsmithIsReturnLike(op: MlirOperation) -> bool;
    fn opsmithIsControlFlow(op: MlirOperation) -> bool;
    fn opsmithMoveOps(first: MlirOperation, to: MlirBlock);
    fn opsmithRedirectBranches(from: MlirBlock, to: MlirBlock);
    fn opsmithHasOtherPredecessor(block: MlirBlock) -> bool;
    fn opsmithCopyRegion(from: MlirRegion, to: MlirRegion);
}

/// The attribute that holds the type of a function.
pub(crate) const SIGNATURE: &str = "function_type";

impl<'f> Op<'f> {
    /// Whether it is a function of any dialect.
    pub fn is_function(self) -> bool {
        // SAFETY: The op is live.
        unsafe { opsmithIsFunction(self.raw) }
    }

    /// Whether a call can run its region.
    pub(super) fn is_callable(self) -> bool {
        // SAFETY: The op is live.
        unsafe { opsmithIsCallable(self.raw) }
    }

    /// Whether it ends a region and gives all its operands to the op that holds it, as `scf.yield` does.
    pub fn is_return_like(self) -> bool {
        // SAFETY: The op is live.
        unsafe { opsmithIsReturnLike(self.raw) }
    }

    /// Whether MLIR knows it as a branch, a call, a return, or an op that runs its regions.
    pub(crate) fn is_control_flow(self) -> bool {
        // SAFETY: The op is live.
        unsafe { opsmithIsControlFlow(self.raw) }
    }

    /// The types of its arguments and of its results, if it has a `function_type`.
    pub fn signature(self) -> Option<(Vec<TypeRef<'f>>, Vec<TypeRef<'f>>)> {
        self.attribute(SIGNATURE)?.as_type()?.signature()
    }
}

impl<'f> Block<'f> {
    /// Whether another block branches to it.
    pub fn has_predecessors(self) -> bool {
        // SAFETY: The block is live.
        unsafe { opsmithHasOtherPredecessor(self.raw) }
    }
}

impl<'f> Builder<'f> {
    /// Fails unless `block` may be taken out of its region. A module must keep its block.
    fn check_block_removal(&self, block: Block<'f>) -> Result<()> {
        self.check_block(block)?;
        match block.parent() {
            Some(module) if module.name() == "builtin.module" => {
                Err(module.error(ErrorKind::Ir, "must keep its one block"))
            }
            _ => Ok(()),
        }
    }

    /// Moves `op` and the ops after it to a new block, which follows theirs. The old block is left with no terminator.
    ///
    /// # Errors
    ///
    /// If `op` is erased, or is directly in a module.
    pub fn split_block(&self, op: Op<'f>) -> Result<Block<'f>> {
        let block = op.block().ok_or_else(super::builder::outermost)?;
        self.check_block_removal(block)?;
        let rest = self.add_block_after(block)?;
        // SAFETY: The op is in a block, and the new block is another of the same region.
        unsafe { opsmithMoveOps(op.raw, rest.raw) };
        Ok(rest)
    }

    /// Moves all ops of `block` to the insertion point, with `arguments` in place of its own, and erases it.
    ///
    /// # Errors
    ///
    /// If it still has predecessors, holds the insertion point, or takes other types than `arguments` have.
    pub fn merge_block(&self, block: Block<'f>, arguments: &[Value<'f>]) -> Result<()> {
        self.check_block_removal(block)?;
        self.check_values(arguments)?;
        let target = self.block_for(block.ops().flat_map(Op::successors))?;
        let mut holders = std::iter::successors(Some(target), |it| it.parent()?.block());
        let is_own =
            |value: &Value<'f>| value.definition().is_none() && value.block() == Some(block);
        if block.has_predecessors() || block.ops().flat_map(Op::successors).any(|it| it == block) {
            return Err(Error::ir(
                "a block cannot be merged while an op branches to it",
            ));
        } else if holders.any(|holder| holder == block) || arguments.iter().any(is_own) {
            return Err(Error::ir("a block cannot be merged into itself"));
        }
        check_arguments(block, arguments)?;
        for (own, &given) in block.arguments().zip(arguments) {
            self.replace_uses(own, given)?;
        }
        while let Some(op) = block.first() {
            self.move_here(op)?;
        }
        self.erase_block(block)
    }

    /// Erases `block` and its ops.
    ///
    /// # Errors
    ///
    /// If another block branches to it, or uses a value that it defines.
    pub fn erase_block(&self, block: Block<'f>) -> Result<()> {
        self.check_block_removal(block)?;
        let is_inside = |user: Op<'f>| user.ancestors().any(|it| it.block() == Some(block));
        let inner = block
            .walk()
            .flat_map(|op| op.results().chain(op.blocks().flat_map(Block::arguments)));
        let mut uses = block.arguments().chain(inner).flat_map(Value::uses);
        if block.has_predecessors() || !uses.all(|(user, _)| is_inside(user)) {
            return Err(Error::ir("a block cannot be erased while it is still used"));
        }
        let grave = self.new_grave()?;
        // SAFETY: The block is in a region, and nothing outside it refers to it. With no operands, and with
        // its branches turned back on itself, it uses nothing that could be freed before it is.
        unsafe {
            for op in block.walk() {
                mlirOperationSetOperands(op.raw, 0, std::ptr::null());
            }
            for op in block.ops() {
                for successor in 0..mlirOperationGetNumSuccessors(op.raw) {
                    mlirOperationSetSuccessor(op.raw, successor, block.raw);
                }
            }
            mlirBlockDetach(block.raw);
            mlirRegionAppendOwnedBlock(grave, block.raw);
        }
        self.session.has_erased.set(true);
        Ok(())
    }

    /// An empty region in the graveyard.
    fn new_grave(&self) -> Result<MlirRegion> {
        let holder = self.op(super::CAST).regions(1).build_erased()?;
        Ok(holder.region(0).expect("it was given one"))
    }

    /// Moves the ops of `block` to a new block in its place, whose arguments have `types`. `old_arguments`
    /// gets a builder at its start and those arguments, and gives the values that replace the old ones.
    /// Branches lead to the new block, and keep their operands.
    ///
    /// # Errors
    ///
    /// If `block` is erased or belongs to a module, or `old_arguments` fails or gives other types.
    pub fn replace_arguments(
        &self,
        block: Block<'f>,
        types: &[TypeRef<'f>],
        old_arguments: impl FnOnce(&Self, &[Value<'f>]) -> Result<Vec<Value<'f>>>,
    ) -> Result<Block<'f>> {
        self.check_block_removal(block)?;
        let new = self.add_block_after(block)?;
        let arguments = types.iter().map(|&of| self.add_argument(new, of));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let given = old_arguments(&self.at_end(new), &arguments).and_then(|values| {
            self.check_block_removal(block)?;
            self.check_block(new)?;
            check_arguments(block, &values).map(|()| values)
        });
        let values = given.inspect_err(|_| _ = self.erase_block(new))?;
        // SAFETY: Both blocks are live and in one region, since no change moves a block alone.
        unsafe { opsmithRedirectBranches(block.raw, new.raw) };
        self.at_end(new).merge_block(block, &values)?;
        Ok(new)
    }

    /// Replaces `block` with one that lacks the argument at `position`, and returns that. Branches keep
    /// their operands.
    ///
    /// # Errors
    ///
    /// If it has no such argument, or that is still used.
    pub fn erase_argument(&self, block: Block<'f>, position: usize) -> Result<Block<'f>> {
        let Some(unused) = block.arguments().nth(position).filter(|it| it.is_unused()) else {
            return Err(Error::ir(format!(
                "the block has no unused argument {position}"
            )));
        };
        let kept = block.arguments().filter(|&it| it != unused);
        let mut filler = None;
        let new = self.replace_arguments(
            block,
            &Vec::from_iter(kept.map(Value::type_ref)),
            |start, kept| {
                let cast = start.op(super::CAST).value(unused.type_ref())?;
                filler = cast.definition();
                Ok([&kept[..position], &[cast], &kept[position..]].concat())
            },
        )?;
        filler.map_or(Ok(()), |op| self.erase(op))?;
        Ok(new)
    }

    /// Copies the blocks of a region of `from` to an empty region of `to`, whatever their effects.
    pub(crate) fn copy_blocks(
        &self,
        (from, source): (Op<'f>, usize),
        (to, target): (Op<'f>, usize),
    ) -> Result<()> {
        self.session.check_change(to)?;
        match (from.region(source), to.region(target), to.body(target)) {
            (Some(source), Some(target), None) if !self.is_erased(from) && !from.holds(to) => {
                // SAFETY: Both regions are live, and neither holds the other.
                unsafe { opsmithCopyRegion(source, target) };
                Ok(())
            }
            _ => Err(from.error(ErrorKind::Ir, "has no region that can move")),
        }
    }

    /// Gives `block` a new first argument.
    pub(crate) fn prepend_argument(&self, block: Block<'f>, of: TypeRef<'f>) -> Result<()> {
        self.check_block(block)?;
        // SAFETY: The block, the type and the location are live.
        unsafe { mlirBlockInsertArgument(block.raw, 0, of.raw, self.location().raw) };
        Ok(())
    }
}

pub(crate) fn check_arguments<'f>(block: Block<'f>, given: &[Value<'f>]) -> Result<()> {
    let types = |values: &[Value<'f>]| Vec::from_iter(values.iter().map(|it| it.type_ref()));
    let (own, given) = (types(&Vec::from_iter(block.arguments())), types(given));
    if own != given {
        return Err(Error::ir(format!(
            "the block takes {own:?}, but is given {given:?}"
        )));
    }
    Ok(())
}
