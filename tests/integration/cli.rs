//! The command line.

mod arrays;
mod attention;
mod check;
mod compile;
mod corpus;
pub mod demo;
mod errors;
mod files;
pub mod folder;
mod help;
mod inventory;
mod limits;
mod lit;
mod optimize;
mod outputs;
mod pipelines;
mod run;
mod signals;
