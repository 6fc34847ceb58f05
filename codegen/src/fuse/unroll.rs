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
    let (kept, reduced): (Vec<_>, Vec<_>) =
        (0..generic.reduces.len()).partition(|&index| output.has_loop(index));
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
    let at = |point: usize| {
        let mut indices: Vec<_> = (0..kept.len()).map(Quantity::index).collect();
        indices.insert(reduced, (point as i128).into());
        indices
    };
    let written = output.at(&at(0));
    let mut inputs = vec![written.clone()];
    for point in 0..points {
        inputs.extend(generic.inputs.iter().map(|input| input.at(&at(point))));
    }
    allow_multiply_adds(builder, generic)?;
    let builder = &builder.at(generic.op);
    let reduces = vec![false; kept.len()];
    let unrolled = Generic::build(builder, &reduces, &inputs, &[written], |inside, all| {
        let count = generic.inputs.len();
        let mut total = vec![all[0]];
        for point in 0..points {
            let elements = all[1 + point * count..][..count].iter().copied();
            total = generic.inline_body(inside, &at(point), elements.chain(total))?;
        }
        Ok(total)
    })?;
    builder.replace(generic.op, &[unrolled.op.result()?])?;
    Ok(Some(unrolled))
}
