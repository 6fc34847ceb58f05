//! Computes one tile with vectors that have a dimension for each loop.
//!
//! MLIR's vectoriser packs narrow elements that memory holds apart, divides in the lanes past the
//! end of a tile, and takes some gathers for contiguous reads. Here, whatever has no safe form on
//! vectors runs lane by lane as the scalar op that it was, and so keeps its meaning and its checks.

mod lanes;
mod reduction;
mod window;

use super::unsuited;
use crate::stock::structured::{Access, Generic};
use lanes::{Lane, Lanes};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::Element;
use opsmith_builder::model::quantity::Variable;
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
    expand_affine(builder, generic)?;
    let mut tile = Tile {
        builder: *builder,
        lanes: Lanes::new(builder, generic, shape)?,
        values: Mapping::default(),
    };
    let read = generic.inputs.iter().zip(generic.body.arguments());
    for (input, argument) in read.filter(|(_, argument)| !argument.is_unused()) {
        tile.read(input, argument)?;
    }
    let plan = |output| {
        Some((
            Window::new(&generic.outputs[output], shape)?,
            Reduction::of(generic, output)?,
        ))
    };
    let results = match (0..generic.outputs.len())
        .map(plan)
        .collect::<Option<Vec<_>>>()
    {
        Some(outputs) => tile.write_vectors(generic, &outputs)?,
        None => tile.write_lanes(generic)?,
    };
    builder.replace(generic.op, &results[..generic.op.results().len()])
}

/// Tiling offsets each `linalg.index` with an `affine.apply`, which takes no vectors.
fn expand_affine<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    for op in Vec::from_iter(
        generic
            .scalar_ops()
            .filter(|op| op.name() == "affine.apply"),
    ) {
        let Some(map) = op.attribute("map").and_then(|map| map.as_affine_map()) else {
            continue;
        };
        let sum = builder
            .at(op)
            .quantity(&map.results[0], |variable| match variable {
                Variable::Index(position) => Ok(op.operands()[position]),
                Variable::Size(position) => Ok(op.operands()[map.dimensions + position]),
                _ => Err(unsuited("a map has an unknown that is no operand")),
            })?;
        builder.replace(op, &[sum])?;
    }
    Ok(())
}

/// Whether `op` means on vectors what it does on scalars, whatever the unused lanes hold.
fn takes_vectors(op: Op) -> bool {
    let right = op.operand(1).and_then(Value::as_integer);
    match op.name().split_once('.') {
        Some((
            "arith",
            "divsi" | "divui" | "remsi" | "remui" | "floordivsi" | "ceildivsi" | "ceildivui",
        )) => right.is_some_and(|divisor| divisor > 1),
        Some(("arith", "shli" | "shrsi" | "shrui")) => {
            let element = op
                .operand(1)
                .and_then(Value::element)
                .filter(|&element| element != Element::Bool);
            let width = element.map_or(0, |element| 8 * element.bytes() as i128);
            right.is_some_and(|count| (0..width).contains(&count))
        }
        Some(("arith", "fptosi" | "fptoui") | ("math", "ipowi" | "fpowi")) => false,
        Some(("arith" | "math", _)) => op.is_elementwise(),
        _ => false,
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
                Ok(vec![
                    lane.builder.load(access.value, &lane.position(access)?)?,
                ])
            })?[0],
        };
        self.values.insert(argument, value);
        Ok(())
    }

    fn compute(&mut self, op: Op<'f>) -> Result<()> {
        let (builder, lanes) = (&self.builder.located(op.location()), &self.lanes);
        let varies = op
            .used_values()
            .iter()
            .any(|&used| self.get(used).type_ref().is_vector());
        let types = Vec::from_iter(op.results().map(Value::type_ref));
        let results = if let Some(index) = op.loop_index() {
            vec![lanes.indices(index)?]
        } else if !varies {
            return builder.copy(op, &mut self.values).map(drop);
        } else if takes_vectors(op) {
            let operands = op
                .operands()
                .into_iter()
                .map(|operand| self.vector(operand));
            let types = types.iter().map(|&of| lanes.vector_type(of));
            let (operands, types) = (
                operands.collect::<Result<Vec<_>>>()?,
                types.collect::<Result<Vec<_>>>()?,
            );
            builder
                .remake(op)
                .operands(&operands)
                .results(&types)
                .build()?
                .results()
                .collect()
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
        let mut ops = generic.scalar_ops().filter(|op| !combiners.contains(op));
        ops.try_for_each(|op| self.compute(op))?;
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
        let sources = self.sources(
            ordered
                .iter()
                .flat_map(|op| op.used_values())
                .chain(yields.clone()),
        )?;
        let outputs = Vec::from_iter(generic.outputs.iter().map(|output| output.value));
        let tensors = &outputs[..generic.op.results().len()];
        self.lanes
            .each(tensors, &mut |lane: &Lane<'_, 'f>, tensors| {
                let (mut scalars, mut places) = (lane.scalars(&sources)?, Vec::new());
                for (number, output) in generic.outputs.iter().enumerate() {
                    let (target, position) = (
                        *tensors.get(number).unwrap_or(&output.value),
                        lane.position(output)?,
                    );
                    scalars.insert(accumulators[number], lane.builder.load(target, &position)?);
                    places.push((target, position));
                }
                ordered
                    .iter()
                    .try_for_each(|&op| lane.builder.copy(op, &mut scalars).map(drop))?;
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
