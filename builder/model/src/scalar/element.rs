//! Element types, and the sets of them that bounds name.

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

/// A set of element types: the bound of a type variable, or the domain of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Elements(u16);

impl Elements {
    /// `bool` alone.
    pub const BOOL: Self = Self::only(Element::Bool);
    /// Sizes and indices.
    pub const INDEX: Self = Self::only(Element::Index);
    /// The bound `Int`: signed integers.
    pub const INT: Self = Self::span(Element::I8, Element::I64);
    /// The bound `Unsigned`.
    pub const UNSIGNED: Self = Self::span(Element::U8, Element::U64);
    /// The bound `Integer`: integers of either sign.
    pub const INTEGER: Self = Self::INT.or(Self::UNSIGNED);
    /// The bound `Float`.
    pub const FLOAT: Self = Self::span(Element::F16, Element::F64);
    /// The bound `Complex`.
    pub const COMPLEX: Self = Self::span(Element::Complex32, Element::Complex64);
    /// The bound `Num`: floats and signed integers.
    pub const NUM: Self = Self::FLOAT.or(Self::INT);
    /// The bound `Real`: floats and integers of either sign.
    pub const REAL: Self = Self::FLOAT.or(Self::INTEGER);
    /// The bound `Number`: everything but `bool`.
    pub const NUMBER: Self = Self::REAL.or(Self::COMPLEX);
    /// What a type variable with no bound takes.
    pub const ANY: Self = Self::NUMBER.or(Self::BOOL);

    /// Each bound that a type variable can have, by name.
    pub const BOUNDS: [(&'static str, Self); 8] = [
        ("Float", Self::FLOAT),
        ("Int", Self::INT),
        ("Unsigned", Self::UNSIGNED),
        ("Complex", Self::COMPLEX),
        ("Num", Self::NUM),
        ("Integer", Self::INTEGER),
        ("Real", Self::REAL),
        ("Number", Self::NUMBER),
    ];

    /// The set of one element.
    pub const fn only(element: Element) -> Self {
        Self(1 << element as u16)
    }

    const fn span(first: Element, last: Element) -> Self {
        Self((2 << last as u16) - (1 << first as u16))
    }

    /// The set whose [`bits`](Self::bits) are these.
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    /// One bit for each element, so that a macro can write the set down.
    pub const fn bits(self) -> u16 {
        self.0
    }

    /// The union.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The intersection.
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether it holds no element.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether it holds `element`.
    pub const fn contains(self, element: Element) -> bool {
        self.includes(Self::only(element))
    }

    /// Whether it holds all of `other`.
    pub const fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Its elements.
    pub fn iter(self) -> impl Iterator<Item = Element> {
        Element::all().filter(move |&element| self.contains(element))
    }
}

/// Describes the set in words: "a float or a signed integer".
impl fmt::Display for Elements {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let families = [
            (Self::FLOAT, "a float"),
            (Self::INTEGER, "an integer"),
            (Self::INT, "a signed integer"),
            (Self::UNSIGNED, "an unsigned integer"),
            (Self::COMPLEX, "a complex number"),
        ];
        let mut left = self.and(Self::ANY);
        let mut words = Vec::new();
        for (family, word) in families {
            if left.includes(family) {
                left.0 &= !family.0;
                words.push(word.to_owned());
            }
        }
        words.extend(left.iter().map(|element| format!("`{element}`")));
        if words.is_empty() {
            words.push("an index".into());
        }
        formatter.write_str(&words.join(" or "))
    }
}
