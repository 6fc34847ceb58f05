//! Checks that the maps of a generic stay inside its operands.

use super::Checker;
use crate::structured::Generic;
use opsmith_builder::model::plan::IntegerPredicate::Ult;
use opsmith_builder::model::quantity::{Operator, Quantity, Step, Variable};
use opsmith_builder::{Builder, ErrorKind, Result, Value};

impl<'f> Checker<'f> {
    pub(super) fn generic(&mut self, generic: &Generic<'f>) -> Result<()> {
        let shapes = generic
            .accesses()
            .map(|access| self.shape(access.value))
            .collect::<Result<Vec<_>>>()?;
        let dimensions =
            generic
                .accesses()
                .zip(&shapes)
                .enumerate()
                .flat_map(|(operand, (access, shape))| {
                    access.subscripts.iter().zip(shape).enumerate().map(
                        move |(axis, (subscript, size))| {
                            (
                                format!("dimension {axis} of operand {operand}"),
                                subscript,
                                size,
                            )
                        },
                    )
                });
        let mut extents = vec![None; generic.reduces.len()];
        for (place, index, size) in dimensions
            .clone()
            .filter_map(|(place, subscript, size)| Some((place, subscript.as_index()?, size)))
        {
            let (first, extent) = extents[index].get_or_insert((place.clone(), size.clone()));
            self.equal(extent, size, &format!("{place} differs from {first}"))?;
        }
        self.unless_empty = extents
            .into_iter()
            .map(|extent| extent.unwrap_or_default().1)
            .collect();
        for (place, subscript, size) in
            dimensions.filter(|(_, subscript, _)| subscript.as_index().is_none())
        {
            let fault = format!("{place} is indexed out of range");
            // Under a division, a large coefficient could wrap and come out elsewhere.
            let is_tame = subscript
                .divisors()
                .iter()
                .all(|divisor| divisor.as_constant() > Some(0))
                && (subscript.divisors().is_empty() || subscript.fold(&mut is_small));
            if is_tame && subscript.has_exact_bounds() {
                let (low, high) = subscript.bounds(|index| self.unless_empty[index].clone());
                self.inside(&low, &high, size, &fault)?;
            } else if is_tame {
                self.each_position(&self.builder, subscript, size, &mut Vec::new(), &fault)?;
            } else {
                return Err(self.op.error(
                    ErrorKind::Compilation,
                    format_args!(
                        "indexes {place} with a divisor or coefficient that is out of range"
                    ),
                ));
            }
        }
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
            return builder.assert(
                builder.compare_integers(Ult, position, self.symbols.compute(builder, size)?)?,
                &self.message(fault),
            );
        };
        let once = extent.clone().apply(Operator::Min, 1.into());
        let end = self.symbols.compute(
            builder,
            if subscript.indices().contains(&indices.len()) {
                extent
            } else {
                &once
            },
        )?;
        builder
            .for_loop(
                [builder.index(0)?, end, builder.index(1)?],
                &[],
                |builder, index, _| {
                    indices.push(index);
                    self.each_position(builder, subscript, size, indices, fault)
                        .map(|()| Vec::new())
                },
            )
            .map(drop)
    }
}

fn is_small(step: Step<bool>) -> bool {
    match step {
        Step::Constant(value) => value.abs() < 1 << 40,
        Step::Variable(_) => true,
        Step::Apply(_, left, right) => left && right,
    }
}
