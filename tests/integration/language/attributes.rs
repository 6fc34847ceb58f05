//! Attributes of every kind, and Rust constants.

use super::cases::check;
use super::ops::map;
use opsmith::dialects::linalg;
use opsmith::ndarray::{arr0, array};
use opsmith::prelude::*;

#[derive(Clone, Copy)]
enum Rounding {
    Down,
    Up = 7,
    Nearest,
}

#[op]
fn round(x: Tensor<f32, N>, y: Out<f32, N>, #[default(Rounding::Nearest)] mode: Rounding) {
    y[[i]] = match mode {
        Rounding::Down => x[[i]].floor(),
        Rounding::Up => x[[i]].ceil(),
        Rounding::Nearest => x[[i]].round(),
    };
}

const GAIN: f64 = 0.25;
const SKIP: usize = 2;

#[test]
fn plain_values() {
    #[op]
    fn adjust(
        x: Tensor<i32, N>,
        y: Out<i32, N>,
        shift: isize,
        #[default([1, -2])] line: [i32; 2],
        #[default(false)] negate: bool,
        #[default(200)] padding: u8,
    ) {
        y[[i]] = {
            let value = x.get([i + shift]).unwrap_or(padding as i32) * line[0] + line[1];
            if negate { -value } else { value }
        };
    }
    #[op]
    fn constants(x: Tensor<f32, N>, y: Out<f32, P>) {
        y[[i]] = x[[i + self::SKIP]] * self::GAIN + std::f32::consts::PI;
    }
    #[op]
    fn round_up(x: Tensor<f32, N>, y: Out<f32, N>) {
        y[[i]] = round(x).mode(Rounding::Up)[[i]];
    }
    check(|cases| {
        cases.expect(
            [&array![1, 2, 3]],
            |f, [x]| {
                Ok([
                    f.emit(adjust(x, -1))?,
                    f.emit(adjust(x, 2).line([10, 1]).negate(true).padding(0))?,
                ])
            },
            [&array![198, -1, 0], &array![-31, -1, -1]],
        );
        let x = array![1.25f32, -1.5, 4.0];
        cases.expect(
            [&x],
            |f, [x]| {
                Ok([
                    f.emit(round(x))?,
                    f.emit(round(x).mode(Rounding::Down))?,
                    f.emit(round_up(x))?,
                    f.emit(constants(x))?,
                ])
            },
            [
                &x.round(),
                &x.floor(),
                &x.ceil(),
                &array![1.0 + std::f32::consts::PI],
            ],
        );
    });
}

#[test]
fn functions() {
    #[op]
    fn contract<T: Real>(
        a: Tensor<T, N>,
        b: Tensor<T, N>,
        y: Out<T>,
        pair: BinaryFn,
        #[default(BinaryFn::Add)] combine: BinaryFn,
    ) {
        y[[]] = reduce(combine, |i| pair(a[[i]], b[[i]]));
    }
    #[op]
    fn three<C, T>(
        a: Tensor<C, N>,
        b: Tensor<T, N>,
        c: Tensor<T, N>,
        y: Out<T, N>,
        function: TernaryFn,
    ) {
        y[[i]] = function(a[[i]], b[[i]], c[[i]]);
    }
    check(|cases| {
        let (a, b) = (array![-1, 4], array![2, 3]);
        cases.expect(
            [&a],
            |f, [a]| {
                Ok([
                    f.emit(map(a, UnaryFn::Abs))?,
                    f.emit(map(a, UnaryFn::Square))?,
                ])
            },
            [&array![1, 4], &array![1, 16]],
        );
        let contractions = [
            (BinaryFn::Mul, BinaryFn::Add, 10),
            (BinaryFn::Add, BinaryFn::Min, 1),
            (BinaryFn::Min, BinaryFn::MaxUnsigned, -1),
            (BinaryFn::DivUnsigned, BinaryFn::Max, i32::MAX),
            (BinaryFn::Sub, BinaryFn::MinUnsigned, 1),
            (BinaryFn::Or, BinaryFn::And, 7),
            (BinaryFn::Rem, BinaryFn::Xor, -2),
        ];
        for (pair, combine, expected) in contractions {
            cases.expect(
                [&a, &b],
                |f, [a, b]| Ok([f.emit(contract(a, b, pair).combine(combine))?]),
                [&arr0(expected)],
            );
        }
        cases.expect(
            [&array![true, false], &a, &b],
            |f, [c, a, b]| Ok([f.emit(three(c, a, b, TernaryFn::Select))?]),
            [&array![-1, 3]],
        );
        cases.expect(
            [&a, &b],
            |f, [a, b]| Ok([f.emit(three(a, b, b, TernaryFn::Clamp))?]),
            [&b],
        );
    });
}

#[test]
fn casts() {
    check(|cases| {
        for (cast, byte, truth) in [
            (CastFn::As, -2, 1),
            (CastFn::RawSigned, -2, -1),
            (CastFn::RawUnsigned, 254, 1),
        ] {
            cases.expect(
                [&array![-2i8], &array![true]],
                |f, [byte, truth]| {
                    Ok([
                        f.emit(linalg::copy(byte).cast(cast).result(scalar::<f32>()))?,
                        f.emit(linalg::copy(truth).cast(cast).result(scalar::<i32>()))?,
                    ])
                },
                [&array![byte as f32], &array![truth]],
            );
        }
    });
}
