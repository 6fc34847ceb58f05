//! Passes, outlining and tiling.
