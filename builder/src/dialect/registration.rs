//! Gives a declared dialect to MLIR, and answers MLIR's questions from its descriptions.

use super::{
    Control, Description, Dialect, Folded, Parametric, Traits, buffers, formula, parse, print,
    verify,
};
use crate::Result;
use crate::error::catch_panic;
use crate::ir::{
    Attribute, Block, Builder, Context, DialectHooks, Effect, Op, OpHooks, Output, Parser, Printer,
    Reported, Value,
};
use std::any::Any;
use std::ops::Range;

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

    fn effects(&self, op: Op) -> Vec<Effect> {
        let anything = || {
            Vec::from([false, true].map(|writes| Effect {
                operand: None,
                writes,
            }))
        };
        let is_memory = |operand: &Value| operand.type_ref().is_memref();
        // Some stock passes look inside an op only if it lists no effects of its own, not even none.
        let has_inner_effects = || {
            let mut inner = op.blocks().flat_map(Block::walk);
            inner.any(|it| it.region_count() == 0 && !it.is_effect_free())
        };
        if self.traits.has(Traits::EFFECTS)
            || self.traits.has(Traits::RECURSIVE_EFFECTS) && has_inner_effects()
        {
            return anything();
        }
        // On memrefs, an op with a destination has no results, and only writes that.
        let destination =
            buffers::destination(self).filter(|_| op.operands().iter().any(is_memory));
        let is_listed = destination.is_none_or(|group| self.writes.contains(&group));
        if !is_listed {
            return anything();
        }
        if self.reads.is_empty() && self.writes.is_empty() {
            // What only passes a memref on does not touch it.
            let is_harmless = op.is_terminator()
                || self.traits.has(Traits::PURE)
                || self.traits.has(Traits::CAST);
            let may_touch = !is_harmless && op.operands().iter().any(is_memory);
            return if may_touch { anything() } else { Vec::new() };
        }
        let Some(ranges) = self.operand_ranges(op) else {
            return anything();
        };
        let mut effects = Vec::new();
        for (groups, writes) in [(self.reads, false), (self.writes, true)] {
            let operands = groups
                .iter()
                .filter_map(|&group| ranges.get(group).cloned())
                .flatten();
            effects.extend(operands.map(|operand| Effect {
                operand: Some(operand),
                writes,
            }));
        }
        effects
    }

    fn control(&self) -> Option<Control> {
        self.control
    }

    fn constant_attribute(&self) -> Option<&'static str> {
        let value = self.attributes.first().map(|slot| slot.name);
        value.filter(|_| self.traits.has(Traits::CONSTANT))
    }

    fn successor_operands(
        &self,
        op: Op,
        successor: usize,
    ) -> Option<(Option<usize>, Range<usize>)> {
        let group = self.successors.get(successor)?.operands?;
        let segment = self.traits.has(Traits::OPERAND_SEGMENTS).then_some(group);
        Some((segment, self.operand_ranges(op)?.get(group)?.clone()))
    }

    fn choose<'f>(&self, op: Op<'f>, constants: &[Option<Attribute<'f>>]) -> Option<usize> {
        self.chooses?(op, constants)
    }

    fn verify_call<'f>(&self, op: Op<'f>, callee: Option<Op<'f>>) -> Result<(), String> {
        verify::verify_call(self, op, callee)
    }

    /// A test that panics says that it does.
    fn allocates(&self, op: Op) -> bool {
        let test = self.dialect.and_then(|dialect| dialect().allocates);
        self.traits.has(Traits::ALLOCATES)
            || test.is_some_and(|test| catch_panic(|| test(op)).unwrap_or(true))
    }

    fn is_bufferizable(&self) -> bool {
        self.formula.is_some() || buffers::destination(self).is_some()
    }

    fn outputs(&self, op: Op) -> Option<Vec<Output>> {
        buffers::outputs(self, op)
    }

    fn output_sizes<'f>(&self, builder: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
        buffers::output_sizes(builder, self, op)
    }

    fn sign<'f>(&self, op: Op<'f>, value: Value<'f>) -> Option<bool> {
        self.formula?.sign(op, value)
    }

    fn fold<'f>(
        &self,
        builder: &Builder<'f>,
        op: Op<'f>,
        constants: &[Option<Attribute<'f>>],
    ) -> Option<Folded<'f>> {
        let keeps_type =
            |operand: &Value<'f>| op.results().map(Value::type_ref).eq([operand.type_ref()]);
        match op
            .operand(0)
            .filter(|_| self.traits.has(Traits::CAST))
            .filter(keeps_type)
        {
            Some(same) => Some(Folded::Value(same)),
            None => self.fold?(builder, op, constants),
        }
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
