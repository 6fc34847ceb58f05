//! `arith` has no saturating ops, so they are composed here of ones that wrap.

use super::body_builder::{BodyBuilder, Scalar};
use crate::Element;
use crate::Function::*;

impl BodyBuilder {
    /// `x + y` or `x - y`. It limits `y` to what `x` leaves room for, so nothing wraps.
    pub fn saturating_sum(&mut self, subtracts: bool, x: Scalar, y: Scalar) -> Scalar {
        let (function, (least, greatest)) = (if subtracts { Sub } else { Add }, x.element.range());
        if x.element.is_unsigned() {
            let room = if subtracts { x } else { self.apply(Not, &[x]) };
            let y = self.apply(Min, &[y, room]);
            return self.apply(function, &[x, y]);
        }
        // To subtract is to add to the complement, and take the complement again.
        let x = if subtracts { self.apply(Not, &[x]) } else { x };
        let [low, high] = [(Min, least), (Max, greatest)].map(|(side, limit)| {
            let part = self.with_number(side, 0, x);
            self.with_number(Sub, limit, part)
        });
        let y = self.apply(Clamp, &[y, low, high]);
        let sum = self.apply(Add, &[x, y]);
        if subtracts {
            self.apply(Not, &[sum])
        } else {
            sum
        }
    }

    pub fn saturating_product(&mut self, x: Scalar, y: Scalar) -> Scalar {
        let element = x.element;
        let is_wider = |other: &Element| other.is_integer() && other.bits() == 2 * element.bits();
        if let Some(wide) = Element::all().find(is_wider) {
            let factors =
                [x, y].map(|each| self.cast(each, wide.with_sign(!element.is_unsigned())));
            let product = self.apply(Mul, &factors);
            return self.saturating_cast(product, element);
        }
        // With no wider type, the magnitudes are compared by a division that cannot fail.
        let (least, greatest) = element.range();
        let mut limit = self.integer(greatest, element);
        let mut sizes = [x, y];
        if !element.is_unsigned() {
            let signs = self.apply(Xor, &[x, y]);
            let choice = [
                self.with_number(Gt, 0, signs),
                self.integer(least, element),
                limit,
            ];
            limit = self.apply(Select, &choice);
            sizes = sizes.map(|each| self.apply(Abs, &[each]));
        }
        let [left, right, most] =
            [sizes[0], sizes[1], limit].map(|each| self.cast(each, Element::U64));
        let divisor = self.with_number(Max, 1, right);
        let most = self.direct(Div, &[most, divisor], Element::U64);
        let tests = [
            self.apply(Gt, &[left, most]),
            self.with_number(Ne, 0, right),
        ];
        let choice = [self.apply(And, &tests), limit, self.apply(Mul, &[x, y])];
        self.apply(Select, &choice)
    }

    /// `value as to`, but an integer beyond the range gives the nearer end of it.
    pub fn saturating_cast(&mut self, mut value: Scalar, to: Element) -> Scalar {
        let is_whole = |element: Element| !element.part().is_float();
        if is_whole(value.element) && is_whole(to) {
            let (ours, theirs) = (value.element.range(), to.range());
            if ours.0 < theirs.0 {
                value = self.with_number(Max, theirs.0, value);
            }
            if ours.1 > theirs.1 {
                value = self.with_number(Min, theirs.1, value);
            }
        }
        self.cast(value, to)
    }
}
