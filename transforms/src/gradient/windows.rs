//! A read such as `x[s * p + d * k]` sends gradients from several points to one element. To make that a gather,
//! the loop `p` becomes the position in `x`. What was read at `p` is spread out with zeros between its elements,
//! and what was read at `k` is reversed. Kernels run a small convolution for each phase of that.

use super::reverse::Reverse;
use super::statement::Statement;
use super::values::zeros;
use crate::stock::shapes::empty;
use crate::stock::slices::{Amount, Slice, padding};
use crate::stock::structured::{Access, Generic, elementwise};
use opsmith_builder::model::ScalarOp::{self, AddI, MaxSI, MulI, SubI};
use opsmith_builder::model::derivative::Derivative;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Builder, Result, Size, Value};

/// Fewer do not fill a vector.
const FEWEST_CHANNELS: usize = 8;

/// A subscript as `offset` plus a positive multiple of each of some loops.
pub struct Line {
    pub offset: i128,
    pub steps: Vec<(usize, i128)>,
}

impl Line {
    pub fn of(subscript: &Quantity) -> Option<Self> {
        let step = |index| {
            Some((
                index,
                subscript
                    .split(Variable::Index(index))?
                    .0
                    .as_constant()
                    .filter(|&it| it > 0)?,
            ))
        };
        let steps = subscript
            .indices()
            .into_iter()
            .map(step)
            .collect::<Option<_>>()?;
        let offset = subscript.evaluate(|_| Some(0)).filter(|&it| it >= 0)?;
        Some(Self { offset, steps })
    }
}

/// One dimension of a read, with its two loops.
struct Window {
    axis: usize,
    offset: i128,
    /// Each is a loop and its step.
    position: (usize, i128),
    tap: (usize, i128),
    /// The padding before the first position, if the new loop leaves all padding out.
    margin: Option<usize>,
}

/// Whether the body gives no NaN and no error for any finite values, which the new points of a [`gather`] may meet.
pub fn is_harmless(generic: &Generic) -> bool {
    let is_total = |op: ScalarOp| {
        !op.is_division() && !matches!(op.derivative(), Some(Derivative::Singular(_)))
    };
    generic
        .scalar_ops()
        .all(|op| op.scalar().is_some_and(is_total))
}

/// A read whose windows have each become one loop.
pub struct Gather<'f> {
    pub statement: Statement<'f>,
    pub read: Access<'f>,
    /// A dimension that should be innermost while the gradient is summed.
    pub channels: Option<usize>,
}

/// `statement` and `read`, restated so that each window of `read` is one loop. Points that did not exist get a cotangent of zero.
/// If padding needs no gradient, the new read may be of what was padded.
pub fn gather<'f>(
    outer: &Reverse<'_, 'f>,
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    statement: &Statement<'f>,
    read: &Access<'f>,
) -> Result<Option<Gather<'f>>> {
    let mut windows = Vec::from_iter(
        (0..read.subscripts.len()).filter_map(|axis| Window::of(generic, read, axis)),
    );
    let suits = |window: &Window| {
        statement
            .inputs
            .iter()
            .all(|input| window.suits(input, read))
    };
    if windows.is_empty()
        || statement.extents.contains(&Size::Static(0))
        || !windows.iter().all(suits)
    {
        return Ok(None);
    }
    let (mut new, mut written) = (statement.clone(), read.clone());
    if let Some((source, margins)) = unpadded(outer, statement, read, &windows) {
        written.value = source;
        for window in &mut windows {
            window.margin = Some(margins[window.axis]);
        }
    }
    for window in &windows {
        written.subscripts[window.axis] = Quantity::index(window.position.0);
        new.extents[window.position.0] = builder.dimension(written.value, window.axis)?;
    }
    for input in &mut new.inputs {
        if input == read {
            *input = written.clone();
        } else {
            *input = spread(
                builder,
                &reversed(builder, input, &windows)?,
                &windows,
                &new.extents,
            )?;
        }
    }
    let channels = channels(statement, &written, &windows);
    Ok(Some(Gather {
        statement: new,
        read: written,
        channels,
    }))
}

