//! The maps of a generic could lead outside its operands, so their bounds are checked before it runs.

use crate::safety::checker::Checker;
use opsmith_builder::model::plan::IntegerPredicate::Ult;
use opsmith_builder::model::quantity::{Operator, Quantity, Step, Variable};
use opsmith_builder::{Builder, ErrorKind, Result, Value};
use opsmith_transforms::stock::structured::Generic;

/// MLIR's verifier tries a map at just two corners.
pub fn generic(checker: &mut Checker) -> Result<()> {
    match Generic::read(checker.op) {
        Some(generic) => checker.maps(&generic),
        None => checker.doubt("has maps that cannot be read"),
    }
}

impl<'f> Checker<'f> {
    fn maps(&mut self, generic: &Generic<'f>) -> Result<()> {
        let mut dimensions = Vec::new();
        for (operand, access) in generic.accesses().enumerate() {
            let shape = self.shape(access.value)?;
            for (axis, (subscript, size)) in access.subscripts.iter().zip(shape).enumerate() {
                let place = format!("dimension {axis} of operand {operand}");
                dimensions.push((place, subscript, size));
            }
        }
        let mut extents = vec![None; generic.reduces.len()];
        for (place, subscript, size) in &dimensions {
            if let Some(index) = subscript.as_index() {
                let (first, extent) = extents[index].get_or_insert((place, size.clone()));
                self.equal(size, extent, &format!("{place} differs from {first}"))?;
            }
        }
        let Some(extents) = extents.into_iter().map(|found| Some(found?.1)).collect() else {
            return self.doubt("has a loop whose extent no operand gives");
        };
        self.unless_empty = extents;
        for (place, subscript, size) in &dimensions {
            if subscript.as_index().is_some() {
                continue;
            }
            let fault = format!("{place} is indexed out of range");
            let is_index = |variable: &Variable| matches!(variable, Variable::Index(_));
            let is_positive = |divisor: &Quantity| divisor.as_constant() > Some(0);
            if !subscript.variables().iter().all(is_index)
                || !subscript.divisors().into_iter().all(is_positive)
            {
                let problem =
                    format!("indexes {place} with a symbol, or a divisor that is not positive");
                return Err(self.op.error(ErrorKind::Compilation, problem));
            }
            self.dividends_fit(subscript, &fault)?;
            if subscript.has_exact_bounds() {
                let (low, high) = subscript.bounds(|index| self.unless_empty[index].clone());
                self.inside(&low, &high, size, &fault)?;
            } else {
                self.each_position(&self.builder, subscript, size, &mut Vec::new(), &fault)?;
            }
        }
        Ok(())
    }

    /// A dividend that wrapped would come out elsewhere than its bounds say.
    fn dividends_fit(&self, subscript: &Quantity, fault: &str) -> Result<()> {
        let limit = Quantity::from(i128::from(i64::MAX));
        let mut magnitude = |step: Step<Result<Quantity>>| match step {
            Step::Constant(value) => Ok(value.saturating_abs().into()),
            Step::Variable(Variable::Index(index)) => {
                Ok(self.unless_empty[index].clone() - 1.into())
            }
            Step::Variable(variable) => Ok(variable.into()),
            Step::Apply(Operator::FloorDiv | Operator::Mod, dividend, divisor) => {
                let dividend = dividend?;
                self.at_most(&dividend, &limit, fault)?;
                Ok(dividend + divisor?)
            }
            Step::Apply(operator, left, right) => Ok(left?.apply(operator, right?)),
        };
        subscript.fold(&mut magnitude)?;
        Ok(())
    }

    /// Tries `subscript` at every point of the loops that it uses, if the op runs at all.
    fn each_position(
        &self,
        builder: &Builder<'f>,
        subscript: &Quantity,
        size: &Quantity,
        indices: &mut Vec<Value<'f>>,
        fault: &str,
    ) -> Result<()> {
        let Some(extent) = self.unless_empty.get(indices.len()) else {
            let position = builder.quantity(subscript, |variable| match variable {
                Variable::Index(index) => Ok(indices[index]),
                other => self.symbols.value(other),
            })?;
            let size = self.symbols.compute(builder, size)?;
            let is_inside = builder.compare_integers(Ult, position, size)?;
            return builder.assert(is_inside, &self.message(fault));
        };
        let mut rounds = extent.clone();
        if !subscript.indices().contains(&indices.len()) {
            rounds = rounds.apply(Operator::Min, 1.into());
        }
        let end = self.symbols.compute(builder, &rounds)?;
        let bounds = [builder.index(0)?, end, builder.index(1)?];
        builder.for_loop(bounds, &[], |builder, index, _| {
            indices.push(index);
            self.each_position(builder, subscript, size, indices, fault)?;
            Ok(Vec::new())
        })?;
        Ok(())
    }
}
