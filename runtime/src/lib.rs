//! Memory and threads for compiled code. It needs no MLIR.
#![allow(missing_docs, unsafe_code)]

pub mod arena;
pub mod buffer;
pub mod team;
