//! What is known of an op: its signature, traits and hooks.

use super::port::{divide, element_of, ranges};
use super::{Count, Dialect, Formula, Implied, Port, Property, Ranges, Traits};
use crate::Result;
use crate::ir::{Attribute, Builder, Op, TypeRef, Value};
use opsmith_model::format::{self, Named, Part, Piece};
use opsmith_model::{Constant, Element};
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
    #[doc(hidden)]
    pub dialect: Option<fn() -> &'static Dialect>,
    /// Its groups of operands.
    #[doc(hidden)]
    pub operands: &'static [Port],
    /// Its groups of results.
    #[doc(hidden)]
    pub results: &'static [Port],
    /// Its attributes.
    #[doc(hidden)]
    pub attributes: &'static [AttributeSlot],
    /// Its regions.
    #[doc(hidden)]
    pub regions: &'static [Port],
    /// Its traits.
    #[doc(hidden)]
    pub traits: Traits,
    /// The classes that it is in.
    #[doc(hidden)]
    pub classes: &'static [&'static Description],
    /// If it is a class and not an op, whether an op is in it.
    #[doc(hidden)]
    pub has_member: Option<for<'f> fn(Op<'f>) -> bool>,
    /// Its custom syntax.
    #[doc(hidden)]
    pub format: Option<&'static str>,
    /// [`format`](Self::format), parsed on first use.
    #[doc(hidden)]
    pub pieces: OnceLock<Option<Vec<Piece>>>,
    /// Its formula, if it is a structured op.
    #[doc(hidden)]
    pub formula: Option<Formula>,
    /// The text of that formula, with its signature.
    #[doc(hidden)]
    pub source: Option<&'static str>,
    /// Checks what its signature cannot say.
    #[doc(hidden)]
    pub verify: Option<for<'f> fn(Op<'f>) -> Result<(), String>>,
    /// Gives its result types.
    #[doc(hidden)]
    pub result_types: Option<ResultTypes>,
    /// Simplifies its one result.
    #[doc(hidden)]
    pub fold: Option<for<'f> fn(Op<'f>) -> Option<Folded<'f>>>,
    /// Gives its value, if it is a constant. Greedy rule sets merge those whose values are equal.
    #[doc(hidden)]
    pub constant: Option<for<'f> fn(&Builder<'f>, Op<'f>) -> Option<Attribute<'f>>>,
    /// Replaces it with ops that can be run.
    #[doc(hidden)]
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

impl Description {
    /// The operands of `op` in each group, if their number fits.
    pub(crate) fn operand_ranges(&self, op: Op) -> Option<Ranges> {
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
    pub(crate) fn result_ranges(&self, op: Op) -> Option<Ranges> {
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

    /// Whether each result of `op`, a declared op, is a new thing. A test that panics says that it is.
    pub(crate) fn allocates(&self, op: Op) -> bool {
        let test = self.dialect.and_then(|dialect| dialect().allocates);
        self.traits.has(Traits::ALLOCATES)
            || test.is_some_and(|test| crate::error::catch_panic(|| test(op)).unwrap_or(true))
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
