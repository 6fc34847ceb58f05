//! Computes the right answer of a program, with no MLIR.
//!
//! Everything gives `None` where the program has no single right answer or is too large: an access
//! out of range, sizes that disagree, a read of what was never written, or a float that may round.

mod memory;
mod scalars;

use super::tree::{
    Block, Data, LoopForm, Op, Program, Slice, Statement, Static, Structured, Subscript, Value,
};
use memory::{Memory, View, positions};

/// The most elements of an array, and the most rounds of a structured op.
const MOST_POINTS: i64 = 1024;
const MOST_ROUNDS: usize = 8;

/// What a call leaves behind.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub results: Vec<Data>,
    pub arguments: Vec<Data>,
}

pub fn interpret(program: &Program) -> Option<Outcome> {
    let (mut machine, body) = (Machine::default(), &program.body);
    for (argument, input) in body.arguments.iter().zip(&program.inputs) {
        machine.define(argument, input);
    }
    machine.run(body, &[])?;
    let all = |values: &[Value]| values.iter().map(|value| machine.data(value)).collect();
    let [results, arguments]: [Option<_>; 2] = [all(&body.results), all(&body.arguments)];
    Some(Outcome {
        results: results?,
        arguments: arguments?,
    })
}

#[derive(Clone, Debug)]
enum Datum {
    Scalar(Option<i64>),
    Array(View),
}

fn number(number: i64) -> Datum {
    Datum::Scalar(Some(number))
}

fn is_small(sizes: &[i64]) -> bool {
    sizes.iter().all(|size| (0..=MOST_POINTS).contains(size))
        && sizes.iter().map(|size| size.max(&1)).product::<i64>() <= MOST_POINTS
}

#[derive(Default)]
pub struct Machine {
    values: Vec<Option<Datum>>,
    memory: Memory,
    /// The loops of the structured op that is running.
    point: Vec<i64>,
}

impl Machine {
    pub fn define(&mut self, value: &Value, data: &Data) {
        let datum = self.datum_of(value, data);
        self.set(value, datum);
    }

    /// Makes `value` another name for `source`.
    pub fn alias(&mut self, value: &Value, source: &Value) -> Option<()> {
        self.get(source)
            .cloned()
            .map(|datum| self.set(value, datum))
    }

    pub fn sizes(&self, value: &Value) -> Vec<i64> {
        self.view(value).map(|view| view.sizes).unwrap_or_default()
    }

    pub fn scalar(&self, value: &Value) -> Option<i64> {
        match self.get(value)? {
            Datum::Scalar(number) => *number,
            Datum::Array(_) => None,
        }
    }

    pub fn execute(&mut self, statement: &Statement) -> Option<()> {
        let results = self.evaluate(statement)?;
        for (value, datum) in statement.results.iter().zip(results) {
            if matches!(&datum, Datum::Array(view) if !value.of.admits(&view.sizes)) {
                return None;
            }
            self.set(value, datum);
        }
        Some(())
    }

    fn datum_of(&mut self, value: &Value, data: &Data) -> Datum {
        if value.of.is_scalar() {
            return number(data.numbers[0]);
        }
        let cells = data.numbers.iter().copied().map(Some).collect();
        Datum::Array(self.memory.allocate(&data.sizes, cells))
    }

    fn data(&self, value: &Value) -> Option<Data> {
        match self.get(value)? {
            Datum::Scalar(number) => Some(Data {
                sizes: Vec::new(),
                numbers: vec![(*number)?],
            }),
            Datum::Array(view) => self.memory.data(view),
        }
    }

    fn set(&mut self, value: &Value, datum: Datum) {
        if self.values.len() <= value.id {
            self.values.resize(value.id + 1, None);
        }
        self.values[value.id] = Some(datum);
    }

    fn get(&self, value: &Value) -> Option<&Datum> {
        self.values.get(value.id)?.as_ref()
    }

    fn all(&self, values: &[Value]) -> Option<Vec<Datum>> {
        let datum = |value| self.get(value).cloned();
        values.iter().map(datum).collect()
    }

