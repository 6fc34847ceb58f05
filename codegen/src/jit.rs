//! To run a module at once, this links its machine code into this process and calls it.

mod argument;
pub mod direct;
mod engine;
mod output;
mod program;
mod spare;
mod symbols;

pub use argument::{Argument, Arguments};
pub use output::{Output, Results};
pub use program::Program;
