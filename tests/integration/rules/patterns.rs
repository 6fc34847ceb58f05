//! Each kind of pattern.

use super::{keeps, rewrites};
use crate::demo_opt::demo;
use opsmith::dialects::{any, arith, linalg, math, tensor, vector};
use opsmith::prelude::*;

const FLOATS: &str = "(%a: f32, %b: f32) -> f32";
const INTEGERS: &str = "(%a: i32, %b: i32) -> i32";

#[test]
fn alternatives_nest_and_bind_the_same_names() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            math::absf(inner @ (math::absf(_) | math::exp(..))) => inner,
            math::cos(arith::negf(x) | math::absf(x)) => math::cos(x),
        }
    }
    let body =
        |inner, outer| format!("%i = {inner} %a : f32  %o = {outer} %i : f32  return %o : f32");
    let alone = |op| format!("%i = {op} %a : f32  return %i : f32");
    for (inner, outer, left) in [
        ("math.absf", "math.absf", "math.absf"),
        ("math.exp", "math.absf", "math.exp"),
        ("arith.negf", "math.cos", "math.cos"),
        ("math.absf", "math.cos", "math.cos"),
    ] {
        rewrites(rules(), FLOATS, &body(inner, outer), &alone(left));
    }
    keeps(rules(), FLOATS, &body("math.exp", "math.cos"));
}

#[test]
fn a_repeated_name_is_one_value_at_any_depth_and_order() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::subi(arith::addi(x, y), y) => x,
            arith::xori(x, arith::xori(x, y)) => y,
        }
    }
    let body = |first, second| {
        format!("%s = arith.{first} : i32  %r = arith.{second} : i32  return %r : i32")
    };
    rewrites(
        rules(),
        INTEGERS,
        &body("addi %a, %b", "subi %s, %a"),
        "return %b : i32",
    );
    rewrites(
        rules(),
        INTEGERS,
        &body("xori %b, %a", "xori %s, %a"),
        "return %b : i32",
    );
    keeps(rules(), INTEGERS, &body("addi %a, %a", "subi %s, %b"));
    keeps(rules(), INTEGERS, &body("addi %a, %b", "subi %b, %s"));
}

#[test]
fn constants_are_tested_or_bound() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::mulf(x, arith::constant(-1)) => arith::negf(x),
            arith::addf(x, arith::constant(-0.0)) => x,
            arith::divf(x, arith::constant(0.1)) => arith::mulf(x, 10.0),
            arith::divf(x, arith::constant(n)) if let Constant::Float(n @ 2.0..) = n => {
                arith::mulf(x, 1.0 / n)
            }
        }
    }
    let body = |op, number| {
        format!("%c = arith.constant {number} : f32  %r = arith.{op} %a, %c : f32  return %r : f32")
    };
    rewrites(
        rules(),
        FLOATS,
        &body("mulf", "-1.0"),
        "%r = arith.negf %a : f32  return %r : f32",
    );
    rewrites(rules(), FLOATS, &body("addf", "-0.0"), "return %a : f32");
    rewrites(rules(), FLOATS, &body("divf", "0.1"), &body("mulf", "10.0"));
    rewrites(rules(), FLOATS, &body("divf", "4.0"), &body("mulf", "0.25"));
    for (op, number) in [("mulf", "1.0"), ("addf", "0.0"), ("divf", "0.5")] {
        keeps(rules(), FLOATS, &body(op, number));
    }
}

#[test]
fn attributes_take_literals_ranges_constants_and_lists() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        const WIDE: usize = 3;
        match op {
            demo::conv_1d {
                signal,
                taps,
                stride: WIDE | 5..=6,
                dilation: 1,
            } => demo::conv_1d(signal, taps).stride(4),
            demo::log { label: "debug", .. } => erase(),
            linalg::transpose {
                input,
                permutation: [0, 1],
                ..
            } => input,
        }
    }
    let signature = "(%s: tensor<2xf32>) -> tensor<1xf32>";
    let body = |attributes| {
        format!(
            "%r = \"demo.conv_1d\"(%s, %s) {{{attributes}}} : (tensor<2xf32>, tensor<2xf32>) -> tensor<1xf32>  return %r : tensor<1xf32>"
        )
    };
    rewrites(rules(), signature, &body("stride = 3"), &body("stride = 4"));
    rewrites(rules(), signature, &body("stride = 6"), &body("stride = 4"));
    keeps(rules(), signature, &body("stride = 2"));

    let log =
        |label| format!("\"demo.log\"(%a) {{label = \"{label}\"}} : (f32) -> ()  return %a : f32");
    rewrites(rules(), FLOATS, &log("debug"), "return %a : f32");
    keeps(rules(), FLOATS, &log("result"));

    let of = "tensor<2x2xf32>";
    let transpose = |order| {
        format!(
            "%t = linalg.transpose ins(%x : {of}) outs(%x : {of}) permutation = {order}  return %t : {of}"
        )
    };
    let signature = format!("(%x: {of}) -> {of}");
    rewrites(
        rules(),
        &signature,
        &transpose("[0, 1]"),
        &format!("return %x : {of}"),
    );
    keeps(rules(), &signature, &transpose("[1, 0]"));
}

#[test]
fn a_guard_reads_types() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            root @ arith::trunci(arith::extsi(x))
                if root
                    .results()
                    .all(|result| result.type_ref() == x.type_ref()) =>
            {
                x
            }
        }
    }
    let body = |to| {
        format!(
            "%w = arith.extsi %a : i16 to i32  %n = arith.trunci %w : i32 to {to}  return %n : {to}"
        )
    };
    rewrites(rules(), "(%a: i16) -> i16", &body("i16"), "return %a : i16");
    keeps(rules(), "(%a: i16) -> i8", &body("i8"));
}

