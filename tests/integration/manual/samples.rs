//! The files that a page expects its reader to have.

use super::pages::read;
use crate::cli::folder::{Folder, floats, npy};

const TTIR: &str = r#"func.func @main(%x: tensor<2x3xf32>, %y: tensor<1x2xf32>) -> tensor<2x3xf32> {
  %t = "ttir.permute"(%x) {permutation = array<i64: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %s = "ttir.add"(%t, %y) : (tensor<3x2xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  %r = "ttir.permute"(%s) {permutation = array<i64: 1, 0>} : (tensor<3x2xf32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}"#;

fn ones(shape: &[usize]) -> Vec<u8> {
    let sizes: String = shape.iter().map(|size| format!("{size},")).collect();
    floats(&format!("({sizes})"), &vec![1.; shape.iter().product()])
}

pub fn folder(page: &str) -> Folder {
    let llama = || ("model.mlir", read("examples/llama.mlir").into_bytes());
    let ids = || npy("<i8", "(1, 6)", &[0; 48]);
    let files = match page {
        "README.md" => vec![llama(), ("x.npy", ids())],
        "docs/models.md" => vec![llama(), ("ids.npy", ids())],
        "docs/inventory.md" => vec![
            llama(),
            ("a.npy", ones(&[6, 12])),
            ("b.npy", ones(&[12, 8])),
            ("c.npy", ones(&[6, 8])),
        ],
        // torch-mlir's export of `attention` in benches/workloads.py.
        "docs/kernels.md" => vec![
            ("model.mlir", include_bytes!("attention.mlir").into()),
            ("x.npy", ones(&[1, 8, 1024, 64])),
        ],
        "docs/ttir.md" => vec![("model.mlir", TTIR.into())],
        _ => vec![],
    };
    let folder = Folder::empty();
    for (name, content) in files {
        folder.write(name, content);
    }
    folder
}
