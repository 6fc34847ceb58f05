//! `opsmith compile`, and `run` for another CPU.

use super::folder::*;
use std::process::{Command, Output};

fn execute(folder: &Folder, program: impl AsRef<std::ffi::OsStr>, arguments: &str) -> Output {
    let mut command = Command::new(program);
    command
        .current_dir(folder.path(""))
        .args(arguments.split_whitespace())
        .output()
        .unwrap()
}

#[test]
fn the_object_and_header_are_named_after_the_output() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    assert_eq!(
        success(execute(&folder, OPSMITH, "compile f.mlir -o my-net.o")),
        ""
    );
    assert_eq!(folder.names(), ["f.mlir", "my-net.h", "my-net.o", "x.npy"]);
    let main = r#"
        #include "my-net.h"
        #include <stdio.h>
        int main(void) {
            float x[] = {3, 4}, twice[2], square[2];
            int status = my_net_main(x, twice, square, NULL);
            printf("%d %g %g", status, twice[1], square[1]);
        }"#;
    folder.write("main.c", main);
    success(execute(&folder, "cc", "main.c my-net.o -lm -o main"));
    assert_eq!(success(execute(&folder, folder.path("main"), "")), "0 8 16");
}

#[test]
fn flags_choose_the_target_the_name_and_the_files() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    let flags = "compile f.mlir -o a.o --name net --header - --bindings b.rs --triple aarch64-linux-gnu --cpu cortex-a76";
    let header = success(execute(&folder, OPSMITH, flags));
    assert_contains(&header, "cortex-a76 on aarch64-unknown-linux-gnu");
    assert_contains(&header, "int net_main(");
    assert_contains(
        str::from_utf8(&folder.read("b.rs")).unwrap(),
        "pub fn net_main(",
    );
    assert_eq!(folder.names(), ["a.o", "b.rs", "f.mlir", "x.npy"]);
}

#[test]
fn an_error_writes_nothing() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    for (status, flags, expected) in [
        (2, "-o a.o --cpu pentium9000", "has no CPU `pentium9000`"),
        (2, "-o a.o --triple z80", "the triple `z80`"),
        (2, "-o -", "needs --name and --header"),
        (1, "-o 1.o", "cannot start a C identifier"),
        (1, "-o a.h", "another output goes to the same file"),
        (
            1,
            "-o a.o --header lost/a.h",
            "lost/a.h: error: cannot write",
        ),
    ] {
        let output = execute(&folder, OPSMITH, &format!("compile f.mlir {flags}"));
        assert_contains(&failure(status, output), expected);
        assert_eq!(folder.names(), ["f.mlir", "x.npy"]);
    }
}

#[test]
fn run_takes_a_cpu_that_this_machine_can_stand_for() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    assert_eq!(
        folder.succeeds("--input x.npy --cpu generic"),
        "[6, 8]\n[9, 16]\n"
    );
    let foreign = if cfg!(target_arch = "x86_64") {
        "neon"
    } else {
        "avx2"
    };
    assert_contains(
        &folder.fails(1, &format!("--input x.npy --cpu {foreign}")),
        "this machine cannot run",
    );
    assert_contains(
        &folder.fails(2, "--input x.npy --cpu nothing"),
        "has no CPU `nothing`",
    );
}
