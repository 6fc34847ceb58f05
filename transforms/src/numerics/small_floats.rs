//! Floats of 8 bits or fewer. Each becomes a byte, so no later stage knows of them.

mod computation;
mod interface;

use crate::arithmetic::format::Format;
use crate::stock::ops::all_ops;
use crate::stock::ops::function_type;
use crate::stock::structured::Generic;
use computation::Computation;
use opsmith_builder::ir::{Attribute, Block, TypeRef};
use opsmith_builder::rewrite::convert_types;
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result, UNSIGNED, Value};
use rustc_hash::FxHashSet;

pub use interface::pass_small_floats_as_f32;

pub fn store_as_bytes(module: &mut Module) -> Result<()> {
    if !module.read(has_small_floats) {
        return Ok(());
    }
    module.edit(|builder| {
        generalize_all(builder)?;
        let ops = all_ops(builder)?;
        let computations: Vec<_> = ops.iter().copied().filter_map(Computation::of).collect();
        for &op in &ops {
            retype_attributes(builder, op)?;
        }
        for op in builder.block()?.ops() {
            convert_types(builder, op, |_, of| stored(builder, of))?;
        }
        (computations.iter()).try_for_each(|each| each.expand(builder))
    })
}

fn has_small_floats(module: Block) -> bool {
    let mut seen = FxHashSet::default();
    module.ops().flat_map(Op::walk).any(|op| {
        (op.results().chain(op.blocks().flat_map(Block::arguments)))
            .map(Value::type_ref)
            .any(|of| seen.insert(of) && Format::small(of).is_some())
    })
}

fn generalize_all(module: &Builder) -> Result<()> {
    let mut ops = all_ops(module)?.into_iter().rev();
    ops.try_for_each(|op| generalize(&module.at(op), op))
}

/// A named op would keep a body that is no longer its own. MLIR's pass for this also folds, and its
/// folders fail on an infinity that a format lacks.
fn generalize<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    if op.name() == "linalg.generic" {
        return Ok(());
    }
    let Some(named) = Generic::read(op) else {
        return Ok(());
    };
    let generic = Generic::build(
        builder,
        &named.reduces,
        &named.inputs,
        &named.outputs,
        |inside, arguments| named.inline_body(inside, &[], arguments.iter().copied()),
    )?;
    builder.replace(op, &Vec::from_iter(generic.op.results()))
}

fn stored<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<TypeRef<'f>> {
    match Format::small(of) {
        Some(_) => with_element(builder, of, "i8"),
        None => Ok(of),
    }
}

fn with_element<'f>(builder: &Builder<'f>, of: TypeRef<'f>, element: &str) -> Result<TypeRef<'f>> {
    let old = of.element_type().to_string();
    builder.parse_type(&of.to_string().replacen(&old, element, 1))
}

fn retype_attributes<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let contents = match op.name() {
        "arith.constant" => "value",
        "memref.global" => {
            let of = op.attribute("type").and_then(Attribute::as_type);
            let of = of.map(|of| stored(builder, of)).transpose()?;
            builder.set_attribute(op, "type", of.map(|of| builder.type_attribute(of)))?;
            "initial_value"
        }
        "func.func" => {
            let (arguments, results) = function_type(op);
            mark_unsigned(builder, op, "arg_attrs", &arguments)?;
            return mark_unsigned(builder, op, "res_attrs", &results);
        }
        _ => return Ok(()),
    };
    let Some(value) = op.attribute(contents) else {
        return Ok(());
    };
    let of = (value.tensor_type()).or(op.results().next().map(Value::type_ref));
    match of.filter(|&of| Format::small(of).is_some()) {
        Some(of) => builder.set_attribute(op, contents, codes(builder, op, value, of)?),
        None => Ok(()),
    }
}

/// The constant `value` of `op`, whose type is `of`, as bytes.
fn codes<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    value: Attribute<'f>,
    of: TypeRef<'f>,
) -> Result<Attribute<'f>> {
    let new = stored(builder, of)?;
    // Only a dense attribute shows its bytes.
    let code = |number: &str| -> Result<String> {
        let dense = format!("dense<{number}> : tensor<{}>", of.element_type());
        let bytes = builder.parse_attribute(&dense)?.as_bytes();
        Ok(bytes.map_or(0, |bytes| bytes[0]).to_string())
    };
    if !value.is_dense() {
        let text = value.to_string();
        let (text, _) = text.split_once(" : ").unwrap_or_default();
        if of == of.element_type() {
            return builder.parse_attribute(&format!("{} : i8", code(text)?));
        }
        if !text.starts_with("sparse<") {
            return Err(op.error(ErrorKind::Compilation, "needs dense or sparse contents"));
        }
        // The values come last: a list, one number, or a string of bytes that can stay.
        let start = text.rfind(if text.ends_with("]>") { '[' } else { ' ' });
        let Some(start) = start.filter(|_| !text.ends_with("\">")) else {
            return builder.parse_attribute(&format!("{text} : {new}"));
        };
        let numbers = text[start + 1..].trim_end_matches([']', '>']);
        let codes: Vec<_> = numbers.split(", ").map(code).collect::<Result<_>>()?;
        let (head, tail) = (&text[..=start], &text[start + 1 + numbers.len()..]);
        return builder.parse_attribute(&format!("{head}{}{tail} : {new}", codes.join(", ")));
    }
    let bytes = value.as_bytes().unwrap_or_default();
    let count = (of.shape().into_iter().flatten()).fold(1, usize::saturating_mul);
    if value.is_resource() && bytes.len() != count {
        let found = bytes.len();
        let problem = format_args!("needs {count} bytes for `{value}`, but finds {found}");
        return Err(op.error(ErrorKind::Compilation, problem));
    }
    let as_text = || {
        let digits: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
        builder.parse_attribute(&format!("dense<\"0x{digits}\"> : {new}"))
    };
    builder.bytes_attribute(bytes, new).map_or_else(as_text, Ok)
}

/// Lets callers pass the small floats among `types` as `u8`.
fn mark_unsigned<'f>(
    builder: &Builder<'f>,
    function: Op<'f>,
    list: &str,
    types: &[TypeRef<'f>],
) -> Result<()> {
    if types.iter().all(|&of| Format::small(of).is_none()) {
        return Ok(());
    }
    let (old, unit) = (function.attribute(list), builder.unit_attribute());
    let mark = |(position, &of): (usize, &TypeRef)| {
        let old = old.and_then(|old| old.item(position));
        let mut entries = old.map(Attribute::entries).unwrap_or_default();
        entries.extend(Format::small(of).map(|_| (UNSIGNED, unit)));
        builder.dictionary_attribute(&entries)
    };
    let marks: Vec<_> = types.iter().enumerate().map(mark).collect();
    builder.set_attribute(function, list, builder.list_attribute(&marks))
}
