//! What a rule set did, and why a rule did not apply.

use super::Rule;
use crate::Place;
use std::fmt;
use std::sync::Arc;

/// What [`RuleSet::apply`](super::RuleSet::apply) did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// Each rule, in order, with how often it fired.
    pub fired: Vec<(Arc<Rule>, usize)>,
    /// The rule that fired last.
    pub last: Option<Arc<Rule>>,
}

impl Report {
    /// How many rewrites were made.
    pub fn total(&self) -> usize {
        self.fired.iter().map(|(_, count)| count).sum()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (rule, count) in &self.fired {
            writeln!(formatter, "{count:>8}  {rule}")?;
        }
        Ok(())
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
    pub rule: Arc<Rule>,
    /// Why the rule does not apply, or nothing if it does.
    pub reason: Option<String>,
}

impl fmt::Display for Explanation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let place = crate::error::prefix(&self.place);
        let (rule, op) = (&self.rule, &self.op);
        match &self.reason {
            Some(why) => write!(formatter, "{place}{rule} does not apply to `{op}`: {why}"),
            None => write!(formatter, "{place}{rule} applies to `{op}`"),
        }
    }
}
