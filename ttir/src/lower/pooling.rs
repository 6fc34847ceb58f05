//! Poolings, whose images have their channels last.

use super::formula::{apply, element, float, index, literal, over, read, sum, total, whole};
use super::sequences::check_positions;
use super::site::Site;
use super::windows::{Side, Window, pair};
use crate::precision::common;
use crate::shape::{shape, volume};
use opsmith_builder::model::declaration::{Expression, Reducer};
use opsmith_builder::model::{Constant, Element, Function};
use opsmith_builder::{Result, Value};

fn window<'f>(site: &Site<'f>) -> Result<Window<'f>> {
    if shape(site.operands[0])[3] != site.shape[3] {
        return Err(site.mistake("needs as many channels in its result as in its input"));
    }
    Window::new(
        site,
        vec![0, 1, 2, 3],
        pair(site, "kernel")?,
        site.get("ceil_mode")?,
    )
}

/// The padded image, and the greatest element of each window in a type that holds it.
fn maxima<'f>(window: &Window<'f>) -> Result<[Value<'f>; 2]> {
    let (site, own) = (&window.site, element(window.site.operands[0]));
    let padded = window.padded(Function::Max.identity(own).unwrap_or(Constant::Integer(0)))?;
    let each = |k: &[Expression]| window.at(k, index(3)).cast(common([own]).name());
    let greatest = over(Reducer::With(Function::Max), &window.kernel(), each);
    Ok([
        padded,
        site.making(&site.shape, own).compute(&[padded], greatest)?,
    ])
}

pub fn maximum<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    Ok(maxima(&window(site)?)?[1])
}

/// Whether `offsets` in the window are between the `bounds` of each side, which count from the image.
fn is_within(
    window: &Window,
    offsets: &[Expression],
    bounds: impl Fn(Side) -> [i64; 2],
) -> Expression {
    let [row, column] = [0, 1].map(|each| {
        let (at, [start, end]) = (in_image(window, offsets, each), bounds(window.sides[each]));
        let has_begun = apply(Function::Ge, [at.clone(), start.into()]);
        apply(
            Function::And,
            [has_begun, apply(Function::Lt, [at, end.into()])],
        )
    });
    apply(Function::And, [row, column])
}

/// The row or the column of the image that is at `offsets` in the window.
fn in_image(window: &Window, offsets: &[Expression], side: usize) -> Expression {
    window.position(offsets)[side].clone().cast("i64") - window.sides[side].padding[0]
}

/// A position counts through the rows of one image. As in PyTorch, it is that of the first maximum
/// or of the last NaN.
pub fn with_indices<'f>(site: &Site<'f>) -> Result<Vec<Value<'f>>> {
    let window = window(site)?;
    let (site, [height, width]) = (&window.site, window.sides.map(|side| side.extent));
    check_positions(site, height * width)?;
    let [padded, greatest] = maxima(&window)?;
    let working = common([element(padded)]).name();
    let found = || read(1, site.indices()).cast(working);
    let search = |function, test: &dyn Fn(Expression) -> Expression, otherwise: i64| {
        over(Reducer::With(function), &window.kernel(), |k| {
            let is_inside = is_within(&window, k, |side| [0, side.extent as i64]);
            let is_hit = apply(
                Function::And,
                [is_inside, test(window.at(k, index(3)).cast(working))],
            );
            let position = in_image(&window, k, 0) * whole(width) + in_image(&window, k, 1);
            let otherwise = literal(Constant::Integer(otherwise.into()), Element::I64);
            apply(Function::Select, [is_hit, position, otherwise])
        })
    };
    let is_nan = |x: Expression| apply(Function::Ne, [x.clone(), x]);
    let first = search(
        Function::Min,
        &|x| apply(Function::Eq, [x, found()]),
        i64::MAX,
    );
    let position = apply(
        Function::Select,
        [is_nan(found()), search(Function::Max, &is_nan, -1), first],
    );
    let positions = site
        .making(&site.shape, Element::I64)
        .compute(&[padded, greatest], position)?;
    Ok(vec![greatest, positions])
}

pub fn average<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let (window, counts_padding) = (window(site)?, site.get::<bool>("count_include_pad")?);
    let (site, working) = (&window.site, float(site.working_type()));
    let mut inputs = vec![window.padded(Constant::Integer(0))?];
    let sums = total(&window.kernel(), |k| {
        window.at(k, index(3)).cast(working.name())
    });
    // What overhangs the padding never counts.
    let is_full = |side: &Side| {
        side.spare(site.shape[side.axis]) >= 0 && (counts_padding || side.padding == [0; 2])
    };
    if window.sides.iter().all(is_full) {
        return site.compute(&inputs, sums / volume(&window.kernel()) as f64);
    }
    let counted = |side: Side| {
        if counts_padding {
            [-side.padding[0], side.extent as i64 + side.padding[1]]
        } else {
            [0, side.extent as i64]
        }
    };
    let count = sum(&window.kernel(), |k| {
        is_within(&window, k, counted).cast(working.name())
    });
    inputs.push(
        site.making(&[1, site.shape[1], site.shape[2]], working)
            .compute(&[], count)?,
    );
    site.compute(&inputs, sums / read(1, vec![whole(0), index(1), index(2)]))
}

pub fn global_average<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let (image, working) = (shape(site.operands[0]), float(site.working_type()));
    let expected = [image[0], 1, 1, image[3]];
    if site.shape != expected {
        return Err(site.mistake(format_args!("must give the shape {expected:?}")));
    }
    let each = |k: &[Expression]| {
        read(0, vec![index(0), k[0].clone(), k[1].clone(), index(3)]).cast(working.name())
    };
    site.compute(
        &site.operands,
        sum(&image[1..3], each) / volume(&image[1..3]) as f64,
    )
}
