//! Reductions and matrix products.

use super::formula::{element, float, over, placed, read, stretched, sum, total, whole};
use super::site::Site;
use crate::precision::common;
use crate::shape::{common_shape, others, pick, reduced_axes, shape, volume};
use opsmith_builder::model::declaration::{Expression, Reducer};
use opsmith_builder::model::{Element, Function};
use opsmith_builder::{Result, Value};

/// The result lacks the reduced dimensions, which a reshape may add.
pub fn reduce<'f>(site: &Site<'f>, name: &str) -> Result<Value<'f>> {
    let (source, mut axes) = (site.operands[0], reduced_axes(site.op));
    axes.sort_unstable();
    site.accept(&["dim_arg", "keep_dim"]);
    let (all, working) = (shape(source), site.working_type());
    let (kept, extents) = (others(all.len(), &axes), pick(&all, &axes));
    let site = site.making(&pick(&all, &kept), site.element);
    let at = |reduced: &[Expression], of: Element| {
        read(0, placed(&[&kept, &axes], &[&site.indices(), reduced])).cast(of.name())
    };
    let combine = |reducer, of| over(reducer, &extents, |reduced| at(reduced, of));
    let value = match name {
        "sum" => combine(Reducer::With(Function::Add), working),
        "prod" => combine(Reducer::With(Function::Mul), working),
        "max" => combine(Reducer::With(Function::Max), working),
        "min" => combine(Reducer::With(Function::Min), working),
        "mean" => combine(Reducer::With(Function::Add), float(working)) / volume(&extents) as f64,
        "reduce_and" => combine(Reducer::All, Element::Bool),
        "reduce_or" => combine(Reducer::Any, Element::Bool),
        "argmax" if volume(&extents) == 0 => return Err(site.mistake("has no element to choose")),
        // A position counts through all the reduced dimensions, in row-major order.
        "argmax" => over(Reducer::ArgMax, &[volume(&extents)], |position| {
            let digit =
                |place: usize| match position[0].clone() / whole(volume(&extents[place + 1..])) {
                    first if place == 0 => first,
                    other => other % whole(extents[place]),
                };
            let digits: Vec<_> = (0..extents.len()).map(digit).collect();
            at(&digits, common([element(source)]))
        }),
        _ => return Err(site.mistake("has no formula")),
    };
    site.compute(&[source], value)
}

/// `matmul` and `linear`.
pub fn matmul<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let working = site.working_type();
    let sums_last = [!site.get::<bool>("transpose_a")?, site.get("transpose_b")?];
    // The batch of each side, its free dimension unless it is a vector, and its summed one.
    let sides = [0, 1].map(|side| match shape(site.operands[side])[..] {
        [ref batch @ .., free, summed] if sums_last[side] => (batch.to_vec(), Some(free), summed),
        [ref batch @ .., summed, free] => (batch.to_vec(), Some(free), summed),
        ref vector => (Vec::new(), None, volume(vector)),
    });
    let batch = common_shape(sides.iter().map(|side| side.0.clone())).unwrap_or_default();
    let free = sides.iter().filter_map(|side| side.1);
    let extents: Vec<_> = batch.iter().copied().chain(free).collect();
    let bias = site.operands.get(2).copied();
    let product = site.making(&extents, bias.map_or(site.element, |_| working));
    let indices = product.indices();
    let (outer, inner) = indices.split_at(batch.len());
    let factor = |side: usize, summed: &Expression| {
        let (own_batch, free, _) = &sides[side];
        let free = free.and([inner.first(), inner.last()][side]);
        let mut last: Vec<_> = free.into_iter().chain([summed]).cloned().collect();
        if !sums_last[side] {
            last.reverse();
        }
        read(side, [stretched(own_batch, outer), last].concat()).cast(working.name())
    };
    let value = sum(&[sides[0].2], |k| factor(0, &k[0]) * factor(1, &k[0]));
    let product = product.compute(&site.operands[..2], value)?;
    let Some(bias) = bias else {
        return Ok(product);
    };
    let term = |position, value| read(position, stretched(&shape(value), &site.indices()));
    let value = term(0, product) + term(1, bias).cast(working.name());
    site.compute(&[product, bias], value)
}

pub fn dot_general<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let side = |position: usize, name: &str| -> Result<[Vec<usize>; 3]> {
        let batch: Vec<usize> = site.get(&format!("batch_dims_{name}"))?;
        let summed: Vec<usize> = site.get(&format!("contract_dims_{name}"))?;
        let rank = shape(site.operands[position]).len();
        let free = others(rank, &[&batch[..], &summed].concat());
        Ok([batch, free, summed])
    };
    let (sides, indices) = ([side(0, "lhs")?, side(1, "rhs")?], site.indices());
    let (batch, free) = indices.split_at(sides[0][0].len());
    let free: [_; 2] = free.split_at(sides[0][1].len()).into();
    let factor = |side: usize, summed: &[Expression]| {
        let axes = sides[side].each_ref().map(Vec::as_slice);
        read(side, placed(&axes, &[batch, free[side], summed])).cast(site.working_type().name())
    };
    let extents = pick(&shape(site.operands[0]), &sides[0][2]);
    let value = total(&extents, |summed| factor(0, summed) * factor(1, summed));
    site.compute(&site.operands, value)
}
