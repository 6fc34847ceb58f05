//! Chooses the block of a group's common loops that runs at one time, and whether to group at all.
//!
//! A small block keeps the results between members in the cache. But a contraction reads its other
//! operands again for each block, so it wants a block that uses each of their elements many times.

use super::survey::RESIDENT_BYTES;
use super::{
    CommonId, LoopId, MemberId, Nest, OperandId, PerCommon, PerMember, Registers, Schedule,
};
use crate::abi::services::LEAST_PARALLEL_WORK;

/// The largest operand of a block fits the first-level cache, or with a contraction, the second.
const STREAMING_BYTES: f64 = 16.0 * 1024.0;
const CONTRACTING_BYTES: f64 = 128.0 * 1024.0;
const MOST_CONTRACTING_BYTES: f64 = 512.0 * 1024.0;

/// The widest register tile. A loop that fills lanes is cut at multiples of it.
const STRIP: usize = 64;

/// How many uses of an element repay packing it.
const PACKED_USES: f64 = 384.0;

/// An operand that each strip reads again may be this many times the size of the strip.
const REREAD_RATIO: f64 = 4.0;

/// To avoid holding a result of this size, twice as much may be read again.
const HUGE_BYTES: f64 = 64.0 * 1024.0 * 1024.0;

/// Enough blocks for the threads to share evenly, and the fewest that are worth a group.
const WANTED_BLOCKS: f64 = 32.0;
const FEWEST_BLOCKS: f64 = 4.0;

/// Each has much code of its own. The short groups of a long chain are alike, and share a kernel.
const MOST_CONTRACTIONS: usize = 4;

/// The estimate of a common loop's dynamic extent. It is high, so that blocks suit a long loop.
const LONG_EXTENT: usize = 1 << 16;

/// The parallel loops that all members have, outermost first: for each, its id in every member.
pub type CommonLoops = PerCommon<PerMember<LoopId>>;

/// The iterations of each common loop in one block.
type Widths = PerCommon<usize>;

/// A nest, and what it needs of a block.
pub struct Demands {
    nest: Nest,
    pub contracts: bool,
    /// The inputs that a contraction reads more than once, each with whether it would be packed.
    reused: Vec<(OperandId, bool)>,
    tile_width: usize,
}

impl Demands {
    pub fn of(nest: &Nest, registers: Registers) -> Self {
        let (contracts, mut reused) = (nest.contracts(), Vec::new());
        if contracts {
            let merged = nest.clone().merged();
            let vector = Schedule::new(&merged, registers).vector;
            for input in nest.inputs() {
                if nest.reductions().any(|index| nest.depends(input, index)) {
                    let is_large = nest.bytes(input) > 2.0 * RESIDENT_BYTES;
                    reused.push((input, is_large && merged.depends(input, vector)));
                }
            }
        }
        Self {
            nest: nest.clone(),
            contracts,
            reused,
            tile_width: registers.tile_width(size_of::<f32>()),
        }
    }
}

/// The extent of a common loop, if any member has it static.
pub fn static_extent(members: &PerMember<Demands>, loops: &PerMember<LoopId>) -> Option<i128> {
    let mut pairs = members.iter().zip(loops);
    pairs.find_map(|(member, &index)| member.nest.static_extent(index))
}

#[derive(Debug)]
pub struct Blocking {
    /// The iterations in one block, unless that is all of them.
    pub widths: PerCommon<Option<usize>>,
    /// The common loop that is innermost in the results between members. Its iterations then fill
    /// the lanes, so that rows are reduced side by side and only this block's own operand is packed.
    pub turned: Option<CommonId>,
    /// The size of the largest operand of a block.
    bytes: f64,
}

struct Search<'a> {
    members: &'a PerMember<Demands>,
    common: &'a CommonLoops,
    /// `None` is dynamic. Such a loop may be longer than any estimate, so it is always cut.
    extents: PerCommon<Option<usize>>,
    budget: f64,
    wanted: f64,
}

