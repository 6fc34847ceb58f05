//! The door between opsmith's handles and melior's.

use super::session::Session;
use super::{Block, Builder, Context, Module, Value};
use crate::{Error, Result};
use melior::ir::ValueLike;
use mlir_sys::{mlirOperationGetContext, mlirValueGetContext};

fn foreign(what: &str) -> Error {
    Error::ir(format!("{what} belongs to another context"))
}

impl<'c> Module<'c> {
    /// Takes over a melior module.
    ///
    /// # Errors
    ///
    /// If it was made in another context, or has an op that is known to crash MLIR's verifier.
    pub fn from_melior(context: &'c Context, module: melior::ir::Module<'c>) -> Result<Self> {
        // SAFETY: melior vouches that its module is live.
        let owner =
            unsafe { mlirOperationGetContext(mlir_sys::mlirModuleGetOperation(module.to_raw())) };
        if owner.ptr != context.raw.ptr {
            return Err(foreign("the module"));
        }
        let module = Self {
            inner: module,
            context,
            symbols: None,
        };
        module.admit().map(|()| module)
    }

    /// melior's view of the module. What you do through it has melior's guarantees, not opsmith's.
    pub fn as_melior(&mut self) -> &mut melior::ir::Module<'c> {
        self.symbols = None;
        &mut self.inner
    }
}

impl Context {
    /// Emits ops at the end of a melior block, or before its terminator if it has one.
    ///
    /// # Errors
    ///
    /// If the block or a value belongs to another context, or if `build` fails. The block is then
    /// as it was.
    #[track_caller]
    pub fn append_to<'c: 'a, 'a, const N: usize, const M: usize>(
        &self,
        block: &'a melior::ir::Block<'c>,
        inputs: [melior::ir::Value<'c, '_>; N],
        build: impl for<'f> FnOnce(&Builder<'f>, [Value<'f>; N]) -> Result<[Value<'f>; M]>,
    ) -> Result<[melior::ir::Value<'c, 'a>; M]> {
        let session = Session::new(self);
        let (block, inputs) = (
            Block::wrap(block.to_raw()),
            inputs.map(|input| Value::wrap(input.to_raw())),
        );
        // SAFETY: melior's lifetimes keep the block and the values live.
        let owners = unsafe {
            let ops = block
                .parent()
                .into_iter()
                .chain(block.first())
                .map(|op| mlirOperationGetContext(op.raw));
            let mut owners = ops.chain(
                block
                    .arguments()
                    .chain(inputs)
                    .map(|value| mlirValueGetContext(value.raw)),
            );
            owners.all(|owner| owner.ptr == self.raw.ptr)
        };
        if !owners {
            return Err(foreign("the block or a value"));
        }
        let mut builder = Builder::new(&session, block).called_from(std::panic::Location::caller());
        if let Some(terminator) = block.last().filter(|op| op.is_terminator()) {
            builder = builder.before(terminator);
        }
        let results = builder.transaction(|builder| {
            let results = build(builder, inputs)?;
            builder.check_values(&results).map(|()| results)
        })?;
        // SAFETY: No result is erased, so each lives as long as the block that holds or sees it.
        Ok(results.map(|result| unsafe { melior::ir::Value::from_raw(result.raw) }))
    }
}
