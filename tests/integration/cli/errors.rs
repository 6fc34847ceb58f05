//! What a failed run says, and its status.

use super::folder::*;

#[test]
fn an_error_shows_its_place_and_line() {
    let folder = Folder::new("func.func @main() -> f32 {\n  return %lost : f32\n}\n");
    let expected = "\
f.mlir:2:10: error: use of undeclared SSA value name
  |
2 |   return %lost : f32
  |          ^
";
    assert_eq!(folder.fails(1, ""), expected);
}

#[test]
fn only_the_near_part_of_a_long_line_is_shown() {
    let filler = "é".repeat(1_000_000);
    let before = format!("func.func @main() -> f32 attributes {{text = \"{filler}\"}} {{ return ");
    let errors = Folder::new(format!("{before}%lost : f32 }} // {filler}")).fails(1, "");
    assert!(errors.len() < 1000, "{} bytes", errors.len());
    let lines: Vec<_> = errors.lines().collect();
    assert!(
        lines[0].starts_with(&format!("f.mlir:1:{}: error:", before.len() + 1)),
        "{errors}"
    );
    let column = |line: &str, mark| line.chars().position(|found| found == mark).unwrap();
    assert_eq!(column(lines[2], '%'), column(lines[3], '^'), "{errors}");
}

#[test]
fn a_file_that_ends_early_is_an_error() {
    for source in [
        "func.func @main() {",
        "func.func @main() {\n\n",
        "func.func @main(",
    ] {
        let errors = Folder::new(source).fails(1, "");
        assert!(errors.starts_with("f.mlir:1:"), "{errors}");
    }
}

#[test]
fn a_check_that_fails_in_the_call_shows_its_op() {
    let folder = Folder::new(
        "func.func @main(%x: i8) -> i8 {\n  %one = arith.constant 1 : i8\n  %y = arith.divsi %one, %x : i8\n  return %y : i8\n}",
    );
    folder.write("x.npy", npy("|i1", "()", &[0]));
    folder.write("y.npy", "old");
    let errors = folder.fails(1, "--input x.npy --output y.npy");
    assert!(errors.starts_with("f.mlir:3:8: error:"), "{errors}");
    assert_contains(&errors, "3 |   %y = arith.divsi");
    assert_eq!(folder.read("y.npy"), b"old");
}

#[test]
fn a_missing_file_is_named() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    assert_contains(
        &folder.fails(1, "--input lost.npy"),
        "lost.npy: error: argument 0 of `main`: cannot read",
    );
    std::fs::remove_file(folder.path("f.mlir")).unwrap();
    assert_contains(&folder.fails(1, ""), "f.mlir: error: cannot read");
}

#[test]
fn a_wrong_call_has_status_two() {
    let folder = Folder::new(DOUBLE_AND_SQUARE);
    for (arguments, message) in [
        ("--fast", "unexpected argument '--fast'"),
        (
            "--input x.npy --threads 0",
            "invalid value '0' for '--threads <N>'",
        ),
        (
            "",
            "`main` takes (`tensor<2xf32>`), so it needs 1 --input, not 0",
        ),
        ("--input x.npy --input x.npy", "needs 1 --input, not 2"),
        (
            "--input x.npy --output a --output b --output c",
            "at most 2 --output, not 3",
        ),
    ] {
        assert_contains(&folder.fails(2, arguments), message);
    }
}

#[test]
fn a_file_for_another_mlir_names_the_mismatch_and_the_line() {
    for (text, place) in [
        ("\nfunc @f() {\n  return\n}", ":2:"),
        (
            "func.func @f() {\n\n  %0 = linalg.init_tensor [2] : tensor<2xf32>\n}",
            ":3:",
        ),
        ("%0 = \"linalg.init_tensor\"() : () -> tensor<2xf32>", ":1:"),
    ] {
        for arguments in [&[][..], &["run", "-"]] {
            let output = crate::support::pipe(super::folder::OPSMITH, arguments, text);
            let message = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(1), "{message}");
            assert!(
                message.contains("version mismatch") && message.contains(place),
                "{message}"
            );
        }
    }
}
