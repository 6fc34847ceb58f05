//! Safe handles on MLIR, and the emission of structured ops.
//!
//! Depend on `opsmith`, which re-exports what users need. The rest is for its other crates and its
//! macros, and may change in any release.

mod append;
mod debug;
pub mod dialect;
mod element;
mod emit;
mod error;
mod function;
mod generic;
#[allow(unsafe_code)]
pub mod ir;
pub mod loops;
mod native;
mod no_op;
mod number;
mod ops;
pub mod outline;
pub mod pass;
pub mod recognize;
mod region;
pub mod rewrite;
mod sign;

pub use element::{DYNAMIC, Native, memref, scalar, tensor};
pub use emit::{Call, Callee, Declared, Emit, IntoValues, Operand, Operands, declared_form};
pub use error::{Error, ErrorKind, Place, Result};
pub use generic::{Access, Generic};
pub use ir::{BorrowedContext, Builder, Context, Module, Op, Value, Values};
pub use no_op::NoOp;
pub use ops::Size;
pub use region::Region;
pub use sign::{SIGNED, UNSIGNED};
pub use {half, melior, num_complex, opsmith_model as model};
