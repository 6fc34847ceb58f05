//! What the rules of the demo tool do and do not rewrite.

use super::{all_ops, count_prefixed, function, keeps, plain_loops, rewrites};
use crate::demo_opt::{demo, fuse_relu, simplify};
use crate::support::corpus;
use opsmith::dialect::{Description, lower_to_linalg};
use opsmith::ndarray::{Array2, array};
use opsmith::prelude::*;
use opsmith::rewrite::raise_from_linalg;

pub fn context() -> Context {
    let context = Context::new();
    context.register(demo::dialect()).unwrap();
    context
}

pub fn described(name: &str) -> &'static Description {
    demo::dialect()
        .ops
        .iter()
        .find(|op| op.name == name)
        .unwrap()
}

const FLOATS: &str = "(%a: f32, %b: f32, %c: f32) -> f32";

#[test]
fn a_product_with_one_use_is_fused_on_either_side() {
    for operands in ["%p, %c", "%c, %p"] {
        let before = format!(
            "%p = arith.mulf %a, %b : f32  %s = arith.addf {operands} : f32  return %s : f32"
        );
        rewrites(
            simplify(),
            FLOATS,
            &before,
            "%s = math.fma %a, %b, %c : f32  return %s : f32",
        );
    }
    keeps(
        simplify(),
        FLOATS,
        "%p = arith.mulf %a, %b : f32  %s = arith.addf %p, %p : f32  return %s : f32",
    );
}

#[test]
fn the_guard_is_tried_again_for_the_swapped_operands() {
    rewrites(
        simplify(),
        "(%a: f32, %b: f32) -> (f32, f32)",
        "%p = arith.mulf %a, %a : f32  %q = arith.mulf %b, %b : f32  %s = arith.addf %p, %q : f32  return %s, %p : f32, f32",
        "%p = arith.mulf %a, %a : f32  %s = math.fma %b, %b, %p : f32  return %s, %p : f32, f32",
    );
}

#[test]
fn one_rewrite_leads_to_the_next() {
    rewrites(
        simplify(),
        FLOATS,
        "%p = arith.mulf %a, %b : f32  %l = math.log %p : f32  %e = math.exp %l : f32
         %n = arith.negf %e : f32  %s = arith.subf %c, %n : f32  return %s : f32",
        "%s = math.fma %a, %b, %c : f32  return %s : f32",
    );
    keeps(
        simplify(),
        FLOATS,
        "%n = arith.negf %a : f32  %s = arith.subf %n, %b : f32  return %s : f32",
    );
    keeps(
        simplify(),
        FLOATS,
        "%e = math.exp %a : f32  %l = math.log %e : f32  return %l : f32",
    );
}

#[test]
fn constants_are_scalars_or_splats() {
    for (of, open, close) in [
        ("i8", "", ""),
        ("index", "", ""),
        ("tensor<2xi32>", "dense<", ">"),
        ("vector<2xi64>", "dense<", ">"),
    ] {
        let signature = format!("(%x: {of}, %y: {of}) -> {of}");
        let constant = |number| format!("%c = arith.constant {open}{number}{close} : {of}");
        let body = |number, op| {
            format!(
                "{}  %r = arith.{op} : {of}  return %r : {of}",
                constant(number)
            )
        };
        for (number, op) in [(1, "muli %x, %c"), (1, "muli %c, %x"), (0, "addi %c, %x")] {
            rewrites(
                simplify(),
                &signature,
                &body(number, op),
                &format!("return %x : {of}"),
            );
        }
        for (number, op) in [(0, "muli %x, %c"), (1, "addi %x, %c"), (0, "subi %x, %y")] {
            keeps(simplify(), &signature, &body(number, op));
        }
        let difference = format!("%r = arith.subi %x, %x : {of}  return %r : {of}");
        rewrites(
            simplify(),
            &signature,
            &difference,
            &format!("{}  return %c : {of}", constant(0)),
        );
    }
    keeps(
        simplify(),
        "(%x: tensor<2xi8>) -> tensor<2xi8>",
        "%c = arith.constant dense<[1, 2]> : tensor<2xi8>  %r = arith.muli %x, %c : tensor<2xi8>  return %r : tensor<2xi8>",
    );
}

