//! What formulas compute.
