//! Element types.

use super::Elements;
use std::fmt;

/// The type of one element. Unlike MLIR's integers, these have a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is the Rust type of the same name")]
pub enum Element {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
    Complex32,
    Complex64,
    /// MLIR's `index`: the type of sizes and loop indices.
    Index,
}

/// The Rust name, MLIR name and width in bits of each element, in the order of the enum.
const TABLE: [(Element, &str, &str, u32); 16] = [
    (Element::Bool, "bool", "i1", 1),
    (Element::I8, "i8", "i8", 8),
    (Element::I16, "i16", "i16", 16),
    (Element::I32, "i32", "i32", 32),
    (Element::I64, "i64", "i64", 64),
    (Element::U8, "u8", "i8", 8),
    (Element::U16, "u16", "i16", 16),
    (Element::U32, "u32", "i32", 32),
    (Element::U64, "u64", "i64", 64),
    (Element::F16, "f16", "f16", 16),
    (Element::BF16, "bf16", "bf16", 16),
    (Element::F32, "f32", "f32", 32),
    (Element::F64, "f64", "f64", 64),
    (Element::Complex32, "Complex32", "complex<f32>", 64),
    (Element::Complex64, "Complex64", "complex<f64>", 128),
    (Element::Index, "usize", "index", 64),
];

impl Element {
    /// Every element type.
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.0)
    }

    /// The element that Rust spells `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = if name == "isize" { "usize" } else { name };
        Self::all().find(|element| element.name() == name)
    }

    /// Its name in Rust.
    pub const fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// Its name in MLIR, which drops the sign.
    pub const fn mlir_name(self) -> &'static str {
        TABLE[self as usize].2
    }

    /// Its width in bits.
    pub const fn bits(self) -> u32 {
        TABLE[self as usize].3
    }

    /// The bytes that it takes in memory.
    pub const fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    /// Whether it is a real floating-point type.
    pub const fn is_float(self) -> bool {
        Elements::FLOAT.contains(self)
    }

    /// Whether it is a complex type.
    pub const fn is_complex(self) -> bool {
        Elements::COMPLEX.contains(self)
    }

    /// Whether it is an unsigned integer.
    pub const fn is_unsigned(self) -> bool {
        Elements::UNSIGNED.contains(self)
    }

    /// Whether it is a signed or an unsigned integer of fixed width.
    pub const fn is_integer(self) -> bool {
        Elements::INTEGER.contains(self)
    }

    /// The type of a complex number's parts. Any other type is its own part.
    pub const fn part(self) -> Self {
        match self {
            Self::Complex32 => Self::F32,
            Self::Complex64 => Self::F64,
            other => other,
        }
    }

    /// The type to accumulate it in: `f32` for `f16` and `bf16`, and else itself.
    pub const fn wide(self) -> Self {
        match self {
            Self::F16 | Self::BF16 => Self::F32,
            other => other,
        }
    }

    /// The integer of the same width with the given sign. Any other type stays as it is.
    pub fn with_sign(self, signed: bool) -> Self {
        let family = if signed {
            Elements::INT
        } else {
            Elements::UNSIGNED
        };
        let twin = family.iter().find(|twin| twin.bits() == self.bits());
        twin.filter(|_| self.is_integer()).unwrap_or(self)
    }

    /// The least and greatest value of an integer, an index or a `bool`.
    pub const fn range(self) -> (i128, i128) {
        let bits = if self.is_complex() { 64 } else { self.bits() };
        if self.is_unsigned() || bits == 1 {
            (0, (1 << bits) - 1)
        } else {
            (-(1 << (bits - 1)), (1 << (bits - 1)) - 1)
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
