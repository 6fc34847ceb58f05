//! Gives a reduction wider accumulators, and rounds once at its end.
//!
//! A sum stops growing once its terms are under half its last place: at 256 ones in `bf16`.

mod body;

use crate::aliasing::order::{IN_ORDER, has_span, order_overlaps};
use crate::aliasing::overlap::{doubtful_pairs, rivals};
use crate::arithmetic::convert;
use crate::arithmetic::format::Format;
use crate::stock::ops::{all_ops, ops_named};
use crate::stock::structured::{Generic, elementwise};
use body::{rounds, widen_body};
use opsmith_builder::ir::{Block, Mapping, TypeRef};
use opsmith_builder::model::Element::{self, Complex32, Complex64, F32, F64};
use opsmith_builder::model::{Container, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};

pub use body::is_sum;

/// A sum of no more terms than this is left in `f32`.
pub const LONGEST_SHORT_SUM: usize = 4096;

/// Widens each reduction of floats that are narrower than `f32`, and each long sum of `complex<f32>`.
pub fn widen_all(module: &Builder) -> Result<()> {
    let is_concerned = |op: &Op| {
        let mut types = op.operands().into_iter().map(Value::type_ref);
        op.name().starts_with("linalg.")
            && types.any(|of| is_narrow(of) || of.element() == Some(Complex32))
    };
    order_overlaps(module, |generic| {
        is_concerned(&generic.op) && generic.reduces.contains(&true)
    })?;
    for op in all_ops(module)?.into_iter().filter(is_concerned) {
        let builder = module.at(op);
        if op.name() == "linalg.softmax" {
            widen_softmax(&builder, op)?;
        } else if let Some(generic) = Generic::read(op) {
            widen_reduction(&builder, &generic)?;
        }
    }
    Ok(())
}

/// Widens one structured op, if it needs that. Returns the op that then reduces.
pub fn widen_reduction<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<Op<'f>> {
    let widened = widen(builder, generic, |output, of| match of.element() {
        _ if names_rounding(generic, output) => None,
        Some(Complex32) => is_long_sum(generic, output).then_some(Complex64),
        _ => (is_narrow(of) && rounds(generic, output)).then_some(F32),
    });
    widened.map(|(op, _)| op)
}

/// A step that says how it rounds means each total to round so.
fn names_rounding(generic: &Generic, output: usize) -> bool {
    let mut totals = vec![generic.accumulators()[output]];
    for op in generic.scalar_ops() {
        if op.operands().iter().any(|operand| totals.contains(operand)) {
            if op.attribute("roundingmode").is_some() {
                return true;
            }
            totals.extend(op.results());
        }
    }
    false
}

/// Widens each running sum or product of narrow floats, which would read back its rounded results.
pub fn widen_scans(module: &Builder) -> Result<()> {
    for op in ops_named(module, "tm_tensor.scan")? {
        let operands = op.operands();
        let steps = Vec::from_iter(op.blocks().flat_map(Block::ops));
        if let [step, _] = steps[..]
            && matches!(step.scalar(), Some(ScalarOp::AddF | ScalarOp::MulF))
            && let sides = step.operands()
            && sides.iter().all(|side| side.block() == step.block())
            && operands.iter().all(|operand| is_narrow(operand.type_ref()))
            && op.verify().is_ok()
        {
            widen_scan(&module.at(op), op)?;
        }
    }
    Ok(())
}

fn widen_scan<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let operands = op.operands();
    let mut wide = Mapping::default();
    for &operand in &operands {
        wide.insert(operand, widened(builder, operand, F32)?);
    }
    let new = builder.copy(op, &mut wide)?;
    let mut results = Vec::new();
    let computed = new.blocks().flat_map(Block::ops).flat_map(Op::results);
    for scalar in new.blocks().flat_map(Block::arguments).chain(computed) {
        builder.set_type(scalar, builder.element_type(F32))?;
    }
    for (position, &output) in operands[1..].iter().enumerate() {
        let mut total = wide[&output];
        if let Some(result) = new.results().nth(position) {
            builder.set_type(result, total.type_ref())?;
            total = result;
        }
        results.extend(narrow(builder, total, output)?.results());
    }
    builder.replace(op, &results)
}

/// Widens the long `f32` sums of a generic on memrefs that is left for scalar loops.
pub fn widen_long<'f>(builder: &Builder<'f>, generic: &Generic<'f>) -> Result<()> {
    let (_, totals) = widen(builder, generic, |output, of| {
        (of.element() == Some(F32) && is_long_sum(generic, output)).then_some(F64)
    })?;
    for (total, last_use) in totals {
        let after = builder.after(last_use);
        after.op("memref.dealloc").operands(&[total]).build()?;
    }
    Ok(())
}

fn is_narrow(of: TypeRef) -> bool {
    let may_be = of.element().is_none_or(|element| element.wide() != element);
    may_be && Format::of(of).is_some()
}

/// How many points may write one element of `output`, if that is known.
fn terms(generic: &Generic, output: usize) -> Option<usize> {
    (0..generic.reduces.len())
        .filter(|&index| !generic.outputs[output].has_loop(index))
        .try_fold(1usize, |terms, index| {
            Some(terms.saturating_mul(generic.static_extent(index)?))
        })
}

fn is_long_sum(generic: &Generic, output: usize) -> bool {
    terms(generic, output).is_none_or(|terms| terms > LONGEST_SHORT_SUM) && is_sum(generic, output)
}

