//! Takes the element of each lane out of a few whole vectors, with the shuffles that the target has.

use crate::kernel::lanes::{Lanes, Vectors, shuffle};
use crate::target::Target;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::ScalarOp::{AndI, Bitcast, OrI, SIToFP, Select, SubI, TruncI, UIToFP};
use opsmith_builder::model::plan::IntegerPredicate::Ult;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::intrinsic;

/// Marks a truncation of words that hold only a byte each.
const FLAGS: &str = "overflowFlags";
const LOSES_NOTHING: &str = "#arith.overflow<nuw>";

/// An instruction that picks lanes of a vector by the numbers in another.
#[derive(Clone, Copy)]
pub struct Picker {
    intrinsic: &'static str,
    /// The integers that it works on, and how many it picks from.
    element: Element,
    width: usize,
    /// Whether it puts each byte in a word of its own. Bytes that become floats then need no widening.
    widens: bool,
}

/// Some windows, one after another, that hold the elements of all the lanes.
pub struct Near<'f> {
    picker: Picker,
    count: usize,
    /// The offset at which they start, and from there that of each lane, as the picker takes it.
    first: Value<'f>,
    places: Value<'f>,
}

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
        // Each half of the register picks from its own copy, and a place whose top bit is set picks zero.
        let places = builder.apply_with(OrI, places, 0x8080_8000_u32.cast_signed().into())?;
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
    pub fn span(self, count: usize) -> i128 {
        (count * self.width) as i128
    }

    pub fn of(target: &Target, element: Element, lanes: usize, has_floats: bool) -> Option<Self> {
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

impl<'f> Near<'f> {
    /// `first` and `places` are `i32`.
    pub fn new(
        vectors: &Vectors<'f>,
        picker: Picker,
        count: usize,
        [first, mut places]: [Value<'f>; 2],
    ) -> Result<Self> {
        let builder = &vectors.builder;
        if picker.element != Element::I32 && !picker.widens {
            places = builder.convert(TruncI, places, picker.element)?;
            places = shuffle(
                builder,
                [places; 2],
                (0..picker.width).map(|it| it % vectors.lanes),
            )?;
        }
        let first = builder.index_cast(first, Element::Index)?;
        Ok(Self {
            picker,
            count,
            first,
            places,
        })
    }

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
            let narrowing = builder.op(TruncI).operands(&[all]);
            return narrowing
                .attribute(FLAGS, builder.parse_attribute(LOSES_NOTHING)?)
                .value(of);
        }
        let picked = shuffle(builder, [all; 2], 0..vectors.lanes)?;
        builder.op(Bitcast).operands(&[picked]).value(of)
    }
}

/// What `op` gives of `bytes`, if it makes floats of them and they were picked as words. LLVM would take
/// those words for unsigned, which x86 converts slowly.
pub fn convert_picked<'f>(
    builder: &Builder<'f>,
    op: Op<'f>,
    bytes: &[Value<'f>],
    of: &[TypeRef<'f>],
) -> Result<Option<Value<'f>>> {
    let (Some(UIToFP), [bytes], &[of]) = (op.scalar(), bytes, of) else {
        return Ok(None);
    };
    let mark = builder.parse_attribute(LOSES_NOTHING)?;
    let is_marked = |it: &Op<'f>| it.scalar() == Some(TruncI) && it.attribute(FLAGS) == Some(mark);
    let words = bytes.definition().filter(is_marked).map(Op::operands);
    words
        .map(|words| builder.op(SIToFP).operands(&words).value(of))
        .transpose()
}
