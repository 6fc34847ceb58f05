//! What TTIR's ops compute, as linalg. Each op has been verified.
//!
//! Ranks and dimensions come from attributes, so the formulas are declared at run time.

mod caches;
mod elementwise;
mod formula;
mod layers;
mod mixed;
mod movement;
mod pooling;
mod reduction;
mod sequences;
mod site;
mod windows;

use crate::caches::{is_update, is_written};
use crate::shape::{shape, volume};
use crate::{binary, reduction as any_reduction, unary};
use formula::index;
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use site::{Site, element_of};

/// The `lower` function of every op that has one.
pub fn to_linalg<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let name = &op.name()["ttir.".len()..];
    if is_update(op) {
        let site = Site::new(f, op, op.operands()[0])?;
        let updated = caches::updated(&site, name)?;
        site.check_attributes()?;
        caches::redirect(&site, updated)?;
        return Ok(Vec::new());
    }
    let site = Site::new(f, op, op.result()?)?;
    let is_empty = volume(&site.shape) == 0;
    let values = match name {
        _ if is_empty || name == "empty" => {
            let empty = |result| site.making(&shape(result), element_of(op, result)?).empty();
            op.results().map(empty).collect::<Result<_>>()?
        }
        "sort" | "topk" => sequences::ordered(&site, name)?,
        "max_pool2d_with_indices" => pooling::with_indices(&site)?,
        _ => vec![only_result(&site, name)?],
    };
    // No attribute can change a tensor that has no elements.
    if !is_empty {
        site.check_attributes()?;
    }
    let pairs = values.into_iter().zip(op.results());
    pairs
        .map(|(value, result)| fitted(&site, value, result))
        .collect()
}

fn only_result<'f>(site: &Site<'f>, name: &str) -> Result<Value<'f>> {
    let op = site.op;
    if matches!(name, "full" | "zeros" | "ones") {
        site.accept(&["shape"]);
    }
    match name {
        "constant" => constant(site),
        "full" => site.fill(site.number("fill_value")?),
        "zeros" => site.fill(Constant::Integer(0)),
        "ones" => site.fill(Constant::Integer(1)),
        "arange" => arange(site),
        "get_dimension_size" => {
            let extent = shape(site.operands[0])[site.axis("dimension")?];
            site.fill(Constant::Integer(extent as i128))
        }
        "matmul" | "linear" => reduction::matmul(site),
        "dot_general" => reduction::dot_general(site),
        "softmax" => layers::softmax(site),
        "layer_norm" | "rms_norm" => layers::normalize(site),
        "batch_norm_inference" => layers::batch_norm(site),
        "conv2d" => windows::convolution(site),
        "max_pool2d" => pooling::maximum(site),
        "avg_pool2d" => pooling::average(site),
        "global_avg_pool2d" => pooling::global_average(site),
        "cumsum" | "cumprod" => sequences::running(site, name),
        "scatter" => sequences::scatter(site),
        "where" | "clamp_tensor" => elementwise::lower(site, name),
        _ if op.is::<unary>() || op.is::<binary>() => elementwise::lower(site, name),
        _ if op.is::<any_reduction>() => reduction::reduce(site, name),
        _ => movement::lower(site, name),
    }
}

/// `value` in the type of `result`.
fn fitted<'f>(site: &Site<'f>, value: Value<'f>, result: Value<'f>) -> Result<Value<'f>> {
    let site = site.making(&shape(result), element_of(site.op, result)?);
    let mut value = site.reshape(site.convert(value)?, &site.shape)?;
    // A cache and a copy of it must stay two values, so that an update reaches only the cache.
    if site.op.operands().contains(&value) && (is_written(value) || is_written(result)) {
        value = site.copy(value)?;
    }
    site.f.bitcast(value, result.type_ref())
}

/// Puts the functions of a `ttcore.device_module` in its place.
pub fn unwrap<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let inside = |holder: Op<'f>| Vec::from_iter(holder.blocks().flat_map(|block| block.ops()));
    let contents = |inner: Op<'f>| match inner.name() {
        "builtin.module" => inside(inner),
        _ => vec![inner],
    };
    for inner in inside(op).into_iter().flat_map(contents) {
        f.move_here(inner)?;
    }
    Ok(Vec::new())
}

fn constant<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let mut value: Attribute = site.get("value")?;
    let stored = value.tensor_type();
    let Some((stored, element)) = stored.and_then(|of| Some((of, of.number()?))) else {
        return Err(site.mistake("has a `value` that holds no real numbers"));
    };
    if let Some(number) = value.as_constant() {
        return site.fill(number);
    }
    let of = site.f.with_element(stored, element)?;
    if of != stored {
        let dense = value.as_dense();
        let dense = dense.ok_or_else(|| site.mistake("has a resource of integers with a sign"))?;
        value = site.f.dense_attribute(&dense, of)?;
    }
    let constant = site.f.op(ScalarOp::Constant).attribute("value", value);
    Ok(constant.value(of)?.with_sign(!element.is_unsigned()))
}

fn arange<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    site.accept(&["end"]);
    let position = index(site.get("arange_dimension")?).cast("i64");
    let value = position * site.get::<i64>("step")? + site.get::<i64>("start")?;
    site.compute(&[], value)
}
