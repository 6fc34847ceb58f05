//! A recurrence or a scatter is a loop of many short rounds, and threads cannot meet after each.
//!
//! So the whole loop becomes one kernel, if it can be cut into pieces that never see one another's
//! writes. The generics in it are emitted in line.

mod captures;
mod copies;
mod sharing;

use super::cost::{LoopId, Registers};
use super::launch::Launch;
use super::plan::KernelPlan;
use super::{blocks_outside_generics, members};
use crate::abi::frame::{Frame, RawMemory};
use crate::abi::memory::{self, Scratch, is_allocation};
use crate::abi::profile::{KernelProfile, Remark};
use crate::abi::services::LEAST_PARALLEL_WORK;
use crate::target::Target;
use captures::Captures;
use opsmith_builder::model::Element;
use opsmith_builder::model::quantity::{Operator, Quantity};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::ops::{is_outside, ops_named};
use opsmith_transforms::stock::shapes::{result_sizes, stated_size};
use opsmith_transforms::stock::structured::{Generic, instructions};
use opsmith_transforms::stock::symbols::{Symbols, parts};
use rustc_hash::FxHashMap;
use sharing::{Sharing, Strips};

pub use copies::copy_rows_in_rounds;

/// What the name of the kernel of each loop starts with.
pub const ROUNDS_PREFIX: &str = "opsmith_rounds_";

/// Marks a loop that is worth sharing, and that gives the same results if any round starts afresh from
/// the loop's first values. It also marks the memory that such a loop keeps between rounds, of which
/// each thread needs its own.
pub const ROLLING: &str = "opsmith.rolling";

/// The estimate of an extent that changes from round to round.
const TYPICAL_EXTENT: i128 = 16;

/// The lanes that a generic in a round is taken to fill.
const TYPICAL_LANES: i128 = 4;

/// Replaces each outermost loop that threads can share with a launch, which it adds to `launches`.
pub fn share_loops(
    module: &Builder,
    target: &Target,
    launches: &mut Vec<KernelProfile>,
    remarks: &mut Vec<Remark>,
) -> Result<()> {
    let mut loops = ops_named(module, "scf.for")?;
    loops.retain(|&op| !is_in_loop(op) && op.attribute(IN_ORDER).is_none());
    for op in loops {
        let (builder, mut symbols) = (module.at(op), Symbols::default());
        let (least, is_rolling) = (LEAST_PARALLEL_WORK as i128, op.attribute(ROLLING).is_some());
        let (work, summary) = if is_rolling {
            ((least + 1).into(), "stages by rows")
        } else {
            (work(&builder, op, op, &mut symbols)?, "a loop")
        };
        if !work.is_at_most(&least.into())
            && let Some(sharing) = Sharing::of(&builder, op, Registers::of(target))?
            && let Some(captures) = Captures::of(op)
        {
            let shared = SharedLoop {
                op,
                captures,
                sharing,
            };
            // Unlike the kernel of a group, this one may call the module's other functions.
            let name = format!("{ROUNDS_PREFIX}{}", launches.len());
            let own = shared.define(&module.located(builder.location()), &name, target)?;
            remarks.extend(own);
            let work = symbols.compute(&builder, &work)?;
            shared.launch(&builder, &name, launches.len(), work)?;
            launches.push(KernelProfile::new(summary.into(), op.location().place()));
            builder.erase(op)?;
        }
    }
    Ok(())
}

/// Roughly the instructions of `op`, which is `whole` or in it, in terms of values from outside that.
fn work<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    whole: Op<'f>,
    symbols: &mut Symbols<'f>,
) -> Result<Quantity> {
    let (mut each, mut extents) = (Quantity::from(instructions(op) as i128), Vec::new());
    for inner in op.blocks().flat_map(|block| block.ops()) {
        each = each + work(builder, inner, whole, symbols)?;
    }
    if op.name() == "scf.for" {
        extents.push(op.operand(1).map(Size::Dynamic));
    } else if let Some(generic) = Generic::read(op) {
        each = parts(each, TYPICAL_LANES.into());
        for index in 0..generic.reduces.len() {
            extents.push(match generic.extent_sources(index).next() {
                Some((value, axis)) if is_outside(value, whole) => {
                    Some(builder.dimension(value, axis)?)
                }
                source => source.and_then(|(value, axis)| stated_size(value, axis)),
            });
        }
    }
    let is_known = |size: &Size<'f>| match *size {
        Size::Static(_) => true,
        Size::Dynamic(value) => {
            value.type_ref() == builder.index_type() && is_outside(value, whole)
        }
    };
    for extent in extents {
        let extent = extent.filter(is_known).map(|size| symbols.size(size));
        each = each * extent.unwrap_or(TYPICAL_EXTENT.into());
    }
    Ok(each)
}

struct SharedLoop<'f> {
    op: Op<'f>,
    captures: Captures<'f>,
    sharing: Sharing<'f>,
}

