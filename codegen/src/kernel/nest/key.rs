//! Tells when two nests need the same code.

use super::{Nest, lane_element};
use opsmith_builder::{Op, Value};
use opsmith_transforms::stock::ops::literal;
use rustc_hash::FxHashMap;
use std::fmt::Write;

impl<'f> Nest<'f> {
    /// Equal for two nests that one kernel serves.
    pub fn key(&self) -> String {
        let mut values: Vec<_> = self
            .buffers
            .iter()
            .map(|buffer| buffer.memref)
            .chain(self.scalars.iter().copied())
            .collect();
        let layouts: Vec<_> = self
            .buffers
            .iter()
            .map(|buffer| (&buffer.sizes, &buffer.steps))
            .collect();
        let captured: Vec<_> = values
            .iter()
            .map(|value| (lane_element(*value), literal(*value)))
            .collect();
        let offsets: Vec<_> = self
            .operands
            .iter()
            .map(|operand| &operand.offset)
            .collect();
        let mut key = format!(
            "{:?}{offsets:?}{:?}{:?}{layouts:?}{captured:?}{}{}",
            self.loops,
            self.shifts,
            self.starts,
            self.generic.inputs.len(),
            self.symbols.values.len()
        );
        values.extend(
            self.generic
                .body
                .arguments()
                .chain(self.ops.iter().flat_map(|op| op.results())),
        );
        let numbers: FxHashMap<_, _> = values.into_iter().zip(0..).collect();
        let operands = |op: Op<'f>| {
            op.operands()
                .iter()
                .map(|operand| numbers[operand])
                .collect::<Vec<usize>>()
        };
        for &op in &self.ops {
            let (types, place): (Vec<_>, _) = (
                op.results().map(Value::type_ref).collect(),
                (op.name() == "cf.assert").then(|| op.location()),
            );
            write!(
                key,
                "|{}{:?}{:?}{types:?}{place:?}{}",
                op.name(),
                operands(op),
                op.attributes(),
                op.blocks().count()
            )
            .ok();
        }
        let sources: Vec<_> = self
            .operands
            .iter()
            .map(|operand| numbers[&operand.access.value])
            .collect();
        key + &format!("{sources:?}")
    }
}
