//! Views that are not row-major, and memrefs that overlap.

use super::Paths;
use opsmith::ndarray::{Array1, Array2, array, s};
use opsmith::prelude::*;

#[test]
fn a_strided_view_crosses_every_boundary() {
    let paths = Paths::everywhere(
        "
        !whole = tensor<2x4xi32>
        !part = tensor<2x?xi32>
        func.func @result(%x: !whole, %n: index) -> !part {
          %y = tensor.extract_slice %x[0, 0] [2, %n] [1, 1] : !whole to !part
          return %y : !part
        }
        func.func private @double(%x: !part) -> !part {
          %y = arith.addi %x, %x : !part
          return %y : !part
        }
        func.func @argument(%x: !whole, %n: index) -> !part {
          %y = tensor.extract_slice %x[0, 0] [2, %n] [1, 1] : !whole to !part
          %z = call @double(%y) : (!part) -> !part
          return %z : !part
        }
        func.func @carried(%x: !whole, %n: index) -> !part {
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %start = tensor.cast %x : !whole to !part
          %y = scf.for %i = %zero to %n step %one iter_args(%v = %start) -> !part {
            %size = tensor.dim %v, %one : !part
            %less = arith.subi %size, %one : index
            %w = tensor.extract_slice %v[0, 0] [2, %less] [1, 1] : !part to !part
            scf.yield %w : !part
          }
          return %y : !part
        }
        func.func @branched(%x: !whole, %n: index) -> !part {
          %y = tensor.extract_slice %x[0, 0] [2, %n] [1, 1] : !whole to !part
          cf.br ^end(%y : !part)
        ^end(%z: !part):
          return %z : !part
        }",
    );
    let x = array![[0, 1, 2, 3], [4, 5, 6, 7]];
    for name in ["result", "carried", "branched"] {
        paths.gives(name, (&x, 2usize), array![[0, 1], [4, 5]]);
    }
    paths.gives("argument", (&x, 2usize), array![[0, 2], [8, 10]]);
}

#[test]
fn two_results_of_a_call_are_two_tensors() {
    Paths::everywhere(
        "
        !t = tensor<2xi32>
        func.func private @twice(%x: !t) -> (!t, !t) {
          %y = arith.addi %x, %x : !t
          return %y, %y : !t, !t
        }
        func.func @f(%x: !t, %v: i32) -> (!t, !t) {
          %zero = arith.constant 0 : index
          %a, %b = call @twice(%x) : (!t) -> (!t, !t)
          %c = tensor.insert %v into %a[%zero] : !t
          return %c, %b : !t, !t
        }",
    )
    .gives("f", (&array![1, 2], 9), (array![9, 4], array![2, 4]));
}

#[test]
fn a_constant_that_a_call_returns_is_not_written() {
    let paths = Paths::everywhere(
        "
        func.func private @constant() -> tensor<2xi32> {
          %y = arith.constant dense<[1, 2]> : tensor<2xi32>
          return %y : tensor<2xi32>
        }
        func.func @f(%i: index, %v: i32) -> tensor<2xi32> {
          %x = call @constant() : () -> tensor<2xi32>
          %y = tensor.insert %v into %x[%i] : tensor<2xi32>
          return %y : tensor<2xi32>
        }",
    );
    paths.gives("f", (0usize, 9), array![9, 2]);
    paths.gives("f", (1usize, 9), array![1, 9]);
}

#[test]
fn overlapping_memrefs_give_the_result_of_plain_loops() {
    let paths = Paths::new(
        "
        !m = memref<?xi32>
        !view = memref<?xi32, strided<[1], offset: ?>>
        func.func private @accumulate(%a: !view, %b: !view) {
          linalg.add ins(%a, %b : !view, !view) outs(%b : !view)
          return
        }
        func.func @add(%m: !m, %from: index, %to: index, %n: index) {
          %a = memref.subview %m[%from] [%n] [1] : !m to !view
          %b = memref.subview %m[%to] [%n] [1] : !m to !view
          call @accumulate(%a, %b) : (!view, !view) -> ()
          return
        }
        func.func @copy(%m: !m, %from: index, %to: index, %n: index) {
          %a = memref.subview %m[%from] [%n] [1] : !m to !view
          %b = memref.subview %m[%to] [%n] [1] : !m to !view
          memref.copy %a, %b : !view to !view
          return
        }",
    );
    let count = 100usize;
    for (from, to) in [(0, 1), (1, 0), (0, 99), (0, 100), (7, 7), (100, 3)] {
        for (name, kept) in [("add", 1), ("copy", 0)] {
            let start = Array1::from_iter(0..200);
            let mut expected = start.clone();
            (0..count)
                .for_each(|i| expected[to + i] = expected[from + i] + kept * expected[to + i]);
            for program in &paths.0 {
                let mut found = start.clone();
                program
                    .call::<()>(name, (&mut found, from, to, count))
                    .unwrap();
                assert_eq!(found, expected, "{name} from {from} to {to}");
            }
        }
    }
}

