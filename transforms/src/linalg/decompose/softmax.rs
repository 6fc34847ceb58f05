//! `linalg.softmax` as four generics.

use super::Rewritten;
use crate::stock::structured::{Access, Generic, assign};
use opsmith_builder::model::{Constant, Container, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use std::slice::from_ref;

pub fn softmax<'f>(builder: &Builder<'f>, op: Op<'f>) -> Rewritten<'f> {
    let [input, output] = [0, 1].map(|position| Access::whole(op.operands()[position]));
    let axis = op.attribute("dimension").and_then(|axis| axis.as_integer());
    let (Some(axis), Some(of)) = (axis, input.value.type_ref().to_type()) else {
        return Ok(None);
    };
    let scalar = builder.element_type(of.element);
    if !of.element.is_float()
        || output.value.type_ref().element_type() != scalar
        || op.results().len() != usize::from(of.container == Container::Tensor)
    {
        return Ok(None);
    }
    let (mut sizes, mut subscripts) = (builder.dimensions(input.value)?, input.subscripts.clone());
    sizes.remove(axis as usize);
    subscripts.remove(axis as usize);
    let row = |identity| -> Result<Access> {
        let identity = builder.constant(Constant::Float(identity), scalar)?;
        let empty = builder.allocate(of.container, of.element, &sizes)?;
        Ok(Access {
            value: assign(builder, identity, empty)?,
            subscripts: subscripts.clone(),
        })
    };
    type Body<'a, 'f> = &'a dyn Fn(&Builder<'f>, &[Value<'f>]) -> Result<Value<'f>>;
    let stage = |inputs: &[Access<'f>], output: Access<'f>, body: Body<'_, 'f>| -> Result<Access> {
        let reduces = Vec::from_iter((0..of.shape.len()).map(|index| !output.has_loop(index)));
        let generic = Generic::build(
            builder,
            &reduces,
            inputs,
            from_ref(&output),
            |inside, elements| Ok(vec![body(inside, elements)?]),
        )?;
        let value = generic.op.results().next().unwrap_or(output.value);
        Ok(Access { value, ..output })
    };
    let top = stage(
        from_ref(&input),
        row(f64::NEG_INFINITY)?,
        &|inside, pair| inside.apply(ScalarOp::MaximumF, pair),
    )?;
    let weights = stage(&[input, top], output, &|inside, values| {
        let shifted = inside.apply(ScalarOp::SubF, &values[..2])?;
        inside.apply(ScalarOp::Exp, &[shifted])
    })?;
    let total = stage(from_ref(&weights), row(0.0)?, &|inside, pair| {
        inside.apply(ScalarOp::AddF, pair)
    })?;
    let result = stage(&[total], weights, &|inside, pair| {
        inside.apply(ScalarOp::DivF, &[pair[1], pair[0]])
    })?;
    Ok(Some(op.results().map(|_| result.value).collect()))
}
