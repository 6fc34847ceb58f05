//! The default path against oracles that share no code with it: ndarray and libm.

use super::{is_same, vector_targets};
use opsmith::Native;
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

/// A float type, as `f64` sees it.
struct Format<T> {
    round: fn(f64) -> T,
    fraction_bits: i32,
    least_normal: f64,
}

impl<T> Format<T> {
    /// In units in the last place.
    fn error(&self, found: f64, exact: f64) -> f64 {
        let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
        (found - exact).abs() / binade.max(self.least_normal) * (1u64 << self.fraction_bits) as f64
    }
}

const SINGLE: Format<f32> = Format {
    round: |x| x as f32,
    fraction_bits: 23,
    least_normal: f32::MIN_POSITIVE as f64,
};
const DOUBLE: Format<f64> = Format {
    round: |x| x,
    fraction_bits: 52,
    least_normal: f64::MIN_POSITIVE,
};
const HALF: Format<f16> = Format {
    round: f16::from_f64,
    fraction_bits: 10,
    least_normal: f16::MIN_POSITIVE.to_f64_const(),
};
const BRAIN: Format<bf16> = Format {
    round: bf16::from_f64,
    fraction_bits: 7,
    least_normal: f32::MIN_POSITIVE as f64,
};

const FUNCTIONS: [&str; 21] = [
    "exp", "exp2", "expm1", "tanh", "log", "log2", "log10", "log1p", "erf", "sin", "cos", "tan",
    "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh", "cbrt",
];

/// A function of each name, whose body makes `%z` of the elements `%x` and `%y`.
fn pointwise<T: Native>(bodies: &[(&str, String)], target: &Target) -> Program {
    let mut text = format!("!e = {}\n!t = tensor<?x!e>\n", T::ELEMENT.mlir_name());
    for (name, body) in bodies {
        text += &format!(
            r#"func.func @"{name}"(%a: !t, %b: !t) -> !t {{
              %r = linalg.map ins(%a, %b : !t, !t) outs(%a : !t) (%x: !e, %y: !e, %old: !e) {{
                {body}
                linalg.yield %z : !e
              }}
              return %r : !t
            }}"#
        );
    }
    Program::compile(&Module::parse(&Context::new(), &text).unwrap(), target).unwrap()
}

/// Holds each function to `allowed` units in the last place of what libm gives in `f64`, on each
/// batch of arguments and on its negation.
fn check_functions<T: Native + Into<f64>>(
    format: Format<T>,
    allowed: f64,
    batches: impl Iterator<Item = Vec<f64>>,
) {
    let names = FUNCTIONS.map(|name| format!("math.{name}"));
    let bodies: Vec<_> = names
        .iter()
        .map(|name| (name.as_str(), format!("%z = {name} %x : !e")))
        .collect();
    let plain = Target::host().plain_loops();
    let libm = pointwise::<f64>(&bodies, &plain);
    let mut programs = Vec::from(vector_targets().map(|target| pointwise::<T>(&bodies, &target)));
    programs.push(pointwise::<T>(&bodies, &plain));
    let mut worst = [[0.0; 4]; FUNCTIONS.len()];
    for batch in batches {
        let x: Array1<T> = batch
            .iter()
            .flat_map(|&x| [x, -x])
            .map(format.round)
            .collect();
        let wide = x.mapv(Into::<f64>::into);
        for (name, worst) in names.iter().zip(&mut worst) {
            let exact: Array1<f64> = libm.call(name, (&wide, &wide)).unwrap();
            let is_bounded = [".tanh", ".erf", ".sin", ".cos"]
                .iter()
                .any(|end| name.ends_with(end));
            for (program, worst) in programs.iter().zip(worst) {
                let found: Array1<T> = program.call(name, (&x, &x)).unwrap();
                let [wide, exact] = [&wide, &exact].map(|values| values.as_slice().unwrap());
                for (position, &found) in found.as_slice().unwrap().iter().enumerate() {
                    let (x, exact, found): (_, _, f64) =
                        (wide[position], exact[position], found.into());
                    let rounded: f64 = (format.round)(exact).into();
                    let is_right =
                        if x == 0.0 || exact == 0.0 || !x.is_finite() || !rounded.is_finite() {
                            is_same(found, rounded)
                        } else {
                            let error = format.error(found, exact);
                            *worst = error.max(*worst);
                            error <= allowed
                                && found.signum() == exact.signum()
                                && !(is_bounded && found.abs() > 1.0)
                        };
                    assert!(is_right, "{name}({x:e}) is {found:e}, not {exact:e}");
                }
            }
        }
    }
    for (name, worst) in names.iter().zip(worst) {
        println!("{name} on {}: {worst:.2?}", T::ELEMENT.mlir_name());
    }
}

