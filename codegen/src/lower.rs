//! The steps of the pipeline that only machine code needs.

pub mod entry;
pub mod failure;
pub mod globals;
pub mod halves;
pub mod libm;
pub mod parts;
