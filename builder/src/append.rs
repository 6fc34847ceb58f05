//! Emits ops into IR that melior owns, for a program that is written with melior.

use crate::Result;
use crate::ir::{Builder, Context, Value};

impl Context {
    /// Emits ops at the end of a melior block, or before its terminator if it has one.
    ///
    /// `build` sees stand-ins for `inputs`, and none of the IR around them. Its ops reach the block
    /// when it returns.
    ///
    /// # Errors
    ///
    /// The block is as it was after any of these:
    ///
    /// - The block or a value belongs to another context.
    /// - The block has no argument, op or parent op, so that nothing ties it to the context.
    /// - An input is not from the region of the block, or from one around it.
    /// - `build` fails, or changes anything but its own ops.
    #[track_caller]
    pub fn append_to<'c: 'a, 'a, const N: usize, const M: usize>(
        &self,
        block: &'a melior::ir::Block<'c>,
        inputs: [melior::ir::Value<'c, '_>; N],
        build: impl for<'f> FnOnce(&Builder<'f>, [Value<'f>; N]) -> Result<[Value<'f>; M]>,
    ) -> Result<[melior::ir::Value<'c, 'a>; M]> {
        self.append_labelled(block, inputs, with_sign_of, build)
    }
}

fn with_sign_of<'f>(stand_in: Value<'f>, input: Value<'f>) -> Value<'f> {
    stand_in.with_known_sign(input.is_signed())
}
