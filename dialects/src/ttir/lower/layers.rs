//! Softmax, normalisations, convolution and pooling.

use super::formula::{Site, apply, element, float, index, literal, over, placed, read, sum, whole};
use super::movement::pad;
use crate::ttir::shape::{layout, pick, shape, volume, with};
use crate::ttir::{conv2d, pooling as any_pooling};
use opsmith_builder::model::declaration::{Expression, Reducer};
use opsmith_builder::model::{Constant, Function};
use opsmith_builder::{Result, Value};

pub fn softmax<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let (source, axis, at) = (site.operands[0], site.axis("dimension")?, site.indices());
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

/// How a window moves over the height and the width of the first operand.
struct Window {
    /// The dimensions of the batch, the height, the width and the channels.
    layout: Vec<usize>,
    kernel: [usize; 2],
    stride: [usize; 2],
    dilation: [usize; 2],
}

/// An attribute with one positive number for both dimensions, or with one for each.
fn pair(site: &Site, name: &str, items: &[i64]) -> Result<[usize; 2]> {
    match *items {
        [both @ (1..)] => Ok([both as usize; 2]),
        [height @ (1..), width @ (1..)] => Ok([height as usize, width as usize]),
        _ => Err(site.mistake(format_args!(
            "needs one or two positive numbers in `{name}`"
        ))),
    }
}

impl Window {
    /// The input, with `value` wherever a window leaves it.
    fn padded<'f>(&self, site: &Site<'f>, padding: &[i64], value: Constant) -> Result<Value<'f>> {
        let (&[top @ left @ bottom @ right]
        | &[top @ bottom, left @ right]
        | &[top, left, bottom, right]) = padding
        else {
            return Err(site.mistake("needs one, two or four numbers in `padding`"));
        };
        let source = site.operands[0];
        let (mut extents, mut before) = (shape(source), [0; 4]);
        for (side, [low, high]) in [[top, bottom], [left, right]].into_iter().enumerate() {
            let axis = self.layout[side + 1];
            let last = (site.shape[axis] - 1).saturating_mul(self.stride[side]);
            let reach = self.kernel[side]
                .saturating_sub(1)
                .saturating_mul(self.dilation[side]);
            let needed = last.saturating_add(reach).saturating_add(1);
            let spare = extents[axis] as i128 + low as i128 + high as i128 - needed as i128;
            let may_overhang = site.op.property("ceil_mode") == Some(true);
            if spare.unsigned_abs() >= self.stride[side] as u128 || spare < 0 && !may_overhang {
                let problem = format_args!("has a window that does not give {:?}", site.shape);
                return Err(site.mistake(problem));
            }
            (extents[axis], before[axis]) = (extents[axis].max(needed), low);
        }
        match before == [0; 4] && extents == shape(source) {
            true => Ok(source),
            false => pad(
                &site.making(&extents, element(source)),
                source,
                &before,
                value,
            ),
        }
    }

    /// The element of the padded input at `offsets` in the window.
    fn at(&self, offsets: &[Expression], channel: Expression) -> Expression {
        let [row, column] = [0, 1].map(|side| {
            index(self.layout[side + 1]) * whole(self.stride[side])
                + offsets[side].clone() * whole(self.dilation[side])
        });
        read(
            0,
            placed(
                &[&self.layout],
                &[&[index(self.layout[0]), row, column, channel]],
            ),
        )
    }
}

pub fn convolution<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let fields = site.op.fields::<conv2d>().expect("it has been verified");
    let (weight, working) = (shape(site.operands[1]), site.working_type());
    let window = Window {
        layout: layout(site.op),
        kernel: [weight[2], weight[3]],
        stride: pair(site, "stride", &fields.stride)?,
        dilation: pair(site, "dilation", &fields.dilation)?,
    };
    let (axis, groups) = (window.layout[3], fields.groups as usize);
    let channels = [shape(site.operands[0])[axis], site.shape[axis]];
    if channels != [weight[1].saturating_mul(groups), weight[0]]
        || !weight[0].is_multiple_of(groups)
    {
        return Err(site.mistake("has channels that do not fit its weight and its `groups`"));
    }
    let padded = window.padded(site, &fields.padding, Constant::Integer(0))?;
    let mut inputs = vec![padded, site.operands[1]];
    let mut value = sum(&pick(&weight, &[2, 3, 1]), |k| {
        let channel = match groups {
            1 => k[2].clone(),
            _ => index(axis) / whole(weight[0] / groups) * whole(weight[1]) + k[2].clone(),
        };
        let at = vec![index(axis), k[2].clone(), k[0].clone(), k[1].clone()];
        window.at(k, channel).cast(working.name()) * read(1, at).cast(working.name())
    });
    if let Some(&bias) = site.operands.get(2) {
        inputs.push(site.reshape(bias, &weight[..1])?);
        value = value + read(2, vec![index(axis)]).cast(working.name());
    }
    site.compute(&inputs, value)
}

pub fn pooling<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let fields = site
        .op
        .fields::<any_pooling>()
        .expect("it has been verified");
    let window = Window {
        layout: vec![0, 1, 2, 3],
        kernel: pair(site, "kernel", &fields.kernel)?,
        stride: pair(site, "stride", &fields.stride)?,
        dilation: pair(site, "dilation", &fields.dilation)?,
    };
    let least = Function::Max.identity(element(site.operands[0]));
    let padded = window.padded(site, &fields.padding, least.expect("a maximum has one"))?;
    let each = |k: &[Expression]| window.at(k, index(3)).cast(site.working_type().name());
    site.compute(
        &[padded],
        over(Reducer::With(Function::Max), &window.kernel, each),
    )
}
