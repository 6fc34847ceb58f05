//! Tells when two members need the same code.

use super::{Member, Nest, lane_element};
use crate::kernel::extremes::watched_inputs;
use opsmith_builder::Value;
use opsmith_transforms::stock::ops::literal;
use rustc_hash::FxHashMap;

impl Member<'_> {
    /// Equal for two members that one kernel serves, if each runs as its `nest`.
    pub fn key(&self, nest: &Nest) -> String {
        let mut key = format!("{:?}{:?}{}", nest.loops, nest.shifts, nest.symbols);
        let mut values = Vec::new();
        for buffer in &self.buffers {
            key += &format!("{:?}{:?}", buffer.sizes, buffer.steps);
            values.push(buffer.memref);
        }
        values.extend(&self.scalars);
        for &value in &values {
            key += &format!("{:?}{:?}", lane_element(value), literal(value));
        }
        values.extend(self.generic.body.arguments());
        values.extend(self.ops.iter().flat_map(|op| op.results()));
        let numbers: FxHashMap<_, usize> = values.into_iter().zip(0..).collect();
        for (operand, access) in nest.operands.iter().zip(&self.accesses) {
            let (source, role, start) = (numbers[&access.value], operand.role, operand.start);
            key += &format!("|{source}{role:?}{start:?}{:?}", operand.offset);
        }
        for input in watched_inputs(self) {
            key += &format!("{:?}", self.shift(input));
        }
        for op in &self.ops {
            let operands = Vec::from_iter(op.operands().iter().map(|operand| numbers[operand]));
            let types = Vec::from_iter(op.results().map(Value::type_ref));
            let place = (op.name() == "cf.assert").then(|| op.location());
            let (name, attributes, blocks) = (op.name(), op.attributes(), op.blocks().count());
            key += &format!("|{name}{operands:?}{attributes:?}{types:?}{place:?}{blocks}");
        }
        key
    }
}
