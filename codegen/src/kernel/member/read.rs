//! Reads a generic as a nest of loops, if it has a vector form.

use super::{Buffer, Member};
use crate::kernel::cost::{Body, LoopId, Nest, NestOperand, Role, offset};
use crate::kernel::dot::{Dot, is_on_words};
use crate::kernel::effects::Effects;
use opsmith_builder::model::ScalarOp::{IPowI, MulF, MulI, MulSIExtended, MulUIExtended};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Container, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::layouts::metadata;
use opsmith_transforms::stock::ops::is_outside;
use opsmith_transforms::stock::slices::{Amount, SLICE_LISTS, amounts};
use opsmith_transforms::stock::structured::{Generic, innermost_loop, instructions, is_arithmetic};
use opsmith_transforms::stock::symbols::{Symbols, product};

/// The element of a value, if it can fill the lanes of a vector.
pub fn lane_element(value: Value) -> Option<Element> {
    let of = value.type_ref().to_type()?;
    (of.container != Container::Tensor && !of.element.is_complex()).then_some(of.element)
}

fn is_scalar(value: Value) -> bool {
    lane_element(value).is_some() && !value.type_ref().is_memref()
}

pub fn has_vector_form(op: Op) -> bool {
    let is_known = match op.name() {
        "scf.if" | "scf.yield" | "linalg.yield" | "cf.assert" | "memref.load" => true,
        "memref.dim" => op.operands()[1].as_integer().is_some(),
        _ => is_arithmetic(op) && op.scalar() != Some(IPowI) || is_on_words(op),
    };
    let memrefs = usize::from(op.name().starts_with("memref."));
    let scalars = op.operands().into_iter().skip(memrefs);
    is_known && scalars.chain(op.results()).all(is_scalar)
}

fn is_addressable(value: &Value) -> bool {
    let of = value.type_ref();
    lane_element(*value).is_some()
        && (!of.is_memref() || of.strides().is_some() && !of.is_annotated())
}

fn summarize(ops: &[Op]) -> Body {
    let is_float = |result: Value| lane_element(result).is_some_and(|of| of.is_float());
    let bytes = |result: Value| lane_element(result).map(|of| of.bytes());
    let multiplies = |op: &Op| {
        matches!(
            op.scalar(),
            Some(MulF | MulI | MulSIExtended | MulUIExtended)
        ) || Dot::stated_by(*op).is_some()
    };
    let counted = ops.iter().filter_map(|op| op.loop_index());
    Body {
        cost: ops.iter().copied().map(instructions).sum(),
        has_floats: ops.iter().flat_map(|op| op.results()).any(is_float),
        widest: ops
            .iter()
            .flat_map(|op| op.results())
            .filter_map(bytes)
            .fold(1, usize::max),
        multiplies: ops.iter().any(multiplies),
        looks_up: ops.iter().any(|op| op.name() == "memref.load"),
        counted: counted.map(LoopId::from).collect(),
    }
}

/// Whether `generic` has a vector form. The points of its parallel loops are then independent.
pub fn has_kernel<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<bool> {
    Ok(Member::read(builder, generic)?.is_some())
}

/// The sizes and the steps that `view` was given, if it is a `memref.reinterpret_cast`.
pub fn stated_layout(view: Value<'_>) -> Option<[Vec<Amount<'_>>; 2]> {
    let cast = view.definition()?;
    (cast.name() == "memref.reinterpret_cast").then(|| {
        let [_, sizes, steps] = amounts(cast, 1, SLICE_LISTS);
        [sizes, steps]
    })
}

