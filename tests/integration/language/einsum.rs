//! `einsum`, against a loop over every label.

use super::cases::{check, sample};
use opsmith::ndarray::{ArrayD, Axis, arr0, indices};
use opsmith::prelude::*;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

#[test]
fn random_equations() {
    let term = || prop::collection::vec(0..4usize, 0..4);
    let sizes = prop::array::uniform4(select(&[0usize, 1, 2, 2, 3, 3, 5, 9, 17][..]));
    let equations = (
        sizes,
        [term(), term()],
        subsequence(vec![0, 1, 2, 3], 0..=4).prop_shuffle(),
    );
    let mut runner = TestRunner::deterministic();
    check(|cases| {
        for _ in 0..30 {
            let (sizes, terms, mut kept) = equations.new_tree(&mut runner).unwrap().current();
            let is_used = |label: &usize| terms.concat().contains(label);
            kept.retain(is_used);
            let pick = |term: &[usize], from: &dyn Fn(usize) -> usize| -> Vec<_> {
                term.iter().map(|&label| from(label)).collect()
            };
            let [a, b] = terms
                .each_ref()
                .map(|term| sample::<i32, _>(pick(term, &|label| sizes[label])));
            let mut expected = ArrayD::<i32>::zeros(pick(&kept, &|label| sizes[label]));
            for point in
                indices([0, 1, 2, 3].map(|label| if is_used(&label) { sizes[label] } else { 1 }))
            {
                let at = |term: &[usize]| pick(term, &|label| <[usize; 4]>::from(point)[label]);
                expected[&at(&kept)[..]] += a[&at(&terms[0])[..]] * b[&at(&terms[1])[..]];
            }
            let spell = |term: &[usize]| -> String {
                term.iter()
                    .map(|&label| ['i', 'j', 'k', 'L'][label])
                    .collect()
            };
            let equation = format!(
                "{},{}->{}",
                spell(&terms[0]),
                spell(&terms[1]),
                spell(&kept)
            );
            cases.label = equation.clone();
            cases.expect(
                [&a, &b],
                |f, operands| Ok([f.emit(einsum(&equation, operands))?]),
                [&expected],
            );
        }
    });
}

#[test]
fn implicit_results_and_ellipses() {
    check(|cases| {
        let (x, cube) = (sample::<i64, _>((3, 3)), sample::<i64, _>((2, 3, 4)));
        cases.expect(
            [&x],
            |f, [x]| {
                Ok([
                    f.emit(einsum("ii", [x]))?,
                    f.emit(einsum("ba", [x]))?,
                    f.emit(einsum("ij, jk, kl", [x, x, x]))?,
                ])
            },
            [&arr0(x.diag().sum()), &x.t().to_owned(), &x.dot(&x).dot(&x)],
        );
        cases.expect(
            [&cube],
            |f, [x]| {
                Ok([
                    f.emit(einsum("...ij->...ji", [x]))?,
                    f.emit(einsum("i...,i...", [x, x]))?,
                    f.emit(einsum("...->", [x]))?,
                ])
            },
            [
                &cube.clone().permuted_axes([0, 2, 1]),
                &(&cube * &cube).sum_axis(Axis(0)),
                &arr0(cube.sum()),
            ],
        );
    });
}

#[test]
fn a_mistaken_equation_is_an_error() {
    let context = Context::new();
    let mut module = Module::new(&context);
    let mistakes = [
        ("ij->ii", "the result has `i` twice"),
        ("ij->k", "the result has `k`, which no operand has"),
        ("i1", "unexpected '1'"),
        ("...i...", "at most one `...`"),
        ("ij->i->j", "unexpected '-'"),
        ("ij,jk", "it takes 2 operands, but it is given 1"),
        ("ijk", "needs 3 dimensions, but it has 2"),
        (
            "ii",
            "is 2 in dimension 0 of `operand 0` but 3 in dimension 1 of `operand 0`",
        ),
    ];
    for (equation, message) in mistakes {
        let error = module
            .func("main", [tensor::<f32>([2, 3])], |f, x| {
                Ok([f.emit(einsum(equation, x))?])
            })
            .unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
}
