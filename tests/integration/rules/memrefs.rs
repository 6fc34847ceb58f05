//! Rules on linalg that writes memrefs.

use opsmith::dialects::linalg;
use opsmith::prelude::*;

#[rewrite]
fn drop_transposes(op: Op) -> Value {
    match op {
        linalg::transpose { .. } => erase(),
    }
}

#[test]
fn a_transpose_of_memrefs_matches_as_a_root() -> Result<()> {
    let context = Context::new();
    let text = "func.func @f(%x: memref<2x3xf32>, %y: memref<3x2xf32>) {
        linalg.transpose ins(%x : memref<2x3xf32>) outs(%y : memref<3x2xf32>) permutation = [1, 0]
        return
    }";
    let mut module = Module::parse(&context, text)?;
    assert_eq!(drop_transposes().apply(&mut module)?.total(), 1);
    assert!(!module.to_string().contains("linalg"));
    Ok(())
}
