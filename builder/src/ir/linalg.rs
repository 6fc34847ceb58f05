//! What MLIR knows of linalg's structured ops, named and generic alike.

use super::screen::{Class, survives};
use super::{AffineMap, Attribute, Block, Builder, Op, TypeRef, Value, ffi};
use crate::{ErrorKind, Result};
use mlir_sys::*;
use opsmith_model::quantity::Quantity;

/// Those of a quantized convolution.
const MOST_ARGUMENTS: usize = 5;

/// The ops whose region builders refuse a wrong number of arguments.
const COUNTS_ARGUMENTS: [&str; 5] = [
    "linalg.matmul",
    "linalg.batch_matmul",
    "linalg.batch_reduce_matmul",
    "linalg.contract",
    "linalg.elementwise",
];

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
        let (mut reduces, mut inputs) = (ffi::NO_ATTRIBUTE, 0);
        // SAFETY: The op is live, and it verifies.
        let maps = unsafe { opsmithLinalgStructure(self.raw, &mut reduces, &mut inputs) };
        let maps = Attribute::optional(maps)?.as_list()?;
        let reduces = Attribute::optional(reduces)?.as_integers()?;
        Some((maps, reduces.iter().map(|&bit| bit == 1).collect(), inputs))
    }
}

impl<'f> Builder<'f> {
    /// Gives a named linalg op, whose last `outputs` operands are its `outs`, the body that MLIR's
    /// parser would.
    pub(crate) fn build_named_body(&self, op: Op<'f>, outputs: usize) -> Result<()> {
        let refuse = |problem: &str| Err(op.error(ErrorKind::Emission, problem));
        let operands = op.operands();
        let mut elements = Vec::from_iter(
            operands
                .iter()
                .map(|operand| operand.type_ref().element_type()),
        );
        let (count, Some(&last), 1) = (elements.len(), elements.last(), outputs) else {
            return refuse("needs one output, or a body");
        };
        if !can_compute(op, &elements) {
            return refuse("cannot compute with these element types");
        }
        let maps = op.attribute("indexing_maps").and_then(Attribute::as_list);
        if op.name() == "linalg.elementwise" && maps.is_none_or(|maps| maps.is_empty()) {
            let dimensions = operands[count - 1].shape().len();
            let results = (0..dimensions).map(Quantity::index).collect();
            let identity = self.affine_map_attribute(&AffineMap {
                dimensions,
                results,
            })?;
            let maps = self.list_attribute(&vec![identity; count]);
            self.set_attribute(op, "indexing_maps", maps)?;
        }
        // Most region builders read as many arguments as they expect, so spare ones catch a lack.
        if !COUNTS_ARGUMENTS.contains(&op.name()) {
            elements.extend([last; MOST_ARGUMENTS]);
        }
        let block: Block = self.add_block(op, 0, &elements)?;
        // SAFETY: The op and its new block are live, and the block has every argument that a region
        // builder reads. Given a way to report errors, as here, each checks its types.
        let build = || unsafe { opsmithLinalgBuildBody(op.raw, block.raw) }.then_some(());
        self.context()
            .diagnose(|| format!("`{}` needs a body", op.name()), build)?;
        if !block.arguments().skip(count).all(Value::is_unused) {
            return refuse("needs more operands");
        }
        for spare in (count..elements.len()).rev() {
            // SAFETY: The block has this argument, nothing uses it, and no handle on it is left.
            unsafe { mlirBlockEraseArgument(block.raw, spare as u32) }
        }
        // MLIR's verifier takes any number of inputs for an elementwise op.
        let is_elementwise = op
            .structure()
            .is_some_and(|(_, reduces, _)| !reduces.contains(&true))
            && op.name() != "linalg.contract";
        let is_misread =
            |argument: Value| argument.is_unused() != (argument.position() + 1 == count);
        if is_elementwise && block.arguments().any(is_misread) {
            return refuse("has too few or too many inputs");
        }
        Ok(())
    }
}

/// Whether the region builder of `op` may be run on `elements`. Its body is verified later.
fn can_compute(op: Op, elements: &[TypeRef]) -> bool {
    let kind = op.attribute("kind").map(|kind| kind.to_string());
    let kind = (kind.as_deref()).and_then(|kind| {
        kind.strip_prefix("#linalg.elementwise_kind<")?
            .strip_suffix('>')
    });
    let classes: Vec<_> = elements.iter().copied().map(Class::from).collect();
    // Only the parser insists on a kind.
    (kind.is_some() || op.name() != "linalg.elementwise") && survives(op.name(), kind, &classes)
}
