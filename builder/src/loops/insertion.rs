//! Finds the first few elements of a row by inserting into a list in order: first the least key of each
//! block, which gives a threshold, and then the elements that pass it.

use super::blocks::Blocks;
use super::rows::{Ranking, Row, Rows};
use super::{nest, only_if, store};
use crate::{Builder, Result, Size, Value};
use opsmith_model::Element::Index;
use opsmith_model::ScalarOp::{AddI, AndI, MaxSI, OrI, Select};
use opsmith_model::plan::IntegerPredicate::{Eq, Slt};

/// The time grows as the square of the count.
pub(super) const MOST_KEPT: usize = 48;

const NARROWEST_BLOCK: usize = 8;
const WIDEST_BLOCK: usize = 32;

/// This balances the test of each block against the elements of those that pass.
pub(super) fn block_width(count: usize, length: Size) -> usize {
    let balanced = |length: usize| (length / count).isqrt().next_power_of_two();
    (length.known().map_or(WIDEST_BLOCK, balanced)).clamp(NARROWEST_BLOCK, WIDEST_BLOCK)
}

pub(super) fn rank<'f>(
    f: &Builder<'f>,
    rows: &Rows<'f>,
    row: &Row<'f>,
    blocks: &Blocks<'f>,
    count: usize,
) -> Result<Ranking<'f>> {
    let (keys, length) = (rows.keys, Size::Static(count));
    let list = List {
        length,
        last: f.index(count as i128 - 1)?,
        marks_empty_slots: keys.may_reach_limit(),
    };
    let filled = |value, of| f.fill(value, rows.new_array(f, of, &[length])?);
    let mut bounds = [filled(keys.limit(f)?, keys.element())?];
    nest(
        f,
        &[(0, blocks.count)],
        &mut bounds,
        &mut |f, block, bounds| list.insert(f, &[blocks.least(f, row, block[0])?], bounds),
    )?;
    // Enough elements go before this entry to push every copy of it out.
    let mut bound = f.load(bounds[0], &[list.last])?;
    if !list.marks_empty_slots {
        bound = f.apply(MaxSI, &[bound, f.apply_with(AddI, bound, 1)?])?;
    }
    let mut kept = [filled(bound, keys.element())?, filled(f.index(-1)?, Index)?];
    blocks.search(
        f,
        row,
        &mut kept,
        &|f, [least, _], kept| list.enters(f, least, kept),
        &|f, entry, kept| list.insert(f, &entry, kept),
    )?;
    Ok(Box::new(move |f, slot| f.load(kept[1], &[slot])))
}

/// A list in order, whose entries are a key and perhaps a position. It has an array for each of those.
struct List<'f> {
    length: Size<'f>,
    last: Value<'f>,
    /// Where no key is greater than all others, the position -1 tells an empty slot.
    marks_empty_slots: bool,
}

fn entry_at<'f>(f: &Builder<'f>, arrays: &[Value<'f>], slot: Value<'f>) -> Result<Vec<Value<'f>>> {
    arrays.iter().map(|&array| f.load(array, &[slot])).collect()
}

impl<'f> List<'f> {
    /// Whether an element with `key` goes before the entry `old`, which came earlier.
    fn precedes(&self, f: &Builder<'f>, key: Value<'f>, old: &[Value<'f>]) -> Result<Value<'f>> {
        let is_less = f.compare_integers(Slt, key, old[0])?;
        let (&[_, position], true) = (old, self.marks_empty_slots) else {
            return Ok(is_less);
        };
        let is_tied = f.compare_integers(Eq, key, old[0])?;
        let is_empty = f.compare_integers(Slt, position, f.index(0)?)?;
        f.apply(OrI, &[is_less, f.apply(AndI, &[is_tied, is_empty])?])
    }

    fn enters(&self, f: &Builder<'f>, key: Value<'f>, arrays: &[Value<'f>]) -> Result<Value<'f>> {
        self.precedes(f, key, &entry_at(f, arrays, self.last)?)
    }

    /// Puts `entry` in its place, and moves those behind it on. The last one drops out.
    fn insert(&self, f: &Builder<'f>, entry: &[Value<'f>], arrays: &mut [Value<'f>]) -> Result<()> {
        let slots = only_if(f, self.enters(f, entry[0], arrays)?, self.length)?;
        let mut state = [arrays, entry].concat();
        nest(f, &[(0, slots)], &mut state, &mut |f, slot, state| {
            let (arrays, carried) = state.split_at_mut(entry.len());
            let old = entry_at(f, arrays, slot[0])?;
            let moves = self.precedes(f, entry[0], &old)?;
            for ((array, carried), old) in arrays.iter_mut().zip(carried).zip(old) {
                store(f, f.apply(Select, &[moves, *carried, old])?, array, slot)?;
                *carried = f.apply(Select, &[moves, old, *carried])?;
            }
            Ok(())
        })?;
        arrays.copy_from_slice(&state[..entry.len()]);
        Ok(())
    }
}
