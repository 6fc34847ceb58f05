//! Arithmetic on shapes, permutations and slices.

use crate::{reduction, slice_static};
use opsmith_builder::{Op, Value};

/// The extents of a tensor. The verifiers see to it that they are static.
pub fn shape(value: Value) -> Vec<usize> {
    value.type_ref().sizes().unwrap_or_default()
}

pub fn rank(value: Value) -> usize {
    value.shape().len()
}

/// The shape of the first result of `op`.
pub fn result_shape(op: Op) -> Vec<usize> {
    op.results().next().map(shape).unwrap_or_default()
}

pub fn volume(shape: &[usize]) -> usize {
    shape.iter().product()
}

/// A position that counts from the end if it is negative.
pub fn wrapped(position: i64, extent: usize) -> i64 {
    position + if position < 0 { extent as i64 } else { 0 }
}

/// The dimension that `dim` names. A negative one counts from the end.
pub fn axis(dim: i64, rank: usize) -> usize {
    wrapped(dim, rank) as usize
}

/// The extent of `value` along `dim`.
pub fn extent(value: Value, dim: i64) -> usize {
    let shape = shape(value);
    shape[axis(dim, shape.len())]
}

pub fn all_are<T: PartialEq>(items: &[T], wanted: T) -> bool {
    items.iter().all(|item| *item == wanted)
}

pub fn sorted(mut axes: Vec<usize>) -> Vec<usize> {
    axes.sort_unstable();
    axes
}

pub fn signed(items: &[usize]) -> Vec<i64> {
    items.iter().map(|&item| item as i64).collect()
}

/// `items`, with `new` at `position`.
pub fn with<T: Clone>(items: &[T], position: usize, new: T) -> Vec<T> {
    let mut items = items.to_vec();
    items[position] = new;
    items
}

/// The items at `positions`. For a permutation, that is what `permute` does to a shape.
pub fn pick<T: Copy>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| items[position]).collect()
}

/// The dimensions that are not among `taken`, ascending.
pub fn others(rank: usize, taken: &[usize]) -> Vec<usize> {
    (0..rank).filter(|axis| !taken.contains(axis)).collect()
}

/// Whether `axes` are dimensions of a tensor of `rank`, and none is named twice.
pub fn are_distinct(axes: &[usize], rank: usize) -> bool {
    others(rank, axes).len() + axes.len() == rank
}

/// The permutation that undoes `order`.
pub fn inverse(order: &[usize]) -> Vec<usize> {
    let mut back = others(order.len(), &[]);
    back.sort_by_key(|&position| order[position]);
    back
}

/// The permutation that exchanges two dimensions.
pub fn exchange(rank: usize, first: usize, second: usize) -> Vec<usize> {
    let mut order = others(rank, &[]);
    order.swap(first, second);
    order
}

/// `shape` with 1s in front, up to `rank`.
pub fn raised(shape: &[usize], rank: usize) -> Vec<usize> {
    [&vec![1; rank.saturating_sub(shape.len())], shape].concat()
}

/// The shape that NumPy broadcasts `shapes` to, if it does.
pub fn common_shape(shapes: impl IntoIterator<Item = Vec<usize>>) -> Option<Vec<usize>> {
    shapes.into_iter().try_fold(Vec::new(), |left, right| {
        let pairs = raised(&left, right.len())
            .into_iter()
            .zip(raised(&right, left.len()));
        let extent = |pair| match pair {
            (1, other) | (other, 1) => Some(other),
            (left, right) => (left == right).then_some(left),
        };
        pairs.map(extent).collect()
    })
}

/// The dimensions that a reduction removes, in the order of its `dim_arg`.
pub fn reduced_axes(op: Op) -> Vec<usize> {
    op.fields::<reduction>().map_or(Vec::new(), |reduction| {
        let rank = rank(reduction.input);
        let listed = |dims: Vec<i64>| dims.into_iter().map(|dim| axis(dim, rank)).collect();
        reduction.dim_arg.map_or_else(|| others(rank, &[]), listed)
    })
}

/// What a reduction over `axes` leaves of `shape`.
pub fn reduced_shape(shape: &[usize], axes: &[usize], keep_dim: bool) -> Vec<usize> {
    if !keep_dim {
        return pick(shape, &others(shape.len(), axes));
    }
    let kept = |(axis, &extent)| if axes.contains(&axis) { 1 } else { extent };
    shape.iter().enumerate().map(kept).collect()
}

/// What a slice takes of one dimension. No bound is negative.
#[derive(Clone, Copy, PartialEq)]
pub struct Cut {
    pub begin: i64,
    pub end: i64,
    pub step: i64,
}

impl Cut {
    /// A negative bound counts from `extent`.
    pub fn new(begin: i64, end: i64, step: i64, extent: usize) -> Self {
        let [begin, end] = [begin, end].map(|bound| wrapped(bound, extent));
        Self { begin, end, step }
    }

    pub fn whole(extent: usize) -> Self {
        Self::new(0, extent as i64, 1, extent)
    }

    /// Those of a `slice_static`.
    pub fn all(op: Op) -> Vec<Self> {
        op.fields::<slice_static>().map_or(Vec::new(), |slice| {
            let bounds = slice.begins.into_iter().zip(slice.ends);
            let parts = bounds.zip(slice.step).zip(shape(slice.input));
            let cut = |(((begin, end), step), extent)| Self::new(begin, end, step, extent);
            parts.map(cut).collect()
        })
    }

    /// How many elements it takes.
    pub fn count(self) -> usize {
        let length = (self.end - self.begin) * self.step.signum();
        (length.max(0) as usize).div_ceil(self.step.unsigned_abs() as usize)
    }

    /// The position of the element that it takes as its `index`th.
    pub fn at(self, index: usize) -> i64 {
        self.begin + self.step * index as i64
    }
}

/// The names of the attributes that place the dimensions of a convolution, in channel-last order.
pub fn layout_names(op: Op) -> impl Iterator<Item = &'static str> {
    let names = [
        "batch_dim",
        "depth_dim",
        "height_dim",
        "width_dim",
        "channel_dim",
    ];
    names
        .into_iter()
        .filter(move |name| op.attribute(name).is_some())
}

/// The permutation that puts the channels of a convolution's input last.
pub fn layout(op: Op) -> Vec<usize> {
    layout_names(op)
        .filter_map(|name| op.property(name))
        .collect()
}
