//! Restates a value in other indices, for the statements that are joined or taken apart.

use super::Resolver;
use crate::formula::*;
use crate::quantity::{Quantity, Variable};
use std::collections::BTreeMap;

/// What each of some indices is in terms of new ones. That of a `..` is just another index.
pub(super) type Moves = BTreeMap<IndexId, Quantity>;

fn move_quantity(quantity: &Quantity, moves: &Moves) -> Quantity {
    quantity.substitute(|variable| match variable {
        Variable::Index(index) => moves.get(&index).cloned(),
        _ => None,
    })
}

impl Resolver<'_> {
    /// Whether `root` holds no reduction.
    pub(super) fn can_move(&self, root: NodeId) -> bool {
        let mut nodes = self.formula.descendants(root).into_iter();
        nodes.all(|node| !matches!(self.formula.nodes[node].kind, NodeKind::Reduce(_)))
    }

    /// A copy of `root`, which [`can_move`](Self::can_move).
    pub(super) fn moved(&mut self, root: NodeId, moves: &Moves) -> NodeId {
        let mut nodes = self.formula.descendants(root);
        // A node is made after its parts.
        nodes.sort_unstable();
        let mut copies = BTreeMap::new();
        for id in nodes {
            let node = &self.formula.nodes[id];
            if !node.indices.iter().any(|index| moves.contains_key(index)) {
                continue;
            }
            let copy = |part: &mut NodeId| *part = *copies.get(part).unwrap_or(part);
            let (mut kind, element) = (node.kind.clone(), node.element);
            match &mut kind {
                NodeKind::Quantity(quantity) => *quantity = move_quantity(quantity, moves),
                NodeKind::Apply(_, parts) => parts.iter_mut().for_each(copy),
                NodeKind::If(test, then, otherwise) => {
                    [test, then, otherwise].into_iter().for_each(copy)
                }
                NodeKind::Read(read) => {
                    for subscript in &mut read.subscripts {
                        match subscript {
                            Subscript::Computed(part) => copy(part),
                            _ => *subscript = move_subscript(subscript, moves),
                        }
                    }
                }
                _ => unreachable!("no other node that can move has an index"),
            }
            let is_index = node.is_index;
            let new = self.node(kind, element);
            self.formula.nodes[new].is_index = is_index;
            copies.insert(id, new);
        }
        *copies.get(&root).unwrap_or(&root)
    }
}

/// `subscript` in the new indices, unless it is computed.
pub(super) fn move_subscript(subscript: &Subscript, moves: &Moves) -> Subscript {
    match subscript {
        Subscript::Affine(quantity) => Subscript::Affine(move_quantity(quantity, moves)),
        Subscript::Batch(index) => Subscript::Batch(
            moves
                .get(index)
                .and_then(Quantity::as_index)
                .unwrap_or(*index),
        ),
        Subscript::Computed(_) => subscript.clone(),
    }
}
