//! The form of a structured op, with no dependency on MLIR.
//!
//! An op passes through three forms:
//!
//! 1. A [`Declaration`] is its syntax. `#[op]` builds one, and so can a program at run time.
//! 2. A [`Definition`] is the checked, resolved form, with every op that it calls inlined.
//! 3. A plan is the definition at given element types, ranks and attributes:
//!    indexing maps, iterator kinds and scalar bodies, ready to emit.
#![forbid(unsafe_code)]

mod attribute;
pub mod declaration;
mod definition;
mod error;
// Were its variant `Part::Result` visible, rustc would spell out the path of std's in users' errors.
#[doc(hidden)]
pub mod format;
mod formula;
mod implied;
pub mod in_scope;
pub mod interface;
pub mod logic;
pub mod plan;
pub mod quantity;
mod resolve;
mod scalar;
mod types;

pub use attribute::{AttributeKind, AttributeValue, BinaryFn, CastFn, TernaryFn, UnaryFn};
pub use declaration::Declaration;
pub use definition::{Definition, Planning};
pub use error::{Error, Origin};
pub use implied::Implied;
pub use scalar::{Calculation, Constant, Element, Elements, Function, Limit, ScalarOp, Step};
pub use scalar::{derivative, meaning};
pub use types::{Container, Shape, Type, shapes_can_be_equal, sizes_can_be_equal};
