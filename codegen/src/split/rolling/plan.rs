//! Works out how far ahead of the last stage each stage runs, and how many rows each ring holds.

use super::reach::{FARTHEST_ROW, Reach};
use crate::abi::memory::is_allocation;
use crate::kernel::asked_axis;
use crate::split::piece::can_shift;
use crate::split::sizes::Sizes;
use crate::split::taps::memrefs;
use crate::split::{count_taps, is_parallel};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Op, Result, Value};
use opsmith_transforms::aliasing::overlap::{may_repeat, may_share_elements};
use opsmith_transforms::stock::structured::Generic;
use rustc_hash::FxHashMap;

/// Rows, relative to the one that the last stage computes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Window {
    /// The first that anything needs.
    pub first: i128,
    /// The one that is computed in the same step.
    pub lead: i128,
}

pub struct Stage<'f> {
    pub generic: Generic<'f>,
    pub extents: Vec<Quantity>,
    pub row_loop: usize,
    pub rows: Quantity,
    pub window: Window,
    /// The version of each memref that it reads, if an earlier stage has written that.
    pub reads: FxHashMap<Value<'f>, usize>,
    /// The version of each output.
    pub writes: Vec<usize>,
    /// Whether it reads several rows of one memref, most of which its next row reads too.
    pub shares_rows: bool,
}

/// What a memref holds from a stage that overwrites all of it until the next that does.
pub struct Version<'f> {
    pub memref: Value<'f>,
    pub shape: Vec<Quantity>,
    /// The dimension that counts its rows.
    pub axis: usize,
    /// Whether only stages see it.
    pub is_ring: bool,
    window: Window,
    /// The oldest row that a step reads. `None` until a stage is found to use it.
    oldest: Option<i128>,
}

pub struct Plan<'f> {
    pub stages: Vec<Stage<'f>>,
    pub versions: Vec<Version<'f>>,
    /// The allocations that nothing but the stages uses.
    pub temporaries: Vec<Value<'f>>,
    /// Whether a stage loads from a ring. Groups serve the other chains.
    has_stencil: bool,
}

impl Window {
    fn cover(&mut self, other: Self) {
        (self.first, self.lead) = (self.first.min(other.first), self.lead.max(other.lead));
    }
}

impl Version<'_> {
    /// The rows that its ring needs, if each step computes `step_rows`.
    pub fn ring_rows(&self, step_rows: i128) -> i128 {
        self.window.lead - self.oldest.unwrap_or(self.window.lead) + step_rows
    }

    /// Notes that a step uses the row `oldest`. Returns whether all agree on the `axis`.
    fn note(&mut self, axis: usize, oldest: i128) -> bool {
        let agrees = self.oldest.is_none() || self.axis == axis;
        self.axis = axis;
        self.oldest = Some(self.oldest.map_or(oldest, |known| known.min(oldest)));
        agrees
    }
}

