//! A `linalg.generic`, read into plain parts and built back from them.

use opsmith_builder::ir::{Block, Mapping};
use opsmith_builder::model::plan::generic_attributes;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Builder, Op, Result, Value};

/// An operand and its indexing map.
#[derive(Clone, Debug, PartialEq)]
pub struct Access<'f> {
    pub value: Value<'f>,
    pub subscripts: Vec<Quantity>,
}

/// The parts of a `linalg.generic` that has been verified.
#[derive(Clone)]
pub struct Generic<'f> {
    pub op: Op<'f>,
    /// For each loop, whether it is a reduction.
    pub reduces: Vec<bool>,
    pub inputs: Vec<Access<'f>>,
    pub outputs: Vec<Access<'f>>,
    pub body: Block<'f>,
}

impl<'f> Access<'f> {
    /// The access to each element of `value` in order.
    pub fn whole(value: Value<'f>) -> Self {
        Self {
            value,
            subscripts: (0..value.type_ref().shape().len())
                .map(Quantity::index)
                .collect(),
        }
    }

    /// Whether each dimension is indexed by a loop of its own, or has one element.
    pub fn is_projection(&self) -> bool {
        let mut seen = std::collections::BTreeSet::new();
        self.subscripts
            .iter()
            .zip(self.value.type_ref().shape())
            .all(|(subscript, size)| match subscript.as_index() {
                Some(index) => seen.insert(index),
                None => size == Some(1) && subscript.as_constant() == Some(0),
            })
    }

    pub fn has_loop(&self, index: usize) -> bool {
        self.subscripts
            .iter()
            .any(|subscript| subscript.as_index() == Some(index))
    }
}

impl<'f> Generic<'f> {
    pub fn read(builder: &Builder<'f>, op: Op<'f>) -> Option<Self> {
        if op.name() != "linalg.generic" {
            return None;
        }
        let reduction = builder
            .parse_attribute("#linalg.iterator_type<reduction>")
            .ok()?;
        let reduces = op
            .attribute("iterator_types")?
            .as_list()?
            .into_iter()
            .map(|kind| kind == reduction)
            .collect();
        let maps = op.attribute("indexing_maps")?.as_list()?;
        let access = |(value, map): (Value<'f>, opsmith_builder::ir::Attribute)| {
            Some(Access {
                value,
                subscripts: map.as_affine_map()?.results,
            })
        };
        let mut inputs = op
            .operands()
            .into_iter()
            .zip(maps)
            .map(access)
            .collect::<Option<Vec<_>>>()?;
        let outputs = inputs.split_off(
            *op.attribute("operandSegmentSizes")?
                .as_integers()?
                .first()? as usize,
        );
        Some(Self {
            op,
            reduces,
            inputs,
            outputs,
            body: op.body(0)?,
        })
    }

    pub fn accesses(&self) -> impl Iterator<Item = &Access<'f>> + Clone {
        self.inputs.iter().chain(&self.outputs)
    }

    /// The operand and dimension that give a loop its extent. A static one is preferred.
    pub fn extent_source(&self, index: usize) -> Option<(Value<'f>, usize)> {
        let axes = |access: &Access<'f>| {
            let is_plain = |&axis: &usize| access.subscripts[axis].as_index() == Some(index);
            (0..access.subscripts.len())
                .filter(is_plain)
                .map(|axis| (access.value, axis))
                .collect::<Vec<_>>()
        };
        self.accesses()
            .flat_map(axes)
            .min_by_key(|(value, axis)| value.type_ref().shape()[*axis].is_none())
    }

    pub fn static_extent(&self, index: usize) -> Option<usize> {
        self.extent_source(index)
            .and_then(|(value, axis)| value.type_ref().shape()[axis])
    }

    /// The block arguments of the outputs.
    pub fn accumulators(&self) -> Vec<Value<'f>> {
        self.body.arguments().skip(self.inputs.len()).collect()
    }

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
        let output = &self.outputs[output];
        output.is_projection()
            && (0..self.reduces.len())
                .all(|index| output.has_loop(index) || self.static_extent(index) > Some(0))
    }

    /// Copies the body to `builder`, with `indices` for the loops, and returns what it yields.
    /// `mapping` must have the block arguments that are used.
    pub fn inline_body(
        &self,
        builder: &Builder<'f>,
        indices: &[Quantity],
        mapping: &mut Mapping<'f>,
    ) -> Result<Vec<Value<'f>>> {
        for op in self.scalar_ops() {
            match loop_of(op) {
                Some(index) => drop(mapping.insert(
                    op.result()?,
                    builder.quantity(&indices[index], |variable| loop_index(builder, variable))?,
                )),
                None => drop(builder.copy(op, mapping)?),
            }
        }
        Ok(self
            .yields()
            .iter()
            .map(|value| *mapping.get(value).unwrap_or(value))
            .collect())
    }
}

/// The loop that `op` gives the index of, if it is a `linalg.index`.
pub fn loop_of(op: Op) -> Option<usize> {
    (op.name() == "linalg.index")
        .then(|| op.attribute("dim")?.as_integer())
        .flatten()
        .map(|index| index as usize)
}

/// The `linalg.index` of a loop.
pub fn loop_index<'f>(builder: &Builder<'f>, variable: Variable) -> Result<Value<'f>> {
    let position = builder.parse_attribute(
        &Quantity::from(variable)
            .as_index()
            .unwrap_or_default()
            .to_string(),
    )?;
    builder
        .op("linalg.index")
        .attribute("dim", position)
        .value(builder.parse_type("index")?)
}

/// Builds a `linalg.generic`. `body` takes the block arguments and returns what to yield.
pub fn build<'f>(
    builder: &Builder<'f>,
    reduces: &[bool],
    inputs: &[Access<'f>],
    outputs: &[Access<'f>],
    body: impl FnOnce(&Builder<'f>, &[Value<'f>]) -> Result<Vec<Value<'f>>>,
) -> Result<Op<'f>> {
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
    Ok(op)
}

/// Builds a generic that copies `source`, a scalar or a shaped value, to each element of `target`.
pub fn assign<'f>(
    builder: &Builder<'f>,
    source: Value<'f>,
    target: Value<'f>,
) -> Result<Value<'f>> {
    let output = Access::whole(target);
    let op = build(
        builder,
        &vec![false; output.subscripts.len()],
        &[Access::whole(source)],
        &[output],
        |_, arguments| Ok(vec![arguments[0]]),
    )?;
    Ok(op.results().next().unwrap_or(target))
}

/// Whether `op` computes a scalar from scalars, with no effect.
pub fn is_arithmetic(op: Op) -> bool {
    matches!(
        op.name().split_once('.'),
        Some(("arith" | "math" | "complex", _) | ("llvm", "freeze") | ("linalg", "index"))
    )
}

/// Every op in the module that `builder` appends to.
pub fn all_ops<'f>(builder: &Builder<'f>) -> Result<Vec<Op<'f>>> {
    Ok(builder.block()?.ops().flat_map(Op::walk).collect())
}
