//! One factor of a contraction, as an operand of a dot-product instruction.

use super::factor::Factor;
use super::ranges::{Range, range};
use super::weights::Weights;
use super::{Contraction, LEAST_USES};
use crate::kernel::dot::{Dot, state_spread};
use crate::split::excerpt::Excerpt;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Result, Value};

/// A factor as `part - lift - zero_point`, where the part fits the instruction.
pub struct Side<'f> {
    /// It gives the part without its lift.
    pub factor: Factor<'f>,
    pub lift: i128,
    /// It does not change with any reduction.
    pub zero_point: Option<Excerpt<'f>>,
    /// The values of the factor, if they are constant.
    pub weights: Option<Weights>,
    /// The type of the operand's bytes, if they stay bytes whatever the instruction takes. Unless they
    /// are constant, they are then read where they are.
    pub bytes: Option<Element>,
}

impl<'f> Side<'f> {
    /// `None` unless a part of `value` lies from `least` to `greatest`.
    pub fn new(
        contraction: &Contraction<'_, 'f>,
        value: Value<'f>,
        (least, greatest): Range,
    ) -> Option<Self> {
        let fitted = |value, zero_point| {
            let factor = Factor::new(contraction, value)?;
            let mut constants = contraction.constants.iter();
            let weights = constants.find_map(|bytes| bytes.weights(&factor));
            let (low, high) = weights.as_ref().map_or_else(|| range(value), |it| it.range);
            let lift = 0.max(least - low).min(greatest - high);
            (low + lift >= least).then_some(Self {
                factor,
                lift,
                zero_point,
                weights,
                bytes: None,
            })
        };
        let without_zero_point = || {
            let difference = value.definition()?;
            let zero_point = Excerpt::of(contraction.generic, &[difference.operand(1)?]);
            let is_fixed = zero_point
                .loops()
                .iter()
                .all(|&it| !contraction.reduces[it]);
            if difference.scalar() != Some(ScalarOp::SubI) || !is_fixed {
                return None;
            }
            fitted(difference.operand(0)?, Some(zero_point))
        };
        match (fitted(value, None), without_zero_point()) {
            // Only the bytes themselves can be read where they are, or packed beforehand.
            (Some(whole), Some(bare)) => {
                let is_better = whole.lift != 0
                    || bare.weights.is_some()
                    || contraction.is_seldom_used(&whole.factor);
                Some(if is_better { bare } else { whole })
            }
            (whole, bare) => whole.or(bare),
        }
    }

    pub fn has_offset(&self) -> bool {
        self.lift != 0 || self.zero_point.is_some()
    }

    /// Whether each call copies it into words.
    pub fn is_copied(&self) -> bool {
        self.weights.is_none() && self.bytes.is_none()
    }

    /// Decides whether it stays bytes, for words along the loop `index`. Pairs of bytes are spread at
    /// each use, so wide parts are better if there are many uses.
    pub fn choose_bytes(&mut self, contraction: &Contraction<'_, 'f>, dot: Dot, index: usize) {
        let takes_bytes = dot.parts[0].bytes() == 1;
        self.bytes = if let Some(weights) = &self.weights {
            let uses = contraction.uses(&self.factor).as_constant();
            (takes_bytes || uses < Some(LEAST_USES)).then_some(weights.element)
        } else {
            let is_better = takes_bytes || contraction.is_seldom_used(&self.factor);
            let is_in_place = is_better && self.has_words(index, dot.depth());
            self.factor.widened_bytes().filter(|_| is_in_place)
        };
    }

    /// Whether the operand has whole words along the loop `index` already.
    fn has_words(&self, index: usize, depth: usize) -> bool {
        let (main, of) = (&self.factor.main, self.factor.main.value.type_ref());
        let moving = main
            .subscripts
            .iter()
            .filter(|it| it.indices().contains(&index));
        self.lift == 0
            && of.is_memref()
            && of.is_row_major()
            && main.subscripts.last().and_then(|it| it.as_index()) == Some(index)
            && moving.count() == 1
            && matches!(of.shape().last(), Some(Some(size)) if size % depth == 0)
    }

    /// The word that the instruction takes, for an element of the array of words.
    pub fn word(&self, builder: &Builder<'f>, element: Value<'f>) -> Result<Value<'f>> {
        match self.bytes {
            Some(bytes) if element.element() == Some(Element::I16) => {
                state_spread(builder, element, bytes)
            }
            _ => Ok(element),
        }
    }
}
