//! The command line.

mod arrays;
mod attention;
mod check;
mod compile;
mod corpus;
mod demo;
mod errors;
mod folder;
mod help;
mod inventory;
mod lit;
mod optimize;
mod outputs;
mod pipelines;
mod run;
