//! An elementwise op that transposes is slow, so that is left to its readers, which do it for nothing.

use super::{copy_as, with_accesses};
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
    let subscripts = model.subscripts.iter();
    let order = Vec::from_iter(lacking.chain(subscripts.filter_map(Quantity::as_index)));
    let builder = builder.at(generic.op);
    let mut sizes = Vec::new();
    for &index in &order {
        if let Some((value, axis)) = generic.extent_sources(index).last() {
            sizes.push(builder.dimension(value, axis)?);
        }
    }
    let mut straight = Access {
        value: builder.allocate(Container::Tensor, element, &sizes)?,
        subscripts: order.into_iter().map(Quantity::index).collect(),
    };
    let outputs = std::slice::from_ref(&straight);
    straight.value = with_accesses(&builder, generic, &generic.inputs, outputs)?[0];
    builder.replace(generic.op, &[copy_as(&builder, generic, straight)?])
}
