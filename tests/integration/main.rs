//! The integration tests. They are one binary, since each binary links all of MLIR.

mod bad_input;
mod cli;
mod dialects;
mod emission;
mod fuzz;
mod inventory;
mod language;
mod library;
mod memory;
mod models;
mod objects;
mod passes;
mod rules;
mod running;
mod support;
mod ttir;
mod ui;
