//! Decides how loops run, from plain data that needs no MLIR.
//!
//! A [`Nest`] states the loops of one op. Its [`Schedule`] says how they use the registers, and a
//! [`Blocking`] says how several nests share the cache.

mod blocking;
mod ids;
mod measure;
mod nest;
mod schedule;
mod survey;
#[cfg(test)]
mod tests;

pub use blocking::{Blocking, CommonLoops, Demands, static_extent};
pub use ids::{CommonId, LoopId, MemberId, OperandId, PerCommon, PerLoop, PerMember, PerOperand};
pub use measure::TYPICAL_SIZE;
pub use nest::{Body, Nest, NestOperand, Role, offset};
pub use schedule::Schedule;
pub use survey::{MOST_INTERLEAVED, MOST_PICKED_STEP, Registers, filling_loops};
