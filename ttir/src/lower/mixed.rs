//! Ops on a `ui64` and a signed integer. No type holds both, so each number is a sign and 64 bits.

use super::formula::{apply, whole};
use crate::precision::common;
use opsmith_builder::model::declaration::Expression;
use opsmith_builder::model::{Element, Function};

#[derive(Clone)]
pub struct Wide {
    is_negative: Expression,
    /// The number modulo 2^64, as a `u64`.
    bits: Expression,
}

fn select(condition: &Expression, yes: Expression, no: Expression) -> Expression {
    apply(Function::Select, [condition.clone(), yes, no])
}

fn negated_if(condition: &Expression, bits: Expression) -> Expression {
    select(condition, whole(0) - bits.clone(), bits)
}

impl Wide {
    pub fn new(number: Expression, of: Element) -> Self {
        let number = number.cast(common([of]).name());
        Self {
            is_negative: apply(Function::Lt, [number.clone(), whole(0)]),
            bits: number.cast(Element::U64.name()),
        }
    }

    fn has_other_sign(&self, other: &Self) -> Expression {
        let signs = [self, other].map(|each| each.is_negative.clone());
        apply(Function::Xor, signs)
    }

    fn magnitude(&self) -> Expression {
        negated_if(&self.is_negative, self.bits.clone())
    }

    /// Numbers of one sign compare as their bits do.
    pub fn compare(&self, comparison: Function, other: &Self) -> Expression {
        let ranks = [other, self].map(|each| each.is_negative.clone().cast(Element::U8.name()));
        select(
            &self.has_other_sign(other),
            apply(comparison, ranks),
            apply(comparison, [self.bits.clone(), other.bits.clone()]),
        )
    }

    /// The one for which `comparison` with the other holds.
    fn extreme(&self, comparison: Function, other: &Self) -> Self {
        let wins = self.compare(comparison, other);
        Self {
            is_negative: select(&wins, self.is_negative.clone(), other.is_negative.clone()),
            bits: select(&wins, self.bits.clone(), other.bits.clone()),
        }
    }

    /// It has the sign of `divisor`.
    fn remainder(&self, divisor: &Self) -> Expression {
        let rest = self.magnitude() % divisor.magnitude();
        let is_inexact = apply(Function::Ne, [rest.clone(), whole(0)]);
        let wraps = apply(Function::And, [is_inexact, self.has_other_sign(divisor)]);
        let magnitude = select(&wraps, divisor.magnitude() - rest.clone(), rest);
        negated_if(&divisor.is_negative, magnitude)
    }
}

/// The bits of the result of the op `name`, if they depend on more than the bits of its operands.
pub fn result(name: &str, operands: &[Wide]) -> Option<Expression> {
    Some(match (name, operands) {
        ("maximum", [a, b]) => a.extreme(Function::Gt, b).bits,
        ("minimum", [a, b]) => a.extreme(Function::Lt, b).bits,
        ("clamp_tensor", [x, low, high]) => {
            let raised = x.extreme(Function::Gt, low);
            raised.extreme(Function::Lt, high).bits
        }
        ("div", [a, b]) => negated_if(&a.has_other_sign(b), a.magnitude() / b.magnitude()),
        ("remainder", [a, b]) => a.remainder(b),
        _ => return None,
    })
}
