//! Groups of operands, results and regions: their types, and how items are divided among them.

use super::{Count, Implied, Parametric};
use crate::ir::{Builder, TypeRef};
use opsmith_model::{Container, Elements};
use std::ops::Range;

/// A group of operands, results or regions.
#[derive(Debug)]
pub struct Port {
    /// Its name.
    pub name: &'static str,
    /// How many it has.
    pub count: Count,
    /// What each type must be.
    pub constraints: &'static [Constraint],
    /// What its type is where none is given.
    pub implied: Implied,
}

/// A condition on a type.
#[derive(Debug)]
pub enum Constraint {
    /// It is a scalar, a tensor or a memref.
    Container(Container),
    /// It is one of these elements, or holds them.
    Elements(Elements),
    /// It is this type of a dialect.
    Declared(&'static Parametric),
}

impl Constraint {
    pub(super) fn admits(&self, of: TypeRef) -> bool {
        match self {
            Self::Container(Container::Tensor) => of.is_any_tensor(),
            Self::Container(Container::MemRef) => of.is_any_memref(),
            Self::Container(Container::Scalar) => of.element_type() == of,
            Self::Elements(elements) => of.element().is_some_and(|element| {
                elements.contains(element) || elements.contains(element.with_sign(false))
            }),
            Self::Declared(parametric) => parametric.parameters(of.as_attribute()).is_some(),
        }
    }
}

impl std::fmt::Display for Constraint {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Container(container) => {
                write!(formatter, "a {}", format!("{container:?}").to_lowercase())
            }
            Self::Elements(elements) => elements.fmt(formatter),
            Self::Declared(Parametric { dialect, name, .. }) => {
                write!(formatter, "a `!{dialect}.{name}`")
            }
        }
    }
}

/// The elements of a shaped type, or the parts of a complex number.
pub(super) fn element_of<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> TypeRef<'f> {
    match of.element() {
        Some(element) if of.element_type() == of => builder.element_type(element.part()),
        _ => of.element_type(),
    }
}

/// The items of each group.
pub type Ranges = smallvec::SmallVec<[Range<usize>; 4]>;

/// Divides `total` items among `ports`. Those whose lengths vary get equal shares.
pub(super) fn divide<'p>(
    ports: impl Iterator<Item = &'p Port> + Clone,
    total: usize,
) -> Option<Ranges> {
    let is_fixed = |port: &Port| port.count == Count::One;
    let fixed = ports.clone().filter(|port| is_fixed(port)).count();
    let varying = ports.clone().count() - fixed;
    let share = total.checked_sub(fixed)?.checked_div(varying).unwrap_or(0);
    let length = |port| if is_fixed(port) { 1 } else { share };
    ranges(ports.map(|port| (port, length(port))), total)
}

pub(super) fn ranges<'p>(
    lengths: impl Iterator<Item = (&'p Port, usize)>,
    total: usize,
) -> Option<Ranges> {
    let mut end = 0usize;
    let range = |(port, length): (&Port, usize)| {
        let fits = length == 1
            || port.count == Count::Variadic
            || port.count == Count::Optional && length == 0;
        let start = end;
        end = end.checked_add(length)?;
        fits.then_some(start..end)
    };
    let ranges = lengths.map(range).collect::<Option<_>>()?;
    (end == total).then_some(ranges)
}
