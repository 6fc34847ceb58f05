//! This crate turns a module into machine code, and calls that or writes it to an object file.
//!
//! Depend on `opsmith`, which re-exports this crate.

mod abi;
#[allow(unsafe_code)]
mod ffi;
mod fuse;
#[allow(unsafe_code)]
mod jit;
mod kernel;
mod library;
#[allow(unsafe_code)]
mod llvm;
mod lower;
mod object;
mod pipeline;
pub mod progress;
mod safety;
mod scalars;
mod split;
mod target;

pub use abi::profile::{KernelProfile, Remark};
pub use abi::signature::{Parameter, Signature};
pub use fuse::rule_sets;
pub use jit::{Argument, Arguments, Output, Program, Results};
pub use library::{Export, Library};
pub use object::Object;
pub use target::Target;

/// Calls of one op with no module, and all that `#[op]` expands to for them.
pub mod direct {
    pub use crate::jit::direct::batched::Batched;
    pub use crate::jit::direct::borrowed::Borrowed;
    pub use crate::jit::direct::bounds::*;
    pub use crate::jit::direct::request::{Request, Setting, optional};
    pub use crate::jit::direct::{LazyRunner, Runner, Settings};
    pub use ndarray;
    pub use opsmith_runtime::{Destination, Input};
}
