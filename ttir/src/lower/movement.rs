//! Ops that copy elements to other places.

use super::formula::{element, index, input, literal, placed, read, stretched, whole};
use super::site::Site;
use crate::shape::{Cut, exchange, pick, shape, volume};
use opsmith_builder::dialect::Property;
use opsmith_builder::model::Constant;
use opsmith_builder::model::declaration::{Expression, Syntax};
use opsmith_builder::{Result, Value};

pub fn lower<'f>(site: &Site<'f>, name: &str) -> Result<Value<'f>> {
    let (source, mut at) = (site.operands[0], site.indices());
    let extents = shape(source);
    let along = |axis: usize, cut: Cut| index(axis) * cut.step + cut.begin;
    match name {
        "reshape" | "squeeze" | "unsqueeze" => {
            site.accept(&[if name == "reshape" { "shape" } else { "dim" }]);
            return Ok(source);
        }
        "permute" => return permute(site, &site.get::<Vec<usize>>("permutation")?),
        "transpose" => {
            let order = exchange(at.len(), site.axis("dim0")?, site.axis("dim1")?);
            return permute(site, &order);
        }
        "rearrange" => return permute(site, &rearranged(site, extents.len())?),
        "concat" => return concat(site),
        "embedding" => return embedding(site),
        "pad" => {
            let before: Vec<_> = site
                .get::<Vec<i64>>("padding")?
                .into_iter()
                .step_by(2)
                .collect();
            return pad(site, source, &before, site.number("value")?);
        }
        "broadcast" => {
            site.accept(&["broadcast_dimensions"]);
            at = stretched(&extents, &at);
        }
        "repeat" => {
            site.accept(&["repeat_dimensions"]);
            for axis in (0..at.len()).filter(|&axis| extents[axis] != site.shape[axis]) {
                at[axis] = index(axis) % whole(extents[axis]);
            }
        }
        "repeat_interleave" => {
            let axis = site.axis("dim")?;
            at[axis] = index(axis) / site.get::<i64>("repeats")?;
        }
        "reverse" => {
            for axis in site.get::<Vec<usize>>("dimensions")? {
                at[axis] = whole(extents[axis] - 1) - index(axis);
            }
        }
        "slice_static" => {
            site.accept(&["begins", "ends", "step"]);
            let cuts = Cut::all(site.op).into_iter().enumerate();
            at = cuts.map(|(axis, cut)| along(axis, cut)).collect();
        }
        "index" => {
            let (axis, step) = (site.axis("dim")?, site.get("step")?);
            let cut = Cut::new(site.get("begin")?, site.get("end")?, step, extents[axis]);
            at[axis] = along(axis, cut);
        }
        "index_select" => {
            let (axis, length) = (site.axis("dim")?, site.get::<i64>("length")?);
            let gap = site.get::<i64>("stride")?.max(length) - length;
            at[axis] = index(axis) + index(axis) / length * gap + site.get::<i64>("begin")?;
        }
        _ => return Err(site.mistake("has no formula")),
    }
    site.compute(&[source], read(0, at))
}

fn permute<'f>(site: &Site<'f>, order: &[usize]) -> Result<Value<'f>> {
    let site = site.making(&pick(&shape(site.operands[0]), order), site.element);
    site.compute(
        &site.operands,
        read(0, placed(&[order], &[&site.indices()])),
    )
}

/// The permutation in a pattern such as `b h w -> h (b w)`. Its groups are left to a reshape.
fn rearranged(site: &Site, rank: usize) -> Result<Vec<usize>> {
    let pattern: String = site.get("pattern")?;
    let (left, right) = pattern.split_once("->").unwrap_or_default();
    let (names, right): (Vec<_>, _) = (
        left.split_whitespace().collect(),
        right.replace(['(', ')'], " "),
    );
    let position = |name| names.iter().position(|&known| known == name);
    let used = right.split_whitespace().filter(|&name| name != "1");
    let is_permutation = |order: &Vec<usize>| {
        names.len() == rank && order.len() == rank && (0..rank).all(|axis| order.contains(&axis))
    };
    let order = used.map(position).collect::<Option<_>>();
    order.filter(is_permutation).ok_or_else(|| {
        site.mistake("needs a `pattern` that names each dimension once on each side of `->`")
    })
}

/// `source`, moved on by `before` along each dimension, with `value` around it.
pub fn pad<'f>(
    site: &Site<'f>,
    source: Value<'f>,
    before: &[i64],
    value: Constant,
) -> Result<Value<'f>> {
    let at = (0..)
        .zip(before)
        .map(|(axis, &amount)| index(axis) - amount);
    let padding = literal(value, element(source));
    site.compute(
        &[source],
        Syntax::Get(input(0), at.collect(), Some(padding)).into(),
    )
}

fn concat<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let parts = site
        .operands
        .iter()
        .filter(|&&part| volume(&shape(part)) > 0);
    let parts: Vec<_> = parts
        .map(|&part| site.convert(part))
        .collect::<Result<_>>()?;
    let f = &site.f;
    let of = f.tensor_type(site.shape.clone(), f.element_type(site.element), None)?;
    let axis = (site.axis("dim")? as i64).write(f)?;
    let joined = f
        .op("tensor.concat")
        .operands(&parts)
        .attribute("dim", axis);
    Ok(joined.value(of)?.with_sign(!site.element.is_unsigned()))
}

/// All but the last dimension of the table number its rows.
fn embedding<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let (mut at, table) = (site.indices(), site.operands[1]);
    let column = at.split_off(at.len() - 1);
    let width = site.shape[at.len()];
    let table = site.reshape(table, &[volume(&shape(table)) / width, width])?;
    let row: Expression = read(0, at).cast("i64");
    site.compute(
        &[site.operands[0], table],
        read(1, [vec![row], column].concat()),
    )
}
