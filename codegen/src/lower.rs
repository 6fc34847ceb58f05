//! Some steps of the pipeline matter only for machine code. They are here, and not among the transforms.

pub mod entry;
pub mod failure;
pub mod globals;
pub mod halves;
pub mod libm;
pub mod lowered;
pub mod parts;
