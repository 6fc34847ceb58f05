//! MLIR's C API shows a stock op as bare operands and attributes. These modules read and build
//! such ops by their meaning.

pub mod control;
pub mod index;
pub mod layouts;
pub(crate) mod maps;
pub mod ops;
pub mod shapes;
pub mod slices;
pub mod structured;
pub mod symbols;
