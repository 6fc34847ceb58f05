//! The door between opsmith's handles and melior's.
//!
//! melior changes and frees IR through shared references, so no handle of ours may lead to IR that
//! melior can reach. A module is taken over whole, and new ops are built apart and moved at the end.

use super::block::{OwnedBlock, new_block};
use super::session::Session;
use super::{Block, Builder, Context, Module, Op, Value};
use crate::{Error, Result};
use melior::ir::ValueLike;
use mlir_sys::*;
use rustc_hash::FxHashSet;

fn foreign(what: &str) -> Error {
    Error::ir(format!("{what} belongs to another context"))
}

impl<'c> Module<'c> {
    /// Takes over a melior module.
    ///
    /// # Errors
    ///
    /// If a part of it was made in another context, if it shares values or blocks with IR outside it,
    /// or if it has an op that is known to crash MLIR's verifier.
    pub fn from_melior(context: &'c Context, module: melior::ir::Module<'c>) -> Result<Self> {
        let module = Self {
            inner: module,
            context,
            symbols: None,
        };
        if !module.is_in_its_context() {
            return Err(foreign("the module"));
        }
        check_closed(context, Op::wrap(module.op()))?;
        module.admit()?;
        Ok(module)
    }

    /// melior's view of the module. What you do through it has melior's guarantees, not opsmith's.
    ///
    /// If a module of another context is put in its place, the next use of this one panics.
    pub fn as_melior(&mut self) -> &mut melior::ir::Module<'c> {
        self.symbols = None;
        &mut self.inner
    }

    pub(super) fn is_in_its_context(&self) -> bool {
        // SAFETY: melior vouches that its module is live.
        unsafe { mlirModuleGetContext(self.inner.to_raw()) }.ptr == self.context.raw.ptr
    }
}

/// Fails unless `module` has a body, and nothing links it to other IR or another context.
fn check_closed<'f>(context: &Context, module: Op<'f>) -> Result<()> {
    if module.body(0).is_none() {
        return Err(Error::ir("the module has no body"));
    }
    let ops = module.walk();
    let members: FxHashSet<_> = ops.iter().copied().collect();
    let is_inside = |block: Block<'f>| block.parent().is_some_and(|op| members.contains(&op));
    for &op in &ops {
        let mut defined = op.results().chain(op.blocks().flat_map(Block::arguments));
        let place = || op.location().place();
        if !context.owns_op(op) || !op.results().all(|result| context.owns_value(result)) {
            return Err(foreign(&format!("`{}`", op.name())));
        }
        let is_closed = op.successors().all(is_inside)
            && (op.operands().iter()).all(|operand| operand.block().is_some_and(is_inside))
            && defined.all(|value| value.uses().iter().all(|(user, _)| members.contains(user)));
        if !is_closed {
            let problem = format!("`{}` is linked to IR outside the module", op.name());
            return Err(Error::ir(problem).at(place()));
        }
    }
    Ok(())
}

