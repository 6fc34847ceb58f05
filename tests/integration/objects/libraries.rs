//! Libraries, used from a crate that has no MLIR.

use super::run;
use crate::support::has_program;
use opsmith::prelude::*;
use opsmith::{Export, Library};
use std::fs;
use std::path::Path;
use std::process::Command;

#[op]
fn product<T: Num>(a: Tensor<T, M, K>, b: Tensor<T, K, N>, c: Out<T, M, N>) {
    c[[m, n]] = sum(|k| a[[m, k]] * b[[k, n]]);
}

#[op]
fn scaled<T: Float>(
    x: Tensor<T, [B], 3>,
    r#type: Scalar<T>,
    y: Out<T, [B], 3>,
    #[default(0.0)] shift: f64,
) {
    y[[.., n]] = x[[.., n]] * r#type + shift as T;
}

#[op]
fn pick(table: Tensor<u8, N>, ids: Tensor<i64, M>, found: Out<u8, M>, is_zero: Out<bool, M>) {
    found[[m]] = table[[ids[[m]] as usize]];
    is_zero[[m]] = found[[m]] == 0;
}

#[op]
fn ramp(like: Shape<M>, y: Out<i32, M, N>) {
    y[[m, n]] = (10 * m + n) as i32;
}

#[op]
fn double(x: Tensor<f32, N>, y: Out<f32, N>) {
    y[[n]] = y[[n]] * 2.0 + x[[n]];
}

fn library() -> Result<Library> {
    let product = Export::new(product::definition()?);
    Ok(Library::new("kernels")
        .export(
            product
                .clone()
                .element::<f32>("T")
                .with_into()
                .with_gradient()
                .summary("Ends \" no */ text.\n\\"),
        )
        .export(product.element::<i64>("T").named("whole_product"))
        .export(
            Export::new(scaled::definition()?)
                .element::<f64>("T")
                .batch("B", 2)
                .attribute("shift", 0.5)
                .with_gradient(),
        )
        .export(Export::new(pick::definition()?))
        .export(Export::new(double::definition()?).only_into())
        .export(Export::new(ramp::definition()?).size("N")))
}

fn host() -> String {
    run(".", "rustc --print host-tuple").trim().into()
}

/// What Cargo says if it cannot build `package`.
fn build(package: &Path, target: &Path) -> Option<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["build", "--quiet", "--offline"])
        .current_dir(package)
        .env("CARGO_TARGET_DIR", target);
    let output = cargo.output().unwrap();
    (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_published_library_builds_without_mlir_and_runs_on_each_cpu() -> Result<()> {
    let (root, folder) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        tempfile::tempdir().unwrap(),
    );
    let (package, target) = (
        folder.path(),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("published"),
    );
    let write = |name: &str, text: &str| fs::write(package.join(name), text).unwrap();
    let runtime = format!("opsmith-runtime.path = {:?}", root.join("runtime"));
    let start =
        "[package]\nname = 'user'\nedition = '2024'\n[[bin]]\nname = 'user'\npath = 'main.rs'";
    write(
        "Cargo.toml",
        &format!("{start}\n[dependencies]\n{runtime}\n[build-dependencies]\n{runtime}"),
    );
    fs::copy(root.join("Cargo.lock"), package.join("Cargo.lock")).unwrap();
    write(
        "build.rs",
        r#"fn main() -> opsmith_runtime::Result<()> { opsmith_runtime::link("kernels") }"#,
    );
    write("main.rs", include_str!("user.rs"));
    write("ops.rs", "one\ntwo\n");

    let small = Library::new("kernels").export(Export::new(pick::definition()?));
    small.publish(package, &["riscv64gc-unknown-linux-gnu"])?;
    let missing = format!(
        "has no code for `{}`, but only for riscv64gc-unknown-linux-gnu",
        host()
    );
    assert!(build(package, &target).is_some_and(|it| it.contains(&missing)));

    library()?.source("ops.rs").publish(package, &[&host()])?;
    assert!(
        !package
            .join("kernels/riscv64gc-unknown-linux-gnu.a")
            .exists()
    );
    write("ops.rs", "one\nthree\n");
    assert!(
        build(package, &target).is_some_and(|it| it.contains("is stale, since ops.rs has changed"))
    );
    write("ops.rs", "one\r\ntwo\r\n");
    assert_eq!(build(package, &target), None);
    assert!(
        !fs::read_to_string(package.join("Cargo.lock"))
            .unwrap()
            .contains("mlir")
    );

    assert_eq!(
        run(&target, &format!("{:?}", target.join("debug/user"))),
        "right\n"
    );
    if cfg!(target_arch = "x86_64") && has_program("qemu-x86_64") {
        for cpu in ["qemu64", "SandyBridge", "Haswell"] {
            assert_eq!(
                run(&target, &format!("qemu-x86_64 -cpu {cpu} debug/user")),
                "right\n"
            );
        }
    }
    Ok(())
}

