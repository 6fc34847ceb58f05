//! An allocation must be able to fail without harm, so all memory comes from the runtime.

use super::data::ALIGNMENT;
use super::frame::{RawMemory, pointer_type};
use super::services::Service;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::ops::{all_ops, base_address, function_of};
use opsmith_transforms::stock::shapes::result_sizes;
use std::mem::replace;

/// No allocator grants this much, and the sum of many such sizes cannot wrap.
const TOO_MANY_BYTES: i128 = 1 << 52;

/// The most that an op in a loop keeps on the stack. A function may have thousands of ops.
pub const MOST_STACK_BYTES: usize = 256;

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

/// Memory that lasts as long as the function of `op`. It is taken once, even if `op` is in a loop.
pub fn on_stack<'f>(builder: &Builder<'f>, op: Op<'f>, bytes: usize) -> Result<Value<'f>> {
    let start = function_of(op)
        .and_then(|function| function.body(0))
        .map_or(*builder, |block| builder.at_start(block));
    let (word, words) = (
        builder.element_type(Element::I64),
        bytes.div_ceil(size_of::<u64>()),
    );
    start
        .op("llvm.alloca")
        .operands(&[start.constant(Constant::Integer(words as i128), word)?])
        .attribute("elem_type", builder.type_attribute(word))
        .value(pointer_type(builder)?)
}

fn static_bytes(of: TypeRef) -> Option<usize> {
    let mut sizes = of.shape().into_iter();
    sizes.try_fold(of.element()?.bytes(), |bytes, size| {
        bytes.checked_mul(size?)
    })
}

/// Whether `op` allocates a few bytes that its own block frees.
pub fn fits_stack<'f>(op: Op<'f>) -> bool {
    let is_freed =
        |(user, _): (Op<'f>, usize)| user.name() == "memref.dealloc" && user.block() == op.block();
    let fits = |memref: Value<'f>| {
        static_bytes(memref.type_ref()).is_some_and(|bytes| bytes <= MOST_STACK_BYTES)
            && memref.uses().into_iter().any(is_freed)
    };
    is_allocation(op) && op.results().all(fits)
}

/// Moves an allocation that [`fits_stack`] there.
pub fn move_to_stack<'f>(builder: &Builder<'f>, allocation: Op<'f>) -> Result<()> {
    let bytes = static_bytes(allocation.result()?.type_ref()).unwrap_or(MOST_STACK_BYTES);
    place(builder, allocation, on_stack(builder, allocation, bytes)?)
}

/// Puts an allocation in memory that is there already, and that nothing frees.
pub fn place<'f>(builder: &Builder<'f>, allocation: Op<'f>, pointer: Value<'f>) -> Result<()> {
    let old = allocation.result()?;
    for (user, _) in old.uses() {
        if user.name() == "memref.dealloc" {
            builder.erase(user)?;
        }
    }
    let sizes = result_sizes(old.type_ref(), &allocation.operands());
    let new = builder
        .at(allocation)
        .memref_at(old.type_ref(), pointer, &sizes, None)?;
    builder.replace(allocation, &[new])
}

/// The memory that each thread of a launch has to itself, in parts that start on cache lines.
pub struct Scratch<'f> {
    pub bytes: Value<'f>,
}

impl<'f> Scratch<'f> {
    pub fn new(builder: &Builder<'f>) -> Result<Self> {
        Ok(Self {
            bytes: builder.index(0)?,
        })
    }

    /// Returns the offset of a new part.
    pub fn add(&mut self, builder: &Builder<'f>, bytes: Value<'f>) -> Result<Value<'f>> {
        let bytes = builder.apply_with(ScalarOp::MinUI, bytes, TOO_MANY_BYTES)?;
        let end = builder.apply(ScalarOp::AddI, &[self.bytes, bytes])?;
        let end = builder.apply_with(ScalarOp::AddI, end, ALIGNMENT as i128 - 1)?;
        let end = builder.apply_with(ScalarOp::AndI, end, -(ALIGNMENT as i128))?;
        Ok(replace(&mut self.bytes, end))
    }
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
