//! Small cases whose answers follow from the definitions.

use crate::dialects::{context, count};
use crate::support::both_paths;
use opsmith::dialects::{arith, tm_tensor};
use opsmith::ndarray::{Array1, Array2, Array3, array};
use opsmith::prelude::*;

/// Compiles `source`, which must lower with no branches.
fn compile(source: &str) -> [Program; 2] {
    let context = context(tm_tensor::dialect());
    let mut module = Module::parse(&context, source).unwrap();
    opsmith::dialect::lower_to_linalg(&mut module).unwrap();
    assert_eq!(count(&module, "scf.if"), 0);
    both_paths(&module)
}

#[test]
fn a_fully_masked_row_gives_zeros() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    for (name, mask) in [
        ("float", tensor::<f32>([1, 3, 1])),
        ("boolean", tensor::<bool>([1, 3, 1])),
    ] {
        module.func(
            name,
            [tensor::<f32>([1, 3, 2]), tensor::<f32>([1, 1, 2]), mask],
            |f, [q, v, mask]| Ok([f.emit(tm_tensor::attention([q, v, v, mask], [q]))?.unwrap()]),
        )?;
    }
    let (q, v) = (Array3::<f32>::ones((1, 3, 2)), array![[[5f32, 6.]]]);
    for program in both_paths(&module) {
        let y: Array3<f32> = program.call(
            "float",
            (&q, &v, &array![[[f32::NEG_INFINITY], [-1e30], [f32::MIN]]]),
        )?;
        assert_eq!(y, array![[[0., 0.], [5., 6.], [5., 6.]]]);
        let y: Array3<f32> =
            program.call("boolean", (&q, &v, &array![[[true], [false], [true]]]))?;
        assert_eq!(y, array![[[5., 6.], [0., 0.], [5., 6.]]]);
    }
    Ok(())
}

#[test]
fn attention_on_memrefs_scales_by_a_dynamic_depth() -> Result<()> {
    let source = "!m = memref<?x?xf64>
    func.func @f(%q: !m, %k: !m, %v: !m, %y: !m) {
      tm_tensor.attention ins(%q, %k, %v : !m, !m, !m) outs(%y : !m)
      return
    }";
    // The scores are 0 and 2 ln 3 / sqrt(4), so the weights are 1/4 and 3/4.
    let (q, k) = (
        array![[2. * 3f64.ln(), 0., 0., 0.]],
        array![[0., 0., 0., 0.], [1., 0., 0., 0.]],
    );
    for program in compile(source) {
        let mut y = array![[99f64]];
        program.call::<()>("f", (&q, &k, &array![[4f64], [8.]], &mut y))?;
        assert!((y[[0, 0]] - 7.).abs() < 1e-12, "{y}");
    }
    Ok(())
}

#[test]
fn a_scan_takes_the_previous_result_first() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    for (name, dimension, is_inclusive) in [
        ("along", 1, true),
        ("down", 0, true),
        ("exclusive", 1, false),
    ] {
        module.func(
            name,
            [tensor::<i64>([DYNAMIC; 2]), tensor::<i64>([DYNAMIC])],
            |f, [x, start]| {
                let scan = tm_tensor::scan([x], [x, start], dimension, is_inclusive);
                let digits = scan.body(&[x.type_ref().element_type(); 2], |f, pair| {
                    f.emit(tm_tensor::r#yield((arith::addi(
                        arith::muli(pair[0], 10),
                        pair[1],
                    ),)))
                });
                let results = f.emit(digits)?;
                Ok([results[0], results[1]])
            },
        )?;
    }
    let x = array![[1i64, 2, 3], [4, 5, 6]];
    for program in both_paths(&module) {
        let run = |name, x: &Array2<i64>, start: Array1<i64>| {
            program.call::<(Array2<i64>, Array1<i64>)>(name, (x, &start))
        };
        assert_eq!(
            run("along", &x, array![7, 8])?,
            (array![[1, 12, 123], [4, 45, 456]], array![123, 456])
        );
        assert_eq!(
            run("down", &x, array![7, 8, 9])?,
            (array![[1, 2, 3], [14, 25, 36]], array![14, 25, 36])
        );
        assert_eq!(
            run("exclusive", &x, array![7, 8])?,
            (array![[7, 71, 712], [8, 84, 845]], array![712, 845])
        );
        assert_eq!(
            run("along", &array![[5]], array![7])?,
            (array![[5]], array![5])
        );
        assert_eq!(
            run("along", &Array2::zeros((1, 0)), array![7])?.1,
            array![7]
        );
    }
    Ok(())
}

