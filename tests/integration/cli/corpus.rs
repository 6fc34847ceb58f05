//! PyTorch exports, from the folder that `OPSMITH_CORPUS` names.

use super::folder::{OPSMITH, success};
use crate::support::{pipe, stock};
use opsmith::half::{bf16, f16};
use opsmith::ndarray::ArrayD;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Runs `model` on the inputs of `case`.
fn check(case: &Path, model: &str, label: &str) {
    let scratch = tempfile::tempdir().unwrap();
    let [file, output] = ["model.mlir", "output0.npy"].map(|name| scratch.path().join(name));
    fs::write(&file, model).unwrap();
    let mut command = Command::new(OPSMITH);
    command.arg("run").arg(file).arg("--output").arg(&output);
    let inputs = (0..).map(|position| case.join(format!("input{position}.npy")));
    for input in inputs.take_while(|input| input.exists()) {
        command.arg("--input").arg(input);
    }
    success(command.output().unwrap());

    let [found, expected] = [output, case.join("expected0.npy")].map(|path| read(&path));
    let largest = expected
        .iter()
        .fold(0f32, |largest, value| largest.max(value.abs()));
    let two_units = |epsilon: f32| 2.0 * epsilon * largest.log2().floor().exp2();
    let tolerance = match () {
        () if model.contains("xbf16>") => two_units(bf16::EPSILON.into()),
        () if model.contains("xf16>") => two_units(f16::EPSILON.into()),
        () => 1e-4,
    };
    let label = format!("{} {label}", case.display());
    assert_eq!(found.shape(), expected.shape(), "{label}");
    for (found, expected) in found.iter().zip(&expected) {
        assert!(
            (found - expected).abs() <= tolerance,
            "{label}: {found} is not {expected}"
        );
    }
}

/// The elements of a file of `f32` or `f16`.
fn read(path: &Path) -> ArrayD<f32> {
    if let Ok(array) = ndarray_npy::read_npy::<_, ArrayD<f32>>(path) {
        return array;
    }
    let mut bytes = fs::read(path).unwrap();
    let descriptor = bytes.windows(3).position(|text| text == b"<f2").unwrap();
    bytes[descriptor + 1] = b'u';
    let bits: ArrayD<u16> = ndarray_npy::ReadNpyExt::read_npy(&bytes[..]).unwrap();
    bits.mapv(|bits| f16::from_bits(bits).into())
}

fn each_case(test: impl Fn(&Path, &str)) {
    let Some(corpus) = crate::support::corpus("torch") else {
        return;
    };
    let cases = fs::read_dir(&corpus)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let cases: Vec<_> = cases
        .filter(|case| case.join("model.mlir").exists())
        .collect();
    assert!(!cases.is_empty(), "{} has no case", corpus.display());
    for case in cases {
        test(&case, &fs::read_to_string(case.join("model.mlir")).unwrap());
    }
}

fn after(pass: &str, model: &str) -> String {
    let output = pipe(OPSMITH, &[pass], model);
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn torch_exports_match_pytorch() {
    each_case(|case, model| check(case, model, "as it is"));
}

#[test]
fn torch_exports_match_pytorch_as_linalg() {
    each_case(|case, model| {
        let lowered = after("--lower-to-linalg", model);
        assert!(!lowered.contains("tm_tensor."), "{}", case.display());
        assert!(!lowered.contains(" scf."), "{}", case.display());
        check(case, &stock("mlir-opt", &[], &lowered), "as linalg");
    });
}

#[test]
fn torch_exports_match_pytorch_as_affine_loops() {
    each_case(|case, model| {
        let lowered = after("--lower-to-affine", model);
        for dialect in [" tm_tensor.", " linalg.", " scf."] {
            assert!(
                !lowered.contains(dialect),
                "{} keeps{dialect}",
                case.display()
            );
        }
        check(case, &lowered, "as loops");
        check(
            case,
            &stock("mlir-opt", &["--affine-loop-tile"], &lowered),
            "as tiled loops",
        );
    });
}

#[test]
fn expanded_attention_is_raised() {
    each_case(|case, model| {
        if model.contains("tm_tensor.attention") || !model.contains("math.exp") {
            return;
        }
        let raised = after("--raise-from-linalg=ops=nn.attention,nn.rms_norm", model);
        let counts = ["nn.attention", "nn.rms_norm"].map(|op| raised.matches(op).count());
        let is_llama = model.contains("math.rsqrt");
        assert_eq!(
            counts,
            if is_llama { [2, 5] } else { [1, 0] },
            "{}",
            case.display()
        );
        check(case, &raised, "raised");
    });
}
