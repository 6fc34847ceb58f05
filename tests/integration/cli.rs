//! The command line.

mod arrays;
mod corpus;
mod errors;
mod folder;
mod outputs;
mod run;
