//! The integration tests. They are one binary, since each binary links all of MLIR.

mod cli;
mod emission;
mod language;
mod running;
mod support;
mod ui;
