//! Sums do not stall: those of halves are kept in `f32`, and long ones of `f32` run in parts.

use super::{Paths, vector_targets};
use crate::support::both_paths;
use opsmith::ndarray::{Array1, Array2, ArrayD, Dimension, IxDyn, arr0};
use opsmith::prelude::*;

/// A function `main` that reduces a vector of `element` to a scalar, with a body that makes `%z`.
fn reduction(element: &str, start: &str, body: &str) -> String {
    format!(
        r#"!e = {element}
        func.func @main(%a: tensor<?x!e>) -> tensor<!e> {{
          %start = arith.constant dense<{start}> : tensor<!e>
          %r = linalg.reduce ins(%a : tensor<?x!e>) outs(%start : tensor<!e>) dimensions = [0] (%x: !e, %sum: !e) {{
            {body}
            linalg.yield %z : !e
          }}
          return %r : tensor<!e>
        }}"#
    )
}

/// Ways to add `%x` to `%sum`, where `%x` is positive.
const ADDITIONS: [&str; 6] = [
    "%z = arith.addf %x, %sum : !e",
    "%n = arith.negf %x : !e %z = arith.subf %sum, %n : !e",
    "%one = arith.constant 1.0 : !e %z = math.fma %x, %one, %sum : !e",
    "%c = arith.cmpf oeq, %x, %x : !e %s = arith.addf %sum, %x : !e %z = arith.select %c, %s, %sum : !e",
    "%c = arith.cmpf oeq, %x, %x : !e
     %z = scf.if %c -> !e { %s = arith.addf %sum, %x : !e scf.yield %s : !e } else { scf.yield %sum : !e }",
    "%from = arith.constant 0 : index %to = arith.constant 2 : index %by = arith.constant 1 : index
     %half = arith.constant 0.5 : !e
     %z = scf.for %i = %from to %to step %by iter_args(%so_far = %sum) -> !e {
       %part = arith.mulf %x, %half : !e %s = arith.addf %so_far, %part : !e scf.yield %s : !e
     }",
];

#[test]
fn halves_accumulate_in_single_precision() {
    let through_f32 = "%a1 = arith.extf %sum : !e to f32 %a2 = arith.extf %x : !e to f32
        %s = arith.addf %a1, %a2 : f32 %z = arith.truncf %s : f32 to !e";
    for body in ADDITIONS.into_iter().chain([through_f32]) {
        let ones = Array1::from_elem(4064, bf16::ONE);
        Paths::new(&reduction("bf16", "32.0", body)).gives(
            "main",
            &ones,
            arr0(bf16::from_f32(4096.0)),
        );
    }
    let ones = Array1::from_elem(4096, f16::ONE);
    Paths::new(&reduction("f16", "0.0", ADDITIONS[0])).gives(
        "main",
        &ones,
        arr0(f16::from_f32(4096.0)),
    );
    // The running product passes the greatest `f16`.
    let factors = Array1::from_iter([512.0, 512.0, 0.125].map(f16::from_f32));
    let product = reduction("f16", "1.0", "%z = arith.mulf %x, %sum : !e");
    Paths::new(&product).gives("main", &factors, arr0(f16::from_f32(32768.0)));
}

