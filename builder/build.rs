//! Compiles the C++ that fills the gaps in MLIR's C API.

use std::{env, path::PathBuf, process::Command};

const SOURCES: &[&str] = &[
    "src/ir/facts/interfaces.cpp",
    "src/ir/number.cpp",
    "src/ir/shim.cpp",
    "src/ir/dialect/buffers.cpp",
    "src/ir/dialect/declared.cpp",
    "src/ir/dialect/interfaces.cpp",
    "src/ir/dialect/syntax.cpp",
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Find MLIR as mlir-sys does, so that both use the same one.
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    for file in SOURCES.iter().chain(&["src/ir/dialect/declared.h"]) {
        println!("cargo::rerun-if-changed={file}");
    }
    let tools = env::var_os("MLIR_SYS_220_PREFIX").map(|prefix| PathBuf::from(prefix).join("bin"));
    let config = tools.unwrap_or_default().join("llvm-config");
    let ask = |question| -> Result<String, Box<dyn std::error::Error>> {
        let answer = Command::new(&config).arg(question).output();
        let answer = answer.map_err(|error| format!("cannot run {}: {error}", config.display()))?;
        Ok(String::from_utf8(answer.stdout)?.trim().to_owned())
    };
    let mut build = cc::Build::new();
    build
        .cpp(true)
        .std("c++17")
        .opt_level(2)
        .debug(false)
        .files(SOURCES);
    build
        .flag("-isystem")
        .flag(ask("--includedir")?)
        .flag("-fno-rtti")
        .flag("-fno-exceptions");
    if ask("--assertion-mode")? == "OFF" {
        build.define("NDEBUG", None);
    }
    build.try_compile("opsmith_shim")?;
    Ok(())
}
