//! Calls the shipped ops.

use opsmith_runtime::Result;
use opsmith_runtime::ndarray::{Array3, array};

fn main() -> Result<()> {
    let x = array![[3., 4.], [0., 0.]];
    println!("{:.3}", shipped::rms_norm(&x, &[1., 2.])?);

    let (y, x_gradient) = shipped::softmax_vjp(&x, &array![[1., 0.], [1., 0.]])?;
    println!("{y:.3}\n{x_gradient:.3}");

    let tokens = Array3::from_shape_fn((1, 2, 2), |(_, row, column)| x[[row, column]]);
    println!(
        "{:.3}",
        shipped::capped_attention(&tokens, &tokens, &tokens)?
    );
    Ok(())
}
