//! Input that is too large or damaged, and output that cannot be written, under caps on memory and
//! on processor time.

use super::folder::*;

/// The errors of `script`, which must end with status 1 and leave no file.
#[track_caller]
fn capped(folder: &Folder, script: &str) -> String {
    let before = folder.names();
    let errors = failure(
        1,
        folder.shell(&format!("ulimit -v 1500000; ulimit -t 20; {script}")),
    );
    assert_eq!(folder.names(), before);
    errors
}

/// A function that gives `value`, which has the type `of`.
fn giving(value: &str, of: &str) -> String {
    format!("func.func @main() -> {of} {{\n%x = {value} : {of}\nreturn %x : {of} }}")
}

/// An array of `count` floats that takes no room on the disk.
fn write_zeros(folder: &Folder, name: &str, count: u64) {
    let header = npy("<f4", &format!("({count},)"), &[]);
    folder.write(name, &header);
    let file = std::fs::File::options().write(true).open(folder.path(name));
    file.unwrap()
        .set_len(header.len() as u64 + 4 * count)
        .unwrap();
}

#[test]
fn weights_that_are_not_all_there_are_named() {
    let weights = |key: &str| {
        giving(
            &format!("arith.constant dense_resource<{key}>"),
            "tensor<100000000xf32>",
        )
    };
    let short = r#"{-# dialect_resources: { builtin: { w: "0x040000000000803F" } } #-}"#;
    for (source, fault) in [
        (weights("w"), "`w` is missing or empty"),
        (weights("__elided__"), "`__elided__` was elided"),
        (weights("w") + short, "`w` has a size of 4 bytes"),
    ] {
        let errors = capped(
            &Folder::new(source),
            "opsmith run f.mlir --threads 1 --output y.npy",
        );
        assert!(errors.starts_with("f.mlir:2:6: error:"), "{errors}");
        let need = "needs 400000000 bytes for its `tensor<100000000xf32>`, but the resource";
        assert_contains(&errors, &format!("{need} {fault}"));
    }
}

#[test]
fn a_tensor_that_is_too_large_is_an_error() {
    for (value, of) in [
        ("tensor.empty()", "tensor<4294967296x4294967296x4xf32>"),
        ("arith.constant dense<1.0>", "tensor<2000000000xf32>"),
    ] {
        let errors = capped(
            &Folder::new(giving(value, of)),
            "opsmith run f.mlir --threads 1 --output y.npy",
        );
        assert_contains(&errors, "error: there is not enough memory");
    }
}

#[test]
fn a_file_that_is_too_large_is_an_error() {
    let folder = Folder::new(identity("tensor<?xf32>"));
    // The first fits in memory only once.
    for (count, fault) in [
        (200_000_000, "not enough memory"),
        (5_000_000_000, "out of memory"),
    ] {
        write_zeros(&folder, "x.npy", count);
        let errors = capped(&folder, "opsmith run f.mlir --threads 1 --input x.npy");
        assert!(errors.starts_with("x.npy: error: argument 0"), "{errors}");
        assert_contains(&errors, fault);
    }
    assert_contains(
        &capped(&folder, "opsmith x.npy"),
        "x.npy: error: cannot read: out of memory",
    );
}

#[test]
fn values_that_are_too_large_to_check_are_an_error() {
    let folder = Folder::new(identity("tensor<250000000xf64>"));
    assert_contains(
        &capped(&folder, "opsmith f.mlir --cse --check-values"),
        "cannot check values: there is not enough memory for an array",
    );
}

