//! Exported IR has reshapes between its generics, where they would stop all fusion. This moves them away.

use super::split::Split;
use super::with_accesses;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Module, Op, Result, Size, Value};
use opsmith_dialects::{arith, math, tensor};
use opsmith_macros::rewrite;
use opsmith_transforms::fusion::producers::is_free;
use opsmith_transforms::fusion::{has_all_loops, is_elementwise, on_tensors};
use opsmith_transforms::stock::shapes::{expanded_sizes, reassociation};
use opsmith_transforms::stock::structured::{Access, Generic};
use opsmith_transforms::workarounds::{resolve_sizes, simplify};

/// A round leaves reshapes of reshapes, which `simplify` joins for the next.
const MOST_ROUNDS: usize = 4;

pub fn clean_up(module: &mut Module) -> Result<()> {
    for _ in 0..MOST_ROUNDS {
        if move_reshapes().apply(module)?.total() == 0 {
            break;
        }
        if module.has_any(|op| op.is::<tensor::dim>()) {
            resolve_sizes(module)?;
        }
        simplify(module)?;
    }
    simplify_accesses().apply(module)?;
    Ok(())
}

/// Gives both sides of a reshape its longer shape.
#[rewrite]
pub fn move_reshapes(op: Op, f: &Builder) -> Vec<Value> {
    match op {
        // An empty tensor that stayed shared would make the ops that write it wait for one another.
        tensor::expand_shape {
            src: tensor::empty(..),
            ..
        } if let Some((sizes, of)) = expanded_sizes(op).zip(op.results().next()) => {
            let empty = f.op("tensor.empty").operands(&Size::dynamic(&sizes));
            vec![empty.value(of.type_ref())?]
        }
        tensor::expand_shape { src, .. } if let Some(split) = split_of_producer(op, src) => {
            let wide = split.build(f, &expanded_sizes(op).unwrap_or_default())?;
            wide.op.results().collect::<Vec<_>>()
        }
        _ if let Some((split, source)) = split_of_consumer(op) => {
            let wide = split.reading(source).build(f, &f.dimensions(source)?)?;
            split.narrow(f, &wide)?
        }
    }
}

/// Folds unit dimensions into maps, and makes squares products, which can become multiply-adds.
#[rewrite]
pub fn simplify_accesses(op: Op, f: &Builder) -> Vec<Value> {
    match op {
        math::fpowi(x, arith::constant(2)) | math::powf(x, arith::constant(2.0)) => {
            vec![f.emit(arith::mulf(x, x))?]
        }
        _ if let Some((generic, inputs)) = inputs_without_unit_reshapes(op) => {
            with_accesses(f, &generic, &inputs, &generic.outputs)?
        }
    }
}

/// For each dimension on the short side of a reshape, the one on the long side that holds it all.
/// There is none if the reshape does more than add or drop unit dimensions.
fn kept_axes(reshape: Op, long: Value) -> Option<Vec<usize>> {
    let shape = long.shape();
    let kept = |group: Vec<usize>| {
        let mut wide = group.iter().filter(|&&axis| shape[axis] != Some(1));
        let axis = *wide.next().unwrap_or(&group[0]);
        wide.next().is_none().then_some(axis)
    };
    reassociation(reshape).into_iter().map(kept).collect()
}

fn split_of_producer<'f>(expansion: Op<'f>, source: Value<'f>) -> Option<Split<'f>> {
    let producer = on_tensors(source.definition()?)?;
    let long = expansion.result().ok()?;
    let is_cheap = source.has_one_use() || is_elementwise(&producer) && is_free(&producer);
    let is_wanted = is_cheap
        && producer.outputs.len() == 1
        && producer.op.block() == expansion.block()
        && kept_axes(expansion, long).is_none();
    if !is_wanted {
        return None;
    }
    let written = producer.outputs[0].clone();
    Split::new(producer, &written, &reassociation(expansion), long)
}

/// `op`, if it is a generic on tensors and some operand is a reshape. Most have none, and need not be read.
fn reader_of_reshapes(op: Op<'_>) -> Option<Generic<'_>> {
    let is_reshape = |op: Op| op.is::<tensor::expand_shape>() || op.is::<tensor::collapse_shape>();
    let mut sources = op.operands().into_iter().filter_map(Value::definition);
    sources.any(is_reshape).then(|| on_tensors(op))?
}

/// A reduction is split only along its batch loops: any other could leave a vector part empty.
fn split_of_consumer(op: Op<'_>) -> Option<(Split<'_>, Value<'_>)> {
    let consumer = reader_of_reshapes(op)?;
    consumer.inputs.iter().find_map(|read| {
        let reshape = read.value.definition()?;
        let source = reshape.operand(0)?;
        if !reshape.is::<tensor::collapse_shape>()
            || on_tensors(source.definition()?).is_none()
            || kept_axes(reshape, source).is_some()
        {
            return None;
        }
        let split = Split::new(consumer.clone(), read, &reassociation(reshape), source)?;
        let is_batch = |index| consumer.accesses().all(|access| access.has_loop(index));
        (!consumer.reduces.contains(&true) || split.loops().all(is_batch))
            .then_some((split, source))
    })
}

fn inputs_without_unit_reshapes(op: Op<'_>) -> Option<(Generic<'_>, Vec<Access<'_>>)> {
    let generic = reader_of_reshapes(op)?;
    let inputs = (0..generic.inputs.len()).find_map(|position| {
        let mut inputs = generic.inputs.clone();
        inputs[position] = through_unit_reshape(&inputs[position])?;
        has_all_loops(generic.reduces.len(), inputs.iter().chain(&generic.outputs))
            .then_some(inputs)
    })?;
    Some((generic, inputs))
}

fn through_unit_reshape<'f>(read: &Access<'f>) -> Option<Access<'f>> {
    let reshape = read.value.definition()?;
    let value = reshape.operand(0)?;
    let subscripts = if reshape.is::<tensor::expand_shape>() {
        let kept = kept_axes(reshape, read.value)?.into_iter();
        kept.map(|axis| read.subscripts[axis].clone()).collect()
    } else if reshape.is::<tensor::collapse_shape>() {
        let mut subscripts = vec![Quantity::default(); value.shape().len()];
        for (axis, subscript) in kept_axes(reshape, value)?.into_iter().zip(&read.subscripts) {
            subscripts[axis] = subscript.clone();
        }
        subscripts
    } else {
        return None;
    };
    Some(Access { value, subscripts })
}
