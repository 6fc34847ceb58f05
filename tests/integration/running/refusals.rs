//! Modules that do not compile, and odd ones that must.

use super::Paths;
use opsmith::ErrorKind::{self, Compilation, Refused};
use opsmith::ndarray::{Array1, array};
use opsmith::prelude::*;

#[track_caller]
fn rejects(text: &str, kind: ErrorKind, fault: &str) {
    let context = Context::new();
    let module = Module::parse(&context, text).unwrap();
    for target in [Target::host().plain_loops(), Target::host()] {
        let error = Program::compile(&module, &target).unwrap_err();
        assert!(
            error.kind() == kind && error.place().is_some() && error.message().contains(fault),
            "{:?}: {error}",
            error.kind()
        );
    }
}

#[test]
fn what_cannot_be_checked_is_refused() {
    let strided = "memref<?x?xf32, strided<[?, ?], offset: ?>>";
    for (text, fault) in [
        ("func.func private @abort() func.func @f() { call @abort() : () -> () return }", "external function"),
        ("func.func @f() { call @g() : () -> () return } func.func @g() { call @f() : () -> () return }", "recursion"),
        ("func.func @f(%x: memref<2xf32>) { memref.dealloc %x : memref<2xf32> return }", "`memref.dealloc`"),
        ("func.func @f(%x: i64) -> i8 { %p = llvm.inttoptr %x : i64 to !llvm.ptr %y = llvm.load %p : !llvm.ptr -> i8 return %y : i8 }", "`llvm.inttoptr`"),
        ("func.func @f(%x: memref<2xf32>) -> memref<9xf32> {
            %y = memref.reinterpret_cast %x to offset: [0], sizes: [9], strides: [1] : memref<2xf32> to memref<9xf32>
            return %y : memref<9xf32> }", "`memref.reinterpret_cast`"),
        (&format!("func.func @f(%x: {strided}) -> memref<?x?xf32> {{ %y = memref.cast %x : {strided} to memref<?x?xf32> return %y : memref<?x?xf32> }}"), "assumes a layout"),
        ("func.func @f(%x: tensor<?xf32>, %i: index) -> index { %y = tensor.dim %x, %i : tensor<?xf32> return %y : index }", "constant dimension"),
        ("memref.global @g : memref<i8> = dense<1>", "can change"),
        ("memref.global constant @g : memref<i8> = dense<1>
          func.func @f(%v: i8) { %x = memref.get_global @g : memref<i8> memref.store %v, %x[] : memref<i8> return }", "may be written"),
        (r#"%no = arith.constant false cf.assert %no, "never runs""#, "outside every function"),
    ] {
        rejects(text, Refused, fault);
    }
}

#[test]
fn a_type_that_rust_cannot_pass_is_named() {
    for of in [
        "tensor<2xui4>",
        "memref<2xui4>",
        "tensor<*xf32>",
        "i7",
        "vector<4xf32>",
    ] {
        rejects(
            &format!("func.func @f(%x: {of}) {{ return }}"),
            Compilation,
            &format!("cannot pass its `{of}`"),
        );
    }
}

#[test]
fn a_constant_that_is_too_large_is_an_error() {
    let of = "memref<100000000000xf32>";
    let text = format!("memref.global constant @g : {of} = dense<1.0>
        func.func @f(%i: index) -> f32 {{ %x = memref.get_global @g : {of} %y = memref.load %x[%i] : {of} return %y : f32 }}");
    rejects(&text, Compilation, "2 GiB");
}

#[test]
fn resources_must_have_the_size_of_their_type() {
    let text = |of: &str, blob: &str| {
        format!(
            "func.func @f() -> tensor<{of}> {{
           %x = arith.constant dense_resource<w> : tensor<{of}>
           return %x : tensor<{of}>
         }}
         {{-# dialect_resources: {{ builtin: {{ {blob} }} }} #-}}"
        )
    };
    let blob = r#"w: "0x040000000100000002000000""#;
    Paths::new(&text("2xi32", blob)).gives("f", (), array![1, 2]);
    Paths::new(&text("i64", blob)).gives("f", (), (2i64 << 32) + 1);
    Paths::new(&text("1xcomplex<f32>", blob)).gives(
        "f",
        (),
        array![Complex32::new(f32::from_bits(1), f32::from_bits(2))],
    );
    Paths::new(&text("0xi32", r#"w: "0x04000000""#)).gives("f", (), Array1::<i32>::zeros(0));
    Paths::new(&text("2xui32", blob)).gives("f", (), array![1u32, 2]);
    rejects(
        &text("2xui64", blob),
        opsmith::ErrorKind::Ir,
        "needs 16 bytes for `dense_resource<w> : tensor<2xui64>`, but finds 8",
    );
    for of in ["2xi32", "i32"] {
        rejects(&text(of, ""), Compilation, "resource");
    }
    for of in ["3xi32", "i32", "2xcomplex<f32>"] {
        rejects(&text(of, blob), Compilation, "size");
    }
}

#[test]
fn a_function_may_have_the_name_of_a_library_function() {
    let paths = Paths::new(
        "
        func.func @expf(%x: f32) -> f32 { %y = math.exp %x : f32 return %y : f32 }
        func.func @erf(%x: f64) -> f64 { %y = math.erf %x : f64 return %y : f64 }
        func.func @memcpy(%x: tensor<?xi8>) -> tensor<?xi8> { return %x : tensor<?xi8> }
        func.func @opsmith_allocate(%x: tensor<?xi8>) -> tensor<?xi8> {
          %y = call @opsmith_symbol_0(%x) : (tensor<?xi8>) -> tensor<?xi8>
          return %y : tensor<?xi8>
        }
        func.func @opsmith_symbol_0(%x: tensor<?xi8>) -> tensor<?xi8> { return %x : tensor<?xi8> }",
    );
    paths.gives("expf", 0f32, 1f32);
    paths.gives("erf", f64::INFINITY, 1f64);
    for name in ["memcpy", "opsmith_allocate"] {
        paths.gives(name, &array![1i8, 2], array![1i8, 2]);
    }
}

#[test]
fn an_empty_module_has_no_functions() {
    for program in Paths::new("").0 {
        assert_eq!(program.signatures().count(), 0);
    }
}