/// With a stride, each phase writes every few positions, so its vectors run along channels that only the weights have.
/// It stores them one lane at a time unless they are innermost.
fn channels<'f>(
    statement: &Statement<'f>,
    written: &Access<'f>,
    windows: &[Window],
) -> Option<usize> {
    let last = written.subscripts.len() - 1;
    let strided = windows
        .iter()
        .find(|it| it.axis == last && it.position.1 > 1)?;
    let is_channel = |&axis: &usize| {
        let is_of_weights = |index: usize| {
            let mut inputs = statement
                .inputs
                .iter()
                .filter(|it| it.has_loop(index))
                .peekable();
            statement.extents[index]
                .known()
                .is_none_or(|it| it >= FEWEST_CHANNELS)
                && inputs.peek().is_some()
                && inputs.all(|it| !it.has_loop(strided.position.0))
        };
        windows.iter().all(|it| it.axis != axis)
            && written.subscripts[axis]
                .as_index()
                .is_some_and(is_of_weights)
    };
    (0..last)
        .find(is_channel)
        .filter(|_| written.is_projection())
}

/// What `read` is a padding of, and the margin before each dimension, if the windows can leave the margins out.
fn unpadded<'f>(
    outer: &Reverse<'_, 'f>,
    statement: &Statement<'f>,
    read: &Access<'f>,
    windows: &[Window],
) -> Option<(Value<'f>, Vec<usize>)> {
    let pad = read
        .value
        .definition()
        .filter(|op| op.name() == "tensor.pad")?;
    let known = |amount: &Amount| usize::try_from(amount.known()?).ok();
    let [low, high] = padding(pad).map(|all| all.iter().map(known).collect::<Option<Vec<_>>>());
    let (low, high) = (low?, high?);
    let fits = |axis: usize| match windows.iter().find(|window| window.axis == axis) {
        Some(&Window {
            offset,
            tap: (tap, dilation),
            ..
        }) => {
            let reaches = |taps: usize| offset + (taps as i128 - 1) * dilation >= low[axis] as i128;
            statement.extents[tap].known().is_some_and(reaches)
        }
        None => low[axis] == 0 && high[axis] == 0,
    };
    let is_possible = (0..low.len()).all(fits)
        && !statement.inputs.contains(read)
        && outer.active_captures(pad).is_empty();
    is_possible.then(|| (pad.operands()[0], low))
}

impl Window {
    fn of(generic: &Generic, read: &Access, axis: usize) -> Option<Self> {
        let Line { offset, steps } = Line::of(&read.subscripts[axis])?;
        let [first, second] = steps[..] else {
            return None;
        };
        let is_alone = |index| {
            read.subscripts
                .iter()
                .filter(|it| it.indices().contains(&index))
                .count()
                == 1
        };
        let (position, tap) = if generic.reduces[first.0] {
            (second, first)
        } else {
            (first, second)
        };
        let is_window = generic
            .outputs
            .iter()
            .all(|output| output.has_loop(position.0))
            && is_alone(first.0)
            && is_alone(second.0);
        is_window.then_some(Self {
            axis,
            offset,
            position,
            tap,
            margin: None,
        })
    }

    fn suits<'f>(&self, input: &Access<'f>, read: &Access<'f>) -> bool {
        let is_plain = |index| {
            let mut uses = input
                .subscripts
                .iter()
                .filter(|it| it.indices().contains(&index));
            uses.next().is_none_or(|first| first.as_index().is_some()) && uses.next().is_none()
        };
        input == read || is_plain(self.position.0) && is_plain(self.tap.0)
    }
}

fn axis_of(access: &Access, index: usize) -> Option<usize> {
    access
        .subscripts
        .iter()
        .position(|it| it.as_index() == Some(index))
}

