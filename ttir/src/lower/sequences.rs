//! Scans, sorts and scatters, which have no formula.

use super::formula::{element, read};
use super::site::{Site, element_of};
use crate::precision::{common, holds, working};
use crate::shape::{axis, others, pick, raised, shape, with};
use opsmith_builder::ir::Attribute;
use opsmith_builder::model::{Element, ScalarOp};
use opsmith_builder::{Builder, Result, Size, Value};
use opsmith_dialects::loops::{Order, gathered, mapped, nest, ranked, scanned, store, whole};

/// `value` with elements of `of`, and with a dimension if it has none.
pub fn as_array<'f>(site: &Site<'f>, value: Value<'f>, of: Element) -> Result<Value<'f>> {
    let converted = site.making(&[], of).convert(value)?;
    site.reshape(converted, &raised(&shape(value), 1))
}

/// The op of `arith` that combines two numbers as the reduction `kind` does.
fn combiner(kind: &str, of: Element) -> Option<ScalarOp> {
    let [float, signed, unsigned] = match kind {
        "sum" => [ScalarOp::AddF, ScalarOp::AddI, ScalarOp::AddI],
        "prod" => [ScalarOp::MulF, ScalarOp::MulI, ScalarOp::MulI],
        "max" => [ScalarOp::MaximumF, ScalarOp::MaxSI, ScalarOp::MaxUI],
        "min" => [ScalarOp::MinimumF, ScalarOp::MinSI, ScalarOp::MinUI],
        _ => return None,
    };
    Some(match of {
        _ if of.is_float() => float,
        _ if of.is_unsigned() => unsigned,
        _ => signed,
    })
}

/// `cumsum` and `cumprod`. Floats accumulate in `f64`, so that a long sum does not stall.
pub fn running<'f>(site: &Site<'f>, name: &str) -> Result<Value<'f>> {
    let of = match site.working_type() {
        float if float.is_float() => Element::F64,
        integer => integer,
    };
    let input = as_array(site, site.operands[0], of)?;
    let extents = shape(input);
    let axis = axis(site.get("dim")?, extents.len());
    let across = pick(&extents, &others(extents.len(), &[axis]));
    let state = [
        site.making(&extents, of).empty()?,
        site.making(&across, of).empty()?,
    ];
    let step = combiner(&name["cum".len()..], of).ok_or_else(|| site.mistake("has no formula"))?;
    let results = scanned(&site.f, input, state, axis, true, &|f, pair| {
        f.apply(step, &pair)
    })?;
    Ok(results[0].with_sign(!of.is_unsigned()))
}

/// Fails unless the second result has the shape of the first, and can tell `count` positions apart.
pub fn check_positions(site: &Site, count: usize) -> Result<()> {
    let results = Vec::from_iter(site.op.results());
    let of = element_of(site.op, results[1])?;
    let fits = if of.is_float() {
        [Element::U8, Element::U16, Element::U32]
            .iter()
            .any(|&small| holds(of, small) && count as i128 <= small.range().1 + 1)
    } else {
        count as i128 <= of.range().1 + 1
    };
    if shape(results[0]) != shape(results[1]) {
        return Err(site.mistake("needs one shape for its values and their positions"));
    } else if !fits {
        return Err(site.mistake(format_args!(
            "has {count} positions, which `{of}` cannot hold"
        )));
    }
    Ok(())
}

/// `sort` and `topk`. Equal elements keep their order, and a NaN is greater than any number.
pub fn ordered<'f>(site: &Site<'f>, name: &str) -> Result<Vec<Value<'f>>> {
    let (is_descending, implied): (_, &[_]) = match name {
        "sort" => (site.get("descending")?, &["stable"]),
        _ => (site.get::<bool>("largest")?, &["k", "sorted"]),
    };
    site.accept(implied);
    let of = common([element(site.operands[0])]);
    let values = as_array(site, site.operands[0], of)?;
    let extents = shape(values);
    let axis = axis(site.get("dim")?, extents.len());
    check_positions(site, extents[axis])?;
    let order = Order {
        is_descending,
        is_unsigned: of.is_unsigned(),
        is_nan_first: is_descending,
    };
    let count = Size::Static(raised(&site.shape, 1)[axis].min(extents[axis]));
    let positions = ranked(&site.f, values, axis, order, Some(count))?;
    let all = [
        gathered(&site.f, values, positions, axis)?,
        mapped(
            &site.f,
            positions,
            site.making(&shape(positions), Element::I64).empty()?,
            &|f, [position, _]| f.index_cast(position, Element::I64),
        )?,
    ];
    let first = |(array, of): (Value<'f>, Element)| {
        let kept = site.making(&raised(&site.shape, 1), of);
        let array = array.with_sign(!of.is_unsigned());
        kept.compute(&[array], read(0, kept.indices()))
    };
    all.into_iter().zip([of, Element::I64]).map(first).collect()
}

/// The element of the `i64` tensor `indices` at `position`, as a subscript.
pub fn subscript<'f>(
    f: &Builder<'f>,
    indices: Value<'f>,
    position: &[Value<'f>],
) -> Result<Value<'f>> {
    let loaded = f.load(indices, position)?;
    f.convert(ScalarOp::IndexCast, loaded, Element::Index)
}

/// The word in `#ttcore.reduce_type<sum>`, unless it says that nothing is combined.
fn reduce_type(site: &Site) -> Result<Option<String>> {
    let text = site
        .optional::<Attribute>("scatter_reduce_type")?
        .map(|kind| kind.to_string());
    let word = text
        .as_deref()
        .and_then(|text| text.trim_end_matches('>').rsplit(['<', ' ']).next());
    Ok(word.filter(|&word| word != "invalid").map(str::to_owned))
}

/// PyTorch's `scatter` and `scatter_reduce`. The updates are made in row-major order.
pub fn scatter<'f>(site: &Site<'f>) -> Result<Value<'f>> {
    let [input, indices, source] = [0, 1, 2].map(|position| site.operands[position]);
    let [all, taken, given] = [input, indices, source].map(|x| raised(&shape(x), 1));
    let axis = axis(site.get("dim")?, all.len());
    let of = working([input, source].map(element).into_iter(), site.element);
    let unknown =
        || site.mistake("needs `sum`, `prod`, `max`, `min` or `invalid` in `scatter_reduce_type`");
    let step = reduce_type(site)?
        .map(|kind| combiner(&kind, of).ok_or_else(unknown))
        .transpose()?;
    if taken.contains(&0) {
        return Ok(input);
    }
    let fits =
        |each: usize| taken[each] <= given[each] && (each == axis || taken[each] <= all[each]);
    if axis >= all.len()
        || [taken.len(), given.len()] != [all.len(); 2]
        || !(0..all.len()).all(fits)
    {
        return Err(site.mistake(
            "needs a `dim` of its input, and an index that fits its input and its source",
        ));
    }
    let of = step.map_or(site.element, |_| of);
    let indices = as_array(site, indices, Element::I64)?;
    let source = as_array(site, source, of)?;
    let mut state = [as_array(site, input, of)?];
    let ranges = whole(&site.f, indices)?;
    nest(&site.f, &ranges, &mut state, &mut |f, position, state| {
        let target = with(position, axis, subscript(f, indices, position)?);
        let mut value = f.load(source, position)?;
        if let Some(step) = step {
            value = f.apply(step, &[f.load(state[0], &target)?, value])?;
        }
        store(f, value, &mut state[0], &target)
    })?;
    Ok(state[0].with_sign(!of.is_unsigned()))
}
