//! Bufferization compares each read of some memory with each write, for every op that uses it. A long
//! chain of updates, as an unrolled loop has, would take it quartic time.
//!
//! So this cuts such a chain into short ones that seem unrelated: the tensor becomes a memref, and then
//! a tensor again. That is right only if no other tensor can reach the memory afterwards. To know it,
//! the tensors of a block are put in families, such that any two that may share memory are in one.

use super::LAYOUT;
use super::claims::{
    claimed_buffer, is_read_only, is_tensor, mark, read_only_twin, writable_tensor,
};
use crate::stock::control::is_in_loop;
use crate::stock::ops::{all_ops, is_plain, tensor_copy};
use opsmith_builder::ir::Block;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashMap;

/// The updates after which a chain is cut, if that is free.
const LONG: usize = 12;

/// The updates after which a chain is cut with a copy, unless a loop would repeat that.
const TOO_LONG: usize = 32;

/// The uses of a read-only tensor that bufferization gets to see together.
const MOST_USES: usize = 64;

/// The place of a use that is not in the block.
const ELSEWHERE: usize = usize::MAX;

pub fn cut_all(module: &Builder) -> Result<()> {
    let blocks = Vec::from_iter(all_ops(module)?.into_iter().flat_map(Op::blocks));
    for &block in &blocks {
        if block.ops().nth(LONG).is_some() {
            cut(module, block)?;
        }
    }
    for block in blocks {
        let results = block.ops().flat_map(Op::results);
        for value in Vec::from_iter(block.arguments().chain(results)) {
            if is_tensor(value)
                && is_read_only(value)
                && is_plain(value)
                && mark(value, LAYOUT).is_none()
            {
                spread_uses(module, block, value)?;
            }
        }
    }
    Ok(())
}

fn spread_uses<'f>(module: &Builder<'f>, block: Block<'f>, tensor: Value<'f>) -> Result<()> {
    for uses in tensor.uses().chunks(MOST_USES).skip(1) {
        let builder = tensor
            .definition()
            .map_or(module.at_start(block), |op| module.after(op));
        let twin = read_only_twin(&builder.located(uses[0].0.location()), tensor)?;
        for &(user, position) in uses {
            module.set_operand(user, position, twin)?;
        }
    }
    Ok(())
}

fn cut<'f>(module: &Builder<'f>, block: Block<'f>) -> Result<()> {
    let ops = Vec::from_iter(block.ops());
    let has_branches = |op: Op| op.blocks().count() > op.region_count();
    let may_repeat = is_in_loop(ops[0]) || ops[0].ancestors().skip(1).any(has_branches);
    let mut families = Families::new(&ops);
    for (place, &op) in ops.iter().enumerate() {
        let results = Vec::from_iter(op.results().filter(|&result| is_tensor(result)));
        for &result in &results {
            families.found(result, place);
        }
        for inner in op.walk() {
            families.relate(inner);
        }
        let heads = Vec::from_iter(results.iter().map(|&result| families.head(result)));
        for (&result, &head) in results.iter().zip(&heads) {
            let Family { updates, end, .. } = families.all[head];
            let is_due = updates >= LONG && !is_view(op) && is_plain(result) && !result.is_unused();
            let is_alone =
                || end <= place && heads.iter().filter(|&&each| each == head).count() == 1;
            let (builder, last) = (
                module.after(op).located(op.location()),
                families.last_use(result),
            );
            let is_free = is_due && is_alone();
            if is_free || is_due && updates >= TOO_LONG && !may_repeat {
                builder.interpose(result, || {
                    let new = if is_free {
                        writable_tensor(
                            &builder,
                            claimed_buffer(&builder, result)?,
                            result.type_ref(),
                        )?
                    } else {
                        tensor_copy(&builder, result)?
                    };
                    families.found(new, last);
                    Ok(new)
                })?;
            } else {
                families.all[head].end = end.max(last);
            }
        }
    }
    Ok(())
}

fn is_view(op: Op) -> bool {
    matches!(
        op.name(),
        "tensor.extract_slice"
            | "tensor.expand_shape"
            | "tensor.collapse_shape"
            | "tensor.reshape"
            | "tensor.cast"
    )
}

