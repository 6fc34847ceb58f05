//! Checks the arrays that C passes, for which no borrow checker vouches.
//!
//! Kernels take it that what they write overlaps nothing else. To decide that exactly is NP-hard, so
//! the test accepts the layouts that slicing and transposing give, and refuses the rest.

use core::num::NonZeroUsize;

/// A period so long that no two addresses agree modulo it.
const ALL_MEMORY: NonZeroUsize = NonZeroUsize::new(1 << 63).unwrap();

/// Where the elements of an array are.
#[derive(Clone, Copy, Debug)]
pub struct Array<'a> {
    /// The address of the first element.
    pub address: usize,
    /// The size of each dimension.
    pub sizes: &'a [usize],
    /// The stride of each dimension, in elements.
    pub strides: &'a [isize],
    /// The size of an element.
    pub element_bytes: usize,
}

impl Array<'_> {
    /// Whether memory could hold it. Only an empty array may be null.
    pub fn is_possible(&self) -> bool {
        let factors = self.sizes.iter().map(|&size| size.max(1));
        let bytes = factors.fold(self.element_bytes, usize::saturating_mul);
        isize::try_from(bytes).is_ok() && (self.address != 0 || self.is_empty())
    }

    fn is_empty(&self) -> bool {
        self.sizes.contains(&0)
    }

    /// The number of steps along each dimension, and the bytes of one.
    fn axes(&self) -> impl Iterator<Item = (usize, isize)> {
        let step = |stride: isize| stride.wrapping_mul(self.element_bytes as isize);
        let axes = self.sizes.iter().zip(self.strides);
        axes.map(move |(size, &stride)| (size.saturating_sub(1), step(stride)))
    }

    /// Its lowest address modulo `period`, and the length of what it covers from there.
    fn span(&self, period: NonZeroUsize) -> (usize, usize) {
        let (mut low, mut length) = (self.address, self.element_bytes);
        for (steps, step) in self.axes() {
            if step.unsigned_abs() % period != 0 {
                let reach = steps.saturating_mul(step.unsigned_abs());
                length = length.saturating_add(reach);
                if step < 0 {
                    low = low.wrapping_sub(reach);
                }
            }
        }
        (low % period, length)
    }

    /// Whether the two lie apart, or take turns within each step of some dimension.
    fn avoids(&self, other: &Self) -> bool {
        let differs_modulo = |period: NonZeroUsize| {
            let ((start, length), (other_start, other_length)) =
                (self.span(period), other.span(period));
            let ahead = (other_start + period.get() - start) % period;
            length <= ahead && other_length <= period.get() - ahead
        };
        let axes = self.axes().chain(other.axes());
        let mut steps = axes.filter_map(|(_, step)| NonZeroUsize::new(step.unsigned_abs()));
        differs_modulo(ALL_MEMORY) || steps.any(differs_modulo)
    }

    /// Whether the step of each dimension goes beyond all that the others of no greater step reach.
    fn has_own_elements(&self) -> bool {
        let axes = || {
            self.axes()
                .map(|(steps, step)| (steps, step.unsigned_abs()))
                .enumerate()
        };
        axes().all(|(axis, (steps, step))| {
            let inner =
                axes().filter(|&(other, (_, other_step))| other != axis && other_step <= step);
            let reaches = inner.map(|(_, (steps, step))| steps.saturating_mul(step));
            steps == 0 || step > reaches.fold(0, usize::saturating_add)
        })
    }
}

/// Whether each element of the first `written` arrays is certain to share no byte with any other.
pub fn are_apart<'a>(mut arrays: impl Iterator<Item = Array<'a>> + Clone, written: usize) -> bool {
    for _ in 0..written {
        if let Some(array) = arrays.next().filter(|array| !array.is_empty()) {
            let is_apart = |other: Array<'a>| other.is_empty() || array.avoids(&other);
            if !array.has_own_elements() || !arrays.clone().all(is_apart) {
                return false;
            }
        }
    }
    true
}
