//! An element that is read or written on its own may be anywhere, so its position is checked.

use crate::safety::checker::Checker;
use crate::safety::rules::{Rule, rule};
use opsmith_builder::ir::Mapping;
use opsmith_builder::model::plan::IntegerPredicate::Ult;
use opsmith_builder::model::{Constant, ScalarOp};
use opsmith_builder::{Builder, Op, Result, Value};
use opsmith_transforms::stock::structured::is_arithmetic;
use rustc_hash::FxHashSet;

/// How many ops the value of a read is followed through.
const MOST_FOLLOWED: usize = 64;

/// How many ops a position is followed back through.
const LONGEST_POSITION: usize = 4;

pub fn dimension(checker: &mut Checker) -> Result<()> {
    let (builder, operands) = (checker.builder, checker.op.operands());
    let rank = operands[0].shape().len() as i128;
    let axis = operands[1].as_integer();
    if axis.is_some_and(|axis| (0..rank).contains(&axis)) {
        return Ok(());
    }
    checker.doubt("needs a constant dimension that is in range")?;
    let exists = builder.compare_integers(Ult, operands[1], builder.index(rank)?)?;
    checker.assert(exists, "the dimension is out of range")
}

pub fn write(checker: &mut Checker) -> Result<()> {
    let operands = checker.op.operands();
    let tests = in_range(&checker.builder, operands[1], &operands[2..])?;
    require(checker, &tests)
}

/// A read may be out of range where a `select` discards whatever comes of it.
pub fn read(checker: &mut Checker) -> Result<()> {
    let (builder, op, operands) = (checker.builder, checker.op, checker.op.operands());
    let value = op.result()?;
    let tests = in_range(&builder, operands[0], &operands[1..])?;
    if tests.is_empty() {
        return Ok(());
    }
    let followers = followers(op, value);
    if value.r#type().is_none() || !may_be_discarded(value, &followers) {
        return require(checker, &tests);
    }
    let mut inside = builder.truth(true)?;
    for &(_, test) in &tests {
        inside = builder.apply(ScalarOp::AndI, &[inside, test])?;
    }
    let guarded = builder.if_else(inside, &[value.type_ref()], |builder, is_inside| {
        let element = if is_inside {
            builder.copy(op, &mut Mapping::default())?.result()?
        } else {
            builder.constant(Constant::Integer(0), value.type_ref())?
        };
        Ok(vec![element])
    })?[0];
    builder.replace(op, &[guarded])?;
    if samples_with_zeros(guarded, &operands[1..]) {
        return Ok(());
    }
    require_if_observed(checker, guarded, inside, &followers)
}

/// Whether a read is one corner of a `grid_sample` with zeros outside the image, as torch-mlir spells it.
///
/// That clamps each of two coordinates at one border, chooses zero by the same tests, and counts on
/// reading zero beyond the other borders.
fn samples_with_zeros<'f>(value: Value<'f>, position: &[Value<'f>]) -> bool {
    let [_, _, row, column] = *position else {
        return false;
    };
    let border_test = |index: Value<'f>| {
        let clamp = index.definition()?.operand(0)?.definition()?;
        (clamp.scalar() == Some(ScalarOp::Select) && comes_from_float(index, LONGEST_POSITION))
            .then(|| clamp.operands()[0])
    };
    let tests = [row, column].map(border_test);
    let pads_with_zero = |user: Op<'f>| {
        let is_zero = |arm: &Value| arm.as_constant() == Some(Constant::Float(0.0));
        user.scalar() == Some(ScalarOp::Select)
            && tests.contains(&user.operand(0))
            && user.operands()[1..].iter().any(is_zero)
    };
    !tests.contains(&None) && value.all_users(pads_with_zero)
}

fn comes_from_float(index: Value, steps: usize) -> bool {
    use ScalarOp::{AddI, FPToSI, IndexCast, Select, SubI};
    let is_converted = |operand| comes_from_float(operand, steps - 1);
    index.definition().is_some_and(|op| match op.scalar() {
        Some(FPToSI) => true,
        Some(IndexCast | Select | AddI | SubI) => {
            steps > 0 && op.operands().into_iter().any(is_converted)
        }
        // A conversion that has had its guard is frozen.
        _ => op.name() == "llvm.freeze",
    })
}

