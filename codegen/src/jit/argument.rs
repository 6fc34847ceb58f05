//! Compiled code trusts its frame, so each argument is checked against its parameter before it is
//! written there.

use super::direct::borrowed::{Borrowed, Form};
use crate::abi::signature::Parameter;
use ndarray::{Array, ArrayView, ArrayViewMut, Dimension};
use opsmith_builder::Native;
use opsmith_builder::model::Element;
use opsmith_runtime::process::Buffer;
use smallvec::SmallVec;
use std::marker::PhantomData;

pub type List<'a> = SmallVec<[Argument<'a>; 4]>;

/// An array or a scalar for a call, whose type is known only at run time. Make one with `into()`.
pub struct Argument<'a> {
    element: Element,
    pointer: *mut u8,
    shape: SmallVec<[usize; 4]>,
    writable: bool,
    layout: Layout<'a>,
    borrow: PhantomData<&'a ()>,
}

impl std::fmt::Debug for Argument<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Argument")
            .field("element", &self.element)
            .field("shape", &self.shape)
            .finish_non_exhaustive()
    }
}

enum Layout<'a> {
    RowMajor,
    Scalar([u64; 2]),
    /// The strides, the view, and a row-major copy if one was needed.
    Strided(SmallVec<[isize; 4]>, Box<dyn View + 'a>, Option<Buffer>),
}

/// A view that is not row-major, with its element type erased.
trait View {
    /// # Safety
    ///
    /// `copy` must have room for the elements, and their alignment.
    unsafe fn gather(&self, copy: *mut u8);

    /// # Safety
    ///
    /// `copy` must hold as many elements, in row-major order.
    unsafe fn scatter(&mut self, _copy: *const u8) {}
}

impl<T: Native, D: Dimension> View for ArrayView<'_, T, D> {
    unsafe fn gather(&self, copy: *mut u8) {
        // SAFETY: The caller gives room for this shape, and nothing reads it before it is written.
        self.assign_to(unsafe {
            ArrayViewMut::from_shape_ptr(self.raw_dim(), copy.cast::<std::mem::MaybeUninit<T>>())
        });
    }
}

impl<T: Native, D: Dimension> View for ArrayViewMut<'_, T, D> {
    unsafe fn gather(&self, copy: *mut u8) {
        // SAFETY: The contract is the same.
        unsafe { self.view().gather(copy) }
    }

    unsafe fn scatter(&mut self, copy: *const u8) {
        // SAFETY: The caller gives the elements of this shape.
        let copy = unsafe { ArrayView::from_shape_ptr(self.raw_dim(), copy.cast::<T>()) };
        self.assign(&copy);
    }
}

impl<'a> Argument<'a> {
    fn new<T: Native>(pointer: *mut T, shape: &[usize], writable: bool) -> Self {
        Self {
            element: T::ELEMENT,
            pointer: pointer.cast(),
            shape: shape.into(),
            writable,
            layout: Layout::RowMajor,
            borrow: PhantomData,
        }
    }

    pub(super) fn scalar<T: Native>(value: T) -> Self {
        let mut words = [0u64; 2];
        // SAFETY: No element is larger or more aligned than two words.
        unsafe { words.as_mut_ptr().cast::<T>().write(value) };
        Self {
            layout: Layout::Scalar(words),
            ..Self::new(std::ptr::null_mut::<T>(), &[], false)
        }
    }

    /// It as `view`, which has `strides` that are not row-major.
    fn strided(self, strides: SmallVec<[isize; 4]>, view: impl View + 'a) -> Self {
        let layout = Layout::Strided(strides, Box::new(view), None);
        Self { layout, ..self }
    }

    /// Says what it is, if that does not fit `parameter`.
    pub(super) fn check(&self, parameter: &Parameter, written: bool) -> Result<(), String> {
        let expected = &parameter.r#type.shape;
        let mut sizes = expected.iter().zip(&self.shape);
        let fits = expected.len() == self.shape.len()
            && sizes.all(|(expected, &size)| expected.unwrap_or(size) == size);
        if !fits || !parameter.accepts(self.element) {
            return Err(format!(
                "is `{}`, but it is given `{}` of shape {:?}",
                parameter.r#type, self.element, self.shape
            ));
        }
        if written && !self.writable {
            return Err("is written, so it needs a mutable view".into());
        }
        Ok(())
    }

