//! Calls of one op with no module: `run`, `run_into`, `with` and `Runner`.

use opsmith::dialects::linalg;
use opsmith::direct::{Float, Runner};
use opsmith::model::Element;
use opsmith::ndarray::prelude::*;
use opsmith::ndarray::{Slice, Zip};
use opsmith::prelude::*;
use opsmith::{ErrorKind, Output};

#[op]
fn distance<T: Float>(a: Tensor<T, M, K>, b: Tensor<T, N, K>, d: Out<T, M, N>) {
    d[[m, n]] = sum(|k| (a[[m, k]] - b[[n, k]]).abs());
}

#[op]
fn add_scaled<T: Real>(x: Tensor<T, [B]>, gain: Scalar<T>, y: Out<T, [B]>) {
    y[[..]] += x[[..]] * gain;
}

#[op]
fn copy<T>(x: Tensor<T, [B]>, y: Out<T, [B]>) {
    y[[..]] = x[[..]];
}

#[op]
fn extremes<T: Real>(x: Tensor<T, [B], N>, top: Out<T, [B]>, pairs: Out<bool, [B], N, N>) {
    top[[..]] = max(|n| x[[.., n]]);
    pairs[[.., i, j]] = x[[.., i]] < x[[.., j]];
}

#[op]
fn convert<T: Real, U: Real>(x: Tensor<T, N>, y: Out<U, N>) {
    y[[i]] = x[[i]] as U;
}

#[op]
fn pool<T: Real>(
    x: Tensor<T, W>,
    y: Out<T, P>,
    window: usize,
    #[default([1])] strides: [usize; 1],
    #[default(BinaryFn::Max)] combine: BinaryFn,
) {
    y[[p]] = reduce(combine, 0..window, |k| x[[p * strides[0] + k]]);
}

#[op]
fn count_from(start: Scalar<usize>, y: Out<i64, S>) {
    y[[i]] = (i + start) as i64;
}

const CHANNELS: usize = 3;

#[op]
fn gray(x: Tensor<u8, [B], CHANNELS>, y: Out<u16, [B], 1>) {
    y[[.., 0]] = sum(|c| x[[.., c]] as u16);
}

fn plain_distance(a: ArrayView2<f32>, b: ArrayView2<f32>) -> Array2<f32> {
    let shape = (a.nrows(), b.nrows());
    Array2::from_shape_fn(shape, |(m, n)| (&a.row(m) - &b.row(n)).abs().sum())
}

/// A view of `shape` in `whole`, which may be transposed, and have gaps and reversed dimensions.
fn some_view<'a>(
    whole: &'a mut Array2<f32>,
    shape: [usize; 2],
    random: &mut fastrand::Rng,
) -> ArrayViewMut2<'a, f32> {
    let mut steps = [(); 2].map(|()| [1, 1, 1, 1, -1, 2_isize][random.usize(..6)]);
    let mut sizes = [0, 1].map(|axis| shape[axis] * steps[axis].unsigned_abs());
    let (is_transposed, margin) = (random.u8(..4) == 0, random.usize(..2));
    if is_transposed {
        sizes.reverse();
        steps.reverse();
    }
    *whole = Array2::from_shape_simple_fn(sizes.map(|size| size + margin), || random.i8(..).into());
    let view = whole
        .slice_each_axis_mut(|axis| Slice::new(margin as isize, None, steps[axis.axis.index()]));
    if is_transposed {
        view.reversed_axes()
    } else {
        view
    }
}

#[test]
fn any_view_gives_what_plain_rust_gives() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(15);
    let plain = Runner::for_target(&distance::definition()?, Target::host().plain_loops());
    let [mut first, mut second, mut third] = [(); 3].map(|()| Array2::default((0, 0)));
    for _ in 0..30 {
        let [m, n, k] = [(); 3].map(|()| [0, 1, 2, 5, 9, 19, 35][random.usize(..7)]);
        let a = some_view(&mut first, [m, k], &mut random);
        let b = some_view(&mut second, [n, k], &mut random);
        let expected = plain_distance(a.view(), b.view());
        assert_eq!(distance::run(&a, b.view())?, expected);
        assert_eq!(plain.run::<Array2<f32>>((a.view(), b.view()))?, expected);
        assert_eq!(copy::run(&a)?, a);

        let mut same = random.clone();
        distance::run_into(&a, &*b, some_view(&mut third, [m, n], &mut random))?;
        let mut whole = Array2::default((0, 0));
        some_view(&mut whole, [m, n], &mut same).assign(&expected);
        assert_eq!(third, whole);
    }
    Ok(())
}

