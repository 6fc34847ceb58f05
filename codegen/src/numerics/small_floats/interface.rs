//! An interface in `f32`, for callers that have no type for small floats.

use crate::numerics::format::Format;
use crate::ops::all_ops;
use crate::signature::function_type;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Element::F32;
use opsmith_builder::{Builder, Module, Op, Result, Value};

/// Makes each public function take and return `f32` in place of scalars and tensors of small floats.
///
/// # Errors
///
/// If such a type has no form in `f32`.
pub fn pass_small_floats_as_f32(module: &mut Module) -> Result<()> {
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
    Format::small(of).is_some() && (of.is_tensor() || of == of.element_type())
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
            true => builder.with_element(of, F32),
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
    let convert = |name, values: Vec<Value<'f>>, types: &[TypeRef<'f>]| -> Result<Vec<_>> {
        let converted = |(value, &of): (Value<'f>, _)| match value.type_ref() == of {
            true => Ok(value),
            false => inside.op(name).operands(&[value]).value(of),
        };
        values.into_iter().zip(types).map(converted).collect()
    };
    let narrow = convert("arith.truncf", block.arguments().collect(), &arguments)?;
    let call = inside.call(&inner, &narrow, &results)?;
    let wide = convert("arith.extf", call.results().collect(), &wide_results)?;
    inside.op("func.return").operands(&wide).build().map(drop)
}
