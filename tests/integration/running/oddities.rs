//! Odd but valid programs, which the steps that restate ops for speed must get right too.

use super::{Paths, assert_close, whole_numbers};
use crate::dialects::context;
use crate::support::both_paths;
use fastrand::Rng;
use opsmith::dialects::tm_tensor;
use opsmith::ndarray::{Array1, Array2, ArrayD, array};
use opsmith::prelude::*;

#[test]
fn float_products_in_separate_ops_keep_their_order() {
    let context = Context::new();
    let mut module = Module::new(&context);
    let built = module.func("f", [[30, 30]; 3].map(tensor::<f32>), |f, [a, b, c]| {
        let first = f.emit(einsum("ij,jk->ijk", [a, b]))?;
        Ok([f.emit(einsum("ijk,kl->i", [first, c]))?])
    });
    built.unwrap();
    let [small, large] = [-80, 80].map(|power| Array2::from_elem((30, 30), 2_f32.powi(power)));
    let [expected, found] = both_paths(&module).map(|it| {
        it.call::<ArrayD<f32>>("f", (&small, &large, &large))
            .unwrap()
    });
    assert_close(&found, &expected);
}

#[op]
fn chain(a: Tensor<f32, I, J>, b: Tensor<f32, J, K>, c: Tensor<f32, K, L>, y: Out<f32, I, L>) {
    y[[i, l]] = sum(|j, k| a[[i, j]] * b[[j, k]] * c[[k, l]]);
}

#[test]
fn an_ordered_sum_of_no_terms_is_zero_and_a_tie_keeps_the_written_order() {
    let nan = |shape| Array2::from_elem(shape, f32::NAN);
    for (j, k) in [(0, 2), (2, 0)] {
        let y = chain::run(&nan((2, j)), &nan((j, k)), &nan((k, 2))).unwrap();
        assert_eq!(y, Array2::<f32>::zeros((2, 2)));
    }
    let [small, large] = [-80, 80].map(|power| Array2::from_elem((1, 1), 2_f32.powi(power)));
    assert_eq!(chain::run(&small, &large, &large).unwrap(), large);
}

#[op]
fn paired(a: Tensor<i8, J, K>, b: Tensor<i8, N, H, K>, y: Out<i32, N>) {
    y[[n]] = sum(|j, k| a[[j, k]] as i32 * b[[n, j / 2, k]] as i32);
}

#[test]
fn the_rest_of_a_divided_loop_still_multiplies_words() {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [tensor::<i8>([5, 128]), tensor::<i8>([64, 3, 128])];
    module
        .func("f", inputs, |f, [a, b]| Ok([f.emit(paired(a, b))?]))
        .unwrap();
    let mut random = Rng::with_seed(0);
    let [a, b] =
        [&[5, 128][..], &[64, 3, 128]].map(|it| ArrayD::from_shape_simple_fn(it, || random.i8(..)));
    let [expected, found] =
        both_paths(&module).map(|it| it.call::<Array1<i32>>("f", (&a, &b)).unwrap());
    assert_eq!(found, expected);
}

#[test]
fn an_index_that_cse_would_confuse_with_an_outer_one_is_refused() {
    let text = r#"#each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    func.func @f(%outer: memref<8xindex>, %inner: memref<32xindex>) {
      linalg.generic #each outs(%outer : memref<8xindex>) {
      ^bb0(%a: index):
        %i = linalg.index 0 : index
        linalg.generic #each outs(%inner : memref<32xindex>) {
        ^bb0(%b: index):
          %j = linalg.index 0 : index
          linalg.yield %j : index
        }
        linalg.yield %i : index
      }
      return
    }"#;
    let context = Context::new();
    let error =
        Program::compile(&Module::parse(&context, text).unwrap(), &Target::host()).unwrap_err();
    assert!(error.message().contains("inside another"), "{error}");
}

#[test]
fn a_row_may_be_spelled_with_a_column_that_cancels() {
    let paths = Paths::new(
        r#"func.func @f(%x: tensor<512x512xf32>) -> tensor<512x512xf32> {
          %c1 = arith.constant 1 : index
          %last = arith.constant 511 : index
          %twice = arith.addf %x, %x : tensor<512x512xf32>
          %e = tensor.empty() : tensor<512x512xf32>
          %y = linalg.generic {indexing_maps = [affine_map<(h, w) -> (h, w)>],
            iterator_types = ["parallel", "parallel"]} outs(%e : tensor<512x512xf32>) {
          ^bb0(%o: f32):
            %h = linalg.index 0 : index
            %w = linalg.index 1 : index
            %a = arith.addi %h, %w : index
            %b = arith.addi %a, %c1 : index
            %c = arith.subi %b, %w : index
            %row = arith.minsi %c, %last : index
            %r = tensor.extract %twice[%row, %w] : tensor<512x512xf32>
            linalg.yield %r : f32
          } -> tensor<512x512xf32>
          return %y : tensor<512x512xf32>
        }"#,
    );
    let x = whole_numbers(&mut Rng::with_seed(0), &[512, 512]);
    let expected = Array2::from_shape_fn((512, 512), |(h, w)| 2.0 * x[[(h + 1).min(511), w]]);
    paths.gives("f", &x, expected);
}

