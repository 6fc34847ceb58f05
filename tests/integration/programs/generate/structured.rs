//! Generics, with every kind of subscript.

use super::Generator;
use super::operands::INDEX;
use crate::programs::interpret;
use crate::programs::tree::{Element, Op, Spelling, Structured, Subscript, Value};

/// An operand with its subscripts.
pub type Access = (Value, Vec<Subscript>);

pub fn loops(indices: impl IntoIterator<Item = usize>) -> Vec<Subscript> {
    indices.into_iter().map(Subscript::Loop).collect()
}

/// The least sizes of an operand that has `map`.
pub fn sizes_for(map: &[Subscript], extents: &[i64]) -> Vec<i64> {
    let last: Vec<_> = extents.iter().map(|extent| extent - 1).collect();
    let size = |subscript: &Subscript| interpret::subscript(subscript, &last) + 1;
    map.iter().map(size).collect()
}

impl Generator {
    /// Emits a structured op, and gives its outputs as they then are.
    pub(super) fn structured(
        &mut self,
        (spelling, reduces): (Spelling, Vec<bool>),
        inputs: Vec<Access>,
        outputs: Vec<Access>,
        body: impl FnOnce(&mut Self, &[Value], &[Value]) -> Option<Vec<Value>>,
    ) -> Option<Vec<Value>> {
        let count = inputs.len();
        let (operands, maps): (Vec<_>, _) = inputs.into_iter().chain(outputs).unzip();
        let elements: Vec<_> = operands.iter().map(|operand| operand.of.element).collect();
        let body = self.element_block(&elements, |generator, arguments| {
            body(generator, &arguments[..count], &arguments[count..])
        })?;
        let op = Op::Structured(Structured {
            spelling,
            reduces,
            maps,
            inputs: count,
        });
        let outputs = operands[count..].to_vec();
        let tensors = outputs.iter().map(|output| output.of.clone());
        let tensors = tensors.filter(|of| !of.is_memref()).collect();
        let results = self.emit_all(op, operands, vec![body], tensors)?;
        Some(if results.is_empty() { outputs } else { results })
    }

    /// An output with `sizes`, whose elements are defined if they are `needed`.
    pub(super) fn output(
        &mut self,
        beside: &Value,
        element: Element,
        sizes: &[i64],
        needed: bool,
    ) -> Option<Value> {
        let is_memref = beside.of.is_memref();
        if self.chance(if is_memref { 70 } else { 40 }) {
            return self.array(is_memref, element, sizes);
        }
        let empty = self.empty(is_memref, element, sizes)?;
        if needed {
            self.fill(empty)
        } else {
            Some(empty)
        }
    }

    /// A subscript that stays in a dimension of `size`. It adds its loops to `extents`.
    fn subscript(&mut self, size: i64, extents: &mut Vec<i64>) -> Subscript {
        let index = extents.len();
        if size == 0 || self.chance(70) {
            extents.push(size);
            return Subscript::Loop(index);
        }
        let (first, factor) = (self.random.i64(0..size), self.random.i64(2..=3));
        let (subscript, added) = match self.random.u8(..7) {
            0 | 1 => (Subscript::Sum(vec![(index, -1)], size - 1), vec![size]),
            2 => {
                let (factor, first) = (self.random.i64(1..=3), first / 2);
                let extent = (size - 1 - first) / factor + 1;
                (Subscript::Sum(vec![(index, factor)], first), vec![extent])
            }
            3 => (
                Subscript::Quotient(index, factor),
                vec![size * factor - first % factor],
            ),
            4 => (
                Subscript::Remainder(index, first + 1),
                vec![self.size().max(1)],
            ),
            5 if index < 3 => {
                let window = Subscript::Sum(vec![(index, 1), (index + 1, 1)], 0);
                (window, vec![size - first, first + 1])
            }
            _ => (Subscript::Sum(Vec::new(), first), Vec::new()),
        };
        extents.extend(added);
        match subscript {
            Subscript::Sum(terms, 0) if terms == [(index, 1)] => Subscript::Loop(index),
            subscript => subscript,
        }
    }

