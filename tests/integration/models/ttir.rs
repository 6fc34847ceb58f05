//! The lowering of TTIR.

use super::layers::tensor_of;
use super::{Record, context};
use crate::support::{both_paths, corpus, count, count_prefixed};
use opsmith::dialect::lower_to_linalg;
use opsmith::dialects::ttir;
use opsmith::ndarray::{Array1, array};
use opsmith::prelude::*;
use std::fs;

fn typecast(to: &str, value: &str, shape: &[usize], elements: [&str; 2]) -> String {
    let [source, target] = elements.map(|element| tensor_of(shape, element));
    format!("{to} = \"ttir.typecast\"({value}) : ({source}) -> {target}\n")
}

/// Derives `%xN` from `%inN` as the script does.
fn operand(position: usize, shape: &[usize], element: &str) -> String {
    let (of, source) = (tensor_of(shape, "f32"), format!("%in{position}"));
    let (factor, function) = match element {
        "i1" => (0, "arith.maximumf"),
        _ if element.contains('i') => (4, "arith.mulf"),
        _ => (1, "arith.mulf"),
    };
    let mut scaled = format!("%scaled{position}");
    let mut text = format!(
        "%c{position} = arith.constant dense<{factor}.0> : {of}
        {scaled} = {function} {source}, %c{position} : {of}\n"
    );
    if element.starts_with('u') {
        text += &format!("%size{position} = math.absf {scaled} : {of}\n");
        scaled = format!("%size{position}");
    }
    text + &typecast(&format!("%x{position}"), &scaled, shape, ["f32", element])
}

/// A function on `f32` that runs the op of `record`.
fn function(case: usize, record: &Record) -> String {
    let [op, attributes, elements, result] =
        ["op", "attributes", "elements", "result"].map(|field| record.text(field).unwrap());
    let [mut parameters, mut body, mut operands, mut types] = [const { Vec::new() }; 4];
    let inputs = record.input_shapes().into_iter().zip(elements.split(' '));
    for (position, (shape, element)) in inputs.enumerate() {
        parameters.push(format!("%in{position}: {}", tensor_of(&shape, "f32")));
        body.push(operand(position, &shape, element));
        operands.push(format!("%x{position}"));
        types.push(tensor_of(&shape, element));
    }
    let [parameters, operands, types] = [parameters, operands, types].map(|list| list.join(", "));
    let (shape, of) = (record.shape(), tensor_of(&record.shape(), "f32"));
    let results = Vec::from_iter(record.text("results").unwrap_or(result).split_whitespace());
    let (names, found) = match (results.len(), &record.0["output"]) {
        (0, _) => ("", "%x0".into()),
        (1, _) => ("%y =", "%y".into()),
        (_, output) => ("%y:2 =", format!("%y#{output}")),
    };
    let results = Vec::from_iter(results.iter().map(|element| tensor_of(&shape, element)));
    format!(
        "func.func @case{case}({parameters}) -> {of} {{\n{}\
         {names} \"ttir.{op}\"({operands}) <{{{attributes}}}> : ({types}) -> ({})\n{}\
         %zero = arith.subf %float, %float : {of}
         %finite = arith.addf %float, %zero : {of}
         return %finite : {of}\n}}\n",
        body.concat(),
        results.join(", "),
        typecast("%float", &found, &shape, [result, "f32"]),
    )
}

#[test]
fn each_op_gives_pytorchs_values() {
    let (context, records) = (context(), Record::all("ttir.json"));
    let cases = || records.iter().enumerate();
    let text: String = cases().map(|(case, each)| function(case, each)).collect();
    for program in both_paths(&Module::parse(&context, &text).unwrap()) {
        for (case, record) in cases() {
            let tolerance = match record.text("result").unwrap() {
                "f32" | "f64" => 2e-6,
                _ => 0.0,
            };
            record.check(
                &program,
                &format!("case{case}"),
                tolerance,
                &record.0.to_string(),
            );
        }
    }
    // `empty` has no values to compare.
    for op in ttir::dialect()
        .ops
        .iter()
        .filter(|op| op.name != "ttir.empty")
    {
        let lowers = op.lower.is_some() || op.classes.iter().any(|class| class.lower.is_some());
        let is_tested = records
            .iter()
            .any(|record| record.text("op") == op.name.strip_prefix("ttir."));
        assert_eq!(lowers, is_tested, "{}", op.name);
    }
}

