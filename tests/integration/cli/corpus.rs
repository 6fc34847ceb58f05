//! PyTorch exports, from the folder that `OPSMITH_CORPUS` names.

use super::folder::{OPSMITH, success};
use opsmith::ndarray::ArrayD;
use std::fs;
use std::path::Path;
use std::process::Command;

const TOLERANCE: f32 = 1e-4;

fn check(case: &Path) {
    let scratch = tempfile::tempdir().unwrap();
    let output = scratch.path().join("output0.npy");
    let mut command = Command::new(OPSMITH);
    command
        .arg("run")
        .arg(case.join("model.mlir"))
        .arg("--output")
        .arg(&output);
    let inputs = (0..).map(|position| case.join(format!("input{position}.npy")));
    for input in inputs.take_while(|input| input.exists()) {
        command.arg("--input").arg(input);
    }
    success(command.output().unwrap());

    let [found, expected]: [ArrayD<f32>; 2] =
        [output, case.join("expected0.npy")].map(|path| ndarray_npy::read_npy(path).unwrap());
    assert_eq!(found.shape(), expected.shape(), "{}", case.display());
    for (found, expected) in found.iter().zip(&expected) {
        assert!(
            (found - expected).abs() <= TOLERANCE,
            "{}: {found} is not {expected}",
            case.display()
        );
    }
}

#[test]
fn torch_exports_with_only_stock_ops_match_pytorch() {
    let Some(corpus) = crate::support::corpus("torch") else {
        return;
    };
    let cases: Vec<_> = fs::read_dir(&corpus)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|case| case.join("model.mlir").exists())
        .filter(|case| {
            !fs::read_to_string(case.join("model.mlir"))
                .unwrap()
                .contains("tm_tensor.")
        })
        .collect();
    assert!(!cases.is_empty(), "{} has no case", corpus.display());
    cases.iter().for_each(|case| check(case));
}
