//! What a rule set did, and why a rule did not apply.

use super::Rule;
use crate::Place;
use std::fmt;

/// What [`RuleSet::apply`](super::RuleSet::apply) did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Each rule, in order, with how often it fired.
    pub fired: Vec<(&'static Rule, usize)>,
    /// The rule that fired last.
    pub last: Option<&'static Rule>,
}

impl Report {
    /// How many rewrites were made.
    pub fn total(&self) -> usize {
        self.fired.iter().map(|(_, count)| count).sum()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.fired
            .iter()
            .try_for_each(|(rule, count)| writeln!(formatter, "{count:>8}  {rule}"))
    }
}

/// What became of one rule at one op.
#[derive(Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// The op's name.
    pub op: String,
    /// Where the op is.
    pub place: Option<Place>,
    /// The rule.
    pub rule: &'static Rule,
    /// Why the rule does not apply, or nothing if it does.
    pub reason: Option<String>,
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let place = crate::error::prefix(&self.place);
        match &self.reason {
            Some(reason) => write!(
                formatter,
                "{place}{} does not apply to `{}`: {reason}",
                self.rule, self.op
            ),
            None => write!(formatter, "{place}{} applies to `{}`", self.rule, self.op),
        }
    }
}
