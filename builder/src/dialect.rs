//! Dialects that are declared in Rust, and what is known of any op with a typed constructor.
//!
//! `#[dialect]` expands to the data in this module. The verifier, the custom syntax, constructors
//! and patterns all run from that data.

mod description;
mod draft;
mod formula;
mod into_type;
mod like;
mod lower;
mod parse;
mod port;
mod print;
mod property;
mod signs;
mod traits;
mod verify;
pub mod wire;

pub use description::{AttributeSlot, Description, Folded};
pub use draft::Draft;
pub use formula::Formula;
pub use into_type::IntoType;
pub use like::like;
pub use lower::{lower_op, lower_to_linalg};
pub use opsmith_model::{Implied, format::Count};
pub use port::{Constraint, Port};
pub use property::{AttributeSource, DialectType, Property};
pub use signs::erase_signs;
pub use traits::Traits;
pub(crate) use {formula::Binding, parse::parse, port::Ranges, print::print, verify::verify};

use crate::ir::Attribute;

/// A dialect, as `#[dialect]` declares it. Register it with [`Context::register`](crate::Context::register).
#[derive(Debug)]
pub struct Dialect {
    /// The prefix of its ops, types and attributes.
    pub name: &'static str,
    /// Whether it keeps the ops, types and attributes that it does not declare.
    #[doc(hidden)]
    pub open: bool,
    /// Its ops.
    pub ops: &'static [&'static Description],
    /// Its own types and attributes.
    #[doc(hidden)]
    pub parametrics: &'static [&'static Parametric],
    /// The names of attributes that it keeps undeclared, each with the alias that they are printed as.
    #[doc(hidden)]
    pub aliases: &'static [(&'static str, &'static str)],
    /// Its rules for `canonicalize`.
    #[doc(hidden)]
    pub canonicalize: Option<fn() -> crate::rewrite::RuleSet>,
    /// Whether one of its ops counts as `allocates` where it stands.
    #[doc(hidden)]
    pub allocates: Option<fn(crate::ir::Op) -> bool>,
}

/// A type or an attribute of a dialect. It has a list of attributes as its parameters.
#[derive(Debug)]
pub struct Parametric {
    /// Its dialect.
    pub dialect: fn() -> &'static Dialect,
    /// Its name within the dialect.
    pub name: &'static str,
    /// Whether it is a type, and not an attribute.
    pub is_type: bool,
    /// Whether its one parameter is a keyword.
    pub is_enum: bool,
    /// Whether it takes these parameters.
    pub admits: for<'f> fn(&[Attribute<'f>]) -> bool,
}