    fn scalars(&self, values: &[Value]) -> Option<Vec<i64>> {
        values.iter().map(|value| self.scalar(value)).collect()
    }

    fn view(&self, value: &Value) -> Option<View> {
        match self.get(value)? {
            Datum::Array(view) => Some(view.clone()),
            Datum::Scalar(_) => None,
        }
    }

    /// A memref itself, or a copy of a tensor, which never changes.
    fn writable(&mut self, value: &Value) -> Option<View> {
        let view = self.view(value)?;
        Some(match value.of.is_memref() {
            true => view,
            false => self.memory.duplicate(&view),
        })
    }

    /// The cell of an array at `position`, or a scalar.
    fn element(&mut self, value: &Value, position: &[i64]) -> Option<Option<i64>> {
        match self.values.get(value.id)?.as_ref()? {
            Datum::Scalar(number) => Some(*number),
            Datum::Array(view) => self.memory.cell(view, position).copied(),
        }
    }

    /// The lists, with the next of `dynamic` for each number that they lack.
    fn resolve<const N: usize>(
        &self,
        lists: [&[Static]; N],
        dynamic: &[Value],
    ) -> Option<[Vec<i64>; N]> {
        let mut dynamic = self.scalars(dynamic)?.into_iter();
        let mut resolve = |known: &Static| known.or_else(|| dynamic.next()).unwrap();
        Some(lists.map(|list| list.iter().map(&mut resolve).collect()))
    }

    fn slice(&self, whole: &View, slice: &Slice, dynamic: &[Value]) -> Option<View> {
        let lists = self.resolve([&slice.offsets, &slice.sizes, &slice.strides], dynamic)?;
        whole.slice(&lists, &slice.kept)
    }

    fn tabulate(
        &mut self,
        sizes: &[i64],
        mut cell: impl FnMut(&mut Self, &[i64]) -> Option<Option<i64>>,
    ) -> Option<View> {
        let cells = is_small(sizes).then(|| positions(sizes))?;
        let cells = cells.map(|position| cell(self, &position));
        let cells = cells.collect::<Option<_>>()?;
        Some(self.memory.allocate(sizes, cells))
    }

    fn run(&mut self, block: &Block, arguments: &[Datum]) -> Option<Vec<Datum>> {
        for (value, datum) in block.arguments.iter().zip(arguments) {
            self.set(value, datum.clone());
        }
        let mut statements = block.statements.iter();
        statements.try_for_each(|statement| self.execute(statement))?;
        self.all(&block.results)
    }

    /// What a block yields for one position.
    fn run_at(&mut self, block: &Block, position: &[i64]) -> Option<Option<i64>> {
        self.run(block, &Vec::from_iter(position.iter().copied().map(number)))?;
        Some(self.scalar(&block.results[0]))
    }

    fn evaluate(&mut self, statement: &Statement) -> Option<Vec<Datum>> {
        let (operands, blocks) = (&statement.operands[..], &statement.blocks);
        let datum = match &statement.op {
            Op::Constant(numbers) => {
                let result = &statement.results[0];
                let data = Data {
                    sizes: result.of.shape.iter().flatten().copied().collect(),
                    numbers: numbers.clone(),
                };
                self.datum_of(result, &data)
            }
            Op::Binary(_) | Op::Select | Op::Convert(_) => self.elementwise(statement)?,
            Op::LoopIndex(index) => number(self.point[*index]),
            Op::Size => number(self.view(&operands[0])?.sizes[self.scalar(&operands[1])? as usize]),
            Op::Read => number(self.element(&operands[0], &self.scalars(&operands[1..])?)??),
            Op::Cast => self.get(&operands[0])?.clone(),
            Op::Copy => {
                let (source, target) = (self.view(&operands[0])?, self.view(&operands[1])?);
                return self.memory.copy(&source, &target).map(|()| Vec::new());
            }
            Op::Structured(op) => return self.structured(op, operands, &blocks[0]),
            Op::Call(_) => return self.run(&blocks[0], &self.all(operands)?),
            Op::Loop(form) => return self.repeat(*form, operands, &blocks[0]),
            Op::If(_) => {
                return self.run(&blocks[usize::from(self.scalar(&operands[0])? == 0)], &[]);
            }
            _ => Datum::Array(self.array(statement)?),
        };
        Some(vec![datum])
    }

