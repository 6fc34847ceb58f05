//! What the ops do where stock MLIR is wrong or refuses, and what they refuse themselves.

use crate::support::both_paths;
use opsmith::dialects::linalg;
use opsmith::ndarray::{Array2, Array3, array};
use opsmith::prelude::*;

#[track_caller]
fn assert_refused(outcome: Result<Value>, message: &str) {
    let error = outcome.unwrap_err();
    assert!(error.message().contains(message), "{error}");
}

#[test]
fn the_generic_form_converts_where_stock_does_not() {
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [
        tensor::<bf16>([1, 1]),
        tensor::<f32>([1, 1]),
        tensor::<u8>([1, 1]),
    ];
    module
        .func("main", inputs, |f, [brain, float, byte]| {
            let half = || linalg::matmul(brain, brain).result(scalar::<f16>());
            let complex = || linalg::matmul(float, float).result(scalar::<Complex32>());
            let saturated = || linalg::matmul(float, float).result(scalar::<i8>());
            let unsigned = || linalg::conv_2d(byte, byte).result(scalar::<i32>());
            for outcome in [
                f.emit(half().named()),
                f.emit(complex().named()),
                f.emit(saturated().named()),
                f.emit(unsigned().named()),
            ] {
                assert_refused(outcome, "does not compute this formula");
            }
            f.emit(saturated().cast(CastFn::RawSigned).named())?;
            Ok([
                f.emit(half())?,
                f.emit(complex())?,
                f.emit(saturated())?,
                f.emit(unsigned())?,
            ])
        })
        .unwrap();
    for program in both_paths(&module) {
        let inputs = (
            &array![[bf16::from_f32(3.0)]],
            &array![[200f32]],
            &array![[200u8]],
        );
        let found: (Array2<f16>, Array2<Complex32>, Array2<i8>, Array2<i32>) =
            program.call("main", inputs).unwrap();
        // 200 saturates to 127, whose square wraps to 1.
        let expected = (
            array![[f16::from_f32(9.0)]],
            array![[Complex32::new(4e4, 0.0)]],
            array![[1]],
            array![[40_000]],
        );
        assert_eq!(found, expected);
    }
}

#[test]
fn a_pool_with_no_output_starts_from_its_identity() {
    let context = Context::new();
    let mut module = Module::new(&context);
    module
        .func(
            "main",
            [tensor::<i8>([1, DYNAMIC, 1]), tensor::<f32>([2])],
            |f, [x, window]| {
                let of = scalar::<i8>;
                Ok([
                    f.emit(
                        linalg::pooling_nwc_max(x, window)
                            .strides([2])
                            .result(of())
                            .named(),
                    )?,
                    f.emit(linalg::pooling_nwc_min(x, window).strides([2]).result(of()))?,
                    f.emit(
                        linalg::pooling_nwc_max_unsigned(x, window)
                            .strides([2])
                            .result(of()),
                    )?,
                    f.emit(
                        linalg::pooling_nwc_min_unsigned(x, window)
                            .strides([2])
                            .result(of()),
                    )?,
                ])
            },
        )
        .unwrap();
    for program in both_paths(&module) {
        let x = array![[[-5i8], [-3], [4], [7], [-1], [2], [9]]];
        let (a, b, c, d): (Array3<i8>, Array3<i8>, Array3<i8>, Array3<i8>) =
            program.call("main", (&x, &array![0f32, 0.])).unwrap();
        let found = [a, b, c, d].map(|each| each.into_iter().collect::<Vec<_>>());
        assert_eq!(found, [[-3, 7, 2], [-5, 4, -1], [-3, 7, -1], [-5, 4, 2]]);
    }
}

