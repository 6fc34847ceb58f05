//! Reads and builds the ops that list static and dynamic amounts side by side: slices and pads.

use super::ops::integer_list;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::{Builder, Op, Result, Size, Value};

/// What a static list holds in place of an operand.
const DYNAMIC: i64 = i64::MIN;

/// The attributes that list the offsets, the sizes and the steps of a slice or a view.
pub const SLICE_LISTS: [&str; 3] = ["static_offsets", "static_sizes", "static_strides"];

/// An offset, size, step or padding, of either sign.
#[derive(Clone, Copy, PartialEq)]
pub enum Amount<'f> {
    /// A number that the op lists.
    Static(i64),
    /// An operand of the op.
    Dynamic(Value<'f>),
}

impl<'f> Amount<'f> {
    /// Its number, if it is static.
    pub fn known(self) -> Option<i64> {
        match self {
            Self::Static(number) => Some(number),
            Self::Dynamic(_) => None,
        }
    }

    /// It must not be negative.
    pub fn as_size(self) -> Size<'f> {
        match self {
            Self::Static(size) => Size::Static(size as usize),
            Self::Dynamic(size) => Size::Dynamic(size),
        }
    }

    /// Its operand, or a new constant of the type `index`.
    pub fn value(self, builder: &Builder<'f>) -> Result<Value<'f>> {
        match self {
            Self::Static(number) => builder.index(number.into()),
            Self::Dynamic(value) => Ok(value),
        }
    }

    /// The static list and the operands that stand for `amounts`.
    pub fn split(amounts: &[Self]) -> (Vec<i64>, Vec<Value<'f>>) {
        let (mut listed, mut operands) = (Vec::new(), Vec::new());
        for &amount in amounts {
            match amount {
                Self::Static(number) => listed.push(number),
                Self::Dynamic(value) => {
                    listed.push(DYNAMIC);
                    operands.push(value);
                }
            }
        }
        (listed, operands)
    }
}

impl<'f> From<Size<'f>> for Amount<'f> {
    fn from(size: Size<'f>) -> Self {
        match size {
            Size::Static(size) => Self::Static(size as i64),
            Size::Dynamic(value) => Self::Dynamic(value),
        }
    }
}

/// The lists `names` of `op`, whose dynamic items are its operands from `first` on.
pub fn amounts<'f, const N: usize>(
    op: Op<'f>,
    first: usize,
    names: [&str; N],
) -> [Vec<Amount<'f>>; N] {
    let mut operands = op.operands().into_iter().skip(first);
    names.map(|name| {
        let listed = integer_list(op, name);
        let amount = |item| match item {
            DYNAMIC => operands.next().map(Amount::Dynamic),
            _ => Some(Amount::Static(item)),
        };
        listed.into_iter().filter_map(amount).collect()
    })
}

/// The padding before and after each dimension.
pub fn padding(pad: Op<'_>) -> [Vec<Amount<'_>>; 2] {
    amounts(pad, 1, ["static_low", "static_high"])
}

/// Builds a `tensor.pad` of `source` by `sides`, which takes its body from the pad `old`.
pub fn build_pad<'f>(
    builder: &Builder<'f>,
    source: Value<'f>,
    sides: &[Vec<Amount<'f>>; 2],
    of: TypeRef<'f>,
    old: Op<'f>,
) -> Result<Value<'f>> {
    let [(low, low_operands), (high, high_operands)] = sides.each_ref().map(|it| Amount::split(it));
    let pad = (builder.op("tensor.pad").operands(&[source]))
        .operands(&low_operands)
        .operands(&high_operands)
        .segments(&[1, low_operands.len(), high_operands.len()])
        .attribute("static_low", builder.i64_array_attribute(&low))
        .attribute("static_high", builder.i64_array_attribute(&high))
        .results(&[of])
        .regions(1)
        .build()?;
    builder.move_blocks((old, 0), (pad, 0))?;
    pad.result()
}

/// Builds the op `name`, which takes `leading` and then lists of offsets, sizes and steps.
pub fn build_with_lists<'f>(
    builder: &Builder<'f>,
    name: &str,
    leading: &[Value<'f>],
    lists: [&Vec<Amount<'f>>; 3],
    of: TypeRef<'f>,
) -> Result<Value<'f>> {
    let (mut op, mut segments) = (builder.op(name).operands(leading), vec![1; leading.len()]);
    for (name, amounts) in SLICE_LISTS.into_iter().zip(lists) {
        let (listed, operands) = Amount::split(amounts);
        segments.push(operands.len());
        let listed = builder.i64_array_attribute(&listed);
        op = op.operands(&operands).attribute(name, listed);
    }
    op.segments(&segments).value(of)
}

