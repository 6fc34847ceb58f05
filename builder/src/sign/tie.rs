//! What the stock ops that have no formula say of signs.

use super::signless_element;
use crate::ir::{Op, Value};
use crate::{Generic, Values};
use itertools::Itertools;
use opsmith_model::plan::IntegerPredicate;
use opsmith_model::{Element, ScalarOp};

/// Operands and results of one op that have the same sign.
pub struct Tie<'f> {
    pub values: Values<'f>,
    /// That sign, unless the op computes the same with either.
    pub sign: Option<bool>,
}

/// Which of an op's values are tied. Those of another element type never are.
#[derive(Clone, Copy, PartialEq)]
enum Tied {
    All,
    /// The first operand and the results.
    First,
    /// All but the first operand.
    Rest,
    Operands,
    Results,
}

fn tied(op: Op) -> Option<(Tied, Option<bool>)> {
    if let Some(scalar) = op.scalar() {
        return tied_in_scalar(op, scalar);
    }
    Some(match op.name().split_once('.')? {
        ("tensor", "concat" | "from_elements" | "splat" | "insert" | "insert_slice") => {
            (Tied::All, None)
        }
        ("tensor" | "memref", "cast" | "expand_shape" | "collapse_shape" | "reshape")
        | ("tensor", "extract" | "extract_slice" | "pad")
        | ("memref", "load" | "subview" | "transpose")
        | ("linalg", "transpose" | "broadcast") => (Tied::First, None),
        _ => return None,
    })
}

fn tied_in_scalar(op: Op, scalar: ScalarOp) -> Option<(Tied, Option<bool>)> {
    use ScalarOp::*;
    let tied = match scalar {
        CmpI => {
            let predicate = op.attribute("predicate")?.as_integer()?;
            let is_ordering = predicate >= IntegerPredicate::Slt as i64;
            let is_signed = predicate < IntegerPredicate::Ult as i64;
            return Some((Tied::Operands, is_ordering.then_some(is_signed)));
        }
        Select => Tied::Rest,
        ShlI | ShrSI | ShrUI => Tied::First,
        ExtSI | ExtUI | SIToFP | UIToFP | IndexCast | IndexCastUI => Tied::Operands,
        FPToSI | FPToUI => Tied::Results,
        AddI | SubI | MulI | AndI | OrI | XorI => Tied::All,
        // Their one integer is only an exponent.
        FPowI | ComplexPowI => return None,
        _ if scalar.is_signed().is_some() => Tied::All,
        _ => return None,
    };
    Some((tied, scalar.is_signed()))
}

impl<'f> Tie<'f> {
    /// That of an op which computes on integers or moves them.
    pub fn of(op: Op<'f>) -> Option<Self> {
        Self::at_any_width(op).filter(|tie| signless_element(tie.values[0]).is_some())
    }

    /// [`of`](Self::of), also for such as `i4`. Only their constants are read with a sign.
    fn at_any_width(op: Op<'f>) -> Option<Self> {
        let (tied, sign) = tied(op)?;
        let mut values = op.operands();
        match tied {
            Tied::First => values.truncate(1),
            Tied::Rest if !values.is_empty() => _ = values.remove(0),
            Tied::Results => values.clear(),
            _ => {}
        }
        if tied != Tied::Operands {
            values.insert_many(0, op.results());
        }
        let element = values.first()?.type_ref().element_type();
        let is_signless = element.integer_bits().is_some()
            && element.is_signed().is_none()
            && element.element() != Some(Element::Index);
        values.retain(|value| value.type_ref().element_type() == element);
        is_signless.then_some(Self { values, sign })
    }

    /// Those of a matched op. Linalg has one for each type that its body reads with at most one sign.
    pub fn all(op: Op<'f>) -> Vec<Self> {
        let Some(generic) = Generic::read(op) else {
            return Self::of(op).into_iter().collect();
        };
        let accesses = generic.accesses().zip(generic.body.arguments());
        let read = accesses.filter(|(_, argument)| !argument.is_unused());
        let values: Values = (op.results())
            .chain(read.map(|(access, _)| access.value))
            .filter(|value| value.holds_integers())
            .collect();
        let inner: Vec<_> = op.walk().into_iter().filter_map(Self::of).collect();
        let tie = |element| {
            let is_alike = |value: &Value| signless_element(*value) == element;
            let inner = inner.iter().filter(|tie| is_alike(&tie.values[0]));
            let signs = inner.filter_map(|tie| tie.sign).unique();
            Some(Self {
                values: values.iter().copied().filter(is_alike).collect(),
                sign: signs.at_most_one().ok()?,
            })
        };
        let elements = values.iter().copied().map(signless_element).unique();
        elements.filter_map(tie).collect()
    }

    /// Gives `operands` of `op` the sign that it reads them with. `result` may have one already.
    pub fn label(op: Op<'f>, operands: &mut [Value<'f>], result: Option<Value<'f>>) {
        let inherited = result.and_then(Value::given_sign);
        if tied(op).is_some_and(|(_, own)| own.or(inherited).is_some())
            && let Some(tie) = Self::at_any_width(op)
        {
            let is_tied = |value: &Value<'f>| tie.values.contains(value);
            let sign = tie
                .sign
                .or(inherited.filter(|_| result.as_ref().is_some_and(is_tied)));
            for operand in operands.iter_mut().filter(|operand| is_tied(operand)) {
                *operand = operand.with_known_sign(sign);
            }
        }
    }
}
