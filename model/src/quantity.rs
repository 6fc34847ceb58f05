//! Symbolic integers: sizes, subscripts and the bounds of both.
//!
//! A [`Quantity`] is a polynomial in normal form, so two that are equal by the laws of `+` and `*`
//! compare equal. Division rounds down, as it does in MLIR's affine maps.

mod range;
mod solve;
mod text;

pub(crate) use solve::solve;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Add, Mul, Neg, Sub};

/// An unknown in a [`Quantity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Variable {
    /// A loop index. It is never negative.
    Index(usize),
    /// A size. It is never negative.
    Size(usize),
    /// One item of an integer attribute.
    Attribute {
        /// Which attribute of the op.
        attribute: usize,
        /// Which item of it, or zero.
        item: usize,
        /// Whether it may be negative.
        signed: bool,
    },
    /// An integer of either sign that is known only when the code runs.
    Scalar(usize),
}

/// An operation on two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Operator {
    Add,
    Mul,
    FloorDiv,
    Mod,
    Min,
    Max,
}

/// One step of [`Quantity::fold`].
#[derive(Clone, Copy, Debug)]
pub enum Step<T> {
    /// A number.
    Constant(i128),
    /// An unknown.
    Variable(Variable),
    /// An operation on two earlier results.
    Apply(Operator, T, T),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Factor {
    Variable(Variable),
    Apply(Operator, Quantity, Quantity),
}

/// A symbolic integer. Its arithmetic saturates, far outside the range of any size.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity {
    /// The coefficient, never zero, of each sorted product of factors.
    terms: BTreeMap<Vec<Factor>, i128>,
}

impl Variable {
    fn as_index(self) -> Option<usize> {
        match self {
            Self::Index(index) => Some(index),
            _ => None,
        }
    }
}

impl Operator {
    /// Its result, unless it divides by zero.
    fn evaluate(self, left: i128, right: i128) -> Option<i128> {
        let floor = || {
            let inexact = left.checked_rem(right)? != 0;
            Some(left / right - i128::from(inexact && (left < 0) != (right < 0)))
        };
        match self {
            Self::Add => Some(left.saturating_add(right)),
            Self::Mul => Some(left.saturating_mul(right)),
            Self::FloorDiv => floor(),
            Self::Mod => left.checked_rem_euclid(right),
            Self::Min => Some(left.min(right)),
            Self::Max => Some(left.max(right)),
        }
    }
}

impl Quantity {
    fn term(factors: Vec<Factor>, coefficient: i128) -> Self {
        if coefficient == 0 {
            return Self::default();
        }
        let terms = BTreeMap::from([(factors, coefficient)]);
        Self { terms }
    }

    /// The loop index `position`.
    pub fn index(position: usize) -> Self {
        Variable::Index(position).into()
    }

    /// The size `position`.
    pub fn size(position: usize) -> Self {
        Variable::Size(position).into()
    }

    /// The run-time integer `position`.
    pub fn scalar(position: usize) -> Self {
        Variable::Scalar(position).into()
    }

    /// Its one index, that index's constant factor, and the rest, if it has that form.
    pub(crate) fn as_line(&self) -> Option<(usize, i128, Self)> {
        let [index] = Vec::from_iter(self.indices())[..] else {
            return None;
        };
        let (step, rest) = self.split(Variable::Index(index))?;
        Some((index, step.as_constant()?, rest))
    }

    /// Its value, if it has no unknowns.
    pub fn as_constant(&self) -> Option<i128> {
        let constant = self.terms.keys().all(Vec::is_empty);
        constant.then(|| self.terms.values().sum())
    }

    /// The unknown that it is, if it is just that.
    pub fn as_variable(&self) -> Option<Variable> {
        match self
            .terms
            .first_key_value()
            .map(|(factors, &times)| (&factors[..], times))
        {
            Some(([Factor::Variable(variable)], 1)) if self.terms.len() == 1 => Some(*variable),
            _ => None,
        }
    }