#[test]
fn named_ops_on_halves_round_once() {
    let text = "
        func.func @product(%a: tensor<2x?xbf16>, %b: tensor<?x64xbf16>) -> tensor<2x64xbf16> {
          %zero = arith.constant dense<0.0> : tensor<2x64xbf16>
          %y = linalg.matmul ins(%a, %b : tensor<2x?xbf16>, tensor<?x64xbf16>) outs(%zero : tensor<2x64xbf16>) -> tensor<2x64xbf16>
          return %y : tensor<2x64xbf16>
        }
        func.func @window(%x: memref<?xbf16>, %w: memref<?xbf16>, %y: memref<2xbf16>) {
          linalg.conv_1d ins(%x, %w : memref<?xbf16>, memref<?xbf16>) outs(%y : memref<2xbf16>)
          return
        }
        func.func @softmax(%x: tensor<?xf16>) -> tensor<?xf16> {
          %y = linalg.softmax dimension(0) ins(%x : tensor<?xf16>) outs(%x : tensor<?xf16>) -> tensor<?xf16>
          return %y : tensor<?xf16>
        }";
    let context = Context::new();
    let mut affine = Module::parse(&context, text).unwrap();
    opsmith::lower_to_affine(&mut affine).unwrap();
    let brain = bf16::from_f32;
    #[allow(unsafe_code, reason = "affine loops may free their buffers")]
    // SAFETY: They are those of the functions above, and get arguments of fitting sizes.
    let affine = unsafe { Program::compile_trusted(&affine, &Target::host(), &[]) }.unwrap();
    for program in Paths::new(text).0.iter().chain([&affine]) {
        let ones = |shape| Array2::from_elem(shape, bf16::ONE);
        let y: Array2<bf16> = program
            .call("product", (&ones((2, 4096)), &ones((4096, 64))))
            .unwrap();
        assert_eq!(y, Array2::from_elem((2, 64), brain(4096.0)));

        // 17 * 17 is no `bf16`, so rounding each product would give 0.
        let x = Array1::from_iter([17.0, 16.0, 0.0].map(brain));
        let (w, mut y) = (
            Array1::from_iter([17.0, -18.0].map(brain)),
            Array1::from_elem(2, brain(2.0)),
        );
        program.call::<()>("window", (&x, &w, &mut y)).unwrap();
        assert_eq!(y.to_vec(), [3.0, 274.0].map(brain));

        let y: Array1<f16> = program
            .call("softmax", &Array1::from_elem(1 << 17, f16::ONE))
            .unwrap();
        assert!(y.iter().all(|y| y.to_f64() == 0.5f64.powi(17)));
    }
}

#[test]
fn running_sums_of_halves_go_on_growing() {
    let context = Context::new();
    context
        .register(opsmith::dialects::tm_tensor::dialect())
        .unwrap();
    let text = "
        !all = tensor<1024xbf16>
        func.func @main(%x: !all, %start: tensor<bf16>) -> !all {
          %y:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%x : !all) outs(%x, %start : !all, tensor<bf16>) {
          ^bb0(%sum: bf16, %term: bf16):
            %next = arith.addf %sum, %term : bf16
            tm_tensor.yield %next : bf16
          } -> !all, tensor<bf16>
          return %y#0 : !all
        }";
    let paths = Paths(both_paths(&Module::parse(&context, text).unwrap()).into());
    let counts = Array1::from_shape_fn(1024, |position| bf16::from_f32(position as f32 + 1.0));
    paths.gives(
        "main",
        (&Array1::from_elem(1024, bf16::ONE), &arr0(bf16::ZERO)),
        counts,
    );
}

#[test]
fn long_sums_are_accurate_however_they_add() {
    let x = Array1::from_elem(1_000_003, 0.1f32);
    for body in ADDITIONS {
        let text = reduction("f32", "5.0", body);
        let program = Program::compile(
            &Module::parse(&Context::new(), &text).unwrap(),
            &Target::host(),
        )
        .unwrap();
        let sum: f64 = program
            .call::<ArrayD<f32>>("main", &x)
            .unwrap()
            .sum()
            .into();
        assert!((sum / 100_005.3 - 1.0).abs() < 1e-5, "{body}: {sum}");
    }
    let paths = Paths::new(&reduction(
        "complex<f32>",
        "(0.0, 1.0)",
        "%z = complex.add %x, %sum : !e",
    ));
    let z = Array1::from_elem(1_000_000, Complex32::new(0.1, -0.1));
    paths.gives("main", &z, arr0(Complex32::new(100_000.0, -99_999.0)));
}

