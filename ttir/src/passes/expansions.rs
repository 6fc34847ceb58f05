//! The longer right sides of the decomposition: those for ranks, quantisation and heads.

use crate::build::*;
use crate::shape::*;
use crate::{batch_norm_training, constant};
use opsmith_builder::dialect::Property;
use opsmith_builder::model::Constant::{self, Float, Integer};
use opsmith_builder::rewrite::Dense;
use opsmith_builder::{Builder, Error, ErrorKind, Op, Result, Value};

/// The rows and columns of a tile on the device.
const TILE: usize = 32;

/// Exchanges the heads and the sequence.
const HEADS_FIRST: [usize; 4] = [0, 2, 1, 3];

/// A `constant` of rank 1.
pub fn vector<'f>(
    f: &Builder<'f>,
    element: &str,
    numbers: impl Iterator<Item = Constant>,
) -> Result<Value<'f>> {
    let dense = Dense::from(numbers.collect::<Vec<_>>());
    let of = f.tensor_type(dense.shape().to_vec(), f.parse_type(element)?, None)?;
    f.emit(constant(f.dense_attribute(&dense, of)?).result(of))
}

pub fn batch_norm_in_rank_4<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    input: Value<'f>,
    mut parameters: Vec<Value<'f>>,
    dimension: usize,
) -> Result<Vec<Value<'f>>> {
    let exchanged = |x| match dimension {
        1 => Ok(x),
        _ => permuted(f, x, &exchange(rank(input), 1, dimension)),
    };
    let x = exchanged(input)?;
    let image = match shape(x)[..] {
        [n, c, d, h, w] => vec![n, c, d, h * w],
        [n, c, s] if s % TILE == 0 => vec![n, c, s / TILE, TILE],
        ref low => [low, &[1, 1]].concat()[..4].to_vec(),
    };
    let (flat, channels) = (shaped(f, x, &image)?, [1, image[1], 1, 1]);
    let is_training = op.is::<batch_norm_training>();
    for position in if is_training {
        [0, 1, 2, 3]
    } else {
        [2, 3, 0, 1]
    } {
        let found = shape(parameters[position]);
        if found != channels && found != [image[1]] {
            let problem = format!(
                "needs the shape [{}] or {channels:?}, but has {found:?}",
                image[1]
            );
            return Err(op.unsupported(problem));
        }
        parameters[position] = shaped(f, parameters[position], &channels)?;
    }
    let mut new = remade(f, op, &[flat], &image)?.operands(&parameters);
    for statistic in op.results().skip(1) {
        new = new.results(&[resized(f, statistic, &channels)?]);
    }
    let new = new.attribute("dimension", 1i32.write(f)?).build()?;
    let result = exchanged(shaped(f, new.result()?, &shape(x))?);
    let pairs = new.results().zip(op.results()).skip(1);
    let statistics = pairs.map(|(new, old)| shaped(f, new, &shape(old)));
    [result].into_iter().chain(statistics).collect()
}

/// `op` on tensors of rank 4, with its results in their old shapes.
pub fn in_rank_4<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
    let lifted = |x| match raised(&shape(x), 2)[..] {
        [ref leading @ .., rows, columns] if leading.len() != 2 => {
            vec![1, volume(leading), rows, columns]
        }
        _ => shape(x),
    };
    let operands = each(&op.operands(), |x| shaped(f, x, &lifted(x)))?;
    let types = op.results().map(|old| resized(f, old, &lifted(old)));
    let new = f.remake(op).operands(&operands);
    let new = new.results(&types.collect::<Result<Vec<_>>>()?).build()?;
    let pairs = new.results().zip(op.results());
    pairs
        .map(|(new, old)| reshaped(f, new, &shape(old)))
        .collect()
}

/// `op`, with the scales and zero points of the types of `quantized` as operands.
pub fn unrolled<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    input: Value<'f>,
    quantized: &[Value<'f>],
) -> Result<Value<'f>> {
    let name = format!("{}_unrolled", op.name());
    let mut new = f.op(&name).operands(&[input]);
    for (position, &value) in quantized.iter().enumerate() {
        let Some(found) = value.type_ref().quantization() else {
            let problem = format!(
                "needs a scale for the tensor or one axis, but has `{}`",
                element(value)
            );
            return Err(op.unsupported(problem));
        };
        let scales = vector(f, "f32", found.scales.into_iter().map(Float))?;
        let points = found.zero_points.into_iter().map(|it| Integer(it.into()));
        new = new.operands(&[scales, vector(f, "si32", points)?]);
        if let Some(axis) = found.axis.filter(|_| position == 0) {
            new = new.attribute("axis", (axis as i32).write(f)?);
        }
    }
    let new = new.results(&[op.result()?.type_ref()]).build()?;
    // Only the new op checks the types, so its complaint is about the input.
    let blame =
        |error: Error| Error::new(ErrorKind::Unsupported, error.message()).with_source(error);
    new.verify()
        .map_err(|error| blame(error).at(op.location().place()))?;
    new.result()
}

/// Cuts `x` into parts with the heads first, each shaped like that result of `op` which `like` names.
pub fn split_heads<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    x: Value<'f>,
    like: &[usize],
) -> Result<Vec<Value<'f>>> {
    let results: Vec<_> = op.results().collect();
    let shapes = pick(&results, like)
        .into_iter()
        .map(|it| pick(&shape(it), &HEADS_FIRST));
    let (shapes, mut parts, mut end) = (Vec::from_iter(shapes), Vec::new(), 0);
    let width = shapes.iter().map(|it| volume(&it[2..])).sum();
    if shapes.iter().any(|it| shape(x) != [it[0], it[1], width]) {
        return Err(op.unsupported(format_args!("cannot split {:?} into its results", shape(x))));
    }
    for part in &shapes {
        let begin = end;
        end += volume(&part[2..]) as i64;
        parts.push(match like {
            [_] => x,
            _ => sliced_along(f, x, 2, Cut::new(begin, end, 1, width))?,
        });
    }
    let split = parts
        .iter()
        .zip(&shapes)
        .map(|(&part, to)| reshaped(f, part, to));
    each(&split.collect::<Result<Vec<_>>>()?, |part| {
        permuted(f, part, &HEADS_FIRST)
    })
}
