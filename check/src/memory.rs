//! A user chooses how large these arrays are, so too little memory is an error, where `collect` would abort.

use crate::values::Sample;
use ndarray::{Array1, ArrayD, Axis, Order};
use opsmith_builder::{Error, ErrorKind, Result};

const CACHE_LINE: usize = 64;

/// An empty vector with room for `count` items.
pub fn reserve<T>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| {
        let bytes = count.saturating_mul(size_of::<T>());
        let message = format!("there is not enough memory for an array of {bytes} bytes");
        Error::new(ErrorKind::Runtime, message)
    })?;
    Ok(items)
}

/// An array of the elements that `fill` appends, which start on a cache line.
pub fn array<T: Sample, E: From<Error>>(
    shape: &[usize],
    order: Order,
    fill: impl FnOnce(&mut Vec<T>) -> Result<(), E>,
) -> Result<ArrayD<T>, E> {
    let count = shape.iter().copied().fold(1, usize::saturating_mul);
    let mut elements = reserve::<T>(count.saturating_add(CACHE_LINE / size_of::<T>()))?;
    let start = elements.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
    elements.resize(start, <T as Sample>::new(0, 0.0.into()));
    fill(&mut elements)?;
    let all = Array1::from_vec(elements).slice_axis_move(Axis(0), (start..).into());
    Ok(all.into_shape_with_order((shape, order)).map_err(|_| {
        let message = format!("no array can have the shape {shape:?}");
        Error::new(ErrorKind::Argument, message)
    })?)
}

/// A row-major array of `elements`, which come in that order.
pub fn collect<T: Sample>(shape: &[usize], elements: impl Iterator<Item = T>) -> Result<ArrayD<T>> {
    array(shape, Order::RowMajor, |all| {
        // Views of several dimensions are much faster at this than at `next`.
        elements.for_each(|element| all.push(element));
        Ok(())
    })
}
