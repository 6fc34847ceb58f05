//! Declares an op that no library has, shows its IR, checks it, and times it.

use opsmith::ndarray::Array2;
use opsmith::prelude::*;
use std::time::{Duration, Instant};

const SIZE: usize = 256;

/// The cost of the cheapest trip from each place to each other, with one stop on the way.
#[op]
fn cheapest_trip<T: Float>(first: Tensor<T, M, K>, second: Tensor<T, K, N>, cost: Out<T, M, N>) {
    cost[[m, n]] = min(|k| first[[m, k]] + second[[k, n]]);
}

fn in_plain_rust(first: &Array2<f32>, second: &Array2<f32>) -> Array2<f32> {
    Array2::from_shape_fn((SIZE, SIZE), |(m, n)| {
        let trips = first.row(m).into_iter().zip(second.column(n));
        trips
            .map(|(there, onward)| there + onward)
            .fold(f32::INFINITY, f32::min)
    })
}

/// The result of `call`, and its least time in milliseconds.
fn fastest(call: impl Fn() -> Result<Array2<f32>>) -> Result<(Array2<f32>, f64)> {
    let deadline = Instant::now() + Duration::from_millis(300);
    let mut least = Duration::MAX;
    loop {
        let start = Instant::now();
        let result = std::hint::black_box(call()?);
        least = least.min(start.elapsed());
        if Instant::now() > deadline {
            return Ok((result, least.as_secs_f64() * 1e3));
        }
    }
}

fn main() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [tensor::<f32>([SIZE, SIZE]), tensor::<f32>([SIZE, SIZE])];
    module.func("trips", inputs, |f, [first, second]| {
        Ok([f.emit(cheapest_trip(first, second))?])
    })?;
    println!("The formula\n\n    cost[[m, n]] = min(|k| first[[m, k]] + second[[k, n]]);\n");
    println!("becomes\n\n{module}");

    let fares = |seed| {
        Array2::from_shape_fn((SIZE, SIZE), |(i, j)| {
            ((i * seed + j * j * 31 + i * j) % 1009) as f32
        })
    };
    let (first, second) = (fares(17), fares(101));
    let (expected, rust_time) = fastest(|| Ok(in_plain_rust(&first, &second)))?;
    println!("On {SIZE}x{SIZE} matrices of f32:\n");
    println!("    {:<24}{rust_time:>8.2} ms", "plain loops in Rust");
    for (label, target) in [
        ("opsmith, plain loops", Target::host().plain_loops()),
        ("opsmith, one thread", Target::host().threads(1)),
        ("opsmith, all threads", Target::host()),
    ] {
        let program = Program::compile(&module, &target)?;
        let (cost, time) = fastest(|| program.call("trips", (&first, &second)))?;
        assert_eq!(cost, expected, "{label}");
        println!("    {label:<24}{time:>8.2} ms {:>7.1}x", rust_time / time);
    }
    println!("\nEach result equals that of the loops in Rust.");
    Ok(())
}
