//! A softmax subtracts each row's maximum, and its result does not depend on what it subtracts. The gradient through that
//! maximum is exactly zero, but would cost two more passes, and leave rounding errors.
//!
//! This proves such independence. It imagines that `d` is added to a tensor, and follows what that does to later values.

use super::folds::{Fold, folds};
use super::values::{captured, is_filled_with_zero, is_zero};
use crate::stock::structured::{Access, Generic};
use opsmith_builder::model::ScalarOp::*;
use opsmith_builder::{Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many ops a proof may visit, so that all proofs take linear time.
const LONGEST_PROOF: usize = 64;

/// How many ops may stand between a maximum and its subtraction.
const LONGEST_WAY: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Change {
    None,
    /// It grows by so many times `d`.
    Shifted(i32),
    /// It is multiplied by `exp(d)` to this power.
    Scaled(i32),
}

/// A tensor that changes, with its dimension for each one of `d`.
#[derive(Clone)]
struct Changed {
    change: Change,
    axes: Vec<usize>,
}

/// The maxima among the results of `ops` on which none of `results` depends.
pub fn cancelled<'f>(ops: &[Op<'f>], results: &[Value<'f>]) -> FxHashSet<Value<'f>> {
    let positions: FxHashMap<_, _> = ops
        .iter()
        .enumerate()
        .map(|(position, &op)| (op, position))
        .collect();
    let results = FxHashSet::from_iter(results.iter().copied());
    let values = ops
        .iter()
        .flat_map(|op| op.results())
        .filter(|value| value.type_ref().is_tensor());
    let proves = |&value: &Value<'f>| {
        is_maximum(value, LONGEST_WAY) && prove(value, ops, &positions, &results).is_some()
    };
    values.filter(proves).collect()
}

/// Whether `value` is a maximum, or is made of one in a few steps that keep its number of elements.
fn is_maximum(value: Value, steps: usize) -> bool {
    let Some(op) = value.definition() else {
        return false;
    };
    match Generic::read(op) {
        Some(generic) if generic.reduces.contains(&true) => matches!(
            folds(&generic)[..].get(value.position()),
            Some(Some(Fold::Extreme(..)))
        ),
        _ => {
            steps > 0
                && op.operand_count() <= 4
                && op
                    .operands()
                    .into_iter()
                    .any(|it| long_sizes(it) == long_sizes(value) && is_maximum(it, steps - 1))
        }
    }
}

fn long_axes(value: Value) -> Vec<usize> {
    let shape = value.shape();
    (0..shape.len())
        .filter(|&axis| shape[axis] != Some(1))
        .collect()
}

fn long_sizes(value: Value) -> Vec<Option<usize>> {
    value
        .shape()
        .into_iter()
        .filter(|&size| size != Some(1))
        .collect()
}

fn prove<'f>(
    start: Value<'f>,
    ops: &[Op<'f>],
    positions: &FxHashMap<Op<'f>, usize>,
    results: &FxHashSet<Value<'f>>,
) -> Option<()> {
    let (mut changed, mut pending) = (FxHashMap::default(), std::collections::BTreeSet::new());
    let mut new = vec![(
        start,
        Changed {
            change: Change::Shifted(1),
            axes: long_axes(start),
        },
    )];
    for _ in 0..LONGEST_PROOF {
        for (value, how) in new
            .into_iter()
            .filter(|(_, how)| how.change != Change::None)
        {
            if results.contains(&value) {
                return None;
            }
            for (user, _) in value
                .uses()
                .into_iter()
                .filter(|(user, _)| user.name() != "tensor.dim")
            {
                pending.insert(*positions.get(&user)?);
            }
            changed.insert(value, how);
        }
        let Some(position) = pending.pop_first() else {
            return Some(());
        };
        new = follow(ops[position], &changed)?;
    }
    None
}

/// What happens to the results of `op`.
fn follow<'f>(
    op: Op<'f>,
    changed: &FxHashMap<Value<'f>, Changed>,
) -> Option<Vec<(Value<'f>, Changed)>> {
    if let Some(generic) = Generic::read(op) {
        return follow_generic(&generic, changed);
    }
    let (source, result) = (op.operand(0)?, op.result().ok()?);
    let is_reshape = matches!(
        op.name(),
        "tensor.expand_shape" | "tensor.collapse_shape" | "tensor.cast"
    );
    let Changed { change, axes } = changed
        .get(&source)
        .filter(|_| is_reshape && long_sizes(source) == long_sizes(result))?;
    // With several dynamic sizes, a reshape can move elements between dimensions although their number stays.
    let groups = crate::stock::shapes::reassociation(op);
    let long = long_axes(if op.name() == "tensor.expand_shape" {
        result
    } else {
        source
    });
    if groups
        .iter()
        .any(|group| group.iter().filter(|axis| long.contains(axis)).count() > 1)
    {
        return None;
    }
    let (from, to) = (long_axes(source), long_axes(result));
    let axes = axes
        .iter()
        .map(|axis| Some(to[from.iter().position(|it| it == axis)?]))
        .collect::<Option<_>>()?;
    Some(vec![(
        result,
        Changed {
            change: *change,
            axes,
        },
    )])
}

