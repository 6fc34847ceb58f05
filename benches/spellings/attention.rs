//! Attention under masks of indices.

use crate::spellings::{Input, Spellings, signed};
use opsmith::dialects::nn;
use opsmith::prelude::*;

const WINDOW: usize = 128;

pub fn run() {
    causal();
    window();
}

fn heads(count: usize, length: usize) -> [Input; 3] {
    [(); 3].map(|()| Input::new(&[count, length, 64], &[2], signed))
}

/// Attention whose scores go through `mask`.
fn attend<'f>(
    f: &Builder<'f>,
    [q, k, v]: [Value<'f>; 3],
    mask: impl Fn(Value<'f>) -> Result<Value<'f>>,
) -> Result<Value<'f>> {
    let scores = mask(f.emit(einsum("hmd,hnd->hmn", [q, k]))?)?;
    f.emit(einsum("hmn,hne->hme", [f.emit(nn::softmax(scores))?, v]))
}

fn causal() {
    #[op]
    fn selected(s: Tensor<f32, H, M, N>, y: Out<f32, H, M, N>) {
        y[[h, m, n]] = if n <= m {
            s[[h, m, n]] / 8.0
        } else {
            f32::NEG_INFINITY
        };
    }
    #[op]
    fn added(s: Tensor<f32, H, M, N>, y: Out<f32, H, M, N>) {
        let bias: Tensor<f32, M, N>;
        bias[[m, n]] = if n > m { f32::NEG_INFINITY } else { 0.0 };
        y[[h, m, n]] = s[[h, m, n]] * 0.125 + bias[[m, n]];
    }
    #[op]
    fn offset(s: Tensor<f32, H, M, N>, y: Out<f32, H, M, N>) {
        y[[h, m, n]] = if n <= m + (N - M) {
            s[[h, m, n]] * 0.125
        } else {
            f32::NEG_INFINITY
        };
    }
    #[op]
    fn ranged(
        q: Tensor<f32, H, N, D>,
        k: Tensor<f32, H, N, D>,
        v: Tensor<f32, H, N, E>,
        y: Out<f32, H, N, E>,
    ) {
        s[[h, m, n]] = sum(|d| q[[h, m, d]] * k[[h, n, d]]) * 0.125;
        weight[[h, m, n]] = (s[[h, m, n]] - max(0..=m, |j| s[[h, m, j]])).exp();
        y[[h, m, e]] =
            sum(0..=m, |n| weight[[h, m, n]] * v[[h, n, e]]) / sum(0..=m, |n| weight[[h, m, n]]);
    }
    Spellings::of("causal", heads(4, 1024))
        .with("nn op", |f, [q, k, v]| {
            f.emit(nn::attention(q, k, v).causal(true))
        })
        .with("if, then nn::softmax", |f, all| {
            attend(f, all, |s| f.emit(selected(s)))
        })
        .with("added mask", |f, all| attend(f, all, |s| f.emit(added(s))))
        .with("offset N - M", |f, all| {
            attend(f, all, |s| f.emit(offset(s)))
        })
        .with("ranges 0..=m", |f, [q, k, v]| f.emit(ranged(q, k, v)))
        .compare::<f32>();
}

fn window() {
    #[op]
    fn fixed(s: Tensor<f32, H, M, N>, y: Out<f32, H, M, N>, width: usize) {
        y[[h, m, n]] = if n <= m && m - n < width {
            s[[h, m, n]] * 0.125
        } else {
            f32::NEG_INFINITY
        };
    }
    #[op]
    fn operand(s: Tensor<f32, H, M, N>, width: Tensor<i32>, y: Out<f32, H, M, N>) {
        y[[h, m, n]] = if n <= m && n + width[[]] as usize > m {
            s[[h, m, n]] * 0.125
        } else {
            f32::NEG_INFINITY
        };
    }
    #[op]
    fn band(q: Shape<H, N, D>, y: Out<bool, N, N>, width: usize) {
        y[[m, n]] = n <= m && m - n < width;
    }
    let [q, k, v] = heads(2, 2048);
    Spellings::of("window", [q, k, v, Input::new(&[], &[], || WINDOW as i32)])
        .with("constant width", |f, [q, k, v, _]| {
            attend(f, [q, k, v], |s| f.emit(fixed(s, WINDOW)))
        })
        .with("width as an operand", |f, [q, k, v, width]| {
            attend(f, [q, k, v], |s| f.emit(operand(s, width)))
        })
        .with("nn op with a mask", |f, [q, k, v, _]| {
            f.emit(nn::attention(q, k, v).mask(f.emit(band(q, WINDOW))?))
        })
        .compare::<f32>();
}
