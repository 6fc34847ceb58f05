//! A backward pass computes a large outer product again, or lays it out anew. The oracle is the same on slices that are too small for that.

use fastrand::Rng;
use opsmith::gradient::Differentiation;
use opsmith::ndarray::{Array2, Axis, s};
use opsmith::prelude::*;

#[op]
fn capped(q: Tensor<f32, M, D>, k: Tensor<f32, N, D>, v: Tensor<f32, N, D>, y: Out<f32, M, D>) {
    score[[m, n]] = sum(|d| q[[m, d]] * k[[n, d]]).tanh();
    top[[m]] = max(|n| score[[m, n]]);
    weight[[m, n]] = (score[[m, n]] - top[[m]]).exp();
    share[[m, n]] = weight[[m, n]] / sum(|j| weight[[m, j]]);
    y[[m, d]] = sum(|n| share[[m, n]] * v[[n, d]]);
}

#[op]
fn by_element(q: Tensor<f32, M, D>, k: Tensor<f32, N, D>, v: Tensor<f32, N, D>, y: Out<f32, M, D>) {
    term[[m, n, d]] = (q[[m, d]] * k[[n, d]]).exp();
    y[[m, d]] = sum(|n| term[[m, n, d]] * v[[n, d]]) / sum(|n| term[[m, n, d]]);
}

type Matrix = Array2<f32>;

#[op]
fn causal(q: Tensor<f32, M, D>, k: Tensor<f32, N, D>, v: Tensor<f32, N, D>, y: Out<f32, M, D>) {
    score[[m, n]] = if n <= m {
        sum(|d| q[[m, d]] * k[[n, d]])
    } else {
        -1e30
    };
    top[[m]] = max(|n| score[[m, n]]);
    weight[[m, n]] = (score[[m, n]] - top[[m]]).exp();
    y[[m, d]] = sum(|n| weight[[m, n]] * v[[n, d]]) / sum(|n| weight[[m, n]]);
}

#[op]
fn pooled(q: Tensor<f32, M, D>, k: Tensor<f32, N, D>, v: Tensor<f32, N, D>, y: Out<f32, M, D>) {
    total[[]] = sum(|n, d| k[[n, d]] * v[[n, d]]);
    y[[m, d]] = q[[m, d]] * total[[]] * v[[0, d]] + k.clamped([m / 7, d]);
}

fn compiled(definition: &opsmith::model::Definition, sizes: [usize; 2]) -> Program {
    compiled_for(definition, sizes, &Target::host())
}

fn compiled_for(
    definition: &opsmith::model::Definition,
    [queries, keys]: [usize; 2],
    target: &Target,
) -> Program {
    let context = Context::new();
    let mut module = Module::new(&context);
    let types = [queries, keys, keys].map(|rows| tensor::<f32>([rows, 16]));
    module
        .variadic_func("f", &types, |f, all| {
            f.emit(opsmith::Call::new(definition, all.iter().copied()))
        })
        .unwrap();
    Differentiation::new().apply(&mut module).unwrap();
    Program::compile(&module, target).unwrap()
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    use opsmith::Declared;
    let mut source = Rng::with_seed(0);
    let mut random = |rows| Matrix::from_shape_simple_fn((rows, 16), || source.f32() - 0.5);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(5)
        .build()
        .unwrap();
    for (definition, [queries, keys]) in [
        (capped::definition(), [2100, 2060]),
        (causal::definition(), [1040, 1100]),
        (by_element::definition(), [320, 300]),
        (pooled::definition(), [150_000, 140_000]),
    ] {
        let [q, k, v, cotangent] = [queries, keys, keys, queries].map(&mut random);
        let definition = definition.unwrap();
        let [one, two, five] = [1, 2, 5].map(|threads| {
            let program = compiled_for(
                &definition,
                [queries, keys],
                &Target::host().threads(threads),
            );
            let call = || {
                program.call::<(Matrix, Matrix, Matrix, Matrix)>("f_vjp", (&q, &k, &v, &cotangent))
            };
            pool.install(call).unwrap()
        });
        assert!(one == two && one == five, "{queries}");
    }
}

