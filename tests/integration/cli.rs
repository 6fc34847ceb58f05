//! The command line.

mod arrays;
mod attention;
mod check;
mod compile;
mod corpus;
pub mod demo;
mod edges;
mod errors;
mod files;
pub mod folder;
mod help;
mod inventory;
mod limits;
mod lit;
mod lowered;
mod optimize;
mod outputs;
mod pipelines;
mod restated;
mod run;
mod signals;
mod stock;
mod weights;
