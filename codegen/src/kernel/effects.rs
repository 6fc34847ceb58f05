//! What memory an op reads and writes, which decides whether a generic may move past it.

use super::dot::is_on_words;
use crate::abi::frame::DISTINCT;
use crate::abi::memory::is_allocation;
use crate::abi::services::Service;
use opsmith_builder::{Op, Value};
use opsmith_transforms::aliasing::overlap::root;
use opsmith_transforms::stock::structured::input_count;

#[derive(Clone, Default)]
pub struct Effects<'f> {
    reads: Vec<Value<'f>>,
    writes: Vec<Value<'f>>,
}

/// Whether `memref` is new memory that no other value can stand for.
fn has_no_alias(memref: Value) -> bool {
    let accessors = ["linalg.generic", "memref.dim", "memref.dealloc"];
    let only_accesses = |(user, _): (Op, usize)| accessors.contains(&user.name());
    memref.definition().is_some_and(is_allocation) && memref.uses().into_iter().all(only_accesses)
}

/// The op that makes the memory of `view`, if that is apart from all other memory.
fn origin(view: Value<'_>) -> Option<Op<'_>> {
    let op = root(view).definition()?;
    let makers = ["memref.alloc", "memref.alloca", "memref.get_global"];
    (makers.contains(&op.name()) || op.attribute(DISTINCT).is_some()).then_some(op)
}

pub fn may_overlap<'f>(left: Value<'f>, right: Value<'f>) -> bool {
    let (Some(ours), Some(theirs)) = (origin(left), origin(right)) else {
        return left == right || !has_no_alias(left) && !has_no_alias(right);
    };
    let global = ours.attribute("name");
    ours == theirs || global.is_some() && global == theirs.attribute("name")
}

fn memrefs<'f>(values: &[Value<'f>]) -> Vec<Value<'f>> {
    let memrefs = values.iter().filter(|value| value.type_ref().is_memref());
    memrefs.copied().collect()
}

impl<'f> Effects<'f> {
    /// `None` if they are not known. To free memory counts as writing it.
    pub fn of(op: Op<'f>) -> Option<Self> {
        let (mut effects, operands) = (Self::default(), op.operands());
        match op.name() {
            "linalg.generic" => {
                let (inputs, outputs) = operands.split_at(input_count(op)?);
                (effects.reads, effects.writes) = (memrefs(inputs), memrefs(outputs));
            }
            "memref.load" => effects.reads = memrefs(&operands),
            "memref.store" | "memref.dealloc" => effects.writes = memrefs(&operands),
            "memref.alloc" | "memref.alloca" | "cf.assert" | "scf.if" | "scf.for" => {}
            _ if op.is_effect_free() || is_on_words(op) || Service::Result.is_called_by(op) => {}
            _ => return None,
        }
        for inner in op.blocks().flat_map(|block| block.ops()) {
            if !inner.is_terminator() {
                effects.add(&Self::of(inner)?);
            }
        }
        Some(effects)
    }

    pub fn reading(value: Value<'f>) -> Self {
        Self {
            reads: memrefs(&[value]),
            writes: Vec::new(),
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.reads.extend(&other.reads);
        self.writes.extend(&other.writes);
    }

    pub fn may_write(&self, memref: Value<'f>) -> bool {
        self.writes
            .iter()
            .any(|&written| may_overlap(written, memref))
    }

    pub fn may_touch(&self, memref: Value<'f>) -> bool {
        self.may_write(memref) || self.reads.iter().any(|&read| may_overlap(read, memref))
    }

    /// Whether the order of the two matters.
    pub fn conflicts(&self, other: &Self) -> bool {
        self.writes.iter().any(|&written| other.may_touch(written))
            || self.reads.iter().any(|&read| other.may_write(read))
    }
}
