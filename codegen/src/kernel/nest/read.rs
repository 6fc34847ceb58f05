//! Reads a generic as a nest, if it has a vector form.

use super::{Buffer, Effects, Nest, Operand, offset};
use opsmith_builder::ir::Block;
use opsmith_builder::model::plan::Loop;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Container, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::layouts::metadata;
use opsmith_transforms::stock::ops::is_outside;
use opsmith_transforms::stock::structured::{Access, Generic, is_arithmetic};
use opsmith_transforms::stock::symbols::{Symbols, product};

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

fn is_addressable(value: &Value) -> bool {
    let of = value.type_ref();
    lane_element(*value).is_some()
        && (!of.is_memref() || of.strides().is_some() && !of.is_annotated())
}

impl<'f> Nest<'f> {
    /// `None` if the op has no vector form.
    pub fn new(builder: &Builder<'f>, generic: Generic<'f>) -> Result<Option<Self>> {
        let ops: Vec<_> = generic.body.ops().flat_map(Op::walk).collect();
        let read_inside: Vec<_> = ops
            .iter()
            .flat_map(|op| op.operands())
            .filter(|&value| is_outside(value, generic.op))
            .collect();
        let is_known = generic
            .op
            .operands()
            .iter()
            .chain(&read_inside)
            .all(is_addressable)
            && ops.iter().all(|&op| has_vector_form(op, generic.body))
            && !generic.outputs.is_empty();
        let Some(effects) = Effects::of(generic.op).filter(|_| is_known) else {
            return Ok(None);
        };
        let mut nest = Self {
            loops: Vec::new(),
            shifts: vec![Quantity::default(); generic.reduces.len() + 1],
            operands: Vec::new(),
            starts: (generic.inputs.len()..generic.accesses().count()).collect(),
            buffers: Vec::new(),
            scalars: Vec::new(),
            looked_up: read_inside
                .iter()
                .copied()
                .filter(|value| value.type_ref().is_memref())
                .collect(),
            symbols: Symbols::default(),
            widths: Vec::new(),
            ops,
            effects,
            generic: generic.clone(),
        };
        for index in 0..generic.reduces.len() {
            let source = generic
                .extent_sources(index)
                .min_by_key(|(value, axis)| value.shape()[*axis].is_none());
            let Some((value, axis)) =
                source.filter(|(value, axis)| value.shape()[*axis] != Some(0))
            else {
                return Ok(None);
            };
            // A loop that an output lacks runs in order, whatever kind it is declared to be.
            let reduces = !generic.outputs.iter().all(|output| output.has_loop(index));
            nest.loops.push(Loop {
                extent: nest.symbols.size(builder.dimension(value, axis)?),
                reduces,
            });
        }
        nest.loops.push(Loop {
            extent: 1.into(),
            reduces: false,
        });
        if !nest.has_independent_points() {
            return Ok(None);
        }
        generic
            .accesses()
            .try_for_each(|access| nest.add_operand(builder, access.clone()))?;
        read_inside
            .into_iter()
            .try_for_each(|value| nest.capture(builder, value))?;
        Ok(Some(nest))
    }

    fn add_operand(&mut self, builder: &Builder<'f>, access: Access<'f>) -> Result<()> {
        self.capture(builder, access.value)?;
        let steps = self
            .buffer(access.value)
            .map_or(&[][..], |buffer| &buffer.steps);
        let element = lane_element(access.value).unwrap_or(Element::I8);
        self.operands.push(Operand {
            offset: offset(&access, steps),
            element,
            access,
        });
        Ok(())
    }

    fn capture(&mut self, builder: &Builder<'f>, value: Value<'f>) -> Result<()> {
        if !value.type_ref().is_memref() {
            self.scalars
                .extend((!self.scalars.contains(&value)).then_some(value));
        } else if self.buffer(value).is_none() {
            let buffer = self.new_buffer(builder, value)?;
            self.buffers.push(buffer);
        }
        Ok(())
    }

    fn new_buffer(&mut self, builder: &Builder<'f>, memref: Value<'f>) -> Result<Buffer<'f>> {
        let (of, access) = (
            memref.type_ref(),
            self.generic
                .accesses()
                .find(|access| access.value == memref),
        );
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
        let steps = (1..=sizes.len())
            .map(|inner| product(sizes[inner..].to_vec()))
            .collect();
        let mut buffer = Buffer {
            memref,
            element: of.element().unwrap_or(Element::I8),
            first: None,
            sizes,
            steps,
        };
        if let Some(strides) = of.strides().filter(|_| !of.is_row_major()) {
            let metadata = metadata(builder, memref)?;
            let step = |(step, &value): (Option<i64>, _)| {
                step.map_or_else(
                    || self.symbols.signed(value),
                    |step| i128::from(step).into(),
                )
            };
            buffer.steps = strides
                .steps
                .into_iter()
                .zip(&metadata[2 + buffer.sizes.len()..])
                .map(step)
                .collect();
            buffer.first = Some(metadata[1]);
        }
        Ok(buffer)
    }

    /// Whether each point of the parallel loops has elements of its own, which nothing else reads.
    fn has_independent_points(&self) -> bool {
        self.generic.outputs.iter().all(|output| {
            let mut same = self
                .generic
                .accesses()
                .filter(|other| other.value == output.value);
            let is_stored = self.reads_whole(output);
            output.is_projection()
                && (is_stored
                    || self
                        .active()
                        .all(|index| self.loops[index].reduces != output.has_loop(index)))
                && !self.looked_up.contains(&output.value)
                && (same.clone().count() == 1 || is_stored && same.all(|other| other == output))
        })
    }
}