#[test]
fn a_dynamic_shape_has_no_constant() {
    keeps(
        simplify(),
        "(%x: tensor<?xi8>) -> tensor<?xi8>",
        "%r = arith.subi %x, %x : tensor<?xi8>  return %r : tensor<?xi8>",
    );
}

#[test]
fn only_transposes_that_undo_each_other_cancel() {
    let of = "tensor<2x2x2xf32>";
    let signature = format!("(%x: {of}) -> {of}");
    let body = |outer| {
        format!(
            "%e = tensor.empty() : {of}
             %t = linalg.transpose ins(%x : {of}) outs(%e : {of}) permutation = [1, 2, 0]
             %u = linalg.transpose ins(%t : {of}) outs(%e : {of}) permutation = {outer}
             return %u : {of}"
        )
    };
    rewrites(
        simplify(),
        &signature,
        &body("[2, 0, 1]"),
        &format!("return %x : {of}"),
    );
    keeps(simplify(), &signature, &body("[1, 2, 0]"));
}

#[test]
fn relus_fuse_into_a_layer_whether_named_or_lowered() -> Result<()> {
    let context = context();
    for (rows, is_lowered, is_shared) in [
        (2, false, false),
        (2, true, false),
        (DYNAMIC, true, false),
        (2, false, true),
        (2, true, true),
    ] {
        let mut module = Module::new(&context);
        let inputs = [
            tensor::<f32>([rows, 2]),
            tensor::<f32>([2, 1]),
            tensor::<f32>([1]),
        ];
        module.variadic_func("f", &inputs, |f, arguments| {
            let layer = f.emit(demo::dense(arguments[0], arguments[1], arguments[2]))?;
            let active = f.emit(demo::relu(layer))?;
            Ok(if is_shared {
                vec![f.emit(demo::relu(active))?, layer]
            } else {
                vec![active]
            })
        })?;
        if is_lowered {
            lower_to_linalg(&mut module)?;
        }

        fuse_relu().apply(&mut module)?;
        module.verify()?;
        assert_eq!(
            count_prefixed(&module, "demo.dense_relu"),
            usize::from(!is_shared),
            "{module}"
        );
        assert_eq!(
            module.read(|block| all_ops(block).filter(|op| op.is::<demo::relu>()).count()),
            usize::from(is_shared),
            "{module}"
        );
        if !is_shared {
            assert_eq!(count_prefixed(&module, "linalg."), 0, "{module}");
            let arguments = (
                &array![[1f32, 2.], [-3., 1.]],
                &array![[2f32], [1.]],
                &array![1f32],
            );
            assert_eq!(
                plain_loops(&module).call::<Array2<f32>>("f", arguments)?,
                array![[5.], [0.]]
            );
        }
    }
    Ok(())
}

#[test]
fn rule_sets_run_as_passes() -> Result<()> {
    let context = context();
    let mut module = function(
        &context,
        FLOATS,
        "%l = math.log %a : f32  %e = math.exp %l : f32  return %e : f32",
    );
    Pipeline::new()
        .pass(fuse_relu)
        .pass(simplify)
        .run(&mut module)?;
    assert_eq!(count_prefixed(&module, "math."), 0);
    Ok(())
}

#[test]
fn relu_matches_the_compare_and_select_of_a_real_model() -> Result<()> {
    let Some(folder) = corpus("torch/cnn") else {
        return Ok(());
    };
    let context = context();
    let mut module = Module::parse(
        &context,
        &std::fs::read_to_string(folder.join("model.mlir")).unwrap(),
    )?;
    assert_eq!(
        raise_from_linalg(&mut module, &[described("demo.relu")])?,
        2
    );
    module.verify()?;
    assert_eq!(
        (
            count_prefixed(&module, "demo.relu"),
            count_prefixed(&module, "arith.select")
        ),
        (2, 0)
    );
    Ok(())
}
