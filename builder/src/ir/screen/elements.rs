//! The element types that the bodies of linalg's named ops can be built from.

use opsmith_model::Element;

/// What linalg's region builders tell apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Bool,
    Integer,
    Index,
    Float,
    Complex,
    ComplexInteger,
    Other,
}

impl Class {
    /// The class of the type that is called `name`. A complex type has its `part`.
    pub fn named(name: &str, part: impl FnOnce() -> Self) -> Self {
        let (letters, width) = name.split_at(name.find(char::is_numeric).unwrap_or(name.len()));
        match (letters, width) {
            ("index", "") => Self::Index,
            ("complex", "") if part() == Self::Float => Self::Complex,
            ("complex", "") => Self::ComplexInteger,
            ("i" | "si" | "ui", "1") => Self::Bool,
            ("i" | "si" | "ui", _) => Self::Integer,
            ("f" | "bf" | "tf", _) => Self::Float,
            _ => Self::Other,
        }
    }

    fn is_real(self) -> bool {
        matches!(self, Self::Bool | Self::Integer | Self::Float)
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Index | Self::Other)
    }

    /// Whether `linalg.elementwise` can compute `kind`, which is not `select`, on it.
    pub fn has(self, kind: &str) -> bool {
        match kind {
            "add" | "mul" => self.is_number(),
            "sub" | "div" => self.is_number() && self != Self::Bool,
            "max_signed" | "min_signed" => self.is_real(),
            "div_unsigned" | "max_unsigned" | "min_unsigned" => self == Self::Integer,
            _ => self == Self::Float,
        }
    }

    /// Whether a named op can cast it to `target`.
    pub fn casts_to(self, target: Self) -> bool {
        match (self, target) {
            _ if self == target => true,
            (Self::Index, _) => matches!(target, Self::Bool | Self::Integer),
            _ => self.is_real() && (target.is_real() || target == Self::Complex),
        }
    }
}

impl From<Element> for Class {
    fn from(element: Element) -> Self {
        match element {
            Element::Bool => Self::Bool,
            Element::Index => Self::Index,
            _ if element.is_float() => Self::Float,
            _ if element.is_complex() => Self::Complex,
            _ => Self::Integer,
        }
    }
}
