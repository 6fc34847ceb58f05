//! How far in its block the memory of each memref is needed.

use super::Lifetimes;
use super::ownership::{Owned, Owner};
use crate::stock::control::blocks::Stretch;
use opsmith_builder::{Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

#[derive(Clone, Default)]
pub struct Reach<'f> {
    /// The last op of the block that uses it, or an alias of it.
    pub last: Option<Op<'f>>,
    pub escapes: bool,
    /// Each exit and operand by which it may leave the block.
    pub leaves: BTreeSet<(usize, usize)>,
}

impl<'f> Reach<'f> {
    fn extend_to(&mut self, op: Option<Op<'f>>) {
        let is_earlier = |last: Op<'f>| op.is_some_and(|op| last.is_before(op));
        if self.last.is_none_or(is_earlier) {
            self.last = op;
        }
    }

    fn add(&mut self, other: &Self) {
        self.extend_to(other.last);
        self.escapes |= other.escapes;
        self.leaves.extend(&other.leaves);
    }
}

impl<'f> Lifetimes<'_, 'f> {
    /// The reach of each memref that the block defines. It goes backwards, so each use is seen once.
    pub(super) fn reaches(
        &self,
        stretch: &Stretch<'f>,
        exits: &[Op<'f>],
        owners: &[Owner<'f>],
    ) -> FxHashMap<Value<'f>, Reach<'f>> {
        let owned = FxHashMap::from_iter(owners.iter().map(|owner| (owner.buffer, owner.owned)));
        let mut groups: Vec<Vec<_>> = vec![stretch.block.arguments().collect()];
        groups.extend(stretch.block.ops().map(|op| op.results().collect()));
        let mut reaches = FxHashMap::default();
        for mut siblings in groups.into_iter().rev() {
            siblings.retain(|value| value.type_ref().is_memref());
            let reach = |&memref| self.reach(stretch, exits, memref, &reaches);
            let mut found: Vec<_> = siblings.iter().map(reach).collect();
            // A result or an argument that is not owned may be a view of one beside it that is.
            let mut shared = Reach::default();
            for (memref, reach) in siblings.iter().zip(&found) {
                if owned.get(memref) != Some(&Owned::Always) {
                    shared.add(reach);
                }
            }
            for (memref, reach) in siblings.iter().zip(&mut found) {
                if owned.contains_key(memref) {
                    reach.add(&shared);
                }
            }
            reaches.extend(siblings.into_iter().zip(found));
        }
        reaches
    }

    fn reach(
        &self,
        stretch: &Stretch<'f>,
        exits: &[Op<'f>],
        memref: Value<'f>,
        later: &FxHashMap<Value<'f>, Reach<'f>>,
    ) -> Reach<'f> {
        let mut reach = Reach {
            last: memref.definition(),
            ..Reach::default()
        };
        let (mut seen, mut pending) = (FxHashSet::default(), vec![memref]);
        while let Some(value) = pending.pop() {
            for (user, position) in value.uses() {
                if self.added.contains(&user) {
                    continue;
                }
                let (place, own) = (stretch.place_of(user), self.aliases.use_by(user, position));
                reach.extend_to(place);
                reach.escapes |= own.escapes || place.is_none();
                if let Some(exit) = exits.iter().position(|&exit| exit == user) {
                    reach.leaves.insert((exit, position));
                    continue;
                }
                reach.escapes |= place == Some(user) && user.is_terminator();
                for alias in own.aliases.into_iter().filter(|&alias| seen.insert(alias)) {
                    match later.get(&alias) {
                        Some(known) => reach.add(known),
                        None => pending.push(alias),
                    }
                }
            }
        }
        reach
    }
}
