//! Exporters broadcast a tensor first, and then compute the same thing for each copy. This computes it once.

use super::copy_as;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result, Size};
use opsmith_transforms::fusion::producers::{absorb_producers, is_free};
use opsmith_transforms::fusion::{is_elementwise, on_tensors};
use opsmith_transforms::stock::ops::{is_plain, ops_named};
use opsmith_transforms::stock::slices::{Amount, Slice};
use opsmith_transforms::stock::structured::{Access, Generic};

/// Fewer copies cost less to compute than to keep.
const FEWEST_COPIES: usize = 8;

/// The loops along which the elementwise `generic` gives the same again, if that makes many copies.
fn repeating_loops(generic: &Generic) -> Option<Vec<usize>> {
    let subscripts = generic.inputs.iter().flat_map(|input| &input.subscripts);
    let mut used = Vec::from_iter(subscripts.flat_map(Quantity::indices));
    if used.is_empty() || !is_elementwise(generic) || !is_plain(generic.outputs[0].value) {
        return None;
    }
    used.extend(generic.scalar_ops().filter_map(|op| op.loop_index()));
    let loops = Vec::from_iter((0..generic.reduces.len()).filter(|index| !used.contains(index)));
    // A dynamic loop may be empty, and then the inputs need not be in range.
    let mut extents = loops.iter().map(|&index| generic.static_extent(index));
    let copies = extents.try_fold(1, |all: usize, it| all.checked_mul(it?))?;
    (copies >= FEWEST_COPIES).then_some(loops)
}

/// Replaces `generic` with a smaller one and a broadcast, if it repeats itself. Returns the op that computes.
pub fn compute_once<'f>(module: &Builder<'f>, generic: Generic<'f>) -> Result<Generic<'f>> {
    let Some(repeating) = repeating_loops(&generic).filter(|_| !is_free(&generic)) else {
        return Ok(generic);
    };
    let (builder, written) = (module.at(generic.op), &generic.outputs[0]);
    let (mut sizes, mut read) = (builder.dimensions(written.value)?, written.clone());
    for (size, subscript) in sizes.iter_mut().zip(&mut read.subscripts) {
        if subscript
            .as_index()
            .is_some_and(|index| repeating.contains(&index))
        {
            (*size, *subscript) = (Size::Static(1), Quantity::default());
        }
    }
    let output = Access {
        value: builder.allocate_like(written.value, &sizes)?,
        ..written.clone()
    };
    let small = Generic::build(
        &builder,
        &generic.reduces,
        &generic.inputs,
        &[output],
        |inside, arguments| generic.inline_body(inside, &[], arguments.iter().copied()),
    )?;
    read.value = small.op.result()?;
    builder.replace(generic.op, &[copy_as(&builder, &generic, read)?])?;
    absorb_producers(module, small)
}

/// Makes each static slice of a broadcast the broadcast of a slice, which its readers can then absorb.
pub fn slice_first(module: &Builder) -> Result<()> {
    for op in ops_named(module, "tensor.extract_slice")? {
        let (builder, part) = (module.at(op), op.result()?);
        let is_fit = |slice: &Slice| {
            op.operands().len() == 1
                && part.shape().len() == slice.sizes.len()
                && !part.shape().contains(&Some(0))
        };
        let Some(slice) = Slice::read(op).filter(is_fit) else {
            continue;
        };
        let copy = slice.whole.definition().and_then(on_tensors);
        let Some(copy) = copy.filter(|copy| is_free(copy) && repeating_loops(copy).is_some())
        else {
            continue;
        };
        let ([source], [written]) = (&copy.inputs[..], &copy.outputs[..]) else {
            continue;
        };
        let Some(smaller) = slice_of_source(&slice, source, written) else {
            continue;
        };
        let input = Access {
            value: smaller.extract(&builder)?,
            ..source.clone()
        };
        let output = Access {
            value: builder.allocate_like(part, &builder.dimensions(part)?)?,
            ..written.clone()
        };
        let small = Generic::build(
            &builder,
            &copy.reduces,
            &[input],
            &[output],
            |inside, arguments| copy.inline_body(inside, &[], arguments.iter().copied()),
        )?;
        builder.replace(op, &[small.op.result()?])?;
    }
    Ok(())
}

/// The part of `source` that goes to `slice` of `written`.
fn slice_of_source<'f>(
    slice: &Slice<'f>,
    source: &Access<'f>,
    written: &Access<'f>,
) -> Option<Slice<'f>> {
    let mut smaller = Slice::dense(source.value, Vec::new(), Vec::new());
    for (subscript, size) in source.subscripts.iter().zip(source.value.shape()) {
        let [offset, size, step] = match written.subscripts.iter().position(|it| it == subscript) {
            Some(axis) => [slice.offsets[axis], slice.sizes[axis], slice.steps[axis]],
            None if size == Some(1) && subscript.as_constant() == Some(0) => {
                [0, 1, 1].map(Amount::Static)
            }
            None => return None,
        };
        smaller.offsets.push(offset);
        smaller.sizes.push(size);
        smaller.steps.push(step);
    }
    is_plain(source.value).then_some(smaller)
}
