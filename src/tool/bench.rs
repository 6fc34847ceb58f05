//! Times calls, for `run --bench`.

use super::array::Array;
use crate::{Output, Program, Result, Signature};
use std::time::{Duration, Instant};

const BUDGET: Duration = Duration::from_millis(500);
const FEWEST_CALLS: usize = 3;

/// Repeats a call that is already warm, and gives its times as JSON.
///
/// `originals` holds the first content of each written argument, so that all calls do the same work.
pub fn measure(
    program: &Program,
    signature: &Signature,
    mut inputs: Vec<Array>,
    originals: &[(usize, Array)],
    compilation: Duration,
) -> Result<serde_json::Value> {
    let mut times = Vec::new();
    let deadline = Instant::now() + BUDGET;
    while times.len() < FEWEST_CALLS || Instant::now() < deadline {
        for (position, original) in originals {
            inputs[*position] = original.duplicate();
        }
        let start = Instant::now();
        let arguments: Vec<_> = inputs.iter_mut().map(|input| input.argument()).collect();
        program.call::<Vec<Output>>(&signature.name, arguments)?;
        times.push(start.elapsed());
    }
    times.sort_unstable();
    let milliseconds = |time: Duration| time.as_nanos() as f64 / 1e6;
    Ok(serde_json::json!({
        "compile_ms": milliseconds(compilation),
        "min_ms": milliseconds(times[0]),
        "median_ms": milliseconds(times[times.len() / 2]),
        "calls": times.len(),
    }))
}
