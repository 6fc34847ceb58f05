//! The `custom<..>` pieces of a format, which a user's functions read and write.

use super::{Format, Property};
use crate::error::catch_panic;
use crate::ir::{Attribute, Builder, Op, Parser, Printer, Reported, TypeRef, Value};
use crate::{Error, Region, Result};
use opsmith_model::Shape;
use opsmith_model::format::Part;
use std::marker::PhantomData;

/// The functions of one `custom<..>`. The macro adapts them to the types of its arguments.
#[derive(Debug)]
pub struct Directive {
    /// The name between `<` and `>`.
    pub name: &'static str,
    /// The parts that it is given, as `format::Piece::Custom` has them.
    pub arguments: &'static [(Part, bool)],
    /// Gives something for each argument.
    pub parse: for<'f> fn(&mut Reader<'_, 'f>) -> Result<Vec<Parsed<'f>>>,
    /// Gets something for each argument.
    pub print: for<'f> fn(&mut Writer<'_, 'f>, Vec<Printed<'f>>) -> Option<()>,
}

/// What the text has for one argument of a `custom<..>`.
#[derive(Debug)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Argument<'f, Operand, Body> {
    Operands(Vec<Operand>),
    Types(Vec<TypeRef<'f>>),
    Attribute(Option<Attribute<'f>>),
    Region(Body),
}

/// An argument that has been read.
pub type Parsed<'f> = Argument<'f, Name<'f>, ()>;

/// An argument that is to be written.
pub type Printed<'f> = Argument<'f, Value<'f>, Region<'f>>;

/// A `%name` that has been read: an operand, or an argument of a region.
#[derive(Clone, Copy, Debug)]
pub struct Name<'f>(pub(super) usize, PhantomData<TypeRef<'f>>);

/// Shows that a region has been read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Body;

/// Reads the text of a `custom<..>`. A method that gives an `Option` or a `bool` takes nothing if its piece is not next.
pub struct Reader<'a, 'f> {
    builder: &'a Builder<'f>,
    parser: &'a mut Parser<'f>,
    /// The regions that are left to read, the next last.
    regions: Vec<usize>,
    /// Whether MLIR has reported an error, after which it must be asked no more.
    has_failed: bool,
}

impl Format {
    pub(super) fn directive(&self, name: &str, arguments: &[(Part, bool)]) -> Option<&Directive> {
        self.directives
            .iter()
            .find(|it| it.name == name && it.arguments == arguments)
    }
}

impl Directive {
    pub(super) fn read<'f>(
        &self,
        builder: &Builder<'f>,
        parser: &mut Parser<'f>,
    ) -> Result<Vec<Parsed<'f>>, Reported> {
        let regions = self
            .arguments
            .iter()
            .rev()
            .filter_map(|&(part, _)| match part {
                Part::Region(region) => Some(region),
                _ => None,
            });
        let mut reader = Reader {
            builder,
            parser,
            regions: regions.collect(),
            has_failed: false,
        };
        match (self.parse)(&mut reader) {
            _ if reader.has_failed => Err(Reported),
            Ok(arguments) => Ok(arguments),
            Err(error) => Err(parser.error(error.message())),
        }
    }

    /// `op` is `None` for a type or an attribute.
    pub(super) fn write<'f>(
        &self,
        printer: &mut Printer<'f>,
        op: Option<Op<'f>>,
        space: &'static str,
        arguments: Vec<Printed<'f>>,
    ) {
        // Printing cannot fail, so a panic leaves text that does not parse.
        if let Err(panic) =
            catch_panic(|| (self.print)(&mut Writer { printer, op, space }, arguments))
        {
            printer.text(&format!(
                " <<the printer of `{}` panicked: {panic:?}>>",
                self.name
            ));
        }
    }
}

