//! Conversions between every pair of element types.

use super::body_builder::{BodyBuilder, Scalar};
use crate::{Constant, Element, Function, ScalarOp};

impl BodyBuilder {
    /// Applies one of the cast functions.
    pub fn convert(&mut self, function: Function, value: Scalar, to: Element) -> Scalar {
        let signed = match function {
            Function::Bitcast if value.element.mlir_name() != to.mlir_name() => {
                return self.operation(ScalarOp::Bitcast, &[value], to);
            }
            Function::SaturatingCast => return self.saturating_cast(value, to),
            Function::RawCastSigned => true,
            Function::RawCastUnsigned => false,
            _ => return self.cast(value, to),
        };
        // The raw casts are those of linalg: they choose the sign of both sides, take `true` for
        // -1 when signed, truncate to `bool`, and give poison for a float that is out of range.
        let (from, whole) = (value.element, |element: Element| !element.part().is_float());
        let either = |signed_op, unsigned_op| if signed { signed_op } else { unsigned_op };
        let op = match (from, to) {
            (Element::Bool, _) if signed && to.is_integer() => ScalarOp::ExtSI,
            (Element::Bool, _) if signed && to.is_float() => ScalarOp::SIToFP,
            (_, Element::Bool) if from.is_integer() => ScalarOp::TruncI,
            _ if from.is_float() && whole(to) && to != Element::Index => {
                either(ScalarOp::FPToSI, ScalarOp::FPToUI)
            }
            _ => {
                return self.cast(
                    Scalar {
                        element: from.with_sign(signed),
                        ..value
                    },
                    to,
                );
            }
        };
        self.operation(op, &[value], to)
    }

    /// Rust's `as`. Beyond Rust, a number is `true` if it is not zero, and a complex number's real
    /// part stands for it.
    pub fn cast(&mut self, value: Scalar, to: Element) -> Scalar {
        let from = value.element;
        if from.mlir_name() == to.mlir_name() {
            return Scalar {
                element: to,
                ..value
            };
        }
        if to == Element::Bool {
            let zero = self.integer(0, from);
            return self.apply(Function::Ne, &[value, zero]);
        }
        // A constant is folded only where that rounds once.
        match self.known(value) {
            Some(Constant::Integer(number)) if !to.part().is_float() || number.abs() <= 1 << 53 => {
                return self.integer(number, to);
            }
            Some(number @ Constant::Float(_)) if from.bits() > 16 && to.part().is_float() => {
                return self.constant(number, to);
            }
            _ => {}
        }
        let zero_extends = from.is_unsigned() || from == Element::Bool;
        let by_sign = |signed_op, unsigned_op| if zero_extends { unsigned_op } else { signed_op };
        let op = match (from, to) {
            _ if to.is_complex() => {
                let parts = if from.is_complex() {
                    [Function::Re, Function::Im].map(|part| self.apply(part, &[value]))
                } else {
                    [value, self.integer(0, to.part())]
                };
                let parts = parts.map(|part| self.cast(part, to.part()));
                return self.operation(ScalarOp::ComplexCreate, &parts, to);
            }
            _ if from.is_complex() => {
                let real = self.apply(Function::Re, &[value]);
                return self.cast(real, to);
            }
            // No op converts between floats of one width, and `f16` cannot hold the integer limits.
            (Element::F16, _) | (Element::BF16, Element::F16)
                if to.bits() == 16 || !to.is_float() =>
            {
                return self.cast_through(value, Element::F32, to);
            }
            (Element::Index, _) if to.is_float() => {
                return self.cast_through(value, Element::I64, to);
            }
            (_, Element::Index) if from.is_float() => {
                return self.cast_through(value, Element::I64, to);
            }
            (Element::Index, _) | (_, Element::Index) => {
                by_sign(ScalarOp::IndexCast, ScalarOp::IndexCastUI)
            }
            _ if from.is_float() && to.is_float() => {
                if from.bits() < to.bits() {
                    ScalarOp::ExtF
                } else {
                    ScalarOp::TruncF
                }
            }
            _ if from.is_float() => return self.saturate(value, to),
            _ if to.is_float() => by_sign(ScalarOp::SIToFP, ScalarOp::UIToFP),
            _ if from.bits() < to.bits() => by_sign(ScalarOp::ExtSI, ScalarOp::ExtUI),
            _ => ScalarOp::TruncI,
        };
        self.operation(op, &[value], to)
    }

    fn cast_through(&mut self, value: Scalar, middle: Element, to: Element) -> Scalar {
        let value = self.cast(value, middle);
        self.cast(value, to)
    }

    /// [`saturate`](Self::saturate) for a float that holds each integer of the unsigned `to` exactly.
    fn clamp_to_unsigned(&mut self, mut value: Scalar, to: Element) -> Scalar {
        // NaN fails the first test, and so becomes zero.
        for (within, limit) in [(Function::Gt, 0), (Function::Lt, to.range().1)] {
            let limit = self.integer(limit, value.element);
            let is_within = self.apply(within, &[value, limit]);
            value = self.apply(Function::Select, &[is_within, value, limit]);
        }
        self.operation(ScalarOp::FPToUI, &[value], to)
    }

    /// A float as an integer: the nearest towards zero, the limit beyond the range, and zero for NaN.
    fn saturate(&mut self, value: Scalar, to: Element) -> Scalar {
        use Function::{And, Ge, Lt, Select};
        let (least, greatest) = to.range();
        if to.is_unsigned() && 2 * to.bits() <= value.element.bits() {
            return self.clamp_to_unsigned(value, to);
        }
        // Both are zero or powers of two, so any float type holds them exactly.
        let [low, high, zero] =
            [least, greatest + 1, 0].map(|limit| self.integer(limit, value.element));
        let tests = [
            self.apply(Ge, &[value, low]),
            self.apply(Lt, &[value, high]),
        ];
        let inside = self.apply(And, &tests);
        let safe = self.apply(Select, &[inside, value, zero]);
        let mut result = self.operation(
            if to.is_unsigned() {
                ScalarOp::FPToUI
            } else {
                ScalarOp::FPToSI
            },
            &[safe],
            to,
        );
        for (comparison, bound, limit) in [(Ge, high, greatest), (Lt, low, least)] {
            if limit != 0 {
                let (beyond, limit) = (
                    self.apply(comparison, &[value, bound]),
                    self.integer(limit, to),
                );
                result = self.apply(Select, &[beyond, limit, result]);
            }
        }
        result
    }
}
