//! Builds the generics that work on one element at a time.

use crate::arithmetic;
use crate::stock::shapes::empty;
use crate::stock::structured::elementwise;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::{Builder, Result, Value};
use std::cmp::Ordering;

/// A tensor of elements of the type `to`, which `body` makes from those of `source`.
pub fn map<'f>(
    builder: &Builder<'f>,
    source: Value<'f>,
    to: TypeRef<'f>,
    body: impl FnOnce(&Builder<'f>, Value<'f>) -> Result<Value<'f>>,
) -> Result<Value<'f>> {
    let target = empty(builder, to, &builder.dimensions(source)?)?;
    elementwise(builder, &[source], target, |inside, elements| {
        body(inside, elements[0])
    })?
    .result()
}

/// A float as another float, or a signed integer as another integer.
pub fn convert<'f>(builder: &Builder<'f>, value: Value<'f>, to: TypeRef<'f>) -> Result<Value<'f>> {
    let name = match value.type_ref().integer_bits().cmp(&to.integer_bits()) {
        Ordering::Less => ScalarOp::ExtSI,
        Ordering::Greater => ScalarOp::TruncI,
        Ordering::Equal => return arithmetic::convert(builder, value, to),
    };
    builder.op(name).operands(&[value]).value(to)
}
