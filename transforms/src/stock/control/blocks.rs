//! Puts a region of `cf` branches in a form in which each block can be treated on its own.

use super::{edges, extend};
use opsmith_builder::ir::Block;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;

/// A block of a region, with the blocks that stand for its edges.
pub struct Stretch<'f> {
    /// The block itself, which holds its ops.
    pub block: Block<'f>,
    /// Each holds just a `cf.br`. There are none unless the block ends in a choice.
    edges: Vec<Block<'f>>,
}

impl<'f> Stretch<'f> {
    /// The stretches of a region, in which only `cf.br` then passes values to a block.
    ///
    /// `None` if the region has a branch of another dialect.
    pub fn all(builder: &Builder<'f>, op: Op<'f>, region: usize) -> Result<Option<Vec<Self>>> {
        let blocks = blocks_of(op, region);
        let mut entries = FxHashMap::<_, usize>::default();
        for branch in blocks.iter().filter_map(|block| block.last()) {
            if edges(branch).is_none() && branch.successors().next().is_some() {
                return Ok(None);
            }
            for target in branch.successors() {
                *entries.entry(target).or_default() += 1;
            }
        }
        let is_edge = |block: &Block<'f>| {
            let is_bare = block.first().is_some_and(|op| op.name() == "cf.br");
            is_bare && block.arguments().len() == 0 && entries[block] == 1
        };
        let mut stretches = Vec::new();
        for block in blocks {
            let mut edges = Vec::new();
            if let Some(choice) = block.last().filter(|op| op.name() != "cf.br") {
                edges.extend(choice.successors());
                if !edges.iter().all(is_edge) {
                    edges = split_edges(&builder.at(choice), choice)?;
                }
            }
            stretches.push(Self { block, edges });
        }
        let edges = FxHashSet::from_iter(stretches.iter().flat_map(|each| each.edges.clone()));
        stretches.retain(|stretch| !edges.contains(&stretch.block));
        Ok(Some(stretches))
    }

    /// Each block of a region, whatever its branches are.
    pub fn each_block(op: Op<'f>, region: usize) -> Vec<Self> {
        let alone = |block| Self {
            block,
            edges: Vec::new(),
        };
        blocks_of(op, region).into_iter().map(alone).collect()
    }

    /// The ops by which it is left: its own terminator, or the `cf.br` of each edge.
    pub fn exits(&self) -> Vec<Op<'f>> {
        match self.edges[..] {
            [] => Vec::from_iter(self.block.last().filter(|op| op.is_terminator())),
            _ => self.edges.iter().filter_map(|edge| edge.last()).collect(),
        }
    }

    /// The op of the block that holds `user`. An edge counts as the terminator.
    pub fn place_of(&self, user: Op<'f>) -> Option<Op<'f>> {
        if self.edges.contains(&user.block()?) {
            return self.block.last();
        }
        user.ancestors().find(|op| op.block() == Some(self.block))
    }
}

/// The blocks of one region of `op`.
pub fn blocks_of(op: Op<'_>, region: usize) -> Vec<Block<'_>> {
    std::iter::successors(op.body(region), |block| block.next()).collect()
}

fn split_edges<'f>(builder: &Builder<'f>, choice: Op<'f>) -> Result<Vec<Block<'f>>> {
    let (operands, mut blocks) = (choice.operands(), Vec::new());
    for (target, passed) in edges(choice).unwrap_or_default() {
        let block = builder.add_block_after(builder.block()?)?;
        branch(&builder.at_end(block), target, &operands[passed])?;
        blocks.push(block);
    }
    let mut bare = builder.remake(choice).operands(&operands[..1]);
    if choice.name() == "cf.switch" {
        let counts = builder.i32_array_attribute(&vec![0; blocks.len() - 1]);
        bare = bare.attribute("case_operand_segments", counts);
    }
    bare.segments(&[1, 0, 0]).successors(&blocks).build()?;
    builder.erase(choice)?;
    Ok(blocks)
}

/// Builds a `cf.br`.
pub fn branch<'f>(builder: &Builder<'f>, to: Block<'f>, passed: &[Value<'f>]) -> Result<Op<'f>> {
    builder
        .op("cf.br")
        .operands(passed)
        .successors(&[to])
        .build()
}

/// Has each value that `is_wanted` come to the later blocks that use it as an argument.
pub fn pass_as_arguments<'f>(
    builder: &Builder<'f>,
    stretches: &[Stretch<'f>],
    is_wanted: impl Fn(Value<'f>) -> bool,
) -> Result<()> {
    let (mut homes, mut sources) = (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
    let mut values = Vec::new();
    for stretch @ Stretch { block, edges } in stretches {
        homes.extend(edges.iter().chain([block]).map(|&part| (part, *block)));
        let targets = stretch.exits().into_iter().flat_map(Op::successors);
        for target in FxHashSet::from_iter(targets) {
            sources.entry(target).or_default().push(*block);
        }
        values.extend(block.arguments().chain(block.ops().flat_map(Op::results)));
    }
    values.retain(|&value| is_wanted(value));
    let home = |op: Op<'f>| {
        op.ancestors()
            .find_map(|op| homes.get(&op.block()?).copied())
    };
    let sources = |block| sources.get(&block).into_iter().flatten().copied();
    let mut passed = FxHashMap::<_, Vec<_>>::default();
    for value in values {
        let uses = value.uses();
        let mut pending: Vec<_> = uses.iter().filter_map(|&(user, _)| home(user)).collect();
        let mut names = FxHashMap::from_iter(value.block().map(|block| (block, value)));
        let mut takers = Vec::new();
        while let Some(block) = pending.pop() {
            if let Entry::Vacant(name) = names.entry(block) {
                name.insert(builder.add_argument(block, value.type_ref())?);
                takers.push(block);
                pending.extend(sources(block));
            }
        }
        for (user, position) in uses {
            let name = home(user).map_or(value, |block| names[&block]);
            builder.set_operand(user, position, name)?;
        }
        for taker in takers {
            for source in sources(taker) {
                let along_edge = passed.entry((source, taker)).or_default();
                along_edge.push(names[&source]);
            }
        }
    }
    for stretch in stretches {
        for exit in stretch.exits() {
            if let Some(target) = exit.successors().next()
                && let Some(more) = passed.get(&(stretch.block, target))
            {
                extend(builder, exit, more, &[])?;
            }
        }
    }
    Ok(())
}
