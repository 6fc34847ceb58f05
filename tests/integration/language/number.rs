//! The exact value of any element, and Rust's `as` between all of them.

use opsmith::Native;
use opsmith::prelude::*;
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
pub enum Exact {
    Integer(i128),
    /// The real and the imaginary part.
    Float(f64, f64),
}

pub trait Number: Native + std::fmt::Debug {
    fn exact(self) -> Exact;
    fn from_exact(value: Exact) -> Self;

    fn of(value: f64) -> Self {
        Self::from_exact(Exact::Float(value, 0.0))
    }

    fn cast<U: Number>(self) -> U {
        U::from_exact(self.exact())
    }
}

macro_rules! primitives {
    ($($of:ty: |$value:ident| $exact:expr, as $through:ty;)*) => {$(
        impl Number for $of {
            fn exact(self) -> Exact {
                let $value = self;
                $exact
            }

            fn from_exact(value: Exact) -> Self {
                match value {
                    Exact::Integer(value) => value as $through as Self,
                    Exact::Float(value, _) => value as $through as Self,
                }
            }
        }
    )*};
    ($($of:ty)*) => { primitives!($($of: |value| Exact::Integer(value.into()), as $of;)*); };
}
primitives!(i8 i16 i32 i64 u8 u16 u32 u64);
primitives! {
    usize: |value| Exact::Integer((value as i64).into()), as i64;
    f32: |value| Exact::Float(value.into(), 0.0), as f32;
    f64: |value| Exact::Float(value, 0.0), as f64;
}

impl Number for bool {
    fn exact(self) -> Exact {
        Exact::Integer(self.into())
    }

    fn from_exact(value: Exact) -> Self {
        match value {
            Exact::Integer(value) => value != 0,
            Exact::Float(re, im) => re != 0.0 || im != 0.0,
        }
    }
}

/// Rounds to an odd `f32` where inexact, so that a second rounding gives what one would.
fn round_to_odd(value: Exact) -> f32 {
    let nearest = f32::from_exact(value);
    let excess = match value {
        Exact::Integer(value) => Some((nearest.abs() as i128).cmp(&value.abs())),
        Exact::Float(value, _) => f64::from(nearest.abs()).partial_cmp(&value.abs()),
    };
    match excess {
        Some(Ordering::Greater) => f32::from_bits((nearest.to_bits() - 1) | 1),
        Some(Ordering::Less) => f32::from_bits(nearest.to_bits() | 1),
        _ => nearest,
    }
}

macro_rules! halves {
    ($($of:ty)*) => {$(
        impl Number for $of {
            fn exact(self) -> Exact {
                Exact::Float(self.into(), 0.0)
            }

            fn from_exact(value: Exact) -> Self {
                Self::from_f32(round_to_odd(value))
            }
        }
    )*};
}
halves!(f16 bf16);

macro_rules! complexes {
    ($($of:ty)*) => {$(
        impl Number for $of {
            fn exact(self) -> Exact {
                Exact::Float(self.re.into(), self.im.into())
            }

            fn from_exact(value: Exact) -> Self {
                let im = match value {
                    Exact::Integer(_) => 0.0,
                    Exact::Float(_, im) => im,
                };
                Self::new(Number::from_exact(value), Number::of(im))
            }
        }
    )*};
}
complexes!(Complex32 Complex64);

impl Exact {
    /// With no tolerance, the two zeros differ. NaN equals NaN.
    pub fn matches(self, expected: Self, tolerance: f64) -> bool {
        match (self, expected) {
            (Self::Integer(found), Self::Integer(expected)) => found == expected,
            (Self::Float(re, im), Self::Float(expected_re, expected_im)) => {
                let allowed = tolerance * expected_re.hypot(expected_im).max(1e-2);
                let close = |found: f64, expected: f64| {
                    found.to_bits() == expected.to_bits()
                        || found.is_nan() && expected.is_nan()
                        || (found - expected).abs() < allowed
                };
                close(re, expected_re) && close(im, expected_im)
            }
            _ => false,
        }
    }
}

/// Calls `function::<T>(arguments)` for each listed type.
macro_rules! for_types {
    ($function:ident $arguments:tt: $($of:ty)*) => { $($function::<$of> $arguments;)* };
}
pub(super) use for_types;
