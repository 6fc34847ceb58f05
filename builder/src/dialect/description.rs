//! The signature and traits of an op.

use super::{Count, Dialect, Formula, Parametric, Property};
use crate::Result;
use crate::ir::{Attribute, Builder, Op, TypeRef, Value};
use opsmith_model::format::{self, Named, Part, Piece};
use opsmith_model::{Constant, Container, Element, Elements};
use std::ops::Range;
use std::sync::OnceLock;

/// Gives the result types of an op from its operands' types and its attributes. The builder can
/// make only types and attributes.
pub type ResultTypes =
    for<'f> fn(&Builder<'f>, &[TypeRef<'f>], Attribute<'f>) -> Result<Vec<TypeRef<'f>>>;

/// Builds what an op means from other ops, and returns the values that replace its results.
pub type Lowering = for<'f> fn(&Builder<'f>, Op<'f>) -> Result<Vec<Value<'f>>>;

/// What is known of an op: a stock one from its `.td` file, or a declared one.
#[derive(Debug)]
pub struct Description {
    /// Its full name.
    pub name: &'static str,
    /// Its documentation.
    pub doc: &'static str,
    /// The dialect to register before it is built, unless it is a stock op.
    pub dialect: Option<fn() -> &'static Dialect>,
    /// Its groups of operands.
    pub operands: &'static [Port],
    /// Its groups of results.
    pub results: &'static [Port],
    /// Its attributes.
    pub attributes: &'static [AttributeSlot],
    /// Its regions.
    pub regions: &'static [Port],
    /// Its traits.
    pub traits: Traits,
    /// The classes that it is in.
    pub classes: &'static [&'static Description],
    /// If it is a class and not an op, whether an op is in it.
    pub has_member: Option<for<'f> fn(Op<'f>) -> bool>,
    /// Its custom syntax.
    pub format: Option<&'static str>,
    /// [`format`](Self::format), parsed on first use.
    pub pieces: OnceLock<Option<Vec<Piece>>>,
    /// Its formula, if it is a structured op.
    pub formula: Option<Formula>,
    /// The text of that formula, with its signature.
    pub source: Option<&'static str>,
    /// Checks what its signature cannot say.
    pub verify: Option<for<'f> fn(Op<'f>) -> Result<(), String>>,
    /// Gives its result types.
    pub result_types: Option<ResultTypes>,
    /// Simplifies its one result.
    pub fold: Option<for<'f> fn(Op<'f>) -> Option<Folded<'f>>>,
    /// Gives its value, if it is a constant. Greedy rule sets merge those whose values are equal.
    pub constant: Option<for<'f> fn(&Builder<'f>, Op<'f>) -> Option<Attribute<'f>>>,
    /// Replaces it with ops that can be run.
    pub lower: Option<Lowering>,
}

/// What an op folds to.
#[derive(Clone, Copy, Debug)]
pub enum Folded<'f> {
    /// An earlier value of the same type.
    Value(Value<'f>),
    /// A number, or a splat of it.
    Constant(Constant),
}

/// A set of traits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Traits(pub u32);

impl Traits {
    /// It ends a block.
    pub const TERMINATOR: Self = Self(1);
    /// Its two operands may trade places.
    pub const COMMUTATIVE: Self = Self(1 << 1);
    /// Its regions use no value from outside.
    pub const ISOLATED: Self = Self(1 << 2);
    /// Its blocks need no terminator.
    pub const NO_TERMINATOR: Self = Self(1 << 3);
    /// It has the effects of the ops inside it.
    pub const RECURSIVE_EFFECTS: Self = Self(1 << 4);
    /// It does more than compute its results.
    pub const EFFECTS: Self = Self(1 << 5);
    /// `operandSegmentSizes` divides its operands among the groups.
    pub const OPERAND_SEGMENTS: Self = Self(1 << 6);
    /// All its operands and results have one type.
    pub const SAME_TYPE: Self = Self(1 << 7);
    /// Its one block holds symbols.
    pub const SYMBOL_TABLE: Self = Self(1 << 8);
    /// Each of its results is a new thing, so it may be removed but not merged.
    pub const ALLOCATES: Self = Self(1 << 9);

