//! Frees what one block owns, or hands it to the operands of its exits.

use super::Lifetimes;
use crate::aliasing::overlap::root;
use crate::stock::control::blocks::Stretch;
use crate::stock::control::extend;
use crate::stock::layouts::metadata;
use crate::stock::ops::base_address;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::Eq;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Owned<'f> {
    Never,
    Always,
    If(Value<'f>),
}

/// A memref that its block may have to free.
#[derive(Clone, Copy)]
pub struct Owner<'f> {
    pub buffer: Value<'f>,
    pub owned: Owned<'f>,
}

/// A terminator, and whether it hands on the buffer of each operand.
pub struct Exit<'f> {
    pub op: Op<'f>,
    pub owned: Vec<Owned<'f>>,
    /// Before this op, all of `owned` is known and every operand can still be read.
    pub first_free: Op<'f>,
}

impl<'f> Owned<'f> {
    fn value(self, builder: &Builder<'f>) -> Result<Value<'f>> {
        match self {
            Self::If(flag) => Ok(flag),
            _ => builder.truth(self == Self::Always),
        }
    }

    fn or(self, builder: &Builder<'f>, other: Self) -> Result<Self> {
        Ok(match (self, other) {
            (Self::If(left), Self::If(right)) => {
                Self::If(builder.apply(ScalarOp::OrI, &[left, right])?)
            }
            (Self::Never, either) | (either, Self::Never) => either,
            _ => Self::Always,
        })
    }

    fn and(self, builder: &Builder<'f>, test: Value<'f>) -> Result<Self> {
        Ok(match self {
            Self::Never => Self::Never,
            Self::Always => Self::If(test),
            Self::If(flag) => Self::If(builder.apply(ScalarOp::AndI, &[flag, test])?),
        })
    }
}

impl<'f> Exit<'f> {
    pub fn flag_memrefs(&self, module: &Builder<'f>) -> Result<()> {
        let operands = self.op.operands();
        self.pass_flags(module, |position| operands[position].type_ref().is_memref())
    }

    /// Has the terminator also pass whether it owns each operand that `is_flagged`.
    pub fn pass_flags(
        &self,
        module: &Builder<'f>,
        is_flagged: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let flagged = (0..self.owned.len()).filter(|&position| is_flagged(position));
        let flags = flagged.map(|position| self.owned[position].value(&module.at(self.op)));
        extend(module, self.op, &flags.collect::<Result<Vec<_>>>()?, &[])?;
        Ok(())
    }
}

impl<'f> Lifetimes<'_, 'f> {
    pub(super) fn free(
        &mut self,
        stretch: &Stretch<'f>,
        ends: &[Op<'f>],
        owners: Vec<Owner<'f>>,
    ) -> Result<Vec<Exit<'f>>> {
        let mut reaches = FxHashMap::default();
        if !owners.is_empty() {
            reaches = self.reaches(stretch, ends, &owners);
        }
        let mut lasting = Vec::new();
        for owner in owners {
            let reach = &reaches[&owner.buffer];
            match reach.last {
                _ if reach.escapes => {}
                Some(last) if last.is_terminator() => lasting.push((owner, &reach.leaves)),
                Some(last) => self.release(&self.module.after(last), owner)?,
                None => self.release(&self.module.at_start(stretch.block), owner)?,
            }
        }
        let mut exits = Vec::new();
        for (number, &op) in ends.iter().enumerate() {
            let mut candidates = Vec::new();
            for &(owner, leaves) in &lasting {
                let own = leaves.iter().filter(|(exit, _)| *exit == number);
                candidates.push((owner, own.map(|&(_, position)| position).collect()));
            }
            exits.push(self.leave(op, candidates)?);
        }
        Ok(exits)
    }

    /// Hands each buffer to the first of its operands that is a view of it, and frees it if none is.
    fn leave(&mut self, op: Op<'f>, candidates: Vec<(Owner<'f>, Vec<usize>)>) -> Result<Exit<'f>> {
        let (builder, operands) = (self.module.at(op), op.operands());
        let mut owned = vec![Owned::Never; operands.len()];
        let mut doubtful = Vec::new();
        for (owner, positions) in candidates {
            let is_view = |&&at: &&usize| root(operands[at]) == owner.buffer;
            match positions.iter().find(is_view) {
                Some(&at) => owned[at] = owned[at].or(&builder, owner.owned)?,
                None => doubtful.push((owner, positions)),
            }
        }
        for (owner, positions) in &mut doubtful {
            for &at in positions.iter() {
                // An operand that owns its buffer cannot be a view of another.
                if owned[at] == Owned::Always {
                    continue;
                }
                let own = base_address(&builder, owner.buffer)?;
                let passed = base_address(&builder, operands[at])?;
                let is_same = builder.compare_integers(Eq, own, passed)?;
                owned[at] = owned[at].or(&builder, owner.owned.and(&builder, is_same)?)?;
                let differs = builder.apply_with(ScalarOp::XorI, is_same, 1)?;
                owner.owned = owner.owned.and(&builder, differs)?;
            }
        }
        let mark = op.previous();
        for (owner, _) in doubtful {
            self.release(&builder, owner)?;
        }
        let first = mark.map_or_else(|| op.block()?.first(), Op::next);
        Ok(Exit {
            op,
            owned,
            first_free: first.unwrap_or(op),
        })
    }

    fn release(&mut self, builder: &Builder<'f>, Owner { buffer, owned }: Owner<'f>) -> Result<()> {
        let maker = buffer.definition();
        let builder = maker.map_or(*builder, |maker| builder.located(maker.location()));
        let mut free = |builder: &Builder<'f>| -> Result<()> {
            let is_whole = maker.is_some_and(|maker| maker.name() == "memref.alloc");
            let of = buffer.type_ref();
            let base = if is_whole || of.is_annotated() || of.strides().is_none() {
                buffer
            } else {
                metadata(builder, buffer)?[0]
            };
            let dealloc = builder.op("memref.dealloc").operands(&[base]).build()?;
            self.added.insert(dealloc);
            Ok(())
        };
        let Owned::If(flag) = owned else {
            return free(&builder);
        };
        let branch = builder.op("scf.if").operands(&[flag]).regions(2).build()?;
        let inside = builder.at_end(builder.add_block(branch, 0, &[])?);
        free(&inside)?;
        inside.op("scf.yield").build()?;
        Ok(())
    }
}
