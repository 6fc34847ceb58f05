//! An allocation must be able to fail without harm, so all memory comes from the runtime.

use super::frame::RawMemory;
use super::services::Service;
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
        let builder = builder.at(op);
        if is_allocation(op) {
            replace_allocation(&builder, op, Service::Allocate, &[])?;
        } else if op.name() == "memref.dealloc"
            && let memref = op.operands()[0]
            && memref.type_ref().to_type().is_some()
        {
            Service::Free.call(&builder, &[base_address(&builder, memref)?])?;
            builder.erase(op)?;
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
    let memref = request(builder, of, &sizes, service, leading)?;
    builder.replace(allocation, &[memref])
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
    let element = of.element().map_or(0, |element| element.bytes());
    let arguments = [leading, &[bytes(builder, element, sizes)?]].concat();
    let message = format!("there is not enough memory for a `{of}`");
    let address = service.require(builder, &arguments, &message)?;
    builder.memref_at(of, builder.pointer_to(address)?, sizes, None)
}

/// `element` bytes times each of `sizes`. The product saturates, and no allocator grants the limit.
pub fn bytes<'f>(builder: &Builder<'f>, element: usize, sizes: &[Size<'f>]) -> Result<Value<'f>> {
    let known = sizes.iter().filter_map(|size| size.known());
    let mut bytes = builder.index(known.fold(element, usize::saturating_mul) as i128)?;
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