    pub(super) fn generic(&mut self, source: &Value) -> Option<()> {
        let (sizes, mut extents) = (self.machine.sizes(source), Vec::new());
        let mut map = loops(0..sizes.len());
        for axis in self.shuffled(0..sizes.len()) {
            map[axis] = self.subscript(sizes[axis], &mut extents);
        }
        if extents.len() < 3 && self.chance(30) {
            extents.push(self.size());
        }
        let share = self.pick(&[0, 0, 50])?;
        let reduces: Vec<_> = extents.iter().map(|_| self.chance(share)).collect();
        let (is_reduction, all) = (reduces.contains(&true), 0..extents.len());

        let mut inputs = vec![(source.clone(), map)];
        let lacks = |inputs: &[Access], index| {
            inputs
                .iter()
                .all(|(_, map)| !map.contains(&Subscript::Loop(index)))
        };
        // Some operand must give each loop its size.
        while all
            .clone()
            .any(|index| reduces[index] && lacks(&inputs, index))
            || inputs.len() < 3 && self.chance(40)
        {
            let used = all
                .clone()
                .filter(|&index| reduces[index] && lacks(&inputs, index) || self.chance(70));
            let used: Vec<_> = used.collect();
            let (map, element) = (loops(self.shuffled(used)), self.element());
            let input = self.array(source.of.is_memref(), element, &sizes_for(&map, &extents))?;
            inputs.push((input, map));
        }

        let (mut outputs, mut reads) = (Vec::new(), Vec::new());
        for _ in 0..self.pick(&[1, 1, 1, 1, 2])? {
            let order = self.shuffled(all.clone().filter(|&index| !reduces[index]));
            let mut map = loops(order.clone());
            let (sizes, element) = (sizes_for(&map, &extents), self.element());
            if let Some(&index) = order.first()
                && extents[index] > 0
                && !lacks(&inputs, index)
                && self.chance(5)
            {
                map[0] = Subscript::Sum(vec![(index, -1)], extents[index] - 1);
            }
            let is_read = is_reduction || self.chance(25);
            outputs.push((self.output(source, element, &sizes, is_read)?, map));
            reads.push(is_read);
        }

        // Tiling keeps the order of one loop, so such a reduction may be any recurrence.
        let is_ordered = reduces.iter().filter(|&&reduces| reduces).count() == 1 && self.chance(25);
        let form = (Spelling::Generic, reduces);
        let results = self.structured(form, inputs, outputs, |generator, inputs, outputs| {
            let terms = generator.terms(inputs, extents.len())?;
            let next = |(old, is_read): (&Value, bool)| match (is_reduction && !is_ordered, is_read)
            {
                (true, _) => generator.accumulate(old, &terms),
                (false, true) => generator.expression(
                    old.of.element,
                    &[&terms[..], std::slice::from_ref(old)].concat(),
                ),
                (false, false) => generator.expression(old.of.element, &terms),
            };
            outputs.iter().zip(reads).map(next).collect()
        })?;
        self.show(results)
    }

    /// What a body computes with: its inputs, and at times the index of a loop or a gather.
    fn terms(&mut self, inputs: &[Value], loops: usize) -> Option<Vec<Value>> {
        let mut terms = inputs.to_vec();
        if loops > 0 && self.chance(25) {
            let index = self.random.usize(..loops);
            terms.push(self.emit(Op::LoopIndex(index), Vec::new(), INDEX)?);
        }
        if self.chance(15) {
            let table = self.any(|value| !value.of.is_scalar())?;
            terms.push(match table.of.shape.len() {
                1 if self.chance(50) => self.guarded_gather(&table, terms.last()?)?,
                _ => self.gather(&table, &terms)?,
            });
        }
        self.random.shuffle(&mut terms);
        Some(terms)
    }

    pub(super) fn accumulate(&mut self, old: &Value, terms: &[Value]) -> Option<Value> {
        let mut pair = [old.clone(), self.expression(old.of.element, terms)?];
        self.random.shuffle(&mut pair);
        let ([left, right], combiner) = (pair, self.combiner(old.of.element)?);
        self.binary(combiner, left, right)
    }
}
