//! The small pieces of IR that each rule of differentiation needs.

use crate::stock::ops::free_values;
use crate::stock::shapes::empty;
use crate::stock::structured::elementwise;
use opsmith_builder::ir::{Block, Mapping, TypeRef};
use opsmith_builder::model::plan::FloatPredicate::{Oeq, Uno};
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result, Size, Value};

/// Whether values of the type `of` have a gradient.
pub fn is_float(of: TypeRef) -> bool {
    let is_float = of.element().is_some_and(|element| element.is_float());
    is_float && (of.is_tensor() || of.element_type() == of)
}

/// The error for an op that a gradient cannot pass.
pub fn refuse<T>(op: Op, why: &str) -> Result<T> {
    Err::<T, Error>(op.error(
        ErrorKind::Unsupported,
        format_args!("cannot be differentiated: {why}"),
    ))
}

pub fn number<'f>(builder: &Builder<'f>, number: f64, of: TypeRef<'f>) -> Result<Value<'f>> {
    builder.constant(Constant::Float(number), of)
}

pub fn zeros<'f>(
    builder: &Builder<'f>,
    element: TypeRef<'f>,
    sizes: &[Size<'f>],
) -> Result<Value<'f>> {
    let zero = builder.constant(Constant::Integer(0), element)?;
    builder.fill(zero, empty(builder, element, sizes)?)
}

/// Zeros of the type and the sizes of `like`, which may be a scalar.
pub fn zeros_like<'f>(builder: &Builder<'f>, like: Value<'f>) -> Result<Value<'f>> {
    let of = like.type_ref();
    if !of.is_tensor() {
        return builder.constant(Constant::Integer(0), of);
    }
    zeros(builder, of.element_type(), &builder.dimensions(like)?)
}

/// What `combine` makes of the elements of `tensors`, which have one shape. The result has the type of the first.
pub fn mapped<'f>(
    builder: &Builder<'f>,
    tensors: &[Value<'f>],
    combine: impl FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<Value<'f>>,
) -> Result<Value<'f>> {
    let target = builder.allocate_like(tensors[0], &builder.dimensions(tensors[0])?)?;
    elementwise(builder, tensors, target, |inside, elements| {
        combine(inside, &elements[..tensors.len()])
    })?
    .result()
}

/// The sum of two scalars or two tensors.
pub fn sum<'f>(builder: &Builder<'f>, left: Value<'f>, right: Value<'f>) -> Result<Value<'f>> {
    let add = |builder: &Builder<'f>, terms: &[Value<'f>]| builder.apply(ScalarOp::AddF, terms);
    match left.type_ref().is_tensor() {
        true => mapped(builder, &[left, right], add),
        false => add(builder, &[left, right]),
    }
}

/// The scalar `gradient`, or zero if it is NaN although all the `cotangents` that it was computed from are zero.
pub fn unless_void<'f>(
    builder: &Builder<'f>,
    cotangents: &[Value<'f>],
    gradient: Value<'f>,
) -> Result<Value<'f>> {
    let mut is_void = builder.compare_floats(Uno, gradient, gradient)?;
    for &cotangent in cotangents {
        let is_zero = builder.compare_floats(Oeq, cotangent, zeros_like(builder, cotangent)?)?;
        is_void = builder.apply(ScalarOp::AndI, &[is_zero, is_void])?;
    }
    let zero = zeros_like(builder, gradient)?;
    builder.apply(ScalarOp::Select, &[is_void, zero, gradient])
}

/// The values whose elements the regions of `op` use from outside it, each once.
pub fn captured(op: Op<'_>) -> Vec<Value<'_>> {
    match op.region_count() {
        0 => Vec::new(),
        _ => free_values(&op.walk(), |user| user != op && user.name() != "tensor.dim"),
    }
}

/// The ops of `block` but its terminator, and the operands of that.
pub fn contents(block: Block<'_>) -> (Vec<Op<'_>>, Vec<Value<'_>>) {
    let mut ops = Vec::from_iter(block.ops());
    let yields = ops
        .pop()
        .map_or(Vec::new(), |last| last.operands().into_vec());
    (ops, yields)
}

pub fn look_up<'f>(mapping: &Mapping<'f>, value: Value<'f>) -> Value<'f> {
    *mapping.get(&value).unwrap_or(&value)
}

/// Copies `block` to `builder`, without the checks that have run once. Returns the copies and what they yield.
pub fn recompute<'f>(
    builder: &Builder<'f>,
    block: Block<'f>,
    arguments: &[Value<'f>],
) -> Result<(Vec<Op<'f>>, Mapping<'f>)> {
    let mut mapping: Mapping = block.arguments().zip(arguments.iter().copied()).collect();
    let ops = contents(block)
        .0
        .into_iter()
        .filter(|op| op.name() != "cf.assert");
    let copies = ops
        .map(|op| builder.copy(op, &mut mapping))
        .collect::<Result<_>>()?;
    Ok((copies, mapping))
}

/// The ops that `build` adds, and what it gives.
pub fn added<'f, T>(
    builder: &Builder<'f>,
    build: impl FnOnce() -> Result<T>,
) -> Result<(Vec<Op<'f>>, T)> {
    let mark = || {
        builder
            .truth(true)?
            .definition()
            .ok_or_else(|| Error::new(ErrorKind::Ir, "a constant has an op"))
    };
    let (first, built, last) = (mark()?, build()?, mark()?);
    let ops = Vec::from_iter(
        std::iter::successors(first.next(), |op| op.next()).take_while(|&op| op != last),
    );
    builder.erase(first)?;
    builder.erase(last)?;
    Ok((ops, built))
}

/// Erases those of `ops` whose results are unused. They only repeat or differentiate what has run, so no check in them is needed.
/// An op that has no results or takes a memref is there for its effects, as some that a `vjp` function builds are.
pub fn prune<'f>(builder: &Builder<'f>, ops: &[Op<'f>]) -> Result<()> {
    for &op in ops
        .iter()
        .rev()
        .filter(|&&op| !builder.is_erased(op) && op.results().len() > 0)
    {
        if op.results().all(Value::is_unused)
            && !op.operands().iter().any(|it| it.type_ref().is_any_memref())
        {
            builder.erase(op)?;
        }
    }
    Ok(())
}

pub fn prune_block<'f>(builder: &Builder<'f>, block: Block<'f>) -> Result<()> {
    prune(builder, &Vec::from_iter(block.ops()))
}

pub fn is_zero(value: Value) -> bool {
    matches!(value.as_constant(), Some(Constant::Float(0.0)))
}

pub fn is_filled_with_zero(tensor: Value) -> bool {
    let fill = tensor.definition().filter(|op| op.name() == "linalg.fill");
    fill.and_then(|op| op.operand(0))
        .map_or(is_zero(tensor), is_zero)
}