impl Blocking {
    /// `None` if the last member had better run apart. `before` is the blocking without it, and `taken`
    /// is the most elements that it reads of any one result of the others.
    pub fn new(
        members: &PerMember<Demands>,
        common: &CommonLoops,
        before: Option<&Self>,
        taken: f64,
    ) -> Option<Self> {
        let (last, earlier) = members.split_last()?;
        let contractions = earlier.iter().filter(|member| member.contracts).count();
        // A contraction joins only to use up the result of another, as attention's second does.
        let shrinks = last.nest.elements(last.nest.first_output()) <= taken;
        if last.contracts && !(shrinks && (1..MOST_CONTRACTIONS).contains(&contractions)) {
            return None;
        }
        let work = |Demands { nest, .. }: &Demands| nest.estimate(&nest.work());
        let is_serial = members.iter().map(work).sum::<f64>() < LEAST_PARALLEL_WORK as f64;
        let extent = |loops| static_extent(members, loops).map(|extent| extent as usize);
        let mut search = Search {
            members,
            common,
            extents: common.iter().map(extent).collect(),
            budget: STREAMING_BYTES,
            wanted: if is_serial { 1.0 } else { WANTED_BLOCKS },
        };
        let blocking = if contractions > 0 {
            search.budget = CONTRACTING_BYTES;
            search.for_contractions()?
        } else {
            if search.has_dynamic_rows() {
                search.budget /= 4.0;
            }
            search.for_streams()?
        };
        let settled = before.filter(|before| before.turned.is_some());
        let fits = |before: &Self| blocking.bytes <= before.bytes.max(MOST_CONTRACTING_BYTES);
        settled.is_none_or(fits).then_some(blocking)
    }
}

