//! Compiling and calling programs.
