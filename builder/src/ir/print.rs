//! Writes modules as text or bytecode, without holding the output in memory.

use super::{Module, ffi};
use mlir_sys::*;
use std::ffi::c_void;
use std::io::{self, BufWriter, Write};

/// How IR is printed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Whether ops are in the generic form, and not in their custom syntax.
    pub generic: bool,
    /// Whether each op has its location.
    pub locations: bool,
    /// Whether maps and locations stand where they are used, with no aliases.
    pub local_scope: bool,
    /// A constant with more elements than this is printed as `dense_resource<__elided__>`.
    pub most_elements: Option<u32>,
    /// A resource whose text has more characters than this is left out.
    pub longest_resource: Option<u32>,
}

impl Style {
    /// Lends MLIR's form of it to `work`.
    pub(super) fn with_flags(self, work: impl FnOnce(MlirOpPrintingFlags)) {
        // SAFETY: The flags are used only here and then destroyed.
        unsafe {
            let flags = mlirOpPrintingFlagsCreate();
            mlirOpPrintingFlagsEnableDebugInfo(flags, self.locations, false);
            if self.generic {
                mlirOpPrintingFlagsPrintGenericOpForm(flags);
            }
            if self.local_scope {
                mlirOpPrintingFlagsUseLocalScope(flags);
            }
            if let Some(limit) = self.most_elements {
                mlirOpPrintingFlagsElideLargeElementsAttrs(flags, limit as isize);
            }
            if let Some(limit) = self.longest_resource {
                mlirOpPrintingFlagsElideLargeResourceString(flags, limit as isize);
            }
            work(flags);
            mlirOpPrintingFlagsDestroy(flags);
        }
    }
}

impl Module<'_> {
    /// Writes its text.
    ///
    /// # Errors
    ///
    /// If `stream` fails.
    pub fn write(&self, stream: &mut dyn Write, style: Style) -> io::Result<()> {
        self.write_text(stream, style, false)
    }

    /// Writes it as bytecode, which is half the size of text with weights and quicker to read.
    ///
    /// # Errors
    ///
    /// If it does not verify, or `stream` fails.
    pub fn write_bytecode(&self, stream: &mut dyn Write) -> io::Result<()> {
        self.verify().map_err(io::Error::other)?;
        self.write_verified_bytecode(stream)
    }

    pub(super) fn write_verified_bytecode(&self, stream: &mut dyn Write) -> io::Result<()> {
        // SAFETY: The module is live, and each caller has verified it.
        forward(stream, |write, data| unsafe {
            mlirOperationWriteBytecode(self.op(), write, data)
        })
    }

    /// Its text, with the location of each op.
    pub fn to_string_with_locations(&self) -> String {
        let style = Style {
            locations: true,
            ..Style::default()
        };
        ffi::print(|write, data| self.print(style, false, write, data))
    }

    /// Unless it `is_verified`, MLIR verifies it first, since custom syntax relies on that.
    pub(super) fn write_text(
        &self,
        stream: &mut dyn Write,
        style: Style,
        is_verified: bool,
    ) -> io::Result<()> {
        forward(stream, |write, data| {
            self.print(style, is_verified, write, data)
        })
    }

    fn print(&self, style: Style, is_verified: bool, write: MlirStringCallback, data: *mut c_void) {
        // SAFETY: The module and the flags are live, and each caller gives a callback with its data.
        style.with_flags(|flags| unsafe {
            if is_verified {
                mlirOpPrintingFlagsAssumeVerified(flags);
            }
            mlirOperationPrintWithFlags(self.op(), flags, write, data);
        });
    }
}

/// Passes on to `stream` what `printer` writes to the callback that it is given.
fn forward(
    stream: &mut dyn Write,
    printer: impl FnOnce(MlirStringCallback, *mut c_void),
) -> io::Result<()> {
    type Sink<'a> = (BufWriter<&'a mut dyn Write>, io::Result<()>);

    unsafe extern "C" fn append(text: MlirStringRef, sink: *mut c_void) {
        // SAFETY: `sink` is the local below, and `text` lives for this call.
        let ((stream, outcome), text) = unsafe { (&mut *sink.cast::<Sink>(), ffi::bytes(text)) };
        if outcome.is_ok() {
            // A panic cannot unwind through MLIR.
            *outcome = crate::error::catch_panic(|| stream.write_all(text))
                .unwrap_or_else(|panic| Err(io::Error::other(panic)));
        }
    }

    // MLIR calls back for each token.
    let mut sink: Sink = (BufWriter::with_capacity(1 << 16, stream), Ok(()));
    printer(Some(append), (&raw mut sink).cast());
    let (mut stream, outcome) = sink;
    outcome.and_then(|()| stream.flush())
}
