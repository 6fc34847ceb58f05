//! An interface in `f32`, for callers that have no type for small floats.

use crate::aliasing::aliases::Aliases;
use crate::arithmetic::format::Format;
use crate::numerics::sums::convert_into;
use crate::stock::ops::{all_ops, cast, function_type};
use crate::stock::structured::generalize_named_ops;
use crate::workarounds::lower_affine;
use opsmith_builder::ir::{Block, TypeRef};
use opsmith_builder::model::{Element, ScalarOp};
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
        module.edit(generalize_named_ops)?;
        lower_affine(module)?;
    }
    module.edit(|builder| {
        let is_wanted = |op: &Op| {
            let (arguments, results) = function_type(*op);
            op.is_public_function() && arguments.into_iter().chain(results).any(is_converted)
        };
        for function in Vec::from_iter(builder.block()?.ops().filter(is_wanted)) {
            wrap(&builder.at(function), function)?;
        }
        Ok(())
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
    let [old, new] = [&name, &inner].map(|name| builder.symbol_attribute(name));
    for op in all_ops(builder)? {
        for (name, _) in op.attributes().iter().filter(|(_, value)| *value == old) {
            builder.set_attribute(op, name, new)?;
        }
    }
    builder.set_attribute(function, "sym_name", builder.string_attribute(&inner))?;
    let private = builder.string_attribute("private");
    builder.set_attribute(function, "sym_visibility", private)?;

    let (arguments, results) = function_type(function);
    let widened = |types: &[TypeRef<'f>]| -> Result<Vec<_>> {
        let mut types = types.to_vec();
        for of in types.iter_mut().filter(|of| is_converted(**of)) {
            *of = builder.with_element_type(*of, builder.element_type(Element::F32))?;
        }
        Ok(types)
    };
    let wide_results = widened(&results)?;
    let (outer, block) = builder.define_function(&name, &widened(&arguments)?, &wide_results)?;
    for list in ["arg_attrs", "res_attrs"] {
        builder.set_attribute(outer, list, function.attribute(list))?;
    }
    let inside = builder.at_end(block);
    let convert_all = |name, values: &[Value<'f>], types: &[TypeRef<'f>]| -> Result<Vec<_>> {
        let convert = |(&value, &of)| convert(&inside, name, value, of);
        values.iter().zip(types).map(convert).collect()
    };
    let given = Vec::from_iter(block.arguments());
    let narrow = convert_all(ScalarOp::TruncF, &given, &arguments)?;
    let call = inside.call(&inner, &narrow, &results)?;
    let aliases = Aliases::new(builder.block()?);
    for own in function.body(0).into_iter().flat_map(Block::arguments) {
        let (copy, original) = (narrow[own.position()], given[own.position()]);
        if copy != original && aliases.may_write(own) {
            convert_into(&inside, copy, original)?;
        }
    }
    let wide = convert_all(
        ScalarOp::ExtF,
        &Vec::from_iter(call.results()),
        &wide_results,
    )?;
    inside.op("func.return").operands(&wide).build()?;
    Ok(())
}

/// `value` as the type `of`, by the conversion `name`. A memref is copied.
fn convert<'f>(
    builder: &Builder<'f>,
    name: ScalarOp,
    value: Value<'f>,
    of: TypeRef<'f>,
) -> Result<Value<'f>> {
    if !of.is_memref() || value.type_ref() == of {
        return cast(builder, name, value, of);
    }
    let sizes = Size::dynamic(&builder.dimensions(value)?);
    let alloc = builder.op("memref.alloc").operands(&sizes);
    let copy = alloc.segments(&[sizes.len(), 0]).value(of)?;
    convert_into(builder, value, copy)?;
    Ok(copy)
}
