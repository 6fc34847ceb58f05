//! The IR has many values for one size. Only if they are one symbol can a check be proved, or two loops
//! be seen to run straight into each other.

use crate::kernel::{asked_axis, stated_layout};
use crate::scalars::linear::{is_linear, linear, predicate};
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::stock::ops::is_outside;
use opsmith_transforms::stock::shapes::result_sizes;
use opsmith_transforms::stock::slices::Amount;
use opsmith_transforms::stock::structured::Generic;
use opsmith_transforms::stock::symbols::Symbols;
use rustc_hash::FxHashMap;
use std::iter::successors;

/// How many ops before a generic are searched for assertions. A limit keeps the time linear.
const FARTHEST: usize = 2000;

/// How many ops a value from outside the body is followed back through.
const DEEPEST: usize = 4;

/// Where a number comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source<'f> {
    Constant(i128),
    Dimension(Value<'f>, usize),
    Value(Value<'f>),
}

/// The numbers that do not change while one generic runs.
pub struct Sizes<'f> {
    /// It builds just before the generic.
    pub builder: Builder<'f>,
    pub symbols: Symbols<'f>,
    /// That of each loop.
    pub extents: Vec<Quantity>,
    /// If the generic computes one row: its number, and that of a row in the middle.
    pub row: Option<(Quantity, Option<i128>)>,
    /// Each leads to the one source that stands for all that are equal.
    equals: FxHashMap<Source<'f>, Source<'f>>,
    sizes: FxHashMap<Source<'f>, Quantity>,
}

impl<'f> Source<'f> {
    fn of(value: Value<'f>) -> Self {
        if let Some(constant) = value.as_integer() {
            return Self::Constant(constant);
        }
        if let Some(op) = value.definition().filter(|op| op.name() == "memref.dim")
            && let Some(axis) = op.operands()[1].as_integer()
            && (0..op.operands()[0].shape().len() as i128).contains(&axis)
        {
            return Self::dimension(op.operands()[0], axis as usize);
        }
        Self::Value(value)
    }

    fn dimension(memref: Value<'f>, axis: usize) -> Self {
        if let Some(size) = memref.shape()[axis] {
            return Self::Constant(size as i128);
        }
        if let Some(op) = memref.definition().filter(|op| op.name() == "memref.alloc")
            && let Size::Dynamic(size) = result_sizes(memref.type_ref(), &op.operands())[axis]
        {
            return Self::of(size);
        }
        if let Some([sizes, _]) = stated_layout(memref)
            && let Amount::Dynamic(size) = sizes[axis]
        {
            return Self::of(size);
        }
        Self::Dimension(memref, axis)
    }
}

impl<'f> Sizes<'f> {
    /// `None` if some loop has no dimension of its own.
    pub fn new(module: &Builder<'f>, generic: &Generic<'f>) -> Result<Option<Self>> {
        Self::across(module, std::slice::from_ref(generic))
    }

