//! Compiles an op to an object file, links that into a C program with no MLIR in it, and runs that.

use opsmith::prelude::*;
use std::process::Command;

/// The Manhattan distance from each row of `a` to each row of `b`.
#[op]
fn distance<T: Float>(a: Tensor<T, M, K>, b: Tensor<T, N, K>, d: Out<T, M, N>) {
    d[[m, n]] = sum(|k| (a[[m, k]] - b[[n, k]]).abs());
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("pairs", [tensor::<f32>([DYNAMIC, 2])], |f, [x]| {
        Ok([f.emit(distance(x, x))?])
    })?;

    // `generic` runs on every CPU of this architecture. `avx2` is faster where there is one.
    let object = Object::compile(&module, &Target::cpu("generic")?, "points")?;
    println!("{}", object.header());

    let folder = tempfile::tempdir()?;
    object.write(&folder)?;
    std::fs::write(
        folder.path().join("main.c"),
        include_str!("ahead_of_time.c"),
    )?;
    let arguments = ["main.c", "points.o", "-lm", "-o", "main"];
    assert!(
        Command::new("cc")
            .args(arguments)
            .current_dir(&folder)
            .status()?
            .success()
    );

    let program = folder.path().join("main");
    let printed = String::from_utf8(Command::new(&program).output()?.stdout)?;
    println!(
        "A program of {} bytes prints:\n{printed}",
        program.metadata()?.len()
    );
    assert_eq!(printed, "0 7 2\n7 0 5\n2 5 0\n");
    Ok(())
}