/// For each dimension that is not proved, whether the index is in range.
fn in_range<'f>(
    builder: &Builder<'f>,
    shaped: Value<'f>,
    position: &[Value<'f>],
) -> Result<Vec<(usize, Value<'f>)>> {
    let mut tests = Vec::new();
    for (axis, (&index, size)) in position.iter().zip(builder.dimensions(shaped)?).enumerate() {
        let known = index.as_integer().zip(size.known());
        if known.is_none_or(|(index, size)| !(0..size as i128).contains(&index)) {
            let test = builder.compare_integers(Ult, index, builder.size(size)?)?;
            tests.push((axis, test));
        }
    }
    Ok(tests)
}

fn require<'f>(checker: &Checker<'f>, tests: &[(usize, Value<'f>)]) -> Result<()> {
    for &(axis, test) in tests {
        let fault = format!("the index in dimension {axis} is out of range");
        checker.assert(test, &fault)?;
    }
    Ok(())
}

/// The ops after `read` that only compute on its value, in order. None fails on a value that is discarded.
fn followers<'f>(read: Op<'f>, value: Value<'f>) -> Vec<Op<'f>> {
    let cannot_fail = |op: Op| {
        let is_checked = matches!(rule(op), None | Some(Rule::Values(_)));
        // A later read is guarded in the same way.
        let is_read = matches!(op.name(), "tensor.extract" | "memref.load");
        is_read
            || is_arithmetic(op)
                && (!is_checked || matches!(op.scalar(), Some(ScalarOp::FPToSI | ScalarOp::FPToUI)))
    };
    let is_scalar = |value: Value| {
        value.r#type().is_some() && value.type_ref() == value.type_ref().element_type()
    };
    let (mut found, mut pending) = (Vec::new(), vec![value]);
    while let Some(value) = pending.pop() {
        for (user, _) in value.uses() {
            let is_new = found.len() < MOST_FOLLOWED && !found.contains(&user);
            if is_new
                && user.block() == read.block()
                && cannot_fail(user)
                && user.results().all(is_scalar)
            {
                found.push(user);
                pending.extend(user.results());
            }
        }
    }
    found.sort_by(|&left, &right| right.is_before(left).cmp(&left.is_before(right)));
    found
}

/// Whether it takes a `select` on some other condition to bring `value` past its followers.
fn may_be_discarded<'f>(value: Value<'f>, followers: &[Op<'f>]) -> bool {
    let mut certain = FxHashSet::from_iter([value]);
    for &op in followers {
        let depends = Vec::from_iter(op.operands().iter().map(|each| certain.contains(each)));
        let is_certain = match (op.scalar(), &depends[..]) {
            (Some(ScalarOp::Select), &[test, chosen, otherwise]) => test || chosen && otherwise,
            _ => depends.contains(&true),
        };
        if is_certain {
            certain.extend(op.results());
        }
    }
    let mut users = certain.iter().flat_map(|value| value.uses());
    !followers.is_empty() && users.all(|(user, _)| followers.contains(&user))
}

/// Tracks which values owe nothing to a read out of range, and requires that of all that leave `followers`.
fn require_if_observed<'f>(
    checker: &Checker<'f>,
    value: Value<'f>,
    inside: Value<'f>,
    followers: &[Op<'f>],
) -> Result<()> {
    let values = std::iter::once(value).chain(followers.iter().flat_map(|op| op.results()));
    let mut observed = Vec::new();
    for value in values {
        for (user, _) in value.uses() {
            if !followers.contains(&user) {
                observed.push((value, user));
            }
        }
    }
    let mut sound = Mapping::from_iter([(value, inside)]);
    for &op in followers {
        let builder = checker.builder.before(op);
        let always = builder.truth(true)?;
        let of_operand = |operand: &Value<'f>| *sound.get(operand).unwrap_or(&always);
        let mut parts: Vec<_> = op.operands().iter().map(of_operand).collect();
        if op.scalar() == Some(ScalarOp::Select) {
            let chosen =
                builder.apply(ScalarOp::Select, &[op.operands()[0], parts[1], parts[2]])?;
            parts = vec![parts[0], chosen];
        }
        let mut all = parts[0];
        for &part in &parts[1..] {
            all = builder.apply(ScalarOp::AndI, &[all, part])?;
        }
        sound.extend(op.results().map(|result| (result, all)));
    }
    let message = checker.message("an index is out of range");
    for (value, user) in observed {
        let builder = checker.builder.before(user);
        builder.assert(sound[&value], &message)?;
    }
    Ok(())
}
