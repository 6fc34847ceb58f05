//! Compiling and calling programs.

mod affine;
mod calls;
mod chains;
mod complex;
mod control;
mod direct;
mod failures;
mod fusion;
mod growth;
mod guards;
mod images;
pub mod kernels;
mod layouts;
mod leaders;
mod long;
mod masks;
mod meanings;
mod named;
mod narrow;
mod numerics;
mod oddities;
mod pieces;
mod random;
mod refusals;
mod remarks;
mod restated;
mod rolling;
mod rounding;
mod rounds;
mod scalars;
mod small_types;
mod spellings;
mod sums;
mod trusted;
mod updates;
mod views;

use crate::support::both_paths;
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;
use opsmith::{Arguments, ErrorKind, Results};
use std::fmt::Debug;

/// Hand-written MLIR, compiled as plain loops and on the default path.
struct Paths(Vec<Program>);

const NAMES: [&str; 4] = [
    "plain loops",
    "the default path",
    "affine loops",
    "outlined functions",
];

impl Paths {
    #[track_caller]
    fn new(text: &str) -> Self {
        Self(both_paths(&Module::parse(&Context::new(), text).unwrap()).into())
    }

    /// Also compiled after lowering to affine loops, and after outlining.
    #[track_caller]
    fn everywhere(text: &str) -> Self {
        let context = Context::new();
        let [mut affine, mut outlined] =
            [text; 2].map(|text| Module::parse(&context, text).unwrap());
        opsmith::lower_to_affine(&mut affine).unwrap();
        let gives_tensor = |op: Op| op.results().any(|result| result.type_ref().is_tensor());
        outlined
            .outline_each("part", |op| op.region_count() == 0 && gives_tensor(op))
            .unwrap();
        let more = [affine, outlined]
            .map(|module| Program::compile(&module, &Target::host().plain_loops()).unwrap());
        Self(Self::new(text).0.into_iter().chain(more).collect())
    }

    #[track_caller]
    fn gives<'a, R: Results + PartialEq + Debug>(
        &self,
        name: &str,
        arguments: impl Arguments<'a> + Clone,
        expected: R,
    ) {
        for (program, path) in self.0.iter().zip(NAMES) {
            assert_eq!(
                program.call::<R>(name, arguments.clone()).unwrap(),
                expected,
                "`{name}` on {path}"
            );
        }
    }

    /// The call must fail while it runs, with a place and a message that holds `fault`.
    #[track_caller]
    fn fails<'a>(&self, name: &str, arguments: impl Arguments<'a> + Clone, fault: &str) {
        for (program, path) in self.0.iter().zip(NAMES) {
            let Err(error) = program.call::<Vec<opsmith::Output>>(name, arguments.clone()) else {
                panic!("`{name}` succeeds on {path}");
            };
            assert_eq!(error.kind(), ErrorKind::Runtime, "{error}");
            assert!(
                error.place().is_some() && error.message().contains(fault),
                "`{name}` on {path}: {error}"
            );
        }
    }
}

/// The default path with the registers of AVX-512, AVX2 and SSE, as far as this CPU has them.
fn vector_targets() -> [Target; 3] {
    [512, 256, 128].map(|bits| Target::host().vector_bits(bits))
}

/// Whether two floats are equal, where the zeros differ and any NaN is as good as another.
fn is_same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

/// Small ones, so that sums of their products are exact in any order.
fn whole_numbers(random: &mut fastrand::Rng, shape: &[usize]) -> ArrayD<f32> {
    ArrayD::from_shape_simple_fn(shape, || f32::from(random.i8(-4..=4)))
}

#[track_caller]
fn assert_close(found: &ArrayD<f32>, expected: &ArrayD<f32>) {
    assert_eq!(found.shape(), expected.shape());
    for ((place, &found), &expected) in found.indexed_iter().zip(expected) {
        let is_close =
            (found - expected).abs() <= 1e-5 * expected.abs().max(1.0) && expected.is_finite();
        assert!(
            is_close || is_same(found.into(), expected.into()),
            "{found} is not {expected} at {place:?}"
        );
    }
}
