//! The share of declared dialects in `canonicalize`.

use super::{PipelineStep, syntax};
use crate::ir::{Module, Op};
use crate::rewrite::{RuleSet, Strategy};
use crate::{Result, dialect::Dialect};

/// The interface of a [`Dialect`] that gives its rules for `canonicalize`.
pub struct Canonicalization(pub fn() -> RuleSet);

/// The ops that `step` is nested under, if it is `canonicalize`.
pub fn anchors(step: &PipelineStep) -> Option<Vec<&str>> {
    let PipelineStep::Stock(text) = step else {
        return None;
    };
    let [only] = syntax::parse(text).ok()?.try_into().ok()?;
    (only.name == "canonicalize").then_some(only.anchors)
}

/// The rules of the dialects that have ops in `module`, if there are any.
pub fn rules(module: &Module) -> Option<RuleSet> {
    let mut dialects = Vec::<&Dialect>::new();
    module.read(|body| {
        let ops = body.ops().flat_map(Op::walk);
        for dialect in ops.filter_map(|op| Some(op.description()?.dialect?())) {
            if dialects.iter().all(|known| known.name != dialect.name) {
                dialects.push(dialect);
            }
        }
    });
    let sets = dialects
        .iter()
        .filter_map(|each| Some(each.interface::<Canonicalization>()?.0()));
    Some(sets.reduce(RuleSet::and)?.strategy(Strategy::TopDown))
}

/// Applies `rules` inside the ops that `anchors` lead to. Returns whether any fired.
pub fn apply(rules: &RuleSet, anchors: &[&str], module: &mut Module) -> Result<bool> {
    let fired = module.edit(|builder| -> Result<usize> {
        let mut roots = Vec::from_iter(builder.block()?.parent());
        for &anchor in anchors {
            let inner = roots
                .into_iter()
                .flat_map(Op::blocks)
                .flat_map(|block| block.ops());
            roots = inner
                .filter(|op| op.name() == anchor || anchor == "any" && op.is_isolated())
                .collect();
        }
        let apply = |root| Ok(rules.apply_within(builder, root)?.total());
        roots.into_iter().map(apply).sum()
    })?;
    module.verify()?;
    Ok(fired > 0)
}
