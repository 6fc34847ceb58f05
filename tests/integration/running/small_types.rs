//! Floats of 8 bits or fewer against MLIR's own parser and folder, and integers of odd widths.

use super::{Paths, is_same};
use crate::support::stock;
use opsmith::ErrorKind;
use opsmith::ndarray::{Array1, array};
use opsmith::prelude::*;

const FORMATS: [(&str, u32); 11] = [
    ("f8E4M3FN", 8),
    ("f8E5M2", 8),
    ("f8E4M3FNUZ", 8),
    ("f8E5M2FNUZ", 8),
    ("f8E4M3B11FNUZ", 8),
    ("f8E4M3", 8),
    ("f8E3M4", 8),
    ("f8E8M0FNU", 8),
    ("f6E2M3FN", 6),
    ("f6E3M2FN", 6),
    ("f4E2M1FN", 4),
];

/// A function `main` that returns `numbers` as a constant of `format`.
fn constant(format: &str, numbers: impl Iterator<Item = String>) -> String {
    let numbers: Vec<_> = numbers.collect();
    format!(
        "!t = tensor<{}x{format}>
        func.func @main() -> !t {{
          %k = arith.constant dense<[{}]> : !t
          return %k : !t
        }}",
        numbers.len(),
        numbers.join(", ")
    )
}

/// The value of each code, as stock MLIR prints it. Its few digits are enough to tell them apart.
fn printed_values(format: &str, bits: u32) -> Vec<f64> {
    let text = constant(format, (0..1 << bits).map(|code| format!("{code:#x}")));
    let printed = stock(
        "mlir-opt",
        &["--mlir-print-elementsattrs-with-hex-if-larger=-1"],
        &text,
    );
    let (_, list) = printed.split_once("dense<[").unwrap();
    let (list, _) = list.split_once(']').unwrap();
    list.split(", ")
        .map(|number| number.parse().unwrap_or(f64::NAN))
        .collect()
}

#[test]
fn conversions_match_mlir() {
    for (format, bits) in FORMATS {
        let paths = Paths::new(&format!(
            "!small = tensor<?x{format}>
            func.func @extend(%x: !small) -> tensor<?xf64> {{
              %y = arith.extf %x : !small to tensor<?xf64>
              return %y : tensor<?xf64>
            }}
            func.func @round(%x: tensor<?xf32>) -> !small {{
              %y = arith.truncf %x : tensor<?xf32> to !small
              return %y : !small
            }}"
        ));
        let codes = Array1::from_iter((0..1 << bits).map(|code: u32| code as u8));
        let values: Array1<f64> = paths.0[0].call("extend", &codes).unwrap();
        let vectors: Array1<f64> = paths.0[1].call("extend", &codes).unwrap();
        for (code, printed) in printed_values(format, bits).into_iter().enumerate() {
            let value = values[code];
            let is_right = match printed.is_nan() {
                true => !value.is_finite(),
                false => is_same(value, printed) || (value / printed - 1.0).abs() < 1e-5,
            };
            assert!(
                is_right && is_same(value, vectors[code]),
                "{code} of {format} is {value}"
            );
        }
        // Each value, each tie and its neighbours, and what lies beyond both ends.
        let mut finite: Vec<_> = values
            .iter()
            .map(|&x| x as f32)
            .filter(|x| x.is_finite())
            .collect();
        finite.sort_by(f32::total_cmp);
        let ties = finite.windows(2).map(|pair| pair[0] / 2.0 + pair[1] / 2.0);
        let greatest = finite[finite.len() - 1];
        let x: Array1<f32> = (ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up()]))
            .chain([1.03, 1.04, 1.07, 1.13, 1.9].map(|factor| greatest * factor))
            .chain(finite.iter().copied())
            // MLIR rounds the least scales up, where PyTorch takes the nearest.
            .filter(|&x| format != "f8E8M0FNU" || (f32::MIN_POSITIVE..=greatest).contains(&x))
            .collect();
        let parsed = constant(format, x.iter().map(|&x| format!("{:.17e}", f64::from(x))));
        let expected: Array1<u8> = Paths::new(&parsed).0[0].call("main", ()).unwrap();
        paths.gives("round", &x, expected);
    }
}

