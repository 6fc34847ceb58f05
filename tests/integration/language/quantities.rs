//! Symbolic sizes, bounds and range inference, against brute force.

use super::cases::{check, sample};
use opsmith::Call;
use opsmith::model::declaration::{Expression, Reducer, Reduction, Syntax};
use opsmith::model::quantity::{Operator, Quantity, Variable};
use opsmith::model::{Declaration, Function};
use opsmith::ndarray::Array1;
use opsmith::prelude::*;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// An affine function of two indices.
#[derive(Clone, Debug)]
enum Affine {
    Index(usize),
    Sum(Box<[Affine; 2]>),
    With(Box<Affine>, Operator, i64),
}

fn affine(indices: usize) -> impl Strategy<Value = Affine> {
    (0..indices).prop_map(Affine::Index).prop_recursive(3, 6, 2, |inner| {
        let step = prop_oneof![
            (Just(Operator::Add), -4..6i64),
            (Just(Operator::Mul), -2..5i64),
            (Just(Operator::FloorDiv), 1..5i64),
            (Just(Operator::Mod), 1..5i64),
        ];
        prop_oneof![
            1 => [inner.clone(), inner.clone()].prop_map(|parts| Affine::Sum(Box::new(parts))),
            3 => (inner, step).prop_map(|(inner, (operator, number))| Affine::With(Box::new(inner), operator, number)),
        ]
    })
}

impl Affine {
    fn at(&self, point: [i64; 2]) -> i64 {
        match self {
            Self::Index(index) => point[*index],
            Self::Sum(parts) => parts[0].at(point) + parts[1].at(point),
            Self::With(inner, Operator::Add, number) => inner.at(point) + number,
            Self::With(inner, Operator::Mul, number) => inner.at(point) * number,
            Self::With(inner, Operator::FloorDiv, number) => inner.at(point).div_euclid(*number),
            Self::With(inner, _, number) => inner.at(point).rem_euclid(*number),
        }
    }

    fn quantity(&self) -> Quantity {
        match self {
            Self::Index(index) => Quantity::index(*index),
            Self::Sum(parts) => parts[0].quantity() + parts[1].quantity(),
            Self::With(inner, operator, number) => inner
                .quantity()
                .apply(*operator, i128::from(*number).into()),
        }
    }

    fn expression(&self) -> Expression {
        match self {
            Self::Index(index) => ["i", "k"][*index].into(),
            Self::Sum(parts) => parts[0].expression() + parts[1].expression(),
            Self::With(inner, Operator::Add, number) => inner.expression() + *number,
            Self::With(inner, Operator::Mul, number) => inner.expression() * *number,
            Self::With(inner, Operator::FloorDiv, number) => inner.expression() / *number,
            Self::With(inner, _, number) => inner.expression() % *number,
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn bounds_hold_and_exact_ones_are_reached(function in affine(2), extents in [1..7i64, 1..7]) {
        let quantity = function.quantity();
        let mut values = Vec::new();
        for point in (0..extents[0]).flat_map(|i| (0..extents[1]).map(move |j| [i, j])) {
            let simplified = quantity.evaluate(|index| Some(point[Quantity::from(index).as_index()?].into()));
            prop_assert_eq!(simplified, Some(function.at(point).into()));
            values.extend(simplified);
        }
        values.sort_unstable();
        let (least, greatest) = (values[0], values[values.len() - 1]);
        let symbolic = quantity.bounds(Quantity::size);
        for (low, high) in [symbolic, quantity.bounds(|index| i128::from(extents[index]).into())] {
            let [low, high] = [low, high].map(|bound| bound.evaluate(|size| match size {
                Variable::Size(size) => Some(extents[size].into()),
                _ => None,
            }).unwrap());
            prop_assert!(low <= least && greatest <= high, "{low}..={high}");
            prop_assert!(!quantity.has_exact_bounds() || (low, high) == (least, greatest), "{low}..={high}");
        }
    }

    #[test]
    fn an_inferred_size_is_the_largest_that_reads_in_range(function in affine(1), size in 0..12i64) {
        thread_local!(static CONTEXT: Context = Context::new());
        let declaration = Declaration::new("read")
            .input("x", "f32", ["N"])
            .output("y", "f32", ["P"])
            .assign("y", ["i"], Expression::read("x", [function.expression()]));
        let mut inferred = None;
        let emitted = declaration.resolve().map_err(Into::into).and_then(|definition| CONTEXT.with(|context| {
            let mut module = Module::new(context);
            module.func("main", [tensor::<f32>([size as usize])], |f, x| {
                let [y] = Call::new(&definition, x).emit_array(f)?;
                inferred = y.r#type().unwrap().shape[0];
                Ok([y])
            })?;
            module.verify().unwrap();
            Ok(())
        }));
        let fitting = (0..1000).position(|i| !(0..size).contains(&function.at([i, 0])));
        let result: Result<()> = emitted;
        match result {
            Ok(()) => prop_assert_eq!(inferred, fitting),
            Err(error) => {
                let has_remainder = format!("{function:?}").contains("Mod");
                let is_plain = !has_remainder && function.quantity().has_exact_bounds();
                prop_assert!(!is_plain || matches!(fitting, None | Some(0)), "{error}");
            }
        }
    }
}

#[test]
fn random_subscripts_read_what_a_loop_does() {
    let mut runner = TestRunner::deterministic();
    let subscripts = (affine(2), 1..40i64, 1..6i64);
    check(|cases| {
        for _ in 0..24 {
            let (function, length, taps) = subscripts.new_tree(&mut runner).unwrap().current();
            let points = (0..length).flat_map(|i| (0..taps).map(move |k| [i, k]));
            let places = points.map(|point| function.at(point));
            let (least, greatest) = (places.clone().min().unwrap(), places.max().unwrap());
            // The first read just fits its tensor, and the second falls off both ends.
            let x = sample::<i32, _>((greatest - least + 1) as usize);
            let w = sample::<i32, _>(taps as usize);
            let inside = Expression::read("x", [function.expression() - least]);
            let padded = Syntax::Get(
                "x".into(),
                vec![function.expression() * 2 - 3],
                Some(9.into()),
            );
            let term = (inside + padded) * Expression::read("w", ["k"]);
            let total = Reduction {
                reducer: Reducer::With(Function::Add),
                ranges: vec![(0.into(), "K".into())],
                indices: vec!["k".into()],
                body: term,
            };
            let definition = Declaration::new("correlate")
                .input("x", "i32", ["N"])
                .input("w", "i32", ["K"])
                .output("y", "i32", [length])
                .assign("y", ["i"], Syntax::Reduce(total).into())
                .resolve()
                .unwrap();
            let read = |place: i64| *x.get(place as usize).unwrap_or(&9);
            let term = |i, k| {
                let place = function.at([i, k]);
                (read(place - least) + read(place * 2 - 3)) * w[k as usize]
            };
            let expected: Array1<i32> = (0..length)
                .map(|i| (0..taps).map(|k| term(i, k)).sum())
                .collect();
            cases.label = format!("{function:?}");
            cases.expect(
                [&x, &w],
                |f, inputs| Call::new(&definition, inputs).emit_array(f),
                [&expected],
            );
        }
    });
}
