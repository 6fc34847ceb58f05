//! Says where code stays scalar or gathers, and what caused that, so that a user can spell it otherwise.

use super::cost::LoopId;
use super::math::calls_libm;
use super::member::has_vector_form;
use super::plan::{KernelPlan, KernelStage};
use crate::abi::profile::Remark;
use crate::target::Target;
use opsmith_builder::ir::Block;
use opsmith_builder::model::ScalarOp::{AddI, IndexCast, SubI};
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Op, Value};
use opsmith_transforms::aliasing::order::IN_ORDER;
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::structured::{Access, Generic};
use rustc_hash::FxHashSet;

/// An op of fewer points takes no time either way.
const FEWEST_POINTS: usize = 4096;

/// How many times a loop or a generic runs its body. A dynamic extent counts as long.
fn points(op: Op) -> usize {
    let extents = if let Some(generic) = Generic::read(op) {
        Vec::from_iter((0..generic.reduces.len()).map(|index| generic.static_extent(index)))
    } else if op.name() == "scf.for" {
        let [start, end, step] = [0, 1, 2].map(|bound| op.operands()[bound].as_integer());
        let rounds = || (end? - start?).checked_div(step?)?.max(0).try_into().ok();
        vec![rounds()]
    } else {
        Vec::new()
    };
    let extents = extents.into_iter().map(|it| it.unwrap_or(FEWEST_POINTS));
    extents.fold(1, usize::saturating_mul)
}

/// Whether it has few points, in all the rounds of the loops around it.
fn is_small(op: Op) -> bool {
    op.ancestors().map(points).fold(1, usize::saturating_mul) < FEWEST_POINTS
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
    if is_small(generic.op)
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

/// Why an `scf.for` that holds only scalar code has got no kernel.
pub fn on_loop<'f>(op: Op<'f>) -> Option<Remark> {
    if op
        .blocks()
        .flat_map(Block::ops)
        .any(|it| it.name() == "scf.for")
    {
        return None;
    }
    let inner = &op.walk()[1..];
    let is_scalar = |&inner: &Op| {
        !matches!(inner.name(), "scf.for" | "scf.while" | "func.call")
            && !inner.name().starts_with("vector.")
            && points(inner) == 1
    };
    // The other kinds have remarks of their own, or are left so on purpose.
    let is_excused =
        |holder: Op| holder.name() == "linalg.generic" || holder.attribute(IN_ORDER).is_some();
    if is_small(op) || !inner.iter().all(is_scalar) || op.ancestors().any(is_excused) {
        return None;
    }
    let named = |name| inner.iter().filter(move |it| it.name() == name);
    let mut data = FxHashSet::default();
    for &each in inner {
        if each.name() == "memref.load" || each.used_values().iter().any(|it| data.contains(it)) {
            data.extend(each.results());
        }
    }
    let from_data = |store: &Op<'f>| {
        store.operands()[2..]
            .iter()
            .position(|it| data.contains(it))
    };
    let loaded = FxHashSet::from_iter(named("memref.load").map(|load| load.operand(0)));
    let is_loaded = |store: &Op<'f>| loaded.contains(&store.operand(1));
    let cause = if let Some(axis) = named("memref.store").find_map(from_data) {
        format!("the position that it writes in dimension {axis} comes from data")
    } else if op.results().len() > 0 || named("memref.store").any(is_loaded) {
        "each round may read what an earlier one wrote".into()
    } else {
        "it is an `scf.for` over single elements".into()
    };
    Some(remark(op, format!("scalar loops, since {cause}")))
}

impl KernelPlan<'_> {
    pub fn remarks(&self, target: &Target) -> Vec<Remark> {
        let large = self
            .stages
            .iter()
            .filter(|it| !is_small(it.member.generic.op));
        large.flat_map(|stage| stage.remarks(target)).collect()
    }
}

impl<'f> KernelStage<'f> {
    fn remarks(&self, target: &Target) -> Vec<Remark> {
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
        for &call in member.ops.iter().filter(|&&op| calls_libm(op, target)) {
            let (name, of) = (call.name(), call.operands()[0].type_ref());
            let text = format!(
                "a call of libm for each element, since `{name}` on `{of}` is not computed in line"
            );
            remarks.push(remark(call, text));
        }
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
