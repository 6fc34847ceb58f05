//! Safe handles on MLIR. This is the one module of the crate with `unsafe` code.
//!
//! Debian's MLIR has no assertions, so a broken precondition is a crash. These rules keep safe
//! code from breaking one:
//!
//! - A handle exists only inside a closure, such as that of [`Module::edit`]. Its lifetime is
//!   invariant and unique to that call, so it can neither escape nor meet another module's handles.
//! - Handles only read. Every change goes through a [`Builder`], which needs `&mut Module`.
//! - Nothing is freed during the closure. An erased op moves aside until the end, and using it in
//!   a change gives an `Err`.
//! - Passes run between closures, and only on IR that verifies.
//!
//! A `SAFETY` comment that calls a handle *live* relies on these rules.

mod aliases;
mod assumptions;
mod attribute;
mod block;
mod builder;
mod change;
mod construct;
mod context;
mod crash;
mod create;
mod dense;
mod diagnostics;
mod dialect;
mod external;
mod facts;
mod ffi;
mod flow;
mod leftovers;
mod linalg;
mod location;
mod manager;
mod mapped;
pub(crate) mod matched;
mod melior;
mod module;
mod names;
mod number;
mod numbers;
mod op;
mod outlines;
mod parallel;
mod patterns;
mod print;
mod rule;
mod screen;
mod session;
mod sweep;
mod tokens;
mod transform;
mod types;
mod value;
mod verified;

pub use attribute::{AffineMap, Attribute};
pub use block::Block;
pub use builder::Builder;
pub use change::Mapping;
pub use context::{BorrowedContext, Context};
pub use crash::{exit_on_crash, survive_file_size_limit};
pub use create::{NewOp, OpName};
pub use dense::{Dense, rounded};
pub use diagnostics::{Diagnostic, Severity};
pub use dialect::{Control, Folded, Parametric};
pub(crate) use dialect::{
    DialectHooks, Effect, OpHooks, Output, ParameterHooks, Parser, Printer, Reported,
};
pub(crate) use external::ExternalPass;
pub use facts::{Backward, Fact, Flow, Lattice};
pub(crate) use flow::{SIGNATURE, check_arguments};
pub use leftovers::{Leftover, change_leftovers};
pub use location::Location;
pub use manager::{IrPrinting, Selection, stock_dialects};
pub(crate) use manager::{Manager, stock_passes};
pub use mapped::MappedPages;
pub use module::Module;
pub use number::Number;
pub use numbers::Quantization;
pub use op::Op;
pub(crate) use op::is_arithmetic;
pub use patterns::StockPattern;
pub use print::Style;
pub(crate) use session::Replacing;
pub(crate) use sweep::Visitor;
pub use types::{Strides, TypeRef};
pub use value::{Value, Values};
pub use verified::Verified;

/// The op that stands for a conversion of values that nothing has spelt out yet.
pub(crate) const CAST: &str = "builtin.unrealized_conversion_cast";
