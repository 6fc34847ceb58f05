//! A gather loads each lane by itself. But the positions of a resize, a pad or a flip lie close
//! together, so a few whole vectors and a shuffle of each give the same.

mod picker;

use super::Kernel;
use super::cost::OperandId;
use super::lanes::{Lanes, Vectors};
use super::loops::Values;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::ScalarOp::{AndI, IndexCast, MinSI, MulI, OrI, Select, SubI};
use opsmith_builder::model::plan::IntegerPredicate::{Sge, Sle, Slt, Uge};
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use picker::Picker;

pub use picker::{Near, convert_picked};

/// How many windows are tried, before the lanes are gathered after all.
const TRIES: [usize; 3] = [1, 2, 4];

/// A dimension of a memref, and the input that holds the position of each lane in it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Lookup<'f> {
    memref: Value<'f>,
    pub axis: usize,
    pub table: OperandId,
}

/// Where the lanes of a lookup lie. The rows of a tile have this in common.
pub struct Spread<'f> {
    picker: Picker,
    /// Those of the lanes, as `i32`. They are right only if `last` fits that.
    offsets: Value<'f>,
    /// The least of those.
    least: Value<'f>,
    /// The offset of the last element of the dimension.
    last: Value<'f>,
}

/// What is known of each lookup, at each vector of its table.
pub type ByLookup<'f, T> = [((Lookup<'f>, Lanes<'f>), T)];

impl<'f> Kernel<'_, 'f> {
    /// What `op` looks up, if it is a load whose one moving position comes from a table along the lanes.
    /// Such a position is likely to move slowly.
    pub(super) fn lookup(&self, op: Op<'f>) -> Option<Lookup<'f>> {
        let (nest, vector, body) = (self.nest, self.schedule.vector, self.member.generic.body);
        if op.name() != "memref.load" || op.block() != Some(body) {
            return None;
        }
        let table_of = |position: Value<'f>| {
            let cast = position
                .definition()
                .filter(|op| op.scalar() == Some(IndexCast));
            let entry = cast.and_then(|op| op.operand(0)).unwrap_or(position);
            let table = self.member.operand_of(entry)?;
            let moves = nest
                .active()
                .all(|at| nest.depends(table, at) == (at == vector));
            (moves && nest.depends(table, vector) && !nest.is_output(table)).then_some(table)
        };
        let (memref, positions) = (op.operands()[0], op.operands().into_iter().skip(1));
        let mut tables = positions
            .enumerate()
            .filter_map(|(axis, it)| Some((axis, table_of(it)?)));
        let (axis, table) = tables.next()?;
        tables.next().is_none().then_some(Lookup {
            memref,
            axis,
            table,
        })
    }

    /// `positions` are what the table of `lookup` has for the lanes, and `first` is that of the first. `None`
    /// if the target cannot pick them.
    pub(super) fn spread(
        &self,
        builder: &Builder<'f>,
        lookup: Lookup<'f>,
        [first, positions]: [Value<'f>; 2],
    ) -> Result<Option<Spread<'f>>> {
        let (vectors, Some(buffer)) = (self.vectors(builder), self.member.buffer(lookup.memref))
        else {
            return Ok(None);
        };
        let Some(picker) = Picker::of(
            self.target,
            buffer.element,
            vectors.lanes,
            self.nest.body.has_floats,
        ) else {
            return Ok(None);
        };
        let (size, step) = (&buffer.sizes[lookup.axis], &buffer.steps[lookup.axis]);
        let last = (size.clone() - 1.into()) * step.clone();
        let step = builder.index_cast(self.symbols.compute(builder, step)?, Element::I32)?;
        let narrow = |it| builder.index_cast(builder.index_cast(it, Element::Index)?, Element::I32);
        let offsets = builder.apply(
            MulI,
            &[narrow(positions)?, vectors.vector(Lanes::Uniform(step))?],
        )?;
        let least = least_of(
            &vectors,
            offsets,
            builder.apply(MulI, &[narrow(first)?, step])?,
        )?;
        let last = self.symbols.compute(builder, &last)?;
        Ok(Some(Spread {
            picker,
            offsets,
            least,
            last,
        }))
    }
}

