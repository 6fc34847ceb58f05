//! The lanes of a tile's vectors, all at once or one by one.

use super::unsuited;
use crate::stock::ops::{cast, poison};
use crate::stock::structured::{Access, Generic, position};
use opsmith_builder::ir::{Mapping, TypeRef};
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Result, Size, Value};
use std::iter::zip;

/// Whether a vector can hold it: an integer, an index or a float.
pub fn is_element(of: TypeRef) -> bool {
    !of.to_string().contains(['<', '!'])
}

fn sizes(vector: Value) -> Vec<usize> {
    vector.shape().into_iter().flatten().collect()
}

pub fn reshape<'f>(builder: &Builder<'f>, vector: Value<'f>, shape: &[usize]) -> Result<Value<'f>> {
    let of = builder.vector_type(shape.iter().copied(), vector.type_ref().element_type())?;
    cast(builder, "vector.shape_cast", vector, of)
}

/// Reorders the dimensions of `vector`, which are the loops `from`, to be the loops `to`.
pub fn transpose<'f>(
    builder: &Builder<'f>,
    vector: Value<'f>,
    from: &[usize],
    to: &[usize],
) -> Result<Value<'f>> {
    if from == to {
        return Ok(vector);
    }
    let axis = |index| from.iter().position(|other| other == index);
    let axes = to.iter().filter_map(axis);
    let (order, shape): (Vec<_>, Vec<_>) =
        axes.map(|axis| (axis as i64, sizes(vector)[axis])).unzip();
    builder
        .op("vector.transpose")
        .operands(&[vector])
        .attribute("permutation", builder.i64_array_attribute(&order))
        .value(builder.vector_type(shape, vector.type_ref().element_type())?)
}

pub struct Lanes<'f> {
    pub builder: Builder<'f>,
    pub shape: Vec<usize>,
    /// How many lanes along each loop are in use.
    extents: Vec<Size<'f>>,
}

type Round<'a, 'f> = &'a mut dyn FnMut(&Lane<'_, 'f>, &[Value<'f>]) -> Result<Vec<Value<'f>>>;

impl<'f> Lanes<'f> {
    pub fn new(builder: &Builder<'f>, generic: &Generic<'f>, shape: &[usize]) -> Result<Self> {
        let extent = |index| {
            if let Some(extent) = generic.static_extent(index) {
                return Ok(Size::Static(extent));
            }
            match generic.extent_sources(index).next() {
                Some((operand, axis)) => builder.dimension(operand, axis),
                None => Err(unsuited(format!("no operand gives loop {index} its size"))),
            }
        };
        Ok(Self {
            builder: *builder,
            shape: shape.to_vec(),
            extents: (0..shape.len()).map(extent).collect::<Result<_>>()?,
        })
    }

