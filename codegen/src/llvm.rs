//! Turns the LLVM dialect into machine code.

pub mod emit;
pub mod shares;
mod stores;
pub mod unit;
