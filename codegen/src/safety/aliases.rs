//! Follows a memref through its views and calls, to find what may be done with its memory.

use crate::ops::{callee, function_of};
use crate::structured::input_count;
use opsmith_builder::ir::Block;
use opsmith_builder::{Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;

pub struct Aliases<'f> {
    bodies: FxHashMap<Cow<'f, str>, Block<'f>>,
}

/// Everything that may touch one piece of memory.
#[derive(Default)]
pub struct Uses<'f> {
    /// The ops that use it or a view of it, those inside callees too.
    pub users: Vec<Op<'f>>,
    pub written: bool,
    /// Whether it goes where this analysis does not follow, or leaves the function that made it.
    pub escapes: bool,
}

impl<'f> Aliases<'f> {
    pub fn new(module: Block<'f>) -> Self {
        Self {
            bodies: module
                .ops()
                .filter(|op| op.name() == "func.func")
                .filter_map(|op| Some((op.symbol()?, op.body(0)?)))
                .collect(),
        }
    }

    pub fn may_write(&self, memref: Value<'f>) -> bool {
        self.uses(memref).written
    }

    pub fn uses(&self, memref: Value<'f>) -> Uses<'f> {
        let home = memref.block().and_then(Block::parent).and_then(function_of);
        let (mut uses, mut seen, mut pending) =
            (Uses::default(), FxHashSet::default(), vec![memref]);
        while let Some(value) = pending.pop() {
            if !value.type_ref().is_memref() || !seen.insert(value) {
                continue;
            }
            for (user, position) in value.uses() {
                uses.users.push(user);
                match user.name() {
                    "memref.load" | "memref.dim" => {}
                    "memref.copy" => uses.written |= position == 1,
                    "memref.store" if position == 1 => uses.written = true,
                    "linalg.generic" => uses.written |= Some(position) >= input_count(user),
                    "memref.subview"
                    | "memref.cast"
                    | "memref.expand_shape"
                    | "memref.collapse_shape"
                    | "memref.reshape"
                    | "arith.select"
                        if user.results().all(|result| result.type_ref().is_memref()) =>
                    {
                        pending.extend(user.results())
                    }
                    "func.call"
                        if let Some(body) =
                            callee(user).and_then(|name| self.bodies.get(&name)) =>
                    {
                        pending.extend(
                            body.arguments()
                                .nth(position)
                                .into_iter()
                                .chain(user.results()),
                        );
                    }
                    "func.return" if function_of(user) != home => {}
                    // A caller may write what it is given. An entry only copies it out.
                    "func.return" => {
                        uses.escapes = true;
                        uses.written |= memref.definition().is_some() && self.is_called(home);
                    }
                    _ => (uses.written, uses.escapes) = (true, true),
                }
            }
        }
        uses
    }

    fn is_called(&self, function: Option<Op<'f>>) -> bool {
        let (name, module) = (function.and_then(Op::symbol), function.and_then(Op::parent));
        module
            .into_iter()
            .flat_map(Op::walk)
            .any(|op| op.name() == "func.call" && callee(op) == name)
    }
}
