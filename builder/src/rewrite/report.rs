//! What a rule set did, and why a rule did not apply.

use super::Rule;
use super::changes::Changes;
use crate::{Module, Place, Result};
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
    /// What has changed, if that was noted.
    pub(super) changes: Option<Changes>,
}

impl Report {
    /// How many rewrites were made.
    pub fn total(&self) -> usize {
        self.fired.iter().map(|(_, count)| count).sum()
    }

    /// One report for what a rule set did in two functions.
    pub(crate) fn merge(mut self, other: Self) -> Self {
        for ((_, total), (_, count)) in self.fired.iter_mut().zip(other.fired) {
            *total += count;
        }
        self.last = other.last.or(self.last);
        self.changes = self.changes.zip(other.changes).map(|(mut own, other)| {
            own.merge(other);
            own
        });
        self
    }

    /// The rules that have fired, and may have used a value that is out of scope.
    pub(super) fn suspects(&self) -> impl Iterator<Item = &Rule> {
        let fired = self.fired.iter().filter(|(_, count)| *count > 0);
        fired
            .map(|(rule, _)| &**rule)
            .filter(|rule| rule.may_use_any_value)
    }

    /// Verifies `module` after the run. If the changes were noted, it checks only what they can have broken.
    pub(crate) fn verify(&self, module: &Module) -> Result<()> {
        if self
            .changes
            .as_ref()
            .is_some_and(|changes| changes.keep_valid(module))
        {
            return Ok(());
        }
        module.verify().map_err(|error| {
            self.suspects().fold(error, |error, rule| {
                error.with_note(None, format!("the rule {rule} may have built this"))
            })
        })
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
