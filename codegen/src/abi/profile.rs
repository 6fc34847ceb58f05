//! To show where the time of a call goes, each kernel has a record of its launches.

use opsmith_builder::Place;
use std::time::Duration;

/// What one fused kernel did during [`Program::profile`](crate::Program::profile).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelProfile {
    /// The sizes of its main loops, such as `512x1024 over 256, and 1 more`: the parallel ones, the
    /// reductions, and how many other loop nests are fused with those.
    pub summary: String,
    /// The place of its first op.
    pub place: Option<Place>,
    /// How many times it ran.
    pub launches: u64,
    /// The time of all its launches.
    pub time: Duration,
    /// The arithmetic of all its launches. A function such as `exp` counts as one operation.
    pub operations: u128,
}

impl KernelProfile {
    pub(crate) fn new(summary: String, place: Option<Place>) -> Self {
        Self {
            summary,
            place,
            launches: 0,
            time: Duration::ZERO,
            operations: 0,
        }
    }

    pub(crate) fn clear(&mut self) {
        (self.launches, self.time, self.operations) = (0, Duration::ZERO, 0);
    }

    pub(crate) fn add(&mut self, time: Duration, operations: usize) {
        self.launches += 1;
        self.time += time;
        self.operations += operations as u128;
    }
}

/// A place where compiled code stays scalar or gathers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Remark {
    /// What is slow and why. It calls the loops of the op's `linalg.generic` `d0`, `d1` and so on.
    pub text: String,
    /// The place of the op.
    pub place: Option<Place>,
}
