//! An object needs only what the C library of its system has.

use super::{inspect, run};
use crate::support::has_program;
use opsmith::prelude::*;
use std::fs;

const UNARY: &str = "absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 \
    floor log log10 log1p log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc";
const BINARY: &str = "math.atan2 math.copysign math.powf arith.addf arith.divf arith.remf \
    arith.maximumf arith.minimumf arith.maxnumf arith.minnumf";
const COMPLEX_UNARY: &str = "conj cos exp expm1 log log1p neg rsqrt sign sin sqrt tan tanh";
const WIDE: &str = "arith.muli arith.divsi arith.divui arith.remsi arith.remui arith.floordivsi \
    arith.ceildivui arith.shli arith.shrsi math.ipowi";

/// The functions of C99's `math.h` that code may call, each also with an `f` at its end.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 \
    floor fma fmax fmin fmod ldexp log log10 log1p log2 nearbyint pow rint round sin sinh sqrt tan tanh trunc";
const STANDARD: &str = "abort free malloc memcpy memmove memset";
const KEYS: &str = "pthread_getspecific pthread_key_create pthread_key_delete pthread_setspecific";
const APPLE: &str = "_tlv_bootstrap __bzero bzero __exp10 __exp10f __sincos_stret __sincosf_stret \
    __extendhfsf2 __truncsfhf2";

/// Each system, whether RISC-V has it, and what its C runtime has beyond C99.
const SYSTEMS: [(&str, bool, &[&str]); 12] = [
    ("linux-gnu", true, &["__tls_get_addr sincos sincosf"]),
    ("linux-musl", true, &["__tls_get_addr sincos sincosf"]),
    ("linux-android", true, &[KEYS, "sincos sincosf"]),
    ("freebsd", true, &["__tls_get_addr"]),
    ("netbsd", true, &["__tls_get_addr"]),
    ("openbsd", true, &[KEYS]),
    ("apple-darwin", false, &[APPLE]),
    ("apple-macos14", false, &[APPLE]),
    ("apple-ios17", false, &[APPLE]),
    ("apple-ios17-simulator", false, &[APPLE]),
    ("windows-msvc", false, &["_tls_index _fltused __chkstk"]),
    (
        "windows-gnu",
        false,
        &["_tls_index __chkstk ___chkstk_ms sincos sincosf"],
    ),
];

/// A function of `%a` and `%b` that stores each value named `%r` in `bodies`, so that none is dropped.
fn function(name: &str, of: &str, bodies: impl IntoIterator<Item = String>) -> String {
    let store = |(position, body): (usize, String)| {
        format!(
            "scf.execute_region {{
              {body}
              %at = arith.constant {position} : index
              memref.store %r, %out[%at] : memref<100x{of}>
              scf.yield
            }}\n"
        )
    };
    let body: String = bodies.into_iter().enumerate().map(store).collect();
    format!(
        "func.func @{name}(%a: {of}, %b: {of}, %n: i64, %out: memref<100x{of}>) {{ {body} return }}\n"
    )
}

fn float_ops(of: &str) -> Vec<String> {
    let unary = UNARY
        .split(' ')
        .map(|op| format!("%r = math.{op} %a : {of}"));
    let binary = BINARY
        .split(' ')
        .map(|op| format!("%r = {op} %a, %b : {of}"));
    let mut bodies: Vec<_> = unary.chain(binary).collect();
    // LLVM has functions of their own for some of these.
    bodies.extend([
        format!("%r = math.fma %a, %b, %a : {of}"),
        format!("%r = math.fpowi %a, %n : {of}, i64"),
        format!("%r, %c = math.sincos %b : {of}"),
        format!("%k = arith.constant 10.0 : {of} %r = math.powf %k, %a : {of}"),
        format!("%i = arith.trunci %n : i64 to i32 %x = arith.sitofp %i : i32 to {of} %r = math.exp2 %x : {of}"),
    ]);
    for sign in ["si", "ui"] {
        for integer in ["i64", "i96", "i128"] {
            bodies.push(format!(
                "%i = arith.fpto{sign} %a : {of} to {integer}
                %p = arith.muli %i, %i : {integer}
                %r = arith.{sign}tofp %p : {integer} to {of}"
            ));
        }
    }
    if of != "f64" {
        bodies.push(format!(
            "%x = arith.extf %a : {of} to f64 %y = math.exp %x : f64 %r = arith.truncf %y : f64 to {of}"
        ));
    }
    bodies
}

