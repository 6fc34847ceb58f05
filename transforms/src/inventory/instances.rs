//! Tells the ops that count from those that only hold, end or are part of others.

use super::counts::TTIR;
use opsmith_builder::Op;
use opsmith_builder::ir::Block;

/// The ops inside `root` that count, in order.
pub fn find(root: Op<'_>) -> Vec<Op<'_>> {
    let (mut found, mut pending) = (Vec::new(), vec![root]);
    while let Some(op) = pending.pop() {
        if ends_block(op) {
            continue;
        }
        let (is_structure, is_control) = (is_structure(op), is_control(op));
        if !is_structure {
            found.push(op);
        }
        if is_structure || is_control {
            let first = pending.len();
            pending.extend(op.blocks().flat_map(Block::ops));
            pending[first..].reverse();
        }
    }
    let is_ttir = |op: &Op| op.name().starts_with(TTIR);
    if found.iter().any(is_ttir) {
        found.retain(is_ttir);
    }
    found
}

/// Whether `op`, which counts, also forms a configuration.
pub fn is_configuration(op: Op) -> bool {
    if !is_constant(op) {
        return !is_control(op);
    }
    let mut uses = op.results().flat_map(|result| result.uses());
    uses.any(|(user, _)| user.name().ends_with(".return"))
}

/// MLIR has a trait for this, which the ops of unregistered dialects lack.
pub fn is_constant(op: Op) -> bool {
    let is_named = |name: &str| {
        name == "ttir.full"
            || name
                .split('.')
                .skip(1)
                .any(|part| part.starts_with("const"))
    };
    op.operand_count() == 0
        && op.results().len() == 1
        && op.region_count() == 0
        && is_named(op.name())
}

fn ends_block(op: Op) -> bool {
    let is_named = || op.name().ends_with("return") || op.name().ends_with("yield");
    op.is_terminator() || op.next().is_none() && (is_named() || op.successors().next().is_some())
}

/// Modules, functions, globals and calls.
fn is_structure(op: Op) -> bool {
    let has_no_values = op.operand_count() == 0 && op.results().len() == 0;
    op.name().starts_with("func.")
        || has_no_values && (op.symbol().is_some() || op.region_count() > 0 && !is_loop(op))
}

fn is_loop(op: Op) -> bool {
    op.name().starts_with("scf.") || op.name().starts_with("affine.")
}

/// Whether its regions are a program, and not the formula of one element.
fn is_control(op: Op) -> bool {
    let gives_array = |inner: Op| {
        let mut types = inner.results().map(|result| result.type_ref());
        types.any(|of| !of.is_vector() && !of.shape().is_empty())
    };
    let mut inner = op.blocks().flat_map(Block::ops);
    op.region_count() > 0 && (is_loop(op) || inner.any(gives_array))
}
