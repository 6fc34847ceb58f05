//! Scalar ops in terms of simpler ones.

use super::Rewritten;
use opsmith_builder::half::f16;
use opsmith_builder::model::plan::FloatPredicate::{Oeq, Oge, Olt};
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Op, Value};

pub fn sine_and_cosine<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let sine = builder.apply(ScalarOp::Sin, &op.operands())?;
    let cosine = builder.apply(ScalarOp::Cos, &op.operands())?;
    Ok(Some(vec![sine, cosine]))
}

pub fn clamp<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let operands = op.operands();
    let raised = builder.apply(ScalarOp::MaximumF, &operands[..2])?;
    let clamped = builder.apply(ScalarOp::MinimumF, &[raised, operands[2]])?;
    Ok(Some(vec![clamped]))
}

/// Stock lowering needs an exponent with a width. One of a single bit is signed, so `true` is -1.
pub fn index_power<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let is_index = |value: Value<'f>| value.type_ref() == builder.element_type(Element::Index);
    let (base, exponent) = (op.operands()[0], op.operands()[1]);
    if op.scalar() == Some(ScalarOp::FPowI)
        && exponent.type_ref() == builder.element_type(Element::Bool)
    {
        let wide = builder.convert(ScalarOp::ExtSI, exponent, Element::I32)?;
        builder.set_operand(op, 1, wide)?;
        return Ok(None);
    }
    if !is_index(exponent) {
        return Ok(None);
    }
    let exponent = builder.index_cast(exponent, Element::I64)?;
    if !is_index(base) {
        builder.set_operand(op, 1, exponent)?;
        return Ok(None);
    }
    let base = builder.index_cast(base, Element::I64)?;
    let power = builder.apply(ScalarOp::IPowI, &[base, exponent])?;
    Ok(Some(vec![builder.index_cast(power, Element::Index)?]))
}

pub fn classify<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let size = builder.apply(ScalarOp::AbsF, &op.operands())?;
    let compare = |predicate, bound| {
        let bound = builder.constant(Constant::Float(bound), size.type_ref())?;
        builder.compare_floats(predicate, size, bound)
    };
    if op.scalar() == Some(ScalarOp::IsInf) {
        return Ok(Some(vec![compare(Oeq, f64::INFINITY)?]));
    }
    let least = match size.type_ref().element() {
        Some(Element::F16) => f16::MIN_POSITIVE.into(),
        Some(Element::F64) => f64::MIN_POSITIVE,
        _ => f32::MIN_POSITIVE.into(),
    };
    let tests = [compare(Oge, least)?, compare(Olt, f64::INFINITY)?];
    Ok(Some(vec![builder.apply(ScalarOp::AndI, &tests)?]))
}
