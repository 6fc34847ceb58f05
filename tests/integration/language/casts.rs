//! `as`, between every pair of element types.

use super::cases::{Cases, check};
use super::number::{Exact, Number, for_types};
use opsmith::dialects::linalg;
use opsmith::ndarray::{Array1, arr0, array};
use opsmith::prelude::*;

/// Values at the edge of each type, and those that rounding twice gets wrong.
fn edges<T: Number>() -> Array1<T> {
    let mut values = Vec::new();
    for bits in [0, 1, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64] {
        let power = 1i128 << bits;
        let above_ties = [8, 11, 24].map(|precision| power + (power >> precision) + 1);
        for value in [power - 1, power, power + 1].into_iter().chain(above_ties) {
            values.extend([value, -value].map(Exact::Integer));
        }
    }
    let above_ties = [8, 11].map(|precision| 1.0 + 0.5f64.powi(precision) + 0.5f64.powi(40));
    let floats = [
        0.0,
        0.5,
        0.999,
        2.5,
        127.9,
        255.5,
        65519.9,
        65520.0,
        1e-7,
        1e-40,
        1e-300,
        3.4e38,
        1e300,
        f64::INFINITY,
        f64::NAN,
    ];
    for value in floats.into_iter().chain(above_ties) {
        values.extend([Exact::Float(value, 0.1), Exact::Float(-value, 0.0)]);
    }
    values.into_iter().map(T::from_exact).collect()
}

fn from<T: Number>(cases: &mut Cases) {
    #[op]
    fn position<T>(x: Tensor<T, N>, y: Out<i64, N>) {
        y[[i]] = x[[i]] as usize as i64;
    }
    let x = edges::<T>();
    macro_rules! to {
        ($($of:ty)*) => {
            cases.expect(
                [&x],
                |f, [x]| Ok([$(f.emit(linalg::copy(x).result(scalar::<$of>()))?,)* f.emit(position(x))?]),
                [$(&x.mapv(T::cast::<$of>),)* &x.mapv(T::cast::<i64>)],
            )
        };
    }
    cases.dynamic = false;
    to!(bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 Complex32 Complex64);
}

#[test]
fn from_integers() {
    check(|cases| {
        for_types!(from(cases): bool i8 i16 i32 i64 u8 u16 u32 u64);
    });
}

#[test]
fn from_floats() {
    check(|cases| {
        for_types!(from(cases): f16 bf16 f32 f64 Complex32 Complex64);
    });
}

#[test]
fn from_an_index() {
    #[op]
    fn position<T>(x: Tensor<i64, N>, y: Out<T, N>) {
        y[[i]] = x[[i]] as usize as T;
    }
    fn to<T: Number>(cases: &mut Cases) {
        let x = edges::<i64>();
        cases.expect(
            [&x],
            |f, [x]| Ok([f.emit(position(x).result(scalar::<T>()))?]),
            [&x.mapv(i64::cast::<T>)],
        );
    }
    check(|cases| {
        cases.dynamic = false;
        for_types!(to(cases): bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64 Complex32 Complex64);
    });
}

#[test]
fn constants_convert_as_other_values_do() {
    macro_rules! same_as_rust {
        ($cases:ident: $($value:expr),*) => {$({
            #[op]
            fn constant(y: Out<f64>) {
                y[[]] = $value as f64;
            }
            $cases.expect([], |f, []| Ok([f.emit(constant())?]), [&arr0($value as f64)]);
        })*};
    }
    check(|cases| {
        cases.dynamic = false;
        same_as_rust!(cases: 16_777_217_i32 as f32, 0.1f32, 300_i32 as u8, -1_i8 as u32);
        same_as_rust!(cases: 1e9_f32 as i16, -2.5_f64 as u8);
        same_as_rust!(cases: u64::MAX, i8::MIN, f32::MAX, f32::EPSILON, f32::MIN_POSITIVE);
    });
}

#[test]
fn bitcast_keeps_the_bits() {
    #[op]
    fn bits<T: Real, U: Real>(x: Tensor<T, N>, y: Out<U, N>) {
        y[[i]] = bitcast::<U>(x[[i]]);
    }
    check(|cases| {
        cases.expect(
            [&array![-1f32]],
            |f, [x]| Ok([f.emit(bits(x).result(scalar::<u32>()))?]),
            [&array![(-1f32).to_bits()]],
        );
        cases.expect(
            [&array![f16::ONE]],
            |f, [x]| Ok([f.emit(bits(x).result(scalar::<bf16>()))?]),
            [&array![bf16::from_bits(f16::ONE.to_bits())]],
        );
    });
}
