//! The weights of a bytecode file are in memory only once, and the file is free once it is compiled.

use super::folder::*;
use std::fs::{self, File};
use std::io::Write;
use std::process::Stdio;

const ROWS: usize = 2048;

/// A product with a matrix whose row `k` is `[k % 4; columns]`, which is packed, and a sum with the last
/// row of a table, which is not. Neither has an alignment to speak of.
fn model(columns: usize) -> String {
    let row =
        |number: usize| format!("{:08X}", (number as f32).to_bits().swap_bytes()).repeat(columns);
    let rows = String::from_iter((0..4).map(row)).repeat(ROWS / 4);
    format!(
        r#"!w = tensor<{ROWS}x{columns}xf32>
        !y = tensor<{columns}xf32>
        func.func @main(%x: tensor<{ROWS}xf32>) -> !y {{
          %matrix = arith.constant dense_resource<matrix> : !w
          %table = arith.constant dense_resource<table> : !w
          %start = tensor.extract_slice %table[{}, 0] [1, {columns}] [1, 1] : !w to !y
          %y = linalg.vecmat ins(%x, %matrix : tensor<{ROWS}xf32>, !w) outs(%start : !y) -> !y
          return %y : !y
        }}
{{-# dialect_resources: {{ builtin: {{ matrix: "0x01000000{rows}", table: "0x01000000{rows}" }} }} #-}}"#,
        ROWS - 1
    )
}

/// Runs the model, and returns the most bytes that it took to compile it.
fn peak(columns: usize) -> usize {
    let folder = Folder::empty();
    folder.write("text.mlir", model(columns));
    success(folder.shell("opsmith text.mlir --emit-bytecode -o f.mlir && mkfifo x.npy"));
    let mut command = folder.command("--threads 1 --input x.npy --output y.npy");
    let child = command.stderr(Stdio::piped()).spawn().unwrap();
    // The command opens its input once it has compiled.
    let mut input = File::create(folder.path("x.npy")).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    folder.write("f.mlir", "");
    let x = Vec::from_iter((0..ROWS).map(|row| (row % 7) as f32));
    input.write_all(&floats(&format!("({ROWS},)"), &x)).unwrap();
    drop(input);
    success(child.wait_with_output().unwrap());
    let sum = 3 + (0..ROWS).map(|row| row % 7 * (row % 4)).sum::<usize>();
    let expected = floats(&format!("({columns},)"), &vec![sum as f32; columns]);
    assert_same_array(&folder.read("y.npy"), &expected);
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    1024 * line
        .unwrap()
        .trim_end_matches("kB")
        .trim()
        .parse::<usize>()
        .unwrap()
}

#[test]
fn weights_are_in_memory_once() {
    let (few, many) = (64, 4096);
    let (weights, more) = (
        2 * ROWS * (many - few) * size_of::<f32>(),
        peak(many) - peak(few),
    );
    assert!(
        more < weights * 13 / 10,
        "{weights} bytes of weights took {more}"
    );
}