impl Search<'_> {
    fn for_streams(&self) -> Option<Blocking> {
        let widths = self.shrink(0.0, 0.0, None);
        let rows = widths.last_key()?;
        let points: f64 = widths.iter().map(|&width| width as f64).product();
        let has_short_rows = self.bytes(&widths) / points < STRIP as f64 && widths[rows] >= STRIP;
        let is_innermost = widths.keys().any(|common| self.is_innermost(common));
        let turned = (has_short_rows && !is_innermost).then_some(rows);
        self.has_enough_blocks(&widths)
            .then(|| self.blocking(&widths, turned))
    }

    fn for_contractions(&self) -> Option<Blocking> {
        let widths = self.shrink(STRIP as f64, PACKED_USES, None);
        if self.bytes(&widths) <= MOST_CONTRACTING_BYTES
            && !self.has_dynamic_rows()
            && self.has_enough_blocks(&widths)
        {
            return Some(self.blocking(&widths, None));
        }
        let Some(rows) = widths.rposition(|&width| width > STRIP) else {
            // These blocks are no taller than a strip, so none can be smaller.
            return (self.blocks(&widths) >= FEWEST_BLOCKS).then(|| self.blocking(&widths, None));
        };
        let strips = self.shrink(STRIP as f64, STRIP as f64, Some(rows));
        let mut most_reread = REREAD_RATIO * self.bytes(&strips);
        if self.bytes(&self.whole()) >= HUGE_BYTES {
            most_reread *= 2.0;
        }
        let mut reread: f64 = 0.0;
        for (member, demands) in self.members.iter_enumerated() {
            for &(input, _) in &demands.reused {
                reread = reread.max(self.bytes_of(&strips, member, input));
            }
        }
        let mut blocking = self.blocking(&strips, Some(rows));
        // A strip of just one register tile needs no packing, but reads the other operands more often.
        // Its `bytes` stay as they are, since the next member may need the whole strip again.
        if reread <= MOST_CONTRACTING_BYTES && !self.has_dynamic_rows() {
            let tile_width = self.members[MemberId::FIRST].tile_width;
            blocking.widths[rows] = blocking.widths[rows].map(|width| width.min(tile_width));
        }
        (reread <= most_reread).then_some(blocking)
    }

    /// Rows of unknown length may be far longer than the estimate, so blocks of them stay small.
    fn has_dynamic_rows(&self) -> bool {
        self.members.iter_enumerated().any(|(member, demands)| {
            demands.nest.active().any(|index| {
                demands.nest.is_parallel(index)
                    && demands.nest.static_extent(index).is_none()
                    && self.common.iter().all(|loops| loops[member] != index)
            })
        })
    }

    /// About the widths of a block that is all there is.
    fn whole(&self) -> Widths {
        let estimate = |extent: &Option<usize>| extent.unwrap_or(LONG_EXTENT);
        self.extents.iter().map(estimate).collect()
    }

    fn blocking(&self, widths: &Widths, turned: Option<CommonId>) -> Blocking {
        let cut = |(&width, extent): (&usize, &Option<usize>)| {
            extent.is_none_or(|extent| width < extent).then_some(width)
        };
        Blocking {
            widths: widths.iter().zip(&self.extents).map(cut).collect(),
            turned,
            bytes: self.bytes(widths),
        }
    }

    /// Cuts the loops, outermost first, until blocks are small and many enough. A block must use each
    /// element of a reused input `uses` times, or `packed_uses`. The loop `strip` is cut as far as it can be.
    fn shrink(&self, uses: f64, packed_uses: f64, strip: Option<CommonId>) -> Widths {
        // Only parallel loops can fill the lanes of such a member.
        let needs_rows = self.members.iter().any(|each| !each.nest.is_reorderable());
        let mut widths = self.whole();
        for common in widths.keys() {
            let (extent, is_strip) = (widths[common], strip == Some(common));
            let share = (self.budget / self.bytes(&widths)).min(self.blocks(&widths) / self.wanted);
            let fitting = if is_strip {
                1
            } else {
                (extent as f64 * share) as usize
            };
            if fitting >= extent {
                continue;
            }
            let least = self.least(&widths, common, uses, packed_uses);
            let fills_lanes = is_strip
                || self.is_innermost(common)
                || widths.last_key() == Some(common) && (least.max(fitting) >= STRIP || needs_rows);
            let unit = if fills_lanes { STRIP } else { 1 };
            let least = least.max(fitting / unit * unit).min(extent);
            let least = least.next_multiple_of(unit);
            let even = self.extents[common].map(|extent| even_width(extent, least, unit));
            widths[common] = even.unwrap_or(least);
        }
        widths
    }

    /// The least width of a common loop at which the reused inputs are used often enough.
    fn least(&self, widths: &Widths, common: CommonId, uses: f64, packed_uses: f64) -> usize {
        let mut least: f64 = 1.0;
        for (member, Demands { nest, reused, .. }) in self.members.iter_enumerated() {
            let cut = self.common[common][member];
            for &(input, is_packed) in reused.iter().filter(|each| !nest.depends(each.0, cut)) {
                let others = nest.active().filter(|&index| {
                    index != cut && nest.is_parallel(index) && !nest.depends(input, index)
                });
                let had: f64 = others
                    .map(|each| self.trips(widths, member, each))
                    .product();
                least = least.max(if is_packed { packed_uses } else { uses } / had);
            }
        }
        least.ceil() as usize
    }

    /// About how many times a loop of a member runs in one block.
    fn trips(&self, widths: &Widths, member: MemberId, index: LoopId) -> f64 {
        match self.common.position(|loops| loops[member] == index) {
            Some(common) => widths[common] as f64,
            None => self.members[member].nest.trips(index),
        }
    }

    fn blocks(&self, widths: &Widths) -> f64 {
        let blocks = |(extent, &width): (usize, _)| extent.div_ceil(width) as f64;
        self.whole().into_iter().zip(widths).map(blocks).product()
    }

    fn has_enough_blocks(&self, widths: &Widths) -> bool {
        self.blocks(widths) >= self.wanted.min(FEWEST_BLOCKS)
    }

    fn bytes_of(&self, widths: &Widths, member: MemberId, operand: OperandId) -> f64 {
        let nest = &self.members[member].nest;
        nest.bytes_in(operand, |index| self.trips(widths, member, index))
    }

    /// The largest operand that has all the common loops, and its bytes in a block.
    fn largest(&self, widths: &Widths) -> Option<(MemberId, OperandId, f64)> {
        let mut whole = Vec::new();
        for (member, Demands { nest, .. }) in self.members.iter_enumerated() {
            for operand in nest.operands.keys() {
                let mut common = self.common.iter();
                if common.all(|loops| nest.depends(operand, loops[member])) {
                    whole.push((member, operand, self.bytes_of(widths, member, operand)));
                }
            }
        }
        whole
            .into_iter()
            .max_by(|left, right| left.2.total_cmp(&right.2))
    }

    fn bytes(&self, widths: &Widths) -> f64 {
        self.largest(widths).map_or(1.0, |(.., bytes)| bytes)
    }

    /// Whether a common loop runs along the largest operand's rows.
    fn is_innermost(&self, common: CommonId) -> bool {
        let Some((member, operand, _)) = self.largest(&self.whole()) else {
            return false;
        };
        self.members[member].nest.operands[operand].innermost == Some(self.common[common][member])
    }
}

/// A multiple of `unit` near `least` that leaves no thin last block, if there is one.
fn even_width(extent: usize, least: usize, unit: usize) -> usize {
    if least >= extent {
        return extent;
    }
    (least..2 * least)
        .step_by(unit)
        .take(1024)
        .find(|&width| extent.is_multiple_of(width))
        .unwrap_or_else(|| extent.div_ceil(extent / least).max(least) / unit * unit)
}
