//! Takes memory from the runtime.

use super::frame::RawMemory;
use crate::abi::services::Service;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::ops::{all_ops, base_address};
use opsmith_transforms::stock::shapes::result_sizes;

pub fn is_allocation(op: Op) -> bool {
    let is_plain =
        |result: Value| result.type_ref().is_row_major() && result.type_ref().to_type().is_some();
    matches!(op.name(), "memref.alloc" | "memref.alloca") && op.results().all(is_plain)
}

fn has_known_type(memref: &Value) -> bool {
    memref.type_ref().to_type().is_some()
}

/// A large `memref.alloca` would overflow the stack, and one in a loop would keep taking more.
pub fn leave_stack(builder: &Builder) -> Result<()> {
    for op in all_ops(builder)? {
        if op.name() == "memref.alloca" && is_allocation(op) {
            let old = op.result()?;
            let sizes = result_sizes(old.type_ref(), &op.operands());
            builder.replace(op, &[builder.at(op).allocate_like(old, &sizes)?])?;
        }
    }
    Ok(())
}

pub fn use_runtime(builder: &Builder) -> Result<()> {
    for op in all_ops(builder)? {
        let (builder, operands) = (builder.at(op), op.operands());
        match op.name() {
            _ if is_allocation(op) => replace_allocation(&builder, op, Service::Allocate, &[])?,
            "memref.dealloc" if has_known_type(&operands[0]) => {
                Service::Free.call(&builder, &[base_address(&builder, operands[0])?])?;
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
    builder.memref_at(of, builder.pointer_to(address)?, sizes, None)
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
            .op(ScalarOp::MulUIExtended)
            .operands(&[bytes, size])
            .results(&[size.type_ref(); 2])
            .build()?;
        let halves: Vec<_> = product.results().collect();
        let fits = builder.compare_integers(IntegerPredicate::Eq, halves[1], builder.index(0)?)?;
        bytes = builder.apply(ScalarOp::Select, &[fits, halves[0], builder.index(-1)?])?;
    }
    Ok(bytes)
}
