//! Times each op through the adapter and with candle's own ops: forward, and forward and backward.

#[path = "../tests/cases/mod.rs"]
mod cases;

use candle_core::Result;
use cases::cases;
use std::time::{Duration, Instant};

/// The least time of many calls, in milliseconds.
fn least<T>(mut call: impl FnMut() -> Result<T>) -> Result<f64> {
    let (end, mut least) = (Instant::now() + Duration::from_millis(700), Duration::MAX);
    while Instant::now() < end {
        let start = Instant::now();
        std::hint::black_box(call()?);
        least = least.min(start.elapsed());
    }
    Ok(least.as_secs_f64() * 1e3)
}

fn main() -> Result<()> {
    println!(
        "| op | shape | forward: candle, ms | opsmith | ratio | both ways: candle, ms | opsmith | ratio |"
    );
    for (matrix, heads) in [
        ([16, 64], [2, 16, 16]),
        ([512, 1024], [8, 256, 64]),
        ([2048, 2560], [8, 800, 64]),
    ] {
        for case in cases(matrix, heads)? {
            let forward = [
                least(|| (case.theirs)(&case.inputs))?,
                least(|| (case.ours)(&case.inputs))?,
            ];
            let both = [
                least(|| (case.theirs)(&case.inputs)?.backward())?,
                least(|| (case.ours)(&case.inputs)?.backward())?,
            ];
            let [forward, both] = [forward, both]
                .map(|[theirs, ours]| format!("{theirs:.3} | {ours:.3} | {:.1}", theirs / ours));
            println!(
                "| `{}` | {:?} | {forward} | {both} |",
                case.name,
                case.inputs[0].dims()
            );
        }
    }
    Ok(())
}
