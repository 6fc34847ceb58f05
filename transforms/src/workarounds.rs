//! Keeps the stock passes of MLIR 22 from giving wrong results.
//!
//! `docs/workarounds.md` lists each fault, with its program in `tests/stock` and its upstream report.

mod barriers;
mod bufferize;
mod canonicalize;
pub(crate) mod complex;
mod control;
mod conversions;
mod globals;
mod inline;
mod integers;
mod padding;
mod restate;
mod sizes;
pub(crate) mod subscripts;
mod tosa;
pub(crate) mod vectors;
pub mod views;

pub use bufferize::unwritten::keep_unwritten_elements;
pub use bufferize::{Boundaries, LAYOUT, bufferize};
pub use canonicalize::{resolve_sizes, simplify};
pub use conversions::lower_affine;
pub use inline::inline;
pub use integers::floor_quotient;

pub(crate) use barriers::convert_elementwise;
pub(crate) use bufferize::WRITABLE;
pub(crate) use globals::lower_globals;
pub(crate) use padding::crop_all;
pub(crate) use restate::restate_all;
pub(crate) use tosa::lower_tosa;
