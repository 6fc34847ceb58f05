//! The types that an op with no formula need not be given.

use crate::Element;

/// How a type follows from the operands, which are named by the position of their group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implied {
    /// It does not.
    No,
    /// It is that of the operand.
    SameAs(usize),
    /// It is the operand's, with `i1` for its elements.
    BoolLike(usize),
    /// It is the type of the operand's elements, or of its parts if it is a complex number.
    ElementOf(usize),
    /// There is one for each tensor in the group.
    Tensors(usize),
    /// There is one for each operand in the group.
    Each(usize),
    /// It is always this.
    Fixed(Element),
}