/// Where results overflow or vanish, where methods change, and an even spread over all that matter.
fn notable() -> Vec<f64> {
    let edges = [
        0.0,
        1.0,
        f64::INFINITY,
        f64::NAN,
        f64::MAX,
        f64::MIN_POSITIVE,
        5e-324,
        f32::MAX.into(),
        f32::MIN_POSITIVE.into(),
        1e-45,
        88.722_83,
        88.722_84,
        87.336_54,
        103.972_08,
        103.972_09,
        128.0,
        149.0,
        150.0,
        709.782_712_893_384,
        709.782_712_893_384_1,
        745.133_219_101_941_1,
        745.133_219_101_941_2,
        1024.0,
        1074.0,
        1075.0,
        2_097_152.0,
        2_097_152.25,
    ];
    let spread = |end: f64| (0..10_007).map(move |step| f64::from(step) * end / 10_007.0);
    let quarter_turns =
        (0..2_000).map(|turns| f64::from(turns * turns) * std::f64::consts::FRAC_PI_2);
    edges
        .into_iter()
        .chain([1.0, 5.0, 110.0, 1100.0].into_iter().flat_map(spread))
        .chain(quarter_turns)
        .collect()
}

fn singles(bits: impl Iterator<Item = u32>) -> Vec<f64> {
    bits.map(|bits| f32::from_bits(bits).into()).collect()
}

#[test]
fn single_functions_are_within_four_units() {
    let sweep = singles((0..1 << 31).step_by(40_009));
    check_functions(SINGLE, 4.0, [notable(), sweep].into_iter());
}

#[test]
#[ignore = "it tries every `f32`; run it with `--release`"]
fn single_functions_are_within_four_units_everywhere() {
    let batches = (0..1 << 11).map(|high| singles(high << 20..(high + 1) << 20));
    check_functions(SINGLE, 4.0, batches);
}

#[test]
fn double_functions_are_within_four_units() {
    let sweep = (0..1 << 63)
        .step_by(400_000_000_000_037)
        .map(f64::from_bits);
    // The last unit is left for libm's own error.
    check_functions(DOUBLE, 3.0, [notable(), sweep.collect()].into_iter());
}

#[test]
fn half_functions_are_rounded_from_single_ones() {
    let all = |from_bits: fn(u16) -> f64| std::iter::once((0..1 << 15).map(from_bits).collect());
    check_functions(HALF, 0.501, all(|bits| f16::from_bits(bits).into()));
    check_functions(BRAIN, 0.501, all(|bits| bf16::from_bits(bits).into()));
}

