//! Vectorised tiles on what MLIR's vectoriser gets wrong or refuses. The last tile is partial.

use super::count;
use opsmith::ndarray::{Array1, Array2, array};
use opsmith::prelude::*;
use opsmith::{ErrorKind, Native};

/// An op from `from` to `to` on 7 elements. Its body may read `%x` and `%i`, and defines `%r`.
fn map(input: &str, [from, to]: [&str; 2], body: &str) -> String {
    format!(
        "linalg.generic {{iterator_types = [\"parallel\"], indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]}}
          ins({input} : tensor<7x{from}>) outs(%empty_{to} : tensor<7x{to}>) {{
        ^bb0(%x: {from}, %o: {to}):
          %i = linalg.index 0 : index
          {body}
          linalg.yield %r : {to}
        }} -> tensor<7x{to}>"
    )
}

fn function(element: &str, body: &str) -> String {
    format!(
        "func.func @f(%a: tensor<7x{element}>) -> tensor<7x{element}> {{
          %empty_{element} = tensor.empty() : tensor<7x{element}>
          %y = {}
          return %y : tensor<7x{element}> }}",
        map("%a", [element; 2], body)
    )
}

#[allow(unsafe_code)]
fn compile(module: &Module, target: &Target) -> Result<Program> {
    // SAFETY: Each vector stops at the end of its tile, and all other accesses are checked.
    unsafe { Program::compile_trusted(module, target, &[]) }
}

fn vectorised(text: &str) -> Result<[Program; 2]> {
    let context = Context::new();
    let mut module = Module::parse(&context, text)?;
    module.tile_each(|_| Some(Tiling::new([4]).vectorize()))?;
    assert_eq!(count(&module, "linalg.generic"), 0);
    Ok([
        compile(&module, &Target::host().plain_loops())?,
        compile(&module, &Target::host())?,
    ])
}

fn check<T: Native + PartialEq + std::fmt::Debug>(
    text: &str,
    input: [T; 7],
    expected: &[T],
) -> Result<()> {
    for program in vectorised(text)? {
        let found: Array1<T> = program.call("f", &Array1::from_iter(input))?;
        assert_eq!(found.to_vec(), expected, "{text}");
    }
    Ok(())
}

#[test]
fn elements_that_memory_does_not_pack_keep_their_values() -> Result<()> {
    let input = [5, -3, 0, 7, -8, 2, -1];
    for (narrow, expected) in [
        ("i1", [-1, -1, 0, -1, 0, 0, -1]),
        ("i4", input),
        ("i12", input),
        ("i24", input),
    ] {
        let text = format!(
            "func.func @f(%a: tensor<7xi32>) -> tensor<7xi32> {{
              %empty_{narrow} = tensor.empty() : tensor<7x{narrow}>
              %empty_i32 = tensor.empty() : tensor<7xi32>
              %narrow = {}
              %wide = {}
              return %wide : tensor<7xi32> }}",
            map(
                "%a",
                ["i32", narrow],
                &format!("%r = arith.trunci %x : i32 to {narrow}")
            ),
            map(
                "%narrow",
                [narrow, "i32"],
                &format!("%r = arith.extsi %x : {narrow} to i32")
            ),
        );
        check(&text, input, &expected)?;
    }
    let mask = [true, false, false, true, true, false, true];
    let not = function(
        "i1",
        "%t = arith.constant true  %r = arith.xori %x, %t : i1",
    );
    check(&not, mask, &mask.map(|each| !each))
}

#[test]
fn a_gather_is_right_and_checked() -> Result<()> {
    let lookup = function(
        "i32",
        "%k = arith.index_cast %x : i32 to index  %r = tensor.extract %a[%k] : tensor<7xi32>",
    );
    check(&lookup, [6, 0, 3, 1, 1, 2, 4], &[4, 6, 1, 0, 0, 3, 1])?;
    for program in vectorised(&lookup)? {
        let failure = program.call::<Array1<i32>>("f", &array![0, 1, 2, 3, 4, 7, 6]);
        assert_eq!(failure.unwrap_err().kind(), ErrorKind::Runtime);
    }
    let next = "%last = arith.constant 6 : index
        %has_next = arith.cmpi ult, %i, %last : index
        %r = scf.if %has_next -> i32 {
          %k = affine.apply affine_map<(j) -> (j + 1)>(%i)
          %next = tensor.extract %a[%k] : tensor<7xi32>
          scf.yield %next : i32
        } else { scf.yield %x : i32 }";
    check(
        &function("i32", next),
        [1, 2, 3, 4, 5, 6, 7],
        &[2, 3, 4, 5, 6, 7, 7],
    )
}

