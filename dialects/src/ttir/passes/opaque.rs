//! The ops that no rule may rewrite or look through, since they do more than their patterns say.

use crate::ttir::attributes::has_unknown;
use crate::ttir::build::element;
use crate::ttir::caches::{is_update, is_written, is_written_after};
use crate::ttir::literal;
use opsmith_builder::{Op, Value};

/// Every set of TTIR's rules spares these.
pub fn is_opaque(op: Op) -> bool {
    op.name().starts_with("ttir.") && (has_unknown(op) || also_converts(op) || depends_on_order(op))
}

/// Whether `op` is one that moves elements, and gives them another type on the way.
pub fn also_converts(op: Op) -> bool {
    let moved = match &op.name()["ttir.".len()..] {
        "embedding" => op.operand(1).into_iter().collect(),
        "reshape"
        | "permute"
        | "transpose"
        | "rearrange"
        | "squeeze"
        | "unsqueeze"
        | "broadcast"
        | "repeat"
        | "repeat_interleave"
        | "concat"
        | "slice_static"
        | "index"
        | "index_select"
        | "pad"
        | "reverse"
        | "max_pool2d"
        | "avg_pool2d"
        | "split_query_key_value_and_split_heads" => op.operands(),
        _ => return false,
    };
    let differs = |result| moved.iter().any(|&x| element(x) != element(result));
    op.results().any(differs)
}

/// Whether `op` makes a cache, or reads one that does not stay as a rule would assume.
fn depends_on_order(op: Op) -> bool {
    let was_constant = |x: Value| is_written(x) && x.fields::<literal>().is_some();
    let mut read = op.operands().into_iter().skip(is_update(op).into());
    op.results().any(is_written) || read.any(|x| is_written_after(x, op) || was_constant(x))
}
