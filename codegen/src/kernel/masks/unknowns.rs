//! A mask may hold integers that are known only when the code runs, as the width of a window is. Those that
//! are the same at every point can be computed before the kernel, to find the range that it skips.

use crate::kernel::cost::MemberId;
use crate::kernel::group::Group;
use crate::kernel::member::Member;
use crate::scalars::linear::{LARGEST, is_word};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::Element;
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::model::plan::IntegerPredicate::Ule;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::structured::Access;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Default)]
pub struct Unknowns<'f> {
    /// What each `Variable::Scalar` stands for, in the body of a member.
    values: Vec<(MemberId, Value<'f>)>,
    numbers: FxHashMap<Value<'f>, usize>,
    /// The integers in the bodies that are the same at every point.
    invariant: FxHashSet<Value<'f>>,
}

/// Whether `op` gives an integer for any operands.
fn is_total(op: Op) -> bool {
    match op.scalar() {
        Some(AddI | SubI | MulI | MinSI | MaxSI | MinUI | MaxUI | Constant) => true,
        Some(IndexCast | IndexCastUI | ExtSI | ExtUI | TruncI) => true,
        Some(DivSI | DivUI | FloorDivSI) => op.operands()[1].as_integer() > Some(0),
        _ => op.name() == "memref.dim",
    }
}

fn is_integer(value: Value) -> bool {
    let element = value.type_ref().element();
    element.is_some_and(|element| !element.is_float())
}

impl<'f> Unknowns<'f> {
    pub fn of(group: &Group<'f>) -> Self {
        let mut unknowns = Self::default();
        for (id, member) in group.members.iter_enumerated() {
            if member.nest.body.counted.len() > 1 {
                unknowns.add_member(group, id, member);
            }
        }
        unknowns
    }

    fn add_member(&mut self, group: &Group<'f>, id: MemberId, member: &Member<'f>) {
        for &scalar in &member.scalars {
            self.add(id, scalar);
        }
        let is_written = |memref| group.members.iter().any(|it| it.effects.may_write(memref));
        let is_fixed = |&Access { value, .. }: &Access<'f>| {
            !value.type_ref().is_memref()
                || value.shape().iter().all(|&size| size == Some(1)) && !is_written(value)
        };
        for (input, argument) in (member.generic.inputs.iter()).zip(member.generic.body.arguments())
        {
            if is_fixed(input) {
                self.add(id, argument);
            }
        }
        for &op in member.ops.iter().filter(|&&op| is_total(op)) {
            let is_known =
                |it: &Value<'f>| self.invariant.contains(it) || it.type_ref().is_memref();
            if op.operands().iter().all(is_known) {
                op.results().for_each(|result| self.add(id, result));
            }
        }
    }

    fn add(&mut self, id: MemberId, value: Value<'f>) {
        if is_integer(value) && self.invariant.insert(value) && is_word(value) {
            self.numbers.insert(value, self.values.len());
            self.values.push((id, value));
        }
    }

    /// The unknown that a value of a body is.
    pub fn get(&self, value: Value<'f>) -> Option<Quantity> {
        self.numbers.get(&value).copied().map(Quantity::scalar)
    }

    /// Computes `variable` outside the bodies, as an index. Returns that, and one or zero for whether no
    /// gap can wrap with it. If one could, the index is zero.
    pub fn compute(
        &self,
        builder: &Builder<'f>,
        group: &Group<'f>,
        variable: Variable,
    ) -> Result<Option<[Value<'f>; 2]>> {
        let Variable::Scalar(number) = variable else {
            return Ok(None);
        };
        let (id, value) = self.values[number];
        let (member, mut mapping) = (&group.members[id], Mapping::default());
        for (access, argument) in member.accesses.iter().zip(member.generic.body.arguments()) {
            if self.invariant.contains(&argument) {
                let mut element = access.value;
                if element.type_ref().is_memref() {
                    let first = vec![builder.index(0)?; element.shape().len()];
                    element = builder.load(element, &first)?;
                }
                mapping.insert(argument, element);
            }
        }
        for &op in &member.ops {
            if op.results().any(|result| self.invariant.contains(&result)) {
                builder.copy(op, &mut mapping)?;
            }
        }
        let index = builder.index_cast(*mapping.get(&value).unwrap_or(&value), Element::Index)?;
        let shifted = builder.apply_with(AddI, index, LARGEST)?;
        let is_small = builder.compare_integers(Ule, shifted, builder.index(2 * LARGEST)?)?;
        let or_zero = |value| builder.apply(Select, &[is_small, value, builder.index(0)?]);
        Ok(Some([or_zero(index)?, or_zero(builder.index(1)?)?]))
    }
}
