//! The signs of the values that a rule has matched.
//!
//! A rule is an equation between typed formulas, so it holds only where each value has one sign
//! throughout its pattern. This finds those signs, as a compiler infers types.

use super::marks::sign_of_uses;
use super::{Readings, Tie, signless_element};
use crate::ir::matched::{self, Entry, Origin, Table};
use crate::ir::{Op, Value};
use itertools::Itertools;
use opsmith_model::Element;

/// Keeps the readings in which `value` has this sign. Returns whether each op has one left.
fn require<'f>(ops: &mut [Readings<'f>], value: Value<'f>, signed: bool) -> bool {
    for op in &mut *ops {
        op.require(value, signed);
    }
    ops.iter().all(Readings::is_possible)
}

/// Narrows `ops` until they agree on each value. Returns whether they can.
fn agree(ops: &mut [Readings]) -> bool {
    let mut applied = Vec::new();
    loop {
        let mut signs = ops.iter().flat_map(Readings::signs);
        let next = signs.find_map(|(value, sign)| {
            Some((value, sign?)).filter(|known| !applied.contains(known))
        });
        drop(signs);
        let Some((value, signed)) = next else {
            return true;
        };
        applied.push((value, signed));
        if !require(ops, value, signed) {
            return false;
        }
    }
}

impl Table {
    /// `None` if the ops differ on a sign.
    fn solve<'f>(root: Op<'f>, plain: &[Op<'f>], formulas: &[&Readings<'f>]) -> Option<Self> {
        let mut ops: Vec<Readings> = formulas.iter().copied().cloned().collect();
        let ties = plain.iter().flat_map(|&op| Tie::all(op));
        ops.extend(ties.map(Readings::from));
        let results = root.results().filter(|result| result.holds_integers());
        ops.extend(results.map(|result| {
            let values = [result].into_iter().collect();
            Readings::from(Tie { values, sign: None })
        }));
        if !agree(&mut ops) {
            return None;
        }
        // Where the ops leave the choice, the IR around them makes it.
        let signs = ops.iter().flat_map(Readings::signs);
        let open: Vec<_> = signs.filter(|(_, sign)| sign.is_none()).collect();
        let is_root = |value: Value<'f>| value.definition() == Some(root);
        let defined = open.iter().map(|&(value, _)| (value, value.is_signed()));
        let used = (open.iter().filter(|(value, _)| is_root(*value)))
            .map(|&(value, _)| (value, sign_of_uses(value)));
        for (value, sign) in defined.chain(used) {
            let Some(signed) = sign else { continue };
            let mut narrowed = ops.clone();
            if require(&mut narrowed, value, signed) && agree(&mut narrowed) {
                ops = narrowed;
            }
        }
        let mut table = Self::default();
        for (value, sign) in ops.iter().flat_map(Readings::signs) {
            let origin = if is_root(value) {
                Origin::Root
            } else {
                Origin::Matched
            };
            table.add(value, sign, origin);
        }
        Some(table)
    }

    /// A pattern with no formula names each sign that it means, so its ops may differ on a value.
    fn of_plain_ops(ops: &[Op]) -> Self {
        Self::solve(ops[0], ops, &[]).unwrap_or_else(|| {
            let mut unknown = Self::default();
            for value in ops.iter().flat_map(|op| op.results().chain(op.operands())) {
                unknown.add(value, None, Origin::Matched);
            }
            unknown
        })
    }

    fn add(&mut self, value: Value, sign: Option<bool>, origin: Origin) {
        if let Some(element) = signless_element(value) {
            self.0.push(Entry {
                address: value.address(),
                element,
                sign,
                origin,
            });
        }
    }
}

fn with_table<T>(work: impl FnOnce(&mut Table) -> T) -> Option<T> {
    matched::with_signs(Table::of_plain_ops, work)
}

/// Makes this the match of the running rule. Returns `false` if its ops differ on a sign.
///
/// `plain` has the ops with no formula, and `formulas` the readings of the others.
pub fn enter_match<'f>(root: Op<'f>, plain: &[Op<'f>], formulas: &[&Readings<'f>]) -> bool {
    matched::leave();
    // Most rules never ask for a sign, so a match that cannot fail is solved on demand.
    if formulas.is_empty() && plain.first() == Some(&root) {
        matched::enter(plain, None);
        return true;
    }
    let table = match Table::solve(root, plain, formulas) {
        Some(table) => table,
        None if formulas.iter().any(|op| op.has_integers()) => return false,
        None => Table::default(),
    };
    matched::enter(&[], Some(table));
    true
}

/// What the running rule knows of `value`, if it has matched or built it.
pub fn matched_sign(value: Value) -> Option<Option<bool>> {
    let is_value = |entry: &&Entry| entry.address == value.address();
    with_table(|table| Some(table.0.iter().find(is_value)?.sign))?
}

/// Whether the running rule has matched a value of this type and sign.
pub fn has_sign(element: Element, signed: bool) -> bool {
    let is_such = |entry: &Entry| {
        entry.origin != Origin::Built && entry.element == element && entry.sign == Some(signed)
    };
    with_table(|table| table.0.iter().any(is_such)).unwrap_or(false)
}

/// Notes the sign of a result that a right side has built.
pub fn note_result(value: Value, sign: Option<bool>) {
    with_table(|table| table.add(value, sign, Origin::Built));
}

/// The sign of a result whose type a rule implies: that of the root's results, or for the operand
/// of another op, that of all matched values of its width.
pub fn expected_sign(element: Element, is_operand: bool) -> Option<bool> {
    let counts = |entry: &&Entry| {
        entry.element == element
            && (entry.origin == Origin::Root || is_operand && entry.origin == Origin::Matched)
    };
    with_table(|table| {
        let signs = table.0.iter().filter(counts).map(|entry| entry.sign);
        signs.dedup().exactly_one().ok()?
    })?
}
