//! Finds or makes the indices and arrays that a construct needs.

use super::Generator;
use crate::programs::tree::{Binary, Container, Element, Layout, Op, Static, Type, Value};

pub const INDEX: Type = Type {
    container: Container::Scalar,
    element: Element::Index,
    shape: Vec::new(),
};

impl Generator {
    pub(super) fn maybe_static(&mut self, number: i64) -> Static {
        (!self.chance(self.dynamic_share)).then_some(number)
    }

    pub(super) fn maybe_all_static(&mut self, numbers: &[i64]) -> Vec<Static> {
        numbers
            .iter()
            .map(|&each| self.maybe_static(each))
            .collect()
    }

    pub(super) fn array_type(&mut self, is_memref: bool, element: Element, sizes: &[i64]) -> Type {
        Type {
            container: match is_memref {
                true => Container::Memref(None),
                false => Container::Tensor,
            },
            element,
            shape: self.maybe_all_static(sizes),
        }
    }

    pub(super) fn constant(&mut self, element: Element, number: i64) -> Option<Value> {
        self.emit(
            Op::Constant(vec![number]),
            Vec::new(),
            Type::scalar(element),
        )
    }

    pub(super) fn size_of(&mut self, array: &Value, axis: usize) -> Option<Value> {
        let axis = self.constant(Element::Index, axis as i64)?;
        self.emit(Op::Size, vec![array.clone(), axis], INDEX)
    }

    /// An index that is now `number`: a size of some array, an argument or a constant.
    pub(super) fn index(&mut self, number: i64) -> Option<Value> {
        let newest = self.visible.iter().rev().find_map(|array| {
            let sizes = self.machine.sizes(array);
            Some((
                array.clone(),
                sizes.iter().position(|&size| size == number)?,
            ))
        });
        match newest {
            Some((array, axis)) if self.chance(60) => self.size_of(&array, axis),
            _ if self.place.is_main && self.chance(75) => {
                Some(self.argument_with(INDEX, &[], vec![number]))
            }
            _ => self.constant(Element::Index, number),
        }
    }

    /// An index from 0 to `last`, which follows a loop's counter or the data if it can.
    pub(super) fn index_up_to(&mut self, last: i64) -> Option<Value> {
        match self.any(|value| value.of.is_scalar()) {
            Some(scalar) if self.chance(70) => {
                let index = self.convert(scalar, Element::Index)?;
                let last = self.constant(Element::Index, last)?;
                self.binary(Binary::UnsignedMinimum, index, last)
            }
            _ => {
                let number = self.random.i64(0..=last);
                self.index(number)
            }
        }
    }

    /// An index for each of `numbers` that `known` lacks.
    pub(super) fn indices(&mut self, known: &[Static], numbers: &[i64]) -> Option<Vec<Value>> {
        let dynamic = known
            .iter()
            .zip(numbers)
            .filter(|(known, _)| known.is_none());
        dynamic.map(|(_, &number)| self.index(number)).collect()
    }

    /// An array that must be written before it is read.
    pub(super) fn empty(
        &mut self,
        is_memref: bool,
        element: Element,
        sizes: &[i64],
    ) -> Option<Value> {
        let of = self.array_type(is_memref, element, sizes);
        let dynamic = self.indices(&of.shape, sizes)?;
        self.emit(Op::Empty, dynamic, of)
    }

    /// A visible array, a slice of one, or a new one.
    pub(super) fn array(
        &mut self,
        is_memref: bool,
        element: Element,
        sizes: &[i64],
    ) -> Option<Value> {
        let is_alike =
            |of: &Type| !of.is_scalar() && of.is_memref() == is_memref && of.element == element;
        let (mut equal, mut larger) = (Vec::new(), Vec::new());
        for array in self.visible.iter().filter(|value| is_alike(&value.of)) {
            let own = self.machine.sizes(array);
            let mut pairs = own.iter().rev().zip(sizes.iter().rev());
            if own == sizes {
                equal.push(array.clone());
            } else if own.len() >= sizes.len() && pairs.all(|(own, size)| own >= size) {
                larger.push(array.clone());
            }
        }
        if !equal.is_empty() && self.chance(70) {
            return self.pick(&equal);
        }
        if let Some(whole) = self.pick(&larger).filter(|_| self.chance(60))
            && let Some(part) = self.attempt(|generator| generator.part_of(&whole, sizes))
        {
            return Some(part);
        }
        let of = self.array_type(is_memref, element, sizes);
        self.new_array(of, sizes)
    }

    fn new_array(&mut self, of: Type, sizes: &[i64]) -> Option<Value> {
        if self.place.is_main && self.chance(70) {
            return Some(self.argument(of, sizes));
        }
        let dynamic = self.indices(&of.shape, sizes)?;
        match self.random.u8(..5) {
            choice if choice == 0 || of.is_memref() => {
                let empty = self.emit(Op::Empty, dynamic, of)?;
                self.fill(empty)
            }
            1 => {
                let scalar = self.scalar(of.element)?;
                self.emit(Op::Splat, [vec![scalar], dynamic].concat(), of)
            }
            2..=3 if dynamic.is_empty() => {
                let numbers = self.numbers(of.element, sizes);
                self.emit(Op::Constant(numbers), Vec::new(), of)
            }
            _ => {
                let body = self
                    .element_block(&vec![Element::Index; sizes.len()], |generator, position| {
                        Some(vec![generator.expression(of.element, position)?])
                    })?;
                self.emit_all(Op::Generate, dynamic, vec![body], vec![of])?
                    .pop()
            }
        }
    }

    pub(super) fn cast(&mut self, value: Value, to: &Type) -> Option<Value> {
        match value.of == *to {
            true => Some(value),
            false => self.emit(Op::Cast, vec![value], to.clone()),
        }
    }

    /// A type that says less than `of`, so that other arrays can have it too.
    pub(super) fn loosened(&mut self, of: &Type) -> Type {
        let mut loose = of.clone();
        if self.chance(40) {
            loose.shape.fill(None);
        }
        if of.is_strided() || of.is_memref() && self.chance(50) {
            loose.container = Container::Memref(Some(Layout {
                strides: vec![None; of.shape.len()],
                offset: None,
            }));
        }
        loose
    }

    /// A value with the type of `model`, which comes from [`Self::loosened`].
    pub(super) fn like(&mut self, model: &Value) -> Option<Value> {
        let of = &model.of;
        if of.is_scalar() {
            return self.scalar(of.element);
        }
        let can_cast = |value: &&Value| {
            (value.of.container == of.container || of.is_strided() && value.of.is_memref())
                && value.of.element == of.element
                && of.admits(&self.machine.sizes(value))
        };
        let suitable: Vec<_> = self.visible.iter().filter(can_cast).cloned().collect();
        let value = match self.any(|value| suitable.contains(value)) {
            Some(value) => value,
            None => {
                let sizes = self.machine.sizes(model);
                let new = self.array_type(of.is_memref(), of.element, &sizes);
                self.new_array(new, &sizes)?
            }
        };
        self.cast(value, of)
    }
}