/// Gives each reduced output the element that `choose` names for it. Returns the new op, and
/// each new output with the op that rounds it.
fn widen<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    choose: impl Fn(usize, TypeRef<'f>) -> Option<Element>,
) -> Result<(Op<'f>, Vec<(Value<'f>, Op<'f>)>)> {
    let mut chosen = Vec::new();
    for (position, output) in generic.outputs.iter().enumerate() {
        let of = output.value.type_ref();
        if (0..generic.reduces.len()).any(|index| !output.has_loop(index))
            && (of.is_tensor() || of.is_memref())
            && let Some(wide) = choose(position, of)
            && !is_shared(generic, position)
        {
            chosen.push((position, wide));
        }
    }
    if chosen.is_empty() {
        return Ok((generic.op, Vec::new()));
    }
    let mut outputs = generic.outputs.clone();
    for &(output, wide) in &chosen {
        outputs[output].value = widened(builder, outputs[output].value, wide)?;
    }
    // The body is copied as it is, and then mended.
    let (reduces, inputs) = (&generic.reduces, &generic.inputs);
    let new = Generic::build(builder, reduces, inputs, &outputs, |inside, arguments| {
        for (&new, old) in arguments.iter().zip(generic.body.arguments()) {
            inside.set_type(new, old.type_ref())?;
        }
        generic.inline_body(inside, &[], arguments.iter().copied())
    })?;
    widen_body(builder, &new, &chosen)?;
    let (mut results, mut totals) = (Vec::from_iter(new.op.results()), Vec::new());
    for &(output, _) in &chosen {
        let total = *results.get(output).unwrap_or(&outputs[output].value);
        let rounding = narrow(builder, total, generic.outputs[output].value)?;
        if let Some(result) = rounding.results().next() {
            results[output] = result;
        }
        totals.push((total, rounding));
    }
    builder.replace(generic.op, &results)?;
    Ok((new.op, totals))
}

/// Even the total of a row can pass the greatest `f16`, so all of a softmax is computed in `f32`.
fn widen_softmax<'f>(builder: &Builder<'f>, op: Op<'f>) -> Result<()> {
    let [input, output] = [0, 1].map(|position| op.operands()[position]);
    if !is_narrow(input.type_ref()) || !is_narrow(output.type_ref()) {
        return Ok(());
    }
    let operands = [widened(builder, input, F32)?, empty(builder, output, F32)?];
    let types = Vec::from_iter(op.results().map(|_| operands[1].type_ref()));
    let wide = builder.remake(op).operands(&operands).results(&types);
    let result = wide.build()?.results().next().unwrap_or(operands[1]);
    let rounding = narrow(builder, result, output)?;
    builder.replace(op, &Vec::from_iter(rounding.results()))
}

fn empty<'f>(builder: &Builder<'f>, like: Value<'f>, element: Element) -> Result<Value<'f>> {
    let container = if like.type_ref().is_memref() {
        Container::MemRef
    } else {
        Container::Tensor
    };
    builder.allocate(container, element, &builder.dimensions(like)?)
}

/// A copy of a tensor or a memref with wider elements. That of a fill is a fill, which a kernel can start from.
fn widened<'f>(builder: &Builder<'f>, shaped: Value<'f>, wide: Element) -> Result<Value<'f>> {
    let (target, of) = (empty(builder, shaped, wide)?, builder.element_type(wide));
    let fill = shaped.definition().filter(|op| op.name() == "linalg.fill");
    let filler = (fill.and_then(|fill| fill.operand(0)))
        .filter(|filler| filler.type_ref() == shaped.type_ref().element_type());
    match filler {
        Some(filler) => builder.fill(convert(builder, filler, of)?, target),
        None => Ok((convert_into(builder, shaped, target)?.results().next()).unwrap_or(target)),
    }
}

/// Rounds `total` into the memref `like`, or into a new tensor of its type.
fn narrow<'f>(builder: &Builder<'f>, total: Value<'f>, like: Value<'f>) -> Result<Op<'f>> {
    if like.type_ref().is_memref() {
        return convert_into(builder, total, like);
    }
    let target = builder.allocate_like(like, &builder.dimensions(total)?)?;
    convert_into(builder, total, target)
}

/// Extends or rounds each element of `source` into `target`.
pub fn convert_into<'f>(
    builder: &Builder<'f>,
    source: Value<'f>,
    target: Value<'f>,
) -> Result<Op<'f>> {
    elementwise(builder, &[source], target, |inside, pair| {
        convert(inside, pair[0], pair[1].type_ref())
    })
}

/// A reduction that reads what it writes must keep its totals where they are.
fn is_shared<'f>(generic: &Generic<'f>, output: usize) -> bool {
    let written = generic.outputs[output].value;
    // No test of their addresses stands before the op.
    let is_untested =
        |&[left, right]: &[Value<'f>; 2]| left == written && !(has_span(left) && has_span(right));
    generic.op.attribute(IN_ORDER).is_some()
        || rivals(generic, output).contains(&written)
        || doubtful_pairs(generic, Some(&[])).iter().any(is_untested)
}

/// Whether `op` is a call that may be the step of a reduction into a narrow float.
pub fn hides_narrow_step(op: Op) -> bool {
    let is_narrow = |result: Value| matches!(result.element(), Some(Element::F16 | Element::BF16));
    op.name() == "func.call"
        && op.results().any(is_narrow)
        && (op.parent().and_then(Generic::read))
            .is_some_and(|generic| generic.reduces.contains(&true))
}
