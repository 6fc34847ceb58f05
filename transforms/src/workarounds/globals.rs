//! Makes memrefs of the tensor globals of `ml_program`, such as a model's random seed.
//!
//! `cse` merges their loads across a store. Bufferization takes what is loaded for the global itself,
//! and what is stored for unread.

use crate::stock::ops::{all_ops, tensor_copy};
use crate::stock::shapes::{buffer_type, read_only_buffer, read_only_tensor};
use opsmith_builder::ir::TypeRef;
use opsmith_builder::{Builder, Op, Result, Value};

pub fn lower_globals(module: &Builder) -> Result<()> {
    for op in all_ops(module)? {
        let is_static = |of: &TypeRef| of.is_tensor() && of.sizes().is_some();
        let of = match op.name() {
            "ml_program.global" => op.attribute("type").and_then(|of| of.as_type()),
            "ml_program.global_load" | "ml_program.global_load_const" => {
                Some(op.result()?.type_ref())
            }
            "ml_program.global_store" => op.operand(0).map(Value::type_ref),
            _ => None,
        };
        if let Some(of) = of.filter(is_static) {
            lower(&module.at(op), op, of)?;
        }
    }
    Ok(())
}

fn lower<'f>(builder: &Builder<'f>, op: Op<'f>, of: TypeRef<'f>) -> Result<()> {
    let (memref, unit) = (buffer_type(builder, of)?, builder.unit_attribute());
    let Some(name) = op.attribute("global") else {
        let global = builder.op("memref.global").build()?;
        for name in ["sym_name", "sym_visibility"] {
            builder.set_attribute(global, name, op.attribute(name))?;
        }
        builder.set_attribute(global, "type", builder.type_attribute(memref))?;
        if op.attribute("is_mutable").is_none() {
            builder.set_attribute(global, "constant", unit)?;
        }
        let value = op.attribute("value");
        let contents = value.filter(|value| value.tensor_type().is_some());
        builder.set_attribute(global, "initial_value", contents)?;
        return builder.erase(op);
    };
    let global = builder.op("memref.get_global").attribute("name", name);
    let global = global.value(memref)?;
    let Some(stored) = op.operand(0) else {
        let mut tensor = read_only_tensor(builder, global, of)?;
        if op.name() != "ml_program.global_load_const" {
            tensor = tensor_copy(builder, tensor)?;
        }
        return builder.replace(op, &[tensor]);
    };
    let operands = [read_only_buffer(builder, stored)?, global];
    builder.op("memref.copy").operands(&operands).build()?;
    builder.erase(op)
}
