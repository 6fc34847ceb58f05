//! When one stencil feeds another, the whole image between them would go through memory. Here they take
//! turns on a few rows each, and only the rows that are still needed exist, in a ring that stays in the cache.
//!
//! Threads share bands of rows. A thread that starts in the middle first computes the rows that its
//! rings need, so no band waits for another.

mod chain;
mod emit;
mod plan;
mod positions;
mod reach;
mod siblings;

use super::may_be_split;
use super::sizes::Sizes;
use chain::Chain;
use opsmith_builder::model::quantity::Operator::{Max, Min};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result};
use opsmith_transforms::stock::ops::ops_named;
use opsmith_transforms::stock::structured::Generic;
use opsmith_transforms::stock::symbols::product;
use plan::Plan;
use rustc_hash::FxHashSet;

/// Each row has a cost of its own, threads need rows to share, and a small image stays in the cache anyway.
const SHORTEST_ROW: i128 = 192;
const FEWEST_ROWS: i128 = 32;
const FEWEST_ELEMENTS: i128 = 1 << 17;

/// Returns the generics that are left to split. Those that run by rows are split already.
pub fn roll_chains<'f>(module: &Builder<'f>) -> Result<Vec<Op<'f>>> {
    let (mut left, calls) = (
        ops_named(module, "linalg.generic")?,
        ops_named(module, "func.call")?,
    );
    let mut seen = FxHashSet::default();
    for op in chain::possible_ends(&left).into_iter().rev() {
        if seen.contains(&op) {
            continue;
        }
        let Some(last) = Generic::read(op).filter(may_be_split) else {
            continue;
        };
        let chain = Chain::ending_in(module, last, &calls)?;
        for start in 0..chain.stages.len().saturating_sub(1) {
            let stages = &chain.stages[start..];
            if let Some((plan, sizes)) = best_plan(module, stages, &calls)? {
                seen.extend(stages.iter().map(|stage| stage.op));
                left.extend(emit::replace(module, &plan, sizes)?);
                break;
            }
        }
    }
    Ok(left)
}

/// Rows run along the outermost dimension in which a stage reads its neighbours, if there is one.
fn best_plan<'f>(
    module: &Builder<'f>,
    stages: &[Generic<'f>],
    calls: &[Op<'f>],
) -> Result<Option<(Plan<'f>, Sizes<'f>)>> {
    let Some(mut sizes) = Sizes::across(module, stages)? else {
        return Ok(None);
    };
    let rank = stages
        .last()
        .map_or(0, |last| last.outputs[0].subscripts.len());
    let mut plans = Vec::new();
    for axis in 0..rank.saturating_sub(1) {
        if let Some(plan) = Plan::new(stages, axis, &mut sizes, calls)?
            && margins(&plan)
                .iter()
                .all(|it| it.as_constant().is_none_or(|it| it >= 0))
        {
            plans.push(plan);
        }
    }
    let best = plans
        .into_iter()
        .min_by_key(|plan| plan.lag() == 0 && !plan.shares_rows());
    Ok(best.map(|plan| (plan, sizes)))
}

/// It pays to roll if none of these is negative.
fn margins(plan: &Plan) -> Vec<Quantity> {
    let mut margins = Vec::new();
    for version in &plan.versions {
        let (shape, axis) = (&version.shape, version.axis);
        margins.extend([
            shape[axis].clone() - FEWEST_ROWS.into(),
            product(shape[axis + 1..].to_vec()) - SHORTEST_ROW.into(),
            product(shape.clone()) - FEWEST_ELEMENTS.into(),
        ]);
    }
    let rows = || plan.stages.iter().map(|stage| stage.rows.clone());
    let extreme = |operator| rows().reduce(|left, right| left.apply(operator, right));
    if let Some((least, most)) = extreme(Min).zip(extreme(Max)) {
        margins.push(least * 2.into() - most);
    }
    margins.sort();
    margins.dedup();
    margins
}
