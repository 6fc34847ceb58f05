//! Transforms that need no machine code: outlining, tiling, raising, lowering, and the inventory.
//!
//! Depend on `opsmith`, which re-exports what users need. The public modules but `inventory`,
//! `outline` and `raise` are the stages that the code generator shares.
#![forbid(unsafe_code)]

mod affine;
#[allow(missing_docs)]
pub mod aliasing;
mod arithmetic;
#[allow(missing_docs)]
pub mod buffers;
#[allow(missing_docs)]
pub mod fusion;
pub mod inventory;
pub mod linalg;
#[allow(missing_docs)]
pub mod numerics;
pub mod outline;
pub mod raise;
#[allow(missing_docs)]
pub mod stock;
mod tiling;
#[allow(missing_docs)]
pub mod workarounds;

pub use affine::lower_to_affine;
pub use tiling::{Structured, TileEach, Tiling};
