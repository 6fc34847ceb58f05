//! Compares one scalar op of a plan with one of the IR.

use super::{Choices, Search, State};
use crate::ir::{Op, Value};
use crate::recognize::terms::{IrPoint, PlanPoint, Seen, Wanted, rounds_plainly};
use opsmith_model::plan::{self, FloatPredicate, InstructionKind, IntegerPredicate};
use opsmith_model::quantity::Quantity;
use opsmith_model::{Constant, ScalarOp};
use std::rc::Rc;

impl<'p> Search<'p> {
    pub(super) fn instruction<'f>(
        &self,
        mut state: State<'f>,
        stage: &Rc<PlanPoint<'p>>,
        slot: usize,
        value: Value<'f>,
        point: Option<&Rc<IrPoint<'f>>>,
    ) -> Option<Choices<'p, 'f>> {
        let instruction = &stage.generic.body.instructions[slot];
        if value.type_ref().element()? != instruction.element.with_sign(true) {
            return None;
        }
        let seen = |value| Seen::scalar(value, point);
        let is_alike = |op: Op| {
            op.scalar().map(InstructionKind::Operation).as_ref() == Some(&instruction.kind)
        };
        let is_folded = || {
            is_constant(&stage.generic.body, slot)
                && is_invariant(value, point)
                && !value.definition().is_some_and(is_alike)
        };
        if !self.is_exact && is_folded() {
            return Some(vec![(state, Vec::new())]);
        }
        if let InstructionKind::Extent(extent) = instruction.kind {
            state.sizes.push((Quantity::size(extent), value));
            return Some(vec![(state, Vec::new())]);
        }
        let op = value.definition().filter(|&op| rounds_plainly(op))?;
        let mut wanted = instruction.operands.clone();
        let (scalar, mut found) = if is_alike(op) {
            (op.scalar(), op.operands().to_vec())
        } else {
            spelling(op, point)
        };
        let pair = |(slot, value)| (Wanted::slot(self.plan, stage, slot), seen(value));
        let predicate = || op.attribute("predicate")?.as_integer();
        let name = op.name();
        let (as_written, swapped) = match &instruction.kind {
            InstructionKind::Loop(index) => {
                let found = state.plain(&point?.loops[op.loop_index()?]);
                (found == state.plain(&stage.loops[*index]), false)
            }
            InstructionKind::Operation(wanted) if scalar == Some(*wanted) => {
                (op.mark().is_none(), wanted.is_associative())
            }
            InstructionKind::Marked(mark) => (op.mark() == Some(*mark), false),
            InstructionKind::CompareIntegers(wanted) if scalar == Some(ScalarOp::CmpI) => (
                predicate()? == *wanted as i64,
                predicate()? == mirrored_integer(*wanted) as i64,
            ),
            InstructionKind::CompareFloats(wanted) if scalar == Some(ScalarOp::CmpF) => (
                predicate()? == *wanted as i64,
                predicate()? == mirrored_float(*wanted) as i64,
            ),
            InstructionKind::If(then, otherwise) if name == "scf.if" => {
                wanted.extend([then.yields[0], otherwise.yields[0]]);
                let ends = op.blocks().filter_map(|block| block.last());
                found.extend(ends.filter_map(|end| end.operand(value.position())));
                (true, false)
            }
            // A buffer may have changed since a load that is outside the op.
            InstructionKind::Load(array)
                if name == "tensor.extract" || name == "memref.load" && point.is_some() =>
            {
                let whole = found.remove(0);
                if !matches!(seen(whole), Seen::Scalar(_, None)) || wanted.len() != found.len() {
                    return None;
                }
                let anywhere: Vec<_> = wanted.iter().map(|_| state.variable(None)).collect();
                let element = Wanted::element(self.plan, *array, stage.step, anywhere.clone());
                let mut goals = vec![(element, Seen::Element(whole, anywhere))];
                goals.extend(wanted.iter().copied().zip(found).map(pair));
                return Some(vec![(state, goals)]);
            }
            _ => return None,
        };
        let goals = |found: &[Value<'f>]| {
            wanted
                .iter()
                .copied()
                .zip(found.iter().copied())
                .map(pair)
                .collect()
        };
        let mut choices = Vec::new();
        if as_written && wanted.len() == found.len() {
            choices.push((state.clone(), goals(&found)));
        }
        if swapped
            && let [left, right] = found[..]
            && (left != right || !as_written)
        {
            choices.push((state, goals(&[right, left])));
        }
        Some(choices)
    }
}

