//! What counts as an op, and as a configuration.

use crate::support::{count, ttir_context};
use opsmith::inventory::Inventory;
use opsmith::ndarray::{Array1, ArrayD, array};
use opsmith::prelude::*;
use opsmith::{Argument, Output};

fn context() -> Context {
    let context = ttir_context();
    context.register(opsmith::dialects::nn::dialect()).unwrap();
    context.allow_unregistered_dialects();
    context
}

/// The inventory of `source`. Its `ops.mlir` must parse, and hold just its configurations.
#[track_caller]
fn take<'c>(context: &'c Context, source: &str) -> Inventory<'c> {
    let source = format!("!t = tensor<2xf32>\n{source}");
    let inventory = opsmith::inventory(&Module::parse(context, &source).unwrap()).unwrap();
    Module::parse(&self::context(), &inventory.ops()).unwrap();
    assert_eq!(
        inventory.counts.configurations,
        inventory.configurations.len()
    );
    inventory
}

/// Each function, with its instances.
fn functions(inventory: &Inventory) -> String {
    let each = inventory.configurations.iter();
    let each = each.map(|each| format!("{}*{}", each.function, each.instances));
    each.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_constant_operand_is_part_of_a_configuration() {
    let context = context();
    let inventory = take(
        &context,
        r#"func.func @f(%x: !t, %y: !t) -> !t {
          %three = "ttir.full"() <{shape = array<i32: 2>, fill_value = 3 : i32}> : () -> !t
          %two = "ttir.constant"() <{value = dense<2.0> : !t}> : () -> !t
          %again = "ttir.constant"() <{value = dense<[2.0, 2.0]> : !t}> : () -> !t
          %one = "ttir.ones"() <{shape = array<i32: 2>}> : () -> !t
          %0 = "ttir.pow"(%x, %y) : (!t, !t) -> !t loc("first")
          %1 = "ttir.pow"(%one, %one) : (!t, !t) -> !t loc("second")
          %2 = "ttir.pow"(%two, %two) : (!t, !t) -> !t
          %3 = "ttir.pow"(%two, %again) : (!t, !t) -> !t
          func.return %three : !t
        }"#,
    );
    let expected = r#"module {
  func.func @full_0() -> !t {
    %0 = "ttir.full"() <{fill_value = 3 : i32, shape = array<i32: 2>}> : () -> !t
    return %0 : !t
  }

  func.func @ones_0() -> !t {
    %0 = "ttir.ones"() <{shape = array<i32: 2>}> : () -> !t
    return %0 : !t
  }

  func.func @pow_0() -> !t {
    %c0 = "ttir.constant"() <{value = dense<2.000000e+00> : !t}> : () -> !t
    %c1 = "ttir.constant"() <{value = dense<2.000000e+00> : !t}> : () -> !t
    %0 = "ttir.pow"(%c0, %c1) : (!t, !t) -> !t
    return %0 : !t
  }

  func.func @pow_1(%arg0: !t, %arg1: !t) -> !t {
    %0 = "ttir.pow"(%arg0, %arg1) : (!t, !t) -> !t
    return %0 : !t
  }
}
"#;
    assert_eq!(inventory.ops(), expected.replace("!t", "tensor<2xf32>"));
    assert_eq!(
        inventory.counts.report("f.mlir"),
        "Source: f.mlir
Total ttir op instances: 8
Distinct mnemonics: 4
Distinct op configurations (normalized SSA + provenance): 4

Per-mnemonic counts (descending):
  pow                                           4  (50.00%)
  constant                                      2  (25.00%)
  full                                          1  (12.50%)
  ones                                          1  (12.50%)
"
    );
}