fn every_op() -> String {
    let mut text = String::new();
    for of in ["f16", "bf16", "f32", "f64"] {
        text += &function(of, of, float_ops(of));
        text += &format!(
            "func.func @tensors_{of}(%a: tensor<?x{of}>) -> tensor<?x{of}> {{
              %x = math.roundeven %a : tensor<?x{of}>
              %r = arith.maximumf %x, %a : tensor<?x{of}>
              return %r : tensor<?x{of}>
            }}\n"
        );
    }
    for part in ["f32", "f64"] {
        let of = format!("complex<{part}>");
        let unary = COMPLEX_UNARY
            .split(' ')
            .map(|op| format!("%r = complex.{op} %a : {of}"));
        let binary =
            ["mul", "div", "pow", "atan2"].map(|op| format!("%r = complex.{op} %a, %b : {of}"));
        text += &function(&format!("complex_{part}"), &of, unary.chain(binary));
    }
    let wide = WIDE.split(' ').map(|op| {
        format!(
            "%x = arith.extsi %a : i64 to i128 %y = arith.extsi %b : i64 to i128
            %p = arith.muli %x, %y : i128 %w = {op} %p, %y : i128 %r = arith.trunci %w : i128 to i64"
        )
    });
    let bits = ["absi", "ctlz", "ctpop", "cttz"].map(|op| format!("%r = math.{op} %a : i64"));
    text + &function("integers", "i64", wide.chain(bits))
}

fn compile(text: &str, triple: &str, cpu: &str) -> Object {
    let (context, target) = (Context::new(), Target::new(triple, cpu).unwrap());
    let module = Module::parse(&context, text).unwrap();
    Object::compile_trusted(&module, &target, "all")
        .unwrap_or_else(|error| panic!("{triple}: {error}"))
}

fn check_systems(architecture: &str, cpu: &str) {
    let text = every_op();
    for (system, has_risc_v, extras) in SYSTEMS {
        if architecture == "riscv64" && !has_risc_v {
            continue;
        }
        let triple = format!("{architecture}-{system}");
        let needed = inspect(
            &compile(&text, &triple, cpu),
            "llvm-nm --undefined-only --just-symbol-name",
        );
        assert!(needed.contains("erfcf"), "{triple}: {needed}");
        let is_math = |name: &str| {
            MATH.split(' ')
                .any(|known| name == known || name.strip_suffix('f') == Some(known))
        };
        let others = Vec::from_iter(
            extras
                .iter()
                .chain([&STANDARD])
                .flat_map(|names| names.split(' ')),
        );
        // Apple's symbols have one more underscore than their names in C.
        let names = needed
            .lines()
            .map(|symbol| &symbol[usize::from(system.starts_with("apple"))..]);
        let missing = Vec::from_iter(names.filter(|name| !is_math(name) && !others.contains(name)));
        assert_eq!(missing, [""; 0], "{triple}");
    }
}

#[test]
fn x86_needs_only_libc_on_each_system() {
    check_systems("x86_64", "generic");
}

#[test]
fn x86_with_half_precision_instructions_needs_only_libc_on_each_system() {
    check_systems("x86_64", "sapphirerapids");
}

#[test]
fn arm_needs_only_libc_on_each_system() {
    check_systems("aarch64", "generic");
}

#[test]
fn risc_v_needs_only_libc_on_each_system() {
    check_systems("riscv64", "generic");
}

#[test]
#[cfg(target_os = "linux")]
fn every_op_links_with_musl_alone() {
    let triple = format!("{}-linux-musl", std::env::consts::ARCH);
    if has_program(&format!("{triple}-gcc")) {
        let folder = tempfile::tempdir().unwrap();
        compile(&every_op(), &triple, "generic")
            .write(&folder)
            .unwrap();
        fs::write(folder.path().join("main.c"), "int main(void) {}").unwrap();
        run(
            &folder,
            &format!("{triple}-gcc -static -nodefaultlibs main.c all.o -lm -lc -o main"),
        );
    }
}

/// The C compiler's own runtime is the oracle.
#[test]
fn the_functions_that_an_object_brings_are_right() {
    let folder = tempfile::tempdir().unwrap();
    let (context, target) = (Context::new(), Target::cpu("generic").unwrap());
    let module = Module::parse(&context, include_str!("brought.mlir")).unwrap();
    Object::compile_trusted(&module, &target, "own")
        .unwrap()
        .write(&folder)
        .unwrap();
    fs::write(folder.path().join("main.c"), include_str!("brought.c")).unwrap();
    run(&folder, "cc main.c own.o -lm -o main");
    assert_eq!(
        run(&folder, &format!("{:?}", folder.path().join("main"))),
        ""
    );
}
