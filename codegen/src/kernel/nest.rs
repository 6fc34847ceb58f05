//! A generic as a nest of loops over flat memory: each operand is a pointer and an offset.

use crate::lower::frame::RawMemory;
use crate::lower::views::metadata;
use crate::structured::{Generic, is_arithmetic};
use crate::symbols::{Symbols, product};
use opsmith_builder::ir::Block;
use opsmith_builder::model::plan::Loop;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::model::{Container, Element, Function};
use opsmith_builder::{Builder, Op, Result, Value};
use std::fmt::Write;

pub struct Nest<'f> {
    pub generic: Generic<'f>,
    /// A loop that was merged into another stays in the list, with an extent of one.
    pub loops: Vec<Loop>,
    /// For each operand, where its element is in its buffer. That of a scalar is zero.
    pub offsets: Vec<Quantity>,
    pub buffers: Vec<Buffer<'f>>,
    /// The scalars that come from outside the body.
    pub scalars: Vec<Value<'f>>,
    pub symbols: Symbols<'f>,
    /// Every op of the body.
    pub ops: Vec<Op<'f>>,
}

pub struct Buffer<'f> {
    pub memref: Value<'f>,
    pub pointer: Value<'f>,
    pub sizes: Vec<Quantity>,
    pub steps: Vec<Quantity>,
}

/// The element of a value, if it can fill the lanes of a vector.
pub fn lane_element(value: Value) -> Option<Element> {
    value
        .type_ref()
        .to_type()
        .filter(|of| of.container != Container::Tensor && !of.element.is_complex())
        .map(|of| of.element)
}

fn has_vector_form<'f>(op: Op<'f>, body: Block<'f>) -> bool {
    let is_known = match op.name() {
        "math.ipowi" => false,
        "scf.if" | "scf.yield" | "linalg.yield" | "cf.assert" | "memref.load" => true,
        "memref.dim" => op.operands()[1].as_integer().is_some(),
        _ => is_arithmetic(op),
    };
    let is_scalar = |value: Value| lane_element(value).is_some() && !value.type_ref().is_memref();
    let scalars = op
        .operands()
        .into_iter()
        .skip(usize::from(op.name().starts_with("memref.")));
    is_known
        && scalars
            .chain(op.results())
            .chain(body.arguments())
            .all(is_scalar)
}

