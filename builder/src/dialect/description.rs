//! What is known of a dialect and of an op: its signature, traits and hooks.

use super::custom::Directive;
use super::port::{divide, element_of, ranges};
use super::{Control, Count, Folded, Formula, Implied, Parametric, Port, Property, Ranges, Traits};
use crate::error::catch_panic;
use crate::ir::{Attribute, Builder, Op, TypeRef, Value};
use crate::{Error, Result};
use opsmith_model::format::{self, Named, Part, Piece};
use opsmith_model::plan::{FloatPredicate, IntegerPredicate};
use opsmith_model::{Element, ScalarOp};
use std::any::Any;
use std::sync::OnceLock;

/// Gives the result types of an op from its operands' types and its attributes. The builder can
/// make only types and attributes.
pub type ResultTypes =
    for<'f> fn(&Builder<'f>, &[TypeRef<'f>], Attribute<'f>) -> Result<Vec<TypeRef<'f>>>;

/// Builds what an op means from other ops, and returns the values that replace its results.
pub type Lowering = for<'f> fn(&Builder<'f>, Op<'f>) -> Result<Vec<Value<'f>>>;

/// Builds the gradient of each operand of an op, from a cotangent for each float result. `None` is zero.
pub type Vjp = for<'f> fn(&Builder<'f>, Op<'f>, &[Value<'f>]) -> Result<Vec<Option<Value<'f>>>>;

/// Simplifies the one result of an op. It gets the value of each operand that is constant.
pub type Fold = for<'f> fn(&Builder<'f>, Op<'f>, &[Option<Attribute<'f>>]) -> Option<Folded<'f>>;

/// Says where an op goes. It gets the value of each operand that is constant.
pub type Chooser = for<'f> fn(Op<'f>, &[Option<Attribute<'f>>]) -> Option<usize>;

/// A block that an op may branch to.
#[derive(Debug)]
pub struct Successor {
    /// Its name.
    pub name: &'static str,
    /// The group of operands that become its arguments.
    pub operands: Option<usize>,
}

/// A dialect, as `#[dialect]` declares it. Register it with [`Context::register`](crate::Context::register).
#[derive(Debug)]
pub struct Dialect {
    /// The prefix of its ops, types and attributes.
    pub name: &'static str,
    /// Whether it keeps the ops, types and attributes that it does not declare.
    pub open: bool,
    /// Its ops.
    pub ops: &'static [&'static Description],
    /// Its own types and attributes.
    pub parametrics: &'static [&'static Parametric],
    /// The names of attributes that it keeps undeclared, each with the alias that they are printed as.
    pub aliases: &'static [(&'static str, &'static str)],
    /// Whether one of its ops counts as `allocates` where it stands.
    pub allocates: Option<fn(Op) -> bool>,
    /// What it offers to passes, such as its rules for `canonicalize`. As with MLIR's dialect
    /// interfaces, a pass defines the type that it needs, and asks for that.
    pub interfaces: &'static [&'static (dyn Any + Send + Sync)],
}

impl Dialect {
    /// Its interface of the type `T`.
    pub fn interface<T: Any>(&self) -> Option<&'static T> {
        self.interfaces.iter().find_map(|each| each.downcast_ref())
    }

    /// Its attribute `parametric`, or an attribute that holds that type.
    ///
    /// # Errors
    ///
    /// If that does not take these parameters, or the dialect cannot be registered.
    pub fn attribute<'f>(
        &'static self,
        builder: &Builder<'f>,
        parametric: &Parametric,
        parameters: &[Attribute<'f>],
    ) -> Result<Attribute<'f>> {
        builder.context().ensure(self)?;
        parametric.make(builder, parameters)
    }
}

