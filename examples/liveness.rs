//! Finds the values that nothing needs, even those that a loop carries or a call passes, and stops computing them.

use opsmith::dialects::{any, arith};
use opsmith::ir::{Backward, Fact, Flow, Lattice};
use opsmith::prelude::*;

/// Whether the value can affect what the program does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Live(pub bool);

impl Fact for Live {
    const FLOW: Flow<Self> = Flow::BACKWARD;

    fn of(_: Value, _: &[Self]) -> Self {
        Self(false)
    }
}

impl Lattice for Live {
    fn unknown(_: Value) -> Self {
        Self(true)
    }

    fn join(&self, other: &Self) -> Self {
        Self(self.0 || other.0)
    }
}

impl Backward for Live {
    fn of_use(op: Op, _: usize, results: &[Self]) -> Self {
        Self(!op.is_effect_free() || results.contains(&Self(true)))
    }
}

/// Puts a constant in place of arithmetic whose result is not needed. One is safe even as a divisor.
#[rewrite]
pub fn prune(op: Op, f: &Builder) -> Value {
    match op {
        any::binary(..) if op.results().all(|result| !f.fact::<Live>(result).0) => {
            arith::constant(1)
        }
    }
}

fn main() -> Result<()> {
    let text = "
        func.func @total(%n: index, %x: f32) -> f32 {
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %sum, %product = scf.for %i = %zero to %n step %one iter_args(%s = %x, %p = %x) -> (f32, f32) {
            %added = arith.addf %s, %x : f32
            %multiplied = arith.mulf %p, %added : f32
            scf.yield %added, %multiplied : f32, f32
          }
          return %sum : f32
        }";
    let context = Context::new();
    let mut module = Module::parse(&context, text)?;
    assert_eq!(prune().apply(&mut module)?.total(), 1);
    println!("{module}");
    Ok(())
}
