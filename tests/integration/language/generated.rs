//! Random formulas, declared with no macro, give what an interpreter of their syntax does.
//! `OPSMITH_FORMULAS=100..900` chooses other seeds.

mod arithmetic;
mod generate;
mod interpret;
mod text;

use super::forms::{Data, faults};
use arithmetic::{Arithmetic, ELEMENTS};
use fastrand::Rng;
use generate::Kind;
use interpret::Machine;
use opsmith::model::{Declaration, Definition};
use opsmith::ndarray::{ArrayD, arr0};
use std::ops::Range;

/// `M` and `N`. Only the first pair of each list is also tried as static sizes.
const SIZES: [[usize; 2]; 4] = [[4, 5], [1, 1], [3, 19], [9, 2]];
const EMPTY_SIZES: [[usize; 2]; 3] = [[0, 3], [2, 0], [0, 0]];

/// Any 14 seeds in a row have every kind.
fn kind_of(seed: u64) -> Kind {
    Kind {
        element: ELEMENTS[seed as usize % ELEMENTS.len()],
        may_be_empty: seed % 2 == 1,
    }
}

fn formula(source: &mut Rng, kind: Kind) -> Definition {
    // Many recurrences have no order, and are refused.
    let mut attempts = (0..100).map(|_| generate::formula(source, kind).resolve());
    attempts.find_map(Result::ok).expect("all are refused")
}

/// Random operands, and what the formula makes of them.
struct Case {
    sizes: [usize; 2],
    inputs: [Box<dyn Data>; 3],
    before: Box<dyn Data>,
    after: Box<dyn Data>,
}

impl Case {
    /// `None` if the result depends on how floats are rounded.
    fn new(source: &mut Rng, kind: Kind, formula: &Declaration, sizes: [usize; 2]) -> Option<Self> {
        let arithmetic = Arithmetic::new(kind.element);
        let mut machine = Machine::new(sizes, &arithmetic);
        let mut random = |shape: &[usize], range: Range<i64>| {
            ArrayD::from_shape_simple_fn(shape, || arithmetic.wrap(source.i64(range.clone())))
        };
        // Each is a position in every dimension that has any.
        let shortest = sizes.into_iter().filter(|&size| size > 0).min();
        let positions = 0..shortest.unwrap_or(1).min(3) as i64;
        let (x, ids) = (random(&sizes, -9..10), random(&sizes, positions.clone()));
        let s = random(&[], positions)[[]];
        let before = random(&machine.shape(&formula.operands[3].shape), -9..10);
        let after = machine.run(formula, [("x", &x), ("ids", &ids), ("y", &before)], s);
        (!arithmetic.may_round.get()).then(|| Self {
            sizes,
            inputs: [arithmetic.array(&x), Box::new(ids), Box::new(arr0(s))],
            before: arithmetic.array(&before),
            after: arithmetic.array(&after),
        })
    }
}

/// Leaves the formula in `text`, also if it panics.
fn try_seed(seed: u64, text: &mut String) -> Vec<String> {
    let (mut source, kind) = (Rng::with_seed(seed), kind_of(seed));
    let (definition, cases) = loop {
        let definition = formula(&mut source, kind);
        *text = text::formula(definition.declaration());
        let empty = EMPTY_SIZES.into_iter().filter(|_| kind.may_be_empty);
        let case = |sizes| Case::new(&mut source, kind, definition.declaration(), sizes);
        let cases = Vec::from_iter(SIZES.into_iter().chain(empty).filter_map(case));
        if cases.first().is_some_and(|case| case.sizes == SIZES[0]) {
            break (definition, cases);
        }
    };
    faults(definition, None, |op| {
        // Plain loops show the faults of a plan, and compile far sooner.
        op.takes_every_path = seed.is_multiple_of(9);
        for case in &cases {
            op.is_static = op.takes_every_path && [SIZES[0], EMPTY_SIZES[0]].contains(&case.sizes);
            let inputs = case.inputs.each_ref().map(|input| &**input);
            op.updates(&inputs, &[&*case.before], &[&*case.after]);
        }
    })
}