#[test]
fn a_scatter_combines_slices_in_order_and_checks_its_indices() -> Result<()> {
    let source = "!b = tensor<2x3xi32>
    func.func @f(%updates: tensor<3x2xi32>, %indices: tensor<3x2xi32>, %base: !b) -> !b {
      %r = tm_tensor.scatter {dimension_map = array<i64: 1, 0>} unique_indices(false)
          ins(%updates, %indices : tensor<3x2xi32>, tensor<3x2xi32>) outs(%base : !b) {
      ^bb0(%update: i32, %present: i32):
        %next = arith.subi %update, %present : i32
        tm_tensor.yield %next : i32
      } -> !b
      return %r : !b
    }";
    let (updates, base) = (
        array![[10, 20], [30, 40], [500, 600]],
        array![[1, 2, 3], [4, 5, 6]],
    );
    for program in compile(source) {
        let run =
            |indices: Array2<i32>| program.call::<Array2<i32>>("f", (&updates, &indices, &base));
        assert_eq!(
            run(array![[0, 1], [1, 0], [1, 1]])?,
            array![[1, 28, 37], [6, 485, 594]]
        );
        for wrong in [[2, 0], [0, 2], [0, -1]] {
            assert_eq!(
                run(array![[0, 0], [0, 0], wrong]).unwrap_err().kind(),
                opsmith::ErrorKind::Runtime
            );
        }
    }
    Ok(())
}

#[test]
fn a_sort_moves_all_its_outputs_and_keeps_ties_in_order() -> Result<()> {
    let region = "{
      ^bb0(%left: f32, %right: f32, %a: i64, %b: i64):
        %ordered = arith.cmpf ole, %left, %right : f32
        tm_tensor.yield %ordered : i1
      }";
    let source = format!(
        "!k = tensor<2x?xf32>
        !p = tensor<2x?xi64>
        func.func @along(%keys: !k, %payload: !p) -> (!k, !p) {{
          %r:2 = tm_tensor.sort dimension(1) outs(%keys, %payload : !k, !p) {region} -> !k, !p
          return %r#0, %r#1 : !k, !p
        }}
        func.func @down(%keys: memref<2x4xf32>, %payload: memref<2x4xi64>) {{
          tm_tensor.sort dimension(0) outs(%keys, %payload : memref<2x4xf32>, memref<2x4xi64>) {region}
          return
        }}"
    );
    for program in compile(&source) {
        let (mut keys, mut payload) = (
            array![[3f32, 1., 3., 2.], [4., 3., 2., 1.]],
            array![[0i64, 1, 2, 3], [4, 5, 6, 7]],
        );
        let sorted: (Array2<f32>, Array2<i64>) = program.call("along", (&keys, &payload))?;
        assert_eq!(
            sorted,
            (
                array![[1., 2., 3., 3.], [1., 2., 3., 4.]],
                array![[1, 3, 0, 2], [7, 6, 5, 4]]
            )
        );
        program.call::<()>("down", (&mut keys, &mut payload))?;
        assert_eq!(
            (keys, payload),
            (
                array![[3., 1., 2., 1.], [4., 3., 3., 2.]],
                array![[0, 1, 6, 7], [4, 5, 2, 3]]
            )
        );
    }
    Ok(())
}

#[test]
fn a_sort_of_any_length_agrees_with_the_standard_library() -> Result<()> {
    let source = |predicate: &str| {
        format!(
            "!t = tensor<?xi64>
            func.func @f(%keys: !t, %payload: !t) -> (!t, !t) {{
              %r:2 = tm_tensor.sort dimension(0) outs(%keys, %payload : !t, !t) {{
              ^bb0(%left: i64, %right: i64, %a: i64, %b: i64):
                %ordered = arith.cmpi {predicate}, %left, %right : i64
                tm_tensor.yield %ordered : i1
              }} -> !t, !t
              return %r#0, %r#1 : !t, !t
            }}"
        )
    };
    let context = context(tm_tensor::dialect());
    let mut affine = Module::parse(&context, &source("sle"))?;
    opsmith::lower_to_affine(&mut affine)?;
    assert_eq!(count(&affine, "scf.for"), 0);
    let mut random = fastrand::Rng::with_seed(1);
    for program in ["sle", "slt"]
        .iter()
        .flat_map(|each| compile(&source(each)))
    {
        for length in (0..20).chain([64, 65, 100_000]) {
            let mut pairs = Vec::from_iter((0..length).map(|at| (random.i64(0..9), at)));
            let columns = |pairs: &[(i64, i64)]| {
                let (keys, payload): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
                (Array1::from(keys), Array1::from(payload))
            };
            let (keys, payload) = columns(&pairs);
            let sorted: (Array1<i64>, Array1<i64>) = program.call("f", (&keys, &payload))?;
            pairs.sort_by_key(|&(key, _)| key);
            assert_eq!(sorted, columns(&pairs));
        }
    }
    Ok(())
}

