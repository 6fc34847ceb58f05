//! Times each shipped function beside the op's own `run` or `vjp`.

#[path = "../ops.rs"]
#[allow(dead_code, reason = "only the build script makes the library")]
mod ops;

use opsmith_runtime::ndarray::{Array, Dimension, IntoDimension};
use std::hint::black_box;
use std::time::{Duration, Instant};

fn filled<D: Dimension>(shape: impl IntoDimension<Dim = D>) -> Array<f32, D> {
    let mut numbers = (0..1009).cycle().step_by(37);
    Array::from_shape_simple_fn(shape, || numbers.next().unwrap_or(0) as f32 / 252.0 - 2.0)
}

fn time<T>(call: &impl Fn() -> T) -> Duration {
    let start = Instant::now();
    black_box(call());
    start.elapsed()
}

/// Prints the least time of many calls of each, which take turns.
fn compare<T>(name: &str, shape: &[usize], jit: impl Fn() -> T, shipped: impl Fn() -> T) {
    let mut least = [time(&jit), time(&shipped)];
    let end = Instant::now() + Duration::from_millis(700);
    while Instant::now() < end {
        least = [least[0].min(time(&jit)), least[1].min(time(&shipped))];
    }
    let [jit, shipped] = least.map(|it| it.as_secs_f64() * 1e6);
    println!(
        "| `{name}` | {shape:?} | {jit:.2} | {shipped:.2} | {:.2} |",
        shipped / jit
    );
}

macro_rules! compare {
    ($op:ident, $vjp:ident, $first:ident $(, $other:ident)*) => {
        compare(stringify!($op), $first.shape(), || ops::$op::run(&$first $(, &$other)*).unwrap(), || shipped::$op(&$first $(, &$other)*).unwrap());
        compare(stringify!($vjp), $first.shape(), || ops::$op::vjp(&$first $(, &$other)*, &$first).unwrap(), || shipped::$vjp(&$first $(, &$other)*, &$first).unwrap());
    };
}

fn main() {
    println!("| function | shape | JIT, µs | shipped, µs | shipped / JIT |");
    for (matrix, heads) in [
        ([16, 64], [2, 16, 16]),
        ([512, 1024], [8, 256, 64]),
        ([2048, 2560], [8, 800, 64]),
    ] {
        let (x, weight, tokens) = (filled(matrix), filled(matrix[1]), filled(heads));
        compare!(rms_norm, rms_norm_vjp, x, weight);
        compare!(softmax, softmax_vjp, x);
        compare!(
            capped_attention,
            capped_attention_vjp,
            tokens,
            tokens,
            tokens
        );
    }
}
