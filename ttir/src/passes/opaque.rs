//! The ops that no rule may rewrite or look through, since they do more than their patterns say.

use crate::attributes::has_unknown;
use crate::build::element;
use crate::caches::depends_on_order;
use opsmith_builder::Op;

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
