//! Packs the constant operand of a contraction once, in the order in which its kernel reads it.
//!
//! The loop that only the weights have is split at the width of a register tile, and the weights of
//! each such strip are laid out together.

use super::split::Split;
use super::{erase_dead, with_inputs};
use crate::Target;
use crate::abi::data::{Data, LEAST_BYTES, elements};
use ndarray::{ArrayViewD, ArrayViewMutD};
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{Container, Type};
use opsmith_builder::{Builder, Result, Size, Value};
use opsmith_transforms::fusion::for_each_generic;
use opsmith_transforms::stock::shapes::{expand, read_only_tensor};
use opsmith_transforms::stock::structured::{Access, Generic};
use rustc_hash::FxHashMap;

/// The global that holds a constant, by its shape and the order of its dimensions.
type Packed<'f> = FxHashMap<(Attribute<'f>, Vec<usize>, Vec<usize>), String>;

/// Returns whether it packed any.
pub fn pack_weights(builder: &Builder, target: &Target, data: &mut Vec<Data>) -> Result<bool> {
    let mut packed = Packed::default();
    for_each_generic(builder, |generic| {
        let Some((input, strip, width)) =
            (0..generic.inputs.len()).find_map(|input| strip_of(&generic, input, target))
        else {
            return Ok(());
        };
        match split(&builder.at(generic.op), &generic, input, strip, width)? {
            Some((generic, lanes)) => pack(builder, &generic, input, lanes, &mut packed, data),
            None => Ok(()),
        }
    })?;
    erase_dead(builder).map(|()| !packed.is_empty())
}

