//! Exporters spell a pad, a flip or an upsampling as a gather, at positions that they compute from loop
//! indices, often in floats. With static sizes, this works the positions out, and states them as maps.

use super::copy_as;
use crate::scalars::constants::{constant, evaluate};
use opsmith_builder::model::plan::IntegerPredicate::{Sge, Slt};
use opsmith_builder::model::quantity::Operator::FloorDiv;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::fusion::{fills_by_element, on_tensors};
use opsmith_transforms::stock::ops::{is_outside, is_plain, ops_named};
use opsmith_transforms::stock::slices::{Amount, Slice};
use opsmith_transforms::stock::structured::{Access, Generic};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Each position takes time to work out.
const LONGEST_LOOP: usize = 1 << 14;

/// How many ops a tensor of positions is followed back through, on all paths together.
const MOST_STEPS: usize = 64;

/// The greatest divisor that is tried.
const LONGEST_PERIOD: i128 = 8;

/// A number for each iteration of one loop, or a single number.
#[derive(Clone)]
struct Line {
    index: Option<usize>,
    numbers: Vec<Constant>,
}

type Lines<'f> = FxHashMap<Value<'f>, Line>;

/// A generic that only reads an element, at a position that is known and in range.
struct Lookup<'f> {
    source: Value<'f>,
    subscripts: Vec<Line>,
}

pub fn resolve_positions(module: &Builder) -> Result<()> {
    for op in ops_named(module, "linalg.generic")?.into_iter().rev() {
        if !module.is_erased(op)
            && let Some(generic) = on_tensors(op)
            && let Some(mut lookup) = Lookup::of(&generic)
        {
            let mut spent = Vec::new();
            while lookup.source.has_one_use()
                && let Some(producer) = lookup.source.definition().and_then(on_tensors)
                && let Some(earlier) = Lookup::of(&producer)
            {
                lookup = lookup.through(&producer, earlier);
                spent.push(producer.op);
            }
            if lookup.is_regular() || !spent.is_empty() {
                module.replace(op, &[lookup.build(&module.at(op), &generic)?])?;
                spent.into_iter().try_for_each(|op| module.erase(op))?;
            }
        }
    }
    Ok(())
}

impl Line {
    fn at(&self, iteration: usize) -> Constant {
        self.numbers[self.index.map_or(0, |_| iteration)]
    }

    fn integers(&self) -> Vec<i128> {
        let integer = |number: &Constant| match *number {
            Constant::Integer(integer) => integer,
            Constant::Float(_) => -1,
        };
        self.numbers.iter().map(integer).collect()
    }

    /// The same numbers as a subscript, if they have the form `(slope * index + start) / period`.
    fn as_subscript(&self) -> Option<Quantity> {
        let (all, Some(index)) = (self.integers(), self.index) else {
            return Some(self.integers()[0].into());
        };
        for period in 1..=LONGEST_PERIOD {
            let slope = all.get(period as usize)? - all[0];
            for start in all[0] * period..(all[0] + 1) * period {
                let place = |at: i128| (slope * at + start).div_euclid(period);
                if (0..).zip(&all).all(|(at, &number)| place(at) == number) {
                    let dividend = Quantity::index(index) * slope.into() + start.into();
                    return Some(dividend.apply(FloorDiv, period.into()));
                }
            }
        }
        None
    }

    /// The iterations in which the numbers count up, if those are most, and how far ahead they are then.
    fn run(&self) -> Option<(Range<usize>, i128)> {
        let all = self.integers();
        let lead = |at: usize| all[at] - at as i128;
        let (middle, shift) = (all.len() / 2, lead(all.len() / 2));
        let before = (0..middle).rfind(|&at| lead(at) != shift);
        let end = (middle..all.len()).find(|&at| lead(at) != shift);
        let run = before.map_or(0, |at| at + 1)..end.unwrap_or(all.len());
        (2 * run.len() > all.len()).then_some((run, shift))
    }
}

