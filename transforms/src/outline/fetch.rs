//! Reads several ops side by side before they are worked on.
//!
//! A large module is not in the cache. These misses overlap, where a walk of one op waits for each.

use opsmith_builder::Op;

/// How many ops are fetched together.
pub const BATCH: usize = 32;

pub fn fetch_edges(ops: &[Op]) {
    for op in ops {
        _ = (op.operand(0), op.results().all(|result| result.is_unused()));
    }
}

pub fn fetch_bodies(ops: &[Op]) {
    fetch_edges(ops);
    let blocks: Vec<_> = ops.iter().flat_map(|op| op.blocks()).collect();
    let mut level: Vec<_> = blocks.iter().filter_map(|block| block.first()).collect();
    for argument in blocks.iter().flat_map(|block| block.arguments()) {
        _ = argument.is_unused();
    }
    while !level.is_empty() {
        fetch_edges(&level);
        level.retain_mut(|op| op.next().map(|next| *op = next).is_some());
    }
}
