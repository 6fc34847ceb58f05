//! A module comes without inputs. This makes up some that it is likely to accept, and that tell wrong
//! rewrites from right ones.

use crate::edges::{self, Edge, Reach};
use crate::flow::Arguments;
use crate::memory;
use crate::plain::Widths;
use crate::planting::Planter;
use crate::survey::{Contents, Survey};
use crate::values::{Data, Sample};
use fastrand::Rng;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::num_complex::Complex64;
use opsmith_builder::with_native;
use opsmith_builder::{Error, ErrorKind, Result};
use opsmith_codegen::{Parameter, Signature};

/// The usual number of ordinary inputs for a function.
pub const TRIALS: usize = 12;

/// What dynamic sizes are first tried at. Most are odd, so that tiles do not divide them.
const SMALL_SIZES: [usize; 7] = [3, 5, 2, 9, 1, 4, 17];

/// So many constants up to that size may be thresholds of a dynamic size.
const MOST_EDGE_SIZES: usize = 3;
const LARGEST_EDGE_SIZE: i128 = 128;

/// The most elements of an input with dynamic sizes, unless its static ones need more.
const MOST_ELEMENTS: usize = 1 << 16;

/// The most elements of any input.
const MOST_STATIC_ELEMENTS: usize = 1 << 28;

/// The work that the edges of one function may take, in elements that are computed.
const EDGE_WORK: usize = 1 << 20;

/// A module with more functions shares that of so many among them.
const MOST_FUNCTIONS: usize = 16;

/// What a call costs beside those, and what an element costs that goes in or out.
const CALL_WORK: usize = 64;
const ELEMENT_WORK: usize = 16;

/// Makes up the inputs of one function.
pub struct Inputs<'a> {
    pub signature: &'a Signature,
    pub survey: &'a Survey,
    pub own: &'a Contents,
    pub widths: &'a Widths,
    pub steering: Arguments,
}

impl Inputs<'_> {
    /// Plants edges up to `limit`.
    pub fn planter(&self, limit: Reach, random: Rng) -> Planter {
        let constants = [&self.own.constants[..], &self.survey.shared.constants].concat();
        let mut all = Vec::new();
        for (position, parameter) in self.signature.arguments.iter().enumerate() {
            let mut edges = edges::of(parameter.r#type.element, self.bits(position), &constants);
            if self.steering.has(position) {
                edges.retain(|edge| is_safe_count(edge, parameter));
            } else {
                edges.retain(|edge| edge.reach <= limit);
            }
            all.push(edges);
        }
        Planter::new(all, random)
    }

    /// How many trials get edges, if `elements` go in and out of a call. A cheap function gets enough
    /// for all pairs of edges. A costly one gets as many as `trials`, which is that of ordinary inputs.
    pub fn edge_trials(&self, planter: &Planter, elements: usize, trials: usize) -> usize {
        let moves = elements.saturating_mul(ELEMENT_WORK);
        let work = [self.own.work, self.survey.shared.work, CALL_WORK, moves];
        let share = EDGE_WORK * MOST_FUNCTIONS / self.survey.functions.len().max(MOST_FUNCTIONS);
        let affordable = share / work.into_iter().fold(0, usize::saturating_add);
        let usual = affordable.min(planter.trials_for_all_pairs());
        (usual.saturating_mul(trials) / TRIALS).max(trials)
    }

    /// The width of the integers of an argument.
    fn bits(&self, position: usize) -> u32 {
        let narrow = self.widths.get(&(self.signature.name.clone(), position));
        let element = self.signature.arguments[position].r#type.element;
        narrow.copied().unwrap_or(element.bits().min(64))
    }

    /// The arguments for one attempt to call the function. No float is larger than 2.
    pub fn ordinary(&self, attempt: usize, random: &mut Rng) -> Result<Vec<Data>> {
        let sizes = &self.survey.sizes;
        let small = SMALL_SIZES[attempt % SMALL_SIZES.len()];
        let known = random.choice(sizes).copied().unwrap_or(small);
        // Equal sizes suit most functions, and unequal ones show more.
        self.sized(attempt, random, |random| match attempt % 5 {
            0 | 1 => small,
            2 => SMALL_SIZES[random.usize(..SMALL_SIZES.len())],
            3 => known,
            _ if random.bool() => small,
            _ => random.choice(sizes).copied().unwrap_or(small),
        })
    }

    /// The edges of dynamic sizes, if there are any: zero, and just past the first small constants.
    pub fn edge_sizes(&self) -> Vec<usize> {
        let past = |constant: &Constant| match *constant {
            Constant::Integer(size @ 2..=LARGEST_EDGE_SIZE) => Some(size as usize + 1),
            _ => None,
        };
        let is_dynamic = |parameter: &Parameter| parameter.r#type.shape.contains(&None);
        if !self.signature.arguments.iter().any(is_dynamic) {
            return Vec::new();
        }
        let sizes = self.own.constants.iter().filter_map(past);
        sizes.take(MOST_EDGE_SIZES).chain([0]).collect()
    }

    /// Ordinary numbers, with each dynamic size from `dynamic`.
    pub fn sized(
        &self,
        attempt: usize,
        random: &mut Rng,
        dynamic: impl Fn(&mut Rng) -> usize,
    ) -> Result<Vec<Data>> {
        let small = SMALL_SIZES[attempt % SMALL_SIZES.len()];
        let mut inputs = Vec::new();
        for (position, Parameter { r#type: of, .. }) in self.signature.arguments.iter().enumerate()
        {
            let given = |size: &Option<usize>| size.unwrap_or_else(|| dynamic(random));
            let mut shape = Vec::from_iter(of.shape.iter().map(given));
            if count(&shape) > MOST_ELEMENTS {
                shape = Vec::from_iter(of.shape.iter().map(|size| size.unwrap_or(small.min(2))));
            }
            if count(&shape) > MOST_STATIC_ELEMENTS {
                let name = &self.signature.name;
                let message = format!("the `{of}` that `{name}` takes is too large");
                return Err(Error::new(ErrorKind::Unsupported, message));
            }
            let input =
                with_native!(of.element, T => self.array::<T>(position, &shape, attempt, random));
            inputs.push(input?);
        }
        Ok(inputs)
    }

    fn array<T: Sample>(
        &self,
        position: usize,
        shape: &[usize],
        attempt: usize,
        random: &mut Rng,
    ) -> Result<Data> {
        let bits = self.bits(position);
        let may_be_wide = !self.steering.has(position) && T::ELEMENT != Element::Index;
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
            <T as Sample>::new(edges::wrapped(integer, bits), float)
        };
        let elements = std::iter::repeat_with(element).take(shape.iter().product());
        Ok(Box::new(memory::collect(shape, elements)?))
    }
}

/// Whether a loop that `edge` steers is sure to be short. A count may be taken as having no sign.
fn is_safe_count(edge: &Edge, parameter: &Parameter) -> bool {
    let is_float = parameter.r#type.element.is_float();
    let least = if is_float { -16.0 } else { 0.0 };
    edge.reach < Reach::Extreme && (least..=16.0).contains(&edge.number.real())
}

/// The number of elements, with an empty dimension counted as one, as `ndarray` limits it.
fn count(shape: &[usize]) -> usize {
    let sizes = shape.iter().map(|&size| size.max(1));
    sizes.fold(1, usize::saturating_mul)
}
