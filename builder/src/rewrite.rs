//! Rewrite rules, and the driver that applies them.
//!
//! A [`Rule`] has code that matches and rewrites, and the shape of its pattern. `#[rewrite]` writes that
//! code for each arm of its `match`, and [`Rule::new`] follows a [`LeftSide`] instead. A [`RuleSet`] builds
//! one decision tree from the shapes, so that an op is tried only against the rules that can match it.

mod attempt;
mod branch;
mod changes;
mod conversion;
mod driver;
mod left_side;
mod mistakes;
mod pattern;
mod premises;
mod report;
mod right_side;
mod rule;
mod tree;
mod worklist;

pub use attempt::{Attempt, Inquirer};
pub use branch::{Branch, Unlike};
pub use conversion::{Conversion, Selector};
pub use left_side::LeftSide;
pub use mistakes::{Comparable, Part, listing};
pub use pattern::{Found, FromAttributeValue, Pattern};
pub use premises::{Assumption, Premises, Side};
pub use report::{Explanation, Report};
pub use right_side::{Rewriter, erase, keep_attributes, replace_users, retyped};
pub use rule::Rule;
pub use tree::{Shape, Slot};

pub use crate::emit::{Group, decline};
pub use crate::ir::{Dense, rounded};

use crate::Result;
use crate::ir::{Builder, Module, Op};
use std::cmp::Reverse;
use std::sync::{Arc, OnceLock};

/// Rules in order of priority. It is cheap to clone.
#[derive(Clone)]
pub struct RuleSet {
    name: &'static str,
    doc: &'static str,
    rules: Arc<[Arc<Rule>]>,
    tree: Arc<OnceLock<tree::Tree>>,
    strategy: Strategy,
    spared: Vec<Spared>,
    /// Whether its report says what it has changed, and whoever applies it then verifies that.
    notes_changes: bool,
}

/// Whether rules must leave an op alone.
type Spared = for<'f> fn(Op<'f>) -> bool;

/// The order in which a [`RuleSet`] visits ops, and what it tidies up on the way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strategy {
    /// From the top down. It removes the pure ops that a rewrite leaves unused.
    #[default]
    Sweep,
    /// As MLIR's greedy driver, from the top down. It removes every unused pure op, merges equal
    /// constants, and moves them to the start of their function.
    TopDown,
    /// The same, from the bottom up. That suits rules that move ops upwards.
    BottomUp,
}

impl Strategy {
    fn is_greedy(self) -> bool {
        matches!(self, Self::TopDown | Self::BottomUp)
    }
}

fn by_benefit(mut rules: Vec<Arc<Rule>>) -> Arc<[Arc<Rule>]> {
    rules.sort_by_key(|rule| Reverse(rule.benefit));
    rules.into()
}

impl RuleSet {
    /// A set of `rules`, which are tried in order of benefit and then as listed. `name` and `doc` are those
    /// of its pass.
    pub fn new(
        name: &'static str,
        doc: &'static str,
        rules: impl IntoIterator<Item = Rule>,
    ) -> Self {
        let adopt = |mut rule: Rule| {
            rule.set = name;
            Arc::new(rule)
        };
        Self {
            name,
            doc,
            rules: by_benefit(rules.into_iter().map(adopt).collect()),
            tree: Arc::default(),
            strategy: Strategy::default(),
            spared: Vec::new(),
            notes_changes: false,
        }
    }

