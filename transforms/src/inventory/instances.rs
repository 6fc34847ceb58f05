//! Tells the ops that count from those that only hold, end or are part of others.

use opsmith_builder::ir::Block;
use opsmith_builder::{Op, Value};

/// The dialect that an inventory is about. The default is about all ops alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Focus {
    /// What the names of its ops start with, the dot included. In a module that has such ops only
    /// those count, and reports leave the prefix out.
    pub prefix: &'static str,
    /// Its constant ops, other than those that have a name such as `constant` or `const`.
    pub constants: &'static [&'static str],
}

impl Focus {
    /// MLIR has a trait for this, which the ops of unregistered dialects lack.
    pub(super) fn is_constant(self, op: Op) -> bool {
        let mut parts = op.name().split('.').skip(1);
        op.operand_count() == 0
            && op.results().len() == 1
            && op.region_count() == 0
            && (self.constants.contains(&op.name()) || parts.any(|part| part.starts_with("const")))
    }

    /// The constant op that gives `value`.
    pub(super) fn constant(self, value: Value<'_>) -> Option<Op<'_>> {
        value.definition().filter(|&op| self.is_constant(op))
    }
}

/// The ops inside `root` that count, in order.
pub fn find(root: Op<'_>, focus: Focus) -> Vec<Op<'_>> {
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
    let is_in_focus = |op: &Op| op.name().starts_with(focus.prefix);
    if found.iter().any(is_in_focus) {
        found.retain(is_in_focus);
    }
    found
}

/// Whether `op`, which counts, also forms a configuration.
pub fn is_configuration(op: Op, focus: Focus) -> bool {
    if !focus.is_constant(op) {
        return !is_control(op);
    }
    let mut uses = op.results().flat_map(|result| result.uses());
    uses.any(|(user, _)| user.name().ends_with(".return"))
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
