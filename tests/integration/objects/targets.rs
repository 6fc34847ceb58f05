//! Naming CPUs and triples.

use super::{inspect, kernels};
use opsmith::prelude::*;

#[test]
fn each_cpu_gets_its_own_vectors() {
    let context = Context::new();
    let module = kernels(&context);
    for (triple, cpu, format, present, absent) in [
        (
            "x86_64-linux-gnu",
            "generic",
            "elf64-x86-64",
            "mulps",
            "%ymm",
        ),
        (
            "x86_64-apple-darwin",
            "avx2",
            "mach-o 64-bit x86-64",
            "ps\t%ymm",
            "%zmm",
        ),
        (
            "x86_64-pc-windows-msvc",
            "avx512",
            "coff-x86-64",
            "vscalefps\t%zmm",
            "\tmulps",
        ),
        (
            "aarch64-linux-gnu",
            "neon",
            "elf64-littleaarch64",
            "fmla\tv",
            "ptrue",
        ),
        (
            "arm64-apple-macos14",
            "apple-m1",
            "mach-o arm64",
            "fmla.4s",
            "ptrue",
        ),
    ] {
        let object = Object::compile(&module, &Target::new(triple, cpu).unwrap(), "net").unwrap();
        let code = inspect(&object, "llvm-objdump --disassemble");
        assert!(code.contains(&format!("file format {format}")), "{triple}");
        assert!(code.contains(present) && !code.contains(absent), "{cpu}");
    }
}

#[test]
fn masked_halves_compile_for_cpus_with_scalable_vectors() {
    let context = Context::new();
    let text =
        "func.func @f(%x: tensor<?xbf16>, %y: tensor<6xbf16>) -> (tensor<?xbf16>, tensor<6xbf16>) {
      %a = arith.addf %x, %x : tensor<?xbf16>
      %b = arith.addf %y, %y : tensor<6xbf16>
      return %a, %b : tensor<?xbf16>, tensor<6xbf16>
    }";
    let module = Module::parse(&context, text).unwrap();
    for (triple, cpu) in [
        ("aarch64-linux-gnu", "neoverse-v2"),
        ("riscv64-linux-gnu", "spacemit-x60"),
    ] {
        let object = Object::compile(&module, &Target::new(triple, cpu).unwrap(), "net").unwrap();
        assert!(inspect(&object, "llvm-nm").contains("T net_f"), "{cpu}");
    }
}

#[test]
fn unknown_triples_and_cpus_are_errors() {
    for (triple, cpu, expected) in [
        ("aarch46-linux-gnu", "generic", "did you mean `aarch64`?"),
        (
            "i686-linux-gnu",
            "generic",
            "its architecture must be one of",
        ),
        ("", "generic", "its architecture must be one of"),
        ("x86_64", "generic", "its system must be one of"),
        (
            "riscv64-apple-darwin",
            "generic",
            "its system must be one of",
        ),
        (
            "x86_64-linux-gnux32",
            "generic",
            "its environment must be one of",
        ),
        ("x86_64-linux\0", "generic", "holds a NUL"),
        (
            "x86_64-linux-gnu",
            "znver44",
            "has no CPU `znver44`; did you mean `znver4`?",
        ),
        ("x86_64-linux-gnu", "neon", "has no CPU `neon`"),
        ("x86_64-linux-gnu", "help", "has no CPU `help`"),
        ("x86_64-linux-gnu", "i686", "lacks `64bit`"),
        ("riscv64-linux-gnu", "sifive-e31", "lacks `64bit`"),
        ("riscv64-linux-gnu", "native", "has no `native` CPU"),
    ] {
        let error = Target::new(triple, cpu).unwrap_err();
        assert!(error.message().contains(expected), "{error}");
    }
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn a_program_needs_a_cpu_that_this_machine_can_stand_for() {
    let context = Context::new();
    let text = "func.func @f(%x: f32) -> f32 { %y = math.fma %x, %x, %x : f32 return %y : f32 }";
    let module = Module::parse(&context, text).unwrap();
    let call = |target: Result<Target>| {
        Program::compile(&module, &target.unwrap())?.call::<f32>("f", 3f32)
    };
    for (cpu, runs) in [
        ("native", true),
        ("generic", true),
        ("avx2", is_x86_feature_detected!("avx2")),
        ("avx512", is_x86_feature_detected!("avx512vl")),
    ] {
        assert_eq!(call(Target::cpu(cpu)).ok(), runs.then_some(12.0), "{cpu}");
    }
    assert_eq!(
        call(Target::new("amd64-linux-musl", "generic")).unwrap(),
        12.0
    );

    let refusal = |target| call(target).unwrap_err().to_string();
    assert!(refusal(Target::cpu("neon")).contains("this machine cannot run code for"));
    assert!(refusal(Target::new("x86_64-pc-windows-msvc", "generic")).contains("it is `x86_64-"));
    // No CPU has both XOP and AVX-512.
    let foreign = if is_x86_feature_detected!("avx512f") {
        "bdver2"
    } else {
        "avx512"
    };
    assert!(refusal(Target::cpu(foreign)).contains("it lacks"));
}
