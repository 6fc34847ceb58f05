//! Any structured linalg op as plain parts, and `linalg.generic` built from such parts.

use crate::ir::{Attribute, Block, Builder, Mapping, Op, Value};
use crate::{Error, Result};
use opsmith_model::plan::generic_attributes;
use opsmith_model::quantity::{Quantity, Variable};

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
        Self {
            value: self.value,
            subscripts: self
                .subscripts
                .iter()
                .map(|subscript| subscript.at(indices))
                .collect(),
        }
    }
}

impl<'f> Generic<'f> {
    /// The parts of `op`, if it is a structured op that verifies.
    pub fn read(op: Op<'f>) -> Option<Self> {
        let (maps, reduces, inputs) = op.structure()?;
        let access = |(value, map): (Value<'f>, Attribute)| {
            Some(Access {
                value,
                subscripts: map.as_affine_map()?.results,
            })
        };
        let mut accesses = op
            .operands()
            .into_iter()
            .zip(maps)
            .map(access)
            .collect::<Option<Vec<_>>>()?;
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
    #[doc(hidden)]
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
        let written = || {
            self.outputs
                .get(output)
                .into_iter()
                .flat_map(|output| &output.subscripts)
                .zip(subscripts)
        };
        let at = |index| {
            written()
                .find(|(written, _)| written.as_index() == Some(index))
                .map(|(_, at)| at.clone())
                .unwrap_or_default()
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
            match op.loop_index() {
                Some(index) => {
                    _ = mapping.insert(
                        op.result()?,
                        builder.quantity(&Quantity::index(index).at(indices), |variable| {
                            builder.loop_index(variable)
                        })?,
                    )
                }
                None => _ = builder.copy(op, &mut mapping)?,
            }
        }
        Ok(self
            .yields()
            .iter()
            .map(|value| *mapping.get(value).unwrap_or(value))
            .collect())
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
        let texts = generic_attributes(
            reduces.iter().copied(),
            accesses.clone().map(|access| &access.subscripts[..]),
            inputs.len(),
        );
        let operands: Vec<_> = accesses.map(|access| access.value).collect();
        let results: Vec<_> = outputs
            .iter()
            .map(|output| output.value.type_ref())
            .filter(|of| of.is_tensor())
            .collect();
        let mut op = builder
            .op("linalg.generic")
            .operands(&operands)
            .results(&results)
            .regions(1);
        for (name, text) in ["indexing_maps", "iterator_types", "operandSegmentSizes"]
            .into_iter()
            .zip(&texts)
        {
            op = op.attribute(name, builder.parse_attribute(text)?);
        }
        let op = op.build()?;
        let elements: Vec<_> = operands
            .iter()
            .map(|operand| operand.type_ref().element_type())
            .collect();
        let block = builder.add_block(op, 0, &elements)?;
        let inside = builder.at_end(block);
        inside
            .op("linalg.yield")
            .operands(&body(&inside, &block.arguments().collect::<Vec<_>>())?)
            .build()?;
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
        (self.name() == "linalg.index")
            .then(|| self.attribute("dim")?.as_integer())?
            .map(|index| index as usize)
    }
}

impl<'f> Builder<'f> {
    /// `linalg.index`, for an unknown of a subscript.
    ///
    /// # Errors
    ///
    /// If the unknown is not a loop.
    #[doc(hidden)]
    pub fn loop_index(&self, variable: Variable) -> Result<Value<'f>> {
        let Variable::Index(index) = variable else {
            return Err(Error::ir(
                "a loop can stand only for an expression of other loops",
            ));
        };
        self.op("linalg.index")
            .attribute("dim", self.parse_attribute(&index.to_string())?)
            .value(self.index_type())
    }
}
