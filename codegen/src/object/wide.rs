//! An object must divide and convert integers of 65 to 128 bits in functions of its own.
//!
//! LLVM would call a compiler's runtime library, which is no part of libc. Wider ones it does in place.

use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::{all_ops, cast};
use std::collections::BTreeSet;

const DIVISIONS: [&str; 4] = ["sdiv", "udiv", "srem", "urem"];
const CONVERSIONS: [&str; 4] = ["sitofp", "uitofp", "fptosi", "fptoui"];

/// Replaces such ops of the LLVM dialect with calls, and gives the LLVM IR of what they call.
pub fn call_helpers(module: &Builder) -> Result<String> {
    let mut helpers = Helpers {
        module,
        declared: BTreeSet::new(),
    };
    for op in all_ops(module)?.into_iter().filter(|&op| needs_helper(op)) {
        let builder = module.at(op);
        let result = helpers.each_lane(&builder, op)?;
        builder.replace(op, &[result])?;
    }
    if helpers.declared.is_empty() {
        return Ok(String::new());
    }
    let divisions = DIVISIONS.map(|name| {
        include_str!("wide/division.ll")
            .replace("$OP", name)
            .replace("$EXTEND", if is_signed(name) { "sext" } else { "zext" })
    });
    let to_floats =
        [("f32", "float", "bitcast"), ("f64", "double", "fpext")].map(|(name, float, widen)| {
            include_str!("wide/to_float.ll")
                .replace("$NAME", name)
                .replace("$FLOAT", float)
                .replace("$WIDEN", widen)
        });
    Ok(divisions.concat() + &to_floats.concat() + include_str!("wide/from_float.ll"))
}

fn name_of<'f>(op: Op<'f>) -> &'f str {
    op.name().trim_start_matches("llvm.")
}

fn is_signed(name: &str) -> bool {
    matches!(name, "sdiv" | "srem" | "sitofp" | "fptosi")
}

fn needs_helper(op: Op) -> bool {
    let is_wide = |of: TypeRef| matches!(of.integer_bits(), Some(65..=128));
    let values = || op.operands().into_iter().chain(op.results());
    let types = || values().map(|value| value.type_ref().element_type());
    (DIVISIONS.contains(&name_of(op)) || CONVERSIONS.contains(&name_of(op)))
        && types().any(is_wide)
        && types().all(|of| is_wide(of) || of.element().is_some())
}

struct Helpers<'a, 'f> {
    module: &'a Builder<'f>,
    declared: BTreeSet<String>,
}

impl<'f> Helpers<'_, 'f> {
    fn each_lane(&mut self, builder: &Builder<'f>, op: Op<'f>) -> Result<Value<'f>> {
        let (operands, of) = (op.operands(), op.result()?.type_ref());
        let [Some(lanes)] = of.shape()[..] else {
            return self.call(builder, name_of(op), &operands, of);
        };
        let mut vector = builder.op("llvm.mlir.poison").value(of)?;
        let word = builder.element_type(Element::I64);
        for lane in 0..lanes as i128 {
            let lane = builder.number_attribute(Constant::Integer(lane), word)?;
            let lane = (builder.op("llvm.mlir.constant").attribute("value", lane)).value(word)?;
            let extract = |&operand: &Value<'f>| {
                let extract = builder.op("llvm.extractelement").operands(&[operand, lane]);
                extract.value(operand.type_ref().element_type())
            };
            let scalars = operands.iter().map(extract).collect::<Result<Vec<_>>>()?;
            let scalar = self.call(builder, name_of(op), &scalars, of.element_type())?;
            let insert = builder.op("llvm.insertelement");
            vector = insert.operands(&[vector, scalar, lane]).value(of)?;
        }
        Ok(vector)
    }

    /// Computes the op `name` on scalars, for a result of the type `of`.
    fn call(
        &mut self,
        builder: &Builder<'f>,
        name: &str,
        operands: &[Value<'f>],
        of: TypeRef<'f>,
    ) -> Result<Value<'f>> {
        let wide = builder.integer_type(128)?;
        let double = builder.element_type(Element::F64);
        let widen = |&operand: &Value<'f>| match operand.type_ref().element() {
            Some(_) => cast(builder, "llvm.fpext", operand, double),
            None if is_signed(name) => cast(builder, "llvm.sext", operand, wide),
            None => cast(builder, "llvm.zext", operand, wide),
        };
        let operands = operands.iter().map(widen).collect::<Result<Vec<_>>>()?;
        // An `f32` holds each integer that an `f16` does not take to infinity.
        let (result, narrow) = match of.element() {
            Some(float) => (builder.element_type(float.wide()), "llvm.fptrunc"),
            None => (wide, "llvm.trunc"),
        };
        let symbol = format!("wide.{name}.{result}");
        if self.declared.insert(symbol.clone()) {
            let inputs = Vec::from_iter(operands.iter().map(|each| each.type_ref().to_string()));
            let signature = format!("!llvm.func<{result} ({})>", inputs.join(", "));
            let signature = builder.type_attribute(builder.parse_type(&signature)?);
            (self.module.op("llvm.func").regions(1))
                .attribute("sym_name", builder.string_attribute(&symbol))
                .attribute("function_type", signature)
                .build()?;
        }
        let call = (builder.op("llvm.call").operands(&operands))
            .segments(&[operands.len(), 0])
            .attribute("callee", builder.symbol_attribute(&symbol))
            .attribute("op_bundle_sizes", builder.i32_array_attribute(&[]));
        cast(builder, narrow, call.value(result)?, of)
    }
}
