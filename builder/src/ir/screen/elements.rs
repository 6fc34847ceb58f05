//! The element types that the bodies of linalg's named ops can be built from.

use super::tokens::Tokens;
use crate::ir::TypeRef;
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
    /// The class of the type that is written `of`. `resolve` looks through an alias.
    pub fn parse<'t>(of: &'t str, resolve: impl FnOnce(&'t str) -> &'t str) -> Self {
        let mut tokens = Tokens::new(of);
        Self::named(tokens.next().unwrap_or_default(), || {
            Self::named(resolve(tokens.nth(1).unwrap_or_default()), || Self::Other)
        })
    }

    /// The class of the type that is called `name`. A complex type has its `part`.
    fn named(name: &str, part: impl FnOnce() -> Self) -> Self {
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

    fn is_number(self) -> bool {
        !matches!(self, Self::Index | Self::Other)
    }

    /// Whether `linalg.elementwise` can compute `kind`, which is not `select`, on it.
    fn has(self, kind: &str) -> bool {
        match kind {
            "add" | "mul" => self.is_number(),
            "sub" | "div" => self.is_number() && self != Self::Bool,
            "max_signed" | "min_signed" => self.is_real(),
            "div_unsigned" | "max_unsigned" | "min_unsigned" => self == Self::Integer,
            _ => self == Self::Float,
        }
    }

    /// Whether a named op can cast it to `target`.
    fn casts_to(self, target: Self) -> bool {
        match (self, target) {
            _ if self == target => true,
            (Self::Index, _) => matches!(target, Self::Bool | Self::Integer),
            _ => self.is_real() && (target.is_real() || target == Self::Complex),
        }
    }
}

impl From<TypeRef<'_>> for Class {
    fn from(of: TypeRef) -> Self {
        match of.element() {
            Some(Element::Bool) => Self::Bool,
            Some(Element::Index) => Self::Index,
            Some(element) if element.is_float() => Self::Float,
            Some(element) if element.is_complex() => Self::Complex,
            Some(_) => Self::Integer,
            None => Self::parse(&of.to_string(), |part| part),
        }
    }
}

/// Whether the region builder of the op `name` builds its body or reports why it cannot.
pub fn survives(name: &str, kind: Option<&str>, classes: &[Class]) -> bool {
    let [inputs @ .., output] = classes else {
        return true;
    };
    let can_cast = || inputs.iter().all(|input| input.casts_to(*output));
    match (name, kind) {
        ("linalg.elementwise", Some(kind)) => {
            let family = |class| match class {
                Class::Bool => Class::Integer,
                other => other,
            };
            kind == "select"
                || inputs
                    .iter()
                    .all(|input| input.has(kind) && family(*input) == family(inputs[0]))
        }
        ("linalg.batch_matmul" | "linalg.batch_reduce_matmul", _) => {
            output.is_number() && can_cast()
        }
        ("linalg.map" | "linalg.reduce" | "linalg.select", _) => true,
        _ => *output != Class::ComplexInteger || can_cast(),
    }
}
