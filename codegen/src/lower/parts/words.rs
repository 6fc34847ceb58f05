//! LLVM also takes quadratic time on a call with many arguments, so the parts share two blocks of stack
//! in place of hundreds of pointers.

use crate::abi::frame::{Frame, RawMemory, pointer_type};
use crate::abi::memory::on_stack;
use opsmith_builder::ir::Block;
use opsmith_builder::model::Element;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashMap;
use std::iter::successors;

const WORD: usize = size_of::<u64>();

/// Makes one allocation of all that [`on_stack`] has made in `block`.
pub fn merge_stack<'f>(module: &Builder<'f>, block: Block<'f>) -> Result<()> {
    let word = module.type_attribute(module.element_type(Element::I64));
    let words_of = |op: Op<'f>| {
        let is_plain = op.name() == "llvm.alloca"
            && op.attribute("elem_type") == Some(word)
            && op.attribute("alignment").is_none();
        let count = op.operand(0).filter(|_| is_plain)?.as_integer()?;
        Some((op, u32::try_from(count).ok()? as usize))
    };
    let allocations = Vec::from_iter(block.ops().filter_map(words_of));
    let is_entry = block.parent().and_then(|function| function.body(0)) == Some(block);
    let Some(&(first, _)) = allocations.first().filter(|_| is_entry) else {
        return Ok(());
    };
    let total: usize = allocations.iter().map(|(_, words)| words).sum();
    let (whole, mut start) = (on_stack(&module.at(first), first, total * WORD)?, 0);
    for (op, words) in allocations {
        let builder = module.at(op);
        let own = builder.offset(whole, Element::I64, builder.index(start as i128)?)?;
        builder.replace(op, &[own])?;
        start += words;
    }
    Ok(())
}

/// Has each part store the addresses and sizes that later parts need, and those load them where they are
/// used. The new ops are added to their parts.
pub fn pass_through_memory<'f>(module: &Builder<'f>, parts: &mut [Vec<Op<'f>>]) -> Result<()> {
    let mut numbers = FxHashMap::default();
    for (number, part) in parts.iter().enumerate() {
        numbers.extend(part.iter().map(|&op| (op, number)));
    }
    let words = [
        module.index_type(),
        module.element_type(Element::I64),
        pointer_type(module)?,
    ];
    let is_word =
        |value: &Value<'f>| words.contains(&value.type_ref()) && value.as_constant().is_none();
    let mut passed = Vec::new();
    for &op in parts.iter().flatten() {
        for value in op.results().filter(is_word) {
            let in_other_part = |(user, position): (Op<'f>, usize)| {
                let holder = user.ancestors().find(|each| numbers.contains_key(each))?;
                (numbers[&holder] != numbers[&op]).then_some((holder, user, position))
            };
            let uses = Vec::from_iter(value.uses().into_iter().filter_map(in_other_part));
            if let Some(next) = op.next().filter(|_| !uses.is_empty()) {
                passed.push((op, next, value, uses));
            }
        }
    }
    let Some(&(first, ..)) = passed.first() else {
        return Ok(());
    };
    let table = on_stack(&module.at(first), first, passed.len() * WORD)?;
    // All stores come first, so that none lands behind a load of the next part.
    for (slot, &(op, next, value, _)) in passed.iter().enumerate() {
        let store = |builder: &Builder<'f>| Frame::at(table, slot).put(builder, value);
        build_into(module, next, &mut parts[numbers[&op]], store)?;
    }
    for (slot, (_, _, value, uses)) in passed.into_iter().enumerate() {
        for (holder, user, position) in uses {
            let load = |builder: &Builder<'f>| {
                let loaded = Frame::at(table, slot).take(builder, value.type_ref())?;
                builder.set_operand(user, position, loaded)
            };
            build_into(module, holder, &mut parts[numbers[&holder]], load)?;
        }
    }
    Ok(())
}

/// Builds ops before `next`, and adds them to `part`.
fn build_into<'f>(
    module: &Builder<'f>,
    next: Op<'f>,
    part: &mut Vec<Op<'f>>,
    build: impl FnOnce(&Builder<'f>) -> Result<()>,
) -> Result<()> {
    let mark = next.previous();
    build(&module.at(next))?;
    part.extend(successors(next.previous(), |op| op.previous()).take_while(|&op| Some(op) != mark));
    Ok(())
}
