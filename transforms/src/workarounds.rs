//! Keeps the stock passes of MLIR 22 from giving wrong results.

pub mod bufferize;
pub mod decompose;
pub mod screens;
pub mod simplify;
pub mod tosa;
pub mod views;
