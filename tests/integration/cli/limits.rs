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
        (weights("w"), "resource"),
        (weights("__elided__"), "resource"),
        (weights("w") + short, "size"),
    ] {
        let errors = capped(
            &Folder::new(source),
            "opsmith run f.mlir --threads 1 --output y.npy",
        );
        assert!(errors.starts_with("f.mlir:2:6: error:"), "{errors}");
        assert_contains(errors.lines().next().unwrap(), fault);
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
    // The first fits in memory only once. Neither takes room on the disk.
    for (count, fault) in [
        (200_000_000, "not enough memory"),
        (5_000_000_000, "out of memory"),
    ] {
        let header = npy("<f4", &format!("({count},)"), &[]);
        folder.write("x.npy", &header);
        let file = std::fs::File::options()
            .write(true)
            .open(folder.path("x.npy"));
        file.unwrap()
            .set_len(header.len() as u64 + 4 * count)
            .unwrap();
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
