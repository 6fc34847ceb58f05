//! Products of matrices and vectors. Each adds to `c`, and computes in its element type.

use opsmith_builder::model::CastFn;
use opsmith_macros::op;

/// Adds the inner product to `c`.
#[op(stock = "linalg.dot")]
pub fn dot<A: Number, B: Number, U: Number>(a: Tensor<A, K>, b: Tensor<B, K>, c: Out<U>) {
    c[[]] += sum(|k| a[[k]] as U * b[[k]] as U);
}

/// Adds the product of a matrix and a column to `c`.
#[op(stock = "linalg.matvec")]
pub fn matvec<A: Number, B: Number, U: Number>(a: Tensor<A, M, K>, b: Tensor<B, K>, c: Out<U, M>) {
    c[[m]] += sum(|k| a[[m, k]] as U * b[[k]] as U);
}

/// Adds the product of a row and a matrix to `c`.
#[op(stock = "linalg.vecmat")]
pub fn vecmat<A: Number, B: Number, U: Number>(a: Tensor<A, K>, b: Tensor<B, K, N>, c: Out<U, N>) {
    c[[n]] += sum(|k| a[[k]] as U * b[[k, n]] as U);
}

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

/// [`matvec()`] for each item of a batch.
#[op(stock = "linalg.batch_matvec")]
pub fn batch_matvec<A: Number, B: Number, U: Number>(
    a: Tensor<A, P, M, K>,
    b: Tensor<B, P, K>,
    c: Out<U, P, M>,
) {
    c[[p, m]] += sum(|k| a[[p, m, k]] as U * b[[p, k]] as U);
}

/// [`vecmat()`] for each item of a batch.
#[op(stock = "linalg.batch_vecmat")]
pub fn batch_vecmat<A: Number, B: Number, U: Number>(
    a: Tensor<A, P, K>,
    b: Tensor<B, P, K, N>,
    c: Out<U, P, N>,
) {
    c[[p, n]] += sum(|k| a[[p, k]] as U * b[[p, k, n]] as U);
}

/// [`matmul()`] for each item of a batch.
#[op(stock = "linalg.batch_matmul")]
pub fn batch_matmul<A: Number, B: Number, U: Number>(
    a: Tensor<A, P, M, K>,
    b: Tensor<B, P, K, N>,
    c: Out<U, P, M, N>,
    #[default(CastFn::As)] cast: CastFn,
) {
    c[[p, m, n]] += sum(|k| cast::<U>(a[[p, m, k]]) * cast::<U>(b[[p, k, n]]));
}

/// Adds all the matrix products of a batch to `c`.
#[op(stock = "linalg.batch_reduce_matmul", loops(p, m, n, k))]
pub fn batch_reduce_matmul<A: Number, B: Number, U: Number>(
    a: Tensor<A, P, M, K>,
    b: Tensor<B, P, K, N>,
    c: Out<U, M, N>,
    #[default(CastFn::As)] cast: CastFn,
) {
    c[[m, n]] += sum(|p, k| cast::<U>(a[[p, m, k]]) * cast::<U>(b[[p, k, n]]));
}

/// [`matmul()`], after a zero point is subtracted from each operand.
#[op(stock = "linalg.quantized_matmul")]
pub fn quantized_matmul<A: Real, B: Real, Z: Num, U: Real>(
    a: Tensor<A, M, K>,
    b: Tensor<B, K, N>,
    a_zero: Scalar<Z>,
    b_zero: Scalar<Z>,
    c: Out<U, M, N>,
) {
    c[[m, n]] += sum(|k| (a[[m, k]] as U - a_zero as U) * (b[[k, n]] as U - b_zero as U));
}

/// [`quantized_matmul()`] for each item of a batch.
#[op(stock = "linalg.quantized_batch_matmul")]
pub fn quantized_batch_matmul<A: Real, B: Real, Z: Num, U: Real>(
    a: Tensor<A, P, M, K>,
    b: Tensor<B, P, K, N>,
    a_zero: Scalar<Z>,
    b_zero: Scalar<Z>,
    c: Out<U, P, M, N>,
) {
    c[[p, m, n]] += sum(|k| (a[[p, m, k]] as U - a_zero as U) * (b[[p, k, n]] as U - b_zero as U));
}

/// Adds `a` times the transpose of `b` to `c`, where each is a matrix of tiles.
#[op(stock = "linalg.mmt4d", loops(m, n, k, m0, n0, k0))]
pub fn mmt4d<A: Number, B: Number, U: Number>(
    a: Tensor<A, M, K, M0, K0>,
    b: Tensor<B, N, K, N0, K0>,
    c: Out<U, M, N, M0, N0>,
) {
    c[[m, n, m0, n0]] += sum(|k, k0| a[[m, k, m0, k0]] as U * b[[n, k, n0, k0]] as U);
}

/// [`mmt4d()`] for each item of a batch.
#[op(stock = "linalg.batch_mmt4d", loops(p, m, n, k, m0, n0, k0))]
pub fn batch_mmt4d<A: Number, B: Number, U: Number>(
    a: Tensor<A, P, M, K, M0, K0>,
    b: Tensor<B, P, N, K, N0, K0>,
    c: Out<U, P, M, N, M0, N0>,
) {
    c[[p, m, n, m0, n0]] += sum(|k, k0| a[[p, m, k, m0, k0]] as U * b[[p, n, k, n0, k0]] as U);
}
