//! Moves ops into private functions, and calls those in their place.
//!
//! Every check comes before the first change, so a refusal leaves the IR as it was.

mod fetch;
mod pass;
mod region;

pub use pass::outline_ops;

use fetch::{BATCH, fetch_bodies, fetch_edges};
use opsmith_builder::ir::Block;
use opsmith_builder::outline::{OpGroup, Outlining, Symbols, has_implicit_body};
use opsmith_builder::{Builder, Module, Op, Result};

/// Outlines piece after piece. Each function goes to the end of the nearest module.
///
/// It remembers the symbols of each module and notices those that are appended. After any other
/// change to the symbols, or to a function that it made, use a new one.
#[derive(Debug)]
pub struct Outliner<'f> {
    builder: Builder<'f>,
    options: Outlining,
    symbols: Symbols,
}

impl<'f> Outliner<'f> {
    /// An outliner for the module of `builder`.
    pub fn new(builder: &Builder<'f>, options: impl Into<Outlining>) -> Self {
        Self {
            builder: *builder,
            options: options.into(),
            symbols: Symbols::default(),
        }
    }

    /// Outlines `op`, and returns the call.
    ///
    /// # Errors
    ///
    /// As [`group`](Self::group).
    pub fn op(&mut self, op: Op<'f>) -> Result<Op<'f>> {
        self.group(&[op])
    }

    /// Outlines ops of one block, given in any order, and returns the call. It stands where the
    /// last of them did, and the ops in between that depend on the group move behind it.
    ///
    /// # Errors
    ///
    /// The reason why one call cannot take their place. The IR is then as it was.
    pub fn group(&mut self, ops: &[Op<'f>]) -> Result<Op<'f>> {
        OpGroup::new(&self.builder, ops)?.outline(&self.builder, &self.options, &mut self.symbols)
    }

    /// Outlines all of `block` but its terminator, and returns the call.
    ///
    /// # Errors
    ///
    /// As [`group`](Self::group). A block with nothing but a terminator is refused.
    pub fn block(&mut self, block: Block<'f>) -> Result<Op<'f>> {
        let ops: Vec<_> = block.ops().filter(|op| !op.is_terminator()).collect();
        self.group(&ops)
    }

    /// Outlines a region of `op`, with any number of blocks, and returns the call. The function
    /// takes the region's arguments and then its captures, and returns what the region yields.
    ///
    /// # Errors
    ///
    /// The reason why one call cannot take its place. The IR is then as it was.
    pub fn region(&mut self, op: Op<'f>, region: usize) -> Result<Op<'f>> {
        region::outline(&self.builder, op, region, &self.options, &mut self.symbols)
    }
}

/// Outlining, for a whole module.
pub trait OutlineEach {
    /// Moves each op that is `chosen` into a private function of its own, and returns the name of
    /// the function for each. The ops inside a chosen op go with it, and are not offered.
    ///
    /// # Errors
    ///
    /// If a chosen op cannot be outlined. The module is then as it was.
    fn outline_each(
        &mut self,
        options: impl Into<Outlining>,
        chosen: impl for<'f> FnMut(Op<'f>) -> bool,
    ) -> Result<Vec<String>>;
}

impl OutlineEach for Module<'_> {
    fn outline_each(
        &mut self,
        options: impl Into<Outlining>,
        mut chosen: impl for<'f> FnMut(Op<'f>) -> bool,
    ) -> Result<Vec<String>> {
        let (options, mut symbols) = (options.into(), Symbols::default());
        self.edit(|builder| {
            let (mut ops, mut pending) = (Vec::new(), Vec::from_iter(builder.block()?.first()));
            while let Some(op) = pending.pop() {
                if let Some(next) = op.next() {
                    pending.push(next);
                }
                if chosen(op) {
                    ops.push(op);
                } else if !has_implicit_body(op) {
                    let first = pending.len();
                    pending.extend(op.blocks().filter_map(Block::first));
                    pending[first..].reverse();
                }
            }
            let (mut groups, mut names) =
                (Vec::with_capacity(ops.len()), Vec::with_capacity(ops.len()));
            for batch in ops.chunks(BATCH) {
                fetch_edges(batch);
                for &op in batch {
                    groups.push(OpGroup::new(builder, &[op])?);
                }
            }

            for (position, group) in groups.into_iter().enumerate() {
                if position % BATCH == 0 {
                    fetch_bodies(&ops[position..ops.len().min(position + BATCH)]);
                }
                // A chosen constant is gone once it is copied into the functions of all its users.
                if !builder.is_erased(group.last()) {
                    let call = group.outline(builder, &options, &mut symbols)?;
                    let callee = call.attribute("callee").and_then(|name| name.as_text());
                    names.push(callee.unwrap_or_default().into_owned());
                }
            }
            Ok(names)
        })
    }
}
