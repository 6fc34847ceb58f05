//! The integration tests. They are one binary, since each binary links all of MLIR.

mod bad_input;
mod cli;
mod compilers;
#[path = "../../examples/demo_opt.rs"]
#[allow(
    dead_code,
    reason = "the tests use its dialect and rules, and not its `main`"
)]
mod demo_opt;
mod dialects;
mod emission;
mod errors;
mod fuzz;
mod gradients;
mod inventory;
mod language;
mod library;
mod linked;
mod manual;
mod memory;
mod models;
mod objects;
mod passes;
mod programs;
mod proofs;
mod rules;
mod running;
mod support;
mod ttir;
mod ui;