#[test]
fn of_equal_values_topk_keeps_the_earlier() -> Result<()> {
    let function = |name: &str, inputs: &str, predicate: &str| {
        format!(
            "func.func @{name}(%x: tensor<2x5xf32>, %given: tensor<2x5xi32>) -> (tensor<2x3xf32>, tensor<2x3xi32>) {{
              %worst = arith.constant dense<0xFF800000> : tensor<2x3xf32>
              %zeros = arith.constant dense<0> : tensor<2x3xi32>
              %r:2 = tm_tensor.topk dimension(1) ins({inputs}) outs(%worst, %zeros : tensor<2x3xf32>, tensor<2x3xi32>) {{
              ^bb0(%candidate: f32, %kept: f32):
                %wins = arith.cmpf {predicate}, %candidate, %kept : f32
                tm_tensor.yield %wins : i1
              }} -> tensor<2x3xf32>, tensor<2x3xi32>
              return %r#0, %r#1 : tensor<2x3xf32>, tensor<2x3xi32>
            }}"
        )
    };
    let source = [
        function("strict", "%x : tensor<2x5xf32>", "ogt"),
        function("loose", "%x : tensor<2x5xf32>", "oge"),
        function(
            "given",
            "%x, %given : tensor<2x5xf32>, tensor<2x5xi32>",
            "ogt",
        ),
    ];
    let (x, given) = (
        array![[2f32, 2., 5., 2., 1.], [1., 2., 3., 4., 5.]],
        array![[10, 11, 12, 13, 14], [20, 21, 22, 23, 24]],
    );
    let best = array![[5f32, 2., 2.], [5., 4., 3.]];
    for program in compile(&source.join("\n")) {
        let run = |name| program.call::<(Array2<f32>, Array2<i32>)>(name, (&x, &given));
        assert_eq!(run("strict")?, (best.clone(), array![[2, 0, 1], [4, 3, 2]]));
        assert_eq!(run("loose")?, run("strict")?);
        assert_eq!(
            run("given")?,
            (best.clone(), array![[12, 10, 11], [24, 23, 22]])
        );
    }
    Ok(())
}

#[test]
fn a_topk_of_any_size_agrees_with_the_standard_library() -> Result<()> {
    let function = |name: &str, count: &str, container: &str| {
        let (results, returned) = match container {
            "tensor" => ("%r:2 =", "-> !v, !i\nreturn %r#0, %r#1 : !v, !i"),
            _ => ("", "return %values, %indices : !v, !i"),
        };
        let text = format!(
            "func.func @{name}(%x: {container}<?xi64>, %values: !v, %indices: !i) -> (!v, !i) {{
              {results} tm_tensor.topk dimension(0) ins(%x : {container}<?xi64>) outs(%values, %indices : !v, !i) {{
              ^bb0(%candidate: i64, %kept: i64):
                %wins = arith.cmpi sgt, %candidate, %kept : i64
                tm_tensor.yield %wins : i1
              }} {returned}
            }}"
        );
        text.replace("!v", &format!("{container}<{count}xi64>"))
            .replace("!i", &format!("{container}<{count}xi32>"))
    };
    let source = function("few", "5", "tensor")
        + &function("many", "70", "tensor")
        + &function("any", "?", "memref");
    opsmith::lower_to_affine(&mut Module::parse(&context(tm_tensor::dialect()), &source)?)?;
    let mut random = fastrand::Rng::with_seed(1);
    for program in compile(&source) {
        // One step for each pair of a kept element and a candidate would take the last too long.
        for (name, length, count) in [
            ("few", 99, 5),
            ("many", 99, 70),
            ("many", 3, 70),
            ("any", 9, 0),
            ("any", 0, 2),
            ("any", 200_000, 100_000),
        ] {
            let x = Array1::from_shape_simple_fn(length, || random.i64(0..50));
            let (mut values, mut indices) = (
                Array1::from_elem(count, -1i64),
                Array1::from_elem(count, -1i32),
            );
            let found: (Array1<i64>, Array1<i32>) =
                program.call(name, (&x, &mut values, &mut indices))?;
            let mut expected = Vec::from_iter(x.into_iter().zip(0..));
            expected.sort_by_key(|&(value, _)| -value);
            expected.resize(count, (-1, -1));
            assert!(
                found.0.into_iter().zip(found.1).eq(expected),
                "{name} of {length}"
            );
        }
    }
    Ok(())
}

