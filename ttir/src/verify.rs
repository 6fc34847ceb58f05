//! What the passes rely on, beyond the signature of each op.

use crate::shape::*;
use opsmith_builder::dialect::Property;
use opsmith_builder::rewrite::Dense;
use opsmith_builder::{Op, Value};

type Checked<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

pub fn is_static(op: Op) -> Checked {
    let values = op.operands().into_iter().chain(op.results());
    for of in values.map(Value::type_ref) {
        let sizes = of.sizes().filter(|_| of.is_tensor());
        let Some(mut sizes) = sizes else {
            return Err(format!("needs tensors of static shape, but has `{of}`"));
        };
        sizes.retain(|&size| size > 0);
        require!(
            Dense::count(&sizes).is_some(),
            "has `{of}`, which is too large"
        );
    }
    Ok(())
}

/// The shapes of the operands, which must be static like those of the results.
fn operands(op: Op) -> Checked<Vec<Vec<usize>>> {
    is_static(op)?;
    Ok(op.operands().into_iter().map(shape).collect())
}

fn input(op: Op) -> Checked<Vec<usize>> {
    let first = operands(op)?.into_iter().next();
    first.ok_or_else(|| "needs an operand".into())
}

fn get<'f, T: Property<'f>>(op: Op<'f>, name: &str) -> Checked<T> {
    let found = op.property(name);
    found.ok_or_else(|| format!("has a `{name}` that is out of range"))
}

/// The attribute `name`, which must have `length` items.
fn list<'f, T>(op: Op<'f>, name: &str, length: usize) -> Checked<Vec<T>>
where
    Vec<T>: Property<'f>,
{
    let items: Vec<T> = get(op, name)?;
    require!(
        items.len() == length,
        "needs {length} items in `{name}`, but has {}",
        items.len()
    );
    Ok(items)
}

/// The dimension that the attribute `name` names.
fn dimension(op: Op, name: &str, rank: usize) -> Checked<usize> {
    let dim = get(op, name)?;
    require!(
        axis(dim, rank) < rank,
        "has `{name}` {dim}, which rank {rank} does not have"
    );
    Ok(axis(dim, rank))
}

fn distinct(name: &str, axes: &[usize], rank: usize) -> Checked {
    require!(
        are_distinct(axes, rank),
        "needs distinct dimensions of a tensor of rank {rank} in `{name}`"
    );
    Ok(())
}

fn gives(op: Op, expected: &[usize]) -> Checked {
    let found = result_shape(op);
    require!(
        found == expected,
        "must give the shape {expected:?}, but gives {found:?}"
    );
    Ok(())
}

/// Front ends give a lone number the shape `(1)` too.
fn gives_or_is_lone(op: Op, expected: &[usize]) -> Checked {
    if expected.is_empty() && result_shape(op) == [1] {
        return Ok(());
    }
    gives(op, expected)
}

fn broadcast_together(shapes: &[Vec<usize>]) -> Checked<Vec<usize>> {
    let common = common_shape(shapes.iter().cloned());
    common.ok_or_else(|| format!("cannot broadcast the shapes {shapes:?} together"))
}

pub fn same_shape(op: Op) -> Checked {
    gives(op, &input(op)?)
}

pub fn same_count(op: Op) -> Checked {
    let (given, made) = (volume(&input(op)?), volume(&result_shape(op)));
    require!(given == made, "takes {given} elements, but gives {made}");
    Ok(())
}

pub fn elementwise(op: Op) -> Checked {
    gives(op, &broadcast_together(&operands(op)?)?)
}

pub fn constant(op: Op) -> Checked {
    is_static(op)?;
    let sizes = op
        .attribute("value")
        .and_then(|it| it.tensor_type()?.sizes());
    let sizes = sizes.ok_or("needs the elements of a tensor in `value`")?;
    gives(op, &sizes)
}

pub fn fill(op: Op) -> Checked {
    is_static(op)?;
    gives(op, &get::<Vec<usize>>(op, "shape")?)
}