    pub(super) fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub(super) fn borrowed(&self) -> Borrowed<'_> {
        let (pointer, form) = match &self.layout {
            Layout::RowMajor => (self.pointer, Form::RowMajor(&self.shape)),
            Layout::Scalar(words) => (words.as_ptr().cast_mut().cast(), Form::Scalar),
            Layout::Strided(strides, ..) => (self.pointer, Form::Strided(&self.shape, strides)),
        };
        Borrowed {
            element: self.element,
            pointer,
            form,
            writable: self.writable,
        }
    }

    fn bytes(&self) -> Option<usize> {
        let mut sizes = self.shape.iter();
        sizes.try_fold(self.element.bytes(), |bytes, &size| bytes.checked_mul(size))
    }

    /// Its memory and the size of that, if it is one row-major block.
    pub(super) fn block(&self) -> Option<(*mut u8, usize)> {
        match self.layout {
            Layout::RowMajor => Some((self.pointer, self.bytes()?)),
            _ => None,
        }
    }

    /// Appends its pointer, sizes and strides to `frame`, copying it if `parameter` needs another
    /// layout. It must not move until the call is over.
    pub(super) fn pass(
        &mut self,
        parameter: &Parameter,
        frame: &mut impl Extend<usize>,
    ) -> Result<(), String> {
        let mut row_major: SmallVec<[isize; 4]> = smallvec::smallvec![1; self.shape.len()];
        for axis in (1..self.shape.len()).rev() {
            row_major[axis - 1] = row_major[axis].wrapping_mul(self.shape[axis] as isize);
        }
        let bytes = self.bytes();
        // A stride does not matter along a dimension that is never stepped over.
        let suits = |strides: &[isize]| {
            let steps = parameter.strides.iter().flat_map(|strides| &strides.steps);
            let mut axes = steps.zip(strides).zip(&self.shape);
            self.shape.contains(&0)
                || axes.all(|((step, &stride), &size)| {
                    size == 1 || step.is_none_or(|step| step == stride as i64)
                })
        };
        let (pointer, strides) = match &mut self.layout {
            Layout::Strided(strides, ..) if parameter.strides.is_some() && suits(strides) => {
                (self.pointer, &strides[..])
            }
            layout if !suits(&row_major) => {
                let found = match layout {
                    Layout::Strided(strides, ..) => &strides[..],
                    _ => &row_major,
                };
                let expected = parameter.strides.as_ref().map(ToString::to_string);
                let expected = expected.unwrap_or_default();
                return Err(format!(
                    "has the layout `{expected}`, but it is given the strides {found:?}"
                ));
            }
            Layout::RowMajor => (self.pointer, &row_major[..]),
            Layout::Scalar(words) => (words.as_mut_ptr().cast(), &row_major[..]),
            Layout::Strided(_, view, copy) => {
                let buffer = bytes
                    .and_then(|bytes| Buffer::new(bytes, self.element.part().bytes()))
                    .ok_or("is too large to copy into row-major order")?;
                // SAFETY: The buffer has the size and alignment of the view's elements.
                unsafe { view.gather(buffer.pointer()) };
                (copy.insert(buffer).pointer(), &row_major[..])
            }
        };
        frame.extend([pointer.expose_provenance()]);
        frame.extend(self.shape.iter().copied());
        frame.extend(strides.iter().map(|&stride| stride as usize));
        Ok(())
    }

    /// Writes back the copy that [`pass`](Self::pass) made, if it made one.
    pub(super) fn finish(&mut self) {
        if let Layout::Strided(_, view, Some(copy)) = &mut self.layout {
            // SAFETY: The copy was gathered from this view.
            unsafe { view.scatter(copy.pointer()) }
        }
    }

    /// # Safety
    ///
    /// It must be writable, and `elements` must hold a value for each of its elements.
    pub(super) unsafe fn fill_from(&mut self, elements: &Buffer) {
        // SAFETY: The caller vouches for both sides, and a buffer overlaps nothing.
        unsafe {
            match &mut self.layout {
                Layout::Strided(_, view, _) => view.scatter(elements.pointer()),
                _ => self
                    .pointer
                    .copy_from_nonoverlapping(elements.pointer(), elements.bytes()),
            }
        }
    }
}

impl<'a, T: Native, D: Dimension + 'a> From<ArrayView<'a, T, D>> for Argument<'a> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        let argument = Self::new(view.as_ptr().cast_mut(), view.shape(), false);
        if view.is_standard_layout() {
            return argument;
        }
        argument.strided(view.strides().into(), view)
    }
}

impl<'a, T: Native, D: Dimension + 'a> From<ArrayViewMut<'a, T, D>> for Argument<'a> {
    fn from(mut view: ArrayViewMut<'a, T, D>) -> Self {
        let argument = Self::new(view.as_mut_ptr(), view.shape(), true);
        if view.is_standard_layout() {
            return argument;
        }
        argument.strided(view.strides().into(), view)
    }
}

impl<'a, T: Native, D: Dimension + 'a> From<&'a Array<T, D>> for Argument<'a> {
    fn from(array: &'a Array<T, D>) -> Self {
        array.view().into()
    }
}

impl<'a, T: Native, D: Dimension + 'a> From<&'a mut Array<T, D>> for Argument<'a> {
    fn from(array: &'a mut Array<T, D>) -> Self {
        array.view_mut().into()
    }
}

/// What a call can take: a view, a borrowed array or a scalar; or a tuple, array or `Vec` of those.
pub trait Arguments<'a>: IntoList<'a> {}

impl<'a, T: IntoList<'a>> Arguments<'a> for T {}

/// Seals [`Arguments`], since no other crate can name it.
pub trait IntoList<'a> {
    fn into_list(self) -> List<'a>;
}

macro_rules! lone {
    ($($of:ty),*) => {$(
        impl<'a, T: Native, D: Dimension + 'a> IntoList<'a> for $of {
            fn into_list(self) -> List<'a> {
                (self,).into_list()
            }
        }
    )*};
}
lone!(
    ArrayView<'a, T, D>,
    ArrayViewMut<'a, T, D>,
    &'a Array<T, D>,
    &'a mut Array<T, D>
);

impl<'a, A: Into<Argument<'a>>> IntoList<'a> for Vec<A> {
    fn into_list(self) -> List<'a> {
        self.into_iter().map(Into::into).collect()
    }
}

impl<'a, A: Into<Argument<'a>>, const N: usize> IntoList<'a> for [A; N] {
    fn into_list(self) -> List<'a> {
        self.into_iter().map(Into::into).collect()
    }
}
