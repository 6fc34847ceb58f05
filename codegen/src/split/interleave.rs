//! An operand that is read at `j / 2` does not move evenly with `j`, so its lanes would be gathered. With
//! a loop for the quotient and one for the remainder it does, and a tile can store the two interleaved.

use super::is_parallel;
use super::piece::{Cutter, Piece, can_shift, leave_to_plain_loops};
use super::sizes::Sizes;
use crate::kernel::{MOST_INTERLEAVED, has_kernel};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp::{DivSI, DivUI, FloorDivSI, RemSI, RemUI};
use opsmith_builder::model::quantity::Operator::{FloorDiv, Min, Mod};
use opsmith_builder::model::quantity::{Quantity, Step, Variable};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::structured::{Access, Generic};

/// The loop `index` as `period * quotient + remainder`. The quotient keeps its number, and the remainder
/// has the next.
#[derive(Clone, Copy)]
struct Division {
    index: usize,
    period: i128,
}

pub fn split<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    let Some(division) = Division::of(generic) else {
        return Ok(());
    };
    let Division { index, period } = division;
    let divided = Vec::from_iter(generic.accesses().map(|access| division.access(access)));
    let is_even = |access: &Access| can_shift(access, index) && can_shift(access, index + 1);
    let builder = &module.at(generic.op);
    if !divided.iter().all(is_even) || !has_kernel(builder, generic)? {
        return Ok(());
    }
    let Some(sizes) = Sizes::new(module, generic)? else {
        return Ok(());
    };
    let mut extents = sizes.extents.clone();
    let rounds = extents[index].clone().apply(FloorDiv, period.into());
    let left = extents[index].clone().apply(Mod, period.into());
    extents.splice(index..=index, [rounds.clone(), period.into()]);
    let whole = Piece::whole(&extents);
    let rest = whole.with(index, rounds, left.clone().apply(Min, 1.into()));
    let rest = rest.with(index + 1, 0.into(), left);

    let (mut cutter, reduces) = (Cutter::new(sizes, generic)?, vec![false; extents.len()]);
    let accesses = divided.split_at(generic.inputs.len()).into();
    let body = |inside: &Builder<'f>, indices: &[_], arguments: &[_]| {
        division.copy_body(inside, generic, indices, arguments)
    };
    if !whole.is_empty() {
        cutter.build(builder, &whole, &reduces, accesses, body)?;
    }
    if !rest.is_empty() {
        let built = cutter.build(builder, &rest, &reduces, accesses, body)?;
        leave_to_plain_loops(builder, built)?;
    }
    builder.erase(generic.op)
}

impl Division {
    /// A loop that something divides, so near the innermost that a vector would span several periods.
    fn of(generic: &Generic) -> Option<Self> {
        if !(0..generic.reduces.len()).all(|index| is_parallel(generic, index)) {
            return None;
        }
        let (written, mut inner) = (generic.outputs.first()?, 1);
        for index in written
            .subscripts
            .iter()
            .rev()
            .filter_map(Quantity::as_index)
        {
            let subscripts = generic.inputs.iter().flat_map(|input| &input.subscripts);
            let own = subscripts.filter(|subscript| subscript.indices().contains(&index));
            let in_maps = own.flat_map(Quantity::divisors).map(Quantity::as_constant);
            let in_body = generic.body.walk().map(|op| divisor(op, index));
            if let Some(period @ 2..) = in_maps.chain(in_body).flatten().next() {
                let is_short = period.saturating_mul(inner) <= MOST_INTERLEAVED;
                return is_short.then_some(Self { index, period });
            }
            inner = inner.saturating_mul(generic.static_extent(index)? as i128);
        }
        None
    }

    /// The old loop `index` in terms of the new ones.
    fn place(self, index: usize) -> Quantity {
        if index == self.index {
            return Quantity::index(index) * self.period.into() + Quantity::index(index + 1);
        }
        Quantity::index(index + usize::from(index > self.index))
    }

    fn access<'f>(self, access: &Access<'f>) -> Access<'f> {
        let mut step = |step: Step<Quantity>| match step {
            Step::Constant(number) => number.into(),
            Step::Variable(Variable::Index(index)) => self.place(index),
            Step::Variable(variable) => variable.into(),
            Step::Apply(operator, left, right) => match (operator, self.quotient(&left, &right)) {
                (FloorDiv, Some(quotient)) => quotient,
                (Mod, Some(quotient)) => left - quotient * right,
                _ => left.apply(operator, right),
            },
        };
        let subscripts = access.subscripts.iter().map(|each| each.fold(&mut step));
        Access {
            value: access.value,
            subscripts: subscripts.collect(),
        }
    }

    /// The quotient of the two, if `dividend` moves with the remainder but too little to change it.
    fn quotient(self, dividend: &Quantity, divisor: &Quantity) -> Option<Quantity> {
        let (slope, first) = dividend.split(Variable::Index(self.index + 1))?;
        let reach = slope.as_constant().filter(|&slope| slope != 0)? * (self.period - 1);
        let constant = first.evaluate(|_| Some(0))?;
        let divisor = divisor.as_constant().filter(|&divisor| divisor > 0)?;
        let varying = first - constant.into();
        let whole = varying.clone().apply(FloorDiv, divisor.into());
        let [low, high] = [constant, constant + reach].map(|end| end.div_euclid(divisor));
        let is_exact = whole.clone() * divisor.into() == varying;
        (is_exact && low == high).then(|| whole + low.into())
    }

    fn copy_body<'f>(
        self,
        builder: &Builder<'f>,
        generic: &Generic<'f>,
        indices: &[Value<'f>],
        arguments: &[Value<'f>],
    ) -> Result<Vec<Value<'f>>> {
        let own = generic.body.arguments();
        let mut mapping: Mapping = own.zip(arguments.iter().copied()).collect();
        for op in generic.scalar_ops() {
            if let Some(index) = op.loop_index() {
                let value = builder.quantity(&self.place(index), |variable| match variable {
                    Variable::Index(index) => Ok(indices[index]),
                    _ => builder.loop_index(variable),
                })?;
                mapping.insert(op.result()?, value);
                continue;
            }
            let copy = builder.copy(op, &mut mapping)?;
            for (old, new) in op.walk().into_iter().zip(copy.walk()) {
                if divisor(old, self.index) == Some(self.period) {
                    let is_remainder = matches!(old.scalar(), Some(RemSI | RemUI));
                    let part = indices[self.index + usize::from(is_remainder)];
                    builder.replace(new, &[part])?;
                    mapping.insert(old.result()?, part);
                }
            }
        }
        let copy = |value: &Value<'f>| *mapping.get(value).unwrap_or(value);
        Ok(generic.yields().iter().map(copy).collect())
    }
}

/// The constant by which `op` divides the index of the loop `index`.
fn divisor(op: Op, index: usize) -> Option<i128> {
    let divides = matches!(op.scalar()?, DivSI | DivUI | FloorDivSI | RemSI | RemUI);
    if !divides || op.operand(0)?.definition()?.loop_index()? != index {
        return None;
    }
    op.operand(1)?.as_integer()
}
