//! Any structured linalg op as plain parts, and `linalg.generic` built from such parts.

use crate::ir::{AffineMap, Attribute, Block, Builder, Mapping, Op, Value};
use crate::{Error, Result};
use opsmith_model::quantity::{Quantity, Variable};
use opsmith_model::{Constant, Element};

/// The attributes that give a `linalg.generic` its structure.
pub(crate) const STRUCTURE: [&str; 3] = ["indexing_maps", "iterator_types", "operandSegmentSizes"];

/// An operand and its indexing map.
#[derive(Clone, Debug, PartialEq)]
pub struct Access<'f> {
    /// The operand.
    pub value: Value<'f>,
    /// The subscript of each dimension, in terms of the loops.
    pub subscripts: Vec<Quantity>,
}

/// The parts of a structured op, named or generic.
#[derive(Clone, Debug)]
pub struct Generic<'f> {
    /// The op.
    pub op: Op<'f>,
    /// For each loop, whether it is a reduction.
    pub reduces: Vec<bool>,
    /// Its `ins`.
    pub inputs: Vec<Access<'f>>,
    /// Its `outs`.
    pub outputs: Vec<Access<'f>>,
    /// Its region, with an argument for each input and output.
    pub body: Block<'f>,
}

impl<'f> Access<'f> {
    /// The access to each element of `value` in order.
    pub fn whole(value: Value<'f>) -> Self {
        Self {
            value,
            subscripts: (0..value.shape().len()).map(Quantity::index).collect(),
        }
    }

    /// Whether each dimension is indexed by a loop of its own, or has one element.
    pub fn is_projection(&self) -> bool {
        let mut seen = std::collections::BTreeSet::new();
        self.subscripts
            .iter()
            .zip(self.value.shape())
            .all(|(subscript, size)| match subscript.as_index() {
                Some(index) => seen.insert(index),
                None => size == Some(1) && subscript.as_constant() == Some(0),
            })
    }

    /// Whether the loop `index` alone indexes some dimension.
    pub fn has_loop(&self, index: usize) -> bool {
        self.subscripts
            .iter()
            .any(|subscript| subscript.as_index() == Some(index))
    }

    /// The same access, where the loops are `indices` of some other op.
    pub fn at(&self, indices: &[Quantity]) -> Self {
        let subscripts = self.subscripts.iter().map(|each| each.at(indices));
        Self {
            value: self.value,
            subscripts: subscripts.collect(),
        }
    }
}

impl<'f> Generic<'f> {
    /// The parts of `op`, if it is a structured op that verifies.
    pub fn read(op: Op<'f>) -> Option<Self> {
        let (maps, reduces, inputs) = op.structure()?;
        let access = |(value, map): (Value<'f>, Attribute)| {
            let subscripts = map.as_affine_map()?.results;
            Some(Access { value, subscripts })
        };
        let accesses = op.operands().into_iter().zip(maps).map(access);
        let mut accesses = accesses.collect::<Option<Vec<_>>>()?;
        let outputs = accesses.split_off(inputs);
        Some(Self {
            op,
            reduces,
            inputs: accesses,
            outputs,
            body: op.body(0)?,
        })
    }