    /// Whether it has `other`.
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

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

/// How a type follows from the operands, which are named by the position of their group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Implied {
    /// It does not.
    No,
    /// It is that of the operand.
    SameAs(usize),
    /// It is the operand's, with `i1` for its elements.
    BoolLike(usize),
    /// It is the type of the operand's elements, or of its parts if it is a complex number.
    ElementOf(usize),
    /// There is one for each tensor in the group.
    Tensors(usize),
    /// There is one for each operand in the group.
    Each(usize),
    /// It is always this.
    Fixed(Element),
}

/// An attribute of an op.
#[derive(Debug)]
pub struct AttributeSlot {
    /// Its name.
    pub name: &'static str,
    /// Its type in Rust, for messages.
    pub type_name: &'static str,
    /// Whether the op must have it.
    pub required: bool,
    /// Makes its default.
    pub default: Option<for<'f> fn(&Builder<'f>) -> Result<Attribute<'f>>>,
    /// The attribute in its canonical form, if it has the right type.
    pub normalize: for<'f> fn(&Builder<'f>, Attribute<'f>) -> Option<Attribute<'f>>,
    /// Its text in custom syntax, where that is not MLIR's.
    pub short_text: for<'f> fn(Attribute<'f>) -> Option<String>,
    /// The type of a number, which custom syntax leaves out.
    pub element: Option<Element>,
    /// The cases of an enum, as custom syntax writes them.
    pub keywords: &'static [&'static str],
}

impl Constraint {
    pub(super) fn admits(&self, of: TypeRef) -> bool {
        match self {
            Self::Container(Container::Tensor) => of.is_tensor(),
            Self::Container(Container::MemRef) => of.is_memref(),
            Self::Container(Container::Scalar) => of.element_type() == of,
            Self::Elements(elements) => of.element().is_some_and(|element| {
                elements.contains(element) || elements.contains(element.with_sign(false))
            }),
            Self::Declared(parametric) => of.as_attribute().parameters(parametric).is_some(),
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
            Self::Declared(parametric) => write!(
                formatter,
                "a `!{}.{}`",
                (parametric.dialect)().name,
                parametric.name
            ),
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
    let varying = ports
        .clone()
        .filter(|port| port.count != Count::One)
        .count();
    let share = total
        .checked_sub(ports.clone().count() - varying)?
        .checked_div(varying)
        .unwrap_or(0);
    ranges(
        ports.map(|port| (port, if port.count == Count::One { 1 } else { share })),
        total,
    )
}

fn ranges<'p>(lengths: impl Iterator<Item = (&'p Port, usize)>, total: usize) -> Option<Ranges> {
    let mut end = 0usize;
    let range = |(port, length): (&Port, usize)| {
        let fits = length == 1
            || port.count == Count::Variadic
            || port.count == Count::Optional && length == 0;
        let start = end;
        end = end.checked_add(length)?;
        fits.then_some(start..end)
    };
    lengths
        .map(range)
        .collect::<Option<_>>()
        .filter(|_| end == total)
}

impl Description {
    /// Whether it is the class of the linalg ops, named or generic, that do what one stock op does.
    pub(crate) fn is_linalg_form(&self) -> bool {
        self.has_member.is_some() && self.name.starts_with("linalg.")
    }

    /// The operands of `op` in each group, if their number fits.
    pub fn operand_ranges(&self, op: Op) -> Option<Ranges> {
        if !self.traits.has(Traits::OPERAND_SEGMENTS) {
            return divide(self.operands.iter(), op.operand_count());
        }
        let sizes = op
            .attribute("operandSegmentSizes")?
            .as_integers()
            .filter(|sizes| sizes.len() == self.operands.len())?;
        ranges(
            self.operands
                .iter()
                .zip(sizes.into_iter().map(|size| size as usize)),
            op.operand_count(),
        )
    }

    /// The results of `op` in each group, if their number fits.
    pub fn result_ranges(&self, op: Op) -> Option<Ranges> {
        divide(self.results.iter(), op.results().len())
    }

    /// Its `lower` function, or else that of its first class that has one.
    pub(crate) fn lowering(&self) -> Option<Lowering> {
        self.lower
            .or_else(|| self.classes.iter().find_map(|class| class.lower))
    }

    /// Whether two operands of `op` may trade places.
    pub(crate) fn commutes(&self, op: Option<Op>) -> bool {
        let is_among = |symmetric: &[i64]| {
            op.is_none_or(|op| {
                op.attribute("predicate")
                    .and_then(i64::read)
                    .is_some_and(|found| symmetric.contains(&found))
            })
        };
        match self.name {
            "arith.cmpi" => is_among(&[0, 1]),
            "arith.cmpf" => is_among(&[1, 6, 7, 8, 13, 14]),
            _ => self.traits.has(Traits::COMMUTATIVE),
        }
    }

