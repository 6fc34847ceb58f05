//! Times an op beside the loops that one would write in safe Rust.

use opsmith::Result;
use opsmith::ndarray::{Array, Dimension, IntoDimension};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// Microseconds, on one thread and on all.
pub struct Times {
    pub loops: [f64; 2],
    pub op: [f64; 2],
}

pub fn random<T, S: IntoDimension>(shape: S, element: impl FnMut() -> T) -> Array<T, S::Dim> {
    Array::from_shape_simple_fn(shape.into_dimension(), element)
}

pub fn flat<T, D: Dimension>(array: &Array<T, D>) -> &[T] {
    black_box(array.as_slice().expect("the array is row-major"))
}

/// The least time of a call, in microseconds.
fn time(mut call: impl FnMut()) -> f64 {
    call();
    let start = Instant::now();
    call();
    // The clock is too slow to time one small call.
    let repeats = if start.elapsed() < Duration::from_micros(50) {
        1000
    } else {
        1
    };
    let (deadline, mut least) = (Instant::now() + Duration::from_millis(300), Duration::MAX);
    while let start = Instant::now()
        && start < deadline
    {
        (0..repeats).for_each(|_| call());
        least = least.min(start.elapsed());
    }
    least.as_secs_f64() * 1e6 / f64::from(repeats)
}

fn alone_and_shared(mut call: impl FnMut() + Send) -> [f64; 2] {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build();
    let one_thread = one_thread.expect("a thread starts");
    [one_thread.install(|| time(&mut call)), time(&mut call)]
}

/// Checks that `op` and `by_hand` make the same of `output`, and times them. `None` if the command line
/// asks for other workloads.
pub fn compare<T: Copy + Into<f64> + Send, D: Dimension>(
    name: &str,
    output: &mut Array<T, D>,
    op: impl Fn(&mut Array<T, D>) -> Result<()> + Sync,
    by_hand: impl Fn(&mut [T]) + Sync,
) -> Option<Times> {
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    if !wanted.is_empty() && !wanted.iter().any(|only| only == name) {
        return None;
    }
    let mut expected = flat(output).to_vec();
    op(output).expect("the op runs");
    by_hand(&mut expected);
    for (&found, &expected) in output.iter().zip(&expected) {
        let [found, expected] = [found, expected].map(Into::<f64>::into);
        assert!(
            (found - expected).abs() <= 1e-3 * expected.abs().max(1e-3),
            "{name}: {found} is not {expected}"
        );
    }
    // Both write the same memory, since its alignment matters.
    let memory = output.as_slice_mut().expect("the array is row-major");
    Some(Times {
        loops: alone_and_shared(|| by_hand(black_box(memory))),
        op: alone_and_shared(|| op(output).expect("the op runs")),
    })
}
