//! Rewrite rules, and the driver that applies them.
//!
//! `#[rewrite]` expands each arm of its `match` to a [`Rule`]: straight-line Rust that matches and
//! rewrites, and the shape of its pattern. A [`RuleSet`] builds one decision tree from the
//! shapes, so that an op is tried only against the rules that can match it.

mod attempt;
mod driver;
mod pattern;
mod report;
mod right_side;
mod tree;
mod worklist;

pub use attempt::Attempt;
pub use pattern::{Found, Pattern};
pub use report::{Explanation, Report};
pub use right_side::{Rewriter, erase, keep_attributes, replace_users, retyped};
pub use tree::{Shape, Slot};

pub use crate::convert::convert_types;
pub use crate::emit::{Group, decline};
pub use crate::ir::{Dense, rounded};

use crate::ir::{Builder, Module, Op};
use crate::{Place, Result};
use std::fmt;
use std::sync::{Arc, OnceLock};

/// One arm of a `#[rewrite]`.
#[derive(Debug)]
pub struct Rule {
    /// The name of its function.
    pub set: &'static str,
    /// Its pattern, as written.
    pub pattern: &'static str,
    /// Its file, line and column.
    pub place: (&'static str, u32, u32),
    /// What the IR must look like, for each alternative of its pattern.
    #[doc(hidden)]
    pub shapes: &'static [Shape],
    /// Why it does not apply, for each test that it can stop at.
    #[doc(hidden)]
    pub reasons: &'static [&'static str],
    /// Whether its right side has a builder or other code, and so may use values that it did not match.
    #[doc(hidden)]
    pub has_builder: bool,
    /// Matches it and, if it applies, rewrites.
    #[doc(hidden)]
    pub run: for<'f> fn(&mut Attempt<'f>, Op<'f>) -> Result<bool>,
}

impl Rule {
    /// Where it is written.
    pub fn place(&self) -> Place {
        Place {
            file: self.place.0.to_owned(),
            line: self.place.1,
            column: self.place.2,
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "`{}` of `{}` ({})",
            self.pattern,
            self.set,
            self.place()
        )
    }
}

/// Rules in order of priority. It is cheap to clone.
#[derive(Clone)]
pub struct RuleSet {
    name: &'static str,
    doc: &'static str,
    rules: Arc<[&'static Rule]>,
    tree: Arc<OnceLock<tree::Tree>>,
    strategy: Strategy,
    spared: Vec<Spared>,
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
    /// From the top down. It removes only the ops that are replaced.
    Conversion,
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

impl RuleSet {
    /// A set of `rules`. `name` and `doc` are those of its pass.
    #[doc(hidden)]
    pub fn new(
        name: &'static str,
        doc: &'static str,
        rules: impl IntoIterator<Item = &'static Rule>,
    ) -> Self {
        Self {
            name,
            doc,
            rules: rules.into_iter().collect(),
            tree: Arc::default(),
            strategy: Strategy::default(),
            spared: Vec::new(),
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

    /// Its rules.
    pub fn rules(&self) -> &[&'static Rule] {
        &self.rules
    }

    /// Its rules and then those of `other`, applied together under its name and strategy.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        let rules = self.rules.iter().chain(other.rules.iter()).copied();
        Self {
            strategy: self.strategy,
            spared: [self.spared, other.spared].concat(),
            ..Self::new(self.name, self.doc, rules)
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
        let report = match self.strategy.is_greedy() {
            true => module.edit(|builder| {
                let root = builder.block()?.parent();
                root.map_or_else(
                    || Ok(Report::default()),
                    |root| worklist::run(self, rewrites, builder, root),
                )
            })?,
            false => driver::run(self, rewrites, |visit| module.sweep(visit))?,
        };
        // Each new op is verified as it is made, but only this sees that its operands come before it.
        let mut builders = report
            .fired
            .iter()
            .filter(|(rule, count)| rule.has_builder && *count > 0)
            .peekable();
        match builders.peek().map(|_| module.verify()) {
            Some(Err(error)) => Err(builders.fold(error, |error, (rule, _)| {
                error.with_note(None, format!("the rule {rule} may have built this"))
            })),
            _ => Ok(report),
        }
    }

    /// [`apply`](Self::apply), for the ops inside `op`, from a pass of your own.
    ///
    /// # Errors
    ///
    /// As [`apply`](Self::apply).
    pub fn apply_within<'f>(&self, builder: &Builder<'f>, op: Op<'f>) -> Result<Report> {
        let outcome = match self.strategy.is_greedy() {
            true => worklist::run(self, usize::MAX, builder, op),
            false => driver::run(self, usize::MAX, |visit| builder.sweep(op, visit)),
        };
        builder.forget_facts();
        outcome
    }

    /// Says of each rule whether it applies to each op that is `chosen`, and why not. The module
    /// is left as it is.
    pub fn explain(
        &self,
        module: &Module,
        chosen: impl for<'f> Fn(Op<'f>) -> bool,
    ) -> Vec<Explanation> {
        module.clone().edit(|builder| {
            let ops = builder
                .block()
                .into_iter()
                .flat_map(|block| block.ops())
                .flat_map(Op::walk)
                .filter(|&op| chosen(op));
            let explain = |op, rule| Explanation {
                op: Op::name(op).to_owned(),
                place: op.location().place(),
                rule,
                reason: Attempt::explain(builder, &self.spared, rule, op),
            };
            ops.collect::<Vec<_>>()
                .into_iter()
                .flat_map(|op| self.rules.iter().map(move |&rule| explain(op, rule)))
                .collect()
        })
    }
}
