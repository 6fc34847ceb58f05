//! An operand that is read at `k / 2` or `k / 32` does not move evenly with `k`. It does with the digits of
//! `k`, in a number system that has those divisors as its place values.

use super::piece::{Cutter, Piece, can_shift, leave_to_plain_loops};
use crate::kernel::is_on_words;
use opsmith_builder::model::ScalarOp::{DivSI, DivUI, FloorDivSI, RemSI, RemUI};
use opsmith_builder::model::quantity::Operator::{FloorDiv, Min, Mod};
use opsmith_builder::model::quantity::{Quantity, Step, Variable};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::fusion::has_all_loops;
use opsmith_transforms::stock::structured::{Access, Generic};

/// What is left of a period of at most this length gains too little from a kernel.
const LONGEST_PLAIN_PERIOD: i128 = 32;

/// The loop `index` as one loop for each digit. The highest keeps its number, and the others have the next.
#[derive(Clone)]
pub struct Digits {
    index: usize,
    /// The place value of each, down to one.
    weights: Vec<i128>,
}

/// Computes, in a body, a quantity of the loops as they were before the split.
pub type Place<'a, 'f> = &'a dyn Fn(&Builder<'f>, &Quantity) -> Result<Value<'f>>;

/// A generic that is yet to be built, but for its body.
pub struct Outline<'f> {
    pub extents: Vec<Quantity>,
    pub reduces: Vec<bool>,
    pub inputs: Vec<Access<'f>>,
    pub outputs: Vec<Access<'f>>,
}

impl<'f> Outline<'f> {
    /// The same with only `loops`, which must be all that it uses, and each old loop in terms of those.
    pub fn keeping(&self, loops: &[usize]) -> (Self, Vec<Quantity>) {
        let mut numbers = vec![Quantity::default(); self.extents.len()];
        for (number, &index) in loops.iter().enumerate() {
            numbers[index] = Quantity::index(number);
        }
        let kept = Self {
            extents: loops.iter().map(|&it| self.extents[it].clone()).collect(),
            reduces: loops.iter().map(|&index| self.reduces[index]).collect(),
            inputs: self.inputs.iter().map(|it| it.at(&numbers)).collect(),
            outputs: self.outputs.iter().map(|it| it.at(&numbers)).collect(),
        };
        (kept, numbers)
    }

    /// Builds one generic. If its operands give each loop its extent, it takes no views, which kernels
    /// could not group with other ops.
    pub fn build(
        &self,
        builder: &Builder<'f>,
        cutter: &mut Cutter<'f>,
        body: impl Fn(&Builder<'f>, Place<'_, 'f>, &[Value<'f>]) -> Result<Vec<Value<'f>>>,
    ) -> Result<()> {
        let (reduces, inputs, outputs) = (&self.reduces, &self.inputs, &self.outputs);
        if !has_all_loops(reduces.len(), inputs.iter().chain(outputs)) {
            return Digits::none().build(builder, cutter, self, body);
        }
        let place = |builder: &Builder<'f>, quantity: &Quantity| {
            builder.quantity(quantity, |variable| builder.loop_index(variable))
        };
        Generic::build(builder, reduces, inputs, outputs, |inside, elements| {
            body(inside, &place, elements)
        })?;
        Ok(())
    }
}

impl Digits {
    /// `None` unless each of `periods` divides the greater ones.
    pub fn new(index: usize, periods: impl IntoIterator<Item = i128>) -> Option<Self> {
        let mut weights = Vec::from_iter(periods.into_iter().chain([1]));
        weights.sort_unstable_by(|left, right| right.cmp(left));
        weights.dedup();
        let divides = |&[high, low]: &[i128; 2]| low > 0 && high % low == 0;
        (weights.array_windows().all(divides)).then_some(Self { index, weights })
    }

    /// They leave each loop as it is.
    fn none() -> Self {
        Self {
            index: 0,
            weights: vec![1],
        }
    }

    /// The number of values of each digit but the highest, with its loop.
    fn bases(&self) -> impl Iterator<Item = (usize, i128)> {
        let bases = self.weights.array_windows().map(|[high, low]| high / low);
        (self.index + 1..).zip(bases)
    }

    /// The old loop `index` in terms of the new ones.
    fn place(&self, index: usize) -> Quantity {
        if index != self.index {
            let added = usize::from(index > self.index) * (self.weights.len() - 1);
            return Quantity::index(index + added);
        }
        let digits = (index..).zip(&self.weights);
        digits.fold(0.into(), |sum, (digit, &weight)| {
            sum + Quantity::index(digit) * weight.into()
        })
    }

    /// A quantity of the old loops in terms of the new ones.
    fn restate(&self, quantity: &Quantity) -> Quantity {
        quantity.fold(&mut |step: Step<Quantity>| match step {
            Step::Constant(number) => number.into(),
            Step::Variable(Variable::Index(index)) => self.place(index),
            Step::Variable(variable) => variable.into(),
            Step::Apply(operator, left, right) => match (operator, self.quotient(&left, &right)) {
                (FloorDiv, Some(quotient)) => quotient,
                (Mod, Some(quotient)) => left - quotient * right,
                _ => left.apply(operator, right),
            },
        })
    }

