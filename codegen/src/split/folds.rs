//! Works out what each comparison, choice and load of a body comes to away from the borders, and on which
//! conditions. A copy of the body then leaves out whatever the conditions of its piece decide.

use super::conditions::{Conditions, Loops};
use super::sizes::Sizes;
use crate::scalars::linear::{is_linear, is_moderate, is_word, linear, predicate};
use opsmith_builder::ir::{Block, Mapping};
use opsmith_builder::model::plan::IntegerPredicate::{self, *};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::is_outside;
use opsmith_transforms::stock::structured::{Access, Generic};
use rustc_hash::FxHashMap;

/// What an op comes to.
enum Fold<'f> {
    Truth(bool),
    /// One of its operands.
    Operand(usize),
    /// What one of its regions yields.
    Branch(usize),
    /// A read through a map.
    Read(Access<'f>),
    /// An assertion that holds.
    Nothing,
}

/// Something that is so where the conditions hold.
type Given<T> = (T, Conditions);

pub struct Folds<'f> {
    generic: Generic<'f>,
    pub loops: Loops,
    folds: FxHashMap<Op<'f>, Given<Fold<'f>>>,
    /// The value of each word that is linear, and of each truth that is decided, as zero or one.
    numbers: FxHashMap<Value<'f>, Given<Quantity>>,
    /// What it takes to fold the loads and the assertions.
    pub wanted: Conditions,
}

impl<'f> Folds<'f> {
    pub fn new(generic: &Generic<'f>, sizes: &mut Sizes<'f>) -> Result<Self> {
        let mut folds = Self {
            generic: generic.clone(),
            loops: Loops::new(generic, sizes),
            folds: FxHashMap::default(),
            numbers: FxHashMap::default(),
            wanted: Conditions::of_any_interior(),
        };
        let mut captured = Vec::from_iter(generic.body.walk().flat_map(Op::operands));
        captured.retain(|&value| is_outside(value, generic.op));
        // A value that proves to be a size must not be taken apart first.
        for &memref in captured.iter().filter(|it| it.type_ref().is_memref()) {
            sizes.shape(memref)?;
        }
        for value in captured {
            if is_word(value) {
                let number = sizes.number(value)?;
                folds.set(value, Some((number, Conditions::default())));
            } else if is_truth(value) {
                folds.set(value, constant(value));
            }
        }
        folds.study(generic.body, &Conditions::default(), sizes)?;
        Ok(folds)
    }

    fn set(&mut self, value: Value<'f>, number: Option<Given<Quantity>>) {
        if let Some(number) = number.filter(|(number, _)| is_moderate(number)) {
            self.numbers.insert(value, number);
        }
    }

    /// `block` runs where `path` holds.
    fn study(&mut self, block: Block<'f>, path: &Conditions, sizes: &mut Sizes<'f>) -> Result<()> {
        for op in block.ops() {
            let fold = match op.name() {
                "memref.load" if is_outside(op.operands()[0], self.generic.op) => {
                    self.read(op, &sizes.shape(op.operands()[0])?)
                }
                _ => self.fold(op),
            };
            let Some((fold, conditions)) = fold else {
                if let Ok(result) = op.result() {
                    let number = self.number(op, sizes)?;
                    self.set(result, number);
                }
                continue;
            };
            let mut same = Vec::new();
            match fold {
                Fold::Truth(truth) => {
                    let number = Quantity::from(i128::from(truth));
                    self.set(op.result()?, Some((number, conditions.clone())));
                }
                Fold::Operand(position) => same.push(op.operands()[position]),
                Fold::Branch(region) => {
                    if let Some(taken) = op.body(region) {
                        self.study(taken, &conditions.clone().and(path), sizes)?;
                        same.extend(taken.last().into_iter().flat_map(Op::operands));
                    }
                }
                Fold::Read(_) | Fold::Nothing => {
                    self.wanted = std::mem::take(&mut self.wanted).and(&conditions).and(path);
                }
            }
            for (result, value) in op.results().zip(same) {
                let known = self.numbers.get(&value).cloned();
                self.set(result, known.map(|(it, own)| (it, own.and(&conditions))));
            }
            self.folds.insert(op, (fold, conditions));
        }
        Ok(())
    }