impl<'f> Plan<'f> {
    /// `axis` counts the rows of the last stage's first output.
    pub fn new(
        generics: &[Generic<'f>],
        axis: usize,
        sizes: &mut Sizes<'f>,
        calls: &[Op<'f>],
    ) -> Result<Option<Self>> {
        let Some(mut plan) = Self::with_versions(generics, sizes)? else {
            return Ok(None);
        };
        let result = plan.stages[generics.len() - 1].writes[0];
        plan.versions[result].note(axis, 0);
        for number in (0..generics.len()).rev() {
            if !plan.place(number) || !plan.note_reads(number, sizes)? {
                return Ok(None);
            }
        }
        Ok((plan.has_stencil && plan.has_separate_memrefs(calls)).then_some(plan))
    }

    pub fn shares_rows(&self) -> bool {
        self.stages.iter().any(|stage| stage.shares_rows)
    }

    /// How many steps it takes to fill the rings.
    pub fn lag(&self) -> i128 {
        let spans = self
            .stages
            .iter()
            .map(|it| it.window.lead - it.window.first);
        spans.max().unwrap_or(0)
    }

    fn with_versions(generics: &[Generic<'f>], sizes: &mut Sizes<'f>) -> Result<Option<Self>> {
        let is_inside = |user: Op<'f>| {
            let is_stage = |op| generics.iter().any(|generic| generic.op == op);
            asked_axis(user).is_some() || user.ancestors().any(is_stage)
        };
        let is_temporary = |memref: Value<'f>| {
            let is_fresh = |op: Op<'f>| is_allocation(op) && op.block() == generics[0].op.block();
            memref.definition().is_some_and(is_fresh) && memref.all_users(is_inside)
        };
        let (mut stages, mut versions) = (Vec::<Stage>::new(), Vec::<Version>::new());
        let (mut current, mut temporaries) = (FxHashMap::default(), Vec::new());
        for (number, generic) in generics.iter().enumerate() {
            let (reads, mut writes) = (current.clone(), Vec::new());
            for (position, output) in generic.outputs.iter().enumerate() {
                let (memref, earlier) = (output.value, current.get(&output.value).copied());
                let overwrites =
                    generic.covers(position) && generic.accumulators()[position].is_unused();
                if let Some(version) = earlier.filter(|_| !overwrites) {
                    // A stage that lags behind must not find the rows changed.
                    let only_read = |stage: &Stage<'f>| {
                        stage.reads.get(&memref) == Some(&version)
                            && read_memrefs(&stage.generic).contains(&memref)
                    };
                    if stages.iter().any(only_read) {
                        return Ok(None);
                    }
                    writes.push(version);
                    continue;
                }
                let mut users = generics[..number].iter().flat_map(|it| memrefs(it.op));
                let is_first_use =
                    !users.any(|it| it == memref) && !read_memrefs(generic).contains(&memref);
                if overwrites && is_first_use && is_temporary(memref) {
                    temporaries.push(memref);
                }
                if let Some(version) = earlier {
                    versions[version].is_ring = true;
                }
                current.insert(memref, versions.len());
                writes.push(versions.len());
                versions.push(Version {
                    memref,
                    shape: sizes.shape(memref)?,
                    axis: 0,
                    is_ring: temporaries.contains(&memref),
                    window: Window::default(),
                    oldest: None,
                });
                // What it starts from is in the memref itself, so no ring could take its place.
                let rewrites = |later: &Generic<'f>| {
                    let mut outputs = later.outputs.iter().zip(later.accumulators());
                    outputs.any(|(it, old)| it.value == memref && old.is_unused())
                };
                if !overwrites && generics[number + 1..].iter().any(rewrites) {
                    return Ok(None);
                }
            }
            stages.push(Stage {
                generic: generic.clone(),
                extents: sizes.extents_of(generic)?,
                row_loop: 0,
                rows: Quantity::default(),
                window: Window::default(),
                reads,
                writes,
                shares_rows: false,
            });
        }
        Ok(Some(Self {
            stages,
            versions,
            temporaries,
            has_stencil: false,
        }))
    }

    /// Gives a stage the rows that the later ones need. Returns whether it can compute just those.
    fn place(&mut self, number: usize) -> bool {
        let (stage, versions) = (&mut self.stages[number], &mut self.versions);
        let outputs = stage.generic.outputs.iter().zip(&stage.writes);
        let mut written = outputs.clone().map(|(output, &it)| (output, &versions[it]));
        let Some((output, version)) = written.find(|(_, version)| version.oldest.is_some()) else {
            return false;
        };
        let Some(row_loop) = output.subscripts[version.axis].as_index() else {
            return false;
        };
        (stage.row_loop, stage.rows) = (row_loop, version.shape[version.axis].clone());
        for &version in &stage.writes {
            stage.window.cover(versions[version].window);
        }
        let mut fits = is_parallel(&stage.generic, row_loop)
            && stage.generic.accesses().all(|it| can_shift(it, row_loop));
        for (output, &version) in outputs {
            let (version, reach) = (
                &mut versions[version],
                Reach::of_map(&output.subscripts, row_loop),
            );
            version.window = stage.window;
            fits &= reach.is_some_and(|reach| version.note(reach.axis, stage.window.lead));
            // Two threads must not write the same row of a memref.
            fits &= version.is_ring || stage.window == Window::default();
        }
        fits
    }

    /// Asks the earlier stages for the rows that one reads. Returns whether those are known.
    fn note_reads(&mut self, number: usize, sizes: &mut Sizes<'f>) -> Result<bool> {
        let (stage, mut reaches) = (&self.stages[number], Vec::new());
        let (generic, window) = (&stage.generic, stage.window);
        for input in &generic.inputs {
            reaches.push((
                input.value,
                Reach::of_map(&input.subscripts, stage.row_loop),
                false,
            ));
        }
        for load in generic.body.walk().filter(|op| op.name() == "memref.load") {
            let reach = Reach::of_load(load, generic.op, stage.row_loop, sizes)?;
            reaches.push((load.operands()[0], reach, true));
        }
        let has_next = |&(memref, reach, _): &(Value<'f>, Option<Reach>, bool)| {
            let mut others = reaches
                .iter()
                .filter(|it| it.0 == memref)
                .filter_map(|it| it.1);
            reach.is_some_and(|own| {
                others.any(|it| (it.axis, it.distance) == (own.axis, own.distance + 1))
            })
        };
        self.stages[number].shares_rows = count_taps(generic) == 1 && reaches.iter().any(has_next);
        let stage = &self.stages[number];
        for (memref, reach, is_load) in reaches {
            // What no stage has written yet is in the memref, where its last version goes too.
            let last = self.versions.iter().rposition(|it| it.memref == memref);
            let Some(version) = stage.reads.get(&memref).copied().or(last) else {
                continue;
            };
            let (version, Some(reach)) = (&mut self.versions[version], reach) else {
                return Ok(false);
            };
            let mut behind = reach.distance.min(0);
            if reach.stops_at_last_row {
                let spare = version.shape[reach.axis].clone() - stage.rows.clone();
                match spare.as_constant() {
                    Some(spare) if spare >= -FARTHEST_ROW => behind = behind.min(spare),
                    _ => return Ok(false),
                }
            }
            let needed = Window {
                first: window.first + behind,
                lead: window.lead + reach.distance.max(0),
            };
            if !version.note(reach.axis, window.lead + behind)
                || !version.is_ring && needed != Window::default()
            {
                return Ok(false);
            }
            version.window.cover(needed);
            self.has_stencil |= is_load && version.is_ring;
        }
        Ok(true)
    }

    /// Whether each element that is written is reached in only one way.
    fn has_separate_memrefs(&self, calls: &[Op<'f>]) -> bool {
        let used = Vec::from_iter(self.stages.iter().flat_map(|it| memrefs(it.generic.op)));
        self.versions.iter().all(|&Version { memref, .. }| {
            let overlaps =
                |&other: &_| other != memref && may_share_elements([other, memref], calls);
            !may_repeat(memref) && !used.iter().any(overlaps)
        })
    }
}

/// The memrefs that `generic` reads other than as outputs.
fn read_memrefs<'f>(generic: &Generic<'f>) -> Vec<Value<'f>> {
    let inputs = generic.inputs.iter().map(|input| input.value);
    inputs
        .chain(generic.scalar_ops().flat_map(memrefs))
        .collect()
}
