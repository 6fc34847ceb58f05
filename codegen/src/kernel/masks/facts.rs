//! What each value of a group is at the points that a mask rules out.

use super::gaps::gaps;
use super::guard::MODERATE;
use super::unknowns::Unknowns;
use crate::kernel::body::may_trap;
use crate::kernel::cost::{LoopId, OperandId};
use crate::kernel::group::Group;
use crate::kernel::local::Local;
use crate::kernel::member::Member;
use crate::scalars::constants::{constant, evaluate};
use opsmith_builder::ir::Block;
use opsmith_builder::model::Constant::{self, Float, Integer};
use opsmith_builder::model::Element;
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Op, Value};
use rustc_hash::FxHashMap;

/// An input is worth a pass that checks it if the group has this many points for each of its elements.
const GUARDED_USES: f64 = 16.0;

/// No sum has more terms.
const MOST_TERMS: f64 = (1_u64 << 40) as f64;

/// A finite bound stays well below what `f32` holds, so that rounding cannot matter.
const LARGEST_BOUND: f64 = 1e37;

#[derive(Clone, Default)]
struct Fact<'f> {
    exact: Option<Constant>,
    /// It is this number, which is zero or minus infinity, unless it is NaN in each such point of the row.
    limit: Option<f64>,
    /// It is the same in each such point of the row.
    is_alike: bool,
    /// Its magnitude is at most this, if these inputs are moderate.
    bound: Option<(f64, Vec<Value<'f>>)>,
}

impl<'f> Fact<'f> {
    fn exact(number: Constant) -> Self {
        let mut fact = Self::alike(true);
        if let Float(float) = number {
            fact.limit = Some(float).filter(|&it| it == 0.0 || it == f64::NEG_INFINITY);
            fact.bound = (float.abs() <= LARGEST_BOUND).then(|| (float.abs(), Vec::new()));
        }
        fact.exact = Some(number);
        fact
    }

    fn alike(is_alike: bool) -> Self {
        Self {
            is_alike,
            ..Self::default()
        }
    }

    fn is_zero(&self) -> bool {
        self.limit == Some(0.0)
    }

    fn is_minus_infinity(&self) -> bool {
        self.limit == Some(f64::NEG_INFINITY)
    }

    fn is_positive(&self) -> bool {
        matches!(self.exact, Some(Float(number)) if number > 0.0 && number.is_finite())
    }
}

/// The bound of what `combine` makes of two numbers.
fn joint_bound<'f>(
    [left, right]: [&Fact<'f>; 2],
    combine: impl Fn(f64, f64) -> f64,
) -> Option<(f64, Vec<Value<'f>>)> {
    let (left, right) = (left.bound.as_ref()?, right.bound.as_ref()?);
    let mut inputs = left.1.clone();
    inputs.extend(right.1.iter().filter(|input| !left.1.contains(input)));
    Some((combine(left.0, right.0), inputs)).filter(|it| it.0 <= LARGEST_BOUND)
}

fn is_wide_float(value: Value) -> bool {
    matches!(
        value.type_ref().element(),
        Some(Element::F32 | Element::F64)
    )
}

/// Follows the members in order, at the points where one gap is negative.
pub struct Study<'a, 'f> {
    group: &'a Group<'f>,
    locals: &'a [Local<'f>],
    unknowns: &'a Unknowns<'f>,
    gap: &'a Quantity,
    /// Those of the buffers that have been written, and of the values of the bodies.
    facts: FxHashMap<Value<'f>, Fact<'f>>,
    /// Whether the body has an op that must run, or must have sound operands.
    may_fail: bool,
    /// The inputs whose bounds have been relied on.
    pub guarded: Vec<Value<'f>>,
}

