//! An operand that is read at `j / 2` does not move evenly with `j`, so its lanes would be gathered. With
//! a loop for the quotient and one for the remainder it does, and a tile can store the two interleaved.
//! A reduction gains in the same way, as one over packed weights with a scale for each group does.

use super::digits::{Digits, Outline, periods};
use super::excerpt::Excerpt;
use super::is_parallel;
use super::piece::Cutter;
use super::sizes::Sizes;
use crate::kernel::{MOST_INTERLEAVED, has_kernel};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result};
use opsmith_transforms::stock::structured::{Generic, combiner};

pub fn split<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    let whole = Excerpt::whole(generic);
    let digits = if (0..generic.reduces.len()).all(|index| is_parallel(generic, index)) {
        of_written(generic, &whole)
    } else {
        of_reduced(generic, &whole)
    };
    let builder = &module.at(generic.op);
    let Some(digits) = digits else {
        return Ok(());
    };
    if !has_kernel(builder, generic)? {
        return Ok(());
    }
    let Some(sizes) = Sizes::new(module, generic)? else {
        return Ok(());
    };
    let loops = 0..generic.reduces.len();
    let outline = Outline {
        extents: sizes.extents.clone(),
        reduces: loops.map(|index| !is_parallel(generic, index)).collect(),
        inputs: generic.inputs.clone(),
        outputs: generic.outputs.clone(),
    };
    let mut cutter = Cutter::new(sizes, generic)?;
    digits.build(builder, &mut cutter, &outline, |inside, place, elements| {
        whole.copy(inside, place, elements)
    })?;
    builder.erase(generic.op)
}

fn suiting(generic: &Generic, index: usize, periods: Vec<i128>) -> Option<Digits> {
    Digits::new(index, periods).filter(|digits| generic.accesses().all(|it| digits.suit(it)))
}

/// Those of a loop that something divides, so near the innermost that a vector would span several periods.
fn of_written<'f>(generic: &Generic<'f>, whole: &Excerpt<'f>) -> Option<Digits> {
    let (written, mut inner) = (&generic.outputs.first()?.subscripts, 1);
    for index in written.iter().rev().filter_map(Quantity::as_index) {
        let periods = periods(index, &generic.inputs, &whole.ops);
        if let Some(&least) = periods.iter().min() {
            if least.saturating_mul(inner) > MOST_INTERLEAVED {
                return None;
            }
            return suiting(generic, index, periods).or(suiting(generic, index, vec![least]));
        }
        inner = inner.saturating_mul(generic.static_extent(index)? as i128);
    }
    None
}

/// Those of a reduction that a subscript divides, if its terms can be taken in any order.
fn of_reduced<'f>(generic: &Generic<'f>, whole: &Excerpt<'f>) -> Option<Digits> {
    if (0..generic.outputs.len()).any(|output| combiner(generic, output).is_none()) {
        return None;
    }
    let is_divided = |&index: &usize| {
        generic.outputs.iter().all(|output| !output.has_loop(index))
            && !periods(index, &generic.inputs, &[]).is_empty()
    };
    let index = (0..generic.reduces.len()).rfind(is_divided)?;
    suiting(generic, index, periods(index, &generic.inputs, &whole.ops))
}
