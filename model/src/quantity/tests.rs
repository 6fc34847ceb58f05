//! Each law that a quantity applies is compared with plain arithmetic on random numbers.

use super::{Operator, Quantity, Variable, solve};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;

/// An expression of two indices and two sizes, as it was written.
#[derive(Clone, Debug)]
enum Tree {
    Number(i128),
    Unknown(usize),
    Apply(Operator, Box<Tree>, Box<Tree>),
}

const UNKNOWNS: [Variable; 4] = [
    Variable::Index(0),
    Variable::Index(1),
    Variable::Size(0),
    Variable::Size(1),
];

impl Tree {
    fn apply(self, operator: Operator, right: Self) -> Self {
        Self::Apply(operator, self.into(), right.into())
    }

    fn value(&self, unknowns: [i128; 4]) -> i128 {
        let (operator, left, right) = match self {
            Self::Number(number) => return *number,
            Self::Unknown(position) => return unknowns[*position],
            Self::Apply(operator, left, right) => {
                (operator, left.value(unknowns), right.value(unknowns))
            }
        };
        match operator {
            Operator::Add => left + right,
            Operator::Mul => left * right,
            Operator::FloorDiv => left.div_euclid(right),
            Operator::Mod => left.rem_euclid(right),
            Operator::Min => left.min(right),
            Operator::Max => left.max(right),
        }
    }

    fn quantity(&self) -> Quantity {
        match self {
            Self::Number(number) => (*number).into(),
            Self::Unknown(position) => UNKNOWNS[*position].into(),
            Self::Apply(operator, left, right) => {
                left.quantity().apply(*operator, right.quantity())
            }
        }
    }
}

/// Trees that join their parts with `operators`, scale them, and divide them by positive numbers.
fn trees(operators: &'static [Operator]) -> impl Strategy<Value = Tree> {
    let leaf = prop_oneof![
        (-4..5_i128).prop_map(Tree::Number),
        (0..4_usize).prop_map(Tree::Unknown)
    ];
    leaf.prop_recursive(4, 12, 2, move |part| {
        let division = prop::sample::select(&[Operator::FloorDiv, Operator::Mod][..]);
        prop_oneof![
            (part.clone(), prop::sample::select(operators), part.clone())
                .prop_map(|(left, operator, right)| left.apply(operator, right)),
            (part.clone(), -3..4_i128)
                .prop_map(|(left, times)| left.apply(Operator::Mul, Tree::Number(times))),
            (part, division, 1..6_i128)
                .prop_map(|(left, operator, divisor)| left.apply(operator, Tree::Number(divisor))),
        ]
    })
}

fn any_tree() -> impl Strategy<Value = Tree> {
    trees(&[Operator::Add, Operator::Mul, Operator::Min, Operator::Max])
}

fn value(quantity: &Quantity, unknowns: [i128; 4]) -> i128 {
    let known = |variable| Some(unknowns[UNKNOWNS.iter().position(|&each| each == variable)?]);
    quantity.evaluate(known).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_normal_form_keeps_the_value(tree in any_tree(), unknowns in prop::array::uniform4(0..9_i128)) {
        prop_assert_eq!(value(&tree.quantity(), unknowns), tree.value(unknowns));
    }

    #[test]
    fn a_proved_order_holds(left in any_tree(), right in any_tree(), unknowns in prop::array::uniform4(0..9_i128)) {
        if left.quantity().is_at_most(&right.quantity()) {
            prop_assert!(left.value(unknowns) <= right.value(unknowns));
        }
    }

    #[test]
    fn bounds_hold_each_value_and_exact_ones_are_reached(
        tree in trees(&[Operator::Add]), [rows, columns, m, n] in prop::array::uniform4(1..7_i128),
    ) {
        let quantity = tree.quantity();
        let (low, high) = quantity.bounds(|index| [rows, columns][index].into());
        let [low, high] = [low, high].map(|bound| value(&bound, [0, 0, m, n]));
        let values: BTreeSet<_> = (0..rows * columns).map(|at| tree.value([at / columns, at % columns, m, n])).collect();
        prop_assert!(values.iter().all(|value| (low..=high).contains(value)));
        if quantity.has_exact_bounds() {
            prop_assert!(values.contains(&low) && values.contains(&high));
        }
    }

    #[test]
    fn a_split_adds_up_to_the_whole(tree in any_tree(), unknowns in prop::array::uniform4(0..9_i128)) {
        if let Some((coefficient, rest)) = tree.quantity().split(UNKNOWNS[0]) {
            let other = [unknowns[0] + 1, unknowns[1], unknowns[2], unknowns[3]];
            prop_assert_eq!(value(&coefficient, other) * unknowns[0] + value(&rest, other), tree.value(unknowns));
        }
    }
}

#[test]
fn equal_polynomials_have_one_form() {
    let [m, n] = [0, 1].map(Quantity::size);
    let product = (m.clone() + n.clone()) * (m.clone() - n.clone());
    assert_eq!(product, m.clone() * m - n.clone() * n);
}

#[test]
fn sizes_are_solved_from_one_another() {
    let [m, n] = [0, 1].map(Quantity::size);
    let equations = [(n * 2.into() + m.clone(), 13.into()), (m, 3.into())];
    let solved = solve(&equations, &BTreeSet::from([0, 1]));
    assert_eq!(Vec::from_iter(solved), [(0, 3.into()), (1, 5.into())]);
}
