//! What can be told of a scalar op before the code runs.

pub mod constants;
pub mod linear;
