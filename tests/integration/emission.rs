//! The IR that ops emit.
