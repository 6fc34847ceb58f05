//! What formulas compute.

mod attributes;
mod calls;
mod cases;
mod casts;
mod constant_sizes;
mod einsum;
mod functions;
mod gathers;
mod hygiene;
mod memrefs;
mod number;
pub mod ops;
mod quantities;
mod ranks;
mod reductions;
mod reported;
mod run_time;
mod statements;
mod subscripts;
mod tool;
