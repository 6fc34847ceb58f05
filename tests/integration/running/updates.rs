//! Random chains of updates that are long enough to be cut before bufferization. Old tensors and views of
//! them are read again at random, and must not have been written.

use super::Paths;
use opsmith::ndarray::{Array1, Array2, array};

const STEPS: usize = 90;

const PRELUDE: &str = "!t = tensor<3x2xi32>
    !row = tensor<2xi32>
    func.func private @double(%x: !t) -> !t {
      %y = arith.addi %x, %x : !t
      return %y : !t
    }";

const CONSTANTS: &str = "%c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %one = arith.constant 1 : i32";

/// One op, with what it does to plain arrays. It updates `old`, and may read `other` and its `row`.
struct Step {
    kind: usize,
    old: usize,
    other: usize,
    row: usize,
}

impl Step {
    /// The ops that define `%v{new}` and its view `%r{new}`.
    fn text(&self, new: usize) -> String {
        let Self {
            old, other, row, ..
        } = self;
        let update = match self.kind {
            0 => format!("%v{new} = arith.subi %v{old}, %v{other} : !t"),
            1 => format!(
                "%v{new} = tensor.insert_slice %r{other} into %v{old}[{row}, 0] [1, 2] [1, 1] : !row into !t"
            ),
            2 => format!(
                "%e{new} = tensor.extract %v{other}[%c{row}, %c0] : !t
                %v{new} = tensor.insert %e{new} into %v{old}[%c1, %c1] : !t"
            ),
            3 => format!(
                "%e{new} = tensor.extract %v{old}[%c{row}, %c1] : !t
                %p{new} = arith.trunci %e{new} : i32 to i1
                %v{new} = scf.if %p{new} -> !t {{
                  %sum = arith.addi %v{old}, %v{other} : !t
                  scf.yield %sum : !t
                }} else {{ scf.yield %v{other} : !t }}"
            ),
            4 => format!(
                "%v{new} = scf.for %i = %c0 to %c2 step %c1 iter_args(%x = %v{old}) -> !t {{
                  %sum = arith.addi %x, %v{other} : !t
                  scf.yield %sum : !t
                }}"
            ),
            5 => format!("%v{new} = func.call @double(%v{old}) : (!t) -> !t"),
            _ => format!(
                "%e{new} = tensor.extract %v{old}[%c{row}, %c0] : !t
                %n{new} = arith.addi %e{new}, %one : i32
                %v{new} = tensor.insert %n{new} into %v{old}[%c{row}, %c0] : !t"
            ),
        };
        format!("{update}\n{}", view(new))
    }

    fn apply(&self, values: &[Array2<i32>]) -> Array2<i32> {
        let (mut new, other) = (values[self.old].clone(), &values[self.other]);
        let add = |to: &mut Array2<i32>, from: &Array2<i32>, times: i32| {
            to.zip_mut_with(from, |to, from| {
                *to = to.wrapping_add(from.wrapping_mul(times))
            });
        };
        match self.kind {
            0 => add(&mut new, other, -1),
            1 => new.row_mut(self.row).assign(&other.row(self.other % 3)),
            2 => new[[1, 1]] = other[[self.row, 0]],
            3 if new[[self.row, 1]] & 1 == 1 => add(&mut new, other, 1),
            3 => new = other.clone(),
            4 => add(&mut new, other, 2),
            5 => add(&mut new, &values[self.old], 1),
            _ => new[[self.row, 0]] = new[[self.row, 0]].wrapping_add(1),
        }
        new
    }
}

fn view(of: usize) -> String {
    format!(
        "%r{of} = tensor.extract_slice %v{of}[{}, 0] [1, 2] [1, 1] : !t to !row\n",
        of % 3
    )
}

/// Seeds differ in how often they look back, so that some chains are cut for free and others with a copy.
fn steps(seed: u64) -> Vec<Step> {
    let mut random = fastrand::Rng::with_seed(seed);
    let rarity = [4, 12, 40][seed as usize % 3];
    let step = |latest: usize| {
        let mut earlier = || match random.usize(..rarity) {
            0 => latest.saturating_sub(random.usize(..20)),
            _ => latest,
        };
        let (old, other) = (earlier(), earlier());
        // A tensor less itself would leave only zeros.
        let other = if other == old { 0 } else { other };
        Step {
            kind: random.usize(..8),
            old,
            other,
            row: random.usize(..3),
        }
    };
    (0..STEPS).map(step).collect()
}

fn check(seed: u64) {
    let steps = steps(seed);
    let ops = String::from_iter((1..).zip(&steps).map(|(new, step)| step.text(new)));
    let (body, kept) = (view(0) + &ops, STEPS - 1 - seed as usize % 25);
    let text = format!(
        "{PRELUDE}
        func.func @straight(%v0: !t) -> (!t, !row) {{
          {CONSTANTS}\n{body} return %v{STEPS}, %r{kept} : !t, !row
        }}
        func.func private @inner(%v0: !t) -> !t attributes {{no_inline}} {{
          {CONSTANTS}\n{body} return %v{STEPS} : !t
        }}
        func.func @twice(%x: !t) -> (!t, !t) {{
          %own = arith.addi %x, %x : !t
          %y = func.call @inner(%own) : (!t) -> !t
          %z = linalg.add ins(%x, %x : !t, !t) outs(%own : !t) -> !t
          return %y, %z : !t, !t
        }}
        func.func @looped(%start: !t) -> !t {{
          {CONSTANTS}
          %last = scf.for %round = %c0 to %c2 step %c1 iter_args(%v0 = %start) -> !t {{
            {body} scf.yield %v{STEPS} : !t
          }}
          return %last : !t
        }}"
    );
    let run = |start: &Array2<i32>| {
        let mut values = vec![start.clone()];
        for step in &steps {
            values.push(step.apply(&values));
        }
        values
    };
    let (paths, x) = (Paths::new(&text), array![[3, -8], [21, 5], [-13, 34]]);
    let values = run(&x);
    let row: Array1<i32> = values[kept].row(kept % 3).to_owned();
    paths.gives("straight", &x, (values[STEPS].clone(), row));
    paths.gives("twice", &x, (run(&(&x * 2)).remove(STEPS), &x * 2));
    paths.gives("looped", &x, run(&values[STEPS]).remove(STEPS));
}

#[test]
fn a_long_chain_writes_nothing_that_is_still_read() {
    for seed in 0..6 {
        println!("seed {seed}");
        check(seed);
    }
}
