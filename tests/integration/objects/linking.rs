//! Objects are linked into C and Rust programs, and compared with `Program`.

use super::{kernels, run};
use crate::support::has_program;
use opsmith::ndarray::{Array1, Array2, ArrayD};
use opsmith::prelude::*;
use std::fs;

/// Builds `driver.c` with `compiler`, and runs it after `emulator`.
fn check_driver(target: Target, compiler: &str, emulator: &str) {
    let (context, folder) = (Context::new(), tempfile::tempdir().unwrap());
    let (module, path) = (kernels(&context), |name| folder.path().join(name));
    for (name, target) in [
        ("fast", target.clone()),
        ("plain", target.clone().plain_loops()),
    ] {
        Object::compile(&module, &target, name)
            .unwrap()
            .write(&folder)
            .unwrap();
    }
    let data = |shape| {
        Array2::from_shape_fn(shape, |(i, j)| {
            ((i * 31 + j * 17 + i * j) % 23) as f32 / 64.0 - 0.17
        })
    };
    let (x, w) = (data((131, 150)), data((150, 150)));
    // Every exponent, with the ties of both half types and their neighbours.
    let singles: Array1<_> = (0..1u32 << 18)
        .map(|step| f32::from_bits((step << 14 | (step % 4) << 12) + step % 3))
        .collect();
    for (name, values) in [
        ("x", x.as_slice()),
        ("w", w.as_slice()),
        ("singles", singles.as_slice()),
    ] {
        let bytes: Vec<_> = values
            .unwrap()
            .iter()
            .flat_map(|value| value.to_le_bytes())
            .collect();
        fs::write(path(name), bytes).unwrap();
    }
    fs::write(path("driver.c"), include_str!("driver.c")).unwrap();
    let flags =
        "-std=c11 -Wall -Wextra -Werror -pedantic -Wl,--wrap=malloc,--wrap=free,--fatal-warnings";
    run(
        &folder,
        &format!("{compiler} {flags} driver.c fast.o plain.o -lm -lpthread -lc -o driver"),
    );
    let printed = run(&folder, &format!("{emulator} {:?}", path("driver")));

    let floats = |name| -> Vec<f32> {
        fs::read(path(name))
            .unwrap()
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes))
            .collect()
    };
    // Only the same CPU gives the same bits.
    let (oracle, tolerance) = match emulator {
        "" => (target, 0.0),
        _ => (Target::host(), 1e-4),
    };
    let [fast, plain] = [oracle.clone(), oracle.plain_loops()]
        .map(|target| Program::compile(&module, &target).unwrap());
    for (name, program) in [("fast", &fast), ("plain", &plain)] {
        let expected: Array2<f32> = program.call("layers", (&x, &w)).unwrap();
        let difference = Array2::from_shape_vec(x.dim(), floats(name)).unwrap() - expected;
        assert!(
            difference
                .iter()
                .all(|difference| difference.abs() <= tolerance),
            "{name}: {difference}"
        );
    }

    let [half, brain] = ["half", "brain"].map(|name| fs::read(path(name)).unwrap());
    for (position, (&single, back)) in singles.iter().zip(floats("back")).enumerate() {
        let found = [
            f16::from_le_bytes(half.as_chunks().0[position]).to_f32(),
            bf16::from_le_bytes(brain.as_chunks().0[position]).to_f32(),
            back,
        ];
        let rounded = f16::from_f32(single).to_f32();
        let expected = [rounded, bf16::from_f32(single).to_f32(), rounded];
        let bits = |value: f32| (!value.is_nan()).then(|| value.to_bits());
        assert_eq!(found.map(bits), expected.map(bits), "{single:e}");
    }

    // The message of a status is fixed, so it lacks the numbers at the end.
    let failure = |result: Result<ArrayD<f32>>| {
        let error = result.unwrap_err().to_string();
        error.rsplit_once(": ").unwrap().0.to_owned()
    };
    let expected = [
        &failure(fast.call(
            "pick",
            (&Array1::<f32>::zeros(7), &Array1::from_elem(1, 7usize)),
        )),
        &failure(fast.call("layers", (&data((2, 3)), &data((4, 2))))),
        "`fast_layers`: `argument1` is null, or has sizes that no array can have",
        "`fast_layers`: `argument0` is null, or has sizes that no array can have",
        "`fast_layers`: `result0_sizes` is null",
        "`fast_constants`: `result0` is null",
        "no function of this object returns that status",
    ];
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn c_calls_an_object_for_this_machine() {
    check_driver(Target::host(), "cc", "");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn an_object_for_the_oldest_cpu_needs_only_libc_and_libm() {
    check_driver(Target::cpu("generic").unwrap(), "cc -nodefaultlibs", "");
}

/// Their objects keep the call under a key, which this system's C library has too.
#[test]
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
fn objects_for_systems_without_thread_locals_run() {
    for triple in ["x86_64-unknown-openbsd", "x86_64-linux-android"] {
        check_driver(Target::new(triple, "generic").unwrap(), "cc", "env");
    }
}

fn check_emulated(architecture: &str, cpu: &str) {
    let triple = format!("{architecture}-linux-gnu");
    let (compiler, emulator) = (format!("{triple}-gcc"), format!("qemu-{architecture}"));
    if has_program(&compiler) && has_program(&emulator) {
        check_driver(
            Target::new(&triple, cpu).unwrap(),
            &compiler,
            &format!("{emulator} -L /usr/{triple}"),
        );
    }
}

#[test]
fn c_calls_an_object_for_neon() {
    check_emulated("aarch64", "neon");
}

#[test]
fn c_calls_an_object_for_risc_v() {
    check_emulated("riscv64", "generic");
}

#[test]
fn rust_calls_an_object_through_its_bindings() {
    let (context, folder) = (Context::new(), tempfile::tempdir().unwrap());
    let object = Object::compile(&kernels(&context), &Target::host(), "shipped").unwrap();
    object.write(&folder).unwrap();
    let main = r#"
        include!("shipped.rs");
        fn main() {
            let (mut cells, none) = ([1, 2, 3, 4], std::ptr::null());
            let status = unsafe { shipped_square(cells.as_mut_ptr(), 1, 0, none) };
            let message = unsafe { std::ffi::CStr::from_ptr(shipped_status_message(status)) };
            print!("{cells:?} {message:?}");
        }"#;
    fs::write(folder.path().join("main.rs"), main).unwrap();
    run(
        &folder,
        "rustc --edition 2024 -D warnings main.rs -L native=. -l static:-bundle,+verbatim=shipped.o",
    );
    let printed = run(&folder, &format!("{:?}", folder.path().join("main")));
    assert_eq!(printed, r#"[1, 2, 3, 16] "success""#);
}

#[test]
fn a_trusted_object_calls_the_program_from_a_shared_library() {
    let (context, folder) = (Context::new(), tempfile::tempdir().unwrap());
    let text = "
        func.func private @halve(f64) -> f64
        func.func @main(%x: f64) -> f64 {
          %y = call @halve(%x) : (f64) -> f64
          return %y : f64
        }";
    let module = Module::parse(&context, text).unwrap();
    let refusal = Object::compile(&module, &Target::host(), "outer").unwrap_err();
    assert_eq!(refusal.kind(), opsmith::ErrorKind::Refused);
    Object::compile_trusted(&module, &Target::host(), "outer")
        .unwrap()
        .write(&folder)
        .unwrap();
    let main = r#"
        #include "outer.h"
        extern "C" double halve(double x) { return x / 2; }
        int main() { double y; return outer_main(3, &y, nullptr) || y != 1.5; }"#;
    fs::write(folder.path().join("main.cpp"), main).unwrap();
    run(
        &folder,
        "cc -shared -Wl,--fatal-warnings outer.o -o libouter.so",
    );
    run(&folder, "c++ -Wall -Werror main.cpp ./libouter.so -o main");
    run(&folder, &format!("{:?}", folder.path().join("main")));
}

#[test]
fn large_constants_are_inside_the_object() {
    let (context, folder) = (Context::new(), tempfile::tempdir().unwrap());
    let weights = Array2::from_shape_fn((128, 100), |(row, column)| (row * column % 11) as f32);
    let module = Module::parse(&context, &crate::running::kernels::linear(&weights)).unwrap();
    let object = Object::compile(&module, &Target::host(), "model").unwrap();
    object.write(&folder).unwrap();
    let driver = r#"
        #include "model.h"
        #include <stdio.h>
        static float x[13][100], y[13][128], sums[128];
        int main(void) {
          x[12][7] = 1;
          int status = model_linear(x[0], y[0], sums, NULL);
          printf("%g %g", y[12][127], sums[70]);
          return status;
        }"#;
    fs::write(folder.path().join("main.c"), driver).unwrap();
    run(&folder, "cc main.c model.o -lm -o main");
    let printed = run(&folder, &format!("{:?}", folder.path().join("main")));
    assert_eq!(
        printed,
        format!("{} {}", weights[[127, 7]], weights.row(70).sum())
    );
}

#[test]
fn strided_arguments_may_interleave_but_not_overlap() -> Result<()> {
    let of = "memref<?x?xf32, strided<[?, ?], offset: ?>>";
    let text = format!(
        "func.func @copy(%from: {of}, %to: {of}) {{ linalg.copy ins(%from : {of}) outs(%to : {of}) return }}"
    );
    let (context, folder) = (Context::new(), tempfile::tempdir().unwrap());
    let object = Object::compile(&Module::parse(&context, &text)?, &Target::host(), "views")?;
    object.write(&folder).unwrap();
    fs::write(folder.path().join("main.c"), include_str!("overlap.c")).unwrap();
    run(&folder, "cc -O1 main.c views.o -lm -o main");
    let printed = run(&folder, &format!("{:?}", folder.path().join("main")));
    let overlap = "`views_copy`: an array that is written overlaps another, or itself";
    let mut expected = vec!["missed 0, accepted some 1"];
    expected.extend(["success"; 4].into_iter().chain([overlap; 2]));
    assert_eq!(printed.lines().collect::<Vec<_>>(), expected);
    Ok(())
}
