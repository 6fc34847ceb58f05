//! Computes one tile with vectors that have a dimension for each loop.
//!
//! MLIR's vectoriser packs narrow elements that memory holds apart, divides in the lanes past the
//! end of a tile, and takes some gathers for contiguous reads. Here, whatever has no safe form on
//! vectors runs lane by lane as the scalar op that it was, and so keeps its meaning and its checks.

mod lanes;
mod reduction;
mod window;

use super::unsuited;
use crate::stock::maps::expand_map;
use crate::stock::structured::{Access, Generic};
use lanes::{Lane, Lanes};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::Element;
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::{Builder, Op, Result, Value};
use reduction::Reduction;
use rustc_hash::FxHashSet;
use window::Window;

/// Refuses a body whose lanes cannot all take one step before any takes the next.
pub fn check(generic: &Generic) -> Result<()> {
    let results = generic.scalar_ops().flat_map(Op::results);
    let mut types = generic.body.arguments().chain(results).map(Value::type_ref);
    if let Some(of) = types.find(|&of| !lanes::is_element(of)) {
        return Err(unsuited(format!("`{of}` cannot be vectorised")));
    }
    let has_effect = |op: &Op| {
        let only_reads = matches!(op.name(), "memref.load" | "cf.assert");
        !(only_reads || op.name().starts_with("scf.") || op.is_effect_free())
    };
    match generic.scalar_ops().flat_map(Op::walk).find(has_effect) {
        Some(op) => Err(unsuited(format!(
            "`{}` has effects, so it cannot be vectorised",
            op.name()
        ))),
        None => Ok(()),
    }
}

/// Replaces `generic`, none of whose loops is empty or longer than its entry in `shape`.
pub fn vectorize<'f>(builder: &Builder<'f>, generic: &Generic<'f>, shape: &[usize]) -> Result<()> {
    // Tiling offsets each `linalg.index` with an `affine.apply`, which takes no vectors.
    for op in Vec::from_iter(generic.scalar_ops()) {
        let map = op.attribute("map").and_then(|map| map.as_affine_map());
        if op.name() == "affine.apply" && map.is_some() {
            expand_map(&builder.at(op), op)?;
        }
    }
    let mut tile = Tile {
        builder: *builder,
        lanes: Lanes::new(builder, generic, shape)?,
        values: Mapping::default(),
    };
    let read = generic.inputs.iter().zip(generic.body.arguments());
    for (input, argument) in read.filter(|(_, argument)| !argument.is_unused()) {
        tile.read(input, argument)?;
    }
    let plan = |output: usize| {
        let window = Window::new(&generic.outputs[output], shape)?;
        Some((window, Reduction::of(generic, output)?))
    };
    let outputs: Option<Vec<_>> = (0..generic.outputs.len()).map(plan).collect();
    let results = match outputs {
        Some(outputs) => tile.write_vectors(generic, &outputs)?,
        None => tile.write_lanes(generic)?,
    };
    builder.replace(generic.op, &results[..generic.op.results().len()])
}

/// Whether `op` means on vectors what it does on scalars, whatever the unused lanes hold.
fn takes_vectors(op: Op) -> bool {
    let right = op.operand(1).and_then(Value::as_integer);
    match op.scalar() {
        Some(op) if op.is_division() => right.is_some_and(|divisor| divisor > 1),
        Some(ShlI | ShrSI | ShrUI) => {
            let width = match op.operands()[1].element() {
                None | Some(Element::Bool) => 0,
                Some(element) => element.bits().into(),
            };
            right.is_some_and(|count| (0..width).contains(&count))
        }
        Some(FPToSI | FPToUI | IPowI | FPowI) | None => false,
        Some(_) => op.is_elementwise(),
    }
}

struct Tile<'f> {
    builder: Builder<'f>,
    lanes: Lanes<'f>,
    /// For each value of the body, its vector, or a scalar if all lanes agree.
    values: Mapping<'f>,
}

