//! A load whose position is clamped or guarded is a gather with checks, although at most points it just
//! moves with the loops. Those points get a generic of their own, which reads through maps.

use super::conditions::{Conditions, Interior};
use super::folds::Folds;
use super::piece::{Cutter, Piece, leave_to_plain_loops};
use super::sizes::Sizes;
use super::{count_taps, is_parallel};
use crate::kernel::{NARROWEST_MASKED, has_kernel};
use crate::scalars::linear::LARGEST;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::aliasing::overlap::{Origin, origin};
use opsmith_transforms::stock::structured::{Access, Generic};
use std::collections::BTreeSet;

/// A generic that has an interior.
struct Bordered<'f> {
    generic: Generic<'f>,
    sizes: Sizes<'f>,
    folds: Folds<'f>,
    interior: Interior,
    is_row: bool,
}

/// How much of an op a generic computes. A part shares no kernel anyway, and may be all interior.
#[derive(Clone, Copy)]
enum Part<'f> {
    Whole,
    Section,
    Row(Value<'f>, Option<i128>),
}

/// Returns whether `generic` is gone.
pub fn split<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<bool> {
    let Some(bordered) = Bordered::new(module, generic, Part::Whole)? else {
        return Ok(false);
    };
    bordered.split()?;
    Ok(true)
}

/// Splits a generic that computes only `row` of an image. `middle` is a row that is far from both ends.
pub fn split_row<'f>(
    module: &Builder<'f>,
    generic: &Generic<'f>,
    row: Value<'f>,
    middle: Option<i128>,
) -> Result<()> {
    let bordered = Bordered::new(module, generic, Part::Row(row, middle))?;
    bordered.map_or(Ok(()), Bordered::split)
}

/// Splits a generic that is one of the [sections](super::sections) of an op.
pub fn split_section<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    Bordered::new(module, generic, Part::Section)?.map_or(Ok(()), Bordered::split)
}

/// Whether `generic` has borders, and is no contraction.
pub fn is_stencil<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<bool> {
    Ok(Bordered::new(module, generic, Part::Whole)?.is_some_and(|it| it.is_stencil()))
}

fn loops_of(access: &Access) -> BTreeSet<usize> {
    let subscripts = access.subscripts.iter();
    subscripts.flat_map(Quantity::indices).collect()
}

/// The pieces cannot share a kernel with other ops. That costs more than it gains if the loads take fewer
/// elements than an earlier op hands over, as those of attention's mask do.
fn is_worthwhile(generic: &Generic, reads: &[Access]) -> bool {
    let widest = reads.iter().map(|read| loops_of(read).len()).max();
    let is_wider = |input: &Access| {
        matches!(origin(input.value), Some(Origin::Allocation(_)))
            && Some(loops_of(input).len()) > widest
    };
    widest > Some(0) && !generic.inputs.iter().any(is_wider)
}

impl<'f> Bordered<'f> {
    fn new(module: &Builder<'f>, generic: &Generic<'f>, part: Part<'f>) -> Result<Option<Self>> {
        if !generic.body.walk().any(|op| op.name() == "memref.load") {
            return Ok(None);
        }
        let Some(mut sizes) = Sizes::new(module, generic)? else {
            return Ok(None);
        };
        let is_odd = |extent: i128| !(1..=LARGEST).contains(&extent);
        let mut extents = sizes.extents.iter().filter_map(Quantity::as_constant);
        if extents.any(is_odd) {
            return Ok(None);
        }
        if let Part::Row(row, middle) = part {
            sizes.row = Some((sizes.symbols.signed(row), middle));
        }
        let folds = Folds::new(generic, &mut sizes)?;
        let (mut interior, reads) = (
            folds.loops.interior(&folds.wanted),
            folds.reads(&folds.wanted),
        );
        let is_tap =
            |read: &Access<'f>| reads.iter().filter(|it| it.value == read.value).count() > 1;
        let is_part = !matches!(part, Part::Whole);
        if is_part || count_taps(generic) == 1 && reads.iter().any(is_tap) {
            interior.allow_whole(&folds.loops);
        }
        let is_wanted = interior.is_most(&sizes)
            && (is_part || is_worthwhile(generic, &reads))
            && has_kernel(&sizes.builder, generic)?;
        Ok(is_wanted.then(|| Self {
            generic: generic.clone(),
            sizes,
            folds,
            interior,
            is_row: matches!(part, Part::Row(..)),
        }))
    }

    /// A contraction needs its reductions, to use each element that it loads for several results.
    fn is_stencil(&self) -> bool {
        let generic = &self.generic;
        self.folds.reads(&self.folds.wanted).iter().any(|read| {
            let is_reused = |index| is_parallel(generic, index) && !loops_of(read).contains(&index);
            !(0..generic.reduces.len())
                .any(|it| is_reused(it) && generic.static_extent(it) != Some(1))
        })
    }

