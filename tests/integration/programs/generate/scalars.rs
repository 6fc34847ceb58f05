//! Arithmetic, conversions and accesses to one element.

use super::{ELEMENTS, Generator};
use crate::programs::tree::Binary::{self, *};
use crate::programs::tree::{Element, IfForm, Op, Sign, Type, Value};

impl Generator {
    pub(super) fn binary(&mut self, binary: Binary, left: Value, right: Value) -> Option<Value> {
        let of = match binary {
            Equal | Less | UnsignedLess => left.of.with_element(Element::I1),
            _ => left.of.clone(),
        };
        self.emit(Op::Binary(binary), vec![left, right], of)
    }

    /// An op that gives the same whatever the order of a reduction.
    pub(super) fn combiner(&mut self, element: Element) -> Option<Binary> {
        match element {
            Element::F32 => self.pick(&[Add, Add, Add, Maximum, Minimum]),
            _ if self.chance(40) => Some(Add),
            _ => self.pick(&[
                Multiply,
                Maximum,
                Minimum,
                UnsignedMaximum,
                UnsignedMinimum,
                And,
                Or,
                Xor,
            ]),
        }
    }

    fn operator(&mut self, element: Element) -> Option<Binary> {
        match self.chance(60) {
            true => self.pick(&[Add, Subtract, Multiply]),
            false => self.combiner(element),
        }
    }

    fn compare(&mut self, left: Value, right: Value) -> Option<Value> {
        let comparison = match left.of.element {
            Element::F32 => self.pick(&[Less, Less, Equal]),
            _ => self.pick(&[Less, UnsignedLess, Equal]),
        };
        self.binary(comparison?, left, right)
    }

    /// Converts a scalar or a tensor, through another type where no op or no exact result exists.
    pub(super) fn convert(&mut self, value: Value, to: Element) -> Option<Value> {
        use Element::*;
        let next = match (value.of.element, to) {
            (from, _) if from == to => return Some(value),
            (F32, I1 | I8 | Index) => I32,
            (I16 | I32 | I64 | Index, F32) => I8,
            _ => to,
        };
        let sign = self.pick(&[Sign::Signed, Sign::Unsigned])?;
        let of = value.of.with_element(next);
        let converted = self.emit(Op::Convert(sign), vec![value], of)?;
        self.convert(converted, to)
    }

    /// A visible scalar, an argument or a constant.
    pub(super) fn scalar(&mut self, element: Element) -> Option<Value> {
        match self.any(|value| value.of.is_scalar()) {
            Some(scalar) if self.chance(70) => self.convert(scalar, element),
            _ if self.place.is_main && self.chance(40) => {
                Some(self.argument(Type::scalar(element), &[]))
            }
            _ => {
                let number = match self.chance(30) {
                    true => element.wrap(self.random.i64(0..=1)),
                    false => self.numbers(element, &[])[0],
                };
                self.constant(element, number)
            }
        }
    }

    /// A scalar that is computed from all of `terms`.
    pub(super) fn expression(&mut self, element: Element, terms: &[Value]) -> Option<Value> {
        let Some((first, rest)) = terms.split_first() else {
            return self.scalar(element);
        };
        let mut left = first.clone();
        if self.chance(8) {
            let through = self.pick(&ELEMENTS)?;
            left = self.convert(left, through)?;
        }
        let left = self.convert(left, element)?;
        if rest.is_empty() && self.chance(55) {
            return Some(left);
        }
        let right = self.expression(element, rest)?;
        if self.chance(12) {
            let other = self.scalar(first.of.element)?;
            let condition = self.compare(first.clone(), other)?;
            return self.emit(
                Op::Select,
                vec![condition, left, right],
                Type::scalar(element),
            );
        }
        if element != Element::F32 && element != Element::I1 && self.chance(10) {
            return self.divide_or_shift(left, right);
        }
        let operator = self.operator(element)?;
        self.binary(operator, left, right)
    }

    fn divide_or_shift(&mut self, left: Value, right: Value) -> Option<Value> {
        let element = left.of.element;
        let (shifts, odd) = (
            [ShiftLeft, ShiftRight, UnsignedShiftRight],
            self.pick(&[1, 3, 7])?,
        );
        let divisions = [
            Quotient,
            FloorQuotient,
            CeilingQuotient,
            Remainder,
            UnsignedQuotient,
        ];
        // A divisor is made odd, and a count small.
        let (operator, mask) = match self.chance(40) {
            true => (self.pick(&shifts)?, And),
            false => (self.pick(&divisions)?, Or),
        };
        let odd = self.constant(element, odd)?;
        let right = match self.chance(50) {
            true => self.binary(mask, right, odd)?,
            false => odd,
        };
        self.binary(operator, left, right)
    }

