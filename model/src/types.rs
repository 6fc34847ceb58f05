//! The types of operands, as plain data.

use crate::Element;
use std::fmt;

/// The size of each dimension. `None` is dynamic.
pub type Shape = Vec<Option<usize>>;

/// Whether two sizes can be equal. A dynamic one can be any.
pub fn sizes_can_be_equal(left: Option<usize>, right: Option<usize>) -> bool {
    left.zip(right).is_none_or(|(left, right)| left == right)
}

/// Whether two shapes have one rank, and sizes that [can be equal](sizes_can_be_equal).
pub fn shapes_can_be_equal(left: &[Option<usize>], right: &[Option<usize>]) -> bool {
    left.len() == right.len()
        && left
            .iter()
            .zip(right)
            .all(|(&left, &right)| sizes_can_be_equal(left, right))
}

/// How a value holds its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Container {
    /// A lone element.
    Scalar,
    /// An immutable `tensor`.
    Tensor,
    /// A `memref` buffer.
    MemRef,
}

/// The type of an operand or a result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    /// Scalar, tensor or memref.
    pub container: Container,
    /// The element type, with its sign.
    pub element: Element,
    /// The sizes. A scalar has none.
    pub shape: Shape,
}

/// Writes the type as MLIR does, but with Rust's element names.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.container {
            Container::Scalar => return self.element.fmt(formatter),
            Container::Tensor => formatter.write_str("tensor<")?,
            Container::MemRef => formatter.write_str("memref<")?,
        }
        for size in &self.shape {
            match size {
                Some(size) => write!(formatter, "{size}x")?,
                None => formatter.write_str("?x")?,
            }
        }
        write!(formatter, "{}>", self.element)
    }
}
