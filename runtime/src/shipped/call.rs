//! Turns the arrays of a call into the frame that compiled code takes, and its results into arrays.

use super::{Code, Error, Result};
use crate::portable::call;
use crate::process::{Process, Slot, Workspace};
use crate::{Destination, Input, Lent};
use ndarray::{
    Array, ArrayBase, ArrayRef, ArrayView, ArrayViewMut, CowArray, Dimension, Ix1, RawData,
};
use smallvec::SmallVec;
use std::any::TypeId;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static MOST_THREADS: AtomicUsize = AtomicUsize::new(0);

/// Has each later call of a shipped function use at most `threads` threads. With one, no thread is started.
///
/// Zero, which is the default, means as many as rayon's current pool has.
pub fn limit_threads(threads: usize) {
    MOST_THREADS.store(threads, Relaxed);
}

/// A slice stands only for one dimension.
fn as_row<S: RawData, D: Dimension>(row: ArrayBase<S, Ix1>) -> Result<ArrayBase<S, D>> {
    row.into_dimensionality()
        .map_err(|error| Error(error.to_string()))
}

/// `input` as a view.
#[inline]
pub fn view<'a, T, D: Dimension + 'a>(input: &'a impl Input<T, D>) -> Result<ArrayView<'a, T, D>> {
    match input.lend() {
        Lent::Array(array) => Ok(array.view()),
        Lent::Slice(slice) => as_row(ArrayView::from(slice)),
    }
}

/// `input` in row-major order. It is copied only if it has another.
#[inline]
pub fn dense<'a, T: Copy, D: Dimension + 'a>(
    input: &'a impl Input<T, D>,
) -> Result<CowArray<'a, T, D>> {
    let view = view(input)?;
    Ok(if view.is_standard_layout() {
        view.into()
    } else {
        copied(&view)?.into()
    })
}

/// A view that repeats its elements may be larger than all memory.
fn copied<T: Copy, D: Dimension>(array: &ArrayRef<T, D>) -> Result<Array<T, D>> {
    let refused = || {
        Error(format!(
            "there is not enough memory for a row-major copy of an array of the shape {:?}",
            array.shape()
        ))
    };
    let mut elements = Vec::new();
    elements
        .try_reserve_exact(array.len())
        .map_err(|_| refused())?;
    array.iter().for_each(|&element| elements.push(element));
    Array::from_shape_vec(array.raw_dim(), elements).map_err(|_| refused())
}

/// An output of the caller's. If it is not row-major, a copy takes its place until this is dropped.
pub struct Output<'a, T: Copy, D: Dimension> {
    view: ArrayViewMut<'a, T, D>,
    copy: Option<Array<T, D>>,
}

impl<'a, T: Copy, D: Dimension + 'a> Output<'a, T, D> {
    #[inline]
    pub fn new(output: &'a mut impl Destination<T, D>) -> Result<Self> {
        let view = match output.lend() {
            Lent::Array(array) => array.view_mut(),
            Lent::Slice(slice) => as_row(ArrayViewMut::from(slice))?,
        };
        let copy = (!view.is_standard_layout())
            .then(|| copied(&view))
            .transpose()?;
        Ok(Self { view, copy })
    }
}

impl<T: Copy, D: Dimension> Drop for Output<'_, T, D> {
    fn drop(&mut self) {
        if let Some(copy) = &self.copy {
            self.view.assign(copy);
        }
    }
}

/// The arguments of one call so far. A `shape` has the sizes that the code takes for granted.
pub struct Call<'a> {
    function: &'static str,
    frame: SmallVec<[usize; 32]>,
    arrays: PhantomData<&'a ()>,
}

impl<'a> Call<'a> {
    #[inline]
    pub fn new(function: &'static str) -> Self {
        Self {
            function,
            frame: SmallVec::new(),
            arrays: PhantomData,
        }
    }

    #[cold]
    fn error(&self, problem: &str) -> Error {
        Error(format!("`{}`: {problem}", self.function))
    }

    /// The checks of a formula name its op, which the function may be named after.
    #[cold]
    fn failed(&self, message: String) -> Error {
        match message.starts_with(&format!("`{}`", self.function)) {
            true => Error(message),
            false => self.error(&message),
        }
    }

    #[inline]
    pub fn scalar<T>(&mut self, value: &'a T) {
        self.frame
            .push(std::ptr::from_ref(value).expose_provenance());
    }

    #[inline]
    pub fn input<T, D: Dimension>(
        &mut self,
        name: &str,
        array: &'a ArrayRef<T, D>,
        shape: &[Option<usize>],
    ) -> Result<()> {
        assert!(array.is_standard_layout());
        self.array(
            name,
            array.as_ptr().expose_provenance(),
            array.shape(),
            1,
            shape,
        )
    }

