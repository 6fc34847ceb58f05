//! A call must find its code without allocating. One pass over it gives the key of that code, and the
//! frame to enter it with.

use super::borrowed::{Borrowed, Layout};
use opsmith_builder::model::{
    AttributeValue, BinaryFn, CastFn, Constant, Element, TernaryFn, UnaryFn,
};
use smallvec::SmallVec;

/// What a call gives, apart from its outputs. The facade does not export it.
pub struct Request<'a> {
    /// The operands that are not outputs, in declared order.
    pub inputs: &'a [Borrowed<'a>],
    /// Each attribute, in declared order. `None` takes the default.
    pub attributes: &'a [Option<&'a dyn Setting>],
    /// Sizes that only outputs have, by name. `None` is inferred.
    pub sizes: &'a [(&'a str, Option<usize>)],
}

impl Request<'_> {
    pub(super) fn given_sizes(&self) -> impl Iterator<Item = (&str, usize)> {
        let sizes = self.sizes.iter();
        sizes.filter_map(|&(name, size)| Some((name, size?)))
    }
}

#[derive(Clone, Copy)]
pub enum Outputs<'a> {
    /// The call makes them, with these element types where it knows them.
    Returned(&'a [Option<Element>]),
    Passed(&'a [Borrowed<'a>]),
}

/// What starts each part of a key, so that no two calls of different kinds have the same key.
enum Tag {
    Scalar,
    Array,
    Size,
    Returned,
    Passed,
    Element,
    Default,
    Integer,
    Float,
    Function,
    List,
}

pub(super) type Frame = SmallVec<[usize; 32]>;

/// A call as machine words.
#[derive(Default)]
pub struct Words {
    /// All that the code depends on.
    pub(super) key: SmallVec<[u64; 24]>,
    /// The pointer, sizes and strides of each input, each given size, and each output that is passed.
    pub(super) frame: Frame,
}

impl Words {
    #[inline]
    pub(super) fn describe(&mut self, request: &Request, outputs: Outputs) {
        for input in request.inputs {
            self.operand(input);
        }
        for (name, size) in request.given_sizes() {
            self.tag(Tag::Size, name.len());
            self.key.extend(name.bytes().map(u64::from));
            self.operand(&Borrowed::size(size));
        }
        for attribute in request.attributes {
            match attribute {
                Some(attribute) => attribute.describe(self),
                None => self.tag(Tag::Default, 0),
            }
        }
        match outputs {
            Outputs::Returned(elements) => {
                self.tag(Tag::Returned, 0);
                for element in elements {
                    self.tag(Tag::Element, element.map_or(0, |known| known as usize + 1));
                }
            }
            Outputs::Passed(outputs) => {
                self.tag(Tag::Passed, 0);
                for output in outputs {
                    self.operand(output);
                }
            }
        }
    }

    #[inline]
    fn tag(&mut self, tag: Tag, detail: usize) {
        self.key.push((detail as u64) << 4 | tag as u64);
    }

    #[inline]
    fn integer(&mut self, value: i128) {
        self.tag(Tag::Integer, 0);
        self.key.push(value as u64);
        self.key.push((value >> 64) as u64);
    }

    #[inline]
    fn operand(&mut self, operand: &Borrowed) {
        self.frame.push(operand.pointer.expose_provenance());
        if operand.is_scalar() {
            return self.tag(Tag::Scalar, operand.element as usize);
        }
        let (shape, strides, layout) = (operand.shape(), operand.strides(), operand.layout());
        let class = match layout {
            Layout::RowMajor => 0,
            Layout::Any => 1,
            Layout::Unit(axis) => 2 + axis,
        };
        let kind = (operand.element as usize) << 1 | usize::from(operand.writable);
        self.tag(Tag::Array, shape.len() << 8 | kind);
        self.key.push(class as u64);

        let start = self.frame.len();
        for _ in 0..2 {
            for &size in shape {
                self.frame.push(size);
            }
        }
        let (steps, mut dense) = (&mut self.frame[start + shape.len()..], 1_usize);
        for axis in (0..shape.len()).rev() {
            // ndarray may give a dimension of one element any stride, but the code expects the usual.
            let is_own = layout != Layout::RowMajor && shape[axis] > 1;
            steps[axis] = if is_own {
                strides[axis] as usize
            } else {
                dense
            };
            dense = dense.wrapping_mul(shape[axis]);
        }
    }
}

/// The value of an attribute, in its own Rust type. No other crate can name `Words`, so it is sealed.
pub trait Setting {
    /// It as the emitter takes it.
    fn value(&self) -> AttributeValue;

    /// Adds it to the key.
    fn describe(&self, words: &mut Words);
}

/// An attribute that may not have been set, as a [`Request`] takes it.
pub fn optional(value: &Option<impl Setting>) -> Option<&dyn Setting> {
    value.as_ref().map(|value| value as &dyn Setting)
}

impl Setting for AttributeValue {
    fn value(&self) -> AttributeValue {
        self.clone()
    }

    #[inline]
    fn describe(&self, words: &mut Words) {
        match self {
            Self::Scalar(Constant::Integer(value)) => words.integer(*value),
            Self::Scalar(Constant::Float(value)) => {
                words.tag(Tag::Float, 0);
                words.key.push(value.to_bits());
            }
            Self::Function(function) => words.tag(Tag::Function, *function as usize),
            Self::Array(items) => describe_list(items.iter().copied(), words),
        }
    }
}

fn describe_list(items: impl ExactSizeIterator<Item = i128>, words: &mut Words) {
    words.tag(Tag::List, items.len());
    for item in items {
        words.integer(item);
    }
}

macro_rules! settings {
    ($($integer:ty)*; $($other:ty)*) => {
        settings!(@lone $($integer)* $($other)*);
        $(impl<const N: usize> Setting for [$integer; N] {
            fn value(&self) -> AttributeValue {
                (*self).into()
            }

            fn describe(&self, words: &mut Words) {
                describe_list(self.iter().map(|&item| item as i128), words);
            }
        })*
    };
    (@lone $($of:ty)*) => {$(
        impl Setting for $of {
            fn value(&self) -> AttributeValue {
                (*self).into()
            }

            fn describe(&self, words: &mut Words) {
                self.value().describe(words);
            }
        }
    )*};
}
settings!(bool i8 i16 i32 i64 isize u8 u16 u32 u64 usize; f32 f64 UnaryFn BinaryFn TernaryFn CastFn);
