//! The constant operand of a contraction need be packed only once, in the order in which its kernel reads it.
//!
//! The loop that only the weights have is split at the width of a register tile, and the weights of
//! each such strip are laid out together.

use super::split::Split;
use super::{erase_dead, with_accesses};
use crate::abi::data::{BYTES_AT_ONCE, Constants, LEAST_BYTES, bytes_in, get_global};
use crate::kernel::Registers;
use crate::target::Target;
use ndarray::{ArrayViewD, ArrayViewMutD, Axis};
use opsmith_builder::ir::{Attribute, MappedPages};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::model::{ScalarOp, Type};
use opsmith_builder::{Builder, Result, Size, Value};
use opsmith_transforms::fusion::for_each_generic;
use opsmith_transforms::stock::shapes::{buffer_type, expand, read_only_tensor};
use opsmith_transforms::stock::structured::{Access, Generic};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

/// The global that holds a constant, by its shape and the order of its dimensions.
type Packed<'f> = FxHashMap<(Attribute<'f>, Vec<usize>, Vec<usize>), String>;

/// Returns whether it packed any.
pub fn pack_weights(builder: &Builder, target: &Target, data: &mut Constants) -> Result<bool> {
    let mut packed = Packed::default();
    for_each_generic(builder, |generic| {
        for input in 0..generic.inputs.len() {
            let Some((strip, width)) = strip_of(&generic, input, target, data) else {
                continue;
            };
            let before = builder.at(generic.op);
            if let Some((wide, lanes)) = split(&before, &generic, input, strip, width)? {
                pack(builder, &wide, input, lanes, &mut packed, data)?;
            }
            break;
        }
        Ok(())
    })?;
    erase_dead(builder)?;
    Ok(!packed.is_empty())
}