    #[inline]
    pub fn output<T: Copy, D: Dimension>(
        &mut self,
        name: &str,
        output: &'a mut Output<T, D>,
        shape: &[Option<usize>],
    ) -> Result<()> {
        let array: &mut ArrayRef<T, D> = match &mut output.copy {
            Some(copy) => copy,
            None => &mut output.view,
        };
        self.array(
            name,
            array.as_mut_ptr().expose_provenance(),
            array.shape(),
            1,
            shape,
        )
    }

    /// An operand that only lends its sizes: one byte, over and over.
    #[inline]
    pub fn sizes(&mut self, name: &str, sizes: &[usize], shape: &[Option<usize>]) -> Result<()> {
        if let Some(size) = sizes.iter().find(|&&size| isize::try_from(size).is_err()) {
            return Err(self.error(&format!("{size} is too large for `{name}`")));
        }
        self.array(
            name,
            std::ptr::from_ref::<u8>(&0).expose_provenance(),
            sizes,
            0,
            shape,
        )
    }

    #[inline]
    fn array(
        &mut self,
        name: &str,
        address: usize,
        sizes: &[usize],
        last_stride: usize,
        shape: &[Option<usize>],
    ) -> Result<()> {
        if sizes.len() != shape.len() {
            return Err(self.error(&format!(
                "`{name}` must have {} dimensions, but it has {}",
                shape.len(),
                sizes.len()
            )));
        }
        for (axis, (&found, &stated)) in sizes.iter().zip(shape).enumerate() {
            if let Some(size) = stated.filter(|&size| size != found) {
                return Err(self.error(&format!(
                    "dimension {axis} of `{name}` must be {size}, but it is {found}"
                )));
            }
        }
        self.frame.push(address);
        // The second copy becomes the strides.
        self.frame.extend_from_slice(sizes);
        self.frame.extend_from_slice(sizes);
        let mut stride = last_stride;
        for word in self.frame.iter_mut().rev().take(sizes.len()) {
            (*word, stride) = (stride, stride.wrapping_mul(*word));
        }
        Ok(())
    }

    /// # Safety
    ///
    /// The arguments must be those of `function`, and `results` must have the alignment and the rank of each that it returns.
    #[inline]
    pub unsafe fn run(
        mut self,
        code: &Code,
        function: usize,
        results: &[(usize, usize)],
    ) -> Result<Results<'a>> {
        let table = code
            .table()
            .ok_or_else(|| self.error("its code is in use by another copy of opsmith-runtime"))?;
        let next_size = self.frame.len();
        self.frame
            .resize(next_size + results.iter().map(|it| it.1).sum::<usize>(), 0);
        let mut slots: SmallVec<[_; 4]> = results.iter().map(|it| Slot::Wanted(it.0)).collect();
        let threads = NonZeroUsize::new(MOST_THREADS.load(Relaxed));
        let outcome = Workspace::of_thread(|workspace| {
            let mut host = Process {
                workspace,
                slots: &mut slots,
                threads,
                profiler: None,
            };
            // SAFETY: The caller vouches for the frame, whose arrays are still borrowed, and the code checks all else.
            unsafe { call::run(&mut host, table.entry(function), self.frame.as_mut_ptr()) }
        });
        // SAFETY: This object has given the failure.
        outcome.map_err(|failure| self.failed(unsafe { table.message(failure) }))?;
        Ok(Results {
            call: self,
            slots: slots.into_iter(),
            next_size,
        })
    }
}

/// The results that have not been taken yet.
pub struct Results<'a> {
    call: Call<'a>,
    slots: smallvec::IntoIter<[Slot; 4]>,
    /// Where the sizes of the next are in the frame.
    next_size: usize,
}

impl Results<'_> {
    /// # Safety
    ///
    /// The next result must have this element type and rank.
    #[inline]
    pub unsafe fn take<T: 'static, D: Dimension>(&mut self, rank: usize) -> Result<Array<T, D>> {
        let mut shape = D::zeros(rank);
        shape
            .slice_mut()
            .copy_from_slice(&self.call.frame[self.next_size..][..rank]);
        self.next_size += rank;
        let Some(Slot::Owned(buffer)) = self.slots.next() else {
            return Err(self.call.error("a result is missing"));
        };
        if TypeId::of::<T>() == TypeId::of::<bool>() {
            // SAFETY: The call has filled it.
            unsafe { buffer.keep_low_bits() };
        }
        // SAFETY: It has the alignment of a `T`, and the call has filled it with those.
        let elements = unsafe { buffer.into_vec() };
        Array::from_shape_vec(shape, elements)
            .map_err(|_| self.call.error("a result has sizes that no array can have"))
    }
}
