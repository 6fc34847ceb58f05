//! A scan is one generic whose accumulator is the latest result, as a recurrence of a formula is.

use super::{across, check_axis, written};
use crate::{Access, Builder, Generic, Op, Result, Value};
use opsmith_model::ScalarOp::{IPowI, Select};
use opsmith_model::plan::IntegerPredicate::Eq;
use opsmith_model::quantity::Variable;

/// Takes the result so far and an element, and gives the next result.
pub type Combine<'a, 'f> = &'a dyn Fn(&Builder<'f>, [Value<'f>; 2]) -> Result<Value<'f>>;

/// Writes the running combination of `input` along `axis` into the first of `state`, and its last
/// element into the second. Unless it `is_inclusive`, it starts from the second, and lags by one.
///
/// # Errors
///
/// If `input` has no such `axis`, or `combine` fails.
pub fn scanned<'f>(
    f: &Builder<'f>,
    input: Value<'f>,
    [mut all, latest]: [Value<'f>; 2],
    axis: usize,
    is_inclusive: bool,
    combine: Combine<'_, 'f>,
) -> Result<[Value<'f>; 2]> {
    check_axis(Some(input), axis)?;
    if all.type_ref().is_tensor() {
        // Every element is written, so what it held need not be computed.
        all = f.allocate_like(all, &f.dimensions(all)?)?;
    }
    let mut outputs = vec![across(latest, axis), Access::whole(all)];
    if !is_inclusive {
        // This holds the element before, which the first step does not use.
        let lagging = f.allocate_like(latest, &f.dimensions(latest)?)?;
        outputs.push(across(lagging, axis));
    }
    let reduces = Vec::from_iter((0..input.shape().len()).map(|index| index == axis));
    let inputs = [Access::whole(input)];
    let scan = Generic::build(f, &reduces, &inputs, &outputs, |f, elements| {
        let index = f.loop_index(Variable::Index(axis))?;
        let is_first = f.compare_integers(Eq, index, f.index(0)?)?;
        let (element, latest) = (elements[0], elements[1]);
        let (start, pair) = match elements.get(3) {
            Some(&lagging) => (latest, [latest, lagging]),
            None => (element, [latest, element]),
        };
        let next = unless(f, is_first, start, &|f| combine(f, pair))?;
        Ok([next, next, element][..outputs.len()].to_vec())
    })?;
    let results = written(&scan);
    Ok([results[1], results[0]])
}

/// `start` if `is_first`, and else what `compute` gives. That runs in either case, if it can do no harm.
fn unless<'f>(
    f: &Builder<'f>,
    is_first: Value<'f>,
    start: Value<'f>,
    compute: &dyn Fn(&Builder<'f>) -> Result<Value<'f>>,
) -> Result<Value<'f>> {
    let mark = f.block()?.last();
    let computed = compute(f)?;
    let newest_first = std::iter::successors(f.block()?.last(), |op| op.previous());
    let added = Vec::from_iter(newest_first.take_while(|&op| Some(op) != mark));
    let is_harmless = |op: &Op| (op.scalar()).is_some_and(|op| !op.is_division() && op != IPowI);
    if added.iter().all(is_harmless) {
        return f.apply(Select, &[is_first, start, computed]);
    }
    added.into_iter().try_for_each(|op| f.erase(op))?;
    let chosen = f.if_else(is_first, &[start.type_ref()], |f, is_first| {
        Ok(vec![if is_first { start } else { compute(f)? }])
    })?;
    Ok(chosen[0])
}
