//! A reader cannot absorb a reduction, so one of a few points, such as a distance in space, is unrolled.

use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result};
use opsmith_transforms::fusion::on_tensors;
use opsmith_transforms::stock::structured::{
    Access, Generic, allow_multiply_adds, combiner, is_arithmetic,
};
use std::ops::Range;

const MOST_POINTS: usize = 4;
const LONGEST_BODY: usize = 24;

pub fn unroll<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<Option<Generic<'f>>> {
    let ([output], Ok(result)) = (&generic.outputs[..], generic.op.result()) else {
        return Ok(None);
    };
    let mut reduced = Vec::from_iter(0..generic.reduces.len());
    reduced.retain(|&index| !output.has_loop(index));
    let (&[reduced], Some(_)) = (&reduced[..], result.only_user().and_then(on_tensors)) else {
        return Ok(None);
    };
    let is_short = generic.scalar_ops().count() <= LONGEST_BODY
        && generic.scalar_ops().all(is_arithmetic)
        && generic.accesses().all(Access::is_projection);
    let points = generic.static_extent(reduced).unwrap_or(0);
    if !is_short || !(1..=MOST_POINTS).contains(&points) {
        return Ok(None);
    }
    let unrolled = unrolled(&builder.at(generic.op), generic)?;
    builder.replace(generic.op, &[unrolled.op.result()?])?;
    Ok(Some(unrolled))
}

/// Builds an elementwise op that does what `generic` does. Its first input is what the output starts from.
///
/// `generic` must have one output, only projections, and reductions of static extents that are not empty.
pub fn unrolled<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<Generic<'f>> {
    let (output, mut points, mut kept) = (&generic.outputs[0], vec![Vec::new()], 0);
    for index in 0..generic.reduces.len() {
        let places = if output.has_loop(index) {
            kept += 1;
            vec![Quantity::index(kept - 1)]
        } else {
            let extent = generic.static_extent(index).unwrap_or(1);
            (0..extent as i128).map(Quantity::from).collect()
        };
        for point in std::mem::take(&mut points) {
            for place in &places {
                points.push([&point[..], std::slice::from_ref(place)].concat());
            }
        }
    }
    let reduced = (0..generic.reduces.len()).filter(|&index| !output.has_loop(index));
    let outermost = reduced
        .filter_map(|index| generic.static_extent(index))
        .find(|&it| it > 1);
    let row = outermost
        .map(|rows| points.len() / rows)
        .filter(|&it| it > 1)
        .unwrap_or(points.len());
    let written = output.at(&points[0]);
    let mut inputs = vec![written.clone()];
    for point in &points {
        inputs.extend(generic.inputs.iter().map(|input| input.at(point)));
    }
    allow_multiply_adds(builder, generic)?;
    let reduces = vec![false; kept];
    Generic::build(builder, &reduces, &inputs, &[written], |inside, all| {
        let count = generic.inputs.len();
        let fold = |start, range: Range<usize>| {
            range.into_iter().try_fold(start, |total, number| {
                let elements = all[1 + number * count..][..count].iter().copied();
                let next = generic.inline_body(inside, &points[number], elements.chain([total]));
                next.map(|yields| yields[0])
            })
        };
        let Some((op, identity)) = combiner(generic, 0).filter(|_| row < points.len()) else {
            return Ok(vec![fold(all[0], 0..points.len())?]);
        };
        // Each row of a window has a total of its own, which the windows above and below can share.
        let (identity, mut total) = (inside.constant(identity, all[0].type_ref())?, all[0]);
        for first in (0..points.len()).step_by(row) {
            total = inside.apply(op.name(), &[total, fold(identity, first..first + row)?])?;
        }
        Ok(vec![total])
    })
}