#[test]
fn ops_compute_and_round_once() {
    let paths = Paths::new(
        r#"!e = f8E4M3FN
        func.func @scalars(%x: f32) -> (f32, i1, i8) {
          %small = arith.truncf %x : f32 to !e
          %three = arith.constant 3.0 : !e
          %product = arith.mulf %small, %three : !e
          %is_less = arith.cmpf olt, %product, %three : !e
          %least = arith.select %is_less, %product, %three : !e
          %wide = arith.extf %least : !e to f32
          %bits = arith.bitcast %product : !e to i8
          return %wide, %is_less, %bits : f32, i1, i8
        }
        func.func @saturated() -> f32 {
          %infinity = arith.constant 0xFF800000 : f32
          %small = arith.truncf %infinity : f32 to f4E2M1FN
          %wide = arith.extf %small : f4E2M1FN to f32
          return %wide : f32
        }
        func.func @dot() -> tensor<f32> {
          %a = arith.constant dense_resource<weights> : tensor<4x!e>
          %b = arith.constant dense<2.0> : tensor<4x!e>
          %zero = arith.constant dense<0.0> : tensor<f32>
          %y = linalg.dot ins(%a, %b : tensor<4x!e>, tensor<4x!e>) outs(%zero : tensor<f32>) -> tensor<f32>
          return %y : tensor<f32>
        }
        {-# dialect_resources: { builtin: { weights: "0x01000000387EC001" } } #-}"#,
    );
    // -1.1 rounds to -1.125, and three times that is a tie between -3.25 and -3.5.
    paths.gives("scalars", -1.1f32, (-3.5f32, true, 0xC6u8 as i8));
    paths.gives("scalars", 1000f32, (3f32, false, 0x7Fi8));
    paths.gives("saturated", (), -6f32);
    let dot = 2.0 * (1.0 + 448.0 - 2.0 + 0.5f32.powi(9));
    paths.gives("dot", (), opsmith::ndarray::arr0(dot));
}

#[test]
fn odd_integers_are_refused_unless_trusted() {
    let context = Context::new();
    let text = "
        func.func @main(%x: tensor<4xi8>, %y: tensor<4xi8>) -> tensor<2xi8> {
          %a = arith.trunci %x : tensor<4xi8> to tensor<4xi4>
          %b = arith.trunci %y : tensor<4xi8> to tensor<4xi4>
          %quotient = arith.divsi %a, %b : tensor<4xi4>
          %empty = tensor.empty() : tensor<8xi4>
          %spread = tensor.insert_slice %quotient into %empty[0][4][2] : tensor<4xi4> into tensor<8xi4>
          %some = tensor.extract_slice %spread[2][2][4] : tensor<8xi4> to tensor<2xi4>
          %wide = arith.extsi %some : tensor<2xi4> to tensor<2xi8>
          return %wide : tensor<2xi8>
        }";
    let module = Module::parse(&context, text).unwrap();
    let error = Program::compile(&module, &Target::host()).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Refused, "{error}");
    #[allow(unsafe_code, reason = "only the trusted entry takes these types")]
    // SAFETY: The function calls nothing, and stays inside its tensors.
    let program = unsafe { Program::compile_trusted(&module, &Target::host(), &[]) }.unwrap();
    let call = |y: Array1<i8>| program.call::<Array1<i8>>("main", (&array![1i8, 9, 1, 22], &y));
    assert_eq!(call(array![1, 2, 1, 13]).unwrap(), array![-3, -2]);
    let error = call(array![1, 16, 1, 1]).unwrap_err();
    assert!(error.message().contains("division by zero"), "{error}");
}
