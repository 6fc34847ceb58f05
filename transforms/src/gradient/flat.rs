//! The backward pass of a branch computes that branch again, so a deep nest would cost the square of its size. This restates
//! a nest, or the blocks of a region, as a row of `scf.if`. Each holds one stretch of ops, and runs if control reaches that.

use super::calls::uses_memory;
use super::values::{contents, look_up};
use crate::stock::control::blocks::blocks_of;
use crate::stock::control::edges;
use crate::stock::ops::{all_ops, integer, placeholder};
use opsmith_builder::ir::{Block, Mapping};
use opsmith_builder::model::ScalarOp::{AndI, OrI, XorI};
use opsmith_builder::model::plan::IntegerPredicate::Eq;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A nest that is no deeper than this stays as it is. It passes fewer values, and tests less.
const DEEPEST: usize = 4;

/// The same, for the regions of one op and the blocks of one region.
const MOST_WAYS: usize = 8;

/// One way to get somewhere: whether it was taken, and the values that it brings.
type Way<'f> = (Value<'f>, Vec<Value<'f>>);

/// Whether `op` runs one of its regions once, and a row can stand for those.
fn is_branch(op: Op) -> bool {
    let is_known = |region| op.body(region).is_none() || in_order(blocks_of(op, region)).is_some();
    matches!(
        op.name(),
        "scf.if" | "scf.index_switch" | "scf.execute_region"
    ) && (0..op.region_count()).all(is_known)
}

/// Whether `op` is a branch that should become a row.
pub fn is_large(op: Op) -> bool {
    is_branch(op) && (op.region_count() > MOST_WAYS || is_deeper(op, DEEPEST))
}

fn is_deeper(op: Op, levels: usize) -> bool {
    let mut inner = op.blocks().flat_map(Block::ops);
    is_branch(op) && (levels == 0 || inner.any(|op| is_deeper(op, levels - 1)))
}

/// The results of `branch`, from a row.
pub fn as_row<'f>(builder: &Builder<'f>, branch: Op<'f>) -> Result<Vec<Value<'f>>> {
    Row::new(builder).branch(builder.truth(true)?, branch)
}

/// Makes one block of each region that has many, unless they form a loop. MLIR's `lift-cf-to-scf` takes quadratic time,
/// and refuses a block that cannot be reached.
pub fn join_blocks(module: &Builder) -> Result<()> {
    // A gradient cannot pass an `scf.if` that holds such an op, and a stretch may put it beside any other.
    let is_obstacle = |op: Op| uses_memory(op) || op.name().ends_with(".bitcast");
    let has_obstacles = all_ops(module)?.into_iter().any(is_obstacle);
    let is_clear = |op: Op| {
        let may_stop = |op: Op| is_obstacle(op) || op.name() == "func.call";
        !has_obstacles || !op.walk().into_iter().any(may_stop)
    };
    // The outer ones come first, since a row in a row would be spread out again.
    let mut pending = Vec::from_iter(module.block()?.ops());
    while let Some(mut op) = pending.pop() {
        if matches!(op.name(), "func.func" | "scf.execute_region")
            && let Some((blocks, end)) = in_order(blocks_of(op, 0))
            && (blocks.len() > MOST_WAYS && is_clear(op) || blocks.len() < op.blocks().count())
        {
            op = join(&module.at(op), op, &blocks, end)?;
        }
        pending.extend(op.blocks().flat_map(Block::ops));
    }
    Ok(())
}

fn join<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    blocks: &[Block<'f>],
    end: Op<'f>,
) -> Result<Op<'f>> {
    let types = Vec::from_iter(op.results().map(Value::type_ref));
    let new = builder.remake(op).results(&types).regions(1).build()?;
    let types = Vec::from_iter(blocks[0].arguments().map(Value::type_ref));
    let body = builder.add_block(new, 0, &types)?;
    let inside = &builder.at_end(body);
    let start = (inside.truth(true)?, body.arguments().collect());
    let results = Row::new(inside).blocks(blocks, start)?;
    inside.remake(end).operands(&results).build()?;
    builder.replace(op, &Vec::from_iter(new.results()))?;
    Ok(new)
}

/// Those of `blocks` that can be reached, each after those that lead to it, and an op that leaves them. `None` if a row
/// cannot stand for them.
fn in_order(blocks: Vec<Block<'_>>) -> Option<(Vec<Block<'_>>, Op<'_>)> {
    let first = *blocks.first()?;
    let (mut waiting, mut exit) = (FxHashMap::from_iter([(first, 0)]), None);
    let mut pending = vec![first];
    while let Some(block) = pending.pop() {
        let end = block.last()?;
        if matches!(end.name(), "func.return" | "scf.yield") {
            exit = Some(end);
        } else if edges(end).is_none() || cases(end).is_none() {
            return None;
        }
        for target in end.successors() {
            let count = waiting.entry(target).or_default();
            *count += 1;
            pending.extend((*count == 1).then_some(target));
        }
    }
    let (mut ordered, mut ready) = (Vec::new(), vec![first]);
    while let Some(block) = ready.pop() {
        ordered.push(block);
        for target in block.last()?.successors() {
            let count = waiting.get_mut(&target)?;
            *count -= 1;
            ready.extend((*count == 0).then_some(target));
        }
    }
    (ordered.len() == waiting.len()).then_some((ordered, exit?))
}

/// The numbers that a switch compares with. Any other op has none.
fn cases(op: Op) -> Option<Vec<i64>> {
    let list = op.attribute("cases").or(op.attribute("case_values"));
    list.map_or(Some(Vec::new()), |list| list.as_integers())
}

