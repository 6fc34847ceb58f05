//! Source locations.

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
                let file = ffi::bytes(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(
                    raw,
                )));
                Some(Place {
                    file: String::from_utf8_lossy(file).into_owned(),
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

    /// Gives an error to the diagnostic handlers of its context.
    pub(super) fn report(self, message: &str) {
        let message = message.replace('\0', " ") + "\0";
        // SAFETY: The location is live, and the message ends with a NUL.
        unsafe { mlirEmitError(self.raw, message.as_ptr().cast()) }
    }
}

impl Builder<'_> {
    /// A builder whose ops have the location of some Rust code.
    pub(crate) fn called_from(&self, site: &std::panic::Location) -> Self {
        // A rule's ops have the location of what it matched.
        if self.is_in_rule() {
            return *self;
        }
        // SAFETY: The context is live, and MLIR copies the name.
        let raw = unsafe {
            mlirLocationFileLineColGet(
                self.context().raw,
                ffi::string(site.file()),
                site.line(),
                site.column(),
            )
        };
        self.located(Location::wrap(raw))
    }
}

impl Location<'_> {
    /// How many locations it fuses. Any other kind is one.
    pub(crate) fn part_count(self) -> usize {
        // SAFETY: The location is live, and the accessor follows the test for its kind.
        unsafe {
            match mlirLocationIsAFused(self.raw) {
                true => mlirLocationFusedGetNumLocations(self.raw) as usize,
                false => 1,
            }
        }
    }
}

impl<'f> Builder<'f> {
    /// One location for all of `parts`.
    pub fn fused_location(&self, parts: &[Location<'f>]) -> Location<'f> {
        let no_metadata = ffi::NO_ATTRIBUTE;
        // SAFETY: A `Location` is a transparent, live `MlirLocation`, and the count is the slice's.
        Location::wrap(unsafe {
            mlirLocationFusedGet(
                self.context().raw,
                parts.len() as isize,
                parts.as_ptr().cast(),
                no_metadata,
            )
        })
    }
}
