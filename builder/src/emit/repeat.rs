//! Emits the loops of a plan as `scf.for`, which carries each tensor that its steps write.

use super::Emitter;
use crate::Result;
use opsmith_model::Container;
use opsmith_model::plan::{Plan, Repeat};

impl Emitter<'_, '_> {
    pub(super) fn emit_repeat(&mut self, plan: &Plan, repeat: &Repeat) -> Result<()> {
        if self.evaluate(&repeat.rounds) == Some(0) {
            return Ok(());
        }
        // What is first asked for inside the loop would otherwise be emitted there.
        for (extent, size) in plan.extents.iter().enumerate() {
            if self.extents[extent].is_none() && !size.sources.is_empty() {
                self.extent(plan, extent)?;
            }
        }
        let mut carried = Vec::new();
        for &array in &repeat.carried {
            carried.push(self.array(plan, array)?);
        }
        let names = if self.container == Container::Tensor {
            &repeat.carried[..]
        } else {
            &[]
        };
        let bounds = [
            self.index(0)?,
            self.compute(plan, &repeat.rounds)?,
            self.index(1)?,
        ];
        let (outside, arrays, shared) = (self.builder, self.arrays.clone(), self.shared.len());
        let results =
            outside.for_loop(bounds, &carried[..names.len()], |inside, round, carried| {
                (self.builder, self.scalars[repeat.counter]) = (*inside, Some(round));
                for (&array, &value) in names.iter().zip(carried) {
                    self.arrays[array] = Some(value);
                }
                self.emit_steps(plan, &repeat.steps, None)?;
                Ok(names
                    .iter()
                    .filter_map(|&array| self.arrays[array])
                    .collect())
            })?;
        (self.builder, self.arrays) = (outside, arrays);
        self.shared.truncate(shared);
        for (&array, result) in names.iter().zip(results) {
            self.arrays[array] = Some(result);
        }
        Ok(())
    }
}
