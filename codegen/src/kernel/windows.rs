//! A gather loads each lane by itself. But the positions of a resize, a pad or a flip lie close
//! together, so a few whole vectors and a shuffle of each give the same.

use super::Kernel;
use super::cost::OperandId;
use super::lanes::{Lanes, Vectors, shuffle};
use super::loops::Values;
use crate::target::Target;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::ScalarOp::{
    AndI, Bitcast, IndexCast, MinSI, MulI, OrI, Select, SubI, TruncI,
};
use opsmith_builder::model::plan::IntegerPredicate::{Sge, Sle, Slt, Uge, Ult};
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::intrinsic;

/// How many windows are tried, before the lanes are gathered after all.
const TRIES: [usize; 3] = [1, 2, 4];

/// An instruction that picks lanes of a vector by the numbers in another.
#[derive(Clone, Copy)]
struct Picker {
    intrinsic: &'static str,
    /// The integers that it works on, and how many it picks from.
    element: Element,
    width: usize,
    /// Whether it puts each byte in a word of its own. Bytes that become floats then need no widening.
    widens: bool,
}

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

/// Some windows, one after another, that hold the elements of all the lanes.
pub struct Near<'f> {
    picker: Picker,
    count: usize,
    /// The offset at which they start, and from there that of each lane, as the picker takes it.
    first: Value<'f>,
    places: Value<'f>,
}

/// What is known of each lookup, at each vector of its table.
pub type ByLookup<'f, T> = [((Lookup<'f>, Lanes<'f>), T)];

impl Picker {
    /// The elements of `window` at `places`, in the type of those.
    fn apply<'f>(
        self,
        builder: &Builder<'f>,
        window: Value<'f>,
        places: Value<'f>,
    ) -> Result<Value<'f>> {
        if !self.widens {
            return intrinsic(
                builder,
                self.intrinsic,
                &[window, places],
                window.type_ref(),
            );
        }
        // Each half of the register picks from its own copy. Only the lowest byte of a word counts.
        let twice = shuffle(builder, [window; 2], 0..2 * self.width)?;
        let recast = |value, of| builder.op("vector.bitcast").operands(&[value]).value(of);
        let bytes = twice.type_ref();
        recast(
            intrinsic(
                builder,
                self.intrinsic,
                &[twice, recast(places, bytes)?],
                bytes,
            )?,
            places.type_ref(),
        )
    }

    /// The elements in `count` windows.
    fn span(self, count: usize) -> i128 {
        (count * self.width) as i128
    }

    fn of(target: &Target, element: Element, lanes: usize, has_floats: bool) -> Option<Self> {
        let widens = has_floats && (element.bytes(), lanes) == (1, 8) && target.has("avx2");
        let (intrinsic, element, width) = match (element.bytes(), lanes) {
            _ if element == Element::Bool => return None,
            _ if widens => ("llvm.x86.avx2.pshuf.b", Element::I8, 16),
            (4, 8) if target.has("avx2") => ("llvm.x86.avx2.permd", Element::I32, 8),
            (4, 16) if target.has("avx512f") => {
                ("llvm.x86.avx512.permvar.si.512", Element::I32, 16)
            }
            (1, 2..=16) if target.has("ssse3") => ("llvm.x86.ssse3.pshuf.b.128", Element::I8, 16),
            (1, 2..=16) if target.has("neon") => ("llvm.aarch64.neon.tbl1", Element::I8, 16),
            _ => return None,
        };
        Some(Self {
            intrinsic,
            element,
            width,
            widens,
        })
    }
}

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
        let mut places = builder.apply(
            SubI,
            &[self.offsets, vectors.vector(Lanes::Uniform(first))?],
        )?;
        if picker.element != Element::I32 && !picker.widens {
            places = builder.convert(TruncI, places, picker.element)?;
            places = shuffle(
                builder,
                [places; 2],
                (0..picker.width).map(|it| it % vectors.lanes),
            )?;
        }
        let first = builder.index_cast(first, Element::Index)?;
        Ok(Near {
            picker,
            count,
            first,
            places,
        })
    }
}

impl<'f> Near<'f> {
    /// The element of each lane, if position zero is at `pointer`. It also reads those between them.
    pub fn pick(
        &self,
        vectors: &Vectors<'f>,
        pointer: Value<'f>,
        element: Element,
    ) -> Result<Value<'f>> {
        let (builder, picker) = (&vectors.builder, self.picker);
        let window = Vectors {
            lanes: picker.width,
            ..*vectors
        };
        let number = |number| builder.constant(Constant::Integer(number), self.places.type_ref());
        let mut within = self.places;
        if self.count > 1 {
            within = builder.apply(AndI, &[within, number(picker.span(1) - 1)?])?;
        }
        let mut all = within;
        for each in (0..self.count).rev() {
            let offset =
                Lanes::Consecutive(builder.apply_with(SubI, self.first, -picker.span(each))?);
            let loaded = window.load(pointer, picker.element, offset, None)?.value();
            let picked = picker.apply(builder, loaded, within)?;
            let is_here =
                builder.compare_integers(Ult, self.places, number(picker.span(each + 1))?)?;
            all = if each + 1 == self.count {
                picked
            } else {
                builder.apply(Select, &[is_here, picked, all])?
            };
        }
        let of = vectors.of(builder.element_type(element))?;
        if picker.widens {
            return builder.convert(TruncI, all, element);
        }
        let picked = shuffle(builder, [all; 2], 0..vectors.lanes)?;
        builder.op(Bitcast).operands(&[picked]).value(of)
    }
}
