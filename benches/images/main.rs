//! Image pipelines on 1080p images, each beside the loops that one would write in safe Rust.
//!
//! If `IMAGES_FOLDER` is set, each input and result is left there, for image_ratios.py to give to Halide.

#[path = "../harness/mod.rs"]
mod harness;
mod loops;
mod pipelines;

use harness::{flat, random};
use opsmith::Result;
use opsmith::ndarray::{Array, Dimension, IntoDimension};
use pipelines::*;
use std::hint::black_box;
use std::path::Path;
use std::sync::Mutex;

const HEIGHT: usize = 1080;
const WIDTH: usize = 1920;

/// The heights and the widths before and after a resize.
const RESIZED: [[usize; 2]; 2] = [[HEIGHT, 720], [WIDTH, 1280]];

/// Writes the elements as `f32`.
fn keep<T: Copy + Into<f64>>(file: &str, elements: &[T]) {
    if let Some(folder) = std::env::var_os("IMAGES_FOLDER") {
        let bytes = elements
            .iter()
            .flat_map(|&it| (it.into() as f32).to_ne_bytes());
        std::fs::write(Path::new(&folder).join(file), Vec::from_iter(bytes))
            .expect("the folder can be written");
    }
}

fn compare<S: Copy + Into<f64> + Sync, T: Copy + Default + Into<f64> + Send, D: Dimension>(
    name: &str,
    (x, shape): (&Array<S, D>, impl IntoDimension<Dim = D>),
    op: impl Fn(&Array<S, D>, &mut Array<T, D>) -> Result<()> + Sync,
    by_hand: impl Fn(&[S], &mut [T]) + Sync,
) {
    let mut y = Array::default(shape.into_dimension());
    if let Some(times) = harness::compare(name, &mut y, |y| op(x, y), |y| by_hand(flat(x), y)) {
        let columns = [times.loops, times.op].concat();
        let columns = String::from_iter(columns.iter().map(|time| format!("{time:14.1}")));
        println!("{name:14}{columns}");
        keep(&format!("{name}.input"), flat(x));
        keep(&format!("{name}.result"), flat(&y));
    }
}

fn main() {
    fastrand::seed(0);
    let columns = ["loops, alone", "loops, shared", "op, alone", "op, shared"];
    let columns = String::from_iter(columns.map(|title| format!("{title:>14}")));
    println!("{:14}{columns}", "µs");

    let (width, [[_, rows], [_, columns]]) = (black_box(WIDTH), RESIZED);
    let colour = random([HEIGHT, WIDTH, 3], || fastrand::u8(..));
    let bytes = random([HEIGHT, WIDTH], || fastrand::u8(..));
    let floats = random([HEIGHT, WIDTH], fastrand::f32);
    let planes = random([3, HEIGHT, WIDTH], || 1.0 + fastrand::f32() / 2.0);
    let (colour, planes) = ((&colour, colour.dim()), (&planes, planes.dim()));
    let (bytes, floats) = ((&bytes, bytes.dim()), (&floats, floats.dim()));
    // The loops do not pay for allocating their intermediate images.
    let spare = Mutex::new(vec![0.0; 2 * HEIGHT * WIDTH]);
    let spare = || spare.lock().expect("no loop has panicked");

    compare(
        "blur_u8",
        colour,
        |x, y| blur_u8::run_into(x, y),
        |x, y| loops::blur_u8(x, black_box([WIDTH, 3]), y, |_, soft| soft as u8),
    );
    compare(
        "blur_f32",
        floats,
        |x, y| blur_f32::run_into(x, y),
        |x, y| loops::blur_f32(x, width, y),
    );
    let sharpen = |x: u8, soft: u16| (2 * i16::from(x) - soft as i16).clamp(0, 255) as u8;
    compare(
        "unsharp_u8",
        colour,
        |x, y| unsharp_u8::run_into(x, y),
        |x, y| loops::blur_u8(x, black_box([WIDTH, 3]), y, sharpen),
    );
    compare(
        "unsharp_f32",
        planes,
        |x, y| unsharp_f32::run_into(x, y),
        |x, y| loops::unsharp_f32(x, width, &mut spare()[..HEIGHT * WIDTH], y),
    );
    compare(
        "harris_u8",
        bytes,
        |x, y| harris::run_into(x, y),
        |x, y| loops::harris(x, width, &mut spare(), y),
    );
    // The response is a difference of large sums. These are exact in any order, so it can be checked.
    let levels = floats.0.mapv(|pixel| (pixel * 256.0).floor() / 256.0);
    compare(
        "harris_f32",
        (&levels, levels.dim()),
        |x, y| harris::run_into(x, y),
        |x, y| loops::harris(x, width, &mut spare(), y),
    );
    compare(
        "resize_u8",
        (colour.0, [rows, columns, 3]),
        |x, y| resize_u8::run_into(x, y),
        |x, y| loops::resize::<_, 3>(x, black_box(RESIZED), y, |it| (it + 0.5) as u8),
    );
    compare(
        "resize_f32",
        (floats.0, [rows, columns]),
        |x, y| resize_f32::run_into(x, y),
        |x, y| loops::resize::<_, 1>(x, black_box(RESIZED), y, |it| it),
    );
    compare(
        "median_u8",
        bytes,
        |x, y| median::run_into(x, y),
        |x, y| loops::median(x, width, y),
    );
    compare(
        "median_f32",
        floats,
        |x, y| median::run_into(x, y),
        |x, y| loops::median(x, width, y),
    );
}
