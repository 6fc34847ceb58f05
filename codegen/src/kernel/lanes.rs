//! Values across the lanes of a vector, and their loads and stores.

use crate::abi::frame::{RawMemory, stored};
use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::{Constant, Element, ScalarOp};
use opsmith_builder::{Builder, Result, Value};

/// CPUs gather no elements of fewer bytes, and few can load or store them under a mask.
pub const NARROWEST_MASKED: usize = 4;

/// What the lanes hold. Knowing that they agree, or count up, saves a gather.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lanes<'f> {
    /// The same scalar.
    Uniform(Value<'f>),
    /// This index and the ones after it.
    Consecutive(Value<'f>),
    /// A vector.
    Varying(Value<'f>),
}

/// The first `count` lanes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tail<'f> {
    pub count: Value<'f>,
    pub mask: Value<'f>,
}

/// A builder for vectors of some number of lanes.
#[derive(Clone, Copy)]
pub struct Vectors<'f> {
    pub builder: Builder<'f>,
    pub lanes: usize,
}

impl<'f> Vectors<'f> {
    pub fn of(&self, scalar: TypeRef<'f>) -> Result<TypeRef<'f>> {
        self.builder.vector_type([self.lanes], scalar)
    }

    pub fn vector(&self, lanes: Lanes<'f>) -> Result<Value<'f>> {
        match lanes {
            Lanes::Varying(vector) => Ok(vector),
            Lanes::Uniform(scalar) => self
                .builder
                .op("vector.broadcast")
                .operands(&[scalar])
                .value(self.of(scalar.type_ref())?),
            Lanes::Consecutive(first) => {
                let steps = self.steps(first.type_ref())?;
                let first = self.vector(Lanes::Uniform(first))?;
                self.builder.apply(ScalarOp::AddI, &[first, steps])
            }
        }
    }

    pub fn vectors(&self, all: &[Lanes<'f>]) -> Result<Vec<Value<'f>>> {
        all.iter().map(|&lanes| self.vector(lanes)).collect()
    }

    pub fn splat(&self, value: Constant, element: Element) -> Result<Value<'f>> {
        self.builder
            .constant(value, self.of(self.builder.element_type(element))?)
    }

    /// The sum of two indices.
    pub fn add(&self, left: Lanes<'f>, right: Lanes<'f>) -> Result<Lanes<'f>> {
        let sum = |left, right| self.builder.apply(ScalarOp::AddI, &[left, right]);
        match (left, right) {
            (Lanes::Uniform(left), Lanes::Uniform(right)) => sum(left, right).map(Lanes::Uniform),
            (Lanes::Uniform(left), Lanes::Consecutive(right))
            | (Lanes::Consecutive(left), Lanes::Uniform(right)) => {
                sum(left, right).map(Lanes::Consecutive)
            }
            _ => sum(self.vector(left)?, self.vector(right)?).map(Lanes::Varying),
        }
    }

    /// Applies `operation` to scalars if every operand is uniform, and to vectors if not.
    pub fn map(
        &self,
        operands: &[Lanes<'f>],
        operation: impl FnOnce(&[Value<'f>]) -> Result<Value<'f>>,
    ) -> Result<Lanes<'f>> {
        match uniform(operands) {
            Some(scalars) => operation(&scalars).map(Lanes::Uniform),
            None => operation(&self.vectors(operands)?).map(Lanes::Varying),
        }
    }

    /// An index times a scalar.
    pub fn scale(&self, index: Lanes<'f>, factor: Value<'f>) -> Result<Lanes<'f>> {
        self.map(&[index, Lanes::Uniform(factor)], |factors| {
            self.builder.apply(ScalarOp::MulI, factors)
        })
    }

    pub fn select(
        &self,
        condition: Lanes<'f>,
        then: Lanes<'f>,
        otherwise: Lanes<'f>,
    ) -> Result<Lanes<'f>> {
        self.map(&[condition, then, otherwise], |operands| {
            self.builder.apply(ScalarOp::Select, operands)
        })
    }

    /// Whether any lane of `mask` is set.
    pub fn any(&self, mask: Lanes<'f>) -> Result<Value<'f>> {
        any_lane(&self.builder, mask.value())
    }

    /// The integer in the first lane that is set in `mask`. To index the vector would take a stack slot.
    pub fn first(&self, mask: Lanes<'f>, integers: Lanes<'f>) -> Result<Value<'f>> {
        if let Lanes::Uniform(integer) = integers {
            return Ok(integer);
        }
        let (builder, integers) = (&self.builder, self.vector(integers)?);
        let least_where = |mask, numbers: Value<'f>| {
            let greatest = builder.constant(Constant::Integer(-1), numbers.type_ref())?;
            let kept = builder.apply(ScalarOp::Select, &[mask, numbers, greatest])?;
            reduce(builder, "#vector.kind<minui>", kept)
        };
        let steps = self.steps(builder.element_type(Element::I32))?;
        let lane = self.vector(Lanes::Uniform(least_where(self.vector(mask)?, steps)?))?;
        least_where(
            builder.compare_integers(IntegerPredicate::Eq, steps, lane)?,
            integers,
        )
    }

    pub fn tail(&self, count: Value<'f>) -> Result<Tail<'f>> {
        let builder = &self.builder;
        let clamped = builder.apply_with(ScalarOp::MinSI, count, i32::MAX.into())?;
        let limit = self.vector(Lanes::Uniform(builder.index_cast(clamped, Element::I32)?))?;
        let steps = self.steps(builder.element_type(Element::I32))?;
        let mask = builder.compare_integers(IntegerPredicate::Slt, steps, limit)?;
        Ok(Tail { count, mask })
    }

    /// Whether `first` and the indices after it equal `wanted`, or differ from it, with no vector of words.
    pub fn compare_count(
        &self,
        test: IntegerPredicate,
        first: Value<'f>,
        wanted: Value<'f>,
    ) -> Result<Lanes<'f>> {
        let builder = &self.builder;
        let lane = builder.index_cast(
            builder.apply(ScalarOp::SubI, &[wanted, first])?,
            Element::Index,
        )?;
        let lane = builder.apply_with(ScalarOp::MinUI, lane, self.lanes as i128)?;
        let lane = self.vector(Lanes::Uniform(builder.index_cast(lane, Element::I32)?))?;
        let steps = self.steps(builder.element_type(Element::I32))?;
        builder
            .compare_integers(test, steps, lane)
            .map(Lanes::Varying)
    }

    /// The number of each lane.
    fn steps(&self, element: TypeRef<'f>) -> Result<Value<'f>> {
        let of = self.of(element)?;
        let width = element.element().unwrap_or(Element::Index).bytes();
        let mut bytes = Vec::new();
        for lane in 0..self.lanes as u64 {
            bytes.extend(&lane.to_le_bytes()[..width]);
        }
        let value = self.builder.bytes_attribute(&bytes, of);
        let value = value.expect("there is a number for each lane");
        let constant = self.builder.op(ScalarOp::Constant);
        constant.attribute("value", value).value(of)
    }

    /// Transposes a square of vectors, by swapping blocks of each size across the diagonal.
    pub fn transpose(&self, mut rows: Vec<Value<'f>>) -> Result<Vec<Value<'f>>> {
        for block in (0..self.lanes.ilog2()).map(|power| 1 << power) {
            for upper in (0..self.lanes).filter(|row| row & block == 0) {
                let pair = [rows[upper], rows[upper + block]];
                for half in [0, block] {
                    let pick = |lane: usize| {
                        (lane & !block) + half + if lane & block == 0 { 0 } else { self.lanes }
                    };
                    rows[upper + half] = shuffle(&self.builder, pair, (0..self.lanes).map(pick))?;
                }
            }
        }
        Ok(rows)
    }

    /// Every `step`th element from the offset `first`. Those between them are read too.
    pub fn load_every(
        &self,
        step: usize,
        pointer: Value<'f>,
        element: Element,
        first: Value<'f>,
        tail: Option<Tail<'f>>,
    ) -> Result<Lanes<'f>> {
        let builder = &self.builder;
        let lanes = (self.lanes * step).next_power_of_two();
        let wide = Self { lanes, ..*self };
        let count = match tail {
            Some(tail) => tail.count,
            None => builder.index(self.lanes as i128)?,
        };
        let end = builder.apply_with(ScalarOp::MulI, count, step as i128)?;
        let span = wide.tail(builder.apply_with(ScalarOp::AddI, end, 1 - step as i128)?)?;
        let all = wide.load(pointer, element, Lanes::Consecutive(first), Some(span.mask))?;
        let picks = (0..self.lanes).map(|lane| lane * step);
        shuffle(builder, [all.value(); 2], picks).map(Lanes::Varying)
    }

    /// Stores each lane by itself, `step` elements after the last. A scatter would first compute a vector
    /// of addresses, and then take that apart.
    pub fn store_every(
        &self,
        step: i128,
        pointer: Value<'f>,
        element: Element,
        first: Value<'f>,
        value: Lanes<'f>,
    ) -> Result<()> {
        let (builder, vector) = (&self.builder, self.vector(value)?);
        let start = builder.offset(pointer, stored(element), first)?;
        for lane in 0..self.lanes {
            let offset = Lanes::Uniform(builder.index(lane as i128 * step)?);
            let scalar = Lanes::Uniform(self.lane(vector, lane)?);
            self.store(start, element, offset, None, scalar)?;
        }
        Ok(())
    }

    /// Stores the first lane of each of `values` from the offset `first` on, then the second, and so on.
    pub fn store_interleaved(
        &self,
        pointer: Value<'f>,
        element: Element,
        first: Value<'f>,
        tail: Option<Tail<'f>>,
        values: &[Lanes<'f>],
    ) -> Result<()> {
        let (builder, count, sources) = (&self.builder, values.len(), self.vectors(values)?);
        for start in (0..count).map(|part| part * self.lanes) {
            let mut mixed = sources[0];
            for (number, &source) in sources.iter().enumerate().skip(1) {
                let pick = |lane: usize| match (start + lane) % count {
                    owner if owner == number => self.lanes + (start + lane) / count,
                    _ if number == 1 => (start + lane) / count,
                    _ => lane,
                };
                mixed = shuffle(builder, [mixed, source], (0..self.lanes).map(pick))?;
            }
            let mut mask = None;
            if let Some(tail) = tail {
                let end = builder.apply_with(ScalarOp::MulI, tail.count, count as i128)?;
                let inside = builder.apply_with(ScalarOp::SubI, end, start as i128)?;
                mask = Some(self.tail(inside)?.mask);
            }
            let offset = builder.apply_with(ScalarOp::AddI, first, start as i128)?;
            let offset = Lanes::Consecutive(offset);
            self.store(pointer, element, offset, mask, Lanes::Varying(mixed))?;
        }
        Ok(())
    }

    /// Combines the lanes pairwise.
    pub fn fold(
        &self,
        mut vector: Value<'f>,
        combine: impl Fn(Value<'f>, &Value<'f>) -> Result<Value<'f>>,
    ) -> Result<Value<'f>> {
        for lanes in (0..self.lanes.ilog2()).rev().map(|power| 1 << power) {
            let half = |first| shuffle(&self.builder, [vector; 2], first..first + lanes);
            vector = combine(half(0)?, &half(lanes)?)?;
        }
        self.lane(vector, 0)
    }

    pub fn lane(&self, vector: Value<'f>, lane: usize) -> Result<Value<'f>> {
        let position = self.builder.i64_array_attribute(&[lane as i64]);
        self.builder
            .op("vector.extract")
            .operands(&[vector])
            .attribute("static_position", position)
            .value(vector.type_ref().element_type())
    }

    fn all(&self, mask: Option<Value<'f>>) -> Result<Value<'f>> {
        match mask {
            Some(mask) => Ok(mask),
            None => self.splat(Constant::Integer(1), Element::Bool),
        }
    }

    /// The elements at `offset`. A lane outside `mask` is not read, unless the offset is uniform.
    pub fn load(
        &self,
        pointer: Value<'f>,
        element: Element,
        offset: Lanes<'f>,
        mask: Option<Value<'f>>,
    ) -> Result<Lanes<'f>> {
        let (builder, kept) = (&self.builder, stored(element));
        let address = builder.offset(pointer, kept, offset.value())?;
        let of = self.of(builder.element_type(kept))?;
        let masked = |name| {
            let (mask, zeros) = (self.all(mask)?, self.splat(Constant::Integer(0), kept)?);
            let load = builder.op(name).operands(&[address, mask, zeros]);
            load.attribute("alignment", self.unaligned()?).value(of)
        };
        let loaded = match (offset, mask) {
            (Lanes::Uniform(_), _) => {
                Lanes::Uniform(builder.read(address, builder.element_type(kept))?)
            }
            (Lanes::Consecutive(_), None) => Lanes::Varying(builder.read(address, of)?),
            (Lanes::Consecutive(_), _) => Lanes::Varying(masked("llvm.intr.masked.load")?),
            (Lanes::Varying(_), _) => Lanes::Varying(masked("llvm.intr.masked.gather")?),
        };
        self.map(&[loaded], |loaded| match element {
            Element::Bool => builder.convert(ScalarOp::TruncI, loaded[0], element),
            Element::Index => builder.index_cast(loaded[0], element),
            _ => Ok(loaded[0]),
        })
    }

    /// Stores the lanes in `mask` at `offset`, or one scalar if the offset is uniform.
    pub fn store(
        &self,
        pointer: Value<'f>,
        element: Element,
        offset: Lanes<'f>,
        mask: Option<Value<'f>>,
        value: Lanes<'f>,
    ) -> Result<()> {
        let (builder, kept) = (&self.builder, stored(element));
        let value = match (offset, value) {
            (Lanes::Uniform(_), Lanes::Varying(vector)) => self.lane(vector, 0)?,
            (Lanes::Uniform(_), _) => value.value(),
            _ => self.vector(value)?,
        };
        let value = match element {
            Element::Bool => builder.convert(ScalarOp::ExtUI, value, kept)?,
            Element::Index => builder.index_cast(value, kept)?,
            _ => value,
        };
        let address = builder.offset(pointer, kept, offset.value())?;
        let name = match (offset, mask) {
            (Lanes::Uniform(_), _) | (Lanes::Consecutive(_), None) => {
                return builder.write(value, address);
            }
            (Lanes::Consecutive(_), _) => "llvm.intr.masked.store",
            (Lanes::Varying(_), _) => "llvm.intr.masked.scatter",
        };
        let operands = [value, address, self.all(mask)?];
        let store = builder.op(name).operands(&operands);
        store.attribute("alignment", self.unaligned()?).build()?;
        Ok(())
    }

    fn unaligned(&self) -> Result<Attribute<'f>> {
        let of = self.builder.element_type(Element::I32);
        self.builder.number_attribute(Constant::Integer(1), of)
    }
}

impl<'f> Lanes<'f> {
    pub fn value(self) -> Value<'f> {
        let (Self::Uniform(value) | Self::Consecutive(value) | Self::Varying(value)) = self;
        value
    }
}

/// The scalars, if all of `operands` are uniform.
pub fn uniform<'f>(operands: &[Lanes<'f>]) -> Option<Vec<Value<'f>>> {
    operands
        .iter()
        .map(|lanes| matches!(lanes, Lanes::Uniform(_)).then(|| lanes.value()))
        .collect()
}

/// Whether any lane of `mask` is set. A scalar is its one lane.
pub fn any_lane<'f>(builder: &Builder<'f>, mask: Value<'f>) -> Result<Value<'f>> {
    if !mask.type_ref().is_vector() {
        return Ok(mask);
    }
    reduce(builder, "#vector.kind<or>", mask)
}

fn reduce<'f>(builder: &Builder<'f>, kind: &str, vector: Value<'f>) -> Result<Value<'f>> {
    builder
        .op("vector.reduction")
        .attribute("kind", builder.parse_attribute(kind)?)
        .operands(&[vector])
        .value(vector.type_ref().element_type())
}

/// The lanes `picks` of the two vectors laid end to end.
pub fn shuffle<'f>(
    builder: &Builder<'f>,
    pair: [Value<'f>; 2],
    picks: impl Iterator<Item = usize>,
) -> Result<Value<'f>> {
    let picks: Vec<_> = picks.map(|pick| pick as i64).collect();
    let of = builder.vector_type([picks.len()], pair[0].type_ref().element_type())?;
    builder
        .op("vector.shuffle")
        .operands(&pair)
        .attribute("mask", builder.i64_array_attribute(&picks))
        .value(of)
}
