//! Adds up what each point gives to the element that it has read.

use super::statement::Statement;
use super::values::{sum, zeros, zeros_like};
use super::windows::Line;
use crate::stock::shapes::empty;
use crate::stock::slices::{Amount, Slice};
use crate::stock::structured::{Access, Generic};
use opsmith_builder::model::ScalarOp::AddF;
use opsmith_builder::model::quantity::Quantity;
use opsmith_builder::{Builder, Result, Size, Value};
use rustc_hash::FxHashSet;

/// Gives what one point adds to a gradient, from the element of each input of the statement.
pub type Term<'a, 'f> = &'a dyn Fn(&Builder<'f>, &[Value<'f>]) -> Result<Value<'f>>;

/// `old`, plus the gradient that `read` gets.
pub fn accumulate<'f>(
    builder: &Builder<'f>,
    statement: &Statement<'f>,
    read: &Access<'f>,
    old: Option<Value<'f>>,
    term: Term<'_, 'f>,
) -> Result<Value<'f>> {
    let of = read.value.type_ref();
    if !of.is_tensor() {
        let start = match old {
            Some(old) => builder.fill(old, empty(builder, of, &[])?)?,
            None => zeros(builder, of, &[])?,
        };
        let total = add_to(builder, statement, Access::whole(start), term)?;
        return builder.load(total, &[]);
    }
    let written = |value| Access {
        value,
        ..read.clone()
    };
    let start = || old.map_or_else(|| zeros_like(builder, read.value), Ok);
    if read.is_projection() && !statement.reduces(&read.subscripts).contains(&true) {
        overwrite(builder, statement, read, old, term)
    } else if let Some(old) = old.filter(|&old| read.is_projection() && is_broadcast(old)) {
        // A product that started from it could not be computed again in blocks.
        let own = add_to(
            builder,
            statement,
            written(zeros_like(builder, read.value)?),
            term,
        )?;
        sum(builder, own, old)
    } else if !read.is_projection()
        && let Some((slice, subscripts)) = as_slice(statement, read)
    {
        let slice = Slice {
            whole: start()?,
            ..slice
        };
        let part = add_to(
            builder,
            statement,
            Access {
                value: slice.extract(builder)?,
                subscripts,
            },
            term,
        )?;
        slice.insert(builder, part)
    } else {
        add_to(builder, statement, written(start()?), term)
    }
}

/// [`accumulate`], through a sum in which the dimension `axis` of `read` is the last.
pub fn accumulate_turned<'f>(
    builder: &Builder<'f>,
    statement: &Statement<'f>,
    (read, axis): (&Access<'f>, usize),
    old: Option<Value<'f>>,
    term: Term<'_, 'f>,
) -> Result<Value<'f>> {
    let (mut sizes, mut subscripts) = (builder.dimensions(read.value)?, read.subscripts.clone());
    sizes[axis..].rotate_left(1);
    subscripts[axis..].rotate_left(1);
    let value = zeros(builder, read.value.type_ref().element_type(), &sizes)?;
    let mut turned = Access { value, subscripts };
    turned.value = add_to(builder, statement, turned.clone(), term)?;
    spread_sum(builder, &statement.extents, turned, read, old)
}

/// `old`, plus what `read` gets of `sum`, which is already summed over the loops that it lacks.
pub fn spread_sum<'f>(
    builder: &Builder<'f>,
    extents: &[Size<'f>],
    sum: Access<'f>,
    read: &Access<'f>,
    old: Option<Value<'f>>,
) -> Result<Value<'f>> {
    let extent = |index| {
        if sum.has_loop(index) {
            extents[index]
        } else {
            Size::Static(1)
        }
    };
    let statement = Statement::new((0..extents.len()).map(extent).collect(), [sum.clone()]);
    accumulate(builder, &statement, read, old, &|_, own| Ok(own[0]))
}

/// Whether `value` is computed, element by element, from some tensor that it repeats.
fn is_broadcast(value: Value) -> bool {
    value
        .definition()
        .and_then(Generic::read)
        .is_some_and(|maker| {
            let repeats =
                |input: &Access| (0..maker.reduces.len()).any(|index| !input.has_loop(index));
            !maker.reduces.contains(&true)
                && maker
                    .inputs
                    .iter()
                    .any(|input| input.value.type_ref().is_tensor() && repeats(input))
        })
}

fn add_to<'f>(
    builder: &Builder<'f>,
    statement: &Statement<'f>,
    total: Access<'f>,
    term: Term<'_, 'f>,
) -> Result<Value<'f>> {
    statement.build(builder, total, |inside, elements, old| {
        inside.apply(AddF, &[old, term(inside, elements)?])
    })
}

/// Where one point reads each element, the gradient needs no zeros to start from.
fn overwrite<'f>(
    builder: &Builder<'f>,
    statement: &Statement<'f>,
    read: &Access<'f>,
    old: Option<Value<'f>>,
    term: Term<'_, 'f>,
) -> Result<Value<'f>> {
    let (mut statement, written) = (statement.clone(), |value| Access {
        value,
        ..read.clone()
    });
    let old = old.map(|old| statement.input(written(old)));
    let target = builder.allocate_like(read.value, &builder.dimensions(read.value)?)?;
    statement.build(builder, written(target), |inside, elements, _| {
        let new = term(inside, elements)?;
        old.map_or(Ok(new), |old| inside.apply(AddF, &[elements[old], new]))
    })
}

/// The slice that `read` takes and its subscripts in that, if each dimension moves evenly with a loop of its own, or not at all.
fn as_slice<'f>(
    statement: &Statement<'f>,
    read: &Access<'f>,
) -> Option<(Slice<'f>, Vec<Quantity>)> {
    let (mut slice, mut subscripts) =
        (Slice::dense(read.value, Vec::new(), Vec::new()), Vec::new());
    let mut seen = FxHashSet::default();
    for subscript in &read.subscripts {
        let Line { offset, steps } = Line::of(subscript)?;
        let (size, step, subscript) = match steps[..] {
            [] => (Amount::Static(1), 1, Quantity::default()),
            [(index, step)] if seen.insert(index) => (
                statement.extents[index].into(),
                step,
                Quantity::index(index),
            ),
            _ => return None,
        };
        slice.offsets.push(Amount::Static(offset as i64));
        slice.sizes.push(size);
        slice.steps.push(Amount::Static(step as i64));
        subscripts.push(subscript);
    }
    // A subscript need not be in range if some other loop is empty.
    let has_points = |index| seen.contains(&index) || statement.extents[index].known() > Some(0);
    let is_constant = |it: &Quantity| it.as_constant().is_some();
    let is_safe = (0..statement.extents.len()).all(has_points)
        && (!subscripts.iter().any(is_constant) || slice.axes_out_of_range().next().is_none());
    is_safe.then_some((slice, subscripts))
}
