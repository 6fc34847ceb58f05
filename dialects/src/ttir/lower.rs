//! What TTIR's ops compute, as linalg. Each op has been verified.
//!
//! Ranks and dimensions come from attributes, so the formulas are declared at run time.

mod elementwise;
mod formula;
mod layers;
mod movement;
mod reduction;

use super::shape::{result_shape, shape, volume};
use super::{binary, reduction as any_reduction, unary};
use formula::{Site, index};
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, ErrorKind, Op, Result, Value};

/// The `lower` function of every op that has one.
pub fn to_linalg<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let result = op.result()?;
    let operands = op
        .operands()
        .into_iter()
        .map(|value| signless(f, op, value));
    let site = Site {
        f: *f,
        op,
        operands: operands.collect::<Result<_>>()?,
        shape: result_shape(op),
        element: element(op, result)?,
    };
    let value = match &op.name()["ttir.".len()..] {
        name if name == "empty" || volume(&site.shape) == 0 => site.empty(),
        "constant" => constant(&site),
        "full" => site.fill(site.number("fill_value")?),
        "zeros" => site.fill(Constant::Integer(0)),
        "ones" => site.fill(Constant::Integer(1)),
        "arange" => arange(&site),
        "get_dimension_size" => {
            let extent = shape(site.operands[0])[site.axis("dimension")?];
            site.fill(Constant::Integer(extent as i128))
        }
        "matmul" | "linear" => reduction::matmul(&site),
        "dot_general" => reduction::dot_general(&site),
        "softmax" => layers::softmax(&site),
        "layer_norm" | "rms_norm" => layers::normalize(&site),
        "batch_norm_inference" => layers::batch_norm(&site),
        "conv2d" => layers::convolution(&site),
        "max_pool2d" => layers::pooling(&site),
        name @ ("where" | "clamp_tensor") => elementwise::lower(&site, name),
        name if op.is::<unary>() || op.is::<binary>() => elementwise::lower(&site, name),
        name if op.is::<any_reduction>() => reduction::reduce(&site, name),
        name => movement::lower(&site, name),
    };
    let value = site.reshape(site.convert(value?)?, &site.shape)?;
    Ok(vec![f.bitcast(value, result.type_ref())?])
}

/// Puts the functions of a `ttcore.device_module` in its place.
pub fn unwrap<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let inside = |holder: Op<'f>| Vec::from_iter(holder.blocks().flat_map(|block| block.ops()));
    let contents = |inner: Op<'f>| match inner.name() {
        "builtin.module" => inside(inner),
        _ => vec![inner],
    };
    let mut ops = inside(op).into_iter().flat_map(contents);
    ops.try_for_each(|inner| f.move_here(inner))?;
    Ok(Vec::new())
}

fn element(op: Op, value: Value) -> Result<Element> {
    let of = value.type_ref();
    let is_plain = of.is_tensor() && !of.is_annotated() && of.sizes().is_some();
    of.number().filter(|_| is_plain).ok_or_else(|| {
        let needs = "static tensors of floats or integers, with no encoding";
        let problem = format_args!("cannot be lowered at the type `{of}`; it needs {needs}");
        op.error(ErrorKind::Unsupported, problem)
    })
}

/// `value` in a type that linalg takes. It remembers its sign.
fn signless<'f>(f: &Builder<'f>, op: Op<'f>, value: Value<'f>) -> Result<Value<'f>> {
    let element = element(op, value)?;
    let of = f.with_element(value.type_ref(), element)?;
    Ok(f.bitcast(value, of)?.with_sign(!element.is_unsigned()))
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
    let constant = site.f.op("arith.constant").attribute("value", value);
    Ok(constant.value(of)?.with_sign(!element.is_unsigned()))
}

fn arange<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let position = index(site.get("arange_dimension")?).cast("i64");
    let value = position * site.get::<i64>("step")? + site.get::<i64>("start")?;
    site.compute(&[], value)
}