    /// The types that `port` has where none is given, from the types in each group of operands.
    pub(super) fn implied<'f>(
        builder: &Builder<'f>,
        port: &Port,
        operands: &[Vec<TypeRef<'f>>],
    ) -> Option<Vec<TypeRef<'f>>> {
        let first = |group: usize| operands.get(group)?.first().copied();
        Some(vec![match port.implied {
            Implied::No => return None,
            Implied::Each(group) => return operands.get(group).cloned(),
            Implied::Tensors(group) => {
                return Some(
                    operands
                        .get(group)?
                        .iter()
                        .copied()
                        .filter(|of| of.is_tensor())
                        .collect(),
                );
            }
            Implied::SameAs(group) => first(group)?,
            Implied::BoolLike(group) => builder.with_element(first(group)?, Element::Bool).ok()?,
            Implied::ElementOf(group) => element_of(builder, first(group)?),
            Implied::Fixed(element) => builder.element_type(element),
        }])
    }

    /// What its `result_types` function gives, if it has one.
    pub(super) fn infer<'f>(
        &self,
        builder: &Builder<'f>,
        operands: &[TypeRef<'f>],
        attributes: impl FnOnce() -> Vec<(&'f str, Attribute<'f>)>,
    ) -> Option<Result<Vec<TypeRef<'f>>>> {
        let result_types = self.result_types?;
        let infer = || {
            result_types(
                builder,
                operands,
                self.with_defaults(builder, attributes())?,
            )
        };
        Some(crate::error::catch_panic(infer).unwrap_or_else(|panic| {
            Err(crate::Error::ir(format!(
                "the `result_types` of `{}` panicked: {panic}",
                self.name
            )))
        }))
    }

    /// The dictionary of `attributes` and of the defaults that they leave out.
    pub(crate) fn with_defaults<'f>(
        &self,
        builder: &Builder<'f>,
        mut attributes: Vec<(&'f str, Attribute<'f>)>,
    ) -> Result<Attribute<'f>> {
        for slot in self.attributes {
            if let Some(default) = slot
                .default
                .filter(|_| attributes.iter().all(|(name, _)| *name != slot.name))
            {
                attributes.push((slot.name, default(builder)?));
            }
        }
        Ok(builder.dictionary_attribute(&attributes))
    }

    /// Its custom syntax. The macro has checked that it parses.
    pub(crate) fn pieces(&self) -> Option<&[Piece]> {
        let parse = || {
            let named = |ports: &'static [Port], part: fn(usize) -> Part| {
                ports.iter().enumerate().map(move |(position, port)| Named {
                    name: port.name,
                    part: part(position),
                    count: port.count,
                    is_implied: true,
                })
            };
            let attributes = self.attributes.iter().enumerate().map(|(position, slot)| {
                let count = if slot.required && slot.default.is_none() {
                    Count::One
                } else {
                    Count::Optional
                };
                Named {
                    name: slot.name,
                    part: Part::Attribute(position),
                    count,
                    is_implied: true,
                }
            });
            let names = named(self.operands, Part::Operand)
                .chain(named(self.results, Part::Result))
                .chain(named(self.regions, Part::Region));
            format::parse(self.format?, &names.chain(attributes).collect::<Vec<_>>()).ok()
        };
        self.pieces.get_or_init(parse).as_deref()
    }

    /// Whether `op`, a declared op, does more than compute its results.
    pub(crate) fn has_effects(&self, op: Op) -> bool {
        self.traits.has(Traits::EFFECTS)
            || !op.is_terminator()
                && op
                    .operands()
                    .iter()
                    .any(|operand| operand.type_ref().is_memref())
    }
}

impl<'f> Op<'f> {
    /// The operands that a declared op has for its parameter `name`. Any other op has none.
    pub fn operand_group(self, name: &str) -> Vec<Value<'f>> {
        let find = |description: &Description| {
            let group = description
                .operands
                .iter()
                .position(|port| port.name == name)?;
            Some(self.operands()[description.operand_ranges(self)?[group].clone()].to_vec())
        };
        self.description().and_then(find).unwrap_or_default()
    }

    /// The attribute or property `name`, if it has one of the type `T`.
    pub fn property<T: Property<'f>>(self, name: &str) -> Option<T> {
        self.attribute(name).and_then(T::read)
    }
}
