//! Machine code and calls into it. This is the one module of the crate with `unsafe` code.

mod argument;
mod engine;
mod output;
mod program;
mod runtime;
mod team;

pub use argument::{Argument, Arguments};
pub use engine::host_cpu;
pub use output::{Output, Results};
pub use program::Program;
