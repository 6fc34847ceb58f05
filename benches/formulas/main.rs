//! The ops of examples/formulas.rs, each beside the loops that one would write in safe Rust.

#[path = "../harness/mod.rs"]
mod harness;
mod loops;

use harness::{flat, random};
use opsmith::ndarray::{Array, Array1, Array2, Array3, Dimension};
use opsmith::prelude::*;

use std::hint::black_box;

#[op]
fn histogram(x: Tensor<u8, H, W>, count: Out<i32, 256>) {
    count[[x[[h, w]]]] += 1;
}

#[op]
fn segment_sum<T: Float>(x: Tensor<T, N, D>, segment: Tensor<i32, N>, y: Out<T, S, D>) {
    y[[segment[[n]], d]] += x[[n, d]];
}

#[op]
fn append<T: Float>(row: Tensor<T, H, D>, at: Scalar<usize>, cache: Out<T, H, S, D>) {
    cache[[h, at, d]] = row[[h, d]];
}

#[op]
fn interleave<T: Real>(even: Tensor<T, N>, odd: Tensor<T, N>, y: Out<T, { 2 * N }>) {
    y[[2 * i]] = even[[i]];
    y[[2 * i + 1]] = odd[[i]];
}

#[op]
fn sparse_product<T: Float>(
    start: Tensor<i32, { M + 1 }>,
    column: Tensor<i32, Z>,
    value: Tensor<T, Z>,
    x: Tensor<T, N>,
    y: Out<T, M>,
) {
    y[[m]] = sum(start[[m]]..start[[m + 1]], |p| {
        value[[p]] * x[[column[[p]]]]
    });
}

#[op]
fn integral(x: Tensor<u8, H, W>, y: Out<i32, H, W>) {
    row[[h, w]] = row.get([h, w - 1]).unwrap_or(0) + x[[h, w]] as i32;
    y[[h, w]] = y.get([h - 1, w]).unwrap_or(0) + row[[h, w]];
}

#[op]
fn solve_lower<T: Float>(l: Tensor<T, N, N>, b: Tensor<T, N>, x: Out<T, N>) {
    x[[i]] = (b[[i]] - sum(0..i, |j| l[[i, j]] * x[[j]])) / l[[i, i]];
}

#[op]
fn warp<T: Float>(a: Tensor<T, M>, b: Tensor<T, N>, cost: Out<T, M, N>) {
    cost[[i, j]] = {
        let up = cost.get([i - 1, j]).unwrap_or(T::INFINITY);
        let left = cost.get([i, j - 1]).unwrap_or(T::INFINITY);
        let both = cost.get([i - 1, j - 1]).unwrap_or(T::INFINITY);
        (a[[i]] - b[[j]]).abs()
            + if i == 0 && j == 0 {
                0.0
            } else {
                up.min(left).min(both)
            }
    };
}

#[op]
fn selective_scan<T: Float>(
    u: Tensor<T, L, D>,
    step: Tensor<T, L, D>,
    a: Tensor<T, D, N>,
    b: Tensor<T, L, N>,
    c: Tensor<T, L, N>,
    y: Out<T, L, D>,
) {
    let state: Tensor<T, L, D, N>;
    state[[t, d, n]] = (step[[t, d]] * a[[d, n]]).exp() * state.get([t - 1, d, n]).unwrap_or(0.0)
        + step[[t, d]] * b[[t, n]] * u[[t, d]];
    y[[t, d]] = sum(|n| c[[t, n]] * state[[t, d, n]]);
}

#[op]
fn blur(x: Tensor<u8, H, W, C>, y: Out<u8, H, W, C>) {
    let wide: Tensor<u16, H, W, C>;
    wide[[h, w, c]] = sum(|j| [1, 4, 6, 4, 1][j] * x.clamped([h, w + j - 2, c]) as u16);
    y[[h, w, c]] =
        ((sum(|i| [1, 4, 6, 4, 1][i] * wide.clamped([h + i - 2, w, c])) + 128) >> 8) as u8;
}

#[op]
fn distance<T: Float>(a: Tensor<T, M, K>, b: Tensor<T, N, K>, d: Out<T, M, N>) {
    d[[m, n]] = sum(|k| (a[[m, k]] - b[[n, k]]).abs());
}

#[derive(Default)]
struct Table {
    /// How many times as fast as the loops each op is, on one thread and on all.
    ratios: Vec<[f64; 2]>,
}

impl Table {
    /// Adds a row. The loops use one thread.
    fn compare<T: Copy + Into<f64> + Send, D: Dimension>(
        &mut self,
        name: &str,
        mut output: Array<T, D>,
        op: impl Fn(&mut Array<T, D>) -> Result<()> + Sync,
        by_hand: impl Fn(&mut [T]) + Sync,
    ) {
        let Some(times) = harness::compare(name, &mut output, op, by_hand) else {
            return;
        };
        let (theirs, times) = (times.loops[0], times.op);
        let [alone, shared] = times.map(|time| theirs / time);
        println!(
            "{name:16}{theirs:12.2}{:12.2}{alone:12.2}{shared:12.2}",
            times[1]
        );
        self.ratios.push([alone, shared]);
    }
}

