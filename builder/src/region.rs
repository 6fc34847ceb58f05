//! The regions of a matched op, which a right side may move to a new op or put in line.

use crate::dialect::Control;
use crate::ir::{Block, Builder, Mapping, Op, Value, check_arguments};
use crate::{Error, ErrorKind, Result};

/// A region of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region<'f> {
    pub(crate) op: Op<'f>,
    pub(crate) position: usize,
}

impl<'f> Op<'f> {
    /// Its regions.
    pub fn regions(self) -> impl Iterator<Item = Region<'f>> {
        (0..self.region_count()).map(move |position| Region { op: self, position })
    }
}

impl<'f> Region<'f> {
    /// Its first block, unless it is empty.
    pub fn entry(self) -> Option<Block<'f>> {
        self.op.body(self.position)
    }

    /// Its blocks.
    pub fn blocks(self) -> impl Iterator<Item = Block<'f>> {
        std::iter::successors(self.entry(), |block| block.next())
    }

    /// Whether an op in it does more than compute its results.
    pub fn has_effects(self) -> bool {
        !self.blocks().flat_map(Block::ops).all(Op::is_effect_free)
    }
}

impl<'f> Builder<'f> {
    /// Notes that a rule has accounted for `region`. Its old ops go with the root, so the rule works on a copy,
    /// and can still decline.
    fn take(&self, region: Region<'f>) -> Result<()> {
        let problem = match self.rule_root() {
            None => {
                "has a region that only a rule can take; in a pass, use `move_blocks` or `merge_block`"
            }
            Some(root) if region.op == root && self.note_taken(region.position) => return Ok(()),
            Some(_) if !region.has_effects() => return Ok(()),
            Some(_) => "has effects in a region, which the rule would repeat",
        };
        Err(region.op.error(ErrorKind::Rewrite, problem).declining())
    }

    /// In a rule, says that `region` of the root would never run, so that its effects may be dropped.
    ///
    /// # Errors
    ///
    /// Outside a rule.
    pub fn discard(&self, region: Region<'f>) -> Result<()> {
        self.take(region)
    }

    /// In a rule, puts the ops of `region` here, with `arguments` in place of its own. Returns the operands
    /// of its terminator, which stays behind.
    ///
    /// # Errors
    ///
    /// If it takes other types. The rule declines if it has several blocks, or its effects would be repeated.
    pub fn inline(&self, region: Region<'f>, arguments: &[Value<'f>]) -> Result<Vec<Value<'f>>> {
        self.take(region)?;
        let Some(block) = region.entry() else {
            return Ok(Vec::new());
        };
        let end = block.last().filter(|last| last.is_terminator());
        if block.next().is_some() || end.is_some_and(|end| !end.is_effect_free()) {
            let problem =
                "has several blocks, or a terminator with effects, so it cannot go in line";
            return Err(region.op.error(ErrorKind::Rewrite, problem).declining());
        }
        check_arguments(block, arguments)?;
        let mut mapping: Mapping = block.arguments().zip(arguments.iter().copied()).collect();
        for op in block.ops().filter(|&op| Some(op) != end) {
            self.copy_with_effects(op, &mut mapping)?;
        }
        let returned = end.into_iter().flat_map(Op::operands);
        Ok(returned
            .map(|value| *mapping.get(&value).unwrap_or(&value))
            .collect())
    }

    /// Gives the new op `to` the blocks of `region` as its region `position`, and fits them to it.
    pub(crate) fn take_body(&self, region: Region<'f>, to: Op<'f>, position: usize) -> Result<()> {
        self.take(region)?;
        self.copy_blocks((region.op, region.position), (to, position))?;
        let body = Region { op: to, position };
        if let Some(entry) = body
            .entry()
            .filter(|entry| entry.arguments().len() == to.results().len())
        {
            match (to.name(), to.operand(0)) {
                ("scf.for", Some(start)) => self.prepend_argument(entry, start.type_ref())?,
                ("affine.for", _) => self.prepend_argument(entry, self.index_type())?,
                _ => {}
            }
        }
        let is_foreign = |end: &Op| end.is_return_like() && dialect_of(*end) != dialect_of(to);
        for end in body.blocks().filter_map(Block::last).filter(is_foreign) {
            let problem = || Error::ir(format!("`{}` has no terminator that is known", to.name()));
            self.at(end)
                .op(return_of(to).ok_or_else(problem)?)
                .operands(&end.operands())
                .build()?;
            self.erase(end)?;
        }
        Ok(())
    }
}

pub(crate) fn dialect_of(op: Op<'_>) -> &str {
    op.name().split_once('.').map_or("", |(dialect, _)| dialect)
}

/// The op that ends the regions of `op`.
fn return_of(op: Op) -> Option<&'static str> {
    let Some(description) = op.description() else {
        let stock = [
            "affine.yield",
            "func.return",
            "linalg.yield",
            "scf.yield",
            "tensor.yield",
        ];
        return stock
            .into_iter()
            .find(|name| name.split('.').next() == Some(dialect_of(op)));
    };
    let mut ops = description.dialect?().ops.iter();
    Some(ops.find(|op| op.control == Some(Control::Return))?.name)
}