pub fn arange(op: Op) -> Checked {
    is_static(op)?;
    let [start, end, step] =
        ["start", "end", "step"].map(|name| get::<i64>(op, name).map(i128::from));
    let (length, step, shape) = (end? - start?, step?, result_shape(op));
    require!(step != 0, "cannot have a step of 0");
    let extent = shape[dimension(op, "arange_dimension", shape.len())?] as i128;
    // The last step may be a partial one.
    let fits = extent == length / step || length % step != 0 && extent == length / step + 1;
    require!(
        fits,
        "has {} values, but an extent of {extent} for them",
        length / step
    );
    Ok(())
}

pub fn get_dimension_size(op: Op) -> Checked {
    dimension(op, "dimension", input(op)?.len())?;
    require!(volume(&result_shape(op)) == 1, "must give one element");
    Ok(())
}

pub fn reshape(op: Op) -> Checked {
    same_count(op)?;
    let (given, made) = (get::<Vec<i64>>(op, "shape")?, signed(&result_shape(op)));
    // One extent may be left to follow from the others.
    let open = given.iter().position(|&extent| extent == -1);
    let expected = open
        .filter(|&open| open < made.len())
        .map(|open| with(&made, open, -1));
    require!(
        given == *expected.as_ref().unwrap_or(&made),
        "has the `shape` {given:?}, but gives {made:?}"
    );
    Ok(())
}

pub fn permute(op: Op) -> Checked {
    let shape = input(op)?;
    let order = list(op, "permutation", shape.len())?;
    distinct("permutation", &order, shape.len())?;
    gives(op, &pick(&shape, &order))
}

pub fn transpose(op: Op) -> Checked {
    let mut shape = input(op)?;
    let [first, second] = ["dim0", "dim1"].map(|name| dimension(op, name, shape.len()));
    shape.swap(first?, second?);
    gives(op, &shape)
}

fn scaled(op: Op, name: &str) -> Checked {
    let shape = input(op)?;
    let pairs = shape.iter().zip(list(op, name, shape.len())?);
    let expected: Vec<_> = pairs
        .map(|(extent, factor)| extent.saturating_mul(factor))
        .collect();
    gives(op, &expected)
}

pub fn broadcast(op: Op) -> Checked {
    scaled(op, "broadcast_dimensions")?;
    gives(op, &broadcast_together(&[input(op)?, result_shape(op)])?)
}

pub fn repeat(op: Op) -> Checked {
    scaled(op, "repeat_dimensions")
}

pub fn repeat_interleave(op: Op) -> Checked {
    let shape = input(op)?;
    let axis = dimension(op, "dim", shape.len())?;
    let extent = shape[axis].saturating_mul(get(op, "repeats")?);
    gives(op, &with(&shape, axis, extent))
}

pub fn concat(op: Op) -> Checked {
    let (first, mut extent) = (input(op)?, 0usize);
    let axis = dimension(op, "dim", first.len())?;
    for other in operands(op)? {
        let fits = other.len() == first.len() && with(&other, axis, first[axis]) == first;
        require!(
            fits,
            "cannot join the shapes {first:?} and {other:?} along dimension {axis}"
        );
        extent = extent.saturating_add(other[axis]);
    }
    gives(op, &with(&first, axis, extent))
}

/// How many elements `cut` takes.
fn taken(cut: Cut, extent: usize) -> Checked<usize> {
    let (Cut { begin, end, step }, last) = (cut, extent as i64);
    require!(step != 0, "cannot have a step of 0");
    let is_inside = [begin, end].iter().all(|bound| (0..=last).contains(bound));
    let fits = is_inside && (begin < last || cut.count() == 0);
    require!(fits, "cannot take {begin}..{end} of an extent of {extent}");
    Ok(cut.count())
}

pub fn slice_static(op: Op) -> Checked {
    let shape = input(op)?;
    for name in ["begins", "ends", "step"] {
        list::<i64>(op, name, shape.len())?;
    }
    let counts = Cut::all(op)
        .into_iter()
        .zip(shape)
        .map(|(cut, extent)| taken(cut, extent));
    gives(op, &counts.collect::<Checked<Vec<_>>>()?)
}

