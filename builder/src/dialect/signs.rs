//! Takes the signs off tensors of `si32`, `ui8` and their kin, since linalg computes only without.
//!
//! A lowering wraps such tensors in `tensor.bitcast`. Once functions do the same, the casts meet
//! and cancel, and those that are left stand around the ops that have no lowering.

use crate::ir::{Attribute, Builder, Op, TypeRef, Value};
use crate::{Result, SIGNED, UNSIGNED};

const BITCAST: &str = "tensor.bitcast";

/// Whether `of` is signed, if it is a tensor of integers that have a sign and no encoding.
fn sign(of: TypeRef) -> Option<bool> {
    let is_plain = of.is_tensor() && !of.is_annotated();
    of.is_signed().filter(|_| is_plain && of.number().is_some())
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
        let element = sign(of).and_then(|_| of.number());
        element.map_or(Ok(of), |element| self.with_element(of, element))
    }
}

pub fn remove(builder: &Builder) -> Result<()> {
    let all = || -> Result<Vec<_>> { Ok(builder.block()?.ops().flat_map(Op::walk).collect()) };
    let ops = all()?;
    // A function that is a value must keep the type that its users know.
    if ops.iter().all(|op| op.name() != "func.constant") {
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

fn convert_function<'f>(builder: &Builder<'f>, function: Op<'f>) -> Result<()> {
    let signature = function.attribute("function_type");
    let Some((inputs, results)) = signature.and_then(|of| of.as_type()?.signature()) else {
        return Ok(());
    };
    let convert = |types: &[TypeRef<'f>], list| -> Result<Vec<_>> {
        let signs: Vec<_> = types.iter().copied().map(sign).collect();
        if signs.iter().any(Option::is_some) {
            let old = function.attribute(list).and_then(Attribute::as_list);
            let (old, unit) = (old.unwrap_or_default(), builder.parse_attribute("unit")?);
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
    let uses = value.uses();
    builder.set_type(value, new)?;
    let cast = builder.bitcast(value, old)?;
    (uses.into_iter()).try_for_each(|(user, position)| builder.set_operand(user, position, cast))
}
