//! A gather loads each lane by itself. But the positions of a resize, a pad or a flip lie close
//! together, so a few whole vectors and a shuffle of each give the same.

use super::lanes::{Lanes, Vectors, shuffle};
use crate::target::Target;
use opsmith_builder::model::ScalarOp::{AndI, Bitcast, MinSI, MulI, Select, SubI, TruncI};
use opsmith_builder::model::plan::IntegerPredicate::{Sge, Sle, Uge, Ult};
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::ops::intrinsic;

/// How many windows are tried, before the lanes are gathered after all.
const TRIES: [usize; 2] = [1, 4];

/// An instruction that picks lanes of a vector by the numbers in another.
#[derive(Clone, Copy)]
pub struct Picker {
    intrinsic: &'static str,
    /// The integers that it works on, and how many it picks from.
    element: Element,
    width: usize,
}

/// The positions that the lanes read in one dimension.
pub struct Row<'f> {
    /// The address of position zero.
    pub pointer: Value<'f>,
    pub element: Element,
    /// A vector of indices, each of which is below `size`.
    pub positions: Value<'f>,
    pub size: Value<'f>,
    pub step: Value<'f>,
}

/// Emits the load where the lanes are too far apart.
pub type Gather<'a, 'f> = &'a dyn Fn(&Builder<'f>) -> Result<Value<'f>>;

impl Picker {
    pub fn of(target: &Target, element: Element, lanes: usize) -> Option<Self> {
        let (intrinsic, element, width) = match (element.bytes(), lanes) {
            _ if element == Element::Bool => return None,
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
        })
    }

    /// The elements of `row`. It also reads others between the row's first and its last.
    pub fn load<'f>(
        self,
        vectors: &Vectors<'f>,
        row: &Row<'f>,
        gather: Gather<'_, 'f>,
    ) -> Result<Value<'f>> {
        let builder = &vectors.builder;
        let last = builder.apply_with(SubI, row.size, 1)?;
        let last = builder.apply(MulI, &[last, row.step])?;
        let step = Lanes::Uniform(builder.index_cast(row.step, Element::I32)?);
        let positions = builder.index_cast(row.positions, Element::I32)?;
        let offsets = builder.apply(MulI, &[positions, vectors.vector(step)?])?;
        let ends = [
            vectors.lane(offsets, 0)?,
            vectors.lane(offsets, vectors.lanes - 1)?,
        ];
        let near = Near {
            picker: self,
            row,
            offsets,
            least: builder.index_cast(builder.apply(MinSI, &ends)?, Element::Index)?,
            last,
        };
        near.try_each(vectors, &TRIES, gather)
    }
}

struct Near<'a, 'f> {
    picker: Picker,
    row: &'a Row<'f>,
    /// Those of the lanes, as `i32`. They are right only if `last` fits that.
    offsets: Value<'f>,
    /// A guess at the least of those.
    least: Value<'f>,
    /// The offset of the row's last element.
    last: Value<'f>,
}

impl<'f> Near<'_, 'f> {
    fn try_each(
        &self,
        vectors: &Vectors<'f>,
        tries: &[usize],
        gather: Gather<'_, 'f>,
    ) -> Result<Value<'f>> {
        let (builder, &[count, ref later @ ..]) = (&vectors.builder, tries) else {
            return gather(&vectors.builder);
        };
        let span = (count * self.picker.width) as i128;
        let latest = builder.apply_with(SubI, self.last, span - 1)?;
        let first = builder.apply(MinSI, &[self.least, latest])?;
        let start = vectors.vector(Lanes::Uniform(builder.index_cast(first, Element::I32)?))?;
        let places = builder.apply(SubI, &[self.offsets, start])?;
        let limit = vectors.splat(Constant::Integer(span), Element::I32)?;
        let is_far = vectors.any(Lanes::Varying(
            builder.compare_integers(Uge, places, limit)?,
        ))?;
        let fits = [
            builder.compare_integers(Sge, latest, builder.index(0)?)?,
            builder.compare_integers(Sle, self.last, builder.index(i32::MAX.into())?)?,
        ];
        let choice = [is_far, builder.truth(false)?, builder.apply(AndI, &fits)?];
        let of = vectors.of(builder.element_type(self.row.element))?;
        let guess = [builder.apply(Select, &choice)?, builder.truth(true)?];
        let is_near = intrinsic(builder, "llvm.expect", &guess, guess[0].type_ref())?;
        let loaded = builder.if_else(is_near, &[of], |inside, is_near| {
            let vectors = Vectors {
                builder: *inside,
                ..*vectors
            };
            if !is_near {
                return Ok(vec![self.try_each(&vectors, later, gather)?]);
            }
            let picked = self.pick(&vectors, first, places, count)?;
            Ok(vec![inside.op(Bitcast).operands(&[picked]).value(of)?])
        })?;
        Ok(loaded[0])
    }

    /// The elements at `places` of `count` windows, which start at the offset `first`.
    fn pick(
        &self,
        vectors: &Vectors<'f>,
        first: Value<'f>,
        mut places: Value<'f>,
        count: usize,
    ) -> Result<Value<'f>> {
        let (builder, Picker { element, width, .. }) = (&vectors.builder, self.picker);
        let window = Vectors {
            lanes: width,
            ..*vectors
        };
        if element != Element::I32 {
            places = builder.convert(TruncI, places, element)?;
        }
        let places = shuffle(
            builder,
            [places; 2],
            (0..width).map(|it| it % vectors.lanes),
        )?;
        let number = |number: usize| window.splat(Constant::Integer(number as i128), element);
        let within = builder.apply(AndI, &[places, number(width - 1)?])?;
        let mut all = within;
        for start in (0..count).rev().map(|each| each * width) {
            let offset = Lanes::Consecutive(builder.apply_with(SubI, first, -(start as i128))?);
            let loaded = window
                .load(self.row.pointer, element, offset, None)?
                .value();
            let of = loaded.type_ref();
            let picked = intrinsic(builder, self.picker.intrinsic, &[loaded, within], of)?;
            let is_here = builder.compare_integers(Ult, places, number(start + width)?)?;
            all = if start + width == count * width {
                picked
            } else {
                builder.apply(Select, &[is_here, picked, all])?
            };
        }
        shuffle(builder, [all; 2], 0..vectors.lanes)
    }
}
