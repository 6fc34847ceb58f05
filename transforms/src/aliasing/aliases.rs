//! Follows a memref through views, loops, branches and calls, to find what may be done with its memory.

use crate::aliasing::overlap::is_view;
use crate::stock::control::{callees_first, destinations};
use crate::stock::ops::{callee, function_of, is_defined_function};
use crate::stock::structured::{Generic, input_count};
use opsmith_builder::ir::Block;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::collections::BTreeSet;

/// How far an address is followed through arithmetic.
const LONGEST_COMPARISON: usize = 4;

/// What each function of a module may do with the memory that it is passed.
pub struct Aliases<'f> {
    /// What each function does with each argument.
    functions: FxHashMap<Cow<'f, str>, Vec<Fate>>,
    calls: FxHashMap<Cow<'f, str>, Vec<Op<'f>>>,
    /// The external functions that neither free nor keep what they are passed.
    borrowers: FxHashSet<String>,
}

/// What may happen to a piece of memory within one function.
#[derive(Clone, Default, PartialEq)]
struct Fate {
    written: bool,
    escapes: bool,
    /// The results of the function that may be it.
    returned: BTreeSet<usize>,
}

impl Fate {
    /// The results of a `call` of the function that may be the memory.
    fn results_of<'f>(&self, call: Op<'f>) -> impl Iterator<Item = Value<'f>> {
        self.returned
            .iter()
            .filter_map(move |&at| call.results().nth(at))
    }
}

/// What one op does with a memref that it takes.
#[derive(Default)]
pub(crate) struct Use<'f> {
    /// Whether it may write the memory.
    pub writes: bool,
    /// Whether it frees the memory, or takes it where this analysis does not follow.
    pub escapes: bool,
    /// The values that may then stand for the same memory.
    pub aliases: Vec<Value<'f>>,
}

impl<'f> Aliases<'f> {
    /// Analyses the functions in `module`.
    pub fn new(module: Block<'f>) -> Self {
        Self::with_borrowers(module, &FxHashSet::default())
    }

    /// As [`new`](Self::new), where the external functions `borrowers` neither free nor keep a memref.
    pub(crate) fn with_borrowers(module: Block<'f>, borrowers: &FxHashSet<String>) -> Self {
        let mut this = Self {
            functions: FxHashMap::default(),
            calls: FxHashMap::default(),
            borrowers: borrowers.clone(),
        };
        for call in module.ops().flat_map(Op::walk) {
            if let Some(name) = callee(call).filter(|_| call.name() == "func.call") {
                this.calls.entry(name).or_default().push(call);
            }
        }
        let (mut ordered, mut recursive) = callees_first(module);
        ordered.retain(is_defined_function);
        recursive.retain(is_defined_function);
        this.summarize(&ordered);
        for name in recursive.iter().filter_map(|function| function.symbol()) {
            this.functions.insert(name, Vec::new());
        }
        while this.summarize(&recursive) {}
        this
    }

