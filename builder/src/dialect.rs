//! Dialects that are declared in Rust, and what is known of any op with a typed constructor.
//!
//! `#[dialect]` expands to the data in this module. The verifier, the custom syntax, constructors
//! and patterns all run from that data.

mod buffers;
pub mod custom;
mod description;
mod draft;
mod folder;
mod formula;
mod into_type;
mod like;
mod lower;
mod obvious;
mod page;
mod parameters;
mod parse;
mod port;
mod print;
mod property;
mod registration;
mod signs;
mod traits;
mod verify;
pub mod wire;

pub use crate::ir::{Control, Folded, Parametric};
pub use description::{AttributeSlot, Description, Dialect, Format, Successor};
pub use draft::Draft;
pub use folder::Folder;
pub use formula::Formula;
pub use into_type::IntoType;
pub use like::like;
pub use lower::{lower_op, lower_op_except, lower_to_linalg};
pub use opsmith_model::{
    Implied,
    format::{Count, Part},
};
pub use page::Page;
pub use parameters::Parameters;
pub use port::{Constraint, Port};
pub use property::{AttributeSource, DialectType, Property};
pub use signs::erase_signs;
pub use traits::Traits;
pub(crate) use {formula::Binding, port::Ranges};