#[test]
fn spelling_does_not_matter_but_every_attribute_does() {
    let context = context();
    let inventory = take(
        &context,
        r#"func.func @f(%x: !t) {
          // %no = "ttir.exp"(%x) : (!t) -> !t
          %0 = "ttir.softmax"(%x) <{numericStable = false, dimension = 0 : si32}> : (!t) -> !t
          %1 = "ttir.softmax"(%x)
              {dimension=0:si32} : (tensor<2xf32>) -> !t
          %2 = "ttir.softmax"(%x) <{dimension = 0 : si32}> {extra} : (!t) -> !t
          %3 = "ttir.rearrange"(%x) <{pattern = "a -> a"}> : (!t) -> !t %4 = ttir.empty() : !t
          %5 = "ttir.rearrange"(%x) <{pattern = "a -> (a)"}> : (!t) -> !t
          "ttir.novel"(%x) <{k = 1, j = 2}> : (!t) -> ()
          "ttir.novel"(%x) {j = 2, k = 1} : (!t) -> ()
          "ttir.novel"(%x) <{k = 2, j = 2}> : (!t) -> ()
          return
        }
        func.func @g(%x: !t) {
          %4 = "ttir.constant"() <{value = dense<1.0> : !t}> : () -> !t
          return
        }"#,
    );
    assert_eq!(
        functions(&inventory),
        "empty_0*1 novel_0*2 novel_1*1 rearrange_0*1 rearrange_1*1 softmax_0*2 softmax_1*1"
    );
    assert!(inventory.ops().contains("{extra}"));
    assert!(inventory.ops().contains("<{j = 2 : i64, k = 2 : i64}>"));
}

#[test]
fn no_op_gives_an_empty_module() {
    let context = context();
    let inventory = take(&context, "module @named { func.func private @f() }");
    assert_eq!(inventory.ops(), "module {\n\n}\n");
    assert_eq!(inventory.counts.report_name(), "ttir-op-report.txt");
}

#[test]
fn weights_are_carried_along() -> Result<()> {
    let context = context();
    let inventory = take(
        &context,
        r#"#weight = dense_resource<weight> : tensor<2xf32>
        func.func @f(%x: !t) -> !t {
          %w = "ttir.constant"() <{value = #weight}> : () -> !t
          %y = "ttir.add"(%x, %w) : (!t, !t) -> !t
          return %y : !t
        }
        {-# dialect_resources: { builtin: { weight: "0x040000000000803F00000040" } } #-}"#,
    );
    let fresh = self::context();
    let program = Program::compile(&Module::parse(&fresh, &inventory.ops())?, &Target::host())?;
    let sum: Array1<f32> = program.call("add_0", &array![10f32, 20.])?;
    assert_eq!(sum, array![11., 22.]);
    Ok(())
}

fn generic(maps: [&str; 2], body: &str) -> String {
    let [input, output] = maps.map(|map| format!("affine_map<(i, j) -> ({map})>"));
    format!(
        r#"linalg.generic {{indexing_maps = [{input}, {output}], iterator_types = ["parallel", "parallel"]}}
        ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) {{
        ^bb0(%in: f32, %out: f32):
          %y = {body} : f32
          linalg.yield %y : f32
        }} -> tensor<2x2xf32>"#
    )
}

#[test]
fn a_generic_is_told_by_its_maps_its_body_and_what_that_captures() -> Result<()> {
    let (same, turned) = (["i, j", "i, j"], ["j, i", "i, j"]);
    let ops = [
        generic(same, "arith.subf %in, %s"),
        generic(same, "arith.subf %in, %t"),
        generic(same, "arith.subf %s, %in"),
        generic(turned, "arith.subf %in, %s"),
        generic(same, "arith.mulf %in, %s"),
        generic(same, "arith.mulf %in, %two"),
        generic(same, "arith.mulf %in, %also_two"),
        generic(same, "arith.mulf %in, %three"),
    ];
    let context = context();
    let inventory = take(
        &context,
        &format!(
            "func.func @f(%x: tensor<2x2xf32>, %s: f32, %t: f32) {{
              %two = arith.constant 2.0 : f32
              %also_two = arith.constant 2.0 : f32
              %three = arith.constant 3.0 : f32
              {}
              return
            }}",
            ops.join("\n")
        ),
    );
    assert_eq!(inventory.counts.report_name(), "op-report.txt");
    let rows = [("linalg.generic", 8), ("arith.constant", 3)];
    assert_eq!(inventory.counts.descending(), rows);
    let instances = inventory.configurations.iter().map(|each| each.instances);
    assert_eq!(Vec::from_iter(instances), [2, 1, 1, 2, 1, 1]);
    let (program, x) = (
        Program::compile(&inventory.module, &Target::host())?,
        array![[1f32, 2.], [3., 4.]],
    );
    let tripled: ArrayD<f32> = program.call("linalg_generic_4", (&x, &x))?;
    assert_eq!(tripled, (&x * 3.0).into_dyn());
    Ok(())
}