/// The caps depend on the size of the program, so it looks for the least in which one call fits.
#[test]
fn arguments_that_fit_only_once_cannot_be_timed() {
    let folder = Folder::new(
        "!m = memref<?xf32>
        func.func @main(%a: !m, %b: !m, %c: !m) -> f32 {
          %one = arith.constant 1.0 : f32
          linalg.fill ins(%one : f32) outs(%a : !m)
          linalg.fill ins(%one : f32) outs(%b : !m)
          linalg.fill ins(%one : f32) outs(%c : !m)
          return %one : f32
        }",
    );
    write_zeros(&folder, "x.npy", 6_000_000);
    let run = |megabytes: usize, more: &str| {
        let (cap, inputs) = (megabytes << 10, "--input x.npy ".repeat(3));
        folder.shell(&format!(
            "ulimit -v {cap}; opsmith run f.mlir --threads 1 {inputs} {more}"
        ))
    };
    let caps = Vec::from_iter((0..1500).step_by(16));
    let least = caps[caps.partition_point(|&cap| !run(cap, "").status.success())];
    assert_contains(
        &failure(1, run(least, "--bench")),
        "to repeat the call: there is not enough memory",
    );
}

#[test]
fn an_outlandish_header_is_an_error() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    let nested = "(".repeat(5000) + &")".repeat(5000);
    for file in [
        npy("<f4", &nested, &[]),
        b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".into(),
    ] {
        folder.write("x.npy", file);
        assert_contains(
            &capped(&folder, "opsmith run f.mlir --threads 1 --input x.npy"),
            "not a .npy file",
        );
    }
}

#[test]
fn a_crash_of_mlir_is_an_error() {
    // The reader allocates as much as the alignment.
    let blob = r#""0x000000800000803F""#;
    let folder = Folder::new(format!(
        "module {{}}\n// -----\n{{-# dialect_resources: {{ builtin: {{ w: {blob} }} }} #-}}"
    ));
    for arguments in [
        "f.mlir --split-input-file -o out.mlir",
        "run f.mlir",
        "graph f.mlir",
    ] {
        let errors = capped(&folder, &format!("opsmith {arguments}"));
        assert_contains(
            &errors,
            "f.mlir: error: MLIR crashed while reading this file",
        );
    }
}

#[test]
fn a_crash_on_one_file_of_a_directory_spares_the_others() {
    let crashes = r#"{-# dialect_resources: { builtin: { w: "0x000000800000803F" } } #-}"#;
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    for (name, source) in [
        ("a", crashes),
        ("b", DOUBLE_AND_SQUARE),
        ("c", "wrong"),
        ("g", crashes),
    ] {
        folder.write(&format!("{name}.mlir"), source);
    }
    let errors = failure(1, folder.shell("ulimit -v 1500000; opsmith inventory ."));
    for part in [
        "a.mlir: error: MLIR crashed",
        "c.mlir:1:",
        "g.mlir: error: MLIR crashed",
        "3 of 5 files failed",
    ] {
        assert_eq!(errors.matches(part).count(), 1, "{part} in {errors}");
    }
    let report = String::from_utf8(folder.read("op-report.txt")).unwrap();
    assert_contains(&report, "Files: 2\nTotal op instances: 4");
}

#[test]
fn a_crash_of_a_program_is_an_error() {
    let folder = Folder::new("func.func @main() { \"llvm.intr.trap\"() : () -> ()\n return }");
    assert_contains(
        &capped(&folder, "opsmith run f.mlir --threads 1"),
        "f.mlir: error: running this file crashed",
    );
}

#[test]
fn a_write_that_fails_midway_leaves_no_part() {
    let weights = (0..4000)
        .map(|value| value.to_string())
        .collect::<Vec<_>>()
        .join(", ");
    let folder = Folder::new(giving(
        &format!("arith.constant dense<[{weights}]>"),
        "tensor<4000xi32>",
    ));
    for arguments in [
        "f.mlir -o out.mlir",
        "f.mlir -o out.mlirbc --emit-bytecode",
        "f.mlir --cse --dump-passes .",
        "run f.mlir --threads 1 --output y.npy",
    ] {
        let errors = capped(&folder, &format!("ulimit -f 4; opsmith {arguments}"));
        assert_contains(&errors, "cannot write");
    }
}
