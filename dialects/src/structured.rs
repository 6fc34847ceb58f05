//! The linalg dialect: some ops as formulas, and the rest from their `.td` files.

use opsmith_builder::model::CastFn;
use opsmith_macros::dialect;

/// The ops of `linalg`. One that has a formula emits a `linalg.generic`, or with `.named()` the
/// stock op, and as a pattern it matches both.
#[dialect(
    stock,
    import = "mlir/Dialect/Linalg/IR/LinalgStructuredOps.td",
    import = "mlir/Dialect/Linalg/IR/LinalgOps.td",
    import = "mlir/Dialect/Linalg/IR/LinalgRelayoutOps.td"
)]
pub mod linalg {
    /// Adds the matrix product to `c`, computing in the element type of `c`.
    #[op(stock = "linalg.matmul")]
    pub fn matmul<A: Number, B: Number, U: Number>(
        a: Tensor<A, M, K>,
        b: Tensor<B, K, N>,
        c: Out<U, M, N>,
        #[default(CastFn::As)] cast: CastFn,
    ) {
        c[[m, n]] += sum(|k| cast::<U>(a[[m, k]]) * cast::<U>(b[[k, n]]));
    }

    /// Copies `input`, converting each element to the type of `output`.
    #[op(stock = "linalg.copy")]
    pub fn copy<T, U>(
        input: Tensor<T, [B]>,
        output: Out<U, [B]>,
        #[default(CastFn::As)] cast: CastFn,
    ) {
        output[[..]] = cast::<U>(input[[..]]);
    }

    /// Sets every element to `value`.
    #[op(stock = "linalg.fill")]
    pub fn fill<T>(value: Scalar<T>, output: Out<T, [B]>) {
        output[[..]] = value;
    }
}
