//! What the folds ask about a `concat`, which may have thousands of operands and as many slices.

use crate::attributes::has_unknown;
use crate::build::kept;
use crate::concat;
use crate::shape::{Cut, axis, extent};
use opsmith_builder::ir::Fact;
use opsmith_builder::{Builder, Op, Value};
use std::rc::Rc;

/// Up to this many operands, reading them for each slice is cheaper than keeping a fact.
const FEW_OPERANDS: usize = 64;

/// The `concat` that gives `x`. A pattern would read all its operands.
pub fn concat_of(x: Value<'_>) -> Option<Op<'_>> {
    x.definition()
        .filter(|op| op.name() == "ttir.concat" && !has_unknown(*op))
}

/// The operands of a `concat` that add something, if some do not. One is always left.
pub fn without_empty<'f>(inputs: &[Value<'f>], dim: i64) -> Option<Vec<Value<'f>>> {
    // Neighbours of one type have their extent read only once.
    let alike = inputs.chunk_by(|left, right| left.type_ref() == right.type_ref());
    let filled = alike.filter(|same| extent(same[0], dim) > 0);
    let mut rest = filled.collect::<Vec<_>>().concat();
    rest.extend(inputs.first().filter(|_| rest.is_empty()));
    (rest.len() < inputs.len()).then_some(rest)
}

/// The dimension that a `concat` joins, and where along it each operand starts.
#[derive(Clone)]
struct Starts(Option<(i64, Rc<[usize]>)>);

impl Fact for Starts {
    fn of(value: Value, _: &[Self]) -> Self {
        Self(value.fields::<concat>().map(|joined| {
            let starts = joined.inputs.iter().scan(0, |next, &x| {
                Some(std::mem::replace(next, *next + extent(x, joined.dim)))
            });
            (joined.dim, starts.collect())
        }))
    }
}

/// The operand of the concat `joined` that `slice` takes exactly.
pub fn covered<'f>(f: &Builder<'f>, slice: Op<'f>, joined: Op<'f>) -> Option<Value<'f>> {
    let (whole, cuts) = (joined.result().ok()?, Cut::all(slice));
    let (dim, starts) = match joined.operand_count() {
        ..=FEW_OPERANDS => Starts::of(whole, &[]).0?,
        _ => f.fact::<Starts>(whole).0?,
    };
    let begin = cuts[axis(dim, cuts.len())].begin as usize;
    // Of those that start at one place, all but the last are empty.
    let position = starts
        .partition_point(|&start| start <= begin)
        .checked_sub(1)?;
    let is_exact = starts[position] == begin && cuts.iter().all(|cut| cut.step == 1);
    kept(slice, joined.operand(position)?).filter(|_| is_exact)
}
