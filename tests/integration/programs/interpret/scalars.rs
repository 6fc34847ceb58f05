//! The meaning of arithmetic on one element.

use crate::programs::tree::{Binary, Element, Op, Sign, Statement};

/// `MOST_POINTS` floats of this size have an exact sum in any order.
const LARGEST_FLOAT: u64 = 1 << 14;

/// What an elementwise statement gives for one element of each operand.
pub fn compute(statement: &Statement, operands: &[i64]) -> Option<i64> {
    let (from, to) = (
        statement.operands[0].of.element,
        statement.results[0].of.element,
    );
    let number = match (&statement.op, operands) {
        (&Op::Binary(binary), &[left, right]) => combine(binary, from, left, right)?,
        (Op::Select, &[0, _, chosen] | &[_, chosen, _]) => chosen,
        (Op::Convert(_), &[number]) if from == Element::F32 => {
            Some(number).filter(|&number| to.wrap(number) == number)?
        }
        (Op::Convert(Sign::Signed), &[number]) => number,
        (Op::Convert(Sign::Unsigned), &[number]) if to == Element::F32 => {
            from.unsigned(number).try_into().ok()?
        }
        (Op::Convert(Sign::Unsigned), &[number]) => from.unsigned(number) as i64,
        _ => unreachable!("{statement:?} is not elementwise"),
    };
    match to {
        Element::F32 => (number.unsigned_abs() <= LARGEST_FLOAT).then_some(number),
        _ => Some(to.wrap(number)),
    }
}

fn combine(binary: Binary, element: Element, left: i64, right: i64) -> Option<i64> {
    let (unsigned_left, unsigned_right) = (element.unsigned(left), element.unsigned(right));
    let quotient = || {
        left.checked_div(right)
            .filter(|&quotient| element.wrap(quotient) == quotient)
    };
    let count = || Some(unsigned_right).filter(|&count| count < element.bits().into());
    Some(match binary {
        Binary::Add => left.wrapping_add(right),
        Binary::Subtract => left.wrapping_sub(right),
        Binary::Multiply => left.wrapping_mul(right),
        Binary::Maximum => left.max(right),
        Binary::Minimum => left.min(right),
        Binary::UnsignedMaximum => unsigned_left.max(unsigned_right) as i64,
        Binary::UnsignedMinimum => unsigned_left.min(unsigned_right) as i64,
        Binary::UnsignedRemainder => unsigned_left.checked_rem(unsigned_right)? as i64,
        Binary::Quotient => quotient()?,
        Binary::FloorQuotient => {
            quotient()? - i64::from(left % right != 0 && (left < 0) != (right < 0))
        }
        Binary::CeilingQuotient => {
            quotient()? + i64::from(left % right != 0 && (left < 0) == (right < 0))
        }
        Binary::Remainder => left - quotient()? * right,
        Binary::UnsignedQuotient => unsigned_left.checked_div(unsigned_right)? as i64,
        Binary::ShiftLeft => left << count()?,
        Binary::ShiftRight => left >> count()?,
        Binary::UnsignedShiftRight => (unsigned_left >> count()?) as i64,
        Binary::And => left & right,
        Binary::Or => left | right,
        Binary::Xor => left ^ right,
        Binary::Equal => (left == right).into(),
        Binary::Less => (left < right).into(),
        Binary::UnsignedLess => (unsigned_left < unsigned_right).into(),
    })
}
