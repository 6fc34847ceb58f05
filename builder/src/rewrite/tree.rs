//! The decision tree that narrows an op down to the rules that can match it.
//!
//! Each step switches on the op or the constant at some path of operands from the root. The tree
//! only filters: a rule's own code has the last word, so a test that is left out costs only time.

use super::Rule;
use crate::dialect::{Count, Description, Traits};
use crate::ir::Op;
use opsmith_model::{Constant, ScalarOp};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Each commutative op in a pattern doubles its branches. Past this, the deeper tests are left out.
const MOST_BRANCHES: usize = 64;

/// A pattern as data. The driver tests its op names and constants, and a proof builds IR from it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Shape {
    /// Anything.
    Any,
    /// A literal. It is tested where it is the value of `arith.constant`.
    Number(f64),
    /// The op of this name.
    Named(&'static str),
    /// An op, and what some of its operands must be.
    Op(&'static Description, &'static [(Slot, Shape)]),
    /// `name @ shape`
    Bind(&'static str, &'static Shape),
    /// `result(position, shape)`
    Result(usize, &'static Shape),
    /// These items, and whether there may be more.
    List(&'static [Shape], bool),
    /// A string, a `bool` or the case of an enum, as it is written.
    Word(&'static str),
}

/// Names an operand, in the way that a pattern does.
#[derive(Clone, Copy, Debug)]
pub enum Slot {
    /// In a tuple pattern.
    Position(usize),
    /// In a tuple pattern, after a `..`. The last is 1.
    FromEnd(usize),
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
    let test = |key| vec![(path.clone(), key)];
    let (description, parts) = match *shape {
        Shape::Op(description, parts) => (description, parts),
        Shape::Named(name) => return vec![test(Key::Name(name))],
        Shape::Bind(_, inner) | Shape::Result(_, inner) => return branches(inner, path),
        Shape::Any | Shape::Number(_) | Shape::List(..) | Shape::Word(_) => return vec![Vec::new()],
    };
    match parts {
        _ if description.traits.has(Traits::LINALG_FORM) => return vec![test(Key::Linalg)],
        _ if description.has_member.is_some() => return vec![Vec::new()],
        _ if description.formula.is_some() => {
            return vec![test(Key::Name(description.name)), test(Key::Linalg)];
        }
        [(_, Shape::Number(value))]
            if description.name == ScalarOp::Constant.name() && !path.is_empty() =>
        {
            return vec![test(number(*value))];
        }
        _ => {}
    }
    let ports = description.operands.iter();
    let fixed = ports
        .clone()
        .take_while(|port| port.count == Count::One)
        .count();
    let position = |slot: &Slot| match slot {
        Slot::Position(position) => Some(*position),
        Slot::FromEnd(_) => None,
        Slot::Name(name) => ports.clone().position(|port| port.name == *name),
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
            let position = position ^ usize::from(swapped && position < 2);
            let inner = branches(part, &[&path[..], &[position]].concat());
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
    pub fn new(rules: &[Arc<Rule>]) -> Self {
        let mut root = Self::default();
        for (number, rule) in rules.iter().enumerate() {
            let shapes = rule.shapes.iter();
            for mut tests in shapes.flat_map(|shape| branches(shape, &Path::new())) {
                // One order for all rules lets them share their first tests.
                tests.sort_by(|left, right| left.0.cmp(&right.0));
                let leaf = tests.into_iter().fold(&mut root, Self::child);
                leaf.rules.push(number);
            }
        }
        root
    }

    fn child(&mut self, (path, key): (Path, Key)) -> &mut Self {
        let known = self.switches.iter().position(|(tested, _)| *tested == path);
        let switch = known.unwrap_or(self.switches.len());
        if known.is_none() {
            self.switches.push((path, Cases::default()));
        }
        match (&mut self.switches[switch].1, key) {
            (cases, Key::Name(name)) => cases.names.entry(name).or_default(),
            (cases, other) => cases.others.entry(other).or_default(),
        }
    }

    /// Adds the rules that may match `root` to `found`, in any order and perhaps twice.
    pub fn candidates(&self, root: Op, found: &mut Vec<usize>) {
        found.extend(self.rules.iter().copied());
        for (path, cases) in &self.switches {
            let producer = |op, &position| Op::operand(op, position)?.definition();
            let Some(op) = path.iter().try_fold(root, producer) else {
                continue;
            };
            let name = op.name();
            if let Some(next) = cases.names.get(name) {
                next.candidates(root, found);
            }
            if cases.others.is_empty() {
                continue;
            }
            let keys = if name == ScalarOp::Constant.name() {
                numbers(op)
            } else {
                [name.starts_with("linalg.").then_some(Key::Linalg), None]
            };
            for key in keys.iter().flatten() {
                if let Some(next) = cases.others.get(key) {
                    next.candidates(root, found);
                }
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
    match value.matched_constant(None) {
        Some(Constant::Integer(1 | ..=-1)) => {
            [true, false].map(|signed| value.matched_constant(Some(signed)).map(key))
        }
        stored => [stored.map(key), None],
    }
}