fn faults_of(seed: u64) -> Option<String> {
    let mut text = String::new();
    let found =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| try_seed(seed, &mut text)));
    let found = found.unwrap_or_else(|_| vec!["a panic".into()]);
    Some(format!("seed {seed}:\n{text}{}", found.first()?))
}

#[test]
fn random_formulas_use_every_construct() {
    let text =
        |seed| text::formula(formula(&mut Rng::with_seed(seed), kind_of(seed)).declaration());
    let all = String::from_iter((0..400).map(text));
    let constructs = "y[[ids[[ y[[s y[[0 y[[( += -= *= /= &= |= ^= max= min= y.get Clamped Mirrored \
        Wrapped Tensor< )[ ))[ fold both.1 ArgMax ArgMin .sort( .topk( saturating_add saturating_sub \
        saturating_mul saturating_neg saturating_abs saturating_cast (s.. (ids[[";
    for construct in constructs.split_whitespace() {
        assert!(all.contains(construct), "no formula has `{construct}`");
    }
}

#[test]
fn random_formulas_give_what_their_syntax_says() {
    let seeds = std::env::var("OPSMITH_FORMULAS").unwrap_or("0..24".into());
    let (first, end) = seeds.split_once("..").expect("write `first..end`");
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let found = seeds
        .filter_map(faults_of)
        .inspect(|fault| eprintln!("{fault}\n"));
    assert_eq!(found.count(), 0);
}

/// `OPSMITH_GRADIENTS=200` tries so many.
#[test]
fn random_formulas_have_the_gradients_of_their_values() {
    use crate::gradients::{Data, compare, random};
    use opsmith::prelude::*;
    let count = std::env::var("OPSMITH_GRADIENTS").map_or(10, |count| count.parse().unwrap());
    let fault = |seed: u64| {
        let (mut source, sizes) = (Rng::with_seed(seed), [3, 4]);
        let kind = Kind {
            element: opsmith::model::Element::F64,
            may_be_empty: false,
        };
        let definition = formula(&mut source, kind);
        let shape = Machine::new(sizes, &Arithmetic::new(kind.element))
            .shape(&definition.declaration().operands[3].shape);
        let stated = |sizes: &[usize]| {
            Vec::from_iter(sizes.iter().map(|&size| {
                if seed.is_multiple_of(3) {
                    DYNAMIC
                } else {
                    size
                }
            }))
        };
        let types = [
            tensor::<f64>(stated(&sizes)),
            tensor::<i64>(stated(&sizes)),
            scalar::<i64>(),
            tensor::<f64>(stated(&shape)),
        ];
        let context = Context::new();
        let mut module = Module::new(&context);
        let emit = module.variadic_func("f", &types, |f, all| {
            f.emit(opsmith::Call::new(&definition, all[..3].iter().copied()).into(all[3]))
        });
        emit.unwrap();
        let mut positions = |shape: &[usize]| {
            Data::Integers(ArrayD::from_shape_simple_fn(shape, || source.i64(0..3)))
        };
        let [ids, s] = [positions(&sizes), positions(&[])];
        let inputs = [
            Data::Floats(random(&mut source, &sizes)),
            ids,
            s,
            Data::Floats(random(&mut source, &shape)),
        ];
        let compared = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            compare(&module, &inputs, &mut source)
        }));
        let problem = compared.unwrap_or_else(|_| Err("a panic".into())).err()?;
        Some(format!(
            "seed {seed}: {problem}\n{}",
            text::formula(definition.declaration())
        ))
    };
    assert_eq!(
        (0..count)
            .filter_map(fault)
            .inspect(|fault| eprintln!("{fault}\n"))
            .count(),
        0
    );
}
