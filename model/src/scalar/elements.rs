//! Sets of element types.

use super::Element;
use std::fmt;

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
