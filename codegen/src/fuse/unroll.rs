//! A reader cannot absorb a reduction, so one of a few points, such as a distance in space, is unrolled.

use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result};
use opsmith_transforms::fusion::on_tensors;
use opsmith_transforms::stock::structured::{Access, Generic, allow_multiply_adds, is_arithmetic};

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
    let written = output.at(&points[0]);
    let mut inputs = vec![written.clone()];
    for point in &points {
        inputs.extend(generic.inputs.iter().map(|input| input.at(point)));
    }
    allow_multiply_adds(builder, generic)?;
    let reduces = vec![false; kept];
    Generic::build(builder, &reduces, &inputs, &[written], |inside, all| {
        let count = generic.inputs.len();
        let mut total = vec![all[0]];
        for (number, point) in points.iter().enumerate() {
            let elements = all[1 + number * count..][..count].iter().copied();
            total = generic.inline_body(inside, point, elements.chain(total))?;
        }
        Ok(total)
    })
}
