//! The nine passes that normalise TTIR.

mod align;
mod broadcasts;
mod canonical;
mod commute;
mod concats;
mod decompose;
mod evaluate;
mod folds;
mod inverse;
mod runs;
mod tm;
mod types;
mod weights;

use opsmith_builder::pass::{IntoPass, Pass, Pipeline};
use opsmith_builder::rewrite::{RuleSet, Strategy};

/// The eight passes that follow `canonicalize`, in order. Add each to a tool to make it a flag.
pub fn passes() -> [Pass; 8] {
    let folding_only = folds().renamed(
        "ttir-fold-constant-reshape-broadcast",
        "Folds reshapes and broadcasts into constants, along with TTIR's other folds.",
    );
    [
        align::ttir_predicate_type_alignment(),
        types::ttir_element_type_normalization(),
        decompose::ttir_to_ttir_decomposition(),
        with_folds(broadcasts::ttir_explicate_tms()).into_pass(),
        inverse::ttir_erase_inverse_ops(),
        inverse::ttir_move_reshape_to_constant(),
        folding_only.into_pass(),
        with_folds(broadcasts::ttir_implicit_broadcast_fold()).into_pass(),
    ]
}

/// All nine passes: `canonicalize`, then [`passes()`].
pub fn normalization() -> Pipeline {
    let first = Pipeline::new().stock("canonicalize");
    passes().into_iter().fold(first, Pipeline::pass)
}

/// The share of TTIR in `canonicalize`.
pub fn canonicalization() -> RuleSet {
    with_folds(canonical::patterns())
}

fn folds() -> RuleSet {
    let identities = folds::identities().and(folds::merged_reshapes());
    identities
        .and(evaluate::evaluations())
        .strategy(Strategy::BottomUp)
}

/// `rules`, which get their turn at an op if it does not fold.
fn with_folds(rules: RuleSet) -> RuleSet {
    let (name, doc) = (rules.name(), rules.doc());
    folds().and(rules).renamed(name, doc)
}