/// The elements of `tensor`, if it has one long dimension at most, and they can be worked out.
fn elements(tensor: Value, steps: &mut usize) -> Option<Vec<Constant>> {
    let op = tensor.definition()?;
    *steps = steps.checked_sub(1)?;
    if matches!(op.name(), "tensor.expand_shape" | "tensor.collapse_shape") {
        return elements(op.operand(0)?, steps);
    }
    let generic = on_tensors(op).filter(fills_by_element)?;
    let mut long = tensor.shape().into_iter().filter(|&size| size != Some(1));
    let length = long.next().unwrap_or(Some(1))?;
    if long.next().is_some() || length > LONGEST_LOOP {
        return None;
    }
    let line = line_of(&lines(&generic, steps), generic.yields()[0])?;
    Some((0..length).map(|at| line.at(at)).collect())
}

fn line_of<'f>(lines: &Lines<'f>, value: Value<'f>) -> Option<Line> {
    lines.get(&value).cloned().or_else(|| {
        Some(Line {
            index: None,
            numbers: vec![constant(value)?],
        })
    })
}

/// The values of the body that one loop decides.
fn lines<'f>(generic: &Generic<'f>, steps: &mut usize) -> Lines<'f> {
    let (mut lines, is_long) = (Lines::default(), |&at: &_| {
        generic.static_extent(at) != Some(1)
    });
    for (argument, input) in generic.body.arguments().zip(&generic.inputs) {
        let mut loops = input
            .subscripts
            .iter()
            .filter_map(Quantity::as_index)
            .filter(is_long);
        let index = loops.next();
        let numbers = match constant(input.value) {
            Some(number) => Some(vec![number]),
            None if input.is_projection() && loops.next().is_none() => elements(input.value, steps),
            None => None,
        };
        lines.extend(numbers.map(|numbers| (argument, Line { index, numbers })));
    }
    for op in generic.scalar_ops() {
        let line = match op.loop_index() {
            Some(index) => generic.static_extent(index).and_then(|extent| {
                (1..=LONGEST_LOOP).contains(&extent).then(|| Line {
                    index: Some(index).filter(is_long),
                    numbers: (0..extent as i128).map(Constant::Integer).collect(),
                })
            }),
            None => computed(&lines, op),
        };
        lines.extend(op.results().zip(line));
    }
    lines
}

fn computed<'f>(lines: &Lines<'f>, op: Op<'f>) -> Option<Line> {
    let operands = op.operands().into_iter().map(|value| line_of(lines, value));
    let operands: Vec<_> = operands.collect::<Option<_>>()?;
    let mut moving = operands.iter().filter(|line| line.index.is_some());
    let (index, length) = moving
        .next()
        .map_or((None, 1), |it| (it.index, it.numbers.len()));
    if moving.any(|other| other.index != index) {
        return None;
    }
    let number = |at| evaluate(op, &Vec::from_iter(operands.iter().map(|line| line.at(at))));
    let numbers = (0..length).map(number).collect::<Option<_>>()?;
    Some(Line { index, numbers })
}

