//! Finds the range of each integer through branches, loops and calls, and removes the tests that it decides.

use opsmith::dialects::arith::{self, CmpIPredicate};
use opsmith::ir::{Fact, Flow, Lattice};
use opsmith::model::ScalarOp;
use opsmith::prelude::*;

/// The least and the greatest value, read as signed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// The least.
    pub low: i128,
    /// The greatest.
    pub high: i128,
}

impl Range {
    /// What has no range here: a float, or an integer of over 64 bits.
    const NONE: Self = Self::new(i128::MIN, i128::MAX);

    const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    /// The range of `value` if no step wraps, or any range that is too wide for its type.
    fn exact(value: Value, operands: &[Self]) -> Option<Self> {
        use ScalarOp::*;
        Some(match (value.definition()?.scalar()?, operands) {
            (Constant, []) => value.as_number()?.as_signed().map(|n| Self::new(n, n))?,
            _ if operands.contains(&Self::NONE) => return None,
            (AddI, [a, b]) => Self::new(a.low + b.low, a.high + b.high),
            (SubI, [a, b]) => Self::new(a.low - b.high, a.high - b.low),
            (MulI, [a, b]) => {
                let corners = [
                    a.low * b.low,
                    a.low * b.high,
                    a.high * b.low,
                    a.high * b.high,
                ];
                Self::new(corners.into_iter().min()?, corners.into_iter().max()?)
            }
            (MinSI, [a, b]) => Self::new(a.low.min(b.low), a.high.min(b.high)),
            (MaxSI, [a, b]) => Self::new(a.low.max(b.low), a.high.max(b.high)),
            (AndI, [_, mask] | [mask, _]) if mask.low >= 0 => Self::new(0, mask.high),
            (Select, [_, a, b]) => a.join(b),
            (ExtSI | TruncI | IndexCast, [a]) => *a,
            _ => return None,
        })
    }
}

impl Fact for Range {
    const FLOW: Flow<Self> = Flow::FORWARD;

    fn of(value: Value, operands: &[Self]) -> Self {
        let whole = Self::unknown(value);
        let fits = |range: &Self| whole != Self::NONE && whole.join(range) == whole;
        Self::exact(value, operands).filter(fits).unwrap_or(whole)
    }
}

impl Lattice for Range {
    fn unknown(value: Value) -> Self {
        match value.type_ref().integer_bits() {
            Some(bits @ 1..=64) => Self::new(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            _ => Self::NONE,
        }
    }

    fn join(&self, other: &Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// An end that has moved goes on to the next power of two.
    fn widen(&self, next: &Self) -> Self {
        let ones = |end: i128| i128::MAX >> (end.max(0).leading_zeros() - 1);
        let below = |end: i128| if end < 0 { !ones(!end) } else { 0 };
        let low = if next.low < self.low {
            below(next.low)
        } else {
            next.low
        };
        let high = if next.high > self.high {
            ones(next.high)
        } else {
            next.high
        };
        Self::new(low, high)
    }

    /// The index of an `scf.for` stays between its bounds.
    fn of_argument(argument: Value, operands: &[Self]) -> Self {
        let holder = argument.block().and_then(|block| block.parent());
        let counts = |op: Op| op.name() == "scf.for" && op.attribute("unsignedCmp").is_none();
        match operands {
            [start, end, ..]
                if holder.is_some_and(counts) && argument.position() == 0 && *end != Self::NONE =>
            {
                Self::new(start.low, start.low.max(end.high - 1))
            }
            _ => Self::unknown(argument),
        }
    }
}

/// Whether the first is always less than the second, or never.
fn is_less(left: Range, right: Range) -> Option<bool> {
    (left.high < right.low || left.low >= right.high).then_some(left.high < right.low)
}

/// Removes the comparisons and remainders that ranges decide.
#[rewrite]
pub fn decide(op: Op, f: &Builder) -> Value {
    match op {
        arith::cmpi {
            predicate: CmpIPredicate::Slt,
            lhs,
            rhs,
        } if let Some(answer) = is_less(f.fact(lhs), f.fact(rhs)) => arith::constant(answer),
        arith::remsi(x, n)
            if f.fact::<Range>(x).low >= 0 && is_less(f.fact(x), f.fact(n)) == Some(true) =>
        {
            x
        }
    }
}

fn main() -> Result<()> {
    let text = "
        func.func @position(%steps: i32) -> (i32, i1) {
          %zero = arith.constant 0 : i32
          %one = arith.constant 1 : i32
          %last = arith.constant 99 : i32
          %size = arith.constant 100 : i32
          %end = scf.for %i = %zero to %steps step %one iter_args(%at = %zero) -> i32 : i32 {
            %next = arith.addi %at, %one : i32
            %held = arith.minsi %next, %last : i32
            scf.yield %held : i32
          }
          %wrapped = arith.remsi %end, %size : i32
          %is_inside = arith.cmpi slt, %end, %size : i32
          return %wrapped, %is_inside : i32, i1
        }";
    let context = Context::new();
    let mut module = Module::parse(&context, text)?;
    assert_eq!(decide().apply(&mut module)?.total(), 2);
    println!("{module}");
    Ok(())
}
