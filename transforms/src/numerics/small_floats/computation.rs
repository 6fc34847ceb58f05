//! Each op on small floats computes in a wider type, and rounds once.

use crate::arithmetic::format::Format;
use crate::arithmetic::number::{Number, Scope};
use crate::numerics::rounding::{mode, multiply_add};
use crate::stock::ops::cast;
use crate::stock::structured::is_arithmetic;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Element::{F32, F64, I8};
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::{Builder, ErrorKind, Op, Result, Value};

/// The ops of `vector` that compute, and so would take the bytes for integers.
const FLOAT_VECTOR_OPS: [&str; 6] = [
    "vector.contract",
    "vector.fma",
    "vector.multi_reduction",
    "vector.outerproduct",
    "vector.reduction",
    "vector.scan",
];

/// An op on small floats, with the formats that it had before they became bytes.
pub struct Computation<'f> {
    op: Op<'f>,
    operands: Vec<Option<Format>>,
    result: Option<Format>,
}

impl<'f> Computation<'f> {
    pub fn of(op: Op<'f>) -> Option<Self> {
        let small = |value: Value| Format::small(value.type_ref());
        let computes = is_arithmetic(op) && !matches!(op.scalar(), Some(Constant | Select))
            || FLOAT_VECTOR_OPS.contains(&op.name());
        let operands: Vec<_> = op.operands().into_iter().map(small).collect();
        let result = small(op.results().next()?);
        (computes && operands.iter().chain([&result]).any(Option::is_some)).then_some(Self {
            op,
            operands,
            result,
        })
    }

    pub fn expand(&self, module: &Builder<'f>) -> Result<()> {
        let (op, builder) = (self.op, &module.at(self.op));
        let is_known = |value: &Value| value.type_ref().element().is_some();
        let problem = match op.scalar() {
            _ if !is_arithmetic(op) || op.results().any(|new| new.type_ref().is_memref()) => {
                "cannot compute on floats of 8 bits or fewer; extend them first"
            }
            Some(ScalingExtF | ScalingTruncF)
                if !self.operands[1].is_some_and(Format::is_scale) =>
            {
                "needs a scale of the type `f8E8M0FNU`"
            }
            Some(TruncF) if !op.operands().iter().all(is_known) => {
                "cannot round this type to 8 bits or fewer"
            }
            Some(SinCos) => {
                for (result, name) in op.results().zip([Sin, Cos]) {
                    let new = Scope::build(builder, |scope| {
                        self.encoded(self.operand(scope, 0).apply(name))
                    })?;
                    builder.replace_uses(result, new)?;
                }
                return builder.erase(op);
            }
            _ => {
                let of = op.result()?.type_ref();
                let new = Scope::build(builder, |scope| self.compute(scope, of))?;
                return builder.replace(op, &[new]);
            }
        };
        Err(op.error(ErrorKind::Compilation, problem))
    }

    fn operand<'a>(&self, scope: &'a Scope<'f>, position: usize) -> Number<'a, 'f> {
        let number = scope.number(self.op.operands()[position]);
        self.operands[position].map_or(number, |format| format.decode(number))
    }

    fn encoded<'a>(&self, number: Number<'a, 'f>) -> Number<'a, 'f> {
        (self.result).map_or(number, |format| format.encode(number, mode(self.op), I8))
    }

    /// The result, whose stored type is `of`.
    fn compute<'a>(&self, scope: &'a Scope<'f>, of: TypeRef<'f>) -> Number<'a, 'f> {
        let (op, operand) = (self.op, |position| self.operand(scope, position));
        let cast = |number: Number<'a, 'f>, name| {
            number.make(|builder| cast(builder, name, number.value, of))
        };
        let narrowed = |exact: Number<'a, 'f>| match of.element() {
            _ if self.result.is_some() => self.encoded(exact),
            Some(to) if exact.element().is_some_and(|from| to.bits() < from.bits()) => {
                cast(exact, TruncF)
            }
            _ => cast(exact, ExtF),
        };
        let double = |position| operand(position).convert(ExtF, F64);
        let first = scope.number(op.operands()[0]);
        match op.scalar() {
            Some(Bitcast) if self.result.is_some() => cast(first, ExtUI),
            Some(Bitcast) => cast(first, TruncI),
            Some(ExtF | TruncF) => narrowed(operand(0)),
            Some(ScalingExtF) => narrowed(double(0) * double(1)),
            Some(ScalingTruncF) => narrowed(double(0) / double(1)),
            Some(name @ (SIToFP | UIToFP)) => narrowed(first.convert(name, F64)),
            Some(Fma) => narrowed(multiply_add([0, 1, 2].map(operand))),
            _ => {
                let operands = (0..self.operands.len()).map(|position| operand(position).value);
                let operands: Vec<_> = operands.collect();
                self.encoded(first.make(|builder| {
                    let wide = self.result.map_or(Ok(of), |_| builder.lanes_like(of, F32));
                    builder.remake(op).operands(&operands).value(wide?)
                }))
            }
        }
    }
}
