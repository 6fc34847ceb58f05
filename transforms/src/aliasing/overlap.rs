//! Which memrefs may share elements, as far as the IR shows.

use crate::stock::ops::{callee, is_outside};
use crate::stock::slices::{Amount, Slice};
use crate::stock::structured::{Access, Generic};
use crate::stock::symbols::Symbols;
use opsmith_builder::{Op, Value};
use std::iter::successors;

/// How many callers deep an argument is followed.
const MOST_CALLERS: usize = 4;

/// Whether the result of `op` lies in the buffer of its first operand.
pub fn is_view(op: Op) -> bool {
    matches!(
        op.name(),
        "memref.subview"
            | "memref.reinterpret_cast"
            | "memref.cast"
            | "memref.view"
            | "memref.expand_shape"
            | "memref.collapse_shape"
    ) || op.name() == "builtin.unrealized_conversion_cast"
        && op.operand(0).is_some_and(|it| it.type_ref().is_memref())
}

/// The memref that `view` is a view of.
pub fn root<'f>(view: Value<'f>) -> Value<'f> {
    let source = |view: &Value<'f>| view.definition().filter(|&op| is_view(op))?.operand(0);
    successors(Some(view), source).last().unwrap_or(view)
}

/// Where the memory of a memref comes from.
#[derive(PartialEq)]
pub enum Origin<'f> {
    /// A `memref.alloc` or a `memref.alloca`.
    Allocation(Op<'f>),
    /// A global, by its symbol.
    Global(String),
    /// A function, and the position of one of its arguments.
    Argument(Op<'f>, usize),
}

/// Where the memory of `memref` comes from, if following its views shows that.
pub fn origin(memref: Value<'_>) -> Option<Origin<'_>> {
    let memref = root(memref);
    let Some(op) = memref.definition() else {
        let (block, function) = (memref.block()?, memref.block()?.parent()?);
        let is_entry = function.name() == "func.func" && function.body(0) == Some(block);
        return is_entry.then(|| Origin::Argument(function, memref.position()));
    };
    match op.name() {
        "memref.alloc" | "memref.alloca" => Some(Origin::Allocation(op)),
        "memref.get_global" => Some(Origin::Global(op.attribute("name")?.to_string())),
        _ => None,
    }
}

/// The memrefs through which one round of `generic` could touch what another writes to `output`,
/// other than to reduce into it.
pub fn rivals<'f>(generic: &Generic<'f>, output: usize) -> Vec<Value<'f>> {
    let written = &generic.outputs[output];
    let is_one_to_one = (0..generic.reduces.len()).all(|index| written.has_loop(index));
    let is_rival = |other: &&Access<'f>| {
        !(std::ptr::eq(*other, written) || is_one_to_one && *other == written)
    };
    let inside = generic.scalar_ops().flat_map(Op::walk);
    let used = inside
        .filter(|op| op.name() != "memref.dim")
        .flat_map(Op::operands);
    let captured = used.filter(|&value| is_outside(value, generic.op));
    let operands = generic.accesses().filter(is_rival).map(|other| other.value);
    let are_memrefs =
        |other: &Value| other.type_ref().is_memref() && written.value.type_ref().is_memref();
    operands.chain(captured).filter(are_memrefs).collect()
}

/// Each output with each of its [`rivals`] that may overlap it. Two arguments of a function are apart
/// unless one of `calls` says otherwise, or the calls are not known.
pub fn doubtful_pairs<'f>(generic: &Generic<'f>, calls: Option<&[Op<'f>]>) -> Vec<[Value<'f>; 2]> {
    let mut pairs = Vec::new();
    for (position, output) in generic.outputs.iter().enumerate() {
        let others = rivals(generic, position).into_iter();
        pairs.extend(others.map(|other| [output.value, other]));
    }
    pairs.retain(|&pair| !are_apart(pair, calls, MOST_CALLERS));
    pairs
}

/// Whether two memrefs may overlap, in a module that has these `calls`.
pub fn may_share_elements<'f>(pair: [Value<'f>; 2], calls: &[Op<'f>]) -> bool {
    !are_apart(pair, Some(calls), MOST_CALLERS)
}

fn are_apart<'f>(pair: [Value<'f>; 2], calls: Option<&[Op<'f>]>, depth: usize) -> bool {
    let [Some(left), Some(right)] = pair.map(origin) else {
        return are_disjoint_slices(pair[0], pair[1]);
    };
    let function = match (&left, &right) {
        _ if left == right => return are_disjoint_slices(pair[0], pair[1]),
        (Origin::Allocation(_), _) | (_, Origin::Allocation(_)) => return true,
        (Origin::Argument(function, _), _) | (_, Origin::Argument(function, _)) => {
            function.symbol()
        }
        _ => return true,
    };
    let Some(known) = calls else {
        return false;
    };
    let mut own_calls = known.iter().filter(|&&call| callee(call) == function);
    own_calls.all(|call| {
        let passed = |origin: &Origin, own| match *origin {
            Origin::Argument(_, position) => call.operand(position),
            _ => Some(own),
        };
        let passed = passed(&left, pair[0]).zip(passed(&right, pair[1]));
        depth > 0 && passed.is_some_and(|pair| are_apart(pair.into(), calls, depth - 1))
    })
}

/// Whether they are slices of one memref, and one ends before the other starts in some dimension.
pub fn are_disjoint_slices<'f>(left: Value<'f>, right: Value<'f>) -> bool {
    let mut symbols = Symbols::default();
    gaps(left, right).into_iter().any(|gap| {
        let [first, size, next] = gap.map(|amount| symbols.amount(amount));
        (first + size).is_at_most(&next)
    })
}

/// Where two slices of one memref could be apart: the offset and size of one, and the offset of the other.
pub fn gaps<'f>(left: Value<'f>, right: Value<'f>) -> Vec<[Amount<'f>; 3]> {
    let slice = |view: Value<'f>| Slice::read(view.definition()?);
    let pair = slice(left).zip(slice(right));
    let Some((left, right)) =
        pair.filter(|(left, right)| left.whole == right.whole && !may_repeat(left.whole))
    else {
        return Vec::new();
    };
    let is_dense = |&axis: &usize| [left.steps[axis], right.steps[axis]] == [Amount::Static(1); 2];
    let both_ways = |axis: usize| {
        [(&left, &right), (&right, &left)]
            .map(|(first, next)| [first.offsets[axis], first.sizes[axis], next.offsets[axis]])
    };
    let dense = (0..left.sizes.len()).filter(is_dense);
    dense.flat_map(both_ways).collect()
}

/// Whether `memref` may be a view with a step of zero, whose elements are then not all its own.
pub fn may_repeat(memref: Value) -> bool {
    let may_be_zero = |step: &Option<i64>| step.is_none_or(|step| step == 0);
    let of = memref.type_ref();
    let steps = of.strides().map_or(Vec::new(), |layout| layout.steps);
    if of.is_row_major() || !steps.iter().any(may_be_zero) {
        return false;
    }
    match memref.definition() {
        Some(op) => {
            Slice::read(op).is_none_or(|slice| slice.may_repeat() || may_repeat(slice.whole))
        }
        // No caller can lend such a view to be written.
        None => {
            !matches!(origin(memref), Some(Origin::Argument(function, _)) if function.is_public_function())
        }
    }
}
