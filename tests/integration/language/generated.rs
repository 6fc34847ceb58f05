//! Random formulas, declared with no macro, give what an interpreter of their syntax does.
//! `OPSMITH_FORMULAS=100..900` chooses other seeds.

mod generate;
mod interpret;
mod text;

use super::forms::faults;
use interpret::Machine;
use opsmith::ndarray::{ArrayD, arr0};

/// `M` and `N`. Only the first pair is also tried as static sizes.
const SIZES: [[usize; 2]; 4] = [[4, 5], [1, 1], [3, 19], [9, 2]];

fn faults_of(seed: u64) -> Option<String> {
    let mut source = fastrand::Rng::with_seed(seed);
    // Many recurrences have no order, and are refused.
    let mut attempts = (0..100).map(|_| generate::formula(&mut source).resolve());
    let definition = attempts.find_map(Result::ok).expect("all are refused");
    let declaration = definition.declaration();
    let text = text::formula(declaration);
    let found = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        faults(definition.clone(), |op| {
            // Plain loops show the faults of a plan, and compile far sooner.
            op.takes_every_path = seed.is_multiple_of(8);
            for sizes in SIZES {
                let mut machine = Machine::new(sizes);
                let mut random = |shape: &[usize], range: std::ops::Range<i64>| {
                    ArrayD::from_shape_simple_fn(shape, || source.i64(range.clone()))
                };
                // Each is a position in every dimension.
                let positions = 0..sizes[0].min(sizes[1]).min(3) as i64;
                let (x, ids) = (random(&sizes, -9..10), random(&sizes, positions.clone()));
                let s = random(&[], positions)[[]];
                let before = random(&machine.shape(&declaration.operands[3].shape), -9..10);
                let tensors = [("x", &x), ("ids", &ids), ("y", &before)];
                let after = machine.run(declaration, tensors, s);
                op.is_static = op.takes_every_path && sizes == SIZES[0];
                op.updates(&[&x, &ids, &arr0(s)], &[&before], &[&after]);
            }
        })
    }));
    let found = found.unwrap_or_else(|_| vec!["a panic".into()]);
    Some(format!("seed {seed}:\n{text}{}", found.first()?))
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
