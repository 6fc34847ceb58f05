//! Joins generics on tensors, so that the results between them never exist.
//!
//! What must exist, such as the operand of a reduction that is read again, is left for the kernels,
//! which hold only a tile of it.

mod cleanup;
mod dynamic;
mod layout;
mod outputs;
mod sizes;
mod split;
mod unroll;
mod weights;

pub use dynamic::resolve_dynamic_shapes;

use crate::abi::data::Data;
use crate::{Target, safety};
use opsmith_builder::ir::Mapping;
use opsmith_builder::{Builder, Module, Op, Result, Value};
use opsmith_transforms::fusion::{for_each_generic, is_elementwise, on_tensors, producers};
use opsmith_transforms::stock::ops::all_ops;
use opsmith_transforms::stock::structured::{Access, Generic};
use opsmith_transforms::workarounds::resolve_sizes;

pub fn optimize(module: &mut Module, target: &Target, data: &mut Vec<Data>) -> Result<()> {
    let fuse_all = |module: &mut Module| {
        cleanup::clean_up(module)?;
        module.edit(safety::guard_shapes)?;
        resolve_sizes(module)?;
        module.run_passes("cse")?;
        module.edit(fuse)
    };
    fuse_all(module)?;
    // Fusion shows how the weights are read, and packing them brings new reshapes.
    match module.edit(|builder| weights::pack_weights(builder, target, data))? {
        true => fuse_all(module),
        false => Ok(()),
    }
}

/// The results of a copy of `generic` that has other `inputs`.
fn with_inputs<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    inputs: &[Access<'f>],
) -> Result<Vec<Value<'f>>> {
    Ok(with_accesses(builder, generic, inputs, &generic.outputs)?
        .results()
        .collect())
}

/// A copy of `generic` that has other operands.
fn with_accesses<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    inputs: &[Access<'f>],
    outputs: &[Access<'f>],
) -> Result<Op<'f>> {
    let copy = Generic::build(
        builder,
        &generic.reduces,
        inputs,
        outputs,
        |inside, arguments| generic.inline_body(inside, &[], arguments.iter().copied()),
    )?;
    Ok(copy.op)
}

fn fuse(builder: &Builder) -> Result<()> {
    for_each_generic(builder, |mut generic| {
        generic = outputs::drop_unused_outputs(builder, generic)?;
        generic = producers::absorb_producers(builder, generic)?;
        if let Some(unrolled) = unroll::unroll(builder, &generic)? {
            generic = producers::absorb_producers(builder, unrolled)?;
        }
        layout::postpone_transpose(builder, &generic)
    })?;
    erase_dead(builder)?;
    for_each_generic(builder, |generic| producers::share_pass(builder, &generic))?;
    for_each_generic(builder, |generic| own_fills(builder, &generic))?;
    erase_dead(builder)
}

/// Bufferization would give them memory, and they would run.
fn erase_dead(builder: &Builder) -> Result<()> {
    let ops = all_ops(builder)?.into_iter().rev();
    ops.filter(|&op| {
        op.results().any(|result| result.type_ref().is_tensor())
            && !builder.is_erased(op)
            && op.is_dead()
    })
    .try_for_each(|op| builder.erase(op))
}

/// Puts a fill just before each op that starts from it. Shared, it would be kept and copied for each.
fn own_fills<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    for (position, output) in generic.outputs.iter().enumerate() {
        let fill = output.value.definition().and_then(on_tensors);
        if let Some(fill) = fill.filter(|fill| is_elementwise(fill) && producers::is_free(fill)) {
            let own = builder
                .before(generic.op)
                .copy(fill.op, &mut Mapping::default())?;
            builder.set_operand(generic.op, generic.inputs.len() + position, own.result()?)?;
        }
    }
    Ok(())
}
