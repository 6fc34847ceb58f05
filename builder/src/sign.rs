//! The sign of an integer value, which MLIR's types leave out.
//!
//! It is the same however the value was reached. The first of these that applies gives it:
//!
//! 1. Its handle, which has the sign that a builder, a pattern or `with_sign` gave it.
//! 2. In a rule, the one reading on which all the matched ops agree.
//! 3. A mark in the IR, on the value or on all that it is copied or summed from.
//!
//! Otherwise it is unknown, and a rule declines to build an op that depends on it.

mod marks;
mod readings;
mod table;
mod tie;

pub use marks::{SIGNED, UNSIGNED};
pub(crate) use marks::{may_be_unsigned, sign_of_use};
pub(crate) use readings::Readings;
pub(crate) use table::{enter_match, expected_sign, note_result};
pub(crate) use tie::Tie;

use crate::ir::{Value, matched};
use opsmith_model::{Element, ScalarOp, Type};

/// How many values are looked at to trace one sign.
const MOST_TRACED: usize = 64;

impl Value<'_> {
    /// Whether its integers are signed, if that is known.
    pub fn is_signed(self) -> Option<bool> {
        self.given_sign().or_else(|| trace(self))
    }

    /// Its element type, if opsmith knows it. An integer of unknown sign is shown as signed.
    pub fn element(self) -> Option<Element> {
        let element = self.type_ref().element()?;
        Some(element.with_sign(!element.is_integer() || self.is_signed().unwrap_or(true)))
    }

    /// Its type, if it is a scalar, tensor or memref that has an [`element`](Self::element).
    pub fn r#type(self) -> Option<Type> {
        Some(Type {
            element: self.element()?,
            ..self.type_ref().to_type()?
        })
    }

    /// Whether its elements are signless integers of more than one bit.
    pub(crate) fn holds_integers(self) -> bool {
        self.type_ref().element().is_some_and(Element::is_integer)
    }
}

/// The element type of `value` without a sign, if ops can read it with either. They can a `bool`.
fn signless_element(value: Value) -> Option<Element> {
    let element = value.type_ref().element()?;
    (element.is_integer() || element == Element::Bool).then_some(element)
}

/// The sign that all sources of `value` have.
fn trace<'f>(value: Value<'f>) -> Option<bool> {
    let element = signless_element(value)?;
    let (mut pending, mut found) = (crate::Values::from_slice(&[value]), None);
    for _ in 0..MOST_TRACED {
        let Some(value) = pending.pop() else {
            return found;
        };
        let sign = if let Some(sign) = table::matched_sign(value) {
            sign?
        } else if let Some(sign) = marks::marked_sign(value) {
            // A cast between signs leaves no op, so the match may read this very value otherwise.
            Some(sign).filter(|&sign| !table::has_sign(element, !sign))?
        } else {
            let op = value.definition()?;
            if op.scalar() == Some(ScalarOp::Constant) {
                continue;
            }
            let tie = Tie::of(op).filter(|tie| tie.values.contains(&value))?;
            match tie.sign {
                None => {
                    let is_source = |source: &Value<'f>| source.definition() != Some(op);
                    pending.extend(tie.values.into_iter().filter(is_source));
                    continue;
                }
                Some(sign) => matched::is_active().then_some(sign)?,
            }
        };
        if *found.get_or_insert(sign) != sign {
            return None;
        }
    }
    None
}
