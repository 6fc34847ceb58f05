//! Memory and threads for the code that opsmith compiles. It needs no MLIR.
//!
//! A crate that ships ops depends on it for [`link`], [`Error`] and [`limit_threads`].
//!
//! [`portable`] holds all the logic, and asks a host for what only a system can give. [`process`] is
//! the host of code that is compiled into this process. `standalone.rs` is the host of an object
//! file, which gets it as [`BITCODE`].
#![allow(unsafe_code)]

mod arguments;
pub mod portable;
pub mod process;
#[doc(hidden)]
pub mod shipped;
#[cfg(test)]
mod tests;

pub use arguments::{Destination, Input, Lent};
pub use ndarray;
pub use shipped::{Error, Result, limit_threads, link};

/// `standalone.rs` and [`portable`] as LLVM bitcode for any 64-bit, little-endian target.
///
/// `make runtime` writes it. A build script could not, since LLVM cannot read the bitcode of a rustc
/// that is later than itself.
pub const BITCODE: &[u8] = include_bytes!("standalone.bc");
