//! Finds the sizes that an op declares, such as the `N` of `2 * N`, from those that it is given.

use super::{Operator, Quantity, Variable};
use std::collections::{BTreeMap, BTreeSet};

/// Solves each `declared == actual` for the `open` sizes that it can. A plain name is preferred,
/// and then an expression that is linear in the one size left.
pub(crate) fn solve(
    equations: &[(Quantity, Quantity)],
    open: &BTreeSet<usize>,
) -> BTreeMap<usize, Quantity> {
    let mut solved = BTreeMap::new();
    loop {
        let solution = |(declared, actual): &(Quantity, Quantity)| {
            let declared = declared.substitute(|variable| match variable {
                Variable::Size(size) => solved.get(&size).cloned(),
                _ => None,
            });
            let mut unknowns =
                declared
                    .variables()
                    .into_iter()
                    .filter_map(|variable| match variable {
                        Variable::Size(size) if open.contains(&size) => Some(size),
                        _ => None,
                    });
            let size = unknowns
                .next()
                .filter(|&size| unknowns.all(|other| other == size))?;
            let (scale, rest) = declared.split(Variable::Size(size))?;
            Some((
                size,
                (actual.clone() - rest).apply(Operator::FloorDiv, scale),
            ))
        };
        let plain = equations
            .iter()
            .filter(|(declared, _)| declared.as_variable().is_some());
        match plain.chain(equations).find_map(solution) {
            Some((size, value)) => solved.insert(size, value),
            None => return solved,
        };
    }
}