/// What is known of an op: a stock one from its `.td` file, or a declared one.
#[derive(Debug)]
pub struct Description {
    /// Its full name.
    pub name: &'static str,
    /// Its documentation.
    pub doc: &'static str,
    /// Its dialect, which is registered before it is built, unless that is a stock one.
    pub dialect: Option<fn() -> &'static Dialect>,
    /// Its groups of operands.
    pub operands: &'static [Port],
    /// Its groups of results.
    pub results: &'static [Port],
    /// Its attributes.
    pub attributes: &'static [AttributeSlot],
    /// Its regions.
    pub regions: &'static [Port],
    /// The blocks that it may branch to.
    pub successors: &'static [Successor],
    /// The groups of operands whose memory it reads.
    pub reads: &'static [usize],
    /// Those whose memory it writes.
    pub writes: &'static [usize],
    /// What it is to the flow of control.
    pub control: Option<Control>,
    /// Gives the successor or the region that it goes to, if its constant operands show that.
    pub chooses: Option<Chooser>,
    /// For each trait `T` that it implements, a `fn() -> &'static dyn T`.
    pub interfaces: &'static [&'static (dyn Any + Send + Sync)],
    /// Its traits.
    pub traits: Traits,
    /// The classes that it is in.
    pub classes: &'static [&'static Description],
    /// If it is a class and not an op, whether an op is in it.
    pub has_member: Option<for<'f> fn(Op<'f>) -> bool>,
    /// Its custom syntax.
    pub format: Format,
    /// Its formula, if it is a structured op.
    pub formula: Option<Formula>,
    /// The text of that formula, with its signature.
    pub source: Option<&'static str>,
    /// Checks what its signature cannot say.
    pub verify: Option<for<'f> fn(Op<'f>) -> Result<(), String>>,
    /// Gives its result types.
    pub result_types: Option<ResultTypes>,
    /// Simplifies its one result.
    pub fold: Option<Fold>,
    /// Gives its value, if it is a constant. Greedy rule sets merge those whose values are equal.
    pub constant: Option<for<'f> fn(&Builder<'f>, Op<'f>) -> Option<Attribute<'f>>>,
    /// Replaces it with ops that can be run.
    pub lower: Option<Lowering>,
    /// Its own derivative, which takes the place of that of its formula or its lowering.
    pub vjp: Option<Vjp>,
}

/// The custom syntax of an op, in the notation of ODS. It is parsed on first use.
#[derive(Debug)]
pub struct Format {
    /// Its text. An op that has none is written in the generic form.
    pub text: Option<&'static str>,
    pub(super) directives: &'static [Directive],
    pieces: OnceLock<Option<Vec<Piece>>>,
}

impl Format {
    /// The syntax that `text` describes, with the functions of each `custom<..>` in it.
    pub const fn new(text: Option<&'static str>, directives: &'static [Directive]) -> Self {
        Self {
            text,
            directives,
            pieces: OnceLock::new(),
        }
    }