    /// Its inputs, then its outputs.
    pub fn accesses(&self) -> impl Iterator<Item = &Access<'f>> + Clone {
        self.inputs.iter().chain(&self.outputs)
    }

    /// Each operand and dimension that the loop `index` runs over whole.
    pub fn extent_sources(&self, index: usize) -> impl Iterator<Item = (Value<'f>, usize)> {
        self.accesses().flat_map(move |access| {
            (0..access.subscripts.len())
                .filter(move |&axis| access.subscripts[axis].as_index() == Some(index))
                .map(|axis| (access.value, axis))
        })
    }

    /// How many times the loop `index` runs, if that is static.
    pub fn static_extent(&self, index: usize) -> Option<usize> {
        self.extent_sources(index)
            .find_map(|(value, axis)| *value.shape().get(axis)?)
    }

    /// The block arguments of the outputs.
    pub fn accumulators(&self) -> Vec<Value<'f>> {
        self.body.arguments().skip(self.inputs.len()).collect()
    }

    /// The next element of each output.
    pub fn yields(&self) -> Vec<Value<'f>> {
        self.body
            .last()
            .map(|op| op.operands().to_vec())
            .unwrap_or_default()
    }

    /// The ops of the body, without its terminator.
    pub fn scalar_ops(&self) -> impl Iterator<Item = Op<'f>> + use<'f> {
        self.body.ops().filter(|op| !op.is_terminator())
    }

    /// Whether it writes every element of an output, whatever the sizes are.
    pub fn covers(&self, output: usize) -> bool {
        let is_covered = |output: &Access| {
            (0..self.reduces.len())
                .all(|index| output.has_loop(index) || self.static_extent(index) > Some(0))
        };
        self.outputs
            .get(output)
            .is_some_and(|output| output.is_projection() && is_covered(output))
    }

    /// The loops at which `output` writes the element `subscripts`. Those that it lacks are zero.
    pub fn loops_at(&self, output: usize, subscripts: &[Quantity]) -> Vec<Quantity> {
        let written = self
            .outputs
            .get(output)
            .map_or(&[][..], |it| &it.subscripts);
        let at = |index| {
            let mut pairs = written.iter().zip(subscripts);
            let found = pairs.find(|(written, _)| written.as_index() == Some(index));
            found.map(|(_, at)| at.clone()).unwrap_or_default()
        };
        (0..self.reduces.len()).map(at).collect()
    }

    /// Copies the body to `builder`, and returns what it yields. `arguments` stand for the first
    /// block arguments, and `indices` for the first loops.
    ///
    /// # Errors
    ///
    /// If a handle is stale. In a rule, a body with effects is not copied, and the rule declines.
    pub fn inline_body(
        &self,
        builder: &Builder<'f>,
        indices: &[Quantity],
        arguments: impl IntoIterator<Item = Value<'f>>,
    ) -> Result<Vec<Value<'f>>> {
        let mut mapping: Mapping = self.body.arguments().zip(arguments).collect();
        for op in self.scalar_ops() {
            if let Some(index) = op.loop_index() {
                let place = Quantity::index(index).at(indices);
                let value = builder.quantity(&place, |variable| builder.loop_index(variable))?;
                mapping.insert(op.result()?, value);
            } else {
                builder.copy(op, &mut mapping)?;
            }
        }
        let copy = |value: &Value<'f>| *mapping.get(value).unwrap_or(value);
        Ok(self.yields().iter().map(copy).collect())
    }

    /// Builds a `linalg.generic`. `body` takes the block arguments and returns what to yield.
    ///
    /// # Errors
    ///
    /// If a subscript is not affine in the loops, or `body` fails.
    pub fn build(
        builder: &Builder<'f>,
        reduces: &[bool],
        inputs: &[Access<'f>],
        outputs: &[Access<'f>],
        body: impl FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<Vec<Value<'f>>>,
    ) -> Result<Self> {
        let accesses = inputs.iter().chain(outputs);
        let maps = accesses.clone().map(|access| &access.subscripts[..]);
        let structure = builder.structure(reduces, maps, inputs.len())?;
        let operands: Vec<_> = accesses.map(|access| access.value).collect();
        let types = outputs.iter().map(|output| output.value.type_ref());
        let results: Vec<_> = types.filter(|of| of.is_tensor()).collect();
        let mut op = builder.op("linalg.generic");
        for (name, value) in STRUCTURE.into_iter().zip(structure) {
            op = op.attribute(name, value);
        }
        let op = op
            .operands(&operands)
            .results(&results)
            .regions(1)
            .build()?;
        let elements: Vec<_> = operands
            .iter()
            .map(|operand| operand.type_ref().element_type())
            .collect();
        let block = builder.add_block(op, 0, &elements)?;
        let inside = builder.at_end(block);
        let yields = body(&inside, &Vec::from_iter(block.arguments()))?;
        inside.op("linalg.yield").operands(&yields).build()?;
        Ok(Self {
            op,
            reduces: reduces.to_vec(),
            inputs: inputs.to_vec(),
            outputs: outputs.to_vec(),
            body: block,
        })
    }
}

impl Op<'_> {
    /// The loop that it gives the index of, if it is a `linalg.index`.
    pub fn loop_index(self) -> Option<usize> {
        if self.name() != "linalg.index" {
            return None;
        }
        Some(self.attribute("dim")?.as_integer()? as usize)
    }
}

impl<'f> Builder<'f> {
    /// The `affine_map` that gives `subscripts` in terms of so many `loops`.
    ///
    /// # Errors
    ///
    /// If a subscript is not affine in those loops.
    pub fn indexing_map(&self, loops: usize, subscripts: &[Quantity]) -> Result<Attribute<'f>> {
        self.affine_map_attribute(&AffineMap {
            dimensions: loops,
            results: subscripts.to_vec(),
        })
    }

    /// The value of each of [`STRUCTURE`]. The first `inputs` of the `maps` are those of inputs.
    pub(crate) fn structure<'a>(
        &self,
        reduces: &[bool],
        maps: impl Iterator<Item = &'a [Quantity]>,
        inputs: usize,
    ) -> Result<[Attribute<'f>; 3]> {
        let maps = maps.map(|subscripts| self.indexing_map(reduces.len(), subscripts));
        let maps = maps.collect::<Result<Vec<_>>>()?;
        let parallel = self.parse_attribute("#linalg.iterator_type<parallel>")?;
        let reduction = self.parse_attribute("#linalg.iterator_type<reduction>")?;
        let kind = |&reduces: &bool| if reduces { reduction } else { parallel };
        Ok([
            self.list_attribute(&maps),
            self.list_attribute(&Vec::from_iter(reduces.iter().map(kind))),
            self.i32_array_attribute(&[inputs as i32, (maps.len() - inputs) as i32]),
        ])
    }

    /// `linalg.index`, for an unknown of a subscript.
    ///
    /// # Errors
    ///
    /// If the unknown is not a loop.
    pub fn loop_index(&self, variable: Variable) -> Result<Value<'f>> {
        let Variable::Index(index) = variable else {
            return Err(Error::ir(
                "a loop can stand only for an expression of other loops",
            ));
        };
        let index = Constant::Integer(index as i128);
        let index = self.number_attribute(index, self.element_type(Element::I64))?;
        self.op("linalg.index")
            .attribute("dim", index)
            .value(self.index_type())
    }
}
