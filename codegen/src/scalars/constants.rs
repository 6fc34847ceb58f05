//! Computes the ops that positions and masks are made of, on constants, exactly as the machine would.

use super::linear::predicate;
use opsmith_builder::model::Constant::{self, Float, Integer};
use opsmith_builder::model::Element::{self, Bool, F32, F64, I32, I64, Index};
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::model::plan::IntegerPredicate::*;
use opsmith_builder::{Op, Value};

/// An integer of this size is exact as an `f64`.
const MOST_EXACT: i128 = 1 << 53;

/// What `value` is, if it is a constant scalar. A truth is zero or one, and other integers are signed.
pub fn constant(value: Value) -> Option<Constant> {
    stored(value.as_constant()?, element(value)?)
}

/// The one result of `op` on `operands`, which are as [`constant`] gives them.
pub fn evaluate(op: Op, operands: &[Constant]) -> Option<Constant> {
    let (result, of) = (op.result().ok()?, op.operand(0).and_then(element));
    let truth = |truth: bool| Integer(truth.into());
    let Some(scalar) = op.scalar() else {
        return operands
            .first()
            .copied()
            .filter(|_| op.name() == "llvm.freeze");
    };
    let number = match (scalar, operands) {
        (Constant, []) => return constant(result),
        _ if of.is_none() => return None,
        (Select, &[Integer(test), then, otherwise]) => [otherwise, then][test as usize],
        (AndI, &[Integer(left), Integer(right)]) => Integer(left & right),
        (OrI, &[Integer(left), Integer(right)]) => Integer(left | right),
        (XorI, &[Integer(left), Integer(right)]) => Integer(left ^ right),
        (UIToFP, &[Integer(test)]) if of == Some(Bool) => Float(test as f64),
        // The ops below would read a truth as negative.
        _ if of == Some(Bool) => return None,
        (IndexCast | ExtSI | TruncI | ExtF | TruncF, &[only]) => only,
        (AbsI, &[Integer(only)]) => Integer(only.abs()),
        (SIToFP, &[Integer(only)]) if only.abs() <= MOST_EXACT => Float(only as f64),
        (FPToSI, &[Float(only)]) if only.abs() < i32::MAX.into() => Integer(only as i128),
        (Floor, &[Float(only)]) => Float(only.floor()),
        (Ceil, &[Float(only)]) => Float(only.ceil()),
        (NegF, &[Float(only)]) => Float(-only),
        (_, &[Integer(left), Integer(right)]) => match scalar {
            AddI => Integer(left + right),
            SubI => Integer(left - right),
            MulI => Integer(left * right),
            MinSI => Integer(left.min(right)),
            MaxSI => Integer(left.max(right)),
            DivSI if right > 0 => Integer(left / right),
            RemSI if right > 0 => Integer(left % right),
            FloorDivSI if right > 0 => Integer(left.div_euclid(right)),
            CmpI => truth(match predicate(op)? {
                Eq => left == right,
                Ne => left != right,
                Slt => left < right,
                Sle => left <= right,
                Sgt => left > right,
                Sge => left >= right,
                Ult => (left as u128) < right as u128,
                Ule => left as u128 <= right as u128,
                Ugt => left as u128 > right as u128,
                Uge => left as u128 >= right as u128,
            }),
            _ => return None,
        },
        // For these, to round an `f64` result gives the `f32` result.
        (_, &[Float(left), Float(right)]) => match scalar {
            AddF => Float(left + right),
            SubF => Float(left - right),
            MulF => Float(left * right),
            DivF => Float(left / right),
            MinimumF => Float(std::cmp::min_by(left, right, f64::total_cmp)),
            MaximumF => Float(std::cmp::max_by(left, right, f64::total_cmp)),
            // Ordered and unordered predicates come in the same order, and no operand is a NaN.
            CmpF => truth(match op.attribute("predicate")?.as_integer()? {
                1 | 8 => left == right,
                2 | 9 => left > right,
                3 | 10 => left >= right,
                4 | 11 => left < right,
                5 | 12 => left <= right,
                6 | 13 => left != right,
                7 => true,
                14 => false,
                _ => return None,
            }),
            _ => return None,
        },
        _ => return None,
    };
    stored(number, element(result)?)
}

fn element(value: Value) -> Option<Element> {
    let of = value.type_ref();
    of.element().filter(|_| of == of.element_type())
}

/// `number` as a value of `element`, unless it is a NaN or needs rounding that Rust lacks.
fn stored(number: Constant, element: Element) -> Option<Constant> {
    Some(match (number, element) {
        (Integer(whole), Bool) => Integer(whole & 1),
        (Integer(whole), I32) => Integer((whole as i32).into()),
        (Integer(whole), I64 | Index) => Integer((whole as i64).into()),
        (Float(float), _) if float.is_nan() => return None,
        (Float(float), F32) => Float((float as f32).into()),
        (Float(float), F64) => Float(float),
        _ => return None,
    })
}