#[test]
fn cargos_triples_get_objects() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let library = Library::new("kernels").export(Export::new(pick::definition()?));
    let formats = [
        ("aarch64-apple-ios-sim", "generic", "mach-o arm64"),
        ("aarch64-linux-android", "generic", "elf64-littleaarch64"),
        ("aarch64-pc-windows-msvc", "generic", "coff-arm64"),
        ("x86_64-pc-windows-gnullvm", "avx2", "coff-x86-64"),
        ("x86_64-apple-darwin", "avx512", "mach-o 64-bit x86-64"),
    ];
    library.publish(&folder, &formats.map(|it| it.0))?;
    for (triple, cpu, format) in formats {
        let shown = run(
            &folder,
            &format!(
                "{:?}/bin/llvm-objdump --syms kernels/{triple}.a",
                crate::support::MLIR
            ),
        );
        assert!(
            shown.contains(format) && shown.contains(&format!("_{cpu}\n")),
            "{shown}"
        );
    }
    Ok(())
}

#[test]
fn an_export_that_does_not_fit_is_an_error_and_writes_nothing() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let untyped = Export::new(scaled::definition()?);
    let (typed, pick) = (
        untyped.clone().element::<f32>("T"),
        Export::new(pick::definition()?),
    );
    for (exports, expected) in [
        (vec![untyped.clone()], "give `T` a type"),
        (vec![untyped.element::<i32>("T")], "i32"),
        (
            vec![typed.clone().element::<f32>("U")],
            "it has no type variable `U`",
        ),
        (
            vec![typed.clone().attribute("shfit", 1.0)],
            "it has no attribute `shfit`",
        ),
        (vec![typed.clone().batch("C", 1)], "it has no batch `C`"),
        (
            vec![typed.clone().batch("B", usize::MAX)],
            "more than 32 dimensions",
        ),
        (
            vec![typed.clone().named("f() {} fn g")],
            "is no Rust identifier",
        ),
        (
            vec![typed.clone().with_into(), typed.named("scaled_into")],
            "a function `scaled_into` already",
        ),
        (vec![pick.with_gradient()], "it has no gradient"),
        (
            vec![Export::new(ramp::definition()?)],
            "make it a parameter with `size(\"N\")`",
        ),
        (
            vec![Export::new(double::definition()?)],
            "export it with `only_into()`",
        ),
        (vec![], "at least one op"),
    ] {
        let library = exports
            .into_iter()
            .fold(Library::new("kernels"), Library::export);
        let error = library
            .publish(&folder, &["aarch64-unknown-linux-gnu"])
            .unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    Ok(())
}

#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn an_object_for_c_refuses_a_cpu_that_is_too_old() -> Result<()> {
    if !has_program("qemu-x86_64") {
        return Ok(());
    }
    let (context, folder) = (Context::new(), tempfile::tempdir().unwrap());
    let module = Module::parse(
        &context,
        "func.func @f(%x: f32) -> f32 { %y = math.fma %x, %x, %x : f32 return %y : f32 }",
    )?;
    let main = r#"#include "net.h"
        #include <stdio.h>
        int main(void) { float y; int status = net_f(3, &y, 0); status ? puts(net_status_message(status)) : printf("%g\n", y); }"#;
    fs::write(folder.path().join("main.c"), main).unwrap();
    for (cpu, runs_on) in [
        ("generic", "qemu64 SandyBridge Haswell"),
        ("avx2", "Haswell"),
        ("avx512", ""),
    ] {
        Object::compile(&module, &Target::cpu(cpu)?, "net")?
            .write(&folder)
            .unwrap();
        run(&folder, "cc main.c net.o -lm");
        for emulated in ["qemu64", "SandyBridge", "Haswell"] {
            let printed = run(&folder, &format!("qemu-x86_64 -cpu {emulated} a.out"));
            let expected = if runs_on.contains(emulated) {
                "12\n"
            } else {
                "`net_f`: this CPU lacks instructions"
            };
            assert!(
                printed.starts_with(expected),
                "{cpu} on {emulated}: {printed}"
            );
        }
    }
    Ok(())
}
