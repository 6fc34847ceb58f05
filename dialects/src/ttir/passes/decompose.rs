//! Writes ops that a backend lacks with those that it has.

use crate::ttir::build::*;
use crate::ttir::constants::{filled, float};
use crate::ttir::shape::*;
use crate::ttir::*;
use opsmith_builder::dialect::Property;
use opsmith_builder::model::Constant::{self, Float, Integer};
use opsmith_builder::pass::OptionValue;
use opsmith_builder::rewrite::{Dense, Strategy};
use opsmith_builder::{Builder, Error, ErrorKind, Module, Op, Result, Value};
use opsmith_macros::{pass, rewrite};

/// No op is turned into more slices or indices than this, so that memory does not run out.
const MOST_PARTS: usize = 1 << 24;

/// The rows and columns of a tile on the device.
const TILE: usize = 32;

/// Exchanges the heads and the sequence.
const HEADS_FIRST: [usize; 4] = [0, 2, 1, 3];

enum Backend {
    Device,
    Host,
}

impl OptionValue for Backend {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "ttnn" | "ttmetal" => Ok(Self::Device),
            "cpu-fallback" => Ok(Self::Host),
            _ => Err("expected `ttnn`, `ttmetal` or `cpu-fallback`".into()),
        }
    }
}

/// Replaces the TTIR ops that a backend lacks with simpler ones, and cleans nothing up.
#[pass]
pub fn ttir_to_ttir_decomposition(
    module: &mut Module,
    /// `ttnn`, `ttmetal` or `cpu-fallback`. The default is `ttnn`.
    config: Option<Backend>,
) -> Result<()> {
    let own = match config {
        None | Some(Backend::Device) => for_device(),
        Some(Backend::Host) => for_host(),
    };
    let rules = own.and(for_all()).strategy(Strategy::Conversion);
    rules.apply(module).map(drop)
}

#[rewrite]
fn for_all(op: Op, f: &Builder) -> Value {
    match op {
        dot_general {
            lhs,
            rhs,
            batch_dims_lhs,
            contract_dims_lhs,
            batch_dims_rhs,
            contract_dims_rhs,
        } => {
            let free = |x, batch: &[_], summed: &[_]| others(rank(x), &[batch, summed].concat());
            let rows = free(lhs, &batch_dims_lhs, &contract_dims_lhs);
            let columns = free(rhs, &batch_dims_rhs, &contract_dims_rhs);
            let a = permuted(
                f,
                lhs,
                &[&batch_dims_lhs[..], &rows, &contract_dims_lhs].concat(),
            )?;
            let b = permuted(
                f,
                rhs,
                &[&batch_dims_rhs[..], &contract_dims_rhs, &columns].concat(),
            )?;
            let [m, k, n] = [(lhs, &rows), (lhs, &contract_dims_lhs), (rhs, &columns)]
                .map(|(x, axes)| volume(&pick(&shape(x), axes)));
            let matrices =
                |rows, columns| [pick(&shape(lhs), &batch_dims_lhs), vec![rows, columns]].concat();
            let (a, b) = (
                reshaped(f, a, &matrices(m, k))?,
                reshaped(f, b, &matrices(k, n))?,
            );
            let of = resized(f, op.result()?, &matrices(m, n))?;
            let product = match k {
                1 => f.emit(multiply(a, b).result(of))?,
                _ => f.emit(matmul(a, b).result(of))?,
            };
            reshaped(f, product, &result_shape(op))
        }
        reduce_and(_) => renamed(f, op, "ttir.prod"),
        reduce_or(_) => renamed(f, op, "ttir.sum"),
        prod {
            input,
            dim_arg: Some([]),
            ..
        } if rank(input) > 0 => kept(op, input),
        prod {
            input,
            keep_dim,
            dim_arg: Some(dims),
        } if (2..rank(input)).contains(&dims.len()) => {
            let mut axes = sorted(reduced_axes(op)).into_iter().rev();
            axes.try_fold(input, |x, axis| {
                let of = resized(
                    f,
                    op.result()?,
                    &reduced_shape(&shape(x), &[axis], keep_dim),
                )?;
                f.emit(prod(x, keep_dim).dim_arg([axis as i64]).result(of))
            })
        }
        argmax {
            input,
            keep_dim,
            dim_arg: Some([_, _, ..]),
        } => {
            let axes = sorted(reduced_axes(op));
            let rest = others(rank(input), &axes);
            let x = permuted(f, input, &[&rest[..], &axes].concat())?;
            let flat = [
                pick(&shape(input), &rest),
                vec![volume(&shape(x)[rest.len()..])],
            ]
            .concat();
            let of = resized(
                f,
                op.result()?,
                &reduced_shape(&flat, &[rest.len()], keep_dim),
            )?;
            let found = argmax(reshaped(f, x, &flat)?, keep_dim).dim_arg([rest.len() as i64]);
            let restore = if keep_dim { reshaped } else { shaped };
            restore(f, f.emit(found.result(of))?, &result_shape(op))
        }
        arange {
            start,
            end,
            step,
            arange_dimension: axis,
        } if result_shape(op).len() > 1 => {
            let to = result_shape(op);
            let line = arange(start, end, step, 0).result(resized(f, op.result()?, &[to[axis]])?);
            let placed = reshaped(f, f.emit(line)?, &with(&vec![1; to.len()], axis, to[axis]))?;
            stretched(f, placed, &to)
        }
        pad {
            input,
            padding,
            value,
        } if padding.iter().any(|&amount| amount < 0) => {
            let cuts = padding.chunks(2).zip(shape(input)).map(|(pair, extent)| {
                Cut::new(-pair[0].min(0), extent as i64 + pair[1].min(0), 1, extent)
            });
            let x = sliced(f, input, &cuts.collect::<Vec<_>>())?;
            match Vec::from_iter(padding.iter().map(|&amount| amount.max(0))) {
                added if all_are(&added, 0) => x,
                added => f.emit(pad(x, added, value).result(op.result()?.type_ref()))?,
            }
        }
        pooling {
            input: full { fill_value, .. },
            padding,
            ..
        } if op.property("count_include_pad") != Some(true)
            || all_are(&padding, 0)
            || float(fill_value) == 0.0 =>
        {
            full(result_shape(op), fill_value)
        }
        batch_norm {
            input,
            parameters,
            dimension,
        } if parameters.iter().any(|&it| rank(it) != 4) => {
            batch_norm_in_rank_4(f, op, input, parameters, dimension)
        }
        adamw([parameter, ..]) if rank(parameter) != 4 => in_rank_4(f, op),
        sdpa_fw(..) | sdpa_bw(..)
            if op
                .operands()
                .into_iter()
                .chain(op.results())
                .any(|x| rank(x) != 4) =>
        {
            in_rank_4(f, op)
        }
    }
}

