//! Arithmetic on floats of one type, and on their bits.

use crate::kernel::lanes::any_lane;
use crate::target::Target;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::plan::FloatPredicate;
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Result, Value};

/// A builder for `f32` or `f64`, as a scalar or in a vector.
#[derive(Clone, Copy)]
pub struct Real<'a, 'f> {
    pub builder: &'a Builder<'f>,
    pub target: &'a Target,
    pub of: TypeRef<'f>,
}

/// A value, or a number that becomes a constant.
pub trait Term<'f>: Copy {
    fn value(self, real: &Real<'_, 'f>) -> Result<Value<'f>>;
}

impl<'f> Term<'f> for Value<'f> {
    fn value(self, _: &Real<'_, 'f>) -> Result<Value<'f>> {
        Ok(self)
    }
}

impl<'f> Term<'f> for f64 {
    fn value(self, real: &Real<'_, 'f>) -> Result<Value<'f>> {
        real.builder.constant(Constant::Float(self), real.of)
    }
}

impl<'a, 'f> Real<'a, 'f> {
    pub fn new(builder: &'a Builder<'f>, target: &'a Target, of: TypeRef<'f>) -> Self {
        Self {
            builder,
            target,
            of,
        }
    }

    /// The one of the two that suits the precision.
    pub fn pick<T>(&self, single: T, double: T) -> T {
        match self.of.element() {
            Some(Element::F32) => single,
            _ => double,
        }
    }

    pub fn fraction_bits(&self) -> i32 {
        self.pick(23, 52)
    }

    /// What the exponent's field holds for 1.
    pub fn bias(&self) -> f64 {
        self.pick(127.0, 1023.0)
    }

    /// Adding this rounds a small number to a whole one, which is then in the low bits.
    pub fn rounder(&self) -> f64 {
        1.5 * 2f64.powi(self.fraction_bits())
    }

    pub fn bits(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.builder
            .convert(ScalarOp::Bitcast, x, self.pick(Element::I32, Element::I64))
    }

    pub fn float(&self, bits: Value<'f>) -> Result<Value<'f>> {
        self.builder
            .op(ScalarOp::Bitcast)
            .operands(&[bits])
            .value(self.of)
    }

    /// The power of two whose exponent's field is the low bits of `bits`.
    pub fn with_exponent(&self, bits: Value<'f>) -> Result<Value<'f>> {
        let shift = self.fraction_bits().into();
        self.float(self.builder.apply_with(ScalarOp::ShlI, bits, shift)?)
    }

    fn binary(&self, name: ScalarOp, a: impl Term<'f>, b: impl Term<'f>) -> Result<Value<'f>> {
        self.builder.apply(name, &[a.value(self)?, b.value(self)?])
    }

    pub fn add(&self, a: impl Term<'f>, b: impl Term<'f>) -> Result<Value<'f>> {
        self.binary(ScalarOp::AddF, a, b)
    }

    pub fn subtract(&self, a: impl Term<'f>, b: impl Term<'f>) -> Result<Value<'f>> {
        self.binary(ScalarOp::SubF, a, b)
    }

    pub fn multiply(&self, a: impl Term<'f>, b: impl Term<'f>) -> Result<Value<'f>> {
        self.binary(ScalarOp::MulF, a, b)
    }

    pub fn divide(&self, a: impl Term<'f>, b: impl Term<'f>) -> Result<Value<'f>> {
        self.binary(ScalarOp::DivF, a, b)
    }

    pub fn with_sign(&self, size: Value<'f>, sign: Value<'f>) -> Result<Value<'f>> {
        self.binary(ScalarOp::CopySign, size, sign)
    }

    pub fn size(&self, x: Value<'f>) -> Result<Value<'f>> {
        self.builder.apply(ScalarOp::AbsF, &[x])
    }

    /// `a * b + c`, fused only where the CPU can. Elsewhere `math.fma` would call libm for each lane.
    pub fn multiply_add(
        &self,
        a: impl Term<'f>,
        b: impl Term<'f>,
        c: impl Term<'f>,
    ) -> Result<Value<'f>> {
        let operands = [a.value(self)?, b.value(self)?, c.value(self)?];
        self.builder.apply("llvm.intr.fmuladd", &operands)
    }

    /// The coefficients start with the constant one.
    pub fn polynomial(&self, x: Value<'f>, coefficients: &[f64]) -> Result<Value<'f>> {
        let mut rest = coefficients.iter().rev().copied();
        let highest = rest.next().unwrap_or_default().value(self)?;
        rest.try_fold(highest, |sum, next| self.multiply_add(sum, x, next))
    }

    /// `then` where the comparison holds, and `otherwise` elsewhere.
    pub fn choose(
        &self,
        (left, predicate, right): (Value<'f>, FloatPredicate, impl Term<'f>),
        then: impl Term<'f>,
        otherwise: impl Term<'f>,
    ) -> Result<Value<'f>> {
        let holds = self
            .builder
            .compare_floats(predicate, left, right.value(self)?)?;
        let operands = [holds, then.value(self)?, otherwise.value(self)?];
        self.builder.apply(ScalarOp::Select, &operands)
    }

    /// Branches on whether any lane of `x` is NaN or further than `reach` from zero. If so, `compute`
    /// is told which are.
    pub fn unless_far(
        &self,
        x: Value<'f>,
        reach: f64,
        compute: impl Fn(&Real<'_, 'f>, Option<Value<'f>>) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        let builder = self.builder;
        let is_far =
            builder.compare_floats(FloatPredicate::Ugt, self.size(x)?, reach.value(self)?)?;
        // A lane that does not run may hold poison, which no branch may depend on.
        let is_far = builder.apply("llvm.freeze", &[is_far])?;
        let any = any_lane(builder, is_far)?;
        let branch = |builder: &Builder<'f>, has_far: bool| {
            Ok(vec![compute(
                &Real::new(builder, self.target, self.of),
                has_far.then_some(is_far),
            )?])
        };
        Ok(builder.if_else(any, &[self.of], branch)?[0])
    }

    /// `near`, or the op `name` by libm in the rare lanes where `measure` is out of `reach`.
    pub fn or_far(
        &self,
        name: ScalarOp,
        operands: &[Value<'f>],
        (measure, reach): (Value<'f>, f64),
        near: Value<'f>,
    ) -> Result<Value<'f>> {
        self.unless_far(measure, reach, |real, is_far| match is_far {
            Some(is_far) => {
                let far = real.builder.apply(name, operands)?;
                real.builder.apply(ScalarOp::Select, &[is_far, far, near])
            }
            None => Ok(near),
        })
    }

    /// What `compute` makes of the `f32` `operands` in `f64`, rounded back.
    pub fn in_double<const N: usize>(
        &self,
        mut operands: [Value<'f>; N],
        compute: impl FnOnce(&Real<'_, 'f>, [Value<'f>; N]) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        let builder = self.builder;
        for operand in &mut operands {
            *operand = builder.convert(ScalarOp::ExtF, *operand, Element::F64)?;
        }
        let wide = Self::new(builder, self.target, operands[0].type_ref());
        builder.convert(ScalarOp::TruncF, compute(&wide, operands)?, Element::F32)
    }

    /// `bound` where `x` is beyond it, and `x` elsewhere, so NaN stays.
    pub fn limit(
        &self,
        x: Value<'f>,
        beyond: FloatPredicate,
        bound: impl Term<'f>,
    ) -> Result<Value<'f>> {
        let bound = bound.value(self)?;
        self.choose((x, beyond, bound), bound, x)
    }
}