    /// Those of the last of `generics`, with what the others show to be equal.
    pub fn across(module: &Builder<'f>, generics: &[Generic<'f>]) -> Result<Option<Self>> {
        let Some(generic) = generics.last() else {
            return Ok(None);
        };
        let mut sizes = Self {
            builder: module.at(generic.op),
            symbols: Symbols::default(),
            extents: Vec::new(),
            row: None,
            equals: FxHashMap::default(),
            sizes: FxHashMap::default(),
        };
        let earlier = |op: Op<'f>| successors(op.previous(), |op| op.previous());
        for op in generic.op.ancestors().flat_map(earlier).take(FARTHEST) {
            if let Some([left, right]) = asserted_equal(op) {
                sizes.join(Source::of(left), Source::of(right));
            }
        }
        for generic in generics {
            for index in 0..generic.reduces.len() {
                let sources = generic.extent_sources(index);
                let mut sources = sources.map(|(memref, axis)| Source::dimension(memref, axis));
                let Some(first) = sources.next() else {
                    return Ok(None);
                };
                sources.for_each(|other| sizes.join(first, other));
            }
        }
        sizes.extents = sizes.extents_of(generic)?;
        Ok(Some(sizes))
    }

    pub fn extents_of(&mut self, generic: &Generic<'f>) -> Result<Vec<Quantity>> {
        let loops = 0..generic.reduces.len();
        let firsts = loops.filter_map(|index| generic.extent_sources(index).next());
        firsts
            .map(|(memref, axis)| self.size(Source::dimension(memref, axis)))
            .collect()
    }

    /// What `op` gives, if it asks for a size of a memref from outside `generic`.
    pub fn asked_size(&mut self, op: Op<'f>, generic: Op<'f>) -> Result<Option<Quantity>> {
        let axis = asked_axis(op).filter(|_| is_outside(op.operands()[0], generic));
        let size = axis.map(|axis| self.size(Source::dimension(op.operands()[0], axis)));
        size.transpose()
    }

    fn leader(&self, mut source: Source<'f>) -> Source<'f> {
        while let Some(&next) = self.equals.get(&source) {
            source = next;
        }
        source
    }

    fn join(&mut self, left: Source<'f>, right: Source<'f>) {
        match (self.leader(left), self.leader(right)) {
            (Source::Constant(_), Source::Constant(_)) => {}
            (leader @ Source::Constant(_), other) | (other, leader) => {
                if other != leader {
                    self.equals.insert(other, leader);
                }
            }
        }
    }

    fn size(&mut self, source: Source<'f>) -> Result<Quantity> {
        let leader = self.leader(source);
        if let Some(known) = self.sizes.get(&leader) {
            return Ok(known.clone());
        }
        let size = match leader {
            Source::Constant(size) => return Ok(size.into()),
            Source::Dimension(memref, axis) => self.builder.dimension(memref, axis)?,
            Source::Value(value) => Size::Dynamic(value),
        };
        let size = self.symbols.size(size);
        self.sizes.insert(leader, size.clone());
        Ok(size)
    }

    pub fn shape(&mut self, memref: Value<'f>) -> Result<Vec<Quantity>> {
        let axes = 0..memref.shape().len();
        axes.map(|axis| self.size(Source::dimension(memref, axis)))
            .collect()
    }

    /// What a word from outside the body is, but for wrapping.
    pub fn number(&mut self, value: Value<'f>) -> Result<Quantity> {
        self.number_within(value, DEEPEST)
    }

    fn number_within(&mut self, value: Value<'f>, depth: usize) -> Result<Quantity> {
        let leader = self.leader(Source::of(value));
        if !matches!(leader, Source::Value(_)) || self.sizes.contains_key(&leader) {
            return self.size(leader);
        }
        if let Some(op) = value.definition().filter(|&op| depth > 0 && is_linear(op)) {
            let mut operands = Vec::new();
            for operand in op.operands() {
                operands.push(self.number_within(operand, depth - 1)?);
            }
            if let Some(result) = linear(op, &operands) {
                return Ok(result);
            }
        }
        let index = self.builder.index_cast(value, Element::Index)?;
        Ok(self.symbols.signed(index))
    }

    pub fn static_extent(&self, index: usize) -> Option<i128> {
        self.extents[index].as_constant()
    }

    /// Computes `quantity`, which is never negative, into one symbol.
    pub fn settle(&mut self, builder: &Builder<'f>, quantity: &Quantity) -> Result<Quantity> {
        if quantity.as_constant().is_some() {
            return Ok(quantity.clone());
        }
        let value = self.symbols.compute(builder, quantity)?;
        Ok(self.symbols.size(Size::Dynamic(value)))
    }
}

/// The two indices that `op` asserts to be equal.
fn asserted_equal(op: Op<'_>) -> Option<[Value<'_>; 2]> {
    if op.name() != "cf.assert" {
        return None;
    }
    let test = op.operand(0)?.definition()?;
    if predicate(test)? != IntegerPredicate::Eq {
        return None;
    }
    Some([as_index(test.operand(0)?)?, as_index(test.operand(1)?)?])
}

/// The index that `value` is. The checks of sizes compare in more bits.
fn as_index(value: Value<'_>) -> Option<Value<'_>> {
    if value.type_ref().element() == Some(Element::Index) {
        return Some(value);
    }
    let cast = value.definition()?;
    let widens = cast.scalar() == Some(ScalarOp::IndexCast)
        && value.type_ref().integer_bits() >= Some(i64::BITS);
    cast.operand(0).filter(|_| widens)
}