#[test]
fn large_products_give_what_their_slices_give() {
    use opsmith::Declared;
    let mut source = Rng::with_seed(0);
    let mut random = |rows| Matrix::from_shape_simple_fn((rows, 16), || source.f32() - 0.5);
    for (definition, [queries, keys]) in [
        (capped::definition(), [4160, 4100]),
        (capped::definition(), [1040, 1100]),
        (by_element::definition(), [320, 300]),
    ] {
        let ([q, k, v, cotangent], definition) = (
            [queries, keys, keys, queries].map(&mut random),
            definition.unwrap(),
        );
        let mut whole = compiled(&definition, [queries, keys]);
        let (found, kernels) = whole.profile(|it| {
            it.call::<(Matrix, Matrix, Matrix, Matrix)>("f_vjp", (&q, &k, &v, &cotangent))
        });
        let (y, dq, dk, dv) = found.unwrap();
        // No kernel is left that only makes the scores.
        assert!(
            queries < 4096 || kernels.iter().all(|it| !it.summary.ends_with("over 16")),
            "{kernels:?}"
        );
        let (part, mut totals) = (compiled(&definition, [80, keys]), [&dk * 0.0, &dv * 0.0]);
        let is_near = |a: &Matrix, b: &Matrix| (a - b).iter().all(|error| error.abs() < 1e-4);
        for (number, rows) in q.axis_chunks_iter(Axis(0), 80).enumerate() {
            let at = |all: &Matrix| all.slice(s![number * 80..number * 80 + 80, ..]).to_owned();
            let own: (Matrix, Matrix, Matrix, Matrix) =
                part.call("f_vjp", (rows, &k, &v, &at(&cotangent))).unwrap();
            assert!(is_near(&own.0, &at(&y)) && is_near(&own.1, &at(&dq)));
            totals = [&totals[0] + &own.2, &totals[1] + &own.3];
        }
        assert!(is_near(&totals[0], &dk) && is_near(&totals[1], &dv));
    }
}

#[op]
fn uneven(q: Tensor<f32, M, D>, k: Tensor<f32, N, D>, v: Tensor<f32, N, E>, y: Out<f32, M, E>) {
    weight[[m, n]] = (-sum(|d| (q[[m, d]] - k[[n, d]] + 0.25).square())).exp();
    y[[m, e]] = sum(|n| weight[[m, n]] * v[[n, e]]) / sum(|n| weight[[m, n]]);
}

#[op]
fn unnormalized(
    q: Tensor<f32, M, D>,
    k: Tensor<f32, N, D>,
    v: Tensor<f32, N, E>,
    y: Out<f32, M, E>,
) {
    weight[[m, n]] = sum(|d| q[[m, d]] * k[[n, d]]).tanh();
    y[[m, e]] = sum(|n| weight[[m, n]] * v[[n, e]]);
}

#[test]
fn heads_may_be_dynamic_and_differ() -> Result<()> {
    type Four = (Matrix, Matrix, Matrix, Matrix);
    let mut source = Rng::with_seed(1);
    for (heads, normalizes) in [
        ([DYNAMIC; 2], true),
        ([DYNAMIC; 2], false),
        ([9, 20], true),
        ([20, 9], true),
    ] {
        let context = Context::new();
        let mut module = Module::new(&context);
        let types = [0, 0, 1].map(|it| tensor::<f32>([DYNAMIC, heads[it]]));
        module.func("f", types, |f, [q, k, v]| {
            Ok([if normalizes {
                f.emit(uneven(q, k, v))?
            } else {
                f.emit(unnormalized(q, k, v))?
            }])
        })?;
        Differentiation::new().apply(&mut module)?;
        let [plain, mut fast] = crate::support::both_paths(&module);
        for [key, value] in [[9, 20], [20, 9]]
            .into_iter()
            .filter(|it| heads[0] == DYNAMIC || it[0] == heads[0])
        {
            let shapes = [(130, key), (70, key), (70, value), (130, value)];
            let [q, k, v, g] =
                shapes.map(|it| Matrix::from_shape_simple_fn(it, || source.f32() - 0.5));
            let (found, kernels) = fast.profile(|it| it.call::<Four>("f_vjp", (&q, &k, &v, &g)));
            let contracts_alone = |it: &&str| it.contains("over") && !it.contains("more");
            assert_eq!(
                kernels
                    .iter()
                    .map(|it| it.summary.as_str())
                    .find(contracts_alone),
                None
            );
            let expected: [Matrix; 4] = plain.call::<Four>("f_vjp", (&q, &k, &v, &g))?.into();
            for (found, expected) in <[Matrix; 4]>::from(found?).iter().zip(expected) {
                assert!((found - expected).iter().all(|error| error.abs() < 1e-4));
            }
        }
    }
    Ok(())
}
