//! Loops for the lowering of an op that has no formula, such as a scatter, a scan or a sort. They
//! serve for tensors and memrefs alike.

pub use opsmith_builder::loops::{
    Body, Combine, Order, Overtakes, Range, gathered, mapped, nest, ranked, scanned, sorted, store,
    whole, with_greatest_nan,
};
pub(crate) use opsmith_builder::loops::{combine_slice, copy, is_nan, moved, results};
