//! The instructions of AVX-512 that LLVM finds in no portable code.

use super::real::Real;
use crate::kernel::lanes::shuffle;
use opsmith_builder::model::{Constant, Element};
use opsmith_builder::{Result, Value};
use opsmith_transforms::stock::ops::intrinsic;
use std::ops::Range;

impl<'f> Real<'_, 'f> {
    /// Whether the target has AVX-512, and the type halves down to one of its registers.
    pub fn suits_avx512(&self) -> bool {
        let fills = |lanes: usize| lanes.is_power_of_two() && lanes >= self.pick(16, 8);
        self.target.has("avx512f") && matches!(self.of.shape()[..], [Some(lanes)] if fills(lanes))
    }

    /// `x * 2 ^ n`, which for an infinite `n` is zero or infinity.
    pub fn scale(&self, x: Value<'f>, n: Value<'f>) -> Result<Value<'f>> {
        let all_lanes = (-1, self.pick(Element::I16, Element::I8));
        let current_rounding = (4, Element::I32);
        let name = self.pick("mask.scalef.ps", "mask.scalef.pd");
        self.intrinsic(name, &[x, n, x], &[all_lanes, current_rounding])
    }

    /// The bits that two or more of the three have.
    pub fn majority(&self, bits: [Value<'f>; 3]) -> Result<Value<'f>> {
        let name = self.pick("pternlog.d", "pternlog.q");
        self.intrinsic(name, &bits, &[(0b1110_1000, Element::I32)])
    }

    /// Calls `name` on each register of `vectors`, with the same `integers` after them.
    fn intrinsic(
        &self,
        name: &str,
        vectors: &[Value<'f>],
        integers: &[(i128, Element)],
    ) -> Result<Value<'f>> {
        let (builder, of) = (self.builder, vectors[0].type_ref());
        let lanes: usize = of.shape().into_iter().flatten().product();
        if lanes > self.pick(16, 8) {
            let half = |picks: Range<usize>| {
                let halves = vectors
                    .iter()
                    .map(|&vector| shuffle(builder, [vector; 2], picks.clone()));
                self.intrinsic(name, &halves.collect::<Result<Vec<_>>>()?, integers)
            };
            return shuffle(
                builder,
                [half(0..lanes / 2)?, half(lanes / 2..lanes)?],
                0..lanes,
            );
        }
        let mut operands = vectors.to_vec();
        for &(value, element) in integers {
            operands
                .push(builder.constant(Constant::Integer(value), builder.element_type(element))?);
        }
        let name = format!("llvm.x86.avx512.{name}.512");
        intrinsic(builder, &name, &operands, of)
    }
}
