//! Reads the sizes and groups of reshapes, and builds them.

use crate::stock::slices::Slice;
use crate::stock::symbols::Symbols;
use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::Type;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result, Size, Value};

/// The sizes of `of`, with the next of `dynamic` for each that is not static.
pub fn result_sizes<'f>(of: TypeRef<'f>, dynamic: &[Value<'f>]) -> Vec<Size<'f>> {
    fill_in(of.shape(), dynamic)
}

fn fill_in<'f>(
    sizes: impl IntoIterator<Item = Option<usize>>,
    dynamic: &[Value<'f>],
) -> Vec<Size<'f>> {
    let mut dynamic = dynamic.iter().copied().map(Size::Dynamic);
    let size = |size: Option<usize>| size.map(Size::Static).or_else(|| dynamic.next());
    sizes.into_iter().filter_map(size).collect()
}

/// The sizes that an `expand_shape` gives its result.
pub fn expanded_sizes(op: Op<'_>) -> Option<Vec<Size<'_>>> {
    let listed = op.attribute("static_output_shape")?.as_integers()?;
    Some(fill_in(
        listed.into_iter().map(|size| size.try_into().ok()),
        &op.operands()[1..],
    ))
}

/// For each dimension on the short side of a reshape, those that it is on the long side.
pub fn reassociation(op: Op) -> Vec<Vec<usize>> {
    let groups = op
        .attribute("reassociation")
        .and_then(|groups| groups.as_list())
        .unwrap_or_default();
    let axes = |group: Attribute| {
        group
            .as_integers()
            .into_iter()
            .flatten()
            .map(|axis| axis as usize)
            .collect()
    };
    groups.into_iter().map(axes).collect()
}

/// `value` with each dimension split into one of `groups`, which have `sizes`.
pub fn expand<'f>(
    builder: &Builder<'f>,
    value: Value<'f>,
    groups: &[Vec<usize>],
    sizes: &[Size<'f>],
) -> Result<Value<'f>> {
    if groups.len() == sizes.len() {
        return Ok(value);
    }
    let short = value
        .r#type()
        .ok_or_else(|| Error::new(ErrorKind::Ir, "only a tensor is reshaped"))?;
    let of = builder.type_ref(&Type {
        shape: sizes.iter().map(|size| size.known()).collect(),
        ..short
    })?;
    let is_determined = |group: &Vec<usize>| {
        group
            .iter()
            .filter(|&&axis| sizes[axis].known().is_none())
            .count()
            < 2
    };
    let is_inverse = |op: &Op| {
        op.name() == "tensor.collapse_shape"
            && reassociation(*op) == groups
            && groups.iter().all(is_determined)
    };
    let source = value
        .definition()
        .filter(is_inverse)
        .and_then(|op| op.operand(0));
    if let Some(source) = source.filter(|source| source.type_ref() == of) {
        return Ok(source);
    }
    let listed: Vec<_> = sizes
        .iter()
        .map(|size| size.known().map_or(i64::MIN, |size| size as i64))
        .collect();
    builder
        .op("tensor.expand_shape")
        .operands(&[value])
        .operands(&Size::dynamic(sizes))
        .attribute(
            "reassociation",
            builder.parse_attribute(&format!("{groups:?}"))?,
        )
        .attribute("static_output_shape", builder.i64_array_attribute(&listed))
        .value(of)
}

/// `value` with each of `groups` joined into one dimension.
pub fn collapse<'f>(
    builder: &Builder<'f>,
    value: Value<'f>,
    groups: &[Vec<usize>],
    of: TypeRef<'f>,
) -> Result<Value<'f>> {
    if value.type_ref() == of {
        return Ok(value);
    }
    builder
        .op("tensor.collapse_shape")
        .operands(&[value])
        .attribute(
            "reassociation",
            builder.parse_attribute(&format!("{groups:?}"))?,
        )
        .value(of)
}

/// The size of a dimension of a memref, if its type or the op that makes it states that.
pub fn stated_size(memref: Value<'_>, axis: usize) -> Option<Size<'_>> {
    if let Some(size) = *memref.shape().get(axis)? {
        return Some(Size::Static(size));
    }
    let op = memref.definition()?;
    let sizes = match op.name() {
        "memref.alloc" | "memref.alloca" => result_sizes(memref.type_ref(), &op.operands()),
        "memref.expand_shape" => expanded_sizes(op)?,
        "memref.cast" => return stated_size(op.operand(0)?, axis),
        _ => {
            let slice = Slice::read(op)?;
            slice
                .kept_axes(memref)
                .into_iter()
                .map(|axis| slice.sizes[axis].as_size())
                .collect()
        }
    };
    sizes.get(axis).copied()
}

/// The [`stated_size`] that `op` asks for, if it is a `memref.dim`.
pub fn asked_size(op: Op<'_>) -> Option<Size<'_>> {
    let axis = op
        .operand(1)
        .filter(|_| op.name() == "memref.dim")?
        .as_integer()?;
    stated_size(op.operand(0)?, axis.try_into().ok()?)
}

/// Those of `sizes` that `of` leaves open.
pub fn dynamic_sizes<'f>(
    builder: &Builder<'f>,
    symbols: &Symbols<'f>,
    of: TypeRef<'f>,
    sizes: &[Quantity],
) -> Result<Vec<Value<'f>>> {
    let open = sizes
        .iter()
        .zip(of.shape())
        .filter(|(_, size)| size.is_none());
    open.map(|(size, _)| symbols.compute(builder, size))
        .collect()
}

/// The row-major memref that can hold a tensor of the type `of`.
pub fn buffer_type<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<TypeRef<'f>> {
    let size = |size: Option<usize>| size.map_or("?x".into(), |size| format!("{size}x"));
    let shape = String::from_iter(of.shape().into_iter().map(size));
    builder.parse_type(&format!("memref<{shape}{}>", of.element_type()))
}

/// The memory of `tensor`, which is only read.
pub fn read_only_buffer<'f>(builder: &Builder<'f>, tensor: Value<'f>) -> Result<Value<'f>> {
    let buffer = builder.op("bufferization.to_buffer").operands(&[tensor]);
    buffer
        .attribute("read_only", builder.unit_attribute())
        .value(buffer_type(builder, tensor.type_ref())?)
}

/// The tensor in `buffer`, which bufferization may not write.
pub fn read_only_tensor<'f>(
    builder: &Builder<'f>,
    buffer: Value<'f>,
    of: TypeRef<'f>,
) -> Result<Value<'f>> {
    let tensor = builder.op("bufferization.to_tensor").operands(&[buffer]);
    tensor
        .attribute("restrict", builder.unit_attribute())
        .value(of)
}
