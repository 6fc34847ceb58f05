//! Ops of one block that one call can stand for.

use super::function::{Captures, check_contents, module_around, types};
use super::{Outlining, Symbols, refusal};
use crate::ir::{Block, Builder, Op, Value};
use crate::{Error, Result, Values};
use opsmith_model::Element;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

type Ops<'f> = SmallVec<[Op<'f>; 1]>;

/// A group that has passed every check.
pub struct OpGroup<'f> {
    /// In the order of their block. There is at least one.
    ops: Ops<'f>,
    /// The other ops between them that must come after the call.
    followers: Vec<Op<'f>>,
    results: Values<'f>,
    module: Block<'f>,
}

impl<'f> OpGroup<'f> {
    /// Checks that one call can take the place of `given`, which may be in any order.
    pub fn new(builder: &Builder<'f>, given: &[Op<'f>]) -> Result<Self> {
        let Some(&first) = given.first() else {
            return Err(Error::ir("there is no op to outline"));
        };
        let module = module_around(builder, first)?;
        for &op in given {
            if op.block() != first.block() {
                return Err(refusal(op, "the ops of a group must be in one block"));
            } else if op.is_terminator() || op.successors().next().is_some() {
                return Err(refusal(op, "it ends its block"));
            }
        }
        let members: FxHashSet<_> = given.iter().copied().collect();
        let span = span(first, &members);
        let mut ops = span.clone();
        ops.retain(|op| members.contains(op));
        let results: Values = ops
            .iter()
            .flat_map(|op| op.results())
            .filter(|&value| outside_uses(value, &members).next().is_some())
            .collect();
        check_contents(&ops, &results)?;
        let is_nested = first.parent().is_some_and(|op| op.name() != "func.func");
        if is_nested
            && let Some(user) = results.iter().find_map(|&each| affine_user(each, &members))
        {
            let user = user.name();
            let reason = format_args!("`{user}` cannot be indexed by the result of a call");
            return Err(refusal(first, reason));
        }
        let mut followers = Vec::new();
        if span.len() > ops.len() {
            followers = find_followers(&span, &members)?;
        }
        Ok(Self {
            ops,
            followers,
            results,
            module,
        })
    }

    /// Its last op, where the call will stand.
    pub fn last(&self) -> Op<'f> {
        self.ops[self.ops.len() - 1]
    }

    /// Returns the call.
    pub fn outline(
        self,
        builder: &Builder<'f>,
        options: &Outlining,
        symbols: &mut Symbols,
    ) -> Result<Op<'f>> {
        let location = match &self.ops[..] {
            [only] => only.location(),
            ops => builder.fused_location(&Vec::from_iter(ops.iter().map(|op| op.location()))),
        };
        let builder = builder.located(location);
        let captures = Captures::new(&self.ops, &[], options);
        let results = types(&self.results);
        let end = builder.at_end(self.module);
        let function = end.declare_function("", &types(&captures.arguments), &results)?;
        let entry = builder.add_block(function, 0, &[])?;
        let place = builder.after(self.last());
        let call = place.call("", &captures.arguments, &results)?;
        let members = self.ops.iter().copied().collect();
        for (&old, new) in self.results.iter().zip(call.results()) {
            for (user, position) in outside_uses(old, &members) {
                builder.set_operand(user, position, new)?;
            }
        }
        for &op in &self.followers {
            place.move_here(op)?;
        }
        let inside = builder.at_end(entry);
        for &op in &self.ops {
            builder.leave_unvisited(op);
            inside.move_here(op)?;
        }
        inside.op("func.return").operands(&self.results).build()?;
        captures.bind(&builder, entry)?;
        let name = symbols.name(&builder, self.module, function, options)?;
        builder.set_attribute(call, "callee", builder.symbol_attribute(&name))?;
        Ok(call)
    }
}

/// The ops from the first member to the last. `is_before` would renumber the whole block after
/// each change, so this searches outwards from `start`.
fn span<'f>(start: Op<'f>, members: &FxHashSet<Op<'f>>) -> Ops<'f> {
    let (mut first, mut last, mut found) = (start, start, 1);
    let (mut up, mut down) = (Some(start), Some(start));
    while found < members.len() {
        (up, down) = (up.and_then(Op::previous), down.and_then(Op::next));
        for (reached, end) in [(up, &mut first), (down, &mut last)] {
            if let Some(member) = reached.filter(|op| members.contains(op)) {
                (*end, found) = (member, found + 1);
            }
        }
    }
    std::iter::successors(Some(first), |&op| op.next().filter(|_| op != last)).collect()
}

fn outside_uses<'f>(
    value: Value<'f>,
    members: &FxHashSet<Op<'f>>,
) -> impl Iterator<Item = (Op<'f>, usize)> {
    let uses = value.uses().into_iter();
    uses.filter(|(user, _)| !user.ancestors().any(|op| members.contains(&op)))
}

/// An affine op outside the group with an index that is computed from `value`.
fn affine_user<'f>(value: Value<'f>, members: &FxHashSet<Op<'f>>) -> Option<Op<'f>> {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        if value.type_ref().element() == Some(Element::Index) && seen.insert(value) {
            for (user, _) in outside_uses(value, members) {
                match user.name() {
                    "affine.apply" | "affine.min" | "affine.max" | "affine.yield" => {}
                    name if name.starts_with("affine.") => return Some(user),
                    _ => {}
                }
                pending.extend(user.results());
            }
        }
    }
    None
}

/// The ops of `span` that wait for the group, by a value or by the order of effects.
fn find_followers<'f>(span: &[Op<'f>], members: &FxHashSet<Op<'f>>) -> Result<Vec<Op<'f>>> {
    let (mut followers, mut is_follower) = (Vec::new(), FxHashSet::default());
    let (mut has_effects, mut effect_after) = (false, None);
    for &op in span {
        let mut sources = op.used_values().into_iter().filter_map(Value::definition);
        if members.contains(&op) {
            let path = sources.find(|source| is_follower.contains(source));
            let why = path.map(|between| (between, "needs the result of"));
            let effect = effect_after.filter(|_| !can_run_early(op));
            if let Some((between, why)) = why.or(effect.map(|between| (between, "must come after")))
            {
                let (name, place) = (Op::name(between), between.location().place());
                let reason = format_args!(
                    "it {why} `{name}`, which is outside the group and must come after a part of it"
                );
                return Err(refusal(op, reason)
                    .with_note(place, "add this op to the group, or split the group here"));
            }
            has_effects |= !op.is_effect_free();
            continue;
        }
        let is_ordered = !op.is_effect_free();
        let waits_for_effect = has_effects && (is_ordered || !can_run_early(op));
        if waits_for_effect
            || sources.any(|source| members.contains(&source) || is_follower.contains(&source))
        {
            followers.push(op);
            is_follower.insert(op);
            has_effects |= is_ordered;
            effect_after = effect_after.or(is_ordered.then_some(op));
        }
    }
    Ok(followers)
}

/// Whether it has no effects and cannot fail, so that it relies on no assertion before it.
fn can_run_early(op: Op) -> bool {
    let is_total = |op: Op| match (op.scalar(), op.name()) {
        (Some(scalar), _) => !scalar.is_division(),
        (None, "tensor.empty") => true,
        (None, name) => name.starts_with("linalg.") || op.hooks().is_some(),
    };
    let is_static = |value: &Value| !value.shape().contains(&None);
    op.is_effect_free()
        && op.operands().iter().all(is_static)
        && op.walk().into_iter().all(is_total)
}