    /// The quotient of the two, if `dividend` moves with some digits too little to change it.
    fn quotient(&self, dividend: &Quantity, divisor: &Quantity) -> Option<Quantity> {
        let divisor = divisor.as_constant().filter(|&divisor| divisor > 0)?;
        let constant = dividend.evaluate(|_| Some(0))?;
        let (mut varying, mut low, mut high) =
            (dividend.clone() - constant.into(), constant, constant);
        for (digit, base) in self.bases() {
            let (slope, rest) = varying.split(Variable::Index(digit))?;
            let slope = slope.as_constant()?;
            if slope % divisor != 0 {
                let reach = slope.checked_mul(base - 1)?;
                (varying, low, high) = (rest, low + reach.min(0), high + reach.max(0));
            }
        }
        let whole = varying.clone().apply(FloorDiv, divisor.into());
        let [low, high] = [low, high].map(|end| end.div_euclid(divisor));
        let is_exact = whole.clone() * divisor.into() == varying;
        (is_exact && low == high).then(|| whole + low.into())
    }

    fn access<'f>(&self, access: &Access<'f>) -> Access<'f> {
        let subscripts = access.subscripts.iter().map(|each| self.restate(each));
        Access {
            value: access.value,
            subscripts: subscripts.collect(),
        }
    }

    /// Whether `access` moves evenly with each digit.
    pub fn suit(&self, access: &Access) -> bool {
        let access = self.access(access);
        (self.index..self.index + self.weights.len()).all(|digit| can_shift(&access, digit))
    }

    /// The whole periods, and then for each lower digit what is left of it. That is the old order.
    fn pieces(&self, extents: &[Quantity]) -> Vec<Piece> {
        if self.weights.len() == 1 {
            return vec![Piece::whole(extents)];
        }
        let (mut extents, total) = (extents.to_vec(), extents[self.index].clone());
        let mut count = total.clone().apply(FloorDiv, self.weights[0].into());
        let bases = self.bases().map(|(_, base)| base.into());
        extents.splice(
            self.index..=self.index,
            [count.clone()].into_iter().chain(bases),
        );
        let mut fixed = Piece::whole(&extents);
        let mut pieces = vec![fixed.clone()];
        for (digit, &[high, low]) in (self.index + 1..).zip(self.weights.array_windows()) {
            let left = total.clone().apply(Mod, high.into());
            fixed = fixed.with(digit - 1, count, left.clone().apply(Min, 1.into()));
            count = left.apply(FloorDiv, low.into());
            pieces.push(fixed.with(digit, 0.into(), count.clone()));
        }
        pieces
    }

    /// Builds the generics that together do what `outline` and `body` state in the old loops.
    pub fn build<'f>(
        &self,
        builder: &Builder<'f>,
        cutter: &mut Cutter<'f>,
        outline: &Outline<'f>,
        body: impl Fn(&Builder<'f>, Place<'_, 'f>, &[Value<'f>]) -> Result<Vec<Value<'f>>>,
    ) -> Result<()> {
        let mut reduces = outline.reduces.clone();
        for (digit, _) in self.bases() {
            reduces.insert(digit, reduces[self.index]);
        }
        let [inputs, outputs] = [&outline.inputs, &outline.outputs]
            .map(|accesses| Vec::from_iter(accesses.iter().map(|access| self.access(access))));
        let body = |inside: &Builder<'f>, indices: &[Value<'f>], arguments: &[_]| {
            let place = |builder: &Builder<'f>, quantity: &Quantity| {
                builder.quantity(&self.restate(quantity), |variable| match variable {
                    Variable::Index(index) => Ok(indices[index]),
                    _ => builder.loop_index(variable),
                })
            };
            body(inside, &place, arguments)
        };
        for (number, piece) in self.pieces(&outline.extents).iter().enumerate() {
            if !piece.is_empty() {
                let built = cutter.build(builder, piece, &reduces, [&inputs, &outputs], body)?;
                let needs_kernel = built.walk().into_iter().any(is_on_words);
                if number > 0 && self.weights[number - 1] <= LONGEST_PLAIN_PERIOD && !needs_kernel {
                    leave_to_plain_loops(builder, built)?;
                }
            }
        }
        Ok(())
    }
}

/// What `op` gives, if that is the index of a loop, or its quotient or remainder by a constant.
pub fn as_quantity(op: Op) -> Option<Quantity> {
    if let Some(index) = op.loop_index() {
        return Some(Quantity::index(index));
    }
    let operator = match op.scalar()? {
        DivSI | DivUI | FloorDivSI => FloorDiv,
        RemSI | RemUI => Mod,
        _ => return None,
    };
    let divisor = op.operand(1)?.as_integer().filter(|&it| it > 0)?;
    Some(as_quantity(op.operand(0)?.definition()?)?.apply(operator, divisor.into()))
}

/// The constants by which `inputs` and `ops` divide something that moves with the loop `index`.
pub fn periods<'f>(index: usize, inputs: &[Access<'f>], ops: &[Op<'f>]) -> Vec<i128> {
    let in_maps = inputs.iter().flat_map(|input| input.subscripts.clone());
    let in_body = ops.iter().flat_map(|op| op.walk()).filter_map(as_quantity);
    let mut periods = Vec::new();
    for quantity in in_maps.chain(in_body) {
        // With each part goes how long it stays the same, if it moves with the loop at all.
        quantity.fold(&mut |step: Step<(Option<i128>, Option<i128>)>| match step {
            Step::Constant(number) => (None, Some(number)),
            Step::Variable(variable) => ((variable == Variable::Index(index)).then_some(1), None),
            Step::Apply(operator @ (FloorDiv | Mod), (Some(stay), _), (_, Some(divisor @ 2..))) => {
                let period = stay.saturating_mul(divisor);
                periods.push(period);
                (Some(if operator == Mod { stay } else { period }), None)
            }
            Step::Apply(_, (left, _), (right, _)) => (left.into_iter().chain(right).min(), None),
        });
    }
    periods
}
