//! Image pipelines take other paths than plain loops do, and give the same bits.

#[path = "../../../benches/images/pipelines.rs"]
mod pipelines;

use super::rolling::rolls;
use super::{assert_close, is_same, vector_targets};
use crate::support::both_paths;
use fastrand::Rng;
use opsmith::ErrorKind;
use opsmith::direct::Runner;
use opsmith::model::Definition;
use opsmith::ndarray::{Array, Array1, Array2, Array3, Dimension, s};
use opsmith::prelude::*;
use pipelines::*;

/// Widths that enlarge 61 pixels, and that shrink them for one, two and four windows, and for a gather.
const WIDTHS: [usize; 8] = [150, 61, 41, 33, 17, 9, 1, 0];

/// The plain loops of `definition`, and its kernels for each width of vector.
fn runners(definition: Result<Definition>) -> (Runner, [Runner; 3]) {
    let runner = |target| Runner::for_target(definition.as_ref().unwrap(), target);
    (
        runner(Target::host().plain_loops()),
        vector_targets().map(runner),
    )
}

#[track_caller]
fn assert_same<D: Dimension>(found: &Array<f32, D>, expected: &Array<f32, D>) {
    assert_eq!(found.shape(), expected.shape());
    for ((place, &found), &expected) in found.indexed_iter().zip(expected) {
        assert!(
            is_same(found.into(), expected.into()),
            "{found} is not {expected} at {place:?}"
        );
    }
}

/// Small whole numbers, of which one in `rarity` gives way to NaN, an infinity or a negative zero.
fn odd_image(random: &mut Rng, shape: (usize, usize), rarity: usize) -> Array2<f32> {
    let odd = [
        f32::NAN,
        -f32::NAN,
        f32::INFINITY,
        f32::NEG_INFINITY,
        -0.0,
        -0.0,
        -0.0,
    ];
    Array2::from_shape_simple_fn(shape, || {
        let usual = f32::from(random.i8(-1..=2));
        *odd.get(random.usize(..odd.len() * rarity))
            .unwrap_or(&usual)
    })
}

#[test]
fn a_resize_takes_any_number_of_channels() {
    let (mut random, (plain, fast)) = (Rng::with_seed(0), runners(resize_u8::definition()));
    for (channels, columns) in [0, 1, 2, 3, 4, 7, 8, 17]
        .into_iter()
        .flat_map(|it| WIDTHS.map(|to| (it, to)))
    {
        let (rows, from) = (
            random.usize(..12),
            random.choice([61, 61, 61, 1, 6]).unwrap(),
        );
        let x = Array3::from_shape_simple_fn((9, from, channels), || random.u8(..));
        let run = |runner: &Runner| {
            let mut y = Array3::<u8>::ones((rows, columns, channels));
            runner.run_into(&x, &mut y).unwrap();
            y
        };
        for runner in &fast {
            assert_eq!(run(runner), run(&plain), "from {:?}", x.dim());
        }
    }
}

#[test]
fn a_resize_of_floats_keeps_each_bit() {
    let (mut random, (plain, fast)) = (Rng::with_seed(0), runners(resize_f32::definition()));
    for columns in WIDTHS {
        let x = odd_image(&mut random, (9, 61), 40);
        let run = |runner: &Runner| {
            let mut y = Array2::<f32>::ones((7, columns));
            runner.run_into(&x, &mut y).unwrap();
            y
        };
        fast.iter()
            .for_each(|runner| assert_same(&run(runner), &run(&plain)));
    }
}

#[op]
fn pick_pixels(
    x: Tensor<f32, H, W, C>,
    at: Tensor<i64, N>,
    mean: Tensor<f32, C>,
    more: Tensor<f32, H, N, C>,
    y: Out<f32, H, N, C>,
) {
    y[[h, n, c]] = x[[h, at[[n]], c]] - mean[[c]] + more[[h, n, c]];
}

#[test]
fn folded_channels_are_read_in_any_order_and_checked() {
    let (context, mut random) = (Context::new(), Rng::with_seed(0));
    let mut module = Module::new(&context);
    let inputs = [
        tensor::<f32>([9, 40, 3]),
        tensor::<i64>([50]),
        tensor::<f32>([3]),
        tensor::<f32>([9, 50, 3]),
    ];
    module
        .func("f", inputs, |f, [x, at, mean, more]| {
            Ok([f.emit(pick_pixels(x, at, mean, more))?])
        })
        .unwrap();
    let [_, fixed] = both_paths(&module);
    let wide = Array3::from_shape_simple_fn((9, 40, 5), || random.f32());
    let (strided, mean) = (
        wide.slice(s![.., .., ..3]),
        Array1::from(vec![1.0, 2.0, 4.0]),
    );
    let (x, more) = (
        strided.to_owned(),
        Array3::from_shape_simple_fn((9, 50, 3), || random.f32()),
    );
    let orders: [fn(i64) -> i64; 4] = [
        |n| n / 3,
        |n| 39 - n * 3 / 4,
        |n| n * 3 % 40,
        |n| n * 17 % 40,
    ];
    for order in orders {
        let at = Array1::from_iter((0..50).map(order));
        let expected = Array3::from_shape_fn((9, 50, 3), |(h, n, c)| {
            x[[h, at[n] as usize, c]] - mean[c] + more[[h, n, c]]
        });
        assert_eq!(pick_pixels::run(&x, &at, &mean, &more).unwrap(), expected);
        assert_eq!(
            pick_pixels::run(strided, &at, &mean, &more).unwrap(),
            expected
        );
        let found = fixed.call::<Array3<f32>>("f", (&x, &at, &mean, &more));
        assert_eq!(found.unwrap(), expected);
    }
    // A position that is wrong for its pixel may still lie in the row, or wrap into it.
    for wrong in [40, -1, 1 << 32, (u64::MAX / 3 + 1) as i64] {
        let mut at = Array1::zeros(50);
        at[17] = wrong;
        let failure = pick_pixels::run(&x, &at, &mean, &more).unwrap_err();
        assert_eq!(failure.kind(), ErrorKind::Runtime);
    }
}