fn follow_generic<'f>(
    generic: &Generic<'f>,
    changed: &FxHashMap<Value<'f>, Changed>,
) -> Option<Vec<(Value<'f>, Changed)>> {
    let (mut changes, mut loops, folds) = (FxHashMap::default(), None, folds(generic));
    let keeps_some = |(output, fold): (&Access<'f>, &Option<Fold>)| {
        changed.contains_key(&output.value) && !matches!(fold, Some(Fold::Once))
    };
    if generic.outputs.iter().zip(&folds).any(keeps_some) {
        return None;
    }
    for (access, element) in generic
        .accesses()
        .zip(generic.body.arguments())
        .filter(|it| !it.1.is_unused())
    {
        if let Some(Changed { change, axes }) = changed.get(&access.value) {
            let own = axes
                .iter()
                .map(|&axis| access.subscripts[axis].as_index())
                .collect::<Option<Vec<_>>>()?;
            if *loops.get_or_insert(own.clone()) != own || generic.accumulators().contains(&element)
            {
                return None;
            }
            changes.insert(element, *change);
        }
    }
    let Some(loops) = loops else {
        return Some(Vec::new());
    };
    // A sum that starts from zero is scaled as its terms are.
    let is_zero = |value: Value<'f>| {
        let output = generic.accumulators().iter().position(|&it| it == value);
        let start = output
            .filter(|&it| matches!(folds[it], Some(Fold::Sum)))
            .map(|it| generic.outputs[it].value);
        start.map_or(is_zero(value), is_filled_with_zero)
    };
    for op in generic.scalar_ops() {
        let operands = op.operands();
        if captured(op).iter().any(|it| changes.contains_key(it)) {
            return None;
        } else if operands.iter().any(|it| changes.contains_key(it)) {
            let change = step(
                op,
                &Vec::from_iter(
                    operands
                        .iter()
                        .map(|it| changes.get(it).copied().unwrap_or(Change::None)),
                ),
                &is_zero,
            )?;
            changes.extend((change != Change::None).then_some((op.result().ok()?, change)));
        }
    }
    let mut results = Vec::new();
    for (output, (result, next)) in generic.op.results().zip(generic.yields()).enumerate() {
        let change = changes.get(&next).copied().unwrap_or(Change::None);
        match (folds[output]?, change) {
            (_, Change::None) => continue,
            (Fold::Once, _) | (Fold::Sum, Change::Scaled(_)) => {}
            _ => return None,
        }
        let subscripts = &generic.outputs[output].subscripts;
        let axes = loops.iter().map(|&index| {
            subscripts
                .iter()
                .position(|it| it.as_index() == Some(index))
        });
        results.push((
            result,
            Changed {
                change,
                axes: axes.collect::<Option<_>>()?,
            },
        ));
    }
    Some(results)
}

/// What happens to the result of a scalar op, if this happens to its operands.
fn step<'f>(op: Op<'f>, changes: &[Change], is_zero: &dyn Fn(Value<'f>) -> bool) -> Option<Change> {
    use Change::{Scaled, Shifted};
    let shift = |change| match change {
        Change::None => Some(0),
        Shifted(times) => Some(times),
        Scaled(_) => None,
    };
    let scale = |change| match change {
        Change::None => Some(0),
        Scaled(power) => Some(power),
        Shifted(_) => None,
    };
    // Zero is any multiple of itself.
    let alike = |first: usize| match (changes[first], changes[first + 1]) {
        (left, right) if left == right => Some(left),
        (scaled @ Scaled(_), _) if is_zero(op.operands()[first + 1]) => Some(scaled),
        (_, scaled @ Scaled(_)) if is_zero(op.operands()[first]) => Some(scaled),
        _ => None,
    };
    let change = match (op.scalar()?, changes) {
        (ExtF | TruncF, &[same]) => same,
        (Exp, &[Shifted(times)]) => Scaled(times),
        (Log, &[Scaled(power)]) => Shifted(power),
        (AddF | SubF, _) if let Some(Scaled(power)) = alike(0) => Scaled(power),
        (AddF, &[a, b]) => Shifted(shift(a)? + shift(b)?),
        (SubF, &[a, b]) => Shifted(shift(a)? - shift(b)?),
        (MulF, &[a, b]) => Scaled(scale(a)? + scale(b)?),
        (DivF, &[a, b]) => Scaled(scale(a)? - scale(b)?),
        (CmpF, _) => alike(0).and(Some(Change::None))?,
        (Select, _) => alike(1)?,
        _ => return None,
    };
    let is_small = !matches!(change, Shifted(count) | Scaled(count) if count.abs() > 8);
    is_small.then_some(if matches!(change, Shifted(0) | Scaled(0)) {
        Change::None
    } else {
        change
    })
}
