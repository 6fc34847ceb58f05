//! Collects MLIR's diagnostics, and turns them into errors.

use super::{Context, Location, ffi};
use crate::{Error, Place, Result};
use mlir_sys::*;
use std::ffi::c_void;
use std::thread::{self, ThreadId};

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    /// Something failed.
    Error,
    /// Something may be wrong.
    Warning,
    /// Information that was asked for.
    Remark,
    /// More about another diagnostic.
    Note,
}

impl Severity {
    /// The word that MLIR has for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Remark => "remark",
            Self::Note => "note",
        }
    }
}

/// One message of MLIR's parser, verifier or passes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// What it points at.
    pub place: Option<Place>,
    /// Its text.
    pub message: String,
    /// Its further lines, each with its own place.
    pub notes: Vec<(Option<Place>, String)>,
}

impl Diagnostic {
    /// The first error among `all`, with the others as its notes, or else `fallback`.
    pub(crate) fn error_of(all: &[Self], fallback: impl FnOnce() -> String) -> Error {
        let errors = all.iter().filter(|each| each.severity == Severity::Error);
        let mut lines = errors.flat_map(|error| {
            std::iter::once((error.place.clone(), error.message.clone())).chain(error.notes.clone())
        });
        let (place, message) = lines.next().unwrap_or_else(|| (None, fallback()));
        lines.fold(Error::ir(message).at(place), |error, (place, note)| {
            error.with_note(place, note)
        })
    }
}

impl From<&Error> for Diagnostic {
    fn from(error: &Error) -> Self {
        Self {
            severity: Severity::Error,
            place: error.place().cloned(),
            message: error.message().to_owned(),
            notes: error.notes().to_vec(),
        }
    }
}

impl Context {
    /// Runs `work`, which calls MLIR through melior or its C API, and gives `None` if that fails.
    ///
    /// # Errors
    ///
    /// What MLIR reported meanwhile, or else `fallback`.
    pub fn diagnose<T>(
        &self,
        fallback: impl FnOnce() -> String,
        work: impl FnOnce() -> Option<T>,
    ) -> Result<T> {
        diagnose(self.raw, fallback, work)
    }

    /// Runs `work`, and gives what MLIR reported meanwhile.
    pub(crate) fn capture<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Diagnostic>) {
        collect(self.raw, false, work)
    }
}

/// [`Context::diagnose`], for a live `context`.
pub fn diagnose<T>(
    context: MlirContext,
    fallback: impl FnOnce() -> String,
    work: impl FnOnce() -> Option<T>,
) -> Result<T> {
    let (result, errors) = collect(context, true, work);
    result.ok_or_else(|| Diagnostic::error_of(&errors, fallback))
}

struct Collector {
    /// Each thread of a function pass has handlers of its own.
    thread: ThreadId,
    /// Whether warnings and remarks are left to the handlers further out.
    only_errors: bool,
    found: Vec<Diagnostic>,
}

fn collect<T>(
    context: MlirContext,
    only_errors: bool,
    work: impl FnOnce() -> T,
) -> (T, Vec<Diagnostic>) {
    struct Attached(MlirContext, MlirDiagnosticHandlerID);

    impl Drop for Attached {
        fn drop(&mut self) {
            // SAFETY: The context outlives this call of `collect`.
            unsafe { mlirContextDetachDiagnosticHandler(self.0, self.1) }
        }
    }

    let mut collector = Collector {
        thread: thread::current().id(),
        only_errors,
        found: Vec::new(),
    };
    // SAFETY: The handler is detached before `collector` is touched, even if `work` panics. MLIR
    // calls handlers under a lock.
    let id = unsafe {
        mlirContextAttachDiagnosticHandler(context, Some(record), (&raw mut collector).cast(), None)
    };
    let attached = Attached(context, id);
    let result = work();
    drop(attached);
    (result, collector.found)
}

unsafe extern "C" fn record(
    diagnostic: MlirDiagnostic,
    collector: *mut c_void,
) -> MlirLogicalResult {
    // SAFETY: `collector` is the local of `collect`, and the diagnostic and its notes live for this call.
    unsafe {
        let collector = &mut *collector.cast::<Collector>();
        #[allow(non_upper_case_globals, reason = "they are MLIR's names")]
        let severity = match mlirDiagnosticGetSeverity(diagnostic) {
            MlirDiagnosticSeverity_MlirDiagnosticError => Severity::Error,
            MlirDiagnosticSeverity_MlirDiagnosticWarning => Severity::Warning,
            MlirDiagnosticSeverity_MlirDiagnosticRemark => Severity::Remark,
            _ => Severity::Note,
        };
        if collector.thread != thread::current().id()
            || collector.only_errors && severity != Severity::Error
        {
            return MlirLogicalResult { value: 0 };
        }
        let read = |diagnostic| {
            (
                Location::wrap(mlirDiagnosticGetLocation(diagnostic)).place(),
                ffi::print(|write, data| mlirDiagnosticPrint(diagnostic, write, data)),
            )
        };
        let (place, message) = read(diagnostic);
        // The place already shows the op, whose text can be megabytes long.
        let notes = (0..mlirDiagnosticGetNumNotes(diagnostic))
            .map(|note| read(mlirDiagnosticGetNote(diagnostic, note)))
            .filter(|(_, note)| !note.starts_with("see current operation"))
            .collect();
        collector.found.push(Diagnostic {
            severity,
            place,
            message,
            notes,
        });
    }
    MlirLogicalResult { value: 1 }
}
