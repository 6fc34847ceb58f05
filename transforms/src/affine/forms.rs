//! Reads indices as affine expressions of loops and symbols, and views as subscripts of their buffers.

use crate::aliasing::overlap::is_view;
use crate::stock::maps::operand_position;
use crate::stock::shapes::{expanded_sizes, reassociation};
use crate::stock::slices::{Amount, Slice};
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::quantity::{Operator, Quantity, Step, Variable};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashMap;

/// A longer expression stays arithmetic.
const MOST_STEPS: usize = 128;

/// The forms of the indices of one function. A loop is a `Variable::Index`, and a value that no loop
/// changes is a `Variable::Size`, of either sign.
#[derive(Default)]
pub struct Forms<'f> {
    values: Vec<Value<'f>>,
    known: FxHashMap<Value<'f>, Quantity>,
}

impl<'f> Forms<'f> {
    pub fn add_loop(&mut self, index: Value<'f>) {
        self.add_variable(index, Variable::Index);
    }

    fn add_variable(&mut self, value: Value<'f>, variable: fn(usize) -> Variable) -> Quantity {
        let form = Quantity::from(variable(self.values.len()));
        self.values.push(value);
        self.known.insert(value, form.clone());
        form
    }

    /// Notes the form of the result of `op`, whose operands have been visited.
    pub fn visit(&mut self, op: Op<'f>) {
        if let Some(result) = op.results().next()
            && is_index(result)
            && !is_symbol(result)
            && let Some(form) = self.compute(op).filter(is_pure)
        {
            self.known.insert(result, form);
        }
    }

    fn compute(&mut self, op: Op<'f>) -> Option<Quantity> {
        let mut operand = |position| self.of(op.operand(position)?);
        Some(match op.scalar() {
            Some(ScalarOp::AddI) => operand(0)? + operand(1)?,
            Some(ScalarOp::SubI) => operand(0)? - operand(1)?,
            Some(ScalarOp::MulI) => operand(0)? * operand(1)?,
            Some(ScalarOp::FloorDivSI) => operand(0)?.apply(Operator::FloorDiv, operand(1)?),
            None if op.name() == "affine.apply" => self.results_of(op)?.pop()?,
            _ => return None,
        })
    }

    pub fn of(&mut self, value: Value<'f>) -> Option<Quantity> {
        match (self.known.get(&value), value.as_integer()) {
            _ if !is_index(value) => None,
            (Some(form), _) => Some(form.clone()),
            (None, Some(number)) => Some(number.into()).filter(is_pure),
            (None, None) => is_symbol(value).then(|| self.add_variable(value, Variable::Size)),
        }
    }

