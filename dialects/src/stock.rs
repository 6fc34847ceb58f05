//! Constructors and patterns for MLIR's own dialects, read from its `.td` files at build time.

use opsmith_macros::dialect;

/// The ops of `arith`.
#[dialect(stock, import = "mlir/Dialect/Arith/IR/ArithOps.td")]
pub mod arith {
    pub use crate::constant::constant;
    pub use crate::constant::number;

    /// `arith.constant` with any attribute as its value. For a number, use [`constant()`].
    #[op(name = "constant")]
    fn constant_from(value: Attribute) -> Value;
}

/// The ops of `affine`.
#[dialect(stock, import = "mlir/Dialect/Affine/IR/AffineOps.td")]
pub mod affine {}

/// The ops of `bufferization`.
#[dialect(stock, import = "mlir/Dialect/Bufferization/IR/BufferizationOps.td")]
pub mod bufferization {}

/// The ops of `cf`.
#[dialect(stock, import = "mlir/Dialect/ControlFlow/IR/ControlFlowOps.td")]
pub mod cf {}

/// The ops of `complex`.
#[dialect(stock, import = "mlir/Dialect/Complex/IR/ComplexOps.td")]
pub mod complex {}

/// The ops of `func`.
#[dialect(stock, import = "mlir/Dialect/Func/IR/FuncOps.td")]
pub mod func {}

/// The ops of `index`.
#[dialect(stock, import = "mlir/Dialect/Index/IR/IndexOps.td")]
pub mod index {}

/// The ops of `math`.
#[dialect(stock, import = "mlir/Dialect/Math/IR/MathOps.td")]
pub mod math {}

/// The ops of `memref`.
#[dialect(stock, import = "mlir/Dialect/MemRef/IR/MemRefOps.td")]
pub mod memref {}

/// The ops of `scf`.
#[dialect(stock, import = "mlir/Dialect/SCF/IR/SCFOps.td")]
pub mod scf {}

/// The ops of `tensor`.
#[dialect(stock, import = "mlir/Dialect/Tensor/IR/TensorOps.td")]
pub mod tensor {}

/// The ops of `tosa`.
#[dialect(stock, import = "mlir/Dialect/Tosa/IR/TosaOps.td")]
pub mod tosa {}

/// The ops of `vector`.
#[dialect(stock, import = "mlir/Dialect/Vector/IR/VectorOps.td")]
pub mod vector {}
