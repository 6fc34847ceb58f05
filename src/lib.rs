//! x
extern crate self as opsmith;

pub use opsmith_builder::*;
pub use opsmith_dialects as dialects;
pub use opsmith_macros::op;
#[cfg(feature = "codegen")]
pub use {ndarray, opsmith_codegen::*};

/// What most programs need.
pub mod prelude {
    pub use crate::dialects::einsum;
    pub use crate::half::{bf16, f16};
    pub use crate::model::{BinaryFn, CastFn, TernaryFn, Type, UnaryFn};
    pub use crate::num_complex::{Complex32, Complex64};
    pub use crate::{
        Builder, Context, DYNAMIC, Declared, Module, Op, Result, Value, memref, op, scalar, tensor,
    };
    #[cfg(feature = "codegen")]
    pub use crate::{Program, Target};
}
