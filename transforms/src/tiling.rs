//! Tiles each structured op as a callback says, with MLIR's own transforms, and vectorises tiles.
//!
//! The op and the producers that fuse into it are copied to a scratch function, which is all that
//! MLIR sees. So a failure changes nothing, and handles on the other ops stay good.

mod producers;
mod script;
mod vectors;

use crate::aliasing::order::{IN_ORDER, doubtful_outputs, has_span, twin_unless_apart};
use crate::aliasing::overlap::doubtful_pairs;
use crate::numerics::sums;
use crate::stock::ops::{all_ops, free_values};
use crate::stock::structured::Generic;
use crate::workarounds::subscripts;
use opsmith_builder::ir::Mapping;
use opsmith_builder::pass::Func;
use opsmith_builder::{Builder, Error, ErrorKind, Module, Op, Result, Value};
use script::LoopTiling;

/// How to tile one op. A size of 0 leaves its loop whole.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Tiling {
    sizes: Vec<usize>,
    is_innermost: bool,
    order: Option<Vec<usize>>,
    fuses: bool,
    vectorizes: bool,
    is_threaded: bool,
}

impl Tiling {
    /// Tiles the first loops by `sizes`.
    pub fn new(sizes: impl IntoIterator<Item = usize>) -> Self {
        Self {
            sizes: sizes.into_iter().collect(),
            is_innermost: false,
            order: None,
            fuses: false,
            vectorizes: false,
            is_threaded: false,
        }
    }

    /// Tiles the last loops by `sizes`.
    pub fn innermost(sizes: impl IntoIterator<Item = usize>) -> Self {
        Self {
            is_innermost: true,
            ..Self::new(sizes)
        }
    }

    /// Nests the loops over the tiles in this order, the outermost first. It lists each loop of the op.
    pub fn order(mut self, loops: impl IntoIterator<Item = usize>) -> Self {
        self.order = Some(loops.into_iter().collect());
        self
    }

    /// Computes, in each tile, what it needs of the structured ops on tensors that only it uses.
    /// Such a producer is then not tiled on its own.
    pub fn fuse_producers(mut self) -> Self {
        self.fuses = true;
        self
    }

    /// Computes each tile with ops of `vector`, which stop at the end of a partial tile.
    pub fn vectorize(mut self) -> Self {
        self.vectorizes = true;
        self
    }

    /// Makes the tiles of the parallel loops the threads of one `scf.forall`. Tiles of reductions
    /// stay in order, inside it.
    pub fn threads(mut self) -> Self {
        self.is_threaded = true;
        self
    }
}

/// A structured op of linalg, as the callback of [`TileEach::tile_each`] sees it. It derefs to its [`Op`].
#[derive(Debug)]
pub struct Structured<'f> {
    generic: Generic<'f>,
    sizes: Vec<Option<usize>>,
}

impl<'f> Structured<'f> {
    fn read(op: Op<'f>) -> Option<Self> {
        let generic = Generic::read(op)?;
        let loops = 0..generic.reduces.len();
        let sizes = loops.map(|index| generic.static_extent(index)).collect();
        Some(Self { generic, sizes })
    }

    /// How many times each loop runs. `None` is dynamic.
    pub fn loop_sizes(&self) -> &[Option<usize>] {
        &self.sizes
    }

    /// For each loop, whether it is a reduction.
    pub fn reductions(&self) -> &[bool] {
        &self.generic.reduces
    }

    /// Its operands with their subscripts, and its body.
    pub fn parts(&self) -> &Generic<'f> {
        &self.generic
    }
}

impl<'f> std::ops::Deref for Structured<'f> {
    type Target = Op<'f>;

    fn deref(&self) -> &Op<'f> {
        &self.generic.op
    }
}

/// Tiling, for a function or a whole module.
pub trait TileEach {
    /// Asks `choose` about each structured op in order, and then tiles those that it has a
    /// [`Tiling`] for, from the last to the first.
    ///
    /// An op with a static size of zero is left as it is, and so is one whose memref output may
    /// overlap what else it uses.
    ///
    /// # Errors
    ///
    /// If a tiling does not suit its op. That op and those before it are then as they were.
    fn tile_each(&mut self, choose: impl FnMut(&Structured) -> Option<Tiling>) -> Result<()>;
}

impl TileEach for Func<'_> {
    fn tile_each(&mut self, mut choose: impl FnMut(&Structured) -> Option<Tiling>) -> Result<()> {
        tile_all(&self.builder(), self.ops(), self.is_called(), &mut choose)
    }
}

impl TileEach for Module<'_> {
    fn tile_each(&mut self, mut choose: impl FnMut(&Structured) -> Option<Tiling>) -> Result<()> {
        self.edit(|builder| tile_all(builder, all_ops(builder)?, false, &mut choose))
    }
}

fn tile_all<'f>(
    builder: &Builder<'f>,
    ops: Vec<Op<'f>>,
    has_unseen_calls: bool,
    choose: &mut dyn FnMut(&Structured) -> Option<Tiling>,
) -> Result<()> {
    let calls = Vec::from_iter(ops.iter().copied().filter(|op| op.name() == "func.call"));
    let mut chosen = Vec::new();
    for target in ops.into_iter().filter_map(Structured::read) {
        let Some(tiling) = choose(&target) else {
            continue;
        };
        let generic = &target.generic;
        let untested = doubtful_pairs(generic, (!has_unseen_calls).then_some(&calls));
        let stays = is_empty(generic)
            || target.attribute(IN_ORDER).is_some()
            || !doubtful_pairs(generic, Some(&calls)).is_empty()
            || !untested.iter().flatten().all(|&memref| has_span(memref));
        if !stays {
            chosen.push((generic.op, tiling, untested));
        }
    }
    for (op, tiling, untested) in chosen.into_iter().rev() {
        if builder.is_erased(op) {
            continue;
        }
        let (name, place) = (op.name(), op.location().place());
        if let Err(error) = tile_if_apart(&builder.at(op), op, &tiling, &untested) {
            let error = error.prefixed(&format!("`{name}` cannot be tiled"));
            return Err(error.at(place));
        }
    }
    Ok(())
}

