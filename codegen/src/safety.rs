//! Makes a module safe to run on any arguments.
//!
//! [`admit`] refuses the ops whose safety cannot be established. For the rest, [`guard`] proves or
//! checks every access and removes undefined behaviour, and [`initialize`] sees that no memory is
//! read before it is written.

mod admit;
mod aliases;
mod guard;
mod initialize;
mod requirement;

pub use admit::admit;
pub use aliases::Aliases;
pub use guard::{guard, guard_shapes};
pub use initialize::initialize;