    /// Its name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its documentation.
    pub fn doc(&self) -> &'static str {
        self.doc
    }

    /// Its rules, in the order in which they are tried.
    pub fn rules(&self) -> &[Arc<Rule>] {
        &self.rules
    }

    /// Its rules and then those of `other`, applied together under its name and strategy.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self {
            rules: by_benefit([&*self.rules, &*other.rules].concat()),
            tree: Arc::default(),
            spared: [self.spared, other.spared].concat(),
            ..self
        }
    }

    /// The same rules, which decline if `test` holds for any op that their pattern has matched.
    /// That also binds the rules that are joined to them with [`and`](Self::and).
    #[must_use]
    pub fn sparing(mut self, test: for<'f> fn(Op<'f>) -> bool) -> Self {
        self.spared.push(test);
        self
    }

    /// The same rules, applied in another way.
    #[must_use]
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, ..self }
    }

    /// The same rules under another name.
    #[must_use]
    pub fn renamed(self, name: &'static str, doc: &'static str) -> Self {
        Self { name, doc, ..self }
    }

    /// The same rules for a module that verifies. The caller must call [`Report::verify`] after them.
    pub(crate) fn noting_changes(self) -> Self {
        Self {
            notes_changes: true,
            ..self
        }
    }

    /// Applies the rules until none applies, and removes the pure ops that this leaves unused.
    ///
    /// # Errors
    ///
    /// If a rule fails, panics or builds invalid IR, or the rules go round in a cycle. The error
    /// names the rules, and the module holds the rewrites made until then.
    pub fn apply(&self, module: &mut Module) -> Result<Report> {
        self.apply_at_most(module, usize::MAX)
    }

    /// [`apply`](Self::apply), but stops after `rewrites` rewrites. That finds a faulty one by bisection.
    ///
    /// # Errors
    ///
    /// As [`apply`](Self::apply).
    pub fn apply_at_most(&self, module: &mut Module, rewrites: usize) -> Result<Report> {
        let report = if self.strategy.is_greedy() {
            module.edit(|builder| match builder.block()?.parent() {
                Some(root) => worklist::run(self, rewrites, builder, root),
                None => Ok(Report::default()),
            })?
        } else {
            driver::run(self, rewrites, |visit| module.sweep(visit))?
        };
        // Each new op is verified as it is made, but only this sees that its operands come before it.
        if !self.notes_changes && report.suspects().next().is_some() {
            report.verify(module)?;
        }
        Ok(report)
    }

    /// [`apply`](Self::apply), for the ops inside `op`, from a pass of your own.
    ///
    /// # Errors
    ///
    /// As [`apply`](Self::apply).
    pub fn apply_within<'f>(&self, builder: &Builder<'f>, op: Op<'f>) -> Result<Report> {
        builder.check_own(op)?;
        let outcome = if self.strategy.is_greedy() {
            worklist::run(self, usize::MAX, builder, op)
        } else {
            driver::run(self, usize::MAX, |visit| builder.sweep(op, visit))
        };
        builder.forget_facts();
        outcome
    }

    /// Tries its rule at `position` once, at `op`, and tidies nothing up. Returns whether it rewrote.
    ///
    /// # Errors
    ///
    /// If the rule fails.
    #[doc(hidden)]
    pub fn try_rule<'f>(&self, position: usize, builder: &Builder<'f>, op: Op<'f>) -> Result<bool> {
        let mut attempt = Attempt::new(builder, &self.spared);
        let has_rewritten = attempt.run(&self.rules[position], op)?;
        if let Some(request) = attempt.outlining.take() {
            request.grant(builder, &mut Default::default())?;
        }
        Ok(has_rewritten)
    }

    /// Says of each rule whether it applies to each op that is `chosen`, and why not. The module
    /// is left as it is.
    pub fn explain(
        &self,
        module: &Module,
        chosen: impl for<'f> Fn(Op<'f>) -> bool,
    ) -> Vec<Explanation> {
        module.clone().edit(|builder| {
            let top = builder.block().into_iter().flat_map(|block| block.ops());
            let ops: Vec<_> = top.flat_map(Op::walk).filter(|&op| chosen(op)).collect();
            let mut explanations = Vec::new();
            for op in ops {
                explanations.extend(self.rules.iter().map(|rule| Explanation {
                    op: op.name().to_owned(),
                    place: op.location().place(),
                    rule: rule.clone(),
                    reason: Attempt::explain(builder, &self.spared, rule, op, None),
                }));
            }
            explanations
        })
    }
}
