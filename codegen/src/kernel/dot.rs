//! The instructions that multiply the narrow integers in two words, and add up the products.
//!
//! MLIR has no scalar op for that, so a body states it as a call that only a kernel can lower.

use super::lanes::Vectors;
use crate::target::Target;
use opsmith_builder::model::Element::{self, I8, I16, I32, U8};
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::ops::intrinsic;

/// What the name of each call starts with.
const PREFIX: &str = "llvm.opsmith.";

/// One instruction, on whole registers. On parts within its ranges, its sums wrap and none saturates.
#[derive(Clone, Copy, PartialEq)]
pub struct Dot {
    intrinsic: &'static str,
    feature: &'static str,
    register_bytes: usize,
    /// What the words of each operand hold.
    pub parts: [Element; 2],
}

/// The greatest magnitude of two signed bytes whose products with any unsigned ones have a sum of 16 bits.
const MOST_UNSATURATED: i128 = i16::MAX as i128 / (2 * u8::MAX as i128);

/// The fastest come first. The last of each width is `pmaddwd`.
const DOTS: [Dot; 11] = [
    Dot::new("x86.avx512.vpdpbusd.512", "avx512vnni", 64, [U8, I8]),
    Dot::new("x86.avx512.vpdpbusd.256", "avxvnni", 32, [U8, I8]),
    Dot::new("aarch64.neon.sdot", "dotprod", 16, [I8, I8]),
    Dot::new("aarch64.neon.udot", "dotprod", 16, [U8, U8]),
    Dot::new("x86.avx512.pmaddubs.w.512", "avx512bw", 64, [U8, I8]),
    Dot::new("x86.avx2.pmadd.ub.sw", "avx2", 32, [U8, I8]),
    Dot::new("x86.ssse3.pmadd.ub.sw.128", "ssse3", 16, [U8, I8]),
    Dot::new("x86.avx512.vpdpwssd.512", "avx512vnni", 64, [I16, I16]),
    Dot::new("x86.avx512.pmaddw.d.512", "avx512bw", 64, [I16, I16]),
    Dot::new("x86.avx2.pmadd.wd", "avx2", 32, [I16, I16]),
    Dot::new("x86.sse2.pmadd.wd", "sse2", 16, [I16, I16]),
];

impl Dot {
    const fn new(
        intrinsic: &'static str,
        feature: &'static str,
        register_bytes: usize,
        parts: [Element; 2],
    ) -> Self {
        Self {
            intrinsic,
            feature,
            register_bytes,
            parts,
        }
    }

    pub fn all_of(target: &Target) -> impl Iterator<Item = Self> {
        let (_, bytes) = target.vector_registers();
        (DOTS.into_iter()).filter(move |dot| dot.register_bytes == bytes && target.has(dot.feature))
    }

    /// How many integers a word holds.
    pub fn depth(self) -> usize {
        I32.bytes() / self.parts[0].bytes()
    }

    /// Whether it adds up pairs in 16 bits, which a second instruction then widens.
    pub fn has_two_steps(self) -> bool {
        self.intrinsic.contains("pmadd") && self.depth() == 4
    }

    /// The least and the greatest part of the operand `side` on which it is exact.
    pub fn range(self, side: usize) -> (i128, i128) {
        match self.parts[side] {
            I8 if self.has_two_steps() => (-MOST_UNSATURATED, MOST_UNSATURATED),
            part => part.range(),
        }
    }

