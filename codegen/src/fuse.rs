//! Each result between two generics costs memory traffic. Joining them on tensors means that it never exists.
//!
//! What must exist, such as the operand of a reduction that is read again, is left for the kernels,
//! which hold only a tile of it.

mod broadcasts;
mod cleanup;
mod columns;
mod dynamic;
mod layout;
mod outputs;
mod phases;
mod positions;
mod recompute;
mod sizes;
mod split;
mod stacks;
mod unroll;
mod weights;

pub use dynamic::resolve_dynamic_shapes;
pub use unroll::unrolled;

use crate::abi::data::Constants;
use crate::safety;
use crate::target::Target;
use opsmith_builder::ir::Mapping;
use opsmith_builder::rewrite::RuleSet;
use opsmith_builder::{Builder, Module, Result, Value};
use opsmith_transforms::fusion::{for_each_generic, is_elementwise, on_tensors, producers};
use opsmith_transforms::stock::ops::all_ops;
use opsmith_transforms::stock::structured::{Access, Generic};
use opsmith_transforms::workarounds::resolve_sizes;

/// The rule sets of the code generator, for a proof.
pub fn rule_sets() -> [RuleSet; 3] {
    [
        resolve_dynamic_shapes(),
        cleanup::move_reshapes(),
        cleanup::simplify_accesses(),
    ]
}

pub fn optimize(module: &mut Module, target: &Target, data: &mut Constants) -> Result<()> {
    let fuse_all = |module: &mut Module| {
        cleanup::clean_up(module)?;
        module.edit(safety::guard_shapes)?;
        resolve_sizes(module)?;
        module.apply_passes("cse")?;
        module.edit(|builder| fuse(builder, target))
    };
    module.edit(positions::resolve_positions)?;
    module.edit(stacks::restate_stacks)?;
    module.edit(broadcasts::slice_first)?;
    fuse_all(module)?;
    module.edit(phases::split_phases)?;
    // Fusion shows how the weights are read, and packing them brings new reshapes.
    if module.edit(|builder| weights::pack_weights(builder, target, data))? {
        fuse_all(module)?;
    }
    Ok(())
}

/// The results of a copy of `generic` that has other operands.
fn with_accesses<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    inputs: &[Access<'f>],
    outputs: &[Access<'f>],
) -> Result<Vec<Value<'f>>> {
    let reduces = &generic.reduces;
    let copy = Generic::build(builder, reduces, inputs, outputs, |inside, arguments| {
        generic.inline_body(inside, &[], arguments.iter().copied())
    })?;
    Ok(copy.op.results().collect())
}

/// The result of an op with the loops and the output of `generic` that only copies `read`.
fn copy_as<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    read: Access<'f>,
) -> Result<Value<'f>> {
    let (reduces, outputs) = (&generic.reduces, &generic.outputs);
    let copy = Generic::build(builder, reduces, &[read], outputs, |_, arguments| {
        Ok(vec![arguments[0]])
    })?;
    copy.op.result()
}

fn fuse(builder: &Builder, target: &Target) -> Result<()> {
    recompute::recompute_products(builder)?;
    erase_dead(builder)?;
    for_each_generic(builder, |mut generic| {
        generic = outputs::drop_unused_outputs(builder, generic)?;
        generic = producers::absorb_producers(builder, generic)?;
        if let Some(unrolled) = unroll::unroll(builder, &generic)? {
            generic = producers::absorb_producers(builder, unrolled)?;
        }
        generic = broadcasts::compute_once(builder, generic)?;
        layout::postpone_transpose(builder, &generic, target)
    })?;
    erase_dead(builder)?;
    for_each_generic(builder, |generic| producers::share_pass(builder, &generic))?;
    for_each_generic(builder, |generic| columns::postpone(builder, &generic))?;
    for_each_generic(builder, |generic| own_fills(builder, &generic))?;
    erase_dead(builder)
}

/// Bufferization would give them memory, and they would run.
fn erase_dead(builder: &Builder) -> Result<()> {
    for op in all_ops(builder)?.into_iter().rev() {
        let gives_tensor = op.results().any(|result| result.type_ref().is_tensor());
        if gives_tensor && !builder.is_erased(op) && op.is_dead() {
            builder.erase(op)?;
        }
    }
    Ok(())
}

/// Puts a fill just before each op that starts from it. Shared, it would be kept and copied for each.
/// An op that overwrites it all does without.
fn own_fills<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    for (position, output) in generic.outputs.iter().enumerate() {
        let fill = output.value.definition().and_then(on_tensors);
        if let Some(fill) = fill.filter(|fill| is_elementwise(fill) && producers::is_free(fill)) {
            let start = if producers::overwrites(generic, position) {
                fill.outputs[0].value
            } else {
                builder
                    .before(generic.op)
                    .copy(fill.op, &mut Mapping::default())?
                    .result()?
            };
            builder.set_operand(generic.op, generic.inputs.len() + position, start)?;
        }
    }
    Ok(())
}
