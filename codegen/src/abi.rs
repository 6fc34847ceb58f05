//! How compiled code is called, and what it may call.

pub mod data;
pub mod fault;
pub mod frame;
pub mod memory;
pub mod profile;
pub mod services;
pub mod signature;
