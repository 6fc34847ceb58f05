//! Leaves the transposing of an elementwise op to its readers, which do it for nothing.

use super::with_accesses;
use opsmith_builder::model::Container;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result};
use opsmith_transforms::fusion::producers::is_free;
use opsmith_transforms::fusion::{is_elementwise, on_tensors};
use opsmith_transforms::stock::structured::{Access, Generic, innermost_loop};

pub fn postpone_transpose<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    if !is_elementwise(generic) || is_free(generic) {
        return Ok(());
    }
    let (result, written) = (generic.op.result()?, &generic.outputs[0]);
    let is_read = |&(user, position): &(_, usize)| {
        on_tensors(user).is_some_and(|user| position < user.inputs.len())
    };
    let mut whole_inputs = generic.inputs.iter().filter(|input| {
        input.is_projection()
            && (0..generic.reduces.len())
                .all(|index| input.has_loop(index) || generic.static_extent(index) == Some(1))
    });
    let (Some(model), Some(element)) = (whole_inputs.clone().next(), result.type_ref().element())
    else {
        return Ok(());
    };
    if !result.uses().iter().all(is_read)
        || whole_inputs.any(|input| innermost_loop(input) == innermost_loop(written))
    {
        return Ok(());
    }
    // Unit loops that the model lacks go first.
    let lacking = (0..generic.reduces.len()).filter(|&index| !model.has_loop(index));
    let order: Vec<_> = lacking
        .chain(
            model
                .subscripts
                .iter()
                .filter_map(|subscript| subscript.as_index()),
        )
        .collect();
    let builder = builder.at(generic.op);
    let sizes = order
        .iter()
        .filter_map(|&index| generic.extent_sources(index).last())
        .map(|(value, axis)| builder.dimension(value, axis))
        .collect::<Result<Vec<_>>>()?;
    let mut straight = Access {
        value: builder.allocate(Container::Tensor, element, &sizes)?,
        subscripts: order.into_iter().map(Quantity::index).collect(),
    };
    straight.value = with_accesses(
        &builder,
        generic,
        &generic.inputs,
        std::slice::from_ref(&straight),
    )?
    .result()?;
    let transposed = Generic::build(
        &builder,
        &generic.reduces,
        &[straight],
        &generic.outputs,
        |_, arguments| Ok(vec![arguments[0]]),
    )?;
    builder.replace(generic.op, &[transposed.op.result()?])
}
