//! An op of the same kind as a matched one.

use crate::ir::{Mapping, Op, Value, matched};
use crate::sign::sign_of_use;
use crate::{ErrorKind, Operand, Operands, Result, Values};

/// An op of the same kind as `model`, with its attributes and regions, on other operands.
///
/// Its results keep their element types and take the shape of the first operand if `model` kept
/// that shape. Otherwise they have the expected types, or else those of `model`.
pub fn like<'f>(model: Op<'f>, given: impl Operands<'f>) -> Operand<'f> {
    let mut operands = Vec::new();
    given.each(|operand| operands.push(operand));
    Operand::Op(Box::new(move |builder, expected| {
        if matched::is_disguised(model) {
            let problem = "does not compute the matched formula from its own operands";
            return Err(model.error(ErrorKind::Emission, problem).declining());
        }
        if operands.len() != model.operand_count() {
            // The pattern of a formula binds fewer operands than the linalg that it also matches has.
            let is_formula =
                model.name().starts_with("linalg.") && operands.len() < model.operand_count();
            let (own, given) = (model.operand_count(), operands.len());
            let problem = format_args!("has {own} operand(s), but its like is given {given}");
            let error = model.error(ErrorKind::Emission, problem);
            return Err(if is_formula { error.declining() } else { error });
        }
        let pairs = operands.into_iter().zip(model.operands());
        let operands = pairs.map(|(new, old)| new.emit(builder, Some(old.type_ref())));
        let operands: Values = operands.collect::<Result<_>>()?;
        check_signs(model, &operands)?;
        let op = builder.copy(model, &mut Mapping::default())?;
        for (position, &operand) in operands.iter().enumerate() {
            builder.set_operand(op, position, operand)?;
        }
        for (position, result) in op.results().enumerate() {
            if let Some((old, new)) = model.operand(0).zip(operands.first())
                && old.shape() == result.shape()
                && let Some(element) = result.element()
                && let Ok(of) = builder.with_element(new.type_ref(), element)
            {
                builder.set_type(result, of)?;
            } else if let Some(&of) = expected.get(position) {
                builder.set_type(result, of)?;
            }
        }
        let sign = |(new, old): (Value<'f>, Value<'f>)| {
            new.with_known_sign(old.is_signed().filter(|_| old.holds_integers()))
        };
        Ok(op.results().zip(model.results()).map(sign).collect())
    }))
}

/// A structured op has its signs built in, so a copy of it cannot take data of the other sign.
fn check_signs<'f>(model: Op<'f>, operands: &[Value<'f>]) -> Result<()> {
    let has_formula = model.description().is_some_and(|it| it.formula.is_some());
    if !has_formula && !model.name().starts_with("linalg.") {
        return Ok(());
    }
    for (position, (new, old)) in operands.iter().zip(model.operands()).enumerate() {
        if new.holds_integers()
            && let Some(signed) = new.is_signed()
            && old.is_signed() != Some(signed)
            && sign_of_use(model, position).or(old.is_signed()) == Some(!signed)
        {
            let problem =
                format_args!("reads operand {position} with another sign than the new one has");
            return Err(model.error(ErrorKind::Emission, problem).declining());
        }
    }
    Ok(())
}
