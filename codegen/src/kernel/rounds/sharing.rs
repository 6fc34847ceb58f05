//! Finds pieces of a loop of which none reads or writes what another writes.

use super::ROLLING;
use crate::abi::memory::{fits_stack, is_allocation};
use crate::kernel::cost::{Registers, Schedule};
use crate::kernel::effects::{Effects, may_overlap};
use crate::kernel::member::Member;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::aliasing::overlap::may_repeat;
use opsmith_transforms::stock::control::counts_rounds;
use opsmith_transforms::stock::ops::is_outside;
use opsmith_transforms::stock::slices::{Amount, Slice};
use opsmith_transforms::stock::structured::Generic;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// With fewer rounds, the threads do better to share each generic, unless a round has a scalar loop.
const FEWEST_ROUNDS: i128 = 8;

/// The width of a strip. One that cuts rows is wider, since memory is read fastest in long runs.
const WIDTH: usize = 64;
const WIDTH_ALONG_ROWS: usize = 256;

/// Each access is compared with all that are written.
const MOST_ACCESSES: usize = 512;

pub enum Sharing<'f> {
    /// Each round is a piece.
    Rounds,
    /// A piece runs every round, on a strip of each memref that is written.
    Strips(Strips<'f>),
}

pub struct Strips<'f> {
    /// The dimension that is cut of each memref that is written.
    pub axes: Vec<(Value<'f>, usize)>,
    /// For each generic, the dimension that is cut of its first output.
    pub outputs: FxHashMap<Op<'f>, usize>,
    pub width: usize,
}

/// Where an access lies along one dimension.
#[derive(Clone, Copy, PartialEq)]
enum Extent<'f> {
    /// At this position alone.
    At(Value<'f>),
    /// At the index of this loop of a generic.
    Along(usize),
    Anywhere,
}

struct Access<'f> {
    op: Op<'f>,
    /// The memref itself, or that of which the loop takes it as a slice.
    whole: Value<'f>,
    extents: Vec<Extent<'f>>,
    is_written: bool,
}

impl<'f> Access<'f> {
    fn new(op: Op<'f>, memref: Value<'f>, own: Vec<Extent<'f>>, is_written: bool) -> Self {
        let Some(slice) = memref.definition().and_then(Slice::read) else {
            return Self {
                op,
                whole: memref,
                extents: own,
                is_written,
            };
        };
        let mut extents = vec![Extent::Anywhere; slice.sizes.len()];
        for (axis, extent) in slice.kept_axes(memref).into_iter().zip(own) {
            if (slice.offsets[axis].known(), slice.steps[axis].known()) == (Some(0), Some(1)) {
                extents[axis] = extent;
            }
        }
        for (axis, extent) in extents.iter_mut().enumerate() {
            if let (Amount::Dynamic(offset), Amount::Static(1)) =
                (slice.offsets[axis], slice.sizes[axis])
            {
                *extent = Extent::At(offset);
            }
        }
        Self {
            op,
            whole: slice.whole,
            extents,
            is_written,
        }
    }

    /// `None` if they cannot be told.
    fn all_of(op: Op<'f>) -> Option<Vec<Self>> {
        let point = |memref: usize| {
            let operands = op.operands();
            let own = operands[memref + 1..].iter().copied().map(Extent::At);
            Some(vec![Self::new(
                op,
                operands[memref],
                own.collect(),
                memref == 1,
            )])
        };
        match op.name() {
            "memref.load" => return point(0),
            "memref.store" => return point(1),
            "linalg.generic" => {}
            _ => return Some(Vec::new()),
        }
        let (generic, mut accesses) = (Generic::read(op)?, Vec::new());
        for (position, access) in generic.accesses().enumerate() {
            let loops = access
                .subscripts
                .iter()
                .map(|subscript| subscript.as_index());
            let own = loops.map(|index| index.map_or(Extent::Anywhere, Extent::Along));
            if access.value.type_ref().is_memref() {
                let is_written = position >= generic.inputs.len();
                accesses.push(Self::new(op, access.value, own.collect(), is_written));
            }
        }
        Some(accesses)
    }
}

impl<'f> Sharing<'f> {
    pub fn of(builder: &Builder<'f>, op: Op<'f>, registers: Registers) -> Result<Option<Self>> {
        if op.attribute(ROLLING).is_some() {
            return Ok(Some(Self::Rounds));
        }
        let Some(accesses) = contested(op) else {
            return Ok(None);
        };
        for generic in op.walk().into_iter().filter_map(Generic::read) {
            // Plain loops may need memory for a long sum, and a contraction needs it for packing.
            let member = Member::read(&builder.at(generic.op), &generic)?;
            if generic.op.attribute(IN_ORDER).is_some()
                || member.is_none_or(|member| Schedule::packs(&member.nest, registers))
            {
                return Ok(None);
            }
        }
        if has_independent_rounds(op, &accesses) {
            return Ok(Some(Self::Rounds));
        }
        let Some(first) = accesses.first() else {
            return Ok(None);
        };
        // Of two dimensions that may both be long, the outer leaves whole rows.
        let mut axes = Vec::from_iter(first.whole.shape().into_iter().enumerate());
        axes.sort_by_key(|&(_, size)| Reverse(size.unwrap_or(usize::MAX).min(WIDTH_ALONG_ROWS)));
        let strips = axes
            .iter()
            .find_map(|&(axis, _)| strips(op, &accesses, axis));
        Ok(strips.map(Self::Strips))
    }
}

