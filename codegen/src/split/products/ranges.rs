//! The values that an integer in a body can have, as the types and the masks that it comes of show.

use opsmith_builder::Value;
use opsmith_builder::model::ScalarOp::*;

/// How many ops a value is followed back through.
const DEEPEST: usize = 8;

/// The least and the greatest, read with a sign.
pub type Range = (i128, i128);

pub fn range(value: Value) -> Range {
    range_within(value, DEEPEST)
}

fn range_within(value: Value, depth: usize) -> Range {
    let bits = value.type_ref().integer_bits().unwrap_or(i64::BITS);
    let half = 1 << (bits.clamp(1, i64::BITS) - 1);
    // A result beyond its type has wrapped.
    let found = computed(value, depth).filter(|&(low, high)| -half <= low && high < half);
    found.unwrap_or((-half, half - 1))
}

/// The range of `value` if it is read without a sign.
fn unsigned(value: Value, (low, high): Range) -> Option<Range> {
    let bits = value.type_ref().integer_bits().filter(|&bits| bits <= 64)?;
    Some(if low < 0 {
        (0, (1 << bits) - 1)
    } else {
        (low, high)
    })
}

/// What the op that makes `value` would give if nothing wrapped.
fn computed(value: Value, depth: usize) -> Option<Range> {
    if let Some(constant) = value.as_integer() {
        return Some((constant, constant));
    }
    let op = value.definition().filter(|_| depth > 0)?;
    let is_narrow = |it: &Value| it.type_ref().integer_bits().is_none_or(|bits| bits <= 64);
    if !op.operands().iter().all(is_narrow) {
        return None;
    }
    let operand = |position: usize| range_within(op.operands()[position], depth - 1);
    let either = |left: Range, right: Range| (left.0.min(right.0), left.1.max(right.1));
    if op.name() == "scf.if" {
        let yields = op
            .blocks()
            .filter_map(|block| block.last()?.operand(value.position()));
        return yields.map(|it| range_within(it, depth - 1)).reduce(either);
    }
    let shifted = |(low, high): Range| {
        let by = op
            .operand(1)?
            .as_integer()
            .filter(|by| (0..64).contains(by));
        Some(by.map_or((low.min(0), high.max(0)), |by| (low >> by, high >> by)))
    };
    match op.scalar()? {
        ExtSI | TruncI => Some(operand(0)),
        ExtUI => unsigned(op.operand(0)?, operand(0)),
        Select => Some(either(operand(1), operand(2))),
        ShrSI => shifted(operand(0)),
        ShrUI => shifted(unsigned(value, operand(0))?),
        scalar @ (AddI | SubI | AndI | MinSI | MaxSI) => {
            let (left, right) = (operand(0), operand(1));
            match scalar {
                AddI => Some((left.0 + right.0, left.1 + right.1)),
                SubI => Some((left.0 - right.1, left.1 - right.0)),
                MinSI => Some((left.0.min(right.0), left.1.min(right.1))),
                MaxSI => Some((left.0.max(right.0), left.1.max(right.1))),
                _ => {
                    let masks = [left, right].into_iter().filter(|mask| mask.0 >= 0);
                    Some((0, masks.map(|mask| mask.1).min()?))
                }
            }
        }
        _ => None,
    }
}
