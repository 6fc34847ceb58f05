//! Says where code stays scalar or gathers, and what caused that, so that a user can spell it otherwise.

use super::cost::LoopId;
use super::member::has_vector_form;
use super::plan::{KernelPlan, KernelStage};
use crate::abi::profile::Remark;
use opsmith_builder::model::ScalarOp::{AddI, IndexCast, SubI};
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Op, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::structured::{Access, Generic};
use rustc_hash::FxHashSet;

/// An op of fewer points takes no time either way.
const FEWEST_POINTS: usize = 4096;

fn is_small(generic: &Generic) -> bool {
    let extents = (0..generic.reduces.len()).map(|index| generic.static_extent(index));
    let points = extents
        .map(|it| it.unwrap_or(FEWEST_POINTS))
        .fold(1, usize::saturating_mul);
    points < FEWEST_POINTS
}

fn remark(op: Op, text: String) -> Remark {
    Remark {
        text,
        place: op.location().place(),
    }
}

fn loop_name(index: usize) -> String {
    format!("d{index}")
}

/// As in `[d0, d1 / 3]`.
fn subscripts(access: &Access) -> String {
    let name = |variable| match variable {
        Variable::Index(index) => loop_name(index),
        _ => "?".into(),
    };
    let all = access
        .subscripts
        .iter()
        .map(|it: &Quantity| it.to_rust(name));
    format!("[{}]", Vec::from_iter(all).join(", "))
}

/// Why `generic` has got no kernel.
pub fn on_plain_loops(generic: &Generic) -> Option<Remark> {
    let is_view = |it: &Access| {
        it.value
            .definition()
            .is_some_and(|op| op.name() == "memref.reinterpret_cast")
    };
    let is_ordered = generic.op.attribute(IN_ORDER).is_some();
    // Borders and the copy of a loop that reports a fault are left so on purpose.
    if is_small(generic)
        || is_ordered && (is_in_loop(generic.op) || generic.outputs.iter().any(is_view))
    {
        return None;
    }
    let cause = if let Some(op) = generic.body.walk().find(|&op| !has_vector_form(op)) {
        format!("`{}` has no vector form", op.name())
    } else if let Some(output) = generic.outputs.iter().find(|it| !it.is_projection()) {
        format!("it writes at {}", subscripts(output))
    } else {
        "it may read what it writes at another point".into()
    };
    Some(remark(generic.op, format!("scalar loops, since {cause}")))
}

impl KernelPlan<'_> {
    pub fn remarks(&self) -> Vec<Remark> {
        let large = self
            .stages
            .iter()
            .filter(|it| !is_small(&it.member.generic));
        large.flat_map(KernelStage::remarks).collect()
    }
}

impl<'f> KernelStage<'f> {
    fn remarks(&self) -> Vec<Remark> {
        let (member, op) = (&self.member, self.member.generic.op);
        if self.schedule.lanes == 1 {
            let habit = if self.nest.is_reorderable() {
                "looks elements up"
            } else {
                "must keep its order"
            };
            let cause = format!("it has no parallel loop, and its reduction {habit}");
            return vec![remark(op, format!("scalar loops, since {cause}"))];
        }
        let (mut remarks, along) = (Vec::new(), loop_name(self.schedule.vector.into()));
        for &operand in &self.schedule.gathered {
            let kind = ["a gather", "a scatter"][usize::from(self.nest.is_output(operand))];
            let place = subscripts(&member.accesses[operand]);
            let text =
                format!("{kind}, since the elements at {place} are not consecutive along {along}");
            remarks.push(remark(op, text));
        }
        for (load, axis) in self.gathering_loads() {
            let text = format!(
                "a gather, since the position in dimension {axis} does not count up with {along}"
            );
            remarks.push(remark(load, text));
        }
        remarks
    }

    /// Each load whose position changes from lane to lane in no known way, and the dimension in which.
    fn gathering_loads(&self) -> Vec<(Op<'f>, usize)> {
        let (vector, body) = (self.schedule.vector, self.member.generic.body);
        let arguments = self.nest.operands.keys().zip(body.arguments());
        let varying = arguments.filter(|&(operand, _)| self.nest.depends(operand, vector));
        let mut varying = FxHashSet::from_iter(varying.map(|(_, argument)| argument));
        let (mut counting, mut loads) = (FxHashSet::<Value>::default(), Vec::new());
        for &op in &self.member.ops {
            let operands = op.used_values();
            let first_varying = operands.iter().position(|it| varying.contains(it));
            let counters = operands.iter().filter(|it| counting.contains(it)).count();
            let shifts = match op.scalar() {
                Some(AddI | IndexCast) => counters == 1,
                Some(SubI) => counters == 1 && counting.contains(&operands[0]),
                _ => false,
            };
            if op.loop_index().map(LoopId::from) == Some(vector)
                || shifts && first_varying.is_none()
            {
                counting.extend(op.results());
            } else if first_varying.is_some() || counters > 0 {
                varying.extend(op.results());
            }
            if let ("memref.load", Some(position)) = (op.name(), first_varying) {
                loads.push((op, position - 1));
            }
        }
        loads
    }
}
