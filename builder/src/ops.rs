//! Builders for the stock ops that emission and code generation share. Users have typed constructors.
//!
//! Each fails only if a handle is stale or an argument has a type that makes no sense.

mod control;
mod scalar;
mod shaped;

pub use shaped::Size;