    /// An element of a list if the index that `term` gives is in range, and a constant if not.
    pub(super) fn guarded_gather(&mut self, list: &Value, term: &Value) -> Option<Value> {
        let (index, size) = (
            self.convert(term.clone(), Element::Index)?,
            self.size_of(list, 0)?,
        );
        let is_inside = self.binary(UnsignedLess, index.clone(), size)?;
        let of = Type::scalar(list.of.element);
        let inside = self.element_block(&[], |generator, _| {
            Some(vec![generator.emit(
                Op::Read,
                vec![list.clone(), index],
                of.clone(),
            )?])
        })?;
        let outside = self.element_block(&[], |generator, _| {
            Some(vec![generator.scalar(of.element)?])
        })?;
        self.emit_all(
            Op::If(IfForm::If),
            vec![is_inside],
            vec![inside, outside],
            vec![of],
        )?
        .pop()
    }

    /// An element of `array` at a position that `terms` decide, kept in range in one of two ways.
    pub(super) fn gather(&mut self, array: &Value, terms: &[Value]) -> Option<Value> {
        let mut operands = vec![array.clone()];
        for (axis, size) in self.machine.sizes(array).into_iter().enumerate() {
            let term = self.pick(terms).filter(|_| size > 0)?;
            let index = self.expression(Element::Index, &[term])?;
            let (binary, bound) = match self.chance(50) {
                true => (UnsignedRemainder, self.size_of(array, axis)?),
                false => (UnsignedMinimum, self.constant(Element::Index, size - 1)?),
            };
            operands.push(self.binary(binary, index, bound)?);
        }
        self.emit(Op::Read, operands, Type::scalar(array.of.element))
    }

    fn position(&mut self, array: &Value) -> Option<Vec<Value>> {
        let sizes = Some(self.machine.sizes(array)).filter(|sizes| !sizes.contains(&0))?;
        sizes
            .iter()
            .map(|size| self.index_up_to(size - 1))
            .collect()
    }

    pub(super) fn read(&mut self, array: &Value) -> Option<()> {
        let scalar = match array.of.shape.len() {
            rank @ 1.. if self.chance(25) => {
                let axis = self.random.usize(..rank);
                self.size_of(array, axis)?
            }
            _ => {
                let operands = [vec![array.clone()], self.position(array)?].concat();
                self.emit(Op::Read, operands, Type::scalar(array.of.element))?
            }
        };
        let element = self.element();
        let scalar = self.expression(element, &[scalar])?;
        self.show([scalar])
    }

    pub(super) fn write(&mut self, array: &Value) -> Option<()> {
        let mut operands = vec![self.scalar(array.of.element)?, array.clone()];
        operands.extend(self.position(array)?);
        let results = Vec::from_iter((!array.of.is_memref()).then(|| array.of.clone()));
        let results = self.emit_all(Op::Write, operands, Vec::new(), results)?;
        self.show(results)
    }

    /// An op of `arith` on whole tensors.
    pub(super) fn arithmetic(&mut self, tensor: &Value) -> Option<()> {
        let (left, of) = (tensor.clone(), tensor.of.clone());
        let right = self.array(false, of.element, &self.machine.sizes(tensor))?;
        let right = self.cast(right, &of)?;
        let result = match self.random.u8(..6) {
            0 => self.compare(left, right),
            choice @ 1..=2 => {
                let condition = match choice {
                    1 => self.scalar(Element::I1),
                    _ => self.compare(right.clone(), left.clone()),
                };
                self.emit(Op::Select, vec![condition?, left, right], of)
            }
            _ => {
                let operator = self.operator(of.element)?;
                self.binary(operator, left, right)
            }
        };
        self.show([result?])
    }

    pub(super) fn convert_twice(&mut self, tensor: &Value) -> Option<()> {
        let (through, to) = (self.pick(&ELEMENTS)?, self.element());
        let between = self.convert(tensor.clone(), through)?;
        let result = self
            .convert(between, to)
            .filter(|result| result != tensor)?;
        self.show([result])
    }
}
