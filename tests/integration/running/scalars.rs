//! Each scalar op compiles for each kind of element, and its vector form agrees with plain loops.

use super::{Paths, vector_targets};
use opsmith::Native;
use opsmith::ndarray::Array1;
use opsmith::prelude::*;
use std::fmt::Debug;

/// Each item of `unary` and `binary` is an op, and each of `bodies` makes `%z` from `%x` and `%y`.
fn agree<T: Native + Debug>(
    unary: &str,
    binary: &str,
    bodies: &[&str],
    values: [Array1<T>; 2],
    same: fn(T, T) -> bool,
) {
    let unary = unary
        .split_whitespace()
        .map(|op| format!("%z = {op} %x : !e"));
    let binary = binary
        .split_whitespace()
        .map(|op| format!("%z = {op} %x, %y : !e"));
    let bodies: Vec<_> = unary
        .chain(binary)
        .chain(bodies.iter().map(ToString::to_string))
        .collect();
    let mut text = format!(
        "!e = {0}\n!t = tensor<{1}x{0}>\n#same = affine_map<(i) -> (i)>\n",
        T::ELEMENT.mlir_name(),
        values[0].len()
    );
    for (position, body) in bodies.iter().enumerate() {
        text += &format!(
            r#"func.func @f{position}(%a: !t, %b: !t) -> !t {{
              %r = linalg.generic {{indexing_maps = [#same, #same], iterator_types = ["parallel"]}} ins(%a : !t) outs(%b : !t) {{
              ^bb0(%x: !e, %y: !e):
                {body}
                linalg.yield %z : !e
              }} -> !t
              return %r : !t
            }}"#
        );
    }
    let context = Context::new();
    let module = Module::parse(&context, &text).unwrap();
    let [widest, _, narrowest] = vector_targets();
    let programs = [Target::host().plain_loops(), widest, narrowest]
        .map(|target| Program::compile(&module, &target).unwrap());
    for (position, body) in bodies.iter().enumerate() {
        let [expected, found @ ..] = programs.each_ref().map(|program| {
            program
                .call::<Array1<T>>(&format!("f{position}"), values.each_ref())
                .unwrap()
        });
        for found in found {
            assert!(
                found
                    .iter()
                    .zip(&expected)
                    .all(|(&found, &expected)| same(found, expected)),
                "{body}: {found:?}, not {expected:?}"
            );
        }
    }
}

/// The functions that are computed in line are left to `numerics`.
fn floats<T: Native + Debug + Into<f64>>(from: fn(f32) -> T, in_line: &str) {
    let unary = "arith.negf math.absf math.acos math.acosh math.asin math.asinh math.atan math.atanh math.cbrt math.ceil math.cosh \
        math.erfc math.floor math.log10 math.round math.roundeven math.rsqrt math.sinh math.sqrt math.tan math.trunc";
    let binary = "arith.addf arith.divf arith.remf arith.maximumf arith.minnumf math.atan2 math.copysign math.powf";
    let bodies = [
        "%z = math.fma %x, %y, %x : !e",
        "%s, %c = math.sincos %x : !e %d = math.cos %x : !e %z = arith.subf %c, %d : !e",
        "%m = arith.maximumf %x, %y : !e %z = math.clampf %x to [%y, %m] : !e",
        "%n = arith.constant -3 : i32 %z = math.fpowi %x, %n : !e, i32",
        "%n = arith.constant true %z = math.fpowi %x, %n : !e, i1",
        "%c = math.isnan %x : !e %z = arith.select %c, %y, %x : !e",
        "%c = math.isnormal %x : !e %z = arith.select %c, %y, %x : !e",
        "%c = math.isinf %x : !e %z = arith.select %c, %y, %x : !e",
        "%c = math.isfinite %x : !e %z = arith.select %c, %y, %x : !e",
        "%n = linalg.index 0 : index %z = math.fpowi %y, %n : !e, index",
        "%n = arith.fptosi %y : !e to i64 %z = arith.sitofp %n : i64 to !e",
    ];
    let x = [
        0.0,
        -0.0,
        0.5,
        -0.3,
        1.0,
        2.5,
        -7.0,
        100.0,
        1e-6,
        f32::INFINITY,
        f32::NAN,
    ];
    let values = [
        x.map(from).into_iter().collect(),
        (1..=x.len()).map(|y| from(y as f32 * 0.75 - 3.5)).collect(),
    ];
    let [unary, binary] = [unary, binary].map(|ops| {
        let is_exact = |op: &&str| in_line.split_whitespace().all(|other| other != *op);
        Vec::from_iter(ops.split_whitespace().filter(is_exact)).join(" ")
    });
    agree(&unary, &binary, &bodies, values, |a, b| {
        a.into() == b.into() || a.into().is_nan() && b.into().is_nan()
    });
}

