//! What a loop uses from outside has to reach its kernel through the words of a frame.

use crate::abi::frame::{DISTINCT, Frame, RawMemory, pointer_type};
use crate::kernel::member::lane_element;
use opsmith_builder::ir::Mapping;
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::layouts::metadata;
use opsmith_transforms::stock::ops::{base_address, is_outside};
use rustc_hash::FxHashSet;

/// How many ops deep a value that fits no word is computed again.
const DEEPEST: usize = 8;

#[derive(Default)]
pub struct Captures<'f> {
    /// Scalars and memrefs.
    passed: Vec<Value<'f>>,
    /// The ops that the kernel runs again, each after those that it uses.
    repeated: Vec<Op<'f>>,
    seen: FxHashSet<Value<'f>>,
}

/// Whether words can carry `value` exactly. They do not carry an offset that only the running code knows.
fn fits_words(value: Value) -> bool {
    let of = value.type_ref();
    let is_from_pointer = value
        .definition()
        .is_some_and(|op| op.attribute(DISTINCT).is_some());
    let has_known_offset = of
        .strides()
        .is_some_and(|layout| layout.offset.is_some() || is_from_pointer);
    lane_element(value).is_some_and(|element| element.bytes() <= size_of::<u64>())
        && (!of.is_memref() || has_known_offset && !of.is_annotated())
}

impl<'f> Captures<'f> {
    /// `None` if something cannot be passed.
    pub fn of(op: Op<'f>) -> Option<Self> {
        let mut captures = Self::default();
        for value in op.used_values() {
            if is_outside(value, op) {
                captures.add(value, DEEPEST)?;
            }
        }
        Some(captures)
    }

    fn add(&mut self, value: Value<'f>, depth: usize) -> Option<()> {
        if !self.seen.insert(value) {
            return Some(());
        }
        let source = value
            .definition()
            .filter(|op| op.region_count() == 0 && op.is_effect_free());
        // A view or a size is made again, so that the kernel sees which memref it comes from.
        let is_remade = source.is_some_and(|op| {
            let is_memref = |value: Value| value.type_ref().is_memref();
            let is_derived = is_memref(value) || op.name() == "memref.dim";
            op.operands().is_empty() || is_derived && op.operands().into_iter().any(is_memref)
        });
        if fits_words(value) && !is_remade {
            self.passed.push(value);
            return Some(());
        }
        for operand in source?.operands() {
            self.add(operand, depth.checked_sub(1)?)?;
        }
        self.repeated.push(source?);
        Some(())
    }

    /// A memref is its first element's address, and then each size and each step.
    pub fn words(&self, builder: &Builder<'f>) -> Result<Vec<Value<'f>>> {
        let mut words = Vec::new();
        for &value in &self.passed {
            let Some(element) = lane_element(value).filter(|_| value.type_ref().is_memref()) else {
                words.push(value);
                continue;
            };
            let base = builder.pointer_to(base_address(builder, value)?)?;
            let metadata = metadata(builder, value)?;
            words.push(builder.offset(base, element, metadata[1])?);
            words.extend(&metadata[2..]);
        }
        Ok(words)
    }

    /// What stands for each capture in the kernel.
    pub fn take(&self, builder: &Builder<'f>, frame: &mut Frame<'f>) -> Result<Mapping<'f>> {
        let mut mapping = Mapping::default();
        for &value in &self.passed {
            let of = value.type_ref();
            if !of.is_memref() {
                mapping.insert(value, frame.take(builder, of)?);
                continue;
            }
            let (pointer, rank) = (
                frame.take(builder, pointer_type(builder)?)?,
                of.shape().len(),
            );
            let mut layout = Vec::new();
            for _ in 0..2 * rank {
                layout.push(frame.take(builder, builder.index_type())?);
            }
            let (sizes, steps) = layout.split_at(rank);
            let sizes = Vec::from_iter(sizes.iter().copied().map(Size::Dynamic));
            mapping.insert(value, builder.memref_at(of, pointer, &sizes, Some(steps))?);
        }
        for &op in &self.repeated {
            builder.copy(op, &mut mapping)?;
        }
        Ok(mapping)
    }
}