/// The part of a tensor or a memref that an op takes or replaces.
#[derive(Clone, PartialEq)]
pub struct Slice<'f> {
    /// The tensor or the memref that it is a part of.
    pub whole: Value<'f>,
    /// Its first position in each dimension of the whole.
    pub offsets: Vec<Amount<'f>>,
    /// How many elements it has in each dimension of the whole.
    pub sizes: Vec<Amount<'f>>,
    /// How far apart its elements are in each dimension of the whole.
    pub steps: Vec<Amount<'f>>,
}

impl<'f> Slice<'f> {
    /// The slice of a `tensor.extract_slice`, a `tensor.insert_slice` or a `memref.subview`.
    pub fn read(op: Op<'f>) -> Option<Self> {
        let whole = match op.name() {
            "tensor.extract_slice" | "memref.subview" => 0,
            "tensor.insert_slice" => 1,
            _ => return None,
        };
        let [offsets, sizes, steps] = amounts(op, whole + 1, SLICE_LISTS);
        Some(Self {
            whole: op.operand(whole)?,
            offsets,
            sizes,
            steps,
        })
    }

    /// A slice with no gaps.
    pub fn dense(whole: Value<'f>, offsets: Vec<Amount<'f>>, sizes: Vec<Amount<'f>>) -> Self {
        let steps = vec![Amount::Static(1); sizes.len()];
        Self {
            whole,
            offsets,
            sizes,
            steps,
        }
    }

    /// `tensor.extract_slice`, with a result of the same rank.
    pub fn extract(&self, builder: &Builder<'f>) -> Result<Value<'f>> {
        let shape = self.sizes.iter().map(|size| size.as_size().known());
        let of = builder.tensor_type(shape, self.whole.type_ref().element_type(), None)?;
        self.build(builder, "tensor.extract_slice", &[self.whole], of)
    }

    /// `tensor.insert_slice`
    pub fn insert(&self, builder: &Builder<'f>, part: Value<'f>) -> Result<Value<'f>> {
        let of = self.whole.type_ref();
        self.build(builder, "tensor.insert_slice", &[part, self.whole], of)
    }

    /// Builds the op `name`, which takes `leading` and then the slice.
    ///
    /// MLIR refuses a static offset at the end of a dimension, even for an empty slice, and a slice
    /// that is out of range, even in a branch that is never taken. It does not look at a dynamic offset.
    pub fn build(
        &self,
        builder: &Builder<'f>,
        name: &str,
        leading: &[Value<'f>],
        of: TypeRef<'f>,
    ) -> Result<Value<'f>> {
        let mut offsets = self.offsets.clone();
        for axis in self.axes_out_of_range() {
            offsets[axis] = Amount::Dynamic(offsets[axis].value(builder)?);
        }
        let lists = [&offsets, &self.sizes, &self.steps];
        build_with_lists(builder, name, leading, lists, of)
    }

    /// The dimensions in which MLIR's verifier may find it out of range.
    pub fn axes_out_of_range(&self) -> impl Iterator<Item = usize> {
        let shape = self.whole.shape();
        (0..shape.len()).filter(move |&axis| {
            let (Some(size), Amount::Static(first)) = (shape[axis], self.offsets[axis]) else {
                return false;
            };
            let span = match (self.sizes[axis], self.steps[axis]) {
                (Amount::Static(count), Amount::Static(step)) => {
                    (i128::from(count) - 1) * i128::from(step)
                }
                _ => 0,
            };
            let first = i128::from(first);
            first < 0 || first.max(first + span) >= size as i128
        })
    }

    /// Whether it may take one element several times, by a step of zero.
    pub fn may_repeat(&self) -> bool {
        let mut axes = self.steps.iter().zip(&self.sizes);
        axes.any(|(step, size)| {
            step.known().is_none_or(|step| step == 0) && size.known() != Some(1)
        })
    }

    /// Whether `part` lacks some unit dimensions and has others, which MLIR may then confuse.
    pub fn is_ambiguous(&self, part: Value<'f>) -> bool {
        part.shape().contains(&Some(1)) && part.shape().len() < self.sizes.len()
    }

    /// The dimensions of the whole that remain in `part`. Any that is dropped has one element.
    pub fn kept_axes(&self, part: Value<'f>) -> Vec<usize> {
        let mut shape = part.shape().into_iter().peekable();
        let is_kept = |axis: &usize| {
            let size = self.sizes[*axis].known().map(|size| size as usize);
            shape.next_if_eq(&size).is_some()
        };
        (0..self.sizes.len()).filter(is_kept).collect()
    }
}