impl<'f> Nest<'f> {
    /// `None` if the op has no vector form.
    pub fn new(builder: &Builder<'f>, generic: Generic<'f>) -> Result<Option<Self>> {
        let ops: Vec<_> = generic.body.ops().flat_map(Op::walk).collect();
        let is_outside = |value: &Value<'f>| {
            value
                .block()
                .and_then(Block::parent)
                .is_none_or(|op| op.ancestors().all(|op| op != generic.op))
        };
        let read_inside: Vec<_> = ops
            .iter()
            .flat_map(|op| op.operands())
            .filter(is_outside)
            .collect();
        let mut captured = Vec::new();
        for value in generic.op.operands().iter().chain(&read_inside) {
            captured.extend((!captured.contains(value)).then_some(*value));
        }
        let is_plain = |value: &Value| {
            lane_element(*value).is_some()
                && (!value.type_ref().is_memref()
                    || value.type_ref().strides().is_some() && !value.type_ref().is_annotated())
        };
        if !captured.iter().all(is_plain)
            || !ops.iter().all(|&op| has_vector_form(op, generic.body))
        {
            return Ok(None);
        }
        let (memrefs, scalars) = captured
            .into_iter()
            .partition::<Vec<_>, _>(|value| value.type_ref().is_memref());
        let mut nest = Self {
            generic,
            loops: Vec::new(),
            offsets: Vec::new(),
            buffers: Vec::new(),
            scalars,
            symbols: Symbols::default(),
            ops,
        };
        for index in 0..nest.generic.reduces.len() {
            let Some((value, axis)) = nest
                .generic
                .extent_sources(index)
                .min_by_key(|(value, axis)| value.shape()[*axis].is_none())
            else {
                return Ok(None);
            };
            // A loop that the outputs lack runs in order, whatever kind it is declared to be.
            let reduces = !nest
                .generic
                .outputs
                .iter()
                .any(|output| output.has_loop(index));
            nest.loops.push(Loop {
                extent: nest.symbols.size(builder.dimension(value, axis)?),
                reduces,
            });
        }
        memrefs
            .into_iter()
            .try_for_each(|memref| nest.add_buffer(builder, memref))?;
        let offset = |access: &crate::structured::Access<'f>| {
            let steps = nest
                .buffer(access.value)
                .into_iter()
                .flat_map(|buffer| &buffer.steps);
            access
                .subscripts
                .iter()
                .zip(steps)
                .fold(Quantity::default(), |sum, (subscript, step)| {
                    sum + subscript.clone() * step.clone()
                })
        };
        nest.offsets = nest.generic.accesses().map(offset).collect();
        if !nest.has_independent_points(&read_inside) {
            return Ok(None);
        }
        nest.merge_loops();
        Ok(Some(nest))
    }

    fn add_buffer(&mut self, builder: &Builder<'f>, memref: Value<'f>) -> Result<()> {
        let (of, word) = (memref.type_ref(), builder.element_type(Element::Index));
        let access = self
            .generic
            .accesses()
            .find(|access| access.value == memref);
        let mut sizes = Vec::new();
        for axis in 0..of.shape().len() {
            // One symbol for equal sizes lets strides be compared.
            sizes.push(
                match access.and_then(|access| access.subscripts[axis].as_index()) {
                    Some(index) => self.loops[index].extent.clone(),
                    None => self.symbols.size(builder.dimension(memref, axis)?),
                },
            );
        }
        let mut pointer = builder.pointer_to(
            builder
                .op("memref.extract_aligned_pointer_as_index")
                .operands(&[memref])
                .value(word)?,
        )?;
        let mut steps: Vec<_> = (1..=sizes.len())
            .map(|inner| product(sizes[inner..].to_vec()))
            .collect();
        if let Some(strides) = of.strides().filter(|_| !of.is_row_major()) {
            let metadata = metadata(builder, memref)?;
            pointer = builder.offset(pointer, of.element().unwrap_or(Element::I8), metadata[1])?;
            let step = |(step, &value): (Option<i64>, _)| {
                step.map_or_else(
                    || self.symbols.signed(value),
                    |step| i128::from(step).into(),
                )
            };
            steps = strides
                .steps
                .into_iter()
                .zip(&metadata[2 + sizes.len()..])
                .map(step)
                .collect();
        }
        self.buffers.push(Buffer {
            memref,
            pointer,
            sizes,
            steps,
        });
        Ok(())
    }

    pub fn buffer(&self, memref: Value<'f>) -> Option<&Buffer<'f>> {
        self.buffers.iter().find(|buffer| buffer.memref == memref)
    }

    /// Whether each point of the parallel loops has elements of its own, which nothing else reads.
    fn has_independent_points(&self, read_inside: &[Value<'f>]) -> bool {
        let reduces = self.active().any(|index| self.loops[index].reduces);
        self.generic.outputs.iter().all(|output| {
            let same = self
                .generic
                .accesses()
                .filter(|other| other.value == output.value);
            output.is_projection()
                && self
                    .active()
                    .all(|index| self.loops[index].reduces || output.has_loop(index))
                && !read_inside.contains(&output.value)
                && (same.clone().count() == 1
                    || !reduces && same.into_iter().all(|other| other == output))
        })
    }

    /// The loops that run other than once.
    pub fn active(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.loops.len()).filter(|&index| self.loops[index].extent.as_constant() != Some(1))
    }

    /// How far an operand moves with a loop, if it moves evenly.
    pub fn step(&self, operand: usize, index: usize) -> Option<Quantity> {
        self.offsets[operand]
            .split(Variable::Index(index))
            .map(|(step, _)| step)
    }

    pub fn depends(&self, operand: usize, index: usize) -> bool {
        self.offsets[operand].indices().contains(&index)
    }

    fn pin(&mut self, index: usize) {
        self.loops[index].extent = 1.into();
        for offset in &mut self.offsets {
            *offset = offset.substitute(|variable| {
                (variable == Variable::Index(index)).then(Quantity::default)
            });
        }
    }

    /// Joins two loops where every operand runs from one straight into the other.
    fn merge_loops(&mut self) {
        let active: Vec<_> = self.active().collect();
        (0..self.loops.len())
            .filter(|index| !active.contains(index))
            .for_each(|index| self.pin(index));
        let counted: Vec<_> = self.ops.iter().filter_map(|&op| op.loop_index()).collect();
        for pair in active
            .windows(2)
            .filter(|pair| !pair.iter().any(|index| counted.contains(index)))
        {
            let (outer, inner) = (self.loops[pair[0]].clone(), &self.loops[pair[1]]);
            let continues = |operand| {
                self.step(operand, pair[0])
                    .zip(self.step(operand, pair[1]))
                    .is_some_and(|(long, short)| long == short * inner.extent.clone())
            };
            // Sizes that only shapes lend are not bounded by memory, so their product could wrap.
            let is_bounded = (0..self.offsets.len()).any(|operand| self.depends(operand, pair[0]));
            if outer.reduces == inner.reduces
                && is_bounded
                && (0..self.offsets.len()).all(continues)
            {
                self.loops[pair[1]].extent = outer.extent * inner.extent.clone();
                self.pin(pair[0]);
            }
        }
    }

    /// The operands whose elements are read or written.
    pub fn used_operands(&self) -> Vec<(usize, Element)> {
        let arguments = self.generic.body.arguments().enumerate();
        let used = arguments.filter(|(operand, argument)| {
            *operand >= self.generic.inputs.len() || !argument.is_unused()
        });
        used.filter_map(|(operand, argument)| Some((operand, lane_element(argument)?)))
            .collect()
    }

    /// The op that folds each value into an output, if the order of folding is free.
    pub fn combiner(&self, output: usize) -> Option<(Op<'f>, Function)> {
        let (accumulator, next) = (
            self.generic.accumulators()[output],
            self.generic.yields()[output],
        );
        let (op, element) = (next.definition()?, lane_element(next)?);
        let function = Function::from_op(op.name(), element)
            .filter(|function| function.identity(element).is_some())?;
        (accumulator.has_one_use() && next.has_one_use() && op.operands().contains(&accumulator))
            .then_some((op, function))
    }

    /// Roughly the instructions of one point.
    pub fn cost(&self) -> usize {
        let cost = |op: &Op| match op.name() {
            "math.absf" | "math.fma" => 1,
            name if name.starts_with("math.") || name.contains("div") || name.contains("rem") => 12,
            _ => 1,
        };
        self.ops.iter().map(cost).sum()
    }

    /// Equal for two nests that one kernel serves.
    pub fn key(&self) -> String {
        let mut values: Vec<_> = self
            .buffers
            .iter()
            .map(|buffer| buffer.memref)
            .chain(self.scalars.iter().copied())
            .collect();
        let layouts: Vec<_> = self
            .buffers
            .iter()
            .map(|buffer| (&buffer.sizes, &buffer.steps))
            .collect();
        let captured: Vec<_> = values
            .iter()
            .map(|value| (lane_element(*value), value.as_constant()))
            .collect();
        let mut key = format!(
            "{:?}{:?}{layouts:?}{captured:?}{}{}",
            self.loops,
            self.offsets,
            self.generic.inputs.len(),
            self.symbols.values.len()
        );
        values.extend(
            self.generic
                .body
                .arguments()
                .chain(self.ops.iter().flat_map(|op| op.results())),
        );
        let numbers: rustc_hash::FxHashMap<_, _> = values.into_iter().zip(0..).collect();
        let operands = |op: Op<'f>| {
            op.operands()
                .iter()
                .map(|operand| numbers[operand])
                .collect::<Vec<usize>>()
        };
        for &op in &self.ops {
            let (types, place): (Vec<_>, _) = (
                op.results().map(Value::type_ref).collect(),
                (op.name() == "cf.assert").then(|| op.location()),
            );
            write!(
                key,
                "|{}{:?}{:?}{types:?}{place:?}{}",
                op.name(),
                operands(op),
                op.attributes(),
                op.blocks().count()
            )
            .ok();
        }
        key + &format!("{:?}", operands(self.generic.op))
    }
}
