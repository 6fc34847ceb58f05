//! Ops assume things about the layout and the lifetime of a memref, which these rules check.

use super::sizes;
use crate::safety::checker::{Checker, Trust};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Result, Value};
use opsmith_transforms::aliasing::overlap::{Origin, origin};
use opsmith_transforms::stock::layouts::{keeps_layout, metadata};
use opsmith_transforms::stock::shapes::reassociation;

pub fn allocate(checker: &mut Checker) -> Result<()> {
    if !checker.op.result()?.type_ref().is_row_major() {
        checker.doubt("allocates a layout that is not row-major")?;
    }
    sizes::new_tensor(checker)
}

/// Nothing can show that the memory is not used again. So it is freed after its last use, as all is.
pub fn free(checker: &mut Checker) -> Result<()> {
    if let Some(Origin::Argument(function, _)) = origin(checker.op.operands()[0])
        && function.is_public_function()
    {
        checker.doubt("frees the memory of the caller")?;
    }
    match checker.trust {
        Trust::Checked => checker.builder.erase(checker.op),
        Trust::Vouched => Ok(()),
    }
}

pub fn cast(checker: &mut Checker) -> Result<()> {
    sizes::cast(checker)?;
    let (source, of) = (checker.op.operands()[0], checker.op.result()?.type_ref());
    if keeps_layout(source.type_ref(), of) {
        return Ok(());
    }
    checker.doubt("assumes a layout")?;
    let (Some(claimed), Some(_)) = (of.strides(), source.type_ref().strides()) else {
        return Ok(());
    };
    let fault = "the memref does not have the layout of the type";
    let shape = checker.shape(source)?;
    let (offset, steps) = layout(checker, source)?;
    checker.unless_empty = shape.clone();
    if let Some(claimed) = claimed.offset {
        checker.equal(&offset, &i128::from(claimed).into(), fault)?;
    }
    let mut dense = Quantity::from(1);
    for axis in (0..shape.len()).rev() {
        let stated = claimed.steps[axis].map(|step| i128::from(step).into());
        if let Some(wanted) = stated.or_else(|| of.is_row_major().then(|| dense.clone())) {
            same_step(checker, &shape[axis], [&steps[axis], &wanted], fault)?;
        }
        dense = dense * shape[axis].clone();
    }
    Ok(())
}

/// Each dimension of a group must go on where the next one ends.
pub fn collapse(checker: &mut Checker) -> Result<()> {
    sizes::collapse(checker)?;
    let source = checker.op.operands()[0];
    if source.type_ref().is_row_major() || source.type_ref().strides().is_none() {
        return Ok(());
    }
    let shape = checker.shape(source)?;
    let (_, steps) = layout(checker, source)?;
    checker.unless_empty = shape.clone();
    for mut group in reassociation(checker.op) {
        group.retain(|&axis| shape[axis].as_constant() != Some(1));
        let Some(innermost) = group.pop() else {
            continue;
        };
        let mut wanted = steps[innermost].clone() * shape[innermost].clone();
        for axis in group.into_iter().rev() {
            let fault = format!("dimension {axis} is not contiguous with the next");
            same_step(checker, &shape[axis], [&steps[axis], &wanted], &fault)?;
            wanted = wanted * shape[axis].clone();
        }
    }
    Ok(())
}

/// The offset and the strides of a memref.
fn layout<'f>(checker: &mut Checker<'f>, memref: Value<'f>) -> Result<(Quantity, Vec<Quantity>)> {
    let metadata = metadata(&checker.builder, memref)?;
    let steps = metadata[2 + memref.shape().len()..].iter();
    let steps = steps.map(|&step| checker.symbols.signed(step)).collect();
    Ok((checker.symbols.signed(metadata[1]), steps))
}

/// The step along a dimension of one element does not matter.
fn same_step(
    checker: &mut Checker,
    size: &Quantity,
    steps: [&Quantity; 2],
    fault: &str,
) -> Result<()> {
    checker.unless_empty.push(size.clone() - 1.into());
    checker.equal(steps[0], steps[1], fault)?;
    checker.unless_empty.pop();
    Ok(())
}
