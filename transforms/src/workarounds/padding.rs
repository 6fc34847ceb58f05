//! A `tensor.pad` with a negative amount, which crops, as a slice and a pad.
//!
//! This comes before any stock pass, since MLIR folds away every pad that keeps a static type.

use crate::stock::ops::ops_named;
use crate::stock::slices::{Amount, Slice, build_pad, padding};
use crate::stock::symbols::Symbols;
use opsmith_builder::model::ScalarOp;
use opsmith_builder::model::plan::IntegerPredicate::{Sge, Ule};
use opsmith_builder::model::quantity::Operator::{Max, Min};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Op, Result};

/// Sums of amounts up to this cannot wrap.
const LIMIT: i128 = 1 << 61;

pub fn crop_all(module: &Builder) -> Result<()> {
    for op in ops_named(module, "tensor.pad")? {
        if !op.result()?.type_ref().is_annotated() {
            crop(&module.at(op), op)?;
        }
    }
    Ok(())
}

fn crop<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let (source, of) = (op.operands()[0], op.result()?.type_ref());
    let mut symbols = Symbols::default();
    let [low, high] = padding(op).map(|side| symbols.amounts(&side));
    let zero = Quantity::default;
    let all = || low.iter().chain(&high);
    if all().all(|amount| zero().is_at_most(amount)) {
        return Ok(());
    }
    let may_wrap =
        |amount: &&Quantity| amount.as_constant().is_none_or(|known| known.abs() > LIMIT);
    for amount in all().filter(may_wrap) {
        let shifted =
            builder.apply_with(ScalarOp::AddI, symbols.compute(builder, amount)?, LIMIT)?;
        let fits = builder.compare_integers(Ule, shifted, builder.index(2 * LIMIT)?)?;
        builder.assert(fits, "`tensor.pad`: the padding is too large")?;
    }
    let shape = symbols.shape(builder, source)?;
    let amount = |quantity: Quantity| match quantity.as_constant().map(i64::try_from) {
        Some(Ok(number @ 0..)) => Ok(Amount::Static(number)),
        _ => symbols.compute(builder, &quantity).map(Amount::Dynamic),
    };
    let (mut offsets, mut sizes, mut before, mut after) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (axis, ((size, low), high)) in shape.into_iter().zip(low).zip(high).enumerate() {
        let total = size.clone() + low.clone() + high.clone();
        if !zero().is_at_most(&total) {
            let total = symbols.compute(builder, &total)?;
            let is_size = builder.compare_integers(Sge, total, builder.index(0)?)?;
            let problem =
                format!("`tensor.pad`: dimension {axis} is cropped by more than its size");
            builder.assert(is_size, &problem)?;
        }
        let first = (-low.clone()).apply(Max, zero()).apply(Min, size.clone());
        let kept = (size + high.apply(Min, zero()) - first.clone()).apply(Max, zero());
        let leading = low
            .apply(Max, zero())
            .apply(Min, total.clone().apply(Max, zero()));
        after.push(amount(total - leading.clone() - kept.clone())?);
        before.push(amount(leading)?);
        offsets.push(amount(first)?);
        sizes.push(amount(kept)?);
    }
    let cropped = Slice::dense(source, offsets, sizes).extract(builder)?;
    let static_size = |axis: usize| {
        let sides = [before[axis], after[axis]].map(|amount| usize::try_from(amount.known()?).ok());
        Some(cropped.shape()[axis]? + sides[0]? + sides[1]?)
    };
    let padded = builder.tensor_type((0..after.len()).map(static_size), of.element_type(), None)?;
    let pad = build_pad(builder, cropped, &[before, after], padded, op)?;
    let cast = builder.op("tensor.cast").operands(&[pad]);
    builder.replace(op, &[cast.value(of)?])
}
