//! The signs that the IR records: in the attributes of functions, and in named structured ops.

use super::{Tie, signless_element};
use crate::Generic;
use crate::ir::{Op, Value};
use itertools::Itertools;
use opsmith_model::ScalarOp;
use rustc_hash::FxHashSet;

/// Marks an integer argument or result as signed, since its MLIR type does not say.
pub const SIGNED: &str = "opsmith.signed";

/// Marks an integer argument or result as unsigned.
pub const UNSIGNED: &str = "opsmith.unsigned";

fn function_mark(function: Op, list: &str, position: usize) -> Option<bool> {
    let marks = function.attribute(list)?.item(position)?;
    let has = |name| marks.entry(name).is_some();
    (has(SIGNED) != has(UNSIGNED)).then(|| has(SIGNED))
}

/// The sign that the function or the named op that defines `value` gives it.
pub fn marked_sign<'f>(value: Value<'f>) -> Option<bool> {
    if !value.holds_integers() {
        return None;
    }
    let Some(op) = value.definition() else {
        let block = value.block()?;
        let is_entry = |op: &Op<'f>| op.name() == "func.func" && op.body(0) == Some(block);
        let function = block.parent().filter(is_entry)?;
        return function_mark(function, "arg_attrs", value.position());
    };
    op.hooks()?.sign(op, value)
}

/// The sign with which `user` reads its operand at `position`, if it says.
pub fn sign_of_use(user: Op, position: usize) -> Option<bool> {
    let value = user.operand(position)?;
    if user.name() == "func.return" {
        function_mark(user.parent()?, "res_attrs", position)
    } else if let Some(hooks) = user.hooks() {
        hooks.sign(user, value)
    } else if let Some(generic) = Generic::read(user) {
        sign_of_uses(generic.body.arguments().nth(position)?)
    } else {
        Tie::of(user)
            .filter(|tie| tie.values.contains(&value))?
            .sign
    }
}

/// The sign with which the users of `value` read it, if some say and none differs.
pub fn sign_of_uses(value: Value) -> Option<bool> {
    let uses = value.uses().into_iter();
    let signs = uses.filter_map(|(user, position)| sign_of_use(user, position));
    signs.unique().exactly_one().ok()
}

/// Whether `value`, or an integer of its width that goes into it, is made or read as unsigned.
pub fn may_be_unsigned(value: Value) -> bool {
    let element = signless_element(value);
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match marked_sign(value) {
            Some(false) => return true,
            Some(true) => continue,
            None if sign_of_uses(value) == Some(false) => return true,
            None => {}
        }
        let sources = match value.definition() {
            Some(op) if op.scalar() == Some(ScalarOp::FPToUI) => return true,
            Some(op) => op.used_values(),
            None => match value.block().and_then(|block| block.parent()) {
                Some(holder) if !holder.is_isolated() => holder.operands(),
                _ => continue,
            },
        };
        let is_alike = |source: &Value<'_>| signless_element(*source) == element;
        let alike = sources.into_iter().filter(is_alike);
        pending.extend(alike.filter(|&source| seen.insert(source)));
    }
    false
}
