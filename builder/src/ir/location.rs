//! Where an op came from, so that an error can point at Rust code or at a line of MLIR.

use super::Builder;
use super::ffi::{self, handle};
use crate::Place;
use mlir_sys::*;

handle! {
    /// Where an op came from.
    Location(MlirLocation), mlirLocationPrint
}

impl Location<'_> {
    /// The first file position in it.
    pub fn place(self) -> Option<Place> {
        let raw = self.raw;
        // SAFETY: The handle is live, and each accessor follows the test for its kind.
        unsafe {
            if mlirLocationIsAFileLineColRange(raw) {
                let file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(raw));
                Some(Place {
                    file: String::from_utf8_lossy(ffi::bytes(file)).into_owned(),
                    line: mlirLocationFileLineColRangeGetStartLine(raw) as u32,
                    column: mlirLocationFileLineColRangeGetStartColumn(raw) as u32,
                })
            } else if mlirLocationIsAName(raw) {
                Self::wrap(mlirLocationNameGetChildLoc(raw)).place()
            } else if mlirLocationIsACallSite(raw) {
                Self::wrap(mlirLocationCallSiteGetCallee(raw)).place()
            } else if mlirLocationIsAFused(raw) {
                let mut parts = vec![raw; mlirLocationFusedGetNumLocations(raw) as usize];
                mlirLocationFusedGetLocations(raw, parts.as_mut_ptr());
                parts.into_iter().find_map(|part| Self::wrap(part).place())
            } else {
                None
            }
        }
    }

    /// How many locations it fuses. Any other kind is one.
    pub(crate) fn part_count(self) -> usize {
        // SAFETY: The location is live, and the accessor follows the test for its kind.
        unsafe {
            if !mlirLocationIsAFused(self.raw) {
                return 1;
            }
            mlirLocationFusedGetNumLocations(self.raw) as usize
        }
    }

    /// Gives an error to the diagnostic handlers of its context.
    pub(super) fn report(self, message: &str) {
        let message = message.replace('\0', " ") + "\0";
        // SAFETY: The location is live, and the message ends with a NUL.
        unsafe { mlirEmitError(self.raw, message.as_ptr().cast()) }
    }
}

impl<'f> Builder<'f> {
    /// A builder for a front end. All its ops have this place in a source file, and not that of the Rust code
    /// which emits them.
    pub fn in_source(&self, file: &str, line: u32, column: u32) -> Self {
        let mut builder = self.located(self.file_location(file, line, column));
        builder.keeps_location = true;
        builder
    }

    fn file_location(&self, file: &str, line: u32, column: u32) -> Location<'f> {
        let (context, file) = (self.context().raw, ffi::string(file));
        // SAFETY: The context is live, and MLIR copies the name.
        Location::wrap(unsafe { mlirLocationFileLineColGet(context, file, line, column) })
    }

    /// A builder whose ops have the location of some Rust code.
    pub(crate) fn called_from(&self, site: &std::panic::Location) -> Self {
        // A rule's ops have the location of what it matched.
        if self.is_in_rule() || self.keeps_location {
            return *self;
        }
        self.located(self.file_location(site.file(), site.line(), site.column()))
    }

    /// One location for all of `parts`.
    pub fn fused_location(&self, parts: &[Location<'f>]) -> Location<'f> {
        let (context, count) = (self.context().raw, parts.len() as isize);
        // SAFETY: A `Location` is a transparent, live `MlirLocation`, and the count is the slice's.
        Location::wrap(unsafe {
            mlirLocationFusedGet(context, count, parts.as_ptr().cast(), ffi::NO_ATTRIBUTE)
        })
    }
}
