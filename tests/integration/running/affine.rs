//! What `lower_to_affine` makes affine, and that its output frees its buffers.

use super::Paths;
use crate::support::{count, stock};
use opsmith::ndarray::{Array2, array};
use opsmith::prelude::*;
use opsmith::{TileEach, lower_to_affine};

const TRANSPOSES: &str = "
!t = tensor<?x?xf32>
func.func private @turn(%x: !t) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %rows = tensor.dim %x, %zero : !t
  %columns = tensor.dim %x, %one : !t
  %empty = tensor.empty(%columns, %rows) : !t
  %y = linalg.transpose ins(%x : !t) outs(%empty : !t) permutation = [1, 0]
  return %y : !t
}
func.func @f(%x: !t, %n: index) -> !t {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %y = scf.for %i = %zero to %n step %one iter_args(%v = %x) -> !t {
    %bit = arith.andi %i, %one : index
    %is_odd = arith.cmpi eq, %bit, %one : index
    %w = scf.if %is_odd -> !t {
      %turned = func.call @turn(%v) : (!t) -> !t
      scf.yield %turned : !t
    } else {
      scf.yield %v : !t
    }
    scf.yield %w : !t
  }
  return %y : !t
}";

#[test]
fn partial_tiles_are_affine_loops_on_the_buffers_themselves() -> Result<()> {
    let context = Context::new();
    let text = "func.func @f(%a: tensor<5x6xf32>) -> tensor<5x6xf32> {
      %empty = tensor.empty() : tensor<5x6xf32>
      %y = linalg.add ins(%a, %a : tensor<5x6xf32>, tensor<5x6xf32>) outs(%empty : tensor<5x6xf32>) -> tensor<5x6xf32>
      return %y : tensor<5x6xf32>
    }";
    let mut module = Module::parse(&context, text)?;
    module.tile_each(|_| Some(Tiling::new([4, 4])))?;
    lower_to_affine(&mut module)?;
    let counts = [
        "affine.for",
        "affine.store",
        "scf.for",
        "memref.subview",
        "memref.alloc",
    ];
    assert_eq!(
        counts.map(|name| count(&module, name)),
        [4, 1, 0, 0, 1],
        "{module}"
    );
    let x = Array2::from_shape_fn((5, 6), |(i, j)| (i * 6 + j) as f32);
    Paths::new(&module.to_string()).gives("f", &x, &x * 2.);
    Ok(())
}

#[test]
fn what_cannot_be_affine_stays_a_load() -> Result<()> {
    let context = Context::new();
    let text = "func.func @f(%x: tensor<?x?xi32>) -> tensor<?xi64> {
      %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
      %y = arith.extsi %flat : tensor<?xi32> to tensor<?xi64>
      return %y : tensor<?xi64>
    }";
    let mut module = Module::parse(&context, text)?;
    lower_to_affine(&mut module)?;
    let counts = ["affine.for", "memref.load", "affine.store"];
    assert_eq!(
        counts.map(|name| count(&module, name)),
        [1, 1, 1],
        "{module}"
    );
    Paths::new(&module.to_string()).gives("f", &array![[1, 2], [3, 4]], array![1i64, 2, 3, 4]);
    Ok(())
}

/// The lowered program with a count of its live buffers, which stock MLIR then lowers and runs.
fn live_buffers(module: &Module, rounds: usize) -> (i64, i64) {
    let text = stock(
        "mlir-opt",
        &[
            "--lower-affine",
            "--expand-strided-metadata",
            "--lower-affine",
            "--convert-scf-to-cf",
            "--convert-to-llvm",
            "--reconcile-unrealized-casts",
        ],
        &module.to_string(),
    );
    let counted = text
        .replace("call @malloc", "call @take")
        .replace("call @free", "call @give");
    let body = counted.trim_end().strip_suffix('}').unwrap();
    let [peak, left] = ["peak", "live"].map(|counter| {
        let program = format!(
            "{body}{}}}",
            COUNTING
                .replace("ROUNDS", &rounds.to_string())
                .replace("COUNTER", counter)
        );
        stock("mlir-runner", &["--entry-point-result=i64"], &program)
            .trim()
            .parse()
            .unwrap()
    });
    (peak, left)
}

