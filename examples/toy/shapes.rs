//! Gives each tensor its shape, once all calls are inlined.

use crate::dialect::{count, toy};
use opsmith::prelude::*;

/// An op whose result's type follows from those of its operands.
pub trait InferShape {
    fn infer<'f>(&self, f: &Builder<'f>, op: Op<'f>) -> Result<TypeRef<'f>>;
}

/// The result has the one shape of all operands.
pub struct Unchanged;

impl InferShape for Unchanged {
    fn infer<'f>(&self, _: &Builder<'f>, op: Op<'f>) -> Result<TypeRef<'f>> {
        let first = op.operands()[0].type_ref();
        match op
            .operands()
            .into_iter()
            .map(Value::type_ref)
            .find(|&of| of != first)
        {
            Some(other) => Err(op.unsupported(format!("mixes `{first}` and `{other}`"))),
            None => Ok(first),
        }
    }
}

pub struct Reversed;

impl InferShape for Reversed {
    fn infer<'f>(&self, f: &Builder<'f>, op: Op<'f>) -> Result<TypeRef<'f>> {
        let input = op.operands()[0].type_ref();
        f.tensor_type(input.shape().into_iter().rev(), input.element_type(), None)
    }
}

/// The op's value or its type says what the shape is.
pub struct Stated;

impl InferShape for Stated {
    fn infer<'f>(&self, _: &Builder<'f>, op: Op<'f>) -> Result<TypeRef<'f>> {
        let result = op.result()?;
        if let Some(input) = op.operand(0).filter(|&input| count(input) != count(result)) {
            return Err(op.unsupported(format!(
                "cannot make a `{}` of {} numbers",
                result.type_ref(),
                count(input)
            )));
        }
        Ok(op
            .attribute("value")
            .and_then(Attribute::tensor_type)
            .unwrap_or(result.type_ref()))
    }
}

/// Toy has no branches, so one pass from the top sees each operand before its users.
#[pass]
pub fn infer_shapes(module: &mut Module) -> Result<()> {
    module.edit(|f| {
        for op in f.block()?.walk() {
            if op.is::<toy::call>() {
                return Err(op.unsupported("is recursive, so its shapes are not known"));
            }
            if let Some(other) = op
                .operands()
                .into_iter()
                .find(|it| !it.type_ref().is_tensor())
            {
                return Err(
                    op.unsupported(format!("needs a tensor, and not a `{}`", other.type_ref()))
                );
            }
            if let Some(shapes) = op.interface::<dyn InferShape>() {
                f.set_type(op.result()?, shapes.infer(f, op)?)?;
            }
        }
        Ok(())
    })
}
