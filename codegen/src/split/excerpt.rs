//! The part of a body that some values need, so that another generic can compute them.

use super::digits::{Place, as_quantity};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::structured::{Access, Generic, at_indices, is_arithmetic};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

#[derive(Clone)]
pub struct Excerpt<'f> {
    pub ops: Vec<Op<'f>>,
    /// The operands that it reads, and their block arguments.
    pub reads: Vec<Access<'f>>,
    arguments: Vec<Value<'f>>,
    pub results: Vec<Value<'f>>,
}

impl<'f> Excerpt<'f> {
    pub fn whole(generic: &Generic<'f>) -> Self {
        Self {
            ops: generic.scalar_ops().collect(),
            reads: generic.accesses().cloned().collect(),
            arguments: generic.body.arguments().collect(),
            results: generic.yields(),
        }
    }

    pub fn of(generic: &Generic<'f>, results: &[Value<'f>]) -> Self {
        let (mut needed, mut ops) = (FxHashSet::from_iter(results.iter().copied()), Vec::new());
        for op in Vec::from_iter(generic.scalar_ops()).into_iter().rev() {
            if op.results().any(|result| needed.contains(&result)) {
                needed.extend(op.walk().into_iter().flat_map(Op::operands));
                ops.push(op);
            }
        }
        ops.reverse();
        let operands = generic.accesses().cloned().zip(generic.body.arguments());
        let (reads, arguments) = operands.filter(|(_, it)| needed.contains(it)).unzip();
        Self {
            ops,
            reads,
            arguments,
            results: results.to_vec(),
        }
    }

    /// Whether it can run on any elements, without a failure or a load of its own.
    pub fn is_total(&self) -> bool {
        self.ops.iter().flat_map(|op| op.walk()).all(|op| {
            let divides = op.scalar().is_some_and(|scalar| scalar.is_division());
            let may_trap = divides && op.operands()[1].as_integer() < Some(1);
            is_arithmetic(op) && !may_trap || matches!(op.name(), "scf.if" | "scf.yield")
        })
    }

    /// The loops whose indices it takes.
    pub fn counted(&self) -> impl Iterator<Item = usize> {
        let ops = self.ops.iter().flat_map(|op| op.walk());
        ops.filter_map(Op::loop_index)
    }

    /// The loops that it changes with.
    pub fn loops(&self) -> BTreeSet<usize> {
        let subscripts = self.reads.iter().flat_map(|read| &read.subscripts);
        (subscripts.flat_map(Quantity::indices).chain(self.counted())).collect()
    }

    /// [`copy`](Self::copy), where the loops are at `indices`.
    pub fn copy_at(
        &self,
        builder: &Builder<'f>,
        indices: &[Value<'f>],
        elements: &[Value<'f>],
    ) -> Result<Vec<Value<'f>>> {
        self.copy(
            builder,
            &|at, quantity| at_indices(at, quantity, indices),
            elements,
        )
    }

    /// Computes the results from an element of each of its reads.
    pub fn copy(
        &self,
        builder: &Builder<'f>,
        place: Place<'_, 'f>,
        elements: &[Value<'f>],
    ) -> Result<Vec<Value<'f>>> {
        let arguments = self.arguments.iter().copied();
        let mut mapping: Mapping = arguments.zip(elements.iter().copied()).collect();
        for &op in &self.ops {
            let copy = builder.copy(op, &mut mapping)?;
            for (old, new) in op.walk().into_iter().zip(copy.walk()) {
                if let Some(quantity) = as_quantity(old) {
                    let value = place(&builder.at(new), &quantity)?;
                    builder.replace(new, &[value])?;
                    mapping.insert(old.result()?, value);
                }
            }
        }
        let copy = |value: &Value<'f>| *mapping.get(value).unwrap_or(value);
        Ok(self.results.iter().map(copy).collect())
    }
}
