//! Outlining as the right side of a rule.
//!
//! A right side may only add ops, so it adds a marked call that asks for the outlining. The rule's
//! attempt takes that back and checks the group, and the driver, which keeps the names, moves it.

use super::function::{is_constant, module_of};
use super::{OpGroup, Outlining, Symbols};
use crate::ir::{Builder, Op};
use crate::{Error, Operand, Result};

const REQUEST: &str = "opsmith.outline";

/// The right side of a rule that moves the ops it matched into a private function.
///
/// Matched constants, and ops in another block than the root's, are captured like any other value.
/// The rule declines where the group is refused. No rule sees the new function in the same run.
pub fn outline<'f>(options: impl Into<Outlining>) -> Operand<'f> {
    let options = options.into();
    Operand::Op(Box::new(move |builder, expected| {
        let flags = [options.passes_constants, options.merges].map(i64::from);
        let call = builder.call(&options.prefix, &[], expected)?;
        builder.set_attribute(call, REQUEST, builder.i64_array_attribute(&flags))?;
        Ok(call.results().collect())
    }))
}

/// An outlining that a rule has asked for, and that can be done.
pub struct Request<'f>(OpGroup<'f>, Outlining);

impl<'f> Request<'f> {
    /// The request among the ops that a right side `added`, if there is one. The root is the first
    /// of `matched`.
    pub fn find(
        builder: &Builder<'f>,
        added: &[Op<'f>],
        matched: impl Iterator<Item = Op<'f>>,
    ) -> Result<Option<Box<Self>>> {
        let read = |op: &Op<'f>| {
            if op.name() != "func.call" {
                return None;
            }
            let flags = op.attribute(REQUEST)?.as_integers()?;
            Some(Outlining {
                prefix: op.attribute("callee")?.as_text()?.into(),
                passes_constants: flags.first() == Some(&1),
                merges: flags.get(1) == Some(&1),
            })
        };
        let Some(options) = added.iter().find_map(read) else {
            return Ok(None);
        };
        let mut ops: Vec<_> = matched.collect();
        let ([_], Some(&root)) = (added, ops.first()) else {
            return Err(Error::ir("`outline` must be the whole right side"));
        };
        module_of(root)?;
        ops.retain(|&op| op == root || op.block() == root.block() && !is_constant(op));
        match OpGroup::new(builder, &ops) {
            Ok(group) => Ok(Some(Box::new(Self(group, options)))),
            Err(refusal) => Err(refusal.declining()),
        }
    }

    pub fn grant(self, builder: &Builder<'f>, symbols: &mut Symbols) -> Result<()> {
        self.0.outline(builder, &self.1, symbols)?;
        Ok(())
    }
}