/// Each access to a memref that the loop `op` writes. `None` if there may be others, or it cannot be a kernel.
fn contested<'f>(op: Op<'f>) -> Option<Vec<Access<'f>>> {
    let is_scalar_loop = |inner: Op| {
        inner.name() == "scf.for" && inner.walk().iter().all(|it| it.name() != "linalg.generic")
    };
    let mut steps = op.blocks().flat_map(|body| body.ops());
    let fewest = if steps.any(is_scalar_loop) {
        2
    } else {
        FEWEST_ROUNDS
    };
    let is_long = (op.operands()[1].as_integer()).is_none_or(|rounds| rounds >= fewest);
    if !counts_rounds(op) || !is_long || op.results().next().is_some() {
        return None;
    }
    Effects::of(op)?;
    let is_own = |memref: Value<'f>| {
        memref.definition().is_some_and(is_allocation) && !is_outside(memref, op)
    };
    let mut accesses = Vec::new();
    for inner in op.walk() {
        // Only the calling thread may ask the runtime for memory.
        let operands = inner.operands();
        let is_local = match inner.name() {
            // Scratch memory is taken beforehand, so each round must want it.
            "memref.alloc" => {
                is_allocation(inner)
                    && (fits_stack(inner) || inner.parent() == Some(op))
                    && operands.iter().all(|&size| is_outside(size, op))
            }
            "memref.dealloc" => is_own(operands[0]),
            "func.call" | "memref.alloca" => false,
            _ => {
                inner.region_count() == 0
                    || !inner.results().any(|result| result.type_ref().is_memref())
            }
        };
        if !is_local {
            return None;
        }
        accesses.extend(Access::all_of(inner)?);
    }
    let written = Vec::from_iter(
        accesses
            .iter()
            .filter(|each| each.is_written)
            .map(|each| each.whole),
    );
    let is_plain = |&whole: &Value<'f>| {
        let is_other = |other: &Access<'f>| other.whole != whole && may_overlap(other.whole, whole);
        (is_own(whole) || is_outside(whole, op))
            && !may_repeat(whole)
            && !accesses.iter().any(is_other)
    };
    if accesses.len() > MOST_ACCESSES || !written.iter().all(is_plain) {
        return None;
    }
    accesses.retain(|access| written.contains(&access.whole));
    Some(accesses)
}

fn round_of(op: Op<'_>) -> Option<Extent<'_>> {
    op.body(0)?.arguments().next().map(Extent::At)
}

/// Whether the loop `op` writes `memref`, and each round touches only the row of its own number.
pub fn keeps_to_own_row<'f>(op: Op<'f>, memref: Value<'f>) -> bool {
    let mut accesses = contested(op).unwrap_or_default();
    accesses.retain(|access| access.whole == memref);
    let is_own = |access: &Access<'f>| access.extents.first().copied() == round_of(op);
    !accesses.is_empty() && accesses.iter().all(is_own)
}

/// Whether each round keeps to its own position in some dimension of each memref from outside.
fn has_independent_rounds<'f>(op: Op<'f>, accesses: &[Access<'f>]) -> bool {
    let round = round_of(op);
    let mut shared = accesses
        .iter()
        .filter(|access| is_outside(access.whole, op));
    shared.all(|access| {
        (0..access.extents.len()).any(|axis| {
            let mut same = accesses.iter().filter(|other| other.whole == access.whole);
            same.all(|other| Some(other.extents[axis]) == round)
        })
    })
}

/// The strips that follow from cutting `axis` of the first access, if one loop of each generic runs along them all.
fn strips<'f>(op: Op<'f>, accesses: &[Access<'f>], axis: usize) -> Option<Strips<'f>> {
    let (mut axes, mut loops) = (vec![(accesses[0].whole, axis)], FxHashMap::default());
    let mut next = 0;
    while let Some(&(whole, axis)) = axes.get(next) {
        for access in accesses.iter().filter(|access| access.whole == whole) {
            let Extent::Along(index) = access.extents[axis] else {
                return None;
            };
            if *loops.entry(access.op).or_insert(index) != index {
                return None;
            }
            for other in accesses.iter().filter(|other| other.op == access.op) {
                let axis = other
                    .extents
                    .iter()
                    .position(|&each| each == Extent::Along(index))?;
                if axes.iter().all(|&(whole, _)| whole != other.whole) {
                    axes.push((other.whole, axis));
                }
            }
        }
        next += 1;
    }
    let mut outputs = FxHashMap::default();
    for generic in op.walk().into_iter().filter_map(Generic::read) {
        let (index, subscripts) = (
            *loops.get(&generic.op)?,
            &generic.outputs.first()?.subscripts,
        );
        outputs.insert(
            generic.op,
            subscripts
                .iter()
                .position(|each| each.as_index() == Some(index))?,
        );
    }
    let cuts_rows = axes
        .iter()
        .all(|(whole, axis)| axis + 1 == whole.shape().len());
    let width = if cuts_rows { WIDTH_ALONG_ROWS } else { WIDTH };
    // One strip would only keep the generics from forming groups.
    let is_long =
        |&(whole, axis): &(Value, usize)| whole.shape()[axis].is_none_or(|size| size > width);
    let is_whole = accesses.iter().all(|access| loops.contains_key(&access.op));
    (is_whole && axes.iter().any(is_long)).then_some(Strips {
        axes,
        outputs,
        width,
    })
}
