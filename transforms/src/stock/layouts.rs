//! The strides and offsets of memrefs.

use super::structured::assign;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::{Builder, Result, Value};

/// Whether a cast claims nothing of the strides and offset that its source does not already.
pub fn keeps_layout(from: TypeRef, to: TypeRef) -> bool {
    let Some((source, target)) = from.strides().zip(to.strides()) else {
        return false;
    };
    let mut pairs = source
        .steps
        .iter()
        .chain([&source.offset])
        .zip(target.steps.iter().chain([&target.offset]));
    match to.is_row_major() {
        true => {
            from.is_row_major()
                || pairs.all(|(source, target)| source.is_some() && source == target)
        }
        false => pairs.all(|(source, target)| target.is_none() || source == target),
    }
}

/// The base, the offset, each size and each stride of a memref.
pub fn metadata<'f>(builder: &Builder<'f>, memref: Value<'f>) -> Result<Vec<Value<'f>>> {
    let (of, word) = (memref.type_ref(), builder.index_type());
    let op = builder
        .op("memref.extract_strided_metadata")
        .operands(&[memref])
        .results(&[builder.parse_type(&format!("memref<{}>", of.element_type()))?])
        .results(&vec![word; 1 + 2 * of.shape().len()])
        .build()?;
    Ok(op.results().collect())
}

/// A new row-major memref with the elements of `view`.
pub fn row_major_copy<'f>(builder: &Builder<'f>, view: Value<'f>) -> Result<Value<'f>> {
    assign(
        builder,
        view,
        builder.allocate_like(view, &builder.dimensions(view)?)?,
    )
}