    /// Returns whether it has learnt anything.
    fn summarize(&mut self, functions: &[Op<'f>]) -> bool {
        let mut has_changed = false;
        for function in functions {
            let arguments = function.body(0).into_iter().flat_map(Block::arguments);
            let fates: Vec<_> = arguments.map(|argument| self.fate(argument)).collect();
            let name = function.symbol().unwrap_or_default();
            has_changed |= self.functions.insert(name, fates.clone()) != Some(fates);
        }
        has_changed
    }

    /// Whether the function that takes `argument` may write it.
    pub fn may_write_argument(&self, argument: Value<'f>) -> bool {
        self.fate(argument).written
    }

    /// Whether anything may write `memref`, also once it is returned.
    pub fn may_write(&self, memref: Value<'f>) -> bool {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![memref]);
        while let Some(value) = pending.pop() {
            let fate = self.fate(value);
            if fate.written {
                return true;
            }
            let home = value.definition().and_then(function_of);
            let calls = home.and_then(|home| self.calls.get(&home.symbol()?));
            for call in calls.into_iter().flatten() {
                let results = fate.results_of(*call);
                pending.extend(results.filter(|&result| seen.insert(result)));
            }
        }
        false
    }

    fn fate(&self, memref: Value<'f>) -> Fate {
        let mut fate = Fate::default();
        let (mut seen, mut pending) = (FxHashSet::default(), vec![memref]);
        while let Some(value) = pending.pop() {
            if !value.type_ref().is_memref() || !seen.insert(value) {
                continue;
            }
            for (user, position) in value.uses() {
                let own = self.use_by(user, position);
                fate.written |= own.writes;
                fate.escapes |= own.escapes;
                if user.name() == "func.return" {
                    fate.returned.insert(position);
                }
                pending.extend(own.aliases);
            }
        }
        fate
    }

    /// An unranked result could be an argument again, and is not followed.
    fn borrows(&self, call: Op<'f>) -> bool {
        callee(call).is_some_and(|name| self.borrowers.contains(&*name))
            && !call.results().any(|result| result.type_ref().is_unranked())
    }

    /// Whether `view` is unranked, so that it is not followed, but only goes to calls that end its use.
    fn is_only_lent(&self, view: Value<'f>) -> bool {
        let borrows = |call: Op<'f>| {
            !call.results().any(|result| result.type_ref().is_memref()) && self.borrows(call)
        };
        view.type_ref().is_unranked() && view.all_users(borrows)
    }

    /// What `user` does with its operand at `position`.
    pub(crate) fn use_by(&self, user: Op<'f>, position: usize) -> Use<'f> {
        let access = |writes| Use {
            writes,
            ..Use::default()
        };
        let passing = |aliases| Use {
            aliases,
            ..Use::default()
        };
        let escape = |writes| Use {
            escapes: true,
            ..access(writes)
        };
        let first = user.results().next();
        match user.name() {
            "memref.load"
            | "memref.dim"
            | "affine.load"
            | "func.return"
            | "vector.load"
            | "vector.transfer_read"
            | "vector.maskedload"
            | "vector.gather" => access(false),
            "memref.copy" => access(position == 1),
            "memref.store" | "affine.store" if position == 1 => access(true),
            "vector.store" | "vector.transfer_write" | "vector.maskedstore" => access(true),
            "linalg.generic" => access(Some(position) >= input_count(user)),
            "memref.dealloc" => escape(false),
            "memref.extract_aligned_pointer_as_index"
                if first.is_some_and(|address| is_only_compared(address, LONGEST_COMPARISON)) =>
            {
                access(false)
            }
            "memref.cast" if let Some(view) = first.filter(|&view| self.is_only_lent(view)) => {
                Use {
                    aliases: vec![view],
                    ..access(true)
                }
            }
            _ if is_view(user) || may_be_operand(user) => {
                match first.filter(|view| view.type_ref().is_memref()) {
                    Some(view) => passing(vec![view]),
                    None => escape(true),
                }
            }
            "func.call"
                if let Some(all) = callee(user).and_then(|name| self.functions.get(&name)) =>
            {
                let fate = all.get(position).cloned().unwrap_or_default();

                Use {
                    writes: fate.written,
                    escapes: fate.escapes,
                    aliases: fate.results_of(user).collect(),
                }
            }
            "func.call" if self.borrows(user) => {
                let memrefs = user.results().filter(|new| new.type_ref().is_memref());
                Use {
                    writes: true,
                    ..passing(memrefs.collect())
                }
            }
            _ if let Some(named) = Generic::read(user) => access(position >= named.inputs.len()),
            _ => destinations(user, position).map_or_else(|| escape(true), passing),
        }
    }
}

fn may_be_operand(op: Op) -> bool {
    op.scalar() == Some(ScalarOp::Select)
        || matches!(
            op.name(),
            "memref.reshape" | "memref.extract_strided_metadata"
        )
}

/// Whether nothing can reach memory through `address`.
fn is_only_compared(address: Value, steps: usize) -> bool {
    address.is_unused()
        || address.all_users(|user| match user.scalar() {
            Some(ScalarOp::CmpI) => true,
            Some(ScalarOp::AddI) if steps > 0 => {
                user.results().all(|sum| is_only_compared(sum, steps - 1))
            }
            _ => false,
        })
}
