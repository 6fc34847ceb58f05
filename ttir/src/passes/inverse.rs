//! The passes that move reshapes and permutes to where they fold away.

use super::commute::{downwards, in_both_phases, upwards};
use super::folds::merged_reshapes;
use super::opaque::is_opaque;
use super::splats::source_constant;
use super::weights::is_weight;
use super::{runs, with_folds};
use crate::attributes::FLATTENED;
use crate::build::{remade, reshaped};
use crate::shape::shape;
use crate::*;
use opsmith_builder::pass::Func;
use opsmith_builder::rewrite::{RuleSet, Strategy};
use opsmith_builder::{Builder, Error, ErrorKind, Module, Op, Result, Value};
use opsmith_macros::{pass, rewrite};

/// Moves TTIR's permutes and reshapes across other ops, so that they meet and cancel.
#[pass]
pub fn ttir_erase_inverse_ops(
    func: &mut Func,
    /// Whether to move them towards the arguments.
    #[default(true)]
    enable_commute_upwards: bool,
    /// Whether to move them towards the results.
    #[default(true)]
    enable_commute_downwards: bool,
    /// How many rounds may pass before their number settles.
    #[default(100)]
    max_iterations: u64,
    /// Whether to work on functions in which no op has `flattened_compat_info`.
    #[default(true)]
    force: bool,
) -> Result<()> {
    let is_flattened = |op: &Op| op.attribute(FLATTENED).is_some();
    if !force && !func.ops().iter().any(is_flattened) {
        return Ok(());
    }
    // Each phase follows its direction, so that those which meet go on as one.
    let up = [runs::upwards(), with_folds(in_both_phases().and(upwards()))];
    let down = with_folds(in_both_phases().and(downwards())).strategy(Strategy::TopDown);
    let down = [runs::downwards(), down];
    let mut run = |is_enabled: bool, phase: &[RuleSet]| -> Result<usize> {
        for rules in phase.iter().filter(|_| is_enabled) {
            func.apply(rules)?;
        }
        let (f, ops) = (func.builder(), func.ops().into_iter());
        let results = ops.filter(|op| op.is::<tm>()).flat_map(Op::results);
        Ok(results.filter(|&x| !is_weight(&f, x)).count())
    };
    let mut before = None;
    for _ in 0..max_iterations {
        let counts = (
            run(enable_commute_upwards, &up)?,
            run(enable_commute_downwards, &down)?,
        );
        if before.replace(counts) == Some(counts) {
            run(enable_commute_upwards && counts.0 < counts.1, &up)?;
            return Ok(());
        }
    }
    let problem =
        format!("the number of permutes and reshapes has not settled in {max_iterations} round(s)");
    Err(Error::new(ErrorKind::Rewrite, problem))
}

/// Reshapes the constant operand of a binary TTIR op and its result, in place of its other operand.
#[pass]
pub fn ttir_move_reshape_to_constant(module: &mut Module) -> Result<()> {
    // From the top down, reshapes merge as they meet and so each op is crossed once. The other folds
    // wait, since they would turn a reshaped `constant` into a `full` before its user is seen.
    let moves = reshape_to_constant()
        .and(merged_reshapes())
        .sparing(is_opaque);
    moves.strategy(Strategy::TopDown).apply(module)?;
    with_folds(reshape_to_constant()).apply(module)?;
    Ok(())
}

#[rewrite]
pub fn reshape_to_constant(op: Op, f: &Builder) -> Value {
    match op {
        binary(moved @ reshape(x), c) | binary(c, moved @ reshape(x))
            if moved.has_one_use()
                && shape(c) == shape(moved)
                && source_constant(c).is_some()
                && source_constant(x).is_none() =>
        {
            let small = reshaped(f, c, &shape(x))?;
            let operands = if op.operand(0) == Some(c) {
                [small, x]
            } else {
                [x, small]
            };
            let new = remade(f, op, &operands, &shape(x))?.build()?;
            reshaped(f, new.result()?, &shape(moved))
        }
    }
}