#[op]
fn dilate(x: Tensor<f32, H, W>, y: Out<f32, H, W>) {
    y[[h, w]] = max(0..3, 0..3, |i, j| x.clamped([h + i - 1, w + j - 1]));
}

#[test]
fn many_minima_and_maxima_keep_nan_and_the_sign_of_zero() {
    let mut random = Rng::with_seed(0);
    for (plain, fast) in [median::definition(), dilate::definition()].map(runners) {
        for (shape, rarity) in [
            ((37, 3607), 300),
            ((331, 401), 2),
            ((9, 70), 50),
            ((1, 1), 1),
            ((0, 9), 1),
        ] {
            let x = odd_image(&mut random, shape, rarity);
            let run = |runner: &Runner| {
                let mut y = Array2::<f32>::ones(shape);
                runner.run_into(&x, &mut y).unwrap();
                y
            };
            let expected = run(&plain);
            fast[1..]
                .iter()
                .for_each(|runner| assert_same(&run(runner), &expected));
        }
    }
}

/// Its taps along a row overlap, so a tile looks at only some of them.
#[op]
fn spread(x: Tensor<f32, H, W>, y: Out<f32, H, W>) {
    y[[h, w]] = max(0..9, |j| x.clamped([h, w + 3 * j - 12]));
}

#[test]
fn a_lone_nan_or_negative_zero_is_seen_in_each_column() {
    const WIDTH: usize = 100;
    for (plain, fast) in [spread::definition(), dilate::definition()].map(runners) {
        for odd in [f32::NAN, -0.0] {
            let x = Array2::from_shape_fn(
                (3 * WIDTH, WIDTH),
                |(h, w)| if h == 3 * w { odd } else { 0.0 },
            );
            let (expected, mut y) = (plain.run(&x).unwrap(), Array2::<f32>::ones(x.dim()));
            for runner in &fast[1..] {
                runner.run_into(&x, &mut y).unwrap();
                assert_same(&y, &expected);
            }
        }
    }
}

#[test]
fn filters_of_bytes_take_any_height_and_width() {
    let mut random = Rng::with_seed(0);
    for (plain, [fast, ..]) in [blur_u8::definition(), unsharp_u8::definition()].map(runners) {
        for shape in [
            (32, 1400, 3),
            (33, 4001, 1),
            (34, 999, 4),
            (675, 65, 3),
            (5, 25, 3),
            (3, 9, 2),
            (2, 0, 3),
        ] {
            let x = Array3::from_shape_simple_fn(shape, || random.u8(..));
            let mut y = Array3::<u8>::ones(shape);
            fast.run_into(&x, &mut y).unwrap();
            assert!(y == plain.run::<Array3<u8>>(&x).unwrap(), "{shape:?}");
        }
    }
}

/// The sums are of small whole numbers, and so are exact in any order.
#[test]
fn filters_of_floats_take_any_height() {
    let mut random = Rng::with_seed(0);
    for (plain, [fast, ..]) in [blur_f32::definition(), harris::definition()].map(runners) {
        for shape in [(32, 4100), (33, 4001), (342, 397), (683, 193), (2, 3)] {
            let (x, mut y) = (
                odd_image(&mut random, shape, 9000),
                Array2::<f32>::ones(shape),
            );
            fast.run_into(&x, &mut y).unwrap();
            assert_same(&y, &plain.run(&x).unwrap());
        }
    }
}

#[test]
fn planes_are_sharpened_at_any_height() {
    let (mut random, (plain, [fast, ..])) = (Rng::with_seed(0), runners(unsharp_f32::definition()));
    for shape in [(3, 341, 397), (3, 2, 5)] {
        let x = Array::from_shape_simple_fn(shape, || 1.0 + random.f32() / 2.0).into_dyn();
        let mut y = Array::zeros(x.shape());
        fast.run_into(&x, &mut y).unwrap();
        assert_close(&y, &plain.run(&x).unwrap());
    }
}

#[test]
fn a_blur_of_dynamic_pixels_rolls_down_the_rows() {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [tensor::<u8>([DYNAMIC; 3])];
    module
        .func("f", inputs, |f, [x]| Ok([f.emit(blur_u8(x))?]))
        .unwrap();
    let mut program = Program::compile(&module, &Target::host()).unwrap();
    let x = Array3::from_elem((211, 223, 3), 77_u8);
    assert!(rolls(&mut program, |it| assert_eq!(
        it.call::<Array3<u8>>("f", &x).unwrap(),
        x
    )));
}
