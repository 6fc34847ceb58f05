//! No vector holds complex numbers. A generic on those is restated on views of their real and imaginary parts.

use super::count_taps;
use super::piece::Cutter;
use super::sizes::Sizes;
use crate::kernel::{has_kernel, is_approximated};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::ScalarOp::{
    ComplexConj, ComplexConstant, ComplexCreate, ComplexIm, ComplexNeg, ComplexRe, NegF, Select,
};
use opsmith_builder::model::plan::IntegerPredicate::Eq;
use opsmith_builder::model::quantity::{Quantity, Variable};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::aliasing::overlap::rivals;
use opsmith_transforms::stock::control::is_in_loop;
use opsmith_transforms::stock::ops::is_outside;
use opsmith_transforms::stock::structured::{Access, Generic};
use rustc_hash::FxHashMap;

/// A shorter window does not repay a copy of its input.
const FEWEST_TAPS: usize = 12;

/// The real and the imaginary part of each complex scalar or memref.
type Parts<'f> = FxHashMap<Value<'f>, [Value<'f>; 2]>;

fn is_complex(value: &Value) -> bool {
    let element = value.type_ref().element();
    element.is_some_and(|element| element.is_complex())
}

/// Returns the op that takes the place of `generic`, which is itself if it would get no kernel.
pub fn restate<'f>(module: &Builder<'f>, generic: Generic<'f>) -> Result<Generic<'f>> {
    let builder = &module.at(generic.op);
    let mut outer = Vec::from_iter(generic.op.walk().into_iter().flat_map(Op::operands));
    outer.retain(|value| is_complex(value) && is_outside(*value, generic.op));
    let has_layout = |value: Value| {
        let of = value.type_ref();
        !of.is_memref() || of.strides().is_some() && !of.is_annotated()
    };
    // The functions of complex numbers need all of libm's precision.
    if outer.is_empty()
        || !generic
            .op
            .walk()
            .into_iter()
            .flat_map(Op::operands)
            .all(has_layout)
        || generic.body.walk().any(is_approximated)
    {
        return Ok(generic);
    }
    let Some(sizes) = Sizes::new(module, &generic)? else {
        return Ok(generic);
    };
    let (mut cutter, mut parts) = (Cutter::new(sizes, &generic)?, Parts::default());
    for value in outer {
        if parts.contains_key(&value) {
            continue;
        }
        let pair = if value.type_ref().is_memref() {
            let part = |part| cutter.part_of(builder, value, Some(part));
            [part(0)?, part(1)?]
        } else {
            take_apart(builder, value)?
        };
        parts.insert(value, pair);
    }
    for memref in windows(&generic) {
        let views = parts[&memref];
        parts.insert(memref, planes(builder, &mut cutter, memref, views)?);
    }
    let mut pairs = None;
    if is_written_in_pairs(&generic) {
        pairs = Some(cutter.part_of(builder, generic.outputs[0].value, None)?);
    }
    let new = on_parts(builder, &generic, &parts, pairs)?;
    remove_complex_ops(module, &new, parts)?;
    let (kept, dropped) = if has_kernel(&module.before(new.op), &new)? {
        (new, generic)
    } else {
        (generic, new)
    };
    builder.erase(dropped.op)?;
    Ok(kept)
}

/// The complex inputs that a window slides over, which reads each element many times.
fn windows<'f>(generic: &Generic<'f>) -> Vec<Value<'f>> {
    // A loop that threads share may not allocate.
    if is_in_loop(generic.op) || count_taps(generic) < FEWEST_TAPS {
        return Vec::new();
    }
    let slides = |input: &&Access| input.subscripts.iter().any(|it| it.indices().len() > 1);
    let mut memrefs = Vec::from_iter(generic.inputs.iter().filter(slides).map(|it| it.value));
    memrefs.retain(|it| is_complex(it) && generic.outputs.iter().all(|out| out.value != *it));
    memrefs.dedup();
    memrefs
}

/// Copies of the `views` of the parts of `memref`, in which the lanes of a vector are consecutive.
fn planes<'f>(
    builder: &Builder<'f>,
    cutter: &mut Cutter<'f>,
    memref: Value<'f>,
    views: [Value<'f>; 2],
) -> Result<[Value<'f>; 2]> {
    let sizes = cutter.shape(memref).to_vec();
    let part = memref.type_ref().element().expect("it is complex").part();
    let mut plane = || cutter.allocate(builder, part, &sizes);
    let planes = [plane()?, plane()?];
    let [inputs, outputs] = [views, planes].map(|both| both.map(Access::whole));
    let copy = |_: &Builder<'f>, elements: &[Value<'f>]| Ok(elements[..2].to_vec());
    Generic::build(builder, &vec![false; sizes.len()], &inputs, &outputs, copy)?;
    Ok(planes)
}

