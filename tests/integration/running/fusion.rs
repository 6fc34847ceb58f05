//! Corners of fusion that random chains do not reach.

use super::Paths;
use opsmith::ndarray::{Array1, Array2, Array3, Axis, arr0, s};
use opsmith::prelude::*;
use std::io::Write;
use std::process::{Command, Stdio};

#[test]
fn a_reduction_of_booleans_across_lanes_keeps_its_value() {
    for op in ["maxsi", "minsi", "maxui", "minui", "andi", "ori"] {
        let paths = Paths::new(&format!(
            "func.func @f(%x: tensor<101xi1>, %start: tensor<i1>) -> tensor<i1> {{
               %y = linalg.reduce {{ arith.{op} }} ins(%x : tensor<101xi1>) outs(%start : tensor<i1>) dimensions = [0]
               return %y : tensor<i1>
             }}"
        ));
        for value in [false, true] {
            paths.gives("f", (&Array1::from_elem(101, value), &arr0(value)), value);
        }
    }
}

#[test]
fn a_reduction_starts_from_a_window_of_a_larger_array() {
    let paths = Paths::new(
        r#"func.func @f(%wide: memref<9x40xi32>, %x: memref<5x20x7xi32>) -> memref<5x1x20xi32> {
             %y = memref.alloc() : memref<5x1x20xi32>
             linalg.generic {indexing_maps = [affine_map<(i, u, j) -> (i + u, u + j)>, affine_map<(i, u, j) -> (i, u, j)>],
                             iterator_types = ["parallel", "parallel", "parallel"]}
               ins(%wide : memref<9x40xi32>) outs(%y : memref<5x1x20xi32>) { ^bb0(%a: i32, %old: i32): linalg.yield %a : i32 }
             linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, 0, j)>],
                             iterator_types = ["parallel", "parallel", "reduction"]}
               ins(%x : memref<5x20x7xi32>) outs(%y : memref<5x1x20xi32>) {
               ^bb0(%a: i32, %old: i32): %sum = arith.addi %a, %old : i32 linalg.yield %sum : i32 }
             return %y : memref<5x1x20xi32>
           }"#,
    );
    let wide = Array2::from_shape_fn((9, 40), |(i, j)| (100 * i + j) as i32);
    let x = Array3::from_shape_fn((5, 20, 7), |(i, j, k)| (i + j * k) as i32);
    let expected = x.sum_axis(Axis(2)) + wide.slice(s![..5, ..20]);
    paths.gives("f", (&wide, &x), expected.insert_axis(Axis(1)));
}

#[test]
fn a_long_chain_of_shuffles_compiles() {
    let shuffle = |round: usize| {
        format!(
            r#"%v{} = linalg.generic {{indexing_maps = [affine_map<(i) -> (i floordiv 2 + (i mod 2) * 32)>, affine_map<(i) -> (i)>],
                 iterator_types = ["parallel"]}} ins(%v{round} : tensor<64xi32>) outs(%v0 : tensor<64xi32>) {{
                 ^bb0(%a: i32, %old: i32): linalg.yield %a : i32 }} -> tensor<64xi32>
            "#,
            round + 1
        )
    };
    let paths = Paths::new(&format!(
        "func.func @f(%v0: tensor<64xi32>) -> tensor<64xi32> {{ {} return %v61 : tensor<64xi32> }}",
        (0..61).map(shuffle).collect::<String>()
    ));
    // Each six rounds restore the order.
    let expected = Array1::from_iter((0..64).map(|i| i / 2 + i % 2 * 32));
    paths.gives("f", &Array1::from_iter(0..64), expected);
}

#[test]
fn a_static_zero_collapses_with_a_dynamic_size() {
    let paths = Paths::new(
        "func.func @f(%x: tensor<0x?x?xi32>) -> tensor<?x?xi32> {
           %y = tensor.collapse_shape %x [[0, 1], [2]] : tensor<0x?x?xi32> into tensor<?x?xi32>
           return %y : tensor<?x?xi32>
         }",
    );
    paths.gives(
        "f",
        &Array3::<i32>::zeros((0, 3, 5)),
        Array2::<i32>::zeros((0, 5)),
    );
}

