//! Tenstorrent's TTIR, and the passes that normalise it. Register [`dialects()`] to read a file of it.
//!
//! Ops that are not listed here are kept as they are, and count as having effects.

mod attributes;
mod build;
mod caches;
mod constants;
mod lower;
mod ops;
mod passes;
mod precision;
mod shape;
mod stored;
mod verify;

pub use ops::*;
pub use passes::{normalization, passes, rule_sets};

use opsmith_builder::dialect::Dialect;
use opsmith_transforms::inventory::Focus;

/// Makes an inventory count the ops of TTIR and name them as Tenstorrent's own does.
pub const FOCUS: Focus = Focus {
    prefix: "ttir.",
    constants: &["ttir.full"],
};

/// `ttir`, and the two dialects whose wrappers, types and attributes its files have.
pub fn dialects() -> [&'static Dialect; 3] {
    [dialect(), ttcore::dialect(), ttnn::dialect()]
}

/// The wrappers around a TTIR module.
#[opsmith_macros::dialect(open, aliases(metal_layout = "layout"))]
pub mod ttcore {
    /// Holds the module that runs on the device.
    #[op(
        effects,
        isolated,
        no_terminator,
        symbol_table,
        lower = lower::unwrap,
        format = "attr-dict-with-keyword $body"
    )]
    fn device_module(body: Region);

    /// Holds the module that runs on the host.
    #[op(
        effects,
        isolated,
        no_terminator,
        symbol_table,
        format = "attr-dict-with-keyword $body"
    )]
    fn cpu_module(body: Region);
}

/// The layouts that tensors can have as their encoding. They are kept as text.
#[opsmith_macros::dialect(open, aliases(ttnn_layout = "ttnn_layout"))]
pub mod ttnn {}
