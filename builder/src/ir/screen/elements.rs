//! The region builders of linalg's named ops crash on some element types, in the parser and out of it.

use crate::ir::TypeRef;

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
    /// The class of the type that is written `of`.
    pub fn parse(of: &str) -> Self {
        match of.split_at(of.find(char::is_numeric).unwrap_or(of.len())) {
            ("index", "") => Self::Index,
            ("i" | "si" | "ui", "1") => Self::Bool,
            ("i" | "si" | "ui", _) => Self::Integer,
            ("f" | "bf" | "tf", _) => Self::Float,
            ("complex<i" | "complex<si" | "complex<ui", _) => Self::ComplexInteger,
            _ if of.starts_with("complex") => Self::Complex,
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
        match of.element().filter(|_| !of.is_unranked()) {
            Some(element) => Self::parse(element.mlir_name()),
            None => Self::parse(&of.to_string()),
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
        ("linalg.elementwise", Some("select")) => true,
        ("linalg.elementwise", Some(kind)) => {
            let is_integer = |class| matches!(class, Class::Bool | Class::Integer);
            let is_like_first =
                |class| class == inputs[0] || is_integer(class) && is_integer(inputs[0]);
            inputs
                .iter()
                .all(|&input| input.has(kind) && is_like_first(input))
        }
        ("linalg.batch_matmul" | "linalg.batch_reduce_matmul", _) => {
            output.is_number() && can_cast()
        }
        ("linalg.map" | "linalg.reduce" | "linalg.select", _) => true,
        _ => *output != Class::ComplexInteger || can_cast(),
    }
}