/// The attribute that `value` has the elements of, and those.
fn contents(value: Value<'_>) -> Option<(Attribute<'_>, &[u8])> {
    let source = value.definition()?;
    match source.name() {
        "tensor.expand_shape" | "tensor.collapse_shape" => {
            contents(source.operand(0)?).filter(|_| !value.shape().contains(&None))
        }
        "arith.constant" => source
            .attribute("value")
            .and_then(|all| Some((all, elements(all, &value.r#type()?)?))),
        _ => None,
    }
}

/// The input, its loop that would fill the lanes, and the width of a strip.
fn strip_of(generic: &Generic, input: usize, target: &Target) -> Option<(usize, usize, usize)> {
    let (weights, output) = (&generic.inputs[input], &generic.outputs[0]);
    let is_large = contents(weights.value)?.1.len() >= LEAST_BYTES;
    let is_reduced = |index| {
        weights.has_loop(index) && !output.has_loop(index) && generic.static_extent(index) > Some(1)
    };
    let others = || {
        generic
            .inputs
            .iter()
            .filter(|other| *other != weights)
            .flat_map(|other| &other.subscripts)
    };
    let is_own = |&index: &usize| {
        weights.has_loop(index)
            && generic.static_extent(index) > Some(1)
            && others().all(|other| !other.indices().contains(&index))
    };
    let strip = output
        .subscripts
        .iter()
        .rev()
        .filter_map(Quantity::as_index)
        .find(is_own)?;
    let (registers, register_bytes) = target.vector_registers();
    let element = output
        .value
        .element()
        .filter(|element| !element.is_complex())?;
    let widest = registers / 8 * register_bytes / element.bytes().max(4);
    let width = [widest, widest / 2].into_iter().find(|&width| {
        generic
            .static_extent(strip)
            .is_some_and(|extent| extent % width == 0)
    })?;
    let is_plain = weights.is_projection()
        && weights
            .value
            .element()
            .is_some_and(|element| !element.is_complex());
    (is_large
        && is_plain
        && others().next().is_some()
        && (0..generic.reduces.len()).any(is_reduced))
    .then_some((input, strip, width))
}

/// Replaces `generic` with one that has a loop of `width`. Returns that op and that loop.
fn split<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    input: usize,
    strip: usize,
    width: usize,
) -> Result<Option<(Generic<'f>, usize)>> {
    let (weights, extent) = (
        &generic.inputs[input],
        generic.static_extent(strip).unwrap_or(width),
    );
    if extent == width {
        return Ok(Some((generic.clone(), strip)));
    }
    let (mut sizes, mut groups) = (Vec::new(), Vec::new());
    for (subscript, size) in weights
        .subscripts
        .iter()
        .zip(builder.dimensions(weights.value)?)
    {
        let parts = if subscript.as_index() == Some(strip) {
            vec![Size::Static(extent / width), Size::Static(width)]
        } else {
            vec![size]
        };
        groups.push(Vec::from_iter(sizes.len()..sizes.len() + parts.len()));
        sizes.extend(parts);
    }
    let long = expand(builder, weights.value, &groups, &sizes)?;
    let Some(split) = Split::new(generic.clone(), weights, &groups, long) else {
        return Ok(None);
    };
    let wide = split.reading(long).build(builder, &sizes)?;
    builder.replace(generic.op, &split.narrow(builder, &wide)?)?;
    Ok(Some((wide, strip + 1)))
}

fn pack<'f>(
    module: &Builder<'f>,
    generic: &Generic<'f>,
    input: usize,
    lanes: usize,
    packed: &mut Packed<'f>,
    data: &mut Vec<Data>,
) -> Result<()> {
    let (weights, builder) = (&generic.inputs[input], module.at(generic.op));
    let (Some((constant, bytes)), Some(of)) = (contents(weights.value), weights.value.r#type())
    else {
        return Ok(());
    };
    let shape: Vec<_> = of.shape.iter().flatten().copied().collect();
    let mut order: Vec<_> = (0..shape.len()).collect();
    order.sort_by_key(|&axis| {
        weights.subscripts[axis]
            .as_index()
            .map(|index| (index == lanes, !generic.outputs[0].has_loop(index), index))
    });
    let tensor = Type {
        shape: order.iter().map(|&axis| of.shape[axis]).collect(),
        ..of
    };
    let memref = builder.type_ref(&Type {
        container: Container::MemRef,
        ..tensor.clone()
    })?;
    let next = format!("opsmith_weights_{}", packed.len());
    let name = packed
        .entry((constant, shape.clone(), order.clone()))
        .or_insert_with(|| next.clone());
    if *name == next {
        let global = module
            .located(builder.location())
            .op("memref.global")
            .attribute("sym_name", builder.string_attribute(name))
            .attribute("type", builder.type_attribute(memref))
            .attribute("constant", builder.unit_attribute())
            .build()?;
        let permute = match tensor.element.bytes() {
            1 => permute::<1>,
            2 => permute::<2>,
            4 => permute::<4>,
            _ => permute::<8>,
        };
        Data::bind(
            module,
            global,
            bytes.len(),
            |memory| permute(bytes, &shape, &order, memory),
            data,
        )?;
    }
    let buffer = builder
        .op("memref.get_global")
        .attribute("name", builder.symbol_attribute(name))
        .value(memref)?;
    let mut inputs = generic.inputs.clone();
    inputs[input] = Access {
        value: read_only_tensor(&builder, buffer, builder.type_ref(&tensor)?)?,
        subscripts: order
            .iter()
            .map(|&axis| weights.subscripts[axis].clone())
            .collect(),
    };
    builder.replace(generic.op, &with_inputs(&builder, generic, &inputs)?)
}

/// Copies elements of `N` bytes, with their dimensions in a new order.
fn permute<const N: usize>(source: &[u8], shape: &[usize], order: &[usize], target: &mut [u8]) {
    let permuted = ArrayViewD::from_shape(shape, source.as_chunks::<N>().0)
        .map(|source| source.permuted_axes(order));
    let copied = permuted.and_then(|permuted| {
        ArrayViewMutD::from_shape(permuted.shape(), target.as_chunks_mut().0)
            .map(|mut target| target.assign(&permuted))
    });
    copied.expect("both have the size of the shape");
}