struct Row<'a, 'f> {
    builder: &'a Builder<'f>,
    mapping: Mapping<'f>,
}

impl<'a, 'f> Row<'a, 'f> {
    fn new(builder: &'a Builder<'f>) -> Self {
        let mapping = Mapping::default();
        Self { builder, mapping }
    }

    fn copies(&self, values: &[Value<'f>]) -> Vec<Value<'f>> {
        Vec::from_iter(values.iter().map(|&it| look_up(&self.mapping, it)))
    }

    /// What `blocks` return, if the first is entered by `start`.
    fn blocks(&mut self, blocks: &[Block<'f>], start: Way<'f>) -> Result<Vec<Value<'f>>> {
        let (mut entries, mut exits) =
            (FxHashMap::from_iter([(blocks[0], vec![start])]), Vec::new());
        for (&block, end) in blocks.iter().filter_map(|it| Some((it, it.last()?))) {
            let (is_reached, arguments) = self.merge(entries.remove(&block).unwrap_or_default())?;
            self.mapping.extend(block.arguments().zip(arguments));
            let operands = self.block(is_reached, block)?;
            let Some(edges) = edges(end) else {
                exits.push((is_reached, operands));
                continue;
            };
            for ((target, passed), is_taken) in edges.into_iter().zip(self.taken(is_reached, end)?)
            {
                let way = (is_taken, operands[passed].to_vec());
                entries.entry(target).or_default().push(way);
            }
        }
        Ok(self.merge(exits)?.1)
    }

    fn branch(&mut self, is_reached: Value<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
        let mut ways = Vec::new();
        for (region, is_taken) in self.taken(is_reached, op)?.into_iter().enumerate() {
            if let Some((blocks, _)) = in_order(blocks_of(op, region)) {
                ways.push((is_taken, self.blocks(&blocks, (is_taken, Vec::new()))?));
            }
        }
        Ok(self.merge(ways)?.1)
    }

    /// Whether each region or successor of `op` is taken.
    fn taken(&self, is_reached: Value<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
        let builder = self.builder;
        let split = |rest, test| -> Result<[Value<'f>; 2]> {
            let passes = builder.apply(AndI, &[rest, test])?;
            Ok([passes, builder.apply(XorI, &[rest, passes])?])
        };
        match (op.name(), &self.copies(&op.operands())[..]) {
            ("scf.if" | "cf.cond_br", &[test, ..]) => Ok(split(is_reached, test)?.into()),
            ("scf.index_switch" | "cf.switch", &[flag, ..]) => {
                // The default comes first.
                let mut taken = vec![is_reached];
                for case in cases(op).unwrap_or_default() {
                    let case = integer(builder, case.into(), flag.type_ref())?;
                    let [own, rest] = split(taken[0], builder.compare_integers(Eq, flag, case)?)?;
                    taken[0] = rest;
                    taken.push(own);
                }
                Ok(taken)
            }
            _ => Ok(vec![is_reached]),
        }
    }

    /// Adds the ops of `block`. Gives the operands of its terminator.
    fn block(&mut self, is_reached: Value<'f>, block: Block<'f>) -> Result<Vec<Value<'f>>> {
        let ((ops, yields), mut stretch) = (contents(block), Vec::new());
        let is_sure = is_reached.as_integer().is_some_and(|it| it != 0);
        for op in ops {
            if op.name() == "arith.constant" || is_sure && !is_branch(op) {
                // What always runs needs no `scf.if`. The rules look at constants, which one would hide.
                self.builder.copy(op, &mut self.mapping)?;
            } else if is_branch(op) {
                self.stretch(is_reached, &std::mem::take(&mut stretch))?;
                let results = self.branch(is_reached, op)?;
                self.mapping.extend(op.results().zip(results));
            } else {
                stretch.push(op);
            }
        }
        self.stretch(is_reached, &stretch)?;
        Ok(self.copies(&yields))
    }

    fn stretch(&mut self, is_reached: Value<'f>, ops: &[Op<'f>]) -> Result<()> {
        let Some(first) = ops.first() else {
            return Ok(());
        };
        let own = FxHashSet::from_iter(ops.iter().flat_map(|op| op.walk()));
        let leaves = |value: &Value<'f>| value.uses().iter().any(|(user, _)| !own.contains(user));
        let given = Vec::from_iter(ops.iter().flat_map(|op| op.results()).filter(leaves));
        let types = Vec::from_iter(given.iter().map(|it| it.type_ref()));
        let builder = self.builder.located(first.location());
        let results = builder.if_else(is_reached, &types, |inside, is_taken| {
            if !is_taken {
                return types.iter().map(|&of| placeholder(inside, of)).collect();
            }
            for &op in ops {
                inside.copy(op, &mut self.mapping)?;
            }
            Ok(self.copies(&given))
        })?;
        self.mapping.extend(given.into_iter().zip(results));
        Ok(())
    }

    /// Whether one of `ways` was taken, and its values.
    fn merge(&self, ways: Vec<Way<'f>>) -> Result<Way<'f>> {
        let (builder, mut ways) = (self.builder, ways.into_iter().rev());
        let (mut is_any, mut values) = ways.next().unwrap_or((builder.truth(false)?, Vec::new()));
        for (is_taken, own) in ways {
            is_any = builder.apply(OrI, &[is_any, is_taken])?;
            if own != values {
                let types = Vec::from_iter(own.iter().map(|it| it.type_ref()));
                let chosen = |_: &_, is_own| Ok(if is_own { &own } else { &values }.clone());
                values = builder.if_else(is_taken, &types, chosen)?;
            }
        }
        Ok((is_any, values))
    }
}
