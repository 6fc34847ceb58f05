//! Takes the signs off tensors of `si32`, `ui8` and their kin, since linalg computes only without.
//!
//! A lowering wraps such tensors in `tensor.bitcast`. Once functions do the same, the casts meet
//! and cancel, and those that are left stand around the ops that have no lowering. Before a module
//! is bufferized, [`erase_signs`] does away with those too.

use crate::ir::{Attribute, Builder, Control, Op, TypeRef, Value};
use crate::rewrite::{Conversion, Selector};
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

/// Takes the sign off each type that has one and `is_chosen`.
fn conversion(is_chosen: fn(TypeRef) -> bool) -> Conversion {
    Conversion::new().types_with(move |builder, of| {
        let changes = is_chosen(of) && sign(of).is_some();
        Ok(changes.then_some(vec![signless(builder, of)?]))
    })
}

fn as_bitcast<'f>(
    builder: &Builder<'f>,
    values: &[Value<'f>],
    types: &[TypeRef<'f>],
) -> Result<Option<Vec<Value<'f>>>> {
    match (values, types) {
        (&[value], &[of])
            if of.is_tensor() && signless(builder, value.type_ref())? == signless(builder, of)? =>
        {
            Ok(Some(vec![builder.bitcast(value, of)?]))
        }
        _ => Ok(None),
    }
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

/// Whether `op` is a function, or passes values into one, out of one or between its blocks.
fn is_at_boundary(op: Op) -> bool {
    let control = op.description().and_then(|description| description.control);
    op.name().starts_with("func.")
        || op.successors().next().is_some()
        || matches!(
            control,
            Some(Control::Function | Control::Call(_) | Control::Return)
        )
}

pub fn remove(builder: &Builder) -> Result<()> {
    let body = builder.block()?;
    for function in body
        .walk()
        .filter(|&op| op.is_function() && is_at_boundary(op))
    {
        mark_signs(builder, function)?;
    }
    // Only tensors can be cast, so only they lose their signs at first.
    conversion(|of| of.is_tensor())
        .keeping(Selector::test(|op| !is_at_boundary(op)))
        .materialize(as_bitcast)
        .apply_here(builder)?;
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
    let (ops, signless) = (Vec::from_iter(builder.block()?.walk()), |of| {
        signless(builder, of)
    });
    for &op in &ops {
        let contents = match op.name() {
            _ if op.scalar() == Some(ScalarOp::Constant) => "value",
            "memref.global" => {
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
    conversion(|_| true)
        .retyping(Selector::ALL)
        .apply_here(builder)?;
    for cast in ops.into_iter().filter(|op| op.name() == BITCAST) {
        if let Some(source) = cast
            .operand(0)
            .filter(|it| cast.results().all(|to| to.type_ref() == it.type_ref()))
        {
            builder.replace(cast, &[source])?;
        }
    }
    Ok(())
}

/// Records the signs of the arguments and the results of `function` in their attributes.
fn mark_signs<'f>(builder: &Builder<'f>, function: Op<'f>) -> Result<()> {
    let (inputs, results) = function.signature().unwrap_or_default();
    for (types, list) in [(inputs, "arg_attrs"), (results, "res_attrs")] {
        let signs = Vec::from_iter(types.into_iter().map(sign));
        if signs.iter().all(Option::is_none) {
            continue;
        }
        let old = function.attribute(list).and_then(Attribute::as_list);
        let (old, unit) = (old.unwrap_or_default(), builder.unit_attribute());
        let mark = |(position, sign): (usize, Option<bool>)| {
            let mut entries = old.get(position).map_or(Vec::new(), |old| old.entries());
            entries.extend(sign.map(|signed| (if signed { SIGNED } else { UNSIGNED }, unit)));
            builder.dictionary_attribute(&entries)
        };
        let marks = Vec::from_iter(signs.into_iter().enumerate().map(mark));
        builder.set_attribute(function, list, builder.list_attribute(&marks))?;
    }
    Ok(())
}
