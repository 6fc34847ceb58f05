//! `run` on IR that is already in the LLVM dialect.

use super::folder::*;
use crate::support::stock;
use opsmith::ErrorKind;
use opsmith::prelude::*;

fn lowered(source: &str) -> String {
    let passes = [
        "--convert-scf-to-cf",
        "--convert-to-llvm",
        "--reconcile-unrealized-casts",
    ];
    let text = stock("mlir-opt", &passes, source);
    assert!(!text.contains("func.func"), "{text}");
    text
}

const SQUARES: &str = "
func.func @main() -> f32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %five = arith.constant 5 : index
  %start = arith.constant 0.5 : f32
  %cell = memref.alloc() : memref<f32>
  memref.store %start, %cell[] : memref<f32>
  scf.for %i = %zero to %five step %one {
    %whole = arith.index_cast %i : index to i32
    %x = arith.sitofp %whole : i32 to f32
    %old = memref.load %cell[] : memref<f32>
    %new, %unused = func.call @step(%x, %old) : (f32, f32) -> (f32, i1)
    memref.store %new, %cell[] : memref<f32>
  }
  %sum = memref.load %cell[] : memref<f32>
  memref.dealloc %cell : memref<f32>
  return %sum : f32
}
func.func @step(%x: f32, %sum: f32) -> (f32, i1) {
  %new = math.fma %x, %x, %sum : f32
  %grew = arith.cmpf ogt, %new, %sum : f32
  return %new, %grew : f32, i1
}";

#[test]
fn a_lowered_module_gives_what_it_gave_before() {
    let (before, after) = (Folder::new(SQUARES), Folder::new(lowered(SQUARES)));
    for folder in [&before, &after] {
        folder.write("x.npy", floats("()", &[3.]));
    }
    assert_eq!(after.succeeds(""), "30.5\n");
    for arguments in [
        "",
        "--plain-loops",
        "--entry step --input x.npy --input x.npy",
    ] {
        assert_eq!(after.succeeds(arguments), before.succeeds(arguments));
    }
}

#[test]
fn what_it_prints_comes_before_its_results() {
    let source = r#"
        llvm.func @printf(!llvm.ptr, ...) -> i32
        llvm.mlir.global internal constant @text("hello\0A\00")
        llvm.func @main() -> i32 {
          %text = llvm.mlir.addressof @text : !llvm.ptr
          %count = llvm.call @printf(%text) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr) -> i32
          llvm.return %count : i32
        }"#;
    assert_eq!(Folder::new(source).succeeds(""), "hello\n6\n");
    assert_eq!(
        Folder::new("llvm.func @main() { llvm.return }").succeeds(""),
        ""
    );
}

#[test]
fn what_cannot_be_run_is_refused() {
    let pointers = lowered(&identity("memref<2xf32>"));
    assert_contains(
        &Folder::new(pointers).fails(1, ""),
        "takes and gives scalars",
    );
    let constructors = "
        llvm.mlir.global_ctors ctors = [@main], priorities = [0 : i32], data = [#llvm.zero]
        llvm.func @main() { llvm.return }";
    assert_contains(&Folder::new(constructors).fails(1, ""), "nothing would run");
}

#[test]
fn the_safe_entry_takes_no_lowered_module() {
    let context = Context::new();
    let module = Module::parse(&context, &lowered(SQUARES)).unwrap();
    let error = Program::compile(&module, &Target::host()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Refused);
}
