//! Takes the signs off tensors of `si32`, `ui8` and their kin, since linalg computes only without.
//!
//! A lowering wraps such tensors in `tensor.bitcast`. Once functions do the same, the casts meet
//! and cancel, and those that are left stand around the ops that have no lowering. Before a module
//! is bufferized, [`erase_signs`] does away with those too.

use crate::convert::convert_types;
use crate::ir::{Attribute, Builder, Op, TypeRef, Value};
use crate::{ErrorKind, Result, SIGNED, UNSIGNED};
use opsmith_model::Element;

const BITCAST: &str = "tensor.bitcast";

/// Whether `of` is signed, if it holds integers that have a sign, with no encoding or memory space.
fn sign(of: TypeRef) -> Option<bool> {
    of.is_signed()
        .filter(|_| !of.is_annotated() && of.number().is_some())
}

impl<'f> Builder<'f> {
    /// The tensor `value` as the type `of`, whose elements have the same width.
    ///
    /// # Errors
    ///
    /// If a handle is stale.
    pub fn bitcast(&self, value: Value<'f>, of: TypeRef<'f>) -> Result<Value<'f>> {
        match value.type_ref() == of {
            true => Ok(value),
            false => self.op(BITCAST).operands(&[value]).value(of),
        }
    }

    fn signless(&self, of: TypeRef<'f>) -> Result<TypeRef<'f>> {
        let element = sign(of)
            .filter(|_| of.is_tensor())
            .and_then(|_| of.number());
        element.map_or(Ok(of), |element| self.with_element(of, element))
    }
}

pub fn remove(builder: &Builder) -> Result<()> {
    let all = || -> Result<Vec<_>> { Ok(builder.block()?.ops().flat_map(Op::walk).collect()) };
    let ops = all()?;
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
    let casts: Vec<_> = all()?.into_iter().filter(is_cast).collect();
    for &cast in &casts {
        let (result, inner) = (cast.result()?, cast.operands()[0].definition());
        let source = inner.filter(is_cast).and_then(|inner| inner.operand(0));
        if let Some(source) = source.filter(|source| source.type_ref() == result.type_ref()) {
            builder.replace_uses(result, source)?;
        }
    }
    let mut unused = casts.into_iter().rev().filter(|cast| cast.is_dead());
    unused.try_for_each(|cast| builder.erase(cast))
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
    let signless = |of: TypeRef<'f>| match sign(of) {
        // The `s` or `u` of its element is the first before an `i`.
        Some(signed) => {
            let prefix = if signed { "si" } else { "ui" };
            builder.parse_type(&of.to_string().replacen(prefix, "i", 1))
        }
        None => Ok(of),
    };
    convert_types(builder, root, |_, of| signless(of))?;
    for op in ops {
        let contents = match (op.name(), &op.operands()[..]) {
            (BITCAST | "builtin.unrealized_conversion_cast", &[source])
                if op.results().map(Value::type_ref).eq([source.type_ref()]) =>
            {
                builder.replace(op, &[source])?;
                continue;
            }
            ("arith.constant", _) => "value",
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
            let (bytes, old, of) = (value.as_bytes(), of.to_string(), signless(of)?);
            if bytes.is_none() && !value.is_resource() {
                let text = format!("{}{of}", value.to_string().trim_end_matches(&old));
                builder.set_attribute(op, contents, builder.parse_attribute(&text)?)?;
                continue;
            }
            let bytes = bytes.unwrap_or_default();
            let (found, width) = (bytes.len(), of.number().map_or(0, Element::bytes));
            let needed = of
                .shape()
                .into_iter()
                .flatten()
                .fold(width, usize::saturating_mul);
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
                entries.extend(sign.map(|signed| (if signed { SIGNED } else { UNSIGNED }, unit)));
                builder.dictionary_attribute(&entries)
            };
            let marks: Vec<_> = signs.into_iter().enumerate().map(mark).collect();
            builder.set_attribute(function, list, builder.list_attribute(&marks))?;
        }
        types.iter().map(|&of| builder.signless(of)).collect()
    };
    let (inputs, results) = (
        convert(&inputs, "arg_attrs")?,
        convert(&results, "res_attrs")?,
    );
    let converted = builder.function_type(&inputs, &results);
    builder.set_attribute(function, "function_type", converted.as_attribute())?;
    function.body(0).map_or(Ok(()), |entry| {
        let start = builder.located(function.location()).at_start(entry);
        (entry.arguments()).try_for_each(|argument| convert_value(&start, argument))
    })
}

fn convert_transfer<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (before, after) = (builder.at(op), builder.at(op).after(op));
    for (position, operand) in op.operands().into_iter().enumerate() {
        let converted = before.bitcast(operand, builder.signless(operand.type_ref())?)?;
        builder.set_operand(op, position, converted)?;
    }
    (op.results()).try_for_each(|result| convert_value(&after, result))
}

/// Makes `value` signless, and gives its users a cast to the old type.
fn convert_value<'f>(builder: &Builder<'f>, value: Value<'f>) -> Result<()> {
    let (old, new) = (value.type_ref(), builder.signless(value.type_ref())?);
    if old == new {
        return Ok(());
    }
    builder.set_type(value, new)?;
    builder.interpose(value, || builder.bitcast(value, old))
}
