//! Safe Rust that goes row by row, with slices cut so that the inner loops vectorise. Threads share the rows.

use rayon::prelude::*;
use std::array::from_fn;
use std::ops::{Add, Mul};

/// The `N` rows around row `h`.
fn rows_around<T, const N: usize>(x: &[T], length: usize, h: usize) -> [&[T]; N] {
    let last = x.len() / length - 1;
    from_fn(|i| &x[(h + i).saturating_sub(N / 2).min(last) * length..][..length])
}

/// Fills `padded` with `row` and `N / 2` more pixels at each end. Returns the row at each of `N` shifts.
fn shifts<T: Copy + Default, const N: usize>(
    padded: &mut Vec<T>,
    channels: usize,
    row: impl ExactSizeIterator<Item = T>,
) -> [&[T]; N] {
    let (length, margin) = (row.len(), N / 2 * channels);
    padded.clear();
    padded.resize(margin, T::default());
    padded.extend(row);
    for _ in 0..N / 2 {
        padded.extend_from_within(padded.len() - channels..);
    }
    for pixel in 0..N / 2 {
        padded.copy_within(margin..margin + channels, pixel * channels);
    }
    from_fn(|j| &padded[j * channels..][..length])
}

fn triples<T: Copy>([a, b, c]: [&[T]; 3]) -> impl ExactSizeIterator<Item = [T; 3]> {
    a.iter().zip(b).zip(c).map(|((&a, &b), &c)| [a, b, c])
}

fn binomial<T: Copy, S>([a, b, c, d, e]: [&[T]; 5]) -> impl ExactSizeIterator<Item = S>
where
    S: From<T> + From<u8> + Add<Output = S> + Mul<Output = S>,
{
    let weighed = |weight: u8, tap: T| S::from(weight) * S::from(tap);
    let taps = triples([a, b, c]).zip(d).zip(e);
    taps.map(move |(([a, b, c], &d), &e)| {
        S::from(a) + weighed(4, b) + weighed(6, c) + weighed(4, d) + S::from(e)
    })
}

/// Runs `body` on each row of `y`, with its number and `N` vectors that it may use.
fn each_row<T: Send, S, const N: usize>(
    y: &mut [T],
    length: usize,
    body: impl Fn(usize, &mut [T], &mut [Vec<S>; N]) + Send + Sync,
) {
    let rows = y.par_chunks_exact_mut(length).enumerate();
    rows.for_each_init(
        || from_fn(|_| Vec::new()),
        |spare, (h, y)| body(h, y, spare),
    );
}

/// Sets each element to what `finish` makes of the original and the blurred one.
pub fn blur_u8(
    x: &[u8],
    [width, channels]: [usize; 2],
    y: &mut [u8],
    finish: impl Fn(u8, u16) -> u8 + Sync,
) {
    each_row(y, width * channels, |h, y, [padded]| {
        let rows = rows_around(x, y.len(), h);
        let sums = binomial::<u16, u16>(shifts(padded, channels, binomial(rows)));
        for ((y, &x), sum) in y.iter_mut().zip(rows[2]).zip(sums) {
            *y = finish(x, (sum + 128) >> 8);
        }
    });
}

fn blurred(x: &[f32], width: usize, h: usize, padded: &mut Vec<f32>) -> impl Iterator<Item = f32> {
    let tall = binomial(rows_around(x, width, h));
    binomial::<f32, f32>(shifts(padded, 1, tall)).map(|sum| sum / 256.0)
}

pub fn blur_f32(x: &[f32], width: usize, y: &mut [f32]) {
    each_row(y, width, |h, y, [padded]| {
        for (y, soft) in y.iter_mut().zip(blurred(x, width, h, padded)) {
            *y = soft;
        }
    });
}

pub fn unsharp_f32(x: &[f32], width: usize, grey: &mut [f32], y: &mut [f32]) {
    let size = grey.len();
    let planes = |h: usize| from_fn::<_, 3, _>(|c| &x[c * size + h * width..][..width]);
    each_row::<_, (), 0>(grey, width, |h, grey, _| {
        for (grey, [red, green, blue]) in grey.iter_mut().zip(triples(planes(h))) {
            *grey = 0.299 * red + 0.587 * green + 0.114 * blue;
        }
    });
    let (red, rest) = y.split_at_mut(size);
    let (green, blue) = rest.split_at_mut(size);
    let [red, green, blue] = [red, green, blue].map(|plane| plane.par_chunks_exact_mut(width));
    let rows = (red, green, blue).into_par_iter().enumerate();
    rows.for_each_init(<[Vec<f32>; 2]>::default, |[padded, gains], (h, y)| {
        let pairs = grey[h * width..]
            .iter()
            .zip(blurred(grey, width, h, padded));
        gains.clear();
        gains.extend(pairs.map(|(grey, soft)| (2.0 * grey - soft) / grey));
        for (y, x) in <[_; 3]>::from(y).into_iter().zip(planes(h)) {
            for ((y, x), gain) in y.iter_mut().zip(x).zip(&*gains) {
                *y = gain * x;
            }
        }
    });
}