    pub fn vector_type(&self, element: TypeRef<'f>) -> Result<TypeRef<'f>> {
        self.builder.vector_type(self.shape.clone(), element)
    }

    fn broadcast(&self, value: Value<'f>, shape: &[usize]) -> Result<Value<'f>> {
        let element = value.type_ref().element_type();
        let of = self.builder.vector_type(shape.iter().copied(), element)?;
        cast(&self.builder, "vector.broadcast", value, of)
    }

    /// A scalar in every lane. A vector stays as it is.
    pub fn splat(&self, value: Value<'f>) -> Result<Value<'f>> {
        self.broadcast(value, &self.shape)
    }

    /// Repeats `value`, whose dimensions are `loops`, along the other loops. A scalar stays one.
    pub fn spread(&self, value: Value<'f>, loops: &[usize]) -> Result<Value<'f>> {
        if loops.is_empty() {
            return Ok(value);
        }
        let all = Vec::from_iter(0..self.shape.len());
        let others = all.iter().filter(|index| !loops.contains(index));
        let order = Vec::from_iter(others.chain(loops).copied());
        let shape = Vec::from_iter(order.iter().map(|&index| self.shape[index]));
        let repeated = self.broadcast(value, &shape)?;
        transpose(&self.builder, repeated, &order, &all)
    }

    /// The position of each lane along the loop `index`.
    pub fn indices(&self, index: usize) -> Result<Value<'f>> {
        let (builder, count) = (&self.builder, self.shape[index]);
        let of = builder.vector_type([count], builder.index_type())?;
        let bytes = Vec::from_iter((0..count as u64).flat_map(u64::to_ne_bytes));
        let steps = builder
            .bytes_attribute(&bytes, of)
            .ok_or_else(|| unsuited("it has no lanes"))?;
        let constant = builder.op(ScalarOp::Constant).attribute("value", steps);
        self.spread(constant.value(of)?, &[index])
    }

    /// Which lanes are in use, unless each of `loops` uses all of its own.
    pub fn mask(&self, loops: &[usize]) -> Result<Option<Value<'f>>> {
        let builder = &self.builder;
        let is_full = |&index: &usize| self.extents[index] == Size::Static(self.shape[index]);
        if loops.iter().all(is_full) {
            return Ok(None);
        }
        let extents = self.extents.iter().map(|&extent| builder.size(extent));
        let extents: Vec<_> = extents.collect::<Result<_>>()?;
        let of = self.vector_type(builder.element_type(Element::Bool))?;
        let mask = builder.op("vector.create_mask").operands(&extents);
        Ok(Some(mask.value(of)?))
    }

    fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// A vector with one dimension, as only that can have a dynamic position. A scalar stays one.
    pub fn flatten(&self, value: Value<'f>) -> Result<Value<'f>> {
        if !value.type_ref().is_vector() {
            return Ok(value);
        }
        reshape(&self.builder, value, &[self.count()])
    }

    /// Loops over the lanes that are in use. `round` takes and returns what the loops carry.
    pub fn each(&self, carried: &[Value<'f>], round: Round<'_, 'f>) -> Result<Vec<Value<'f>>> {
        self.nest(&self.builder, &[], self.builder.index(0)?, carried, round)
    }

    fn nest(
        &self,
        builder: &Builder<'f>,
        indices: &[Value<'f>],
        number: Value<'f>,
        carried: &[Value<'f>],
        round: Round<'_, 'f>,
    ) -> Result<Vec<Value<'f>>> {
        let Some(&extent) = self.extents.get(indices.len()) else {
            let lane = Lane {
                builder: *builder,
                indices,
                number,
            };
            return round(&lane, carried);
        };
        let first =
            builder.apply_with(ScalarOp::MulI, number, self.shape[indices.len()] as i128)?;
        let range = [builder.index(0)?, builder.size(extent)?, builder.index(1)?];
        builder.for_loop(range, carried, |inside, index, carried| {
            let number = inside.apply(ScalarOp::AddI, &[first, index])?;
            let indices = [indices, &[index]].concat();
            self.nest(inside, &indices, number, carried, round)
        })
    }

    /// The vectors of what `compute` gives for each lane.
    pub fn collect(
        &self,
        elements: &[TypeRef<'f>],
        compute: impl Fn(&Lane<'_, 'f>) -> Result<Vec<Value<'f>>>,
    ) -> Result<Vec<Value<'f>>> {
        let builder = &self.builder;
        let blank = |&element| poison(builder, builder.vector_type([self.count()], element)?);
        let blanks = elements.iter().map(blank).collect::<Result<Vec<_>>>()?;
        let vectors = self.each(&blanks, &mut |lane, vectors| {
            let insert = |(scalar, &vector): (_, &Value<'f>)| {
                lane.access("vector.insert", &[scalar, vector], vector.type_ref())
            };
            zip(compute(lane)?, vectors).map(insert).collect()
        })?;
        let shaped = |vector| reshape(builder, vector, &self.shape);
        vectors.into_iter().map(shaped).collect()
    }
}

/// One round of the loops over the lanes.
pub struct Lane<'a, 'f> {
    pub builder: Builder<'f>,
    indices: &'a [Value<'f>],
    /// Its position in a flattened vector.
    number: Value<'f>,
}

impl<'f> Lane<'_, 'f> {
    fn access(&self, name: &str, operands: &[Value<'f>], of: TypeRef<'f>) -> Result<Value<'f>> {
        let dynamic = self.builder.i64_array_attribute(&[i64::MIN]);
        let op = self.builder.op(name).operands(operands);
        let op = op.operands(&[self.number]);
        op.attribute("static_position", dynamic).value(of)
    }

    /// Its part of each source, which is a flattened vector or a scalar.
    pub fn scalars(&self, sources: &[(Value<'f>, Value<'f>)]) -> Result<Mapping<'f>> {
        let mut scalars = Mapping::default();
        for &(value, mut source) in sources {
            if source.type_ref().is_vector() {
                source = self.access("vector.extract", &[source], value.type_ref())?;
            }
            scalars.insert(value, source);
        }
        Ok(scalars)
    }

    /// The element of an operand that is its own.
    pub fn position(&self, access: &Access<'f>) -> Result<Vec<Value<'f>>> {
        position(&self.builder, access, self.indices)
    }
}
