//! Ops that are declared with `#[op]` and called through `Program`, at the sizes of workloads.py, and
//! the fixed cost of a direct call.

use opsmith::Argument;
use opsmith::ndarray::{Array2, ArrayD, s};
use opsmith::prelude::*;
use std::hint::black_box;
use std::time::{Duration, Instant};

#[op]
fn matmul<T: Float>(a: Tensor<T, M, K>, b: Tensor<T, K, N>, c: Out<T, M, N>) {
    c[[m, n]] = sum(|k| a[[m, k]] * b[[k, n]]);
}

#[op]
fn min_plus<T: Float>(a: Tensor<T, M, K>, b: Tensor<T, K, N>, c: Out<T, M, N>) {
    c[[m, n]] = min(|k| a[[m, k]] + b[[k, n]]);
}

#[op]
fn softmax<T: Float>(x: Tensor<T, M, N>, y: Out<T, M, N>) {
    top[[m]] = max(|n| x[[m, n]]);
    weight[[m, n]] = (x[[m, n]] - top[[m]]).exp();
    total[[m]] = sum(|n| weight[[m, n]]);
    y[[m, n]] = weight[[m, n]] / total[[m]];
}

#[op]
fn capped_attention<T: Float>(
    q: Tensor<T, H, M, D>,
    k: Tensor<T, H, N, D>,
    v: Tensor<T, H, N, E>,
    y: Out<T, H, M, E>,
) {
    score[[h, m, n]] = 30.0 * (sum(|d| q[[h, m, d]] * k[[h, n, d]]) * 0.125 / 30.0).tanh();
    top[[h, m]] = max(|n| score[[h, m, n]]);
    weight[[h, m, n]] = (score[[h, m, n]] - top[[h, m]]).exp();
    y[[h, m, e]] = sum(|n| weight[[h, m, n]] * v[[h, n, e]]) / sum(|n| weight[[h, m, n]]);
}

#[op]
fn gaussian_sum<T: Float>(x: Tensor<T, M, D>, y: Tensor<T, N, D>, w: Tensor<T, N>, z: Out<T, M>) {
    distance[[m, n]] = sum(|d| (x[[m, d]] - y[[n, d]]) * (x[[m, d]] - y[[n, d]]));
    z[[m]] = sum(|n| (-distance[[m, n]]).exp() * w[[n]]);
}

#[op]
fn copy<T>(x: Tensor<T, M, N>, y: Out<T, M, N>) {
    y[[m, n]] = x[[m, n]];
}

/// The least time of `call` in half a second. The clock is too slow to time a small call without `repeats`.
fn least_time<T>(repeats: u32, mut call: impl FnMut() -> Result<T>) -> Result<Duration> {
    call()?;
    let (deadline, mut least) = (Instant::now() + Duration::from_millis(500), Duration::MAX);
    while let start = Instant::now()
        && start < deadline
    {
        (0..repeats).try_for_each(|_| black_box(call()).map(drop))?;
        least = least.min(start.elapsed() / repeats);
    }
    Ok(least)
}

/// Prints the time of direct calls that have almost no work to do.
fn measure_fixed_cost() -> Result<()> {
    let (x, mut y) = (Array2::<f32>::ones((2, 2)), Array2::zeros((2, 2)));
    let mut wide = Array2::zeros((2, 4));
    let mut part = wide.slice_mut(s![.., ..2]);
    println!("\n{:20}{:>12}", "ns", "direct");
    for (name, time) in [
        ("run", least_time(1000, || copy::run(&x))?),
        ("run_into", least_time(1000, || copy::run_into(&x, &mut y))?),
        (
            "run_into_view",
            least_time(1000, || copy::run_into(&x, &mut part))?,
        ),
    ] {
        println!("{name:20}{:>12}", time.as_nanos());
    }
    Ok(())
}

/// Prints the least time of a call, with static sizes and with dynamic ones.
fn measure<const N: usize>(
    name: &str,
    shapes: [&[usize]; N],
    emit: impl for<'f> Fn(&Builder<'f>, [Value<'f>; N]) -> Result<Value<'f>>,
) -> Result<()> {
    let (context, mut random) = (Context::new(), fastrand::Rng::with_seed(0));
    let arrays =
        shapes.map(|shape| ArrayD::from_shape_simple_fn(shape, || 4.0 * random.f32() - 2.0));
    print!("{name:20}");
    for is_dynamic in [false, true] {
        let mut module = Module::new(&context);
        let types = shapes.map(|shape| {
            tensor::<f32>(
                shape
                    .iter()
                    .map(|&size| if is_dynamic { DYNAMIC } else { size })
                    .collect::<Vec<_>>(),
            )
        });
        module.func("main", types, |f, operands| Ok([emit(f, operands)?]))?;
        let program = Program::compile(&module, &Target::host().threads(1))?;
        let call = || program.call::<ArrayD<f32>>("main", arrays.each_ref().map(Argument::from));
        let repeats = if call()?.len() < 100 { 1000 } else { 1 };
        print!("{:>12.5}", least_time(repeats, call)?.as_secs_f64() * 1e3);
    }
    println!();
    Ok(())
}

fn main() -> Result<()> {
    println!("{:20}{:>12}{:>12}", "ms", "static", "dynamic");
    measure("matmul_2", [&[2, 2]; 2], |f, [a, b]| f.emit(matmul(a, b)))?;
    measure("matmul_1024", [&[1024, 1024]; 2], |f, [a, b]| {
        f.emit(matmul(a, b))
    })?;
    measure("softmax", [&[1024, 1000]], |f, [x]| f.emit(softmax(x)))?;
    measure("capped_attention", [&[8, 1024, 64]; 3], |f, [q, k, v]| {
        f.emit(capped_attention(q, k, v))
    })?;
    measure("min_plus", [&[384, 384]; 2], |f, [a, b]| {
        f.emit(min_plus(a, b))
    })?;
    measure(
        "gaussian_sum",
        [&[4096, 3], &[4096, 3], &[4096]],
        |f, [x, y, w]| f.emit(gaussian_sum(x, y, w)),
    )?;
    measure_fixed_cost()
}
