//! Sizes during emission. What is static is checked now, and the rest becomes `cf.assert`.

use super::{Emitter, mistake};
use crate::ir::Value;
use crate::{Result, Size};
use opsmith_model::ScalarOp;
use opsmith_model::plan::{Check, Extent, IntegerPredicate, Plan, Relation, Requirement};
use opsmith_model::quantity::{Operator, Quantity, Step, Variable};

impl<'f> Emitter<'_, 'f> {
    /// Checks what is static. With `asserts`, the rest is checked when the code runs.
    pub(super) fn check_sizes(&mut self, plan: &Plan, asserts: bool) -> Result<()> {
        for extent in &plan.extents {
            let size = self.static_extent(extent)?;
            self.extents.push(size);
        }
        for (position, extent) in plan.extents.iter().enumerate().filter(|_| asserts) {
            self.assert_agreement(plan, position, extent)?;
        }
        for requirement in &plan.requirements {
            let requirement = requirement.map(|quantity| self.with_static_extents(quantity));
            match requirement.verdict() {
                Some(true) => {}
                Some(false) => return mistake(requirement.explain()),
                None if asserts => self.assert_requirement(plan, &requirement)?,
                None => {}
            }
        }
        Ok(())
    }

    fn source_size(&self, (operand, axis): (usize, usize)) -> Option<usize> {
        self.arguments[operand].r#type.as_ref()?.shape[axis]
    }

    fn describe(&self, (operand, axis): (usize, usize)) -> String {
        let name = &self.declaration.operands[operand].name;
        format!("dimension {axis} of `{name}`")
    }

    fn static_extent(&self, extent: &Extent) -> Result<Option<usize>> {
        let mut sizes = extent
            .sources
            .iter()
            .filter_map(|&source| Some((source, self.source_size(source)?)));
        let Some((first, size)) = sizes.next() else {
            return Ok(None);
        };
        match sizes.find(|&(_, other)| other != size) {
            Some((source, other)) => mistake(format!(
                "size `{}` is {size} in {} but {other} in {}",
                extent.name,
                self.describe(first),
                self.describe(source)
            )),
            None => Ok(Some(size)),
        }
    }

    /// Asserts that each dynamic dimension that has an extent equals it.
    fn assert_agreement(&mut self, plan: &Plan, position: usize, extent: &Extent) -> Result<()> {
        let mut sources = extent.sources.iter();
        let known = sources.find(|&&source| self.source_size(source).is_some());
        let Some(&reference) = known.or(extent.sources.first()) else {
            return Ok(());
        };
        for &source in &extent.sources {
            let Some(value) = self.arguments[source.0].value else {
                continue;
            };
            let is_reference =
                source.1 == reference.1 && Some(value) == self.arguments[reference.0].value;
            if is_reference || self.source_size(source).is_some() {
                continue;
            }
            let expected = self.extent(plan, position)?;
            let found = self.dimension(value, source.1)?;
            let message = format!(
                "size `{}` differs between {} and {}",
                extent.name,
                self.describe(reference),
                self.describe(source)
            );
            let holds = self
                .builder
                .compare_integers(IntegerPredicate::Eq, expected, found)?;
            self.assert(holds, &message)?;
        }
        Ok(())
    }

    fn assert_requirement(&mut self, plan: &Plan, requirement: &Requirement) -> Result<()> {
        let predicate = match requirement.relation {
            Relation::Equal => IntegerPredicate::Eq,
            Relation::AtMost => IntegerPredicate::Sle,
        };
        // An empty loop excuses a divisor of zero, so the check itself must not divide by it.
        let mut compute = |side| {
            if requirement.unless_empty.is_empty() {
                return self.compute(plan, side);
            }
            self.compute(plan, &with_positive_divisors(side))
        };
        let (left, right) = (compute(&requirement.left)?, compute(&requirement.right)?);
        let holds = self.builder.compare_integers(predicate, left, right)?;
        self.assert_unless_empty(
            plan,
            holds,
            &requirement.unless_empty,
            &requirement.explain(),
        )
    }

    pub(super) fn check_position(&mut self, plan: &Plan, check: &Check) -> Result<()> {
        let extents = Vec::from_iter(
            check
                .unless_empty
                .iter()
                .map(|extent| self.with_static_extents(extent)),
        );
        let known = self
            .evaluate(&check.position)
            .zip(self.evaluate(&check.size));
        if known.is_some_and(|(position, size)| (0..size).contains(&position))
            || extents.contains(&0.into())
        {
            return Ok(());
        }
        let (position, size) = (
            self.compute(plan, &check.position)?,
            self.compute(plan, &check.size)?,
        );
        // Unsigned, a negative position is too large.
        let holds = self
            .builder
            .compare_integers(IntegerPredicate::Ult, position, size)?;
        self.assert_unless_empty(plan, holds, &extents, &check.message)
    }

    fn assert_unless_empty(
        &mut self,
        plan: &Plan,
        mut holds: Value<'f>,
        extents: &[Quantity],
        message: &str,
    ) -> Result<()> {
        for extent in extents
            .iter()
            .filter(|extent| extent.as_constant().is_none())
        {
            let (extent, zero) = (self.compute(plan, extent)?, self.index(0)?);
            let is_empty = self
                .builder
                .compare_integers(IntegerPredicate::Eq, extent, zero)?;
            holds = self.builder.apply(ScalarOp::OrI, &[holds, is_empty])?;
        }
        self.assert(holds, message)
    }

    fn assert(&self, condition: Value<'f>, message: &str) -> Result<()> {
        let message = format!("`{}`: {message}", self.declaration.name);
        self.builder.assert(condition, &message)
    }

    fn static_value(&self, variable: Variable) -> Option<i128> {
        let Variable::Size(extent) = variable else {
            return None;
        };
        self.extents[extent].map(|size| size as i128)
    }

    fn with_static_extents(&self, quantity: &Quantity) -> Quantity {
        quantity.substitute(|variable| self.static_value(variable).map(Quantity::from))
    }

    /// The value of `quantity`, if it is static.
    pub(super) fn evaluate(&self, quantity: &Quantity) -> Option<i128> {
        quantity.evaluate(|variable| self.static_value(variable))
    }

    pub(super) fn extent(&mut self, plan: &Plan, extent: usize) -> Result<Value<'f>> {
        match (self.extents[extent], plan.extents[extent].sources.first()) {
            (Some(size), _) => self.index(size as i128),
            (None, Some(&(operand, axis))) if let Some(value) = self.arguments[operand].value => {
                self.dimension(value, axis)
            }
            _ => unreachable!("a plan uses only the extents that an operand gives"),
        }
    }

    pub(super) fn compute(&mut self, plan: &Plan, quantity: &Quantity) -> Result<Value<'f>> {
        let quantity = self.with_static_extents(quantity);
        quantity.fold(&mut |step: Step<Result<Value<'f>>>| match step {
            Step::Constant(value) => self.index(value),
            Step::Variable(Variable::Size(extent)) => self.extent(plan, extent),
            Step::Variable(Variable::Scalar(scalar)) if let Some(value) = self.scalars[scalar] => {
                Ok(value)
            }
            Step::Variable(_) => {
                unreachable!("the sizes of a plan hold only extents and earlier scalars")
            }
            Step::Apply(operator, left, right) => self.operate(operator, left?, right?),
        })
    }

    pub(super) fn size(&mut self, plan: &Plan, quantity: &Quantity) -> Result<Size<'f>> {
        let simplified = || self.with_static_extents(quantity).as_constant();
        match self.evaluate(quantity).or_else(simplified) {
            Some(size) if (0..=i64::MAX.into()).contains(&size) => Ok(Size::Static(size as usize)),
            Some(size) => mistake(format!("a size of {size} is out of range")),
            None => self.compute(plan, quantity).map(Size::Dynamic),
        }
    }
}

fn with_positive_divisors(quantity: &Quantity) -> Quantity {
    quantity.fold(&mut |step: Step<Quantity>| match step {
        Step::Constant(value) => value.into(),
        Step::Variable(variable) => variable.into(),
        Step::Apply(operator @ (Operator::FloorDiv | Operator::Mod), left, right) => {
            left.apply(operator, right.apply(Operator::Max, 1.into()))
        }
        Step::Apply(operator, left, right) => left.apply(operator, right),
    })
}
