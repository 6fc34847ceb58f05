//! Reads arithmetic on indices as linear quantities, which can then be compared.

use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Op, Value};

/// Whether `value` is an integer that wraps as an index does.
pub fn is_word(value: Value) -> bool {
    let of = value.type_ref();
    of == of.element_type() && matches!(of.element(), Some(Element::Index | Element::I64))
}

/// Whether [`linear`] may know what `op` gives.
pub fn is_linear(op: Op) -> bool {
    use ScalarOp::{AddI, IndexCast, IndexCastUI, MulI, SubI};
    matches!(
        op.scalar(),
        Some(AddI | SubI | MulI | IndexCast | IndexCastUI)
    ) && op.operands().into_iter().chain(op.results()).all(is_word)
}

/// What an op that [`is_linear`] makes of `operands`, unless it multiplies unknowns or gives a huge number.
pub fn linear(op: Op, operands: &[Quantity]) -> Option<Quantity> {
    let result = match (op.scalar()?, operands) {
        (ScalarOp::AddI, [left, right]) => left.clone() + right.clone(),
        (ScalarOp::SubI, [left, right]) => left.clone() - right.clone(),
        (ScalarOp::MulI, [left, right]) => {
            left.as_constant().or(right.as_constant())?;
            left.clone() * right.clone()
        }
        (_, [only]) => only.clone(),
        _ => return None,
    };
    is_moderate(&result).then_some(result)
}

/// No index or symbol in the interior of a generic is further from zero than this.
pub const LARGEST: i128 = 1 << 40;

/// Whether a linear quantity is far from wrapping while its unknowns are within [`LARGEST`].
pub fn is_moderate(quantity: &Quantity) -> bool {
    let constant = quantity.evaluate(|_| Some(0)).unwrap_or(i128::MAX);
    let mut reach = constant.saturating_abs();
    for variable in quantity.variables() {
        let factor = quantity.split(variable).and_then(|it| it.0.as_constant());
        let factor = factor.unwrap_or(i128::MAX).saturating_abs();
        reach = reach.saturating_add(factor.saturating_mul(LARGEST));
    }
    reach < 1 << 58
}

/// What `op` tests, if it compares integers.
pub fn predicate(op: Op) -> Option<IntegerPredicate> {
    use IntegerPredicate::*;
    if op.scalar() != Some(ScalarOp::CmpI) {
        return None;
    }
    let number = op.attribute("predicate")?.as_integer()?;
    let all = [Eq, Ne, Slt, Sle, Sgt, Sge, Ult, Ule, Ugt, Uge];
    all.into_iter().find(|&each| each as i64 == number)
}
