//! The `nn` dialect and exported models, against what PyTorch computes. `tests/pytorch` has its values.

mod attention;
mod exports;
mod layers;
mod ttir;

use opsmith::Argument;
use opsmith::dialects::{nn, tm_tensor};
use opsmith::ndarray::ArrayD;
use opsmith::prelude::*;

fn context() -> Context {
    let context = crate::support::ttir_context();
    context.register(nn::dialect()).unwrap();
    context.register(tm_tensor::dialect()).unwrap();
    context
}

fn read(name: &str) -> String {
    std::fs::read_to_string(format!(
        "{}/tests/pytorch/{name}",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

/// A call that PyTorch made, and its result.
struct Record(serde_json::Value);

impl Record {
    fn all(file: &str) -> Vec<Self> {
        serde_json::from_str::<Vec<_>>(&read(file))
            .unwrap()
            .into_iter()
            .map(Self)
            .collect()
    }

    fn text(&self, field: &str) -> Option<&str> {
        self.0[field].as_str()
    }

    fn input_shapes(&self) -> Vec<Vec<usize>> {
        serde_json::from_value(self.0["inputs"].clone()).unwrap()
    }

    fn shape(&self) -> Vec<usize> {
        serde_json::from_value(self.0["shape"].clone()).unwrap()
    }

    /// `tolerance` is relative to the largest value.
    fn check(&self, program: &Program, function: &str, tolerance: f32, label: &str) {
        let sample = |(position, shape): (usize, Vec<usize>)| {
            let value = |index: usize| {
                (((index * index * 7 + index * 3 + position * 11) % 29) as f32 - 14.0) / 4.0
            };
            let values = (0..shape.iter().product()).map(value).collect();
            ArrayD::from_shape_vec(shape, values).unwrap()
        };
        let inputs: Vec<_> = self
            .input_shapes()
            .into_iter()
            .enumerate()
            .map(sample)
            .collect();
        let found: ArrayD<f32> = program
            .call(
                function,
                inputs.iter().map(Argument::from).collect::<Vec<_>>(),
            )
            .unwrap();
        let expected: Vec<Option<f32>> = serde_json::from_value(self.0["values"].clone()).unwrap();
        let largest = expected
            .iter()
            .flatten()
            .fold(0f32, |largest, value| largest.max(value.abs()));
        assert_eq!(found.shape(), self.shape(), "{label}");
        for (found, expected) in found.iter().zip(expected) {
            let is_right = expected.map_or(found.is_nan(), |expected| {
                (found - expected).abs() <= tolerance * largest
            });
            assert!(is_right, "{label}: {found} is not {expected:?}");
        }
    }
}