#[test]
fn kernels_that_differ_only_in_a_nan_keep_its_bits() {
    let function = |bits: u32| {
        format!(
            "func.func @f{bits}(%x: tensor<40xi1>) -> tensor<40xf32> {{
               %nan = arith.constant dense<0x{bits:X}> : tensor<40xf32>
               %zero = arith.constant dense<0.0> : tensor<40xf32>
               %y = arith.select %x, %nan, %zero : tensor<40xi1>, tensor<40xf32>
               return %y : tensor<40xf32>
             }}"
        )
    };
    let nans = [0x7FC0_0000, 0xFFC0_0000, 0xFF80_0123];
    for program in Paths::new(&nans.map(function).concat()).0 {
        for bits in nans {
            let y: Array1<f32> = program
                .call(&format!("f{bits}"), &Array1::from_elem(40, true))
                .unwrap();
            assert_eq!(y.mapv(f32::to_bits), Array1::from_elem(40, bits));
        }
    }
}

#[test]
fn a_long_chain_of_products_is_cut_into_short_kernels() {
    let context = Context::new();
    let mut module = Module::new(&context);
    let types = [[DYNAMIC, 16], [16, 16]].map(tensor::<f32>);
    module
        .func("f", types, |f, [x, w]| {
            Ok([(0..12).try_fold(x, |x, _| f.emit(einsum("mk,kn->mn", [x, w])))?])
        })
        .unwrap();
    let mut program = Program::compile(&module, &Target::host()).unwrap();
    let x = Array2::from_shape_fn((70, 16), |(i, j)| (i * j) as f32);
    let (y, kernels) = program
        .profile(|program| program.call::<Array2<f32>>("f", (&x, &(Array2::<f32>::eye(16) * 2.0))));
    assert_eq!(y.unwrap(), x * 4096.0);
    assert_eq!(kernels.len(), 3, "{kernels:?}");
}

#[op]
fn spread<T: Float>(x: Tensor<T, M, N>, y: Out<T, M>) {
    weight[[m, n]] = (x[[m, n]] - max(|j| x[[m, j]])).exp();
    total[[m]] = sum(|j| weight[[m, j]]);
    y[[m]] = sum(|j| weight[[m, j]] / total[[m]]);
}

fn spreading(context: &Context) -> Module<'_> {
    let mut module = Module::new(context);
    module
        .func("f", [tensor::<f32>([DYNAMIC, DYNAMIC])], |f, [x]| {
            Ok([f.emit(spread(x))?])
        })
        .unwrap();
    module
}

#[test]
fn no_rows_need_no_scratch_however_long_they_are() {
    let context = Context::new();
    let module = spreading(&context);
    let paths = Paths(crate::support::both_paths(&module).into());
    paths.gives(
        "f",
        &Array2::<f32>::zeros((0, 1 << 50)),
        Array1::<f32>::zeros(0),
    );
}

#[test]
fn a_large_op_runs_where_no_thread_can_start() {
    let text = "func.func @main() -> f32 {
          %ones = arith.constant dense<1.0> : tensor<300x300xf32>
          %y = linalg.matmul ins(%ones, %ones : tensor<300x300xf32>, tensor<300x300xf32>)
            outs(%ones : tensor<300x300xf32>) -> tensor<300x300xf32>
          %last = arith.constant 299 : index
          %corner = tensor.extract %y[%last, %last] : tensor<300x300xf32>
          return %corner : f32
        }";
    // No system has room for such a stack.
    let mut child = Command::new(env!("CARGO_BIN_EXE_opsmith"))
        .args(["run", "-"])
        .env("RUST_MIN_STACK", (1_u64 << 60).to_string())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert!(String::from_utf8_lossy(&output.stdout).contains("301"));
}

#[test]
fn threads_and_pools_share_one_program() {
    let context = Context::new();
    let module = spreading(&context);
    let program = Program::compile(&module, &Target::host().threads(3)).unwrap();
    let x = Array2::from_shape_fn((500, 300), |(i, j)| (i * j % 17) as f32);
    let call = || program.call::<Array1<f32>>("f", &x).unwrap();
    let expected = call();
    assert!(expected.iter().all(|total| (total - 1.0).abs() < 1e-4));
    std::thread::scope(|scope| {
        for size in 1..5 {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(size)
                .build()
                .unwrap();
            let check = || (0..10).for_each(|_| assert_eq!(call(), expected));
            scope.spawn(check);
            // Every thread of the pool is a caller, so none is free to help.
            scope.spawn(move || pool.broadcast(|_| check()));
        }
    });
}
