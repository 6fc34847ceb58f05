//! Each op of `index` does what one of `arith` does, on a target of 64 bits.

use opsmith_builder::model::plan::IntegerPredicate::{self, *};
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Op, Result};

/// The predicates of `index.cmp`, each with its twin.
pub const PREDICATES: [(&str, IntegerPredicate); 10] = [
    ("#index<cmp_predicate eq>", Eq),
    ("#index<cmp_predicate ne>", Ne),
    ("#index<cmp_predicate slt>", Slt),
    ("#index<cmp_predicate sle>", Sle),
    ("#index<cmp_predicate sgt>", Sgt),
    ("#index<cmp_predicate sge>", Sge),
    ("#index<cmp_predicate ult>", Ult),
    ("#index<cmp_predicate ule>", Ule),
    ("#index<cmp_predicate ugt>", Ugt),
    ("#index<cmp_predicate uge>", Uge),
];

/// The op of `arith` that `op` is, if that takes no attributes.
pub fn twin(op: Op) -> Option<ScalarOp> {
    use ScalarOp::*;
    Some(match op.name().strip_prefix("index.")? {
        "add" => AddI,
        "sub" => SubI,
        "mul" => MulI,
        "and" => AndI,
        "or" => OrI,
        "xor" => XorI,
        "shl" => ShlI,
        "shrs" => ShrSI,
        "shru" => ShrUI,
        "divs" => DivSI,
        "divu" => DivUI,
        "rems" => RemSI,
        "remu" => RemUI,
        "ceildivs" => CeilDivSI,
        "ceildivu" => CeilDivUI,
        "floordivs" => FloorDivSI,
        "maxs" => MaxSI,
        "maxu" => MaxUI,
        "mins" => MinSI,
        "minu" => MinUI,
        "casts" => IndexCast,
        "castu" => IndexCastUI,
        _ => return None,
    })
}

/// Replaces `op` with its twin, if it is of `index`.
pub fn restate<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (operands, predicate) = (op.operands(), || {
        op.attribute("pred").map(|it| it.to_string())
    });
    let new = match (op.name(), twin(op)) {
        (_, Some(twin)) => builder
            .op(twin)
            .operands(&operands)
            .value(op.result()?.type_ref())?,
        ("index.sizeof", _) => builder.index(usize::BITS.into())?,
        ("index.constant" | "index.bool.constant", _)
            if let Some(value) = op.attribute("value").and_then(|it| it.as_integer()) =>
        {
            builder.constant(Constant::Integer(value.into()), op.result()?.type_ref())?
        }
        ("index.cmp", _)
            if let Some(&(_, twin)) = PREDICATES
                .iter()
                .find(|it| predicate().as_deref() == Some(it.0)) =>
        {
            builder.compare_integers(twin, operands[0], operands[1])?
        }
        _ => return Ok(()),
    };
    builder.replace(op, &[new])
}
