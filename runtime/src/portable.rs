//! What the JIT and object files both run.
//!
//! An object links with nothing but libc, and machine code cannot unwind. So this module uses only
//! what `core` can inline, and never panics. After any change to it, run `make runtime`.

pub mod arena;
pub mod arrays;
pub mod call;
pub mod tiles;