    /// What `parse` makes of its text. The macro has checked that it parses.
    pub(super) fn pieces(
        &self,
        parse: impl FnOnce(&str) -> Option<Vec<Piece>>,
    ) -> Option<&[Piece]> {
        self.pieces.get_or_init(|| parse(self.text?)).as_deref()
    }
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
    /// Whether it declares an attribute of this name. An op may carry others too.
    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes.iter().any(|slot| slot.name == name)
    }

    /// What its `vjp` function gives for `op`.
    ///
    /// # Errors
    ///
    /// If it has none, or that fails or panics.
    pub fn differentiate<'f>(
        &self,
        builder: &Builder<'f>,
        op: Op<'f>,
        cotangents: &[Value<'f>],
    ) -> Result<Vec<Option<Value<'f>>>> {
        let problem = |what| op.error(crate::ErrorKind::Rewrite, what);
        let vjp = self
            .vjp
            .ok_or_else(|| problem("has no `vjp` function".into()))?;
        let gradients = catch_panic(|| vjp(builder, op, cotangents));
        gradients
            .map_err(|panic| problem(format!("has a `vjp` function that panicked: {panic}")))?
    }

    /// Registers its dialect, unless that has been done or it is a stock op.
    pub(super) fn ensure_registered(&self, builder: &Builder) -> Result<()> {
        match self.dialect {
            Some(dialect) => builder.context().ensure(dialect()),
            None => Ok(()),
        }
    }

    /// The operands of `op` in each group, if their number fits.
    pub(crate) fn operand_ranges(&self, op: Op) -> Option<Ranges> {
        if !self.traits.has(Traits::OPERAND_SEGMENTS) {
            return divide(self.operands.iter(), op.operand_count());
        }
        let sizes = op.attribute("operandSegmentSizes")?.as_integers()?;
        if sizes.len() != self.operands.len() {
            return None;
        }
        let sizes = sizes.into_iter().map(|size| size as usize);
        ranges(self.operands.iter().zip(sizes), op.operand_count())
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
        let symmetric: &[i64] = if self.traits.has(Traits::COMMUTATIVE) {
            return true;
        } else if self.name == ScalarOp::CmpI.name() {
            &[IntegerPredicate::Eq, IntegerPredicate::Ne].map(|each| each as i64)
        } else if self.name == ScalarOp::CmpF.name() {
            use FloatPredicate::*;
            &[Oeq, One, Ord, Ueq, Une, Uno].map(|each| each as i64)
        } else {
            return false;
        };
        let predicate = |op: Op| op.property::<i64>("predicate");
        op.is_none_or(|op| predicate(op).is_some_and(|found| symmetric.contains(&found)))
    }

    /// The types that `port` has where none is given, from the types in each group of operands.
    pub(super) fn implied<'f>(
        builder: &Builder<'f>,
        port: &Port,
        operands: &[impl AsRef<[TypeRef<'f>]>],
    ) -> Option<Vec<TypeRef<'f>>> {
        let types = |group: usize| operands.get(group).map(AsRef::as_ref);
        let first = |group| types(group)?.first().copied();
        Some(vec![match port.implied {
            Implied::No => return None,
            Implied::Each(group) => return types(group).map(Vec::from),
            Implied::Tensors(group) => {
                let types = types(group)?.iter().copied();
                return Some(types.filter(|of| of.is_tensor()).collect());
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
            let attributes = self.with_defaults(builder, attributes())?;
            result_types(builder, operands, builder.dictionary_attribute(&attributes))
        };
        Some(catch_panic(infer).unwrap_or_else(|panic| {
            let problem = format!("the `result_types` of `{}` panicked: {panic}", self.name);
            Err(Error::ir(problem))
        }))
    }

    /// `attributes`, and the defaults that they leave out.
    pub(crate) fn with_defaults<'f>(
        &self,
        builder: &Builder<'f>,
        mut attributes: Vec<(&'f str, Attribute<'f>)>,
    ) -> Result<Vec<(&'f str, Attribute<'f>)>> {
        for slot in self.attributes {
            if let Some(default) = slot.default
                && attributes.iter().all(|(name, _)| *name != slot.name)
            {
                attributes.push((slot.name, default(builder)?));
            }
        }
        Ok(attributes)
    }

    /// Its custom syntax.
    pub(crate) fn pieces(&self) -> Option<&[Piece]> {
        let parse = |text: &str| {
            let mut names = Vec::new();
            let mut add = |name, part, count| {
                names.push(Named {
                    name,
                    part,
                    count,
                    is_implied: true,
                })
            };
            let groups = [self.operands, self.results, self.regions];
            for (ports, part) in groups
                .iter()
                .zip([Part::Operand, Part::Result, Part::Region])
            {
                for (position, port) in ports.iter().enumerate() {
                    add(port.name, part(position), port.count);
                }
            }
            for (position, slot) in self.attributes.iter().enumerate() {
                let is_needed = slot.required && slot.default.is_none();
                let count = if is_needed {
                    Count::One
                } else {
                    Count::Optional
                };
                add(slot.name, Part::Attribute(position), count);
            }
            for (position, successor) in self.successors.iter().enumerate() {
                add(successor.name, Part::Successor(position), Count::One);
            }
            let passed = self
                .successors
                .iter()
                .filter_map(|successor| successor.operands);
            let passed = Vec::from_iter(passed.map(Part::Operand));
            for named in &mut names {
                if let Part::Successor(position) = named.part {
                    named.is_implied = self.successors[position].operands.is_none();
                }
            }
            names.retain(|named| !passed.contains(&named.part));
            format::parse(text, &names).ok()
        };
        self.format.pieces(parse)
    }
}

impl<'f> Op<'f> {
    /// The operands that a declared op has for its parameter `name`. Any other op has none.
    pub fn operand_group(self, name: &str) -> Vec<Value<'f>> {
        let find = |description: &Description| {
            let mut ports = description.operands.iter();
            let group = ports.position(|port| port.name == name)?;
            Some(self.operands()[description.operand_ranges(self)?[group].clone()].to_vec())
        };
        self.description().and_then(find).unwrap_or_default()
    }

    /// What it implements the trait `T` with, if its declaration has `implements(T = ..)`. Ask as in
    /// `op.interface::<dyn Trait>()`.
    pub fn interface<T: ?Sized + 'static>(self) -> Option<&'static T> {
        let mut interfaces = self.description()?.interfaces.iter();
        interfaces.find_map(|each| Some(each.downcast_ref::<fn() -> &'static T>()?()))
    }

    /// The attribute or property `name`, if it has one of the type `T`.
    pub fn property<T: Property<'f>>(self, name: &str) -> Option<T> {
        self.attribute(name).and_then(T::read)
    }
}
