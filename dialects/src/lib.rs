//! The op library of opsmith. Depend on `opsmith`, which re-exports it.
//!
//! It uses what any user has, so a gap in the public API shows here first. The exception is the few
//! ops whose constructors and patterns are written by hand, which use what the macros expand to.
#![forbid(unsafe_code)]

pub mod autodiff;
mod classes;
mod constant;
mod einsum;
pub mod linalg;
pub mod loops;
pub mod nn;
mod stock;
pub mod tm_tensor;

pub use classes::any;
pub use einsum::{Einsum, einsum};
pub use nn::raise::exported_ops;
pub use stock::*;

/// The documentation of each stock op that has a constructor.
pub fn stock_pages() -> impl Iterator<Item = &'static opsmith_builder::dialect::Page> {
    let dialects = [
        affine::__PAGES,
        arith::__PAGES,
        bufferization::__PAGES,
        cf::__PAGES,
        complex::__PAGES,
        func::__PAGES,
        index::__PAGES,
        linalg::__PAGES,
        math::__PAGES,
        memref::__PAGES,
        scf::__PAGES,
        tensor::__PAGES,
        tosa::__PAGES,
        vector::__PAGES,
    ];
    dialects.into_iter().flatten()
}

/// The stock ops that compute on scalars and tensors.
pub fn stock_computations() -> impl Iterator<Item = &'static opsmith_builder::dialect::Description>
{
    [
        arith::__OPS,
        math::__OPS,
        index::__OPS,
        complex::__OPS,
        tensor::__OPS,
        tosa::__OPS,
    ]
    .into_iter()
    .flatten()
    .copied()
}
