//! A sort of numbers finds where each element comes from, and each array then gathers its elements.
//!
//! So what is not needed of a sort costs nothing. The sizes decide among five ways to find the
//! positions, which all give the same ones.

use super::blocks::Blocks;
use super::filter::{self, Filter};
use super::keys::{Keys, Order};
use super::rows::{Row, Rows};
use super::{counting, insertion, moved, network, new_array, radix, written};
use crate::{Access, Builder, Error, ErrorKind, Generic, Result, Size, Value};
use opsmith_model::Element;
use opsmith_model::plan::IntegerPredicate::{Ugt, Ule};
use opsmith_model::quantity::Variable;

/// To insert so few elements is fast even in a short row.
const MOST_ALWAYS_INSERTED: usize = 8;

const _: () = assert!(filter::WIDEST_BLOCK <= counting::LONGEST_ROW);

/// The positions along `axis` of the elements of `array` in `order`, or of the first `count` of them.
///
/// Equal elements keep their order. `count` must not exceed the size of that dimension.
///
/// # Errors
///
/// If `array` has no such `axis`, no order [applies to](Order::applies_to) it, or static sizes show
/// that `count` is too large.
pub fn ranked<'f>(
    f: &Builder<'f>,
    array: Value<'f>,
    axis: usize,
    order: Order,
    count: Option<Size<'f>>,
) -> Result<Value<'f>> {
    let (keys, mut sizes) = (Keys::new(array, axis, order)?, f.dimensions(array)?);
    let length = sizes[axis];
    if let (Some(Size::Static(count)), Size::Static(length)) = (count, length)
        && count > length
    {
        let problem = format!("{count} elements cannot be taken from {length}");
        return Err(Error::new(ErrorKind::Emission, problem));
    }
    sizes[axis] = count.unwrap_or(length);
    if sizes.contains(&Size::Static(0)) || length == Size::Static(0) {
        return new_array(f, array, Element::Index, &sizes);
    }
    if let Some(positions) = network::rank(f, keys, length, &sizes)? {
        return Ok(positions);
    }
    let rows = Rows::new(f, keys, length, sizes)?;
    let (mut table, always) = (rows.table(f)?, f.truth(true)?);
    let (short, few) = (counting::LONGEST_ROW, rows.count.known());
    let mut by_counting =
        |runs| rows.rank_each(f, runs, &mut table, |f, row| counting::rank(f, &rows, row));
    match length {
        Size::Static(length) if length <= short => by_counting(always)?,
        Size::Dynamic(length) if few.is_none_or(|few| few > MOST_ALWAYS_INSERTED) => {
            let short = f.index(short as i128)?;
            by_counting(f.compare_integers(Ule, length, short)?)?;
            rank_long(
                f,
                &rows,
                f.compare_integers(Ugt, length, short)?,
                &mut table,
            )?
        }
        _ => rank_long(f, &rows, always, &mut table)?,
    }
    rows.unflatten(f, table)
}

fn rank_long<'f>(
    f: &Builder<'f>,
    rows: &Rows<'f>,
    runs: Value<'f>,
    table: &mut Value<'f>,
) -> Result<()> {
    let keeps_many = match (rows.count, rows.length) {
        (Size::Static(count @ ..=insertion::MOST_KEPT), length) => {
            let blocks = Blocks::new(f, rows, insertion::block_width(count, length))?;
            let rank =
                |f: &Builder<'f>, row: &Row<'f>| insertion::rank(f, rows, row, &blocks, count);
            return rows.rank_each(f, runs, table, rank);
        }
        (Size::Static(count), Size::Static(length)) => length / count < filter::LEAST_RATIO,
        (count, length) => count == length,
    };
    if keeps_many {
        return rows.rank_each(f, runs, table, |f, row| radix::rank(f, rows, row));
    }
    let filter = Filter::new(f, rows)?;
    rows.rank_each(f, runs, table, |f, row| filter.rank(f, rows, row))
}

/// The elements of `array` at `positions` along `axis`, in a new array of the shape of those.
///
/// # Errors
///
/// If the two differ in rank, or have no such `axis`.
pub fn gathered<'f>(
    f: &Builder<'f>,
    array: Value<'f>,
    positions: Value<'f>,
    axis: usize,
) -> Result<Value<'f>> {
    super::check_axis(Some(positions), axis)?;
    let sizes = f.dimensions(positions)?;
    let (inputs, outputs) = ([positions], [f.allocate_like(array, &sizes)?]);
    let (inputs, outputs) = (inputs.map(Access::whole), outputs.map(Access::whole));
    let reduces = vec![false; sizes.len()];
    let gather = Generic::build(f, &reduces, &inputs, &outputs, |f, elements| {
        let here = (0..sizes.len()).map(|index| f.loop_index(Variable::Index(index)));
        let here = here.collect::<Result<Vec<_>>>()?;
        Ok(vec![f.load(array, &moved(&here, axis, elements[0]))?])
    })?;
    Ok(written(&gather)[0])
}
