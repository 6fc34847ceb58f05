//! What several transforms ask of the IR, or build in it.

pub mod aliases;
pub mod control;
pub mod layouts;
pub mod ops;
pub mod order;
pub mod overlap;
pub mod shapes;
pub mod slices;
pub mod structured;
pub mod symbols;
