//! Trains a layer of capped attention to give each token the values of the token before it.

use candle_core::{Device, Result, Tensor, Var};
use opsmith_candle::apply;

const SEQUENCES: usize = 32;
const TOKENS: usize = 8;
const VALUES: usize = 4;
const WIDTH: usize = TOKENS + VALUES;

fn main() -> Result<()> {
    let device = Device::Cpu;
    // A token is its position, one-hot, and then its values.
    let values = Tensor::randn(0f32, 1., (SEQUENCES, TOKENS, VALUES), &device)?;
    let positions = Tensor::eye(TOKENS, values.dtype(), &device)?.broadcast_left(SEQUENCES)?;
    let tokens = Tensor::cat(&[&positions, &values], 2)?;
    let wanted = values.roll(1, 1)?;

    let weight = |width| Var::randn(0f32, 0.3, (WIDTH, width), &device);
    let weights = [weight(16)?, weight(16)?, weight(VALUES)?];
    let mut losses = Vec::new();
    for step in 0..600 {
        let [q, k, v] = weights.each_ref().map(|it| tokens.broadcast_matmul(it));
        let found = apply!(
            shipped::capped_attention,
            shipped::capped_attention_vjp,
            q?,
            k?,
            v?
        )?;
        let loss = (found - &wanted)?.sqr()?.mean_all()?;
        let gradients = loss.backward()?;
        for weight in &weights {
            if let Some(gradient) = gradients.get(weight) {
                weight.set(&weight.sub(&(gradient * 0.5)?)?)?;
            }
        }
        losses.push(loss.to_scalar::<f32>()?);
        if step % 100 == 0 {
            println!("step {step}: the loss is {:.4}", losses[step]);
        }
    }
    assert!(
        losses[losses.len() - 1] < losses[0] / 10.0,
        "it has not learnt"
    );
    Ok(())
}
