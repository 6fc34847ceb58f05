//! Compiles the C++ files that fill the gaps in MLIR's C API.

use std::{env, path::PathBuf, process::Command};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Find MLIR as mlir-sys does, so that both use the same one.
    println!("cargo::rerun-if-env-changed=MLIR_SYS_220_PREFIX");
    let files = ["src/ir/flow.cpp", "src/ir/number.cpp", "src/ir/shim.cpp"];
    for file in files {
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
        .files(files);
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
