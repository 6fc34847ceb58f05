//! Reasoning about ranges: what a subscript can reach, and how far its index may go.
//!
//! Divisors are taken to be positive. Whoever relies on a bound checks that separately.

use super::{Factor, Operator, Quantity, Step, Variable};

impl Factor {
    fn quantity(&self) -> Quantity {
        Quantity::term(vec![self.clone()], 1)
    }

    fn is_never_negative(&self) -> bool {
        match self {
            Self::Variable(variable) => !matches!(
                variable,
                Variable::Attribute { signed: true, .. } | Variable::Scalar(_)
            ),
            Self::Apply(Operator::Mod, ..) => true,
            Self::Apply(Operator::Max, left, right) => {
                left.is_never_negative() || right.is_never_negative()
            }
            Self::Apply(_, left, right) => left.is_never_negative() && right.is_never_negative(),
        }
    }
}

impl Quantity {
    /// Whether its form proves that it is zero or more.
    pub(crate) fn is_never_negative(&self) -> bool {
        let positive = |(factors, &times): (&Vec<Factor>, &i128)| {
            times > 0 && factors.iter().all(Factor::is_never_negative)
        };
        self.terms.iter().all(positive)
    }

    /// Whether their form proves `self <= other`.
    pub fn is_at_most(&self, other: &Self) -> bool {
        let gap = other.clone() - self.clone();
        // `min(a, b)` is at most either, which is how the bound of a remainder is proved.
        let through_minimum = || {
            gap.terms
                .iter()
                .any(|(factors, &times)| match &factors[..] {
                    [minimum @ Factor::Apply(Operator::Min, left, right)] if times < 0 => {
                        let without = gap.clone() - minimum.quantity() * times.into();
                        [left, right]
                            .iter()
                            .any(|&side| (side.clone() * (-times).into()).is_at_most(&without))
                    }
                    _ => false,
                })
        };
        gap.is_never_negative() || through_minimum()
    }

    /// The least and greatest value of an affine quantity, while each index `i` runs over
    /// `0..extent(i)`. They are reached if [`has_exact_bounds`](Self::has_exact_bounds).
    pub fn bounds(&self, extent: impl Fn(usize) -> Self) -> (Self, Self) {
        self.fold(&mut |step: Step<(Self, Self)>| match step {
            Step::Constant(value) => (value.into(), value.into()),
            Step::Variable(Variable::Index(index)) => (0.into(), extent(index) - 1.into()),
            Step::Variable(variable) => (variable.into(), variable.into()),
            Step::Apply(Operator::Mul, left, right) => {
                let ((low, high), scale) = if right.0 == right.1 {
                    (left, right.0)
                } else {
                    (right, left.0)
                };
                let (first, last) = (low * scale.clone(), high * scale.clone());
                if scale.is_never_negative() {
                    (first, last)
                } else if (-scale).is_never_negative() {
                    (last, first)
                } else {
                    (
                        first.clone().apply(Operator::Min, last.clone()),
                        first.apply(Operator::Max, last),
                    )
                }
            }
            Step::Apply(Operator::Mod, (low, high), (divisor, _)) if low != high => {
                let last = divisor - 1.into();
                let high = if low.is_never_negative() {
                    high.apply(Operator::Min, last)
                } else {
                    last
                };
                (0.into(), high)
            }
            Step::Apply(operator, left, right) => (
                left.0.apply(operator, right.0),
                left.1.apply(operator, right.1),
            ),
        })
    }

    /// Whether [`bounds`](Self::bounds) are values that it takes, and not only limits.
    pub fn has_exact_bounds(&self) -> bool {
        let mentions = self
            .variables()
            .into_iter()
            .filter(|variable| matches!(variable, Variable::Index(_)));
        let exact = self.terms.keys().flatten().all(|factor| match factor {
            Factor::Apply(Operator::Mod, left, _) => {
                left.as_index().is_some() || left.indices().is_empty()
            }
            Factor::Apply(_, left, _) => left.has_exact_bounds(),
            Factor::Variable(_) => true,
        });
        exact && mentions.count() == self.indices().len()
    }

    /// The largest extent of `index` that keeps `self <= limit`, if `self` grows with it.
    pub(crate) fn largest_extent(
        &self,
        index: usize,
        limit: Self,
        extent: &impl Fn(usize) -> Self,
    ) -> Option<Self> {
        let holds_index = |factor: &Factor| factor.quantity().indices().contains(&index);
        let carrier = self
            .terms
            .keys()
            .flatten()
            .find(|factor| holds_index(factor))?;
        let (mut scale, mut rest) = (Self::default(), Self::default());
        for (factors, &times) in &self.terms {
            let others: Vec<_> = factors
                .iter()
                .filter(|&factor| factor != carrier)
                .cloned()
                .collect();
            if others.iter().any(holds_index) {
                return None;
            }
            let part = if others.len() < factors.len() {
                &mut scale
            } else {
                &mut rest
            };
            part.terms.insert(others, times);
        }
        let room = limit - rest.bounds(extent).1;
        if !scale.is_never_negative() {
            // `-(inner / divisor)` grows where `inner` falls.
            let scale = Some(-scale).filter(Self::is_never_negative)?;
            let Factor::Apply(Operator::FloorDiv, inner, divisor) = carrier else {
                return None;
            };
            let limit = room.apply(Operator::FloorDiv, scale) * divisor.clone();
            return (-inner.clone()).largest_extent(index, limit, extent);
        }
        let greatest = room.apply(Operator::FloorDiv, scale);
        match carrier {
            Factor::Variable(_) => Some((greatest + 1.into()).apply(Operator::Max, 0.into())),
            Factor::Apply(Operator::FloorDiv, inner, divisor) => inner.largest_extent(
                index,
                (greatest + 1.into()) * divisor.clone() - 1.into(),
                extent,
            ),
            Factor::Apply(..) => None,
        }
    }
}