#[test]
fn a_view_is_not_copied() -> Result<()> {
    #[op]
    fn corner(x: Tensor<f32, M, N>, y: Out<f32>) {
        y[[]] = x[[M - 1, N - 1]];
    }
    // No memory could hold a copy.
    let row = array![1f32, 2., 3.];
    assert_eq!(corner::run(row.broadcast((1 << 50, 3)).unwrap())?, arr0(3.));
    Ok(())
}

#[test]
fn an_output_that_is_passed_keeps_what_it_holds() -> Result<()> {
    let mut y = array![[1, 2], [3, 4]];
    add_scaled::run_into(&[10, 20], 2, y.column_mut(1))?;
    assert_eq!(y, array![[1, 22], [3, 44]]);
    let mut y = vec![1u8, 2];
    add_scaled::run_into(&vec![100, 3], 2, &mut y)?;
    add_scaled::run_into(&[1, 1][..], 1, &mut y[..])?;
    assert_eq!(y, [202, 9]);
    assert_eq!(add_scaled::run(&[1.5], 2.0)?, array![3.]);

    // A shared array is parted from the others first.
    let shared = array![1, 2].into_shared();
    let mut own = shared.clone();
    add_scaled::run_into(&shared, 1, &mut own)?;
    assert_eq!((shared.to_vec(), own.to_vec()), (vec![1, 2], vec![2, 4]));
    Ok(())
}

#[test]
fn ranks_follow_the_batch() -> Result<()> {
    let x = array![[200u8, 1], [3, 4]];
    let (top, pairs): (Array1<u8>, Array3<bool>) = extremes::run(&x)?;
    assert_eq!(top, array![200, 4]);
    assert_eq!(
        pairs,
        Array::from_shape_fn((2, 2, 2), |(b, i, j)| x[[b, i]] < x[[b, j]])
    );
    assert_eq!(extremes::run(x.row(0))?.0, arr0(200));
    assert_eq!(extremes::run(x.view().into_dyn())?.0, top.view().into_dyn());

    let (mut other_top, mut other_pairs) = (Array1::zeros(2), Array3::from_elem((2, 2, 2), true));
    extremes::run_into(&x, &mut other_top, &mut other_pairs)?;
    assert_eq!((other_top, other_pairs), (top, pairs));
    Ok(())
}

#[test]
fn the_result_decides_a_type_that_only_it_has() -> Result<()> {
    fn to_bytes<T: Float>(x: &[T]) -> Result<Array1<u8>> {
        convert::run(x)
    }
    assert_eq!(to_bytes(&[200f32, -1.])?, array![200, 0]);
    assert_eq!(convert::run::<f32, i8>(&[200., -1.])?, array![127, -1]);
    assert_eq!(
        convert::run::<u8, f16>(&[200])?,
        array![f16::from_f32(200.)]
    );
    Ok(())
}

#[test]
fn each_attribute_value_has_its_own_code() -> Result<()> {
    let x = [1, 5, 2, 4, 3, 0];
    for _ in 0..2 {
        assert_eq!(pool::run(&x, 2)?, array![5, 5, 4, 4, 3]);
        assert_eq!(pool::run(&x, 5)?, array![5, 5]);
        let strided = pool::with().strides([2]);
        assert_eq!(strided.run(&x, 2)?, array![5, 4, 3]);
        assert_eq!(strided.strides([3]).run(&x, 2)?, array![5, 4]);
        assert_eq!(strided.combine(BinaryFn::Min).run(&x, 2)?, array![1, 2, 0]);
        assert_eq!(strided.size_p(1).run(&x, 2)?, array![5]);
        assert!(strided.size_p(4).run(&x, 2).is_err());
    }
    Ok(())
}

#[test]
fn a_size_that_only_an_output_has_can_be_given() -> Result<()> {
    for size in [3, 0, 1, 100] {
        assert_eq!(
            count_from::with().size_s(size).run(7)?,
            Array::from_iter(7..7 + size as i64)
        );
    }
    let mut y = [0; 2];
    count_from::run_into(1, &mut y)?;
    assert_eq!(y, [1, 2]);
    assert!(count_from::with().size_s(3).run_into(1, &mut y).is_err());
    for size in [1 << 60, usize::MAX] {
        assert!(count_from::with().size_s(size).run(0).is_err());
    }
    let error = count_from::run(0).unwrap_err();
    assert!(error.message().contains("`with().size_s(..)`"), "{error}");
    Ok(())
}

