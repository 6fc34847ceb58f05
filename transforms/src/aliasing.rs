//! Memrefs may share memory, so a transform that reorders, copies or frees must first ask which do.

pub mod aliases;
pub mod order;
pub mod overlap;