#[test]
fn each_op_refuses_an_attribute_that_it_does_not_know() {
    let context = context();
    for mut record in Record::all("ttir.json") {
        let known = record.text("attributes").unwrap();
        let comma = if known.is_empty() { "" } else { ", " };
        record.0["attributes"] = format!("my.note = 1, novel = 1{comma}{known}").into();
        let mut module = Module::parse(&context, &function(0, &record)).unwrap();
        match lower_to_linalg(&mut module) {
            Ok(()) => assert!(record.shape().contains(&0), "{}", record.0),
            Err(error) => assert!(error.message().contains("attribute `novel`"), "{error}"),
        }
    }
}

#[test]
fn a_wrapped_module_runs_on_integers_with_a_sign() -> Result<()> {
    let context = context();
    let source = r#"!u = tensor<2xui8>
    ttcore.device_module { builtin.module {
      func.func private @halve(%x: !u) -> !u {
        %two = "ttir.full"() <{shape = array<i32: 2>, fill_value = 2 : i32}> : () -> !u
        %y = "ttir.div"(%x, %two) : (!u, !u) -> !u
        return %y : !u
      }
      func.func @main(%x: !u {ttcore.argument_type = #ttcore.argument_type<input>}) -> !u {
        %y = call @halve(%x) : (!u) -> !u
        return %y : !u
      }
      func.func @same(%x: tensor<1xsi32>) -> tensor<1xsi32> { return %x : tensor<1xsi32> }
    } }"#;
    for program in both_paths(&Module::parse(&context, source)?) {
        let halves: Array1<u8> = program.call("main", &array![250u8, 7])?;
        assert_eq!(halves, array![125, 3]);
        assert_eq!(
            program.call::<Array1<i32>>("same", &array![-1])?,
            array![-1]
        );
        assert!(program.call::<Array1<u8>>("main", &array![1i8, 2]).is_err());
    }
    Ok(())
}

#[test]
fn an_op_with_no_lowering_keeps_its_signs() -> Result<()> {
    let context = context();
    let source = r#"!u = tensor<2xui32>
    func.func @main(%x: !u) -> !u {
      %y = "ttir.novel"(%x) : (!u) -> !u
      %z = "ttir.add"(%y, %y) : (!u, !u) -> !u
      return %z : !u
    }"#;
    let mut module = Module::parse(&context, source)?;
    lower_to_linalg(&mut module)?;
    let text = module.to_string();
    assert!(
        text.contains("(tensor<2xui32>) -> tensor<2xui32>"),
        "{text}"
    );
    assert_eq!(count(&module, "ttir.add"), 0);
    Ok(())
}

#[test]
fn what_cannot_be_lowered_is_named_at_its_place() {
    let context = context();
    for (op, attributes, of, fault) in [
        (
            "neg",
            "",
            "tensor<2xf8E5M2>",
            "at the type `tensor<2xf8E5M2>`",
        ),
        ("neg", "", "tensor<2xf32, 7>", "no encoding"),
        (
            "max_pool2d",
            "kernel = 2, stride = 1, dilation = 1, padding = 0, ceil_mode = true",
            "tensor<1x3x3x1xf32>",
            "does not give [1, 3, 3, 1]",
        ),
        ("bitwise_not", "", "tensor<2xf32>", "has no formula"),
        (
            "rearrange",
            r#"pattern = "a -> b""#,
            "tensor<2xf32>",
            "`pattern`",
        ),
        (
            "rearrange",
            r#"pattern = "a -> a""#,
            "tensor<?xf32>",
            "static",
        ),
    ] {
        let source = format!(
            "func.func @f(%x: {of}) -> {of} {{
            %y = \"ttir.{op}\"(%x) <{{{attributes}}}> : ({of}) -> {of}
            return %y : {of} }}"
        );
        let error = lower_to_linalg(&mut Module::parse(&context, &source).unwrap()).unwrap_err();
        assert!(error.message().contains(fault), "{error}");
        assert_eq!(error.place().unwrap().line, 2);
    }
}

#[test]
fn the_models_become_linalg() {
    let Some(models) = corpus("ttir/models") else {
        return;
    };
    for name in [
        "bert_encoder_layer",
        "llama_3_2_1b_prefill_layer",
        "llama_attention",
        "qwen_3_4b_decode_block",
        "mnist",
        "resnet50_xla",
    ] {
        let context = context();
        let source = fs::read_to_string(models.join(format!("{name}/{name}.mlir"))).unwrap();
        let mut module = Module::parse(&context, &source).unwrap();
        lower_to_linalg(&mut module).unwrap();
        let left = ["tt", "tensor.bitcast"].map(|prefix| count_prefixed(&module, prefix));
        assert_eq!(left, [0, 0], "{name}");
    }
}