#[test]
fn elementwise_takes_what_would_crash_stock_only_as_a_generic() {
    let context = Context::new();
    let mut module = Module::new(&context);
    module
        .func(
            "main",
            [tensor::<i32>([2]), tensor::<u8>([2])],
            |f, [x, byte]| {
                let size = || linalg::elementwise(UnaryFn::Abs, [x], [[0], [0]]);
                assert_refused(f.emit(size().named()), "has no kind for `abs` on `i32`");
                let greater = linalg::elementwise(BinaryFn::Max, [byte, byte], [[0]; 3]);
                let shifted =
                    linalg::elementwise(BinaryFn::Add, (size(), 10), [&[0][..], &[], &[0]]);
                Ok([f.emit(greater.named())?, f.emit(shifted.named())?])
            },
        )
        .unwrap();
    assert!(module.to_string().contains("max_unsigned"));
    for program in both_paths(&module) {
        let found = program
            .call("main", (&array![-3, 4], &array![200u8, 1]))
            .unwrap();
        assert_eq!((array![200u8, 1], array![13, 14]), found);
    }
}

#[test]
fn a_transpose_with_no_dimensions_is_only_a_generic() {
    let context = Context::new();
    let mut module = Module::new(&context);
    module
        .func("main", [tensor::<f32>([])], |f, [x]| {
            assert_refused(
                f.emit(linalg::transpose(x, []).named()),
                "at least one dimension",
            );
            Ok([f.emit(linalg::transpose(x, []))?])
        })
        .unwrap();
    for program in both_paths(&module) {
        assert_eq!(program.call::<f32>("main", 3f32).unwrap(), 3.0);
    }
}

#[test]
fn wrong_maps_are_errors() {
    let context = Context::new();
    Module::new(&context)
        .func("main", [tensor::<f32>([2, 2])], |f, [x]| {
            for permutation in [[0, 0], [-1, 0], [0, i64::MAX]] {
                assert_refused(
                    f.emit(linalg::transpose(x, permutation)),
                    "is not a permutation of 0..2",
                );
            }
            assert_refused(f.emit(linalg::transpose(x, [2, 0, 1])), "`input`");
            for dimensions in [[0, 0], [-1, 0], [0, i64::MAX]] {
                assert_refused(
                    f.emit(linalg::broadcast(x, dimensions)),
                    "are not distinct dimensions",
                );
            }
            assert_refused(f.emit(linalg::broadcast(x, [0])), "`.result(..)`");
            assert_refused(
                f.emit(linalg::contract(x, x, [[0, 3], [3, 1], [0, 1]]).into(x)),
                "no map has the loop 2",
            );
            assert_refused(
                f.emit(linalg::contract(x, x, [[0, 1], [1, 0], [0, 0]]).into(x)),
                "`d0`",
            );
            assert_refused(
                f.emit(linalg::contract(x, x, [[0, 1]; 3]).into(x).named()),
                "emit the generic form",
            );
            assert_refused(
                f.emit(linalg::elementwise(BinaryFn::Add, [x], [[0, 1]; 2])),
                "takes 2 inputs and 3 maps",
            );
            assert_refused(
                f.emit(linalg::elementwise(UnaryFn::Exp, [x], [&[0, 1][..], &[0]])),
                "each loop once",
            );
            assert_refused(
                f.emit(linalg::elementwise(1, [x], [[0, 1]; 2])),
                "must be a function",
            );
            Ok([])
        })
        .unwrap();
}

#[test]
fn one_refusal_of_mixed_sizes_does_not_decide_the_next() {
    #[op(stock = "linalg.transpose")]
    fn turn(x: Tensor<f32, M, N>, y: Out<f32, N, M>) {
        y[[n, m]] = x[[m, n]];
    }
    let context = Context::new();
    let mut module = Module::new(&context);
    let inputs = [[2, 3], [3, 2], [DYNAMIC, 2]].map(tensor::<f32>);
    module
        .func("main", inputs, |f, [x, fixed, loose]| {
            assert_refused(f.emit(turn(x).into(loose).named()), "emit the generic form");
            let result = f.emit(turn(x).into(fixed).named())?;
            assert_refused(f.emit(turn(x).into(loose).named()), "emit the generic form");
            Ok([result, f.emit(turn(x).into(loose))?])
        })
        .unwrap();
    module.verify().unwrap();
}
