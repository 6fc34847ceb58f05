//! Emits the loops of a plan as `scf.for`, which carries each tensor that its steps write. One that runs
//! at most once is an `scf.if`.

use super::Emitter;
use crate::{Builder, Result, Value};
use opsmith_model::Container;
use opsmith_model::plan::{IntegerPredicate, Plan, Repeat};

impl<'f> Emitter<'_, 'f> {
    pub(super) fn emit_repeat(&mut self, plan: &Plan, repeat: &Repeat) -> Result<()> {
        match (self.evaluate(&repeat.rounds), repeat.counter) {
            (Some(0), _) => return Ok(()),
            (Some(1), None) => return self.emit_steps(plan, &repeat.steps, None),
            _ => {}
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
        let (zero, rounds) = (self.index(0)?, self.compute(plan, &repeat.rounds)?);
        let (bounds, carried) = ([zero, rounds, self.index(1)?], &carried[..names.len()]);
        let (outside, arrays, shared) = (self.builder, self.arrays.clone(), self.shared.len());
        let mut body = |inside: &Builder<'f>, round, carried: &[Value<'f>]| {
            self.builder = *inside;
            if let Some(counter) = repeat.counter {
                self.scalars[counter] = Some(round);
            }
            for (&array, &value) in names.iter().zip(carried) {
                self.arrays[array] = Some(value);
            }
            self.emit_steps(plan, &repeat.steps, None)?;
            Ok(names
                .iter()
                .filter_map(|&array| self.arrays[array])
                .collect())
        };
        let results = if repeat.counter.is_some() {
            outside.for_loop(bounds, carried, body)?
        } else {
            let runs = outside.compare_integers(IntegerPredicate::Sgt, rounds, zero)?;
            let types = Vec::from_iter(carried.iter().map(|value| value.type_ref()));
            outside.if_else(runs, &types, |inside, runs| match runs {
                true => body(inside, zero, carried),
                false => Ok(carried.to_vec()),
            })?
        };
        (self.builder, self.arrays) = (outside, arrays);
        self.shared.truncate(shared);
        for (&array, result) in names.iter().zip(results) {
            self.arrays[array] = Some(result);
        }
        Ok(())
    }
}