    /// The loop index that it is, if it is just that.
    pub fn as_index(&self) -> Option<usize> {
        self.as_variable()?.as_index()
    }

    /// `self` and `other` under `operator`, simplified.
    pub fn apply(self, operator: Operator, other: Self) -> Self {
        let constants = self.as_constant().zip(other.as_constant());
        if let Some(value) = constants.and_then(|(left, right)| operator.evaluate(left, right)) {
            return value.into();
        }
        let opaque = |left, right| Self::term(vec![Factor::Apply(operator, left, right)], 1);
        match (operator, other.as_constant()) {
            (Operator::Add, _) => self + other,
            (Operator::Mul, _) => self * other,
            (Operator::FloorDiv | Operator::Mod, Some(divisor @ 1..)) => {
                let (mut whole, rest): (BTreeMap<_, _>, _) = self
                    .terms
                    .into_iter()
                    .partition(|(_, times)| times % divisor == 0);
                for times in whole.values_mut() {
                    *times /= divisor;
                }
                let rest = Self { terms: rest };
                let rest = match rest.as_constant() {
                    Some(_) => rest.apply(operator, other),
                    None => opaque(rest, other),
                };
                if operator == Operator::Mod {
                    rest
                } else {
                    Self { terms: whole } + rest
                }
            }
            (Operator::Min | Operator::Max, _) => {
                let (least, greatest) = if self.is_at_most(&other) {
                    (self, other)
                } else if other.is_at_most(&self) {
                    (other, self)
                } else {
                    return opaque(self, other);
                };
                if operator == Operator::Min {
                    least
                } else {
                    greatest
                }
            }
            _ => opaque(self, other),
        }
    }

    /// Computes it in any domain, from the leaves up. The constant term comes last.
    pub fn fold<T>(&self, step: &mut impl FnMut(Step<T>) -> T) -> T {
        let constant = self.terms.get(&[][..]);
        let terms = self.terms.iter().skip(constant.is_some().into());
        let join = |operator, left: Option<T>, right, step: &mut dyn FnMut(Step<T>) -> T| match left
        {
            Some(left) => Some(step(Step::Apply(operator, left, right))),
            None => Some(right),
        };
        let mut sum = None;
        for (factors, &coefficient) in terms {
            let mut product = None;
            for factor in factors {
                let value = match factor {
                    Factor::Variable(variable) => step(Step::Variable(*variable)),
                    Factor::Apply(operator, left, right) => {
                        let (left, right) = (left.fold(step), right.fold(step));
                        step(Step::Apply(*operator, left, right))
                    }
                };
                product = join(Operator::Mul, product, value, step);
            }
            if coefficient != 1 {
                product = join(
                    Operator::Mul,
                    product,
                    step(Step::Constant(coefficient)),
                    step,
                );
            }
            sum = product.and_then(|product| join(Operator::Add, sum, product, step));
        }
        if let Some(&constant) = constant {
            sum = join(Operator::Add, sum, step(Step::Constant(constant)), step);
        }
        sum.unwrap_or_else(|| step(Step::Constant(0)))
    }

    /// Its value, if `known` has each unknown and it does not divide by zero.
    pub fn evaluate(&self, known: impl Fn(Variable) -> Option<i128>) -> Option<i128> {
        self.fold(&mut |step: Step<Option<i128>>| match step {
            Step::Constant(value) => Some(value),
            Step::Variable(variable) => known(variable),
            Step::Apply(operator, left, right) => operator.evaluate(left?, right?),
        })
    }

    /// Replaces each unknown for which `replacement` has a value.
    pub fn substitute(&self, mut replacement: impl FnMut(Variable) -> Option<Self>) -> Self {
        self.fold(&mut |step: Step<Self>| match step {
            Step::Constant(value) => value.into(),
            Step::Variable(variable) => replacement(variable).unwrap_or_else(|| variable.into()),
            Step::Apply(operator, left, right) => left.apply(operator, right),
        })
    }

