//! Values that a rule or a lowering could get wrong unnoticed. Each is checked with and without passes.

use super::{context, parsed};
use crate::support::both_paths;
use opsmith::Argument;
use opsmith::dialects::ttir;
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;

const PIPELINES: [&str; 4] = [
    "cse",
    "canonicalize,ttir-erase-inverse-ops",
    "ttir-predicate-type-alignment,ttir-to-ttir-decomposition",
    "ttir-to-ttir-decomposition{config=cpu-fallback}",
];

/// What the function `body` gives, as `f64`. Its last value is `r`, and has the shape `shape`.
fn outcomes(body: &str, shape: &str, inputs: &[&[f64]]) -> Vec<Result<Vec<f64>>> {
    let context = context();
    let module = parsed(
        &context,
        &format!("{body}; wide = typecast(r) : {shape}xf64"),
    );
    let mut programs = Vec::from(both_paths(&module));
    for passes in PIPELINES {
        let mut changed = module.clone();
        let pipeline = Pipeline::parse(passes, &ttir::passes()).unwrap();
        pipeline.run(&mut changed).unwrap();
        programs.push(Program::compile(&changed, &Target::host().plain_loops()).unwrap());
    }
    let vector =
        |numbers: &&[f64]| ArrayD::from_shape_vec(vec![numbers.len()], numbers.to_vec()).unwrap();
    let inputs = Vec::from_iter(inputs.iter().map(vector));
    let run = |program: &Program| {
        let result: ArrayD<f64> =
            program.call("f", Vec::from_iter(inputs.iter().map(Argument::from)))?;
        Ok(result.into_iter().collect())
    };
    programs.iter().map(run).collect()
}

#[track_caller]
fn gives(body: &str, shape: &str, inputs: &[&[f64]], expected: &[f64]) {
    for found in outcomes(body, shape, inputs) {
        assert_eq!(
            format!("{:?}", found.unwrap()),
            format!("{expected:?}"),
            "{body}"
        );
    }
}

#[test]
fn predicates_read_their_operands_as_they_are() {
    gives(
        "x: 1xf64; y: 1xf64; r = gt(x, y) : 1xsi32",
        "1",
        &[&[0.5], &[0.25]],
        &[1.0],
    );
    gives(
        "x: 2xf64; r = ne(x, x) : 2xi1",
        "2",
        &[&[f64::NAN, 1.0]],
        &[1.0, 0.0],
    );
    gives(
        "x: 2xf64; r = logical_and(x, x)",
        "2",
        &[&[3.0, 0.0]],
        &[1.0, 0.0],
    );
    gives(
        "x: 2xf64; r = reduce_and(x) {keep_dim = true} : 1xf64",
        "1",
        &[&[2.0, 3.0]],
        &[1.0],
    );
    gives(
        "x: 2xf64; r = reduce_or(x) {keep_dim = true} : 1xf64",
        "1",
        &[&[1.0, -1.0]],
        &[1.0],
    );
    let many = "x: 256xf64; a = typecast(x) : 256xui8; r = reduce_or(a) {keep_dim = true} : 1xui8";
    gives(many, "1", &[&[1.0; 256]], &[1.0]);
}

#[test]
fn constants_and_bounds_keep_their_numbers() {
    gives("r = 0.1 : 1xf64", "1", &[], &[0.1]);
    gives(
        "r = full() {fill_value = 0xFF800000 : f32} : 1xsi32",
        "1",
        &[],
        &[i32::MIN.into()],
    );
    let unbounded =
        "x: 1xf64; a = typecast(x) : 1xui64; r = clamp_scalar(a) {min = 2, max = 0x7F800000 : f32}";
    gives(unbounded, "1", &[&[1e19]], &[1e19]);
    let clamp = "x: 2xf64; y: 2xf64; z = zeros() : 2x2xf64; r = clamp_tensor(z, x, y)";
    gives(
        clamp,
        "2x2",
        &[&[1.0, 2.0], &[9.0, 9.0]],
        &[1.0, 2.0, 1.0, 2.0],
    );
    let rounded =
        "x: 1xf64; a = typecast(x) : 1xf32; b = typecast(a) : 1xbf16; r = typecast(b) : 1xf32";
    gives(rounded, "1", &[&[257.0]], &[256.0]);
}

