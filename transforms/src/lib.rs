//! Transforms that need no machine code: tiling, lowering to linalg and to affine loops, and the inventory.
//!
//! Depend on `opsmith`, which re-exports what users need. The public modules but `inventory` are the
//! stages that the code generator shares.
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
#[allow(missing_docs)]
pub mod stock;
mod tiling;
#[allow(missing_docs)]
pub mod workarounds;

pub use affine::lower_to_affine;
pub use tiling::{Structured, TileEach, Tiling};
