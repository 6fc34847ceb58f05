//! The ops that a plan asks for.

use super::Body;
use crate::Constant;
use crate::quantity::Quantity;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

/// One op of a plan.
#[derive(Debug)]
pub enum PlannedOp {
    /// `linalg.fill` of an array.
    Fill(usize, Constant),
    /// `linalg.generic`. One that has no loops and writes a part of an array is plain scalar code.
    Generic(Generic),
    /// Scalar code whose result is this `Variable::Scalar` from here on.
    Let(usize, Generic),
    /// Scalar code whose results are the elements of this array, in row-major order.
    Table(usize, Generic),
    /// A check of a position that only the running code knows.
    Check(Check),
    /// `scf.for`, or `scf.if` if it has no counter.
    Repeat(Repeat),
    /// A stable sort.
    Sort(Sort),
}

/// A position that must be inside a dimension.
#[derive(Debug)]
pub struct Check {
    /// The position.
    pub position: Quantity,
    /// The size of the dimension.
    pub size: Quantity,
    /// The check is void if any of these extents is zero.
    pub unless_empty: Vec<Quantity>,
    /// What is wrong if it fails.
    pub message: String,
}

/// Steps that run several times, one round after another.
#[derive(Debug)]
pub struct Repeat {
    /// The `Variable::Scalar` that counts the rounds from zero. With none, there is at most one round.
    pub counter: Option<usize>,
    /// How many rounds there are.
    pub rounds: Quantity,
    /// The arrays from outside that the steps write.
    pub carried: Vec<usize>,
    /// The steps.
    pub steps: Vec<PlannedOp>,
}

impl Repeat {
    /// The plan had this many `arrays` before `steps`.
    pub(super) fn new(
        counter: Option<usize>,
        rounds: Quantity,
        steps: Vec<PlannedOp>,
        arrays: usize,
    ) -> Self {
        let written = BTreeSet::from_iter(steps.iter().flat_map(PlannedOp::written));
        Self {
            counter,
            rounds,
            carried: written.range(..arrays).copied().collect(),
            steps,
        }
    }
}

/// Puts an array in order along one dimension. A NaN counts as greater than every number.
#[derive(Debug, PartialEq, Eq)]
pub struct Sort {
    /// The array.
    pub keys: usize,
    /// The array that gets the first of its elements in order.
    pub values: usize,
    /// The array that gets the position that each of those had.
    pub positions: usize,
    /// The dimension.
    pub axis: usize,
    /// Whether the greatest comes first.
    pub descending: bool,
}

/// A `linalg.generic`.
#[derive(Debug)]
pub struct Generic {
    /// Its loops, outermost first.
    pub loops: Vec<Loop>,
    /// Its `ins`.
    pub inputs: Vec<Access>,
    /// Its `outs`.
    pub outputs: Vec<Access>,
    /// Its region.
    pub body: Body,
    /// Tells it from every other, so that what is made of it can be kept.
    pub id: GenericId,
}

/// A name for one [`Generic`] that is never used again, even after its plan is dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GenericId(u64);

impl GenericId {
    pub(super) fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// One loop of a [`Generic`].
#[derive(Clone, Debug)]
pub struct Loop {
    /// How many times it runs.
    pub extent: Quantity,
    /// Whether it is a reduction, and not parallel.
    pub reduces: bool,
}

/// An operand of a [`Generic`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// Which array.
    pub array: usize,
    /// Its indexing map, in terms of the loops.
    pub subscripts: Vec<Quantity>,
    /// The part of the array that the map indexes, if not all. linalg takes a loop's extent from any
    /// dimension that the loop indexes alone, so such a dimension must not be longer.
    pub window: Option<Vec<Span>>,
}

/// Where a part of an array lies along one dimension.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The position of its first element.
    pub offset: Quantity,
    /// How many elements it has.
    pub size: Quantity,
    /// How far apart they are.
    pub step: i128,
}

impl Span {
    /// The first `size` elements.
    pub fn first(size: Quantity) -> Self {
        Self {
            offset: 0.into(),
            size,
            step: 1,
        }
    }

    /// Whether it starts at the first element, and skips none.
    pub fn is_prefix(&self) -> bool {
        self.offset == 0.into() && self.step == 1
    }
}

impl PlannedOp {
    /// Whether it is a fill, or a generic that writes each of its outputs whole and alike.
    pub(super) fn is_structured(&self) -> bool {
        match self {
            Self::Fill(..) => true,
            Self::Generic(Generic {
                inputs, outputs, ..
            }) => {
                let mut spans = inputs
                    .iter()
                    .flat_map(|input| input.window.iter().flatten());
                let is_whole = |output: &Access| {
                    output.window.is_none() && output.subscripts == outputs[0].subscripts
                };
                spans.all(Span::is_prefix) && outputs.iter().all(is_whole)
            }
            _ => false,
        }
    }

    /// The arrays that it writes.
    pub(super) fn written(&self) -> Vec<usize> {
        match self {
            Self::Fill(array, _) | Self::Table(array, _) => vec![*array],
            Self::Generic(generic) => generic.outputs.iter().map(|output| output.array).collect(),
            Self::Repeat(repeat) => repeat.carried.clone(),
            Self::Sort(sort) => vec![sort.values, sort.positions],
            Self::Let(..) | Self::Check(_) => Vec::new(),
        }
    }

    /// Its scalar code, and what that reads and writes.
    pub(super) fn generic(&self) -> Option<&Generic> {
        match self {
            Self::Generic(generic) | Self::Let(_, generic) | Self::Table(_, generic) => {
                Some(generic)
            }
            _ => None,
        }
    }
}
