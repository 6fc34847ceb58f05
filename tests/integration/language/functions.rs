//! Every scalar function, against Rust's own.

use super::cases::{Cases, check};
use super::number::{Exact, Number, for_types};
use opsmith::ndarray::{Array1, Zip, array};
use opsmith::prelude::*;

/// Every pair of `values`.
fn pairs<T: Copy>(values: &[T]) -> [Array1<T>; 2] {
    let count = values.len();
    [count, 1].map(|period| Array1::from_shape_fn(count * count, |i| values[i / period % count]))
}

/// Checks each formula of `x` and `y` against the same text as Rust on `$rust`, or what follows `=>`.
macro_rules! formulas {
    ($cases:ident, $inputs:expr, $of:ty: $bound:ident as $rust:ty,
     |$x:ident, $y:ident| $($formula:expr $(=> $oracle:expr)?),* $(,)?) => {$({
        #[op]
        fn formula<T: $bound>(a: Tensor<T, N>, b: Tensor<T, N>, c: Out<T, N>) {
            c[[i]] = {
                let $x = a[[i]];
                let $y = b[[i]];
                ($formula) as T
            };
        }
        #[allow(unused_variables)]
        let oracle = |$x: $rust, $y: $rust| formulas!(@first $($oracle,)? $formula).cast::<$of>();
        let [a, b]: &[Array1<$of>; 2] = &$inputs;
        let expected = Zip::from(a).and(b).map_collect(|a, b| oracle(a.cast(), b.cast()));
        $cases.label = stringify!($formula).into();
        $cases.dynamic = false;
        $cases.expect([a, b], |f, [a, b]| Ok([f.emit(formula(a, b))?]), [&expected]);
    })*};
    (@first $first:expr $(, $other:expr)?) => { $first };
}

fn floats<T: Number>() -> [Array1<T>; 2] {
    pairs(
        &[
            0.0,
            -0.0,
            0.25,
            -0.75,
            1.0,
            1.5,
            2.5,
            -2.5,
            7.0,
            f64::INFINITY,
            f64::NEG_INFINITY,
            f64::NAN,
            0.1,
        ]
        .map(T::of),
    )
}

/// The greater, where NaN beats every number and zero beats its negative.
fn maximum(x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() {
        return f64::NAN;
    }
    std::cmp::max_by(x, y, f64::total_cmp)
}

fn exact<T: Number>(cases: &mut Cases) {
    formulas!(cases, floats(), T: Float as f64, |x, y|
        x + y, x - y, x * y, x / y, x % y, -x, x.abs(), x.signum(), x.recip(), x.sqrt(),
        x.floor(), x.ceil(), x.round(), x.round_ties_even(), x.trunc(), x.rem_euclid(y),
        x.abs().copysign(y), x.square() => x * x,
        x == y, x != y, x < y, x <= y, x > y, x >= y,
        x.is_nan(), x.is_infinite(), x.is_finite(), x.is_normal(),
        x.max(y) => maximum(x, y), x.min(y) => -maximum(-x, -y),
        x.abs().max_num(y.abs()) => x.abs().max(y.abs()), x.abs().min_num(y.abs()) => x.abs().min(y.abs()),
        x.clamp(-1.0, 2.0), (x < y).select(x, y) => if x < y { x } else { y },
    );
}

/// Its Taylor series, which is good to 1e-13 up to 2.5.
fn erf(x: f64) -> f64 {
    if x.abs() > 6.0 {
        return x.signum();
    }
    let powers = (1..60).scan(x, |term, n| {
        Some(std::mem::replace(term, *term * -x * x / f64::from(n)))
    });
    let terms = powers
        .zip(0..)
        .map(|(power, n)| power / f64::from(2 * n + 1));
    terms.sum::<f64>() * std::f64::consts::FRAC_2_SQRT_PI
}

fn rounded<T: Number>(cases: &mut Cases) {
    cases.tolerance = match size_of::<T>() {
        2 => 1.6e-2,
        4 => 1e-5,
        _ => 1e-11,
    };
    formulas!(cases, floats(), T: Float as f64, |x, y|
        x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.ln_1p(), x.log2(), x.log10(), x.cbrt(),
        x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y),
        x.sinh(), x.cosh(), x.tanh(), x.asinh(), x.acosh(), x.atanh(),
        x.powf(y), x.powi(-3), x.powi(y.clamp(-3.0, 3.0) as i32), x.mul_add(y, y),
        x.rsqrt() => x.sqrt().recip(), x.erf() => erf(x), x.erfc() => 1.0 - erf(x),
    );
}

#[test]
fn exact_float_functions() {
    check(|cases| {
        for_types!(exact(cases): f16 bf16 f32 f64);
    });
}

#[test]
fn rounded_float_functions() {
    check(|cases| {
        for_types!(rounded(cases): f16 bf16 f32 f64);
    });
}

#[test]
fn an_exponent_may_have_any_integer_type() {
    #[op]
    fn power<I: Integer>(x: Tensor<f32, N>, n: Tensor<I, N>, y: Out<f32, N>) {
        y[[i]] = x[[i]].powi(n[[i]]);
    }
    fn exponent<I: Number>(cases: &mut Cases) {
        let n = array![3.0, 1e30, 0.0].mapv(I::of);
        cases.expect(
            [&array![2f32, -1., 0.], &n],
            |f, [x, n]| Ok([f.emit(power(x, n))?]),
            [&array![8f32, -1., 1.]],
        );
    }
    check(|cases| {
        cases.dynamic = false;
        for_types!(exponent(cases): i8 i16 i32 i64 u8 u32 u64);
    });
}