    fn of_all(&mut self, values: &[Value<'f>]) -> Option<Vec<Quantity>> {
        values.iter().map(|&value| self.of(value)).collect()
    }

    /// What the map of an `affine.apply`, `min` or `max` gives.
    fn results_of(&mut self, op: Op<'f>) -> Option<Vec<Quantity>> {
        let map = op.attribute("map")?.as_affine_map()?;
        let operands = self.of_all(&op.operands())?;
        let operand = |variable| operands.get(operand_position(map.dimensions, variable)?);
        let form = |result: &Quantity| result.substitute(|variable| operand(variable).cloned());
        let forms: Vec<_> = map.results.iter().map(form).collect();
        forms.iter().all(is_pure).then_some(forms)
    }

    /// The forms of which a bound is the least or the greatest, as `extreme` names an op.
    pub fn bound(&mut self, value: Value<'f>, extreme: &str) -> Option<Vec<Quantity>> {
        let several = || value.definition().filter(|op| op.name() == extreme);
        match self.of(value) {
            Some(form) => Some(vec![form]),
            None => self.results_of(several()?),
        }
    }

    /// The buffer that `view` is of, and the subscripts in it of an element.
    ///
    /// Affine analysis takes two views of one buffer for two buffers.
    pub fn element(
        &mut self,
        mut view: Value<'f>,
        position: &[Value<'f>],
    ) -> Option<(Value<'f>, Vec<Quantity>)> {
        let mut subscripts = self.of_all(position)?;
        while let Some(op) = view.definition().filter(|&op| is_view(op)) {
            let source = op.operand(0)?;
            subscripts = match op.name() {
                _ if !source.type_ref().is_memref() => return None,
                "memref.subview" => self.in_whole(&Slice::read(op)?, view, subscripts)?,
                "memref.expand_shape" => joined(op, &subscripts)?,
                "memref.collapse_shape" => parted(op, source, &subscripts)?,
                "memref.cast" => subscripts,
                _ => return None,
            };
            if !subscripts.iter().all(is_pure) {
                return None;
            }
            view = source;
        }
        Some((view, subscripts))
    }

    fn in_whole(
        &mut self,
        slice: &Slice<'f>,
        part: Value<'f>,
        subscripts: Vec<Quantity>,
    ) -> Option<Vec<Quantity>> {
        let mut amount = |amount| match amount {
            Amount::Static(number) => Some(i128::from(number).into()),
            Amount::Dynamic(value) => self.of(value),
        };
        let offsets = slice.offsets.iter().map(|&offset| amount(offset));
        let mut whole: Vec<_> = offsets.collect::<Option<_>>()?;
        for (axis, subscript) in slice.kept_axes(part).into_iter().zip(subscripts) {
            whole[axis] = whole[axis].clone() + subscript * amount(slice.steps[axis])?;
        }
        Some(whole)
    }

    /// The map that gives `forms`, and its operands.
    pub fn map(
        &self,
        builder: &Builder<'f>,
        forms: &[Quantity],
    ) -> Result<(Attribute<'f>, Vec<Value<'f>>)> {
        let mut variables: Vec<_> = forms.iter().flat_map(Quantity::variables).collect();
        variables.sort();
        variables.dedup();
        let dimensions =
            variables.partition_point(|variable| matches!(variable, Variable::Index(_)));
        let renumber = |variable| match variables.binary_search(&variable).ok()? {
            position if position < dimensions => Some(Quantity::index(position)),
            position => Some(Quantity::size(position - dimensions)),
        };
        let results: Vec<_> = forms.iter().map(|form| form.substitute(renumber)).collect();
        let value = |&variable| Some(self.values[operand_position(0, variable)?]);
        let map = builder.indexing_map(dimensions, &results)?;
        Ok((map, variables.iter().filter_map(value).collect()))
    }
}

fn joined(expansion: Op, subscripts: &[Quantity]) -> Option<Vec<Quantity>> {
    let sizes = expanded_sizes(expansion)?;
    let join = |group: Vec<usize>| {
        let mut joined = subscripts[group[0]].clone();
        for &axis in &group[1..] {
            joined = joined * (sizes[axis].known()? as i128).into() + subscripts[axis].clone();
        }
        Some(joined)
    };
    reassociation(expansion).into_iter().map(join).collect()
}

fn parted(collapse: Op, source: Value, subscripts: &[Quantity]) -> Option<Vec<Quantity>> {
    let shape = source.shape();
    let mut parts = vec![Quantity::default(); shape.len()];
    for (mut group, subscript) in reassociation(collapse).into_iter().zip(subscripts) {
        let (outermost, mut step) = (group.iter().position(|&axis| shape[axis] != Some(1)), 1);
        let group = group.split_off(outermost.unwrap_or(0));
        for &axis in group[1..].iter().rev() {
            let size = shape[axis].filter(|&size| size > 0)? as i128;
            parts[axis] = quotient(subscript, step).apply(Operator::Mod, size.into());
            step = size.checked_mul(step)?;
        }
        parts[group[0]] = quotient(subscript, step);
    }
    Some(parts)
}

fn quotient(dividend: &Quantity, divisor: i128) -> Quantity {
    dividend.clone().apply(Operator::FloorDiv, divisor.into())
}

fn is_index(value: Value) -> bool {
    value.type_ref().element() == Some(Element::Index)
        && value.type_ref() == value.type_ref().element_type()
}

/// Whether it is defined outside every loop and branch of its function, or is a size of what is.
fn is_symbol(value: Value) -> bool {
    let is_outermost = |value: Value| {
        let holder = value.block().and_then(|block| block.parent());
        holder.is_some_and(|holder| holder.name() == "func.func")
    };
    let is_fixed_size = |op: Op| {
        op.name() == "memref.dim"
            && is_outermost(op.operands()[0])
            && op.operands()[1].as_integer().is_some()
    };
    is_outermost(value) || value.definition().is_some_and(is_fixed_size)
}

/// Whether it is short, and multiplies and divides only by numbers that a map can hold.
fn is_pure(form: &Quantity) -> bool {
    // Each part gives its value if it is a number.
    let whole = form.fold(&mut |step: Step<Option<Option<i128>>>| match step {
        Step::Constant(number) => (number.abs() < 1 << 62).then_some(Some(number)),
        Step::Variable(_) => Some(None),
        Step::Apply(operator, left, right) => match (operator, left?, right?) {
            (Operator::Add, ..) | (Operator::Mul, _, Some(_)) => Some(None),
            (Operator::FloorDiv | Operator::Mod, _, Some(1..)) => Some(None),
            _ => None,
        },
    });
    let mut steps = 0;
    form.fold(&mut |_| steps += 1);
    whole.is_some() && steps <= MOST_STEPS
}
