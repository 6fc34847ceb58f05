//! Turns modules into machine code for the host and calls it, or writes it to an object file.
//!
//! Depend on `opsmith`, which re-exports this crate.

mod control;
mod fuse;
#[allow(unsafe_code)]
mod jit;
mod kernel;
mod lower;
mod numerics;
mod object;
mod ops;
mod overlap;
mod profile;
mod safety;
mod shapes;
mod signature;
mod simplify;
mod slices;
mod structured;
mod symbols;
mod target;
mod tiling;

pub use jit::{Argument, Arguments, Output, Program, Results};
pub use lower::lower_to_affine;
#[doc(hidden)]
pub use numerics::pass_small_floats_as_f32;
pub use object::Object;
pub use profile::KernelProfile;
pub use signature::{Parameter, Signature};
pub use target::Target;
pub use tiling::{Structured, TileEach, Tiling};
