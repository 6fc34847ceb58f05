//! One factor of a contraction as an array of its own, which has each of its values once.

use super::Contraction;
use crate::split::digits::{Digits, Outline, Place, periods};
use crate::split::excerpt::Excerpt;
use crate::split::piece::{Cutter, slopes};
use opsmith_builder::model::quantity::Operator::Min;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::structured::Access;

#[derive(Clone)]
pub struct Factor<'f> {
    pub excerpt: Excerpt<'f>,
    /// The read that gives the array its dimensions.
    pub main: Access<'f>,
    /// Where the contraction reads the array: at a loop, or at a sum of loops as a window is.
    pub subscripts: Vec<Quantity>,
}

/// The loop that `subscript` moves with, if there is just one.
fn only_loop(subscript: &Quantity) -> Option<usize> {
    let loops = subscript.indices();
    loops.first().copied().filter(|_| loops.len() == 1)
}

impl<'f> Factor<'f> {
    /// `None` unless one operand has a dimension for each loop that `value` changes with.
    pub fn new(contraction: &Contraction<'_, 'f>, value: Value<'f>) -> Option<Self> {
        let excerpt = Excerpt::of(contraction.generic, &[value]);
        let main = (excerpt.reads.iter().rev()).max_by_key(|read| read.subscripts.len())?;
        let mut subscripts = Vec::new();
        for subscript in &main.subscripts {
            let own = only_loop(subscript).map_or(subscript.clone(), Quantity::index);
            if own.as_constant().is_none() && !subscripts.contains(&own) {
                subscripts.push(own);
            }
        }
        let has_own = |index| subscripts.contains(&Quantity::index(index));
        let others = excerpt.reads.iter().filter(|read| *read != main);
        let mut others = others.flat_map(|read| &read.subscripts);
        let mentions: usize = subscripts.iter().map(|each| each.indices().len()).sum();
        let is_covered = others.all(|each| each.indices().into_iter().all(has_own))
            && subscripts.iter().all(|each| slopes(each).is_some())
            && excerpt.counted().all(has_own)
            && mentions == excerpt.loops().len();
        let main = main.clone();
        (is_covered && !subscripts.is_empty()).then_some(Self {
            excerpt,
            main,
            subscripts,
        })
    }

    /// The type of the operand's bytes, if it does nothing but widen them.
    pub fn widened_bytes(&self) -> Option<Element> {
        let &[extension] = &self.excerpt.ops[..] else {
            return None;
        };
        match (self.main.value.element()?, extension.scalar()?) {
            (Element::I8, ScalarOp::ExtSI) => Some(Element::I8),
            (Element::I8, ScalarOp::ExtUI) => Some(Element::U8),
            _ => None,
        }
    }

    /// The dimension that the loop `index` has to itself.
    pub fn axis(&self, index: usize) -> Option<usize> {
        let is_own = |each: &Quantity| each.as_index() == Some(index);
        self.subscripts.iter().position(is_own)
    }

    /// Whether a copy can take `depth` neighbours along the loop `index` at a time.
    pub fn has_neighbours(&self, index: usize, depth: usize) -> bool {
        let Excerpt { reads, ops, .. } = &self.excerpt;
        let all = periods(index, reads, ops)
            .into_iter()
            .chain([depth as i128]);
        self.axis(index).is_some()
            && Digits::new(index, all).is_some_and(|digits| reads.iter().all(|it| digits.suit(it)))
    }

    pub fn access(&self, value: Value<'f>) -> Access<'f> {
        Access {
            value,
            subscripts: self.subscripts.clone(),
        }
    }

    pub fn sizes(&self, cutter: &Cutter<'f>, contraction: &Contraction<'_, 'f>) -> Vec<Quantity> {
        let shape = cutter.shape(self.main.value);
        let size = |subscript: &Quantity| match subscript.as_index() {
            Some(index) => contraction.extents[index].clone(),
            None => {
                let axes = self.main.subscripts.iter().zip(shape);
                let sizes = axes
                    .filter(|(own, _)| *own == subscript)
                    .map(|it| it.1.clone());
                let least = |left: Quantity, right| left.apply(Min, right);
                sizes.reduce(least).expect("it is a subscript of that read")
            }
        };
        self.subscripts.iter().map(size).collect()
    }

    /// A quantity of the contraction's loops, in terms of a loop for each dimension.
    fn at_axes(&self, quantity: &Quantity) -> Quantity {
        if let Some(axis) = self.subscripts.iter().position(|own| own == quantity) {
            return Quantity::index(axis);
        }
        let last = quantity.indices().last().copied().unwrap_or(0);
        let axes = (0..=last).map(|index| Quantity::index(self.axis(index).unwrap_or(0)));
        quantity.at(&Vec::from_iter(axes))
    }

    /// Stores what `finish` makes of each value at `written`, which has a loop for each dimension.
    pub fn write(
        &self,
        builder: &Builder<'f>,
        cutter: &mut Cutter<'f>,
        contraction: &Contraction<'_, 'f>,
        written: Access<'f>,
        finish: impl Fn(&Builder<'f>, Value<'f>) -> Result<Value<'f>>,
    ) -> Result<()> {
        let moved = |read: &Access<'f>| Access {
            value: read.value,
            subscripts: read.subscripts.iter().map(|it| self.at_axes(it)).collect(),
        };
        let outline = Outline {
            extents: self.sizes(cutter, contraction),
            reduces: vec![false; self.subscripts.len()],
            inputs: self.excerpt.reads.iter().map(moved).collect(),
            outputs: vec![written],
        };
        let body = |inside: &Builder<'f>, place: Place<'_, 'f>, elements: &[Value<'f>]| {
            let place = |builder: &_, quantity: &_| place(builder, &self.at_axes(quantity));
            let value = self.excerpt.copy(inside, &place, elements)?[0];
            Ok(vec![finish(inside, value)?])
        };
        match self.digits(&outline) {
            Some(digits) => digits.build(builder, cutter, &outline, body),
            None => outline.build(builder, cutter, body),
        }
    }

    /// Those with which the copy reads and writes evenly, if it needs any.
    fn digits(&self, outline: &Outline<'f>) -> Option<Digits> {
        let of_axis = |axis: usize| {
            let index = self.subscripts[axis].as_index()?;
            let read = periods(index, &self.excerpt.reads, &self.excerpt.ops);
            let written = periods(axis, &outline.outputs, &[]);
            let mut accesses = outline.inputs.iter().chain(&outline.outputs);
            let all = [read, written].concat();
            let digits = Digits::new(axis, all.clone()).filter(|_| !all.is_empty())?;
            accesses.all(|it| digits.suit(it)).then_some(digits)
        };
        let mut axes = Vec::from_iter((0..self.subscripts.len()).rev());
        axes.sort_by_key(|&axis| outline.outputs[0].has_loop(axis));
        axes.into_iter().find_map(of_axis)
    }
}
