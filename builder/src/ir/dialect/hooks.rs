//! What MLIR calls for a declared op, on any thread.
//!
//! Each hook gets live IR, and gives the code that it runs a builder that cannot change any. A
//! panic must not reach C++, so it counts as a failure.

use super::{Parser, Printer};
use crate::dialect::{self, Description, Folded, Parametric};
use crate::error::catch_panic;
use crate::ir::session::Session;
use crate::ir::{Attribute, Builder, Context, Op, Value, ffi};
use mlir_sys::*;
use std::ffi::{CString, c_void};

fn hook<T>(
    context: MlirContext,
    work: impl for<'f> FnOnce(&Builder<'f>) -> T,
) -> Result<T, String> {
    let context = Context::shared(context);
    catch_panic(|| work(&Builder::detached(&Session::read_only(&context))))
}

fn op_hook<T>(
    op: MlirOperation,
    work: impl for<'f> FnOnce(&Builder<'f>, Op<'f>) -> T,
) -> Result<T, String> {
    // SAFETY: The op is live.
    hook(unsafe { mlirOperationGetContext(op) }, |builder| {
        work(builder, Op::wrap(op))
    })
}

#[unsafe(no_mangle)]
extern "C" fn opsmithVerifyHook(description: &Description, op: MlirOperation) -> bool {
    let verdict = op_hook(op, |builder, op| dialect::verify(builder, description, op));
    let Err(problem) =
        verdict.unwrap_or_else(|panic| Err(format!("has a verifier that panicked: {panic}")))
    else {
        return true;
    };
    let message = CString::new(format!("'{}' op {problem}", description.name).replace('\0', ""))
        .unwrap_or_default();
    // SAFETY: The op is live, and the message ends with a NUL.
    unsafe { mlirEmitError(mlirOperationGetLocation(op), message.as_ptr()) };
    false
}

#[unsafe(no_mangle)]
extern "C" fn opsmithEffectsHook(description: &Description, op: MlirOperation) -> bool {
    description.has_effects(Op::wrap(op))
}

#[unsafe(no_mangle)]
extern "C" fn opsmithAllocatesHook(description: &Description, op: MlirOperation) -> bool {
    description.allocates(Op::wrap(op))
}

#[unsafe(no_mangle)]
extern "C" fn opsmithFoldHook(
    description: &Description,
    op: MlirOperation,
    value: &mut MlirValue,
    constant: &mut MlirAttribute,
) -> bool {
    let Some(fold) = description.fold else {
        return false;
    };
    let folded = op_hook(op, |builder, op| {
        let result = op
            .result()
            .ok()
            .filter(|_| op.results().len() == 1 && op.is_effect_free())?;
        match fold(op)? {
            Folded::Value(other) => {
                *value = (is_visible(other, op) && other.type_ref() == result.type_ref())
                    .then_some(other.raw)?
            }
            Folded::Constant(number) => {
                *constant = builder
                    .number_attribute(number, result.type_ref())
                    .ok()?
                    .raw
            }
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

#[unsafe(no_mangle)]
extern "C" fn opsmithParseHook(
    description: &Description,
    context: MlirContext,
    parse: *mut c_void,
) -> bool {
    let parsed = hook(context, |builder| {
        dialect::parse(builder, description, &mut Parser::wrap(parse))
    });
    parsed
        .unwrap_or_else(|panic| {
            Err(Parser::wrap(parse)
                .error_at_name(&format!("has a function that panicked: {panic}")))
        })
        .is_ok()
}

#[unsafe(no_mangle)]
extern "C" fn opsmithPrintHook(description: &Description, op: MlirOperation, printer: *mut c_void) {
    _ = op_hook(op, |builder, op| {
        dialect::print(builder, description, op, &mut Printer::wrap(printer))
    });
}

#[unsafe(no_mangle)]
extern "C" fn opsmithParametersHook(parametric: &Parametric, parameters: MlirAttribute) -> bool {
    admits(
        parametric,
        &Attribute::wrap(parameters).as_list().unwrap_or_default(),
    )
}

/// The alias of the attribute that `dialect` keeps as `text`, or nothing.
#[unsafe(no_mangle)]
extern "C" fn opsmithAliasHook(dialect: &dialect::Dialect, text: MlirStringRef) -> MlirStringRef {
    // SAFETY: The context owns the text.
    let name = unsafe { ffi::bytes(text) }
        .split(|&each| each == b'<')
        .next();
    let mut aliases = dialect.aliases.iter();
    let found = aliases.find(|(known, _)| Some(known.as_bytes()) == name);
    ffi::string(found.map_or("", |(_, alias)| alias))
}

/// The printer of an enum takes its parameter for a string, whatever `parametric` claims.
pub fn admits(parametric: &Parametric, parameters: &[Attribute]) -> bool {
    let is_keyword = matches!(parameters, [only] if only.as_text().is_some() && !only.is_symbol());
    (is_keyword || !parametric.is_enum)
        && catch_panic(|| (parametric.admits)(parameters)) == Ok(true)
}
