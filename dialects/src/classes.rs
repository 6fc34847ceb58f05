//! Classes that hold ops of every dialect.

use opsmith_macros::dialect;

/// Patterns for whole kinds of op. Rebuild what one matches with `like`.
#[dialect(stock)]
pub mod any {
    /// Any op with no effects.
    #[class(has_member = |_| true)]
    fn op(operands: Vec<Value>);

    /// An op that applies a scalar function to each element, as those of `arith` and `math` do.
    #[class(has_member = |op| op.is_elementwise())]
    fn elementwise(operands: Vec<Value>);

    /// An elementwise op of one operand.
    #[class(has_member = |op| op.is_elementwise())]
    fn unary(operand: Value);

    /// An elementwise op of two operands.
    #[class(has_member = |op| op.is_elementwise())]
    fn binary(lhs: Value, rhs: Value);
}
