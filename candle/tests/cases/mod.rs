//! Each op through the adapter, and written with candle's own ops.

use candle_core::{D, Device, Result, Tensor, Var};
use opsmith_candle::apply;

pub type Op = fn(&[Var]) -> Result<Tensor>;

pub struct Case {
    pub name: &'static str,
    pub inputs: Vec<Var>,
    pub ours: Op,
    pub theirs: Op,
}

/// Numbers between -2 and 2 that depend only on `seed`.
pub fn filled(shape: &[usize], seed: usize) -> Result<Tensor> {
    let number = |at: usize| ((at * at + 31 * at + 977 * seed) % 1009) as f32 / 252.0 - 2.0;
    Tensor::from_vec(
        (0..shape.iter().product()).map(number).collect(),
        shape,
        &Device::Cpu,
    )
}

fn softmax(x: &Tensor) -> Result<Tensor> {
    let weight = x
        .broadcast_sub(&x.max_keepdim(D::Minus1)?.detach())?
        .exp()?;
    weight.broadcast_div(&weight.sum_keepdim(D::Minus1)?)
}

/// The cases on a `matrix`, and on `heads` of tokens.
pub fn cases(matrix: [usize; 2], heads: [usize; 3]) -> Result<Vec<Case>> {
    let inputs = |shapes: &[&[usize]]| {
        shapes
            .iter()
            .zip(0..)
            .map(|(shape, seed)| Var::from_tensor(&filled(shape, seed)?))
            .collect::<Result<_>>()
    };
    Ok(vec![
        Case {
            name: "rms_norm",
            inputs: inputs(&[&matrix, &matrix[1..]])?,
            ours: |x| apply!(shipped::rms_norm, shipped::rms_norm_vjp, x[0], x[1]),
            theirs: |x| {
                x[0].broadcast_div(&(x[0].sqr()?.mean_keepdim(1)? + 1e-6)?.sqrt()?)?
                    .broadcast_mul(&x[1])
            },
        },
        Case {
            name: "softmax",
            inputs: inputs(&[&matrix])?,
            ours: |x| apply!(shipped::softmax, shipped::softmax_vjp, x[0]),
            theirs: |x| softmax(&x[0]),
        },
        Case {
            name: "capped_attention",
            inputs: inputs(&[&heads, &heads, &heads])?,
            ours: |x| {
                apply!(
                    shipped::capped_attention,
                    shipped::capped_attention_vjp,
                    x[0],
                    x[1],
                    x[2]
                )
            },
            theirs: |x| {
                let scale = 1.0 / (x[0].dim(2)? as f64).sqrt() / 30.0;
                softmax(&((x[0].matmul(&x[1].t()?)? * scale)?.tanh()? * 30.0)?)?.matmul(&x[2])
            },
        },
    ])
}
