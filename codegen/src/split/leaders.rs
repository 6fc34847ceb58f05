//! An `argmax` of one row must take its elements in order, so it fills no lanes. But few of them beat
//! the best so far. A vector pass finds the best of each block, and only a block that could win is run.

use super::chunks::{ChunkResults, reduce_chunks};
use super::excerpt::Excerpt;
use super::piece::{Cutter, Piece, can_shift};
use super::points::only_if;
use super::sizes::Sizes;
use crate::kernel::has_kernel;
use crate::scalars::constants::{constant, evaluate};
use crate::scalars::linear::predicate;
use opsmith_builder::model::ScalarOp::{self, *};
use opsmith_builder::model::plan::FloatPredicate;
use opsmith_builder::model::plan::IntegerPredicate::{Ne, Sge, Sgt, Uge, Ugt, Ule, Ult};
use opsmith_builder::model::quantity::Operator::Mod;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Op, Result, Size, Value};
use opsmith_transforms::fusion::has_all_loops;
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::structured::{Generic, position};
use rustc_hash::FxHashMap;

const BLOCK_POINTS: i128 = 128;

/// Of this many blocks in a random order, about a quarter have to run.
const FEWEST_BLOCKS: i128 = 16;

/// A body that changes no output unless `candidate` is at least as good as the accumulator of `output`.
struct Contest<'f> {
    candidate: Value<'f>,
    output: usize,
    element: Element,
    greater_wins: bool,
}

/// What a value of the body is, if the candidate loses.
#[derive(Clone, Copy, PartialEq)]
enum Outcome<'f> {
    Same(Value<'f>),
    Truth(bool),
}

/// How a candidate compares with the best so far. Neither is NaN.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Worse,
    /// It is equal, and no better in the sign of a zero.
    Tied,
}

pub fn skip_losers<'f>(module: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    let mut long = Vec::from_iter(0..generic.reduces.len());
    long.retain(|&index| generic.static_extent(index) != Some(1));
    let (&[along], [_, _, ..]) = (&long[..], &generic.outputs[..]) else {
        return Ok(());
    };
    let is_short = |extent| (extent as i128) < BLOCK_POINTS * FEWEST_BLOCKS;
    let is_fit = !generic.outputs.iter().any(|it| it.has_loop(along))
        && !generic.static_extent(along).is_some_and(is_short)
        && generic.accesses().all(|access| can_shift(access, along))
        && !is_in_loop(generic.op);
    let builder = module.at(generic.op);
    if is_fit
        && let Some(contest) = Contest::of(generic)
        && has_kernel(&builder, generic)?
        && let Some(sizes) = Sizes::new(module, generic)?
    {
        contest.build(&builder, generic, along, Cutter::new(sizes, generic)?)?;
        builder.erase(generic.op)?;
    }
    Ok(())
}

impl<'f> Contest<'f> {
    fn of(generic: &Generic<'f>) -> Option<Self> {
        let accumulators = generic.accumulators();
        let is_test = |op: &Op| matches!(op.scalar(), Some(CmpF | CmpI));
        let test = generic.scalar_ops().filter(is_test).find_map(|test| {
            let sides = test.operands();
            let output = accumulators.iter().position(|it| sides.contains(it))?;
            let candidate = sides.into_iter().find(|it| !accumulators.contains(it))?;
            Some((candidate, output))
        });
        let (candidate, output) = test.filter(|_| Excerpt::whole(generic).is_total())?;
        let excerpt = Excerpt::of(generic, &[candidate]);
        let used = Vec::from_iter(excerpt.ops.iter().flat_map(|op| op.used_values()));
        let has_extents = has_all_loops(generic.reduces.len(), excerpt.reads.iter());
        if !has_extents
            || excerpt.counted().next().is_some()
            || accumulators.iter().any(|it| used.contains(it))
        {
            return None;
        }
        let element = candidate.type_ref().element()?;
        let contests = [true, false].map(|greater_wins| Self {
            candidate,
            output,
            element,
            greater_wins,
        });
        (contests.into_iter()).find(|contest| contest.ignores(generic, Standing::Worse))
    }

    /// Whether each output keeps its value if the candidate has this `standing`.
    fn ignores(&self, generic: &Generic<'f>, standing: Standing) -> bool {
        let accumulators = generic.accumulators();
        let mut outcomes = FxHashMap::default();
        let outcome = |outcomes: &FxHashMap<_, _>, value| match constant(value) {
            Some(Constant::Integer(truth)) if value.type_ref().element() == Some(Element::Bool) => {
                Outcome::Truth(truth == 1)
            }
            _ => outcomes
                .get(&value)
                .copied()
                .unwrap_or(Outcome::Same(value)),
        };
        for op in generic.scalar_ops() {
            let operands = Vec::from_iter(op.operands().iter().map(|&it| outcome(&outcomes, it)));
            let known = self.follow(op, &operands, accumulators[self.output], standing);
            outcomes.extend(op.results().zip(known));
        }
        let mut pairs = generic.yields().into_iter().zip(accumulators);
        pairs.all(|(next, old)| outcome(&outcomes, next) == Outcome::Same(old))
    }

