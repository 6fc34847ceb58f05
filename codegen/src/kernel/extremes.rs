//! x86's minimum and maximum are wrong for NaN and for the two zeros, and to mend that takes up to five
//! instructions. A body with many of them, such as a median's, does better to use the bare instructions,
//! and to look at what went into them. A tile that met a NaN or a negative zero then runs again.

use super::Kernel;
use super::cost::OperandId;
use super::lanes::{Lanes, Vectors};
use super::member::Member;
use super::tile::{Position, Tile};
use opsmith_builder::model::ScalarOp::{AddF, Bitcast, MaximumF, MinSI, MinimumF, OrI, Select};
use opsmith_builder::model::plan::FloatPredicate::{Ogt, Olt, Uno};
use opsmith_builder::model::plan::IntegerPredicate::Eq;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::structured::is_arithmetic;
use rustc_hash::{FxHashMap, FxHashSet};

/// The instructions of an exact minimum, of an exact maximum, and of the look at one value.
const MINIMUM_COST: usize = 3;
const MAXIMUM_COST: usize = 5;
const LOOK_COST: usize = 2;

/// Whether `op` may become a bare instruction. With a constant it is one anyway.
pub fn is_extreme(op: Op) -> bool {
    let is_varying =
        |it: Value| it.type_ref().element() == Some(Element::F32) && it.as_constant().is_none();
    matches!(op.scalar(), Some(MinimumF | MaximumF)) && op.operands().into_iter().all(is_varying)
}

/// What `op` gives of `sides`, unless one is NaN or a negative zero. The result is then neither.
pub fn bare<'f>(builder: &Builder<'f>, op: Op<'f>, sides: &[Value<'f>]) -> Result<Value<'f>> {
    let wins = if op.scalar() == Some(MinimumF) {
        Olt
    } else {
        Ogt
    };
    builder.apply(
        Select,
        &[
            builder.compare_floats(wins, sides[0], sides[1])?,
            sides[0],
            sides[1],
        ],
    )
}

/// The operands of `op` that must be looked at, for it to be a bare instruction.
pub fn watched(op: Op<'_>) -> impl Iterator<Item = Value<'_>> {
    let sides = op.operands().into_iter().filter(move |_| is_extreme(op));
    let is_covered = move |other| is_extreme(other) && other.is_before(op);
    sides.filter(move |side| !side.definition().is_some_and(is_covered))
}

/// The operands whose elements are [`watched`].
pub fn watched_inputs(member: &Member) -> Vec<OperandId> {
    let values = member.ops.iter().copied().flat_map(watched);
    let watched = FxHashSet::from_iter(values.filter_map(|it| member.operand_of(it)));
    Vec::from_iter(member.accesses.keys().filter(|it| watched.contains(it)))
}

impl<'f> Kernel<'_, 'f> {
    /// The watched vectors at `points` that need no look, as others have all their elements. Most taps
    /// along a row are like that.
    pub(super) fn covered(
        &self,
        tile: &Tile<'f>,
        points: &[Position],
    ) -> Vec<(OperandId, Position)> {
        let (mut rows, mut covered) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        let is_whole = |&input: &OperandId| {
            tile.tail.is_none() && tile.step(input, self.schedule.vector) == Some(1.into())
        };
        for input in watched_inputs(self.member).into_iter().filter(is_whole) {
            let (first, shift) = self.member.shift(input);
            for position in points {
                let offset = self.offset_at(&tile.places[input].1, position);
                let fixed = offset.evaluate(|_| Some(0)).unwrap_or(0);
                let row = rows.entry((first, offset - fixed.into())).or_default();
                row.push((fixed + shift, (input, position.clone())));
            }
        }
        for mut row in rows.into_values() {
            row.sort_by_key(|&(start, _)| start);
            let mut kept = row[0].0;
            for [(start, vector), (next, _)] in row[1..].array_windows() {
                if *next <= kept + self.schedule.lanes as i128 {
                    covered.push(vector.clone());
                } else {
                    kept = *start;
                }
            }
        }
        covered
    }

    /// Whether the bare instructions save a third, and a tile may run twice.
    pub(super) fn repays_watching(&self) -> bool {
        let extremes = || self.member.ops.iter().copied().filter(|&op| is_extreme(op));
        let cost = |op: Op| {
            if op.scalar() == Some(MinimumF) {
                MINIMUM_COST
            } else {
                MAXIMUM_COST
            }
        };
        let looks = FxHashSet::from_iter(extremes().flat_map(watched)).len();
        let (exact, quick) = (
            extremes().map(cost).sum::<usize>(),
            extremes().count() + LOOK_COST * looks,
        );
        // A wrong value must do nothing but be stored, and then be overwritten.
        let is_harmless =
            |op: Op| is_arithmetic(op) && !op.scalar().is_some_and(|it| it.is_division());
        self.target.has("sse4.1")
            && 2 * exact >= 3 * quick.max(1)
            && self.member.generic.scalar_ops().all(is_harmless)
            && self.may_repeat_points()
    }
}

/// What a tile has seen of the watched values.
#[derive(Default)]
pub struct Watch<'f> {
    seen: FxHashSet<Lanes<'f>>,
    /// For each run of them: the sum, which keeps a NaN, and the least of the bits as integers, which is
    /// the negative zero. Runs of equal length are joined, so that few ops wait for one another.
    runs: Vec<[Value<'f>; 2]>,
}

impl<'f> Watch<'f> {
    pub fn look_at(&mut self, vectors: &Vectors<'f>, lanes: Lanes<'f>) -> Result<()> {
        if self.seen.insert(lanes) {
            let (builder, value) = (&vectors.builder, vectors.vector(lanes)?);
            self.runs
                .push([value, builder.convert(Bitcast, value, Element::I32)?]);
            self.join(builder, self.seen.len().count_ones() as usize)?;
        }
        Ok(())
    }

    /// Joins the last runs, until `count` are left.
    fn join(&mut self, builder: &Builder<'f>, count: usize) -> Result<()> {
        while let [.., [sum, least], [other_sum, other_least]] = self.runs[count - 1..] {
            self.runs.truncate(self.runs.len() - 2);
            self.runs.push([
                builder.apply(AddF, &[sum, other_sum])?,
                builder.apply(MinSI, &[least, other_least])?,
            ]);
        }
        Ok(())
    }

    /// Whether it may have seen a NaN or a negative zero. Infinities of both signs look the same.
    pub fn has_doubt(mut self, vectors: &Vectors<'f>) -> Result<Value<'f>> {
        let builder = &vectors.builder;
        self.join(builder, 1)?;
        let Some([sum, least]) = self.runs.pop() else {
            return builder.truth(false);
        };
        let negative_zero = vectors.splat(Constant::Integer(i32::MIN.into()), Element::I32)?;
        let doubts = [
            builder.compare_floats(Uno, sum, sum)?,
            builder.compare_integers(Eq, least, negative_zero)?,
        ];
        vectors.any(Lanes::Varying(builder.apply(OrI, &doubts)?))
    }
}