/// Where only the running code can tell that the `untested` pairs are apart, it chooses between the tiles
/// and the op as it was.
fn tile_if_apart<'f>(
    builder: &Builder<'f>,
    mut op: Op<'f>,
    tiling: &Tiling,
    untested: &[[Value<'f>; 2]],
) -> Result<()> {
    if let Some(target) = Structured::read(op)
        && let outputs = doubtful_outputs(&target.generic)
        && !(untested.is_empty() && outputs.is_empty())
    {
        // An error must leave the op as it was.
        LoopTiling::new(&target, tiling)?;
        op = twin_unless_apart(builder, op, untested, &outputs)?;
    }
    if let Some(target) = Structured::read(op) {
        tile(&builder.at(op), &target, tiling)?;
    }
    Ok(())
}

fn tile<'f>(builder: &Builder<'f>, target: &Structured<'f>, tiling: &Tiling) -> Result<()> {
    let plan = LoopTiling::new(target, tiling)?;
    let is_tiled = |index| plan.is_tiled(index);
    if plan.lanes.is_none() && !(0..plan.sizes.len()).any(is_tiled) {
        return Ok(());
    }
    let mut producers = Vec::new();
    if tiling.fuses {
        producers = producers::fusible(&target.generic, &is_tiled);
    }
    let mut ops: Vec<_> = producers.iter().map(|each| each.op).collect();
    ops.push(**target);
    let captured = free_values(
        &Vec::from_iter(ops.iter().copied().flat_map(Op::walk)),
        |_| true,
    );
    let results = builder.transaction(|builder| {
        let types =
            |values: &[Value<'f>]| Vec::from_iter(values.iter().map(|value| value.type_ref()));
        let outputs = types(&Vec::from_iter(target.results()));
        let (scratch, entry) = builder.define_function("tile", &types(&captured), &outputs)?;
        let inside = builder.at_end(entry);
        let mut mapping: Mapping = captured.iter().copied().zip(entry.arguments()).collect();
        for producer in &producers {
            subscripts::copy_for_tiling(&inside, producer, &|_| true, &mut mapping)?;
        }
        let mut root =
            subscripts::copy_for_tiling(&inside, &target.generic, &is_tiled, &mut mapping)?;
        let results = Vec::from_iter(root.results());
        inside.op("func.return").operands(&results).build()?;
        // A sum of narrow floats would otherwise round after each tile or lane, and stall.
        if let Some(copy) = Generic::read(root).filter(|copy| plan.splits_reduction(copy)) {
            root = sums::widen_reduction(&inside.at(root), &copy)?;
        }
        let tiled = transform(builder, [scratch, root], &plan, !producers.is_empty())?;
        let results = inline(builder, tiled, &captured)?;
        builder.erase(scratch)?;
        builder.erase(tiled)?;
        Ok(results)
    })?;
    builder.replace(**target, &results)?;
    // An op that asks a fused producer for a size asks its `outs` instead.
    for producer in producers.iter().rev() {
        builder.replace(producer.op, &[producer.outputs[0].value])?;
    }
    Ok(())
}

/// Inserts a copy of the function `scratch`, in which `root` is tiled.
fn transform<'f>(
    builder: &Builder<'f>,
    [scratch, root]: [Op<'f>; 2],
    plan: &LoopTiling,
    fuses: bool,
) -> Result<Op<'f>> {
    let maps = subscripts::hide_untiled(builder, root, &|index| plan.is_tiled(index))?;
    builder.set_attribute(root, script::ROOT, builder.unit_attribute())?;
    let tiled = builder.transformed(scratch, &plan.script(fuses))?;
    let is_root = |op: &Op| op.attribute(script::ROOT).is_some();
    for root in tiled.walk().into_iter().filter(is_root) {
        if maps.is_some() {
            builder.set_attribute(root, subscripts::MAPS, maps)?;
        }
        builder.set_attribute(root, script::ROOT, None)?;
        if let Some((lanes, tile)) = plan.lanes.as_ref().zip(Generic::read(root)) {
            vectors::vectorize(&builder.at(root), &tile, lanes)?;
        }
    }
    Ok(tiled)
}

/// Such an op computes nothing, and MLIR crashes on it or slices it out of range.
fn is_empty(generic: &Generic) -> bool {
    let mut shapes = generic.accesses().map(|access| access.value.shape());
    shapes.any(|shape| shape.contains(&Some(0)))
}

/// Copies the body of `function` to `builder`, and returns what it returns.
fn inline<'f>(
    builder: &Builder<'f>,
    function: Op<'f>,
    arguments: &[Value<'f>],
) -> Result<Vec<Value<'f>>> {
    let (mut mapping, mut results) = (Mapping::default(), Vec::new());
    for block in function.blocks() {
        mapping.extend(block.arguments().zip(arguments.iter().copied()));
        for op in block.ops() {
            if op.is_terminator() {
                results.extend(op.operands().iter().map(|value| mapping[value]));
            } else {
                builder.copy(op, &mut mapping)?;
            }
        }
    }
    Ok(results)
}

fn unsuited(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Setting, reason)
}