fn integers<T: Number>(values: &[i128]) -> [Array1<T>; 2] {
    let least = 1 << (8 * size_of::<T>() - 1);
    let values = values.iter().copied().chain([least, least - 1]);
    pairs(
        &values
            .map(|value| T::from_exact(Exact::Integer(value)))
            .collect::<Vec<_>>(),
    )
}

#[test]
fn integer_functions_wrap() {
    macro_rules! either_sign {
        ($cases:ident: $($of:ty)*) => {$(
            formulas!($cases, integers(&[0, 1, -1, 7, -7, 65]), $of: Integer as $of, |x, y|
                x + y => x.wrapping_add(y), x - y => x.wrapping_sub(y), x * y => x.wrapping_mul(y),
                x << y => x.wrapping_shl(y as u32), x >> y => x.wrapping_shr(y as u32),
                !x & y ^ (x | 5), x < y, x <= y, x > y, x >= y, x == y, x.max(y), x.min(y), x.clamp(1, 9),
                x.count_ones(), x.leading_zeros(), x.trailing_zeros(),
            );
            formulas!($cases, integers(&[1, 2, -2, 7, -7]), $of: Integer as $of, |x, y|
                x / y, x % y, x.rem_euclid(y),
                x.div_floor(y) => floor(x.into(), y.into()) as $of,
                x.div_ceil(y) => -floor(-i128::from(x), y.into()) as $of,
            );
        )*};
    }
    fn floor(x: i128, y: i128) -> i128 {
        (x * y.signum()).div_euclid(y.abs())
    }
    fn signed<T: Number>(cases: &mut Cases) {
        formulas!(cases, integers(&[0, 1, -1, 7, -6]), T: Int as i64, |x, y|
            -x => x.wrapping_neg(), x.abs() => x.wrapping_abs(), x.signum(), x.pow(y & 7) => x.wrapping_pow(y as u32 & 7),
        );
    }
    check(|cases| {
        either_sign!(cases: i8 i64 u16 u64);
        for_types!(signed(cases): i8 i64);
    });
}

#[test]
fn integer_division_fails_cleanly() {
    #[op]
    fn binary<T: Integer>(a: Tensor<T, N>, b: Tensor<T, N>, c: Out<T, N>, function: BinaryFn) {
        c[[i]] = function(a[[i]], b[[i]]);
    }
    #[op]
    fn power(a: Tensor<i32, N>, c: Out<i32, N>) {
        c[[i]] = a[[i]].pow(a[[i]]);
    }
    check(|cases| {
        for function in [BinaryFn::Div, BinaryFn::Rem] {
            cases.fails(
                [&array![1u8, 0]],
                |f, [a]| Ok([f.emit(binary(a, a, function))?]),
                "division by zero",
            );
            cases.fails(
                [&array![i32::MIN], &array![-1]],
                |f, [a, b]| Ok([f.emit(binary(a, b, function))?]),
                "overflows",
            );
        }
        cases.fails(
            [&array![-1]],
            |f, [a]| Ok([f.emit(power(a))?]),
            "negative power",
        );
    });
}

#[test]
fn complex_functions() {
    fn all<T: Number>(cases: &mut Cases) {
        let values = [
            (1.0, 2.0),
            (-0.5, 0.25),
            (0.75, -1.5),
            (2.0, 0.0),
            (-3.0, -1.0),
        ];
        let inputs = pairs(&values.map(|(re, im)| T::from_exact(Exact::Float(re, im))));
        cases.tolerance = if size_of::<T>() == 8 { 1e-5 } else { 1e-12 };
        formulas!(cases, inputs, T: Complex as Complex64, |x, y|
            x + y, x - y, x * y, x / y, -x, x == y, x != y, x * 2.0, x.re, x.im, x.norm(), x.arg(), x.conj(),
            x.sqrt(), x.exp(), x.ln(), x.sin(), x.cos(), x.tan(), x.tanh(),
            x.recip() => x.inv(), x.rsqrt() => x.sqrt().inv(), x.powf(y) => x.powc(y),
            x.exp_m1() => x.exp() - 1.0, x.ln_1p() => (x + 1.0).ln(),
            complex(x.im, y.re) => Complex64::new(x.im, y.re),
        );
    }
    check(|cases| {
        for_types!(all(cases): Complex32 Complex64);
    });
}

#[test]
fn boolean_functions() {
    #[op]
    fn logic(
        a: Tensor<bool, N>,
        b: Tensor<bool, N>,
        and: Out<bool, N>,
        or: Out<bool, N>,
        same: Out<bool, N>,
    ) {
        and[[i]] = a[[i]] & !b[[i]];
        or[[i]] = a[[i]] | b[[i]];
        same[[i]] = (a[[i]] ^ true) != b[[i]];
    }
    check(|cases| {
        let [a, b] = pairs(&[false, true]);
        cases.expect(
            [&a, &b],
            |f, [a, b]| f.emit(logic(a, b)),
            [&(&a & !&b), &(&a | &b), &!(&a ^ &b)],
        );
    });
}
