//! Floats of 8 bits or fewer. Each becomes a byte, so no later stage knows of them.

mod computation;
mod interface;

use crate::arithmetic::format::Format;
use crate::stock::ops::{all_ops, function_type};
use crate::stock::structured::generalize_named_ops;
use computation::Computation;
use opsmith_builder::ir::{Attribute, Block, TypeRef};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::rewrite::{Conversion, Selector};
use opsmith_builder::{Builder, ErrorKind, Module, Op, Result, UNSIGNED, Value};
use rustc_hash::FxHashSet;

pub use interface::pass_small_floats_as_f32;

pub fn store_as_bytes(module: &mut Module) -> Result<()> {
    if !module.read(has_small_floats) {
        return Ok(());
    }
    module.edit(|builder| {
        // A named op would keep a body that is no longer its own.
        generalize_named_ops(builder)?;
        let ops = all_ops(builder)?;
        let computations: Vec<_> = ops.iter().copied().filter_map(Computation::of).collect();
        for &op in &ops {
            retype_attributes(builder, op)?;
        }
        Conversion::new()
            .types_with(|builder, of| Ok(Format::small(of).and(Some(vec![stored(builder, of)?]))))
            .retyping(Selector::ALL)
            .apply_here(builder)?;
        for computation in computations {
            computation.expand(builder)?;
        }
        Ok(())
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

fn stored<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<TypeRef<'f>> {
    match Format::small(of) {
        Some(_) => builder.with_element_type(of, builder.element_type(Element::I8)),
        None => Ok(of),
    }
}

fn retype_attributes<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let contents = match op.name() {
        _ if op.scalar() == Some(ScalarOp::Constant) => "value",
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
    let Some(of) = of.filter(|&of| Format::small(of).is_some()) else {
        return Ok(());
    };
    let count = (of.shape().into_iter().flatten()).fold(1, usize::saturating_mul);
    let found = value.as_bytes().unwrap_or_default().len();
    if value.is_resource() && found != count {
        let problem = format_args!("needs {count} bytes for `{value}`, but finds {found}");
        return Err(op.error(ErrorKind::Compilation, problem));
    }
    match builder.small_floats_as_bytes(value) {
        Some(codes) => builder.set_attribute(op, contents, codes),
        None => Err(op.error(ErrorKind::Compilation, "needs dense or sparse contents")),
    }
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
        if Format::small(of).is_some() {
            entries.push((UNSIGNED, unit));
        }
        builder.dictionary_attribute(&entries)
    };
    let marks: Vec<_> = types.iter().enumerate().map(mark).collect();
    builder.set_attribute(function, list, builder.list_attribute(&marks))
}
