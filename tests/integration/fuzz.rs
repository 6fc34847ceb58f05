//! Seeded random input for the parsers. `PROPTEST_CASES` lengthens the run.

mod declarations;
mod equations;
mod formats;
mod pipelines;
mod text;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::cell::Cell;

/// Runs `test` on random inputs. It says whether the product took the input, as it must some.
#[track_caller]
fn fuzz<S: Strategy>(inputs: S, test: impl Fn(S::Value) -> bool) {
    let config = Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let (cases, taken) = (config.cases, Cell::new(0));
    let outcome = TestRunner::new(config).run(&inputs, |input| {
        taken.set(taken.get() + u32::from(test(input)));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let taken = taken.get();
    assert!(
        (cases / 50..cases).contains(&taken),
        "{taken} of {cases} inputs were taken"
    );
}

/// Up to `most` of `words` in a row.
fn soup(words: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(words), 0..=most).prop_map(|words| words.concat())
}
