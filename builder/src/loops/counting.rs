//! Sorts a short row by counting for each element those that go before it, which is one generic.

use super::keys::precedes;
use super::rows::{Ranking, Row, Rows};
use super::{across, nest, store, written};
use crate::{Builder, Generic, Result};
use opsmith_model::Constant;
use opsmith_model::Element::{I32, Index};
use opsmith_model::ScalarOp::{AddI, ExtUI};
use opsmith_model::plan::IntegerPredicate::Slt;
use opsmith_model::quantity::Variable;

/// The time grows as the square of the length.
pub(super) const LONGEST_ROW: usize = 128;

pub(super) fn rank<'f>(f: &Builder<'f>, rows: &Rows<'f>, row: &Row<'f>) -> Result<Ranking<'f>> {
    let (new_row, elements) = (
        |of| rows.new_array(f, of, &[rows.length]),
        [(0, rows.length)],
    );
    let mut keys = [new_row(rows.keys.element())?];
    nest(f, &elements, &mut keys, &mut |f, index, keys| {
        store(f, row.key(f, index[0])?, &mut keys[0], index)
    })?;
    let zero = f.constant(Constant::Integer(0), f.element_type(I32))?;
    let inputs = [across(keys[0], 1), across(keys[0], 0)];
    let outputs = [across(f.fill(zero, new_row(I32)?)?, 1)];
    let ranks = Generic::build(f, &[false, true], &inputs, &outputs, |f, elements| {
        let index = |index| f.index_cast(f.loop_index(Variable::Index(index))?, I32);
        let is_earlier = f.compare_integers(Slt, index(1)?, index(0)?)?;
        let goes_before = precedes(f, [elements[1], elements[0]], is_earlier)?;
        let step = f.convert(ExtUI, goes_before, I32)?;
        Ok(vec![f.apply(AddI, &[elements[2], step])?])
    })?;
    let (ranks, mut positions) = (written(&ranks)[0], [new_row(Index)?]);
    nest(f, &elements, &mut positions, &mut |f, index, positions| {
        let rank = f.index_cast(f.load(ranks, index)?, Index)?;
        store(f, index[0], &mut positions[0], &[rank])
    })?;
    Ok(Box::new(move |f, slot| f.load(positions[0], &[slot])))
}
