//! The steps around bufferization that decide how memory is written, copied and freed.

pub mod copies;
pub mod lifetimes;
pub mod loops;
