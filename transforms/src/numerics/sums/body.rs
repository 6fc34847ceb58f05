//! Follows an accumulator through the body of a reduction, and widens what lies on its way.

use crate::arithmetic::convert;
use crate::arithmetic::format::Format;
use crate::stock::control::BOUNDS;
use crate::stock::structured::{Generic, is_arithmetic};
use opsmith_builder::ir::{Block, TypeRef};
use opsmith_builder::model::Element;
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::{Builder, Op, Result, Value};
use rustc_hash::FxHashSet;

/// Whether the result of `op` is exactly one of its operands, but for its sign or its type.
fn is_exact(op: Op) -> bool {
    match op.scalar() {
        Some(MaximumF | MaxNumF | MinimumF | MinNumF | Select) => true,
        Some(ExtF | NegF | AbsF | CopySign) => true,
        _ => matches!(op.name(), "scf.for" | "scf.if"),
    }
}

/// Whether a term is not rounded by `op`, on its way into a sum.
fn is_part_of_product(op: Op) -> bool {
    matches!(op.scalar(), Some(MulF | NegF | Select)) || op.name() == "scf.if"
}

/// An operand, by its op and position.
type OperandSlot<'f> = (Op<'f>, usize);

fn is_inside<'f>(value: Value<'f>, body: Block<'f>) -> bool {
    let mut blocks = std::iter::successors(value.block(), |block| block.parent()?.block());
    blocks.any(|block| block == body)
}

/// The operands that `value` is made from.
fn sources(value: Value<'_>) -> Vec<OperandSlot<'_>> {
    let holder = value.definition().or(value.block().and_then(Block::parent));
    let Some(op) = holder else {
        return Vec::new();
    };
    let yielded = |position| {
        op.blocks()
            .filter_map(move |block| Some((block.last()?, position)))
    };
    match (op.name(), value.definition()) {
        ("scf.if", _) => yielded(value.position()).collect(),
        ("scf.for", definition) => {
            let carried = value.position().checked_sub(definition.is_none().into());
            (carried.into_iter())
                .flat_map(|carried| yielded(carried).chain([(op, BOUNDS + carried)]))
                .collect()
        }
        (_, None) => Vec::new(),
        _ if op.scalar() == Some(Select) => vec![(op, 1), (op, 2)],
        _ if op.scalar() == Some(Bitcast) => Vec::new(),
        _ if is_arithmetic(op) => (0..op.operand_count()).map(|at| (op, at)).collect(),
        _ => Vec::new(),
    }
}

fn used<'f>((op, position): OperandSlot<'f>) -> Value<'f> {
    op.operands()[position]
}

fn is_float(value: Value) -> bool {
    let of = value.type_ref();
    of == of.element_type()
        && (Format::of(of).is_some() || of.element().is_some_and(Element::is_complex))
}

