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
    Ok(Paths(vec![plain?, default?]))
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
            "func.func @f(%x: tensor<2xf32>, %i: tensor<1xindex>) -> tensor<1xf32> {
              %y = tensor.gather %x[%i] gather_dims([0]) : (tensor<2xf32>, tensor<1xindex>) -> tensor<1xf32>
              return %y : tensor<1xf32> }",
            "`tensor.gather`",
        ),
        (
            "func.func @f(%x: tensor<2xui8>) -> tensor<2xui8> { %y = tosa.abs %x : (tensor<2xui8>) -> tensor<2xui8> return %y : tensor<2xui8> }",
            "unsigned integers for signed",
        ),
        (
            "func.func @f(%x: memref<8xi1>, %i: index) -> i1 {
              %v = vector.load %x[%i] : memref<8xi1>, vector<8xi1> %y = vector.extract %v[1] : i1 from vector<8xi1> return %y : i1 }",
            "would pack elements",
        ),
        (
            "func.func @f(%x: f32) -> f32 {
              %q = quant.qcast %x : f32 to !quant.uniform<i8:f32, 1.0> %y = quant.dcast %q : !quant.uniform<i8:f32, 1.0> to f32 return %y : f32 }",
            "`quant.qcast`",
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

#[test]
fn a_function_that_returns_an_unranked_memref_can_fail() {
    let paths = compile(
        r#"func.func private @erase(%x: memref<2xf32>, %ok: i1) -> memref<*xf32> attributes {no_inline} {
          cf.assert %ok, "not ok"
          %any = memref.cast %x : memref<2xf32> to memref<*xf32>
          return %any : memref<*xf32>
        }
        func.func @rank(%x: memref<2xf32>, %ok: i1) -> index {
          %any = call @erase(%x, %ok) : (memref<2xf32>, i1) -> memref<*xf32>
          %rank = memref.rank %any : memref<*xf32>
          return %rank : index
        }"#,
    )
    .unwrap();
    let mut x = array![1f32, 2.];
    for program in &paths.0 {
        assert_eq!(program.call::<usize>("rank", (&mut x, true)).unwrap(), 1);
        let failure = program.call::<usize>("rank", (&mut x, false));
        assert_eq!(failure.unwrap_err().message(), "not ok");
    }
}

#[test]
fn vectors_need_no_op_of_their_dialect() {
    let paths = compile(
        r#"memref.global "private" @cell : memref<vector<2x2xf32>> = uninitialized
        func.func private @keep(%v: vector<2x2xf32>) attributes {no_inline} {
          %cell = memref.get_global @cell : memref<vector<2x2xf32>>
          %root = math.cbrt %v : vector<2x2xf32>
          memref.store %root, %cell[] : memref<vector<2x2xf32>>
          return
        }
        func.func @first_root() -> f32 {
          %v = arith.constant dense<[[8.0, 1.0], [27.0, 64.0]]> : vector<2x2xf32>
          call @keep(%v) : (vector<2x2xf32>) -> ()
          %cell = memref.get_global @cell : memref<vector<2x2xf32>>
          %address = memref.extract_aligned_pointer_as_index %cell : memref<vector<2x2xf32>> -> index
          %word = arith.index_cast %address : index to i64
          %pointer = llvm.inttoptr %word : i64 to !llvm.ptr
          %first = llvm.load %pointer : !llvm.ptr -> f32
          return %first : f32
        }"#,
    );
    paths.unwrap().gives("first_root", (), 2f32);
}

#[test]
fn a_sparse_constant_may_have_a_sign() {
    let paths = compile(
        "func.func @f() -> tensor<3xui8> {
          %c = arith.constant sparse<[[1]], [200]> : tensor<3xui8>
          return %c : tensor<3xui8>
        }",
    );
    paths.unwrap().gives("f", (), array![0u8, 200, 0]);
}

#[test]
fn views_of_bytes_keep_their_shift_and_marks_of_opsmith_are_ignored() {
    let paths = compile(
        "func.func @views() -> f32 {
          %bytes = memref.alloc() : memref<512xi8>
          %c0 = arith.constant 0 : index
          %c256 = arith.constant 256 : index
          %low = memref.view %bytes[%c0][] : memref<512xi8> to memref<64xf32>
          %high = memref.view %bytes[%c256][] : memref<512xi8> to memref<64xf32>
          %one = arith.constant 1.0 : f32
          %two = arith.constant 2.0 : f32
          linalg.fill ins(%one : f32) outs(%low : memref<64xf32>)
          linalg.fill ins(%two : f32) outs(%high : memref<64xf32>)
          %first = memref.load %low[%c0] : memref<64xf32>
          return %first : f32
        }
        func.func @marked() -> index {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c4 = arith.constant 4 : index
          %m = memref.alloc() : memref<4xindex>
          memref.store %c4, %m[%c0] : memref<4xindex>
          scf.for %i = %c1 to %c4 step %c1 {
            memref.store %c1, %m[%i] : memref<4xindex>
          } {opsmith.rolling}
          %first = memref.load %m[%c0] : memref<4xindex>
          return %first : index
        }",
    );
    let paths = paths.unwrap();
    paths.gives("views", (), 1.0_f32);
    paths.gives("marked", (), 4_usize);
}