    /// The result of `op`, if only the order of the candidate and `best` decides it.
    fn follow(
        &self,
        op: Op<'f>,
        operands: &[Outcome<'f>],
        best: Value<'f>,
        standing: Standing,
    ) -> Option<Outcome<'f>> {
        use Outcome::{Same, Truth};
        // Any two numbers in the same order can stand for them.
        let is_greater = self.greater_wins == (standing == Standing::Tied);
        let ranks =
            [(best, self.greater_wins), (self.candidate, is_greater)].map(|(value, is_greater)| {
                (Same(value), Constant::of(is_greater.into(), self.element))
            });
        let ranked = || {
            let rank = |side| Some(ranks.iter().find(|(it, _)| it == side)?.1);
            evaluate(op, &operands.iter().map(rank).collect::<Option<Vec<_>>>()?)
        };
        Some(match (op.scalar()?, operands) {
            (Select, &[Truth(holds), then, otherwise]) => [otherwise, then][usize::from(holds)],
            (AndI, &[Truth(false), _] | &[_, Truth(false)]) => Truth(false),
            (AndI, &[Truth(true), other] | &[other, Truth(true)]) => other,
            (OrI, &[Truth(true), _] | &[_, Truth(true)]) => Truth(true),
            (OrI, &[Truth(false), other] | &[other, Truth(false)]) => other,
            (XorI, &[Truth(left), Truth(right)]) => Truth(left != right),
            (CmpI, _) if matches!(predicate(op)?, Ult | Ule | Ugt | Uge) => return None,
            (CmpI | CmpF, _) => Truth(ranked()? == Constant::Integer(1)),
            // Among tied zeros, the opposite op could choose the other sign.
            (own @ (MaximumF | MinimumF), _) if own != self.combiner() => return None,
            (MaximumF | MinimumF | MaxSI | MinSI, _) => {
                let chosen = ranked()?;
                ranks.iter().find(|(_, rank)| *rank == chosen)?.0
            }
            _ => return None,
        })
    }

    /// The op that keeps the better of two, or a NaN.
    fn combiner(&self) -> ScalarOp {
        match (self.element.is_float(), self.greater_wins) {
            (true, true) => MaximumF,
            (true, false) => MinimumF,
            (false, true) => MaxSI,
            (false, false) => MinSI,
        }
    }

    /// Whether a block whose best is `leader` could change an output.
    fn may_win(
        &self,
        builder: &Builder<'f>,
        generic: &Generic<'f>,
        [leader, best]: [Value<'f>; 2],
    ) -> Result<Value<'f>> {
        let [high, low] = if self.greater_wins {
            [leader, best]
        } else {
            [best, leader]
        };
        let ignores_ties = self.ignores(generic, Standing::Tied);
        if !self.element.is_float() {
            return builder.compare_integers(if ignores_ties { Sgt } else { Sge }, high, low);
        }
        let is_no_worse = builder.compare_floats(FloatPredicate::Uge, high, low)?;
        if !ignores_ties {
            return Ok(is_no_worse);
        }
        let word = builder.integer_type(self.element.bits())?;
        let bits = |side| builder.op(Bitcast).operands(&[side]).value(word);
        let tests = [
            builder.compare_integers(Ne, bits(high)?, bits(low)?)?,
            builder.compare_floats(FloatPredicate::Uno, high, low)?,
        ];
        builder.apply(AndI, &[is_no_worse, builder.apply(OrI, &tests)?])
    }

    fn build(
        &self,
        builder: &Builder<'f>,
        generic: &Generic<'f>,
        along: usize,
        mut cutter: Cutter<'f>,
    ) -> Result<()> {
        let (excerpt, width) = (
            Excerpt::of(generic, &[self.candidate]),
            Quantity::from(BLOCK_POINTS),
        );
        let identity = self
            .combiner()
            .identity(self.element)
            .expect("it is associative");
        let start = builder.constant(identity, self.candidate.type_ref())?;
        let keep_better = |inside: &Builder<'f>, arguments: &[Value<'f>]| {
            let place =
                |at: &Builder<'f>, it: &Quantity| at.quantity(it, |index| at.loop_index(index));
            let candidate = excerpt.copy(inside, &place, arguments)?[0];
            inside.apply(
                self.combiner(),
                &[candidate, arguments[excerpt.reads.len()]],
            )
        };
        let ChunkResults {
            results: leaders,
            count,
        } = reduce_chunks(
            builder,
            &mut cutter,
            (along, &width),
            &excerpt.reads,
            start,
            keep_better,
        )?;

        let whole = Piece::whole(&cutter.sizes.extents);
        let run = |builder: &Builder<'f>, cutter: &mut Cutter<'f>, piece: &Piece| {
            let accesses = [&generic.inputs[..], &generic.outputs];
            let body = |inside: &_, indices: &[_], arguments: &[_]| {
                Excerpt::whole(generic).copy_at(inside, indices, arguments)
            };
            cutter
                .build(builder, piece, &generic.reduces, accesses, body)
                .map(drop)
        };
        let (zero, best) = (builder.index(0)?, &generic.outputs[self.output]);
        let place = position(builder, best, &vec![zero; generic.reduces.len()])?;
        let bounds = [
            zero,
            cutter.sizes.symbols.compute(builder, &count)?,
            builder.index(1)?,
        ];
        builder.for_loop(bounds, &[], |builder, block, _| {
            let sides = [
                builder.load(leaders, &[block])?,
                builder.load(best.value, &place)?,
            ];
            let first = cutter.sizes.symbols.size(Size::Dynamic(block)) * width.clone();
            let piece = whole.with(along, first, width.clone());
            let may_win = self.may_win(builder, generic, sides)?;
            only_if(builder, Some(may_win), |builder| {
                run(builder, &mut cutter, &piece)
            })?;
            Ok(Vec::new())
        })?;
        let left = whole.extents[along].clone().apply(Mod, width.clone());
        let rest = whole.with(along, count * width, left);
        if !rest.is_empty() {
            run(builder, &mut cutter, &rest)?;
        }
        Ok(())
    }
}