fn images(table: &mut Table) {
    let (height, width) = (1080, 1920);
    let grey = random([height, width], || fastrand::u8(..));
    table.compare(
        "histogram",
        Array1::zeros(256),
        |y| histogram::run_into(&grey, y),
        |y| loops::histogram(flat(&grey), y),
    );
    table.compare(
        "integral",
        Array2::zeros(grey.dim()),
        |y| integral::run_into(&grey, y),
        |y| loops::integral(flat(&grey), black_box(width), y),
    );
    let colour = random([height, width, 3], || fastrand::u8(..));
    table.compare(
        "blur",
        Array3::zeros(colour.dim()),
        |y| blur::run_into(&colour, y),
        |y| loops::blur(flat(&colour), black_box([height, width, 3]), y),
    );
}

fn models(table: &mut Table) {
    let (x, segment) = (
        random([50_000, 64], fastrand::f32),
        random(50_000, || fastrand::i32(0..1000)),
    );
    table.compare(
        "segment_sum",
        Array2::zeros((1000, 64)),
        |y| segment_sum::run_into(&x, &segment, y),
        |y| loops::segment_sum(flat(&x), flat(&segment), y),
    );
    let row = random([32, 128], fastrand::f32);
    table.compare(
        "append",
        Array3::zeros((32, 2000, 128)),
        |y| append::run_into(&row, 777, y),
        |y| loops::append(flat(&row), black_box([777, 2000, 128]), y),
    );
    let [even, odd] = [(); 2].map(|()| random(1 << 19, fastrand::f32));
    table.compare(
        "interleave",
        Array1::zeros(1 << 20),
        |y| interleave::run_into(&even, &odd, y),
        |y| loops::interleave(flat(&even), flat(&odd), y),
    );
    let [u, step] = [(); 2].map(|()| random([512, 768], fastrand::f32));
    let [b, c] = [(); 2].map(|()| random([512, 16], fastrand::f32));
    let a = random([768, 16], || -fastrand::f32());
    table.compare(
        "selective_scan",
        Array2::zeros(u.dim()),
        |y| selective_scan::run_into(&u, &step, &a, &b, &c, y),
        |y| loops::selective_scan([&u, &step, &a, &b, &c].map(flat), black_box(16), y),
    );
}

fn science(table: &mut Table) {
    let (rows, mut start) = (100_000, vec![0]);
    for row in 0..rows {
        start.push(start[row] + fastrand::i32(0..32));
    }
    let column = random(start[rows] as usize, || fastrand::i32(0..rows as i32));
    let [value, x] = [column.len(), rows].map(|length| random(length, fastrand::f32));
    table.compare(
        "sparse_product",
        Array1::zeros(rows),
        |y| sparse_product::run_into(&start, &column, &value, &x, y),
        |y| loops::sparse_product(&start, flat(&column), flat(&value), flat(&x), y),
    );
    let l = random([2000, 2000], fastrand::f32) + Array2::<f32>::eye(2000) * 2000.0;
    let b = random(2000, fastrand::f32);
    table.compare(
        "solve_lower",
        Array1::zeros(2000),
        |y| solve_lower::run_into(&l, &b, y),
        |y| loops::solve_lower(flat(&l), flat(&b), y),
    );
    let [a, b] = [(); 2].map(|()| random(1000, fastrand::f32));
    table.compare(
        "warp",
        Array2::zeros((1000, 1000)),
        |y| warp::run_into(&a, &b, y),
        |y| loops::warp(flat(&a), flat(&b), y),
    );
    let [a, b] = [(); 2].map(|()| random([500, 64], fastrand::f32));
    table.compare(
        "distance",
        Array2::zeros((500, 500)),
        |y| distance::run_into(&a, &b, y),
        |y| loops::distance(flat(&a), flat(&b), black_box(64), y),
    );
}

fn main() {
    fastrand::seed(0);
    println!(
        "{:16}{:>12}{:>12}{:>12}{:>12}",
        "", "loops, µs", "op, µs", "one thread", "all threads"
    );
    let mut table = Table::default();
    for workloads in [images, models, science] {
        workloads(&mut table);
    }
    let [alone, shared] = [0, 1].map(|column| {
        let logarithms = table.ratios.iter().map(|ratios| ratios[column].ln());
        (logarithms.sum::<f64>() / table.ratios.len() as f64).exp()
    });
    println!("{:40}{alone:12.2}{shared:12.2}", "geometric mean");
}
