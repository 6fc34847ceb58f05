//! Emits the sort of a plan.

use super::Emitter;
use crate::Result;
use crate::loops::{Order, gathered, ranked};
use opsmith_model::plan::{Plan, Sort};

impl Emitter<'_, '_> {
    pub(super) fn emit_sort(&mut self, plan: &Plan, sort: &Sort) -> Result<()> {
        let order = Order {
            is_descending: sort.descending,
            is_unsigned: plan.arrays[sort.keys].element.is_unsigned(),
            is_nan_first: sort.descending,
        };
        let [length, count] =
            [sort.keys, sort.values].map(|array| &plan.arrays[array].shape[sort.axis]);
        let count = (count != length).then(|| self.size(plan, count));
        let keys = self.array(plan, sort.keys)?;
        let positions = ranked(&self.builder, keys, sort.axis, order, count.transpose()?)?;
        self.arrays[sort.values] = Some(gathered(&self.builder, keys, positions, sort.axis)?);
        self.arrays[sort.positions] = Some(positions);
        Ok(())
    }
}
