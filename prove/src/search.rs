//! Builds small functions that a rule's pattern matches. Guards and right sides are any Rust, so only running a rule tells what it does.
//!
//! On scalars, every way to type the pattern is listed. On tensors, sizes and attributes are drawn, and the verifier keeps those that fit.

mod attributes;
mod choices;
mod described;
mod formulas;
mod grow;
mod knobs;
mod pattern;
mod shapes;
mod skeleton;

pub use knobs::Among;
pub use skeleton::{FUNCTION, Order, Skeleton};

use choices::Choices;
use grow::{Plan, Style};
use opsmith_builder::Context;
use opsmith_builder::dialect::Description;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::rewrite::RuleSet;
use pattern::Node;
use rustc_hash::FxHashSet;
use std::time::Instant;

/// The most functions that are tried for one list of scalar types.
const MOST_LISTED: usize = 20_000;

/// If none of this many verifies, the ops are taken to need tensors.
const MOST_MISFITS: usize = 2000;

/// How many functions on tensors are drawn, and how many that the rule rewrites are enough. A class needs more for each member.
const MOST_DRAWN: usize = 4000;
const ENOUGH: usize = 120;
const FOR_EACH_MEMBER: usize = 2;

/// How many settings of its constants a drawn function gets to show that the rule rewrites it.
const PROBES: usize = 6;

/// The narrow types come first, so that a counterexample is small and is found soon.
const SCALARS: &[&str] = &[
    "i8",
    "i1",
    "i16",
    "i32",
    "i64",
    "index",
    "f16",
    "bf16",
    "f32",
    "f64",
    "complex<f32>",
    "complex<f64>",
];
const LANES: &[&str] = &[
    "tensor<2xi8>",
    "tensor<2xi1>",
    "tensor<2xi16>",
    "tensor<2xf16>",
    "tensor<2xf32>",
    "i1",
];

/// The functions for one rule.
pub struct Search<'c> {
    pub skeletons: Vec<Skeleton<'c>>,
    /// Whether it ended before each way to type the pattern with scalars was listed.
    pub is_cut_short: bool,
}

/// The functions for the rule at `position` of `rules`. The search ends early at `deadline`.
pub fn search<'c>(
    context: &'c Context,
    rules: &RuleSet,
    position: usize,
    deadline: Instant,
) -> Search<'c> {
    let mut is_cut_short = false;
    let (rule, vocabulary) = (&rules.rules()[position], vocabulary(rules));
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    let (knobs, members) = (
        knobs::Knobs::new(rule.proof_premises().numbers),
        pattern::Members::default(),
    );
    for root in Node::of(rule) {
        let plan = |style| Plan {
            root: &root,
            premises: rule.proof_premises(),
            vocabulary: &vocabulary,
            knobs: &knobs,
            members: &members,
            style,
        };
        for types in [SCALARS, LANES]
            .into_iter()
            .take(if root.is_arithmetic() { 2 } else { 1 })
        {
            let (mut choices, count) = (Choices::listing(), found.len());
            for attempt in 0..MOST_LISTED {
                found.extend(
                    grow::grow(context, &plan(Style::Listed(types)), &mut choices)
                        .filter(|it| seen.insert(it.key())),
                );
                let takes_no_scalars =
                    attempt == MOST_MISFITS && found.len() == count && !root.is_arithmetic();
                if takes_no_scalars || !choices.advance() {
                    break;
                } else if attempt + 1 == MOST_LISTED || Instant::now() > deadline {
                    is_cut_short |= found.len() > count;
                    break;
                }
            }
        }
        let (mut choices, mut wanted) = (
            Choices::drawing(),
            ENOUGH + FOR_EACH_MEMBER * root.member_count(&vocabulary),
        );
        for attempt in
            (0..MOST_DRAWN).take_while(|_| !root.is_arithmetic() && Instant::now() <= deadline)
        {
            let style = Style::Drawn {
                has_neighbours: attempt % 2 == 1,
            };
            let drawn =
                grow::grow(context, &plan(style), &mut choices).filter(|it| seen.insert(it.key()));
            if let Some(skeleton) = drawn.and_then(|it| it.if_rewritten(rules, position, PROBES)) {
                found.push(skeleton);
                wanted -= 1;
                if wanted == 0 {
                    break;
                }
            }
        }
    }
    // The first counterexample is then a small one.
    found.sort_by_cached_key(|it| {
        (
            it.is_drawn,
            if it.is_drawn {
                it.key().len()
            } else {
                it.widest.max(crate::corners::WHOLE_BITS) as usize
            },
        )
    });
    Search {
        skeletons: found,
        is_cut_short,
    }
}

/// The ops that `rules` name, and the classes and constants of their dialects. A guard may look for one of them around its pattern.
fn vocabulary(rules: &RuleSet) -> Vec<&'static Description> {
    let mut ops = Vec::new();
    for root in rules.rules().iter().flat_map(|rule| Node::of(rule)) {
        root.visit(&mut |description| ops.push(description));
    }
    let dialects = Vec::from_iter(ops.iter().filter_map(|op| op.dialect));
    for op in dialects.iter().flat_map(|dialect| dialect().ops) {
        ops.extend(op.classes.iter().chain(op.constant.is_some().then_some(op)));
    }
    if ops.iter().any(|op| op.name.starts_with("tensor."))
        || ops.iter().all(|op| ScalarOp::from_name(op.name).is_some())
    {
        ops.extend(
            [
                "linalg.generic",
                "tensor.collapse_shape",
                "tensor.expand_shape",
            ]
            .into_iter()
            .filter_map(pattern::stock),
        );
    }
    let mut seen = FxHashSet::default();
    ops.retain(|op| seen.insert(op.name));
    ops
}