/// The least of `offsets`. That is mostly the `first`, and with a branch no load waits for the comparison.
fn least_of<'f>(vectors: &Vectors<'f>, offsets: Value<'f>, first: Value<'f>) -> Result<Value<'f>> {
    let builder = &vectors.builder;
    let is_less = builder.compare_integers(Slt, offsets, vectors.vector(Lanes::Uniform(first))?)?;
    let least = builder.if_else(
        vectors.any(Lanes::Varying(is_less))?,
        &[first.type_ref()],
        |inside, has_less| {
            if !has_less {
                return Ok(vec![first]);
            }
            let vectors = Vectors {
                builder: *inside,
                ..*vectors
            };
            Ok(vec![vectors.fold(offsets, |left, &right| {
                inside.apply(MinSI, &[left, right])
            })?])
        },
    )?;
    Ok(least[0])
}

/// Runs `body` with the fewest windows that serve all of `spreads`, or else with none. So a whole tile
/// takes one branch, however many loads it has.
pub fn with_windows<'f>(
    vectors: &Vectors<'f>,
    spreads: &ByLookup<'f, Spread<'f>>,
    types: &[TypeRef<'f>],
    body: &dyn Fn(&Builder<'f>, &ByLookup<'f, Near<'f>>) -> Values<'f>,
) -> Values<'f> {
    let tries = if spreads.is_empty() { &[][..] } else { &TRIES };
    try_each(vectors, tries, spreads, types, body)
}

fn try_each<'f>(
    vectors: &Vectors<'f>,
    tries: &[usize],
    spreads: &ByLookup<'f, Spread<'f>>,
    types: &[TypeRef<'f>],
    body: &dyn Fn(&Builder<'f>, &ByLookup<'f, Near<'f>>) -> Values<'f>,
) -> Values<'f> {
    let (builder, &[count, ref later @ ..]) = (&vectors.builder, tries) else {
        return body(&vectors.builder, &[]);
    };
    let (mut fits, mut is_far) = (
        builder.truth(true)?,
        vectors.splat(Constant::Integer(0), Element::Bool)?,
    );
    for (_, spread) in spreads {
        let span = spread.picker.span(count);
        for (predicate, bound) in [(Sge, span - 1), (Sle, i32::MAX.into())] {
            let holds = builder.compare_integers(predicate, spread.last, builder.index(bound)?)?;
            fits = builder.apply(AndI, &[fits, holds])?;
        }
        let places = builder.apply(
            SubI,
            &[
                spread.offsets,
                vectors.vector(Lanes::Uniform(spread.least))?,
            ],
        )?;
        let limit = vectors.splat(Constant::Integer(span), Element::I32)?;
        is_far = builder.apply(
            OrI,
            &[is_far, builder.compare_integers(Uge, places, limit)?],
        )?;
    }
    let choice = [
        vectors.any(Lanes::Varying(is_far))?,
        builder.truth(false)?,
        fits,
    ];
    builder.if_else(builder.apply(Select, &choice)?, types, |inside, is_near| {
        let vectors = Vectors {
            builder: *inside,
            ..*vectors
        };
        if !is_near {
            return try_each(&vectors, later, spreads, types, body);
        }
        let near =
            |(key, spread): &(_, Spread<'f>)| spread.near(&vectors, count).map(|it| (*key, it));
        body(
            inside,
            &Result::<Vec<_>>::from_iter(spreads.iter().map(near))?,
        )
    })
}

impl<'f> Spread<'f> {
    /// The windows end at the last element at the latest, so they lie inside if the positions do.
    fn near(&self, vectors: &Vectors<'f>, count: usize) -> Result<Near<'f>> {
        let (builder, picker) = (&vectors.builder, self.picker);
        let latest = builder.apply_with(SubI, self.last, picker.span(count) - 1)?;
        let first = builder.apply(
            MinSI,
            &[self.least, builder.index_cast(latest, Element::I32)?],
        )?;
        let start = vectors.vector(Lanes::Uniform(first))?;
        Near::new(
            vectors,
            picker,
            count,
            [first, builder.apply(SubI, &[self.offsets, start])?],
        )
    }
}
