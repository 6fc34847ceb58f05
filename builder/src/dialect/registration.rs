//! Gives a declared dialect to MLIR, and answers MLIR's questions from its descriptions.

use super::{Description, Dialect, Folded, Parametric, Traits, formula, parse, print, verify};
use crate::Result;
use crate::error::catch_panic;
use crate::ir::{
    Attribute, Builder, Context, DialectHooks, Op, OpHooks, Parser, Printer, Reported, Value,
};
use std::any::Any;

impl Context {
    /// Makes the ops, types and attributes of `dialect` known. Emitting one of them does this too.
    ///
    /// # Errors
    ///
    /// If the context has a dialect of that name already, stock or declared, or this very one, or
    /// has had unregistered ops of it. A melior context may have, once it allows unregistered dialects.
    pub fn register(&self, dialect: &'static Dialect) -> Result<()> {
        self.add_dialect(dialect)
    }

    /// The declared op of this full name, if its dialect is registered.
    pub fn declared_op(&self, name: &str) -> Option<&'static Description> {
        let dialect: &dyn Any = self.dialect_hooks(name.split_once('.')?.0)?;
        let ops = dialect.downcast_ref::<Dialect>()?.ops;
        ops.iter().copied().find(|op| op.name == name)
    }
}

impl Op<'_> {
    /// Its description, if a `#[dialect]` declares it.
    pub fn description(self) -> Option<&'static Description> {
        <dyn Any>::downcast_ref(self.hooks()?)
    }
}

impl DialectHooks for Dialect {
    fn name(&self) -> &'static str {
        self.name
    }

    fn is_open(&self) -> bool {
        self.open
    }

    fn ops(&self) -> Vec<&'static dyn OpHooks> {
        self.ops.iter().map(|&op| op as _).collect()
    }

    fn parametrics(&self) -> &'static [&'static Parametric] {
        self.parametrics
    }

    fn alias(&self, name: &str) -> Option<&'static str> {
        Some(self.aliases.iter().find(|(known, _)| *known == name)?.1)
    }
}

impl OpHooks for Description {
    fn name(&self) -> &'static str {
        self.name
    }

    fn has_trait(&self, name: &str) -> bool {
        Traits::from_mlir(name).is_some_and(|found| self.traits.has(found))
    }

    fn property_names(&self) -> Vec<&'static str> {
        let mut names = Vec::from_iter(self.attributes.iter().map(|slot| slot.name));
        if self.traits.has(Traits::OPERAND_SEGMENTS) {
            names.push("operandSegmentSizes");
        }
        if self.formula.is_some() {
            names.push(formula::UNSIGNED);
        }
        names
    }

    fn defaults<'f>(&self, builder: &Builder<'f>) -> Result<Vec<(&'f str, Attribute<'f>)>> {
        self.with_defaults(builder, Vec::new())
    }

    fn has_effects(&self, op: Op) -> bool {
        let is_memory = |operand: &Value| operand.type_ref().is_memref();
        self.traits.has(Traits::EFFECTS)
            || !op.is_terminator() && op.operands().iter().any(is_memory)
    }

    /// A test that panics says that it does.
    fn allocates(&self, op: Op) -> bool {
        let test = self.dialect.and_then(|dialect| dialect().allocates);
        self.traits.has(Traits::ALLOCATES)
            || test.is_some_and(|test| catch_panic(|| test(op)).unwrap_or(true))
    }

    fn sign<'f>(&self, op: Op<'f>, value: Value<'f>) -> Option<bool> {
        self.formula?.sign(op, value)
    }

    fn folder(&self) -> Option<for<'f> fn(Op<'f>) -> Option<Folded<'f>>> {
        self.fold
    }

    fn verify<'f>(&self, builder: &Builder<'f>, op: Op<'f>) -> Result<(), String> {
        verify::verify(builder, self, op)
    }

    fn parse<'f>(&self, builder: &Builder<'f>, parser: &mut Parser<'f>) -> Result<(), Reported> {
        parse::parse(builder, self, parser)
    }

    fn print<'f>(&self, builder: &Builder<'f>, op: Op<'f>, printer: &mut Printer<'f>) {
        print::print(builder, self, op, printer);
    }
}