/// The oracle is `i128`, and each result is read back as a `ui64`.
#[test]
fn a_ui64_and_a_signed_integer_are_the_numbers_that_they_are() {
    let [unsigned, signed]: [[i128; 6]; 2] = [
        [1 << 63, 1 << 63, 3 << 62, 7, 6, 5],
        [-1 << 63, 5, -7, -2, -3, 5],
    ];
    let inputs = [unsigned, signed].map(|all| all.map(|number| number as f64));
    type Oracle = fn(i128, i128) -> i128;
    let cases: [(&str, Oracle); 12] = [
        ("eq(a, b)", |a, b| (a == b).into()),
        ("gt(a, b)", |a, b| (a > b).into()),
        ("le(b, a)", |a, b| (b <= a).into()),
        ("maximum(a, b)", i128::max),
        ("minimum(a, b)", i128::min),
        ("maximum(a, u)", |a, b| a.max(b.max(0))),
        ("clamp_tensor(b, u, a)", |a, b| b.max(0).min(a)),
        ("div(a, b)", |a, b| a / b),
        ("div(b, a)", |a, b| b / a),
        ("remainder(a, b)", |a, b| (a % b + b) % b),
        ("remainder(b, a)", |a, b| (b % a + a) % a),
        ("add(a, b)", |a, b| a + b),
    ];
    let start = "x: 6xf64; y: 6xf64; a = typecast(x) : 6xui64; b = typecast(y) : 6xsi64; u = typecast(y) : 6xui64";
    for (op, oracle) in cases {
        let expected = (0..6).map(|each| oracle(unsigned[each], signed[each]) as u64 as f64);
        let body = format!("{start}; s = {op} : 6xsi64; r = typecast(s) : 6xui64");
        gives(
            &body,
            "6",
            &[&inputs[0], &inputs[1]],
            &Vec::from_iter(expected),
        );
    }
}

/// The positions are PyTorch's.
#[test]
fn a_nan_is_the_greatest_number() {
    let (nan, low) = (f64::NAN, f64::NEG_INFINITY);
    let row: &[&[f64]] = &[&[nan, 2.0, low, nan, 2.0]];
    gives(
        "x: 5xf64; v, r = sort(x) : 5xf64 | 5xi32",
        "5",
        row,
        &[2.0, 1.0, 4.0, 0.0, 3.0],
    );
    gives(
        "x: 5xf64; r, p = topk(x) {k = 3} : 3xf64 | 3xi32",
        "3",
        row,
        &[nan, nan, 2.0],
    );
    let pool = "x: 5xf64; a = reshape(x) : 1x1x5x1xf64; v, r = max_pool2d_with_indices(a)
        {kernel = [1, 3], stride = [1, 3], dilation = 1, padding = [0, 1], ceil_mode = false} : 1x1x2x1xf64 | 1x1x2x1xi32";
    gives(pool, "1x1x2x1", &[&[low, low, nan, nan, 7.0]], &[0.0, 3.0]);
}

#[test]
fn an_update_reaches_only_its_cache_and_only_later_readers() {
    let start = "x: 1xf64; new = reshape(x) : 1x1x1x1xf64; k = zeros() : 1x1x2x1xf64; v = zeros() : 1x1x2x1xf64";
    let body = format!(
        "{start}; old = typecast(k); = fill_cache(k, new) {{batch_offset = 0}}; n = neg(k);
        r = concat(old, k, n, v) {{dim = 2}} : 1x1x8x1xf64"
    );
    gives(
        &body,
        "1x1x8x1",
        &[&[5.0]],
        &[0.0, 0.0, 5.0, 0.0, -5.0, -0.0, 0.0, 0.0],
    );
    let body = format!(
        "{start}; old = neg(k); = fill_cache(k, new) {{batch_offset = 0}}; n = neg(k);
        r = concat(old, n) {{dim = 2}} : 1x1x4x1xf64"
    );
    gives(&body, "1x1x4x1", &[&[5.0]], &[-0.0, -0.0, -5.0, -0.0]);
    let body = format!(
        "{start}; y: 1xf64; at = typecast(y) : 1xsi32; = update_cache(k, new, at) {{batch_offset = 0}}; r = abs(k)"
    );
    gives(&body, "1x1x2x1", &[&[5.0], &[1.0]], &[0.0, 5.0]);
    gives(&body, "1x1x2x1", &[&[5.0], &[-1.0]], &[0.0, 0.0]);
    for outside in [2.0, -2.0] {
        assert!(
            outcomes(&body, "1x1x2x1", &[&[5.0], &[outside]])
                .iter()
                .all(Result::is_err)
        );
    }
}

#[test]
fn a_scatter_out_of_range_is_an_error() {
    let body = "x: 2xf64; y: 1xf64; at = typecast(y) : 1xi32; r = scatter(x, at, y) {dim = 0}";
    gives(body, "2", &[&[7.0, 8.0], &[1.0]], &[7.0, 1.0]);
    for outside in [2.0, -1.0] {
        assert!(
            outcomes(body, "2", &[&[7.0, 8.0], &[outside]])
                .iter()
                .all(Result::is_err)
        );
    }
}