#[test]
fn each_function_of_an_exported_model_runs() -> Result<()> {
    let context = context();
    let inventory = take(&context, include_str!("../pytorch/plain_attention.mlir"));
    let program = Program::compile(&Module::parse(&context, &inventory.ops())?, &Target::host())?;
    assert_eq!(program.signatures().count(), inventory.configurations.len());
    for (signature, configuration) in program.signatures().zip(&inventory.configurations) {
        let shape = |parameter: &opsmith::Parameter| {
            Vec::from_iter(parameter.r#type.shape.iter().flatten().copied())
        };
        let arrays: Vec<_> = (signature.arguments.iter().map(shape))
            .map(|shape| {
                (
                    ArrayD::<f32>::ones(&*shape),
                    ArrayD::<i64>::zeros(&*shape),
                    ArrayD::<bool>::default(shape),
                )
            })
            .collect();
        let arguments = signature
            .arguments
            .iter()
            .zip(&arrays)
            .map(
                |(parameter, arrays)| match parameter.r#type.element.name() {
                    "f32" => Argument::from(&arrays.0),
                    "i64" => Argument::from(&arrays.1),
                    _ => Argument::from(&arrays.2),
                },
            );
        let results: Vec<Output> = program.call(&signature.name, Vec::from_iter(arguments))?;
        assert_eq!(results.len(), configuration.results.len());
    }
    Ok(())
}

#[test]
fn loops_are_looked_into_and_symbols_come_along() -> Result<()> {
    let part = |number: u32| {
        format!(
            "module {{
              memref.global constant @memref_get_global_0 : memref<1xi32> = dense<{number}>
              func.func @inner(%x: f32) -> f32 {{ return %x : f32 }}
              func.func @outer(%x: f32) -> f32 {{
                %y = call @inner(%x) : (f32) -> f32
                return %y : f32
              }}
              func.func @f(%x: tensor<2x2xf32>, %n: index) {{
                scf.for %i = %n to %n step %n {{
                  %g = memref.get_global @memref_get_global_0 : memref<1xi32>
                  {}
                }}
                return
              }}
            }}",
            generic(["i, j", "i, j"], "func.call @outer(%in) : (f32) -> f32 //")
        )
    };
    let context = context();
    let inventory = take(&context, &(part(5) + &part(7)));
    let rows = ["scf.for", "memref.get_global", "linalg.generic"].map(|name| (name, 2));
    assert_eq!(inventory.counts.descending(), rows);
    let program = Program::compile(&inventory.module, &Target::host())?;
    assert_eq!(program.signatures().count(), 4);
    for (name, number) in [("memref_get_global_0", 5), ("memref_get_global_1", 7)] {
        assert_eq!(program.call::<Array1<i32>>(name, ())?, array![number]);
    }
    Ok(())
}

