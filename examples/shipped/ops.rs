//! The ops, and the types that they are shipped at.

use opsmith::prelude::*;
use opsmith::{Export, Library};

#[op]
pub fn rms_norm<T: Float>(
    x: Tensor<T, M, N>,
    weight: Tensor<T, N>,
    y: Out<T, M, N>,
    #[default(1e-6)] eps: f64,
) {
    scale[[m]] = (sum(|n| x[[m, n]] * x[[m, n]]) / N as T + eps as T).rsqrt();
    y[[m, n]] = x[[m, n]] * scale[[m]] * weight[[n]];
}

#[op]
pub fn softmax<T: Float>(x: Tensor<T, M, N>, y: Out<T, M, N>) {
    top[[m]] = max(|n| x[[m, n]]);
    weight[[m, n]] = (x[[m, n]] - top[[m]]).exp();
    total[[m]] = sum(|n| weight[[m, n]]);
    y[[m, n]] = weight[[m, n]] / total[[m]];
}

#[op]
pub fn capped_attention<T: Float>(
    q: Tensor<T, H, M, D>,
    k: Tensor<T, H, N, D>,
    v: Tensor<T, H, N, E>,
    y: Out<T, H, M, E>,
    #[default(30.0)] cap: f64,
) {
    dot[[h, m, n]] = sum(|d| q[[h, m, d]] * k[[h, n, d]]);
    score[[h, m, n]] = (cap as T) * (dot[[h, m, n]] * ((D as T).rsqrt() / (cap as T))).tanh();
    top[[h, m]] = max(|n| score[[h, m, n]]);
    weight[[h, m, n]] = (score[[h, m, n]] - top[[h, m]]).exp();
    total[[h, m]] = sum(|n| weight[[h, m, n]]);
    share[[h, m, n]] = weight[[h, m, n]] / total[[h, m]];
    y[[h, m, e]] = sum(|n| share[[h, m, n]] * v[[h, n, e]]);
}

pub fn library() -> Result<Library> {
    let export = |op, summary| {
        Export::new(op)
            .element::<f32>("T")
            .with_gradient()
            .summary(summary)
    };
    Ok(Library::new("kernels")
        .source("ops.rs")
        .export(export(
            rms_norm::definition()?,
            "Scales each row to a root mean square of one, and then by `weight`.",
        ))
        .export(export(softmax::definition()?, "The softmax of each row."))
        .export(export(
            capped_attention::definition()?,
            "Attention whose scores stay between -30 and 30.",
        )))
}
