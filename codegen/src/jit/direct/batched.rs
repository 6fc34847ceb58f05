//! A wrong rank should be a compile error, with a `[B]` too.

use ndarray::{Dimension, Ix0, Ix1, Ix2, Ix3, Ix4, Ix5, Ix6, IxDyn};

/// The dimensions of an operand that has a `[B]` and `N` other sizes.
#[diagnostic::on_unimplemented(
    message = "this operand needs at least {N} dimensions, but it has `{Self}`",
    label = "too few dimensions"
)]
pub trait Batched<const N: usize>: Dimension {
    /// The dimensions of `[B]` alone.
    type Batch: Dimension;
}

impl<const N: usize> Batched<N> for IxDyn {
    type Batch = Self;
}

macro_rules! batched {
    ($($whole:ty: $($others:literal $batch:ty),*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl Batched<$others> for $whole {
            type Batch = $batch;
        }
    )*)*};
}

batched! {
    Ix0: 0 Ix0;
    Ix1: 0 Ix1, 1 Ix0;
    Ix2: 0 Ix2, 1 Ix1, 2 Ix0;
    Ix3: 0 Ix3, 1 Ix2, 2 Ix1, 3 Ix0;
    Ix4: 0 Ix4, 1 Ix3, 2 Ix2, 3 Ix1, 4 Ix0;
    Ix5: 0 Ix5, 1 Ix4, 2 Ix3, 3 Ix2, 4 Ix1, 5 Ix0;
    Ix6: 0 Ix6, 1 Ix5, 2 Ix4, 3 Ix3, 4 Ix2, 5 Ix1, 6 Ix0;
}
