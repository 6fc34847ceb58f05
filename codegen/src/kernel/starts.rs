//! Lets a reduction start from the fill, broadcast or copy before it, which then never runs.

use super::Nests;
use super::effects::{Effects, may_overlap};
use super::group::FARTHEST;
use super::nest::Nest;
use opsmith_builder::{Builder, Op, Result};
use opsmith_transforms::stock::structured::{Access, Generic, keeps_extents};

/// Each start becomes an input that the body ignores, so that the IR shows who reads it.
pub fn absorb_starts<'f>(
    builder: &Builder<'f>,
    nest: Nest<'f>,
    earlier: &mut Nests<'f>,
) -> Result<Nest<'f>> {
    let old = &nest.generic;
    let found: Vec<_> = (0..old.outputs.len())
        .filter_map(|output| Some((output, start_of(&nest, output, earlier)?)))
        .collect();
    if found.is_empty() {
        return Ok(nest);
    }
    let sources = found.iter().map(|(_, (_, source))| source);
    let inputs: Vec<_> = old.inputs.iter().chain(sources).cloned().collect();
    let generic = Generic::build(
        builder,
        &old.reduces,
        &inputs,
        &old.outputs,
        |inside, arguments| {
            old.inline_body(
                inside,
                &[],
                arguments[..old.inputs.len()]
                    .iter()
                    .chain(&arguments[inputs.len()..])
                    .copied(),
            )
        },
    )?;
    let Some(mut started) = Nest::new(&builder.before(generic.op), generic.clone())? else {
        return builder.erase(generic.op).map(|()| nest);
    };
    for (input, (output, (copy, _))) in (old.inputs.len()..).zip(found) {
        started.starts[output] = input;
        earlier.remove(&copy);
        builder.erase(copy)?;
    }
    builder.erase(old.op).map(|()| started)
}

/// The op that gives an output its first contents, and where `nest` would find each element of them.
fn start_of<'f>(
    nest: &Nest<'f>,
    output: usize,
    earlier: &Nests<'f>,
) -> Option<(Op<'f>, Access<'f>)> {
    let written = &nest.generic.outputs[output];
    let mut passed = nest.effects.clone();
    let touches = nest
        .memrefs()
        .filter(|&memref| may_overlap(memref, written.value))
        .count();
    if touches > 1 || nest.generic.accumulators()[output].is_unused() {
        return None;
    }
    for op in std::iter::successors(nest.generic.op.previous(), |op| op.previous()).take(FARTHEST) {
        let effects = Effects::of(op)?;
        if !effects.may_touch(written.value) {
            passed.add(&effects);
            continue;
        }
        let copy = &earlier.get(&op)?.generic;
        let ([target], [element], None) = (
            &copy.outputs[..],
            &copy.yields()[..],
            copy.scalar_ops().next(),
        ) else {
            return None;
        };
        let source = match copy
            .body
            .arguments()
            .position(|argument| argument == *element)
        {
            Some(input) => {
                let original = copy.inputs.get(input)?;
                Some(original.at(&copy.loops_at(0, &written.subscripts)))
                    .filter(|moved| keeps_extents(moved, original))?
            }
            None => Access::whole(*element),
        };
        let is_plain = target.value == written.value
            && copy.covers(0)
            && (0..copy.reduces.len()).all(|index| target.has_loop(index));
        return (is_plain && !Effects::reading([source.value]).conflicts(&passed))
            .then_some((op, source));
    }
    None
}
