//! A direct call may last only nanoseconds, so it describes an array by borrowing its sizes and strides.

use ndarray::{ArrayRef, Dimension};
use opsmith_builder::Native;
use opsmith_builder::ir::Strides;
use opsmith_builder::model::Element;
use opsmith_builder::model::declaration::Role;
use opsmith_runtime::{Destination, Input, Lent};

/// The greatest rank that [`Borrowed::standing_for`] takes.
pub(crate) const MOST_DIMENSIONS: usize = 32;

/// An array or a scalar of the caller's, with its type erased. The facade does not export it.
pub struct Borrowed<'a> {
    pub(in crate::jit) element: Element,
    pub(in crate::jit) pointer: *mut u8,
    pub(in crate::jit) form: Form<'a>,
    pub(in crate::jit) writable: bool,
}

pub(in crate::jit) enum Form<'a> {
    Scalar,
    /// The length and the stride of one dimension.
    Row(usize, isize),
    RowMajor(&'a [usize]),
    Strided(&'a [usize], &'a [isize]),
}

/// What compiled code may assume about the strides of an array.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    RowMajor,
    /// This dimension has the stride one.
    Unit(usize),
    Any,
}

impl<'a> Borrowed<'a> {
    #[inline]
    fn new<T: Native>(pointer: *const T, form: Form<'a>, writable: bool) -> Self {
        Self {
            element: T::ELEMENT,
            pointer: pointer.cast_mut().cast(),
            form,
            writable,
        }
    }

    /// What stands for each row-major argument of that kind while code is generated. It has no elements to read.
    pub(crate) fn standing_for(role: Role, element: Element, rank: usize) -> Self {
        let (element, form) = match role {
            Role::Scalar => (element, Form::Scalar),
            Role::Shape => (
                Element::U8,
                Form::Strided(&[2; MOST_DIMENSIONS][..rank], &[0; MOST_DIMENSIONS][..rank]),
            ),
            Role::Input | Role::Output => (element, Form::RowMajor(&[2; MOST_DIMENSIONS][..rank])),
        };
        Self {
            element,
            pointer: std::ptr::null_mut(),
            form,
            writable: role == Role::Output,
        }
    }

    /// The value of a `Scalar` operand.
    #[inline]
    pub fn scalar<T: Native>(value: &'a T) -> Self {
        Self::new(value, Form::Scalar, false)
    }

    /// An operand that is read.
    #[inline]
    pub fn input<T: Native, D: Dimension + 'a>(input: &'a impl Input<T, D>) -> Self {
        match input.lend() {
            Lent::Array(array) => Self::array(array),
            Lent::Slice(slice) => Self::slice(slice),
        }
    }

    /// An operand that is written.
    #[inline]
    pub fn output<T: Native, D: Dimension + 'a>(output: &'a mut impl Destination<T, D>) -> Self {
        match output.lend() {
            Lent::Array(array) => Self::array_mut(array),
            Lent::Slice(slice) => Self::slice_mut(slice),
        }
    }

    #[inline]
    pub(super) fn array<T: Native, D: Dimension>(array: &'a ArrayRef<T, D>) -> Self {
        let form = Form::Strided(array.shape(), array.strides());
        Self::new(array.as_ptr(), form, false)
    }

    #[inline]
    pub(super) fn array_mut<T: Native, D: Dimension>(array: &'a mut ArrayRef<T, D>) -> Self {
        let pointer = array.as_mut_ptr();
        Self::new(pointer, Form::Strided(array.shape(), array.strides()), true)
    }

    #[inline]
    pub(super) fn slice<T: Native>(slice: &'a [T]) -> Self {
        Self::new(slice.as_ptr(), Form::Row(slice.len(), 1), false)
    }

    #[inline]
    pub(super) fn slice_mut<T: Native>(slice: &'a mut [T]) -> Self {
        Self::new(slice.as_mut_ptr(), Form::Row(slice.len(), 1), true)
    }

    /// An array that only lends its length: one byte, over and over.
    #[inline]
    pub(super) fn size(length: usize) -> Self {
        Self::new::<u8>(&0, Form::Row(length, 0), false)
    }

    #[inline]
    pub(super) fn is_scalar(&self) -> bool {
        matches!(self.form, Form::Scalar)
    }

    #[inline]
    pub(super) fn shape(&self) -> &[usize] {
        match &self.form {
            Form::Scalar => &[],
            Form::Row(length, _) => std::slice::from_ref(length),
            Form::RowMajor(shape) | Form::Strided(shape, _) => shape,
        }
    }

    /// Its strides, unless it was given as row-major.
    #[inline]
    pub(super) fn strides(&self) -> &[isize] {
        match &self.form {
            Form::Scalar | Form::RowMajor(_) => &[],
            Form::Row(_, stride) => std::slice::from_ref(stride),
            Form::Strided(_, strides) => strides,
        }
    }

    #[inline]
    pub(super) fn layout(&self) -> Layout {
        // One variant serves every value of a size, zero and one included.
        if matches!(self.form, Form::Row(_, 0)) {
            return Layout::Any;
        }
        let (shape, strides) = (self.shape(), self.strides());
        let (mut dense, mut is_dense, mut layout) = (1_isize, true, Layout::Any);
        for axis in (0..strides.len()).rev() {
            // A stride does not matter along a dimension that is never stepped over.
            if shape[axis] > 1 {
                is_dense &= strides[axis] == dense;
                if strides[axis] == 1 && layout == Layout::Any {
                    layout = Layout::Unit(axis);
                }
            }
            dense = dense.wrapping_mul(shape[axis] as isize);
        }
        if is_dense || dense == 0 {
            return Layout::RowMajor;
        }
        layout
    }
}

impl Layout {
    /// It as the layout of a memref, unless that is the default one.
    pub(super) fn strides(self, rank: usize) -> Option<Strides> {
        let step = |axis| (self == Self::Unit(axis)).then_some(1);
        (self != Self::RowMajor).then(|| Strides {
            steps: (0..rank).map(step).collect(),
            offset: Some(0),
        })
    }
}