pub fn index(op: Op) -> Checked {
    let shape = input(op)?;
    let axis = dimension(op, "dim", shape.len())?;
    let [begin, end, step] = ["begin", "end", "step"].map(|name| get(op, name));
    let cut = Cut::new(begin?, end?, step?, shape[axis]);
    gives(op, &with(&shape, axis, taken(cut, shape[axis])?))
}

pub fn index_select(op: Op) -> Checked {
    let shape = input(op)?;
    let axis = dimension(op, "dim", shape.len())?;
    let [begin, length, stride] = ["begin", "length", "stride"].map(|name| get::<usize>(op, name));
    let (rest, length) = (shape[axis].saturating_sub(begin?), length?);
    let stride = Some(stride?).filter(|&stride| stride > 0).unwrap_or(length);
    require!(rest > 0, "must begin inside the extent {}", shape[axis]);
    require!(
        (1..=stride).contains(&length),
        "needs a length from 1 to its stride"
    );
    let extent = rest / stride * length + length.min(rest % stride);
    gives(op, &with(&shape, axis, extent))
}

pub fn pad(op: Op) -> Checked {
    let (shape, mut expected) = (input(op)?, Vec::new());
    let padding = list::<i64>(op, "padding", 2 * shape.len())?;
    for (&extent, pair) in shape.iter().zip(padding.chunks(2)) {
        let amounts = pair.iter().map(|&amount| amount as isize);
        let removed = amounts.clone().map(|amount| amount.min(0).unsigned_abs());
        require!(
            removed.sum::<usize>() <= extent,
            "removes more than the extent {extent}"
        );
        expected.push(extent.saturating_add_signed(amounts.sum()));
    }
    gives(op, &expected)
}

pub fn reverse(op: Op) -> Checked {
    let axes: Vec<usize> = get(op, "dimensions")?;
    distinct("dimensions", &axes, input(op)?.len())?;
    same_shape(op)
}

pub fn embedding(op: Op) -> Checked {
    let shapes = operands(op)?;
    let width = shapes[1].last().ok_or("needs a table with rows")?;
    gives(op, &[&shapes[0][..], &[*width]].concat())
}

pub fn reduction(op: Op) -> Checked {
    let (shape, axes) = (input(op)?, reduced_axes(op));
    distinct("dim_arg", &axes, shape.len())?;
    gives_or_is_lone(op, &reduced_shape(&shape, &axes, get(op, "keep_dim")?))
}

pub fn along_dim(op: Op) -> Checked {
    dimension(op, "dim", input(op)?.len().max(1))?;
    same_shape(op)
}

pub fn softmax(op: Op) -> Checked {
    dimension(op, "dimension", input(op)?.len())?;
    same_shape(op)
}

pub fn topk(op: Op) -> Checked {
    let (shape, count) = (input(op)?, get(op, "k")?);
    let axis = dimension(op, "dim", shape.len())?;
    require!(
        count <= shape[axis],
        "cannot take {count} of {} values",
        shape[axis]
    );
    gives(op, &with(&shape, axis, count))
}

pub fn matmul(op: Op) -> Checked {
    let shapes = operands(op)?;
    // The batch, the extent that stays unless it is a vector, and the extent that is summed over.
    let split = |shape: &[usize], sums_last: bool| match *shape {
        [] => Err("cannot multiply a tensor of rank 0"),
        [only] => Ok((Vec::new(), None, only)),
        [ref batch @ .., free, summed] if sums_last => Ok((batch.to_vec(), Some(free), summed)),
        [ref batch @ .., summed, free] => Ok((batch.to_vec(), Some(free), summed)),
    };
    let (left, rows, first) = split(&shapes[0], !get::<bool>(op, "transpose_a")?)?;
    let (right, columns, second) = split(&shapes[1], get(op, "transpose_b")?)?;
    require!(
        first == second,
        "sums over the extents {first} and {second}, which differ"
    );
    let mut product = broadcast_together(&[left, right])?;
    product.extend(rows.into_iter().chain(columns));
    gives_or_is_lone(
        op,
        &broadcast_together(&[&[product], &shapes[2..]].concat())?,
    )
}

