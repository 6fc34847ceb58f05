//! The default path against oracles that share no code with it: ndarray and libm.

use super::vector_targets;
use opsmith::ndarray::{Array1, Array2};
use opsmith::prelude::*;

#[test]
fn large_products_match_ndarray() {
    // Deep enough for several panels with any registers, and with a tail in each loop.
    let (m, n, k) = (29, 67, 8209);
    let data =
        |shape| Array2::from_shape_fn(shape, |(i, j)| ((i * 31 + j * 17 + i * j) % 7) as f32 - 3.0);
    let (a, b) = (data((m, k)), data((k, n)));
    let (expected, transposed) = (a.dot(&b), b.t().as_standard_layout().into_owned());
    let context = Context::new();
    let mut module = Module::new(&context);
    for (name, formula, shapes) in [
        ("static", "mk,kn->mn", [[m, k], [k, n]]),
        ("dynamic", "mk,kn->mn", [[DYNAMIC; 2]; 2]),
        ("static_transposed", "mk,nk->mn", [[m, k], [n, k]]),
        ("dynamic_transposed", "mk,nk->mn", [[DYNAMIC; 2]; 2]),
    ] {
        module
            .func(name, shapes.map(tensor::<f32>), |f, operands| {
                Ok([f.emit(einsum(formula, operands))?])
            })
            .unwrap();
    }
    for target in vector_targets() {
        let program = Program::compile(&module, &target).unwrap();
        for name in program.signatures().map(|signature| &signature.name) {
            let b = if name.ends_with("transposed") {
                &transposed
            } else {
                &b
            };
            assert_eq!(
                program.call::<Array2<f32>>(name, (&a, b)).unwrap(),
                expected,
                "{name}"
            );
        }
    }
}

#[test]
fn vector_exp_and_tanh_are_within_four_units_of_libm() {
    let function = |name| {
        format!(
            "func.func @{name}(%x: tensor<?xf32>) -> tensor<?xf32> {{ %y = math.{name} %x : tensor<?xf32> return %y : tensor<?xf32> }}"
        )
    };
    let context = Context::new();
    let module = Module::parse(&context, &["exp", "tanh"].map(function).concat()).unwrap();
    let edges = [
        0.0,
        f32::INFINITY,
        f32::NAN,
        f32::MAX,
        f32::MIN_POSITIVE,
        1e-45,
        88.722_83,
        88.722_84,
        87.336_54,
        103.972_08,
        103.972_09,
    ];
    let sweep = (0..=i32::MAX as u32).step_by(20_011).map(f32::from_bits);
    let x: Array1<f32> = edges
        .into_iter()
        .chain(sweep)
        .flat_map(|x| [x, -x])
        .collect();
    for target in vector_targets() {
        let program = Program::compile(&module, &target).unwrap();
        for (name, exact) in [("exp", f64::exp as fn(f64) -> f64), ("tanh", f64::tanh)] {
            for (&x, found) in x.iter().zip(program.call::<Array1<f32>>(name, &x).unwrap()) {
                let expected = exact(x.into()) as f32;
                let allowed = if x == 0.0 || x.is_infinite() || expected.is_infinite() {
                    0
                } else {
                    3
                };
                // With the half unit by which `expected` is rounded, that is within four.
                let is_close = found.to_bits().abs_diff(expected.to_bits()) <= allowed;
                assert!(
                    if x.is_nan() { found.is_nan() } else { is_close },
                    "{name}({x:e}) is {found:e}, not {expected:e}"
                );
            }
        }
    }
}
