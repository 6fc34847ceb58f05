//! Takes a gradient through the ops that only move elements.

use super::reverse::Reverse;
use super::values::{contents, look_up, recompute, refuse, sum, zeros_like};
use crate::stock::ops::cast;
use crate::stock::shapes::{collapse, empty, expand, reassociation, result_sizes};
use crate::stock::slices::{Amount, Slice, padding};
use crate::stock::structured::elementwise;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::ScalarOp::{AddF, AddI, Select};
use opsmith_builder::model::plan::IntegerPredicate::{Sge, Slt};
use opsmith_builder::model::quantity::Variable;
use opsmith_builder::{Builder, Op, Result, Value};

/// Adds to one element of the gradient, in place. An element that no branch takes may not exist.
pub fn reverse_extract<'f>(
    reverse: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
) -> Result<()> {
    let (operands, Some(adjoint)) = (op.operands(), reverse.take_guarded(op.result()?)) else {
        return Ok(());
    };
    let (source, position) = (operands[0], &operands[1..]);
    if !reverse.is_active(source) {
        return Ok(());
    }
    let old = reverse.take_or_zeros(builder, source)?;
    let update = |builder: &Builder<'f>| {
        let term = cast(
            builder,
            ScalarOp::ExtF,
            adjoint.value,
            old.type_ref().element_type(),
        )?;
        let total = builder.apply(AddF, &[builder.load(old, position)?, term])?;
        builder.store(total, old, position)
    };
    let new = match adjoint.guard {
        Some(guard) => builder.if_else(guard, &[old.type_ref()], |inside, is_taken| {
            Ok(vec![if is_taken { update(inside)? } else { old }])
        })?[0],
        None => update(builder)?,
    };
    reverse.add(builder, source, new)
}

pub fn reverse<'f>(
    reverse: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    cotangent: Value<'f>,
) -> Result<()> {
    let (operands, result) = (op.operands(), op.result()?);
    let mut through = |build: &dyn Fn() -> Result<Value<'f>>| {
        reverse.through(builder, op, &[Some(cotangent)], || Ok(vec![build()?]))
    };
    let (source, gradient) = match op.name() {
        "tensor.splat" => return through(&|| builder.fill(operands[0], like(builder, result)?)),
        "tensor.generate" => return through(&|| generated(builder, op, |_, _| Ok(None))),
        "tensor.from_elements" => return through(&|| inserted(builder, op)),
        "tensor.pad" => return reverse_pad(reverse, builder, op, cotangent),
        "tensor.concat" => return reverse_concat(reverse, builder, op, cotangent),
        "tensor.extract_slice" | "tensor.insert_slice" => {
            return reverse_slice(reverse, builder, op, cotangent);
        }
        "tensor.insert" => {
            let (element, position) = (operands[0], &operands[2..]);
            reverse.add(builder, element, builder.load(cotangent, position)?)?;
            (
                operands[1],
                builder.store(zeros_like(builder, element)?, cotangent, position)?,
            )
        }
        "tensor.cast" => (operands[0], cotangent),
        "tensor.expand_shape" => (
            operands[0],
            collapse(
                builder,
                cotangent,
                &reassociation(op),
                operands[0].type_ref(),
            )?,
        ),
        "tensor.collapse_shape" => (
            operands[0],
            expand(
                builder,
                cotangent,
                &reassociation(op),
                &builder.dimensions(operands[0])?,
            )?,
        ),
        // `decompose` leaves only those of one element.
        "tensor.reshape" if operands[0].type_ref().is_tensor() => {
            let origin = vec![builder.index(0)?; result.shape().len()];
            (
                operands[0],
                builder.fill(
                    builder.load(cotangent, &origin)?,
                    like(builder, operands[0])?,
                )?,
            )
        }
        _ if op.scalar() == Some(Select) && !operands[0].type_ref().is_tensor() => {
            let (test, zeros) = (operands[0], zeros_like(builder, cotangent)?);
            reverse.add(
                builder,
                operands[1],
                builder.apply(Select, &[test, cotangent, zeros])?,
            )?;
            (
                operands[2],
                builder.apply(Select, &[test, zeros, cotangent])?,
            )
        }
        _ if op.scalar().is_some() && result.type_ref().is_tensor() => {
            return through(&|| by_element(builder, op));
        }
        _ => return refuse(op, "it has no known derivative"),
    };
    if !source.type_ref().is_tensor() {
        return refuse(op, "its operand has no rank");
    }
    reverse.add(
        builder,
        source,
        cast(builder, "tensor.cast", gradient, source.type_ref())?,
    )
}

fn like<'f>(builder: &Builder<'f>, tensor: Value<'f>) -> Result<Value<'f>> {
    builder.allocate_like(tensor, &builder.dimensions(tensor)?)
}

/// The result of a scalar op on tensors, from a generic.
fn by_element<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Value<'f>> {
    let (operands, result) = (op.operands(), op.result()?);
    let each = elementwise(
        builder,
        &operands,
        like(builder, result)?,
        |inside, elements| {
            inside
                .remake(op)
                .operands(&elements[..operands.len()])
                .value(result.type_ref().element_type())
        },
    );
    each?.result()
}

