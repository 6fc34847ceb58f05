//! Makes up inputs that a module is likely to accept, and that tell wrong rewrites from right ones.

use super::memory;
use super::values::{Data, Sample};
use crate::model::Element;
use crate::native::with_native;
use crate::num_complex::Complex64;
use crate::{Error, ErrorKind, Module, Op, Parameter, Place, Result, Signature};
use fastrand::Rng;
use std::collections::{BTreeSet, HashMap};

/// What dynamic sizes are first tried at. Most are odd, so that tiles do not divide them.
const SMALL_SIZES: [usize; 7] = [3, 5, 2, 9, 1, 4, 17];

/// The most elements of an input with dynamic sizes, unless its static ones need more.
const MOST_ELEMENTS: usize = 1 << 16;

/// The most elements of any input.
const MOST_STATIC_ELEMENTS: usize = 1 << 28;

/// What a module tells about the inputs that suit it.
pub struct Survey {
    /// Where each function is.
    pub places: HashMap<String, Place>,
    /// The relative error that its coarsest float type explains.
    pub tolerance: f64,
    /// Its static sizes, which a dynamic one may have to equal.
    sizes: Vec<usize>,
    /// Whether an integer may become a size or a trip count, and so must be small.
    has_counts: bool,
}

impl Survey {
    pub fn of(module: &Module) -> Self {
        module.read(|body| {
            let ops: Vec<_> = body.ops().flat_map(Op::walk).collect();
            let arguments = ops
                .iter()
                .flat_map(|op| op.blocks())
                .flat_map(|block| block.arguments());
            let values = ops.iter().flat_map(|op| op.results()).chain(arguments);
            let types: Vec<_> = values.filter_map(|value| value.r#type()).collect();
            let sizes: BTreeSet<_> = types
                .iter()
                .flat_map(|of| of.shape.iter().flatten().copied())
                .collect();
            let tolerance = |element: Element| match element.part() {
                Element::BF16 => 5e-2,
                Element::F16 => 1e-2,
                Element::F32 => 1e-4,
                _ => 1e-10,
            };
            let counts = |op: &Op| {
                ["arith.index_cast", "index.", "scf.", "cf.cond_br"]
                    .iter()
                    .any(|start| op.name().starts_with(start))
            };
            Self {
                places: body
                    .ops()
                    .filter_map(|op| Some((op.symbol()?.into_owned(), op.location().place()?)))
                    .collect(),
                tolerance: types
                    .iter()
                    .map(|of| tolerance(of.element))
                    .fold(0.0, f64::max),
                sizes: sizes.into_iter().collect(),
                has_counts: ops.iter().any(counts),
            }
        })
    }

    /// The arguments for one attempt to call a function.
    pub fn inputs(
        &self,
        signature: &Signature,
        attempt: usize,
        random: &mut Rng,
    ) -> Result<Vec<Data>> {
        let small = SMALL_SIZES[attempt % SMALL_SIZES.len()];
        let known = random.choice(&self.sizes).copied().unwrap_or(small);
        let input = |parameter: &Parameter| {
            // Equal sizes suit most functions, and unequal ones show more.
            let mut dynamic = || match attempt % 5 {
                0 | 1 => small,
                2 => SMALL_SIZES[random.usize(..SMALL_SIZES.len())],
                3 => known,
                _ if random.bool() => small,
                _ => random.choice(&self.sizes).copied().unwrap_or(small),
            };
            let declared = &parameter.r#type.shape;
            let mut shape: Vec<_> = declared
                .iter()
                .map(|size| size.unwrap_or_else(&mut dynamic))
                .collect();
            if count(&shape) > MOST_ELEMENTS {
                shape = declared
                    .iter()
                    .map(|size| size.unwrap_or(small.min(2)))
                    .collect();
            }
            if count(&shape) > MOST_STATIC_ELEMENTS {
                let message = format!(
                    "the `{}` that `{}` takes is too large",
                    parameter.r#type, signature.name
                );
                return Err(Error::new(ErrorKind::Argument, message));
            }
            with_native!(parameter.r#type.element, T => self.array::<T>(&shape, attempt, random))
        };
        signature.arguments.iter().map(input).collect()
    }

    fn array<T: Sample>(&self, shape: &[usize], attempt: usize, random: &mut Rng) -> Result<Data> {
        let may_be_wide = !self.has_counts && T::ELEMENT != Element::Index;
        // Few digits are easy to read in a report.
        let fraction = |random: &mut Rng| f64::from(random.i32(1..=2000)) / 1000.0;
        let element = || {
            let mut part = || match attempt % 4 {
                0 if random.bool() => -fraction(random),
                0 | 1 => fraction(random),
                // Zeros and ties.
                2 => f64::from(random.i8(-2..=2)),
                _ => f64::from(random.i32(-1000..=1000)) / 1000.0,
            };
            let float = Complex64::new(part(), part());
            let integer = match attempt % 4 {
                1 => random.i64(1..=8),
                2 => random.i64(0..=1),
                3 if may_be_wide => random.i64(..),
                _ if T::ELEMENT == Element::Index => random.i64(0..=4),
                _ => random.i64(-8..=8),
            };
            <T as Sample>::new(integer, float)
        };
        let elements = std::iter::repeat_with(element).take(shape.iter().product());
        Ok(Box::new(memory::collect(shape, elements)?))
    }
}

/// The number of elements, with an empty dimension counted as one, as `ndarray` limits it.
fn count(shape: &[usize]) -> usize {
    shape
        .iter()
        .fold(1, |count, &size| count.saturating_mul(size.max(1)))
}
