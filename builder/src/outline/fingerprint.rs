//! Exact keys for IR. MLIR keeps one copy of each type and attribute, so its address stands for it.

use crate::ir::Op;
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};

/// All the bytes that a hash would be made of, so that two cannot collide.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Fingerprint(smallvec::SmallVec<[u8; 8]>);

impl Hasher for Fingerprint {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes themselves are the key")
    }
}

impl Fingerprint {
    /// A key for this very op or block.
    pub fn identity(handle: impl Hash) -> Self {
        let mut key = Self::default();
        handle.hash(&mut key);
        key
    }

    /// A key that is the same for functions that differ only in their locations.
    pub fn content(function: Op) -> Self {
        let (ops, mut key) = (function.walk(), Self::default());
        let blocks: Vec<_> = ops.iter().flat_map(|op| op.blocks()).collect();
        let arguments = blocks.iter().flat_map(|block| block.arguments());
        let values: Vec<_> = arguments
            .chain(ops.iter().flat_map(|op| op.results()))
            .collect();
        let block_numbers: FxHashMap<_, _> = blocks.iter().copied().zip(0usize..).collect();
        let value_numbers: FxHashMap<_, _> = values.iter().copied().zip(0usize..).collect();
        let number = |block: Option<_>| block.map(|block| block_numbers.get(&block));
        (ops.len(), blocks.len(), values.len()).hash(&mut key);
        for op in ops {
            (op.name(), op.attributes(), op.results().len()).hash(&mut key);
            op.properties().hash(&mut key);
            (number(op.block()), op.region_count(), op.blocks().count()).hash(&mut key);
            (op.operand_count(), op.successors().count()).hash(&mut key);
            for region in 0..op.region_count() {
                number(op.body(region)).hash(&mut key);
            }
            for block in op.successors() {
                number(Some(block)).hash(&mut key);
            }
            for value in op.operands() {
                value_numbers.get(&value).hash(&mut key);
            }
            // These have properties that are not attributes, and so cannot be compared.
            op.name().starts_with("llvm.").then_some(op).hash(&mut key);
        }
        for block in blocks {
            block.arguments().len().hash(&mut key);
        }
        for value in values {
            value.type_ref().hash(&mut key);
        }
        key
    }
}
