//! What MLIR knows of linalg's structured ops, named and generic alike.

use super::{Attribute, Block, Builder, Op};
use crate::Result;
use mlir_sys::*;

unsafe extern "C" {
    fn opsmithLinalgStructure(
        op: MlirOperation,
        reduces: &mut MlirAttribute,
        inputs: &mut usize,
    ) -> MlirAttribute;
    fn opsmithLinalgBuildBody(op: MlirOperation, block: MlirBlock) -> bool;
}

impl<'f> Op<'f> {
    /// The indexing maps of a structured op, which of its loops reduce, and how many inputs it has.
    pub(crate) fn structure(self) -> Option<(Vec<Attribute<'f>>, Vec<bool>, usize)> {
        if !self.name().starts_with("linalg.") || self.region_count() != 1 || !self.is_well_formed()
        {
            return None;
        }
        let (mut reduces, mut inputs) = (
            MlirAttribute {
                ptr: std::ptr::null(),
            },
            0,
        );
        // SAFETY: The op is live, and it verifies.
        let maps = Attribute::optional(unsafe {
            opsmithLinalgStructure(self.raw, &mut reduces, &mut inputs)
        })?;
        let reduces = Attribute::optional(reduces)?.as_integers()?;
        Some((
            maps.as_list()?,
            reduces.into_iter().map(|reduces| reduces == 1).collect(),
            inputs,
        ))
    }
}

impl<'f> Builder<'f> {
    /// Gives a named linalg op the body that MLIR's parser would.
    pub(crate) fn build_named_body(&self, op: Op<'f>) -> Result<()> {
        let elements: Vec<_> = op
            .operands()
            .iter()
            .map(|operand| operand.type_ref().element_type())
            .collect();
        let block: Block = self.add_block(op, 0, &elements)?;
        // SAFETY: The op and its new block are live. Given a way to report errors, as here, MLIR's
        // region builders check the number and the types of the arguments.
        let build = || unsafe { opsmithLinalgBuildBody(op.raw, block.raw) }.then_some(());
        self.context()
            .diagnose(|| format!("`{}` needs a body", op.name()), build)
    }
}
