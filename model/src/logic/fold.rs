//! Folds what is known without a solver. Sizes and subscripts then become numbers, and most tests for poison vanish.

use super::Operator::{self, *};
use super::Sign::{Signed, Unsigned};
use super::{Sort, Term};

/// Each float format holds every integer up to this.
const EXACT_INTEGERS: u128 = 256;

pub fn wrap(value: u128, bits: u32) -> u128 {
    value & (u128::MAX >> (u128::BITS - bits))
}

pub fn signed(value: u128, bits: u32) -> i128 {
    ((value << (u128::BITS - bits)) as i128) >> (u128::BITS - bits)
}

pub fn fold<'l>(operator: Operator, operands: &[Term<'l>], sort: Sort) -> Option<Term<'l>> {
    let (&first, &last) = (operands.first()?, operands.last()?);
    if operator == If {
        return choice(first, operands[1], last);
    } else if let Some(value) =
        on_integers(operator, first, last).filter(|_| sort.bits() <= u128::BITS)
    {
        return Some(
            first
                .logic()
                .make(Constant(wrap(value, sort.bits())), &[], sort),
        );
    }
    match (operator, first.sort()) {
        (Same, _) if first == last => Some(first.logic().truth(true)),
        (Same, _) => compared_choice(first, last).or_else(|| compared_choice(last, first)),
        (Not | Neg, _) if let Some(inner) = first.under(operator) => Some(inner),
        (And | Or, _) if first == last => Some(first),
        (And | Or, Sort::Truth) => {
            connective(operator, first, last).or_else(|| connective(operator, last, first))
        }
        (Resize(_), own) if own == sort => Some(first),
        _ => on_floats(operator, first, sort),
    }
}

fn choice<'l>(test: Term<'l>, then: Term<'l>, otherwise: Term<'l>) -> Option<Term<'l>> {
    match test.as_truth() {
        Some(holds) => Some(if holds { then } else { otherwise }),
        None => (then == otherwise).then_some(then),
    }
}

/// An `i1` that a comparison gave is that comparison again.
fn compared_choice<'l>(bit: Term<'l>, constant: Term<'l>) -> Option<Term<'l>> {
    let test = bit
        .under(If)
        .filter(|test| bit.sort() == Sort::Bits(1) && test.to_bit() == bit)?;
    Some(if constant.as_truth()? { test } else { !test })
}

fn connective<'l>(operator: Operator, one: Term<'l>, other: Term<'l>) -> Option<Term<'l>> {
    let decisive = operator == Or;
    match one.as_truth() {
        Some(value) => Some(if value == decisive { one } else { other }),
        None => (one.under(Not) == Some(other)).then(|| one.logic().truth(decisive)),
    }
}

/// A division by zero is left to the solver.
fn on_integers(operator: Operator, left: Term, right: Term) -> Option<u128> {
    let (a, b, bits) = (left.as_unsigned()?, right.as_unsigned()?, left.bits());
    let (signed_a, signed_b) = (signed(a, bits), signed(b, right.bits()));
    let shift = u32::try_from(b).unwrap_or(u32::MAX);
    Some(match operator {
        Same => (a == b).into(),
        Not => !a,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        Quotient(Unsigned) => a.checked_div(b)?,
        Quotient(Signed) => signed_a.checked_div(signed_b)? as u128,
        Remainder(Unsigned) => a.checked_rem(b)?,
        Remainder(Signed) => signed_a.checked_rem(signed_b)? as u128,
        ShiftLeft => a.unbounded_shl(shift),
        ShiftRight(Unsigned) => a.unbounded_shr(shift),
        ShiftRight(Signed) => signed_a.unbounded_shr(shift) as u128,
        Less(Unsigned) => (a < b).into(),
        Less(Signed) => (signed_a < signed_b).into(),
        Resize(Unsigned) => a,
        Resize(Signed) => signed_a as u128,
        _ => return None,
    })
}

fn on_floats(operator: Operator, operand: Term<'_>, sort: Sort) -> Option<Term<'_>> {
    let logic = operand.logic();
    match (operator, sort) {
        // A solver forgets the bits of a NaN.
        (ToBits, _) => operand.under(FromBits),
        (HasSignBit, _) if let Some(inner) = operand.under(Neg) => Some(!inner.test(HasSignBit)),
        (HasSignBit, _) if operand.operator() == Abs => Some(logic.truth(false)),
        (HasSignBit, _) => Some(logic.truth(operand.as_float()?.is_sign_negative())),
        (IsNan, _) => Some(logic.truth(operand.as_float()?.is_nan())),
        (FromInteger(sign), Sort::Float(element)) => {
            let value = if sign == Signed {
                operand.as_signed()?
            } else {
                operand.as_unsigned()?.try_into().ok()?
            };
            (value.unsigned_abs() <= EXACT_INTEGERS).then(|| logic.float(value as f64, element))
        }
        _ => None,
    }
}