#[test]
fn an_unknown_dialect_has_constants_formulas_and_control_flow() {
    let context = context();
    let inventory = take(
        &context,
        r#"func.func @f(%x: !t, %zero: tensor<f32>) {
          %c = "hlo.constant"() <{value = 1}> : () -> !t
          %0 = "hlo.while"(%x) ({
            %1 = "hlo.add"(%x, %c) : (!t, !t) -> !t
            %2 = "hlo.reduce"(%1) ({
              %3 = "hlo.add"(%zero, %zero) : (tensor<f32>, tensor<f32>) -> tensor<f32>
              "hlo.return"(%3) : (tensor<f32>) -> ()
            }) : (!t) -> tensor<f32>
            "hlo.return"(%1) : (!t) -> ()
          }) : (!t) -> !t
          return
        }"#,
    );
    assert_eq!(inventory.counts.instances(), 4);
    assert_eq!(functions(&inventory), "hlo_add_0*1 hlo_reduce_0*1");
    assert_eq!(count(&inventory.module, "hlo.constant"), 1);
}

#[test]
fn an_op_that_needs_its_parent_is_left_out_with_the_reason() {
    let context = context();
    let inventory = take(
        &context,
        r#"emitc.class @c {
          emitc.field @x : i32
          emitc.func @f() {
            %0 = emitc.get_field @x : i32
            %1 = emitc.add %0, %0 : (i32, i32) -> i32
            return
          }
        }"#,
    );
    assert_eq!(functions(&inventory), "emitc_add_0*1 emitc_get_field_0*1");
    assert!(
        inventory
            .ops()
            .starts_with("// `emitc_get_field_0` is left out: ")
    );
    assert_eq!(count(&inventory.module, "func.func"), 1);
}

#[test]
fn costs_follow_from_formulas() {
    let (a, b, c) = ("tensor<3x5xbf16>", "tensor<5x7xbf16>", "tensor<3x7xbf16>");
    let parameters = format!(
        "%a: {a}, %b: {b}, %c: {c}, %x: tensor<2x2xf32>, %u: tensor<4xui8>, %d: tensor<?xf32>"
    );
    let image = "tensor<1x3x3x4xf32>";
    let (product, touched) = (Some(2 * 3 * 5 * 7), 2 * (15 + 35 + 21));
    for (op, operations, bytes) in [
        (
            format!(r#""ttir.matmul"(%a, %b) : ({a}, {b}) -> {c}"#),
            product,
            Some(touched),
        ),
        (
            format!("linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}"),
            product,
            Some(touched + 42),
        ),
        (generic(["i, j", "i, j"], "math.exp %in"), Some(4), Some(32)),
        (
            format!(r#""nn.silu"(%a) : ({a}) -> {a}"#),
            Some(5 * 15),
            Some(60),
        ),
        (
            r#""ttir.add"(%u, %u) : (tensor<4xui8>, tensor<4xui8>) -> tensor<4xui8>"#.into(),
            Some(4),
            Some(12),
        ),
        (
            format!(r#""ttir.reverse"(%a) {{dimensions = array<i64: 1>}} : ({a}) -> {a}"#),
            Some(0),
            Some(60),
        ),
        (
            format!(r#""ttir.novel"(%a) : ({a}) -> {a}"#),
            None,
            Some(60),
        ),
        ("arith.addf %d, %d : tensor<?xf32>".into(), None, None),
        (
            format!(
                r#""ttir.conv2d"(%i, %w) {{stride = 1 : i32, padding = 1 : i32, dilation = 1 : i32, groups = 1 : i32}}
                : ({image}, tensor<4x4x3x3xf32>) -> {image}"#
            ),
            Some(2 * 36 * 36),
            Some(4 * (36 + 144 + 36)),
        ),
    ] {
        let source = format!(
            "func.func @f({parameters}, %i: {image}, %w: tensor<4x4x3x3xf32>) {{\n{op}\nreturn }}"
        );
        let cost = take(&context(), &source).costs()[0];
        assert_eq!((cost.operations, cost.bytes), (operations, bytes), "{op}");
    }
}
