//! A factor that does not fit an instruction is multiplied as a part that does. This takes away the rest:
//!
//! `sum (a - p) (b - q) = sum a b - p sum b - q sum a + terms p q`
//!
//! That holds where sums wrap, too.

use super::Contraction;
use super::side::Side;
use super::weights::Weights;
use super::words::Words;
use crate::abi::data::{Constants, Method};
use crate::split::digits::{Outline, Place};
use crate::split::piece::Cutter;
use opsmith_builder::model::Element::I32;
use opsmith_builder::model::ScalarOp::{AddI, MulI, SubI};
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result, Value};
use opsmith_transforms::stock::ops::integer;
use opsmith_transforms::stock::structured::{Access, assign};
use opsmith_transforms::stock::symbols::product;

/// `on_words` is the contraction of the parts, which has run.
pub fn correct<'f>(
    builder: &Builder<'f>,
    cutter: &mut Cutter<'f>,
    contraction: &Contraction<'_, 'f>,
    words: &Words<'f>,
    on_words: &Outline<'f>,
    data: &mut Constants,
) -> Result<()> {
    let offset_sides = Vec::from_iter((0..2).filter(|&side| words.sides[side].has_offset()));
    if offset_sides.is_empty() {
        return Ok(());
    }
    let mut inputs = Vec::new();
    for &side in &offset_sides {
        let other = &words.sides[1 - side];
        inputs.push(match &other.weights {
            Some(weights) => constant_sums(builder, cutter, contraction, other, weights, data)?,
            None => sums(builder, cutter, words, on_words, 1 - side)?,
        });
        let zero_point = words.sides[side].zero_point.iter();
        inputs.extend(zero_point.flat_map(|excerpt| excerpt.reads.clone()));
    }
    let loops = 0..contraction.extents.len();
    let (reduced, parallel): (Vec<_>, Vec<_>) = loops.partition(|&it| contraction.reduces[it]);
    let terms = product(reduced.iter().map(|&it| contraction.extents[it].clone()));
    let terms = builder.index_cast(cutter.sizes.symbols.compute(builder, &terms)?, I32)?;
    let all = contraction.outline(inputs, contraction.output().clone());
    let (outline, numbers) = all.keeping(&parallel);
    outline.build(builder, cutter, |inside, place, mut elements| {
        let place = |builder: &_, quantity: &Quantity| place(builder, &quantity.at(&numbers));
        let (mut total, mut offsets) = (elements[outline.inputs.len()], Vec::new());
        for &side in &offset_sides {
            let side = &words.sides[side];
            let offset = offset(inside, side, &place, &elements[1..])?;
            total = inside.apply(SubI, &[total, inside.apply(MulI, &[offset, elements[0]])?])?;
            let reads = side.zero_point.as_ref().map_or(0, |it| it.reads.len());
            elements = &elements[1 + reads..];
            offsets.push(offset);
        }
        if offsets.len() == 2 {
            let both = inside.apply(MulI, &[inside.apply(MulI, &offsets)?, terms])?;
            total = inside.apply(AddI, &[total, both])?;
        }
        Ok(vec![total])
    })
}

/// How much each part of `side` is above its factor.
fn offset<'f>(
    builder: &Builder<'f>,
    side: &Side<'f>,
    place: Place<'_, 'f>,
    elements: &[Value<'f>],
) -> Result<Value<'f>> {
    let lift = integer(builder, side.lift, builder.element_type(I32))?;
    match &side.zero_point {
        Some(excerpt) => builder.apply(AddI, &[excerpt.copy(builder, place, elements)?[0], lift]),
        None => Ok(lift),
    }
}

/// The sums of the parts of a constant side over the reductions.
fn constant_sums<'f>(
    builder: &Builder<'f>,
    cutter: &mut Cutter<'f>,
    contraction: &Contraction<'_, 'f>,
    side: &Side<'f>,
    weights: &Weights,
    data: &mut Constants,
) -> Result<Access<'f>> {
    let mut subscripts = side.factor.subscripts.clone();
    let reduces = |it: &Quantity| {
        it.as_index()
            .is_some_and(|index| contraction.reduces[index])
    };
    let axes = Vec::from_iter((0..subscripts.len()).filter(|&axis| reduces(&subscripts[axis])));
    subscripts.retain(|it| !reduces(it));
    let (shape, lift, weights) = (
        weights.shape_of_sums(&axes),
        side.lift as i32,
        weights.clone(),
    );
    let derivation = weights.derivation(lift, Method::Sums { axes: axes.clone() });
    let fill = move |memory: &mut [u8]| weights.write_sums(&axes, lift, memory);
    let value = contraction.constant(builder, cutter, data, (I32, &shape), (derivation, fill))?;
    Ok(Access { value, subscripts })
}

/// Adds up the parts of one side over the reductions, as their products with ones.
fn sums<'f>(
    builder: &Builder<'f>,
    cutter: &mut Cutter<'f>,
    words: &Words<'f>,
    on_words: &Outline<'f>,
    side: usize,
) -> Result<Access<'f>> {
    let read = &on_words.inputs[side];
    let moves = |index| {
        read.subscripts
            .iter()
            .any(|it| it.indices().contains(&index))
    };
    let mut loops = Vec::from_iter(0..on_words.extents.len());
    loops.retain(|&index| moves(index));
    let parallel = loops.iter().filter(|&&index| !on_words.reduces[index]);
    let sizes = Vec::from_iter(parallel.clone().map(|&it| on_words.extents[it].clone()));
    let sums = Access {
        value: cutter.allocate(builder, I32, &sizes)?,
        subscripts: parallel.map(|&index| Quantity::index(index)).collect(),
    };
    let of = builder.element_type(I32);
    assign(builder, integer(builder, 0, of)?, sums.value)?;
    let ones = if words.dot.depth() == 2 {
        0x0001_0001
    } else {
        0x0101_0101
    };
    let all = Outline {
        extents: on_words.extents.clone(),
        reduces: on_words.reduces.clone(),
        inputs: vec![read.clone()],
        outputs: vec![sums.clone()],
    };
    let (outline, _) = all.keeping(&loops);
    outline.build(builder, cutter, |inside, _, elements| {
        let mut operands = [integer(inside, ones, of)?; 2];
        operands[side] = words.sides[side].word(inside, elements[0])?;
        let sum = words.dot.state(inside, operands)?;
        Ok(vec![inside.apply(AddI, &[elements[1], sum])?])
    })?;
    Ok(sums)
}