/// Holds the functions of two numbers to Rust's, on each pair of notable numbers and on random ones.
fn check_pairs<T: Native + Into<f64>>(format: Format<T>, allowed: f64) {
    let mut sizes = notable()[..10].to_vec();
    sizes.extend([
        0.1,
        0.5,
        0.7,
        2.0,
        2.1,
        2.5,
        3.0,
        1.000_000_1,
        8_388_607.0,
        8_388_607.5,
    ]);
    sizes.extend([16_777_215.0, 16_777_216.0, 4e31]);
    let signed = Vec::from_iter(sizes.into_iter().flat_map(|x| [x, -x]));
    let mut pairs = Vec::from_iter(
        signed
            .iter()
            .flat_map(|&x| signed.iter().map(move |&y| (x, y))),
    );
    let mut random = fastrand::Rng::with_seed(1);
    for reach in [1.0, 6.0, 24.0, 130.0] {
        for _ in 0..10_000 {
            let [x, y] = [(); 2].map(|()| ((random.f64() * 2.0 - 1.0) * reach).exp2());
            let y = (format.round)(if random.bool() { y } else { -y }).into();
            // A quotient near a whole number may be rounded to it.
            pairs.extend([(x, y), (-x, y.round()), (x.round() * y, y)]);
        }
    }
    let x = Array1::from_iter(pairs.iter().map(|pair| (format.round)(pair.0)));
    let y = Array1::from_iter(pairs.iter().map(|pair| (format.round)(pair.1)));
    let names = ["arith.remf", "math.atan2", "math.powf"];
    let oracles: [fn(f64, f64) -> f64; 3] = [|x, y| x % y, f64::atan2, f64::powf];
    let bodies = names.map(|name| (name, format!("%z = {name} %x, %y : !e")));
    for target in vector_targets() {
        let program = pointwise::<T>(&bodies, &target);
        for (name, oracle) in names.into_iter().zip(oracles) {
            let found: Array1<T> = program.call(name, (&x, &y)).unwrap();
            for ((&x, &y), &found) in x.iter().zip(&y).zip(&found) {
                let [x, y, found]: [f64; 3] = [x, y, found].map(Into::into);
                let exact = oracle(x, y);
                let rounded: f64 = (format.round)(exact).into();
                let is_near = name != "arith.remf"
                    && exact != 0.0
                    && found.signum() == exact.signum()
                    && format.error(found, exact) <= allowed;
                assert!(
                    is_same(found, rounded) || is_near,
                    "{name}({x:e}, {y:e}) is {found:e}, not {exact:e}"
                );
            }
        }
    }
}

#[test]
fn remainders_are_exact_and_angles_and_powers_within_four_units() {
    check_pairs(SINGLE, 4.0);
    check_pairs(DOUBLE, 3.0);
    check_pairs(HALF, 0.501);
}

fn check_exact_ops<T: Native + Into<f64>>(format: Format<T>, nan: &str) {
    let mut bodies = vec!["%c = arith.constant 2.0 : !e %z = math.powf %x, %c : !e".to_owned()];
    for op in ["arith.minimumf", "arith.maximumf"] {
        bodies.push(format!("%z = {op} %x, %y : !e"));
        for (constant, operands) in [
            ("0.0", "%x, %c"),
            ("-0.0", "%c, %x"),
            ("1.5", "%x, %c"),
            (nan, "%x, %c"),
        ] {
            bodies.push(format!(
                "%c = arith.constant {constant} : !e %z = {op} {operands} : !e"
            ));
        }
    }
    for exponent in [0, 1, 2, 3, 13, -1, -6] {
        bodies.push(format!(
            "%n = arith.constant {exponent} : i32 %z = math.fpowi %x, %n : !e, i32"
        ));
    }
    let named: Vec<_> = bodies
        .iter()
        .map(|body| (body.as_str(), body.clone()))
        .collect();
    let sizes = [
        0.0,
        format.least_normal / 4.0,
        0.3,
        1.5,
        1.7,
        1e30,
        f64::INFINITY,
        f64::NAN,
    ];
    let values = sizes.into_iter().flat_map(|x| [x, -x]).map(format.round);
    let pairs = values
        .clone()
        .flat_map(|x| values.clone().map(move |y| (x, y)));
    let (x, y): (Vec<_>, Vec<_>) = pairs.unzip();
    let (x, y) = (Array1::from(x), Array1::from(y));
    let plain = pointwise::<T>(&named, &Target::host().plain_loops());
    for target in vector_targets() {
        let program = pointwise::<T>(&named, &target);
        for body in &bodies {
            let [found, expected] = [&program, &plain]
                .map(|program| program.call::<Array1<T>>(body, (&x, &y)).unwrap());
            for position in 0..x.len() {
                let [x, y, found, expected]: [f64; 4] =
                    [&x, &y, &found, &expected].map(|values| values[position].into());
                assert!(
                    is_same(found, expected),
                    "{body} of {x:e} and {y:e} is {found:e}, not {expected:e}"
                );
            }
        }
    }
}

#[test]
fn extremes_and_constant_powers_are_those_of_plain_loops() {
    check_exact_ops(SINGLE, "0x7FC00000");
    check_exact_ops(DOUBLE, "0x7FF8000000000000");
    check_exact_ops(BRAIN, "0x7FC0");
}
