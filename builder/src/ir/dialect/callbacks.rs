//! What MLIR asks about a declared op, on any thread. The C++ forwards each question to here.
//!
//! Each callback gets live IR, and gives the hook that it runs a builder that cannot change any. A
//! panic must not reach C++, so it counts as a failure.

use super::{DialectHooks, Folded, OpHooks, Parametric, Parser, Printer};
use crate::error::catch_panic;
use crate::ir::session::Session;
use crate::ir::{Attribute, Builder, Context, Location, Op, TypeRef, Value, ffi};
use mlir_sys::*;
use opsmith_model::ScalarOp;
use std::ffi::c_void;

unsafe extern "C" {
    fn opsmithIsCallable(op: MlirOperation) -> bool;
    fn opsmithAddRead(effects: *mut c_void);
    fn opsmithAddWrite(effects: *mut c_void);
    fn opsmithAddAllocation(effects: *mut c_void, result: MlirValue);
}

fn run_in<T>(
    context: MlirContext,
    work: impl for<'f> FnOnce(&Builder<'f>) -> T,
) -> Result<T, String> {
    let context = Context::shared(context);
    catch_panic(|| work(&Builder::detached(&Session::read_only(&context))))
}

fn run_on<T>(op: Op, work: impl for<'f> FnOnce(&Builder<'f>, Op<'f>) -> T) -> Result<T, String> {
    // SAFETY: The op is live.
    let context = unsafe { mlirOperationGetContext(op.raw) };
    run_in(context, |builder| work(builder, Op::wrap(op.raw)))
}

#[unsafe(no_mangle)]
extern "C" fn opsmithTraitHook(hooks: &&dyn OpHooks, name: MlirStringRef) -> bool {
    // SAFETY: The name lives for this call.
    str::from_utf8(unsafe { ffi::bytes(name) }).is_ok_and(|name| hooks.has_trait(name))
}

#[unsafe(no_mangle)]
extern "C" fn opsmithVerifyHook(hooks: &&dyn OpHooks, op: Op) -> bool {
    let problem = match run_on(op, |builder, op| hooks.verify(builder, op)) {
        Ok(Ok(())) => return true,
        Ok(Err(problem)) => problem,
        Err(panic) => format!("has a verifier that panicked: {panic}"),
    };
    op.location()
        .report(&format!("'{}' op {problem}", op.name()));
    false
}

/// An op with effects may read and write anything. One that allocates is removed when it is
/// unused, but never merged with its like.
#[unsafe(no_mangle)]
extern "C" fn opsmithEffectsHook(hooks: &&dyn OpHooks, op: Op, effects: *mut c_void) {
    // SAFETY: MLIR lends its list of effects for this call, and each result is live.
    unsafe {
        if hooks.has_effects(op) {
            opsmithAddRead(effects);
            opsmithAddWrite(effects);
        }
        if hooks.allocates(op) {
            for result in op.results() {
                opsmithAddAllocation(effects, result.raw);
            }
        }
    }
}

/// Any op may be inlined but the last of a function. The inliner would ask how to turn that into
/// a return, which nothing declares.
#[unsafe(no_mangle)]
extern "C" fn opsmithInlineOpHook(op: Op) -> bool {
    // SAFETY: The parent is live.
    let is_callable = |parent: Op| unsafe { opsmithIsCallable(parent.raw) };
    op.next().is_some() || !op.parent().is_some_and(is_callable)
}

/// A call may be inlined into any region of a declared op.
#[unsafe(no_mangle)]
extern "C" fn opsmithInlineRegionHook() -> bool {
    true
}

#[unsafe(no_mangle)]
extern "C" fn opsmithFoldHook(
    hooks: &&dyn OpHooks,
    op: Op,
    value: &mut MlirValue,
    constant: &mut MlirAttribute,
) -> bool {
    let Some(fold) = hooks.folder().filter(|_| op.results().len() == 1) else {
        return false;
    };
    let folded = run_on(op, |builder, op| {
        let of = op.result().ok().filter(|_| op.is_effect_free())?.type_ref();
        match fold(op)? {
            Folded::Value(other) if is_visible(other, op) && other.type_ref() == of => {
                *value = other.raw
            }
            Folded::Value(_) => return None,
            Folded::Constant(number) => *constant = builder.number_attribute(number, of).ok()?.raw,
        }
        Some(())
    });
    folded == Ok(Some(()))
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

/// A constant that a fold gives becomes an `arith.constant`, which is in no block. It is null if
/// that op cannot have the type.
#[unsafe(no_mangle)]
extern "C" fn opsmithConstantHook(value: Attribute, of: TypeRef, at: Location) -> MlirOperation {
    // SAFETY: The location is live.
    let context = Context::shared(unsafe { mlirLocationGetContext(at.raw) });
    let session = Session::new(&context);
    let builder = Builder::detached(&session).located(Location::wrap(at.raw));
    let op = builder
        .op(ScalarOp::Constant)
        .results(&[TypeRef::wrap(of.raw)]);
    match op.attribute("value", Attribute::wrap(value.raw)).build() {
        Ok(op) if op.verify().is_ok() => {
            // SAFETY: The op is in the session's block, which would free it. The caller owns it now.
            unsafe { mlirOperationRemoveFromParent(op.raw) };
            op.raw
        }
        _ => ffi::NO_OP,
    }
}

#[unsafe(no_mangle)]
extern "C" fn opsmithParseHook(
    hooks: &&dyn OpHooks,
    context: MlirContext,
    parse: *mut c_void,
) -> bool {
    match run_in(context, |builder| {
        hooks.parse(builder, &mut Parser::wrap(parse))
    }) {
        Ok(outcome) => outcome.is_ok(),
        Err(panic) => {
            Parser::wrap(parse).error_at_name(&format!("has a function that panicked: {panic}"));
            false
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn opsmithPrintHook(hooks: &&dyn OpHooks, op: Op, printer: *mut c_void) {
    _ = run_on(op, |builder, op| {
        hooks.print(builder, op, &mut Printer::wrap(printer))
    });
}

#[unsafe(no_mangle)]
extern "C" fn opsmithParametersHook(parametric: &Parametric, parameters: Attribute) -> bool {
    parametric.takes(&parameters.as_list().unwrap_or_default())
}

/// The alias of `attribute`, if it is one that the dialect keeps as text. Otherwise it is empty.
#[unsafe(no_mangle)]
extern "C" fn opsmithAliasHook(hooks: &&dyn DialectHooks, attribute: Attribute) -> MlirStringRef {
    let raw = attribute.raw;
    // SAFETY: The attribute is live, each accessor follows the test for its kind, and the context
    // owns the texts.
    let text = unsafe {
        if !mlirAttributeIsAOpaque(raw)
            || ffi::bytes(mlirOpaqueAttrGetDialectNamespace(raw)) != hooks.name().as_bytes()
        {
            return ffi::string("");
        }
        String::from_utf8_lossy(ffi::bytes(mlirOpaqueAttrGetData(raw)))
    };
    let name = text.split('<').next().unwrap_or_default();
    ffi::string(hooks.alias(name).unwrap_or_default())
}
