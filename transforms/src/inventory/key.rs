//! Groups ops by configuration. MLIR keeps one copy of each type and attribute, so a key holds
//! handles, and no spelling matters.

use super::{Focus, instances, symbols};
use crate::stock::ops::{captures, definitions};
use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::{Op, Value};
use rustc_hash::FxHashMap;

/// The ops that have one configuration.
pub struct Group<'f> {
    pub first: Op<'f>,
    pub instances: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum Token<'f> {
    /// Starts an op, with its number of regions.
    Op(&'f str, usize),
    /// Starts a block, with its number of ops.
    Block(usize),
    /// Starts a region.
    Region,
    Attribute(&'f str, Attribute<'f>),
    /// The module in which its symbols are looked up.
    Scope(Option<Op<'f>>),
    Definition(TypeRef<'f>),
    /// A value from outside, and the number of its constant.
    Input(TypeRef<'f>, Option<usize>),
    Use(Option<usize>),
    Successor(Option<usize>),
}

/// The configurations among `ops`, in order of first appearance.
pub fn group<'f>(ops: &[Op<'f>], focus: Focus) -> Vec<Group<'f>> {
    let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
    let mut constants = Constants {
        focus,
        ..Constants::default()
    };
    for &op in ops
        .iter()
        .filter(|&&op| instances::is_configuration(op, focus))
    {
        let position = *positions.entry(key(op, &mut constants)).or_insert_with(|| {
            groups.push(Group {
                first: op,
                instances: 0,
            });
            groups.len() - 1
        });
        groups[position].instances += 1;
    }
    groups
}

/// A number for each constant op, which equal ones share.
#[derive(Default)]
struct Constants<'f> {
    focus: Focus,
    by_op: FxHashMap<Op<'f>, usize>,
    by_key: FxHashMap<Vec<Token<'f>>, usize>,
}

impl<'f> Constants<'f> {
    fn number(&mut self, op: Op<'f>) -> usize {
        if let Some(&known) = self.by_op.get(&op) {
            return known;
        }
        let (key, next) = (key(op, self), self.by_key.len());
        let number = *self.by_key.entry(key).or_insert(next);
        self.by_op.insert(op, number);
        number
    }
}

/// The properties and the other attributes of `op` as one sorted list.
pub fn attributes(op: Op<'_>) -> Vec<(&str, Attribute<'_>)> {
    let mut all = op.discardable_attributes();
    if let Some(properties) = op.properties() {
        match properties.entries() {
            // An unregistered op may have any attribute there.
            entries if entries.is_empty() && properties.to_string() != "{}" => {
                all.push(("properties", properties));
            }
            entries => all.extend(entries),
        }
    }
    if op.name().starts_with("linalg.") {
        // linalg does not fill in these defaults, and keeps a cache among the attributes.
        all.retain(|&(name, value)| match name {
            "strides" | "dilations" => value.as_integer() != Some(1),
            _ => name != "linalg.memoized_indexing_maps",
        });
    }
    all.sort_by_key(|&(name, _)| name);
    all
}

fn key<'f>(root: Op<'f>, constants: &mut Constants<'f>) -> Vec<Token<'f>> {
    let (ops, captures) = (root.walk(), captures(root));
    let inputs = root.operands().into_iter().chain(captures.iter().copied());
    let input = |value: Value<'f>| {
        let constant = constants.focus.constant(value);
        Token::Input(value.type_ref(), constant.map(|op| constants.number(op)))
    };
    let mut key: Vec<_> = inputs.map(input).collect();
    let (mut values, mut blocks) = (FxHashMap::default(), FxHashMap::default());
    if root.region_count() > 0 {
        let defined = ops.iter().copied().flat_map(definitions);
        values.extend(captures.into_iter().chain(defined).zip(0..));
        blocks.extend(ops.iter().flat_map(|op| op.blocks()).zip(0..));
    }
    for op in ops {
        key.push(Token::Op(op.name(), op.region_count()));
        for (name, value) in attributes(op) {
            key.push(Token::Attribute(name, value));
            if symbols::is_mentioned_in(value) {
                key.push(Token::Scope(symbols::scope(root)));
            }
        }
        key.extend((op.results()).map(|result| Token::Definition(result.type_ref())));
        for region in 0..op.region_count() {
            key.push(Token::Region);
            for block in std::iter::successors(op.body(region), |block| block.next()) {
                key.push(Token::Block(block.ops().count()));
                key.extend((block.arguments()).map(|value| Token::Definition(value.type_ref())));
            }
        }
        if op != root {
            let operands = op.operands().into_iter();
            key.extend(operands.map(|value| Token::Use(values.get(&value).copied())));
            key.extend((op.successors()).map(|to| Token::Successor(blocks.get(&to).copied())));
        }
    }
    key
}