#[test]
fn integers_with_a_sign_are_sorted_and_moved() -> Result<()> {
    let region = "{
      ^bb0(%left: ui8, %right: ui8, %a: si16, %b: si16):
        %l = builtin.unrealized_conversion_cast %left : ui8 to i8
        %r = builtin.unrealized_conversion_cast %right : ui8 to i8
        %ordered = arith.cmpi ule, %l, %r : i8
        tm_tensor.yield %ordered : i1
      }";
    let source = format!(
        "!k = tensor<3xui8>
        !p = tensor<3xsi16>
        memref.global constant @g : memref<3xsi16> = dense<[-1, -2, -3]>
        func.func @tensors(%keys: !k, %payload: !p) -> (!k, tensor<2xsi16>) {{
          %r:2 = tm_tensor.sort dimension(0) outs(%keys, %payload : !k, !p) {region} -> !k, !p
          %tail = tensor.extract_slice %r#1[1] [2] [1] : !p to tensor<2xsi16>
          return %r#0, %tail : !k, tensor<2xsi16>
        }}
        func.func @memrefs(%keys: memref<3xui8>) -> si16 {{
          %g = memref.get_global @g : memref<3xsi16>
          %payload = memref.alloc() : memref<3xsi16>
          memref.copy %g, %payload : memref<3xsi16> to memref<3xsi16>
          tm_tensor.sort dimension(0) outs(%keys, %payload : memref<3xui8>, memref<3xsi16>) {region}
          %zero = arith.constant 0 : index
          %first = memref.load %payload[%zero] : memref<3xsi16>
          return %first : si16
        }}"
    );
    let context = context(tm_tensor::dialect());
    let mut affine = Module::parse(&context, &source)?;
    opsmith::lower_to_affine(&mut affine)?;
    for program in compile(&source).into_iter().chain(both_paths(&affine)) {
        let (mut keys, payload) = (array![200u8, 9, 7], array![-1i16, -2, -3]);
        let found: (Array1<u8>, Array1<i16>) = program.call("tensors", (&keys, &payload))?;
        assert_eq!(found, (array![7, 9, 200], array![-2, -1]));
        assert!(
            program
                .call::<i16>("memrefs", &mut array![0i8, 0, 0])
                .is_err()
        );
        assert_eq!(program.call::<i16>("memrefs", &mut keys)?, -3);
        assert_eq!(keys, found.0);
    }
    Ok(())
}

#[test]
fn a_nan_leaves_the_other_values_in_order() -> Result<()> {
    let mut x = Array1::from_shape_fn(70, |position| (position * 29 % 70) as f32);
    (x[3], x[39], x[50]) = (f32::NAN, f32::NAN, f32::INFINITY);
    let mut falling = x.to_vec();
    falling.sort_by(|left, right| right.total_cmp(left));
    let bits = |values: &[f32]| Vec::from_iter(values.iter().map(|value| value.to_bits()));
    let region = |predicate| {
        format!(
            "{{ ^bb0(%a: f32, %b: f32): %c = arith.cmpf {predicate}, %a, %b : f32  tm_tensor.yield %c : i1 }}"
        )
    };
    for (predicate, expected) in [
        ("oge", falling.clone()),
        ("ole", falling.iter().rev().copied().collect()),
    ] {
        let source = format!(
            "func.func @f(%x: tensor<70xf32>) -> tensor<70xf32> {{
              %y = tm_tensor.sort dimension(0) outs(%x : tensor<70xf32>) {} -> tensor<70xf32>
              return %y : tensor<70xf32>
            }}",
            region(predicate)
        );
        for program in compile(&source) {
            assert_eq!(
                bits(&program.call::<Array1<f32>>("f", &x)?.to_vec()),
                bits(&expected)
            );
        }
    }
    for count in [24, 25] {
        let (values, indices) = (
            format!("tensor<{count}xf32>"),
            format!("tensor<{count}xi32>"),
        );
        let source = format!(
            "func.func @f(%x: tensor<70xf32>) -> {values} {{
              %v = arith.constant dense<0xFF800000> : {values}
              %i = arith.constant dense<0> : {indices}
              %y:2 = tm_tensor.topk dimension(0) ins(%x : tensor<70xf32>) outs(%v, %i : {values}, {indices}) {}
                -> {values}, {indices}
              return %y#0 : {values}
            }}",
            region("ogt")
        );
        for program in compile(&source) {
            assert_eq!(
                program.call::<Array1<f32>>("f", &x)?.to_vec(),
                falling[2..2 + count]
            );
        }
    }
    Ok(())
}