    /// The numbers that `values` are, if all are known.
    fn all(&self, values: &[Value<'f>]) -> Option<Given<Vec<Quantity>>> {
        let (mut numbers, mut conditions) = (Vec::new(), Conditions::default());
        for value in values {
            let (number, own) = self.numbers.get(value)?;
            numbers.push(number.clone());
            conditions = conditions.and(own);
        }
        Some((numbers, conditions))
    }

    fn truth(&self, value: Value<'f>) -> Option<Given<bool>> {
        let (number, conditions) = self.numbers.get(&value).filter(|_| is_truth(value))?;
        Some((number.as_constant()? != 0, conditions.clone()))
    }

    /// What an op that stays in the body gives.
    fn number(&self, op: Op<'f>, sizes: &mut Sizes<'f>) -> Result<Option<Given<Quantity>>> {
        let operands = op.operands();
        if let Some(index) = op.loop_index() {
            return Ok(Some((Quantity::index(index), Conditions::default())));
        }
        if let Some(size) = sizes.asked_size(op, self.generic.op)? {
            return Ok(Some((size, Conditions::default())));
        }
        if op.scalar() == Some(ScalarOp::RemSI) {
            let remainder = |(sides, given): Given<Vec<_>>| {
                Some((self.loops.remainder(&sides[0], &sides[1])?, given))
            };
            return Ok(self.all(&operands).and_then(remainder));
        }
        if !is_linear(op) {
            return Ok(constant(op.result()?));
        }
        let known = self.all(&operands);
        Ok(known.and_then(|(numbers, conditions)| Some((linear(op, &numbers)?, conditions))))
    }

    fn read(&self, load: Op<'f>, shape: &[Quantity]) -> Option<Given<Fold<'f>>> {
        let (subscripts, mut conditions) = self.all(&load.operands()[1..])?;
        for (subscript, size) in subscripts.iter().zip(shape) {
            let (true, inside) = self.compare(Ult, subscript, size)? else {
                return None;
            };
            conditions = conditions.and(&inside);
        }
        let value = load.operands()[0];
        Some((Fold::Read(Access { value, subscripts }), conditions))
    }

    fn fold(&self, op: Op<'f>) -> Option<Given<Fold<'f>>> {
        let operands = op.operands();
        let by_truth = |fold: &dyn Fn(bool) -> Option<Fold<'f>>| {
            let (truth, conditions) = self.truth(operands[0])?;
            Some((fold(truth)?, conditions))
        };
        let by_order = |predicate, fold: &dyn Fn(bool) -> Fold<'f>| {
            let (sides, given) = self.all(&operands).filter(|_| is_word(operands[0]))?;
            let (truth, conditions) = self.compare(predicate, &sides[0], &sides[1])?;
            Some((fold(truth), conditions.and(&given)))
        };
        let first_if = |truth: bool| Fold::Operand(usize::from(!truth));
        match op.name() {
            "scf.if" => return by_truth(&|truth| Some(Fold::Branch(usize::from(!truth)))),
            "cf.assert" => return by_truth(&|truth| truth.then_some(Fold::Nothing)),
            _ => {}
        }
        // Either of two equal sides will do, so the one with the index is tried first.
        let extreme = |predicate: IntegerPredicate, strict: IntegerPredicate| {
            let is_fixed = self.numbers.get(&operands[0])?.0.indices().is_empty();
            by_order(if is_fixed { strict } else { predicate }, &first_if)
        };
        match op.scalar()? {
            ScalarOp::Select => by_truth(&|truth| Some(Fold::Operand(2 - usize::from(truth)))),
            ScalarOp::CmpI => by_order(predicate(op)?, &Fold::Truth),
            ScalarOp::MinSI => extreme(Sle, Slt),
            ScalarOp::MaxSI => extreme(Sge, Sgt),
            ScalarOp::MinUI => extreme(Ule, Ult),
            ScalarOp::MaxUI => extreme(Uge, Ugt),
            ScalarOp::AndI => self.logic(&operands, false),
            ScalarOp::OrI => self.logic(&operands, true),
            ScalarOp::XorI => {
                let (left, right) = (self.truth(operands[0])?, self.truth(operands[1])?);
                Some((Fold::Truth(left.0 != right.0), left.1.and(&right.1)))
            }
            _ => None,
        }
    }

    /// An `and` or an `or`, which gives `dominant` if either side is that.
    fn logic(&self, operands: &[Value<'f>], dominant: bool) -> Option<Given<Fold<'f>>> {
        match [operands[0], operands[1]].map(|side| self.truth(side)) {
            [Some((truth, conditions)), _] | [_, Some((truth, conditions))]
                if truth == dominant =>
            {
                Some((Fold::Truth(dominant), conditions))
            }
            [Some(left), Some(right)] => Some((Fold::Truth(!dominant), left.1.and(&right.1))),
            _ => None,
        }
    }

    fn compare(
        &self,
        predicate: IntegerPredicate,
        left: &Quantity,
        right: &Quantity,
    ) -> Option<Given<bool>> {
        let at_most = |low, high| self.loops.at_most(low, high);
        let below =
            |low: &Quantity, high: &Quantity| self.loops.at_most(&(low.clone() + 1.into()), high);
        let (holds, fails) = match predicate {
            Slt | Ult => (below(left, right), at_most(right, left)),
            Sle | Ule => (at_most(left, right), below(right, left)),
            Sgt | Ugt => (below(right, left), at_most(left, right)),
            Sge | Uge => (at_most(right, left), below(left, right)),
            Eq => (None, below(left, right).or(below(right, left))),
            Ne => (below(left, right).or(below(right, left)), None),
        };
        let (truth, mut conditions) = (holds.is_some(), holds.or(fails)?);
        if matches!(predicate, Ult | Ule | Ugt | Uge) {
            for side in [left, right] {
                conditions = conditions.and(&self.loops.at_most(&0.into(), side)?);
            }
        }
        Some((truth, conditions))
    }

    fn decided(&self, op: Op<'f>, given: &Conditions) -> Option<&Fold<'f>> {
        let (fold, conditions) = self.folds.get(&op)?;
        given.imply(conditions).then_some(fold)
    }

    /// Leaves out of the generic itself the comparisons, choices and checks that go one way at every point.
    pub fn apply_certain(&self, builder: &Builder<'f>) -> Result<()> {
        for op in Vec::from_iter(self.generic.scalar_ops()) {
            match self.decided(op, &Conditions::default()) {
                Some(&Fold::Truth(truth)) => {
                    builder.replace(op, &[builder.at(op).truth(truth)?])?
                }
                Some(&Fold::Operand(position)) => {
                    builder.replace(op, &[op.operands()[position]])?
                }
                Some(Fold::Nothing) => builder.erase(op)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// The loads that become reads through a map where `given` holds.
    pub fn reads(&self, given: &Conditions) -> Vec<Access<'f>> {
        let (mut reads, mut blocks) = (Vec::new(), vec![self.generic.body]);
        while let Some(block) = blocks.pop() {
            for op in block.ops() {
                match self.decided(op, given) {
                    Some(Fold::Read(read)) if !reads.contains(read) => reads.push(read.clone()),
                    Some(&Fold::Branch(region)) => blocks.extend(op.body(region)),
                    _ => {}
                }
            }
        }
        reads
    }

    /// Copies the body as it is where `given` holds, and returns what it yields. The `arguments` are those
    /// for its [`reads`](Self::reads), and then its own.
    pub fn copy_body(
        &self,
        builder: &Builder<'f>,
        given: &Conditions,
        indices: &[Value<'f>],
        arguments: &[Value<'f>],
    ) -> Result<Vec<Value<'f>>> {
        let (reads, body) = (self.reads(given), self.generic.body);
        let (elements, own) = arguments.split_at(reads.len());
        let mut copier = Copier {
            folds: self,
            given,
            indices,
            elements: reads.into_iter().zip(elements.iter().copied()).collect(),
            mapping: body.arguments().zip(own.iter().copied()).collect(),
        };
        copier.copy(builder, body)
    }
}

struct Copier<'a, 'f> {
    folds: &'a Folds<'f>,
    given: &'a Conditions,
    indices: &'a [Value<'f>],
    elements: Vec<(Access<'f>, Value<'f>)>,
    mapping: Mapping<'f>,
}

impl<'f> Copier<'_, 'f> {
    fn copy(&mut self, builder: &Builder<'f>, block: Block<'f>) -> Result<Vec<Value<'f>>> {
        for op in block.ops() {
            let copy_of = |value: Value<'f>| *self.mapping.get(&value).unwrap_or(&value);
            if op.is_terminator() {
                return Ok(op.operands().into_iter().map(copy_of).collect());
            }
            let results = match (self.folds.decided(op, self.given), op.loop_index()) {
                (_, Some(index)) => vec![self.indices[index]],
                (Some(&Fold::Truth(truth)), _) => vec![builder.truth(truth)?],
                (Some(&Fold::Operand(position)), _) => vec![copy_of(op.operands()[position])],
                (Some(&Fold::Branch(region)), _) => match op.body(region) {
                    Some(taken) => self.copy(builder, taken)?,
                    None => Vec::new(),
                },
                (Some(Fold::Read(read)), _) => {
                    let found = self.elements.iter().filter(|(each, _)| each == read);
                    found.map(|&(_, element)| element).collect()
                }
                (Some(Fold::Nothing), _) => Vec::new(),
                (None, _) => builder.copy(op, &mut self.mapping)?.results().collect(),
            };
            self.mapping.extend(op.results().zip(results));
        }
        Ok(Vec::new())
    }
}

fn is_truth(value: Value) -> bool {
    let of = value.type_ref();
    of == of.element_type() && of.element() == Some(Element::Bool)
}

fn constant(value: Value) -> Option<Given<Quantity>> {
    let number = value.as_integer()?;
    (is_word(value) || is_truth(value)).then(|| (number.into(), Conditions::default()))
}
