//! In `if x > 0.0 { sum(..) }` the sum is an op of its own, which also runs where its branch is not taken. Its terms may be
//! NaN there, and must give no gradient. A test of each factor would slow every sum, so only such sums get one.

use super::values::{
    captured, contents, is_filled_with_zero, is_float, mapped, number, zeros_like,
};
use crate::stock::structured::{Access, Generic};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp::{AbsF, AddF, CmpF, ExtF, MulF, OrI, Select, TruncF};
use opsmith_builder::model::plan::FloatPredicate::{Oeq, Olt, Uge, Ugt, Ule, Ult};
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashMap;

/// What takes only some elements of a value.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Choice {
    /// It takes each NaN. Most products of matrices are followed by one, and it does not count for those.
    Relu,
    Other,
}

/// The values that later ops take only if a test passes.
#[derive(Default)]
pub struct Guards<'f>(FxHashMap<Value<'f>, Choice>);

impl<'f> Guards<'f> {
    /// Whether the terms of `result`, a reduction of `generic`, need a guard.
    pub fn cover(&self, generic: &Generic<'f>, result: Value<'f>) -> bool {
        let counts = |&choice: &Choice| choice == Choice::Other || !only_contracts(generic);
        self.0.get(&result).is_some_and(counts)
    }

    /// Notes that `values` stand for the results of some op.
    pub fn inherit(&mut self, choices: Inherited, values: &[Value<'f>]) {
        for (&value, choice) in values.iter().zip(choices.0) {
            self.raise([value], choice);
        }
    }

    /// What holds for the results of `op`.
    pub fn of(&self, op: Op<'f>) -> Inherited {
        Inherited(op.results().map(|it| self.0.get(&it).copied()).collect())
    }

    fn raise(&mut self, values: impl IntoIterator<Item = Value<'f>>, choice: Option<Choice>) {
        for (value, choice) in values.into_iter().filter_map(|it| Some((it, choice?))) {
            let known = self.0.entry(value).or_insert(choice);
            *known = choice.max(*known);
        }
    }

    fn of_any_result(&self, op: Op<'f>) -> Option<Choice> {
        op.results().filter_map(|it| self.0.get(&it).copied()).max()
    }

    /// Adds the tensors that `ops` choose from, and those that are summed into them.
    pub fn find(&mut self, ops: &[Op<'f>]) {
        for &op in ops.iter().rev() {
            if let Some(generic) = Generic::read(op) {
                self.find_in(&generic);
                continue;
            }
            // A sum over a dependent range is a loop over slices.
            if matches!(op.name(), "tensor.insert_slice" | "tensor.extract_slice") {
                self.raise(op.operands(), self.of_any_result(op));
            }
            if op.region_count() > 1 {
                self.raise(captured(op), Some(Choice::Other));
            }
            for block in op.blocks() {
                let (ops, yields) = contents(block);
                self.inherit(self.of(op), &yields);
                self.find(&ops);
            }
        }
    }

    fn find_in(&mut self, generic: &Generic<'f>) {
        for op in Vec::from_iter(generic.scalar_ops()).into_iter().rev() {
            let own = match op.scalar() {
                Some(CmpF) => continue,
                Some(Select) if takes_nan(op) => Some(Choice::Relu),
                Some(Select) => Some(Choice::Other),
                _ => (op.region_count() > 0).then_some(Choice::Other),
            };
            self.raise(op.used_values(), own.max(self.of_any_result(op)));
        }
        let summed = self
            .of_any_result(generic.op)
            .filter(|_| generic.reduces.contains(&true));
        for (input, element) in generic.inputs.iter().zip(generic.body.arguments()) {
            self.raise([input.value], summed.max(self.0.get(&element).copied()));
        }
    }
}

/// What [`Guards`] knows of the results of one op.
#[derive(Clone)]
pub struct Inherited(Vec<Option<Choice>>);

fn only_contracts(generic: &Generic) -> bool {
    let is_plain = |op: Op| matches!(op.scalar(), Some(AddF | MulF | ExtF | TruncF));
    generic.scalar_ops().all(is_plain)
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
    generic.outputs.len() == 1
        && only_contracts(generic)
        && tensors.clone().count() == 2
        && tensors.all(|input| is_reused(&input))
}

fn is_finite<'f>(builder: &Builder<'f>, value: Value<'f>) -> Result<Value<'f>> {
    let infinity = number(builder, f64::INFINITY, value.type_ref())?;
    builder.compare_floats(Olt, builder.apply(AbsF, &[value])?, infinity)
}

/// A tensor or a scalar, with zero for each element that is infinite or NaN.
pub fn finite<'f>(builder: &Builder<'f>, factor: Value<'f>) -> Result<Value<'f>> {
    let each = |builder: &Builder<'f>, own: &[Value<'f>]| {
        let zero = zeros_like(builder, own[0])?;
        builder.apply(Select, &[is_finite(builder, own[0])?, own[0], zero])
    };
    match factor.type_ref() {
        of if !is_float(of) => Ok(factor),
        of if of.is_tensor() => mapped(builder, &[factor], each),
        _ => each(builder, &[factor]),
    }
}

/// `cotangent`, with NaN where it is not zero and the sum of the terms of `product` is infinite or NaN. So a factor
/// that was taken hides no NaN.
pub fn spoiled<'f>(
    builder: &Builder<'f>,
    product: &Generic<'f>,
    cotangent: Value<'f>,
) -> Result<Value<'f>> {
    let (mut terms, start) = (product.op, product.outputs[0].value);
    if !is_filled_with_zero(start) {
        let zeros = zeros_like(builder, start)?;
        terms = builder.copy(product.op, &mut Mapping::default())?;
        builder.set_operand(terms, product.inputs.len(), zeros)?;
    }
    mapped(builder, &[cotangent, terms.result()?], |inside, pair| {
        let is_zero = inside.compare_floats(Oeq, pair[0], zeros_like(inside, pair[0])?)?;
        let is_sound = inside.apply(OrI, &[is_zero, is_finite(inside, pair[1])?])?;
        let nan = number(inside, f64::NAN, pair[0].type_ref())?;
        inside.apply(Select, &[is_sound, pair[0], nan])
    })
}
