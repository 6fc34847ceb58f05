//! The command line.

mod arrays;
mod attention;
mod check;
mod compile;
mod corpus;
mod demo;
mod errors;
mod files;
mod folder;
mod help;
mod inventory;
mod limits;
mod lit;
mod optimize;
mod outputs;
mod pipelines;
mod run;
