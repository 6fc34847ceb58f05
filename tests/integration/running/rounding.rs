//! Conversions and multiply-adds round once, in the direction that they name.

use super::{Paths, is_same};
use opsmith::ndarray::Array1;
use opsmith::prelude::*;

const MODES: [&str; 5] = [
    "to_nearest_even",
    "downward",
    "upward",
    "toward_zero",
    "to_nearest_away",
];

/// Points around the gap between two neighbours, of which `low` has the code `code`, and what each
/// mode makes of them. `high` may be the power of two that stands for `beyond`.
fn cases(code: u32, [low, high, beyond]: [f64; 3], nudge: f64) -> Vec<(f64, [f64; 5])> {
    let even = if code.is_multiple_of(2) { low } else { beyond };
    let positive = [
        (0.0, [low; 5]),
        (nudge, [low, low, beyond, low, low]),
        (0.5 - nudge, [low, low, beyond, low, low]),
        (0.5, [even, low, beyond, low, beyond]),
        (0.5 + nudge, [beyond, low, beyond, low, beyond]),
    ];
    let both_signs = |(part, [even, down, up, zero, away]): (f64, [f64; 5])| {
        let x = low + (high - low) * part;
        [
            (x, [even, down, up, zero, away]),
            (-x, [-even, -up, -down, -zero, -away]),
        ]
    };
    positive.into_iter().flat_map(both_signs).collect()
}

fn check_modes(from: &str, to: &str, infinity: u32, value: fn(u32) -> f64) {
    let nudge = if from == "f64" {
        0.5f64.powi(27)
    } else {
        0.5f64.powi(12)
    };
    let codes = (0..infinity)
        .step_by(infinity as usize / 499 + 1)
        .chain([1, infinity - 1]);
    let around = |code| {
        let (low, beyond) = (value(code), value(code + 1));
        let high = if beyond.is_finite() {
            beyond
        } else {
            2.0 * low - value(code - 1)
        };
        cases(code, [low, high, beyond], nudge)
    };
    let specials = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(|x| (x, [x; 5]));
    let cases: Vec<_> = codes.flat_map(around).chain(specials).collect();
    let source = match from {
        "f64" => "tensor.cast %x : !d to !d",
        _ => "arith.truncf %x : !d to !from",
    };
    let mut text = format!("!d = tensor<?xf64> !from = tensor<?x{from}> !to = tensor<?x{to}>");
    for mode in MODES {
        text += &format!(
            "func.func @{mode}(%x: !d) -> !d {{
              %source = {source}
              %rounded = arith.truncf %source {mode} : !from to !to
              %back = arith.extf %rounded : !to to !d
              return %back : !d
            }}"
        );
    }
    let x = Array1::from_iter(cases.iter().map(|case| case.0));
    for program in Paths::new(&text).0 {
        for (position, mode) in MODES.into_iter().enumerate() {
            let found: Array1<f64> = program.call(mode, &x).unwrap();
            for (&found, (x, expected)) in found.iter().zip(&cases) {
                let expected = expected[position];
                assert!(
                    is_same(found, expected),
                    "{x:e} {mode} to {to}: {found:e}, not {expected:e}"
                );
            }
        }
    }
}

#[test]
fn truncation_rounds_as_its_mode_says() {
    for from in ["f32", "f64"] {
        check_modes(from, "f16", 0x7c00, |code| {
            f16::from_bits(code as u16).into()
        });
        check_modes(from, "bf16", 0x7f80, |code| {
            bf16::from_bits(code as u16).into()
        });
    }
    check_modes("f64", "f32", 0x7f80_0000, |code| {
        f32::from_bits(code).into()
    });
    // `f8E5M2` is the upper byte of an `f16`.
    check_modes("f32", "f8E5M2", 0x7c, |code| {
        f16::from_bits((code << 8) as u16).into()
    });
}

#[test]
fn constants_and_scalars_round_once() {
    let paths = Paths::new(
        "func.func @constant() -> (bf16, bf16) {
          %x = arith.constant 1.007 : f32
          %down = arith.truncf %x toward_zero : f32 to bf16
          %nearest = arith.truncf %x : f32 to bf16
          return %down, %nearest : bf16, bf16
        }
        func.func @whole(%n: i64) -> bf16 {
          %x = arith.sitofp %n : i64 to bf16
          return %x : bf16
        }
        func.func @brain(%a: bf16, %b: bf16, %c: bf16) -> bf16 {
          %r = math.fma %a, %b, %c : bf16
          return %r : bf16
        }
        func.func @half(%a: f16, %b: f16, %c: f16) -> f16 {
          %r = math.fma %a, %b, %c : f16
          return %r : f16
        }",
    );
    let (brain, half) = (bf16::from_f64, f16::from_f64);
    paths.gives("constant", (), (bf16::ONE, brain(1.0078125)));
    paths.gives("whole", (257i64 << 54) + 1, brain(258.0 * 2f64.powi(54)));
    // Each product is halfway between two values, so the least addend decides.
    for (addend, sum) in [(1e-30, 290.0), (-1e-30, 288.0), (0.0, 288.0)] {
        paths.gives("brain", [17.0, 17.0, addend].map(brain), brain(sum));
    }
    for (addend, sum) in [
        (1e-7, 2210.0),
        (-1e-7, 2208.0),
        (f64::INFINITY, f64::INFINITY),
    ] {
        paths.gives("half", [47.0, 47.0, addend].map(half), half(sum));
    }
}
