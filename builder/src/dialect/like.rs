//! An op of the same kind as a matched one.

use crate::ir::Op;
use crate::{ErrorKind, Operand, Operands, Result, Values};

/// An op of the same kind as `model`, with its attributes and regions, on other operands.
///
/// Its results keep their element types and take the shape of the first operand if `model` kept
/// that shape. Otherwise they have the expected types, or else those of `model`.
pub fn like<'f>(model: Op<'f>, given: impl Operands<'f>) -> Operand<'f> {
    let mut operands = Vec::new();
    given.each(|operand| operands.push(operand));
    Operand::Op(Box::new(move |builder, expected| {
        if operands.len() != model.operand_count() {
            return Err(model.error(
                ErrorKind::Emission,
                format_args!(
                    "has {} operand(s), but its like is given {}",
                    model.operand_count(),
                    operands.len()
                ),
            ));
        }
        let operands = operands
            .into_iter()
            .zip(model.operands())
            .map(|(new, old)| new.emit(builder, Some(old.type_ref())))
            .collect::<Result<Values>>()?;
        let op = builder.copy(model, &mut crate::ir::Mapping::default())?;
        operands
            .iter()
            .enumerate()
            .try_for_each(|(position, &operand)| builder.set_operand(op, position, operand))?;
        for (position, result) in op.results().enumerate() {
            let kept = model
                .operand(0)
                .filter(|first| first.shape() == result.shape())
                .and(operands.first())
                .zip(result.element());
            let of = kept
                .and_then(|(first, element)| builder.with_element(first.type_ref(), element).ok());
            of.or(expected.get(position).copied())
                .map_or(Ok(()), |of| builder.set_type(result, of))?;
        }
        Ok(op.results().collect())
    }))
}
