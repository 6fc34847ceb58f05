//! Element types, their constants, and the functions over them.

mod calculation;
mod constant;
pub mod derivative;
mod element;
mod elements;
mod function;
pub mod meaning;
mod op;

pub use calculation::{Calculation, Step};
pub use constant::{Constant, Limit};
pub use element::Element;
pub use elements::Elements;
pub use function::Function;
pub use op::ScalarOp;
