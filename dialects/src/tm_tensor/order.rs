//! Lowers `tm_tensor.sort`. torch-mlir spells `topk` as a sort of values and positions, and a slice.

use super::region::{compared_floats, comparison, dimension, evaluate};
use super::sizes::require_equal;
use crate::arith::{self, CmpIPredicate};
use crate::loops::{gathered, mapped, ranked, results, sorted, with_greatest_nan};
use opsmith_builder::model::ScalarOp::{IndexCast, MinSI};
use opsmith_builder::{Builder, Generic, Op, Result, Size, Value};

pub fn sort<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let (outputs, axis) = (op.operand_group("outputs"), dimension(op));
    for &output in &outputs[1..] {
        for sizes in std::iter::zip(f.dimensions(outputs[0])?, f.dimensions(output)?) {
            require_equal(
                f,
                sizes.into(),
                "`tm_tensor.sort`: the sizes of its operands differ",
            )?;
        }
    }
    let Some((key, order)) = comparison(op) else {
        return merge(f, op);
    };
    let mut users = Vec::from_iter(op.results().flat_map(Value::uses));
    users.retain(|(user, _)| user.name() != "tensor.dim");
    let is_beside = |user: Op<'f>| user.block() == op.block();
    let ends = users
        .iter()
        .map(|&(user, _)| end_of_slice(user, axis).filter(|_| is_beside(user)));
    let count = (ends.collect::<Option<Vec<_>>>()).and_then(|ends| ends.into_iter().max());
    if let Some(count) = count
        && let length = f.dimension(outputs[key], axis)?
        && length.known().is_none_or(|length| length < count)
    {
        let fits = arith::cmpi(f.index(count as i128)?, f.size(length)?, CmpIPredicate::Ule);
        f.assert(
            f.emit(fits)?,
            "`tm_tensor.sort`: a slice of its result is out of range",
        )?;
    }
    let positions = ranked(f, outputs[key], axis, order, count.map(Size::Static))?;
    let mut reordered = Vec::new();
    for &output in &outputs {
        reordered.push(if counts_along(output, axis) {
            let target = f.allocate_like(output, &f.dimensions(positions)?)?;
            mapped(f, positions, target, &|f, [position, old]| {
                f.emit(arith::index_cast(position).result(old.type_ref()))
            })?
        } else {
            gathered(f, output, positions, axis)?
        });
    }
    if count.is_some() {
        for (slice, _) in users {
            f.set_operand(slice, 0, reordered[slice.operands()[0].position()])?;
        }
        // Only their sizes are still asked for.
        return Ok(outputs);
    }
    for (new, &output) in reordered.iter_mut().zip(&outputs) {
        if new.type_ref().is_memref() {
            mapped(f, *new, output, &|_, [element, _]| Ok(element))?;
        } else if new.type_ref() != output.type_ref() {
            let cast = f.op("tensor.cast").operands(&[*new]);
            *new = cast.value(output.type_ref())?;
        }
    }
    Ok(results(reordered))
}

fn merge<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let overtakes = |f: &Builder<'f>, pairs: &[[Value<'f>; 2]]| {
        let mut pairs = pairs.to_vec();
        if let Some(key) = compared_floats(op) {
            pairs[key] = with_greatest_nan(f, pairs[key])?;
        }
        let is_in_order = evaluate(f, op, pairs.as_flattened())?;
        let reversed = Vec::from_iter(pairs.iter().flat_map(|&[left, right]| [right, left]));
        // On a tie both hold or neither, and the left one goes first.
        let is_reversed = evaluate(f, op, &reversed)?;
        f.emit(arith::cmpi(is_in_order, is_reversed, CmpIPredicate::Ult))
    };
    sorted(f, op.operand_group("outputs"), dimension(op), &overtakes).map(results)
}

/// Where `op` ends along `axis`, if it is a slice that has elements there and ends at a known place.
fn end_of_slice(op: Op, axis: usize) -> Option<usize> {
    if op.name() != "tensor.extract_slice" {
        return None;
    }
    let lists = ["static_offsets", "static_sizes", "static_strides"];
    let [offsets, sizes, steps] = lists.map(|name| op.property::<Vec<i64>>(name));
    let (offsets, size @ 1.., 1) = (offsets?, *sizes?.get(axis)?, *steps?.get(axis)?) else {
        return None;
    };
    let operands_before = offsets[..axis].iter().filter(|&&it| it < 0).count();
    let offset = match offsets[axis] {
        ..0 => is_zero(op.operand(1 + operands_before)?).then_some(0)?,
        offset => offset,
    };
    offset.checked_add(size)?.try_into().ok()
}

/// What `value` is cast from, if both are as wide as an index, and else itself.
fn without_cast(value: Value<'_>) -> Value<'_> {
    let is_wide = |value: Value| value.element().is_some_and(|of| of.bytes() == 8);
    let cast = value.definition();
    let source = cast.and_then(|op| op.operand(0).filter(|_| op.scalar() == Some(IndexCast)));
    (source.filter(|&source| is_wide(source) && is_wide(value))).unwrap_or(value)
}

/// With dynamic sizes, torch-mlir starts a slice at the lesser of a size and zero.
fn is_zero(offset: Value) -> bool {
    let is_least = |op: Op| {
        let size = op.operand(0).map(without_cast).and_then(Value::definition);
        op.scalar() == Some(MinSI)
            && size.is_some_and(|size| size.name() == "tensor.dim")
            && op.operands()[1].as_integer() == Some(0)
    };
    offset.as_integer() == Some(0) || without_cast(offset).definition().is_some_and(is_least)
}

/// Whether each element of `array` is its own position along `axis`, cast to an integer.
fn counts_along(array: Value, axis: usize) -> bool {
    let counts = |generic: Generic| {
        let cast = generic.yields().get(array.position())?.definition()?;
        let index = cast.operand(0)?.definition()?;
        let subscript = generic.outputs[array.position()].subscripts.get(axis)?;
        Some(
            cast.scalar() == Some(IndexCast)
                && generic.covers(array.position())
                && index.block() == Some(generic.body)
                && index.loop_index()? == subscript.as_index()?,
        )
    };
    array.definition().and_then(Generic::read).and_then(counts) == Some(true)
}