    /// The array that a statement makes, views or updates.
    fn array(&mut self, statement: &Statement) -> Option<View> {
        let (operands, blocks) = (&statement.operands[..], &statement.blocks);
        let declared = |machine: &Self, dynamic| {
            let [sizes] = machine.resolve([&statement.results[0].of.shape], dynamic)?;
            is_small(&sizes).then_some(sizes)
        };
        match &statement.op {
            Op::Write => {
                let view = self.writable(&operands[1])?;
                let (new, position) = (self.scalar(&operands[0]), self.scalars(&operands[2..])?);
                *self.memory.cell(&view, &position)? = new;
                Some(view)
            }
            Op::Empty => self.tabulate(&declared(self, operands)?, |_, _| Some(None)),
            Op::Splat => self.tabulate(&declared(self, &operands[1..])?, |machine, _| {
                machine.element(&operands[0], &[])
            }),
            Op::FromElements => {
                let mut elements = operands.iter();
                self.tabulate(&declared(self, &[])?, |machine, _| {
                    machine.element(elements.next()?, &[])
                })
            }
            Op::Generate => self.tabulate(&declared(self, operands)?, |machine, position| {
                machine.run_at(&blocks[0], position)
            }),
            Op::Slice(slice) => self.slice(&self.view(&operands[0])?, slice, &operands[1..]),
            Op::InsertSlice(slice) => {
                let whole = self.writable(&operands[1])?;
                let part = self.slice(&whole, slice, &operands[2..])?;
                let source = self.view(&operands[0])?;
                self.memory.copy(&source, &part).map(|()| whole)
            }
            Op::Pad { low, high } => {
                let [low, high] = self.resolve([low, high], &operands[1..])?;
                self.pad(&operands[0], &low, &high, &blocks[0])
            }
            Op::Concat(axis) => self.concat(operands, *axis),
            Op::Collapse(groups) => {
                let source = self.writable(&operands[0])?;
                let size =
                    |group: &Vec<usize>| group.iter().map(|&axis| source.sizes[axis]).product();
                source.reshaped(groups.iter().map(size).collect())
            }
            Op::Expand(groups) => {
                let (source, sizes) = (
                    self.writable(&operands[0])?,
                    declared(self, &operands[1..])?,
                );
                let size =
                    |group: &Vec<usize>| group.iter().map(|&axis| sizes[axis]).product::<i64>();
                let agrees = groups.iter().map(size).eq(source.sizes.iter().copied());
                source.reshaped(sizes).filter(|_| agrees)
            }
            Op::Reshape => {
                let sizes = Some(self.data(&operands[1])?.numbers).filter(|sizes| is_small(sizes));
                self.writable(&operands[0])?.reshaped(sizes?)
            }
            op => unreachable!("{op:?} makes no array"),
        }
    }

    fn elementwise(&mut self, statement: &Statement) -> Option<Datum> {
        let operands = &statement.operands;
        if statement.results[0].of.is_scalar() {
            return scalars::compute(statement, &self.scalars(operands)?).map(number);
        }
        let sizes = self.sizes(operands.last()?);
        let agrees = |operand: &Value| operand.of.is_scalar() || self.sizes(operand) == sizes;
        operands.iter().all(agrees).then_some(())?;
        let view = self.tabulate(&sizes, |machine, position| {
            let elements = operands
                .iter()
                .map(|operand| machine.element(operand, position)?);
            scalars::compute(statement, &elements.collect::<Option<Vec<_>>>()?).map(Some)
        });
        view.map(Datum::Array)
    }

