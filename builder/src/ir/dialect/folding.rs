//! How stock passes fold a declared op, and build the constants and casts of its dialect.

use super::callbacks::{constants, run_on};
use super::{DialectHooks, OpHooks};
use crate::ir::session::Session;
use crate::ir::{Attribute, Builder, Context, Location, NewOp, Op, TypeRef, Value, ffi};
use mlir_sys::*;
use opsmith_model::{Constant, Element, ScalarOp};

/// What an op folds to.
#[derive(Clone, Copy, Debug)]
pub enum Folded<'f> {
    /// An earlier value of the same type.
    Value(Value<'f>),
    /// A number, or a splat of it.
    Constant(Constant),
    /// Any constant, which one of the dialect's `constant` ops or `arith.constant` can hold.
    Attribute(Attribute<'f>),
}

#[unsafe(no_mangle)]
extern "C" fn opsmithFoldHook(
    hooks: &&dyn OpHooks,
    op: Op,
    given: *const MlirAttribute,
    count: usize,
    value: &mut MlirValue,
    constant: &mut MlirAttribute,
) -> bool {
    let folded = run_on(op, |builder, op| {
        // MLIR does not expect the fold of a constant to fail.
        if let Some(name) = hooks.constant_attribute() {
            *constant = op.attribute(name).unwrap_or(builder.unit_attribute()).raw;
            return Some(());
        }
        let of = op
            .result()
            .ok()
            .filter(|_| op.results().len() == 1)?
            .type_ref();
        // SAFETY: MLIR lends the list for this call.
        let folded = hooks.fold(builder, op, &unsafe { constants(op, given, count) })?;
        match Some(folded).filter(|_| op.is_effect_free())? {
            Folded::Value(other) if is_visible(other, op) && other.type_ref() == of => {
                *value = other.raw
            }
            Folded::Value(_) => return None,
            Folded::Constant(number) => *constant = builder.number_attribute(number, of).ok()?.raw,
            Folded::Attribute(attribute) if can_stand_for(attribute, of) => {
                *constant = attribute.raw
            }
            Folded::Attribute(_) => return None,
        }
        Some(())
    });
    folded == Ok(Some(()))
}

/// Stock folders take the constant of a number, a vector or a ranked tensor to have that very type.
pub(super) fn can_stand_for<'f>(constant: Attribute<'f>, of: TypeRef<'f>) -> bool {
    // SAFETY: The type is live.
    let is_float = unsafe { mlirTypeIsAFloat(of.raw) };
    let is_number = is_float || of.integer_bits().is_some() || of.element() == Some(Element::Index);
    let is_read = of.is_tensor() || of.is_vector() || is_number && of.element_type() == of;
    let is_list = |items: Vec<Attribute<'f>>| {
        items.len() == 2
            && items
                .iter()
                .all(|item| item.own_type() == of.complex_part())
    };
    match of.complex_part() {
        Some(_) if of.element_type() == of => constant.as_list().is_some_and(is_list),
        _ => !is_read || constant.own_type() == Some(of),
    }
}

/// MLIR puts `value` in the place of `op` unasked, and frees the values inside `op`.
fn is_visible<'f>(value: Value<'f>, op: Op<'f>) -> bool {
    let Some(holder) = value.block().and_then(|block| block.parent()) else {
        return false;
    };
    let is_after = |user: Op<'f>| {
        user.block() != value.block() || value.definition().is_none_or(|made| made.is_before(user))
    };
    op.ancestors()
        .find(|user| user.parent() == Some(holder))
        .is_some_and(is_after)
}

/// The first of the ops that `start` begins to verify, which is then in no block. It is null if none does.
fn first_valid<T>(
    at: Location,
    choices: impl IntoIterator<Item = T>,
    start: impl for<'a, 'f> Fn(&'a Builder<'f>, T) -> NewOp<'a, 'f>,
) -> MlirOperation {
    // SAFETY: The location is live.
    let context = Context::shared(unsafe { mlirLocationGetContext(at.raw) });
    let session = Session::new(&context);
    let builder = Builder::detached(&session).located(Location::wrap(at.raw));
    let mut built = choices
        .into_iter()
        .filter_map(|choice| start(&builder, choice).build().ok());
    let Some(op) = built.find(|op| op.verify().is_ok()) else {
        return ffi::NO_OP;
    };
    // SAFETY: The op is in the session's block, which would free it. The caller owns it now.
    unsafe { mlirOperationRemoveFromParent(op.raw) };
    op.raw
}

#[unsafe(no_mangle)]
extern "C" fn opsmithConstantHook(
    hooks: &&dyn DialectHooks,
    value: Attribute,
    of: TypeRef,
    at: Location,
) -> MlirOperation {
    let own = hooks
        .ops()
        .iter()
        .filter_map(|op| Some((op.name(), op.constant_attribute()?)))
        .collect::<Vec<_>>();
    let choices = own
        .into_iter()
        .chain([(ScalarOp::Constant.name(), "value")]);
    first_valid(at, choices, |builder, (op, name)| {
        let op = builder.op(op).results(&[TypeRef::wrap(of.raw)]);
        op.attribute(name, Attribute::wrap(value.raw))
    })
}

#[unsafe(no_mangle)]
extern "C" fn opsmithCastHook(
    hooks: &&dyn DialectHooks,
    value: MlirValue,
    of: TypeRef,
    at: Location,
) -> MlirOperation {
    let casts = hooks
        .ops()
        .into_iter()
        .filter(|op| op.has_trait("CastOpInterface"));
    first_valid(at, casts, |builder, cast| {
        let op = builder.op(cast.name()).operands(&[Value::wrap(value)]);
        op.results(&[TypeRef::wrap(of.raw)])
    })
}