#[test]
fn a_wrong_size_is_an_error_at_the_call() -> Result<()> {
    let (a, b) = (Array2::<f32>::zeros((2, 3)), Array2::zeros((2, 4)));
    for (error, line) in [
        (distance::run(&a, &b).unwrap_err(), line!()),
        (distance::run(&b, &a).unwrap_err(), line!()),
    ] {
        assert!(error.message().contains("size `K`"), "{error}");
        let place = error.place().unwrap();
        assert_eq!((place.file.as_str(), place.line), (file!(), line));
    }
    assert_eq!(gray::run(&array![[255, 255, 1]])?, array![[511]]);
    let error = gray::run(&array![[1, 2]]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Argument);
    assert_eq!(
        error.message(),
        "`gray`: dimension 1 of `x` must be 3, but it is 2"
    );
    assert!(gray::run_into(&array![[1, 2, 3]], &mut Array2::zeros((1, 0))).is_err());
    Ok(())
}

#[test]
fn threads_share_the_code() {
    let x = Array2::from_shape_fn((150, 64), |(i, j)| (i * j % 11) as f64);
    let expected = plain_distance(x.mapv(|x| x as f32).view(), x.mapv(|x| x as f32).view());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..5 {
                    let found = distance::run(&x, &x).unwrap();
                    assert!(
                        Zip::from(&found)
                            .and(&expected)
                            .all(|&a, &b| a == f64::from(b))
                    );
                }
            });
        }
    });
}

#[test]
fn a_runner_does_the_same_without_the_macro() -> Result<()> {
    let matmul = Runner::new(&linalg::matmul::definition()?);
    let x = array![[1f32, 2.], [3., 4.]];
    let mut y: Array2<f32> = matmul.run((&x, x.t()))?;
    matmul.run_into((&x, x.t()), &mut y)?;
    assert_eq!(y, 2. * x.dot(&x.t()));

    let pool = Runner::new(&pool::definition()?);
    let (x, pairs) = (array![1u8, 200, 2, 4], pool.with().attribute("window", 2));
    let y: Output = pairs.clone().size("P", 2).run(&x)?;
    assert_eq!(y.element(), Element::U8);
    assert_eq!(y.into_array::<u8, Ix1>()?, array![200, 200]);

    let mut y = Array1::<u8>::zeros(3);
    for (outcome, problem) in [
        (pool.run_into(&x, &mut y), "`window` needs a value"),
        (pairs.run_into(&x, &y), "needs a mutable view"),
        (pairs.run_into(&x, ()), "the number of outputs is 1"),
        (
            pairs.run_into((&x, &x), &mut y),
            "the number of inputs is 1",
        ),
        (pairs.run_into(&arr0(1u8), &mut y), "needs 1 dimension"),
        (pairs.run_into(1u8, &mut y), "but it is `i8`"),
        (pairs.run::<Array1<i8>>(&x).map(drop), "`T` is `u8`"),
        (pairs.run::<Array2<u8>>(&x).map(drop), "not of rank 2"),
        (
            pairs.clone().size("W", 1).run_into(&x, &mut y),
            "`W` is not a size",
        ),
        (
            pairs.clone().attribute("step", 1).run_into(&x, &mut y),
            "no attribute `step`",
        ),
    ] {
        let error = outcome.unwrap_err();
        assert!(error.message().contains(problem), "{error}");
    }
    Ok(())
}

#[dialect]
mod steps {
    #[derive(Clone, Copy)]
    pub enum Way {
        Up,
        Down,
    }

    #[op]
    fn step(x: Tensor<i32, N>, window: Shape<K>, y: Out<i32, N>, #[default(Way::Up)] way: Way) {
        y[[i]] = if way == Way::Up {
            x[[i]] + K as i32
        } else {
            x[[i]] - K as i32
        };
    }
}

#[test]
fn an_op_of_a_dialect_runs() -> Result<()> {
    assert_eq!(steps::step::run(&[1], &[0.0; 2])?, array![3]);
    assert_eq!(
        steps::step::with()
            .way(steps::Way::Down)
            .run(&[1], &[true])?,
        array![0]
    );
    Ok(())
}

#[test]
fn an_attribute_may_have_the_name_of_a_function() -> Result<()> {
    #[op]
    fn slope(x: Tensor<f32, N>, y: Out<f32, N>, #[default(1.0)] run: f32) {
        y[[i]] = x[[i]] / run;
    }
    #[op]
    fn shift(x: Tensor<f32, N>, y: Out<f32, N>, run: f32, #[default(1.0)] with: f32) {
        y[[i]] = x[[i]] * run + with;
    }
    assert_eq!(slope::with().run_(2.0).run(&[1.0])?, array![0.5]);
    assert_eq!(shift::run(&[1.0], 2.0)?, array![3.0]);
    Ok(())
}
