//! Finds the ops on memrefs whose result may depend on the order of their loops.

use crate::ops::callee;
use crate::structured::{Access, Generic};
use opsmith_builder::{Op, Value};

/// How many callers deep an argument is followed.
const MOST_CALLERS: usize = 4;

/// Whether one round of `generic` may touch what another writes, other than to reduce into it.
/// Two arguments of a function are apart unless one of `calls` says otherwise.
pub fn may_overlap<'f>(generic: &Generic<'f>, calls: &[Op<'f>]) -> bool {
    let gathered = generic.scalar_ops().flat_map(Op::walk);
    let gathered = gathered.filter(|op| op.name() != "memref.dim");
    let gathered: Vec<_> = gathered.flat_map(Op::operands).collect();
    let is_shared = |output: &Access<'f>| {
        let is_one_to_one = (0..generic.reduces.len()).all(|index| output.has_loop(index));
        let others = generic
            .accesses()
            .filter(|&other| !std::ptr::eq(other, output));
        let others = others.filter(|&other| !(is_one_to_one && other == output));
        let mut others = others
            .map(|other| other.value)
            .chain(gathered.iter().copied());
        others.any(|other| !are_apart([output.value, other], calls, MOST_CALLERS))
    };
    generic.outputs.iter().any(is_shared)
}

/// Where the memory of a memref comes from.
#[derive(PartialEq)]
enum Origin<'f> {
    Allocation(Op<'f>),
    Global(String),
    Argument(Op<'f>, usize),
}

fn origin(memref: Value<'_>) -> Option<Origin<'_>> {
    let Some(op) = memref.definition() else {
        let (block, function) = (memref.block()?, memref.block()?.parent()?);
        let is_entry = function.name() == "func.func" && function.body(0) == Some(block);
        return is_entry.then(|| Origin::Argument(function, memref.position()));
    };
    match op.name().strip_prefix("memref.")? {
        "alloc" | "alloca" => Some(Origin::Allocation(op)),
        "get_global" => Some(Origin::Global(op.attribute("name")?.to_string())),
        _ => origin(
            op.operand(0)
                .filter(|source| source.type_ref().is_memref())?,
        ),
    }
}

fn are_apart<'f>(pair: [Value<'f>; 2], calls: &[Op<'f>], depth: usize) -> bool {
    if !pair.iter().all(|value| value.type_ref().is_memref()) {
        return true;
    }
    match pair.map(origin) {
        [
            Some(Origin::Argument(function, left)),
            Some(Origin::Argument(_, right)),
        ] if left != right => {
            let mut own = calls
                .iter()
                .filter(|&&call| callee(call) == function.symbol());
            own.all(|call| {
                let passed = call.operand(left).zip(call.operand(right));
                depth > 0 && passed.is_some_and(|pair| are_apart(pair.into(), calls, depth - 1))
            })
        }
        [Some(left), Some(right)] => left != right,
        _ => false,
    }
}
