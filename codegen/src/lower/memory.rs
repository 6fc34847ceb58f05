//! Frees each buffer after its last use, and takes memory from the runtime.
//!
//! The runtime knows what a call holds, so it frees whatever is left when the call ends or fails.

use super::frame::RawMemory;
use super::runtime::Service;
use crate::safety::Aliases;
use crate::structured::{all_ops, assign, result_sizes};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::{Builder, Module, Op, Result, Size, Value};

const MANUAL: &str = "bufferization.manual_deallocation";

pub fn is_allocation(op: Op) -> bool {
    let is_plain =
        |result: Value| result.type_ref().is_row_major() && result.type_ref().to_type().is_some();
    matches!(op.name(), "memref.alloc" | "memref.alloca") && op.results().all(is_plain)
}

pub fn free_buffers(module: &mut Module) -> Result<()> {
    let needs_ownership = module.edit(|builder| -> Result<bool> {
        let (aliases, ops) = (Aliases::new(builder.block()?), all_ops(builder)?);
        let (mut last_uses, mut escapes) = (Vec::new(), false);
        for &allocation in ops.iter().filter(|&&op| is_allocation(op)) {
            let uses = aliases.uses(allocation.result()?);
            let beside = uses
                .users
                .iter()
                .filter_map(|user| user.ancestors().find(|op| op.block() == allocation.block()));
            let last = beside.fold(
                allocation,
                |last, op| if last.is_before(op) { op } else { last },
            );
            // A use in a callee is covered by the call. One in another block may come at any time.
            let function_of = |op| Op::ancestors(op).find(|op| op.name() == "func.func");
            let is_local = uses.users.iter().all(|&user| {
                function_of(user) != function_of(allocation)
                    || user.ancestors().any(|op| op.block() == allocation.block())
            });
            escapes |= uses.escapes;
            last_uses.extend(
                (!uses.escapes && is_local && !last.is_terminator()).then_some((allocation, last)),
            );
        }
        let manual = builder.parse_attribute("unit")?;
        for (allocation, last) in last_uses {
            let free = builder
                .after(last)
                .located(allocation.location())
                .op("memref.dealloc")
                .operands(&[allocation.result()?])
                .build()?;
            [allocation, free]
                .into_iter()
                .try_for_each(|op| builder.set_attribute(op, MANUAL, manual))?;
        }
        // A buffer that leaves a loop must be freed as the loop goes. MLIR's pass tracks that, but
        // it is slow, and it takes neither branches nor memory that is freed by hand.
        let has = |names: &[&str]| ops.iter().any(|op| names.contains(&op.name()));
        Ok(escapes
            && has(&["scf.for", "scf.while"])
            && !has(&["memref.dealloc", "cf.br", "cf.cond_br", "cf.switch"]))
    })?;
    match needs_ownership {
        true => module.run_passes("ownership-based-buffer-deallocation, buffer-deallocation-simplification, bufferization-lower-deallocations, convert-bufferization-to-memref"),
        false => Ok(()),
    }
}

fn is_plain(memref: &Value) -> bool {
    memref.type_ref().to_type().is_some()
}

/// Stock lowering calls a library for a strided copy.
pub fn expand_copies(builder: &Builder) -> Result<()> {
    for op in all_ops(builder)? {
        let operands = op.operands();
        if op.name() == "memref.copy" && operands.iter().all(is_plain) {
            assign(&builder.at(op), operands[0], operands[1])?;
            builder.erase(op)?;
        }
    }
    Ok(())
}

pub fn use_runtime(builder: &Builder) -> Result<()> {
    for op in all_ops(builder)? {
        let (builder, operands) = (builder.at(op), op.operands());

        match op.name() {
            _ if is_allocation(op) => replace_allocation(&builder, op, Service::Allocate, &[])?,
            "memref.dealloc" if is_plain(&operands[0]) => {
                let address = builder
                    .op("memref.extract_aligned_pointer_as_index")
                    .operands(&operands)
                    .value(builder.parse_type("index")?)?;
                Service::Free.call(&builder, &[address])?;
                builder.erase(op)?;
            }

            _ => {}
        }
    }
    Ok(())
}

pub fn replace_allocation<'f>(
    builder: &Builder<'f>,
    allocation: Op<'f>,
    service: Service,
    leading: &[Value<'f>],
) -> Result<()> {
    let of = allocation.result()?.type_ref();
    let sizes = result_sizes(of, &allocation.operands());
    builder.replace(
        allocation,
        &[request(builder, of, &sizes, service, leading)?],
    )
}

/// A row-major memref of the type `of`, in memory from `service`, which takes `leading` and then
/// the number of bytes.
pub fn request<'f>(
    builder: &Builder<'f>,
    of: TypeRef<'f>,
    sizes: &[Size<'f>],
    service: Service,
    leading: &[Value<'f>],
) -> Result<Value<'f>> {
    let bytes = bytes(
        builder,
        of.element().map_or(0, |element| element.bytes()),
        sizes,
    )?;
    let address = service.require(
        builder,
        &[leading, &[bytes]].concat(),
        &format!("there is not enough memory for a `{of}`"),
    )?;
    let sizes = sizes
        .iter()
        .map(|&size| builder.size(size))
        .collect::<Result<Vec<_>>>()?;
    builder.memref_at(of, builder.pointer_to(address)?, &sizes, None)
}

/// `element` bytes times each of `sizes`. The product saturates, and no allocator grants the limit.
pub fn bytes<'f>(builder: &Builder<'f>, element: usize, sizes: &[Size<'f>]) -> Result<Value<'f>> {
    let mut bytes = builder.index(
        sizes
            .iter()
            .filter_map(|size| size.known())
            .fold(element, usize::saturating_mul) as i128,
    )?;
    for size in Size::dynamic(sizes) {
        let product = builder
            .op("arith.mului_extended")
            .operands(&[bytes, size])
            .results(&[size.type_ref(); 2])
            .build()?;
        let halves: Vec<_> = product.results().collect();
        let fits = builder.compare_integers(IntegerPredicate::Eq, halves[1], builder.index(0)?)?;
        bytes = builder.apply("arith.select", &[fits, halves[0], builder.index(-1)?])?;
    }
    Ok(bytes)
}