#[test]
fn slices_that_interleave_without_overlap_keep_their_kernel() -> Result<()> {
    let (left, right) = (
        "memref<64x32xf32, strided<[64, 1]>>",
        "memref<64x32xf32, strided<[64, 1], offset: 32>>",
    );
    let text = format!(
        "func.func @f(%m: memref<64x64xf32>) {{
          %a = memref.subview %m[0, 0] [64, 32] [1, 1] : memref<64x64xf32> to {left}
          %b = memref.subview %m[0, 32] [64, 32] [1, 1] : memref<64x64xf32> to {right}
          linalg.add ins(%a, %a : {left}, {left}) outs(%b : {right})
          return
        }}"
    );
    let mut program = Program::compile(&Module::parse(&Context::new(), &text)?, &Target::host())?;
    let mut m = Array2::<f32>::ones((64, 64));
    let (outcome, kernels) = program.profile(|program| program.call::<()>("f", &mut m));
    outcome?;
    assert_eq!(m.slice(s![.., 32..]).sum(), 4096.);
    assert_eq!(
        kernels.iter().map(|kernel| kernel.operations).sum::<u128>(),
        2048
    );
    Ok(())
}

#[test]
fn a_collapse_is_checked_and_a_step_may_be_zero() {
    let paths = Paths::new(
        "
        !steps = memref<64xi32, strided<[?]>>
        !rows = memref<?x?xi32, strided<[?, 1]>>
        func.func @flatten(%m: memref<?x?xi32>, %n: index) -> memref<?xi32, strided<[1]>> {
          %part = memref.subview %m[0, 0] [2, %n] [1, 1] : memref<?x?xi32> to memref<2x?xi32, strided<[?, 1]>>
          %rows = memref.cast %part : memref<2x?xi32, strided<[?, 1]>> to !rows
          %flat = memref.collapse_shape %rows [[0, 1]] : !rows into memref<?xi32, strided<[?]>>
          %size = arith.addi %n, %n : index
          %copy = memref.alloc(%size) : memref<?xi32>
          memref.copy %flat, %copy : memref<?xi32, strided<[?]>> to memref<?xi32>
          %result = memref.cast %copy : memref<?xi32> to memref<?xi32, strided<[1]>>
          return %result : memref<?xi32, strided<[1]>>
        }
        func.func @change(%x: tensor<4xi32>, %step: index, %v: i32) -> tensor<2xi32> {
          %zero = arith.constant 0 : index
          %own = arith.addi %x, %x : tensor<4xi32>
          %y = tensor.extract_slice %own[0] [2] [%step] : tensor<4xi32> to tensor<2xi32>
          %z = tensor.insert %v into %y[%zero] : tensor<2xi32>
          return %z : tensor<2xi32>
        }
        func.func @insert(%x: tensor<4xi32>, %step: index) -> tensor<4xi32> {
          %y = tensor.insert_slice %x into %x[0] [4] [%step] : tensor<4xi32> into tensor<4xi32>
          return %y : tensor<4xi32>
        }
        func.func @add(%x: memref<64xi32>, %total: memref<64xi32>, %step: index) {
          %y = memref.subview %total[0] [64] [%step] : memref<64xi32> to !steps
          linalg.add ins(%x, %y : memref<64xi32>, !steps) outs(%y : !steps)
          return
        }
        func.func @step(%x: tensor<4xi32>, %step: index) -> tensor<2xi32> {
          %y = tensor.extract_slice %x[0] [2] [%step] : tensor<4xi32> to tensor<2xi32>
          return %y : tensor<2xi32>
        }",
    );
    let m = array![[1, 2], [3, 4]];
    paths.gives("flatten", (&m, 2usize), array![1, 2, 3, 4]);
    paths.fails("flatten", (&m, 1usize), "not contiguous");
    paths.gives("step", (&array![1, 2, 3, 4], 3usize), array![1, 4]);
    paths.gives("step", (&array![1, 2, 3, 4], 0usize), array![1, 1]);
    paths.gives("change", (&array![1, 2, 3, 4], 0usize, 9), array![9, 2]);
    paths.fails("insert", (&array![1, 2, 3, 4], 0usize), "step of zero");
    for program in &paths.0 {
        let mut total = Array1::<i32>::zeros(64);
        program
            .call::<()>("add", (&Array1::<i32>::ones(64), &mut total, 0usize))
            .unwrap();
        assert_eq!((total[0], total.sum()), (64, 64));
    }
}