    fn split(mut self) -> Result<()> {
        let is_stencil = self.is_stencil();
        let (builder, generic, folds) = (self.sizes.builder, &self.generic, &self.folds);
        let (inner, mut borders) = self.interior.pieces(&mut self.sizes)?;
        let mut cutter = Cutter::new(self.sizes, generic)?;
        let build = |cutter: &mut Cutter<'f>, builder: &Builder<'f>, piece: &_, given: &_| {
            let inputs = [folds.reads(given), generic.inputs.clone()].concat();
            let accesses = [&inputs[..], &generic.outputs];
            let body = |inside: &Builder<'f>, indices: &[_], arguments: &[_]| {
                folds.copy_body(inside, given, indices, arguments)
            };
            cutter.build(builder, piece, &generic.reduces, accesses, body)
        };
        build(&mut cutter, &builder, &inner, &folds.wanted)?;
        // The border of one row is a few points.
        let is_plain = self.is_row && count_taps(generic) == 1 || prefers_plain_loops(generic);
        let contracts = !is_stencil && generic.reduces.contains(&true);
        // Borders share code, unless a schedule has much to gain from what tells them apart.
        let kind = |(cut, border): &(usize, Piece)| {
            // A schedule takes a dynamic loop to be long. A contraction has others to fill its lanes with.
            let is_stepped = contracts && border.extents[*cut].as_constant().is_none();
            let shape = (!is_plain).then(|| border.static_extents());
            (is_stepped.then_some(*cut), shape)
        };
        while let Some(first) = borders.first().map(kind) {
            let alike = borders.extract_if(.., |border| kind(border) == first);
            let alike = Vec::from_iter(alike.map(|(_, border)| border));
            let count = builder.index(alike.len() as i128)?;
            repeat(&builder, count, |builder, round| {
                let border = choose(builder, &mut cutter.sizes, &alike, round)?;
                let (Some(cut), _) = first else {
                    let built = build(&mut cutter, builder, &border, &Conditions::default())?;
                    if is_plain {
                        leave_to_plain_loops(builder, built)?;
                    }
                    return Ok(());
                };
                let steps = cutter
                    .sizes
                    .symbols
                    .compute(builder, &border.extents[cut])?;
                repeat(builder, steps, |builder, step| {
                    let step = cutter.sizes.symbols.size(Size::Dynamic(step));
                    let slice = border.with(cut, border.starts[cut].clone() + step, 1.into());
                    build(&mut cutter, builder, &slice, &Conditions::default())?;
                    Ok(())
                })
            })?;
        }
        builder.erase(generic.op)
    }
}

fn repeat<'f>(
    builder: &Builder<'f>,
    count: Value<'f>,
    body: impl FnOnce(&Builder<'f>, Value<'f>) -> Result<()>,
) -> Result<()> {
    let bounds = [builder.index(0)?, count, builder.index(1)?];
    builder.for_loop(bounds, &[], |builder, round, _| {
        body(builder, round).map(|()| Vec::new())
    })?;
    Ok(())
}

/// A kernel would gather narrow elements one by one, and branch for each.
fn prefers_plain_loops(generic: &Generic) -> bool {
    let is_narrow = |op: Op| {
        let element = op.result().ok().and_then(|it| it.type_ref().element());
        op.name() == "memref.load" && element.is_some_and(|it| it.bytes() < NARROWEST_MASKED)
    };
    (0..generic.reduces.len()).all(|index| is_parallel(generic, index))
        && generic.body.walk().any(is_narrow)
}

/// The one of `pieces` that has the number `round`.
fn choose<'f>(
    builder: &Builder<'f>,
    sizes: &mut Sizes<'f>,
    pieces: &[Piece],
    round: Value<'f>,
) -> Result<Piece> {
    let mut chosen = pieces[0].clone();
    for (number, piece) in (0..).zip(pieces).skip(1) {
        let is_due =
            builder.compare_integers(IntegerPredicate::Eq, round, builder.index(number)?)?;
        let so_far = chosen.starts.iter_mut().chain(&mut chosen.extents);
        for (earlier, own) in so_far.zip(piece.starts.iter().chain(&piece.extents)) {
            if earlier != own {
                let compute = |quantity| sizes.symbols.compute(builder, quantity);
                let choice = [is_due, compute(own)?, compute(earlier)?];
                let value = builder.apply(ScalarOp::Select, &choice)?;
                *earlier = sizes.symbols.size(Size::Dynamic(value));
            }
        }
    }
    Ok(chosen)
}