/// What the body of `op` gives at each position of its result, or zero where `is_skipped` gives a value that holds.
fn generated<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    is_skipped: impl Fn(&Builder<'f>, &[Value<'f>]) -> Result<Option<Value<'f>>>,
) -> Result<Value<'f>> {
    let (result, Some(body)) = (op.result()?, op.body(0)) else {
        return refuse(op, "it has no body");
    };
    let all = elementwise(builder, &[], like(builder, result)?, |inside, _| {
        let indices =
            (0..result.shape().len()).map(|index| inside.loop_index(Variable::Index(index)));
        let indices = indices.collect::<Result<Vec<_>>>()?;
        let element = look_up(&recompute(inside, body, &indices)?.1, contents(body).1[0]);
        match is_skipped(inside, &indices)? {
            Some(skipped) => {
                inside.apply(Select, &[skipped, zeros_like(inside, element)?, element])
            }
            None => Ok(element),
        }
    });
    all?.result()
}

/// The result of a `tensor.from_elements`, made by one insertion for each.
fn inserted<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<Value<'f>> {
    let of = op.result()?.type_ref();
    let (mut tensor, sizes) = (
        empty(builder, of.element_type(), &result_sizes(of, &[]))?,
        of.sizes().unwrap_or_default(),
    );
    for (count, element) in op.operands().into_iter().enumerate() {
        let index = |axis: usize| {
            builder
                .index((count / sizes[axis + 1..].iter().product::<usize>() % sizes[axis]) as i128)
        };
        tensor = builder.store(
            element,
            tensor,
            &(0..sizes.len()).map(index).collect::<Result<Vec<_>>>()?,
        )?;
    }
    Ok(tensor)
}

/// Gives `part` its share of `whole`, where it starts at `offsets`.
fn add_part<'f>(
    reverse: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    part: Value<'f>,
    whole: Value<'f>,
    offsets: Vec<Amount<'f>>,
) -> Result<()> {
    if !reverse.is_active(part) {
        return Ok(());
    }
    let sizes = builder
        .dimensions(part)?
        .into_iter()
        .map(Amount::from)
        .collect();
    reverse.add(
        builder,
        part,
        Slice::dense(whole, offsets, sizes).extract(builder)?,
    )
}

fn reverse_pad<'f>(
    reverse: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    cotangent: Value<'f>,
) -> Result<()> {
    let (source, [low, _]) = (op.operands()[0], padding(op));
    add_part(reverse, builder, source, cotangent, low.clone())?;
    if reverse.active_captures(op).is_empty() {
        return Ok(());
    }
    let sizes = builder.dimensions(source)?;
    let is_inside = |inside: &Builder<'f>, indices: &[Value<'f>]| {
        let mut all = inside.truth(true)?;
        for ((&index, start), &size) in indices.iter().zip(&low).zip(&sizes) {
            let start = start.value(inside)?;
            for (predicate, limit) in [
                (Sge, start),
                (Slt, inside.apply(AddI, &[start, inside.size(size)?])?),
            ] {
                all = inside.apply(
                    ScalarOp::AndI,
                    &[all, inside.compare_integers(predicate, index, limit)?],
                )?;
            }
        }
        Ok(Some(all))
    };
    reverse.through(builder, op, &[Some(cotangent)], || {
        Ok(vec![generated(builder, op, is_inside)?])
    })
}

fn reverse_concat<'f>(
    reverse: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    cotangent: Value<'f>,
) -> Result<()> {
    let axis = op.property::<usize>("dim").unwrap_or_default();
    let mut offsets = vec![Amount::Static(0); cotangent.shape().len()];
    for part in op.operands() {
        add_part(reverse, builder, part, cotangent, offsets.clone())?;
        offsets[axis] = match (offsets[axis], Amount::from(builder.dimension(part, axis)?)) {
            (Amount::Static(start), Amount::Static(size)) => Amount::Static(start + size),
            (start, size) => Amount::Dynamic(
                builder.apply(AddI, &[start.value(builder)?, size.value(builder)?])?,
            ),
        };
    }
    Ok(())
}

fn reverse_slice<'f>(
    reverse: &mut Reverse<'_, 'f>,
    builder: &Builder<'f>,
    op: Op<'f>,
    cotangent: Value<'f>,
) -> Result<()> {
    let Some(slice) = Slice::read(op) else {
        return refuse(op, "it has no slice");
    };
    let at = |whole| Slice {
        whole,
        ..slice.clone()
    };
    if op.name() == "tensor.insert_slice" {
        let part = op.operands()[0];
        let taken = at(cotangent).build(
            builder,
            "tensor.extract_slice",
            &[cotangent],
            part.type_ref(),
        )?;
        reverse.add(builder, part, taken)?;
        return reverse.add(
            builder,
            slice.whole,
            at(cotangent).insert(builder, zeros_like(builder, taken)?)?,
        );
    } else if !reverse.is_active(slice.whole) {
        return Ok(());
    } else if slice.steps.contains(&Amount::Static(0)) && slice.may_repeat() {
        return refuse(op, "it has a step of zero");
    }
    let (old, part) = match reverse.take(builder, slice.whole)? {
        Some(old) => {
            let taken = at(old).build(
                builder,
                "tensor.extract_slice",
                &[old],
                cotangent.type_ref(),
            )?;
            (old, sum(builder, taken, cotangent)?)
        }
        None => (zeros_like(builder, slice.whole)?, cotangent),
    };
    reverse.add(builder, slice.whole, at(old).insert(builder, part)?)
}
