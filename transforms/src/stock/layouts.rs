//! The strides and offsets of memrefs.

use super::structured::assign;
use opsmith_builder::ir::TypeRef;
use opsmith_builder::model::Shape;
use opsmith_builder::{Builder, Result, Value};

/// Whether a cast claims nothing of the strides and offset that its source does not already.
pub fn keeps_layout(from: TypeRef, to: TypeRef) -> bool {
    let Some((source, target)) = from.strides().zip(to.strides()) else {
        return false;
    };
    let given = source.steps.into_iter().chain([source.offset]);
    let mut pairs = given.zip(target.steps.into_iter().chain([target.offset]));
    if to.is_row_major() {
        from.is_row_major() || pairs.all(|(source, target)| source.is_some() && source == target)
    } else {
        pairs.all(|(source, target)| target.is_none() || source == target)
    }
}

/// The base, the offset, each size and each stride of a memref.
pub fn metadata<'f>(builder: &Builder<'f>, memref: Value<'f>) -> Result<Vec<Value<'f>>> {
    let (of, word) = (memref.type_ref(), builder.index_type());
    let op = builder
        .op("memref.extract_strided_metadata")
        .operands(&[memref])
        .results(&[builder.memref_type(Shape::new(), of.element_type(), None)?])
        .results(&vec![word; 1 + 2 * of.shape().len()])
        .build()?;
    Ok(op.results().collect())
}

/// A new row-major memref with the elements of `view`.
pub fn row_major_copy<'f>(builder: &Builder<'f>, view: Value<'f>) -> Result<Value<'f>> {
    let copy = builder.allocate_like(view, &builder.dimensions(view)?)?;
    assign(builder, view, copy)
}
