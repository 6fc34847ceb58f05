//! What formulas compute.

mod attributes;
mod borders;
mod calls;
mod cases;
mod casts;
mod constant_sizes;
mod einsum;
mod forms;
mod functions;
mod gathers;
mod hygiene;
mod memrefs;
mod number;
pub mod ops;
mod quantities;
mod ranges;
mod ranks;
mod recurrences;
mod reductions;
mod reported;
mod run_time;
mod scatters;
mod sorts;
mod statements;
mod subscripts;
mod tables;
mod tool;