impl<'f> Tile<'f> {
    fn get(&self, value: Value<'f>) -> Value<'f> {
        *self.values.get(&value).unwrap_or(&value)
    }

    fn vector(&self, value: Value<'f>) -> Result<Value<'f>> {
        self.lanes.splat(self.get(value))
    }

    fn read(&mut self, access: &Access<'f>, argument: Value<'f>) -> Result<()> {
        let (of, lanes) = (access.value.type_ref(), &self.lanes);
        let value = match Window::new(access, &lanes.shape) {
            _ if !of.is_tensor() && !of.is_memref() => access.value,
            Some(window) => lanes.spread(window.read(&self.builder)?, &window.loops)?,
            None => lanes.collect(&[argument.type_ref()], |lane| {
                let position = lane.position(access)?;
                Ok(vec![lane.builder.load(access.value, &position)?])
            })?[0],
        };
        self.values.insert(argument, value);
        Ok(())
    }

    fn compute(&mut self, op: Op<'f>) -> Result<()> {
        let (builder, lanes) = (&self.builder.located(op.location()), &self.lanes);
        let is_vector = |&used| self.get(used).type_ref().is_vector();
        let varies = op.used_values().iter().any(is_vector);
        let types = Vec::from_iter(op.results().map(Value::type_ref));
        let results = if let Some(index) = op.loop_index() {
            vec![lanes.indices(index)?]
        } else if !varies {
            builder.copy(op, &mut self.values)?;
            return Ok(());
        } else if takes_vectors(op) {
            let mut new = builder.remake(op);
            for operand in op.operands() {
                new = new.operands(&[self.vector(operand)?]);
            }
            for &of in &types {
                new = new.results(&[lanes.vector_type(of)?]);
            }
            new.build()?.results().collect()
        } else {
            let sources = self.sources(op.used_values())?;
            lanes.collect(&types, |lane| {
                let mut scalars = lane.scalars(&sources)?;
                Ok(lane.builder.copy(op, &mut scalars)?.results().collect())
            })?
        };
        self.values.extend(op.results().zip(results));
        Ok(())
    }

    /// What a lane needs to find its part of each of `values`.
    fn sources(
        &self,
        values: impl IntoIterator<Item = Value<'f>>,
    ) -> Result<Vec<(Value<'f>, Value<'f>)>> {
        let mut seen = FxHashSet::default();
        let known = values
            .into_iter()
            .filter(|value| self.values.contains_key(value) && seen.insert(*value));
        known
            .map(|value| Ok((value, self.lanes.flatten(self.get(value))?)))
            .collect()
    }

    fn write_vectors(
        &mut self,
        generic: &Generic<'f>,
        outputs: &[(Window<'f>, Reduction<'f>)],
    ) -> Result<Vec<Value<'f>>> {
        let (accumulators, yields) = (generic.accumulators(), generic.yields());
        let mut combiners = Vec::new();
        for ((output, (_, reduction)), old) in generic.outputs.iter().zip(outputs).zip(accumulators)
        {
            match reduction {
                Reduction::Combined(combiner) => combiners.push(combiner.op),
                Reduction::None if old.is_unused() => {}
                Reduction::None => self.read(output, old)?,
            }
        }
        for op in generic.scalar_ops().filter(|op| !combiners.contains(op)) {
            self.compute(op)?;
        }
        let write = |((window, reduction), next): (&(Window<'f>, Reduction<'f>), Value<'f>)| {
            let vector = match reduction {
                Reduction::None => self.vector(next)?,
                Reduction::Combined(combiner) => {
                    let (old, terms) = (window.read(&self.builder)?, self.vector(combiner.term)?);
                    combiner.reduce(&self.lanes, terms, old, &window.loops)?
                }
            };
            window.write(&self.builder, vector)
        };
        outputs.iter().zip(yields).map(write).collect()
    }

    /// Runs what depends on the outputs, and writes those, in the order of the loops.
    fn write_lanes(&mut self, generic: &Generic<'f>) -> Result<Vec<Value<'f>>> {
        let (accumulators, yields) = (generic.accumulators(), generic.yields());
        let (mut dependent, mut ordered) = (FxHashSet::from_iter(accumulators.clone()), Vec::new());
        for op in generic.scalar_ops() {
            if op.used_values().iter().any(|used| dependent.contains(used)) {
                dependent.extend(op.results());
                ordered.push(op);
            } else {
                self.compute(op)?;
            }
        }
        let used = ordered.iter().flat_map(|op| op.used_values());
        let sources = self.sources(used.chain(yields.clone()))?;
        let outputs = Vec::from_iter(generic.outputs.iter().map(|output| output.value));
        let tensors = &outputs[..generic.op.results().len()];
        let lanes = &self.lanes;
        lanes.each(tensors, &mut |lane: &Lane<'_, 'f>, tensors| {
            let (mut scalars, mut places) = (lane.scalars(&sources)?, Vec::new());
            for (number, output) in generic.outputs.iter().enumerate() {
                let target = *tensors.get(number).unwrap_or(&output.value);
                let position = lane.position(output)?;
                scalars.insert(accumulators[number], lane.builder.load(target, &position)?);
                places.push((target, position));
            }
            for &op in &ordered {
                lane.builder.copy(op, &mut scalars)?;
            }
            let mut written = Vec::new();
            for ((target, position), next) in places.into_iter().zip(&yields) {
                let next = *scalars.get(next).unwrap_or(next);
                written.push(lane.builder.store(next, target, &position)?);
            }
            written.truncate(tensors.len());
            Ok(written)
        })
    }
}
