//! An op that has no points does nothing, so the steps that stand for it must not run either.

use opsmith_builder::model::ScalarOp::AndI;
use opsmith_builder::model::plan::IntegerPredicate::Ne;
use opsmith_builder::{Builder, Result, Size, Value};
use opsmith_transforms::stock::structured::{Generic, extent};

/// Whether none of the dynamic ones among `loops` is empty, if there are such.
pub fn has_points<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    loops: impl Iterator<Item = usize>,
) -> Result<Option<Value<'f>>> {
    let mut all = None;
    for index in loops {
        if let Size::Dynamic(size) = extent(builder, generic, index)? {
            let own = builder.compare_integers(Ne, size, builder.index(0)?)?;
            all = Some(builder.apply(AndI, &[own, all.unwrap_or(own)])?);
        }
    }
    Ok(all)
}

/// Builds `steps`, under `condition` if there is one.
pub fn only_if<'f>(
    builder: &Builder<'f>,
    condition: Option<Value<'f>>,
    mut steps: impl FnMut(&Builder<'f>) -> Result<()>,
) -> Result<()> {
    let Some(condition) = condition else {
        return steps(builder);
    };
    builder.if_else(condition, &[], |builder, holds| {
        if holds {
            steps(builder)?;
        }
        Ok(Vec::new())
    })?;
    Ok(())
}
