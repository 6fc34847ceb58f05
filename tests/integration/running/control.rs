//! Loops, branches and calls, with tensors carried through them.

use super::Paths;
use opsmith::ndarray::array;

#[test]
fn structured_loops_carry_tensors() {
    let paths = Paths::new(
        "
        !t = tensor<?xi32>
        func.func private @add(%x: !t, %y: !t) -> !t {
          %z = arith.addi %x, %y : !t
          return %z : !t
        }
        func.func @fibonacci(%x: !t, %n: index, %step: index) -> (!t, !t) {
          %zero = arith.constant 0 : index
          %r:2 = scf.for %i = %zero to %n step %step iter_args(%a = %x, %b = %x) -> (!t, !t) {
            %c = func.call @add(%a, %b) : (!t, !t) -> !t
            scf.yield %b, %c : !t, !t
          }
          return %r#0, %r#1 : !t, !t
        }
        func.func @grow(%x: !t, %n: index) -> !t {
          %zero = arith.constant 0 : index
          %y = scf.while (%a = %x) : (!t) -> !t {
            %size = tensor.dim %a, %zero : !t
            %more = arith.cmpi slt, %size, %n : index
            scf.condition(%more) %a : !t
          } do {
          ^bb0(%a: !t):
            %b = tensor.concat dim(0) %a, %x : (!t, !t) -> !t
            scf.yield %b : !t
          }
          return %y : !t
        }
        func.func @shrink(%x: !t, %n: index) -> !t {
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %y = scf.for %i = %zero to %n step %one iter_args(%a = %x) -> !t {
            %size = tensor.dim %a, %zero : !t
            %less = arith.subi %size, %one : index
            %b = tensor.extract_slice %a[1] [%less] [1] : !t to !t
            scf.yield %b : !t
          }
          return %y : !t
        }
        func.func @choose(%x: !t, %double: i1) -> !t {
          %y = scf.if %double -> !t {
            %z = func.call @add(%x, %x) : (!t, !t) -> !t
            scf.yield %z : !t
          } else {
            scf.yield %x : !t
          }
          return %y : !t
        }",
    );
    let x = array![1, 2];
    paths.gives(
        "fibonacci",
        (&x, 4i64, 1i64),
        (array![5, 10], array![8, 16]),
    );
    paths.gives("fibonacci", (&x, 0i64, 1i64), (x.clone(), x.clone()));
    paths.fails("fibonacci", (&x, 4i64, 0i64), "step is not positive");
    let twice = (array![2, 4], array![3, 6]);
    paths.gives("fibonacci", (&x, i64::MAX, 1i64 << 62), twice);
    paths.gives("grow", (&x, 5i64), array![1, 2, 1, 2, 1, 2]);
    paths.gives("shrink", (&array![1, 2, 3], 2i64), array![3]);
    paths.fails("shrink", (&x, 3i64), "negative");
    paths.gives("choose", (&x, true), array![2, 4]);
    paths.gives("choose", (&x, false), x.clone());
    assert_eq!(x, array![1, 2]);
}

#[test]
fn functions_have_several_blocks() {
    let paths = Paths::new(
        "
        !t = tensor<?xi32>
        func.func @double(%x: !t, %n: i32) -> !t {
          %zero = arith.constant 0 : i32
          %one = arith.constant 1 : i32
          cf.br ^test(%x, %n : !t, i32)
        ^test(%a: !t, %left: i32):
          %done = arith.cmpi eq, %left, %zero : i32
          cf.cond_br %done, ^exit, ^body
        ^body:
          %b = arith.addi %a, %a : !t
          %less = arith.subi %left, %one : i32
          cf.br ^test(%b, %less : !t, i32)
        ^exit:
          return %a : !t
        }
        func.func @early(%x: !t, %i: index, %which: i32) -> i32 {
          cf.switch %which : i32, [default: ^read, 1: ^same]
        ^same:
          return %which : i32
        ^read:
          %y = tensor.extract %x[%i] : !t
          return %y : i32
        ^unreachable:
          %z = arith.divsi %which, %which : i32
          return %z : i32
        }",
    );
    let x = array![1, 2];
    paths.gives("double", (&x, 3), array![8, 16]);
    paths.gives("double", (&x, 0), array![1, 2]);
    paths.gives("early", (&x, 9i64, 1), 1);
    paths.gives("early", (&x, 1i64, 0), 2);
    paths.fails("early", (&x, 9i64, 0), "out of range");
}

#[test]
fn a_switch_compares_the_whole_index() {
    let paths = Paths::new(
        "
        func.func @switch(%i: index, %a: i32, %b: i32, %c: i32) -> i32 {
          %y = scf.index_switch %i -> i32
          case 1 { scf.yield %a : i32 }
          case 4294967298 { scf.yield %b : i32 }
          default {
            %z = scf.execute_region -> i32 { scf.yield %c : i32 }
            scf.yield %z : i32
          }
          return %y : i32
        }",
    );
    for (index, expected) in [
        (1i64, 10),
        (2, 30),
        ((1 << 32) + 1, 30),
        ((1 << 32) + 2, 20),
    ] {
        paths.gives("switch", (index, 10, 20, 30), expected);
    }
}

#[test]
fn affine_ops_are_checked() {
    let paths = Paths::new(
        "
        func.func @evens(%x: memref<?xi32>, %n: index) -> memref<4xi32> {
          %y = memref.alloc() : memref<4xi32>
          affine.for %i = 0 to %n {
            affine.if affine_set<(i) : (i - 1 >= 0)>(%i) {
              %v = affine.load %x[2 * %i] : memref<?xi32>
              affine.store %v, %y[%i] : memref<4xi32>
            }
          }
          return %y : memref<4xi32>
        }
        func.func @apply(%i: index, %n: index) -> index {
          %y = affine.min affine_map<(i)[n] -> (i floordiv n, 5)>(%i)[%n]
          return %y : index
        }",
    );
    let x = array![1, 2, 3, 4, 5];
    paths.gives("evens", (&x, 3i64), array![0, 3, 5, 0]);
    paths.fails("evens", (&x, 4i64), "`memref.load`");
    paths.fails(
        "evens",
        (&opsmith::ndarray::Array1::<i32>::ones(20), 5i64),
        "`memref.store`",
    );
    paths.gives("apply", (-7i64, 2i64), -4i64);
    paths.fails("apply", (7i64, 0i64), "division by zero");
}
