//! The lanes of a tile's vectors, all at once or one by one.

use super::unsuited;
use crate::stock::ops::poison;
use crate::stock::structured::{Access, Generic};
use opsmith_builder::ir::{Mapping, TypeRef};
use opsmith_builder::model::quantity::Variable;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Result, Size, Value};

/// Whether a vector can hold it: an integer, an index or a float.
pub fn is_element(of: TypeRef) -> bool {
    !of.to_string().contains(['<', '!'])
}

pub fn vector_type<'f>(
    builder: &Builder<'f>,
    shape: &[usize],
    element: TypeRef<'f>,
) -> Result<TypeRef<'f>> {
    let sizes = String::from_iter(shape.iter().map(|size| format!("{size}x")));
    builder.parse_type(&format!("vector<{sizes}{}>", element.element_type()))
}

fn sizes(vector: Value) -> Vec<usize> {
    vector.shape().into_iter().flatten().collect()
}

pub fn reshape<'f>(builder: &Builder<'f>, vector: Value<'f>, shape: &[usize]) -> Result<Value<'f>> {
    if sizes(vector) == shape {
        return Ok(vector);
    }
    let of = vector_type(builder, shape, vector.type_ref())?;
    builder
        .op("vector.shape_cast")
        .operands(&[vector])
        .value(of)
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
    let axes = to
        .iter()
        .filter_map(|index| from.iter().position(|other| other == index));
    let (order, shape): (Vec<_>, Vec<_>) =
        axes.map(|axis| (axis as i64, sizes(vector)[axis])).unzip();
    builder
        .op("vector.transpose")
        .operands(&[vector])
        .attribute("permutation", builder.i64_array_attribute(&order))
        .value(vector_type(builder, &shape, vector.type_ref())?)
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
        let extent = |index| match (
            generic.static_extent(index),
            generic.extent_sources(index).next(),
        ) {
            (Some(extent), _) => Ok(Size::Static(extent)),
            (None, Some((operand, axis))) => builder.dimension(operand, axis),
            (None, None) => Err(unsuited(format!("no operand gives loop {index} its size"))),
        };
        Ok(Self {
            builder: *builder,
            shape: shape.to_vec(),
            extents: (0..shape.len()).map(extent).collect::<Result<_>>()?,
        })
    }

    pub fn vector_type(&self, element: TypeRef<'f>) -> Result<TypeRef<'f>> {
        vector_type(&self.builder, &self.shape, element)
    }

    fn broadcast(&self, value: Value<'f>, shape: &[usize]) -> Result<Value<'f>> {
        let of = vector_type(&self.builder, shape, value.type_ref())?;
        match value.type_ref() == of {
            true => Ok(value),
            false => self
                .builder
                .op("vector.broadcast")
                .operands(&[value])
                .value(of),
        }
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
        let repeated = self.broadcast(
            value,
            &Vec::from_iter(order.iter().map(|&index| self.shape[index])),
        )?;
        transpose(&self.builder, repeated, &order, &all)
    }

    /// The position of each lane along the loop `index`.
    pub fn indices(&self, index: usize) -> Result<Value<'f>> {
        let (builder, count) = (&self.builder, self.shape[index]);
        let of = vector_type(builder, &[count], builder.element_type(Element::Index))?;
        let steps =
            builder.parse_attribute(&format!("dense<{:?}> : {of}", Vec::from_iter(0..count)))?;
        self.spread(
            builder
                .op(ScalarOp::Constant)
                .attribute("value", steps)
                .value(of)?,
            &[index],
        )
    }

    /// Which lanes are in use, unless each of `loops` uses all of its own.
    pub fn mask(&self, loops: &[usize]) -> Result<Option<Value<'f>>> {
        let builder = &self.builder;
        if loops
            .iter()
            .all(|&index| self.extents[index] == Size::Static(self.shape[index]))
        {
            return Ok(None);
        }
        let extents = self.extents.iter().map(|&extent| builder.size(extent));
        let (extents, of) = (
            extents.collect::<Result<Vec<_>>>()?,
            builder.element_type(Element::Bool),
        );
        builder
            .op("vector.create_mask")
            .operands(&extents)
            .value(self.vector_type(of)?)
            .map(Some)
    }

    fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// A vector with one dimension, as only that can have a dynamic position. A scalar stays one.
    pub fn flatten(&self, value: Value<'f>) -> Result<Value<'f>> {
        match value.type_ref().is_vector() {
            true => reshape(&self.builder, value, &[self.count()]),
            false => Ok(value),
        }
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
            let builder = *builder;
            return round(
                &Lane {
                    builder,
                    indices,
                    number,
                },
                carried,
            );
        };
        let first =
            builder.apply_with(ScalarOp::MulI, number, self.shape[indices.len()] as i128)?;
        let range = [builder.index(0)?, builder.size(extent)?, builder.index(1)?];
        builder.for_loop(range, carried, |inside, index, carried| {
            let number = inside.apply(ScalarOp::AddI, &[first, index])?;
            self.nest(
                inside,
                &[indices, &[index]].concat(),
                number,
                carried,
                round,
            )
        })
    }

    /// The vectors of what `compute` gives for each lane.
    pub fn collect(
        &self,
        elements: &[TypeRef<'f>],
        compute: impl Fn(&Lane<'_, 'f>) -> Result<Vec<Value<'f>>>,
    ) -> Result<Vec<Value<'f>>> {
        let builder = &self.builder;
        let blank = |&element| poison(builder, vector_type(builder, &[self.count()], element)?);
        let blanks = elements.iter().map(blank).collect::<Result<Vec<_>>>()?;
        let vectors = self.each(&blanks, &mut |lane, vectors| {
            let insert = |(scalar, &vector): (_, &Value<'f>)| {
                lane.access("vector.insert", &[scalar, vector], vector.type_ref())
            };
            compute(lane)?
                .into_iter()
                .zip(vectors)
                .map(insert)
                .collect()
        })?;
        vectors
            .into_iter()
            .map(|vector| reshape(builder, vector, &self.shape))
            .collect()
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
        let op = self
            .builder
            .op(name)
            .operands(operands)
            .operands(&[self.number]);
        op.attribute("static_position", dynamic).value(of)
    }

    /// Its part of each source, which is a flattened vector or a scalar.
    pub fn scalars(&self, sources: &[(Value<'f>, Value<'f>)]) -> Result<Mapping<'f>> {
        let scalar = |&(value, source): &(Value<'f>, Value<'f>)| match source.type_ref().is_vector()
        {
            true => Ok((
                value,
                self.access("vector.extract", &[source], value.type_ref())?,
            )),
            false => Ok((value, source)),
        };
        sources.iter().map(scalar).collect()
    }

    /// The element of an operand that is its own.
    pub fn position(&self, access: &Access<'f>) -> Result<Vec<Value<'f>>> {
        let index = |variable| match variable {
            Variable::Index(index) => Ok(self.indices[index]),
            _ => Err(unsuited("a subscript has an unknown that is no loop")),
        };
        let subscripts = access.subscripts.iter();
        subscripts
            .map(|subscript| self.builder.quantity(subscript, index))
            .collect()
    }
}
