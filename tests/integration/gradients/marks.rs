//! A formula gives a scalar function its own derivative, or stops a gradient.

use opsmith::gradient::Differentiation;
use opsmith::ndarray::{Array1, array};
use opsmith::prelude::*;

#[op]
fn quantized<T: Float>(v: T) -> T {
    v.round().with_derivative(v, 1.0)
}

#[op]
fn steered(a: Tensor<f64, N>, b: Tensor<f64, N>, y: Out<f64>) {
    y[[]] = sum(|n| quantized(2.0 * a[[n]]) * b[[n]].stop_gradient());
}

#[op]
fn chained(a: Tensor<f64, N>, b: Tensor<f64, N>, y: Out<f64, N>) {
    y[[n]] = (quantized(a[[n]]) * b[[n]])
        .with_derivative(a[[n]], a[[n]] * a[[n]])
        .with_derivative(b[[n]], -1.0);
}

#[op]
fn plain(a: Tensor<f64, N>, y: Out<f64, N>) {
    y[[n]] = a[[n]].copysign(a[[n]]);
}

#[op]
fn stopped(a: Tensor<f64, N>, y: Out<f64, N>) {
    y[[n]] = a[[n]].stop_gradient();
}

#[test]
fn a_helper_has_its_own_derivative() -> Result<()> {
    let (y, da, db) = steered::vjp(
        &array![0.4, -1.1],
        &array![3., 5.],
        &opsmith::ndarray::arr0(1.),
    )?;
    assert_eq!((y[[]], da, db), (-7., array![6., 10.], array![0., 0.]));
    Ok(())
}

#[test]
fn marks_outlast_text_and_folding_and_a_second_derivative_sees_the_slope() -> Result<()> {
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [1, 1].map(|it| tensor::<f64>([it])), |f, [a, b]| {
        Ok([f.emit(chained(a, b))?])
    })?;
    module.run_passes("canonicalize,cse")?;
    let mut module = Module::parse(&context, &module.to_string())?;
    for name in ["f", "f_vjp"] {
        Differentiation::new()
            .functions([name])
            .apply(&mut module)?;
    }
    let input = |it: f64| super::Data::Floats(array![it].into_dyn());
    for program in crate::support::both_paths(&module) {
        let call = |name, inputs: &[f64]| {
            let results = super::call(
                &program,
                name,
                &Vec::from_iter(inputs.iter().copied().map(input)),
            );
            Vec::from_iter(results.iter().map(|it| it[0]))
        };
        assert_eq!(call("f_vjp", &[2.5, -2., 2.]), [-6., 12.5, -2.]);
        assert_eq!(
            call("f_vjp_vjp", &[2.5, -2., 2., 0., 1., 0.])[3..],
            [10., 0., 6.25]
        );
    }
    Ok(())
}

#[test]
fn a_pattern_needs_the_mark() -> Result<()> {
    #[rewrite]
    fn unstop(op: Op) -> Value {
        match op {
            stopped(x) => x,
        }
    }
    let context = Context::new();
    let mut module = Module::new(&context);
    module.func("f", [tensor::<f64>([2])], |f, [a]| {
        Ok([f.emit(plain(a))?, f.emit(stopped(a))?])
    })?;
    assert_eq!(
        module.read(|body| body.walk().filter(|op| op.is::<plain>()).count()),
        1
    );
    assert_eq!(unstop().apply(&mut module)?.total(), 1);
    let ones = Array1::ones(2);
    assert_eq!(plain::vjp(&array![2., -2.], &ones)?.1, ones);
    Ok(())
}
