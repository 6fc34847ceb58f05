//! Lets a reduction start from the fill, broadcast or copy before it, which then never runs.

use super::effects::{Effects, may_overlap};
use super::group::FARTHEST;
use super::member::{Member, Waiting};
use opsmith_builder::{Builder, Op, Result};
use opsmith_transforms::stock::structured::{Access, Generic, keeps_extents};
use std::iter::successors;

/// Each start becomes an input that the body ignores, so that the IR shows who reads it.
pub fn absorb_starts<'f>(
    builder: &Builder<'f>,
    member: Member<'f>,
    earlier: &mut Waiting<'f>,
) -> Result<Member<'f>> {
    let old = &member.generic;
    let (mut inputs, mut copies) = (old.inputs.clone(), Vec::new());
    for result in 0..old.outputs.len() {
        if let Some((copy, source)) = start_of(&member, result, earlier) {
            copies.push((result, copy, inputs.len()));
            inputs.push(source);
        }
    }
    if copies.is_empty() {
        return Ok(member);
    }
    let body = |inside: &Builder<'f>, arguments: &[_]| {
        let used = [&arguments[..old.inputs.len()], &arguments[inputs.len()..]];
        old.inline_body(inside, &[], used.concat())
    };
    let generic = Generic::build(builder, &old.reduces, &inputs, &old.outputs, body)?;
    let Some(mut started) = Member::read(&builder.before(generic.op), &generic)? else {
        builder.erase(generic.op)?;
        return Ok(member);
    };
    for (result, copy, input) in copies {
        let output = started.output(result);
        started.nest.operands[output].start = input.into();
        earlier.remove(&copy);
        builder.erase(copy)?;
    }
    builder.erase(old.op)?;
    Ok(started)
}

/// The op that gives an output its first contents, and where `member` would find each element of them.
fn start_of<'f>(
    member: &Member<'f>,
    result: usize,
    earlier: &Waiting<'f>,
) -> Option<(Op<'f>, Access<'f>)> {
    let written = &member.generic.outputs[result];
    let mut passed = member.effects.clone();
    let touches = (member.memrefs()).filter(|&memref| may_overlap(memref, written.value));
    if touches.count() > 1 || member.generic.accumulators()[result].is_unused() {
        return None;
    }
    for op in successors(member.generic.op.previous(), |op| op.previous()).take(FARTHEST) {
        let effects = Effects::of(op)?;
        if effects.may_touch(written.value) {
            let source = source_of(&earlier.get(&op)?.generic, written)?;
            return (!Effects::reading(source.value).conflicts(&passed)).then_some((op, source));
        }
        passed.add(&effects);
    }
    None
}

/// Where each element of `written` comes from, if `copy` does nothing but set them all.
pub fn source_of<'f>(copy: &Generic<'f>, written: &Access<'f>) -> Option<Access<'f>> {
    let ([target], &[element]) = (&copy.outputs[..], &copy.yields()[..]) else {
        return None;
    };
    let is_plain = copy.scalar_ops().next().is_none()
        && target.value == written.value
        && copy.covers(0)
        && (0..copy.reduces.len()).all(|index| target.has_loop(index));
    if !is_plain {
        return None;
    }
    let Some(input) = copy.body.arguments().position(|each| each == element) else {
        return Some(Access::whole(element));
    };
    let original = copy.inputs.get(input)?;
    let moved = original.at(&copy.loops_at(0, &written.subscripts));
    keeps_extents(&moved, original).then_some(moved)
}
