//! Reads the sizes and groups of reshapes, and builds them.

use opsmith_builder::ir::{Attribute, TypeRef};
use opsmith_builder::model::Type;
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
        .ok_or_else(|| Error::new(ErrorKind::Compilation, "only a tensor is reshaped"))?;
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