#[test]
fn a_hundred_million_terms_are_within_1e_5() {
    let text = "
        func.func @main(%x: memref<?xf32, strided<[?]>>, %y: memref<f32>) {
          linalg.reduce { arith.addf } ins(%x : memref<?xf32, strided<[?]>>) outs(%y : memref<f32>) dimensions = [0]
          return
        }";
    let (context, term) = (Context::new(), arr0(0.1f32));
    for target in vector_targets() {
        let program = Program::compile(&Module::parse(&context, text).unwrap(), &target).unwrap();
        let (x, mut y) = (term.broadcast(100_000_000).unwrap(), arr0(0f32));
        program.call::<()>("main", (x, &mut y)).unwrap();
        assert!((y[()] / 1e7 - 1.0).abs() < 1e-5, "{y}");
    }
}

/// Each operand is a product of one factor for each subscript, so the exact sum is a product of sums.
#[test]
fn long_sums_are_accurate_in_every_schedule() {
    let cases: [(&str, &[(char, usize)]); 7] = [
        ("k->", &[('k', 400_009)]),
        ("ik->i", &[('i', 3), ('k', 140_009)]),
        ("kj->j", &[('k', 9001), ('j', 131)]),
        ("kjl->j", &[('k', 30_011), ('j', 2), ('l', 3)]),
        ("kl,lk->", &[('k', 601), ('l', 703)]),
        ("ik,kj->ij", &[('i', 13), ('k', 17_011), ('j', 35)]),
        ("ik,jk->ij", &[('i', 7), ('k', 70_001), ('j', 9)]),
    ];
    let factor = |position: usize| f64::from(1 << (position % 3));
    for (equation, sizes) in cases {
        let (inputs, output) = equation.split_once("->").unwrap();
        let size = |letter| sizes.iter().find(|size| size.0 == letter).unwrap().1;
        let shape = |letters: &str| Vec::from_iter(letters.chars().map(size));
        let weight = |position: IxDyn| {
            position
                .slice()
                .iter()
                .map(|&at| factor(at))
                .product::<f64>()
        };
        let operands: Vec<_> = (inputs.split(','))
            .map(|letters| ArrayD::from_shape_fn(shape(letters), |at| 0.1 * weight(at) as f32))
            .collect();
        let total = |&(_, size): &(char, usize)| {
            (0..size)
                .map(|at| factor(at).powi(operands.len() as i32))
                .sum::<f64>()
        };
        let reduced = sizes.iter().filter(|size| !output.contains(size.0));
        let total = reduced.map(total).product::<f64>() * 0.1f64.powi(operands.len() as i32);

        let context = Context::new();
        let mut module = Module::new(&context);
        for name in ["static", "dynamic"] {
            let of = |letters: &str| {
                let sizes = shape(letters).into_iter();
                tensor::<f32>(
                    sizes
                        .map(|size| if name == "static" { size } else { DYNAMIC })
                        .collect::<Vec<_>>(),
                )
            };
            match inputs.split_once(',') {
                Some((a, b)) => module.func(name, [of(a), of(b)], |f, x| {
                    Ok([f.emit(einsum(equation, x))?])
                }),
                None => module.func(name, [of(inputs)], |f, x| {
                    Ok([f.emit(einsum(equation, x))?])
                }),
            }
            .unwrap();
        }
        for target in vector_targets() {
            let programs = [1, 3].map(|threads| {
                Program::compile(&module, &target.clone().threads(threads)).unwrap()
            });
            for name in ["static", "dynamic"] {
                let [alone, shared] = programs.each_ref().map(|program| {
                    program
                        .call::<ArrayD<f32>>(name, Vec::from_iter(&operands))
                        .unwrap()
                });
                assert_eq!(alone, shared, "{name} {equation}");
                for (position, &sum) in alone.indexed_iter() {
                    let error = f64::from(sum) / (total * weight(position)) - 1.0;
                    assert!(error.abs() < 1e-5, "{name} {equation}: off by {error:e}");
                }
            }
        }
    }
}

