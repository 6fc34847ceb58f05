//! Chooses the block of a group's common loops that runs at one time, and whether to group at all.
//!
//! A small block keeps the results between members in the cache. But a contraction reads its other
//! operands again for each block, so it wants a block that uses each of their elements many times.

use super::group::{Member, static_extent};
use super::nest::Nest;
use super::schedule::{RESIDENT_BYTES, Schedule};
use crate::Target;
use crate::abi::services::LEAST_PARALLEL_WORK;
use opsmith_transforms::stock::structured::{Access, innermost_loop};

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

/// What a dynamic extent is taken to be. It may be larger, so it is always cut.
const GUESSED_EXTENT: usize = 1 << 16;

/// What a nest needs of a block.
pub struct Demands {
    pub contracts: bool,
    /// The inputs that a contraction reads more than once, each with whether it would be packed.
    reused: Vec<(usize, bool)>,
    /// Whether only its parallel loops can fill the lanes.
    needs_rows: bool,
}

impl Demands {
    pub fn of(nest: &Nest, target: &Target) -> Self {
        let contracts = nest.contracts();
        let mut reused = Vec::new();
        if contracts {
            let merged = nest.clone().merged();
            let vector = Schedule::new(&merged, target).vector;
            let is_deep = |&input: &usize| {
                nest.active()
                    .any(|index| nest.loops[index].reduces && nest.depends(input, index))
            };
            reused.extend(nest.used_inputs().filter(is_deep).map(|input| {
                (
                    input,
                    merged.depends(input, vector)
                        && nest.bytes(input, |index| nest.extent(index)) > 2.0 * RESIDENT_BYTES,
                )
            }));
        }
        Self {
            contracts,
            reused,
            needs_rows: !nest.is_reorderable(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Blocking {
    /// For each common loop, its iterations in one block, unless that is all of them.
    pub widths: Vec<Option<usize>>,
    /// The common loop that is innermost in the results between members. Its iterations then fill
    /// the lanes, so that rows are reduced side by side and only this block's own operand is packed.
    pub turned: Option<usize>,
    /// The size of the largest operand of a block.
    bytes: f64,
}

struct Search<'a, 'f> {
    members: &'a [Member<'f>],
    common: &'a [Vec<usize>],
    extents: Vec<usize>,
    is_dynamic: Vec<bool>,
    budget: f64,
    wanted: f64,
}

impl Blocking {
    /// `None` if the last member had better run apart. `before` is the blocking without it.
    pub fn new(
        members: &[Member],
        common: &[Vec<usize>],
        before: Option<&Self>,
        depends: bool,
    ) -> Option<Self> {
        let (last, earlier) = members.split_last()?;
        let contracts = earlier.iter().any(|member| member.demands.contracts);
        // A contraction joins only to use up the result of another, as attention's second does.
        if last.demands.contracts && !(contracts && depends && shrinks(&last.nest, earlier)) {
            return None;
        }
        let stated: Vec<_> = common
            .iter()
            .map(|indices| static_extent(members, indices))
            .collect();
        let work: f64 = members
            .iter()
            .map(|member| member.nest.estimate(&member.nest.work()))
            .sum();
        let mut search = Search {
            members,
            common,
            extents: stated
                .iter()
                .map(|extent| extent.map_or(GUESSED_EXTENT, |extent| extent as usize))
                .collect(),
            is_dynamic: stated.iter().map(Option::is_none).collect(),
            budget: if contracts {
                CONTRACTING_BYTES
            } else {
                STREAMING_BYTES
            },
            wanted: if work < LEAST_PARALLEL_WORK as f64 {
                1.0
            } else {
                WANTED_BLOCKS
            },
        };
        if search.has_dynamic_rows() && !contracts {
            search.budget /= 4.0;
        }
        let blocking = if contracts {
            search.for_contractions()
        } else {
            search.for_streams()
        }?;
        let is_settled = before.is_some_and(|before| before.turned.is_some());
        let most = before
            .map_or(0.0, |before| before.bytes)
            .max(MOST_CONTRACTING_BYTES);
        (!is_settled || blocking.bytes <= most).then_some(blocking)
    }
}

/// Whether `nest` gives no more elements than it takes from `earlier`.
fn shrinks<'f>(nest: &Nest<'f>, earlier: &[Member<'f>]) -> bool {
    let given = nest.elements(nest.outputs().start, |index| nest.extent(index));
    earlier
        .iter()
        .any(|member| nest.elements_from(&member.nest.effects) >= given)
}

impl<'f> Search<'_, 'f> {
    fn for_streams(&self) -> Option<Blocking> {
        let widths = self.shrink(|_| 0.0, None);
        let (rows, bytes) = (widths.len() - 1, self.bytes(&widths));
        let row_bytes = bytes / widths.iter().map(|&width| width as f64).product::<f64>();
        let has_short_rows = row_bytes < STRIP as f64 && widths[rows] >= STRIP;
        let is_innermost = (0..widths.len()).any(|position| self.is_innermost(position));
        (self.blocks(&widths) >= self.wanted.min(FEWEST_BLOCKS))
            .then(|| self.blocking(&widths, (has_short_rows && !is_innermost).then_some(rows)))
    }

    fn for_contractions(&self) -> Option<Blocking> {
        let widths = self.shrink(
            |is_packed| if is_packed { PACKED_USES } else { STRIP as f64 },
            None,
        );
        if self.bytes(&widths) <= MOST_CONTRACTING_BYTES
            && !self.has_dynamic_rows()
            && self.blocks(&widths) >= self.wanted.min(FEWEST_BLOCKS)
        {
            return Some(self.blocking(&widths, None));
        }
        let Some(rows) = widths.iter().rposition(|&width| width > STRIP) else {
            // These blocks are no taller than a strip, so none can be smaller.
            return (self.blocks(&widths) >= FEWEST_BLOCKS).then(|| self.blocking(&widths, None));
        };
        let strips = self.shrink(|_| STRIP as f64, Some(rows));
        let ratio = if self.bytes(&self.extents) >= HUGE_BYTES {
            2.0 * REREAD_RATIO
        } else {
            REREAD_RATIO
        };
        let is_thin = self.members.iter().enumerate().all(|(position, member)| {
            member.demands.reused.iter().all(|&(input, _)| {
                member
                    .nest
                    .bytes(input, |index| self.width(&strips, position, index))
                    <= ratio * self.bytes(&strips)
            })
        });
        is_thin.then(|| self.blocking(&strips, Some(rows)))
    }

    /// Rows of unknown length may be far longer than the estimate, so blocks of them stay small.
    fn has_dynamic_rows(&self) -> bool {
        self.members.iter().enumerate().any(|(position, member)| {
            let nest = &member.nest;
            nest.active().any(|index| {
                nest.is_parallel(index)
                    && nest.loops[index].extent.as_constant().is_none()
                    && self.common.iter().all(|indices| indices[position] != index)
            })
        })
    }

    fn blocking(&self, widths: &[usize], turned: Option<usize>) -> Blocking {
        let cut = |(position, &width): (usize, &usize)| {
            (width < self.extents[position] || self.is_dynamic[position]).then_some(width)
        };
        Blocking {
            widths: widths.iter().enumerate().map(cut).collect(),
            turned,
            bytes: self.bytes(widths),
        }
    }

    /// Cuts the loops, outermost first, until blocks are small and many enough. `uses` says how often
    /// a block must use each element of a reused input. The loop `strip` is cut as far as it can be.
    fn shrink(&self, uses: impl Fn(bool) -> f64, strip: Option<usize>) -> Vec<usize> {
        let mut widths = self.extents.clone();
        for position in 0..widths.len() {
            let extent = self.extents[position];
            let share = (self.budget / self.bytes(&widths)).min(self.blocks(&widths) / self.wanted);
            let fitting = if strip == Some(position) {
                1
            } else {
                (extent as f64 * share) as usize
            };
            let least = self.least(&widths, position, &uses);
            let fills_lanes = strip == Some(position)
                || self.is_innermost(position)
                || position + 1 == widths.len()
                    && (least.max(fitting) >= STRIP
                        || self.members.iter().any(|member| member.demands.needs_rows));
            let unit = if fills_lanes { STRIP } else { 1 };
            if fitting < extent {
                let least = least
                    .max(fitting / unit * unit)
                    .min(extent)
                    .next_multiple_of(unit);
                widths[position] = match self.is_dynamic[position] {
                    true => least,
                    false => even_width(extent, least, unit),
                };
            }
        }
        widths
    }

    /// The least width of a common loop at which the reused inputs are used often enough.
    fn least(&self, widths: &[usize], position: usize, uses: impl Fn(bool) -> f64) -> usize {
        let mut least: f64 = 1.0;
        for (place, Member { nest, demands }) in self.members.iter().enumerate() {
            let cut = self.common[position][place];
            for &(input, is_packed) in demands
                .reused
                .iter()
                .filter(|&&(input, _)| !nest.depends(input, cut))
            {
                let others = nest.active().filter(|&index| {
                    index != cut && nest.is_parallel(index) && !nest.depends(input, index)
                });
                least = least.max(
                    uses(is_packed)
                        / others
                            .map(|index| self.width(widths, place, index))
                            .product::<f64>(),
                );
            }
        }
        least.ceil() as usize
    }

    fn width(&self, widths: &[usize], member: usize, index: usize) -> f64 {
        let position = self
            .common
            .iter()
            .position(|indices| indices[member] == index);
        position.map_or(self.members[member].nest.extent(index), |position| {
            widths[position] as f64
        })
    }

    fn blocks(&self, widths: &[usize]) -> f64 {
        self.extents
            .iter()
            .zip(widths)
            .map(|(extent, &width)| extent.div_ceil(width) as f64)
            .product()
    }

    /// The member, access and bytes in a block of the largest operand that has all the common loops.
    fn largest(&self, widths: &[usize]) -> Option<(usize, &Access<'f>, f64)> {
        let operands = self
            .members
            .iter()
            .enumerate()
            .flat_map(|(place, Member { nest, .. })| {
                let is_whole = move |&operand: &usize| {
                    self.common
                        .iter()
                        .all(|indices| nest.depends(operand, indices[place]))
                };
                (0..nest.operands.len())
                    .filter(is_whole)
                    .map(move |operand| {
                        (
                            place,
                            &nest.operands[operand].access,
                            nest.bytes(operand, |index| self.width(widths, place, index)),
                        )
                    })
            });
        operands.max_by(|left, right| left.2.total_cmp(&right.2))
    }

    fn bytes(&self, widths: &[usize]) -> f64 {
        self.largest(widths).map_or(1.0, |(.., bytes)| bytes)
    }

    /// Whether a common loop runs along the largest operand's rows.
    fn is_innermost(&self, position: usize) -> bool {
        self.largest(&self.extents)
            .is_some_and(|(member, access, _)| {
                innermost_loop(access) == Some(self.common[position][member])
            })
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