const COUNTING: &str = "
llvm.mlir.global internal @live(0 : i64) : i64
llvm.mlir.global internal @peak(0 : i64) : i64
llvm.func @add(%change: i64) {
  %live = llvm.mlir.addressof @live : !llvm.ptr
  %peak = llvm.mlir.addressof @peak : !llvm.ptr
  %now = llvm.atomicrmw add %live, %change monotonic : !llvm.ptr, i64
  %next = llvm.add %now, %change : i64
  %most = llvm.atomicrmw max %peak, %next monotonic : !llvm.ptr, i64
  llvm.return
}
llvm.func @take(%bytes: i64) -> !llvm.ptr {
  %one = llvm.mlir.constant(1 : i64) : i64
  llvm.call @add(%one) : (i64) -> ()
  %memory = llvm.call @malloc(%bytes) : (i64) -> !llvm.ptr
  llvm.return %memory : !llvm.ptr
}
llvm.func @give(%memory: !llvm.ptr) {
  %minus_one = llvm.mlir.constant(-1 : i64) : i64
  llvm.call @add(%minus_one) : (i64) -> ()
  llvm.call @free(%memory) : (!llvm.ptr) -> ()
  llvm.return
}
llvm.func @main() -> i64 {
  %two = llvm.mlir.constant(2 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %zero = llvm.mlir.constant(0 : i64) : i64
  %rounds = llvm.mlir.constant(ROUNDS : i64) : i64
  %x = llvm.alloca %two x i64 : (i64) -> !llvm.ptr
  %y = llvm.call @f(%x, %x, %zero, %two, %two, %two, %one, %rounds)
      : (!llvm.ptr, !llvm.ptr, i64, i64, i64, i64, i64, i64) -> !llvm.struct<(ptr, ptr, i64, array<2 x i64>, array<2 x i64>)>
  %counter = llvm.mlir.addressof @COUNTER : !llvm.ptr
  %count = llvm.load %counter : !llvm.ptr -> i64
  llvm.return %count : i64
}";

#[test]
fn only_the_result_outlives_a_call() -> Result<()> {
    let context = Context::new();
    for source in [
        TRANSPOSES.into(),
        stock("mlir-opt", &["--convert-scf-to-cf"], TRANSPOSES),
    ] {
        let mut module = Module::parse(&context, &source)?;
        lower_to_affine(&mut module)?;
        for rounds in [0, 1, 2, 501] {
            let (peak, left) = live_buffers(&module, rounds);
            assert!(
                peak <= 4 && left == 1,
                "{peak} and {left} in {rounds} rounds of\n{module}"
            );
        }
        let x = array![[1f32, 2., 3.], [4., 5., 6.]];
        Paths::everywhere(&source).gives("f", (&x, 3usize), x.t().to_owned());
    }
    Ok(())
}

#[test]
fn a_tensor_is_freed_after_an_external_call_but_a_memref_may_be_kept() -> Result<()> {
    let text = "
        func.func private @show(tensor<*xf32>)
        func.func private @show_buffer(memref<4xf32>)
        func.func private @keep(memref<5xf32>)
        func.func private @keep_unranked(memref<*xf32>)
        func.func @f(%x: tensor<3xf32>, %y: tensor<4xf32>) {
          %twice = arith.addf %x, %x : tensor<3xf32>
          %unranked = tensor.cast %twice : tensor<3xf32> to tensor<*xf32>
          call @show(%unranked) : (tensor<*xf32>) -> ()
          %square = arith.mulf %y, %y : tensor<4xf32>
          %buffer = bufferization.to_buffer %square : tensor<4xf32> to memref<4xf32>
          call @show_buffer(%buffer) : (memref<4xf32>) -> ()
          %own = memref.alloc() : memref<5xf32>
          call @keep(%own) : (memref<5xf32>) -> ()
          %other = memref.alloc() : memref<6xf32>
          %view = memref.cast %other : memref<6xf32> to memref<*xf32>
          call @keep_unranked(%view) : (memref<*xf32>) -> ()
          return
        }";
    let context = Context::new();
    let mut module = Module::parse(&context, text)?;
    lower_to_affine(&mut module)?;
    let printed = module.to_string();
    let lines = printed.lines().map(str::trim);
    let order: Vec<_> = lines
        .filter(|line| line.starts_with("call") || line.starts_with("memref.dealloc"))
        .map(|line| line.split([' ', '(']).next().unwrap())
        .collect();
    assert_eq!(
        order,
        [
            "call",
            "memref.dealloc",
            "call",
            "memref.dealloc",
            "call",
            "call"
        ],
        "{printed}"
    );
    Ok(())
}
