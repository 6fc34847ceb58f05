//! The integration tests. They are one binary, since each binary links all of MLIR.

mod cli;
mod dialects;
mod emission;
mod inventory;
mod language;
mod library;
mod models;
mod objects;
mod passes;
mod rules;
mod running;
mod support;
mod ttir;
mod ui;
