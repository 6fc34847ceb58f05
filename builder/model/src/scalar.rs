//! Element types, their constants, and the functions over them.

mod constant;
mod element;
mod function;

pub use constant::{Constant, Limit};
pub use element::{Element, Elements};
pub use function::Function;