impl<'f> Member<'f> {
    /// `None` if the op has no vector form.
    pub fn read(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<Option<Self>> {
        let ops: Vec<_> = generic.body.ops().flat_map(Op::walk).collect();
        let mut captured: Vec<_> = ops.iter().flat_map(|op| op.operands()).collect();
        captured.retain(|&value| is_outside(value, generic.op));
        let is_known = generic.op.operands().iter().all(is_addressable)
            && captured.iter().all(is_addressable)
            && generic.body.arguments().all(is_scalar)
            && ops.iter().copied().all(has_vector_form)
            && !generic.outputs.is_empty();
        let Some(effects) = Effects::of(generic.op).filter(|_| is_known) else {
            return Ok(None);
        };
        let is_memref = |value: &Value| value.type_ref().is_memref();
        let mut member = Self {
            generic: generic.clone(),
            nest: Nest::default(),
            accesses: generic.accesses().cloned().collect(),
            buffers: Vec::new(),
            scalars: Vec::new(),
            looked_up: captured.iter().copied().filter(is_memref).collect(),
            symbols: Symbols::default(),
            ops,
            effects,
        };
        for index in 0..generic.reduces.len() {
            let source = generic
                .extent_sources(index)
                .min_by_key(|(value, axis)| value.shape()[*axis].is_none())
                .filter(|(value, axis)| value.shape()[*axis] != Some(0));
            let Some((value, axis)) = source else {
                return Ok(None);
            };
            // A loop that an output lacks runs in order, whatever kind it is declared to be.
            let reduces = !generic.outputs.iter().all(|output| output.has_loop(index));
            let extent = match stated_layout(value) {
                Some([sizes, _]) if value.shape()[axis].is_none() => sizes[axis].as_size(),
                _ => builder.dimension(value, axis)?,
            };
            let extent = member.symbols.size(extent);
            member.nest.add_loop(extent, reduces);
        }
        member.nest.add_loop(1.into(), false);
        if !member.has_independent_points() {
            return Ok(None);
        }
        for value in generic.op.operands().into_iter().chain(captured) {
            member.capture(builder, value)?;
        }
        for argument in generic.body.arguments() {
            member.add_operand(argument);
        }
        member.nest.body = summarize(&member.ops);
        member.nest.symbols = member.symbols.values.len();
        Ok(Some(member))
    }

    /// Adds the operand whose elements the body takes as `argument`.
    fn add_operand(&mut self, argument: Value<'f>) {
        let operand = self.nest.operands.next_key();
        let (access, is_input) = (
            &self.accesses[operand],
            argument.position() < self.generic.inputs.len(),
        );
        let role = if is_input {
            if argument.is_unused() {
                Role::Ignored
            } else {
                Role::Input
            }
        } else if self.combiner(operand).is_some() {
            Role::CombinedOutput
        } else {
            Role::Output
        };
        let steps = self.buffer(access.value).map(|buffer| &buffer.steps[..]);
        self.nest.operands.push(NestOperand {
            role,
            element: lane_element(access.value).unwrap_or(Element::I8),
            subscripts: access.subscripts.clone(),
            innermost: innermost_loop(access).map(LoopId::from),
            offset: offset(&access.subscripts, steps.unwrap_or_default()),
            start: operand,
        });
    }

    fn capture(&mut self, builder: &Builder<'f>, value: Value<'f>) -> Result<()> {
        if self.scalars.contains(&value) || self.buffer(value).is_some() {
            return Ok(());
        }
        if value.type_ref().is_memref() {
            return self.add_buffer(builder, value);
        }
        self.scalars.push(value);
        Ok(())
    }

    fn add_buffer(&mut self, builder: &Builder<'f>, memref: Value<'f>) -> Result<()> {
        let (of, rank) = (memref.type_ref(), memref.shape().len());
        let access = self.accesses.iter().find(|access| access.value == memref);
        let mut sizes = Vec::new();
        for axis in 0..rank {
            // One symbol for equal sizes lets strides be compared.
            let index = access.and_then(|access| LoopId::of(&access.subscripts[axis]));
            sizes.push(match index {
                Some(index) => self.nest.extent(index),
                None => self.symbols.size(builder.dimension(memref, axis)?),
            });
        }
        let (mut steps, mut first) = (Vec::new(), None);
        if let Some(strides) = of.strides().filter(|_| !of.is_row_major()) {
            let metadata = metadata(builder, memref)?;
            first = Some(metadata[1]);
            let stated = stated_layout(memref);
            for (axis, step) in strides.steps.into_iter().enumerate() {
                steps.push(match (step, &stated) {
                    (Some(step), _) => i128::from(step).into(),
                    (None, Some([_, steps])) => self.step(steps[axis].value(builder)?, rank),
                    (None, None) => self.symbols.signed(metadata[2 + rank + axis]),
                });
            }
        } else {
            steps.extend((1..=rank).map(|inner| product(sizes[inner..].to_vec())));
        }
        self.buffers.push(Buffer {
            memref,
            element: of.element().unwrap_or(Element::I8),
            first,
            sizes,
            steps,
        });
        Ok(())
    }

    /// `value` as a product, through at most `depth` ops. Loops merge only if a step shows their extents.
    fn step(&mut self, value: Value<'f>, depth: usize) -> Quantity {
        let position = self.symbols.values.iter().position(|&known| known == value);
        let is_extent = |size: &Quantity| self.nest.loops.iter().any(|it| it.extent == *size);
        if let Some(extent) = position.map(Quantity::size).filter(is_extent) {
            return extent;
        }
        match value.definition() {
            Some(op) if depth > 0 && op.scalar() == Some(MulI) => {
                let factors = op.operands().into_iter();
                product(factors.map(|factor| self.step(factor, depth - 1)))
            }
            _ => self.symbols.signed(value),
        }
    }

    /// Whether each point of the parallel loops has elements of its own, which nothing else reads.
    fn has_independent_points(&self) -> bool {
        let nest = &self.nest;
        self.generic.outputs.iter().all(|output| {
            let mut same = self
                .accesses
                .iter()
                .filter(|each| each.value == output.value);
            let is_stored = self.reads_whole(output);
            let is_apart =
                |index: LoopId| nest.loops[index].reduces != output.has_loop(index.into());
            output.is_projection()
                && (is_stored || nest.active().all(is_apart))
                && !self.looked_up.contains(&output.value)
                && (same.clone().count() == 1 || is_stored && same.all(|other| other == output))
        })
    }
}
