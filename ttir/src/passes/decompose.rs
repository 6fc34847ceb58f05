//! Writes ops that a backend lacks with those that it has.

use super::expansions::{batch_norm_in_rank_4, in_rank_4, split_heads, unrolled, vector};
use super::opaque::is_opaque;
use super::required;
use super::truth::{as_boolean, is_boolean};
use crate::build::*;
use crate::constants::{filled, float};
use crate::precision::working;
use crate::shape::*;
use crate::*;
use opsmith_builder::dialect::Property;
use opsmith_builder::model::Constant::{self, Float, Integer};
use opsmith_builder::model::Element;
use opsmith_builder::pass::OptionValue;
use opsmith_builder::rewrite::Conversion;
use opsmith_builder::{Builder, Module, Op, Result, Value};
use opsmith_macros::{pass, rewrite};

/// No op is turned into more slices or indices than this, so that memory does not run out.
const MOST_PARTS: usize = 1 << 24;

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
    let conversion = Conversion::new().rules(own.and(for_all()).sparing(is_opaque));
    module.edit(|f| conversion.apply_here(f))
}

#[rewrite]
pub fn for_all(op: Op, f: &Builder) -> Value {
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
        reduce_and(x) => renamed(f, op, "ttir.prod", as_boolean(f, x)?),
        reduce_or(x) if volume(&shape(x)) == 0 => filled(0),
        reduce_or(x) if is_bit(x) && is_bit(op.result()?) => renamed(f, op, "ttir.sum", x),
        reduce_or(x) => renamed(f, op, "ttir.max", as_boolean(f, x)?),
        prod {
            input,
            dim_arg: Some([]),
            ..
        } if rank(input) > 0 => kept(op, input),
        #[assume(real)]
        prod {
            input,
            keep_dim,
            dim_arg: Some(dims),
        } if (2..rank(input)).contains(&dims.len()) => product_by_dimension(f, op, input, keep_dim),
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
            ..
        } if keeps_fill(op, fill_value) => full(result_shape(op), fill_value),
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
pub fn for_device(op: Op, f: &Builder) -> Value {
    match op {
        reduce_or(x) if required::counts(op) => renamed(f, op, "ttir.sum", as_boolean(f, x)?),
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
pub fn for_host(op: Op, f: &Builder) -> Value {
    match op {
        // A count in integers could wrap to zero.
        reduce_or(x) if number(op.result()?).is_some_and(Element::is_float) => {
            let total = renamed(f, op, "ttir.sum", as_boolean(f, x)?)?;
            let of = total.type_ref();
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

/// A chain of products over one dimension each. Only the last rounds to the type of the result.
fn product_by_dimension<'f>(
    f: &Builder<'f>,
    op: Op<'f>,
    input: Value<'f>,
    keep_dim: bool,
) -> Result<Value<'f>> {
    let (result, axes) = (op.result()?, sorted(reduced_axes(op)));
    let types = number(input)
        .zip(number(result))
        .filter(|_| !is_boolean(input));
    let partial = match types.map(|(from, to)| working([from].into_iter(), to)) {
        Some(wide) if Some(wide) != number(result) => f.element_type(wide),
        _ => element(result),
    };
    axes.iter().rev().try_fold(input, |x, &axis| {
        let of = if axis == axes[0] {
            element(result)
        } else {
            partial
        };
        let to = reduced_shape(&shape(x), &[axis], keep_dim);
        let of = f.tensor_type(to, of, result.type_ref().encoding())?;
        f.emit(prod(x, keep_dim).dim_arg([axis as i64]).result(of))
    })
}

/// Whether each window of the pooling `op` gives `fill`, if that is all that its input holds.
fn keeps_fill(op: Op, fill: Constant) -> bool {
    op.fields::<pooling>().is_some_and(|window| {
        let most = |items: &[i64]| items.iter().copied().max().unwrap_or(0);
        let (padding, kernel) = (most(&window.padding), window.kernel.iter().copied().min());
        let overhang = match op.property("ceil_mode") {
            Some(true) => most(&window.stride) - 1,
            _ => 0,
        };
        let meets_input = padding + overhang == 0
            || all_are(&window.dilation, 1) && Some(padding + overhang) < kernel;
        let counts_padding = op.property("count_include_pad") == Some(true) && padding > 0;
        // A sum starts from +0.
        let loses_sign = op.is::<avg_pool2d>() && fill == Float(-0.0);
        meets_input && !loses_sign && (!counts_padding || float(fill) == 0.0)
    })
}

fn limited(op: Op, count: usize) -> Result<usize> {
    if count > MOST_PARTS {
        return Err(op.unsupported(format_args!("would need {count} parts, which is too many")));
    }
    Ok(count)
}