impl<'f> Lookup<'f> {
    fn of(generic: &Generic<'f>) -> Option<Self> {
        let extract = generic.yields().first()?.definition()?;
        let source = extract
            .operand(0)
            .filter(|_| extract.name() == "tensor.extract")?;
        let is_filled = |value: Value| value.shape().iter().all(|&size| size > Some(0));
        let is_fit = fills_by_element(generic)
            && extract.block() == Some(generic.body)
            && is_outside(source, generic.op)
            && is_plain(source)
            && is_filled(source)
            && is_filled(generic.outputs[0].value);
        let mut steps = MOST_STEPS;
        let lines = is_fit.then(|| lines(generic, &mut steps))?;
        let is_settled = |op: Op<'f>| match op.name() {
            "cf.assert" => {
                line_of(&lines, op.operands()[0]).is_some_and(|it| !it.integers().contains(&0))
            }
            _ => op.is_effect_free(),
        };
        let mut subscripts = Vec::new();
        for (&position, size) in extract.operands()[1..].iter().zip(source.shape()) {
            let (line, end) = (line_of(&lines, position)?, i32::try_from(size?).ok()?);
            let is_inside = |number: &i128| (0..end.into()).contains(number);
            subscripts.push(line.integers().iter().all(is_inside).then_some(line)?);
        }
        let lookup = Self { source, subscripts };
        generic.scalar_ops().all(is_settled).then_some(lookup)
    }

    /// The lookup that reads straight from the source of `earlier`, which is that of `producer`.
    fn through(&self, producer: &Generic<'f>, mut earlier: Self) -> Self {
        for line in &mut earlier.subscripts {
            let mut written = producer.outputs[0].subscripts.iter().zip(&self.subscripts);
            let found = written.find(|(it, _)| line.index.is_some() && it.as_index() == line.index);
            if let Some((_, own)) = found {
                let places = own.integers().into_iter();
                *line = Line {
                    index: own.index,
                    numbers: places.map(|at| line.at(at as usize)).collect(),
                };
            }
        }
        earlier
    }

    fn is_regular(&self) -> bool {
        let is_regular = |line: &Line| line.as_subscript().is_some() || line.run().is_some();
        self.subscripts.iter().all(is_regular)
    }

    fn build(&self, builder: &Builder<'f>, generic: &Generic<'f>) -> Result<Value<'f>> {
        let subscripts = self.subscripts.iter().map(Line::as_subscript);
        let Some(subscripts) = subscripts.collect() else {
            return self.gather(builder, generic);
        };
        // A loop takes its extent from a dimension that it indexes by itself.
        let reach = |line: &Line| line.integers().into_iter().max().unwrap_or(0) as i64 + 1;
        let sizes = Vec::from_iter(self.subscripts.iter().map(reach).map(Amount::Static));
        let mut value = self.source;
        if !(sizes.iter().map(|size| size.as_size().known())).eq(value.shape()) {
            value = Slice::dense(value, vec![Amount::Static(0); sizes.len()], sizes)
                .extract(builder)?;
        }
        copy_as(builder, generic, Access { value, subscripts })
    }

    /// Reads positions from tables, except where they count up. That part then becomes an interior.
    fn gather(&self, builder: &Builder<'f>, generic: &Generic<'f>) -> Result<Value<'f>> {
        let mut tables = Vec::new();
        for line in self
            .subscripts
            .iter()
            .filter(|it| it.as_subscript().is_none())
        {
            let numbers = line.integers().into_iter();
            let bytes = Vec::from_iter(numbers.flat_map(|number| (number as i32).to_le_bytes()));
            let shape = [Some(line.numbers.len())];
            let of = builder.tensor_type(shape, builder.element_type(Element::I32), None)?;
            let all = builder
                .bytes_attribute(&bytes, of)
                .expect("there is a number for each element");
            tables.push(Access {
                value: builder
                    .op(ScalarOp::Constant)
                    .attribute("value", all)
                    .value(of)?,
                subscripts: line.index.map(Quantity::index).into_iter().collect(),
            });
        }
        let body = |inside: &Builder<'f>, entries: &[Value<'f>]| {
            let compute = |it: &Quantity| inside.quantity(it, |index| inside.loop_index(index));
            let (mut position, mut next) = (Vec::new(), 0);
            for line in &self.subscripts {
                if let Some(subscript) = line.as_subscript() {
                    position.push(compute(&subscript)?);
                    continue;
                }
                let mut place = inside.index_cast(entries[next], Element::Index)?;
                if let Some((run, shift)) = line.run() {
                    let index = compute(&tables[next].subscripts[0])?;
                    let tests = [
                        inside.compare_integers(Sge, index, inside.index(run.start as i128)?)?,
                        inside.compare_integers(Slt, index, inside.index(run.end as i128)?)?,
                    ];
                    let counted = inside.apply_with(ScalarOp::AddI, index, shift)?;
                    let choice = [inside.apply(ScalarOp::AndI, &tests)?, counted, place];
                    place = inside.apply(ScalarOp::Select, &choice)?;
                }
                position.push(place);
                next += 1;
            }
            Ok(vec![inside.load(self.source, &position)?])
        };
        Generic::build(builder, &generic.reduces, &tables, &generic.outputs, body)?
            .op
            .result()
    }
}
