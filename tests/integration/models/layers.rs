//! Each op of `nn`, at each float type.

use super::{Record, context};
use crate::support::both_paths;
use opsmith::dialects::nn;
use opsmith::ndarray::{Array2, array};
use opsmith::prelude::*;
use std::collections::BTreeSet;

pub fn tensor_of(shape: &[usize], element: &str) -> String {
    let sizes: Vec<_> = shape.iter().map(|size| format!("{size}x")).collect();
    format!("tensor<{}{element}>", sizes.concat())
}

/// Gives the name `to` to `value` as other elements.
fn convert(to: &str, value: &str, shape: &[usize], [from, element]: [&str; 2]) -> String {
    let (source, target) = (tensor_of(shape, from), tensor_of(shape, element));
    let cast = |op| format!("{to} = arith.{op} {value} : {source} to {target}\n");
    match [from, element] {
        [_, "i1"] => format!(
            "%zero = arith.constant dense<0.0> : {source}\n{to} = arith.cmpf ogt, {value}, %zero : {source}\n"
        ),
        [_, "i64"] => format!(
            "%size = math.absf {value} : {source}\n{to} = arith.fptosi %size : {source} to {target}\n"
        ),
        ["i64", _] => cast("sitofp"),
        ["f32", "f32"] => cast("bitcast"),
        [_, "f64"] | ["f16" | "bf16", _] => cast("extf"),
        _ => cast("truncf"),
    }
}

/// A function on `f32` that runs the op of `record` on `element`.
fn function(name: &str, record: &Record, element: &str) -> String {
    let (op, shapes) = (record.text("op").unwrap(), record.input_shapes());
    let [mut parameters, mut body, mut operands, mut types] = [const { Vec::new() }; 4];
    for (position, shape) in shapes.iter().enumerate() {
        let element = record
            .text("last")
            .filter(|_| position == shapes.len() - 1)
            .unwrap_or(element);
        parameters.push(format!("%in{position}: {}", tensor_of(shape, "f32")));
        operands.push(format!("%x{position}"));
        types.push(tensor_of(shape, element));
        body.push(convert(
            &operands[position],
            &format!("%in{position}"),
            shape,
            ["f32", element],
        ));
    }
    let (shape, element) = (record.shape(), if op == "argmax" { "i64" } else { element });
    let [parameters, operands, types] = [parameters, operands, types].map(|list| list.join(", "));
    format!(
        "func.func @{name}({parameters}) -> {result} {{\n{}\
         %y = \"nn.{op}\"({operands}) <{{{}}}> : ({types}) -> {}\n{}return %out : {result}\n}}\n",
        body.concat(),
        record.text("attributes").unwrap(),
        tensor_of(&shape, element),
        convert("%out", "%y", &shape, [element, "f32"]),
        result = tensor_of(&shape, "f32"),
    )
}

/// A half type may be off by one rounding, which it meets only if it accumulates in `f32`.
#[test]
fn each_op_gives_pytorchs_values_at_each_type() {
    let (context, records) = (context(), Record::all("ops.json"));
    for (element, tolerance) in [
        ("f64", 2e-7),
        ("f32", 2e-6),
        ("f16", f16::EPSILON.to_f32() / 2.0),
        ("bf16", bf16::EPSILON.to_f32() / 2.0),
    ] {
        let text: String = (0..)
            .zip(&records)
            .map(|(case, record)| function(&format!("case{case}"), record, element))
            .collect();
        for program in both_paths(&Module::parse(&context, &text).unwrap()) {
            for (case, record) in records.iter().enumerate() {
                let label = format!("case {case}, {:?} on {element}", record.text("op"));
                record.check(&program, &format!("case{case}"), tolerance, &label);
            }
        }
    }
    let tested: BTreeSet<_> = records
        .iter()
        .map(|record| format!("nn.{}", record.text("op").unwrap()))
        .collect();
    assert_eq!(
        tested,
        nn::dialect()
            .ops
            .iter()
            .map(|op| op.name.to_owned())
            .collect()
    );
}

#[test]
fn an_id_out_of_range_is_an_error() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [tensor::<f32>([2, 1]), tensor::<i64>([1])];
    module.func("main", inputs, |f, [table, ids]| {
        Ok([f.emit(nn::embedding(table, ids))?])
    })?;
    for program in both_paths(&module) {
        let look_up =
            |id: i64| program.call::<Array2<f32>>("main", (&array![[3f32], [4.]], &array![id]));
        assert_eq!(look_up(1)?, array![[4.]]);
        for id in [2, -1, i64::MAX] {
            assert!(look_up(id).unwrap_err().message().contains("range"), "{id}");
        }
    }
    Ok(())
}
