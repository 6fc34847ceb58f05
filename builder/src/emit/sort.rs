//! Emits the sort of a plan, with the comparison that its elements call for.

use super::Emitter;
use crate::Result;
use crate::ir::{Builder, Value};
use crate::loops::{sorted, with_greatest_nan};
use opsmith_model::plan::{FloatPredicate, IntegerPredicate, Plan, Sort};

impl<'f> Emitter<'_, 'f> {
    pub(super) fn emit_sort(&mut self, plan: &Plan, sort: &Sort) -> Result<()> {
        let element = plan.arrays[sort.keys].element;
        let overtakes = |builder: &Builder<'f>, pairs: &[[Value<'f>; 2]]| {
            let mut keys = pairs[0];
            if sort.descending {
                keys.reverse();
            }
            if element.is_float() {
                let [left, right] = with_greatest_nan(builder, keys)?;
                return builder.compare_floats(FloatPredicate::Ogt, left, right);
            }
            let greater = if element.is_unsigned() {
                IntegerPredicate::Ugt
            } else {
                IntegerPredicate::Sgt
            };
            builder.compare_integers(greater, keys[0], keys[1])
        };
        let arrays = vec![
            self.array(plan, sort.keys)?,
            self.array(plan, sort.positions)?,
        ];
        let arrays = sorted(&self.builder, arrays, sort.axis, &overtakes)?;
        (self.arrays[sort.keys], self.arrays[sort.positions]) = (Some(arrays[0]), Some(arrays[1]));
        Ok(())
    }
}
