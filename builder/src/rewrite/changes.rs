//! A module that verified before a rule set ran can have become invalid only through what the rules did.
//!
//! The driver notes how deeply it has changed each function. Afterwards only that much is checked. This
//! check never reports an error itself: where it fails or is in doubt, MLIR verifies the whole module.

use crate::ir::{Attribute, Block, Module, Op, Value, is_arithmetic};
use rustc_hash::FxHashMap;

/// What has happened inside a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Depth {
    /// Ops have been removed, or replaced by verified arithmetic of the same types. Other ops may
    /// have got new operands, whose definitions their verifiers can read.
    Arithmetic,
    /// Anything.
    Any,
}

/// What a run of the driver has changed.
#[derive(Debug, Default)]
pub struct Changes {
    /// By the address of the function. None is erased unless `is_unbounded`.
    functions: FxHashMap<usize, Depth>,
    /// Whether something outside every `func.func` has changed.
    is_unbounded: bool,
}

/// The dialects whose ops refer to a symbol only through an attribute that is a symbol reference,
/// and are checked by no op outside their function otherwise.
const LOCAL_DIALECTS: [&str; 14] = [
    "affine",
    "arith",
    "bufferization",
    "cf",
    "complex",
    "func",
    "index",
    "linalg",
    "math",
    "memref",
    "scf",
    "tensor",
    "tosa",
    "vector",
];

impl Changes {
    /// `added` are about to replace `root`. `keeps_types` if no other op goes, and no user sees a new type.
    pub(super) fn note_rewrite(&mut self, root: Op, added: &[Op], keeps_types: bool) {
        // The attributes of other dialects have verifiers that a new op has not been through.
        let is_plain = |op: &Op| is_arithmetic(op.name()) && op.discardable_attributes().is_empty();
        // Any last op may be a terminator, since MLIR takes an unknown one for such.
        let is_shallow = keeps_types
            && root.region_count() == 0
            && root.next().is_some()
            && added.iter().all(is_plain);
        self.note(
            root,
            if is_shallow {
                Depth::Arithmetic
            } else {
                Depth::Any
            },
        );
    }

    /// `op` is about to be removed as unused, or is a constant that is about to be merged or moved.
    pub(super) fn note_tidying(&mut self, op: Op) {
        self.note(op, Depth::Arithmetic);
    }

    /// Something has happened that is not confined to one function.
    pub(super) fn note_unbounded(&mut self) {
        self.is_unbounded = true;
    }

    fn note(&mut self, op: Op, depth: Depth) {
        let mut holders = op.ancestors().skip(1);
        match holders.find(|holder| holder.name() == "func.func") {
            Some(function) => self.deepen(function.address(), depth),
            None => self.is_unbounded = true,
        }
    }

    fn deepen(&mut self, function: usize, depth: Depth) {
        let known = self.functions.entry(function).or_insert(depth);
        *known = depth.max(*known);
    }

    /// Adds the changes of another run on the same module.
    pub fn merge(&mut self, other: Self) {
        self.is_unbounded |= other.is_unbounded;
        for (function, depth) in other.functions {
            self.deepen(function, depth);
        }
    }

    /// Whether `module`, which verified before these changes, is sure to verify now.
    pub fn keep_valid(&self, module: &Module) -> bool {
        if self.is_unbounded {
            return false;
        }
        self.functions.is_empty()
            || module.read(|body| {
                let mut seen = 0;
                // A function that is not found stands in an op that may check it in ways of its own.
                body.ops().all(|op| self.holds_valid(op, &mut seen)) && seen == self.functions.len()
            })
    }

    /// `op` is held only by modules. `seen` counts the changed functions.
    fn holds_valid(&self, op: Op, seen: &mut usize) -> bool {
        if op.name() == "builtin.module" {
            let mut inner = op.blocks().flat_map(Block::ops);
            return inner.all(|inner| self.holds_valid(inner, seen));
        }
        let Some(depth) = self.functions.get(&op.address()) else {
            let curious = op.walk().into_iter().filter(|&op| has_own_verifier(op));
            return op.all_verify_alone(curious);
        };
        *seen += 1;
        let mut readers = Vec::new();
        match depth {
            Depth::Arithmetic if is_in_order(op, &mut readers) => op.all_verify_alone(readers),
            Depth::Arithmetic => op.verify().is_ok(),
            Depth::Any => op.walk().into_iter().all(is_local) && op.verify().is_ok(),
        }
    }
}

/// A `verify` function in Rust can read any part of the module.
fn has_own_verifier(op: Op) -> bool {
    op.description().is_some_and(|description| {
        let mut classes = description.classes.iter();
        description.verify.is_some() || classes.any(|class| class.verify.is_some())
    })
}

/// Whether verifying the function of `op` checks all that there is to check of it.
fn is_local(op: Op) -> bool {
    let dialect = op.name().split('.').next().unwrap_or_default();
    let is_known = LOCAL_DIALECTS.contains(&dialect) || op.description().is_some();
    let mut attributes = op.attributes().into_iter();
    is_known && !attributes.any(|(_, value)| holds_symbol(value))
}

fn holds_symbol(attribute: Attribute) -> bool {
    let entries = attribute.entries().into_iter().map(|(_, value)| value);
    let mut parts = attribute.as_list().into_iter().flatten().chain(entries);
    attribute.is_symbol() || parts.any(holds_symbol)
}

/// Whether each region in `holder` has one block, and each operand plainly comes before its use.
/// `readers` gets the ops whose verifiers may read more than their own types, each after those inside it.
fn is_in_order<'f>(holder: Op<'f>, readers: &mut Vec<Op<'f>>) -> bool {
    for block in holder.blocks() {
        if block.next().is_some() {
            return false;
        }
        let (mut previous, mut next) = (None, block.first());
        while let Some(op) = next {
            for position in 0..op.operand_count() {
                let Some(operand) = op.operand(position) else {
                    return false;
                };
                let is_adjacent = previous.is_some() && operand.definition() == previous;
                if !is_adjacent && !is_in_scope(operand, op) {
                    return false;
                }
            }
            if !is_arithmetic(op.name()) {
                if !is_in_order(op, readers) {
                    return false;
                }
                readers.push(op);
            }
            (previous, next) = (next, op.next());
        }
    }
    true
}

/// Whether `value` is defined before `user`, in its block or in one around it that it can see.
fn is_in_scope<'f>(value: Value<'f>, mut user: Op<'f>) -> bool {
    let home = value.block();
    while user.block() != home {
        match user.parent() {
            Some(holder) if !holder.is_isolated() => user = holder,
            _ => return false,
        }
    }
    value.definition().is_none_or(|op| op.is_before(user))
}
