//! What MLIR asks about a declared op, on any thread. The C++ forwards each question to here.
//!
//! Each callback gets live IR, and gives the hook that it runs a builder that cannot change any. A
//! panic must not reach C++, so it counts as a failure.

use super::folding::can_stand_for;
use super::interfaces::check_form;
use super::{Control, DialectHooks, Effect, OpHooks, Parser, Printer};
use crate::error::catch_panic;
use crate::ir::session::Session;
use crate::ir::{Attribute, Builder, Context, Op, ffi};
use mlir_sys::*;
use std::ffi::c_void;

unsafe extern "C" {
    fn opsmithAddAccess(effects: *mut c_void, op: MlirOperation, operand: isize, writes: bool);
    fn opsmithAddAllocation(effects: *mut c_void, result: MlirValue);
}

pub(super) fn run_in<T>(
    context: MlirContext,
    work: impl for<'f> FnOnce(&Builder<'f>) -> T,
) -> Result<T, String> {
    let context = Context::shared(context);
    catch_panic(|| work(&Builder::detached(&Session::read_only(&context))))
}

pub(super) fn run_on<T>(
    op: Op,
    work: impl for<'f> FnOnce(&Builder<'f>, Op<'f>) -> T,
) -> Result<T, String> {
    // SAFETY: The op is live.
    let context = unsafe { mlirOperationGetContext(op.raw) };
    run_in(context, |builder| work(builder, Op::wrap(op.raw)))
}

/// The value of each operand of `op` that MLIR knows to be constant.
///
/// # Safety
///
/// `given` must point to `count` attributes, each of which is live or null.
pub(super) unsafe fn constants<'f>(
    op: Op<'f>,
    given: *const MlirAttribute,
    count: usize,
) -> Vec<Option<Attribute<'f>>> {
    // SAFETY: The caller vouches for the first `count`.
    let read = |position| (position < count).then(|| unsafe { *given.add(position) });
    (0..op.operand_count())
        .map(|position| Attribute::optional(read(position)?))
        .collect()
}

/// Whether a check of `op` has passed. If not, it tells MLIR why.
pub(super) fn report(op: Op, checked: Result<Result<(), String>, String>) -> bool {
    let problem = match checked {
        Ok(Ok(())) => return true,
        Ok(Err(problem)) => problem,
        Err(panic) => format!("has a verifier that panicked: {panic}"),
    };
    op.location()
        .report(&format!("'{}' op {problem}", op.name()));
    false
}

#[unsafe(no_mangle)]
extern "C" fn opsmithTraitHook(hooks: &&dyn OpHooks, name: MlirStringRef) -> bool {
    // SAFETY: The name lives for this call.
    match str::from_utf8(unsafe { ffi::bytes(name) }).unwrap_or_default() {
        "BufferizableOpInterface" => hooks.is_bufferizable(),
        "AutomaticAllocationScope" | "AffineScope" => hooks.control() == Some(Control::Function),
        "RepetitiveRegions" => {
            hooks.has_trait("HasRecursiveMemoryEffects")
                && !hooks.has_trait("IsIsolatedFromAbove")
                && hooks.control() != Some(Control::Choice)
        }
        "ConstantLike" => hooks.constant_attribute().is_some(),
        name => hooks.control().is_some_and(|it| it.mlir_name() == name) || hooks.has_trait(name),
    }
}

#[unsafe(no_mangle)]
extern "C" fn opsmithVerifyHook(hooks: &&dyn OpHooks, op: Op) -> bool {
    let checked = run_on(op, |builder, op| {
        hooks.verify(builder, op)?;
        let is_bare = op.operand_count() + op.region_count() == 0 && op.results().len() == 1;
        if hooks.constant_attribute().is_some() && !is_bare {
            return Err("is a constant, so it needs one result, and no operands or regions".into());
        }
        if let Some(value) = hooks
            .constant_attribute()
            .and_then(|name| op.attribute(name))
            && let Some(result) = op.results().find(|it| !can_stand_for(value, it.type_ref()))
        {
            return Err(format!(
                "gives `{}`, but its value is `{value}`",
                result.type_ref()
            ));
        }
        hooks
            .control()
            .map_or(Ok(()), |control| check_form(control, op))
    });
    report(op, checked)
}

/// An op that allocates is removed when it is unused, but never merged with its like.
#[unsafe(no_mangle)]
extern "C" fn opsmithEffectsHook(hooks: &&dyn OpHooks, op: Op, effects: *mut c_void) {
    for Effect { operand, writes } in hooks.effects(op) {
        let operand = operand.filter(|&it| it < op.operand_count());
        // SAFETY: MLIR lends its list of effects for this call, and the op has the operand.
        unsafe {
            opsmithAddAccess(
                effects,
                op.raw,
                operand.map_or(-1, |it| it as isize),
                writes,
            )
        };
    }
    for result in op.results().filter(|_| hooks.allocates(op)) {
        // SAFETY: As above, and the result is live.
        unsafe { opsmithAddAllocation(effects, result.raw) };
    }
}

/// Any op may be inlined, but the last of a function only if the inliner can tell where it leads.
#[unsafe(no_mangle)]
extern "C" fn opsmithInlineOpHook(op: Op) -> bool {
    let is_understood = op.is_return_like() || op.successors().next().is_some();
    op.next().is_some() || is_understood || !op.parent().is_some_and(Op::is_callable)
}

#[unsafe(no_mangle)]
extern "C" fn opsmithInlineCallHook<'f>(call: Op<'f>, callee: Op<'f>) -> bool {
    // The inliner takes the only terminator of a callee for its return.
    let only_block = callee.body(0).filter(|block| block.next().is_none());
    let returns = only_block
        .and_then(|block| block.last())
        .is_none_or(Op::is_return_like);
    opsmithInlineOpHook(call)
        && returns
        && [call, callee]
            .iter()
            .all(|op| op.attribute("no_inline").is_none())
}

/// Only a function is given more blocks than one, since most regions are lowered to some that cannot have more.
#[unsafe(no_mangle)]
extern "C" fn opsmithInlineRegionHook(holder: Op, is_one_block: bool) -> bool {
    is_one_block || holder.is_callable()
}

#[unsafe(no_mangle)]
extern "C" fn opsmithParseHook(
    hooks: &&dyn OpHooks,
    context: MlirContext,
    parse: *mut c_void,
) -> bool {
    match run_in(context, |builder| {
        hooks.parse(builder, &mut Parser::of_op(parse))
    }) {
        Ok(outcome) => outcome.is_ok(),
        Err(panic) => {
            Parser::of_op(parse).error_at_name(&format!("has a function that panicked: {panic}"));
            false
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn opsmithPrintHook(hooks: &&dyn OpHooks, op: Op, printer: *mut c_void) {
    _ = run_on(op, |builder, op| {
        hooks.print(builder, op, &mut Printer::of_op(printer))
    });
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
