//! Takes the signs off tensors of `si32`, `ui8` and their kin, since linalg computes only without.
//!
//! A lowering wraps such tensors in `tensor.bitcast`. Once functions do the same, the casts meet
//! and cancel, and those that are left stand around the ops that have no lowering. Before a module
//! is bufferized, [`erase_signs`] does away with those too.

use crate::convert::convert_types;
use crate::ir::{Attribute, Builder, Op, TypeRef, Value};
use crate::sign::{SIGNED, UNSIGNED};
use crate::{ErrorKind, Result};
use opsmith_model::{Element, ScalarOp};

const BITCAST: &str = "tensor.bitcast";

/// Whether `of` is signed, if it holds integers that have a sign, with no encoding or memory space.
fn sign(of: TypeRef) -> Option<bool> {
    of.is_signed()
        .filter(|_| !of.is_annotated() && !of.is_unranked() && of.number().is_some())
}

fn signless<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<TypeRef<'f>> {
    sign(of).map_or(Ok(of), |_| builder.signless_type(of))
}

/// Only tensors can be cast, so only they lose their signs at first.
fn signless_tensor<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<TypeRef<'f>> {
    if !of.is_tensor() {
        return Ok(of);
    }
    signless(builder, of)
}

impl<'f> Builder<'f> {
    /// The tensor `value` as the type `of`, whose elements have the same width.
    ///
    /// # Errors
    ///
    /// If a handle is stale.
    pub fn bitcast(&self, value: Value<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
        if value.type_ref() == of {
            return Ok(value);
        }
        self.op(BITCAST).operands(&[value]).value(of)
    }
}

pub fn remove(builder: &Builder) -> Result<()> {
    let body = builder.block()?;
    let ops = Vec::from_iter(body.walk());
    if !has_function_values(&ops) {
        for op in ops {
            match op.name() {
                "func.func" => convert_function(builder, op)?,
                "func.call" | "func.return" => convert_transfer(builder, op)?,
                _ => {}
            }
        }
    }
    let is_cast = |op: &Op| op.name() == BITCAST;
    let casts: Vec<_> = body.walk().filter(is_cast).collect();
    for &cast in &casts {
        let (result, inner) = (cast.result()?, cast.operands()[0].definition());
        let source = inner.filter(is_cast).and_then(|inner| inner.operand(0));
        if let Some(source) = source.filter(|source| source.type_ref() == result.type_ref()) {
            builder.replace_uses(result, source)?;
        }
    }
    for cast in casts.into_iter().rev().filter(|cast| cast.is_dead()) {
        builder.erase(cast)?;
    }
    Ok(())
}

/// Makes all other integers signless too, in a module that is lowered to linalg. Stock ops only move
/// those that have a sign, so none changes its meaning.
///
/// # Errors
///
/// If a constant is a resource that does not fit its type.
pub fn erase_signs<'f>(builder: &Builder<'f>) -> Result<()> {
    let Some(root) = builder.block()?.parent() else {
        return Ok(());
    };
    let ops = root.walk();
    if has_function_values(&ops) {
        return Ok(());
    }
    let signless = |of| signless(builder, of);
    convert_types(builder, root, |_, of| signless(of))?;
    for op in ops {
        let contents = match (op.name(), &op.operands()[..]) {
            (BITCAST | "builtin.unrealized_conversion_cast", &[source])
                if op.results().map(Value::type_ref).eq([source.type_ref()]) =>
            {
                builder.replace(op, &[source])?;
                continue;
            }
            _ if op.scalar() == Some(ScalarOp::Constant) => "value",
            ("memref.global", _) => {
                let of = op.property("type").map(signless).transpose()?;
                builder.set_attribute(op, "type", of.map(TypeRef::as_attribute))?;
                "initial_value"
            }
            _ => continue,
        };
        if let Some(value) = op.attribute(contents)
            && let Some(of) = value.tensor_type().filter(|&of| sign(of).is_some())
        {
            if let Some(sparse) = builder.signless_sparse(value) {
                builder.set_attribute(op, contents, sparse)?;
                continue;
            }
            let (bytes, of) = (value.as_bytes().unwrap_or_default(), signless(of)?);
            let (found, width) = (bytes.len(), of.number().map_or(0, Element::bytes));
            let sizes = of.shape().into_iter().flatten();
            let needed = sizes.fold(width, usize::saturating_mul);
            // A resource of one element would pass for a splat.
            let new = (builder.bytes_attribute(bytes, of))
                .filter(|_| found == needed || !value.is_resource());
            let problem = format_args!("needs {needed} bytes for `{value}`, but finds {found}");
            let new = new.ok_or_else(|| op.error(ErrorKind::Ir, problem))?;
            builder.set_attribute(op, contents, new)?;
        }
    }
    Ok(())
}

/// A function that is a value must keep the type that its users know.
fn has_function_values(ops: &[Op]) -> bool {
    ops.iter().any(|op| op.name() == "func.constant")
}

fn convert_function<'f>(builder: &Builder<'f>, function: Op<'f>) -> Result<()> {
    let signature = function.attribute("function_type");
    let Some((inputs, results)) = signature.and_then(|of| of.as_type()?.signature()) else {
        return Ok(());
    };
    let convert = |types: &[TypeRef<'f>], list| -> Result<Vec<_>> {
        let signs: Vec<_> = types.iter().copied().map(sign).collect();
        if signs.iter().any(Option::is_some) {
            let old = function.attribute(list).and_then(Attribute::as_list);
            let (old, unit) = (old.unwrap_or_default(), builder.unit_attribute());
            let mark = |(position, sign): (usize, Option<bool>)| {
                let mut entries = old.get(position).map_or(Vec::new(), |old| old.entries());
                if let Some(signed) = sign {
                    entries.push((if signed { SIGNED } else { UNSIGNED }, unit));
                }
                builder.dictionary_attribute(&entries)
            };
            let marks: Vec<_> = signs.into_iter().enumerate().map(mark).collect();
            builder.set_attribute(function, list, builder.list_attribute(&marks))?;
        }
        types
            .iter()
            .map(|&of| signless_tensor(builder, of))
            .collect()
    };
    let inputs = convert(&inputs, "arg_attrs")?;
    let results = convert(&results, "res_attrs")?;
    let converted = builder.function_type(&inputs, &results);
    builder.set_attribute(function, "function_type", converted.as_attribute())?;
    if let Some(entry) = function.body(0) {
        let start = builder.located(function.location()).at_start(entry);
        for argument in entry.arguments() {
            convert_value(&start, argument)?;
        }
    }
    Ok(())
}

fn convert_transfer<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (before, after) = (builder.at(op), builder.at(op).after(op));
    for (position, operand) in op.operands().into_iter().enumerate() {
        let converted = before.bitcast(operand, signless_tensor(builder, operand.type_ref())?)?;
        builder.set_operand(op, position, converted)?;
    }
    for result in op.results() {
        convert_value(&after, result)?;
    }
    Ok(())
}

/// Makes `value` signless, and gives its users a cast to the old type.
fn convert_value<'f>(builder: &Builder<'f>, value: Value<'f>) -> Result<()> {
    let (old, new) = (
        value.type_ref(),
        signless_tensor(builder, value.type_ref())?,
    );
    if old == new {
        return Ok(());
    }
    builder.set_type(value, new)?;
    builder.interpose(value, || builder.bitcast(value, old))
}
