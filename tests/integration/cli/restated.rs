//! `ValueCheck` takes vectors, narrow integers and a random seed.

use super::edges::{assert_all_pass, assert_all_refuted, assert_refuted, exchange};
use super::folder::assert_contains;
use opsmith::prelude::*;

#[pass]
fn vectorize(func: &mut Func) -> Result<()> {
    func.tile_each(|op| Some(Tiling::new(vec![4; op.loop_sizes().len()]).vectorize()))
}

#[test]
fn vectorised_code_is_checked() {
    for (of, element) in [
        ("?x?", "f32"),
        ("7x7", "i32"),
        ("7x7", "i4"),
        ("?x?", "f16"),
    ] {
        let of = format!("tensor<{of}x{element}>");
        let source = format!(
            "func.func @f(%a: {of}, %b: {of}, %c: {of}) -> {of} {{
              %t = linalg.transpose ins(%b : {of}) outs(%c : {of}) permutation = [1, 0]
              %y = linalg.matmul ins(%a, %t : {of}, {of}) outs(%c : {of}) -> {of}
              return %y : {of}
            }}"
        );
        let context = Context::new();
        let pipeline = Pipeline::new().pass(vectorize).stock("canonicalize");
        let changed = ValueCheck::new().run(&pipeline, &Module::parse(&context, &source).unwrap());
        let changed = changed.unwrap_or_else(|error| panic!("{of}: {error}"));
        assert!(element == "i4" || changed.to_string().contains("vector.multi_reduction"));
    }
}

const MOVES: &str = "
func.func @main(%x: tensor<3x5xi32>, %m: memref<8xi32>, %n: i32) -> tensor<4x4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %box = vector.create_mask %c3, %c3 : vector<4x4xi1>
  %first = vector.constant_mask [3] : vector<4xi1>
  %a = vector.transfer_read %x[%c1, %c1], %n, %box {permutation_map = affine_map<(i, j) -> (j, i)>} : tensor<3x5xi32>, vector<4x4xi32>
  %b = vector.transpose %a, [1, 0] : vector<4x4xi32> to vector<4x4xi32>
  %row = vector.load %m[%c1] : memref<8xi32>, vector<4xi32>
  %some = vector.maskedload %m[%c3], %first, %row : memref<8xi32>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  %steps = vector.step : vector<4xindex>
  %twice = arith.addi %steps, %steps : vector<4xindex>
  %even = vector.gather %m[%c0][%twice], %first, %some : memref<8xi32>, vector<4xindex>, vector<4xi1>, vector<4xi32> into vector<4xi32>
  %mixed = vector.shuffle %even, %some [7, 0, 2, 5] : vector<4xi32>, vector<4xi32>
  %c = vector.insert %mixed, %b[3] : vector<4xi32> into vector<4x4xi32>
  %d = vector.outerproduct %even, %row, %c : vector<4xi32>, vector<4xi32>
  %spread = vector.broadcast %mixed : vector<4xi32> to vector<4x4xi32>
  %e = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>],
    iterator_types = [\"parallel\", \"parallel\", \"reduction\"]} %d, %a, %spread : vector<4x4xi32>, vector<4x4xi32> into vector<4x4xi32>
  %corner = vector.extract_strided_slice %e {offsets = [1, 2], sizes = [2, 2], strides = [1, 1]} : vector<4x4xi32> to vector<2x2xi32>
  %flat = vector.shape_cast %corner : vector<2x2xi32> to vector<4xi32>
  %f = vector.insert_strided_slice %corner, %e {offsets = [2, 0], strides = [1, 1]} : vector<2x2xi32> into vector<4x4xi32>
  %tops = vector.multi_reduction <maxsi>, %f, %flat [0] : vector<4x4xi32> to vector<4xi32>
  %least = vector.reduction <minsi>, %tops : vector<4xi32> into i32
  %one = vector.extract %flat[%c1] : i32 from vector<4xi32>
  %last = vector.from_elements %least, %one, %n, %least : vector<4xi32>
  %g = vector.outerproduct %last, %tops, %f : vector<4xi32>, vector<4xi32>
  %empty = arith.constant dense<0> : tensor<4x4xi32>
  %y = vector.transfer_write %g, %empty[%c0, %c0] : vector<4x4xi32>, tensor<4x4xi32>
  return %y : tensor<4x4xi32>
}";

