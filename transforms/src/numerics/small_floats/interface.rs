//! An interface in `f32`, for callers that have no type for small floats.

use super::{generalize_all, with_element};
use crate::aliasing::aliases::Aliases;
use crate::arithmetic::format::Format;
use crate::numerics::sums::convert_into;
use crate::stock::ops::all_ops;
use crate::stock::ops::function_type;
use crate::workarounds::lower_affine;
use opsmith_builder::ir::{Block, TypeRef};
use opsmith_builder::{Builder, Module, Op, Result, Size, Value};

/// Makes each public function take and return `f32` in place of small floats, but for strided memrefs.
///
/// # Errors
///
/// If such a type has no form in `f32`.
pub fn pass_small_floats_as_f32(module: &mut Module) -> Result<()> {
    let takes_memref = |op: Op| {
        let mut arguments = function_type(op).0.into_iter();
        op.is_public_function() && arguments.any(|of| of.is_memref() && is_converted(of))
    };
    if module.read(|body| body.ops().any(takes_memref)) {
        // A named or an affine op would count as writing what it only reads.
        module.edit(generalize_all)?;
        lower_affine(module)?;
    }
    module.edit(|builder| {
        let is_wanted = |op: &Op| {
            let (arguments, results) = function_type(*op);
            op.is_public_function() && arguments.into_iter().chain(results).any(is_converted)
        };
        let functions: Vec<_> = builder.block()?.ops().filter(is_wanted).collect();
        (functions.into_iter()).try_for_each(|function| wrap(&builder.at(function), function))
    })
}

fn is_converted(of: TypeRef) -> bool {
    Format::small(of).is_some()
        && (of.is_tensor() || of == of.element_type() || of.is_row_major() && !of.is_annotated())
}

/// Gives the name of `function` to a new one that converts and calls it.
fn wrap<'f>(builder: &Builder<'f>, function: Op<'f>) -> Result<()> {
    let name = function.symbol().unwrap_or_default().into_owned();
    let inner = format!("opsmith_small_{name}");
    let (old, new) = (
        builder.symbol_attribute(&name),
        builder.symbol_attribute(&inner),
    );
    for op in all_ops(builder)? {
        for (name, _) in op.attributes().iter().filter(|(_, value)| *value == old) {
            builder.set_attribute(op, name, new)?;
        }
    }
    builder.set_attribute(function, "sym_name", builder.string_attribute(&inner))?;
    builder.set_attribute(
        function,
        "sym_visibility",
        builder.string_attribute("private"),
    )?;

    let (arguments, results) = function_type(function);
    let widened = |types: &[TypeRef<'f>]| -> Result<Vec<_>> {
        let wide = |&of: &TypeRef<'f>| match is_converted(of) {
            true => with_element(builder, of, "f32"),
            false => Ok(of),
        };
        types.iter().map(wide).collect()
    };
    let wide_results = widened(&results)?;
    let (outer, block) = builder.define_function(&name, &widened(&arguments)?, &wide_results)?;
    for list in ["arg_attrs", "res_attrs"] {
        builder.set_attribute(outer, list, function.attribute(list))?;
    }
    let inside = builder.at_end(block);
    let convert_all = |name, values: &[Value<'f>], types: &[TypeRef<'f>]| -> Result<Vec<_>> {
        let pairs = values.iter().zip(types);
        pairs
            .map(|(&value, &of)| convert(&inside, name, value, of))
            .collect()
    };
    let given = Vec::from_iter(block.arguments());
    let narrow = convert_all("arith.truncf", &given, &arguments)?;
    let call = inside.call(&inner, &narrow, &results)?;
    let aliases = Aliases::new(builder.block()?);
    for own in function.body(0).into_iter().flat_map(Block::arguments) {
        let (copy, original) = (narrow[own.position()], given[own.position()]);
        if copy != original && aliases.may_write(own) {
            convert_into(&inside, copy, original)?;
        }
    }
    let wide = convert_all("arith.extf", &Vec::from_iter(call.results()), &wide_results)?;
    inside.op("func.return").operands(&wide).build().map(drop)
}

/// `value` as the type `of`, by the conversion `name`. A memref is copied.
fn convert<'f>(
    builder: &Builder<'f>,
    name: &str,
    value: Value<'f>,
    of: TypeRef<'f>,
) -> Result<Value<'f>> {
    if value.type_ref() == of {
        return Ok(value);
    }
    if !of.is_memref() {
        return builder.op(name).operands(&[value]).value(of);
    }
    let sizes = Size::dynamic(&builder.dimensions(value)?);
    let copy = builder
        .op("memref.alloc")
        .operands(&sizes)
        .segments(&[sizes.len(), 0])
        .value(of)?;
    convert_into(builder, value, copy).map(|_| copy)
}
