//! In `if x > 0.0 { sum(..) }` the sum is an op of its own, which also runs where its branch is not taken. Its terms may be
//! NaN there, and must give no gradient. A test of each factor would slow every sum, so only such sums get one.

use super::values::{mapped, number, zeros_like};
use crate::stock::structured::{Access, Generic};
use opsmith_builder::model::ScalarOp::{AbsF, AddF, CmpF, ExtF, MulF, OrI, Select, TruncF};
use opsmith_builder::model::plan::FloatPredicate::{Oeq, Olt, Uge, Ugt, Ule, Ult};
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashSet;

/// Adds to `guarded` the tensors of which `ops` take some elements only if a test passes, and those that are summed into them.
pub fn find<'f>(ops: &[Op<'f>], guarded: &mut FxHashSet<Value<'f>>) {
    for generic in ops.iter().rev().filter_map(|&op| Generic::read(op)) {
        let is_in_choice =
            generic.reduces.contains(&true) && generic.op.results().any(|it| guarded.contains(&it));
        let chosen = chosen(&generic);
        let reads = generic.inputs.iter().zip(generic.body.arguments());
        let reads = reads.filter(|(_, element)| is_in_choice || chosen.contains(element));
        guarded.extend(reads.map(|(input, _)| input.value));
        guarded.extend(chosen.into_iter().filter(|it| it.type_ref().is_tensor()));
    }
}

/// The values that the body computes a side of some choice from.
fn chosen<'f>(generic: &Generic<'f>) -> FxHashSet<Value<'f>> {
    let mut chosen = FxHashSet::default();
    for op in Vec::from_iter(generic.scalar_ops()).into_iter().rev() {
        let is_choice = op.region_count() > 0 || op.scalar() == Some(Select) && !takes_nan(op);
        if is_choice || op.scalar() != Some(CmpF) && op.results().any(|it| chosen.contains(&it)) {
            chosen.extend(op.used_values());
        }
    }
    chosen
}

/// Whether `select` is a ReLU as torch-mlir writes it. That takes its operand if it is NaN.
fn takes_nan(select: Op) -> bool {
    let is_unordered = |test: Op| {
        let predicate = test.attribute("predicate").and_then(|it| it.as_integer());
        [Ugt, Uge, Ult, Ule]
            .iter()
            .any(|&it| predicate == Some(it as i64))
    };
    let operands = select.operands();
    operands[2].as_constant().is_some()
        && operands[0].definition().is_some_and(|test| {
            test.scalar() == Some(CmpF) && is_unordered(test) && test.operands()[0] == operands[1]
        })
}

/// Whether `generic` is a product of matrices or a convolution, which uses each element many times. A test of each term would
/// cost many times its time. So its factors are made [`finite`] beforehand, and its cotangent is [`spoiled`] in their place.
pub fn is_matrix_product(generic: &Generic) -> bool {
    let is_reused = |input: &&Access| {
        let lacks = |index| !input.has_loop(index) && generic.static_extent(index) != Some(1);
        (0..generic.reduces.len()).any(lacks)
    };
    let mut tensors = generic
        .inputs
        .iter()
        .filter(|it| it.value.type_ref().is_tensor());
    let is_plain = |op: Op| matches!(op.scalar(), Some(AddF | MulF | ExtF | TruncF));
    generic.outputs.len() == 1
        && generic.scalar_ops().all(is_plain)
        && tensors.clone().count() == 2
        && tensors.all(|input| is_reused(&input))
}

fn is_finite<'f>(builder: &Builder<'f>, value: Value<'f>) -> Result<Value<'f>> {
    let infinity = number(builder, f64::INFINITY, value.type_ref())?;
    builder.compare_floats(Olt, builder.apply(AbsF, &[value])?, infinity)
}

/// `tensor`, with zero for each element that is infinite or NaN.
pub fn finite<'f>(builder: &Builder<'f>, tensor: Value<'f>) -> Result<Value<'f>> {
    mapped(builder, &[tensor], |inside, own| {
        let zero = zeros_like(inside, own[0])?;
        inside.apply(Select, &[is_finite(inside, own[0])?, own[0], zero])
    })
}

/// `cotangent`, with NaN where it is not zero and `result` is not finite. So a factor that was taken hides no NaN.
pub fn spoiled<'f>(
    builder: &Builder<'f>,
    cotangent: Value<'f>,
    result: Value<'f>,
) -> Result<Value<'f>> {
    mapped(builder, &[cotangent, result], |inside, pair| {
        let is_zero = inside.compare_floats(Oeq, pair[0], zeros_like(inside, pair[0])?)?;
        let is_sound = inside.apply(OrI, &[is_zero, is_finite(inside, pair[1])?])?;
        let nan = number(inside, f64::NAN, pair[0].type_ref())?;
        inside.apply(Select, &[is_sound, pair[0], nan])
    })
}