/// MLIR's own lowering of the vector ops is the oracle: its results become a constant function.
#[test]
fn vector_ops_mean_what_mlir_makes_of_them() {
    let context = Context::new();
    let caller = "
      %x = arith.constant dense<[[3, -1, 4, 1, -5], [9, 2, -6, 5, 3], [-5, 8, 9, -7, 9]]> : tensor<3x5xi32>
      %m = memref.get_global @row : memref<8xi32>
      %n = arith.constant 11 : i32
      %y = call @main(%x, %m, %n) : (tensor<3x5xi32>, memref<8xi32>, i32) -> tensor<4x4xi32>
      return %y : tensor<4x4xi32>";
    let rest = MOVES.replace("func.func", "func.func private")
        + "memref.global constant @row : memref<8xi32> = dense<[2, 7, -1, 8, 2, -8, 1, 6]>";
    let source = format!("func.func @f() -> tensor<4x4xi32> {{ {caller} }} {rest}");
    let module = Module::parse(&context, &source).unwrap();
    #[allow(unsafe_code, reason = "the safe entry takes no vectors")]
    // SAFETY: Each access of the module is in range.
    let program = unsafe { Program::compile_trusted(&module, &Target::host().plain_loops(), &[]) };
    let expected: opsmith::ndarray::Array2<i32> = program.unwrap().call("f", ()).unwrap();
    let verdict = |expected: opsmith::ndarray::Array2<i32>| {
        let source = format!(
            "func.func @f() -> tensor<4x4xi32> {{ {caller} }}
            func.func private @new() -> tensor<4x4xi32> {{
              %y = arith.constant dense<{expected}> : tensor<4x4xi32>
              return %y : tensor<4x4xi32>
            }} {rest}"
        );
        let pipeline = Pipeline::new().pass(super::edges::swap);
        ValueCheck::new()
            .run(&pipeline, &Module::parse(&context, &source).unwrap())
            .map(drop)
    };
    assert_refuted(verdict(&expected + 1), "other numbers");
    verdict(expected).unwrap();
}

#[test]
fn a_vector_that_leaves_its_tensor_is_a_failure_and_no_crash() {
    let body = |promise| {
        format!(
            "%c0 = arith.constant 0 : index %pad = arith.constant 0.0 : f32
            %v = vector.transfer_read %x[%c0], %pad {{in_bounds = [{promise}]}} : tensor<?xf32>, vector<64xf32>
            %y = vector.reduction <add>, %v : vector<64xf32> into f32
            return %y : f32"
        )
    };
    let error = exchange("(%x: tensor<?xf32>) -> f32", &body(false), &body(true)).unwrap_err();
    assert_contains(error.message(), "the call now fails");
}

#[test]
fn narrow_integers_wrap_at_their_own_width() {
    for (element, bits) in [("i2", 2), ("i4", 4), ("i13", 13), ("i33", 33)] {
        let (least, last) = (-1i64 << (bits - 1), bits - 1);
        assert_all_refuted(
            element,
            &[
                "x 1 addi x sgt? => true",
                "x absi 0 sge? => true",
                "x 1 shrui => x 1 shrsi",
            ],
        );
        assert_all_pass(
            element,
            &[
                &format!("x {least} addi => x {least} xori"),
                &format!("x {last} shrui => x 0 slt? 1 0 select"),
                &format!("x {least} divui => x 0 slt? 1 0 select"),
                "x ctlz 0 eq? => x 0 slt?",
                "x cttz => x 1 subi x -1 xori andi ctpop",
            ],
        );
    }
}

/// MLIR's folder is the oracle.
#[test]
fn narrow_constants_and_casts_agree_with_folding() {
    let numbers =
        Vec::from_iter((0..120).map(|number| (number * 7919 * 131 % (1 << 20)) - (1 << 19)));
    let source = format!(
        "func.func @f() -> (tensor<120xi32>, tensor<120xi3>, tensor<120xf32>) {{
          %a = arith.constant dense<{numbers:?}> : tensor<120xi20>
          %b = arith.muli %a, %a : tensor<120xi20>
          %c = arith.extui %b : tensor<120xi20> to tensor<120xi32>
          %d = arith.trunci %a : tensor<120xi20> to tensor<120xi3>
          %e = arith.uitofp %d : tensor<120xi3> to tensor<120xf32>
          return %c, %d, %e : tensor<120xi32>, tensor<120xi3>, tensor<120xf32>
        }}"
    );
    let context = Context::new();
    let folded = ValueCheck::new().run(
        &Pipeline::new().stock("canonicalize"),
        &Module::parse(&context, &source).unwrap(),
    );
    assert!(!folded.unwrap().to_string().contains("arith.muli"));
}

/// Draws two numbers, as torch-mlir's dropout does.
const SEEDED: &str = "
ml_program.global private mutable @seed(dense<5> : tensor<i64>) : tensor<i64>
func.func private @draw() -> i64 {
  %old = ml_program.global_load @seed : tensor<i64>
  %x = tensor.extract %old[] : tensor<i64>
  %factor = arith.constant 6364136223846793005 : i64
  %y = arith.muli %x, %factor : i64
  %new = tensor.insert %y into %old[] : tensor<i64>
  ml_program.global_store @seed = %new : tensor<i64>
  return %y : i64
}
func.func @f(%x: i64) -> i64 {
  %first = call @draw() : () -> i64
  %second = call @draw() : () -> i64
  %both = arith.subi %first, %second : i64
  %y = arith.xori %x, %both : i64
  return %y : i64
}";

#[pass]
fn forget_stores(module: &mut Module) -> Result<()> {
    module.edit(|builder| {
        let mut ops = Vec::from_iter(builder.block()?.ops().flat_map(Op::walk));
        ops.retain(|op| op.name() == "ml_program.global_store");
        ops.into_iter().try_for_each(|op| builder.erase(op))
    })
}

#[test]
fn each_call_starts_from_the_first_seed() {
    let context = Context::new();
    let module = Module::parse(&context, SEEDED).unwrap();
    let check = |pipeline| ValueCheck::new().run(&pipeline, &module).map(drop);
    check(Pipeline::new().stock("cse,inline,canonicalize,one-shot-bufferize")).unwrap();
    assert_refuted(check(Pipeline::new().pass(forget_stores)), "no store");
}