/// The attribute that `value` has the elements of.
fn constant_of(value: Value<'_>) -> Option<Attribute<'_>> {
    let source = value.definition()?;
    match source.name() {
        _ if source.scalar() == Some(ScalarOp::Constant) => source.attribute("value"),
        "tensor.expand_shape" | "tensor.collapse_shape" if !value.shape().contains(&None) => {
            constant_of(source.operand(0)?)
        }
        _ => None,
    }
}

/// That attribute, and those elements.
fn contents<'f, 'c>(value: Value<'f>, data: &Constants<'c>) -> Option<(Attribute<'f>, &'c [u8])> {
    let all = constant_of(value)?;
    Some((all, data.elements(all, &value.r#type()?)?))
}

/// The constant operand of a contraction.
pub struct Weights {
    /// The loop that would fill the lanes.
    pub lanes: usize,
    /// Whether they are worth packing.
    pub are_large: bool,
}

impl Weights {
    pub fn of(generic: &Generic) -> Option<Self> {
        (0..generic.inputs.len()).find_map(|input| {
            Some(Self {
                lanes: own_loop(generic, input)?,
                are_large: bytes_in(&generic.inputs[input].value.r#type()?) >= LEAST_BYTES,
            })
        })
    }
}

/// If `input` holds the constant weights of a contraction: the last loop that only they and the output have.
fn own_loop(generic: &Generic, input: usize) -> Option<usize> {
    let (weights, output) = (&generic.inputs[input], &generic.outputs[0]);
    constant_of(weights.value)?;
    let element = output.value.element()?;
    let is_real = !element.is_complex() && !weights.value.element()?.is_complex();
    let is_walked = |index| weights.has_loop(index) && generic.static_extent(index) > Some(1);
    let is_reduced = (0..generic.reduces.len()).any(|at| is_walked(at) && !output.has_loop(at));
    let others = generic.inputs.iter().filter(|other| *other != weights);
    // The zero point of a channel does not make its loop a shared one.
    let is_zero_point = |other: &Access| {
        let mut loops = other.subscripts.iter().flat_map(Quantity::indices);
        !element.is_float() && loops.all(|index| output.has_loop(index))
    };
    let others = others.filter(|other| !is_zero_point(other));
    let others = Vec::from_iter(others.flat_map(|other| &other.subscripts));
    if !is_real || !is_reduced || !weights.is_projection() || others.is_empty() {
        return None;
    }
    let is_shared = |index| others.iter().any(|other| other.indices().contains(&index));
    let mut written = output.subscripts.iter().filter_map(Quantity::as_index);
    written.rfind(|&index| is_walked(index) && !is_shared(index))
}

/// If `input` is worth packing: its loop that would fill the lanes, and the width of a strip.
fn strip_of(
    generic: &Generic,
    input: usize,
    target: &Target,
    data: &Constants,
) -> Option<(usize, usize)> {
    let is_large = contents(generic.inputs[input].value, data)?.1.len() >= LEAST_BYTES;
    let strip = own_loop(generic, input).filter(|_| is_large)?;
    let element = generic.outputs[0].value.element()?;
    let extent = generic.static_extent(strip)?;
    let widest = Registers::of(target).tile_width(element.bytes().max(4));
    let mut widths = [widest, widest / 2].into_iter();
    Some((strip, widths.find(|&width| extent % width == 0)?))
}

/// Replaces `generic` with one that has a loop of `width`. Returns that op and that loop.
fn split<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    input: usize,
    strip: usize,
    width: usize,
) -> Result<Option<(Generic<'f>, usize)>> {
    let weights = &generic.inputs[input];
    let extent = generic.static_extent(strip).unwrap_or(width);
    if extent == width {
        return Ok(Some((generic.clone(), strip)));
    }
    let (mut sizes, mut groups) = (Vec::new(), Vec::new());
    let whole = builder.dimensions(weights.value)?;
    for (subscript, size) in weights.subscripts.iter().zip(whole) {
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
    data: &mut Constants,
) -> Result<()> {
    let builder = module.at(generic.op);
    let weights = &generic.inputs[input];
    let (Some((constant, bytes)), Some(of)) =
        (contents(weights.value, data), weights.value.r#type())
    else {
        return Ok(());
    };
    let shape: Vec<_> = of.shape.iter().flatten().copied().collect();
    let mut order: Vec<_> = (0..shape.len()).collect();
    order.sort_by_key(|&axis| {
        let index = weights.subscripts[axis].as_index()?;
        Some((index == lanes, !generic.outputs[0].has_loop(index), index))
    });
    let tensor = builder.type_ref(&Type {
        shape: order.iter().map(|&axis| of.shape[axis]).collect(),
        ..of
    })?;
    let memref = buffer_type(&builder, tensor)?;
    let name = match packed.entry((constant, shape.clone(), order.clone())) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(new) => {
            let permute = match of.element.bytes() {
                1 => permute::<1>,
                2 => permute::<2>,
                4 => permute::<4>,
                _ => permute::<8>,
            };
            let (pages, order) = (data.context.mapped_pages(), order.clone());
            let fill = move |memory: &mut [u8]| permute(&pages, bytes, &shape, &order, memory);
            new.insert(data.add(&module.located(builder.location()), memref, fill)?)
        }
    };
    let buffer = get_global(&builder, name, memref)?;
    let subscripts = order.iter().map(|&axis| weights.subscripts[axis].clone());
    let mut inputs = generic.inputs.clone();
    inputs[input] = Access {
        value: read_only_tensor(&builder, buffer, tensor)?,
        subscripts: subscripts.collect(),
    };
    let results = with_accesses(&builder, generic, &inputs, &generic.outputs)?;
    builder.replace(generic.op, &results)
}

/// Copies elements of `N` bytes, with their dimensions in a new order.
fn permute<const N: usize>(
    pages: &MappedPages,
    source: &[u8],
    shape: &[usize],
    order: &[usize],
    target: &mut [u8],
) {
    let source = ArrayViewD::from_shape(shape, source.as_chunks::<N>().0);
    let permuted = Vec::from_iter(order.iter().map(|&axis| shape[axis]));
    let target = ArrayViewMutD::from_shape(permuted, target.as_chunks_mut().0);
    let mut pending = vec![(
        source.expect("it fills the shape"),
        target.expect("it is as long"),
    )];
    // Halves of the outermost dimension stay contiguous, so each can be released once it is copied.
    while let Some((source, mut target)) = pending.pop() {
        let is_long = |(_, axis): &(usize, usize)| source.shape()[*axis] > 1;
        let long = order.iter().copied().enumerate().filter(is_long);
        match long.min_by_key(|&(_, axis)| axis) {
            Some((place, axis)) if source.len() * N > BYTES_AT_ONCE => {
                let half = source.shape()[axis] / 2;
                let sources = source.split_at(Axis(axis), half);
                let targets = target.split_at(Axis(place), half);
                pending.extend([(sources.1, targets.1), (sources.0, targets.0)]);
            }
            _ => {
                target.assign(&source.view().permuted_axes(order));
                pages.release(source.as_slice().unwrap_or_default().as_flattened());
            }
        }
    }
}
