//! Fast-math flags let a pass change the values of the ops that have them, and of no others.

use crate::solver::Floats;
use opsmith_builder::{Module, Op};
use rustc_hash::FxHashSet;
use std::ops::BitOr;

/// The flags that allow another value. All but the last allow another rounding.
const FLAGS: [&str; 5] = ["reassoc", "contract", "arcp", "afn", "nsz"];

/// Ops that round nothing, and that mean the same for real numbers as for floats.
const EXACT: [&str; 7] = [
    "arith.negf",
    "arith.select",
    "math.absf",
    "complex.create",
    "complex.re",
    "complex.im",
    "complex.neg",
];

/// The words between the angle brackets of the attribute `name`.
pub(super) fn words(op: Op, name: &str) -> Vec<String> {
    let text = op
        .attribute(name)
        .map(|it| it.to_string())
        .unwrap_or_default();
    text.split(['<', '>', ',', ' '])
        .skip(1)
        .map(str::to_owned)
        .collect()
}

/// A set of [`FLAGS`].
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Licence(u8);

impl Licence {
    pub fn of(op: Op) -> Self {
        let words = words(op, "fastmath");
        let has = |flag| words.iter().any(|word| word == flag || word == "fast");
        Self(
            FLAGS
                .into_iter()
                .rfold(0, |bits, flag| bits << 1 | u8::from(has(flag))),
        )
    }

    pub fn allows_rounding(self) -> bool {
        self.flags().any(|flag| flag != "nsz")
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn flags(self) -> impl Iterator<Item = &'static str> {
        (0..FLAGS.len())
            .filter(move |bit| self.0 >> bit & 1 == 1)
            .map(|bit| FLAGS[bit])
    }
}

impl BitOr for Licence {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// How the ops on floats compute.
#[derive(Clone, Default)]
pub struct Arithmetic {
    pub(super) is_real: bool,
    /// An op with one of these names and no licence to round is only known to be a function, so it has to stay.
    strict: FxHashSet<String>,
}

impl Arithmetic {
    /// That of both sides of a change to `before`.
    pub fn new(floats: Floats, before: &Module) -> Self {
        let has_floats = |op: &Op| {
            let mut values = op.operands().into_iter().chain(op.results());
            values.any(|it| it.type_ref().element_type().integer_bits().is_none())
        };
        let is_strict = |op: &Op| {
            has_floats(op) && !EXACT.contains(&op.name()) && !Licence::of(*op).allows_rounding()
        };
        let strict = match floats {
            Floats::Relaxed => before.read(|body| {
                body.walk()
                    .filter(is_strict)
                    .map(|op| op.name().to_owned())
                    .collect()
            }),
            Floats::Ieee | Floats::Real => FxHashSet::default(),
        };
        Self {
            is_real: floats != Floats::Ieee,
            strict,
        }
    }

    pub(super) fn is_opaque(&self, op: Op, licence: Licence) -> bool {
        self.strict.contains(op.name()) && !licence.allows_rounding()
    }
}