    fn pad(&mut self, source: &Value, low: &[i64], high: &[i64], filler: &Block) -> Option<View> {
        let old = self.sizes(source);
        let sizes = Vec::from_iter((0..old.len()).map(|axis| low[axis] + old[axis] + high[axis]));
        self.tabulate(&sizes, |machine, position| {
            let inner = Vec::from_iter(position.iter().zip(low).map(|(index, low)| index - low));
            let cell = machine.element(source, &inner);
            cell.or_else(|| machine.run_at(filler, position))
        })
    }

    fn concat(&mut self, parts: &[Value], axis: usize) -> Option<View> {
        let (mut sizes, mut owners) = (self.sizes(&parts[0]), Vec::new());
        for part in parts {
            let own = self.sizes(part);
            sizes[axis] = own[axis];
            (sizes == own).then_some(())?;
            owners.extend((0..own[axis]).map(|index| (part, index)));
        }
        sizes[axis] = owners.len() as i64;
        self.tabulate(&sizes, |machine, position| {
            let (mut inner, (part, index)) = (position.to_vec(), owners[position[axis] as usize]);
            inner[axis] = index;
            machine.element(part, &inner)
        })
    }

    /// Plain loops in order, so that operands may overlap.
    fn structured(
        &mut self,
        op: &Structured,
        operands: &[Value],
        body: &Block,
    ) -> Option<Vec<Datum>> {
        let mut extents = vec![None; op.reduces.len()];
        for (operand, map) in operands.iter().zip(&op.maps) {
            for (subscript, size) in map.iter().zip(self.sizes(operand)) {
                if let Subscript::Loop(index) = subscript {
                    (*extents[*index].get_or_insert(size) == size).then_some(())?;
                }
            }
        }
        let extents: Vec<_> = extents.into_iter().collect::<Option<_>>()?;
        let (inputs, outputs) = operands.split_at(op.inputs);
        let outputs = outputs.iter().map(|output| self.writable(output));
        let outputs: Vec<_> = outputs.collect::<Option<_>>()?;
        for point in is_small(&extents).then(|| positions(&extents))? {
            let position =
                |map: &Vec<_>| Vec::from_iter(map.iter().map(|each| subscript(each, &point)));
            let places: Vec<_> = op.maps.iter().map(position).collect();
            let (read, written) = places.split_at(op.inputs);
            let mut arguments = Vec::new();
            for (input, place) in inputs.iter().zip(read) {
                arguments.push(Datum::Scalar(self.element(input, place)?));
            }
            for (output, place) in outputs.iter().zip(written) {
                arguments.push(Datum::Scalar(*self.memory.cell(output, place)?));
            }
            self.point = point;
            self.run(body, &arguments)?;
            for ((output, place), result) in outputs.iter().zip(written).zip(&body.results) {
                *self.memory.cell(output, place)? = self.scalar(result);
            }
        }
        Some(outputs.into_iter().map(Datum::Array).collect())
    }

    fn repeat(&mut self, form: LoopForm, operands: &[Value], body: &Block) -> Option<Vec<Datum>> {
        let [mut counter, end, step] = self.scalars(&operands[..3])?.try_into().ok()?;
        let mut carried = self.all(&operands[3..])?;
        for round in 0..MOST_ROUNDS * usize::from(step > 0) {
            if counter >= end && (round > 0 || form != LoopForm::DoWhile) {
                return Some(carried);
            }
            carried.insert(0, number(counter));
            carried = self.run(body, &carried)?;
            counter = counter.checked_add(step)?;
        }
        None
    }
}

pub fn subscript(subscript: &Subscript, point: &[i64]) -> i64 {
    match subscript {
        Subscript::Loop(index) => point[*index],
        Subscript::Sum(terms, constant) => {
            let terms = terms.iter().map(|(index, factor)| point[*index] * factor);
            terms.sum::<i64>() + constant
        }
        Subscript::Quotient(index, divisor) => point[*index] / divisor,
        Subscript::Remainder(index, divisor) => point[*index] % divisor,
    }
}
