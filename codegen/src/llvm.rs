//! MLIR stops at the LLVM dialect. These modules drive LLVM from there to machine code.

pub mod emit;
pub mod shares;
mod stores;
pub mod unit;
