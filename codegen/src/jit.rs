//! Machine code and calls into it. This is the one module of the crate with `unsafe` code.

mod arena;
mod argument;
mod buffer;
mod emit;
mod engine;
mod llvm;
pub mod machine;
mod output;
mod program;
mod runtime;
mod shares;
mod stores;
mod team;
mod unit;

pub use argument::{Argument, Arguments};
pub use buffer::prefer_huge_pages;
pub use emit::{Support, emit};
pub use output::{Output, Results};
pub use program::Program;