impl<'a, 'f> Study<'a, 'f> {
    pub fn new(
        group: &'a Group<'f>,
        locals: &'a [Local<'f>],
        unknowns: &'a Unknowns<'f>,
        gap: &'a Quantity,
    ) -> Self {
        Self {
            group,
            locals,
            unknowns,
            gap,
            facts: FxHashMap::default(),
            may_fail: false,
            guarded: Vec::new(),
        }
    }

    /// Whether `member` skips the points. `None` if it would have to run them on what others have skipped.
    pub fn skips(
        &mut self,
        member: &Member<'f>,
        row: LoopId,
        column: Option<LoopId>,
    ) -> Option<bool> {
        let is_local = |memref| self.locals.iter().any(|local| local.memref == memref);
        let has_column =
            |operand| column.is_some_and(|column| member.nest.depends(operand, column));
        let is_seen = |output| has_column(output) && !is_local(member.accesses[output].value);
        let must_run = member.nest.outputs().any(is_seen);
        for (operand, argument) in member.accesses.keys().zip(member.generic.body.arguments()) {
            let start = member.nest.operands[operand].start;
            let mut fact = self.operand(member, start, !has_column(start));
            // What is skipped holds anything, and an accumulator changes from point to point.
            if must_run && has_column(operand) || member.nest.accumulated().any(|it| it == operand)
            {
                fact = Fact::default();
            }
            self.facts.insert(argument, fact);
        }
        self.may_fail = false;
        let gaps = column.map(|column| gaps(member, self.unknowns, [row, column]));
        let yields = self.run(member.generic.body, column, &gaps.unwrap_or_default());
        let mut can_skip = true;
        for (output, mut fact) in member.nest.outputs().zip(yields) {
            if must_run {
                fact.exact.filter(|_| {
                    has_column(output) && !member.nest.accumulated().any(|it| it == output)
                })?;
            } else if member.nest.accumulated().any(|it| it == output) {
                can_skip &= has_column(output) || self.is_neutral(member, output);
                fact = self.total(member, output);
                fact.bound
                    .take_if(|_| column.is_some() && !has_column(output));
            }
            fact.is_alike |= !has_column(output);
            self.facts.insert(member.accesses[output].value, fact);
        }
        match column {
            Some(_) => (can_skip && !self.may_fail).then_some(!must_run),
            None => Some(false),
        }
    }

    fn operand(&self, member: &Member<'f>, operand: OperandId, is_alike: bool) -> Fact<'f> {
        let value = member.accesses[operand].value;
        if !value.type_ref().is_memref() {
            return self.fact(value);
        }
        if let Some(written) = self.facts.get(&value) {
            return written.clone();
        }
        let members = || self.group.members.iter();
        let points = members()
            .map(|it| it.nest.volume(it.nest.active()))
            .fold(0.0, f64::max);
        let is_worthwhile = member.nest.elements(operand) * GUARDED_USES <= points
            && value.type_ref().element().is_some_and(Element::is_float)
            && !members().any(|it| it.effects.may_write(value));
        Fact {
            bound: is_worthwhile.then(|| (MODERATE, vec![value])),
            ..Fact::alike(is_alike)
        }
    }

    /// A value that has none yet comes from outside the bodies.
    fn fact(&self, value: Value<'f>) -> Fact<'f> {
        match (self.facts.get(&value), constant(value)) {
            (Some(fact), _) => fact.clone(),
            (_, Some(number)) => Fact::exact(number),
            _ => Fact {
                bound: is_wide_float(value).then(|| (MODERATE, vec![value])),
                ..Fact::alike(true)
            },
        }
    }

    /// The op that folds the terms into `output`, and what is known of those.
    fn term(&self, member: &Member<'f>, output: OperandId) -> Option<(Op<'f>, Fact<'f>)> {
        let (combiner, _) = member.combiner(output)?;
        let accumulator = member.generic.accumulators()[member.result_number(output)];
        let term = combiner
            .operands()
            .into_iter()
            .find(|&it| it != accumulator)?;
        Some((combiner, self.fact(term)))
    }

    /// Whether all the ruled-out terms of `output` do no more than one of them does.
    fn is_neutral(&self, member: &Member<'f>, output: OperandId) -> bool {
        self.term(member, output)
            .is_some_and(|(combiner, term)| match combiner.scalar() {
                Some(AddF) => term.is_zero(),
                Some(AddI | XorI) => term.exact == Some(Integer(0)),
                Some(MulF | MulI) | None => false,
                Some(_) => term.is_alike,
            })
    }

    fn total(&self, member: &Member<'f>, output: OperandId) -> Fact<'f> {
        let start = self.operand(member, member.nest.operands[output].start, false);
        let terms = member
            .nest
            .reductions()
            .map(|index| member.nest.static_extent(index));
        let terms = terms
            .product::<Option<i128>>()
            .map_or(MOST_TERMS, |it| it as f64);
        let sum = self
            .term(member, output)
            .filter(|(op, _)| op.scalar() == Some(AddF));
        // Rounding adds less than the term itself does.
        let bound =
            |(_, term)| joint_bound([&start, &term], |start, term| start + 2.0 * terms * term);
        Fact {
            bound: sum.and_then(bound),
            ..Fact::default()
        }
    }

    fn run(
        &mut self,
        block: Block<'f>,
        column: Option<LoopId>,
        gaps: &[(Op<'f>, Quantity)],
    ) -> Vec<Fact<'f>> {
        for op in block.ops() {
            let operands = Vec::from_iter(op.operands().into_iter().map(|it| self.fact(it)));
            if op.is_terminator() {
                return operands;
            }
            let mut results = Vec::new();
            if let Some(index) = op.loop_index() {
                results.push(Fact::alike(Some(index.into()) != column));
            } else if let Some((_, gap)) = gaps.iter().find(|(own, _)| *own == op) {
                let opposite = -gap.clone() - 1.into();
                let decided = [gap, &opposite]
                    .iter()
                    .position(|it| it.is_at_most(self.gap));
                results.extend(decided.map(|truth| Fact::exact(Integer(truth as i128))));
            } else if let ("scf.if", Some(Integer(test))) =
                (op.name(), operands.first().and_then(|it| it.exact))
            {
                let taken = op.body(usize::from(test == 0));
                results.extend(taken.into_iter().flat_map(|it| self.run(it, column, gaps)));
            } else if op.walk().into_iter().any(may_fail) {
                self.may_fail = true;
            } else if op.region_count() == 0 && op.results().len() == 1 {
                results.push(self.apply(op, &operands));
            }
            results.resize(op.results().len(), Fact::default());
            self.facts.extend(op.results().zip(results));
        }
        Vec::new()
    }

    /// Whether a row's ruled-out points have `other` all finite, or else all the same.
    fn is_tame(&mut self, other: &Fact<'f>) -> bool {
        if let (false, Some((_, inputs))) = (other.is_alike, &other.bound) {
            self.guarded.extend(inputs);
        }
        other.is_alike || other.bound.is_some()
    }

    fn apply(&mut self, op: Op<'f>, operands: &[Fact<'f>]) -> Fact<'f> {
        let exact: Option<Vec<_>> = operands.iter().map(|it| it.exact).collect();
        if let Some(number) = exact.and_then(|numbers| evaluate(op, &numbers)) {
            return Fact::exact(number);
        }
        let mut fact = Fact::alike(operands.iter().all(|it| it.is_alike));
        let has = |number| operands.iter().any(|it| it.exact == Some(Integer(number)));
        let is_truth = op
            .results()
            .all(|it| it.type_ref().element() == Some(Element::Bool));
        match (op.scalar(), operands) {
            (Some(Select), [test, then, otherwise]) => match test.exact {
                Some(Integer(0)) => return otherwise.clone(),
                Some(_) => return then.clone(),
                None if test.is_alike && then.limit == otherwise.limit => fact.limit = then.limit,
                None => fact.bound = joint_bound([then, otherwise], f64::max),
            },
            (Some(AndI | MulI), _) if has(0) => return Fact::exact(Integer(0)),
            (Some(OrI), _) if is_truth && has(1) => return Fact::exact(Integer(1)),
            _ if !op.results().all(is_wide_float) => {}
            (Some(ExtF | TruncF), [only]) => {
                (fact.limit, fact.bound) = (only.limit, only.bound.clone())
            }
            (Some(NegF | Tanh), [only]) => fact.bound = only.bound.clone(),
            (Some(Exp | Exp2), [only]) if only.is_minus_infinity() => fact.limit = Some(0.0),
            (Some(scalar @ (AddF | SubF)), [left, right]) => {
                fact.bound = joint_bound([left, right], |left, right| left + right);
                if left.is_minus_infinity() && self.is_tame(right)
                    || scalar == AddF && right.is_minus_infinity() && self.is_tame(left)
                {
                    (fact.limit, fact.is_alike) = (Some(f64::NEG_INFINITY), true);
                }
            }
            (Some(MulF), [left, right]) => {
                fact.bound = joint_bound([left, right], |left, right| left * right);
                for (own, other) in [(left, right), (right, left)] {
                    if own.is_zero() && self.is_tame(other) || other.is_positive() {
                        fact.limit = fact.limit.or(own.limit);
                    }
                }
            }
            (Some(DivF), [left, right]) => {
                if right.is_positive() {
                    fact.bound = joint_bound([left, right], |left, right| left / right);
                }
                if left.is_zero() && right.is_alike || right.is_positive() {
                    fact.limit = left.limit;
                }
            }
            _ => {}
        }
        fact
    }
}

fn may_fail(op: Op) -> bool {
    matches!(op.name(), "cf.assert" | "memref.load") || may_trap(op)
}