/// Whether one more loop can choose the part that is written, so that a tile stores whole vectors.
fn is_written_in_pairs(generic: &Generic) -> bool {
    let [output] = &generic.outputs[..] else {
        return false;
    };
    is_complex(&output.value)
        && generic.accumulators()[0].is_unused()
        && (0..generic.reduces.len()).all(|index| output.has_loop(index))
        && generic.inputs.iter().all(|it| it.value != output.value)
        && rivals(generic, 0).iter().all(|&it| it != output.value)
}

fn take_apart<'f>(builder: &Builder<'f>, number: Value<'f>) -> Result<[Value<'f>; 2]> {
    let part = number.element().expect("it is complex").part();
    let [re, im] = [ComplexRe, ComplexIm].map(|name| builder.convert(name, number, part));
    Ok([re?, im?])
}

/// A copy of `generic` whose body puts its operands together, and takes its results apart. `pairs` is the
/// output with a last dimension for the parts.
fn on_parts<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    parts: &Parts<'f>,
    pairs: Option<Value<'f>>,
) -> Result<Generic<'f>> {
    let apart = |access: &Access<'f>| {
        let values = parts
            .get(&access.value)
            .map_or(vec![access.value], Vec::from);
        let subscripts = access.subscripts.clone();
        values.into_iter().map(move |value| Access {
            value,
            subscripts: subscripts.clone(),
        })
    };
    let [inputs, mut outputs] =
        [&generic.inputs, &generic.outputs].map(|all| Vec::from_iter(all.iter().flat_map(apart)));
    let (mut reduces, last) = (generic.reduces.clone(), generic.reduces.len());
    if let Some(pairs) = pairs {
        reduces.push(false);
        outputs.truncate(1);
        outputs[0].value = pairs;
        outputs[0].subscripts.push(Quantity::index(last));
    }
    Generic::build(
        builder,
        &reduces,
        &inputs,
        &outputs,
        |inside, mut elements| {
            let mut arguments = Vec::new();
            let read = generic.body.arguments().len() - usize::from(pairs.is_some());
            for old in generic.body.arguments().take(read) {
                let own;
                (own, elements) = elements.split_at(1 + usize::from(is_complex(&old)));
                arguments.push(match own {
                    &[real] => real,
                    _ => inside
                        .op(ComplexCreate)
                        .operands(own)
                        .value(old.type_ref())?,
                });
            }
            let mut yields = Vec::new();
            for result in generic.inline_body(inside, &[], arguments)? {
                if is_complex(&result) {
                    yields.extend(take_apart(inside, result)?);
                } else {
                    yields.push(result);
                }
            }
            if pairs.is_none() {
                return Ok(yields);
            }
            let part = inside.loop_index(Variable::Index(last))?;
            let is_real = inside.compare_integers(Eq, part, inside.index(0)?)?;
            Ok(vec![
                inside.apply(Select, &[is_real, yields[0], yields[1]])?,
            ])
        },
    )
}

/// Arithmetic is on parts by now. This follows those through the ops that only move complex numbers.
fn remove_complex_ops<'f>(
    module: &Builder<'f>,
    generic: &Generic<'f>,
    mut parts: Parts<'f>,
) -> Result<()> {
    let mut unneeded = Vec::new();
    for op in Vec::from_iter(generic.body.walk()) {
        let (builder, operands) = (module.at(op), op.operands());
        let of = |position: usize| parts.get(operands.get(position)?).copied();
        let negated = |part| builder.apply(NegF, &[part]);
        let pair = match (op.scalar(), of(0)) {
            (Some(name @ (ComplexRe | ComplexIm)), Some(pair)) => {
                builder.replace(op, &[pair[usize::from(name == ComplexIm)]])?;
                continue;
            }
            (Some(ComplexCreate), _) => [operands[0], operands[1]],
            (Some(ComplexConj), Some([re, im])) => [re, negated(im)?],
            (Some(ComplexNeg), Some([re, im])) => [negated(re)?, negated(im)?],
            (Some(ComplexConstant), _) => {
                let outside = module.at(generic.op);
                take_apart(
                    &outside,
                    outside.copy(op, &mut Mapping::default())?.result()?,
                )?
            }
            (Some(Select), _) if let Some((then, otherwise)) = of(1).zip(of(2)) => {
                let select =
                    |at: usize| builder.apply(Select, &[operands[0], then[at], otherwise[at]]);
                [select(0)?, select(1)?]
            }
            (None, Some(views)) if op.name() == "memref.load" => {
                let [re, im] = views.map(|view| builder.load(view, &operands[1..]));
                [re?, im?]
            }
            (None, Some([view, _])) if op.name() == "memref.dim" => {
                builder.set_operand(op, 0, view)?;
                continue;
            }
            _ => continue,
        };
        parts.insert(op.result()?, pair);
        unneeded.push(op);
    }
    for op in unneeded.into_iter().rev() {
        if op.result()?.is_unused() {
            module.erase(op)?;
        }
    }
    Ok(())
}
