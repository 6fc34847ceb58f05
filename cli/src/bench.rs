//! Times calls, for `run --bench` and `run --profile`.

use opsmith_builder::Result;
use opsmith_check::values::Data;
use opsmith_codegen::{KernelProfile, Output, Program, Remark, Signature};
use std::fmt::Write;
use std::time::{Duration, Instant};

const BUDGET: Duration = Duration::from_millis(500);
const FEWEST_CALLS: usize = 3;

/// Repeats a call that is already warm, and gives the time of each.
///
/// `originals` holds the first content of each written argument, so that all calls do the same work.
pub fn repeat(
    program: &Program,
    signature: &Signature,
    inputs: &mut [Data],
    originals: &[(usize, Data)],
) -> Result<Vec<Duration>> {
    let mut times = Vec::new();
    let deadline = Instant::now() + BUDGET;
    while times.len() < FEWEST_CALLS || Instant::now() < deadline {
        for (position, original) in originals {
            inputs[*position].restore(original);
        }
        let start = Instant::now();
        let arguments: Vec<_> = inputs.iter_mut().map(|input| input.argument()).collect();
        program.call::<Vec<Output>>(&signature.name, arguments)?;
        times.push(start.elapsed());
    }
    Ok(times)
}

fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

pub fn summary(mut times: Vec<Duration>, compilation: Duration) -> serde_json::Value {
    times.sort_unstable();
    serde_json::json!({
        "compile_ms": milliseconds(compilation),
        "min_ms": milliseconds(times[0]),
        "median_ms": milliseconds(times[times.len() / 2]),
        "calls": times.len(),
    })
}

/// A table of the mean time that each kernel takes in one of `calls`.
pub fn profile(calls: &[Duration], kernels: &[KernelProfile], remarks: &[Remark]) -> String {
    let whole: Duration = calls.iter().sum();
    let mut table = format!("{:>10} {:>6} {:>8}  kernel\n", "ms", "share", "GFLOP/s");
    let mut row = |time: Duration, speed: String, name: &str| {
        let mean = milliseconds(time) / calls.len() as f64;
        let share = 100.0 * time.div_duration_f64(whole);
        writeln!(table, "{mean:>10.4} {share:>5.1}% {speed:>8}  {name}").ok();
    };
    for kernel in kernels {
        let speed = kernel.operations as f64 / kernel.time.as_nanos().max(1) as f64;
        let name = match &kernel.place {
            Some(place) => format!("{} at {place}", kernel.summary),
            None => kernel.summary.to_string(),
        };
        row(kernel.time, format!("{speed:.1}"), &name);
    }
    let outside = whole.saturating_sub(kernels.iter().map(|kernel| kernel.time).sum());
    row(outside, String::new(), "outside the kernels");
    for Remark { text, place, .. } in remarks {
        let place = place.as_ref().map(|place| format!("{place}: "));
        writeln!(table, "{}{text}", place.unwrap_or_default()).ok();
    }
    table
}