#[test]
fn other_outputs_go_on_from_part_to_part() {
    let paths = Paths::new(
        r#"#all = affine_map<(k, j) -> (k, j)>
        #column = affine_map<(k, j) -> (j)>
        !f = tensor<70xf32>
        func.func @main(%x: tensor<?x70xf32>) -> (!f, !f, !f) {
          %start = arith.constant dense<2.0> : !f
          %r:3 = linalg.generic {indexing_maps = [#all, #column, #column, #column], iterator_types = ["reduction", "parallel"]}
            ins(%x : tensor<?x70xf32>) outs(%start, %start, %start : !f, !f, !f) {
          ^bb0(%e: f32, %sum: f32, %top: f32, %capped: f32):
            %limit = arith.constant 1000.0 : f32
            %a = arith.addf %sum, %e : f32
            %b = arith.maximumf %top, %e : f32
            %more = arith.addf %capped, %e : f32
            %c = arith.minimumf %more, %limit : f32
            linalg.yield %a, %b, %c : f32, f32, f32
          } -> (!f, !f, !f)
          return %r#0, %r#1, %r#2 : !f, !f, !f
        }"#,
    );
    let columns = |value: f32| Array1::from_elem(70, value);
    let mut x = Array2::from_elem((5000, 70), 1f32);
    x.row_mut(300).fill(9.0);
    paths.gives("main", &x, (columns(5010.0), columns(9.0), columns(1000.0)));
    x.row_mut(300).fill(f32::INFINITY);
    paths.gives(
        "main",
        &x,
        (
            columns(f32::INFINITY),
            columns(f32::INFINITY),
            columns(1000.0),
        ),
    );
    let none = Array2::<f32>::zeros((0, 70));
    paths.gives("main", &none, (columns(2.0), columns(2.0), columns(2.0)));
}

#[test]
fn halves_are_widened_just_where_the_output_is_apart() {
    let paths = Paths::everywhere(
        r#"
        func.func private @sum(%x: memref<4xf16>, %o: memref<f16, strided<[], offset: 3>>) {
          linalg.generic {indexing_maps=[affine_map<(i)->(i)>, affine_map<(i)->()>], iterator_types=["reduction"]} ins(%x: memref<4xf16>) outs(%o: memref<f16, strided<[], offset: 3>>) {
          ^bb0(%a: f16, %b: f16):
            %s = arith.addf %a, %b : f16
            linalg.yield %s : f16 }
          return }
        func.func @half_overlap() -> f16 {
          %x = memref.alloc() : memref<4xf16>
          %one = arith.constant 1.0 : f16
          linalg.fill ins(%one: f16) outs(%x: memref<4xf16>)
          %o = memref.subview %x[3][1][1] : memref<4xf16> to memref<f16, strided<[], offset: 3>>
          call @sum(%x, %o) : (memref<4xf16>, memref<f16, strided<[], offset: 3>>) -> ()
          %v = memref.load %o[] : memref<f16, strided<[], offset: 3>>
          return %v : f16 }
        func.func @half_stall() -> bf16 {
          %x = memref.alloc() : memref<4097xbf16>
          %one = arith.constant 1.0 : bf16
          %zero = arith.constant 0.0 : bf16
          linalg.fill ins(%one: bf16) outs(%x: memref<4097xbf16>)
          %f = memref.subview %x[0][4096][1] : memref<4097xbf16> to memref<4096xbf16, strided<[1]>>
          %s = memref.expand_shape %f [[0, 1]] output_shape [64, 64] : memref<4096xbf16, strided<[1]>> into memref<64x64xbf16>
          %o = memref.subview %x[4096][1][1] : memref<4097xbf16> to memref<bf16, strided<[], offset: 4096>>
          memref.store %zero, %o[] : memref<bf16, strided<[], offset: 4096>>
          linalg.generic {indexing_maps=[affine_map<(i,j)->(i,j)>, affine_map<(i,j)->()>], iterator_types=["reduction","reduction"]} ins(%s: memref<64x64xbf16>) outs(%o: memref<bf16, strided<[], offset: 4096>>) {
          ^bb0(%a: bf16, %b: bf16):
            %r = arith.addf %a, %b : bf16
            linalg.yield %r : bf16 }
          %v = memref.load %o[] : memref<bf16, strided<[], offset: 4096>>
          return %v : bf16 }"#,
    );
    paths.gives("half_overlap", (), opsmith::half::f16::from_f32(8.));
    paths.gives("half_stall", (), opsmith::half::bf16::from_f32(4096.));
}
