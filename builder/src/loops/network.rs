//! Finds the first few elements of short rows with one generic, whose accumulators are a list in order.
//! Nothing branches, so each lane of a vector can take a row.

use super::keys::Keys;
use super::{across, new_array, written};
use crate::{Access, Builder, Generic, Result, Size, Value};
use opsmith_model::Constant;
use opsmith_model::Element::{I32, Index};
use opsmith_model::ScalarOp::{MaxSI, MinSI, OrI, Select};
use opsmith_model::plan::IntegerPredicate::{Eq, Slt, Ule};
use opsmith_model::quantity::Variable;

/// Each element meets each one that is kept, which is too slow beyond these sizes.
const MOST_KEPT: usize = 16;
const LONGEST_ROW: usize = 512;

/// The positions, in an array of the shape `sizes`. `None` if the sizes do not suit.
pub(super) fn rank<'f>(
    f: &Builder<'f>,
    keys: Keys<'f>,
    length: Size<'f>,
    sizes: &[Size<'f>],
) -> Result<Option<Value<'f>>> {
    let (array, axis) = (keys.array, keys.axis);
    let (Size::Static(count @ ..=MOST_KEPT), Size::Static(..=LONGEST_ROW)) = (sizes[axis], length)
    else {
        return Ok(None);
    };
    let (rows, mut list) = ([&sizes[..axis], &sizes[axis + 1..]].concat(), Vec::new());
    let zero = f.constant(Constant::Integer(0), f.element_type(I32))?;
    for _ in 0..count {
        for (start, of) in [(keys.limit(f)?, keys.element()), (zero, I32)] {
            let slot = f.fill(start, new_array(f, array, of, &rows)?)?;
            list.push(across(slot, axis));
        }
    }
    let reduces = Vec::from_iter((0..sizes.len()).map(|index| index == axis));
    let input = [Access::whole(array)];
    let list = Generic::build(f, &reduces, &input, &list, |f, elements| {
        insert(f, keys, elements[0], &elements[1..])
    })?;
    let positions = written(&list).into_iter().skip(1).step_by(2);
    let inputs = Vec::from_iter(positions.map(|slot| across(slot, axis)));
    let (output, reduces) = (new_array(f, array, Index, sizes)?, vec![false; sizes.len()]);
    let joined = Generic::build(
        f,
        &reduces,
        &inputs,
        &[Access::whole(output)],
        |f, slots| {
            let (here, mut chosen) = (f.loop_index(Variable::Index(axis))?, slots[0]);
            for (slot, &position) in slots[..count].iter().enumerate().skip(1) {
                let is_here = f.compare_integers(Eq, here, f.index(slot as i128)?)?;
                chosen = f.apply(Select, &[is_here, position, chosen])?;
            }
            Ok(vec![f.index_cast(chosen, Index)?])
        },
    )?;
    Ok(Some(written(&joined)[0]))
}

/// `list`, which has a key and a position for each slot, with `number` in its place.
fn insert<'f>(
    f: &Builder<'f>,
    keys: Keys<'f>,
    number: Value<'f>,
    list: &[Value<'f>],
) -> Result<Vec<Value<'f>>> {
    let (new, index) = (
        keys.of(f, number)?,
        f.loop_index(Variable::Index(keys.axis))?,
    );
    let (mut key, mut position, mut next) = (new, f.index_cast(index, I32)?, Vec::new());
    for (slot, old) in list.chunks(2).enumerate() {
        let mut moves = f.compare_integers(Slt, new, old[0])?;
        if keys.may_reach_limit() {
            let is_empty = f.compare_integers(Ule, index, f.index(slot as i128)?)?;
            moves = f.apply(OrI, &[moves, is_empty])?;
        }
        next.push(f.apply(MinSI, &[key, old[0]])?);
        next.push(f.apply(Select, &[moves, position, old[1]])?);
        key = f.apply(MaxSI, &[key, old[0]])?;
        position = f.apply(Select, &[moves, old[1], position])?;
    }
    Ok(next)
}
