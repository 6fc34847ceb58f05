//! How long it takes to emit one matmul as a `linalg.generic`, by the method of `opdsl_emit.py`.
//!
//! `make bench-emit` runs both and prints the ratio.

use opsmith::prelude::*;
use std::time::Instant;

const COUNT: usize = 4000;

/// Adds the matrix product to `c`.
#[op]
fn product<T: Num>(a: Tensor<T, M, K>, b: Tensor<T, K, N>, c: Out<T, M, N>) {
    c[[m, n]] += sum(|k| a[[m, k]] * b[[k, n]]);
}

fn report(label: &str, start: Instant) {
    let microseconds = start.elapsed().as_secs_f64() * 1e6 / COUNT as f64;
    println!("{label} {microseconds:.3} us per matmul");
}

fn same_shape(module: &mut Module) -> Result<()> {
    let inputs = [(); 3].map(|()| tensor::<f32>([16, 16]));
    module.func("chain", inputs, |f, [a, b, mut c]| {
        let start = Instant::now();
        for _ in 0..COUNT {
            c = f.emit(product(a, b).into(c))?;
        }
        report("opsmith_emit", start);
        Ok([c])
    })
}

/// Each matmul has its own `K`, so nothing that is remembered by operand types helps.
fn new_shapes(module: &mut Module) -> Result<()> {
    let factors = (17..17 + COUNT).flat_map(|depth| [[16, depth], [depth, 16]]);
    let inputs: Vec<_> = [[16, 16]]
        .into_iter()
        .chain(factors)
        .map(tensor::<f32>)
        .collect();
    module.variadic_func("chain", &inputs, |f, arguments| {
        let mut c = arguments[0];
        let start = Instant::now();
        for pair in arguments[1..].chunks(2) {
            c = f.emit(product(pair[0], pair[1]).into(c))?;
        }
        report("opsmith_emit_new_shapes", start);
        Ok(vec![c])
    })
}

fn main() -> Result<()> {
    for chain in [same_shape, new_shapes] {
        let context = Context::new();
        // Python's context has its dialects loaded before the clock starts, so this one does too.
        let matrices = [(); 2].map(|()| tensor::<f64>([1, 1]));
        Module::new(&context).func("load", matrices, |f, [a, b]| Ok([f.emit(product(a, b))?]))?;
        let mut module = Module::new(&context);
        chain(&mut module)?;
        module.verify()?;
        assert_eq!(module.to_string().matches("linalg.generic").count(), COUNT);
    }
    Ok(())
}
