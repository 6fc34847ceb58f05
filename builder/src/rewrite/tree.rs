//! The decision tree that narrows an op down to the rules that can match it.
//!
//! Each step switches on the op or the constant at some path of operands from the root. The tree
//! only filters: a rule's own code has the last word, so a test that is left out costs only time.

use super::Rule;
use crate::dialect::{Count, Description, Traits};
use crate::ir::Op;
use opsmith_model::Constant;
use rustc_hash::FxHashMap;

/// Each commutative op in a pattern doubles its branches. Past this, the deeper tests are left out.
const MOST_BRANCHES: usize = 64;

/// The part of a pattern that can be tested by looking at op names and constants.
#[derive(Debug)]
pub enum Shape {
    /// Anything.
    Any,
    /// A literal. It is tested where it is the value of `arith.constant`.
    Number(f64),
    /// An op, and what some of its operands must be.
    Op(&'static Description, &'static [(Slot, Shape)]),
}

/// Names an operand, in the way that a pattern does.
#[derive(Debug)]
pub enum Slot {
    /// In a tuple pattern.
    Position(usize),
    /// In a struct pattern.
    Name(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Name(&'static str),
    /// The bits of the nearest `f32`, which are the same for a literal at any type.
    Number(u32),
    /// Any structured linalg op.
    Linalg,
}

fn number(value: f64) -> Key {
    Key::Number((value as f32).to_bits())
}

/// The positions of the operands that lead from the root to a value.
type Path = Vec<usize>;
type Tests = Vec<(Path, Key)>;

#[derive(Default)]
pub struct Tree {
    /// The rules whose tests have all passed here.
    rules: Vec<usize>,
    switches: Vec<(Path, Cases)>,
}

#[derive(Default)]
struct Cases {
    names: FxHashMap<&'static str, Tree>,
    others: FxHashMap<Key, Tree>,
}

/// The alternatives, each a list of tests that must all pass.
fn branches(shape: &Shape, path: &Path) -> Vec<Tests> {
    let Shape::Op(description, parts) = shape else {
        return vec![Vec::new()];
    };
    let test = |key| vec![(path.clone(), key)];
    match parts {
        _ if description.traits.has(Traits::LINALG_FORM) => return vec![test(Key::Linalg)],
        _ if description.has_member.is_some() => return vec![Vec::new()],
        _ if description.formula.is_some() => {
            return vec![test(Key::Name(description.name)), test(Key::Linalg)];
        }
        [(_, Shape::Number(value))] if description.name == "arith.constant" && !path.is_empty() => {
            return vec![test(number(*value))];
        }
        _ => {}
    }
    let fixed = description
        .operands
        .iter()
        .take_while(|port| port.count == Count::One)
        .count();
    let position = |slot: &Slot| match slot {
        Slot::Position(position) => Some(*position),
        Slot::Name(name) => description
            .operands
            .iter()
            .position(|port| port.name == *name),
    };
    let commutes = description.commutes(None);
    let mut all = Vec::new();
    for swapped in [false, true].into_iter().take(if commutes { 2 } else { 1 }) {
        let mut alternatives = vec![test(Key::Name(description.name))];
        // A commutative op whose operands vary in number has no fixed places.
        for (slot, part) in parts.iter().filter(|_| !commutes || fixed == 2) {
            let Some(position) = position(slot).filter(|&position| position < fixed) else {
                continue;
            };
            let inner = branches(
                part,
                &[
                    &path[..],
                    &[position ^ usize::from(swapped && position < 2)],
                ]
                .concat(),
            );
            if alternatives.len() * inner.len() <= MOST_BRANCHES {
                alternatives = alternatives
                    .iter()
                    .flat_map(|before| inner.iter().map(move |after| [&before[..], after].concat()))
                    .collect();
            }
        }
        all.extend(alternatives);
    }
    all
}

impl Tree {
    pub fn new(rules: &[&'static Rule]) -> Self {
        let mut root = Self::default();
        for (number, rule) in rules.iter().enumerate() {
            for mut tests in rule
                .shapes
                .iter()
                .flat_map(|shape| branches(shape, &Path::new()))
            {
                // One order for all rules lets them share their first tests.
                tests.sort_by(|left, right| left.0.cmp(&right.0));
                tests
                    .into_iter()
                    .fold(&mut root, Self::child)
                    .rules
                    .push(number);
            }
        }
        root
    }

    fn child(&mut self, (path, key): (Path, Key)) -> &mut Self {
        let switch = self
            .switches
            .iter()
            .position(|(tested, _)| *tested == path)
            .unwrap_or_else(|| {
                self.switches.push((path, Cases::default()));
                self.switches.len() - 1
            });
        match (&mut self.switches[switch].1, key) {
            (cases, Key::Name(name)) => cases.names.entry(name).or_default(),
            (cases, other) => cases.others.entry(other).or_default(),
        }
    }

    /// Adds the rules that may match `root` to `found`, in any order and perhaps twice.
    pub fn candidates(&self, root: Op, found: &mut Vec<usize>) {
        self.rules.iter().for_each(|&rule| found.push(rule));
        for (path, cases) in &self.switches {
            let Some(op) = path
                .iter()
                .try_fold(root, |op, &position| op.operand(position)?.definition())
            else {
                continue;
            };
            let name = op.name();
            if let Some(next) = cases.names.get(name) {
                next.candidates(root, found);
            }
            let others = match name {
                _ if cases.others.is_empty() => [None; 2],
                "arith.constant" => numbers(op),
                _ => [name.starts_with("linalg.").then_some(Key::Linalg), None],
            };
            for next in others
                .iter()
                .flatten()
                .filter_map(|key| cases.others.get(key))
            {
                next.candidates(root, found);
            }
        }
    }
}

/// The literals that `constant` can equal. An integer whose top bit is set has one for each sign.
fn numbers(constant: Op) -> [Option<Key>; 2] {
    let Some(value) = constant.results().next() else {
        return [None; 2];
    };
    let key = |constant| match constant {
        Constant::Integer(whole) => number(whole as f64),
        Constant::Float(float) => number(float),
    };
    match value.stored_constant() {
        Some(Constant::Integer(1 | ..=-1)) => {
            [true, false].map(|signed| value.with_sign(signed).as_constant().map(key))
        }
        stored => [stored.map(key), None],
    }
}
