//! A list of Rust and stock passes.

use super::syntax::{self, Mention, mistake};
use super::{IntoPass, Pass, stock};
use crate::Result;
use crate::rewrite::RuleSet;

/// One pass of a pipeline.
#[derive(Clone, Debug)]
pub enum PipelineStep {
    /// A pass that is written in Rust.
    Rust(Pass),
    /// A rule set that stands in `func.func(..)`, and so is applied only inside functions.
    InFunctions(Pass),
    /// Stock passes in MLIR's pipeline syntax, such as `cse` or `func.func(canonicalize{top-down})`.
    Stock(String),
}

impl PipelineStep {
    /// The name of its pass.
    pub fn name(&self) -> &str {
        match self {
            Self::Rust(pass) | Self::InFunctions(pass) => pass.name(),
            Self::Stock(text) => match syntax::parse(text).as_deref() {
                Ok([only]) => only.name,
                _ => text,
            },
        }
    }

    /// Its rules, if it is a rule set.
    pub fn rules(&self) -> Option<&RuleSet> {
        match self {
            Self::Rust(pass) | Self::InFunctions(pass) => pass.rules(),
            Self::Stock(_) => None,
        }
    }

    fn parse(mention: &Mention, passes: &[Pass]) -> Result<Self> {
        let Mention {
            anchors,
            name,
            options,
        } = mention;
        let Some(pass) = passes.iter().rfind(|pass| pass.name() == *name) else {
            stock::find(name, passes.iter().map(Pass::name))?;
            return Ok(Self::Stock(mention.to_string()));
        };
        let pass = syntax::options(options)
            .try_fold(pass.clone(), |pass, (name, value)| pass.option(name, value))?;
        stock::check_anchors(anchors, |anchor| !stock::is_misspelt(anchor))?;
        match anchors[..] {
            [] => Ok(Self::Rust(pass)),
            ["func.func"] if pass.is_function_pass() => Ok(Self::Rust(pass)),
            ["func.func"] if pass.rules().is_some() => Ok(Self::InFunctions(pass)),
            [.., anchor] => Err(mistake(format!(
                "`{name}` cannot stand in `{anchor}(..)`; a Rust pass stands at the top of a pipeline, and a function pass or a rule set also in `func.func(..)`"
            ))),
        }
    }
}

/// Passes in order. The IR is verified before the first and after each.
#[derive(Clone, Debug)]
pub struct Pipeline {
    steps: Vec<PipelineStep>,
    pub(super) threads: bool,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::new()
    }
}

impl Pipeline {
    /// A pipeline with no passes.
    pub fn new() -> Self {
        Self {
            steps: Vec::new(),
            threads: true,
        }
    }

    /// Reads MLIR's pipeline syntax, such as `outline{prefix=k},func.func(simplify,cse)`, with or
    /// without `builtin.module(..)` around it. A name is that of one of `passes`, or else of a
    /// stock pass.
    ///
    /// # Errors
    ///
    /// If the syntax, a name or an option of a Rust pass is wrong. The options and anchors of
    /// stock passes need a context, and are left to [`check`](Self::check).
    pub fn parse(text: &str, passes: &[Pass]) -> Result<Self> {
        let mentions = syntax::parse_whole(text)?;
        let steps = mentions
            .iter()
            .map(|mention| PipelineStep::parse(mention, passes));
        Ok(Self {
            steps: steps.collect::<Result<_>>()?,
            ..Self::new()
        })
    }

    /// Adds a pass or a rule set.
    #[must_use]
    pub fn pass(mut self, pass: impl IntoPass) -> Self {
        self.steps.push(PipelineStep::Rust(pass.into_pass()));
        self
    }

    /// Adds stock passes. One that is not nested runs on the ops that it is made for.
    #[must_use]
    pub fn stock(self, passes: &str) -> Self {
        // A mistake is reported when the pipeline runs.
        let unparsed = |_| Self {
            steps: vec![PipelineStep::Stock(passes.to_owned())],
            ..Self::new()
        };
        self.then(Self::parse(passes, &[]).unwrap_or_else(unparsed))
    }

    /// Adds the passes of `other`.
    #[must_use]
    pub fn then(mut self, other: Self) -> Self {
        self.steps.extend(other.steps);
        self
    }

    /// Says whether passes may run on several functions at once, as they do by default.
    #[must_use]
    pub fn threads(self, threads: bool) -> Self {
        Self { threads, ..self }
    }

    /// Its passes.
    pub fn steps(&self) -> &[PipelineStep] {
        &self.steps
    }
}