/// Each row of `slopes` has the horizontal ones, and then the vertical ones.
pub fn harris<T: Copy + Into<f32> + Sync>(
    x: &[T],
    width: usize,
    slopes: &mut [f32],
    y: &mut [f32],
) {
    each_row(slopes, 2 * width, |h, slopes, [padded]| {
        let columns = || triples(rows_around(x, width, h)).map(|column| column.map(T::into));
        let (dx, dy) = slopes.split_at_mut(width);
        let smooth = shifts(padded, 1, columns().map(|[a, b, c]| a + 2.0 * b + c));
        for (dx, [left, _, right]) in dx.iter_mut().zip(triples(smooth)) {
            *dx = right - left;
        }
        let steps = shifts(padded, 1, columns().map(|[a, _, c]| c - a));
        for (dy, [a, b, c]) in dy.iter_mut().zip(triples(steps)) {
            *dy = a + 2.0 * b + c;
        }
    });
    each_row(y, width, |h, y, [xx, xy, yy]| {
        let rows = rows_around(slopes, 2 * width, h);
        let (dx, dy) = (rows.map(|row| &row[..width]), rows.map(|row| &row[width..]));
        let [xx, xy, yy] =
            [(xx, dx, dx), (xy, dx, dy), (yy, dy, dy)].map(|(padded, left, right)| {
                let pairs = triples(left).zip(triples(right));
                let columns = pairs.map(|(a, b)| a[0] * b[0] + a[1] * b[1] + a[2] * b[2]);
                triples(shifts(padded, 1, columns)).map(|[a, b, c]| a + b + c)
            });
        for (((y, xx), xy), yy) in y.iter_mut().zip(xx).zip(xy).zip(yy) {
            *y = xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy);
        }
    });
}

/// The two positions among `from` that the one at `position` among `to` lies between, and the second's share.
fn neighbours(position: usize, [from, to]: [usize; 2]) -> ([usize; 2], f32) {
    let at = (position as f32 + 0.5) * (from as f32 / to as f32) - 0.5;
    let pair = [0.0, 1.0].map(|step| ((at.floor() + step) as usize).min(from - 1));
    (pair, at - at.floor())
}

pub fn resize<T: Copy + Into<f32> + Send + Sync, const CHANNELS: usize>(
    x: &[T],
    [heights, widths]: [[usize; 2]; 2],
    y: &mut [T],
    round: impl Fn(f32) -> T + Sync,
) {
    let columns = Vec::from_iter((0..widths[1]).map(|q| neighbours(q, widths)));
    let length = widths[0] * CHANNELS;
    each_row(y, widths[1] * CHANNELS, |p, y, [mixed]| {
        let (rows, down) = neighbours(p, heights);
        let [upper, lower] = rows.map(|row| &x[row * length..][..length]);
        let mix = |(&a, &b): (&T, &T)| a.into() * (1.0 - down) + b.into() * down;
        mixed.clear();
        mixed.extend(upper.iter().zip(lower).map(mix));
        let (pixels, y) = (
            mixed.as_chunks::<CHANNELS>().0,
            y.as_chunks_mut::<CHANNELS>().0,
        );
        for (y, &(pair, right)) in y.iter_mut().zip(&columns) {
            let [a, b] = pair.map(|column| pixels[column]);
            *y = from_fn(|c| round(a[c] * (1.0 - right) + b[c] * right));
        }
    });
}

pub fn median<T: Copy + Default + PartialOrd + Send + Sync>(x: &[T], width: usize, y: &mut [T]) {
    let min = |a: T, b: T| if a < b { a } else { b };
    let max = |a: T, b: T| if a > b { a } else { b };
    let least = |[a, b, c]: [T; 3]| min(min(a, b), c);
    let most = |[a, b, c]: [T; 3]| max(max(a, b), c);
    let between = |[a, b, c]: [T; 3]| max(min(a, b), min(max(a, b), c));
    each_row(y, width, |h, y, [low, middle, high]| {
        let columns = || triples(rows_around(x, width, h));
        let low = triples(shifts(low, 1, columns().map(least))).map(most);
        let middle = triples(shifts(middle, 1, columns().map(between))).map(between);
        let high = triples(shifts(high, 1, columns().map(most))).map(least);
        for (((y, low), middle), high) in y.iter_mut().zip(low).zip(middle).zip(high) {
            *y = between([low, middle, high]);
        }
    });
}