#[test]
fn a_table_is_as_long_as_its_loop_and_not_as_its_input() {
    let paths = Paths::new(
        r#"func.func @f(%x: tensor<64xi32>, %p: memref<?xi32>, %one: memref<1xi32>, %y: memref<9x?xi32>) {
          %mask = arith.constant 63 : i32
          linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (j + k)>, affine_map<(i, j, k) -> (k)>,
            affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}
            ins(%p, %one : memref<?xi32>, memref<1xi32>) outs(%y : memref<9x?xi32>) {
          ^bb0(%a: i32, %b: i32, %o: i32):
            %low = arith.andi %a, %mask : i32
            %at = arith.index_cast %low : i32 to index
            %r = tensor.extract %x[%at] : tensor<64xi32>
            linalg.yield %r : i32
          }
          return
        }"#,
    );
    let [x, p, one] = [64, 2_000_000, 1].map(|length| Array1::from_iter(0..length));
    for program in &paths.0 {
        let mut y = Array2::<i32>::zeros((9, 40));
        program.call::<()>("f", (&x, &p, &one, &mut y)).unwrap();
        assert_eq!(y, Array2::from_shape_fn((9, 40), |(_, j)| j as i32));
    }
}

#[test]
fn a_size_may_be_asserted_to_be_zero_and_a_lookup_may_be_hoisted() {
    let paths = Paths::new(
        r#"func.func @empty(%x: tensor<?x?xi32>, %start: tensor<i32>) -> tensor<i32> {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %width = tensor.dim %x, %c1 : tensor<?x?xi32>
          %is_empty = arith.cmpi eq, %width, %c0 : index
          cf.assert %is_empty, "it has columns"
          %sum = linalg.reduce { arith.addi } ins(%x : tensor<?x?xi32>) outs(%start : tensor<i32>) dimensions = [0, 1]
          return %sum : tensor<i32>
        }
        #each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        func.func @hoisted(%x: tensor<3xi32>) -> tensor<3xi32> {
          %c0 = arith.constant 0 : index
          %c2 = arith.constant 2 : index
          %e = tensor.empty() : tensor<3xi32>
          %flipped = linalg.generic #each outs(%e : tensor<3xi32>) {
          ^bb0(%o: i32):
            %i = linalg.index 0 : index
            %at = arith.subi %c2, %i : index
            %r = tensor.extract %x[%at] : tensor<3xi32>
            linalg.yield %r : i32
          } -> tensor<3xi32>
          %first = tensor.extract %flipped[%c0] : tensor<3xi32>
          %y = linalg.generic #each outs(%e : tensor<3xi32>) {
          ^bb0(%o: i32):
            linalg.yield %first : i32
          } -> tensor<3xi32>
          return %y : tensor<3xi32>
        }"#,
    );
    let start = opsmith::ndarray::arr0(7);
    paths.gives(
        "empty",
        (&Array2::<i32>::zeros((3, 0)), &start),
        start.clone(),
    );
    paths.gives("hoisted", &array![1, 2, 3], array![3, 3, 3]);
}

#[test]
fn sizes_that_differ_fail_in_a_sort_and_before_a_scatter() {
    let context = context(tm_tensor::dialect());
    let module = Module::parse(
        &context,
        r#"func.func @sort(%k: tensor<?xi32>, %v: tensor<?xi32>) -> tensor<?xi32> {
          %r:2 = tm_tensor.sort dimension(0) outs(%k, %v : tensor<?xi32>, tensor<?xi32>) {
          ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
            %t = arith.cmpi sle, %a, %b : i32
            tm_tensor.yield %t : i1
          } -> tensor<?xi32>, tensor<?xi32>
          return %r#1 : tensor<?xi32>
        }
        func.func @scatter(%y: tensor<3xi32>, %at: tensor<?xi32>) -> tensor<3xi32> {
          %e = tensor.empty() : tensor<2x3xi32>
          %b = linalg.generic {indexing_maps = [affine_map<(a, b) -> (b)>, affine_map<(a, b) -> (a, b)>],
            iterator_types = ["parallel", "parallel"]} ins(%at : tensor<?xi32>) outs(%e : tensor<2x3xi32>) {
          ^bb0(%a: i32, %o: i32):
            linalg.yield %a : i32
          } -> tensor<2x3xi32>
          %flat = tensor.collapse_shape %b [[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
          %t = tensor.expand_shape %flat [[0, 1]] output_shape [6, 1] : tensor<6xi32> into tensor<6x1xi32>
          %ones = arith.constant dense<1> : tensor<2x3xi32>
          %x = tensor.collapse_shape %ones [[0, 1]] : tensor<2x3xi32> into tensor<6xi32>
          %r = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
            ins(%x, %t : tensor<6xi32>, tensor<6x1xi32>) outs(%y : tensor<3xi32>) {
          ^bb0(%a: i32, %c: i32):
            tm_tensor.yield %a : i32
          } -> tensor<3xi32>
          return %r : tensor<3xi32>
        }"#,
    );
    let paths = Paths(both_paths(&module.unwrap()).into());
    let [short, long] = [3, 5].map(Array1::<i32>::zeros);
    for name in ["sort", "scatter"] {
        paths.fails(name, (&short, &long), "differ");
    }
}

#[test]
fn a_generic_is_not_trusted_for_its_likeness_to_one_that_verifies() {
    let generic =
        "linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], \
        iterator_types = [\"parallel\"]} ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
          ^bb0(%a: f32, %b: f32): linalg.yield %a : f32
        } -> tensor<4xf32>";
    let text = format!(
        "func.func @f(%x: tensor<4xf32>, %longer: tensor<5xf32>, %whole: i32) {{
          %0 = {generic} %1 = {generic} %2 = {generic} %3 = {generic} return
        }}"
    );
    let context = Context::new();
    let mut module = Module::parse(&context, &text).unwrap();
    let are_trusted = context.remembering_outlines(|| {
        module.edit(|builder| {
            let body = builder.block().unwrap().last().unwrap().body(0).unwrap();
            let (ops, arguments) = (Vec::from_iter(body.ops()), Vec::from_iter(body.arguments()));
            let end = ops[2].body(0).unwrap().last().unwrap();
            builder.set_operand(ops[1], 0, arguments[1]).unwrap();
            builder.set_operand(end, 0, arguments[2]).unwrap();
            [0, 1, 2, 3].map(|position| ops[position].is_effect_free())
        })
    });
    assert_eq!(are_trusted, [true, false, false, true]);
}

