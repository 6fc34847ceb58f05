//! Finds the first elements of a long row with two short sorts: one of the least key of each block,
//! which gives a threshold, and one of the elements that pass it.

use super::blocks::Blocks;
use super::keys::precedes;
use super::rows::{Ranking, Row, Rows};
use super::{radix, store};
use crate::{Builder, Result, Size, Value};
use opsmith_model::Element::Index;
use opsmith_model::ScalarOp::{AddI, IndexCastUI, MinUI, MulI, Select, SubI};
use opsmith_model::plan::IntegerPredicate::{Sle, Ule};

/// With fewer elements for each one that is kept, a row had better be sorted whole.
pub(super) const LEAST_RATIO: usize = 4;

/// A row must have at least one block.
pub(super) const WIDEST_BLOCK: usize = 128;
const USUAL_BLOCK: usize = 16;

/// How many elements can be tested in the time that it takes to sort one.
const COST_OF_SORTING: usize = 8;

/// This balances the sort of the blocks against the elements of those that pass, and leaves out half at least.
pub(super) fn block_width(count: Size, length: Size) -> usize {
    let Some((count, length)) = count.known().zip(length.known()) else {
        return USUAL_BLOCK;
    };
    let ratio = length / count;
    let balanced = ratio.saturating_mul(COST_OF_SORTING).isqrt();
    1 << balanced.min(ratio / 2).clamp(2, WIDEST_BLOCK).ilog2()
}

pub(super) struct Filter<'f> {
    blocks: Blocks<'f>,
    /// How many blocks pass, and more than the most elements that do.
    passing: Value<'f>,
    capacity: Size<'f>,
}

impl<'f> Filter<'f> {
    pub fn new(f: &Builder<'f>, rows: &Rows<'f>) -> Result<Self> {
        let blocks = Blocks::new(f, rows, block_width(rows.count, rows.length))?;
        let passing = f.apply(MinUI, &[f.size(rows.count)?, f.size(blocks.count)?])?;
        let capacity = f.apply_with(MulI, f.apply_with(AddI, passing, 1)?, blocks.width as i128)?;
        Ok(Self {
            blocks,
            passing,
            capacity: Size::Dynamic(capacity),
        })
    }

    pub fn rank(&self, f: &Builder<'f>, rows: &Rows<'f>, row: &Row<'f>) -> Result<Ranking<'f>> {
        let blocks = &self.blocks;
        let block_at = radix::sort(f, rows, [blocks.count; 2], &|f, block| {
            Ok([blocks.least(f, row, block)?, block])
        })?;
        let last = block_at(f, f.apply_with(SubI, self.passing, 1)?)?;
        let last = [blocks.least(f, row, last)?, last];
        // With too few blocks, no element can be ruled out.
        let are_enough = f.compare_integers(Ule, f.size(rows.count)?, self.passing)?;
        let threshold = f.apply(Select, &[are_enough, last[0], rows.keys.limit(f)?])?;
        let mut found = [rows.new_array(f, Index, &[self.capacity])?, f.index(0)?];
        let test = |f: &Builder<'f>, [least, block]: [Value<'f>; 2], _: &[Value<'f>]| {
            precedes(
                f,
                [least, last[0]],
                f.compare_integers(Ule, block, last[1])?,
            )
        };
        // An element that does not pass is overwritten by the next.
        blocks.search(f, row, &mut found, &test, &|f, [key, position], found| {
            let count = found[1];
            store(f, position, &mut found[0], &[count])?;
            let passes = f.compare_integers(Sle, key, threshold)?;
            found[1] = f.apply(AddI, &[count, f.convert(IndexCastUI, passes, Index)?])?;
            Ok(())
        })?;
        let lengths = [Size::Dynamic(found[1]), self.capacity];
        radix::sort(f, rows, lengths, &|f, index| {
            let position = f.load(found[0], &[index])?;
            Ok([row.key(f, position)?, position])
        })
    }
}
