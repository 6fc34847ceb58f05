//! The pipelines as one would write them. Each repeats the pixels at the edges.
//!
//! Each blur goes down the columns first, as the loops and Halide do.

use opsmith::prelude::*;

#[op]
pub fn blur_u8(x: Tensor<u8, H, W, C>, y: Out<u8, H, W, C>) {
    let tall: Tensor<u16, H, W, C>;
    tall[[h, w, c]] = sum(|i| [1, 4, 6, 4, 1][i] * x.clamped([h + i - 2, w, c]) as u16);
    y[[h, w, c]] =
        ((sum(|j| [1, 4, 6, 4, 1][j] * tall.clamped([h, w + j - 2, c])) + 128) >> 8) as u8;
}

#[op]
pub fn blur_f32(x: Tensor<f32, H, W>, y: Out<f32, H, W>) {
    let tall: Tensor<f32, H, W>;
    tall[[h, w]] = sum(|i| [1.0, 4.0, 6.0, 4.0, 1.0][i] * x.clamped([h + i - 2, w]));
    y[[h, w]] = sum(|j| [1.0, 4.0, 6.0, 4.0, 1.0][j] * tall.clamped([h, w + j - 2])) / 256.0;
}

#[op]
pub fn unsharp_u8(x: Tensor<u8, H, W, C>, y: Out<u8, H, W, C>) {
    let tall: Tensor<u16, H, W, C>;
    tall[[h, w, c]] = sum(|i| [1, 4, 6, 4, 1][i] * x.clamped([h + i - 2, w, c]) as u16);
    let soft: Tensor<u16, H, W, C>;
    soft[[h, w, c]] = (sum(|j| [1, 4, 6, 4, 1][j] * tall.clamped([h, w + j - 2, c])) + 128) >> 8;
    y[[h, w, c]] = (2 * x[[h, w, c]] as i16 - soft[[h, w, c]] as i16).clamp(0, 255) as u8;
}

/// Sharpens the brightness of three planes, and keeps the hue.
#[op]
pub fn unsharp_f32(x: Tensor<f32, 3, H, W>, y: Out<f32, 3, H, W>) {
    let tall: Tensor<f32, H, W>;
    grey[[h, w]] = sum(|c| [0.299, 0.587, 0.114][c] * x[[c, h, w]]);
    tall[[h, w]] = sum(|i| [1.0, 4.0, 6.0, 4.0, 1.0][i] * grey.clamped([h + i - 2, w]));
    let gain: Tensor<f32, H, W>;
    gain[[h, w]] = {
        let soft = sum(|j| [1.0, 4.0, 6.0, 4.0, 1.0][j] * tall.clamped([h, w + j - 2])) / 256.0;
        (2.0 * grey[[h, w]] - soft) / grey[[h, w]]
    };
    y[[c, h, w]] = gain[[h, w]] * x[[c, h, w]];
}

#[op]
pub fn harris<T: Real>(x: Tensor<T, H, W>, y: Out<f32, H, W>) {
    let dx: Tensor<f32, H, W>;
    let dy: Tensor<f32, H, W>;
    dx[[h, w]] = sum(|i| {
        [1.0, 2.0, 1.0][i]
            * (x.clamped([h + i - 1, w + 1]) as f32 - x.clamped([h + i - 1, w - 1]) as f32)
    });
    dy[[h, w]] = sum(|j| {
        [1.0, 2.0, 1.0][j]
            * (x.clamped([h + 1, w + j - 1]) as f32 - x.clamped([h - 1, w + j - 1]) as f32)
    });
    y[[h, w]] = {
        let xx = sum(0..3, 0..3, |i, j| {
            dx.clamped([h + i - 1, w + j - 1]) * dx.clamped([h + i - 1, w + j - 1])
        });
        let xy = sum(0..3, 0..3, |i, j| {
            dx.clamped([h + i - 1, w + j - 1]) * dy.clamped([h + i - 1, w + j - 1])
        });
        let yy = sum(0..3, 0..3, |i, j| {
            dy.clamped([h + i - 1, w + j - 1]) * dy.clamped([h + i - 1, w + j - 1])
        });
        xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy)
    };
}

/// Bilinear, to the size of `y`.
#[op]
pub fn resize_u8(x: Tensor<u8, H, W, C>, y: Out<u8, P, Q, C>) {
    y[[p, q, c]] = {
        let row = (p as f32 + 0.5) * (H as f32 / P as f32) - 0.5;
        let column = (q as f32 + 0.5) * (W as f32 / Q as f32) - 0.5;
        let (h, w) = (row.floor() as i64, column.floor() as i64);
        let (down, right) = (row - row.floor(), column - column.floor());
        let upper =
            x.clamped([h, w, c]) as f32 * (1.0 - right) + x.clamped([h, w + 1, c]) as f32 * right;
        let lower = x.clamped([h + 1, w, c]) as f32 * (1.0 - right)
            + x.clamped([h + 1, w + 1, c]) as f32 * right;
        (upper * (1.0 - down) + lower * down + 0.5) as u8
    };
}

#[op]
pub fn resize_f32(x: Tensor<f32, H, W>, y: Out<f32, P, Q>) {
    y[[p, q]] = {
        let row = (p as f32 + 0.5) * (H as f32 / P as f32) - 0.5;
        let column = (q as f32 + 0.5) * (W as f32 / Q as f32) - 0.5;
        let (h, w) = (row.floor() as i64, column.floor() as i64);
        let (down, right) = (row - row.floor(), column - column.floor());
        let upper = x.clamped([h, w]) * (1.0 - right) + x.clamped([h, w + 1]) * right;
        let lower = x.clamped([h + 1, w]) * (1.0 - right) + x.clamped([h + 1, w + 1]) * right;
        upper * (1.0 - down) + lower * down
    };
}

/// Of 3 by 3 pixels. It sorts each column of three, and then picks from three columns.
#[op]
pub fn median<T: Real>(x: Tensor<T, H, W>, y: Out<T, H, W>) {
    let low: Tensor<T, H, W>;
    let middle: Tensor<T, H, W>;
    let high: Tensor<T, H, W>;
    low[[h, w]] = min(0..3, |i| x.clamped([h + i - 1, w]));
    high[[h, w]] = max(0..3, |i| x.clamped([h + i - 1, w]));
    middle[[h, w]] = {
        let (a, b, c) = (x.clamped([h - 1, w]), x[[h, w]], x.clamped([h + 1, w]));
        a.min(b).max(a.max(b).min(c))
    };
    y[[h, w]] = {
        let (a, b, c) = (
            middle.clamped([h, w - 1]),
            middle[[h, w]],
            middle.clamped([h, w + 1]),
        );
        let between = a.min(b).max(a.max(b).min(c));
        let least = max(0..3, |j| low.clamped([h, w + j - 1]));
        let most = min(0..3, |j| high.clamped([h, w + j - 1]));
        least.min(between).max(least.max(between).min(most))
    };
}
