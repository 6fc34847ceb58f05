//! Short ways to build what most lowerings need. They work alike on tensors and memrefs.
//!
//! Each fails only if a handle is stale or an argument has a type that makes no sense.

mod control;
mod scalar;
mod shaped;

pub(crate) use shaped::Section;
pub use shaped::Size;