    /// Replaces each loop index with its item of `indices`.
    pub fn at(&self, indices: &[Self]) -> Self {
        let item = |variable: Variable| indices.get(variable.as_index()?).cloned();
        self.substitute(item)
    }

    /// Each unknown, once for each time that it occurs.
    pub fn variables(&self) -> Vec<Variable> {
        let mut variables = Vec::new();
        self.fold(&mut |step| {
            if let Step::Variable(variable) = step {
                variables.push(variable);
            }
        });
        variables
    }

    /// The loop indices in it.
    pub fn indices(&self) -> BTreeSet<usize> {
        let mut indices = BTreeSet::new();
        self.fold(&mut |step| {
            if let Step::Variable(Variable::Index(index)) = step {
                indices.insert(index);
            }
        });
        indices
    }

    /// Everything that it divides by, inner divisions first.
    pub fn divisors(&self) -> Vec<&Self> {
        let mut divisors = Vec::new();
        for factor in self.terms.keys().flatten() {
            if let Factor::Apply(operator, left, right) = factor {
                divisors.extend(left.divisors());
                divisors.extend(right.divisors());
                if matches!(operator, Operator::FloorDiv | Operator::Mod) {
                    divisors.push(right);
                }
            }
        }
        divisors
    }

    /// Whether indices are only added, scaled and divided by things that hold no index.
    pub(crate) fn is_affine(&self) -> bool {
        let degree = self.fold(&mut |step: Step<Option<bool>>| match step {
            Step::Constant(_) => Some(false),
            Step::Variable(variable) => Some(matches!(variable, Variable::Index(_))),
            Step::Apply(operator, left, right) => match (operator, left?, right?) {
                (Operator::Mul, true, true) | (Operator::FloorDiv | Operator::Mod, _, true) => None,
                (Operator::Min | Operator::Max, left, right) if left || right => None,
                (_, left, right) => Some(left || right),
            },
        });
        degree.is_some()
    }

    /// Splits it into `coefficient * variable + rest`, if `variable` occurs in no other way.
    pub fn split(&self, variable: Variable) -> Option<(Self, Self)> {
        let (mut coefficient, mut rest) = (Self::default(), Self::default());
        for (factors, &times) in &self.terms {
            let mut others = factors.clone();
            let found = factors
                .iter()
                .position(|factor| *factor == Factor::Variable(variable));
            let part = if found.is_some() {
                &mut coefficient
            } else {
                &mut rest
            };
            found.map(|position| others.remove(position));
            part.terms.insert(others, times);
        }
        let hidden = [&coefficient, &rest]
            .iter()
            .any(|part| part.variables().contains(&variable));
        (!hidden).then_some((coefficient, rest))
    }
}

impl From<i128> for Quantity {
    fn from(value: i128) -> Self {
        Self::term(Vec::new(), value)
    }
}

impl From<Variable> for Quantity {
    fn from(variable: Variable) -> Self {
        Self::term(vec![Factor::Variable(variable)], 1)
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        for (factors, times) in other.terms {
            let sum = self.terms.entry(factors).or_default();
            *sum = sum.saturating_add(times);
        }
        self.terms.retain(|_, times| *times != 0);
        self
    }
}

impl Mul for Quantity {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let mut product = Self::default();
        for (left, left_times) in &self.terms {
            for (right, right_times) in &other.terms {
                let mut factors = [&left[..], right].concat();
                factors.sort();
                product = product.add(Self::term(factors, left_times.saturating_mul(*right_times)));
            }
        }
        product
    }
}

impl Neg for Quantity {
    type Output = Self;

    fn neg(self) -> Self {
        self * Self::from(-1)
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(-other)
    }
}

#[cfg(test)]
mod tests;