#[test]
fn a_nan_from_a_maximum_outside_the_body_is_kept() {
    let paths = Paths::new(
        r#"func.func @f(%x: tensor<16xf32>, %a: f32, %b: f32) -> tensor<16xi1> {
          %floor = arith.maximumf %a, %b : f32
          %empty = tensor.empty() : tensor<16xf32>
          %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
            iterator_types = ["parallel"]} ins(%x : tensor<16xf32>) outs(%empty : tensor<16xf32>) {
          ^bb0(%v: f32, %o: f32):
            %raised = arith.maximumf %floor, %v : f32
            linalg.yield %raised : f32
          } -> tensor<16xf32>
          %is_nan = arith.cmpf uno, %y, %y : tensor<16xf32>
          return %is_nan : tensor<16xi1>
        }"#,
    );
    let x = Array1::<f32>::ones(16);
    paths.gives("f", (&x, f32::NAN, 1_f32), Array1::from_elem(16, true));
}

#[test]
fn a_transposed_result_keeps_a_dimension_that_no_loop_walks() {
    let paths = Paths::new(
        r#"func.func @f(%x: tensor<2x3xf32>) -> tensor<1x3xf32> {
          %empty = tensor.empty() : tensor<1x3x2xf32>
          %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (0, i, j)>],
            iterator_types = ["parallel", "parallel"]} ins(%x : tensor<2x3xf32>) outs(%empty : tensor<1x3x2xf32>) {
          ^bb0(%v: f32, %o: f32):
            %square = arith.mulf %v, %v : f32
            linalg.yield %square : f32
          } -> tensor<1x3x2xf32>
          %zeros = arith.constant dense<0.0> : tensor<1x3xf32>
          %sum = linalg.reduce { arith.addf } ins(%y : tensor<1x3x2xf32>) outs(%zeros : tensor<1x3xf32>) dimensions = [2]
          return %sum : tensor<1x3xf32>
        }"#,
    );
    let x = array![[1_f32, 2., 3.], [4., 5., 6.]];
    paths.gives("f", &x, array![[17_f32, 29., 45.]]);
}

#[test]
fn an_argmax_may_have_a_loop_that_its_candidates_lack() {
    for (candidate, expected) in [("%x", 4095_i64), ("%scalar", 0)] {
        let paths = Paths::new(&format!(
            r#"func.func @f(%row: tensor<4096xf32>, %scalar: f32) -> tensor<1xi64> {{
              %low = arith.constant dense<-7.0> : tensor<1xf32>
              %none = arith.constant dense<-1> : tensor<1xi64>
              %r:2 = linalg.generic {{iterator_types = ["parallel", "reduction"], indexing_maps = [
                affine_map<(u, n) -> (n)>, affine_map<(u, n) -> (u)>, affine_map<(u, n) -> (u)>]}}
                ins(%row : tensor<4096xf32>) outs(%low, %none : tensor<1xf32>, tensor<1xi64>) {{
              ^bb0(%x: f32, %old: f32, %at: i64):
                %n = linalg.index 1 : index
                %here = arith.index_cast %n : index to i64
                %wins = arith.cmpf ogt, {candidate}, %old : f32
                %best = arith.select %wins, {candidate}, %old : f32
                %next = arith.select %wins, %here, %at : i64
                linalg.yield %best, %next : f32, i64
              }} -> (tensor<1xf32>, tensor<1xi64>)
              return %r#1 : tensor<1xi64>
            }}"#
        ));
        let row = Array1::from_shape_fn(4096, |at| at as f32);
        paths.gives("f", (&row, 1_f32), array![expected]);
    }
}
