//! Takes a small Llama, as torch-mlir exports it, to affine loops, and runs those.

use opsmith::dialects::tm_tensor;
use opsmith::ndarray::{Array3, array};
use opsmith::prelude::*;

fn main() -> Result<()> {
    let context = Context::new();
    context.register(tm_tensor::dialect())?;
    let mut module = Module::parse(&context, include_str!("llama.mlir"))?;
    opsmith::lower_to_affine(&mut module)?;
    println!(
        "{} affine loops",
        module.to_string().matches("affine.for").count()
    );

    let program = Program::compile(&module, &Target::host())?;
    let logits: Array3<f32> = program.call("main", &array![[1i64, 5, 9, 2, 6, 13]])?;
    let next: Vec<_> = logits
        .rows()
        .into_iter()
        .filter_map(|row| (0..row.len()).max_by(|&left, &right| row[left].total_cmp(&row[right])))
        .collect();
    println!("the next token after each: {next:?}");
    assert_eq!(next, [1, 1, 5, 1, 1, 1], "PyTorch chooses these");
    Ok(())
}
