//! A filter without borders reads its window through a map, as in `x[[h, w + j]]`. Written as a load, the
//! window can be unrolled and joined to its neighbours like that of any other stencil.

use super::is_parallel;
use super::piece::slopes;
use super::taps::has_few_taps;
use crate::kernel::has_kernel;
use opsmith_builder::model::quantity::Variable;
use opsmith_builder::{Builder, Result};
use opsmith_transforms::stock::structured::{Access, Generic, position};

/// The op that replaces `generic`, if that slides a window of few taps over one input, with the same
/// weights at every point.
pub fn load_window<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<Option<Generic<'f>>> {
    let loops = 0..generic.reduces.len();
    let moves = |input: &Access| {
        let mut indices = input.subscripts.iter().flat_map(|it| it.indices());
        indices.any(|index| is_parallel(generic, index))
    };
    let (windows, weights): (Vec<_>, Vec<_>) = generic.inputs.iter().cloned().partition(moves);
    let [window] = &windows[..] else {
        return Ok(None);
    };
    let Some(slopes) = Option::<Vec<_>>::from_iter(window.subscripts.iter().map(slopes)) else {
        return Ok(None);
    };
    let is_used = |index| slopes.iter().flatten().any(|&(each, _)| each == index);
    let is_fit = |index| {
        (is_used(index) || generic.static_extent(index) == Some(1))
            && (is_parallel(generic, index) || weights.iter().any(|it| it.has_loop(index)))
    };
    let is_stencil = slopes.iter().any(|axis| axis.len() > 1)
        && slopes.iter().flatten().all(|&(_, slope)| slope == 1)
        && loops.clone().all(is_fit)
        && !window
            .subscripts
            .iter()
            .any(|it| it.as_index().is_some_and(|it| !is_parallel(generic, it)))
        && weights
            .iter()
            .chain(&generic.outputs)
            .all(Access::is_projection)
        && generic.outputs.len() == 1
        && has_few_taps(generic);
    let builder = &module.at(generic.op);
    if !is_stencil || !has_kernel(builder, generic)? {
        return Ok(None);
    }
    let place = generic.inputs.iter().position(moves).unwrap_or_default();
    let body = |inside: &Builder<'f>, arguments: &[_]| {
        let indices = loops.map(|index| inside.loop_index(Variable::Index(index)));
        let at = position(inside, window, &Result::<Vec<_>>::from_iter(indices)?)?;
        let mut arguments = arguments.to_vec();
        arguments.insert(place, inside.load(window.value, &at)?);
        generic.inline_body(inside, &[], arguments)
    };
    let loading = Generic::build(builder, &generic.reduces, &weights, &generic.outputs, body)?;
    module.erase(generic.op)?;
    Ok(Some(loading))
}
