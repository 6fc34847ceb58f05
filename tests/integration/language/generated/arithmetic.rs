//! The values of any element type, as `i64`s. A float is whole, and the ends of `i64` are its infinities.
//!
//! Values and positions are added and multiplied alike, since wrapping commutes with that. So a value is
//! brought into its type only where it is compared, divided, saturated or stored.

use crate::language::forms::Data;
use crate::language::number::Number;
use opsmith::model::Element;
use opsmith::model::Function::{self, *};
use opsmith::ndarray::ArrayD;
use std::cell::Cell;

pub const ELEMENTS: [Element; 7] = [
    Element::I64,
    Element::I32,
    Element::I8,
    Element::U8,
    Element::U16,
    Element::F32,
    Element::F64,
];

pub struct Arithmetic {
    element: Element,
    /// Whether a float has grown so large that it might be rounded, in some order of a sum.
    pub may_round: Cell<bool>,
}

impl Arithmetic {
    pub fn new(element: Element) -> Self {
        Self {
            element,
            may_round: Cell::new(false),
        }
    }

    fn range(&self) -> (i128, i128) {
        match self.element.is_float() {
            true => Element::I64.range(),
            false => self.element.range(),
        }
    }

    pub fn wrap(&self, number: i64) -> i64 {
        let (least, most) = self.range();
        ((i128::from(number) - least).rem_euclid(most - least + 1) + least) as i64
    }

    pub fn identity(&self, function: Option<Function>) -> i64 {
        match function {
            Some(Max) => self.range().0 as i64,
            Some(Min) => self.range().1 as i64,
            Some(Mul | Div) => 1,
            Some(And) => self.wrap(-1),
            _ => 0,
        }
    }

    /// A function of one argument ignores `right`. Only positions are compared with `>` and `>=`.
    pub fn apply(&self, function: Function, left: i64, right: i64) -> i64 {
        let [first, second] = [left, right].map(|number| i128::from(self.wrap(number)));
        let saturate = |number: i128| number.clamp(self.range().0, self.range().1);
        let exact = match function {
            Add => i128::from(left) + i128::from(right),
            Sub => i128::from(left) - i128::from(right),
            Mul => i128::from(left) * i128::from(right),
            Div => first / second,
            SaturatingAdd => saturate(first + second),
            SaturatingSub => saturate(first - second),
            SaturatingMul => saturate(first * second),
            SaturatingNeg => saturate(-first),
            SaturatingAbs => saturate(first.abs()),
            SaturatingCast => saturate(left.into()),
            Cast | WithDerivative => left.into(),
            Max => first.max(second),
            Min => first.min(second),
            And => (left & right).into(),
            Or => (left | right).into(),
            Xor => (left ^ right).into(),
            Lt => (first < second).into(),
            Gt => (left > right).into(),
            Ge => (left >= right).into(),
            _ => unreachable!("{function:?} is not generated"),
        };
        // The last 8 bits of a mantissa are left for the other terms of a sum.
        let bits = if self.element == Element::F32 { 16 } else { 45 };
        let is_large = [first, second, exact]
            .iter()
            .any(|each| each.abs() >> bits > 0);
        if self.element.is_float() && matches!(function, Add | Sub | Mul) && is_large {
            self.may_round.set(true);
        }
        exact as i64
    }

    /// What an element that holds `old` holds after an assignment.
    pub fn assign(&self, operator: Option<Function>, old: i64, value: i64) -> i64 {
        self.wrap(operator.map_or(value, |operator| self.apply(operator, old, value)))
    }

    pub fn array(&self, numbers: &ArrayD<i64>) -> Box<dyn Data> {
        let float = |number| match number {
            i64::MIN => f64::NEG_INFINITY,
            i64::MAX => f64::INFINITY,
            _ => number as f64,
        };
        match self.element {
            Element::I64 => Box::new(numbers.clone()),
            Element::I32 => Box::new(numbers.mapv(i64::cast::<i32>)),
            Element::I8 => Box::new(numbers.mapv(i64::cast::<i8>)),
            Element::U8 => Box::new(numbers.mapv(i64::cast::<u8>)),
            Element::U16 => Box::new(numbers.mapv(i64::cast::<u16>)),
            Element::F32 => Box::new(numbers.mapv(|number| float(number) as f32)),
            Element::F64 => Box::new(numbers.mapv(float)),
            other => unreachable!("{other} is not generated"),
        }
    }
}