/// The allocations in `op` that take a thread's scratch memory.
fn large_allocations(op: Op<'_>) -> Vec<Op<'_>> {
    let mut ops = op.walk();
    ops.retain(|&op| is_allocation(op) && !memory::fits_stack(op));
    ops
}

/// The allocations before `op` that it keeps rows in.
fn rings(op: Op<'_>) -> Vec<Op<'_>> {
    let mut rings = Vec::new();
    for source in op.used_values().into_iter().filter_map(Value::definition) {
        if is_allocation(source) && source.attribute(ROLLING).is_some() && !rings.contains(&source)
        {
            rings.push(source);
        }
    }
    rings
}

impl<'f> SharedLoop<'f> {
    /// The frame holds the captures, and then the offset in the scratch memory of each ring and large allocation.
    fn define(&self, module: &Builder<'f>, name: &str, target: &Target) -> Result<Vec<Remark>> {
        let word = module.index_type();
        let (_, block) = module.define_function(name, &[word; 4], &[])?;
        let (builder, arguments) = (module.at_end(block), Vec::from_iter(block.arguments()));
        let mut frame = Frame::new(builder.pointer_to(arguments[0])?);
        let mut mapping = self.captures.take(&builder, &mut frame)?;
        let (scratch, mut places) = (builder.pointer_to(arguments[1])?, Vec::new());
        for ring in rings(self.op) {
            let (ring, offset) = (ring.result()?, frame.take(&builder, word)?);
            let place = builder.offset(scratch, Element::I8, offset)?;
            let sizes = builder.dimensions(mapping[&ring])?;
            mapping.insert(
                ring,
                builder.memref_at(ring.type_ref(), place, &sizes, None)?,
            );
        }
        for _ in large_allocations(self.op) {
            places.push(builder.offset(scratch, Element::I8, frame.take(&builder, word)?)?);
        }
        let [first, last] = [arguments[2], arguments[3]];
        let mut remarks = Vec::new();
        let mut copy_loop = |builder: &Builder<'f>, piece| {
            let copy = builder.copy(self.op, &mut mapping)?;
            remarks = self.inline_generics(builder, copy, piece, target)?;
            for (allocation, &place) in large_allocations(copy).into_iter().zip(&places) {
                memory::place(builder, allocation, place)?;
            }
            Result::Ok(copy)
        };
        if let Sharing::Rounds = self.sharing {
            let copy = copy_loop(&builder, builder.index(0)?)?;
            builder.set_operand(copy, 0, first)?;
            builder.set_operand(copy, 1, last)?;
        } else {
            let bounds = [first, last, builder.index(1)?];
            builder.for_loop(bounds, &[], |builder, piece, _| {
                copy_loop(builder, piece).map(|_| Vec::new())
            })?;
        }
        builder.op("func.return").build()?;
        Ok(remarks)
    }

    /// Has the generics of `copy` compute their part of `piece`.
    fn inline_generics(
        &self,
        builder: &Builder<'f>,
        copy: Op<'f>,
        piece: Value<'f>,
        target: &Target,
    ) -> Result<Vec<Remark>> {
        // The copy has the same ops in the same order, and a generic that absorbs a fill keeps its outputs.
        let mut cuts = FxHashMap::default();
        if let Sharing::Strips(strips) = &self.sharing {
            for (old, new) in self.op.walk().into_iter().zip(copy.walk()) {
                if let Some((&axis, generic)) = strips.outputs.get(&old).zip(Generic::read(new)) {
                    cuts.insert(generic.outputs[0].value, (axis, strips.width));
                }
            }
        }
        let mut remarks = Vec::new();
        for block in blocks_outside_generics(copy.walk()) {
            let mut waiting = members(builder, block)?;
            for member in Vec::from_iter(block.ops().filter_map(|op| waiting.remove(&op))) {
                let output = &member.generic.outputs[0];
                let cut = cuts.get(&output.value).map(|&(axis, width)| {
                    let index = LoopId::of(&output.subscripts[axis]);
                    (index.expect("a strip runs along a loop"), width)
                });
                let plan = KernelPlan::alone(member, cut, Registers::of(target));
                let here = builder.at(plan.last_op());
                plan.inline(&here, cut.map(|_| piece), target)?;
                remarks.extend(plan.remarks(target));
                plan.erase(builder)?;
            }
        }
        Ok(remarks)
    }

    fn launch(
        &self,
        builder: &Builder<'f>,
        name: &str,
        number: usize,
        work: Value<'f>,
    ) -> Result<()> {
        let (mut words, mut scratch) = (self.captures.words(builder)?, Scratch::new(builder)?);
        for allocation in [rings(self.op), large_allocations(self.op)].concat() {
            let of = allocation.result()?.type_ref();
            let sizes = result_sizes(of, &allocation.operands());
            let element = of.element().map_or(0, |element| element.bytes());
            words.push(scratch.add(builder, memory::bytes(builder, element, &sizes)?)?);
        }
        let rounds = builder.operate(Operator::Max, self.op.operands()[1], builder.index(0)?)?;
        let pieces = match &self.sharing {
            Sharing::Rounds => rounds,
            Sharing::Strips(strips) => {
                // A loop with no rounds asks for no memory, however large its sizes are.
                let runs = builder.operate(Operator::Min, rounds, builder.index(1)?)?;
                builder.operate(Operator::Mul, self.count(builder, strips)?, runs)?
            }
        };
        let launch = Launch {
            name,
            number,
            words,
            pieces,
            scratch,
            work,
            operations: builder.index(0)?,
        };
        launch.emit(builder, self.op)
    }

    /// How many strips there are. With none, the loop's checks would not run.
    fn count(&self, builder: &Builder<'f>, strips: &Strips<'f>) -> Result<Value<'f>> {
        let (mut symbols, mut longest) = (Symbols::default(), Quantity::from(1));
        for &(memref, axis) in &strips.axes {
            let size = match stated_size(memref, axis) {
                Some(size) => size,
                None => builder.dimension(memref, axis)?,
            };
            longest = longest.apply(Operator::Max, symbols.size(size));
        }
        symbols.compute(builder, &parts(longest, (strips.width as i128).into()))
    }
}
