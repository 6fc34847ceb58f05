//! Conditions on sizes and attributes.

use crate::quantity::Quantity;

/// How the sides of a [`Requirement`] must compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// `left == right`
    Equal,
    /// `left <= right`
    AtMost,
}

/// A condition on sizes and attributes. It is checked as soon as they are known.
#[derive(Clone, Debug)]
pub struct Requirement {
    /// The left side.
    pub left: Quantity,
    /// How it must compare with the right.
    pub relation: Relation,
    /// The right side.
    pub right: Quantity,
    /// It is void if any of these extents is zero.
    pub unless_empty: Vec<Quantity>,
    /// What is wrong if it fails.
    pub message: String,
    /// The values that explain a failure, with their labels.
    pub evidence: Vec<(&'static str, Quantity)>,
    /// It holds by construction when this size is inferred.
    pub(crate) implied_by: Option<usize>,
}

impl Requirement {
    pub(crate) fn new(
        left: Quantity,
        relation: Relation,
        right: Quantity,
        message: String,
    ) -> Self {
        Self {
            left,
            relation,
            right,
            unless_empty: Vec::new(),
            message,
            evidence: Vec::new(),
            implied_by: None,
        }
    }

    /// `left == right`, with both values as evidence.
    pub(crate) fn equal(left: Quantity, right: Quantity, message: String) -> Self {
        let evidence = vec![("found", left.clone()), ("expected", right.clone())];
        Self {
            evidence,
            ..Self::new(left, Relation::Equal, right, message)
        }
    }

    /// Whether it holds, if its form says.
    pub fn verdict(&self) -> Option<bool> {
        let gap = self.right.clone() - self.left.clone();
        if self
            .unless_empty
            .iter()
            .any(|extent| extent.as_constant() == Some(0))
        {
            return Some(true);
        }
        match (self.relation, gap.as_constant()) {
            (Relation::Equal, gap) => gap.map(|gap| gap == 0),
            (Relation::AtMost, Some(gap)) => Some(gap >= 0),
            (Relation::AtMost, None) => {
                // Wherever the requirement counts, each extent is at least one.
                let positive = |variable| self.unless_empty.contains(&Quantity::from(variable));
                let shifted = gap.substitute(|variable| {
                    positive(variable).then(|| Quantity::from(variable) + 1.into())
                });
                Quantity::default().is_at_most(&shifted).then_some(true)
            }
        }
    }

    /// Replaces unknowns throughout.
    pub fn map(&self, mut replace: impl FnMut(&Quantity) -> Quantity) -> Self {
        Self {
            left: replace(&self.left),
            right: replace(&self.right),
            unless_empty: self.unless_empty.iter().map(&mut replace).collect(),
            evidence: self
                .evidence
                .iter()
                .map(|(label, value)| (*label, replace(value)))
                .collect(),
            ..self.clone()
        }
    }

    /// The message, with the evidence that is known.
    pub fn explain(&self) -> String {
        let known =
            |(label, value): &(&str, Quantity)| Some(format!("{label} {}", value.as_constant()?));
        let evidence: Vec<_> = self.evidence.iter().filter_map(known).collect();
        if evidence.is_empty() {
            return self.message.clone();
        }
        let remedy = self.message.find("; ").unwrap_or(self.message.len());
        let (cause, remedy) = self.message.split_at(remedy);
        format!("{cause} ({}){remedy}", evidence.join(", "))
    }
}
