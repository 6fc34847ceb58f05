//! Changes types everywhere at once, which no rule can do one op at a time.

use crate::Result;
use crate::ir::{Block, Builder, Op, TypeRef};
use rustc_hash::FxHashMap;

const SIGNATURE: &str = "function_type";

/// Gives each result, block argument and function signature in `root` the type that `convert` makes
/// of its own. No casts are added. `convert` is asked once about each type, with the first op that
/// has it, and an op comes before those that it holds.
///
/// # Errors
///
/// The first error of `convert`. Nothing has been changed then.
pub fn convert_types<'f>(
    builder: &Builder<'f>,
    root: Op<'f>,
    mut convert: impl FnMut(Op<'f>, TypeRef<'f>) -> Result<TypeRef<'f>>,
) -> Result<()> {
    let mut known = FxHashMap::default();
    let mut converted = |op, old| -> Result<TypeRef<'f>> {
        if let Some(&new) = known.get(&old) {
            return Ok(new);
        }
        let new = convert(op, old)?;
        known.insert(old, new);
        Ok(new)
    };
    let (mut values, mut signatures) = (Vec::new(), Vec::new());
    for op in root.walk() {
        if let Some((inputs, results)) = op
            .attribute(SIGNATURE)
            .and_then(|of| of.as_type()?.signature())
        {
            let [inputs, results] = [inputs, results].map(|types| {
                let types = types.into_iter().map(|old| converted(op, old));
                types.collect::<Result<Vec<_>>>()
            });
            signatures.push((op, builder.function_type(&inputs?, &results?)));
        }
        for value in op.results().chain(op.blocks().flat_map(Block::arguments)) {
            values.push((value, converted(op, value.type_ref())?));
        }
    }
    for (value, new) in values {
        builder.set_type(value, new)?;
    }
    for (op, new) in signatures {
        builder.set_attribute(op, SIGNATURE, new.as_attribute())?;
    }
    Ok(())
}
