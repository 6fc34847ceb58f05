//! Trains a layer of radial basis functions to fit a curve. Its backward pass comes from its formula.

use opsmith::ndarray::{Array1, arr0};
use opsmith::prelude::*;

/// A sum of bells, each with a centre, a sharpness and a height.
#[op]
fn bells(
    x: Tensor<f32, N>,
    centre: Tensor<f32, K>,
    sharpness: Tensor<f32, K>,
    height: Tensor<f32, K>,
    y: Out<f32, N>,
) {
    y[[n]] = sum(|k| height[[k]] * (-(sharpness[[k]] * (x[[n]] - centre[[k]])).square()).exp());
}

#[op]
fn mean_square_error(y: Tensor<f32, N>, wanted: Tensor<f32, N>, loss: Out<f32>) {
    loss[[]] = sum(|n| (y[[n]] - wanted[[n]]).square()) / N as f32;
}

const RATE: f32 = 0.05;
const MOMENTUM: f32 = 0.9;
const WANTED_LOSS: f32 = 1e-3;

fn main() -> Result<()> {
    let x = Array1::linspace(-3f32, 3.0, 256);
    let wanted = x.mapv(|x| (2.0 * x).sin() + 0.3 * x);
    let mut weights = [
        Array1::linspace(-3.0, 3.0, 12),
        Array1::ones(12),
        Array1::zeros(12),
    ];
    let mut speeds = [(); 3].map(|()| Array1::<f32>::zeros(12));
    let mut loss = f32::INFINITY;
    for step in 0..=500 {
        let [centre, sharpness, height] = &weights;
        let y = bells::run(&x, centre, sharpness, height)?;
        let (error, dy, _) = mean_square_error::vjp(&y, &wanted, &arr0(1.0))?;
        let (_, _, d_centre, d_sharpness, d_height) =
            bells::vjp(&x, centre, sharpness, height, &dy)?;
        for ((weight, speed), gradient) in
            weights
                .iter_mut()
                .zip(&mut speeds)
                .zip([d_centre, d_sharpness, d_height])
        {
            *speed = &*speed * MOMENTUM + gradient;
            weight.scaled_add(-RATE, speed);
        }
        loss = error[[]];
        if step % 100 == 0 {
            println!("step {step:3}: loss {loss:.6}");
        }
    }
    assert!(
        loss < WANTED_LOSS,
        "the loss should fall below {WANTED_LOSS}"
    );
    Ok(())
}
