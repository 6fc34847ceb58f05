//! Sorts a row by one byte of its keys at a time, from the lowest. No step branches or compares.

use super::rows::{Ranking, Row, Rows};
use super::{nest, scanned, store};
use crate::{Builder, Result, Size, Value};
use opsmith_model::Element::Index;
use opsmith_model::ScalarOp::{AddI, AndI, MulI, ShrUI, XorI};

const DIGITS: usize = 256;

/// The counts of all passes are summed side by side, and so many fill a vector.
const FEWEST_COLUMNS: usize = 4;

/// Gives the key and the position of the element with some index.
type Entry<'a, 'f> = &'a dyn Fn(&Builder<'f>, Value<'f>) -> Result<[Value<'f>; 2]>;

pub(super) fn rank<'f>(f: &Builder<'f>, rows: &Rows<'f>, row: &Row<'f>) -> Result<Ranking<'f>> {
    let entry = |f: &Builder<'f>, index| Ok([row.key(f, index)?, index]);
    sort(f, rows, [rows.length; 2], &entry)
}

/// The byte of `key` that a pass sorts by.
fn digit<'f>(f: &Builder<'f>, key: Value<'f>, pass: Value<'f>) -> Result<Value<'f>> {
    let of = key.element().unwrap_or(Index);
    let shift = f.index_cast(f.apply_with(MulI, pass, 8)?, of)?;
    // The mask shows that the shift is in range.
    let shift = f.apply_with(AndI, shift, 8 * of.bytes() as i128 - 1)?;
    let shifted = f.index_cast(f.apply(ShrUI, &[key, shift])?, Index)?;
    f.apply_with(AndI, shifted, DIGITS as i128 - 1)
}

/// Adds one to an element of `counts`, and returns what it was.
fn take_next<'f>(f: &Builder<'f>, counts: &mut Value<'f>, at: &[Value<'f>]) -> Result<Value<'f>> {
    let count = f.load(*counts, at)?;
    store(f, f.apply_with(AddI, count, 1)?, counts, at)?;
    Ok(count)
}

/// Sorts `length` entries. Threads share the rows only if `capacity`, which is no less, is the same in all.
pub(super) fn sort<'f>(
    f: &Builder<'f>,
    rows: &Rows<'f>,
    [length, capacity]: [Size<'f>; 2],
    entry: Entry<'_, 'f>,
) -> Result<Ranking<'f>> {
    let (passes, zero) = (rows.keys.bytes(), f.index(0)?);
    let columns = Size::Static(passes.max(FEWEST_COLUMNS));
    let new_counts = || rows.new_array(f, Index, &[Size::Static(DIGITS), columns]);
    // Each pass moves the keys and their positions from one half to the other.
    let halves = [Size::Static(2), capacity];
    let mut state = [
        rows.new_array(f, rows.keys.element(), &halves)?,
        rows.new_array(f, Index, &halves)?,
        f.fill(zero, new_counts()?)?,
        rows.new_array(f, Index, &[capacity])?,
    ];
    let elements = [(0, length)];
    nest(f, &elements, &mut state, &mut |f, index, state| {
        let [key, position] = entry(f, index[0])?;
        // With their signs flipped, the keys are in the order of their bytes.
        let key = f.apply_with(XorI, key, -1 << (8 * passes - 1))?;
        store(f, key, &mut state[0], &[zero, index[0]])?;
        store(f, position, &mut state[1], &[zero, index[0]])?;
        for pass in 0..passes {
            let pass = f.index(pass as i128)?;
            take_next(f, &mut state[2], &[digit(f, key, pass)?, pass])?;
        }
        Ok(())
    })?;
    let sums = [
        new_counts()?,
        f.fill(zero, rows.new_array(f, Index, &[columns])?)?,
    ];
    [state[2], _] = scanned(f, state[2], sums, 0, false, &|f, pair| f.apply(AddI, &pair))?;
    let all = [(0, Size::Static(passes))];
    nest(f, &all, &mut state, &mut |f, pass, state| {
        let from = f.apply_with(AndI, pass[0], 1)?;
        let to = f.apply_with(XorI, from, 1)?;
        nest(f, &elements, state, &mut |f, index, state| {
            let key = f.load(state[0], &[from, index[0]])?;
            let place = take_next(f, &mut state[2], &[digit(f, key, pass[0])?, pass[0]])?;
            store(f, place, &mut state[3], index)
        })?;
        // In the same loop, each count would wait until the CPU knew where the element before had gone.
        nest(f, &elements, state, &mut |f, index, state| {
            let key = f.load(state[0], &[from, index[0]])?;
            let position = f.load(state[1], &[from, index[0]])?;
            let place = f.load(state[3], index)?;
            store(f, key, &mut state[0], &[to, place])?;
            store(f, position, &mut state[1], &[to, place])
        })
    })?;
    let last = f.index(passes as i128 % 2)?;
    Ok(Box::new(move |f, slot| f.load(state[1], &[last, slot])))
}