/// Every value of `body`, in order.
fn values(body: Block<'_>) -> Vec<Value<'_>> {
    let ops = body.ops().flat_map(Op::walk);
    ops.flat_map(|op| op.blocks().flat_map(Block::arguments).chain(op.results()))
        .collect()
}

/// The floats that are computed from `accumulators`, and those.
fn downstream<'f>(body: Block<'f>, accumulators: &[Value<'f>]) -> FxHashSet<Value<'f>> {
    let (mut found, all) = (FxHashSet::from_iter(accumulators.to_vec()), values(body));
    loop {
        let count = found.len();
        for &value in all.iter().filter(|&&value| is_float(value)) {
            if (sources(value).into_iter()).any(|source| found.contains(&used(source))) {
                found.insert(value);
            }
        }
        if found.len() == count {
            return found;
        }
    }
}

/// `ends` and what they are made from, as far as `is_followed` holds.
fn upstream<'f>(ends: Vec<Value<'f>>, is_followed: impl Fn(Value<'f>) -> bool) -> Vec<Value<'f>> {
    let (mut pending, mut seen, mut found) = (ends, FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        if is_followed(value) && seen.insert(value) {
            pending.extend(sources(value).into_iter().map(used));
            found.push(value);
        }
    }
    found
}

/// Whether the accumulator of `output` is rounded on its way to the next one. A maximum is not.
pub fn rounds(generic: &Generic, output: usize) -> bool {
    let reached = downstream(generic.body, &[generic.accumulators()[output]]);
    let path = upstream(vec![generic.yields()[output]], |value| {
        reached.contains(&value)
    });
    (path.into_iter().filter_map(Value::definition)).any(|op| !is_exact(op))
}

/// Whether the body only adds to the accumulator of `output`, and nothing else depends on that.
/// Parts of such a reduction can then start from zero, and be added up.
pub fn is_sum<'f>(generic: &Generic<'f>, output: usize) -> bool {
    let reached = downstream(generic.body, &[generic.accumulators()[output]]);
    let adds_once = |value: Value<'f>| {
        let carries = |source| reached.contains(&used(source));
        let carries: Vec<_> = sources(value).into_iter().map(carries).collect();
        let maker = value.definition();
        let only_passes_on = maker.is_none_or(|op| matches!(op.name(), "scf.if" | "scf.for"));
        match (maker.and_then(Op::scalar), &carries[..]) {
            (Some(AddF | ComplexAdd), [left, right]) => left != right,
            (Some(SubF | ComplexSub), [true, false]) | (Some(Fma), [false, false, true]) => true,
            (Some(Select), _) => !carries.contains(&false),
            _ => only_passes_on && !carries.contains(&false),
        }
    };
    let mut passed: FxHashSet<_> = reached.iter().copied().flat_map(sources).collect();
    passed.extend(generic.body.last().map(|end| (end, output)));
    reached.contains(&generic.yields()[output])
        && reached
            .iter()
            .all(|&value| adds_once(value) && value.uses().iter().all(|user| passed.contains(user)))
}

/// Gives the accumulator of each chosen output its wide element, and so too the values on its way
/// and the products that are added to it. All else in the body sees rounded values, as before.
pub fn widen_body<'f>(
    builder: &Builder<'f>,
    generic: &Generic<'f>,
    chosen: &[(usize, Element)],
) -> Result<()> {
    for &(output, wide) in chosen {
        let (accumulator, wide) = (generic.accumulators()[output], builder.element_type(wide));
        let narrow = accumulator.type_ref();
        let reached = downstream(generic.body, &[accumulator]);
        let is_product = |value: Value<'f>| {
            value.definition().is_some_and(is_part_of_product) && is_inside(value, generic.body)
        };
        let path = upstream(vec![generic.yields()[output]], |value| {
            reached.contains(&value) || value.type_ref() == narrow && is_product(value)
        });
        let widened =
            Vec::from_iter((path.iter().copied()).filter(|value| value.type_ref() == narrow));
        let mut takers: FxHashSet<_> = (widened.iter().copied().flat_map(sources))
            .filter(|&source| used(source).type_ref() == narrow)
            .collect();
        takers.extend(generic.body.last().map(|end| (end, output)));
        let is_conversion = |op: &Op| matches!(op.scalar(), Some(ExtF | TruncF));
        let conversions = path.iter().filter_map(|value| value.definition());
        let conversions = Vec::from_iter(conversions.filter(is_conversion));

        for &value in &widened {
            builder.set_type(value, wide)?;
        }
        for (user, position) in Vec::from_iter(widened.iter().flat_map(|value| value.uses())) {
            if !takers.contains(&(user, position)) && !conversions.contains(&user) {
                convert_operand(builder, (user, position), narrow)?;
            }
        }
        for taker in (generic.op.walk().into_iter())
            .flat_map(|op| (0..op.operand_count()).map(move |position| (op, position)))
            .filter(|taker| takers.contains(taker))
        {
            convert_operand(builder, taker, wide)?;
        }
        for op in conversions {
            let new = convert(&builder.at(op), op.operands()[0], op.result()?.type_ref())?;
            builder.replace(op, &[new])?;
        }
    }
    Ok(())
}

fn convert_operand<'f>(
    builder: &Builder<'f>,
    operand: OperandSlot<'f>,
    to: TypeRef<'f>,
) -> Result<()> {
    let converted = convert(&builder.at(operand.0), used(operand), to)?;
    builder.set_operand(operand.0, operand.1, converted)
}
