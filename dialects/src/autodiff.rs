//! The ops that steer differentiation.

pub use ops::*;

#[opsmith_macros::dialect(name = "autodiff")]
mod ops {
    /// Gives `x`, a scalar or a tensor, as it is. No gradient passes it.
    #[op(same_type, lower = |_, op| Ok(op.operands().to_vec()), vjp = |_, _, _| Ok(vec![None]))]
    pub fn stop_gradient(x: Value) -> Value;
}