impl Context {
    /// [`append_to`](Self::append_to). `label` gives the stand-in of an input what is known of that input.
    #[track_caller]
    pub(crate) fn append_labelled<'c: 'a, 'a, const N: usize, const M: usize>(
        &self,
        block: &'a melior::ir::Block<'c>,
        inputs: [melior::ir::Value<'c, '_>; N],
        label: impl for<'f> Fn(Value<'f>, Value<'f>) -> Value<'f>,
        build: impl for<'f> FnOnce(&Builder<'f>, [Value<'f>; N]) -> Result<[Value<'f>; M]>,
    ) -> Result<[melior::ir::Value<'c, 'a>; M]> {
        let site = std::panic::Location::caller();
        // The ops are built here, and then move to melior's block.
        let workshop = OwnedBlock(new_block());
        let session = Session::new(self);
        let target = Block::wrap(block.to_raw());
        let inputs = inputs.map(|input| Value::wrap(input.to_raw()));
        self.check_target(target, &inputs)
            .map_err(|error| error.at(crate::Place::from(site)))?;

        let outside = Builder::new(&session, Block::wrap(workshop.0)).called_from(site);
        let signature = outside.function_type(&[], &[]).as_attribute();
        let function = outside
            .op("func.func")
            .regions(1)
            .attribute("sym_name", outside.string_attribute("append_to"))
            .attribute("function_type", signature);
        let bench = outside.add_block(function.build()?, 0, &[])?;
        let builder = outside.at_end(bench);
        let types = inputs.map(Value::type_ref);
        let source = builder.op("builtin.unrealized_conversion_cast");
        let source = source.results(&types).build()?;
        let stand_ins: Vec<_> = source.results().collect();
        let arguments = inputs.map(|input| {
            let first = inputs.iter().take_while(|&&other| other != input).count();
            label(stand_ins[first], input)
        });

        let results = build(&builder, arguments)?;
        builder.check_values(&results)?;
        let ops: Vec<_> = bench.ops().filter(|&op| op != source).collect();
        let is_own = |value| is_within(value, bench);
        let is_intact = source.block() == Some(bench)
            && !builder.is_erased(source)
            && source.results().map(Value::type_ref).eq(types)
            && bench.arguments().len() == 0
            && bench.next().is_none()
            && Block::wrap(workshop.0).ops().count() == 1
            && ops.iter().all(|op| op.successors().next().is_none())
            && ops.iter().flat_map(|op| op.used_values()).all(is_own)
            && results.into_iter().all(is_own);
        if !is_intact {
            let problem = "`append_to` can only add ops to the block, and they cannot branch";
            return Err(Error::ir(problem).at(crate::Place::from(site)));
        }

        let terminator = target.last().filter(|op| op.is_terminator());
        let destination = terminator.map_or(builder.at_end(target), |last| builder.before(last));
        for (&stand_in, input) in stand_ins.iter().zip(inputs) {
            builder.replace_uses(stand_in, input)?;
        }
        for op in ops {
            destination.move_here(op)?;
        }
        Ok(results.map(|mut result| {
            if result.definition() == Some(source) {
                result = inputs[result.position()];
            }
            // SAFETY: It is in the block or around it, so it lives as long as the block is borrowed.
            unsafe { melior::ir::Value::from_raw(result.raw) }
        }))
    }

    /// Fails if ops of this context that use `inputs` could outlive either, once they are in `block`.
    fn check_target<'f>(&self, block: Block<'f>, inputs: &[Value<'f>]) -> Result<()> {
        let mut ops = block.parent().into_iter().chain(block.first());
        let mut values = block.arguments().chain(inputs.iter().copied());
        if !ops.all(|op| self.owns_op(op)) || !values.all(|value| self.owns_value(value)) {
            return Err(foreign("the block or a value"));
        }
        if block.parent().or(block.first()).is_none() && block.arguments().len() == 0 {
            return Err(Error::ir(
                "nothing ties an empty block to the context; put it in an op first",
            ));
        }
        let region = |block: Block| block.region().map(|region| region.ptr);
        let is_visible = |home: Block<'f>| {
            surroundings(block).any(|outer| {
                outer == home || region(home).is_some() && region(outer) == region(home)
            })
        };
        for (position, input) in inputs.iter().enumerate() {
            if !input.block().is_some_and(is_visible) {
                return Err(Error::ir(format!(
                    "input {position} is from IR that could be freed before the block; put the block inside that IR first"
                )));
            }
        }
        Ok(())
    }

    fn owns_op(&self, op: Op) -> bool {
        // SAFETY: The op is live.
        unsafe { mlirOperationGetContext(op.raw) }.ptr == self.raw.ptr
    }

    fn owns_value(&self, value: Value) -> bool {
        // SAFETY: The value is live.
        unsafe { mlirValueGetContext(value.raw) }.ptr == self.raw.ptr
    }
}

/// `block`, then each block around it.
fn surroundings(block: Block<'_>) -> impl Iterator<Item = Block<'_>> {
    std::iter::successors(Some(block), |block| block.parent()?.block())
}

fn is_within<'f>(value: Value<'f>, outer: Block<'f>) -> bool {
    let mut blocks = value.block().into_iter().flat_map(surroundings);
    blocks.any(|block| block == outer)
}