    /// States the instruction in a body.
    pub fn state<'f>(self, builder: &Builder<'f>, words: [Value<'f>; 2]) -> Result<Value<'f>> {
        state(builder, self.intrinsic, &words)
    }

    pub fn stated_by(op: Op) -> Option<Self> {
        let name = stated_name(op)?;
        DOTS.into_iter().find(|dot| dot.intrinsic == name)
    }

    /// `start` plus the products of `words`, in each lane.
    fn add_to<'f>(
        self,
        vectors: &Vectors<'f>,
        start: Value<'f>,
        words: &[Value<'f>],
    ) -> Result<Value<'f>> {
        let (builder, name) = (&vectors.builder, format!("llvm.{}", self.intrinsic));
        let split = |word| as_lanes(builder, word, vectors.lanes * self.depth(), self.parts[0]);
        let (left, right, of) = (split(words[0])?, split(words[1])?, start.type_ref());
        if self.has_two_steps() {
            let halves = builder.vector_type([2 * vectors.lanes], builder.element_type(I16))?;
            let pairs = intrinsic(builder, &name, &[left, right], halves)?;
            let ones = vectors.splat(Constant::Integer(0x0001_0001), I32)?;
            let is_alike = |dot: &Self| dot.register_bytes == self.register_bytes;
            let widening = DOTS.into_iter().rfind(is_alike).expect("it is among them");
            return widening.add_to(vectors, start, &[pairs, ones]);
        }
        if name.contains("pmadd") {
            let sums = intrinsic(builder, &name, &[left, right], of)?;
            return builder.apply(ScalarOp::AddI, &[start, sums]);
        }
        intrinsic(builder, &name, &[start, left, right], of)
    }
}

/// States in a body the word that holds the two `bytes` of an `i16` in 16 bits each.
pub fn state_spread<'f>(
    builder: &Builder<'f>,
    pair: Value<'f>,
    bytes: Element,
) -> Result<Value<'f>> {
    state(builder, bytes.name(), &[pair])
}

fn state<'f>(builder: &Builder<'f>, name: &str, operands: &[Value<'f>]) -> Result<Value<'f>> {
    let name = format!("{PREFIX}{name}");
    intrinsic(builder, &name, operands, builder.element_type(I32))
}

fn stated_name(op: Op) -> Option<String> {
    if op.name() != "llvm.call_intrinsic" {
        return None;
    }
    let name = op.attribute("intrin")?.as_text()?;
    name.strip_prefix(PREFIX).map(String::from)
}

/// Whether `op` is one of the calls of this module. They have no effects.
pub fn is_on_words(op: Op) -> bool {
    stated_name(op).is_some()
}

/// The vector that `op` gives, if it is on words or adds a dot product. `vector` gives that of an earlier value.
pub fn expand<'f>(
    vectors: &Vectors<'f>,
    op: Op<'f>,
    vector: impl Fn(Value<'f>) -> Result<Value<'f>>,
) -> Result<Option<Value<'f>>> {
    let (builder, operands) = (&vectors.builder, op.operands());
    let words = |op: Op<'f>| Result::<Vec<_>>::from_iter(op.operands().into_iter().map(&vector));
    if op.scalar() == Some(ScalarOp::AddI)
        && let Some(products) = operands[1].definition()
        && let Some(dot) = Dot::stated_by(products)
    {
        let start = vector(operands[0])?;
        return dot.add_to(vectors, start, &words(products)?).map(Some);
    }
    if let Some(dot) = Dot::stated_by(op) {
        let zeros = vectors.splat(Constant::Integer(0), I32)?;
        return dot.add_to(vectors, zeros, &words(op)?).map(Some);
    }
    let Some(bytes) = stated_name(op).and_then(|name| Element::from_name(&name)) else {
        return Ok(None);
    };
    let narrow = as_lanes(builder, vector(operands[0])?, 2 * vectors.lanes, bytes)?;
    let wide = if bytes.is_unsigned() {
        builder.convert(ScalarOp::ExtUI, narrow, I16)?
    } else {
        builder.convert(ScalarOp::ExtSI, narrow, I16)?
    };
    as_lanes(builder, wide, vectors.lanes, I32).map(Some)
}

/// The bits of `vector`, as other lanes.
fn as_lanes<'f>(
    builder: &Builder<'f>,
    vector: Value<'f>,
    lanes: usize,
    element: Element,
) -> Result<Value<'f>> {
    let of = builder.vector_type([lanes], builder.element_type(element))?;
    builder.op("llvm.bitcast").operands(&[vector]).value(of)
}
