//! The unsafe entry.
#![allow(unsafe_code, reason = "the entry under test is unsafe")]

use super::Paths;
use opsmith::ErrorKind;
use opsmith::ndarray::array;
use opsmith::prelude::*;

extern "C" fn triple(x: i32) -> i32 {
    x.wrapping_mul(3)
}

fn compile(text: &str) -> Result<Paths> {
    let context = Context::new();
    let module = Module::parse(&context, text).unwrap();
    let [plain, default] = [Target::host().plain_loops(), Target::host()].map(|target| {
        // SAFETY: Each module of this file is defined for the arguments that its test gives.
        unsafe { Program::compile_trusted(&module, &target, &[("triple", triple as *const ())]) }
    });
    Ok(Paths([plain?, default?]))
}

#[test]
fn what_the_safe_entry_refuses_works() {
    let paths = compile(
        "
        func.func private @triple(i32) -> i32
        func.func private @abs(i32) -> i32
        func.func @external(%x: i32) -> i32 {
          %y = call @triple(%x) : (i32) -> i32
          %z = call @abs(%y) : (i32) -> i32
          return %z : i32
        }
        func.func @factorial(%n: i32) -> i32 {
          %one = arith.constant 1 : i32
          %more = arith.cmpi sgt, %n, %one : i32
          %y = scf.if %more -> i32 {
            %less = arith.subi %n, %one : i32
            %rest = func.call @factorial(%less) : (i32) -> i32
            %product = arith.muli %n, %rest : i32
            scf.yield %product : i32
          } else {
            scf.yield %one : i32
          }
          return %y : i32
        }
        func.func @pointer(%x: memref<1xi32>) -> i32 {
          %address = memref.extract_aligned_pointer_as_index %x : memref<1xi32> -> index
          %word = arith.index_cast %address : index to i64
          %pointer = llvm.inttoptr %word : i64 to !llvm.ptr
          %y = llvm.load %pointer : !llvm.ptr -> i32
          return %y : i32
        }
        func.func @manual(%x: memref<2xi32>, %i: index) -> i32 {
          %copy = memref.alloc() : memref<2xi32>
          memref.copy %x, %copy : memref<2xi32> to memref<2xi32>
          %y = memref.load %copy[%i] : memref<2xi32>
          %view = memref.cast %copy : memref<2xi32> to memref<2xi32, strided<[?], offset: ?>>
          func.call @release(%view) : (memref<2xi32, strided<[?], offset: ?>>) -> ()
          return %y : i32
        }
        func.func private @release(%x: memref<2xi32, strided<[?], offset: ?>>) {
          memref.dealloc %x : memref<2xi32, strided<[?], offset: ?>>
          return
        }",
    )
    .unwrap();
    paths.gives("external", -4, 12);
    paths.gives("factorial", 5, 120);
    for program in &paths.0 {
        assert_eq!(program.call::<i32>("pointer", &mut array![7]).unwrap(), 7);
    }
    paths.gives("manual", (&array![8, 9], 1usize), 9);
    paths.fails("manual", (&array![8, 9], 2usize), "out of range");
}

#[test]
fn a_missing_symbol_or_lowering_is_named() {
    for (text, name) in [
        (
            "func.func private @nowhere_defined() func.func @f() { call @nowhere_defined() : () -> () return }",
            "nowhere_defined",
        ),
        (
            "func.func @f(%x: tensor<2xf32>) -> tensor<2xf32> { %y = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32> return %y : tensor<2xf32> }",
            "`tosa.abs`",
        ),
        (
            "func.func @f() -> index { %y = gpu.thread_id x return %y : index }",
            "`gpu.thread_id`",
        ),
    ] {
        let error = compile(text).err().unwrap();
        assert!(
            error.kind() == ErrorKind::Compilation && error.message().contains(name),
            "{error}"
        );
    }
}
