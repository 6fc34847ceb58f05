//! Which attributes of an op are understood, beyond those that it declares.

use crate::build::element;
use crate::{adamw, conv2d, elementwise, max_pool2d_with_indices, pooling, sdpa_bw, sdpa_fw};
use opsmith_builder::Op;
use opsmith_builder::ir::Attribute;

/// The attribute that tells the true shape of an image which is stored as one row.
pub const FLATTENED: &str = "flattened_compat_info";

/// Whether an attribute has no bearing on the values that `op` gives.
pub fn is_remark<'f>(op: Op<'f>, name: &str, value: Attribute<'f>) -> bool {
    match name {
        "operandSegmentSizes" | "decomposed" => true,
        "channel_last" => value.as_integer().is_some_and(|flag| flag != 0),
        "dtype" => op
            .results()
            .all(|result| value.as_type() == Some(element(result))),
        FLATTENED => op.is::<elementwise>(),
        // In MLIR, a name with the prefix of a dialect is that dialect's note about the op.
        _ => name.contains('.'),
    }
}

/// Whether it is one that front ends add. Upstream does not declare these, so they keep their place in `{..}`.
fn is_extension(op: Op, name: &str) -> bool {
    match (op.name(), name) {
        ("ttir.gelu", "approximate") | ("ttir.selu", "scale" | "alpha") => true,
        (_, FLATTENED) => op.is::<pooling>() || op.is::<conv2d>(),
        // These declare none, and their rules copy all.
        _ => {
            op.is::<adamw>()
                || op.is::<sdpa_fw>()
                || op.is::<sdpa_bw>()
                || op.is::<max_pool2d_with_indices>()
        }
    }
}

/// Whether `op` has an attribute whose meaning is not known.
pub fn has_unknown(op: Op) -> bool {
    let description = op.description();
    op.attributes().into_iter().any(|(name, value)| {
        description.is_none_or(|declared| !declared.has_attribute(name))
            && !is_remark(op, name, value)
            && !is_extension(op, name)
    })
}
