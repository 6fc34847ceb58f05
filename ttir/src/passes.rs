//! The nine passes that normalise TTIR.

mod align;
mod broadcasts;
mod canonical;
mod casts;
mod clamps;
mod commute;
mod concats;
mod decompose;
mod evaluate;
mod expansions;
mod folds;
mod inverse;
mod opaque;
mod required;
mod runs;
mod splats;
mod tm;
mod truth;
mod types;
mod weights;

use opsmith_builder::pass::{IntoPass, Pass, Pipeline};
use opsmith_builder::rewrite::{RuleSet, Strategy};
use opsmith_builder::{Module, Result};

/// The eight passes that follow `canonicalize`, in order. Add each to a tool to make it a flag.
pub fn passes() -> [Pass; 8] {
    [
        align::ttir_predicate_type_alignment(),
        types::ttir_element_type_normalization(),
        decompose::ttir_to_ttir_decomposition(),
        with_folds(broadcasts::ttir_explicate_tms()).into_pass(),
        inverse::ttir_erase_inverse_ops(),
        inverse::ttir_move_reshape_to_constant(),
        with_folds(splats::ttir_fold_constant_reshape_broadcast()).into_pass(),
        with_folds(broadcasts::ttir_implicit_broadcast_fold()).into_pass(),
    ]
}

/// All nine passes: `canonicalize`, then [`passes()`].
pub fn normalization() -> Pipeline {
    let first = Pipeline::new().stock("canonicalize");
    passes().into_iter().fold(first, Pipeline::pass)
}

/// Every rule set that the passes apply, for a proof.
pub fn rule_sets() -> Vec<RuleSet> {
    let moves = [
        commute::in_both_phases(),
        commute::upwards(),
        commute::downwards(),
        runs::upwards(),
        runs::downwards(),
        inverse::reshape_to_constant(),
    ];
    let broadcasts = [
        broadcasts::ttir_explicate_tms(),
        broadcasts::ttir_implicit_broadcast_fold(),
        splats::ttir_fold_constant_reshape_broadcast(),
    ];
    let others = [
        decompose::for_all(),
        decompose::for_device(),
        decompose::for_host(),
    ];
    let all = [canonicalization()]
        .into_iter()
        .chain(moves)
        .chain(broadcasts)
        .chain(others);
    let truth = types::explicit_truth().sparing(crate::attributes::has_unknown);
    all.map(|rules| rules.sparing(opaque::is_opaque))
        .chain([truth])
        .collect()
}

/// The share of TTIR in `canonicalize`.
pub fn canonicalization() -> RuleSet {
    with_folds(
        canonical::patterns()
            .and(casts::merged_casts())
            .and(clamps::simpler_clamps()),
    )
}

fn folds() -> RuleSet {
    let identities = folds::identities().and(folds::merged_reshapes());
    identities
        .and(evaluate::evaluations())
        .sparing(opaque::is_opaque)
        .strategy(Strategy::BottomUp)
}

/// `rules`, which get their turn at an op if it does not fold.
fn with_folds(rules: RuleSet) -> RuleSet {
    let (name, doc) = (rules.name(), rules.doc());
    folds().and(rules).renamed(name, doc)
}

/// With no rules, the driver only removes unused ops, and merges and moves constants.
fn tidy(module: &mut Module) -> Result<()> {
    let nothing = RuleSet::new("tidy", "", []).strategy(Strategy::BottomUp);
    nothing.apply(module)?;
    Ok(())
}
