//! The type variables of a call whose sign no argument gives.

use super::arguments::Argument;
use crate::ir::Builder;
use crate::sign::may_be_unsigned;
use crate::{Error, ErrorKind, Result};
use itertools::Itertools;
use opsmith_model::interface::OperandType;
use opsmith_model::plan::{Plan, Signature};
use opsmith_model::{Declaration, Definition, Planning};

/// The operands of one type variable.
type TypeVariable = Vec<usize>;

/// The operands that have the element type of `operand`.
pub fn siblings(declaration: &Declaration, operand: usize) -> TypeVariable {
    let name = |operand: usize| Some(&declaration.operands[operand].element.as_ref()?.text);
    let all = 0..declaration.operands.len();
    all.filter(|&other| name(other) == name(operand)).collect()
}

/// The variables that `plan` takes for signed although they may as well be unsigned.
pub fn open_variables(
    declaration: &Declaration,
    signature: &Signature,
    plan: &Plan,
) -> Vec<TypeVariable> {
    let is_open = |&operand: &usize| {
        let (declared, element) = (&declaration.operands[operand], plan.arrays[operand].element);
        signature.operands[operand].signless
            && declared.element.is_some()
            && element.with_sign(false) != element
            && (OperandType::of(declaration, declared).elements).contains(element.with_sign(false))
    };
    let is_silent = |&operand: &usize| {
        let given = &signature.operands[operand];
        given.signless || given.element.is_none()
    };
    (0..declaration.operands.len())
        .filter(is_open)
        .map(|operand| siblings(declaration, operand))
        .filter(|variable| variable.iter().all(is_silent))
        .unique()
        .collect()
}

/// Whether the signs of `open` change the code of `plan`.
pub fn changes_code(
    definition: &Definition,
    signature: &Signature,
    plan: &Plan,
    open: &[TypeVariable],
) -> bool {
    let differs = |unsigned: Vec<&TypeVariable>| {
        let mut other = signature.clone();
        for &operand in unsigned.into_iter().flatten() {
            let given = &mut other.operands[operand];
            given.element = given.element.map(|element| element.with_sign(false));
            given.signless = false;
        }
        (definition.plan(other)).is_ok_and(|other| !other.has_same_code(plan))
    };
    open.iter().powerset().skip(1).any(differs)
}

/// Fails unless `open` may be taken for signed, as plain MLIR is. That is never so in a rule, nor
/// where unsigned data goes into an operand.
pub fn check_default(
    builder: &Builder,
    declaration: &Declaration,
    arguments: &[Argument],
    open: &[TypeVariable],
) -> Result<()> {
    let mut operands = open.iter().flatten().copied();
    let is_doubtful = |&operand: &usize| arguments[operand].value.is_some_and(may_be_unsigned);
    let unknown = operands.find(|operand| builder.is_in_rule() || is_doubtful(operand));
    let Some(operand) = unknown else {
        return Ok(());
    };
    let remedy = match arguments[operand].value {
        Some(_) => "with_sign",
        None => "result",
    };
    let name = &declaration.operands[operand].name;
    let problem = format!("the sign of `{name}` is not known; give it with `.{remedy}(..)`");
    Err(Error::new(ErrorKind::Emission, problem).declining())
}
