//! Restates a contraction of floats on copies of the factors that it would decode at each use.

use super::Contraction;
use super::factor::Factor;
use crate::split::excerpt::Excerpt;
use crate::split::piece::Cutter;
use opsmith_builder::model::ScalarOp::{AddF, ExtF, MulF, SIToFP, UIToFP};
use opsmith_builder::{Builder, Result};
use opsmith_transforms::stock::structured::Access;

/// To widen a float costs little, so it takes this many uses to repay a copy.
const LEAST_USES_OF_WIDENED: i128 = 48;

/// Each factor, if it is copied.
pub struct Decoded<'f>([Option<Factor<'f>>; 2]);

impl<'f> Decoded<'f> {
    pub fn choose(contraction: &Contraction<'_, 'f>) -> Option<Self> {
        // A test of dynamic sizes would keep attention's two products from sharing a kernel.
        let is_static = contraction
            .extents
            .iter()
            .all(|it| it.as_constant().is_some());
        let repays = |factor: &Factor| {
            let ops = factor.excerpt.ops.iter().flat_map(|op| op.walk());
            let scalars = Vec::from_iter(ops.filter_map(|op| op.scalar()));
            if scalars.contains(&SIToFP) || scalars.contains(&UIToFP) {
                return !contraction.is_seldom_used(factor);
            }
            let uses = contraction.uses(factor).as_constant();
            scalars.contains(&ExtF) && is_static && uses >= Some(LEAST_USES_OF_WIDENED)
        };
        let factors = (contraction.factors).map(|it| Factor::new(contraction, it).filter(repays));
        factors.iter().any(Option::is_some).then_some(Self(factors))
    }

    pub fn copied(&self) -> impl Iterator<Item = &Factor<'f>> {
        self.0.iter().flatten()
    }

    pub fn build(
        &self,
        builder: &Builder<'f>,
        cutter: &mut Cutter<'f>,
        contraction: &Contraction<'_, 'f>,
    ) -> Result<()> {
        let (mut inputs, mut sides) = (Vec::new(), Vec::new());
        for (factor, value) in self.0.iter().zip(contraction.factors) {
            let Some(factor) = factor else {
                let excerpt = Excerpt::of(contraction.generic, &[value]);
                sides.push((inputs.len(), Some(excerpt.clone())));
                inputs.extend(excerpt.reads);
                continue;
            };
            let element = value.element().expect("a kernel has only plain elements");
            let copy = cutter.allocate(builder, element, &factor.sizes(cutter, contraction))?;
            let written = Access::whole(copy);
            factor.write(builder, cutter, contraction, written, |_, value| Ok(value))?;
            sides.push((inputs.len(), None));
            inputs.push(factor.access(copy));
        }
        let outline = contraction.outline(inputs, contraction.output().clone());
        outline.build(builder, cutter, |inside, place, elements| {
            let mut factors = Vec::new();
            for (first, excerpt) in &sides {
                factors.push(match excerpt {
                    Some(excerpt) => excerpt.copy(inside, place, &elements[*first..])?[0],
                    None => elements[*first],
                });
            }
            let sides = [
                elements[outline.inputs.len()],
                inside.apply(MulF, &factors)?,
            ];
            Ok(vec![inside.apply(AddF, &sides)?])
        })
    }
}
