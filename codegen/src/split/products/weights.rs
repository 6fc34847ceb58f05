//! Constant bytes are seen at compile time. So their range is known, and their words and sums are made once.

use super::factor::Factor;
use super::ranges::Range;
use crate::abi::data::{Constants, Contents, Derivation, Method};
use ndarray::{ArrayViewD, Axis};
use opsmith_builder::model::Element::{self, I8, U8};
use opsmith_builder::{Builder, Value};
use std::sync::Arc;

/// The contents of a constant memref of bytes.
pub struct Bytes<'f> {
    memref: Value<'f>,
    contents: Arc<Contents>,
    signed: Range,
    unsigned: Range,
}

/// A factor that only widens constant bytes.
#[derive(Clone)]
pub struct Weights {
    contents: Arc<Contents>,
    /// The size of each dimension of the factor.
    shape: Vec<usize>,
    pub element: Element,
    pub range: Range,
}

impl<'f> Bytes<'f> {
    pub fn of(module: &Builder<'f>, memref: Value<'f>, data: &mut Constants) -> Option<Self> {
        if memref.element() != Some(I8) {
            return None;
        }
        let contents = data.contents(module, memref)?;
        let (bytes, signed) = (
            contents.bytes.iter(),
            contents.bytes.iter().map(|byte| byte.cast_signed()),
        );
        Some(Self {
            memref,
            signed: (signed.clone().min()?.into(), signed.max()?.into()),
            unsigned: ((*bytes.clone().min()?).into(), (*bytes.max()?).into()),
            contents: contents.clone(),
        })
    }

    pub fn weights(&self, factor: &Factor<'f>) -> Option<Weights> {
        let main = &factor.main;
        if main.value != self.memref || !main.is_projection() {
            return None;
        }
        let axes = main.subscripts.iter().zip(main.value.shape());
        let walked = axes.filter(|(subscript, _)| subscript.as_index().is_some());
        let element = factor.widened_bytes()?;
        Some(Weights {
            contents: self.contents.clone(),
            shape: walked.map(|(_, size)| size).collect::<Option<_>>()?,
            element,
            range: if element == U8 {
                self.unsigned
            } else {
                self.signed
            },
        })
    }
}

impl Weights {
    fn value(&self, byte: u8) -> i32 {
        match self.element {
            U8 => byte.into(),
            _ => byte.cast_signed().into(),
        }
    }

    pub fn derivation(&self, lift: i32, method: Method) -> Derivation {
        Derivation {
            source: self.contents.name.clone(),
            reading: (self.shape.clone(), self.element),
            lift,
            method,
        }
    }

    /// The shape of its sums over `axes`.
    pub fn shape_of_sums(&self, axes: &[usize]) -> Vec<usize> {
        let kept = (0..self.shape.len()).filter(|axis| !axes.contains(axis));
        kept.map(|axis| self.shape[axis]).collect()
    }

    /// The shape of its words, which hold `depth` neighbours along `axis`.
    pub fn shape_of_words(&self, axis: usize, depth: usize) -> Vec<usize> {
        let mut shape = self.shape.clone();
        shape[axis] = shape[axis].div_ceil(depth);
        shape
    }

    /// Puts each value plus `lift` in `N` bytes of its word. `words` is zero, and the rest of it stays so.
    pub fn write_words<const N: usize>(
        &self,
        axis: usize,
        depth: usize,
        lift: i32,
        words: &mut [u8],
    ) {
        let (extent, inner) = (self.shape[axis], self.shape[axis + 1..].iter().product());
        let parts = words.as_chunks_mut::<N>().0;
        let slabs = parts.chunks_mut(extent.next_multiple_of(depth) * inner);
        for (slab, source) in slabs.zip(self.contents.bytes.chunks(extent * inner)) {
            for (at, row) in source.chunks(inner).enumerate() {
                let first = at / depth * depth * inner + at % depth;
                for (part, &byte) in slab[first..].iter_mut().step_by(depth).zip(row) {
                    part.copy_from_slice(&(self.value(byte) + lift).to_le_bytes()[..N]);
                }
            }
        }
    }

    /// Writes the wrapped sums of each value plus `lift` over `axes`, which ascend.
    pub fn write_sums(&self, axes: &[usize], lift: i32, memory: &mut [u8]) {
        let bytes = ArrayViewD::from_shape(&self.shape[..], &self.contents.bytes)
            .expect("it fills the shape");
        let (&last, others) = axes.split_last().expect("a factor has a reduction");
        let add = |sum: &i32, &byte: &u8| sum.wrapping_add(self.value(byte) + lift);
        let mut sums = bytes.fold_axis(Axis(last), 0, add);
        for &axis in others.iter().rev() {
            sums = sums.fold_axis(Axis(axis), 0, |sum: &i32, &part| sum.wrapping_add(part));
        }
        for (word, sum) in memory.as_chunks_mut().0.iter_mut().zip(sums) {
            *word = sum.to_le_bytes();
        }
    }
}
