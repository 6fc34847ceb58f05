//! What a fact needs in order to flow through branches, loops and calls.

use super::solver::Solver;
use super::{Analysis, Fact};
use crate::ir::session::Session;
use crate::ir::{Op, Value};

/// A [`Fact`] that can be merged where flows meet.
pub trait Lattice: Fact + PartialEq {
    /// What is true of `value` wherever it comes from, and however it is used.
    fn unknown(value: Value) -> Self;

    /// The sharpest fact that holds both where this one does and where `other` does.
    #[must_use]
    fn join(&self, other: &Self) -> Self;

    /// A fact that covers `next`, to which this one has grown in a loop. A lattice with long chains,
    /// such as that of ranges, should take a large step here.
    #[must_use]
    fn widen(&self, next: &Self) -> Self {
        next.clone()
    }

    /// Going forward, the fact of a block argument that nothing is passed to, such as the index of a
    /// loop. `operands` are those of the op that holds the block.
    fn of_argument(argument: Value, operands: &[Self]) -> Self {
        let _ = operands;
        Self::unknown(argument)
    }
}

/// A [`Lattice`] that flows from the uses of a value to the value.
pub trait Backward: Lattice {
    /// What `op` needs of its operand at `position`, given the facts of its `results`.
    fn of_use(op: Op, position: usize, results: &[Self]) -> Self;
}

pub(super) type Start<F> = fn(&Session, Op<'static>) -> Box<dyn Analysis<F>>;

/// What a builder needs of a [`Lattice`], when it knows only that it has a [`Fact`].
pub(super) struct Flowing<F> {
    pub start: Start<F>,
    pub unknown: fn(Value) -> F,
}

/// How far, and which way, the fact `F` flows.
pub struct Flow<F>(pub(super) Option<Flowing<F>>);

impl<F> Flow<F> {
    /// From the operands of an op to its results, and no further.
    pub const LOCAL: Self = Self(None);
}

impl<F: Lattice> Flow<F> {
    /// From where values are made to where they are used, through branches, regions and calls.
    pub const FORWARD: Self = Self(Some(Flowing {
        start: |session, root| Box::new(Solver::<F>::new(session, root, None)),
        unknown: F::unknown,
    }));
}

impl<F: Backward> Flow<F> {
    /// From where values are used to where they are made, through branches, regions and calls.
    pub const BACKWARD: Self = Self(Some(Flowing {
        start: |session, root| Box::new(Solver::<F>::new(session, root, Some(F::of_use))),
        unknown: F::unknown,
    }));
}

impl<F> std::fmt::Debug for Flow<F> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Flow").finish_non_exhaustive()
    }
}