#[derive(Clone, Copy)]
struct Family {
    /// The family that it has become a part of, or else itself.
    head: usize,
    updates: usize,
    /// The place of the last op that uses one of its tensors.
    end: usize,
}

struct Families<'f> {
    /// For each op at any depth, the position of the op of the block that holds it.
    places: FxHashMap<Op<'f>, usize>,
    members: FxHashMap<Value<'f>, usize>,
    all: Vec<Family>,
}

impl<'f> Families<'f> {
    fn new(ops: &[Op<'f>]) -> Self {
        let mut places = FxHashMap::default();
        for (place, op) in ops.iter().enumerate() {
            places.extend(op.walk().into_iter().map(|inner| (inner, place)));
        }
        Self {
            places,
            members: FxHashMap::default(),
            all: Vec::new(),
        }
    }

    /// To ask for a size needs no memory.
    fn last_use(&self, tensor: Value<'f>) -> usize {
        let users = tensor.uses().into_iter().map(|(user, _)| user);
        let place = |user| self.places.get(&user).copied().unwrap_or(ELSEWHERE);
        users
            .filter(|user| user.name() != "tensor.dim")
            .map(place)
            .max()
            .unwrap_or(0)
    }

    /// Starts a family that has only `tensor`.
    fn found(&mut self, tensor: Value<'f>, end: usize) -> usize {
        let head = self.all.len();
        self.all.push(Family {
            head,
            updates: 0,
            end,
        });
        self.members.insert(tensor, head);
        head
    }

    fn head(&mut self, tensor: Value<'f>) -> usize {
        let Some(mut family) = self.members.get(&tensor).copied() else {
            // The memory of a tensor that the block is given can be reached from outside.
            let maker = tensor.definition().or_else(|| tensor.block()?.parent());
            let is_inner = maker.is_some_and(|maker| self.places.contains_key(&maker));
            return self.found(tensor, if is_inner { 0 } else { ELSEWHERE });
        };
        while self.all[family].head != family {
            family = self.all[family].head;
        }
        self.members.insert(tensor, family);
        family
    }

    /// Makes one family of `values`. Memory that is read-only is left out, since a cut copies it.
    fn join(
        &mut self,
        values: impl IntoIterator<Item = Value<'f>>,
        updates: usize,
    ) -> Option<usize> {
        let tensors = values
            .into_iter()
            .filter(|&value| is_tensor(value) && !is_read_only(value));
        let mut heads = Vec::from_iter(tensors.map(|tensor| self.head(tensor)));
        heads.sort_unstable();
        heads.dedup();
        let (&head, others) = heads.split_first()?;
        for &other in others {
            let Family { updates, end, .. } = self.all[other];
            self.all[other].head = head;
            self.all[head].updates += updates;
            self.all[head].end = self.all[head].end.max(end);
        }
        self.all[head].updates += updates;
        Some(head)
    }

    /// Joins the tensors that `op` may make share memory. Of an unknown op, those are all that it touches.
    fn relate(&mut self, op: Op<'f>) {
        let mut lists = vec![op.operands().to_vec(), op.results().collect()];
        for block in op.blocks() {
            lists.push(block.arguments().collect());
            lists.extend(block.last().map(|end| end.operands().to_vec()));
        }
        match op.name() {
            "tensor.pad" | "tensor.concat" | "bufferization.alloc_tensor" => {}
            "tensor.insert_slice" => drop(self.join(op.results().chain(op.operand(1)), 1)),
            // Each of these lists ends with what stands for the results.
            "linalg.generic" | "scf.for" | "scf.if" => {
                for back in 0..op.results().len() {
                    self.join(
                        lists
                            .iter()
                            .filter_map(|list| list.iter().nth_back(back).copied()),
                        1,
                    );
                }
            }
            _ if op.is_terminator() => {}
            _ => {
                let updates = usize::from(!is_view(op) && op.results().any(is_tensor));
                if let Some(head) = self.join(lists.concat(), updates)
                    && op.results().any(|result| result.type_ref().is_memref())
                {
                    self.all[head].end = ELSEWHERE;
                }
            }
        }
    }
}