/// `input`, with the dimension of each tap in the opposite order.
fn reversed<'f>(
    builder: &Builder<'f>,
    input: &Access<'f>,
    windows: &[Window],
) -> Result<Access<'f>> {
    let axes = Vec::from_iter(
        windows
            .iter()
            .filter_map(|window| axis_of(input, window.tap.0)),
    );
    if axes.is_empty() {
        return Ok(input.clone());
    }
    let sizes = builder.dimensions(input.value)?;
    let target = empty(builder, input.value.type_ref().element_type(), &sizes)?;
    let flip = elementwise(builder, &[], target, |inside, _| {
        let index = |(axis, &size)| match (
            inside.loop_index(Variable::Index(axis))?,
            axes.contains(&axis),
        ) {
            (index, true) => inside.apply(
                SubI,
                &[inside.apply_with(SubI, inside.size(size)?, 1)?, index],
            ),
            (index, false) => Ok(index),
        };
        inside.load(
            input.value,
            &sizes
                .iter()
                .enumerate()
                .map(index)
                .collect::<Result<Vec<_>>>()?,
        )
    })?;
    Ok(Access {
        value: flip.result()?,
        ..input.clone()
    })
}

/// `input`, with each element of a window's position where the last tap of that window lies.
fn spread<'f>(
    builder: &Builder<'f>,
    input: &Access<'f>,
    windows: &[Window],
    extents: &[Size<'f>],
) -> Result<Access<'f>> {
    if windows
        .iter()
        .all(|window| axis_of(input, window.position.0).is_none())
    {
        return Ok(input.clone());
    }
    let (mut sizes, mut subscripts) = (builder.dimensions(input.value)?, input.subscripts.clone());
    let amounts = Vec::from_iter(sizes.iter().copied().map(Amount::from));
    let mut slice = Slice::dense(input.value, vec![Amount::Static(0); sizes.len()], amounts);
    for &Window {
        offset,
        position: (position, step),
        tap: (tap, dilation),
        margin,
        ..
    } in windows
    {
        let Some(axis) = axis_of(input, position) else {
            continue;
        };
        let reach = match extents[tap] {
            Size::Static(taps) => Size::Static(taps.saturating_sub(1) * dilation as usize),
            Size::Dynamic(taps) => {
                let last = builder.apply_with(MaxSI, builder.apply_with(SubI, taps, 1)?, 0)?;
                Size::Dynamic(builder.apply_with(MulI, last, dilation)?)
            }
        };
        let (mut length, offset) = (extents[position], offset - margin.unwrap_or(0) as i128);
        // With no taps or no padding, the positions need not lie in what is written.
        if margin.is_some() || extents[tap].known().is_none() {
            length = covering(builder, length, sizes[axis], [step, offset])?;
        }
        sizes[axis] = plus(builder, reach, length)?;
        slice.offsets[axis] = match reach {
            Size::Static(reach) => Amount::Static((reach as i128 + offset) as i64),
            Size::Dynamic(reach) => Amount::Dynamic(builder.apply_with(AddI, reach, offset)?),
        };
        slice.steps[axis] = Amount::Static(step as i64);
        subscripts[axis] = Quantity::index(position) + Quantity::index(tap) * dilation.into();
    }
    slice.whole = zeros(builder, input.value.type_ref().element_type(), &sizes)?;
    let value: Value = slice.insert(builder, input.value)?;
    Ok(Access { value, subscripts })
}

/// `length`, or more if that does not reach the last of `count` positions.
fn covering<'f>(
    builder: &Builder<'f>,
    length: Size<'f>,
    count: Size<'f>,
    [step, offset]: [i128; 2],
) -> Result<Size<'f>> {
    let beyond = offset + 1 - step;
    Ok(match (length, count) {
        (Size::Static(length), Size::Static(count)) => {
            Size::Static((length as i128).max(count as i128 * step + beyond) as usize)
        }
        _ => {
            let end = builder.apply_with(MulI, builder.size(count)?, step)?;
            let both = [
                builder.size(length)?,
                builder.apply_with(AddI, end, beyond)?,
            ];
            Size::Dynamic(builder.apply(MaxSI, &both)?)
        }
    })
}

fn plus<'f>(builder: &Builder<'f>, left: Size<'f>, right: Size<'f>) -> Result<Size<'f>> {
    Ok(match (left, right) {
        (Size::Static(left), Size::Static(right)) => Size::Static(left + right),
        _ => Size::Dynamic(builder.apply(AddI, &[builder.size(left)?, builder.size(right)?])?),
    })
}
