//! Softmax and normalisations.

use super::formula::{apply, float, index, literal, over, read, sum};
use super::site::Site;
use crate::shape::{volume, with};
use opsmith_builder::model::Function;
use opsmith_builder::model::declaration::{Expression, Reducer};
use opsmith_builder::{Result, Value};

pub fn softmax<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let (source, axis, at) = (site.operands[0], site.axis("dimension")?, site.indices());
    site.accept(&["numericStable"]);
    let (working, extent) = (float(site.working_type()), [site.shape[axis]]);
    let x = |at| read(0, at).cast(working.name());
    let along = |k: &[Expression]| x(with(&at, axis, k[0].clone()));
    let shifted = x(at.clone()) - over(Reducer::With(Function::Max), &extent, along);
    let wide = site.making(&site.shape, working);
    let weights = wide.compute(&[source], apply(Function::Exp, [shifted]))?;
    site.compute(&[weights], x(at.clone()) / sum(&extent, along))
}

/// `layer_norm` and `rms_norm`, on a matrix whose rows are what is normalised.
pub fn normalize<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let last: Vec<usize> = site.get("normalized_shape")?;
    if !site.shape.ends_with(&last) {
        return Err(site.mistake("needs the last extents of its input in `normalized_shape`"));
    }
    let (working, width) = (float(site.working_type()), volume(&last));
    let rows = site.making(&[volume(&site.shape) / width, width], site.element);
    let x = |column: &Expression| read(0, vec![index(0), column.clone()]).cast(working.name());
    let mut source = site.reshape(site.operands[0], &rows.shape)?;
    if site.op.name() == "ttir.layer_norm" {
        let centred = x(&index(1)) - sum(&[width], |k| x(&k[0])) / width as f64;
        source = site
            .making(&rows.shape, working)
            .compute(&[source], centred)?;
    }
    let power = sum(&[width], |k| apply(Function::Square, [x(&k[0])])) / width as f64;
    let scale = apply(
        Function::Rsqrt,
        [power + literal(site.number("epsilon")?, working)],
    );
    let scale = site
        .making(&rows.shape[..1], working)
        .compute(&[source], scale)?;
    let (mut inputs, mut value) = (vec![source, scale], x(&index(1)) * read(1, vec![index(0)]));
    let mut parameters = site.operands[1..].iter();
    for (name, function) in [("weight", Function::Mul), ("bias", Function::Add)] {
        for (_, &parameter) in site.op.operand_group(name).iter().zip(&mut parameters) {
            let term = read(inputs.len(), vec![index(1)]).cast(working.name());
            inputs.push(site.reshape(parameter, &[width])?);
            value = apply(function, [value, term]);
        }
    }
    rows.compute(&inputs, value)
}

pub fn batch_norm<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let (axis, working) = (site.axis("dimension")?, float(site.working_type()));
    let (mut inputs, channels) = (site.operands.clone(), &site.shape[axis..=axis]);
    for parameter in &mut inputs[1..] {
        *parameter = site.reshape(*parameter, channels)?;
    }
    let each = |position, axis| read(position, vec![index(axis)]).cast(working.name());
    let variance = each(1, 0) + literal(site.number("epsilon")?, working);
    let factor = each(0, 0) * apply(Function::Rsqrt, [variance]);
    inputs[1] = (site.making(channels, working)).compute(&[inputs[1], inputs[4]], factor)?;
    let centred = read(0, site.indices()).cast(working.name()) - each(3, axis);
    site.compute(&inputs[..4], centred * each(1, axis) + each(2, axis))
}
