//! `arith.constant` as a number, which takes the type that its place implies.

use crate::arith::constant_from;
use opsmith_builder::dialect::{Description, IntoType};
use opsmith_builder::ir::{Number, TypeRef};
use opsmith_builder::model::Constant;
use opsmith_builder::rewrite::{Found, Pattern};
use opsmith_builder::{Builder, Emit, IntoValues, Operand, Result, Value, Values};

/// A scalar constant, or a splat. As a pattern, `constant(n)` gives or tests its number.
#[allow(non_camel_case_types, reason = "an op's type has the op's name")]
#[must_use = "an op does nothing until it is emitted"]
pub struct constant<'f> {
    number: Operand<'f>,
}

/// `number` at the type of the operands beside it, or of the result that it replaces, or else at
/// its type in Rust. Where that type has no such constant, as a dynamic shape has none, a rule
/// declines.
pub fn constant<'f>(number: impl Into<Operand<'f>>) -> constant<'f> {
    constant {
        number: number.into(),
    }
}

impl<'f> constant<'f> {
    /// Gives its type.
    pub fn result(self, of: impl IntoType<'f>) -> Self {
        Self {
            number: Operand::Op(Box::new(|builder, _| {
                self.number.into_values(builder, &[of.into_type(builder)?])
            })),
        }
    }
}

impl<'f> From<constant<'f>> for Operand<'f> {
    fn from(op: constant<'f>) -> Self {
        op.number
    }
}

impl<'f> IntoValues<'f> for constant<'f> {
    fn into_values(self, builder: &Builder<'f>, expected: &[TypeRef<'f>]) -> Result<Values<'f>> {
        self.number.into_values(builder, expected)
    }
}

impl<'f> Emit<'f> for constant<'f> {
    type Output = Value<'f>;

    fn emit(self, builder: &Builder<'f>) -> Result<Value<'f>> {
        self.number.emit(builder, None)
    }
}

/// What a struct pattern sees of a constant.
pub struct Fields {
    /// Its number.
    pub value: Constant,
}

impl<'f> Pattern<'f> for constant<'f> {
    const DESCRIPTION: &'static Description = constant_from::DESCRIPTION;
    type Operands = (Constant,);
    type Fields = Fields;

    fn operands(found: &Found<'f>) -> Option<(Constant,)> {
        Some((found.number()?,))
    }

    fn fields(found: &Found<'f>) -> Option<Fields> {
        Self::operands(found).map(|(value,)| Fields { value })
    }
}

/// A pattern for a scalar constant or a splat of any type. `number(n)` gives it as a [`Number`], which knows
/// its width.
#[allow(non_camel_case_types, reason = "it is written as an op is")]
#[derive(Debug)]
pub struct number<'f> {
    /// Its number.
    pub value: Number<'f>,
}

impl<'f> Pattern<'f> for number<'f> {
    const DESCRIPTION: &'static Description = constant_from::DESCRIPTION;
    type Operands = (Number<'f>,);
    type Fields = Self;

    fn operands(found: &Found<'f>) -> Option<(Number<'f>,)> {
        Some((found.op().results().next()?.as_number()?,))
    }

    fn fields(found: &Found<'f>) -> Option<Self> {
        Self::operands(found).map(|(value,)| Self { value })
    }
}
