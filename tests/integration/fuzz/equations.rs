//! `einsum` gives IR that verifies, or an error that has a place.

use super::{fuzz, soup};
use opsmith::prelude::*;
use proptest::prelude::*;

const WORDS: [&str; 16] = [
    "i", "i", "j", "j", "k", "é", "...", "...", "->", "->", ",", " ", ".", "-", "#", "\0",
];

#[test]
fn any_equation_is_emitted_or_refused() {
    let context = Context::new();
    let shape = prop::collection::vec(prop::sample::select(&[0, 1, 2, 2, 2, DYNAMIC][..]), 0..3);
    let inputs = (soup(&WORDS, 6), prop::collection::vec(shape, 1..3));
    fuzz(inputs, |(equation, shapes)| {
        let types: Vec<_> = shapes.into_iter().map(tensor::<f32>).collect();
        super::declarations::emits(&context, &types, |f, operands| {
            Ok(vec![f.emit(einsum(&equation, operands.iter().copied()))?])
        })
    });
}

#[test]
fn a_very_long_equation_is_an_error() {
    let context = Context::new();
    let labels: String = ('一'..)
        .filter(|label| label.is_alphabetic())
        .take(30_000)
        .collect();
    for equation in ["i,".repeat(200_000) + "i", labels] {
        let built = Module::new(&context).func("f", [tensor::<f32>([2])], |f, [x]| {
            Ok([f.emit(einsum(&equation, [x]))?])
        });
        let error = built.unwrap_err();
        assert!(
            error.message().ends_with("it has over 1000 characters"),
            "{error}"
        );
        assert!(error.message().chars().count() < 200);
    }
}