#[test]
fn single_floats() {
    let in_line = "math.acos math.acosh math.asin math.asinh math.atan math.atanh math.cbrt math.cosh \
        math.log10 math.sinh math.tan math.atan2 math.powf";
    floats(|x| x, in_line);
}

#[test]
fn half_floats() {
    floats(f16::from_f32, "");
    floats(bf16::from_f32, "");
}

#[test]
fn integers() {
    let binary = "arith.muli arith.divsi arith.divui arith.remsi arith.remui arith.ceildivsi arith.ceildivui arith.floordivsi \
        arith.shli arith.shrsi arith.shrui arith.maxui arith.minsi";
    let (unary, bodies) = (
        "math.absi math.ctlz math.cttz math.ctpop",
        [
            "%low, %z = arith.mulsi_extended %x, %y : !e",
            "%low, %z = arith.mului_extended %x, %y : !e",
            "%z = math.ipowi %y, %x : !e",
        ],
    );
    let values = [
        [0i8, 1, -1, 7, -7, 127, -128].into_iter().collect(),
        [3, -3, -1, 2, 100, -128, 64]
            .into_iter()
            .collect::<Array1<_>>(),
    ];
    agree(
        unary,
        binary,
        &bodies,
        values
            .each_ref()
            .map(|values| values.mapv(|value| value as usize)),
        |a, b| a == b,
    );
    agree(unary, binary, &bodies, values, |a, b| a == b);
}

#[test]
fn complex_numbers() {
    let unary = "complex.conj complex.cos complex.exp complex.expm1 complex.log complex.log1p complex.neg complex.rsqrt complex.sign \
        complex.sin complex.sqrt complex.tan complex.tanh";
    let bodies = ["%n = arith.constant 3 : i32 %z = complex.powi %x, %n : !e, i32"];
    let values = [0.5, -2.0]
        .map(|real| Array1::from_shape_fn(3, |imaginary| Complex32::new(real, imaginary as f32)));
    agree(
        unary,
        "complex.add complex.div complex.mul complex.pow complex.atan2",
        &bodies,
        values,
        |a, b| a == b,
    );
}

#[test]
fn ops_that_stock_passes_leave_have_the_right_values() {
    let paths = Paths::new("
        func.func @classify(%x: f32) -> (i1, i1) {
          %infinite = math.isinf %x : f32
          %normal = math.isnormal %x : f32
          return %infinite, %normal : i1, i1
        }
        func.func @others(%x: f64, %low: f64, %high: f64, %n: index) -> (f64, f64, f64, f64, index) {
          %sine, %cosine = math.sincos %low : f64
          %clamped = math.clampf %x to [%low, %high] : f64
          %float = math.fpowi %x, %n : f64, index
          %whole = math.ipowi %n, %n : index
          return %sine, %cosine, %clamped, %float, %whole : f64, f64, f64, f64, index
        }");
    for x in [
        0.0,
        1e-40,
        f32::MIN_POSITIVE,
        -1.0,
        f32::MAX,
        f32::NEG_INFINITY,
        f32::NAN,
    ] {
        paths.gives("classify", x, (x.is_infinite(), x.is_normal()));
    }
    paths.gives(
        "others",
        (-2.0, 0.0, 1.0, 3usize),
        (0.0, 1.0, 0.0, -8.0, 27usize),
    );
    paths.gives(
        "others",
        (2.0, 0.0, 1.0, 2usize),
        (0.0, 1.0, 1.0, 4.0, 4usize),
    );
}