#[test]
fn only_the_lanes_in_use_divide() -> Result<()> {
    let text = function(
        "i32",
        "%n = arith.constant 60 : i32  %r = arith.divsi %n, %x : i32",
    );
    check(&text, [1, 2, 3, -4, 5, 6, 7], &[60, 30, 20, -15, 12, 10, 8])?;
    for program in vectorised(&text)? {
        let failure = program.call::<Array1<i32>>("f", &array![1, 1, 1, 1, 1, 0, 1]);
        assert!(failure.unwrap_err().message().contains("division by zero"));
    }
    Ok(())
}

/// Checks that each body, from `%x` to `%r` in `f32`, gives what it does on scalars.
fn check_against_scalars(bodies: impl Iterator<Item = String>) -> Result<()> {
    let of = "tensor<2x5xf32>";
    let function = |(number, body)| {
        format!(
        "func.func @f{number}(%a: {of}) -> {of} {{
          %y = linalg.map ins(%a : {of}) outs(%a : {of}) (%x: f32, %o: f32) {{ {body}  linalg.yield %r : f32 }}
          return %y : {of} }}")
    };
    let (context, text) = (
        Context::new(),
        String::from_iter(bodies.enumerate().map(function)),
    );
    let target = Target::host().plain_loops().quick_to_compile();
    let mut module = Module::parse(&context, &text)?;
    let scalar = Program::compile(&module, &target)?;
    module.tile_each(|_| Some(Tiling::new([2, 2]).vectorize()))?;
    let vector = compile(&module, &target)?;
    let x = Array1::linspace(0.1f32, 0.9, 10)
        .into_shape_with_order([2, 5])
        .unwrap();
    for name in scalar.signatures().map(|signature| &signature.name) {
        let expected: Array2<f32> = scalar.call(name, &x)?;
        assert_eq!(vector.call::<Array2<f32>>(name, &x)?, expected, "{name}");
    }
    Ok(())
}

#[test]
fn each_function_gives_what_it_does_on_scalars() -> Result<()> {
    let unary = "absf acos asin atan cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log1p log2 \
        log10 round roundeven rsqrt sin sinh sqrt tan tanh trunc asinh atanh";
    let unary = unary
        .split_whitespace()
        .map(|name| format!("math.{name} %x"));
    let others = [
        "math.atan2 %x, %x",
        "math.powf %x, %x",
        "math.fma %x, %x, %x",
        "arith.remf %x, %x",
    ];
    check_against_scalars(
        unary
            .chain(others.map(String::from))
            .map(|op| format!("%r = {op} : f32")),
    )
}

#[test]
fn narrow_floats_round_as_they_do_on_scalars() -> Result<()> {
    let steps = [
        ("", "arith.mulf %n, %n"),
        ("upward", "math.exp %n"),
        ("toward_zero", "math.fma %n, %n, %n"),
    ];
    let body = |of, (mode, step)| {
        format!(
            "%n = arith.truncf %x {mode} : f32 to {of}  %m = {step} : {of}  %r = arith.extf %m : {of} to f32"
        )
    };
    let bodies = |of| steps.map(|step| body(of, step));
    check_against_scalars(["f16", "bf16", "f8E4M3FN"].into_iter().flat_map(bodies))
}

#[test]
fn unsigned_elements_keep_their_values() -> Result<()> {
    let body = "%s = builtin.unrealized_conversion_cast %x : ui8 to i8
        %h = arith.constant 1 : i8
        %t = arith.shrui %s, %h : i8
        %r = builtin.unrealized_conversion_cast %t : i8 to ui8";
    check(
        &function("ui8", body),
        [200u8, 2, 255, 4, 128, 0, 7],
        &[100, 1, 127, 2, 64, 0, 3],
    )
}

#[test]
fn a_reduction_in_order_stays_in_order() -> Result<()> {
    let digits = "func.func @f(%a: tensor<7xi32>) -> tensor<1xi32> {
      %zero = arith.constant dense<0> : tensor<1xi32>
      %ten = arith.constant 10 : i32
      %y = linalg.generic {iterator_types = [\"reduction\"], indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (0)>]}
          ins(%a : tensor<7xi32>) outs(%zero : tensor<1xi32>) {
      ^bb0(%x: i32, %old: i32):
        %shifted = arith.muli %old, %ten : i32
        %new = arith.addi %shifted, %x : i32
        linalg.yield %new : i32
      } -> tensor<1xi32>
      return %y : tensor<1xi32> }";
    check(digits, [1, 2, 3, 4, 5, 6, 7], &[1_234_567])
}

#[test]
fn a_body_that_vectors_cannot_compute_is_refused() {
    let reason = |text: &str| vectorised(text).unwrap_err().to_string();
    let complex = function(
        "f32",
        "%z = complex.create %x, %x : complex<f32>  %r = complex.abs %z : complex<f32>",
    );
    assert!(reason(&complex).contains("`complex<f32>` cannot be vectorised"));
    let call = function("f32", "%r = func.call @g(%x) : (f32) -> f32")
        + "func.func private @g(f32) -> f32";
    assert!(reason(&call).contains("`func.call` has effects"));
}