pub fn dot_general(op: Op) -> Checked {
    let shapes = operands(op)?;
    let side = |name: &str, shape: &[usize]| -> Checked<_> {
        let [batch, summed] =
            ["batch", "contract"].map(|kind| get::<Vec<usize>>(op, &format!("{kind}_dims_{name}")));
        let (batch, summed) = (batch?, summed?);
        let taken = [&batch[..], &summed].concat();
        let names = format!("batch_dims_{name}` and `contract_dims_{name}");
        distinct(&names, &taken, shape.len())?;
        Ok([batch, summed, others(shape.len(), &taken)].map(|axes| pick(shape, &axes)))
    };
    let (left, right) = (side("lhs", &shapes[0])?, side("rhs", &shapes[1])?);
    let (first, second) = (&left[..2], &right[..2]);
    require!(
        first == second,
        "pairs the extents {first:?} with {second:?}"
    );
    gives(op, &[&left[0][..], &left[2], &right[2]].concat())
}

fn has_rank(what: &str, shape: &[usize], rank: usize) -> Checked {
    require!(
        shape.len() == rank,
        "needs {what} of rank {rank}, but has the shape {shape:?}"
    );
    Ok(())
}

pub fn convolution(op: Op) -> Checked {
    let order = layout(op);
    distinct("batch_dim` to `channel_dim", &order, order.len())?;
    for shape in operands(op)?.into_iter().chain([result_shape(op)]) {
        has_rank("tensors", &shape, order.len())?;
    }
    Ok(())
}

pub fn pooling(op: Op) -> Checked {
    has_rank("an input", &input(op)?, 4)?;
    has_rank("a result", &result_shape(op), 4)
}

pub fn batch_norm(op: Op) -> Checked {
    let shape = input(op)?;
    require!(
        (2..=5).contains(&shape.len()),
        "needs an input of rank 2 to 5"
    );
    require!(
        get::<usize>(op, "dimension")? < shape.len(),
        "has a `dimension` past its rank"
    );
    same_shape(op)
}

pub fn split_heads(op: Op) -> Checked {
    for shape in operands(op)? {
        has_rank("inputs", &shape, 3)?;
    }
    for result in op.results() {
        has_rank("results", &shape(result), 4)?;
    }
    Ok(())
}

pub fn update_cache(op: Op) -> Checked {
    let shapes = operands(op)?;
    has_rank("a cache", &shapes[0], 4)?;
    has_rank("an input", &shapes[1], 4)
}

/// The messages are upstream's, since its tests ask for them.
pub fn unrolled(op: Op) -> Checked {
    same_shape(op)?;
    let shape = result_shape(op);
    let found: Vec<_> = op
        .operand(0)
        .into_iter()
        .chain(op.results())
        .map(Value::type_ref)
        .filter_map(|of| Some((of.element_type(), of.quantization()?)))
        .collect();
    if let [(from, first), (to, second)] = &found[..] {
        require!(
            first.axis.is_some() == second.axis.is_some(),
            "Input and output element types must both be per-axis or both be per-tensor quantized \
             types, but got '{from}' and '{to}'"
        );
    }
    for (_, each) in found {
        let (rank, count, storage) = (shape.len(), each.scales.len(), each.storage);
        if let Some(axis) = each.axis {
            require!(
                axis < rank,
                "Axis value {axis} is out of the range [0, {rank}) for the input tensor of rank {rank}"
            );
            require!(
                count == shape[axis],
                "Number of scales ({count}) does not match the size of the quantized axis ({})",
                shape[axis]
            );
        }
        for point in each.zero_points {
            require!(
                each.range.contains(&point),
                "Zero point {point} is out of the range for storage type '{storage}'"
            );
        }
    }
    Ok(())
}
