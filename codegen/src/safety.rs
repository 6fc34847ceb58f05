//! MLIR leaves much undefined, but a module must be safe to run on any arguments.
//!
//! [`admit_all`] and [`guard`] apply to each op its rule from one table: they refuse what they cannot
//! decide, prove or check every access, and remove undefined behaviour. [`initialize`] sees that no
//! memory is read before it is written.

mod ahead;
mod checker;
mod guard;
mod initialize;
mod rules;

pub use ahead::check_ahead;
pub use checker::Trust;
pub use guard::{admit_all, guard, guard_shape, guard_shapes};
pub use initialize::initialize;
