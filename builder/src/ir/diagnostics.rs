//! Turns MLIR's diagnostics into errors.

use super::{Context, Location, ffi};
use crate::{Error, Place, Result};
use mlir_sys::*;
use std::ffi::c_void;

/// The thread that waits for an error, and the error so far.
type Slot = (std::thread::ThreadId, Option<Error>);

impl Context {
    /// Runs `work`. If it gives `None`, the error holds what MLIR reported meanwhile, or else
    /// `fallback`.
    pub fn diagnose<T>(
        &self,
        fallback: impl FnOnce() -> String,
        work: impl FnOnce() -> Option<T>,
    ) -> Result<T> {
        diagnose(self.raw, fallback, work)
    }
}

/// [`Context::diagnose`], for a live `context`.
pub fn diagnose<T>(
    context: MlirContext,
    fallback: impl FnOnce() -> String,
    work: impl FnOnce() -> Option<T>,
) -> Result<T> {
    struct Attached(MlirContext, MlirDiagnosticHandlerID);

    impl Drop for Attached {
        fn drop(&mut self) {
            // SAFETY: The context outlives this call of `diagnose`.
            unsafe { mlirContextDetachDiagnosticHandler(self.0, self.1) }
        }
    }

    let mut error: Slot = (std::thread::current().id(), None);
    // SAFETY: The handler is detached before `error` is touched, even if `work` panics. MLIR
    // calls handlers under a lock.
    let id = unsafe {
        mlirContextAttachDiagnosticHandler(context, Some(record), (&raw mut error).cast(), None)
    };
    let attached = Attached(context, id);
    let result = work();
    drop(attached);
    result.ok_or_else(|| error.1.unwrap_or_else(|| Error::ir(fallback())))
}

unsafe extern "C" fn record(diagnostic: MlirDiagnostic, error: *mut c_void) -> MlirLogicalResult {
    // SAFETY: `error` is the local of `diagnose`, and the diagnostic and its notes live for this call.
    unsafe {
        // Each thread of a function pass has handlers of its own.
        if (*error.cast::<Slot>()).0 != std::thread::current().id() {
            return MlirLogicalResult { value: 0 };
        }
        let read = |diagnostic| -> (Option<Place>, String) {
            let place = Location::wrap(mlirDiagnosticGetLocation(diagnostic)).place();
            (
                place,
                ffi::print(|write, data| mlirDiagnosticPrint(diagnostic, write, data)),
            )
        };
        if mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticSeverity_MlirDiagnosticError {
            let slot = &mut (*error.cast::<Slot>()).1;
            let (place, message) = read(diagnostic);
            let error = match slot.take() {
                Some(first) => first.with_note(place, message),
                None => Error::ir(message).at(place),
            };
            let notes = (0..mlirDiagnosticGetNumNotes(diagnostic))
                .map(|note| read(mlirDiagnosticGetNote(diagnostic, note)));
            // The place already shows the op, whose text can be megabytes long.
            let notes = notes.filter(|(_, note)| !note.starts_with("see current operation"));
            *slot = Some(notes.fold(error, |error, (place, note)| error.with_note(place, note)));
        }
    }
    MlirLogicalResult { value: 1 }
}
