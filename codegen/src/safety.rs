//! Makes a module safe to run on any arguments.
//!
//! [`guard`] applies to each op its rule from one table: it proves or checks every access, removes
//! undefined behaviour, and refuses what it cannot decide. [`initialize`] sees that no memory is
//! read before it is written, and [`order_overlaps`] that memrefs may overlap.

mod aliases;
mod checker;
mod guard;
mod initialize;
mod order;
mod rules;

pub use aliases::Aliases;
pub use checker::Trust;
pub use guard::{admit_all, guard, guard_shape, guard_shapes};
pub use initialize::{initialize, keep_unwritten_elements};
pub use order::{IN_ORDER, doubtful_outputs, has_span, order_overlaps, twin_unless_apart};