#[test]
fn variadic_operands_are_lists() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            tensor::concat([only]) => only,
            tensor::extract(tensor::from_elements([first, ..]), [arith::constant(0)]) => first,
            arith::subi(
                vector::from_elements([_, rest @ ..]),
                zero @ vector::from_elements([_, rest @ ..]),
            ) => zero,
        }
    }
    let (of, signature) = ("tensor<?xf32>", "(%x: tensor<?xf32>) -> tensor<?xf32>");
    rewrites(
        rules(),
        signature,
        &format!("%r = tensor.concat dim(0) %x : ({of}) -> {of}  return %r : {of}"),
        &format!("return %x : {of}"),
    );
    keeps(
        rules(),
        signature,
        &format!("%r = tensor.concat dim(0) %x, %x : ({of}, {of}) -> {of}  return %r : {of}"),
    );

    let extract = |place| {
        format!(
            "%i = arith.constant {place} : index  %t = tensor.from_elements %a, %b : tensor<2xf32>  %r = tensor.extract %t[%i] : tensor<2xf32>  return %r : f32"
        )
    };
    rewrites(rules(), FLOATS, &extract(0), "return %a : f32");
    keeps(rules(), FLOATS, &extract(1));

    let (of, signature) = ("vector<2xi32>", "(%a: i32, %b: i32) -> vector<2xi32>");
    let second = "%v = vector.from_elements %b, %b : vector<2xi32>";
    let body = |last| {
        format!(
            "%u = vector.from_elements %a, {last} : {of}  {second}  %r = arith.subi %u, %v : {of}  return %r : {of}"
        )
    };
    rewrites(
        rules(),
        signature,
        &body("%b"),
        &format!("{second}  return %v : {of}"),
    );
    keeps(rules(), signature, &body("%a"));
}

#[test]
fn a_pattern_picks_one_result() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            arith::addi(result(1, arith::mului_extended(x, _)), _) => x,
            arith::subi(arith::mului_extended(_, y), _) => y,
        }
    }
    let body = |op| {
        format!(
            "%low, %high = arith.mului_extended %a, %b : i32  %r = arith.{op}, %a : i32  return %r : i32"
        )
    };
    rewrites(rules(), INTEGERS, &body("addi %high"), "return %a : i32");
    rewrites(rules(), INTEGERS, &body("subi %low"), "return %b : i32");
    keeps(rules(), INTEGERS, &body("addi %low"));
    keeps(rules(), INTEGERS, &body("subi %high"));
}

#[test]
fn a_class_matches_any_of_its_ops_and_like_rebuilds_one() {
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            any::unary(tensor::splat(x, [])) => tensor::splat(like(op, [x]), [] as [Value; 0]),
        }
    }
    for (op, scalar, whole, to) in [
        ("math.exp", "f32", "tensor<4xf32>", "f32"),
        (
            "arith.fptosi",
            "f32 to i8",
            "tensor<4xf32> to tensor<4xi8>",
            "i8",
        ),
    ] {
        rewrites(
            rules(),
            &format!("(%a: f32) -> tensor<4x{to}>"),
            &format!(
                "%s = tensor.splat %a : tensor<4xf32>  %r = {op} %s : {whole}  return %r : tensor<4x{to}>"
            ),
            &format!(
                "%r = {op} %a : {scalar}  %s = tensor.splat %r : tensor<4x{to}>  return %s : tensor<4x{to}>"
            ),
        );
    }
    keeps(
        rules(),
        "(%a: f32) -> tensor<4xf32>",
        "%s = tensor.splat %a : tensor<4xf32>  %r = arith.addf %s, %s : tensor<4xf32>  return %r : tensor<4xf32>",
    );
}

#[test]
fn the_first_rule_that_applies_wins_across_combined_sets() {
    #[rewrite]
    fn left(op: Op) -> Value {
        match op {
            #[cfg(false)]
            arith::subi(..) => arith::constant(7),
            arith::subi(x, _) => x,
        }
    }
    #[rewrite]
    fn right(op: Op) -> Value {
        match op {
            _ if op.name() == "arith.subi" => op.operand(1),
        }
    }
    let body = "%r = arith.subi %a, %b : i32  return %r : i32";
    rewrites(left().and(right()), INTEGERS, body, "return %a : i32");
    rewrites(right().and(left()), INTEGERS, body, "return %b : i32");
}

#[test]
fn an_optional_part_is_some_or_none() {
    use opsmith::dialects::{bufferization, memref};
    #[rewrite]
    fn rules(op: Op) -> Value {
        match op {
            bufferization::alloc_tensor {
                copy: Some(x),
                size_hint: None,
                ..
            } => x,
            memref::alloca {
                alignment: Some(64),
                ..
            } => erase(),
        }
    }
    let signature = "(%x: tensor<2xf32>) -> tensor<2xf32>";
    let body = |copy| {
        format!(
            "%r = bufferization.alloc_tensor() {copy} : tensor<2xf32>  return %r : tensor<2xf32>"
        )
    };
    rewrites(
        rules(),
        signature,
        &body("copy(%x)"),
        "return %x : tensor<2xf32>",
    );
    keeps(rules(), signature, &body(""));
    let body = |attributes| format!("%m = memref.alloca() {attributes} : memref<f32>  return");
    rewrites(rules(), "()", &body("{alignment = 64}"), "return");
    keeps(rules(), "()", &body("{alignment = 32}"));
    keeps(rules(), "()", &body(""));
}
