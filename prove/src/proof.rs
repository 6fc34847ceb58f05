//! What became of one rule, and exactly what that covers.

use crate::counterexample::Counterexample;
use opsmith_builder::rewrite::Rule;
use std::fmt;
use std::sync::Arc;

/// The most types that are listed in one clause.
const MOST_LISTED: usize = 16;

/// What became of a rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Verdict {
    /// It is right for all inputs of each instance that was covered.
    Proved,
    /// It is wrong here.
    Refuted(Counterexample),
    /// Neither, for this reason.
    Unknown(String),
}

/// The instances of a rule that are proved. An instance is a function with its types, constants and flags.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Coverage {
    /// How many there are.
    pub instances: usize,
    /// The types on scalars, such as `i8`, or `i8/i32` where a pattern has several.
    pub types: Vec<String>,
    /// Those at which every value of each constant and number was tried.
    pub every_constant: Vec<String>,
    /// Those at which only corners and some more were.
    pub some_constants: Vec<String>,
    /// Those at which only some combinations of the corners and the flags were.
    pub sampled: Vec<String>,
    /// The types that were left out, because the solver could not multiply or divide at their width in time.
    pub too_wide: Vec<String>,
    /// The elements of the tensors that were drawn.
    pub elements: Vec<String>,
    /// Their shapes.
    pub shapes: Vec<String>,
    /// What else limits the proof, such as an assumption.
    pub conditions: Vec<String>,
}

/// The verdict on one rule. It prints as one line, and then the counterexample if there is one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proof {
    /// The rule.
    pub rule: Arc<Rule>,
    /// What became of it.
    pub verdict: Verdict,
    /// What is proved, even if the verdict is another.
    pub coverage: Coverage,
}

impl Proof {
    /// Whether its verdict is [`Verdict::Proved`].
    pub fn is_proved(&self) -> bool {
        matches!(self.verdict, Verdict::Proved)
    }

    /// What has refuted it, if anything has.
    pub fn counterexample(&self) -> Option<&Counterexample> {
        if let Verdict::Refuted(counterexample) = &self.verdict {
            Some(counterexample)
        } else {
            None
        }
    }
}

pub(crate) fn add(list: &mut Vec<String>, item: &str) {
    if !list.iter().any(|it| it == item) {
        list.push(item.to_owned());
    }
}

fn listed(items: &[String]) -> String {
    match items.split_at_checked(MOST_LISTED) {
        Some((first, rest @ [_, _, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => items.join(", "),
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let lists = [
            ("for ", &self.types, ""),
            ("every constant at ", &self.every_constant, ""),
            ("corner constants at ", &self.some_constants, ""),
            ("some of the corners and flags at ", &self.sampled, ""),
            (
                "not for ",
                &self.too_wide,
                ", too wide to multiply or divide",
            ),
            ("for drawn attributes, and tensors of ", &self.elements, ""),
            ("of the shapes ", &self.shapes, ""),
        ];
        for (before, items, after) in lists.into_iter().filter(|it| !it.1.is_empty()) {
            write!(formatter, "{before}{}{after}; ", listed(items))?;
        }
        for condition in &self.conditions {
            write!(formatter, "{condition}; ")?;
        }
        write!(formatter, "{} instance(s)", self.instances)
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            rule,
            verdict,
            coverage,
        } = self;
        match verdict {
            Verdict::Proved => write!(formatter, "proved {rule}: {coverage}"),
            Verdict::Unknown(reason) if coverage.instances == 0 => {
                write!(formatter, "unknown {rule}: {reason}")
            }
            Verdict::Unknown(reason) => {
                write!(formatter, "unknown {rule}: {reason}; it holds {coverage}")
            }
            Verdict::Refuted(counterexample) => {
                write!(formatter, "refuted {rule}: for {}", listed(&coverage.types))?;
                counterexample
                    .to_string()
                    .lines()
                    .try_for_each(|line| write!(formatter, "\n  {line}"))
            }
        }
    }
}
