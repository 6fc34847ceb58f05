//! Reads the sizes and groups of reshapes, and builds them.

use crate::stock::slices::{Amount, Slice};
use crate::stock::symbols::Symbols;
use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Constant, Element, Type};
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result, Size, Value};
use std::iter::zip;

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
    let stated = listed.into_iter().map(|size| size.try_into().ok());
    Some(fill_in(stated, &op.operands()[1..]))
}

/// For each dimension on the short side of a reshape, those that it is on the long side.
pub fn reassociation(op: Op) -> Vec<Vec<usize>> {
    let groups = op.attribute("reassociation").and_then(Attribute::as_list);
    let axes = |group: Attribute| {
        let axes = group.as_integers().unwrap_or_default();
        axes.into_iter().map(|axis| axis as usize).collect()
    };
    groups.into_iter().flatten().map(axes).collect()
}

/// The attribute that [`reassociation`] reads.
fn groups_attribute<'f>(builder: &Builder<'f>, groups: &[Vec<usize>]) -> Result<Attribute<'f>> {
    let of = builder.element_type(Element::I64);
    let axis = |&axis: &usize| builder.number_attribute(Constant::Integer(axis as i128), of);
    let mut lists = Vec::new();
    for group in groups {
        let axes: Vec<_> = group.iter().map(axis).collect::<Result<_>>()?;
        lists.push(builder.list_attribute(&axes));
    }
    Ok(builder.list_attribute(&lists))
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
        let open = group.iter().filter(|&&axis| sizes[axis].known().is_none());
        open.count() < 2
    };
    if let Some(op) = value.definition()
        && op.name() == "tensor.collapse_shape"
        && op.operands()[0].type_ref() == of
        && reassociation(op) == groups
        && groups.iter().all(is_determined)
    {
        return Ok(op.operands()[0]);
    }
    let (listed, operands) =
        Amount::split(&Vec::from_iter(sizes.iter().copied().map(Amount::from)));
    builder
        .op("tensor.expand_shape")
        .operands(&[value])
        .operands(&operands)
        .attribute("reassociation", groups_attribute(builder, groups)?)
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
        .attribute("reassociation", groups_attribute(builder, groups)?)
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
        // Its sizes are those of the part.
        "tensor.insert_slice" => return None,
        _ => {
            let slice = Slice::read(op)?;
            let kept = slice.kept_axes(memref).into_iter();
            kept.map(|axis| slice.sizes[axis].as_size()).collect()
        }
    };
    sizes.get(axis).copied()
}

/// The [`stated_size`] that `op` asks for, if it is a `memref.dim`.
pub fn asked_size(op: Op<'_>) -> Option<Size<'_>> {
    if op.name() != "memref.dim" {
        return None;
    }
    let axis = op.operand(1)?.as_integer()?;
    stated_size(op.operand(0)?, axis.try_into().ok()?)
}

/// Those of `sizes` that `of` leaves open.
pub fn dynamic_sizes<'f>(
    builder: &Builder<'f>,
    symbols: &Symbols<'f>,
    of: TypeRef<'f>,
    sizes: &[Quantity],
) -> Result<Vec<Value<'f>>> {
    let open = zip(sizes, of.shape()).filter(|(_, size)| size.is_none());
    let compute = |(size, _)| symbols.compute(builder, size);
    open.map(compute).collect()
}

/// The row-major memref that can hold a tensor of the type `of`.
pub fn buffer_type<'f>(builder: &Builder<'f>, of: TypeRef<'f>) -> Result<TypeRef<'f>> {
    builder.memref_type(of.shape(), of.element_type(), None)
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
    let unit = builder.unit_attribute();
    tensor.attribute("restrict", unit).value(of)
}

/// A new tensor of `element`s.
pub fn empty<'f>(
    builder: &Builder<'f>,
    element: TypeRef<'f>,
    sizes: &[Size<'f>],
) -> Result<Value<'f>> {
    let of = builder.tensor_type(sizes.iter().map(|size| size.known()), element, None)?;
    builder
        .op("tensor.empty")
        .operands(&Size::dynamic(sizes))
        .value(of)
}
