//! The op library of opsmith. Depend on `opsmith`, which re-exports it.
//!
//! It uses only what any user has, so a gap in the public API shows here first.
#![forbid(unsafe_code)]

mod einsum;
pub mod linalg;

pub use einsum::{Einsum, einsum};
