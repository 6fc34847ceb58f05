//! A launch costs as much as a hundred instructions, which may be more than a round of a loop does.
//! There, the code of a kernel stands in the loop itself.

use super::plan::{KernelPlan, PerSlot};
use crate::abi::memory::{MOST_STACK_BYTES, on_stack};
use crate::abi::services::LEAST_PARALLEL_WORK;
use crate::target::Target;
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::Ult;
use opsmith_builder::{Builder, ErrorKind, Result, Value};

impl<'f> KernelPlan<'f> {
    /// The most bytes of each slot, if that is known.
    fn fixed_scratch(&self) -> Option<PerSlot<usize>> {
        let mut slots = PerSlot::new();
        for claims in &self.slots {
            let mut most = 0;
            for claim in claims {
                let mut bytes = claim.element.bytes();
                for size in claim
                    .sizes
                    .iter()
                    .filter(|size| !size.is_at_most(&1.into()))
                {
                    let size = self.stages[claim.stage].nest.in_whole_block(size);
                    bytes = bytes.checked_mul(size.as_constant()?.try_into().ok()?)?;
                }
                most = most.max(bytes);
            }
            slots.push(most);
        }
        Some(slots)
    }

    /// Emits the code of one piece, if there is one of that number, or else of all.
    pub fn inline(
        &self,
        builder: &Builder<'f>,
        piece: Option<Value<'f>>,
        target: &Target,
    ) -> Result<()> {
        let (op, mut slots, mut kernels) = (self.last_op(), PerSlot::new(), Vec::new());
        let unbounded = || {
            op.error(
                ErrorKind::Compilation,
                "needs more memory than the stack has",
            )
        };
        for bytes in self.fixed_scratch().ok_or_else(unbounded)? {
            slots.push(on_stack(builder, op, bytes)?);
        }
        for stage in &self.stages {
            let (member, mut captures) = (&stage.member, Mapping::default());
            for buffer in &member.buffers {
                let pointer = match self.slot_of(buffer.memref) {
                    Some(slot) => slots[slot],
                    None => buffer.pointer(builder)?,
                };
                captures.insert(buffer.memref, pointer);
            }
            for &scalar in &member.scalars {
                captures.insert(scalar, scalar);
            }
            kernels.push(stage.kernel(target, member.symbols.clone(), captures, &slots));
        }
        let (Some(piece), [cut], [only]) = (piece, &self.cuts[..], &mut kernels[..]) else {
            let pieces = self.first().symbols.compute(builder, &self.pieces())?;
            return self.emit(builder, [builder.index(0)?, pieces], &mut kernels);
        };
        let (extent, width) = (
            only.symbols.compute(builder, &cut.extent)?,
            cut.width as i128,
        );
        let start = builder.apply_with(ScalarOp::MulI, piece, width)?;
        let left = builder.apply(ScalarOp::SubI, &[extent, start])?;
        only.symbols
            .values
            .extend([start, builder.apply_with(ScalarOp::MinSI, left, width)?]);
        let exists = builder.compare_integers(Ult, start, extent)?;
        builder.if_else(exists, &[], |builder, exists| {
            if exists {
                only.emit(builder, None)?;
            }
            Ok(Vec::new())
        })?;
        Ok(())
    }

    /// Has `launch` run it where threads would help.
    pub fn inline_if_small(
        &self,
        builder: &Builder<'f>,
        target: &Target,
        launch: &mut dyn FnMut(&Builder<'f>) -> Result<()>,
    ) -> Result<()> {
        let fits = |slots: PerSlot<usize>| slots.iter().sum::<usize>() <= MOST_STACK_BYTES;
        if !self.fixed_scratch().is_some_and(fits) {
            return launch(builder);
        }
        let (mut least, mut is_fixed) = (0, true);
        for stage in &self.stages {
            let work = stage.member.nest.work().as_constant();
            (least, is_fixed) = (least + work.unwrap_or(0), is_fixed && work.is_some());
        }
        let is_large = least >= LEAST_PARALLEL_WORK as i128;
        if is_large {
            return launch(builder);
        }
        if is_fixed || self.pieces().as_constant() == Some(1) {
            return self.inline(builder, None, target);
        }
        let work = self.work(builder)?;
        let is_small =
            builder.compare_integers(Ult, work, builder.index(LEAST_PARALLEL_WORK as i128)?)?;
        builder.if_else(is_small, &[], |builder, is_small| {
            if is_small {
                self.inline(builder, None, target)?;
            } else {
                launch(builder)?;
            }
            Ok(Vec::new())
        })?;
        Ok(())
    }
}