#[rewrite]
fn for_device(op: Op, f: &Builder) -> Value {
    match op {
        index {
            input,
            dim,
            begin,
            end,
            step,
        } => {
            let cut = Cut::new(begin, end, step, extent(input, dim));
            sliced_along(f, input, axis(dim, rank(input)), cut)
        }
        index_select {
            input,
            dim,
            begin,
            length,
            stride,
        } => {
            let (axis, last) = (axis(dim, rank(input)), extent(input, dim));
            let starts = (begin as usize..last).step_by(stride.max(length) as usize);
            limited(op, starts.len())?;
            let parts = starts.map(|start| {
                let end = last.min(start + length as usize);
                sliced_along(f, input, axis, Cut::new(start as i64, end as i64, 1, last))
            });
            match &parts.collect::<Result<Vec<_>>>()?[..] {
                &[only] => only,
                all => f.emit(concat(all, axis as i64).result(op.result()?.type_ref()))?,
            }
        }
        get_dimension_size { input, dimension } => filled(extent(input, dimension) as u64),
        reverse { input, dimensions } => {
            let axes = sorted(dimensions);
            let order = [&axes[..], &others(rank(input), &axes)].concat();
            let moved = permuted(f, input, &order)?;
            let [rows, width] = <[_; 2]>::from(shape(moved).split_at(axes.len())).map(volume);
            let table = reshaped(f, moved, &[limited(op, rows)?, width])?;
            let backwards = vector(f, "si32", (0..rows as i128).rev().map(Integer))?;
            let found = f.emit(embedding(backwards, table).result(table.type_ref()))?;
            permuted(f, reshaped(f, found, &shape(moved))?, &inverse(&order))
        }
        convolution(input, weight, bias) if !layout(op).is_sorted() => {
            let order = layout(op);
            let mut operands = vec![permuted(f, input, &order)?, weight];
            operands.extend(bias.map(|bias| permuted(f, bias, &order)).transpose()?);
            let mut new = remade(f, op, &operands, &pick(&result_shape(op), &order))?;
            for (position, name) in layout_names(op).enumerate() {
                new = new.attribute(name, position.write(f)?);
            }
            permuted(f, new.build()?.result()?, &inverse(&order))
        }
        quantize(x) => unrolled(f, op, x, &[op.result()?]),
        dequantize(x) => unrolled(f, op, x, &[x]),
        requantize(x) => unrolled(f, op, x, &[x, op.result()?]),
    }
}

#[rewrite]
fn for_host(op: Op, f: &Builder) -> Value {
    match op {
        reduce_or(_) => {
            let (total, of) = (renamed(f, op, "ttir.sum")?, op.result()?.type_ref());
            let zero = f.emit(constant(f.number_attribute(Integer(0), of)?).result(of))?;
            typecast(ne(total, zero).result(of))
        }
        split_query_key_value_and_split_heads {
            input,
            key_value,
            transpose_key,
            ..
        } => {
            let mut results = match key_value {
                None => split_heads(f, op, input, &[0, 2, 2])?,
                Some(both) => [
                    split_heads(f, op, input, &[0])?,
                    split_heads(f, op, both, &[2, 2])?,
                ]
                .concat(),
            };
            if transpose_key {
                results[1] = permuted(f, results[1], &[0, 1, 3, 2])?;
            }
            results
        }
    }
}

fn limited(op: Op, count: usize) -> Result<usize> {
    let problem = || op.unsupported(format_args!("would need {count} parts, which is too many"));
    (count <= MOST_PARTS).then_some(count).ok_or_else(problem)
}

/// A `constant` of rank 1.
fn vector<'f>(
    f: &Builder<'f>,
    element: &str,
    numbers: impl Iterator<Item = Constant>,
) -> Result<Value<'f>> {
    let dense = Dense::from(numbers.collect::<Vec<_>>());
    let of = f.tensor_type(dense.shape().to_vec(), f.parse_type(element)?, None)?;
    f.emit(constant(f.dense_attribute(&dense, of)?).result(of))
}

fn batch_norm_in_rank_4<'f>(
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
fn in_rank_4<'f>(f: &Builder<'f>, op: Op<'f>) -> Result<Vec<Value<'f>>> {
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
fn unrolled<'f>(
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
    let blame = |error: Error| Error::new(ErrorKind::Unsupported, error.message());
    new.verify()
        .map_err(|error| blame(error).at(op.location().place()))?;
    new.result()
}

/// Cuts `x` into parts with the heads first, each shaped like that result of `op` which `like` names.
fn split_heads<'f>(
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
