//! Transforms that need no machine code: outlining, tiling, raising, lowering, and the inventory.
//!
//! Depend on `opsmith`, which re-exports what users need. The public modules but `inventory`,
//! `outline` and `raise` are the stages that the code generator shares.
#![forbid(unsafe_code)]

mod affine;
pub mod aliasing;
mod arithmetic;
pub mod buffers;
pub mod fusion;
pub mod gradient;
pub mod inventory;
pub mod linalg;
pub mod numerics;
pub mod outline;
pub mod raise;
pub mod stock;
mod tiling;
pub mod workarounds;

pub use affine::lower_to_affine;
pub use tiling::{Structured, TileEach, Tiling};
