//! Compiled code and its callers must agree on how it is called and on what it may call. Both use this.

pub mod data;
pub mod fault;
pub mod frame;
pub mod memory;
pub mod profile;
pub mod services;
pub mod signature;