impl<'f> Reader<'_, 'f> {
    fn ask<T>(&mut self, read: impl FnOnce(&mut Parser<'f>) -> Result<T, Reported>) -> Result<T> {
        let found = (!self.has_failed).then(|| read(self.parser).ok()).flatten();
        self.has_failed = found.is_none();
        found.ok_or_else(|| Error::ir("the text does not fit"))
    }

    /// A builder that can make types and attributes.
    pub fn builder(&self) -> &Builder<'f> {
        self.builder
    }

    /// The error that the text lacks `what` here.
    ///
    /// # Errors
    ///
    /// Always.
    pub fn expected<T>(&self, what: &str) -> Result<T> {
        Err(Error::ir(format!("expected {what}")))
    }

    /// Reads this keyword or punctuation.
    pub fn eat(&mut self, token: &str) -> bool {
        !self.has_failed && self.parser.token(token)
    }

    /// [`eat`](Self::eat), for a token that must be there.
    ///
    /// # Errors
    ///
    /// If it is not.
    pub fn expect(&mut self, token: &str) -> Result<()> {
        self.ask(|parser| parser.require(token))
    }

    /// Reads any bare word.
    pub fn keyword(&mut self) -> Option<String> {
        (!self.has_failed).then(|| self.parser.keyword())?
    }

    /// Reads an integer.
    ///
    /// # Errors
    ///
    /// If it is too large.
    pub fn integer(&mut self) -> Result<Option<i64>> {
        self.ask(Parser::integer)
    }

    /// Reads sizes such as `2x?x4`.
    ///
    /// # Errors
    ///
    /// If they are malformed.
    pub fn sizes(&mut self) -> Result<Shape> {
        self.ask(|parser| parser.dimensions(false)).map(shape)
    }

    /// Reads sizes and an element type, such as `2x?xf32`.
    ///
    /// # Errors
    ///
    /// If they are not next.
    pub fn sizes_and_type(&mut self) -> Result<(Shape, TypeRef<'f>)> {
        let sizes = self.ask(|parser| parser.dimensions(true))?;
        Ok((shape(sizes), self.r#type()?))
    }

    /// Reads a type.
    ///
    /// # Errors
    ///
    /// If none is next.
    pub fn r#type(&mut self) -> Result<TypeRef<'f>> {
        self.ask(Parser::r#type)?
            .map_or_else(|| self.expected("a type"), Ok)
    }

    /// Reads an attribute. A number has no type after it, unless `T` is [`Attribute`].
    ///
    /// # Errors
    ///
    /// If none is next, or it is no `T`.
    pub fn attribute<T: Property<'f>>(&mut self) -> Result<T> {
        let (builder, of) = (
            self.builder,
            T::ELEMENT.map(|it| self.builder.element_type(it)),
        );
        let found = match T::KEYWORDS.iter().find(|case| self.eat(case)) {
            Some(case) => Some(builder.string_attribute(case)),
            None => self.ask(|parser| parser.attribute(of))?,
        };
        let name = std::any::type_name::<T>();
        found
            .and_then(T::read)
            .map_or_else(|| self.expected(&format!("a `{name}`")), Ok)
    }

    /// Reads an operand.
    ///
    /// # Errors
    ///
    /// If it is malformed, or this is not an op.
    pub fn operand(&mut self) -> Result<Option<Name<'f>>> {
        self.name(true)
    }

    /// Reads the name of an argument of a region that follows.
    ///
    /// # Errors
    ///
    /// If none is next, or this is not an op.
    pub fn argument(&mut self) -> Result<Name<'f>> {
        self.name(false)?
            .map_or_else(|| self.expected("a `%name`"), Ok)
    }

    fn name(&mut self, may_have_number: bool) -> Result<Option<Name<'f>>> {
        if !self.parser.is_op() {
            return Err(Error::ir("only the syntax of an op can have a `%name`"));
        }
        let found = self.ask(|parser| parser.name(may_have_number))?;
        Ok(found.map(|number| Name(number, PhantomData)))
    }

    /// Reads the next region among the arguments of the `custom<..>`. Its first block gets `arguments`.
    ///
    /// # Errors
    ///
    /// If none is next, or all have been read.
    pub fn region(&mut self, arguments: &[(Name<'f>, TypeRef<'f>)]) -> Result<Body> {
        let region = self
            .regions
            .pop()
            .ok_or_else(|| Error::ir("`custom<..>` is given no more regions"))?;
        let arguments = Vec::from_iter(arguments.iter().map(|&(name, of)| (name.0, of)));
        match self.ask(|parser| parser.region(region, &arguments))? {
            true => Ok(Body),
            false => self.expected("a region"),
        }
    }

    /// Reads `open`, any number of items with commas between them, and `close`.
    ///
    /// # Errors
    ///
    /// If a bracket is missing, or `item` fails.
    pub fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}

fn shape(sizes: Vec<i64>) -> Shape {
    sizes.into_iter().map(|size| size.try_into().ok()).collect()
}

/// Writes the text of a `custom<..>`.
pub struct Writer<'a, 'f> {
    printer: &'a mut Printer<'f>,
    op: Option<Op<'f>>,
    /// What goes before the first piece.
    space: &'static str,
}

impl<'f> Writer<'_, 'f> {
    fn start(&mut self) -> &mut Printer<'f> {
        self.printer.text(std::mem::take(&mut self.space));
        self.printer
    }

    /// Writes `text` as it is, so it needs its own spaces.
    pub fn text(&mut self, text: impl std::fmt::Display) -> &mut Self {
        self.start().text(&text.to_string());
        self
    }

    /// Writes sizes such as `2x?x4`.
    pub fn sizes(&mut self, sizes: &[Option<usize>]) -> &mut Self {
        let size = |size: &Option<usize>| size.map_or("?".into(), |size| size.to_string());
        self.text(Vec::from_iter(sizes.iter().map(size)).join("x"))
    }

    /// Writes a type.
    pub fn r#type(&mut self, of: TypeRef<'f>) -> &mut Self {
        self.start().r#type(of);
        self
    }

    /// Writes an attribute, with its type.
    pub fn attribute(&mut self, attribute: Attribute<'f>) -> &mut Self {
        self.start().attribute(attribute, true);
        self
    }

    /// Writes the name of an operand, or of an argument of a region.
    pub fn value(&mut self, value: Value<'f>) -> &mut Self {
        if self.op.is_some() {
            self.start().operand(value);
        }
        self
    }

    /// Writes a region of this op, without the arguments of its first block.
    pub fn region(&mut self, region: Region<'f>) -> &mut Self {
        if self.op == Some(region.op) {
            self.start().region(region.op, region.position, false);
        }
        self
    }

    /// Writes `open`, the items with commas between them, and `close`.
    pub fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        items: impl IntoIterator<Item = T>,
        mut item: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        self.text(open);
        for (position, each) in items.into_iter().enumerate() {
            item(self.text(if position == 0 { "" } else { ", " }), each);
        }
        self.text(close)
    }
}

impl std::fmt::Debug for Reader<'_, '_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Reader").finish_non_exhaustive()
    }
}

impl std::fmt::Debug for Writer<'_, '_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Writer").finish_non_exhaustive()
    }
}
