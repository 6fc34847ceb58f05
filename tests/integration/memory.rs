//! Work that is repeated must not make the process grow. `make test-memory` runs these.

use opsmith::dialects::{arith, linalg};
use opsmith::ndarray::{Array1, Array2};
use opsmith::prelude::*;

/// What the allocator may add by itself, in kilobytes.
const SLACK: usize = 512;

/// The kilobytes of the process's heap, stacks and generated code that are in memory.
fn resident() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("RssAnon:"))
        .unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

/// The kilobytes that glibc holds free. They rise and fall by over a megabyte with the order of the last frees.
#[allow(unsafe_code, reason = "only C tells")]
fn free() -> usize {
    // SAFETY: It takes no arguments, and locks what it reads.
    unsafe { libc::mallinfo2() }.fordblks / 1024
}

#[track_caller]
fn assert_steady(rounds: usize, mut work: impl FnMut() -> Result<()>) {
    let mut after = |rounds| {
        (0..rounds).for_each(|_| work().unwrap());
        resident() - free()
    };
    let (warm, last) = (after(rounds / 2), after(rounds));
    assert!(
        last <= warm + SLACK,
        "{warm} kB grew to {last} kB in {rounds} rounds"
    );
}

#[op]
fn lookup(x: Tensor<f32, M, N>, ids: Tensor<i64, K>, y: Out<f32, K>) {
    weight[[m, n]] = (x[[m, n]] - max(|j| x[[m, j]])).exp();
    y[[k]] = sum(|n| weight[[ids[[k]], n]]);
}

#[rewrite]
fn cancel(op: Op) -> Value {
    match op {
        arith::negf(arith::negf(x)) => x,
    }
}

fn sample(context: &Context) -> Result<Module<'_>> {
    let mut module = Module::new(context);
    let inputs = [tensor::<f32>([DYNAMIC, 64]), tensor::<i64>([DYNAMIC])];
    module.func("f", inputs, |f, [x, ids]| {
        Ok([f.emit(arith::negf(arith::negf(lookup(x, ids))))?])
    })?;
    Ok(module)
}

#[test]
#[ignore = "it needs the process to itself"]
fn editing_rewriting_and_outlining() {
    let context = Context::new();
    assert_steady(1000, || {
        let mut module = Module::parse(&context, &sample(&context)?.to_string())?;
        assert_eq!(cancel().apply(&mut module)?.total(), 1);
        module.outline_each("part", |op| op.is::<linalg::generic>())?;
        module.run_passes("inline")
    });
}

#[test]
#[ignore = "it needs the process to itself"]
fn compiling() {
    assert_steady(200, || {
        Program::compile(&sample(&Context::new())?, &Target::host()).map(drop)
    });
}

#[test]
#[ignore = "it needs the process to itself"]
fn calls_that_succeed_and_calls_that_fail() -> Result<()> {
    let program = Program::compile(&sample(&Context::new())?, &Target::host())?;
    let x = Array2::<f32>::zeros((64, 64));
    let call = |id: i64| program.call::<Array1<f32>>("f", (&x, &Array1::from_elem(64, id)));
    assert_steady(10_000, || {
        call(64).unwrap_err();
        call(63).map(|y| assert_eq!(y[0], 64.))
    });
    Ok(())
}