/// The op that a formula would have in the place of `op`, and its operands.
fn spelling<'f>(op: Op<'f>, point: Option<&Rc<IrPoint<'f>>>) -> (Option<ScalarOp>, Vec<Value<'f>>) {
    let constant = |value| Seen::scalar(value, point).constant();
    let operands = op.operands().to_vec();
    match (op.scalar(), &operands[..]) {
        (Some(ScalarOp::FPowI), &[base, exponent])
            if constant(exponent) == Some(Constant::Integer(2)) =>
        {
            (Some(ScalarOp::MulF), vec![base, base])
        }
        // An unordered comparison with a number takes the NaN, as a maximum does. The two differ
        // only where the number is the zero that the maximum or minimum would not choose.
        (Some(ScalarOp::Select), &[test, x, limit])
            if let Some(test) = test
                .definition()
                .filter(|test| test.scalar() == Some(ScalarOp::CmpF))
                && let Some(Constant::Float(number)) = constant(limit) =>
        {
            let compares = test.operand(0) == Some(x)
                && test.operand(1).and_then(constant) == constant(limit)
                && !number.is_nan();
            let found = test.attribute("predicate").and_then(|it| it.as_integer());
            let is = |predicate: FloatPredicate, zero: f64| {
                compares && found == Some(predicate as i64) && number.to_bits() != zero.to_bits()
            };
            if is(FloatPredicate::Ugt, -0.0) {
                (Some(ScalarOp::MaximumF), vec![x, limit])
            } else if is(FloatPredicate::Ult, 0.0) {
                (Some(ScalarOp::MinimumF), vec![x, limit])
            } else {
                (op.scalar(), operands)
            }
        }
        (name, _) => (name, operands),
    }
}

/// Whether an instruction of the plan depends only on constants and sizes.
fn is_constant(body: &plan::Body, slot: usize) -> bool {
    let instruction = &body.instructions[slot];
    matches!(
        instruction.kind,
        InstructionKind::Constant(_) | InstructionKind::Extent(_) | InstructionKind::Operation(_)
    ) && instruction
        .operands
        .iter()
        .all(|&operand| is_constant(body, operand))
}

/// Whether a scalar is the same at every point of the loops.
pub(super) fn is_invariant<'f>(value: Value<'f>, point: Option<&Rc<IrPoint<'f>>>) -> bool {
    let mut pending = vec![value];
    for _ in 0..100 {
        match pending.pop().map(|value| Seen::scalar(value, point)) {
            None => return true,
            Some(Seen::Scalar(_, None)) => {}
            Some(Seen::Scalar(value, _))
                if let Some(op) = value
                    .definition()
                    .filter(|op| op.name().starts_with("arith.")) =>
            {
                pending.extend(op.operands())
            }
            Some(_) => return false,
        }
    }
    false
}

/// The predicate that holds of the swapped operands.
fn mirrored_integer(predicate: IntegerPredicate) -> IntegerPredicate {
    use IntegerPredicate::*;
    mirror(predicate, &[(Slt, Sgt), (Sle, Sge), (Ult, Ugt), (Ule, Uge)])
}

fn mirrored_float(predicate: FloatPredicate) -> FloatPredicate {
    use FloatPredicate::*;
    mirror(predicate, &[(Olt, Ogt), (Ole, Oge), (Ult, Ugt), (Ule, Uge)])
}

fn mirror<T: Copy + PartialEq>(item: T, pairs: &[(T, T)]) -> T {
    pairs
        .iter()
        .flat_map(|&(left, right)| [(left, right), (right, left)])
        .find(|(from, _)| *from == item)
        .map_or(item, |(_, to)| to)
}

/// Whether a reduction gives the same in any order: it combines the accumulator, by an associative
/// and commutative op, with something that no accumulator goes into.
pub(super) fn is_reorderable(body: &plan::Body, output: usize) -> bool {
    fn is_free(body: &plan::Body, slot: usize) -> bool {
        let instruction = &body.instructions[slot];
        let all_free = |slots: &[usize]| slots.iter().all(|&slot| is_free(body, slot));
        all_free(&instruction.operands)
            && match &instruction.kind {
                InstructionKind::Output(_) => false,
                InstructionKind::If(then, otherwise) => {
                    all_free(&then.yields) && all_free(&otherwise.yields)
                }
                _ => true,
            }
    }
    let last = &body.instructions[body.block.yields[output]];
    let combines = |own: usize, other| {
        body.instructions[own].kind == InstructionKind::Output(output) && is_free(body, other)
    };
    matches!((&last.kind, &last.operands[..]), (InstructionKind::Operation(op), &[left, right])
        if op.is_associative() && (combines(left, right) || combines(right, left)))
}
